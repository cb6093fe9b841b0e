//! Seeing a task's `verify` fail without its work. A check that cannot fail would pass any work.

use crate::base::paths;
use crate::plan::driver::attempt::{Attempt, setup_mishap};
use crate::plan::driver::setback::{Setback, StepError};
use crate::plan::git::Work;
use crate::plan::slot::{CommandFailure, FailureKind, Slot};
use crate::plan::state::{Hurdle, SetbackKind};
use crate::plan::task::Task;
use crate::policy::words;
use crate::project::kind::{FileKind, FolderKind};
use crate::project::{ecosystem, kind, manifest};

/// How a task's commands ended, taken together.
enum Trial {
    AllPassed,
    OneFailed(CommandFailure),
    /// None failed, and this one hung or did not start, which shows nothing.
    Inconclusive(CommandFailure),
}

fn try_verify(slot: &Slot, task: &Task) -> Trial {
    let mut trial = Trial::AllPassed;
    for command in &task.verify {
        let Err(failure) = slot.verify(task, command) else {
            continue;
        };
        let lacks_the_work = failure.kind == FailureKind::NotStarted && task.may_provide(command);
        if failure.has_exited() || lacks_the_work {
            return Trial::OneFailed(failure);
        }
        trial = Trial::Inconclusive(failure);
    }
    trial
}

/// Sees `verify` fail on the very commit that the work starts from, which the slot must hold. For a
/// refactoring it must pass there.
pub(super) fn before_work(attempt: &Attempt) -> Result<(), StepError> {
    let task = attempt.task;
    let trial = try_verify(attempt.slot, task);
    attempt.unless_halted()?;
    let doubt = match trial {
        Trial::Inconclusive(failure) if failure.kind == FailureKind::NotStarted => {
            let detail = format!("`verify` cannot run: {failure}");
            return Err(Setback::mishap(SetbackKind::Environment, Hurdle::Verify, detail).into());
        }
        Trial::OneFailed(failure) | Trial::Inconclusive(failure) if task.refactor => {
            Some(format!("a refactoring must start green, but {failure}"))
        }
        Trial::Inconclusive(failure) => Some(not_seen_to_fail("before any work is done", &failure)),
        Trial::AllPassed if !task.refactor => Some(format!(
            "{} passes before any work is done. Tighten it, or continue on the reviews alone",
            commands(task)
        )),
        Trial::OneFailed(_) | Trial::AllPassed => None,
    };
    let mut setback =
        doubt.map(|detail| Setback::mishap(SetbackKind::Undecidable, Hurdle::Verify, detail));
    // One write, so that a kill cannot leave the doubt marked as settled without its question.
    attempt.update(|record| {
        record.proven = Some(task.verify_digest());
        if let Some(setback) = &mut setback {
            setback.enter(record);
        }
    })?;
    match setback {
        Some(setback) => Err(setback.into()),
        None => Ok(()),
    }
}

/// Sees `verify` fail on the old sources with the work's tests in place. Before the work it may
/// have failed only because those tests were not there.
pub(super) fn on_old_sources(
    attempt: &Attempt,
    work: &Work,
    changed: &[String],
) -> Result<(), StepError> {
    let task = attempt.task;
    let mut tests = changed.to_vec();
    tests.retain(|path| is_test(task, path));
    let is_waived = attempt.record()?.waived == Some(task.verify_digest());
    if tests.is_empty() || task.refactor || is_waived || adds_only_tests(task) {
        return Ok(());
    }
    attempt.begin_step("proof")?;
    // In the task's own slot, ignored files hold what was built from the new sources.
    let slot = attempt.shared.pool.fresh(&work.base)?;
    slot.tree.restore(&work.commit, &tests)?;
    // A set-up that builds may well fail on these tests. Then `verify` will too.
    if let Some(failure) = attempt.set_up(&slot, &work.base)?
        && !failure.has_exited()
    {
        return Err(setup_mishap(&failure).into());
    }
    match try_verify(&slot, task) {
        Trial::OneFailed(_) => Ok(()),
        Trial::Inconclusive(failure) => {
            let detail = not_seen_to_fail("on the old sources with the new tests", &failure);
            Err(Setback::mishap(SetbackKind::Undecidable, Hurdle::Proof, detail).into())
        }
        Trial::AllPassed => {
            let detail = format!(
                "{} passes on the old sources with the new tests, so the tests show nothing\n\
                 Write a test that fails without your change to the sources, and passes with it. \
                 If the sources need no change, ask a QUESTION: the person can narrow the task's \
                 `files` to tests.",
                commands(task)
            );
            Err(Setback::defect(Hurdle::Proof, detail).into())
        }
    }
}

fn not_seen_to_fail(when: &str, failure: &CommandFailure) -> String {
    format!(
        "`verify` was not seen to fail {when}, since it did not run to its end. Correct it, or \
         continue if that is the very fault\n{failure}"
    )
}

fn commands(task: &Task) -> String {
    let lines: Vec<_> = task
        .verify
        .iter()
        .map(|command| words::join(command))
        .collect();
    format!("`{}`", lines.join("`, `"))
}

fn is_test(task: &Task, path: &str) -> bool {
    kind::is_for_tests(path) || task.deciding_scripts().any(|script| script == path)
}

/// Whether the task's `files` leave it no source to change: they are tests, and what running tests
/// takes. Such tests pin what works already.
fn adds_only_tests(task: &Task) -> bool {
    const TEST_FOLDERS: [FolderKind; 3] = [
        FolderKind::Tests,
        FolderKind::LikelyTests,
        FolderKind::Fixtures,
    ];
    task.files.patterns().iter().all(|pattern| {
        // A pattern may name a folder.
        let is_in_tests = kind::folder_kinds(pattern).any(|kind| TEST_FOLDERS.contains(&kind));
        is_in_tests || is_test(task, pattern) || is_test_setup(pattern)
    })
}

fn is_test_setup(path: &str) -> bool {
    const RUNNER_CONFIGS: [&str; 9] = [
        "pytest.",
        "tox.",
        "jest.",
        "vitest.",
        "playwright.",
        "cypress.",
        "phpunit.",
        "tsconfig.",
        "setup.cfg",
    ];
    let name = paths::name(path);
    manifest::ecosystem(path).is_some()
        || ecosystem::is_lock_file(path)
        || path.starts_with('.')
        || FileKind::from_path(path) == FileKind::Docs
        || RUNNER_CONFIGS.iter().any(|start| name.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::testing::plan;

    #[test]
    fn a_task_with_no_source_in_its_files_only_adds_tests() {
        for (files, only_tests) in [
            ("tests", true),
            ("'tests/**', conftest.py, pytest.ini", true),
            ("'src/**/*.test.ts', test_cart.py", true),
            (
                "'e2e/**', playwright.config.ts, package.json, package-lock.json, README.md",
                true,
            ),
            ("test_cart.py, cart.py", false),
            ("tests, prices.json", false),
            ("src", false),
            ("'**'", false),
        ] {
            let plan = plan(&[&format!("id: a\nfiles: [{files}]")]);
            assert_eq!(
                adds_only_tests(plan.get("a").unwrap()),
                only_tests,
                "{files}"
            );
        }
    }
}
