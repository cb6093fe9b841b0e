//! One event in, one reply out.
//!
//! Nothing here returns an error to its caller. Whatever goes wrong becomes a `broken` that is
//! told, since a host takes a hook that fails for one that passed.

pub(crate) mod consent;
mod dedupe;
mod record;
mod report;
mod session;
mod stop;
mod tools;
pub(crate) mod trace;
mod wording;
mod work_tree;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use self::report::EventReport;
use self::trace::Trace;
use crate::check;
use crate::event::{Body, Event, Origin};
use crate::host::{self, Reply};
use crate::outcome::{Broken, BrokenKind, Decision};
use crate::turn::Session;

/// The largest payload that is checked.
pub(crate) const INPUT_LIMIT: usize = 64 << 20;

/// How hookd was called.
#[derive(Default)]
pub(crate) struct Invocation {
    /// The registration's name for itself.
    pub via: Option<String>,
    /// Arguments that this release does not know.
    pub unknown: Vec<String>,
}

/// One event on its way through.
struct Dispatch<'a> {
    event: &'a Event,
    via: Option<&'a str>,
    session: Session,
    start: Instant,
    /// Set when the event is the selftest's.
    trace: Option<Trace>,
    report: EventReport,
}

/// Answers the bytes of one payload, of which the caller reads at most one more than
/// [`INPUT_LIMIT`].
pub(crate) fn answer(input: &[u8], invocation: &Invocation) -> Reply {
    let start = Instant::now();
    let via = invocation.via.as_deref();
    let guessed = || host::guess_origin(&input[..input.len().min(64 << 10)], via);
    if input.len() > INPUT_LIMIT {
        let remedy = "Have the agent write large files in parts, or with a program.";
        return unchecked(
            &guessed(),
            Broken::new(
                BrokenKind::OverLimit,
                "the event is larger than 64 MiB",
                remedy,
            ),
        );
    }
    let attempt = catch_unwind(AssertUnwindSafe(|| match host::read(input, via) {
        Ok(mut event) => {
            let settled = host::settle(&mut event);
            host::reply(&event.origin, &decide(&event, settled, invocation, start))
        }
        Err(unreadable) => unchecked(&unreadable.origin, unreadable.broken),
    }));
    attempt.unwrap_or_else(|panic| unchecked(&guessed(), check::panicked(panic.as_ref())))
}

/// The reply to an event that no hook saw.
pub(crate) fn unchecked(origin: &Origin, broken: Broken) -> Reply {
    let mut report = EventReport::default();
    report.broken("hookd", broken);
    host::reply(origin, &report.decide(origin.moment, &[]))
}

fn decide(
    event: &Event,
    settled: Result<(), Broken>,
    invocation: &Invocation,
    start: Instant,
) -> Decision {
    if event.body == Body::Other {
        return Decision::SILENT;
    }
    let session = Session::load(&event.session);
    let trace = Trace::claim();
    let mut dispatch = Dispatch {
        event,
        via: invocation.via.as_deref(),
        session,
        start,
        trace,
        report: EventReport::default(),
    };
    if let Err(broken) = settled {
        dispatch.report.broken("hookd", broken);
    }
    if !invocation.unknown.is_empty() {
        dispatch.report.mistake(format!(
            "`hookd run` does not know `{}`, and went on without it. Update hookd, or run `hookd \
             init` again",
            invocation.unknown.join(" ")
        ));
    }
    dispatch.deduplicate(Dispatch::handle)
}

impl Dispatch<'_> {
    fn handle(&mut self) -> Decision {
        match &self.event.body {
            Body::SessionStart => self.session_starts(),
            Body::Prompt(text) => self.prompt(text),
            Body::BeforeTool(call) => self.before_tool(call),
            Body::AfterTool(call, finish) => self.after_tool(call, finish),
            Body::Notice(_) => drop(self.load_tree_with_baseline(self.cwd_project())),
            Body::Stop(_) => self.stop(),
            Body::SettingsChange(path) => self.settings_changed(path),
            Body::Other => {}
        }
        match &self.trace {
            Some(trace) => trace.finish(&self.report),
            None => self.write_journal(),
        }
        let decision = self
            .report
            .decide(self.event.origin.moment, &self.session.state.told);
        let news = self.report.untold(&self.session.state.told);
        if !news.is_empty() {
            // If this cannot be stored, the trouble is told in full again.
            let _ = self
                .session
                .update(|state| state.told.extend(news.iter().cloned()));
        }
        decision
    }

    fn deadline(&self) -> Instant {
        self.start + self.event.origin.moment.deadline()
    }

    /// Tells of state that could not be kept. Verdicts go on without it.
    fn report_state_error<T>(&mut self, result: std::io::Result<T>) -> Option<T> {
        result.map_err(|error| self.report.lost_state(&error)).ok()
    }
}
