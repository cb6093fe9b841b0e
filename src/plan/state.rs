//! What a loop remembers between runs. Which tasks are merged is not here: the branch's commits say
//! that.
//!
//! Each step is recorded only once its result is a commit, and every change replaces the file
//! whole, so a kill at any moment leaves a state from which the same command can go on.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::git::Work;
use super::task::Task;
use crate::agent::Usage;
use crate::base::{files, store};
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;

/// The format that this release writes. A field may be added, but never renamed, removed or given a
/// new meaning.
const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct State {
    v: u32,
    /// The mark of the latest run's processes.
    pub mark: Option<String>,
    /// The tasks that were begun and are not yet merged.
    pub tasks: BTreeMap<String, Record>,
    /// The `verify` digests that a check of the plan has seen fail, so that a resume need not run
    /// them again.
    pub probed: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    pub fingerprint: String,
    pub stage: Stage,
    /// The `verify` digest that was tried on the task's own starting point.
    pub proven: Option<String>,
    /// The tip when it began. What was merged after that was built without knowing of this task.
    pub origin: Option<String>,
    pub work: Option<Work>,
    /// Set while an agent is writing, so that its files can be saved after a kill.
    pub bench: Option<Bench>,
    /// The tip and the checked commit, while the branch is being moved from one to the other.
    pub landing: Option<Work>,
    /// Files that were given to the agent with conflict markers.
    pub conflicts: Vec<String>,
    pub attempts: u32,
    /// What has gone wrong since the person last answered.
    pub setbacks: Vec<Class>,
    /// What the next attempt is told about the last.
    pub feedback: Option<String>,
    pub hints: Vec<String>,
    pub question: Option<Question>,
    pub skipped: bool,
}

/// What comes next for a task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Stage {
    #[default]
    Implement,
    Check,
    Merge,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bench {
    pub slot: String,
    pub base: String,
    /// Files outside the boundary that were there before the agent was: the set-up's, and not its
    /// doing.
    pub litter: Vec<String>,
}

/// The kind of a failure, which decides what is done about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Class {
    /// The work is wrong.
    Defect,
    /// A test expects what the task changed on purpose.
    StaleSpec,
    /// The gate fails on the branch without this work too.
    AlreadyRed,
    Conflict,
    /// A command could not run.
    Environment,
    /// An agent crashed, or gave no usable reply.
    Agent,
    Stall,
    /// No check can decide the task.
    Undecidable,
    /// The agent asked.
    Asked,
    /// git would not move the branch.
    Refused,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Question {
    pub class: Class,
    /// One line.
    pub text: String,
    pub detail: String,
    /// A reply in `STATE.md` that was neither `continue` nor `skip`.
    pub unclear: Option<String>,
}

impl State {
    /// A record that an earlier plan's task of the same id left does not count.
    pub(crate) fn record(&self, task: &Task) -> Option<&Record> {
        self.tasks
            .get(&task.id)
            .filter(|record| task.has_fingerprint(&record.fingerprint))
    }

    pub(crate) fn record_mut(&mut self, task: &Task) -> &mut Record {
        if self.record(task).is_none() {
            self.tasks.remove(&task.id);
        }
        let record = self.tasks.entry(task.id.clone()).or_default();
        record.fingerprint = task.fingerprint();
        record
    }
}

/// What the driver is doing, for the board. Nothing depends on it, so it is a cache.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Activity {
    pub branch: String,
    pub started: u64,
    pub heartbeat: u64,
    /// Why the run ended, if it ended in good order.
    pub ended: Option<String>,
    pub slots: Vec<Option<Busy>>,
    pub paused_until: u64,
    pub spent: Usage,
    /// By all the runs before this one.
    pub spent_before: Usage,
    pub recent: Vec<(u64, String)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Busy {
    pub task: String,
    pub step: String,
    pub since: u64,
    pub attempt: u32,
    pub tokens: u64,
}

/// The loop's folder in hookd's state.
#[derive(Clone, Debug)]
pub(crate) struct Store {
    pub folder: PathBuf,
}

impl Store {
    pub(crate) fn of(project: &Project) -> Result<Self, Broken> {
        Ok(Self {
            folder: project.state(&crate::state::LOOP)?,
        })
    }

    pub(crate) fn read(&self) -> Result<State, Broken> {
        let path = self.folder.join("state.json");
        let Some(bytes) = files::read(&path)? else {
            return Ok(State::default());
        };
        let damaged = |error: serde_json::Error| {
            let remedy = "Delete it. Merged tasks are known from the commits, and `git show \
                          hookd/<task>` has unmerged work.";
            Broken::new(
                BrokenKind::State,
                format!("`{}` is damaged: {error}", path.display()),
                remedy,
            )
        };
        let value: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        if value["v"]
            .as_u64()
            .is_some_and(|version| version > VERSION.into())
        {
            return Err(Broken::new(
                BrokenKind::State,
                format!("a newer hookd wrote `{}`", path.display()),
                "Upgrade hookd.",
            ));
        }
        serde_json::from_value(value).map_err(damaged)
    }

    /// The driver's threads and `loop answer` all change the state, one at a time.
    pub(crate) fn lock(&self) -> Result<Locked<'_>, Broken> {
        let lock = files::lock(&self.folder.join("state.lock"))?;
        let state = self.read()?;
        Ok(Locked {
            folder: &self.folder,
            saved: state.clone(),
            state,
            _lock: lock,
        })
    }

    pub(crate) fn update<R>(&self, change: impl FnOnce(&mut State) -> R) -> Result<R, Broken> {
        let mut locked = self.lock()?;
        let result = change(&mut locked.state);
        locked.save()?;
        Ok(result)
    }

    pub(crate) fn activity(&self) -> Option<Activity> {
        store::load(&self.folder.join("activity.json")).cached()
    }

    pub(crate) fn save_activity(&self, activity: &Activity) -> std::io::Result<()> {
        store::save(&self.folder.join("activity.json"), activity)
    }

    /// The file that a driver keeps locked for as long as it lives, and removes if it ends in good
    /// order.
    pub(crate) fn pulse(&self, mark: &str) -> PathBuf {
        self.folder.join(format!("{mark}.alive"))
    }

    pub(crate) fn is_running(&self, state: &State) -> bool {
        let pulse = state
            .mark
            .as_ref()
            .and_then(|mark| File::open(self.pulse(mark)).ok());
        pulse.is_some_and(|file| {
            matches!(
                file.try_lock_shared(),
                Err(std::fs::TryLockError::WouldBlock)
            )
        })
    }
}

pub(crate) struct Locked<'a> {
    pub state: State,
    saved: State,
    folder: &'a Path,
    _lock: File,
}

impl Locked<'_> {
    pub(crate) fn save(&mut self) -> Result<(), Broken> {
        if self.state != self.saved {
            self.state.v = VERSION;
            let path = self.folder.join("state.json");
            let bytes = serde_json::to_vec(&self.state).map_err(std::io::Error::from)?;
            // The first makes the file private. The second keeps that, and waits for the disk.
            if path.exists() {
                files::write_atomic(&path, bytes)
            } else {
                files::write_private(&path, bytes)
            }?;
            self.saved = self.state.clone();
        }
        Ok(())
    }
}
