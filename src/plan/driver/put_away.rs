//! Leaving nothing half done. A run does this first for the last one, and at its end for itself, so
//! that stopping in good order and being killed lead to the same state.

use super::shared::Shared;
use crate::outcome::Broken;
use crate::plan::Plan;
use crate::plan::boundary::Boundary;
use crate::plan::git::{Work, commit_message};
use crate::plan::state::OpenWork;

/// Saves the files of agents that were cut off, and removes the work trees. Nothing may be running
/// in them.
pub(super) fn put_away(shared: &Shared, plan: &Plan) -> Result<(), Broken> {
    for (id, record) in shared.store.read()?.tasks {
        let Some(open_work) = &record.open_work else {
            continue;
        };
        let work = save(shared, plan, &id, open_work)?.or(record.work);
        shared.store.update(|state| {
            if let Some(record) = state.tasks.get_mut(&id) {
                record.work = work;
                record.open_work = None;
            }
        })?;
    }
    shared.repository.work_trees.remove_unused()?;
    forget_merged(shared, plan)
}

/// `None` if the work tree is gone.
fn save(shared: &Shared, plan: &Plan, id: &str, open: &OpenWork) -> Result<Option<Work>, Broken> {
    let Some(tree) = shared.repository.work_trees.find(&open.slot) else {
        return Ok(None);
    };
    let mut message = format!("{id}: unfinished work");
    let mut files = &Boundary::default();
    if let Some(task) = plan.get(id) {
        message = commit_message(task, &shared.settings.commit_subject);
        files = &task.files;
    }
    let captured = tree.capture(&open.base, &open.litter, files)?;
    let work = shared
        .repository
        .keep(id, &captured.tree, &open.base, &message)?;
    Ok(Some(work))
}

fn forget_merged(shared: &Shared, plan: &Plan) -> Result<(), Broken> {
    let marks = shared.branch.marks()?;
    let state = shared.store.read()?;
    let is_merged = |id: &str| {
        plan.get(id)
            .is_some_and(|task| state.is_merged(task, &marks))
    };
    for task in plan.tasks() {
        // The run was killed between the merge and its line in the log.
        let was_landing = state
            .record(task)
            .is_some_and(|record| record.landing.is_some());
        if was_landing && is_merged(&task.id) {
            shared.log(&format!("{} merged: {}", task.id, task.title))?;
        }
    }
    shared
        .store
        .update(|state| state.tasks.retain(|id, _| !is_merged(id)))?;
    shared.repository.forget(is_merged)
}
