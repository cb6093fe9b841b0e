//! Feeds the comparison from the turn: before an edit, and at the stop.

use serde::Deserialize;

use super::change::{FileChange, Tree, Writer};
use super::judge::{self, Verdict, may_weaken, reads};
use crate::base::{files, text};
use crate::check::Traits;
use crate::check::{Canaries, Canary, CanaryInput, Check, CheckContext, Planned, Subject};
use crate::event::Change;
use crate::outcome::{Broken, BrokenKind, Outcome, Outcomes, SkipReason};
use crate::policy::Hook;
use crate::turn::{Changed, Turn};

pub(crate) struct Weakening;

impl Check for Weakening {
    fn run(&self, subject: Subject, context: &CheckContext) -> Result<Outcomes, Broken> {
        match (subject, context.turn) {
            (Subject::Edits(edits), _) => before_edit(edits, context),
            (Subject::Turn(changed, _), Some(turn)) => at_stop(changed, turn, context),
            _ => Ok(SkipReason::NothingToCheck.into()),
        }
    }

    fn traits(&self, _: &Hook) -> Traits {
        Traits {
            is_guard: true,
            ..Traits::default()
        }
    }

    fn canaries(&self, context: &CheckContext) -> Canaries {
        #[derive(Deserialize)]
        struct Listed {
            canaries: Vec<CanarySpec>,
        }
        #[derive(Deserialize)]
        struct CanarySpec {
            label: String,
            reason: String,
            file: String,
            before: String,
            bad: String,
            good: String,
        }
        let trial = |CanarySpec {
                         label,
                         reason,
                         file,
                         before,
                         bad,
                         good,
                     }| {
            let edit = |text| CanaryInput::Edit {
                file: file.clone(),
                text,
            };
            Canary {
                setup_files: vec![(file.clone(), before)],
                ..Canary::new(label, reason, edit(bad), edit(good))
            }
        };
        let trials = context.hook.private().map(|mut listed: Listed| {
            listed.canaries.retain(|canary| {
                context.hook.covers(&canary.file) && !context.hook.allow.contains(&canary.reason)
            });
            if listed.canaries.is_empty() {
                return Canaries::NotApplicable(
                    "its `files`, `exclude` and `allow` leave out its canaries".into(),
                );
            }
            Canaries::Run(listed.canaries.into_iter().map(trial).collect())
        });
        trials.into()
    }
}

/// Only an edit that looks weakening by itself is weighed against the turn, so that ordinary edits
/// start no git. What several harmless-looking edits add up to is left to the stop.
fn before_edit(edits: &[Planned], context: &CheckContext) -> Result<Outcomes, Broken> {
    let steps = steps(edits);
    if !steps
        .iter()
        .any(|step| context.hook.covers(&step.path) && may_weaken(step))
    {
        return Ok(SkipReason::NothingToCheck.into());
    }
    let mut verdict = compare(&steps, context)?;
    if let Some(turn) = context.turn.filter(|_| !verdict.weakenings.is_empty()) {
        let mut names: Vec<_> = turn
            .changes()?
            .iter()
            .map(|changed| changed.name.as_str())
            .collect();
        names.retain(|name| steps.iter().all(|step| step.path != *name));
        let (mut now, _) = since_baseline(&names, turn, context)?;
        let mut planned = now.clone();
        for step in &steps {
            // With its old text lost, the edit is weighed against the file as it is.
            let before = context
                .old_text(&step.path)
                .unwrap_or_else(|_| step.before.clone());
            now.push(FileChange::new(
                &step.path,
                before.as_deref(),
                step.before.as_deref(),
            ));
            planned.push(
                FileChange::new(&step.path, before.as_deref(), step.after.as_deref())
                    .written_by(Writer::Agent),
            );
        }
        // What the turn has weakened already was allowed, or is the stop's to raise.
        let known = compare(&now, context)?.weakenings;
        verdict.weakenings = compare(&planned, context)?.weakenings;
        verdict
            .weakenings
            .retain(|found| !known.iter().any(|old| old.is_same_as(found)));
    }
    // A config may be broken between two edits. The syntax hook says so, and the stop compares it.
    match std::mem::take(&mut verdict.unreadable).first() {
        Some(_) if verdict.weakenings.is_empty() => Ok(SkipReason::Deferred.into()),
        _ => Ok(Outcomes::or_skipped(
            super::outcomes(verdict),
            SkipReason::NothingToCheck,
        )),
    }
}

