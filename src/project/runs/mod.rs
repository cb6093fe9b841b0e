//! The one classifier of what a command showed about the tests and the build.
//!
//! Three things are weighed: which programs the command starts, followed into the project's own
//! scripts; what a runner reported; and the exit code, where the shell let it through. When they
//! do not settle it, the answer is [`RunResult::Unknown`], which nothing is ever refused for.

mod printed;
mod role;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use self::printed::Printed;
use self::role::{Involvement, Role};
use super::Project;
use super::ecosystem::Ecosystem;
use super::programs;
use super::scripts::Expander;
use crate::event::Finish;
use crate::shell::{Call, Link, Script, Separator};

/// The exit codes by which shells say that they could not start a program.
const NOT_STARTED: [i32; 3] = [126, 127, 9009];

/// What came of a command that was meant to run tests, or to build. The journal stores it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum RunResult {
    Passed,
    Failed,
    /// The runner never started, found no test, or skipped them all.
    DidNotRun,
    /// The shell or the host hid how it went.
    #[serde(other)]
    Unknown,
}

/// What one command showed. A part is `None` if the command had nothing to do with it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct RunResults {
    pub tests: Option<RunResult>,
    pub build: Option<RunResult>,
    /// Whose code it ran. Empty if that is not known of every part.
    pub ecosystems: Vec<Ecosystem>,
    /// It put other code in place first, as with `git stash`, so it says nothing of the present.
    pub was_on_other_code: bool,
}

/// What the command's exit code says about some of its calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Zero,
    /// The last of those calls gave it.
    OwnFailure,
    /// They came last, and either they failed or what they waited for did.
    NotReachedOrFailed,
    Hidden,
}

/// Without a `project`, as for a transcript from elsewhere, scripts are known by their names alone.
pub(crate) fn classify(script: &Script, finish: &Finish, project: Option<&Project>) -> RunResults {
    // `cat test.log` shows a report, and runs nothing.
    if script.calls.iter().all(programs::is_read_only) {
        return RunResults::default();
    }
    let calls = script.calls.as_slice();
    let mut expander = project.map(Expander::new);
    let mut roles = Vec::new();
    for call in calls {
        roles.push(Role::from_call(call, expander.as_mut()));
    }
    let testing: Vec<Involvement> = roles.iter().map(|role| role.tests).collect();
    let building: Vec<Involvement> = roles.iter().map(|role| role.build).collect();
    if testing
        .iter()
        .chain(&building)
        .all(|it| *it == Involvement::None)
    {
        return RunResults::default();
    }
    let printed = Printed::read(&finish.output);
    RunResults {
        tests: test_result(calls, &testing, &printed, finish),
        build: build_result(calls, &building, &printed, finish),
        ecosystems: ecosystems(&roles),
        was_on_other_code: swaps_code_first(calls, &roles),
    }
}

/// An MCP tool may run tests too. Only its name tells, and how they went is not known.
pub(crate) fn classify_tool(name: &str) -> RunResults {
    let name = name.rsplit("__").next().unwrap_or(name).to_lowercase();
    let unknown_if = |word| name.contains(word).then_some(RunResult::Unknown);
    RunResults {
        tests: unknown_if("test"),
        build: unknown_if("build"),
        ..RunResults::default()
    }
}

