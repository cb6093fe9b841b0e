//! One failure that keeps coming back. An agent in a loop does not notice that it is in one, so it
//! is told, once.

use std::io;

use serde::{Deserialize, Serialize};

use crate::base::{digest, store, text};
use crate::check::{Canaries, Canary, CanaryInput, Check, CheckContext, ShellCall, Subject};
use crate::event::Finish;
use crate::journal::{self, fingerprint};
use crate::outcome::{Broken, Evidence, Finding, Outcome, Outcomes, SkipReason};
use crate::project::programs;
use crate::turn::Turn;

/// How many times a failure comes before it is a pattern.
pub(crate) const WARN_AT: u32 = 3;
const RULE: &str = "same-failure";
/// Beyond this many failures, the one seen longest ago is forgotten.
const MOST_REMEMBERED: usize = 64;
const ADVICE: &str = "Another try of the same kind will fail too, so change your approach: read \
                      the whole error, and test what you assume about its cause. If you have no \
                      new idea, stop and tell the user.";

pub(crate) struct Repeat;

/// A failure whose command has not passed since. These last for the session, across turns.
#[derive(Serialize, Deserialize)]
struct Seen {
    fingerprint: String,
    /// A digest.
    command: String,
    runs_tests: bool,
    times: u32,
}

impl Check for Repeat {
    fn run(&self, subject: Subject, context: &CheckContext) -> Result<Outcomes, Broken> {
        let (Subject::Ran(call, finish), Some(turn)) = (subject, context.turn) else {
            return Ok(SkipReason::NothingToCheck.into());
        };
        Ok(judge(call, finish, turn)?.into())
    }

    fn canaries(&self, context: &CheckContext) -> Canaries {
        #[derive(Deserialize)]
        struct File {
            canary: CanarySpec,
        }
        #[derive(Deserialize)]
        struct CanarySpec {
            command: String,
            bad: String,
            good: String,
        }
        let trials = context.hook.private().map(|File { canary }| {
            let probe = |output, times: u32| CanaryInput::FailedCommand {
                command: canary.command.clone(),
                output,
                times: times as usize,
            };
            let bad = probe(canary.bad, WARN_AT);
            let good = probe(canary.good, WARN_AT - 1);
            Canaries::Run(vec![Canary::new(
                "a third identical failure",
                RULE,
                bad,
                good,
            )])
        });
        trials.into()
    }
}

/// A command that did not fail is none of this hook's business.
fn judge(call: &ShellCall, finish: &Finish, turn: &Turn) -> io::Result<Outcome> {
    let memory = turn.agent_file("repeat")?;
    let command = digest::of(call.text);
    let runs_tests = programs::runs_tests(&call.script);
    let Some(output) = fingerprint::of_finish(finish, runs_tests) else {
        let is_fixed = |seen: &Seen| seen.command == command || (seen.runs_tests && runs_tests);
        if store::load(&memory)
            .cached()
            .is_some_and(|seen: Vec<Seen>| seen.iter().any(is_fixed))
        {
            store::update(&memory, |seen: &mut Vec<Seen>| {
                seen.retain(|seen| !is_fixed(seen))
            })?;
        }
        return Ok(SkipReason::NothingToCheck.into());
    };
    let Some(fingerprint) = fingerprint::of_failure(call.text, &output) else {
        return Ok(SkipReason::NothingToCheck.into());
    };
    let times = store::update(&memory, |seen: &mut Vec<Seen>| {
        let earlier = seen
            .iter()
            .position(|seen| seen.fingerprint == fingerprint)
            .map(|at| seen.remove(at));
        let times = earlier.map_or(1, |earlier| earlier.times.saturating_add(1));
        seen.drain(..seen.len().saturating_sub(MOST_REMEMBERED - 1));
        seen.push(Seen {
            fingerprint,
            command,
            runs_tests,
            times,
        });
        times
    })?;
    Ok(match times {
        ..WARN_AT => Outcome::Pass(Evidence::Read),
        WARN_AT => {
            let command = text::one_line(&journal::storable_command(call.text));
            let message = format!(
                "`{}` has now failed the same way {WARN_AT} times",
                text::cut(&command, 80)
            );
            Outcome::failed(Finding::new(RULE, message), ADVICE)
        }
        _ => SkipReason::AlreadyTold.into(),
    })
}
