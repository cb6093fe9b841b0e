//! The `test-proof` hook: runs the tests that a turn added on the code as it was before. If they all
//! pass there, they show nothing about the change. That is no fault in a refactoring, so only the
//! person is told.

use std::sync::Arc;
use std::time::Instant;

use super::classify::{Defect, Ending};
use super::execute::{Execution, ReadyStep};
use super::memory::GateMemory;
use super::old_copy::OldCopy;
use super::planning::plan;
use super::run::lock;
use super::runner::WantedTest;
use super::steps::GateStep;
use crate::base::{files, paths, text};
use crate::check::{Canaries, Check, CheckContext, Stage, Subject, Traits, weakening};
use crate::outcome::{Broken, BrokenKind, Evidence, Outcome, Outcomes, SkipReason};
use crate::policy::Hook;
use crate::project::kind::{self, FileKind};
use crate::project::{ecosystem, manifest};
use crate::tree::Replacements;
use crate::turn::Changed;

/// No language parses it.
const PLANTED_ERROR: &[u8] = b"hookd broke this copy on purpose ) ] } \" '\n";
const TESTS_NAMED: usize = 5;

pub(crate) struct TestProof;

struct AddedTest {
    name: String,
    /// From the project's root.
    file: String,
}

/// What the added tests of one step did on the old code.
#[derive(Debug, PartialEq, Eq)]
enum OnOldCode {
    AllPassed,
    /// A file that does not load counts too: it may import a name that is new.
    SomeFailed,
    NoVerdict(Broken),
}

impl Check for TestProof {
    fn run(&self, subject: Subject, context: &CheckContext) -> Result<Outcomes, Broken> {
        let Subject::Turn(changes, _) = subject else {
            return Ok(SkipReason::NothingToCheck.into());
        };
        // Tests that come with no change to the code are meant to pass on it.
        let is_source = |it: &Changed| FileKind::from_path(&it.name) == FileKind::Source;
        if !changes.iter().any(is_source) {
            return Ok(SkipReason::NothingToCheck.into());
        }
        let added = added_tests(changes, context)?;
        if added.is_empty() {
            return Ok(SkipReason::NothingToCheck.into());
        }
        context.require_trust()?;
        prove(&added, changes, context)
    }

    fn traits(&self, _: &Hook) -> Traits {
        Traits {
            stage: Stage::Last,
            is_project_wide: true,
            ..Traits::default()
        }
    }

    fn canaries(&self, _: &CheckContext) -> Canaries {
        Canaries::NotApplicable(
            "it refuses nothing, and proves each of its notes with a planted error".into(),
        )
    }
}

/// The tests whose names no changed file had before. Those inside a source file are left out: they
/// would go back with it.
fn added_tests(changes: &[Changed], context: &CheckContext) -> Result<Vec<AddedTest>, Broken> {
    let mut old_names = Vec::new();
    let mut tests = Vec::new();
    for file in changes.iter().map(|changed| &changed.name) {
        if !kind::is_test_code(file) || !context.hook.covers(file) {
            continue;
        }
        let old = context.old_text(file)?.unwrap_or_default();
        old_names.extend(weakening::test_names(file, &old));
        let new = files::read_text(&context.project.path(file))?.unwrap_or_default();
        for name in weakening::test_names(file, &new) {
            let file = file.clone();
            tests.push(AddedTest { name, file });
        }
    }
    tests.retain(
        |test| match old_names.iter().position(|old| *old == test.name) {
            Some(index) => {
                old_names.swap_remove(index);
                false
            }
            None => true,
        },
    );
    Ok(tests)
}

fn prove(
    added: &[AddedTest],
    changes: &[Changed],
    context: &CheckContext,
) -> Result<Outcomes, Broken> {
    let project = context.project;
    let plan = plan(project, context.policy)?;
    let mut by_step: Vec<(&GateStep, Vec<&AddedTest>)> = Vec::new();
    for step in &plan.steps {
        let is_its_own = |test: &&AddedTest| plan.test_step_for(&test.file) == Some(step);
        let tests: Vec<_> = added.iter().filter(is_its_own).collect();
        if !tests.is_empty() {
            by_step.push((step, tests));
        }
    }
    // The gate says so if it has no step for tests.
    if by_step.is_empty() {
        return Ok(SkipReason::NotUsed.into());
    }
    let deadline = Instant::now() + context.time_left();
    let _alone = lock(project, Some(deadline))?;
    let old_code = old_code(changes, context)?;
    let results = run_all(&by_step, &old_code, context, deadline)?;
    if results.contains(&OnOldCode::SomeFailed) {
        return Ok(Outcome::Pass(Evidence::Reported).into());
    }
    for result in results {
        if let OnOldCode::NoVerdict(broken) = result {
            return Err(broken);
        }
    }
    let control = run_all(&by_step, &with_planted_errors(old_code), context, deadline)?;
    let has_loaded_the_copy = control.iter().any(|it| *it != OnOldCode::AllPassed);
    let tests: Vec<&AddedTest> = by_step.into_iter().flat_map(|(_, tests)| tests).collect();
    context.tell_user(note(&tests, has_loaded_the_copy));
    Ok(Outcome::Pass(Evidence::ExitedZero).into())
}

