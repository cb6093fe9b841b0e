//! Putting passed work on the branch. It is applied to the tip in a work tree that no agent has
//! touched, checked again there, and only that very commit is fast-forwarded to.

use super::{commit_hooks, gate};
use crate::base::text;
use crate::check::gate::Rewrite;
use crate::plan::driver::attempt::Attempt;
use crate::plan::driver::setback::{NAMES_LISTED, Setback, StepError};
use crate::plan::driver::shared::locked;
use crate::plan::git::{Landing, Work};
use crate::plan::slot::Slot;
use crate::plan::state::{Hurdle, SetbackKind};
use crate::plan::task::Task;

const ON_MERGE: &str = "merged with the branch in a clean checkout, ";

pub(super) fn run(attempt: &Attempt, work: &Work) -> Result<(), StepError> {
    attempt.begin_step("queued")?;
    let slot = locked(attempt.merge_slot);
    if let Some(checked) = attempt.record()?.landing {
        attempt
            .shared
            .learnt()
            .landing
            .insert(attempt.task.id.clone());
        let landing =
            attempt
                .shared
                .branch
                .land_again(attempt.task, &checked.base, &checked.commit)?;
        if has_landed(attempt, &checked, landing)? {
            return Ok(());
        }
    }
    loop {
        // Someone else has marked it as merged, and the scheduler judges whether that can stand.
        if attempt.shared.branch.marks()?.count(attempt.task) > attempt.record()?.void_marks {
            return Err(StepError::Halted);
        }
        attempt.begin_step("merge")?;
        let checked = check_on_tip(attempt, &slot, work);
        slot.sweep();
        let checked = checked?;
        attempt.unless_halted()?;
        attempt.update(|record| record.landing = Some(checked.clone()))?;
        let mut learnt = attempt.shared.learnt();
        learnt.red_at.entry(checked.commit.clone()).or_default();
        learnt.landing.insert(attempt.task.id.clone());
        drop(learnt);
        let landing = attempt
            .shared
            .branch
            .land(attempt.task, &checked.base, &checked.commit)?;
        if has_landed(attempt, &checked, landing)? {
            return Ok(());
        }
    }
}

/// `false` if the branch has moved, so that the work must be checked on its new tip.
fn has_landed(attempt: &Attempt, checked: &Work, landing: Landing) -> Result<bool, StepError> {
    if let Landing::Landed = landing {
        attempt.shared.store.update(|state| {
            if state.known_tip.as_ref() == Some(&checked.base) {
                state.known_tip = Some(checked.commit.clone());
            }
        })?;
        return Ok(true);
    }
    attempt.update(|record| record.landing = None)?;
    let Landing::Refused(why) = landing else {
        return Ok(false);
    };
    let detail = format!(
        "`{}` was not moved. The work has passed. Commit or move what is in the way, or end your \
         merge or rebase, then continue: {why}",
        attempt.shared.branch.name
    );
    Err(Setback::mishap(SetbackKind::Refused, Hurdle::Merge, detail).into())
}

/// Moves waiting work onto the tip before it is checked, since the person may have mended the
/// branch meanwhile.
pub(super) fn rebase(attempt: &Attempt, work: Work, tip: &str) -> Result<Work, StepError> {
    if work.base == tip {
        return Ok(work);
    }
    attempt.slot.tree.reset(tip)?;
    apply_cleanly(attempt, attempt.slot, &work)?;
    let moved = attempt.keep(&attempt.slot.tree.staged_tree()?, tip)?;
    attempt.update(|record| record.work = Some(moved.clone()))?;
    Ok(moved)
}

fn apply_cleanly(attempt: &Attempt, slot: &Slot, work: &Work) -> Result<(), StepError> {
    let conflicts = slot.tree.apply(work)?;
    if conflicts.is_empty() {
        return Ok(());
    }
    let files = text::list(&conflicts, NAMES_LISTED);
    let detail = format!(
        "it conflicts with `{}` in {files}",
        attempt.shared.branch.name
    );
    Err(Setback::rework(SetbackKind::Conflict, Hurdle::Merge, detail).into())
}

