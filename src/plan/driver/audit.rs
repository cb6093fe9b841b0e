//! A commit's mark counts only while the task's `verify` passes on the tip. The work may have been
//! reverted, a later task may have broken it, or the task may have been rewritten since.

use super::alerts::AlertKind;
use super::setback::Setback;
use super::shared::Shared;
use crate::outcome::Broken;
use crate::plan::Plan;
use crate::plan::check::probe;
use crate::plan::slot::CommandFailure;
use crate::plan::state::{Hurdle, SetbackKind, TaskRecord};
use crate::plan::task::Task;

/// Before any work is built on the branch. What the loop left there itself can wait for the end of
/// the run. Gives whether every marked task was run.
pub(super) fn at_start(shared: &Shared, plan: &Plan) -> Result<bool, Broken> {
    let marks = shared.branch.marks()?;
    let state = shared.store.update(|state| {
        // The void marks may be on another branch, or have been rebased away.
        for task in plan.tasks() {
            if state
                .record(task)
                .is_some_and(|record| record.void_marks > marks.count(task))
            {
                state.tasks.remove(&task.id);
            }
        }
        state.clone()
    })?;
    let has_moved = state.known_tip.as_ref() != Some(&shared.first_tip);
    let mut tasks = Vec::new();
    for task in plan.tasks().filter(|task| marks.has(task)) {
        let is_due = match state.record(task) {
            // Whatever made it fail may have been put right.
            Some(record) if record.void_marks > 0 => is_regressed(record),
            _ => has_moved,
        };
        if is_due {
            tasks.push(task);
        }
    }
    run(shared, plan, &tasks)?;
    Ok(has_moved)
}

fn is_regressed(record: &TaskRecord) -> bool {
    (record.question.as_ref()).is_some_and(|question| question.kind == SetbackKind::Regressed)
}

/// Runs the `verify` of these marked tasks on the tip, and asks about each that fails.
pub(super) fn run(shared: &Shared, plan: &Plan, tasks: &[&Task]) -> Result<(), Broken> {
    let marks = shared.branch.marks()?;
    let tip = shared.branch.tip()?;
    let regressions = probe::merged_tasks(&shared.pool, plan, &tip, tasks, shared.print);
    if shared.halted().is_some() {
        return Ok(());
    }
    let regressions = regressions?;
    let mut newly_failed = Vec::new();
    shared.store.update(|state| {
        for task in tasks {
            let found = regressions
                .iter()
                .find(|regression| regression.task.id == task.id);
            let Some(regression) = found else {
                state.tasks.remove(&task.id);
                continue;
            };
            let record = state.record_mut(task);
            let mut setback = regressed(shared, &regression.failure);
            if !is_regressed(record) {
                newly_failed.push((task, setback.summary()));
            }
            record.void_marks = marks.count(task);
            setback.enter(record);
        }
        state.known_tip = Some(tip);
    })?;
    for (task, question) in newly_failed {
        let id = &task.id;
        shared.log(&format!("{id} waits for an answer: {question}"))?;
        shared.alerts.raise(
            AlertKind::Question,
            id,
            &format!("{id} needs you: {question}"),
        );
    }
    Ok(())
}

pub(super) fn regressed(shared: &Shared, failure: &CommandFailure) -> Setback {
    let detail = format!(
        "is marked as merged, but its `verify` fails on `{}`. `continue` builds it again; if it is \
         no longer wanted, delete its file\n{failure}",
        shared.branch.name
    );
    Setback::mishap(SetbackKind::Regressed, Hurdle::Verify, detail)
}
