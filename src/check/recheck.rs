//! The after-edit hooks once more at the stop, on every file that the turn changed by any means.

use super::{Canaries, CanaryInput, Check, CheckContext, Occasion, Subject, canary};
use crate::outcome::{Broken, Outcome, Outcomes, SkipReason};
use crate::policy::{Response, When};

pub(crate) struct Recheck;

impl Check for Recheck {
    fn run(&self, subject: Subject, context: &CheckContext) -> Result<Outcomes, Broken> {
        let Subject::Turn(changes, _) = subject else {
            return Ok(SkipReason::NothingToCheck.into());
        };
        let names = changes.iter().map(|changed| changed.name.clone());
        let is_file = |name: &String| {
            context
                .project
                .path(name)
                .symlink_metadata()
                .is_ok_and(|found| found.is_file())
        };
        let names: Vec<String> = names
            .filter(|name| context.hook.covers(name) && is_file(name))
            .collect();
        // A hook that only warns has said its piece after the edit, and must not hold the turn by
        // another name.
        let hooks = context
            .policy
            .active(When::AfterEdit)
            .filter(|hook| hook.action != Response::Warn);
        let each = hooks.flat_map(|hook| {
            let ran = super::run(hook, Subject::Files(&names, Occasion::Stop), context.runner);
            ran.outcomes.into_iter().map(|outcome| match outcome {
                Outcome::Broken(broken) => broken.context(&hook.id).into(),
                other => other,
            })
        });
        Ok(Outcomes::or_skipped(
            each.collect(),
            SkipReason::NothingToCheck,
        ))
    }

    fn canaries(&self, context: &CheckContext) -> Canaries {
        let has_syntax = context
            .policy
            .hook("syntax")
            .is_some_and(|hook| hook.active && hook.built_in.is_some());
        if !has_syntax {
            return Canaries::NotApplicable("its canary needs the built-in `syntax` hook".into());
        }
        canary::from_canaries(context, |file, text| CanaryInput::Stop { file, text })
    }
}
