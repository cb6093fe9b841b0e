//! Showing that a linter still looks at the project's files: for the selftest, and at the start of
//! a session.
//!
//! Each config is proven on its own, with one of its real source files. Type-aware setups refuse an
//! invented name, and only a real file shows that the config covers anything.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::driver::Report;
use super::linter::Linter;
use super::setup::{self, Group, Setup};
use super::source::Source;
use crate::base::paths;
use crate::check::{Canaries, Canary, CanaryInput, CheckContext, proof};
use crate::outcome::{Broken, BrokenKind, Evidence, Outcome};
use crate::project::Project;

/// How many files that the linter reads are asked for their rules. A config may leave some types
/// without any.
const MOST_WITHOUT_RULES: usize = 6;

pub(crate) fn canaries(linter: &Linter, context: &CheckContext) -> Result<Canaries, Broken> {
    let mut trials = Vec::new();
    let groups = groups(linter, context)?;
    for group in &groups {
        let setup = Setup::new(linter, context, &group.site)?;
        let Some(sample) = sample(&setup, &group.names)? else {
            continue;
        };
        let file = paths::join(
            paths::folder(&sample.name),
            &format!("hookd_canary.{}", paths::extension(&sample.name)),
        );
        let canary = linter.canary(&file);
        let written = |text: &str| CanaryInput::Written {
            file: file.clone(),
            text: text.into(),
        };
        trials.push(Canary::new(
            format!("a broken {file}"),
            &linter.syntax_rule,
            written(&canary.bad),
            written(&canary.good),
        ));
    }
    let program = &linter.tool.program;
    let project = context.project;
    Ok(match trials.is_empty() {
        false => Canaries::Run(trials),
        true if linter.tool.is_used(project, &project.root) => {
            Canaries::NotApplicable(format!("there are no source files for `{program}` yet"))
        }
        true => Canaries::Unused,
    })
}

pub(crate) fn session_starts(
    linter: &Linter,
    context: &CheckContext,
) -> Result<Vec<Outcome>, Broken> {
    let groups = groups(linter, context)?;
    let reserve = context.time_left() / 2;
    let mut outcomes = Vec::new();
    // In a large monorepo the configs that are not reached wait for the next session.
    for group in groups.iter().take_while(|_| context.time_left() >= reserve) {
        let proven =
            Setup::new(linter, context, &group.site).and_then(|setup| renew(&setup, group));
        outcomes.extend(
            proven
                .unwrap_or_else(|broken| Some(broken.into()))
                .filter(|outcome| !outcomes.contains(outcome)),
        );
    }
    if outcomes
        .iter()
        .any(|outcome| matches!(outcome, Outcome::Broken(_)))
    {
        // The failure is told whether or not the old proofs can be removed.
        let _ = proof::forget(context.project, &context.hook.id);
    } else if let Some(largest) = groups.iter().max_by_key(|group| group.names.len()) {
        let setup = Setup::new(linter, context, &largest.site)?;
        if let Some(source) = Source::read(context.project, &largest.names[0])? {
            linter.driver().warm(&setup, &source);
        }
    }
    Ok(outcomes)
}

/// Proves one config again, unless its proof still holds.
fn renew(setup: &Setup, group: &Group) -> Result<Option<Outcome>, Broken> {
    let CheckContext { project, hook, .. } = setup.context;
    let folder = &setup.site.folder;
    let config = setup.site.named_config().unwrap_or_else(|| folder.clone());
    let from = setup
        .site
        .config
        .as_deref()
        .and_then(Path::parent)
        .unwrap_or(folder);
    let scope = format!(
        "{} for {}",
        project.name(&config),
        project.name(&setup.site.package)
    );
    let basis = setup.basis(from);
    if proof::is_current(project, &hook.id, &scope, &basis) {
        return Ok(None);
    }
    let Some(sample) = sample(setup, &group.names)? else {
        return Ok(None);
    };
    let driver = setup.linter.driver();
    let canary = setup.linter.canary(&sample.name);
    let rejects = |text: &str| match driver.lint_text(setup, &[(&sample, text)])?.pop() {
        Some(Report::Failed(broken)) => Err(broken),
        report => Ok(report.and_then(Report::findings).is_some_and(|found| {
            found
                .iter()
                .any(|finding| finding.rule == setup.linter.syntax_rule)
        })),
    };
    match (rejects(&canary.bad), driver.uses_mirror()) {
        // It has just linted the real file, so the fault is the mirror's. Each of its reports
        // counts the files anyway.
        (Err(_), true) => return Ok(None),
        (Err(broken), false) => return Err(broken),
        (Ok(false), _) => {
            return Err(
                setup.misconfigured(format!("accepted broken code in place of {}", sample.name))
            );
        }
        (Ok(true), _) if rejects(&canary.good)? => {
            return Err(
                setup.misconfigured(format!("rejected sound code in place of {}", sample.name))
            );
        }
        (Ok(true), _) => {}
    }
    // Unrecorded, the proof is only made again next time.
    let _ = proof::record(project, &hook.id, &scope, &basis);
    Ok(Some(Outcome::Pass(Evidence::Proven)))
}

