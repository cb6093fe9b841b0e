//! Which steps the gate has: those that the config names, or else those that the project implies.

use super::contents::StepContents;
use super::discover::discover;
use super::steps::{GatePlan, GateStep, NAME_THE_STEPS};
use crate::outcome::{Broken, BrokenKind};
use crate::policy::sections::gate::Section;
use crate::policy::{FIX_CONFIG, Policy};
use crate::project::Project;

/// The steps that the gate would run. A mistake in the config that may have cost a step is an
/// error, since the rest could be green without it.
pub(crate) fn plan(project: &Project, policy: &Policy) -> Result<GatePlan, Broken> {
    if let Some(problem) = policy.problems.iter().find(|it| meant_the_gate(&it.key)) {
        let cause = problem.to_string();
        return Err(Broken::new(BrokenKind::Config, cause, FIX_CONFIG));
    }
    let Some(listed) = policy.whole_section::<Section>("gate")?.steps else {
        return discover(project, &project.files()?);
    };
    let mut steps = Vec::new();
    for step in listed {
        let mut step = GateStep::configured(step)?;
        step.kind = StepContents::read(project, &step).kind(&step.name);
        steps.push(step);
    }
    Ok(GatePlan {
        steps,
        is_configured: true,
        left_out: Vec::new(),
    })
}

fn meant_the_gate(key: &str) -> bool {
    key == "steps" || strsim::damerau_levenshtein(&key.to_lowercase(), "gate") <= 1
}

/// A line for each step that the gate would run here, and for where the steps came from.
pub(crate) fn describe(project: &Project, policy: &Policy) -> Result<Vec<String>, Broken> {
    let plan = plan(project, policy)?;
    let mut lines = vec![match (plan.steps.is_empty(), plan.is_configured) {
        (true, _) => format!("The gate has no steps. {NAME_THE_STEPS}"),
        (false, true) => "The gate runs these steps from the config:".to_owned(),
        (false, false) => "The gate runs these steps, found in the project's manifests:".to_owned(),
    }];
    let width = plan
        .steps
        .iter()
        .map(|step| step.name.chars().count())
        .max()
        .unwrap_or(0);
    lines.extend(
        plan.steps
            .iter()
            .map(|step| format!("  {:width$}  {}", step.name, step.command_line())),
    );
    lines.extend(plan.left_out.iter().map(|(_, why)| format!("Note: {why}.")));
    if plan.lacks_tests() && !plan.steps.is_empty() {
        lines.push(format!(
            "No step runs tests, so the gate cannot be green. {NAME_THE_STEPS}"
        ));
    }
    Ok(lines)
}
