//! A tool that checks a folder or a project at once: new findings anywhere in it, and never old ones.

use std::collections::HashSet;

use super::compare::{compare, was_blinded};
use super::engine::Engine;
use super::{copy, evidence, proving, upgrades};
use crate::base::{paths, text};
use crate::outcome::{Broken, BrokenKind, Evidence, Finding, Outcome, Severity, SkipReason};
use crate::secret;
use crate::tool::definition::Scope;
use crate::tool::{Analysis, Changes, Coverage, Place, Setup, Target};
use crate::tree::Replacements;
use crate::turn::{Owner, Turn};

const ADVICE: &str = "This turn's changes brought these, also where the file itself is unchanged. \
                      Fix them without silencing the checker.";
/// How much of an old error a message quotes, and how many files it names.
const LONGEST_QUOTE: usize = 300;
const MOST_NAMED: usize = 3;

/// One target's run on the code as it is.
struct Checked<'a> {
    setup: Setup<'a>,
    analysis: Analysis,
    /// Those of its findings that would hold the agent, if they are new.
    counting: Vec<Finding>,
}

/// `names` are the changed files that concern the tool. Some may be gone.
pub(super) fn check(engine: &Engine, names: &[String]) -> Result<Vec<Outcome>, Broken> {
    if engine.analyzer.group(&engine.tool, names).is_empty() {
        return Ok(vec![SkipReason::NotUsed.into()]);
    }
    let targets = targets(engine, names)?;
    let mut outcomes = Vec::new();
    let mut checked = Vec::new();
    for target in &targets {
        match check_current(engine, target, names) {
            Ok(one) => checked.push(one),
            Err(broken) if targets.len() == 1 => outcomes.push(broken.into()),
            Err(broken) if outcomes.iter().any(|it| has_cause(it, &broken)) => {}
            Err(broken) => outcomes.push(broken.in_part(target.name()).into()),
        }
    }
    name_unread_files(engine, &checked);
    let new = brought(engine, &checked)?;
    if !new.is_empty() {
        let advice = engine.context.turn.map_or("Fix them.", |_| ADVICE);
        outcomes.push(Outcome::judged(Evidence::Reported, new, advice));
        return Ok(outcomes);
    }
    for one in &checked {
        let outcome = without_new_findings(engine, one).unwrap_or_else(Outcome::from);
        if !outcomes.contains(&outcome) {
            outcomes.push(outcome);
        }
    }
    if outcomes.is_empty() {
        outcomes.push(SkipReason::Excluded.into());
    }
    Ok(outcomes)
}

fn has_cause(outcome: &Outcome, broken: &Broken) -> bool {
    matches!(outcome, Outcome::Broken(other) if other.cause == broken.cause)
}

fn targets(engine: &Engine, names: &[String]) -> Result<Vec<Target>, Broken> {
    let changes = Changes {
        names,
        diff: engine.context.turn.map(Turn::diff).transpose()?,
    };
    let mut targets = Vec::new();
    for mut target in engine.analyzer.targets(&engine.tool, changes)? {
        let is_dependant = target.files.is_empty();
        engine.drop_unreached(&mut target);
        // A typed check is of the files that it names.
        let is_wanted = !target.files.is_empty() || (is_dependant && changes.diff.is_some());
        if is_wanted && !engine.lacks_config(&target)? && has_sources(engine, &target)? {
            targets.push(target);
        }
    }
    Ok(targets)
}

/// A tool that is given nothing to check takes that for an error.
fn has_sources(engine: &Engine, target: &Target) -> Result<bool, Broken> {
    let tool = &engine.tool;
    let is_inside = |name: &str| match &target.only_folder {
        Some(folder) => paths::folder(name) == folder,
        None => paths::is_within(name, &target.folder),
    };
    let mut names = target.files.iter().chain(tool.index.files()?);
    Ok(tool.is_bare_command()
        || names.any(|name| is_inside(name) && tool.covers(name) && tool.index.has_file(name)))
}

