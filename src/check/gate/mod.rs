//! The gate: lint, types, tests and build, all or nothing.
//!
//! [`run`] is for anyone with a work tree and a policy. The hook adds what only a stop has: a
//! memory of the last green run, and the turn's changes, by which a stale test is noticed.

mod canary;
mod classify;
mod discover;
mod memory;
mod others;
mod output;
mod report;
mod run;
mod steps;

use std::time::Instant;

pub(crate) use self::classify::{Defect, Ending, Rewrite, classify};
pub(crate) use self::report::{GateReport, StepReport};
pub(crate) use self::run::{Options, run};
pub(crate) use self::steps::{Kind, describe, plan};
use crate::base::{files, text};
use crate::check::Traits;
use crate::check::{Canaries, Check, CheckContext, Subject};
use crate::outcome::{Broken, Evidence, Outcome, Outcomes, SkipReason, Verdict};
use crate::policy::Hook;
use crate::project::kind;
use crate::turn::{Changed, Turn};

/// Staleness is only a hint, so a huge turn is judged by its first files.
const MOST_COMPARED: usize = 200;

pub(crate) struct Gate;

impl Check for Gate {
    fn run(&self, subject: Subject, context: &CheckContext) -> Result<Outcomes, Broken> {
        match subject {
            Subject::Turn(changes, _)
                if changes
                    .iter()
                    .any(|changed| context.hook.covers(&changed.name)) =>
            {
                at_stop(changes, context)
            }
            _ => Ok(SkipReason::NothingToCheck.into()),
        }
    }

    fn traits(&self, _: &Hook) -> Traits {
        Traits {
            stage: crate::check::Stage::Slow,
            is_project_wide: true,
            ..Traits::default()
        }
    }

    fn canaries(&self, context: &CheckContext) -> Canaries {
        let trials = || {
            Ok(canary::canaries(
                &plan(context.project, context.policy)?,
                &context.project.files()?,
                |name| text_of(context, name),
            ))
        };
        trials().into()
    }
}

fn at_stop(changes: &[Changed], context: &CheckContext) -> Result<Outcomes, Broken> {
    context.require_trust()?;
    let project = context.project;
    let deadline = Some(Instant::now() + context.time_left());
    let _alone = run::lock(project, deadline)?;
    let plan = plan(project, context.policy)?;
    let before = memory::fingerprint(project, &plan)?;
    if memory::was_green(project, &before) {
        return Ok(Outcome::Pass(Evidence::Unchanged).into());
    }

    let report = run::run_plan(
        project,
        plan,
        &Options {
            deadline,
            rewrite: rewrite(changes, context),
            ..Options::default()
        },
    );
    for flake in report.flakes() {
        context.tell_user(flake);
    }
    let mut outcomes = report.outcomes(project);
    let all = context
        .turn
        .map(Turn::changes)
        .transpose()?
        .unwrap_or_default();
    let theirs = Vec::from_iter(others::set_apart(&mut outcomes, all));
    if !theirs.is_empty() {
        let files = text::list(&theirs, 3);
        context.tell_user(format!(
            "it is red in another agent's work ({files}), which does not hold this agent."
        ));
    }
    // Files that changed under the gate have not all been through it.
    let holds = report.verdict() == Verdict::Pass
        && memory::fingerprint(project, &report.plan).is_ok_and(|after| after == before);
    if let Err(error) = memory::remember(project, holds.then_some(&before)) {
        outcomes.push(Broken::from(error).into());
    }
    Ok(Outcomes::or_skipped(outcomes, SkipReason::NothingToCheck))
}

fn rewrite(changes: &[Changed], context: &CheckContext) -> Rewrite {
    let names: Vec<&str> = changes
        .iter()
        .map(|changed| changed.name.as_str())
        .filter(|name| kind::is_code(name))
        .take(MOST_COMPARED)
        .collect();
    let mut rewrite = Rewrite::default();
    for name in names {
        // A file whose old text is lost only gives no hint.
        let old = context.old_text(name).unwrap_or_default();
        rewrite.add(name, &old.unwrap_or_default(), &text_of(context, name));
    }
    rewrite
}

/// For hints only: a file that cannot be read gives none.
fn text_of(context: &CheckContext, name: &str) -> String {
    files::read_text(&context.project.path(name))
        .ok()
        .flatten()
        .unwrap_or_default()
}
