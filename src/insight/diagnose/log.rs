//! The signals that are to be judged, kept by fingerprint.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use jiff::Timestamp;

use crate::base::text;

/// A summary is only shown as a label.
const SUMMARY_CHARACTERS: usize = 200;

/// One observation about one iteration.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Signal<'a> {
    /// The number of its iteration.
    pub loop_number: Option<i64>,
    pub kind: &'a str,
    /// Shared by the signals about one problem. May be empty.
    pub fingerprint: &'a str,
    pub source: &'a str,
    pub summary: &'a str,
    pub time: Option<Timestamp>,
    /// Worth listing, but no sign of being stuck however often it comes: the work went on.
    pub incidental: bool,
}

/// A [`Signal`], less what it shares with the others of its fingerprint.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub loop_number: Option<i64>,
    pub kind: String,
    pub source: String,
    pub time: Option<Timestamp>,
    pub incidental: bool,
}

/// An [`Entry`] with its fingerprint.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Occurrence<'a> {
    pub fingerprint: &'a str,
    pub entry: &'a Entry,
}

/// The signals of each iteration that has any.
pub(crate) type Iterations<'a> = BTreeMap<i64, Vec<Occurrence<'a>>>;

/// The times of the first and the last signal.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Period {
    pub start: Timestamp,
    pub end: Timestamp,
}

#[derive(Debug, Default)]
struct Problem {
    summary: Option<String>,
    entries: Vec<Entry>,
}

#[derive(Debug, Default)]
pub(crate) struct Log {
    /// In the order in which they first came, so that ties fall the same way on each run.
    problems: IndexMap<String, Problem>,
    pub period: Option<Period>,
}

impl Log {
    pub(crate) fn add(&mut self, signal: Signal) {
        let problem = self
            .problems
            .entry(signal.fingerprint.to_owned())
            .or_default();
        // The latest one is kept: a check that could not run for one cause may now have another.
        if !signal.summary.is_empty() {
            problem.summary = Some(text::cut(signal.summary, SUMMARY_CHARACTERS).into_owned());
        }
        // Times are shown and compared in whole seconds, which are always within range.
        let time = signal
            .time
            .and_then(|time| Timestamp::from_second(time.as_second()).ok());
        if let Some(time) = time {
            let period = self.period.get_or_insert(Period {
                start: time,
                end: time,
            });
            period.start = period.start.min(time);
            period.end = period.end.max(time);
        }
        problem.entries.push(Entry {
            loop_number: signal.loop_number,
            kind: signal.kind.to_owned(),
            source: signal.source.to_owned(),
            time,
            incidental: signal.incidental,
        });
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.problems.values().flat_map(|problem| &problem.entries)
    }

    pub(crate) fn iterations(&self) -> Iterations<'_> {
        let mut iterations = Iterations::new();
        for (fingerprint, problem) in &self.problems {
            for entry in &problem.entries {
                if let Some(number) = entry.loop_number {
                    iterations
                        .entry(number)
                        .or_default()
                        .push(Occurrence { fingerprint, entry });
                }
            }
        }
        iterations
    }

    pub(crate) fn about(&self, fingerprint: &str) -> &[Entry] {
        self.problems
            .get(fingerprint)
            .map_or(&[], |problem| &problem.entries)
    }

    /// Each fingerprint with its signals. Signals without one are left out.
    pub(crate) fn fingerprints(&self) -> impl Iterator<Item = (&str, &[Entry])> {
        let named = self
            .problems
            .iter()
            .filter(|(fingerprint, _)| !fingerprint.is_empty());
        named.map(|(fingerprint, problem)| (fingerprint.as_str(), problem.entries.as_slice()))
    }

    /// Signals with no fingerprint are about different things, and so share no summary.
    pub(crate) fn summary(&self, fingerprint: &str) -> Option<&str> {
        if fingerprint.is_empty() {
            return None;
        }
        self.problems.get(fingerprint)?.summary.as_deref()
    }
}
