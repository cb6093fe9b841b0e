//! Runs the steps. All of them run whatever the first one says, since the agent has few fixes and
//! needs to see all that is red, and since a failure that was let go must not hide a new one behind
//! it.

use std::fs::File;
use std::time::{Duration, Instant};

use super::classify::{Defect, Ending, Rewrite, classify};
use super::report::{GateReport, StepReport};
use super::steps::{Plan, Step, plan};
use crate::base::{clock, files, text};
use crate::outcome::{Broken, BrokenKind};
use crate::policy::Policy;
use crate::process::Output;
use crate::project::Project;
use crate::project::environments::user_command;
use crate::state;

/// How much of each stream is read for failures.
const OUTPUT_LIMIT: usize = 4 << 20;

/// What a caller may add to a run of the gate.
#[derive(Default)]
pub(crate) struct Options<'a> {
    /// Variables for every step. A step's own come after them.
    pub env: &'a [(String, String)],
    /// When all must be over. Without it only each step's timeout holds.
    pub deadline: Option<Instant>,
    /// What the work changed, by which a stale test is noticed.
    pub rewrite: Rewrite,
    /// Hears of each step as it ends.
    pub on_step: Option<&'a dyn Fn(&StepReport)>,
}

/// Runs the gate in a work tree. The caller answers for trust.
pub(crate) fn run(
    project: &Project,
    policy: &Policy,
    options: &Options,
) -> Result<GateReport, Broken> {
    let _alone = lock(project, options.deadline)?;
    Ok(run_plan(project, plan(project, policy)?, options))
}

pub(super) fn run_plan(project: &Project, plan: Plan, options: &Options) -> GateReport {
    let run = |step| {
        let report = run_step(project, step, options);
        options.on_step.inspect(|hear| hear(&report));
        report
    };
    GateReport {
        steps: plan.steps.iter().map(run).collect(),
        plan,
    }
}

/// Two gates in one work tree would fight over its build folders, ports and test databases.
pub(super) fn lock(project: &Project, deadline: Option<Instant>) -> Result<File, Broken> {
    files::lock_before(&project.state(&state::GATE_LOCK)?, deadline)?.ok_or_else(|| {
        Broken::new(
            BrokenKind::TimedOut,
            "another gate kept this work tree until time ran out",
            "Run `hookd gate` when it has ended.",
        )
    })
}

/// Runs one step, and once more if it fails.
pub(crate) fn run_step(project: &Project, step: &Step, options: &Options) -> StepReport {
    let start = Instant::now();
    let attempt = || match execute(project, step, options) {
        Ok(output) => classify(
            output.code,
            &output.text(),
            &project.path(&step.folder),
            &options.rewrite,
        ),
        Err(broken) => Ending::NotRun(broken),
    };
    let ending = match attempt() {
        Ending::Red(first) => match attempt() {
            Ending::Green => Ending::Flaky(first),
            Ending::Red(second) => Ending::Red(in_both(&first, second)),
            _ => Ending::Red(first),
        },
        Ending::Environment(first) => match attempt() {
            Ending::Green => Ending::Flaky(vec![Defect {
                test: None,
                file: None,
                detail: first.cause,
                stale: None,
            }]),
            second => second,
        },
        ending => ending,
    };
    StepReport {
        step: step.clone(),
        ending,
        took: start.elapsed(),
    }
}

/// The tests that failed twice. If none did, the step has still never passed.
fn in_both(first: &[Defect], second: Vec<Defect>) -> Vec<Defect> {
    let is_repeat = |defect: &Defect| {
        first
            .iter()
            .any(|earlier| (&earlier.test, &earlier.file) == (&defect.test, &defect.file))
    };
    let (repeated, others): (Vec<_>, Vec<_>) = second.into_iter().partition(is_repeat);
    if repeated.is_empty() {
        others
    } else {
        repeated
    }
}

fn execute(project: &Project, step: &Step, options: &Options) -> Result<Output, Broken> {
    let folder = project.path(&step.folder);
    if !folder.is_dir() {
        return Err(Broken::new(
            BrokenKind::Config,
            format!("there is no folder `{}`", step.folder),
            "Correct the step's `cwd`.",
        ));
    }
    let left = options.deadline.map_or(Duration::MAX, |deadline| {
        deadline.saturating_duration_since(Instant::now())
    });
    let command = user_command(&step.words, &folder, &project.root)?
        .with_keys()
        .limit(OUTPUT_LIMIT)
        .env("CI", "true");
    let command = options
        .env
        .iter()
        .chain(&step.env)
        .fold(command, |command, (name, value)| command.env(name, value));
    command.run(step.timeout.min(left)).map_err(|not_run| {
        let printed = text::plain(&text::decode(&not_run.stdout)).into_owned();
        let timed_out = matches!(not_run.why, crate::process::Why::TimedOut(_));
        let mut broken = Broken::from(not_run);
        if let Some(last) = printed.lines().rfind(|line| !line.trim().is_empty()) {
            broken.cause = format!(
                "{}; its last line was: {}",
                broken.cause,
                text::cut(&crate::secret::redact(last.trim()), 200)
            );
        }
        if timed_out {
            broken.remedy = format!(
                "If it is slow and does not hang, give it a `timeout` above \"{}\" under `[gate]`.",
                clock::duration(step.timeout)
            );
        }
        broken
    })
}
