//! Running the project's gate on a task's work, and working out whose fault a red one is.

use std::collections::BTreeSet;

use crate::base::text;
use crate::check::gate::{self, Ending, GateReport, Rewrite, StepReport};
use crate::outcome::Broken;
use crate::plan::driver::attempt::Attempt;
use crate::plan::driver::setback::{FEEDBACK_CHARACTERS, Setback, StepError};
use crate::plan::git::Work;
use crate::plan::slot::Slot;
use crate::plan::state::{Hurdle, SetbackKind};
use crate::project::{Project, kind};

/// Staleness is only a hint, so a huge change is judged by its first files.
const MOST_COMPARED: usize = 200;
const FAILURES_LISTED: usize = 3;

/// What a red run of the gate found.
struct GateFailure {
    /// Each failing step or test.
    rules: BTreeSet<String>,
    /// Every failing test expects what the work changed.
    is_stale: bool,
    lines: Vec<String>,
}

/// `slot` holds the work on top of `base`. With no gate, `verify` and the reviews decide. `context`
/// opens any message.
pub(super) fn require_green(
    attempt: &Attempt,
    slot: &Slot,
    base: &str,
    rewrite: Rewrite,
    context: &str,
) -> Result<(), StepError> {
    let Some(failure) = run(attempt, slot, rewrite)? else {
        return Ok(());
    };
    let (kind, remark) = if failure
        .rules
        .is_subset(&red_without_the_work(attempt, base)?)
    {
        (SetbackKind::AlreadyRed, ", as it does without this work")
    } else if failure.is_stale {
        (SetbackKind::StaleSpec, "")
    } else {
        (SetbackKind::Defect, "")
    };
    let names = text::list(&Vec::from_iter(&failure.rules), FAILURES_LISTED);
    let findings = failure.lines.join("\n");
    let detail = format!(
        "{context}the gate fails at {names}{remark}\n{}\n\
         Do not skip, delete or weaken a test. Update one only where the task asks for the new \
         behaviour.",
        text::cut(&findings, FEEDBACK_CHARACTERS)
    );
    Err(Setback::rework(kind, Hurdle::Gate, detail).into())
}

pub(super) fn has_test_step(attempt: &Attempt, slot: &Slot) -> Result<bool, Broken> {
    let steps = gate::plan(&slot.tree.project(), &attempt.shared.policy)?.steps;
    Ok(steps
        .iter()
        .any(|step| step.kind == Some(gate::StepKind::Test)))
}

/// What the work changed in the code, by which a stale test is noticed.
pub(super) fn rewrite(
    attempt: &Attempt,
    work: &Work,
    changed: &[String],
) -> Result<Rewrite, Broken> {
    let code: Vec<_> = changed
        .iter()
        .filter(|path| kind::is_code(path))
        .take(MOST_COMPARED)
        .collect();
    let mut wanted = Vec::new();
    for path in &code {
        wanted.push((work.base.as_str(), path.as_str()));
        wanted.push((work.commit.as_str(), path.as_str()));
    }
    let contents = attempt.shared.repository.git().show_all(&wanted)?;
    let mut rewrite = Rewrite::default();
    for (path, [before, after]) in code.iter().zip(contents.as_chunks().0) {
        let before = text::decode(before.as_deref().unwrap_or_default());
        let after = text::decode(after.as_deref().unwrap_or_default());
        rewrite.add(path, &before, &after);
    }
    Ok(rewrite)
}

/// It may run the gate on `base`, in the task's own slot.
fn red_without_the_work(attempt: &Attempt, base: &str) -> Result<BTreeSet<String>, StepError> {
    if let Some(known) = attempt.shared.learnt().red_at.get(base) {
        return Ok(known.clone());
    }
    attempt.lay_out_branch(attempt.slot, base)?;
    attempt.begin_step("gate")?;
    let red = match run(attempt, attempt.slot, Rewrite::default()) {
        Ok(Some(failure)) => failure.rules,
        // A gate that cannot run there excuses nothing.
        Ok(None) | Err(StepError::Setback(_)) => BTreeSet::new(),
        Err(error) => return Err(error),
    };
    attempt
        .shared
        .learnt()
        .red_at
        .insert(base.to_owned(), red.clone());
    Ok(red)
}

fn run(attempt: &Attempt, slot: &Slot, rewrite: Rewrite) -> Result<Option<GateFailure>, StepError> {
    let project = slot.tree.project();
    let options = gate::GateOptions {
        env: &slot.gate_env(),
        rewrite,
        ..gate::GateOptions::default()
    };
    let report = gate::run(&project, &attempt.shared.policy, &options)?;
    attempt.unless_halted()?;
    for flake in report.flakes() {
        attempt
            .shared
            .log(&format!("{}: {flake}", attempt.task.id))?;
    }
    if let Some(failure) = failure_in(&report, &project) {
        return Ok(Some(failure));
    }
    for step in &report.steps {
        if step.ending != Ending::NoTests
            && let Some(trouble) = step.trouble()
        {
            let detail = format!("the gate could not run: {trouble}");
            return Err(Setback::mishap(SetbackKind::Environment, Hurdle::Gate, detail).into());
        }
    }
    Ok(None)
}

fn failure_in(report: &GateReport, project: &Project) -> Option<GateFailure> {
    let troubles = report.troubles();
    let mut rules = BTreeSet::new();
    let mut lines = Vec::new();
    for step in &report.steps {
        for finding in step.findings(project) {
            lines.push(finding.to_string());
            rules.insert(finding.rule);
        }
        // A run of no tests is not green, and the agent can mend that.
        if step.ending == Ending::NoTests
            && let Some(trouble) = step.trouble()
            && troubles.contains(&trouble)
        {
            lines.push(trouble.to_string());
            rules.insert(step.step.name.clone());
        }
    }
    if rules.is_empty() {
        return None;
    }
    let defects: Vec<_> = report.steps.iter().flat_map(StepReport::defects).collect();
    let is_stale = !defects.is_empty() && defects.iter().all(|defect| defect.stale.is_some());
    Some(GateFailure {
        rules,
        is_stale,
        lines,
    })
}
