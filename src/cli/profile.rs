//! `hookd profile`

use std::time::{Duration, Instant};

use super::{Exit, Usage, output};
use crate::base::{clock, text};
use crate::check::gate::{self, GateOptions};
use crate::host::register::exclude;
use crate::outcome::Verdict;
use crate::policy::sources::{LOCAL_FILE, PROJECT_FILE};
use crate::policy::{self, Policy, Trust};
use crate::project::Project;

/// How long the person is kept waiting to hear whether the gate is red.
const TRIAL_TIME: Duration = Duration::from_mins(2);
const FAILURES_NAMED: usize = 5;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// `minimal`, `standard`, `strict`, or a profile of your own
    name: Option<String>,
    /// Set it for yourself alone, in .hookd/local.toml
    #[arg(long, requires = "name")]
    local: bool,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let project = Project::current()?;
        if let Some(name) = &self.name {
            set(&project, name, self.local)?;
            try_the_gate(&project);
        } else {
            let policy = Policy::load(&project, Trust::given());
            policy.problems.iter().for_each(output::warning);
            output::line(output::safe(&policy.profile));
        }
        Ok(Exit::Fine)
    }
}

/// Sets the profile in the project's config, or its local one, and says so. An unknown name is a
/// usage error.
pub(crate) fn set(project: &Project, name: &str, local: bool) -> anyhow::Result<()> {
    let name = Policy::load(project, Trust::given())
        .profile_named(name)
        .map_err(Usage)?;
    let file = if local { LOCAL_FILE } else { PROJECT_FILE };
    policy::edit::set_profile(&project.path(file), &name)?;
    exclude::set(project, LOCAL_FILE, true)?;
    output::line(output::safe(format_args!(
        "The profile is now `{name}`, in {file}"
    )));

    let policy = Policy::load(project, Trust::given());
    policy.problems.iter().for_each(output::warning);
    if let Some(source) = policy
        .profile_source
        .as_ref()
        .filter(|_| policy.profile != name)
    {
        output::warning(format_args!(
            "{source} overrides it here, with `{}`",
            policy.profile
        ));
    }
    if policy.hook("gate").is_some_and(|gate| gate.active) {
        match gate::describe(project, &policy) {
            Ok(lines) => lines
                .iter()
                .for_each(|line| output::line(output::safe(line))),
            Err(broken) => output::warning(format_args!("the gate cannot run: {broken}")),
        }
    }
    Ok(())
}

/// Runs the gate once, if it is on, so that old failures come as no surprise at the first stop.
fn try_the_gate(project: &Project) {
    let policy = Policy::load(project, Trust::given());
    let is_on = policy.hook("gate").is_some_and(|gate| gate.active);
    // A gate that cannot run or has no steps has been described as such.
    if !is_on || !gate::plan(project, &policy).is_ok_and(|plan| !plan.steps.is_empty()) {
        return;
    }
    if !Trust::recorded(project).holds() {
        output::line("Run `hookd gate` to see whether it is red already.");
        return;
    }
    output::line(format_args!(
        "Running it once, for {} at most. Ctrl-C skips this, and keeps the profile.",
        clock::duration(TRIAL_TIME)
    ));
    let options = GateOptions {
        deadline: Some(Instant::now() + TRIAL_TIME),
        ..GateOptions::default()
    };
    let report = match gate::run_and_remember(project, &policy, &options) {
        Ok(report) => report,
        Err(broken) => return output::warning(format_args!("the gate cannot run: {broken}")),
    };
    for trouble in report.troubles() {
        output::warning(format_args!("the gate gave no verdict: {trouble}"));
    }
    if report.verdict() == Verdict::Pass {
        output::line("The gate is green.");
    }
    let findings = report.steps.iter().flat_map(|step| step.findings(project));
    let failures: Vec<String> = findings.map(|it| format!("`{}`", it.rule)).collect();
    if !failures.is_empty() {
        output::warning(format_args!(
            "the gate is red already, at {}. That refuses one stop, and then only new failures do. \
             `hookd gate` shows why it is red.",
            text::list(&failures, FAILURES_NAMED)
        ));
    }
}
