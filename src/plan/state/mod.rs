//! What a loop remembers between runs. Which tasks are merged is not here: the branch's commits say
//! that.
//!
//! Each step is recorded only once its result is a commit, and every change replaces the file
//! whole, so a kill at any moment leaves a state from which the same command can go on.

mod activity;
mod record;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) use self::activity::{Activity, BusySlot, LogLine};
pub(crate) use self::record::{
    Hurdle, NextStep, Objection, OpenWork, Question, SetbackKind, TaskRecord,
};
use super::git::Marks;
use super::state_paths::StatePaths;
use super::task::Task;
use crate::base::{files, store};
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;

/// The format that this release writes. A field may be added, but never renamed, removed or given a
/// new meaning.
const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct LoopState {
    v: u32,
    /// The mark of the latest run's processes.
    pub mark: Option<String>,
    pub tasks: BTreeMap<String, TaskRecord>,
    /// The `verify` digests that a check of the plan has seen fail, so that a resume need not run
    /// them again.
    pub probed: BTreeSet<String>,
    /// The tip as the loop left it. Any other holds commits that the loop has not checked.
    pub known_tip: Option<String>,
}

impl LoopState {
    /// A record that an earlier plan's task of the same id left does not count.
    pub(crate) fn record(&self, task: &Task) -> Option<&TaskRecord> {
        let record = self.tasks.get(&task.id)?;
        task.has_fingerprint(&record.fingerprint).then_some(record)
    }

    pub(crate) fn record_mut(&mut self, task: &Task) -> &mut TaskRecord {
        if self.record(task).is_none() {
            self.tasks.remove(&task.id);
        }
        let record = self.tasks.entry(task.id.clone()).or_default();
        record.fingerprint = task.fingerprint();
        record
    }

    /// Whether a commit marks the task as merged, other than those that were found to be void.
    pub(crate) fn is_merged(&self, task: &Task, marks: &Marks) -> bool {
        marks.count(task) > self.record(task).map_or(0, |record| record.void_marks)
    }
}

/// The loop's files in hookd's state.
#[derive(Clone, Debug)]
pub(crate) struct LoopStore {
    pub paths: StatePaths,
}

impl LoopStore {
    pub(crate) fn new(project: &Project) -> Result<Self, Broken> {
        let paths = StatePaths::new(project)?;
        Ok(Self { paths })
    }

    pub(crate) fn read(&self) -> Result<LoopState, Broken> {
        let path = self.paths.state();
        let Some(bytes) = files::read(&path)? else {
            return Ok(LoopState::default());
        };
        let value: serde_json::Value =
            serde_json::from_slice(&bytes).map_err(|error| damaged(&path, &error))?;
        if value["v"].as_u64().unwrap_or(0) > VERSION.into() {
            let cause = format!("a newer hookd wrote `{}`", path.display());
            return Err(Broken::new(BrokenKind::State, cause, "Upgrade hookd."));
        }
        serde_json::from_value(value).map_err(|error| damaged(&path, &error))
    }

    /// The driver's threads and `loop answer` all change the state, one at a time.
    pub(crate) fn lock(&self) -> Result<LockedState, Broken> {
        let lock = files::lock(&self.paths.state_lock())?;
        let state = self.read()?;
        Ok(LockedState {
            path: self.paths.state(),
            saved: state.clone(),
            state,
            _lock: lock,
        })
    }

    pub(crate) fn update<R>(&self, change: impl FnOnce(&mut LoopState) -> R) -> Result<R, Broken> {
        let mut locked = self.lock()?;
        let result = change(&mut locked.state);
        locked.save()?;
        Ok(result)
    }

    pub(crate) fn activity(&self) -> Option<Activity> {
        store::load(&self.paths.activity()).cached()
    }

    pub(crate) fn save_activity(&self, activity: &Activity) -> io::Result<()> {
        store::save(&self.paths.activity(), activity)
    }

    pub(crate) fn is_running(&self, state: &LoopState) -> io::Result<bool> {
        let Some(mark) = &state.mark else {
            return Ok(false);
        };
        let Some(file) = files::open(&self.paths.liveness_lock(mark))? else {
            return Ok(false);
        };
        Ok(matches!(
            file.try_lock_shared(),
            Err(TryLockError::WouldBlock)
        ))
    }
}

fn damaged(path: &Path, error: &serde_json::Error) -> Broken {
    let cause = format!("`{}` is damaged: {error}", path.display());
    let remedy = "Delete it. Merged tasks are known from the commits, and `git show hookd/<task>` \
                  has unmerged work.";
    Broken::new(BrokenKind::State, cause, remedy)
}

pub(crate) struct LockedState {
    pub state: LoopState,
    saved: LoopState,
    path: PathBuf,
    _lock: File,
}

impl LockedState {
    pub(crate) fn save(&mut self) -> Result<(), Broken> {
        if self.state == self.saved {
            return Ok(());
        }
        self.state.v = VERSION;
        let bytes = serde_json::to_vec(&self.state).map_err(io::Error::from)?;
        if self.path.exists() {
            // It keeps the file private, and waits for the disk.
            files::write_atomic(&self.path, bytes)?;
        } else {
            files::write_private(&self.path, bytes)?;
        }
        self.saved = self.state.clone();
        Ok(())
    }
}
