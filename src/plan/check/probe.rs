//! Running `verify` commands in a fresh checkout. Those of a pending task must fail, since a check
//! that cannot fail would pass any work. Those of a merged task must still pass.

use super::report::{PlanInPlace, PlanReport, is_error, warning};
use crate::base::text;
use crate::outcome::{Broken, BrokenKind, Finding};
use crate::plan::slot::{CommandFailure, FailureKind, Slot, SlotPool};
use crate::plan::task::Task;
use crate::plan::{Plan, Printer};
use crate::policy::words;

/// A task that a commit marks as merged, and whose `verify` does not pass.
pub(crate) struct Regression<'a> {
    pub task: &'a Task,
    pub failure: CommandFailure,
}

pub(crate) fn merged_tasks<'a>(
    pool: &SlotPool,
    plan: &Plan,
    tip: &str,
    tasks: &[&'a Task],
    print: Printer,
) -> Result<Vec<Regression<'a>>, Broken> {
    let mut regressions = Vec::new();
    if tasks.is_empty() {
        return Ok(regressions);
    }
    let count = text::count(tasks.len(), "merged task");
    print(&format!(
        "Running the `verify` commands of {count} on the last commit"
    ));
    let slot = pool.fresh(tip)?;
    if let Some(failure) = slot.set_up(plan, tip)? {
        return Err(setup_failed(&failure));
    }
    for task in tasks {
        if pool.cancel.is_cancelled() {
            break;
        }
        if let Err(failure) = slot.verify_all(task) {
            regressions.push(Regression { task, failure });
        }
    }
    Ok(regressions)
}

pub(super) fn pending_tasks(
    subject: &PlanInPlace,
    tasks: &[&Task],
    report: &mut PlanReport,
    print: Printer,
) -> Result<(), Broken> {
    if tasks.is_empty() {
        return Ok(());
    }
    let count = text::count(tasks.len(), "task");
    print(&format!(
        "Running the `verify` commands of {count} on the last commit"
    ));
    let slot = subject.pool.fresh(&subject.head)?;
    if let Some(failure) = slot.set_up(subject.plan, &subject.head)? {
        report.broken.push(setup_failed(&failure));
        return Ok(());
    }
    for task in tasks {
        if subject.pool.cancel.is_cancelled() {
            break;
        }
        probe(subject, &slot, task, report);
    }
    Ok(())
}

fn setup_failed(failure: &CommandFailure) -> Broken {
    Broken::new(
        BrokenKind::Crashed,
        format!("no `verify` was run, since the set-up failed: {failure}"),
        "Make `[loop] setup` succeed in a fresh checkout.",
    )
}

fn probe(subject: &PlanInPlace, slot: &Slot, task: &Task, report: &mut PlanReport) {
    let results: Vec<_> = task
        .verify
        .iter()
        .map(|command| slot.verify(task, command))
        .collect();
    let all_pass = results.iter().all(Result::is_ok);
    // The driver tries the commands again when the task's turn comes, on what earlier tasks have
    // made by then.
    let has_earlier = subject.earlier(task).next().is_some();
    let mut is_fit = true;
    for (command, result) in task.verify.iter().zip(&results) {
        let flaw = match result {
            Ok(()) => Ok(flaw_in_a_pass(task, command, all_pass)),
            Err(failure) => flaw_in_a_failure(task, command, failure, has_earlier),
        };
        match flaw {
            Ok(None) => {}
            Ok(Some(finding)) => {
                is_fit &= !is_error(&finding);
                report.findings.push(finding.in_file(&task.file));
            }
            Err(broken) => {
                is_fit = false;
                report.broken.push(broken);
            }
        }
    }
    if is_fit {
        report.probed.insert(task.verify_digest());
    }
}

fn flaw_in_a_pass(task: &Task, command: &[String], all_pass: bool) -> Option<Finding> {
    let line = words::join(command);
    if task.refactor {
        None
    } else if all_pass {
        let message = format!(
            "`{line}` passes before any work is done: test what is new, or say `refactor: true`"
        );
        Some(Finding::new("cannot-fail", message))
    } else {
        let message =
            format!("`{line}` passes already, so only the other commands decide the task");
        Some(warning("cannot-fail", message))
    }
}

fn flaw_in_a_failure(
    task: &Task,
    command: &[String],
    failure: &CommandFailure,
    has_earlier: bool,
) -> Result<Option<Finding>, Broken> {
    let summary = failure.summary();
    Ok(match failure.kind {
        FailureKind::NotStarted if task.makes_program(command) => None,
        FailureKind::NotStarted if has_earlier || task.may_provide(command) => {
            let message = format!("{summary}; the plan must install it before this task can pass");
            Some(warning("unproven", message))
        }
        FailureKind::NotStarted | FailureKind::Unfinished => {
            let remedy = "Not running is not failing. Correct the command, or install what it \
                          needs in `[loop] setup`.";
            let cause = format!("{}: {failure}", task.file);
            return Err(Broken::new(BrokenKind::Config, cause, remedy));
        }
        _ if has_earlier => None,
        _ if task.refactor => {
            let message = format!("a refactoring must start green, but {summary}");
            Some(Finding::new("red-before-refactor", message))
        }
        FailureKind::Environment => {
            let message =
                format!("it may fail for want of `[loop] setup`, and not of the work: {summary}");
            Some(warning("unproven", message))
        }
        FailureKind::Failed => None,
    })
}
