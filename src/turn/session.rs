//! What hookd remembers of one conversation, whichever work trees it visits. Every event reads this
//! one small file.

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::{digest, files, store};
use crate::project::Project;
use crate::state;

pub(crate) struct Session {
    /// The host's id, made safe for a file's name.
    pub key: String,
    pub state: State,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct State {
    /// The current turn. There is none before the first prompt or tool call.
    pub turn: Option<String>,
    /// The turn before it, if that one never reached its stop.
    pub unfinished: Option<String>,
    /// Whether the turn has been let go.
    pub stopped: bool,
    /// The work trees in which this turn has a baseline.
    pub roots: Vec<PathBuf>,
    /// The registrations through which events have come.
    pub vias: Vec<String>,
    /// Whether a stop was refused, and the agent has not stopped again since.
    pub refused: bool,
    /// Digests of the troubles that have been told in full.
    pub told: Vec<String>,
}

impl Session {
    pub(crate) fn load(id: &str) -> Self {
        let key = digest::of(id);
        let state = path(&key)
            .ok()
            .and_then(|path| store::load(&path).cached())
            .unwrap_or_default();
        Self { key, state }
    }

    /// Removes all that is kept of it here.
    pub(crate) fn discard(self, project: &Project) -> io::Result<()> {
        files::remove(&path(&self.key)?)?;
        files::remove(&path(&self.key)?.with_extension("lock"))?;
        match fs_err::remove_dir_all(self.folder_in(project)?) {
            Err(error) if files::is_absent(&error) => Ok(()),
            result => result,
        }
    }

    /// Where its baseline and notes for one work tree are kept.
    pub(super) fn folder_in(&self, project: &Project) -> io::Result<PathBuf> {
        Ok(project.state(&state::TURNS)?.join(&self.key))
    }

    /// Changes the state. If it cannot be stored, the change still holds for this event.
    pub(crate) fn update(&mut self, mut change: impl FnMut(&mut State)) -> io::Result<()> {
        let stored = path(&self.key).and_then(|path| {
            store::update(&path, |state: &mut State| {
                change(state);
                state.clone()
            })
        });
        stored
            .map(|state| self.state = state)
            .inspect_err(|_| change(&mut self.state))
    }
}

impl State {
    /// Begins a turn that no work tree has a baseline for yet.
    pub(crate) fn begin_turn(&mut self, id: String) {
        self.unfinished = self.turn.replace(id).filter(|_| !self.stopped);
        self.stopped = false;
        self.refused = false;
        self.roots.clear();
    }
}

fn path(key: &str) -> io::Result<PathBuf> {
    Ok(state::SESSIONS.path()?.join(format!("{key}.json")))
}
