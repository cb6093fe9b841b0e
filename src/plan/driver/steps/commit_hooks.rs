//! The repository's own `pre-commit` and `commit-msg` hooks, which judge a task's commit as they
//! would the person's. Those that run after a commit are left out, since it may never be merged.

use std::path::Path;

use crate::base::files;
use crate::plan::driver::attempt::Attempt;
use crate::plan::driver::setback::{Setback, StepError};
use crate::plan::git::with_mark;
use crate::plan::slot::{CommandFailure, Slot};
use crate::plan::state::{Hurdle, SetbackKind};

/// `slot` holds the work, staged on top of `base`. What the hook corrects in it is staged too.
/// `context` opens any message.
pub(super) fn pre_commit(
    attempt: &Attempt,
    slot: &Slot,
    base: &str,
    context: &str,
) -> Result<(), StepError> {
    let Some(hook) = attempt
        .shared
        .repository
        .hook("pre-commit", &slot.tree.root)?
    else {
        return Ok(());
    };
    attempt.begin_step("git hooks")?;
    let Some(failure) = run_and_restage(slot, &hook)? else {
        return Ok(());
    };
    let detail = format!("{context}the repository's commit hook refuses it: {failure}");
    if !failure.has_exited() {
        return Err(Setback::mishap(SetbackKind::Environment, Hurdle::CommitHook, detail).into());
    }
    attempt.lay_out_branch(attempt.slot, base)?;
    if attempt.slot.run_hook(&hook, None).is_err() {
        let detail = format!("{detail}\nThe hook fails without this work too.");
        return Err(Setback::rework(SetbackKind::AlreadyRed, Hurdle::CommitHook, detail).into());
    }
    Err(Setback::defect(Hurdle::CommitHook, detail).into())
}

/// A formatter fails the commit that it corrects. A person would add its changes and commit again.
fn run_and_restage(slot: &Slot, hook: &Path) -> Result<Option<CommandFailure>, StepError> {
    let before = slot.tree.staged_tree()?;
    let edited_before = slot.tree.edited_since(&before)?;
    let Err(failure) = slot.run_hook(hook, None) else {
        return Ok(None);
    };
    let staged = slot.tree.staged_files()?;
    let mut corrected = slot.tree.edited_since(&before)?;
    corrected.retain(|path| staged.contains(path) && !edited_before.contains(path));
    if corrected.is_empty() {
        return Ok(Some(failure));
    }
    slot.tree.stage(&corrected)?;
    Ok(slot.run_hook(hook, None).err())
}

/// The task's commit message, as the `commit-msg` hook leaves it.
pub(super) fn message(attempt: &Attempt, slot: &Slot) -> Result<String, StepError> {
    let message = attempt.commit_message();
    let Some(hook) = attempt
        .shared
        .repository
        .hook("commit-msg", &slot.tree.root)?
    else {
        return Ok(message);
    };
    let file = slot.tree.git_dir.join("COMMIT_EDITMSG");
    files::write_atomic(&file, &message)?;
    if let Err(failure) = slot.run_hook(&hook, Some(&file)) {
        let subject = message.lines().next().unwrap_or_default();
        let detail = format!(
            "the repository's `commit-msg` hook refuses \"{subject}\". Change the task's `title` \
             or `[loop] commit-subject`, and run the loop again\n{failure}"
        );
        return Err(Setback::mishap(SetbackKind::Refused, Hurdle::CommitHook, detail).into());
    }
    let edited = files::read_utf8(&file)?.unwrap_or(message);
    Ok(with_mark(&edited, attempt.task))
}

/// No agent can mend the message, so it is tried before one is paid.
pub(super) fn try_message(attempt: &Attempt) -> Result<(), StepError> {
    message(attempt, attempt.slot).map(drop)
}
