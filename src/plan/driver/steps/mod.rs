//! A task's way from wherever its record says that it stands, until it is merged or parked:
//!
//! ```text
//! proof (verify fails) → implement → checks → review → merge
//!                            ↑──────────┴───────┴───────┘ a defect, or a conflict
//! ```

mod checks;
mod commit_hooks;
mod gate;
mod implement;
mod merge;
mod proof;
mod review;

use super::alerts::AlertKind;
use super::attempt::Attempt;
use super::audit;
use super::setback::{Setback, StepError};
use crate::insight::diagnose::manual;
use crate::outcome::Broken;
use crate::plan::git::Work;
use crate::plan::state::{NextStep, SetbackKind, TaskRecord};

enum Finish {
    Merged,
    /// It had been merged, and its `verify` passes again with no work.
    Recovered,
}

pub(super) fn run(attempt: &Attempt) -> Result<(), Broken> {
    loop {
        let advanced = advance(attempt);
        attempt.slot.sweep();
        match advanced {
            Ok(finish) => return record_finish(attempt, &finish),
            Err(_) if attempt.shared.halted().is_some() => return Ok(()),
            Err(StepError::Halted) => return Ok(()),
            Err(StepError::Broken(broken)) => return Err(broken),
            Err(StepError::Setback(mut setback)) => {
                if record_setback(attempt, &mut setback)? {
                    return Ok(());
                }
            }
        }
    }
}

fn advance(attempt: &Attempt) -> Result<Finish, StepError> {
    let record = attempt.record()?;
    attempt.show_on_board(|busy| busy.attempt = record.attempts.max(1));
    let kept = kept_work(attempt, &record)?;
    if let (NextStep::Merge, Some(work)) = (record.next, &kept) {
        merge::run(attempt, work)?;
        return Ok(Finish::Merged);
    }
    let tip = attempt.shared.branch.tip()?;
    let is_reopened = record.void_marks > 0 && kept.is_none();
    let needs_proof = record.proven != Some(attempt.task.verify_digest());
    if is_reopened || needs_proof {
        attempt.lay_out_branch(attempt.slot, &tip)?;
        commit_hooks::try_message(attempt)?;
    }
    if is_reopened {
        if passes_again(attempt, &record)? {
            return Ok(Finish::Recovered);
        }
    } else if needs_proof {
        proof::before_work(attempt)?;
    }
    let work = match (record.next, kept) {
        (NextStep::Check, Some(work)) => merge::rebase(attempt, work, &tip)?,
        (_, None) if is_reopened || needs_proof => implement::run(attempt, &tip, &[])?,
        (_, kept) => {
            let conflicts = implement::lay_out(attempt, &tip, kept.as_ref())?;
            implement::run(attempt, &tip, &conflicts)?
        }
    };
    checks::run(attempt, &work)?;
    review::run(attempt, &work)?;
    attempt.update(|record| record.next = NextStep::Merge)?;
    merge::run(attempt, &work)?;
    Ok(Finish::Merged)
}

/// After a long pause, with its reference deleted, git may have collected the work.
fn kept_work(attempt: &Attempt, record: &TaskRecord) -> Result<Option<Work>, Broken> {
    let Some(work) = &record.work else {
        return Ok(None);
    };
    let commit = attempt.shared.repository.git().resolve(&work.commit)?;
    Ok(commit.map(|_| work.clone()))
}

/// For a task that was merged and then found to fail. The slot must hold the tip.
fn passes_again(attempt: &Attempt, record: &TaskRecord) -> Result<bool, StepError> {
    let Err(failure) = attempt.slot.verify_all(attempt.task) else {
        return Ok(true);
    };
    attempt.unless_halted()?;
    if record.checks_only {
        return Err(audit::regressed(attempt.shared, &failure).into());
    }
    attempt.update(|record| record.proven = Some(attempt.task.verify_digest()))?;
    Ok(false)
}

/// Gives whether the task now waits for a person.
fn record_setback(attempt: &Attempt, setback: &mut Setback) -> Result<bool, Broken> {
    let id = &attempt.task.id;
    let question = attempt.update(|record| {
        setback.enter(record);
        record.question.clone()
    })?;
    let hurdle = setback.hurdle.name();
    let kind = setback.kind.name();
    if setback.kind != SetbackKind::Asked {
        attempt.log(&format!("failed {hurdle} ({kind}): {}", setback.summary()))?;
    }
    signal_setback(attempt, setback)?;
    let Some(question) = question else {
        return Ok(false);
    };
    attempt.log(&format!("waits for an answer: {}", question.text))?;
    let message = format!("{id} needs you: {}", question.text);
    attempt
        .shared
        .alerts
        .raise(AlertKind::Question, id, &message);
    Ok(true)
}

fn record_finish(attempt: &Attempt, finish: &Finish) -> Result<(), Broken> {
    let shared = attempt.shared;
    let id = &attempt.task.id;
    let line = match finish {
        Finish::Merged => format!("{id} merged: {}", attempt.task.title),
        Finish::Recovered => format!("{id} passes again as it is: {}", attempt.task.title),
    };
    shared.alerts.raise(AlertKind::Task, id, &line);
    shared.log(&line)?;
    shared.store.update(|state| state.tasks.remove(id))?;
    let summary = format!("{id} was merged");
    Ok(manual::record_attempt(
        &shared.repository.project,
        manual::CLEAN,
        &summary,
        "loop:merged",
    )?)
}

/// Tells `hookd diagnose` how an attempt ended.
fn signal_setback(attempt: &Attempt, setback: &Setback) -> std::io::Result<()> {
    use SetbackKind::{Agent, AlreadyRed, Conflict, Defect, Regressed, StaleSpec, Stall};
    let id = &attempt.task.id;
    let signal_type = match setback.kind {
        Defect | StaleSpec | Regressed => "failure",
        Stall => "stagnation",
        Agent | Conflict | AlreadyRed => "waste",
        _ => "friction",
    };
    // A fault of the work is one task's problem, and any other may be the same for all.
    let subject = match setback.kind {
        Defect | StaleSpec | Regressed => id.clone(),
        kind => kind.name().replace(' ', "-"),
    };
    let fingerprint = format!("loop:{}:{subject}", setback.hurdle.name());
    let summary = format!("{id}: {}", setback.summary());
    manual::record_attempt(
        &attempt.shared.repository.project,
        signal_type,
        &summary,
        &fingerprint,
    )
}
