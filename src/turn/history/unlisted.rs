//! Noting what steps and edits make in the places that no checkpoint lists: see
//! [`handiwork`](crate::turn::handiwork).

use std::path::{Path, PathBuf};

use super::History;
use crate::base::clock;
use crate::base::files::Stamp;
use crate::tree::NotKept;
use crate::turn::handiwork::{Handiwork, NewPaths, StepRecord, topmost_absent};

const NANOS_PER_MILLI: u64 = 1_000_000;

/// What is noted when a step's end is heard, before its checkpoint is taken.
pub(super) struct StepEnd {
    at: u64,
    left_out_folders: Vec<PathBuf>,
}

impl History {
    /// Those of a step's new paths that no checkpoint will follow.
    pub(super) fn unlisted_among(&self, paths: &NewPaths) -> NewPaths {
        let mut paths = paths.clone();
        paths.absent.retain(|path| self.is_unlisted(path));
        paths.moves.retain(|moved| self.is_unlisted(&moved.to));
        paths
    }

    pub(super) fn step_end(&self) -> StepEnd {
        StepEnd {
            at: (clock::now() + 1) * NANOS_PER_MILLI,
            left_out_folders: self.left_out_folders(),
        }
    }

    pub(super) fn record_handiwork(&mut self, key: &str, end: &StepEnd) {
        let Some(step) = self.steps().iter().find(|step| step.key == key) else {
            return;
        };
        // A step whose start was not heard may have found its files there.
        let Some(from) = step.started else { return };
        let mut paths = step.new_paths.clone();
        paths.absent.retain(|path| path.exists());
        for folder in self.left_out_folders() {
            if !end.left_out_folders.contains(&folder) {
                paths.absent.push(folder);
            }
        }
        self.append_record(from, end.at, paths);
    }

    /// Before an edit: the path that will be the agent's handiwork after it, if any.
    pub(super) fn made_by_edit(&self, name: &str) -> Option<PathBuf> {
        let path = self.project().path(name);
        if !self.is_unlisted(&path) {
            return None;
        }
        if let Some(absent) = topmost_absent(&path) {
            return Some(absent.to_owned());
        }
        let is_this_agent = |agent: &_| self.ledger.answers_for(&self.actor.id, agent);
        // With no record, the file stays the person's.
        let handiwork = Handiwork::load(&self.store, is_this_agent).ok()?;
        handiwork.includes(&path).then_some(path)
    }

    pub(super) fn record_edited_handiwork(&mut self, name: &str, made: PathBuf) {
        if let Some(stamp) = Stamp::of_entry(&self.project().path(name)) {
            let paths = NewPaths {
                absent: vec![made],
                moves: Vec::new(),
            };
            self.append_record(stamp.changed, stamp.changed, paths);
        }
    }

    fn append_record(&mut self, from: u64, to: u64, paths: NewPaths) {
        if self.actor.is_selftest || self.lock.is_err() {
            return;
        }
        let record = StepRecord {
            agent: self.actor.id.clone(),
            from,
            to,
            paths,
        };
        let written = record.append_to(&self.store);
        self.note_write(written);
    }

    fn is_unlisted(&self, path: &Path) -> bool {
        // The records are JSON, which has no way to hold other names.
        if path.to_str().is_none() {
            return false;
        }
        match (self.project().relative(path), &self.ledger.checkpoint) {
            (Some(name), Some(checkpoint)) => {
                !checkpoint.is_complete || checkpoint.leaves_out(&name)
            }
            _ => true,
        }
    }

    fn left_out_folders(&self) -> Vec<PathBuf> {
        let entries = self.ledger.checkpoint.iter().flat_map(|it| &it.files);
        entries
            .filter(|(_, entry)| entry.content.why_not_kept() == Some(NotKept::Folder))
            .map(|(name, _)| self.project().path(name))
            .filter(|path| path.to_str().is_some())
            .collect()
    }
}
