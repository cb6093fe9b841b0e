//! What agents made where no checkpoint looks: outside the project, and in ignored folders that are
//! too large to copy.
//!
//! A record for each step says when it ran, and which such paths were not there before it. A file
//! is an agent's handiwork if it lies at or below one of those paths, and last changed while one of
//! that agent's steps ran. So what the person puts into the agent's folder stays theirs.

use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::actor::AgentId;
use crate::base::files::Stamp;
use crate::journal::log::Log;
use crate::tree::Store;

/// With the older files, this holds some 7,000 steps. What older ones made counts as the person's.
const FULL: u64 = 256 << 10;

/// What a step's text shows about the paths that it may bring into being.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct NewPaths {
    /// The topmost files and folders that are not there before it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub absent: Vec<PathBuf>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moves: Vec<MovedPath>,
}

/// A moved file changes during the step, and is no less the person's for that.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct MovedPath {
    pub from: PathBuf,
    pub to: PathBuf,
}

/// One step. Its times are in nanoseconds since the epoch.
#[derive(Serialize, Deserialize)]
pub(super) struct StepRecord {
    pub agent: AgentId,
    pub from: u64,
    pub to: u64,
    #[serde(flatten)]
    pub paths: NewPaths,
}

/// The steps of one agent.
#[derive(Default)]
pub(super) struct Handiwork {
    times: Vec<RangeInclusive<u64>>,
    made: Vec<PathBuf>,
    moves: Vec<MovedPath>,
}

impl StepRecord {
    pub(super) fn append_to(&self, store: &Store) -> io::Result<()> {
        log(store)?.append(self)
    }
}

impl Handiwork {
    pub(super) fn load(store: &Store, is_wanted: impl Fn(&AgentId) -> bool) -> io::Result<Self> {
        let mut all = Self::default();
        log(store)?.read(|record: StepRecord| {
            if is_wanted(&record.agent) {
                all.times.push(record.from..=record.to);
                all.made.extend(record.paths.absent);
                all.moves.extend(record.paths.moves);
            }
        })?;
        Ok(all)
    }

    pub(super) fn includes(&self, path: &Path) -> bool {
        let mut moves = self.moves.iter();
        let was_moved_in = moves.any(|it| path.starts_with(&it.to) && !self.lies_in_made(&it.from));
        self.lies_in_made(path)
            && !was_moved_in
            && Stamp::of_entry(path).is_some_and(|it| self.overlaps(&(it.changed..=it.changed)))
    }

    /// Whether one of the steps ran at some time in a range.
    pub(super) fn overlaps(&self, range: &RangeInclusive<u64>) -> bool {
        let mut latest_first = self.times.iter().rev();
        latest_first.any(|step| step.start() <= range.end() && range.start() <= step.end())
    }

    fn lies_in_made(&self, path: &Path) -> bool {
        self.made.iter().any(|made| path.starts_with(made))
    }
}

/// The path itself or the highest folder above it that is not there. `None` if the path is there.
pub(crate) fn topmost_absent(path: &Path) -> Option<&Path> {
    let absent = path.ancestors();
    absent.take_while(|it| Stamp::of_entry(it).is_none()).last()
}

fn log(store: &Store) -> io::Result<Log> {
    Ok(Log {
        path: store.folder()?.join("steps.jsonl"),
        full: FULL,
    })
}