/// The new tests keep their helpers, their data and the list of the packages that are installed.
fn old_code(changes: &[Changed], context: &CheckContext) -> Result<Replacements, Broken> {
    let Some(turn) = context.turn else {
        return Ok(Replacements::new());
    };
    let stays = |name: &str| {
        kind::is_for_tests(name)
            || ecosystem::is_lock_file(name)
            || manifest::ecosystem(name).is_some()
    };
    let names = changes.iter().map(|changed| changed.name.as_str());
    turn.diff()?.reverting(names.filter(|name| !stays(name)))
}

fn with_planted_errors(mut old_code: Replacements) -> Replacements {
    for (name, content) in &mut old_code {
        if FileKind::from_path(name) == FileKind::Source {
            *content = Some(Arc::from(PLANTED_ERROR));
        }
    }
    old_code
}

fn run_all(
    by_step: &[(&GateStep, Vec<&AddedTest>)],
    replaced: &Replacements,
    context: &CheckContext,
    deadline: Instant,
) -> Result<Vec<OnOldCode>, Broken> {
    let project = context.project;
    let copy = OldCopy::new(project, replaced, deadline)?;
    let memory = GateMemory::load(project);
    let mut results = Vec::new();
    for (step, tests) in by_step {
        let ready = ReadyStep::new(project, step);
        if ready.contents.reaches_outside() {
            let cause = "it installs packages or uses a container, so it cannot run in a copy";
            results.push(no_verdict(step, cause));
            continue;
        }
        let folder = match ready.contents.only_runner() {
            Some((_, call)) => paths::native(&call.directory),
            None => project.path(&step.folder),
        };
        let wanted = |test: &&AddedTest| WantedTest {
            name: Some(test.name.clone()),
            file: paths::relative(&project.path(&test.file), &folder),
        };
        let wanted: Vec<_> = tests.iter().map(wanted).collect();
        let filter = ready.filter_for(&wanted);
        let execution = copy.execute(&ready, filter.as_ref());
        let result = read(step, &execution, tests, memory.last_failures(step));
        let is_settled = result == OnOldCode::SomeFailed;
        results.push(result);
        if is_settled {
            break;
        }
    }
    Ok(results)
}

/// `still_red` is what fails on the new code too, which shows nothing unless it is an added test.
fn read(
    step: &GateStep,
    execution: &Execution,
    tests: &[&AddedTest],
    still_red: &[Defect],
) -> OnOldCode {
    let is_added = |name: &String| tests.iter().any(|test| name.contains(&test.name));
    if let Some(passed) = &execution.passed {
        let failed = execution.ending.defects().iter();
        let has_passed = |test: &&AddedTest| passed.iter().any(|it| it.contains(&test.name));
        if tests.iter().all(has_passed) && !failed.filter_map(|it| it.test.as_ref()).any(is_added) {
            return OnOldCode::AllPassed;
        }
    }
    let counts = |defect: &Defect| {
        !defect.is_one_test
            || defect.test.as_ref().is_some_and(is_added)
            || !still_red.iter().any(|it| it.is_same_as(defect))
    };
    match &execution.ending {
        Ending::Red(defects) if execution.is_cut_short || defects.iter().any(counts) => {
            OnOldCode::SomeFailed
        }
        Ending::Green | Ending::Flaky(_) | Ending::Red(_) => OnOldCode::AllPassed,
        Ending::NoTests => no_verdict(step, "it skipped them, or does not run them"),
        Ending::Environment(broken) | Ending::NotRun(broken) => no_verdict(step, &broken.cause),
    }
}

fn no_verdict(step: &GateStep, cause: &str) -> OnOldCode {
    OnOldCode::NoVerdict(Broken::new(
        BrokenKind::Environment,
        format!(
            "the step `{}` did not run the added tests on the old code: {cause}",
            step.name
        ),
        "See for yourself that they fail without the change, or add `test-proof` to `disable`.",
    ))
}

fn note(tests: &[&AddedTest], has_loaded_the_copy: bool) -> String {
    let describe = |test: &&AddedTest| format!("`{}` in {}", test.name, test.file);
    let described: Vec<_> = tests.iter().map(describe).collect();
    let list = text::list(&described, TESTS_NAMED);
    if has_loaded_the_copy {
        format!("every added test passes on the old code too, so none shows the change: {list}")
    } else {
        format!(
            "every added test passes even when the changed files are broken, so they do not load \
             them, or load an installed copy: {list}"
        )
    }
}
