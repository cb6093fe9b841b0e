//! Which problems come up most, and which of them are chronic.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use jiff::SignedDuration;
use serde::Serialize;

use super::log::{Entry, Log};
use super::signal_file::parse_time;

/// The statuses of a pattern that is over.
pub(crate) const CLOSED: [&str; 2] = ["resolved", "archived"];
/// How many issues are listed, chronic or not.
const TOP: usize = 10;
/// Every chronic issue is listed, up to a number that nobody would work through.
const MOST_LISTED: usize = 100;
const CHRONIC_ABOVE_SIGNALS: u64 = 10;
/// Many signals in fewer iterations than this are a burst.
const BURST_BELOW_LOOPS: usize = 3;
const CHRONIC_AT_LOOPS: usize = 5;
/// Over a longer stretch, anything comes up five times.
const WINDOW_LOOPS: u64 = 100;
/// An issue that has stayed away for this many iterations is history.
const RECENT_LOOPS: u64 = 20;
/// The same, for an issue of which only a date is known.
const RECENT_TIME: SignedDuration = SignedDuration::from_hours(30 * 24);

/// What is stated about a fingerprint, apart from its signals.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub fingerprint: String,
    pub kind: String,
    pub count: u64,
    pub first_seen: String,
    pub last_seen: String,
    pub status: String,
    pub response: Option<String>,
    /// It has been seen to outlast attempts to fix it, whatever its response does elsewhere.
    pub resists_fixes: bool,
}

impl Pattern {
    pub(crate) fn named(fingerprint: &str) -> Self {
        Self {
            fingerprint: fingerprint.into(),
            kind: "unknown".into(),
            count: 0,
            first_seen: "?".into(),
            last_seen: "?".into(),
            status: "unknown".into(),
            response: None,
            resists_fixes: false,
        }
    }
}

pub(crate) fn is_closed(status: &str) -> bool {
    CLOSED.contains(&status)
}

#[derive(Debug, Serialize)]
pub(crate) struct Issue {
    pub fingerprint: String,
    pub count: u64,
    #[serde(rename = "type")]
    pub kind: String,
    pub status: String,
    pub first_seen: String,
    pub last_seen: String,
    #[serde(flatten)]
    pub history: Option<History>,
}

/// What the corrected rules add to an [`Issue`].
#[derive(Debug, Serialize)]
pub(crate) struct History {
    /// In how many iterations it was seen. Zero when the count is a pattern's word alone.
    pub loops: usize,
    pub chronic: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
}

impl Issue {
    pub(super) fn as_stated(pattern: &Pattern) -> Self {
        Self {
            fingerprint: pattern.fingerprint.clone(),
            count: pattern.count,
            kind: pattern.kind.clone(),
            status: pattern.status.clone(),
            first_seen: pattern.first_seen.clone(),
            last_seen: pattern.last_seen.clone(),
            history: None,
        }
    }

    pub(crate) fn is_chronic(&self) -> bool {
        self.history.as_ref().is_some_and(|history| history.chronic)
    }

    pub(crate) fn loops(&self) -> usize {
        self.history.as_ref().map_or(0, |history| history.loops)
    }

    /// Its summary, or failing that its fingerprint.
    pub(crate) fn title(&self) -> &str {
        self.summary().unwrap_or(&self.fingerprint)
    }

    pub(crate) fn summary(&self) -> Option<&str> {
        self.history.as_ref()?.summary.as_deref()
    }
}

/// An issue's place in the ranking.
struct Candidate<'a> {
    fingerprint: &'a str,
    count: u64,
    loops: usize,
    chronic: bool,
    last_loop: Option<i64>,
}

/// The open issues as the log shows them, the chronic ones first, and the latest first among
/// equals.
pub(crate) fn from_log(patterns: &[Pattern], log: &Log, last_loop: Option<i64>) -> Vec<Issue> {
    let stated: HashMap<_, _> = patterns
        .iter()
        .map(|pattern| (pattern.fingerprint.as_str(), pattern))
        .collect();
    let mut candidates = Vec::new();
    for (fingerprint, signals) in log.fingerprints() {
        candidates.push(logged(fingerprint, signals, last_loop));
    }
    for pattern in patterns {
        if pattern.count > 0 && log.about(&pattern.fingerprint).is_empty() {
            candidates.push(only_stated(pattern, log));
        }
    }
    candidates.retain(|candidate| {
        stated
            .get(candidate.fingerprint)
            .is_none_or(|pattern| !is_closed(&pattern.status))
    });
    candidates.sort_by_key(|issue| Reverse((issue.chronic, issue.count, issue.last_loop)));
    let chronic = candidates.iter().filter(|issue| issue.chronic).count();
    candidates.truncate(chronic.clamp(TOP, MOST_LISTED));
    let candidates = candidates.iter();
    candidates
        .map(|candidate| describe(candidate, stated.get(candidate.fingerprint).copied(), log))
        .collect()
}

