//! `test-first`: a turn that changes source has seen a test fail first.
//!
//! A red run counts if no source had changed before it. It also counts if the turn wrote a test and
//! the source changed again after the run: that allows a stub before the test, and is the way back
//! for an agent that began with the code.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{is_code, source_canary};
use crate::base::text;
use crate::base::{digest, files, store};
use crate::check::gate::{self, Ending, Rewrite};
use crate::check::{Canaries, Canary, CanaryInput, CheckContext, ShellCall, Subject};
use crate::event::Finish;
use crate::outcome::{Broken, Evidence, Finding, Outcome};
use crate::project::kind;
use crate::project::language::Language;
use crate::project::programs;
use crate::state;
use crate::turn::{Changed, Owner, Turn};

const RULE: &str = "no-failing-test";
const ADVICE: &str = "Write a test for this change, take the change out, run the test and see it \
                      fail, then put the change back. If the change cannot have a test, as with a \
                      rename or a comment, say so and stop.";
const KEPT_FOR: Duration = Duration::from_hours(72);

/// The red runs of one turn. It is the whole session's, since one agent may write the test and
/// another the code.
#[derive(Default, Serialize, Deserialize)]
struct Reds {
    before_any_source: bool,
    /// The changed source at each later one, as a digest.
    sources: Vec<String>,
}

pub(crate) fn run(subject: Subject, context: &CheckContext) -> Result<Vec<Outcome>, Broken> {
    match (subject, context.turn) {
        (Subject::Ran(call, finish), Some(turn)) if is_red(call, finish) => {
            note(turn, context).map(|()| Vec::new())
        }
        (Subject::Turn(changes, _), Some(turn)) => judge(changes, turn, context),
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

/// A runner that is missing, or finds no test, has shown nothing. A pipe into `tail` hides the exit
/// code but not the report.
fn is_red(call: &ShellCall, finish: &Finish) -> bool {
    if !programs::runs_tests(&call.script) {
        return false;
    }
    let printed = text::plain(&finish.output);
    let has_failed = finish.succeeded == Some(false) || !gate::failed_tests(&printed).is_empty();
    let code = finish.code.filter(|code| *code != 0).unwrap_or(1);
    has_failed
        && matches!(
            gate::classify(code, &printed, call.cwd, &Rewrite::default()),
            Ending::Red(_)
        )
}

fn note(turn: &Turn, context: &CheckContext) -> Result<(), Broken> {
    let sources = sources(turn.changes()?, context);
    let record = record(turn, context)?;
    let digest = digest_of(&sources, context)?;
    files::expire(record.parent().unwrap_or(&record), KEPT_FOR);
    Ok(store::update(&record, |reds: &mut Reds| {
        reds.before_any_source |= sources.is_empty();
        reds.sources.push(digest);
    })?)
}

fn judge(changes: &[Changed], turn: &Turn, context: &CheckContext) -> Result<Vec<Outcome>, Broken> {
    let sources = sources(changes, context);
    let names: Vec<&String> = sources
        .iter()
        .filter(|changed| changed.owner == Owner::Own)
        .map(|changed| &changed.name)
        .collect();
    let mut own = Vec::new();
    for name in &names {
        let before = context.old_text(name)?.unwrap_or_default();
        let now = files::read_text(&context.project.path(name))?.unwrap_or_default();
        let (old_code, old_tests) = split_tests(name, &before);
        let (code, tests) = split_tests(name, &now);
        let has_new_tests = !tests.is_empty() && tests != old_tests;
        let is_only_tests = has_new_tests && code == old_code;
        own.extend((!is_only_tests).then_some((*name, has_new_tests)));
    }
    let Some((first, _)) = own.first() else {
        return Ok(Vec::new());
    };

    let reds: Reds = store::load(&record(turn, context)?)
        .cached()
        .unwrap_or_default();
    let wrote_a_test = own.iter().any(|(_, has_new_tests)| *has_new_tests)
        || changes
            .iter()
            .any(|changed| changed.exists() && kind::is_for_tests(&changed.name));
    let now = digest_of(&sources, context)?;
    if reds.before_any_source || wrote_a_test && reds.sources.iter().any(|then| *then != now) {
        return Ok(vec![Outcome::Pass(Evidence::Read)]);
    }
    let others = if own.len() > 1 {
        format!(", with {},", text::count(own.len() - 1, "other file"))
    } else {
        String::new()
    };
    let finding = Finding::new(
        RULE,
        format!("was changed{others} and no test had been seen to fail first"),
    )
    .in_file(*first);
    Ok(vec![Outcome::judged(Evidence::Read, vec![finding], ADVICE)])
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

fn record(turn: &Turn, context: &CheckContext) -> Result<PathBuf, Broken> {
    Ok(context
        .project
        .state(&state::TEST_FIRST)?
        .join(format!("{}.json", digest::of(turn.id()))))
}
