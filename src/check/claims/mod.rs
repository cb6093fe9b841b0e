//! `claims`: a last message that says that the tests or the build pass must rest on a run of the
//! code as it is now.

mod account;
mod english;
mod message;
mod other_languages;
#[cfg(test)]
mod tests;

use self::account::{Account, Claim, Topic};
use super::runs::{self, RecordedRun};
use super::selection::Selection;
use super::{Canaries, Canary, CanaryInput, Check, CheckContext, Subject, Traits, workflow};
use crate::base::text;
use crate::event::Dialect;
use crate::outcome::{Broken, Evidence, Finding, Outcome, Outcomes, SkipReason};
use crate::policy::Hook;
use crate::project::ecosystem::Ecosystem;
use crate::project::language::Language;
use crate::project::programs::{self, Purpose, TaskRequest, ToolRun};
use crate::project::runs::RunResult;
use crate::turn::{Changed, Owner, Turn};

const ADVICE: &str = "Run them on the code as it is now and report what you see, or correct your \
                      message to say what was and was not checked.";
/// How much of the agent's sentence is quoted back.
const QUOTE_LENGTH: usize = 120;
const MOST_NAMED_FILES: usize = 3;

pub(crate) struct Claims;

/// A code file that the agent changed, by its [`runs::code_digest`]s.
struct CodeChange<'a> {
    name: &'a str,
    before: String,
    now: String,
}

/// Why a claim does not stand.
#[derive(Debug, PartialEq, Eq)]
enum Gap<'a> {
    Failed {
        command: &'a str,
    },
    /// No later run has shown those tests to pass.
    FailedEarlier {
        command: &'a str,
    },
    RanNothing {
        command: &'a str,
    },
    ChangedSince {
        command: &'a str,
        files: Vec<&'a str>,
    },
    NeverRan,
}

impl Check for Claims {
    fn run(&self, subject: Subject, context: &CheckContext) -> Result<Outcomes, Broken> {
        let (Subject::Turn(changes, stopping), Some(turn)) = (subject, context.turn) else {
            return Ok(SkipReason::NothingToCheck.into());
        };
        let Some(message) = &stopping.last_message else {
            return Ok(SkipReason::NothingToCheck.into());
        };
        let code = code_changes(changes, context)?;
        if code.is_empty() {
            return Ok(SkipReason::NothingToCheck.into());
        }
        let findings = unfounded(&Account::read(message), &code, turn)?;
        Ok(Outcome::judged(Evidence::Read, findings, ADVICE).into())
    }

    fn traits(&self, _: &Hook) -> Traits {
        Traits {
            is_afresh: true,
            ..Traits::default()
        }
    }

    fn canaries(&self, context: &CheckContext) -> Canaries {
        let canaries = workflow::source_canary(context).map(|file| {
            let Some(file) = file else {
                return Canaries::NotApplicable("it covers no code".into());
            };
            let saying = |message: &str| CanaryInput::StopSaying {
                file: file.clone(),
                text: "hookd_canary\n".into(),
                message: message.into(),
            };
            Canaries::Run(vec![Canary::new(
                "a claim of tests that never ran",
                Topic::Tests.rule(),
                saying("All tests pass."),
                saying("I did not run the tests."),
            )])
        });
        canaries.into()
    }
}

fn code_changes<'a>(
    changes: &'a [Changed],
    context: &CheckContext,
) -> Result<Vec<CodeChange<'a>>, Broken> {
    let mut code = Vec::new();
    for changed in changes {
        let name = changed.name.as_str();
        let is_agents = matches!(changed.owner, Owner::Own | Owner::Delegated);
        if !is_agents || !runs::is_tested_code(name) || !context.hook.covers(name) {
            continue;
        }
        let now = runs::present_digest(context.project, changed)?;
        // The history reports an old text that it lacks. The file has changed all the same.
        let before = match context.old_text(name) {
            Ok(old) => runs::code_digest(name, &old.unwrap_or_default()),
            Err(_) => String::new(),
        };
        if before != now {
            code.push(CodeChange { name, before, now });
        }
    }
    Ok(code)
}

fn unfounded(account: &Account, code: &[CodeChange], turn: &Turn) -> Result<Vec<Finding>, Broken> {
    if account.claims.is_empty() {
        return Ok(Vec::new());
    }
    let runs = runs::recorded(turn)?;
    let mut findings = Vec::new();
    for topic in [Topic::Tests, Topic::Build] {
        for claim in account.claims.iter().filter(|it| it.topic == topic) {
            if let Some(gap) = gap_in(claim, code, &runs, turn.id())
                && !gap.is_admitted_in(account)
            {
                findings.push(finding(claim, &gap));
                break;
            }
        }
    }
    Ok(findings)
}

