//! `test-first`: a turn that changes source has seen a test fail first.
//!
//! A red run counts if no source had changed before it. It also counts if the turn wrote a test and
//! the source changed again after the run: that allows a stub before the test, and is the way back
//! for an agent that began with the code.
//! A red run that a turn ends on counts for the next one, which makes it pass.

use serde::{Deserialize, Serialize};

use super::{is_code, source_canary};
use crate::base::{digest, files, store, text};
use crate::check::{Canaries, Canary, CanaryInput, CheckContext, Subject};
use crate::outcome::{Broken, Evidence, Finding, Outcome};
use crate::project::kind;
use crate::project::language::Language;
use crate::project::runs::RunResult;
use crate::turn::{Changed, Owner, Turn};

const RULE: &str = "no-failing-test";
const ADVICE: &str = "Write a test for this change, take the change out, run the test and see it \
                      fail, then put the change back. If the change cannot have a test, as with a \
                      rename or a comment, say so and stop.";
const NOTE: &str = "test-first";

/// The red runs of one turn. It is the whole session's, since one agent may write the test and
/// another the code.
#[derive(Clone, Default, Serialize, Deserialize)]
struct RedRuns {
    turn: String,
    before_any_source: bool,
    /// The changed source at each one, as a digest.
    sources: Vec<String>,
    /// The same for the last one, of any turn, until the tests pass or the source changes.
    unanswered: Option<String>,
}

/// A source file that this agent changed.
struct SourceChange<'a> {
    name: &'a str,
    has_new_inline_tests: bool,
}

pub(crate) fn run(subject: Subject, context: &CheckContext) -> Result<Vec<Outcome>, Broken> {
    match (subject, context.turn) {
        (Subject::Ran(call, _), Some(turn)) => {
            if let Some(result @ (RunResult::Passed | RunResult::Failed)) = call.results.tests {
                note_run(result, turn, context)?;
            }
            Ok(Vec::new())
        }
        (Subject::Turn(changes, _), Some(turn)) => check_turn(changes, turn, context),
        _ => Ok(Vec::new()),
    }
}

pub(crate) fn canaries(context: &CheckContext) -> Result<Canaries, Broken> {
    let Some(file) = source_canary(context)? else {
        return Ok(Canaries::NotApplicable("it covers no code".into()));
    };
    let stop = |file: String| CanaryInput::Stop {
        file,
        text: "\n".into(),
    };
    Ok(Canaries::Run(vec![Canary::new(
        "source with no failing test",
        RULE,
        stop(file),
        stop("hookd-canary.txt".into()),
    )]))
}

fn note_run(result: RunResult, turn: &Turn, context: &CheckContext) -> Result<(), Broken> {
    let sources = sources(turn.changes()?, context);
    let digest = digest_of(&sources, context)?;
    update_red_runs(turn, |reds| {
        if result == RunResult::Failed {
            reds.before_any_source |= sources.is_empty();
            reds.sources.push(digest.clone());
            reds.unanswered = Some(digest);
        } else {
            reds.unanswered = None;
        }
    })?;
    Ok(())
}

/// Changes this turn's red runs, and gives them as they then are.
fn update_red_runs(turn: &Turn, change: impl FnOnce(&mut RedRuns)) -> Result<RedRuns, Broken> {
    let updated = store::update(&turn.session_file(NOTE)?, |reds: &mut RedRuns| {
        if reds.turn != turn.id() {
            turn.id().clone_into(&mut reds.turn);
            reds.before_any_source = reds.unanswered.is_some();
            reds.sources.clear();
        }
        change(reds);
        reds.clone()
    });
    Ok(updated?)
}

fn check_turn(
    changes: &[Changed],
    turn: &Turn,
    context: &CheckContext,
) -> Result<Vec<Outcome>, Broken> {
    let sources = sources(changes, context);
    let own = own_source_changes(&sources, context)?;
    let Some(first) = own.first() else {
        return Ok(Vec::new());
    };
    let now = digest_of(&sources, context)?;
    let reds = update_red_runs(turn, |reds| {
        if reds.unanswered.as_ref() != Some(&now) {
            reds.unanswered = None;
        }
    })?;
    let wrote_a_test = own.iter().any(|it| it.has_new_inline_tests)
        || changes
            .iter()
            .any(|changed| changed.exists() && kind::is_for_tests(&changed.name));
    let changed_after_a_red_run = reds.sources.iter().any(|then| *then != now);
    if reds.before_any_source || (wrote_a_test && changed_after_a_red_run) {
        return Ok(vec![Outcome::Pass(Evidence::Read)]);
    }
    let others = if own.len() > 1 {
        format!(", with {},", text::count(own.len() - 1, "other file"))
    } else {
        String::new()
    };
    let message = format!("was changed{others} and no test had been seen to fail first");
    let finding = Finding::new(RULE, message).in_file(first.name);
    Ok(vec![Outcome::failed(finding, ADVICE)])
}

/// Less the files in which only the tests at the end changed.
fn own_source_changes<'a>(
    sources: &[&'a Changed],
    context: &CheckContext,
) -> Result<Vec<SourceChange<'a>>, Broken> {
    let mut own = Vec::new();
    for Changed { name, .. } in sources.iter().filter(|it| it.owner == Owner::Own) {
        let before = context.old_text(name)?.unwrap_or_default();
        let now = files::read_text(&context.project.path(name))?.unwrap_or_default();
        let (old_code, old_tests) = split_tests(name, &before);
        let (code, tests) = split_tests(name, &now);
        let has_new_inline_tests = !tests.is_empty() && tests != old_tests;
        if !has_new_inline_tests || code != old_code {
            own.push(SourceChange {
                name,
                has_new_inline_tests,
            });
        }
    }
    Ok(own)
}

/// A file's code, and the tests that it keeps at its end.
fn split_tests<'a>(name: &str, source: &'a str) -> (&'a str, &'a str) {
    let start = Language::from_path(name).and_then(|language| language.inline_tests_start(source));
    let (code, tests) = source.split_at(start.unwrap_or(source.len()));
    (code.trim_end(), tests)
}

/// Removing a file needs no test.
fn sources<'a>(changes: &'a [Changed], context: &CheckContext) -> Vec<&'a Changed> {
    let is_agents = |changed: &Changed| matches!(changed.owner, Owner::Own | Owner::Delegated);
    let is_source = |name: &str| is_code(name, context) && !kind::is_for_tests(name);
    changes
        .iter()
        .filter(|changed| is_agents(changed) && changed.exists() && is_source(&changed.name))
        .collect()
}

fn digest_of(sources: &[&Changed], context: &CheckContext) -> Result<String, Broken> {
    let contents = sources
        .iter()
        .map(|changed| Ok(files::read(&context.project.path(&changed.name))?.unwrap_or_default()));
    Ok(digest::of_all(
        contents.collect::<Result<Vec<_>, Broken>>()?,
    ))
}
