//! Tells the failures that a turn brought from those that were there before it.
//!
//! To call a new failure old would let it through, so whatever is in doubt is of unknown age, and
//! blocks as a new one does.

use std::time::Instant;

use super::classify::{Defect, Ending};
use super::execute::ReadyStep;
use super::memory::{FileDigests, GateMemory, PastRun};
use super::old_copy::OldCopy;
use super::output::faults;
use super::report::StepReport;
use crate::base::paths;
use crate::outcome::Age;
use crate::project::{Project, ecosystem, manifest};
use crate::tree::Replacements;

/// The project as it was before a turn.
pub(super) struct Baseline<'a> {
    project: &'a Project,
    /// What takes the turn's changes back.
    reverting: Replacements,
    files: FileDigests,
    deadline: Instant,
    /// Made when it is first needed.
    copy: Option<OldCopy<'a>>,
}

impl<'a> Baseline<'a> {
    pub(super) fn new(
        project: &'a Project,
        reverting: Replacements,
        now: &FileDigests,
        deadline: Instant,
    ) -> Self {
        Self {
            project,
            files: now.with(&reverting),
            reverting,
            deadline,
            copy: None,
        }
    }

    /// Gives each of a step's failures its age.
    pub(super) fn date(
        &mut self,
        ready: &ReadyStep,
        report: &mut StepReport,
        memory: &mut GateMemory,
    ) {
        let Ending::Red(defects) = &mut report.ending else {
            return;
        };
        let mut in_doubt = Vec::new();
        for defect in defects {
            if self.is_in_a_new_file(&ready.step.folder, defect) {
                defect.age = Age::New;
            } else {
                in_doubt.push(defect);
            }
        }
        if in_doubt.is_empty() {
            return;
        }
        let Some(past) = self.past_run(ready, &in_doubt, memory) else {
            return;
        };
        compare(&mut in_doubt, &past);
        if past.in_copy.is_some() {
            for defect in in_doubt {
                if defect.age == Age::Old && self.may_have_seen_new_code(defect, &past) {
                    defect.age = Age::Unknown;
                }
            }
        }
    }

    fn is_in_a_new_file(&self, folder: &str, defect: &Defect) -> bool {
        let Some(file) = &defect.file else {
            return false;
        };
        let path = paths::normalize(&self.project.path(folder).join(file));
        self.reverting.get(&self.project.name(&path)) == Some(&None)
    }

    /// A run that is remembered, or else one in a copy, of the failed tests alone where that can be.
    fn past_run(
        &mut self,
        ready: &ReadyStep,
        failed: &[&mut Defect],
        memory: &mut GateMemory,
    ) -> Option<PastRun> {
        let wanted: Vec<_> = failed.iter().map(|defect| defect.wanted()).collect();
        let filter = ready.filter_for(&wanted);
        let arguments = filter.as_ref().map_or(Vec::new(), |it| it.0.clone());
        if let Some(known) = memory.run_on(ready.step, &self.files, &arguments) {
            return Some(known.clone());
        }
        if ready.contents.reaches_outside() {
            return None;
        }
        if self.copy.is_none() {
            // With no copy the failures stay of unknown age, which blocks.
            self.copy = OldCopy::new(self.project, &self.reverting, self.deadline).ok();
        }
        let execution = self.copy.as_ref()?.execute(ready, filter.as_ref());
        let mut run = PastRun::new(ready.step, &self.files, &execution.ending);
        run.in_copy = Some(arguments);
        run.is_cut_short = execution.is_cut_short;
        memory.add(ready.step, run.clone());
        Some(run)
    }

    /// A copy shares the installed packages, which the turn may have changed, and a failure there
    /// that names a changed file of the work tree came from the new code.
    fn may_have_seen_new_code(&self, defect: &Defect, past: &PastRun) -> bool {
        let mut twins = past.defects.iter().flatten();
        let twin = twins.find(|it| it.is_same_as(defect));
        let said = twin.map_or("", |twin| &twin.detail).replace('\\', "/");
        self.reverting.keys().any(|name| {
            let is_about_packages =
                ecosystem::is_lock_file(name) || manifest::ecosystem(name).is_some();
            is_about_packages || said.contains(&paths::slashed(&self.project.path(name)))
        })
    }
}