/// The project's source files by config, the likeliest to be linted first.
fn groups(linter: &Linter, context: &CheckContext) -> Result<Vec<Group>, Broken> {
    let mut groups = Vec::new();
    for mut group in setup::survey(linter, context, &project_files(context.project)?) {
        // A config that reads nothing but other configs and dotfiles has not shown that it covers
        // the code.
        group.names.retain(|name| {
            !name.starts_with('.')
                && !name.contains("/.")
                && !paths::name(name).contains(".config.")
        });
        group
            .names
            .retain(|name| linter.ranked_canary(name).is_some());
        group.names.sort_by_cached_key(|name| {
            let top = name
                .split('/')
                .any(|part| ["src", "app", "lib"].contains(&part));
            let is_component = linter.ranked_canary(name).is_some_and(|(rank, _)| rank > 1);
            (!top, name.ends_with(".d.ts"), is_component)
        });
        if !group.names.is_empty()
            && linter
                .driver()
                .skip_reason(linter, context, &group.site)?
                .is_none()
        {
            groups.push(group);
        }
    }
    Ok(groups)
}

/// Every linter asks in the same event, and in a large repository the listing is the costly part.
fn project_files(project: &Project) -> Result<Arc<Vec<String>>, Broken> {
    static LISTED: Mutex<Option<(Project, Arc<Vec<String>>)>> = Mutex::new(None);
    let mut listed = LISTED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, files)) = listed.as_ref().filter(|(known, _)| known == project) {
        return Ok(Arc::clone(files));
    }
    Ok(Arc::clone(
        &listed
            .insert((project.clone(), Arc::new(project.files()?)))
            .1,
    ))
}

/// A file that the linter reads with some rule on. `None` if none of `names` is a file that hookd
/// would show it.
fn sample(setup: &Setup, names: &[String]) -> Result<Option<Source>, Broken> {
    let driver = setup.linter.driver();
    let program = &setup.linter.tool.program;
    let config = setup.config_name();
    let mut waiting = names;
    let mut size = 1;
    let mut shown = false;
    let mut without_rules = Vec::new();
    let mut failure = None;
    while !waiting.is_empty() && without_rules.len() < MOST_WITHOUT_RULES {
        let batch;
        (batch, waiting) = waiting.split_at(size.min(waiting.len()));
        size = (size * 10).min(100);
        let mut sources = Vec::new();
        for name in batch {
            sources.extend(
                Source::read(setup.context.project, name)?
                    .filter(|source| !source.is_generated(None)),
            );
        }
        if sources.is_empty() {
            continue;
        }
        shown = true;
        let reports = driver.lint(setup, &sources)?;
        for (source, report) in sources.into_iter().zip(reports) {
            let kind = (paths::extension(&source.name), source.folder().to_owned());
            match report {
                Report::Looked(_)
                    if without_rules.contains(&kind)
                        || without_rules.len() >= MOST_WITHOUT_RULES => {}
                Report::Looked(_) if driver.has_rules(setup, &source)? => return Ok(Some(source)),
                Report::Looked(_) => without_rules.push(kind),
                Report::Failed(broken) => failure = failure.or(Some(broken)),
                Report::Ignored(_) => {}
            }
        }
    }
    let otherwise = format!(
        "If `{program}` is not meant to lint here, add `disable = [\"{}\"]` to \
         `.hookd/config.toml`.",
        setup.context.hook.id
    );
    match failure {
        _ if !shown => Ok(None),
        Some(broken) => Err(broken),
        None if without_rules.is_empty() => Err(Broken::new(
            BrokenKind::Unproven,
            format!("with {config}, `{program}` ignores every source file"),
            format!("Narrow what it ignores. {otherwise}"),
        )),
        None => Err(Broken::new(
            BrokenKind::Unproven,
            format!("with {config}, `{program}` has no rules on"),
            format!("Switch some rules on. {otherwise}"),
        )),
    }
}
