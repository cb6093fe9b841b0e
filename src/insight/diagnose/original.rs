//! The rules of Boucle's `diagnose`, the tool that defined the improve folder.
//!
//! They are kept for scripts that read its JSON keys, and must not change. They leave out
//! iterations with no signal, take stated figures on trust, and need no minimum sample.

use std::cmp::Reverse;
use std::path::PathBuf;

use super::advice;
use super::findings::Findings;
use super::issue::{self, Issue, Pattern};
use super::log::{Iterations, Log};
use super::recommendation::Recommendation;
use super::regime::{Regime, STUCK_AT, Sightings, own_trouble};
use super::response::{Effectiveness, Response};
use super::timeline::Timeline;
use super::unit::Unit;
use crate::base::env;

const TOP_ISSUES: usize = 10;
/// Only this many of the top issues can be called chronic.
const MOST_CHRONIC: usize = 3;
const CHRONIC_ABOVE_SIGNALS: u64 = 10;

/// The improve folder that its variables name.
pub(crate) fn folder_from_environment() -> Option<PathBuf> {
    env::path(env::BOUCLE_IMPROVE_DIR)
        .or_else(|| Some(env::path(env::BOUCLE_ROOT)?.join("improve")))
}

pub(super) fn findings(log: &Log, patterns: &[Pattern], responses: &[Response]) -> Findings {
    let mut findings = Findings::new(
        &timeline(&log.iterations()),
        patterns,
        responses.iter().map(Effectiveness::as_stated).collect(),
        top_issues(patterns),
        |before, after| after > before,
    );
    findings.recommendations = recommendations(&findings);
    findings
}

pub(super) fn timeline(iterations: &Iterations) -> Timeline {
    let mut sightings = Sightings::default();
    let mut timeline = Timeline::default();
    for (&number, signals) in iterations {
        let repeats = sightings.record(number, signals);
        let regime = match own_trouble(signals) {
            Some(Regime::Failing) => Regime::Failing,
            _ if repeats.seen_again >= STUCK_AT => Regime::Stuck,
            Some(regime) => regime,
            None if timeline.current() == Some(Regime::Failing) => Regime::Recovering,
            None => Regime::Productive,
        };
        timeline.push(regime, number);
    }
    timeline
}

/// The open patterns with the highest stated counts.
fn top_issues(patterns: &[Pattern]) -> Vec<Issue> {
    let mut open: Vec<_> = patterns
        .iter()
        .filter(|pattern| !issue::is_closed(&pattern.status))
        .collect();
    open.sort_by_key(|pattern| Reverse(pattern.count));
    open.into_iter()
        .take(TOP_ISSUES)
        .map(Issue::as_stated)
        .collect()
}

/// In its own order.
fn recommendations(findings: &Findings) -> Vec<Recommendation> {
    let unit = Unit::Iteration;
    let mut found = Vec::new();
    for feedback in &findings.feedback_loops {
        if feedback.is_open() {
            found.push(advice::break_feedback(feedback, unit));
        }
    }
    found.extend(advice::mostly_trouble(findings, unit));
    for issue in findings.top_issues.iter().take(MOST_CHRONIC) {
        if issue.count > CHRONIC_ABOVE_SIGNALS {
            found.push(advice::fix_cause(issue, unit));
        }
    }
    for response in &findings.response_effectiveness {
        if !response.effective && (response.before_rate > 0.0 || response.after_rate > 0.0) {
            found.push(advice::replace_response(response, unit));
        }
    }
    found
}
