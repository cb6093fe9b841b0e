//! Seeing each task's `verify` fail before any work is done. A check that cannot fail would pass
//! any work.

use super::{Report, Subject};
use crate::agent::Cancel;
use crate::base::text;
use crate::outcome::{Broken, BrokenKind, Finding, Severity};
use crate::plan::Tell;
use crate::plan::slot::{self, Slot, Trouble};
use crate::plan::task::Task;
use crate::policy::words;

pub(crate) fn run(
    subject: &Subject,
    tasks: &[&Task],
    report: &mut Report,
    tell: Tell,
) -> Result<(), Broken> {
    if tasks.is_empty() {
        return Ok(());
    }
    tell(&format!(
        "Running the `verify` commands of {} on the last commit",
        text::count(tasks.len(), "task")
    ));
    let repository = subject.repository;
    let tree = repository.scratch(&subject.head)?;
    let slot = Slot::new(
        repository,
        subject.settings,
        tree,
        &mut slot::free_ports(repository),
        Cancel::default(),
    )?;
    match slot.set_up(&subject.head) {
        Ok(()) => tasks
            .iter()
            .for_each(|task| probe(subject, &slot, task, report)),
        Err(trouble) => {
            let remedy = "Make `[loop] setup` succeed in a fresh checkout.";
            report.broken.push(Broken::new(
                BrokenKind::Crashed,
                format!(
                    "no `verify` was run, since the set-up failed: {}",
                    trouble.text()
                ),
                remedy,
            ));
        }
    }
    slot.sweep();
    Ok(())
}

fn probe(subject: &Subject, slot: &Slot, task: &Task, report: &mut Report) {
    let results: Vec<_> = task
        .verify
        .iter()
        .map(|command| (command, slot.verify(&task.id, command)))
        .collect();
    // The driver tries the commands again when the task's turn comes, on what earlier tasks have
    // made by then.
    let has_earlier = || subject.earlier(task).next().is_some();
    let all_pass = results.iter().all(|(_, result)| result.is_ok());
    let mut sound = true;
    for (command, result) in &results {
        let line = words::join(command);
        let finding = |rule, message: String| Finding::new(rule, message).in_file(&task.file);
        let warning = |rule, message| finding(rule, message).with_severity(Severity::Warning);
        let found = match result {
            Ok(()) if task.refactor => continue,
            Ok(()) if all_pass => finding(
                "cannot-fail",
                format!(
                    "`{line}` passes before any work is done: test what is new, or say `refactor: \
                     true`"
                ),
            ),
            Ok(()) => warning(
                "cannot-fail",
                format!("`{line}` passes already, so only the other commands decide the task"),
            ),
            Err(Trouble::NotStarted(_)) if task.makes_program(command) => continue,
            Err(Trouble::NotStarted(why)) if has_earlier() || task.may_install() => warning(
                "unproven",
                format!("{why}; the plan must install it before this task can pass"),
            ),
            Err(Trouble::NotStarted(why) | Trouble::Unfinished(why)) => {
                let remedy = "Not running is not failing. Correct the command, or install what it \
                              needs in `[loop] setup`.";
                report.broken.push(Broken::new(
                    BrokenKind::Config,
                    format!("{}: {why}", task.file),
                    remedy,
                ));
                sound = false;
                continue;
            }
            Err(_) if task.refactor && has_earlier() => continue,
            Err(trouble) if task.refactor => finding(
                "red-before-refactor",
                format!("a refactoring must start green, but {}", summary(trouble)),
            ),
            Err(trouble @ Trouble::Environment(_)) if !has_earlier() => warning(
                "unproven",
                format!(
                    "it may fail for want of `[loop] setup`, and not of the work: {}",
                    summary(trouble)
                ),
            ),
            Err(_) => continue,
        };
        sound &= found.severity == Severity::Warning;
        report.findings.push(found);
    }
    if sound {
        report.probed.insert(task.verify_digest());
    }
}

fn summary(trouble: &Trouble) -> String {
    text::one_line(&text::cut_middle(trouble.text(), 300))
}
