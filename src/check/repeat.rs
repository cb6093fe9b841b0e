//! One failure that keeps coming back. An agent in a loop does not notice that it is in one, so it
//! is told, once.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::{digest, store};
use crate::check::{Canaries, Canary, CanaryInput, Check, CheckContext, ShellCall, Subject, runs};
use crate::event::Finish;
use crate::journal::fingerprint;
use crate::outcome::{Broken, Evidence, Finding, Outcome, Outcomes, SkipReason};
use crate::project::runs::RunResult;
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
        Ok(check_command(call, finish, turn)?.into())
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
fn check_command(call: &ShellCall, finish: &Finish, turn: &Turn) -> io::Result<Outcome> {
    let memory = turn.agent_file("repeat")?;
    let Some(output) = fingerprint::of_finish(finish, call.results.tests) else {
        forget_what_passed(call, &memory)?;
        return Ok(SkipReason::NothingToCheck.into());
    };
    let Some(fingerprint) = fingerprint::of_failure(call.text, &output) else {
        return Ok(SkipReason::NothingToCheck.into());
    };
    let times = store::update(&memory, |seen| count(seen, fingerprint, call))?;
    Ok(match times {
        ..WARN_AT => Outcome::Pass(Evidence::Read),
        WARN_AT => {
            let command = runs::shown(call.text);
            let message = format!("`{command}` has now failed the same way {WARN_AT} times");
            Outcome::failed(Finding::new(RULE, message), ADVICE)
        }
        _ => SkipReason::AlreadyTold.into(),
    })
}

/// Agents narrow and widen a test run as they go, so any that passes ends the failures of all.
fn forget_what_passed(call: &ShellCall, memory: &Path) -> io::Result<()> {
    let command = digest::of(call.text);
    let have_tests_passed = call.results.tests == Some(RunResult::Passed);
    let is_fixed = |seen: &Seen| seen.command == command || (seen.runs_tests && have_tests_passed);
    // A count that is lost only delays the warning.
    let seen: Vec<Seen> = store::load(memory).cached().unwrap_or_default();
    if seen.iter().any(is_fixed) {
        store::update(memory, |seen: &mut Vec<Seen>| {
            seen.retain(|it| !is_fixed(it))
        })?;
    }
    Ok(())
}

/// Adds a failure, and gives how often it has come.
fn count(seen: &mut Vec<Seen>, fingerprint: String, call: &ShellCall) -> u32 {
    let times = match seen.iter().position(|it| it.fingerprint == fingerprint) {
        Some(earlier) => seen.remove(earlier).times.saturating_add(1),
        None => 1,
    };
    seen.drain(..seen.len().saturating_sub(MOST_REMEMBERED - 1));
    seen.push(Seen {
        fingerprint,
        command: digest::of(call.text),
        runs_tests: call.results.tests.is_some(),
        times,
    });
    times
}
