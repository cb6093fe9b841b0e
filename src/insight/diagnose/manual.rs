//! Signals that a person or a script records. They are users' data, kept beside the journal in the
//! format of an improve folder's `signals.jsonl`. Each belongs to the turn that began last before
//! it.

use std::io;
use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::json;

use super::log::Signal;
use super::signal_file;
use super::skipped::Skipped;
use crate::base::{clock, text};
use crate::journal::{self, fingerprint, log::Log};
use crate::project::Project;
use crate::secret;

/// Pages of text. Whatever is longer was pasted by mistake.
pub(crate) const SUMMARY_CHARACTERS: usize = 20_000;

pub(crate) struct Stored {
    /// If it was too long, this shows the cut.
    pub fingerprint: String,
    pub summary_was_cut: bool,
}

pub(crate) struct Recorded {
    kind: String,
    fingerprint: String,
    source: String,
    summary: String,
    pub time: Option<Timestamp>,
}

/// The source of a signal that stands for one attempt at a task in `hookd loop`, and is an
/// iteration by itself.
const ATTEMPT: &str = "loop";
/// The type of an attempt in which nothing went wrong.
pub(crate) const CLEAN: &str = "clean";

impl Recorded {
    pub(crate) fn is_attempt(&self) -> bool {
        self.source == ATTEMPT
    }

    pub(crate) fn in_loop(&self, loop_number: Option<i64>) -> Signal<'_> {
        let Self {
            kind,
            fingerprint,
            source,
            summary,
            time,
        } = self;
        Signal {
            loop_number,
            kind,
            fingerprint,
            source,
            summary,
            time: *time,
            incidental: false,
        }
    }
}

/// Stores a signal, without credentials. With no `name`, its fingerprint is made from the summary.
pub(crate) fn record(
    project: &Project,
    kind: &str,
    summary: &str,
    name: Option<&str>,
) -> io::Result<Stored> {
    store(project, "manual", kind, summary, name)
}

/// Stores how one attempt at a task ended.
pub(crate) fn record_attempt(
    project: &Project,
    kind: &str,
    summary: &str,
    name: &str,
) -> io::Result<()> {
    store(project, ATTEMPT, kind, summary, Some(name)).map(drop)
}

fn store(
    project: &Project,
    source: &str,
    kind: &str,
    summary: &str,
    name: Option<&str>,
) -> io::Result<Stored> {
    let whole = secret::redact(&text::one_line(summary)).into_owned();
    let summary = text::cut(&whole, SUMMARY_CHARACTERS);
    let fingerprint = match name {
        Some(name) => journal::storable(&text::one_line(name)),
        None => format!("manual:{}", fingerprint::of(&journal::storable(&summary))),
    };
    let line = json!({
        "hookd_format": signal_file::VERSION,
        "ts": clock::format(clock::now()),
        "type": kind.to_lowercase(),
        "source": source,
        "summary": summary,
        "fingerprint": fingerprint,
    });
    // Never full: what somebody took the trouble to record is not thrown away.
    Log {
        path: path(project)?,
        full: u64::MAX,
    }
    .append(&line)?;
    Ok(Stored {
        fingerprint,
        summary_was_cut: summary != whole,
    })
}

pub(super) fn read(project: &Project, skipped: &mut Skipped) -> io::Result<Vec<Recorded>> {
    let mut signals = Vec::new();
    signal_file::read(&path(project)?, skipped, |signal| {
        signals.push(Recorded {
            kind: signal.kind.into(),
            fingerprint: signal.fingerprint.into(),
            source: signal.source.into(),
            summary: signal.summary.into(),
            time: signal.time,
        });
    })?;
    Ok(signals)
}

fn path(project: &Project) -> io::Result<PathBuf> {
    project.state(&crate::state::SIGNALS)
}
