//! From an event and its report to lines in the journal.

use std::collections::BTreeSet;
use std::time::Duration;

use super::report::{EventReport, Visit};
use super::request::Request;
use crate::base::{digest, text};
use crate::check::HookResult;
use crate::event::{Action, Body};
use crate::journal::{self, Act, Checked, Ending, Record, fingerprint};
use crate::outcome::{Age, Outcome, SkipReason, Verdict};
use crate::turn::Session;

const MOST_RULES: usize = 20;
/// A gate's rule is a test's name, which can be a paragraph.
const RULE_LENGTH: usize = 120;

/// One record for each work tree in which something happened, and always one for the first.
pub(super) fn write(request: &Request, session: &Session, report: &mut EventReport) {
    for (index, visit) in std::mem::take(&mut report.visits).into_iter().enumerate() {
        if index == 0 || !visit.paths.is_empty() || !visit.checks.is_empty() {
            let project = visit.project.clone();
            let record = record(request, session, report, visit);
            report.state_error(journal::append(&project, &record));
        }
    }
}

fn record(request: &Request, session: &Session, report: &EventReport, visit: Visit) -> Record {
    let event = request.event;
    let mut record = Record::new(event.origin.host, event.origin.moment, &event.session);
    if !matches!(event.body, Body::SessionStart(_)) {
        record.turn = session.state.turn.clone();
    }
    record.agent = event.agent.clone();
    if let Some(call) = event.call() {
        record.tool = Some(call.tool.clone());
        record.action = Some(match &call.action {
            Action::Shell { .. } => Act::Shell,
            Action::Edit(_) => Act::Edit,
            Action::Read(_) => Act::Read,
            Action::Tool { .. } | Action::Other => Act::Other,
        });
        if let Action::Shell { command, .. } = &call.action {
            record.command = Some(journal::storable_command(command));
        }
    }
    if let Body::AfterTool(_, finish) = &event.body {
        record.result = Some(Ending {
            ok: finish.succeeded,
            code: finish.code,
            fingerprint: fingerprint::of_finish(finish, report.tests),
        });
    }
    record.paths = visit.paths;
    record.runs_tests = report.runs_tests;
    record.tests = report.tests;
    record.checks = visit.checks.iter().map(checked).collect();
    if let Some(mistake) = report.mistakes.first() {
        record.checks.push(Checked {
            fingerprint: Some(fingerprint::of(mistake)),
            detail: Some(journal::storable(mistake)),
            ..bare("config", Verdict::Broken, Duration::ZERO)
        });
    }
    record.decision = report.held(event.origin.moment);
    record.ms = milliseconds(request.started.elapsed());
    record
}

/// A hook's part, under its gravest outcome.
fn checked(result: &HookResult) -> Checked {
    let gravest = result.outcomes.gravest();
    let mut checked = bare(&result.hook, gravest.verdict(), result.took);
    match gravest {
        Outcome::Pass(evidence) => checked.evidence = Some(*evidence),
        Outcome::Fail(_) => {
            let findings = result.outcomes.findings();
            let places: BTreeSet<String> = findings
                .map(|finding| format!("{:?}{}", finding.path, finding.rule))
                .collect();
            checked.fingerprint = Some(digest::of_all(places));
            checked.rules = rules(result);
            checked.old = result.outcomes.findings().all(|it| it.age == Age::Old);
        }
        Outcome::Broken(broken) => {
            checked.fingerprint = Some(fingerprint::of(&broken.cause));
            // Only the first line: the rest is a tool's output, which may quote a file.
            checked.detail = broken.cause.lines().next().map(journal::storable);
        }
        Outcome::Skipped(reason) => {
            checked.unused = *reason == SkipReason::NotUsed;
            checked.detail = Some(journal::storable(&reason.to_string()));
        }
    }
    checked
}

fn bare(hook: &str, outcome: Verdict, took: Duration) -> Checked {
    Checked {
        hook: hook.to_owned(),
        outcome,
        ms: milliseconds(took),
        evidence: None,
        rules: Vec::new(),
        old: false,
        unused: false,
        fingerprint: None,
        detail: None,
    }
}

fn rules(result: &HookResult) -> Vec<String> {
    let distinct: BTreeSet<&String> = result.outcomes.findings().map(|it| &it.rule).collect();
    distinct
        .into_iter()
        .take(MOST_RULES)
        .map(|rule| text::cut(&journal::storable(rule), RULE_LENGTH).into_owned())
        .collect()
}

/// To a hundredth.
fn milliseconds(duration: Duration) -> f64 {
    (duration.as_micros() / 10) as f64 / 100.0
}
