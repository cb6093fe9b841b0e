//! Signals held compactly. A log can run to millions of lines, so each text is stored once and a
//! signal is a few numbers.

use std::collections::HashMap;
use std::num::NonZeroI64;

use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use crate::base::text;

/// Summaries only label the top issues, so a log of endless one-off signals need not keep them all.
const MAX_SUMMARIES: usize = 20_000;
const MAX_SUMMARY_CHARACTERS: usize = 200;

/// One observation about one loop.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Signal<'a> {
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

/// A text's place in a [`Log`].
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub(crate) struct Name(u32);

impl Name {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A [`Signal`] as it is stored.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub loop_number: Option<i64>,
    pub kind: Name,
    pub fingerprint: Name,
    pub source: Name,
    pub incidental: bool,
    seconds: Option<NonZeroI64>,
}

impl Entry {
    pub(crate) fn time(&self) -> Option<Timestamp> {
        Timestamp::from_second(self.seconds?.get()).ok()
    }
}

/// Every distinct text, end to end in one buffer.
#[derive(Debug, Default)]
pub(crate) struct Names {
    text: String,
    ends: Vec<usize>,
    by_hash: HashMap<u64, Name>,
}

impl Names {
    fn add(&mut self, text: &str) -> Name {
        *self
            .by_hash
            .entry(xxh3_64(text.as_bytes()))
            .or_insert_with(|| {
                self.text.push_str(text);
                self.ends.push(self.text.len());
                Name(self.ends.len() as u32 - 1)
            })
    }

    pub(crate) fn find(&self, text: &str) -> Option<Name> {
        self.by_hash.get(&xxh3_64(text.as_bytes())).copied()
    }

    pub(crate) fn text(&self, name: Name) -> &str {
        let start = name
            .index()
            .checked_sub(1)
            .map_or(0, |before| self.ends[before]);
        &self.text[start..self.ends[name.index()]]
    }

    pub(crate) fn count(&self) -> usize {
        self.ends.len()
    }
}

/// Signals as they are collected, in any order.
#[derive(Debug, Default)]
pub(crate) struct Log {
    names: Names,
    entries: Vec<Entry>,
    summaries: HashMap<Name, String>,
}

impl Log {
    pub(crate) fn add(&mut self, signal: Signal) {
        let known = self.names.count();
        let fingerprint = self.names.add(signal.fingerprint);
        let recurs = fingerprint.index() < known;
        let room = if recurs {
            2 * MAX_SUMMARIES
        } else {
            MAX_SUMMARIES
        };
        // The latest one is kept: a check that could not run for one cause may now have another.
        if !signal.summary.is_empty()
            && (self.summaries.len() < room || self.summaries.contains_key(&fingerprint))
        {
            let summary = self.summaries.entry(fingerprint).or_default();
            summary.clear();
            summary.push_str(&text::cut(signal.summary, MAX_SUMMARY_CHARACTERS));
        }
        self.entries.push(Entry {
            loop_number: signal.loop_number,
            kind: self.names.add(signal.kind),
            fingerprint,
            source: self.names.add(signal.source),
            incidental: signal.incidental,
            seconds: signal
                .time
                .and_then(|time| NonZeroI64::new(time.as_second())),
        });
    }

    pub(crate) fn count(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn count_without_loop(&self) -> usize {
        self.entries
            .iter()
            .filter(|entry| entry.loop_number.is_none())
            .count()
    }

    /// The signals of each loop that has any, in ascending order.
    pub(crate) fn loops(&mut self) -> (&Names, impl Iterator<Item = (i64, &[Entry])>) {
        self.entries.sort_unstable_by_key(|entry| entry.loop_number);
        let loops = self
            .entries
            .chunk_by(|a, b| a.loop_number == b.loop_number)
            .filter_map(|signals| Some((signals[0].loop_number?, signals)));
        (&self.names, loops)
    }

    pub(crate) fn by_fingerprint(mut self) -> Evidence {
        self.entries.sort_unstable_by_key(|entry| entry.fingerprint);
        let seconds = || self.entries.iter().filter_map(|entry| entry.seconds);
        let time = |seconds: NonZeroI64| Timestamp::from_second(seconds.get()).ok();
        let period = seconds()
            .min()
            .and_then(time)
            .zip(seconds().max().and_then(time));
        Evidence { log: self, period }
    }
}

/// A finished log, in which to look up what is claimed about a fingerprint.
#[derive(Debug)]
pub(crate) struct Evidence {
    log: Log,
    /// The times of the first and the last signal.
    pub period: Option<(Timestamp, Timestamp)>,
}

impl Evidence {
    pub(crate) fn names(&self) -> &Names {
        &self.log.names
    }

    pub(crate) fn about(&self, fingerprint: &str) -> &[Entry] {
        let Some(name) = self.log.names.find(fingerprint) else {
            return &[];
        };
        let entries = &self.log.entries;
        let start = entries.partition_point(|entry| entry.fingerprint < name);
        &entries[start..entries.partition_point(|entry| entry.fingerprint <= name)]
    }

    pub(crate) fn in_loop(&self, number: i64) -> impl Iterator<Item = &Entry> {
        self.log
            .entries
            .iter()
            .filter(move |entry| entry.loop_number == Some(number))
    }

    /// Each fingerprint with its signals. Signals without one are left out.
    pub(crate) fn fingerprints(&self) -> impl Iterator<Item = (&str, &[Entry])> {
        self.log
            .entries
            .chunk_by(|a, b| a.fingerprint == b.fingerprint)
            .map(|signals| (self.log.names.text(signals[0].fingerprint), signals))
            .filter(|(fingerprint, _)| !fingerprint.is_empty())
    }

    pub(crate) fn summary(&self, fingerprint: &str) -> Option<&str> {
        self.log
            .summaries
            .get(&self.log.names.find(fingerprint)?)
            .map(String::as_str)
    }
}