fn check_current<'a>(
    engine: &Engine<'a>,
    target: &'a Target,
    names: &[String],
) -> Result<Checked<'a>, Broken> {
    let context = engine.context;
    let setup = engine.setup(target)?;
    setup.generate()?;
    let place = if engine.analyzer.writes(&setup)? {
        copy::of_project(engine, &[&setup], copy::NOW, &Replacements::new())?
    } else {
        Place::work_tree(context.project)
    };
    let analysis = engine.analyzer.run(&setup, &place, &target.files)?;

    let counts_warnings = engine.counts_warnings(&setup)?;
    let changes = context.turn.map(Turn::changes).transpose()?;
    let changes = changes.into_iter().flatten();
    let foreign = changes.filter(|changed| changed.owner == Owner::Foreign);
    let foreign: HashSet<&str> = foreign.map(|changed| changed.name.as_str()).collect();
    let mut counting = Vec::new();
    for finding in &analysis.findings {
        let path = finding.path.clone().unwrap_or_default();
        let is_ours = match context.turn {
            // What lies outside the project, or in a file that git ignores, is not listed.
            Some(_) => engine.tool.index.is_listed(&path)? && !foreign.contains(path.as_str()),
            None => names.contains(&path),
        };
        let is_grave = finding.severity != Severity::Warning || counts_warnings;
        if is_ours && is_grave && engine.tool.is_concerned_by(&path) {
            counting.push(finding.clone());
        }
    }
    Ok(Checked {
        setup,
        analysis,
        counting,
    })
}

/// Tells the person of changed code that no run took in, where the tool knows that it matters.
fn name_unread_files(engine: &Engine, checked: &[Checked]) {
    let was_read = |name: &String| {
        checked.iter().any(|one| match &one.analysis.coverage {
            Coverage::Listed(read) => read.contains(name),
            _ => one.setup.target.files.contains(name),
        })
    };
    for one in checked {
        let unread: Vec<&String> = one
            .analysis
            .unread
            .iter()
            .filter(|it| !was_read(it))
            .collect();
        if !unread.is_empty() {
            let files = text::list(&unread, MOST_NAMED);
            let why = one.analysis.unread_because;
            engine
                .context
                .tell_user(format!("{files} went unchecked: {why}"));
        }
    }
}

/// A pass, if there is evidence that the run looked at what changed.
fn without_new_findings(engine: &Engine, checked: &Checked) -> Result<Outcome, Broken> {
    let Checked {
        setup, analysis, ..
    } = checked;
    let files = &setup.target.files;
    let fatal = analysis
        .findings
        .iter()
        .find(|it| it.severity == Severity::Fatal);
    if let Some(error) = fatal {
        if files.is_empty() {
            return Ok(SkipReason::AlreadyInvalid.into());
        }
        let error = error.to_string();
        let error = text::cut(&error, LONGEST_QUOTE);
        let cause =
            format!("an error that is not this turn's keeps it from checking the rest: {error}");
        return Err(Broken::new(BrokenKind::Input, cause, "Fix that error."));
    }
    if let Some(failure) = proving::standing_failure(engine, setup) {
        return Err(failure);
    }
    let tool = &engine.tool;
    let evidence = match &analysis.coverage {
        Coverage::Listed(read) => {
            let is_source = |name: &String| tool.covers(name) && tool.index.has_file(name);
            let has_looked = files
                .iter()
                .any(|name| read.contains(name) || !is_source(name));
            has_looked.then_some(Evidence::Reported)
        }
        Coverage::Counted(count) => (*count > 0).then_some(Evidence::Reported),
        Coverage::Unknown if !analysis.findings.is_empty() => Some(Evidence::Reported),
        Coverage::Unknown if tool.is_bare_command() => {
            Some(evidence::for_users_command(engine, setup, files)?)
        }
        Coverage::Unknown if files.is_empty() => None,
        Coverage::Unknown => proving::for_changed_files(engine, setup)?,
    };
    Ok(evidence.map_or(SkipReason::Excluded.into(), Outcome::Pass))
}

/// Targets overlap, as do a crate's, and each then reports the same error.
fn distinct<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<Finding> {
    let mut seen = HashSet::new();
    let first = findings.filter(|finding| seen.insert(finding.to_string()));
    first.cloned().collect()
}

