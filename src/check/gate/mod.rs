//! The gate: format, lint, types, tests and build, all or nothing.
//!
//! [`run`] is for anyone with a work tree and a policy. The hook adds what only a stop has: the
//! turn's changes, and so a baseline by which old failures are told from new. `test-proof` lives
//! here too, since it runs the same steps on the same old code.

mod baseline;
mod canary;
mod classify;
mod contents;
mod discover;
mod execute;
mod memory;
mod old_copy;
mod others;
mod output;
mod planning;
mod report;
mod run;
mod runner;
mod steps;
mod stop;
mod test_proof;

pub(crate) use self::classify::{Defect, Ending, Rewrite, classify};
pub(crate) use self::planning::{describe, plan};
pub(crate) use self::report::{GateReport, StepReport};
pub(crate) use self::run::{GateOptions, run, run_and_remember};
pub(crate) use self::steps::StepKind;
pub(crate) use self::test_proof::TestProof;
use crate::base::files;
use crate::check::{Canaries, Check, CheckContext, Stage, Subject, Traits};
use crate::outcome::{Broken, Outcomes, SkipReason};
use crate::policy::Hook;

pub(crate) struct Gate;

impl Check for Gate {
    fn run(&self, subject: Subject, context: &CheckContext) -> Result<Outcomes, Broken> {
        if let Subject::Turn(changes, _) = subject
            && changes.iter().any(|it| context.hook.covers(&it.name))
        {
            return stop::check(changes, context);
        }
        Ok(SkipReason::NothingToCheck.into())
    }

    fn traits(&self, _: &Hook) -> Traits {
        Traits {
            stage: Stage::Slow,
            is_project_wide: true,
            reports_old: true,
            ..Traits::default()
        }
    }

    fn canaries(&self, context: &CheckContext) -> Canaries {
        list_canaries(context).into()
    }
}

fn list_canaries(context: &CheckContext) -> Result<Canaries, Broken> {
    let project = context.project;
    let plan = plan(project, context.policy)?;
    // A test that cannot be read is only no model for a canary.
    let read = |name: &str| files::read_text(&project.path(name)).unwrap_or_default();
    let read = |name: &str| read(name).unwrap_or_default();
    Ok(canary::canaries(&plan, &project.files()?, read))
}