/// Sets the age of each failure by a run from before the turn.
fn compare(failures: &mut [&mut Defect], past: &PastRun) {
    let Some(before) = &past.defects else {
        return;
    };
    let is_from_a_copy = past.in_copy.is_some();
    // Each old failure excuses one new one, since two tests may share a name.
    let mut unmatched: Vec<&Defect> = before.iter().collect();
    for defect in failures {
        let twin = unmatched.iter().position(|it| it.is_same_as(defect));
        defect.age = match twin.map(|index| unmatched.remove(index)) {
            None if past.is_cut_short || before.iter().any(|it| it.may_hide(defect)) => {
                Age::Unknown
            }
            None => Age::New,
            Some(twin) if !defect.is_one_test => age_by_lines(defect, twin, is_from_a_copy),
            // A copy lacks credentials and build output, so a test may fail there for that alone.
            Some(twin) if is_from_a_copy && !faults::are_alike(&twin.detail, &defect.detail) => {
                Age::Unknown
            }
            Some(_) => Age::Old,
        };
    }
}

/// For what failed as a whole, such as a linter: it is old if it reports nothing more than it did.
/// Otherwise only what is new is shown.
fn age_by_lines(defect: &mut Defect, twin: &Defect, is_from_a_copy: bool) -> Age {
    let added = faults::added(&twin.fault_lines, &defect.fault_lines);
    if added.is_empty() {
        return Age::Old;
    }
    if is_from_a_copy && faults::are_all_added(&added, &defect.fault_lines) {
        return Age::Unknown;
    }
    defect.detail = faults::describe_added(&added);
    Age::New
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::super::classify::{Rewrite, classify};
    use super::super::steps::GateStep;
    use super::*;
    use crate::project::scratch;

    /// The ages of what `now` printed, when a copy of the baseline printed `before`.
    fn ages(before: &str, now: &str) -> Vec<Age> {
        let ending = |printed: &str| {
            let code = i32::from(!printed.is_empty());
            classify(code, printed, Path::new("none"), &Rewrite::default())
        };
        let (_folder, project) = scratch(&[]);
        let files = FileDigests::read(&project, &[]).unwrap();
        let mut past = PastRun::new(&GateStep::new("a", Vec::new()), &files, &ending(before));
        past.in_copy = Some(Vec::new());
        let mut defects = ending(now).defects().to_vec();
        for defect in &mut defects {
            defect.age = Age::Unknown;
        }
        compare(&mut defects.iter_mut().collect::<Vec<_>>(), &past);
        defects.iter().map(|defect| defect.age).collect()
    }

    #[test]
    fn tests_are_dated_one_by_one() {
        use Age::{New, Old, Unknown};
        let old = "FAILED a.py::test_a - assert 1 == 2\n";
        let new = "FAILED a.py::test_b - assert 1 == 2\n";
        let go =
            |package| format!("--- FAIL: TestA (0.00s)\n    a.go:5: no\nFAIL\t{package}\t1s\n");
        let cargo = "---- adds stdout ----\nno\n\nfailures:\ntest result: FAILED. 1 failed\n";
        let crash = "error: test failed, to rerun pass `--test b`\n\nCaused by:\n  process didn't \
                     exit successfully: `b` (signal: 6, SIGABRT: process abort signal)\n";
        let coverage = "FAIL Required test coverage of 90% not reached. Total coverage: 80%\n";
        for (before, now, expected) in [
            ("", old.to_owned(), &[New][..]),
            (old, format!("{old}{new}"), &[Old, New]),
            (old, format!("{old}{coverage}"), &[Old, New]),
            (
                "FAILED a.py::test_a - KeyError: 'URL'",
                old.into(),
                &[Unknown],
            ),
            ("ERROR a.py - ImportError: no", old.into(), &[Unknown]),
            ("the runner fell over", old.into(), &[Unknown]),
            (&go("m/a"), go("m/a") + &go("m/b"), &[Old, New]),
            (
                &go("m/a"),
                go("m/a") + "panic: nil\nFAIL\tm/b\t1s\n",
                &[Old, New],
            ),
            (cargo, cargo.repeat(2), &[Old, New]),
            (cargo, format!("{cargo}{crash}"), &[Old, New]),
        ] {
            assert_eq!(ages(before, &now), expected, "{now}");
        }
    }

    #[test]
    fn a_step_that_names_no_test_is_dated_by_its_lines() {
        let before = "a.py:4:1: E402 late import\nb.py:1:8: F401 `os` unused\nFound 2 errors.\n";
        for (now, expected) in [
            ("a.py:9:1: E402 late import\nFound 1 error.\n", Age::Old),
            (
                "a.py:4:1: E402 late import\nb.py:1:8: F401 `re` unused\n",
                Age::New,
            ),
            (
                "a.py:4:1: E402 late import\na.py:5:1: E402 late import\n",
                Age::New,
            ),
            ("c.py:1:1: E999 something else altogether\n", Age::Unknown),
        ] {
            assert_eq!(ages(before, now), [expected], "{now}");
        }
        assert_eq!(ages("error\n1 failed", "error\n2 failed"), [Age::New]);
        assert_eq!(ages("error\n2 failed", "error\n1 failed"), [Age::Old]);
    }
}
