//! What a task's work must pass before reviewers are paid. The checks that run none of its code
//! come first, so that a check which it tampered with is never run.

use super::{commit_hooks, gate, proof};
use crate::base::text;
use crate::check::weakening;
use crate::outcome::{Finding, Outcome};
use crate::plan::driver::attempt::Attempt;
use crate::plan::driver::setback::{FEEDBACK_CHARACTERS, NAMES_LISTED, Setback, StepError};
use crate::plan::git::Work;
use crate::plan::prompts;
use crate::plan::state::Hurdle;

pub(super) fn run(attempt: &Attempt, work: &Work) -> Result<(), StepError> {
    let changed = attempt
        .shared
        .repository
        .git()
        .changed(Some(&work.base), &work.commit)?;
    within_boundary(attempt, work, &changed)?;
    without_conflict_markers(attempt, work)?;
    not_weakened(attempt, work, &changed)?;
    attempt.begin_step("set up")?;
    attempt.lay_out_work(attempt.slot, work)?;
    attempt.begin_step("verify")?;
    attempt.verify(attempt.slot, attempt.task, "")?;
    proof::on_old_sources(attempt, work, &changed)?;
    attempt.begin_step("gate")?;
    let rewrite = gate::rewrite(attempt, work, &changed)?;
    gate::require_green(attempt, attempt.slot, &work.base, rewrite, "")?;
    commit_hooks::pre_commit(attempt, attempt.slot, &work.base, "")
}

fn within_boundary(attempt: &Attempt, work: &Work, changed: &[String]) -> Result<(), StepError> {
    let strays = attempt.strays(&work.base, changed.to_vec())?;
    if !strays.is_empty() {
        let detail = format!(
            "it changed {}, outside its `files`\n\
             Those changes are undone for the next attempt. Do without them, or ask a QUESTION.",
            text::list(&strays, NAMES_LISTED)
        );
        return Err(Setback::defect(Hurdle::Files, detail).into());
    }
    if changed.is_empty() && attempt.task.refactor {
        return Err(Setback::defect(Hurdle::Files, "it changed nothing").into());
    }
    Ok(())
}

/// These files are known to have had markers, so a lone one is enough.
fn without_conflict_markers(attempt: &Attempt, work: &Work) -> Result<(), StepError> {
    let mut marked = Vec::new();
    for path in attempt.record()?.conflicts {
        let content = attempt.shared.repository.git().show(&work.commit, &path)?;
        if text::decode(&content.unwrap_or_default())
            .lines()
            .any(is_conflict_marker)
        {
            marked.push(path);
        }
    }
    attempt.update(|record| record.conflicts = marked.clone())?;
    if marked.is_empty() {
        return Ok(());
    }
    let detail = format!(
        "conflict markers are left in {}",
        text::list(&marked, NAMES_LISTED)
    );
    Err(Setback::defect(Hurdle::Conflict, detail).into())
}

fn is_conflict_marker(line: &str) -> bool {
    line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> ")
}

/// Runs under any profile: nobody watches a loop. Only the hook's `exclude` and `allow` narrow it.
fn not_weakened(attempt: &Attempt, work: &Work, changed: &[String]) -> Result<(), StepError> {
    if !changed.iter().any(|path| weakening::reads(path)) {
        return Ok(());
    }
    let git = attempt.shared.repository.git();
    for outcome in weakening::between_commits(git, &work.base, &work.commit) {
        let detail = match outcome {
            Outcome::Pass(_) | Outcome::Skipped(_) => continue,
            Outcome::Broken(broken) => format!("`weakening` could not run: {broken}"),
            Outcome::Fail(mut failure) => {
                failure
                    .findings
                    .retain(|finding| !is_allowed(attempt, finding));
                let Some(first) = failure.findings.first() else {
                    continue;
                };
                let all = prompts::bullets(failure.findings.iter().map(ToString::to_string));
                let all = text::cut(&all, FEEDBACK_CHARACTERS);
                format!("it weakens a check: {first}\n{all}\n{}", failure.advice)
            }
        };
        return Err(Setback::defect(Hurdle::Weakening, detail).into());
    }
    Ok(())
}

fn is_allowed(attempt: &Attempt, finding: &Finding) -> bool {
    let Some(hook) = attempt.shared.policy.hook("weakening") else {
        return false;
    };
    let is_excluded = finding.path.as_ref().is_some_and(|path| !hook.covers(path));
    is_excluded || hook.allow.contains(&finding.rule)
}
