//! Runs the steps, and gives what failed a second chance.

use std::fs::File;
use std::time::Instant;

use super::classify::{Defect, Ending, Rewrite};
use super::execute::{Execution, ReadyStep, Site};
use super::memory::{FileDigests, GateMemory};
use super::planning::plan;
use super::report::{GateReport, StepReport};
use crate::base::files;
use crate::outcome::{Broken, BrokenKind};
use crate::policy::Policy;
use crate::project::Project;
use crate::state;

/// What a caller may add to a run of the gate.
#[derive(Default)]
pub(crate) struct GateOptions<'a> {
    /// Variables for every step. A step's own come after them.
    pub env: &'a [(String, String)],
    /// When all must be over. Without it only each step's timeout holds.
    pub deadline: Option<Instant>,
    /// What the work changed, by which a stale test is noticed.
    pub rewrite: Rewrite,
    /// Hears of each step as it ends.
    pub on_step: Option<&'a dyn Fn(&StepReport)>,
}

/// Runs every step in a work tree, whatever the first one says. The caller answers for trust.
pub(crate) fn run(
    project: &Project,
    policy: &Policy,
    options: &GateOptions,
) -> Result<GateReport, Broken> {
    let _alone = lock(project, options.deadline)?;
    let plan = plan(project, policy)?;
    let site = Site {
        project,
        root: &project.root,
        env: options.env,
        deadline: options.deadline,
        rewrite: &options.rewrite,
    };
    let mut steps = Vec::new();
    for step in &plan.steps {
        let report = run_step(&ReadyStep::new(project, step), site, &[]);
        if let Some(on_step) = options.on_step {
            on_step(&report);
        }
        steps.push(report);
    }
    Ok(GateReport { plan, steps })
}

/// [`run`], whose results spare the next stop a run of its own.
pub(crate) fn run_and_remember(
    project: &Project,
    policy: &Policy,
    options: &GateOptions,
) -> Result<GateReport, Broken> {
    let before = FileDigests::read(project, &[]);
    let report = run(project, policy, options)?;
    if let Ok(before) = before {
        let mut memory = GateMemory::load(project);
        memory.learn(project, &before, &[], &report.steps);
        // In a client's sandbox hookd's state is read-only. The stop then runs the steps again.
        let _ = memory.save(project);
    }
    Ok(report)
}

/// Two gates in one work tree would fight over its build folders, ports and test databases. Where
/// no lock can be had, as in a client's sandbox, the gate runs without one.
pub(super) fn lock(project: &Project, deadline: Option<Instant>) -> Result<Option<File>, Broken> {
    let path = project.state(&state::GATE_LOCK);
    match path.and_then(|path| files::lock_before(&path, deadline)) {
        Ok(None) => Err(Broken::new(
            BrokenKind::TimedOut,
            "another gate kept this work tree until time ran out",
            "Run `hookd gate` when it has ended.",
        )),
        Ok(lock) => Ok(lock),
        Err(_) => Ok(None),
    }
}

/// Runs one step, and what fails in it once more. `failed_before` is what its last run found: that
/// has had its second chance.
pub(super) fn run_step(ready: &ReadyStep, site: Site, failed_before: &[Defect]) -> StepReport {
    let start = Instant::now();
    let first = ready.execute(site, None);
    let is_repeat = |defect: &Defect| failed_before.iter().any(|it| it.is_same_as(defect));
    let last = match &first.ending {
        // A linter gives the same answer every time.
        Ending::Red(defects) if ready.step.is_cheap() || defects.iter().all(is_repeat) => None,
        Ending::Red(_) => Some(run_failures_again(ready, site, &first)),
        Ending::Environment(_) => Some(ready.execute(site, None)),
        _ => None,
    };
    let mut report = StepReport::new(ready.step, first.ending);
    report.is_cut_short = first.is_cut_short;
    if let Some(last) = last {
        take_second_run(&mut report, last);
    }
    report.took = start.elapsed();
    report
}

/// Alone, if the runner can do that. A step that was cut short has more to show than that they pass.
fn run_failures_again(ready: &ReadyStep, site: Site, first: &Execution) -> Execution {
    let failed = first.ending.defects();
    let wanted: Vec<_> = failed.iter().map(Defect::wanted).collect();
    if let Some(filter) = ready.filter_for(&wanted) {
        let alone = ready.execute(site, Some(&filter));
        let again = alone.ending.defects();
        let is_repeat = |defect: &Defect| again.iter().any(|it| it.is_same_as(defect));
        if failed.iter().any(is_repeat) {
            return alone;
        }
        if alone.shows_passing(failed) && !first.is_cut_short {
            return Execution {
                ending: Ending::Green,
                ..alone
            };
        }
    }
    ready.execute(site, None)
}

fn take_second_run(report: &mut StepReport, second: Execution) {
    let first = std::mem::replace(&mut report.ending, Ending::Green);
    report.ending = match (first, &second.ending) {
        (Ending::Red(first), Ending::Green) => Ending::Flaky(first),
        (Ending::Environment(first), Ending::Green) => {
            Ending::Flaky(vec![Defect::in_step(first.cause, Vec::new())])
        }
        (Ending::Red(first), Ending::Red(again)) => {
            let is_repeat = |defect: &Defect| again.iter().any(|it| it.is_same_as(defect));
            if !first.iter().any(is_repeat) {
                // Other tests failed this time, so the step has still never passed.
                report.is_cut_short = second.is_cut_short;
                Ending::Red(again.clone())
            } else if second.is_cut_short {
                Ending::Red(first)
            } else {
                let (red, flaky) = first
                    .into_iter()
                    .partition(|defect| is_repeat(defect) || !second.has_passed(defect));
                report.flaky = flaky;
                Ending::Red(red)
            }
        }
        (Ending::Red(first), _) => Ending::Red(first),
        _ => {
            report.is_cut_short = second.is_cut_short;
            second.ending
        }
    };
}

impl Execution {
    /// A report outweighs the exit code, which a few tests fail for the coverage that they lack.
    fn shows_passing(&self, tests: &[Defect]) -> bool {
        let Some(passed) = &self.passed else {
            return self.ending == Ending::Green;
        };
        let has_passed = |test: &Defect| test.test.as_ref().is_some_and(|it| passed.contains(it));
        tests.iter().all(has_passed)
    }

    /// For a test that this run was asked for, and does not list as failed.
    fn has_passed(&self, defect: &Defect) -> bool {
        let did_all_load = self.ending.defects().iter().all(|it| it.is_one_test);
        match &self.passed {
            Some(_) => self.shows_passing(std::slice::from_ref(defect)),
            None => defect.is_one_test && did_all_load,
        }
    }
}