fn test_result(
    calls: &[Call],
    involvement: &[Involvement],
    printed: &Printed,
    finish: &Finish,
) -> Option<RunResult> {
    let surest = involvement.iter().copied().max()?;
    let has_report = printed.has_summary;
    if surest == Involvement::None || (surest == Involvement::IfReported && !has_report) {
        return None;
    }
    let exit = exit_of(calls, involvement, surest, finish);
    // A passing suite may print anything, such as the report of a run that it tests.
    if printed.some_failed && !(exit == Exit::Zero && printed.ends_with_a_pass) {
        return Some(RunResult::Failed);
    }
    let is_only_tests = surest == Involvement::Wholly;
    if printed.some_passed {
        return Some(match exit {
            Exit::OwnFailure if is_only_tests => RunResult::Failed,
            Exit::OwnFailure => RunResult::Unknown,
            _ if printed.has_build_error && exit != Exit::Zero => RunResult::Unknown,
            _ => RunResult::Passed,
        });
    }
    let never_started = printed.has_start_error || could_not_start(finish);
    Some(match exit {
        _ if printed.found_no_tests && !printed.has_build_error => RunResult::DidNotRun,
        Exit::Zero if surest == Involvement::Possibly => RunResult::Unknown,
        Exit::Zero => RunResult::Passed,
        _ if never_started => RunResult::DidNotRun,
        _ if printed.has_build_error && is_only_tests => RunResult::Failed,
        Exit::OwnFailure if is_only_tests => RunResult::Failed,
        Exit::OwnFailure | Exit::NotReachedOrFailed => RunResult::DidNotRun,
        Exit::Hidden => RunResult::Unknown,
    })
}

fn build_result(
    calls: &[Call],
    involvement: &[Involvement],
    printed: &Printed,
    finish: &Finish,
) -> Option<RunResult> {
    let surest = involvement.iter().copied().max()?;
    if surest <= Involvement::IfReported {
        return None;
    }
    Some(match exit_of(calls, involvement, surest, finish) {
        Exit::Zero if surest == Involvement::Possibly => RunResult::Unknown,
        Exit::Zero => RunResult::Passed,
        _ if printed.has_build_error => RunResult::Failed,
        _ if printed.has_start_error || could_not_start(finish) => RunResult::DidNotRun,
        Exit::OwnFailure if surest == Involvement::Wholly => RunResult::Failed,
        _ => RunResult::Unknown,
    })
}

fn could_not_start(finish: &Finish) -> bool {
    finish.code.is_some_and(|code| NOT_STARTED.contains(&code))
}

/// For the last of the calls that are involved most surely.
fn exit_of(
    calls: &[Call],
    involvement: &[Involvement],
    surest: Involvement,
    finish: &Finish,
) -> Exit {
    let Some(last) = involvement.iter().rposition(|it| *it == surest) else {
        return Exit::Hidden;
    };
    let call = &calls[last];
    let (before, after) = (&calls[..last], &calls[last + 1..]);
    let is_out_of_sight = matches!(call.followed_by, Separator::Pipe | Separator::Ampersand)
        || call.is_substituted
        || call.is_conditional
        || call.link == Link::IfFailed;
    if is_out_of_sight || after.iter().any(|it| it.link != Link::IfOk) {
        return Exit::Hidden;
    }
    let can_fail_first = |(earlier, involved): (&Call, &Involvement)| {
        *involved != surest && !programs::is_read_only(earlier) && !earlier.is("source .")
    };
    match finish.succeeded {
        None => Exit::Hidden,
        Some(true) => Exit::Zero,
        Some(false) if !after.iter().all(|it| it.is("echo printf")) => Exit::Hidden,
        Some(false) => {
            if call.link == Link::IfOk && before.iter().zip(involvement).any(can_fail_first) {
                Exit::NotReachedOrFailed
            } else {
                Exit::OwnFailure
            }
        }
    }
}

fn ecosystems(roles: &[Role]) -> Vec<Ecosystem> {
    let mut all = Vec::new();
    for role in roles.iter().filter(|role| role.is_known_to_check()) {
        if role.ecosystems.is_empty() {
            return Vec::new();
        }
        all.extend(&role.ecosystems);
    }
    all.sort_unstable();
    all.dedup();
    all
}

/// `git stash && pytest; git stash pop`
fn swaps_code_first(calls: &[Call], roles: &[Role]) -> bool {
    let swaps = |call: &Call| {
        let verb = call.git().map(|(_, verb, _)| verb);
        matches!(verb, Some("stash" | "checkout" | "switch")) && !programs::is_read_only(call)
    };
    let Some(last) = roles.iter().rposition(Role::is_known_to_check) else {
        return false;
    };
    calls[..last].iter().any(swaps) && calls[last..].iter().any(swaps)
}
