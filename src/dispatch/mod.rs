//! One event in, one reply out.
//!
//! Each kind of event has a handler in a file of its own. A handler gets the [`Request`], which
//! never changes, and writes what the hooks said into an [`EventReport`], from which the decision
//! and the journal's record follow.
//!
//! Nothing here returns an error to its caller. Whatever goes wrong becomes a `broken` that is
//! reported, since a host takes a hook that fails for one that passed.

mod commands;
pub(crate) mod consent;
mod dedupe;
mod edits;
mod journal;
mod objection;
mod opening_policy;
mod prompts;
mod report;
mod request;
pub(crate) mod selftest_channel;
mod stop;
mod wording;
mod work_tree;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Instant;

use self::report::EventReport;
use self::request::Request;
use self::work_tree::WorkTree;
use crate::base::{paths, text};
use crate::check::{self, Subject};
use crate::event::{Action, Body, Call, Event, Finish, Origin};
use crate::host::{self, Reply};
use crate::outcome::{Broken, BrokenKind, Decision};
use crate::turn::Session;

/// The largest payload that is checked.
pub(crate) const INPUT_LIMIT: usize = 64 << 20;
/// The fields that say which host sent a payload come within this much of its start.
const ORIGIN_PREFIX: usize = 64 << 10;

/// How hookd was called.
#[derive(Default)]
pub(crate) struct Invocation {
    /// The registration's name for itself.
    pub via: Option<String>,
    /// Arguments that this release does not know.
    pub unknown: Vec<String>,
}

/// Answers the bytes of one payload, of which the caller reads at most one more than
/// [`INPUT_LIMIT`].
pub(crate) fn answer(input: &[u8], invocation: &Invocation) -> Reply {
    let started = Instant::now();
    let prefix = &input[..input.len().min(ORIGIN_PREFIX)];
    let via = invocation.via.as_deref();
    if input.len() > INPUT_LIMIT {
        let broken = Broken::new(
            BrokenKind::OverLimit,
            format!(
                "the event is larger than {}",
                text::size(INPUT_LIMIT as u64)
            ),
            "Have the agent write large files in parts, or with a program.",
        );
        return unchecked(&host::guess_origin(prefix, via), &broken);
    }
    let attempt = catch_unwind(AssertUnwindSafe(|| match host::read(input, via) {
        Ok(mut event) => {
            let settled = host::settle(&mut event);
            host::reply(&event.origin, &decide(&event, settled, invocation, started))
        }
        Err(unreadable) => unchecked(&unreadable.origin, &unreadable.broken),
    }));
    attempt.unwrap_or_else(|panic| {
        unchecked(
            &host::guess_origin(prefix, via),
            &check::panicked(panic.as_ref()),
        )
    })
}

/// The reply to an event that no hook saw.
pub(crate) fn unchecked(origin: &Origin, broken: &Broken) -> Reply {
    let mut report = EventReport::default();
    report.trouble("hookd", broken);
    host::reply(origin, &report.decide(origin.moment, &[]))
}

fn decide(
    event: &Event,
    settled: Result<(), Broken>,
    invocation: &Invocation,
    started: Instant,
) -> Decision {
    if event.body == Body::Other {
        return Decision::SILENT;
    }
    let request = Request::new(event, invocation.via.as_deref(), started);
    let mut session = Session::load(&event.session);
    let turn_to_answer = match dedupe::claim(&request, &mut session) {
        dedupe::Claim::Answered(decision) => return decision,
        dedupe::Claim::Ours(turn_to_answer) => turn_to_answer,
    };

    let mut report = EventReport::default();
    if let Err(broken) = settled {
        report.broken(&request.cwd_project(), "hookd", broken);
    }
    if !invocation.unknown.is_empty() {
        report.mistake(format!(
            "`hookd run` does not know `{}`, and went on without it. Update hookd, or run `hookd \
             init` again",
            invocation.unknown.join(" ")
        ));
    }
    handle(&request, &mut session, &mut report);
    match &request.selftest {
        Some(channel) => channel.send(&report),
        None => journal::write(&request, &session, &mut report),
    }

    let decision = report.decide(event.origin.moment, &session.state.told);
    let news = report.untold(&session.state.told);
    if !news.is_empty() {
        // If this cannot be stored, the trouble is reported in full again.
        let _ = session.update(|state| state.told.extend_from_slice(&news));
    }
    turn_to_answer.finish(&decision);
    decision
}

fn handle(request: &Request, session: &mut Session, report: &mut EventReport) {
    match &request.event.body {
        Body::SessionStart(start) => prompts::session_start(request, session, report, *start),
        Body::Prompt(text) => prompts::prompt(request, session, report, text),
        Body::Notice(_) => prompts::continue_turn(request, session, report),
        Body::BeforeTool(call) => before_tool(request, session, report, call),
        Body::AfterTool(call, finish) => after_tool(request, session, report, call, finish),
        Body::Stop(stopping) => stop::handle(request, session, report, stopping),
        Body::SettingsChange(path) => {
            let tree = WorkTree::load(request, session, request.cwd_project(), report);
            report.list_path(&tree.project, &tree.project.name(path));
            tree.check(Subject::Settings(path), report);
        }
        Body::Other => {}
    }
}

fn before_tool(request: &Request, session: &mut Session, report: &mut EventReport, call: &Call) {
    match &call.action {
        Action::Shell { .. } | Action::Tool { .. } => {
            commands::before(request, session, report, call)
        }
        Action::Edit(edits) => edits::before(request, session, report, call, edits),
        Action::Read(read) => {
            let tree = tree_of_read(request, session, report, &read.path);
            tree.check(Subject::Read(read), report);
            consent::apply(&tree, session, report, call);
        }
        Action::Other => report.visit(&request.cwd_project()),
    }
}

fn after_tool(
    request: &Request,
    session: &mut Session,
    report: &mut EventReport,
    call: &Call,
    finish: &Finish,
) {
    match &call.action {
        Action::Shell { .. } | Action::Tool { .. } => {
            commands::after(request, session, report, call, finish);
        }
        Action::Edit(edits) if finish.succeeded != Some(false) => {
            edits::after(request, session, report, call, edits, finish);
        }
        Action::Read(read) => drop(tree_of_read(request, session, report, &read.path)),
        Action::Edit(_) | Action::Other => report.visit(&request.cwd_project()),
    }
}

fn tree_of_read<'r>(
    request: &'r Request,
    session: &Session,
    report: &mut EventReport,
    path: &Path,
) -> WorkTree<'r> {
    let path = paths::real(path);
    let tree = WorkTree::load(request, session, request.project_of(&path), report);
    report.list_path(&tree.project, &tree.project.name(&path));
    tree
}
