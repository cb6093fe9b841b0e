//! The after-edit hooks once more at the stop, on every file that the turn changed by any means.

use super::{Canaries, CanaryInput, Check, CheckContext, Occasion, Subject, canary};
use crate::base::files;
use crate::outcome::{Broken, Outcome, Outcomes, SkipReason};
use crate::policy::{Response, When};

pub(crate) struct Recheck;

impl Check for Recheck {
    fn run(&self, subject: Subject, context: &CheckContext) -> Result<Outcomes, Broken> {
        let Subject::Turn(changes, _) = subject else {
            return Ok(SkipReason::NothingToCheck.into());
        };
        let mut names = Vec::new();
        for changed in changes {
            let name = &changed.name;
            if context.hook.covers(name) && files::may_be_file(&context.project.path(name)) {
                names.push(name.clone());
            }
        }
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