/// Those of the counting findings that the code does not have without this agent's changes.
fn brought(engine: &Engine, checked: &[Checked]) -> Result<Vec<Finding>, Broken> {
    let context = engine.context;
    let current = distinct(checked.iter().flat_map(|one| &one.counting));
    let Some(turn) = context.turn.filter(|_| !current.is_empty()) else {
        return Ok(current);
    };
    let mut earlier = Replacements::new();
    let mut lost = None;
    for changed in turn
        .changes()?
        .iter()
        .filter(|it| it.owner != Owner::Foreign)
    {
        let name = changed.name.as_str();
        if !copy::is_needed(engine, name) || secret::is_credential_path(name.as_ref()) {
            continue;
        }
        match turn.diff()?.reverting([name]) {
            Ok(replacement) => earlier.extend(replacement),
            // The copy keeps the current content of a file that the tool does not check.
            Err(_) if !engine.tool.is_concerned_by(name) => {}
            Err(broken) => {
                earlier.insert(name.to_owned(), None);
                lost = Some(broken);
            }
        }
    }
    let old = lost.map_or_else(|| check_old(engine, checked, &earlier), Err);
    let all = distinct(checked.iter().flat_map(|one| &one.analysis.findings));
    let hiding_rules = &engine.tool.definition.hiding_rules;
    let (old, doubt) = match old {
        Ok(old) if was_blinded(&old, &all, hiding_rules) => (
            old,
            Some("an error that is now gone had hidden others".to_owned()),
        ),
        Ok(old) => (old, None),
        Err(broken) => (Vec::new(), Some(broken.cause)),
    };
    let comparison = compare(context.project, &earlier, &old, &current, doubt.is_none())?;
    if let Some(why) = doubt
        && !comparison.guessed.is_empty()
    {
        context.tell_user(format!(
            "it has findings in {} that may be old or new, and counted only those on changed \
             lines: {why}",
            text::list(&comparison.guessed, MOST_NAMED)
        ));
    }
    let new: HashSet<String> = comparison.new.iter().map(Finding::to_string).collect();
    let mut old_looking: Vec<&Finding> = current.iter().collect();
    old_looking.retain(|finding| !new.contains(&finding.to_string()));
    upgrades::report(context, turn, &old_looking)?;
    Ok(comparison.new)
}

fn check_old(
    engine: &Engine,
    checked: &[Checked],
    earlier: &Replacements,
) -> Result<Vec<Finding>, Broken> {
    let suspects: Vec<&Checked> = checked
        .iter()
        .filter(|it| !it.counting.is_empty())
        .collect();
    let setups: Vec<&Setup> = suspects.iter().map(|one| &one.setup).collect();
    let place = copy::of_project(engine, &setups, copy::BEFORE, earlier)?;
    let mut old = Vec::new();
    for one in &suspects {
        let target = one.setup.target;
        if existed(engine, target, &place)? {
            old.extend(
                engine
                    .analyzer
                    .run(&one.setup, &place, &target.files)?
                    .findings,
            );
        }
    }
    drop(place);
    if engine.context.hook.built_in.is_none() {
        require_that_the_copy_was_read(engine, &suspects, &old)?;
    }
    // Generated files are the current code's, so in the copy they miss whatever the turn added.
    let listed = engine.tool.index.files()?;
    let is_source =
        |path: &String| listed.binary_search(path).is_ok() || earlier.contains_key(path);
    Ok(distinct(
        old.iter()
            .filter(|it| it.path.as_ref().is_some_and(is_source)),
    ))
}

/// A target that the turn made has no old findings.
fn existed(engine: &Engine, target: &Target, before: &Place) -> Result<bool, Broken> {
    let tool = &engine.tool;
    if target
        .config
        .as_ref()
        .is_some_and(|it| !before.path(it).exists())
    {
        return Ok(false);
    }
    let is_inside = |name: &str| match tool.definition.scope {
        Scope::Folder => target.only_folder.as_deref() == Some(paths::folder(name)),
        _ => paths::is_within(name, &target.folder),
    };
    let mut names = target.files.iter().chain(tool.index.files()?);
    Ok(names.any(|name| is_inside(name) && tool.covers(name) && before.path(name).is_file()))
}

/// A user's command may read the work tree wherever it is started, as one in a container does. It then
/// says the very same of a copy in which the files with findings are empty.
fn require_that_the_copy_was_read(
    engine: &Engine,
    suspects: &[&Checked],
    old: &[Finding],
) -> Result<(), Broken> {
    let first = suspects[0];
    if !first.analysis.findings.iter().all(|it| old.contains(it)) {
        return Ok(());
    }
    let names = first.counting.iter().filter_map(|it| it.path.clone());
    let emptied: Replacements = names.map(|name| (name, Some([].into()))).collect();
    let place = copy::of_project(engine, &[&first.setup], copy::BEFORE, &emptied)?;
    match engine
        .analyzer
        .run(&first.setup, &place, &first.setup.target.files)
    {
        Ok(again) if again.findings == first.analysis.findings => Err(first
            .setup
            .fault("reads the work tree even when it is started in a copy")),
        // To fail on an empty file, it must have read it.
        Ok(_) | Err(_) => Ok(()),
    }
}