/// The commit that puts the work on the tip, once it has passed.
fn check_on_tip(attempt: &Attempt, slot: &Slot, work: &Work) -> Result<Work, StepError> {
    let tip = attempt.shared.branch.tip()?;
    let revised = revised_task(attempt, &tip)?;
    slot.tree.reset(&tip)?;
    let had_tests = gate::has_test_step(attempt, slot)?;
    apply_cleanly(attempt, slot, work)?;
    if had_tests && !gate::has_test_step(attempt, slot)? {
        let detail = "it leaves the gate without a step that runs tests";
        return Err(Setback::defect(Hurdle::Gate, detail).into());
    }
    let merged = slot.tree.staged_tree()?;
    attempt.set_up_for_work(slot, &merged, ON_MERGE)?;
    commit_hooks::pre_commit(attempt, slot, &tip, ON_MERGE)?;
    let message = commit_hooks::message(attempt, slot)?;
    // Made before the checks run, so that nothing which they write can get into it.
    let tree = slot.tree.staged_tree()?;
    let commit = attempt.shared.repository.commit(&tree, &tip, &message)?;
    if tree != merged {
        // A hook has changed it, and what is checked must be what is merged.
        slot.tree.reset(&commit)?;
        attempt.set_up_for_work(slot, &commit, ON_MERGE)?;
    }
    attempt.begin_step("merge")?;
    attempt.verify(slot, attempt.task, ON_MERGE)?;
    if let Some(revised) = revised {
        let context = format!("`{}` has a new `verify` on the branch, and ", revised.file);
        attempt.verify(slot, &revised, &context)?;
    }
    verify_neighbours(attempt, slot, work, &tip)?;
    gate::require_green(attempt, slot, &tip, Rewrite::default(), ON_MERGE)?;
    Ok(Work { commit, base: tip })
}

/// Tasks that were built beside this one can break it, or be broken by it, without a conflict.
fn verify_neighbours(
    attempt: &Attempt,
    slot: &Slot,
    work: &Work,
    tip: &str,
) -> Result<(), StepError> {
    let repository = attempt.shared.repository;
    let origin = attempt
        .record()?
        .origin
        .unwrap_or_else(|| work.base.clone());
    if origin == tip {
        return Ok(());
    }
    // The person may have rewritten the branch since.
    let origin = repository
        .git()
        .resolve(&origin)?
        .unwrap_or_else(|| work.base.clone());
    let marks = repository.marks_in(&format!("{origin}..{tip}"))?;
    for other in attempt.plan.tasks().filter(|other| marks.has(other)) {
        attempt.verify(
            slot,
            other,
            &format!("{ON_MERGE}it breaks the task `{}`: ", other.id),
        )?;
    }
    Ok(())
}

/// The task as `tip` has it, if another `verify` was committed during the run. The merge will mark
/// that as done too, so a file that can no longer be read stops it.
fn revised_task(attempt: &Attempt, tip: &str) -> Result<Option<Task>, StepError> {
    let shared = attempt.shared;
    let file = attempt.task.file.as_str();
    let versions = shared
        .repository
        .git()
        .show_all(&[(&shared.first_tip, file), (tip, file)])?;
    let revised = match &versions[..] {
        [first, last] if first == last => return Ok(None),
        [_, Some(last)] => Task::parse(file, &text::decode(last)),
        _ => Err("it was removed".to_owned()),
    };
    match revised {
        Ok(revised) if revised.verify == attempt.task.verify => Ok(None),
        Ok(revised) => Ok(Some(revised)),
        Err(why) => {
            let detail = format!(
                "`{file}` was changed on the branch, and is no longer a task: {why}. Commit it as \
                 it should be, then continue"
            );
            Err(Setback::mishap(SetbackKind::Refused, Hurdle::Merge, detail).into())
        }
    }
}