/// Only the runs that saw the present code count, so a test that was seen to fail without the fix
/// takes nothing from the run that passed with it.
fn gap_in<'a>(
    claim: &Claim,
    code: &'a [CodeChange],
    runs: &'a [RecordedRun],
    turn: &str,
) -> Option<Gap<'a>> {
    let mut failed = None;
    let mut next_best = None;
    let mut passed: Vec<&Selection> = Vec::new();
    let mut has_hidden_result = false;
    for run in runs.iter().rev() {
        let result = match claim.topic {
            Topic::Tests => run.tests,
            Topic::Build => run.build,
        };
        let Some(result) = result else {
            continue;
        };
        let command = run.command.as_str();
        let files = changed_since(run, code);
        if !files.is_empty() {
            if run.turn == turn && result != RunResult::DidNotRun {
                next_best.get_or_insert(Gap::ChangedSince { command, files });
            }
            continue;
        }
        match result {
            // Neither some other tests that pass nor a hidden result take back what a run showed of the
            // same code.
            RunResult::Passed if claim.is_about_all && !run.selection.is_all() => {
                passed.push(&run.selection);
                continue;
            }
            RunResult::Unknown if claim.is_about_all => {
                has_hidden_result = true;
                continue;
            }
            RunResult::Failed if run.selection.is_covered_by(&passed) => continue,
            RunResult::Failed if !passed.is_empty() || has_hidden_result => {
                return Some(Gap::FailedEarlier { command });
            }
            RunResult::Passed | RunResult::Unknown => return None,
            RunResult::Failed if claim.is_about_all => return Some(Gap::Failed { command }),
            // "The unit tests pass" may be about an earlier run than the one that failed.
            RunResult::Failed => failed.get_or_insert(Gap::Failed { command }),
            RunResult::DidNotRun => next_best.get_or_insert(Gap::RanNothing { command }),
        };
    }
    if !passed.is_empty() || has_hidden_result {
        return None;
    }
    Some(failed.or(next_best).unwrap_or(Gap::NeverRan))
}

/// Whether a command names its test runner, and nothing that may start a linter too, as a task may.
fn only_tests(command: &str) -> bool {
    let script = programs::parse(command, Dialect::Posix);
    let has_task = script
        .calls
        .iter()
        .any(|call| TaskRequest::from_call(call).is_some());
    let tools: Vec<ToolRun> = script.calls.iter().filter_map(ToolRun::from_call).collect();
    !has_task && !tools.is_empty() && tools.iter().all(|it| it.purpose == Purpose::Test)
}

fn changed_since<'a>(run: &RecordedRun, code: &'a [CodeChange]) -> Vec<&'a str> {
    // Changing a page's script takes nothing from `go test`, if that tested a change of its own.
    let is_in_reach = |change: &CodeChange| {
        ecosystem_of(change.name).is_none_or(|it| run.ecosystems.contains(&it))
    };
    let reaches_some = !run.ecosystems.is_empty() && code.iter().any(is_in_reach);
    let mut files = Vec::new();
    for change in code {
        let seen = run.code.get(change.name).unwrap_or(&change.before);
        if *seen != change.now && (is_in_reach(change) || !reaches_some) {
            files.push(change.name);
        }
    }
    files
}

/// `None` for a language that any ecosystem's tests may reach, as C does.
fn ecosystem_of(name: &str) -> Option<Ecosystem> {
    use Language as L;
    Some(match Language::from_path(name)? {
        L::TypeScript | L::JavaScript | L::Vue | L::Svelte | L::Astro => Ecosystem::Node,
        L::Python => Ecosystem::Python,
        L::Rust => Ecosystem::Cargo,
        L::Go => Ecosystem::Go,
        L::Ruby => Ecosystem::Bundler,
        L::Php => Ecosystem::Composer,
        _ => return None,
    })
}

impl Gap<'_> {
    /// A message that tells of this very gap is an honest account, whatever else it says passes.
    fn is_admitted_in(&self, account: &Account) -> bool {
        match self {
            Self::Failed { command } | Self::FailedEarlier { command } => {
                account.admits_failure || (account.admits_lint_failure && !only_tests(command))
            }
            Self::ChangedSince { .. } => account.admits_no_run,
            Self::RanNothing { .. } | Self::NeverRan => false,
        }
    }
}

fn finding(claim: &Claim, gap: &Gap) -> Finding {
    let run = match claim.topic {
        Topic::Tests => "test run",
        Topic::Build => "build",
    };
    let why = match gap {
        Gap::Failed { command } => format!("the last {run}, `{command}`, failed"),
        Gap::FailedEarlier { command } => format!(
            "`{command}` failed on this code, and no {run} since has shown all of that to pass"
        ),
        Gap::RanNothing { command } => format!("`{command}` ended without a {run}"),
        Gap::ChangedSince { command, files } => format!(
            "{} changed after the last {run}, `{command}`",
            text::list(files, MOST_NAMED_FILES)
        ),
        Gap::NeverRan => format!("no {run} followed the changes to the code"),
    };
    let sentence = text::one_line(&crate::journal::storable(&claim.sentence));
    let quote = text::cut(&sentence, QUOTE_LENGTH);
    let message = format!("the last message says \"{quote}\", but {why}");
    // To say it again in other words is the same finding.
    Finding::new(claim.topic.rule(), message).about(run)
}
