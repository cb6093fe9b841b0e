//! The gate at a stop, where it runs no more than it must: no step that was green on these files,
//! and no slow step while a cheap one has a new failure.

use std::time::Instant;

use super::baseline::Baseline;
use super::classify::{Ending, Rewrite};
use super::execute::{ReadyStep, Site};
use super::memory::{FileDigests, GateMemory};
use super::others;
use super::planning::plan;
use super::report::{GateReport, StepReport};
use super::run::{lock, run_step};
use crate::base::{files, text};
use crate::check::CheckContext;
use crate::outcome::{Age, Broken, Evidence, Outcome, Outcomes, SkipReason};
use crate::policy::Response;
use crate::project::kind;
use crate::turn::{Changed, Owner};

/// Staleness is only a hint, so a huge turn is judged by its first files.
const MOST_COMPARED: usize = 200;
const FILES_NAMED: usize = 3;

pub(super) fn check(changes: &[Changed], context: &CheckContext) -> Result<Outcomes, Broken> {
    context.require_trust()?;
    let project = context.project;
    let deadline = Instant::now() + context.time_left();
    let _alone = lock(project, Some(deadline))?;
    let plan = plan(project, context.policy)?;
    let everybodys = match context.turn {
        Some(turn) => turn.changes()?,
        None => &[],
    };
    let files = FileDigests::read(project, everybodys)?;
    let mut memory = GateMemory::load(project);
    let mut baseline = baseline(changes, context, &files, deadline);
    let site = Site {
        project,
        root: &project.root,
        env: &[],
        deadline: Some(deadline),
        rewrite: &rewrite(changes, context),
    };

    let mut ran = Vec::new();
    let mut still_green = Vec::new();
    let mut is_refused = false;
    let mut has_waiting_steps = false;
    for step in plan.cheap_first() {
        let found_on_these_files = memory.found_on(step, &files);
        if found_on_these_files.is_some_and(<[_]>::is_empty) {
            still_green.push(StepReport::new(step, Ending::Green));
            continue;
        }
        if is_refused && !step.is_cheap() {
            has_waiting_steps = true;
            continue;
        }
        // With the same files the turn is about to end, red or not, and nothing can wait.
        let is_first_run = found_on_these_files.is_none();
        let ready = ReadyStep::new(project, step);
        let mut report = run_step(&ready, site, memory.last_failures(step));
        if let Some(baseline) = &mut baseline {
            baseline.date(&ready, &mut report, &mut memory);
        }
        is_refused |= step.is_cheap() && is_first_run && will_refuse(&report, everybodys, context);
        ran.push(report);
    }
    if ran.is_empty() && !still_green.is_empty() && !plan.lacks_tests() {
        return Ok(Outcome::Pass(Evidence::Unchanged).into());
    }
    memory.learn(project, &files, everybodys, &ran);
    ran.append(&mut still_green);
    let mut outcomes = conclude(&GateReport { plan, steps: ran }, everybodys, context);
    if has_waiting_steps {
        outcomes.push(SkipReason::Waiting.into());
    }
    if let Err(error) = memory.save(project) {
        outcomes.push(Broken::from(error).into());
    }
    Ok(Outcomes::or_skipped(outcomes, SkipReason::NothingToCheck))
}

/// `None` if an old text is lost. Every failure is then of unknown age, which blocks.
fn baseline<'a>(
    changes: &[Changed],
    context: &CheckContext<'a>,
    files: &FileDigests,
    deadline: Instant,
) -> Option<Baseline<'a>> {
    let names = changes.iter().map(|changed| changed.name.as_str());
    let reverting = context.turn?.diff().ok()?.reverting(names).ok()?;
    Some(Baseline::new(context.project, reverting, files, deadline))
}

/// Whether a step's failure is sure to send the agent back to work. For a pull request nobody is
/// there to mend it, and with another agent at work it may not be this one's.
fn will_refuse(report: &StepReport, everybodys: &[Changed], context: &CheckContext) -> bool {
    let findings = report.findings(context.project);
    let mut new = findings.iter().filter(|finding| finding.age == Age::New);
    new.any(|finding| !context.hook.allow.contains(&finding.rule))
        && context.hook.action != Response::Warn
        && context.turn.is_some_and(crate::turn::Turn::is_under_way)
        && everybodys.iter().all(|it| it.owner != Owner::Foreign)
}

fn conclude(report: &GateReport, everybodys: &[Changed], context: &CheckContext) -> Vec<Outcome> {
    for flake in report.flakes() {
        context.tell_user(flake);
    }
    let mut outcomes = report.outcomes(context.project);
    let hidden = report.steps.iter().filter_map(StepReport::hidden_by_old);
    outcomes.extend(hidden.map(Outcome::from));
    let theirs = Vec::from_iter(others::set_apart(&mut outcomes, everybodys));
    if !theirs.is_empty() {
        let files = text::list(&theirs, FILES_NAMED);
        context.tell_user(format!(
            "it is red in another agent's work ({files}), which does not hold this agent."
        ));
    }
    outcomes
}

fn rewrite(changes: &[Changed], context: &CheckContext) -> Rewrite {
    let names = changes.iter().map(|changed| changed.name.as_str());
    let mut rewrite = Rewrite::default();
    for name in names.filter(|name| kind::is_code(name)).take(MOST_COMPARED) {
        // A file whose old or new text cannot be had only gives no hint.
        let old = context.old_text(name).unwrap_or_default();
        let new = files::read_text(&context.project.path(name)).unwrap_or_default();
        rewrite.add(name, &old.unwrap_or_default(), &new.unwrap_or_default());
    }
    rewrite
}
