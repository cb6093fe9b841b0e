//! The commands and tool calls that have begun in a work tree, and have not been heard to end.
//!
//! Each is a small file of its own. Writing it needs no lock, and its time is by the same clock as
//! those of the files that the step goes on to change.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::actor::AgentId;
use super::handiwork::NewPaths;
use crate::base::files::{self, Stamp};
use crate::base::store::{self, Loaded};
use crate::base::{clock, digest, paths};
use crate::tree::{Content, Store, TreeEntry};

const NANOS_PER_MILLI: u64 = 1_000_000;
/// No host lets a command hold up the agent for this long, so it was denied or interrupted.
const STALE_MILLIS: u64 = 30 * 60 * 1000;
/// After this long even a command in the background is forgotten.
const EXPIRED_MILLIS: u64 = 24 * 60 * 60 * 1000;

/// What the events before and after one step have in common.
#[derive(Clone, Debug)]
pub(crate) struct StepId {
    pub(super) key: String,
    /// A digest of what it runs, for a host that gives the call's id in only one of the two.
    pub(super) action: String,
}

/// A step that is about to begin.
pub(crate) struct StepPlan<'a> {
    pub id: &'a StepId,
    /// What `hookd undo --list` calls it, with no credential in it.
    pub label: &'a str,
    /// The files and folders that it visibly changes, with links resolved.
    pub writes: &'a [PathBuf],
    pub new_paths: &'a NewPaths,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct RunningStep {
    pub key: String,
    pub action: String,
    pub agent: AgentId,
    pub turn: String,
    pub label: String,
    /// In nanoseconds, by the clock that stamps files. Until it is set, the file's own time.
    pub started: Option<u64>,
    pub phase: Phase,
    /// Names in the project.
    pub writes: Vec<String>,
    pub credentials: BTreeMap<String, CredentialCopy>,
    /// The files outside the project that it visibly changes, as they were.
    pub outside: BTreeMap<String, TreeEntry>,
    #[serde(default)]
    pub new_paths: NewPaths,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Phase {
    /// The agent is waiting for it.
    Foreground,
    /// The call has returned, and the host will say when nothing runs any more.
    Background,
    /// The call has returned, and nobody will say when the command ends.
    Detached,
    /// Its end will never be heard. It may have been interrupted, or may never have begun.
    Abandoned,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct CredentialCopy {
    pub content: Content,
    /// The original's.
    pub stamp: Stamp,
}

impl StepId {
    /// `action` is the command, or a tool's name and input.
    pub(crate) fn new(agent: &AgentId, call_id: Option<&str>, action: &str) -> Self {
        let subagent = agent.subagent.as_deref().unwrap_or_default();
        Self {
            key: digest::of_all([
                &agent.session,
                subagent,
                call_id.unwrap_or_default(),
                action,
            ]),
            action: digest::of(action),
        }
    }
}

impl RunningStep {
    pub(super) fn new(id: &StepId, agent: &AgentId, turn: &str, label: &str) -> Self {
        Self {
            key: id.key.clone(),
            action: id.action.clone(),
            agent: agent.clone(),
            turn: turn.to_owned(),
            label: label.to_owned(),
            started: None,
            phase: Phase::Foreground,
            writes: Vec::new(),
            credentials: BTreeMap::new(),
            outside: BTreeMap::new(),
            new_paths: NewPaths::default(),
        }
    }

    /// Every step in the folder. One whose file is damaged is dropped: its changes are then those
    /// that nobody was seen to make, which are still owed.
    pub(super) fn all_in(folder: &Path) -> io::Result<Vec<Self>> {
        let entries = match fs_err::read_dir(folder) {
            Err(error) if files::is_absent(&error) => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut steps = Vec::new();
        for entry in entries {
            let path = entry?.path();
            if path.extension().is_none_or(|extension| extension != "json") {
                continue;
            }
            match store::load::<Self>(&path) {
                Loaded::Found(mut step) => {
                    step.started = step.started.or(Stamp::of(&path).map(|it| it.changed));
                    if step.phase == Phase::Foreground && step.age() > STALE_MILLIS {
                        step.phase = Phase::Abandoned;
                    }
                    steps.push(step);
                }
                Loaded::Damaged(_) => files::remove_all(&path)?,
                Loaded::Missing => {}
            }
        }
        Ok(steps)
    }

    pub(super) fn save(&self, folder: &Path) -> io::Result<()> {
        store::save_in_place(&self.path_in(folder), self)
    }

    pub(super) fn path_in(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{}.json", self.key))
    }

    pub(super) fn discard_credentials(&mut self, store: &Store) -> io::Result<()> {
        for copy in std::mem::take(&mut self.credentials).into_values() {
            store.discard(&copy.content)?;
        }
        Ok(())
    }

    pub(super) fn has_expired(&self) -> bool {
        self.age() > EXPIRED_MILLIS
    }

    /// Whether it had begun by a time, in nanoseconds. A time that is not known could be any.
    pub(super) fn had_begun(&self, at: Option<u64>) -> bool {
        at.is_none_or(|at| self.started <= Some(at))
    }

    pub(super) fn visibly_writes(&self, name: &str) -> bool {
        self.writes.iter().any(|it| paths::is_within(name, it))
    }

    fn age(&self) -> u64 {
        let started = self.started.unwrap_or_default() / NANOS_PER_MILLI;
        clock::now().saturating_sub(started)
    }
}
