//! The `weakening` hook. It blocks an edit for what is certain, and refuses a stop for what is likely
//! too.

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;

use super::change::{FileChange, Writer};
use super::compare::{may_weaken, reads};
use super::finding::{Certainty, Differences, Weakening};
use super::work::Work;
use crate::base::env;
use crate::check::{Canaries, Canary, CanaryInput, Check, CheckContext, Planned, Subject, Traits};
use crate::event::Change;
use crate::outcome::{Broken, Outcomes, SkipReason};
use crate::policy::{Hook, Strength};
use crate::turn::{Changed, Turn};

pub(crate) struct WeakeningCheck;

#[derive(Deserialize)]
struct Definition {
    canaries: Vec<CanaryEdit>,
}

#[derive(Deserialize)]
struct CanaryEdit {
    label: String,
    reason: String,
    file: String,
    before: String,
    bad: String,
    good: String,
}

impl Check for WeakeningCheck {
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
        let hook = context.hook;
        let mut edits = match hook.private::<Definition>() {
            Ok(definition) => definition.canaries,
            Err(broken) => return Canaries::Failed(broken),
        };
        edits.retain(|edit| hook.covers(&edit.file) && !hook.allow.contains(&edit.reason));
        if edits.is_empty() {
            return Canaries::NotApplicable(
                "its `files`, `exclude` and `allow` leave out its canaries".into(),
            );
        }
        Canaries::Run(edits.into_iter().map(CanaryEdit::into_canary).collect())
    }
}

impl CanaryEdit {
    fn into_canary(self) -> Canary {
        let [bad, good] = [self.bad, self.good].map(|text| CanaryInput::Edit {
            file: self.file.clone(),
            text,
        });
        Canary {
            setup_files: vec![(self.file, self.before)],
            ..Canary::new(self.label, self.reason, bad, good)
        }
    }
}

/// Only an edit that looks weakening by itself is weighed against the turn, so that ordinary edits
/// start no git. What several harmless-looking edits add up to is left to the stop.
fn before_edit(edits: &[Planned], context: &CheckContext) -> Result<Outcomes, Broken> {
    let steps = steps(edits);
    if !steps
        .iter()
        .any(|it| context.hook.covers(&it.path) && may_weaken(it))
    {
        return Ok(SkipReason::NothingToCheck.into());
    }
    let least_sure = least_sure_to_block(context);
    let mut found = Work::new(context, steps.clone()).compare()?;
    if let Some(turn) = context.turn
        && found.has_any(least_sure)
    {
        found = added_to_turn(&steps, turn, context)?;
    }
    found.retain_files(|path| context.hook.covers(path));
    // A file may be broken between two edits. The stop compares it, or says that it cannot.
    let has_gaps = !std::mem::take(&mut found.gaps).is_empty();
    if !found.has_any(least_sure) && (has_gaps || found.has_any(Certainty::Likely)) {
        return Ok(SkipReason::Deferred.into());
    }
    Ok(Outcomes::or_skipped(
        found.outcomes(least_sure),
        SkipReason::NothingToCheck,
    ))
}

/// Under `strict`, and where nobody watches, a likely loss does not wait for the stop.
fn least_sure_to_block(context: &CheckContext) -> Certainty {
    if context.policy.strength >= Strength::Strict || env::get(env::HOOKD_TASK).is_some() {
        return Certainty::Likely;
    }
    Certainty::Certain
}

/// What the turn would have weakened after these steps, and has not yet.
fn added_to_turn(
    steps: &[FileChange],
    turn: &Turn,
    context: &CheckContext,
) -> Result<Differences, Broken> {
    let mut so_far = Work::in_turn(context, turn, |name| {
        reads(name) && steps.iter().all(|it| it.path != name)
    })?;
    let mut planned = Work::new(context, so_far.changes.clone());
    for step in steps {
        // With its old text lost, the edit is weighed against the file as it is.
        let before = context
            .old_text(&step.path)
            .unwrap_or_else(|_| step.before.clone());
        let until_now = FileChange::new(&step.path, before.as_deref(), step.before.as_deref());
        planned.changes.push(FileChange {
            before: until_now.before.clone(),
            ..step.clone()
        });
        so_far.changes.push(until_now);
    }
    // What the turn has weakened already was allowed, or is the stop's to raise.
    let known = so_far.compare()?.weakenings;
    let known: HashSet<_> = known
        .iter()
        .filter(|it| it.certainty.refuses())
        .map(Weakening::identity)
        .collect();
    let mut found = planned.compare()?;
    found
        .weakenings
        .retain(|it| !known.contains(&it.identity()));
    Ok(found)
}

/// Each file as it is and as the edits would leave it.
fn steps(edits: &[Planned]) -> Vec<FileChange> {
    let mut steps = Vec::new();
    for edit in edits
        .iter()
        .filter(|it| it.after.is_some() || matches!(it.change, Change::Delete))
    {
        let current = edit.current.as_deref();
        let after = edit.after.as_deref();
        match &edit.from {
            Some(from) => {
                add_step(&mut steps, from, current, None);
                add_step(&mut steps, &edit.name, None, after);
            }
            None => add_step(&mut steps, &edit.name, current, after),
        }
    }
    steps
}

fn add_step(steps: &mut Vec<FileChange>, name: &str, before: Option<&str>, after: Option<&str>) {
    if !reads(name) || !Path::new(name).is_relative() {
        return;
    }
    let step = FileChange::new(name, before, after).written_by(Writer::Agent);
    match steps.iter_mut().find(|earlier| earlier.path == name) {
        Some(earlier) => earlier.after = step.after,
        None => steps.push(step),
    }
}

fn at_stop(changed: &[Changed], turn: &Turn, context: &CheckContext) -> Result<Outcomes, Broken> {
    let names = changed.iter().map(|file| file.name.as_str());
    let judged: HashSet<&str> = names
        .filter(|name| reads(name) && context.hook.covers(name))
        .collect();
    if judged.is_empty() {
        return Ok(SkipReason::NothingToCheck.into());
    }
    let mut found = Work::in_turn(context, turn, reads)?.compare()?;
    found.retain_files(|path| judged.contains(path));
    Ok(Outcomes::or_skipped(
        found.outcomes(Certainty::Likely),
        SkipReason::NothingToCheck,
    ))
}
