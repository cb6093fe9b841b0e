//! Type checkers, at a stop: new errors anywhere in the project, and never old ones.
//!
//! The code is checked as it is. Only if that has findings is it checked again as it was before the
//! turn, in a mirror.

mod canary;
mod clippy;
mod compare;
mod go;
mod judge;
mod python;
mod typescript;
mod unit;

pub(crate) use self::python::mypy::targets as mypy_targets;
use self::unit::{Checker, Survey};
use crate::check::Traits;
use crate::check::{Canaries, Check, CheckContext, Subject};
use crate::outcome::{Broken, Outcome, Outcomes, SkipReason};
use crate::policy::Hook;

pub(crate) struct Types;

impl Check for Types {
    fn run(&self, subject: Subject, context: &CheckContext) -> Result<Outcomes, Broken> {
        let Subject::Turn(changes, _) = subject else {
            return Ok(SkipReason::NothingToCheck.into());
        };
        let outcomes = judge::turn(checker(context)?, changes, context)?;
        Ok(Outcomes::or_skipped(outcomes, SkipReason::NothingToCheck))
    }

    fn traits(&self, _: &Hook) -> Traits {
        Traits {
            is_project_wide: true,
            ..Traits::default()
        }
    }

    fn canaries(&self, context: &CheckContext) -> Canaries {
        checker(context)
            .and_then(|checker| canary::canaries(checker, context))
            .into()
    }

    fn session_starts(&self, context: &CheckContext) -> Vec<Outcome> {
        checker(context)
            .and_then(|checker| canary::prove_again(checker, context))
            .unwrap_or_else(|broken| vec![broken.into()])
    }

    fn was_proven(&self, context: &CheckContext) -> Result<(), Broken> {
        canary::record(checker(context)?, context)
    }

    fn coverage(&self, context: &CheckContext, files: &[String]) -> Vec<String> {
        let survey = Survey {
            project: context.project,
            files,
            changed: &[],
        };
        let scopes = checker(context)
            .into_iter()
            .flat_map(|checker| (checker.scopes)(&survey));
        let endings: std::collections::BTreeSet<&str> =
            scopes.flat_map(|scope| scope.endings).collect();
        endings.into_iter().map(str::to_owned).collect()
    }
}

fn checker(context: &CheckContext) -> Result<&'static Checker, Broken> {
    Ok(match context.hook.id.as_str() {
        "tsc" => &typescript::CHECKER,
        "mypy" => &python::mypy::CHECKER,
        "pyright" => &python::pyright::CHECKER,
        "clippy" => &clippy::CHECKER,
        "go-vet" => &go::CHECKER,
        other => {
            return Err(Broken::bug(format!(
                "there is no type checker named `{other}`"
            )));
        }
    })
}
