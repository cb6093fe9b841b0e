//! From an event and its report to lines in the journal.

use std::time::Duration;

use super::Dispatch;
use super::report::Visit;
use crate::base::{digest, text};
use crate::check::HookResult;
use crate::event::{Action, Body};
use crate::journal::{self, Act, Checked, Ending, Record, fingerprint};
use crate::outcome::{Finding, Outcome, Verdict};

impl Dispatch<'_> {
    /// One record for each work tree in which something happened, and always one for the first.
    pub(super) fn write_journal(&mut self) {
        let visits = std::mem::take(&mut self.report.visits)
            .into_iter()
            .enumerate();
        for (_, visit) in visits.filter(|(index, visit)| {
            *index == 0 || !visit.paths.is_empty() || !visit.checks.is_empty()
        }) {
            let project = visit.project.clone();
            self.report_state_error(journal::append(&project, &self.record(visit)));
        }
    }

    fn record(&self, visit: Visit) -> Record {
        let event = self.event;
        let call = self.event.call();
        let mut checks: Vec<Checked> = visit.checks.iter().filter_map(checked).collect();
        checks.extend(self.report.mistakes.first().map(|mistake| Checked {
            hook: "config".into(),
            outcome: Verdict::Broken,
            ms: 0.0,
            evidence: None,
            rules: Vec::new(),
            fingerprint: Some(fingerprint::of(mistake)),
            detail: Some(journal::storable(mistake)),
        }));
        let (action, command) = match call.map(|call| &call.action) {
            Some(Action::Shell { command, .. }) => {
                (Some(Act::Shell), Some(journal::storable_command(command)))
            }
            Some(Action::Edit(_)) => (Some(Act::Edit), None),
            Some(Action::Read(_)) => (Some(Act::Read), None),
            Some(Action::Tool { .. } | Action::Other) => (Some(Act::Other), None),
            None => (None, None),
        };
        let result = match &event.body {
            Body::AfterTool(_, finish) => Some(Ending {
                ok: finish.succeeded,
                code: finish.code,
                fingerprint: fingerprint::of_finish(finish, self.report.runs_tests),
            }),
            _ => None,
        };
        Record {
            tool: call.map(|call| call.tool.clone()),
            turn: self
                .session
                .state
                .turn
                .clone()
                .filter(|_| event.body != Body::SessionStart),
            agent: event.agent.clone(),
            action,
            paths: visit.paths,
            command,
            runs_tests: self.report.runs_tests,
            result,
            checks,
            decision: self.report.held(event.origin.moment),
            ms: milliseconds(self.start.elapsed()),
            ..Record::new(event.origin.host, event.origin.moment, &event.session)
        }
    }
}

/// A hook's part, under its gravest outcome.
fn checked(ran: &HookResult) -> Option<Checked> {
    if ran.outcomes.had_nothing_to_check() {
        return None;
    }
    let gravest = ran.outcomes.gravest();
    let findings: Vec<&Finding> = ran.outcomes.iter().flat_map(Outcome::findings).collect();
    let mut rules: Vec<String> = findings
        .iter()
        .map(|finding| text::cut(&finding.rule, 120).into_owned())
        .collect();
    let mut places: Vec<_> = findings
        .iter()
        .map(|finding| format!("{:?}{}", finding.path, finding.rule))
        .collect();
    for list in [&mut rules, &mut places] {
        list.sort_unstable();
        list.dedup();
    }
    rules.truncate(20);
    let (fingerprint, detail) = match gravest {
        Outcome::Pass(_) => (None, None),
        Outcome::Fail(_) => (Some(digest::of_all(places)), None),
        // Only the first line: the rest is a tool's output, which may quote a file.
        Outcome::Broken(broken) => (
            Some(fingerprint::of(&broken.cause)),
            broken.cause.lines().next().map(str::to_owned),
        ),
        Outcome::Skipped(reason) => (None, Some(reason.to_string())),
    };
    let rules = rules.iter().map(|rule| journal::storable(rule)).collect();
    let detail = detail.as_deref().map(journal::storable);
    Some(Checked {
        hook: ran.hook.clone(),
        outcome: gravest.verdict(),
        ms: milliseconds(ran.took),
        evidence: match gravest {
            Outcome::Pass(evidence) => Some(*evidence),
            _ => None,
        },
        rules,
        fingerprint,
        detail,
    })
}

fn milliseconds(duration: Duration) -> f64 {
    (duration.as_micros() / 10) as f64 / 100.0
}