/// Each file as it is and as the edits would leave it.
fn steps(edits: &[Planned]) -> Vec<FileChange> {
    let is_wanted = |name: &str| reads(name) && std::path::Path::new(name).is_relative();
    let mut steps: Vec<FileChange> = Vec::new();
    let mut add = |name: &str, before: Option<&str>, after: Option<&str>| {
        if is_wanted(name) {
            let step = FileChange::new(name, before, after).written_by(Writer::Agent);
            match steps.iter_mut().find(|earlier| earlier.path == name) {
                Some(earlier) => earlier.after = step.after,
                None => steps.push(step),
            }
        }
    };
    for edit in edits
        .iter()
        .filter(|edit| edit.after.is_some() || matches!(edit.change, Change::Delete))
    {
        let current = edit.current.as_deref();
        let after = edit.after.as_deref();
        match &edit.from {
            Some(from) => {
                add(from, current, None);
                add(&edit.name, None, after);
            }
            None => add(&edit.name, current, after),
        }
    }
    steps
}

fn at_stop(changed: &[Changed], turn: &Turn, context: &CheckContext) -> Result<Outcomes, Broken> {
    let is_ours =
        |name: &str| changed.iter().any(|file| file.name == name) && context.hook.covers(name);
    if !changed
        .iter()
        .any(|file| reads(&file.name) && context.hook.covers(&file.name))
    {
        return Ok(SkipReason::NothingToCheck.into());
    }
    // Another agent's changes hold nobody here, but a test may have moved into one of them.
    let names: Vec<_> = turn
        .changes()?
        .iter()
        .map(|file| file.name.as_str())
        .collect();
    let (changes, mut unknown) = since_baseline(&names, turn, context)?;
    let mut verdict = compare(&changes, context)?;
    verdict.weakenings.retain(|found| is_ours(&found.path));
    verdict.unreadable.retain(|(path, _)| is_ours(path));
    unknown.retain(|name| is_ours(name));

    let mut outcomes = super::outcomes(verdict);
    if !unknown.is_empty() {
        outcomes.retain(|outcome| !matches!(outcome, Outcome::Pass(_)));
        let cause = format!(
            "the text that {} had when the turn began was not kept",
            text::list(&unknown, 3)
        );
        outcomes.push(
            Broken::new(
                BrokenKind::State,
                cause,
                "Review the change yourself. Committed files can always be compared.",
            )
            .into(),
        );
    }
    Ok(Outcomes::or_skipped(outcomes, SkipReason::NothingToCheck))
}

/// How the named files differ from the baseline, and the tests and configs whose old text is lost.
fn since_baseline(
    names: &[&str],
    turn: &Turn,
    context: &CheckContext,
) -> Result<(Vec<FileChange>, Vec<String>), Broken> {
    let names: Vec<_> = names.iter().copied().filter(|name| reads(name)).collect();
    let mut changes = Vec::new();
    let mut unknown = Vec::new();
    for name in &names {
        let after = read(context, name)?;
        if let Ok(before) = context.old_text(name) {
            let writer = if before.is_none() && !turn.was_typed(name) {
                Writer::Command
            } else {
                Writer::Agent
            };
            let change = FileChange::new(name, before.as_deref(), after.as_deref());
            changes.push(change.written_by(writer));
        } else if may_weaken(&FileChange::new(name, Some(""), after.as_deref())) {
            unknown.push((*name).to_owned());
        }
    }
    Ok((changes, unknown))
}

fn compare(changes: &[FileChange], context: &CheckContext) -> Result<Verdict, Broken> {
    let search = |texts: &[&str]| {
        context
            .project
            .git()
            .map_or(Ok(Vec::new()), |git| git.holding(None, texts))
    };
    let mut verdict = judge::judge(
        changes,
        Tree {
            read: &|name| read(context, name),
            search: &search,
        },
    )?;
    verdict
        .weakenings
        .retain(|found| context.hook.covers(&found.path));
    Ok(verdict)
}

fn read(context: &CheckContext, name: &str) -> Result<Option<String>, Broken> {
    let path = context.project.path(name);
    // A folder can have a file's name, as `three.js` does.
    if path.is_file() {
        Ok(files::read_text(&path)?)
    } else {
        Ok(None)
    }
}
