//! `format`: the project's own formatter, on the agent's own files. It waits for the stop, because a file
//! that is rewritten in mid-turn makes the agent's next edit miss.
//!
//! No formatter writes a file itself, since one that is cut short leaves half of it. Each gets the text on
//! stdin, and hookd puts the result in the file's place in one step.

use std::collections::BTreeMap;

use crate::base::{files, paths, text};
use crate::check::analyze::Engine;
use crate::check::{Canaries, Canary, CanaryInput, CheckContext, Subject};
use crate::outcome::{Broken, BrokenKind, Evidence, Outcome, SkipReason};
use crate::policy::Hook;
use crate::policy::hook::FORMATTERS;
use crate::project::{ecosystem, kind};
use crate::tool::definition::Definition;
use crate::tool::{self, FileText, Setup, Target};
use crate::turn::Owner;

const REWROTE: &str = "rewrote";
const MOST_NAMED: usize = 10;

/// Files that one formatter takes with one config.
struct Batch<'a> {
    formatter: &'a Hook,
    target: Target,
}

pub(crate) fn run(subject: Subject, context: &CheckContext) -> Result<Vec<Outcome>, Broken> {
    let Subject::Turn(changes, _) = subject else {
        return Ok(Vec::new());
    };
    let mut names = Vec::new();
    for changed in changes.iter().filter(|it| it.owner == Owner::Own) {
        let path = context.project.path(&changed.name);
        // A link may lead to a file that is not the agent's.
        if path.is_file() && !path.is_symlink() {
            names.push(changed.name.clone());
        }
    }
    let formatters = formatters();
    let batches = batches(&formatters, &names, context)?;
    if batches.is_empty() {
        return Ok(vec![SkipReason::NotUsed.into()]);
    }
    let mut outcomes = Vec::new();
    for batch in &batches {
        match Engine::for_hook(batch.formatter, context)?.setup(&batch.target) {
            Ok(setup) => outcomes.extend(format_all(&setup, context)),
            Err(broken) => outcomes.push(broken.into()),
        }
    }
    outcomes.dedup();
    Ok(outcomes)
}

/// One canary for each formatter, beside a file that it formats.
pub(crate) fn canaries(context: &CheckContext) -> Result<Canaries, Broken> {
    let mut names = context.project.files()?;
    names.retain(|name| kind::is_code(name) && !kind::is_peripheral(name));
    let formatters = formatters();
    let mut canaries = BTreeMap::new();
    for Batch { formatter, target } in batches(&formatters, &names, context)? {
        let spec = &formatter.canaries()[0];
        let beside = target.files.iter().find(|name| name.contains("src/"));
        let folder = paths::folder(beside.unwrap_or(&target.files[0]));
        let file = paths::join(folder, spec.file.as_deref().unwrap_or_default());
        let input = |text: &str| CanaryInput::Stop {
            file: file.clone(),
            text: text.into(),
        };
        let program = formatter.definition().map(Definition::program);
        let label = format!("unformatted code, with {}", program.unwrap_or_default());
        let reason = format!("{REWROTE} {file}");
        let canary = Canary::new(label, reason, input(&spec.bad), input(&spec.good));
        canaries.entry(&formatter.id).or_insert(canary);
    }
    if canaries.is_empty() {
        let why = "the project has no code that a known formatter looks after";
        return Ok(Canaries::NotApplicable(why.into()));
    }
    Ok(Canaries::Run(canaries.into_values().collect()))
}

fn formatters() -> Vec<Hook> {
    FORMATTERS.iter().map(Hook::from).collect()
}

/// Of the formatters that the project uses for a file, the one with the nearest config gets it. Where
/// two are as near it is the first, since the other is then there to lint.
fn batches<'a>(
    formatters: &'a [Hook],
    names: &[String],
    context: &CheckContext,
) -> Result<Vec<Batch<'a>>, Broken> {
    let mut batches: Vec<Batch> = Vec::new();
    for formatter in formatters {
        let mut covered = names.to_vec();
        covered.retain(|name| {
            formatter.covers(name) && context.hook.covers(name) && !ecosystem::is_lock_file(name)
        });
        if covered.is_empty() {
            continue;
        }
        let engine = Engine::for_hook(formatter, context)?;
        for mut target in engine.analyzer.group(&engine.tool, &covered) {
            let mut files = std::mem::take(&mut target.files);
            files.retain(|name| {
                !engine.tool.is_replaced(paths::folder(name)) && target.reaches(&engine.tool, name)
            });
            target.files = files;
            for other in &mut batches {
                if config_depth(&other.target) >= config_depth(&target) {
                    target
                        .files
                        .retain(|name| !other.target.files.contains(name));
                } else {
                    other
                        .target
                        .files
                        .retain(|name| !target.files.contains(name));
                }
            }
            batches.push(Batch { formatter, target });
        }
    }
    batches.retain(|batch| !batch.target.files.is_empty());
    Ok(batches)
}

fn config_depth(target: &Target) -> Option<usize> {
    Some(paths::upward(target.config.as_ref()?).count())
}

fn format_all(setup: &Setup, context: &CheckContext) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    let mut rewritten = Vec::new();
    for name in &setup.target.files {
        match format_one(setup, name) {
            Ok(was_rewritten) => {
                outcomes.push(Outcome::Pass(Evidence::ExitedZero));
                if was_rewritten {
                    rewritten.push(name.as_str());
                }
            }
            Err(broken) => outcomes.push(broken.into()),
        }
        if setup.time_left().is_zero() && matches!(outcomes.last(), Some(Outcome::Broken(_))) {
            break;
        }
    }
    if !rewritten.is_empty() {
        let program = setup.tool.program();
        let told = format!(
            "`{program}` {REWROTE} {}.",
            text::list(&rewritten, MOST_NAMED)
        );
        context.tell_user(&told);
        context.tell_agent(format!("{told} Read a file again before you edit it."));
        if let Some(turn) = context.turn {
            turn.note_rewritten(&rewritten);
        }
    }
    outcomes
}

/// Whether it had to be rewritten.
fn format_one(setup: &Setup, name: &str) -> Result<bool, Broken> {
    let path = setup.project().path(name);
    let Some(before) = files::read(&path)? else {
        return Ok(false);
    };
    // Formatters that read other bytes from stdin print a stand-in for each.
    if std::str::from_utf8(&before).is_err() {
        return Err(not_utf8(name));
    }
    let output = tool::run_on_stdin(setup, &FileText::new(name, before.as_slice()))?;
    if output.code != 0 {
        return Err(setup.trouble(&format!("failed on {name}"), &output));
    }
    // Some print nothing for a file that they leave out. One that changed meanwhile is someone else's.
    let after = output.stdout;
    if after.is_empty() || after == before || files::read(&path)? != Some(before) {
        return Ok(false);
    }
    files::write_atomic(&path, after)?;
    Ok(true)
}

fn not_utf8(name: &str) -> Broken {
    Broken::new(
        BrokenKind::Input,
        format!("{name} is not UTF-8, so a formatter would damage it"),
        "Save it as UTF-8, or list it under `exclude` in `[hooks.format]`.",
    )
}