fn logged<'a>(fingerprint: &'a str, signals: &[Entry], last_loop: Option<i64>) -> Candidate<'a> {
    let numbers: HashSet<i64> = signals
        .iter()
        .filter_map(|signal| signal.loop_number)
        .collect();
    let latest = numbers.iter().max().copied();
    let mut signals_in_window = 0;
    let mut loops_in_window = HashSet::new();
    for signal in signals {
        if age(signal.loop_number, last_loop) < WINDOW_LOOPS {
            signals_in_window += 1;
            loops_in_window.extend(signal.loop_number);
        }
    }
    let is_spread = loops_in_window.len() >= CHRONIC_AT_LOOPS;
    let is_burst = (1..BURST_BELOW_LOOPS).contains(&loops_in_window.len());
    let is_frequent = signals_in_window > CHRONIC_ABOVE_SIGNALS && !is_burst;
    Candidate {
        fingerprint,
        count: signals.len() as u64,
        loops: numbers.len(),
        chronic: (is_spread || is_frequent) && age(latest, last_loop) < RECENT_LOOPS,
        last_loop: latest,
    }
}

/// How many iterations ago. A signal that has no number counts as new.
fn age(number: Option<i64>, last_loop: Option<i64>) -> u64 {
    match (number, last_loop) {
        (Some(number), Some(last)) => last.abs_diff(number),
        _ => 0,
    }
}

fn only_stated<'a>(pattern: &'a Pattern, log: &Log) -> Candidate<'a> {
    let is_recent = match (parse_time(&pattern.last_seen), log.period) {
        (Some(seen), Some(period)) => period.end.duration_since(seen) < RECENT_TIME,
        _ => true,
    };
    Candidate {
        fingerprint: &pattern.fingerprint,
        count: pattern.count,
        loops: 0,
        chronic: is_recent && pattern.count > CHRONIC_ABOVE_SIGNALS,
        last_loop: None,
    }
}

fn describe(candidate: &Candidate, pattern: Option<&Pattern>, log: &Log) -> Issue {
    let unstated = Pattern {
        status: "open".into(),
        ..Pattern::named(candidate.fingerprint)
    };
    let mut issue = Issue::as_stated(pattern.unwrap_or(&unstated));
    let signals = log.about(candidate.fingerprint);
    if let Some(latest) = signals.iter().max_by_key(|signal| signal.loop_number) {
        issue.kind = latest.kind.clone();
    }
    let times = signals.iter().filter_map(|signal| signal.time);
    if let Some(first) = times.clone().min()
        && let Some(last) = times.max()
    {
        issue.first_seen = first.to_string();
        issue.last_seen = last.to_string();
    }
    issue.count = candidate.count;
    issue.history = Some(History {
        loops: candidate.loops,
        chronic: candidate.chronic,
        summary: log.summary(candidate.fingerprint).map(str::to_owned),
    });
    issue
}

#[cfg(test)]
mod tests {
    use super::super::log::Signal;
    use super::*;

    fn log(issues: &[(&str, Vec<i64>)]) -> Log {
        let mut log = Log::default();
        for (fingerprint, loops) in issues {
            for number in loops {
                log.add(Signal {
                    loop_number: Some(*number),
                    fingerprint,
                    ..Signal::default()
                });
            }
        }
        log
    }

    #[test]
    fn chronic_means_spread_over_loops_and_still_happening() {
        let log = log(&[
            ("history", (1..=30).collect()),
            ("burst", vec![99; 20]),
            ("steady", vec![80, 85, 90, 95, 100]),
            ("", (80..100).collect()),
        ]);
        let issues = from_log(&[], &log, Some(100));
        let listed: Vec<_> = issues
            .iter()
            .map(|issue| (issue.fingerprint.as_str(), issue.is_chronic()))
            .collect();
        assert_eq!(
            listed,
            [("steady", true), ("history", false), ("burst", false)]
        );
    }

    #[test]
    fn a_new_issue_is_not_crowded_out_by_old_ones_that_came_as_often() {
        let names: Vec<_> = (1..=12)
            .map(|number| (format!("issue-{number}"), number))
            .collect();
        let issues: Vec<_> = names
            .iter()
            .map(|(name, number)| (name.as_str(), vec![*number]))
            .collect();
        assert_eq!(
            from_log(&[], &log(&issues), Some(12))[0].fingerprint,
            "issue-12"
        );
    }

    #[test]
    fn the_log_overrules_an_inflated_count() {
        let patterns = [Pattern {
            count: 672,
            ..Pattern::named("a")
        }];
        let issues = from_log(&patterns, &log(&[("a", vec![1, 2])]), Some(2));
        assert_eq!(issues[0].count, 2);
        assert!(!issues[0].is_chronic());
    }

    #[test]
    fn chronic_issues_are_not_cut_off_at_the_top_ten() {
        let names: Vec<_> = (0..12).map(|number| format!("issue-{number}")).collect();
        let issues: Vec<_> = names
            .iter()
            .map(|name| (name.as_str(), (1..=5).collect()))
            .collect();
        assert_eq!(from_log(&[], &log(&issues), Some(5)).len(), 12);
    }
}
