//! What hookd remembers of one conversation, whichever work trees it visits. Every event reads this
//! one small file.

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::consents::Consents;
use crate::base::store::{self, Loaded};
use crate::base::{clock, digest, files, paths};
use crate::project::Project;
use crate::state;

pub(crate) struct Session {
    /// The host's id, made safe for a file's name.
    pub key: String,
    pub state: SessionState,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SessionState {
    /// The current turn. There is none before the first prompt or tool call.
    pub turn: Option<String>,
    /// Whether hookd has heard the session start, or a prompt.
    pub was_opened: bool,
    /// Whether the turn has had a stop that was not refused, and nothing has happened since.
    pub stopped: bool,
    /// Whether a stop was refused, and the agent has not stopped again since.
    pub refused: bool,
    /// The work trees that its next stop has to look at, as [`paths::slashed`] gives them.
    pub roots: Vec<String>,
    /// The registrations through which events have come.
    pub vias: Vec<String>,
    /// Digests of the troubles that have been reported in full.
    pub told: Vec<String>,
    pub consents: Consents,
    /// This file was found damaged, so `roots` may lack a work tree. The next stop says so.
    pub was_damaged: bool,
}

impl Session {
    pub(crate) fn load(id: &str) -> Self {
        Self::with_key(digest::of(id))
    }

    pub(crate) fn with_key(key: String) -> Self {
        let state = match path(&key).map(|path| store::load(&path)) {
            Ok(Loaded::Found(state)) => state,
            Ok(Loaded::Damaged(_)) => SessionState {
                was_damaged: true,
                ..SessionState::default()
            },
            // That there is no folder for state is reported when the event tries to write there.
            Ok(Loaded::Missing) | Err(_) => SessionState::default(),
        };
        Self { key, state }
    }

    /// Removes all that is kept of it in one project.
    pub(crate) fn discard(self, project: &Project) -> io::Result<()> {
        files::remove(&path(&self.key)?)?;
        files::remove(&path(&self.key)?.with_extension("lock"))?;
        files::remove_all(&notes_folder(project, &self.key)?)
    }

    /// Changes the state. If it cannot be stored, the change still holds for this event.
    pub(crate) fn update(&mut self, mut change: impl FnMut(&mut SessionState)) -> io::Result<()> {
        let was_damaged = self.state.was_damaged;
        let stored = path(&self.key).and_then(|path| {
            store::update(&path, |state: &mut SessionState| {
                state.was_damaged |= was_damaged;
                change(state);
                state.clone()
            })
        });
        match stored {
            Ok(state) => self.state = state,
            Err(error) => {
                change(&mut self.state);
                return Err(error);
            }
        }
        Ok(())
    }

    /// Those of its work trees that are still there.
    pub(crate) fn work_trees(&self) -> Vec<Project> {
        let mut found = Vec::new();
        for root in self
            .state
            .roots
            .iter()
            .map(|root| paths::from_slashed(root))
        {
            let project = Project::of_folder(&root);
            if project.root == root && root.is_dir() {
                found.push(project);
            }
        }
        found
    }

    pub(crate) fn has_visited(&self, project: &Project) -> bool {
        self.state.roots.contains(&paths::slashed(&project.root))
    }
}

impl SessionState {
    pub(crate) fn begin_turn(&mut self) {
        self.turn = Some(new_turn_id());
        self.stopped = false;
        self.refused = false;
    }

    pub(crate) fn visit(&mut self, project: &Project) {
        let root = paths::slashed(&project.root);
        if !self.roots.contains(&root) {
            self.roots.push(root);
        }
    }
}

/// Where a session's notes about one work tree are kept.
pub(super) fn notes_folder(project: &Project, session: &str) -> io::Result<PathBuf> {
    Ok(project.state(&state::TURNS)?.join(session))
}

/// Sorts by time, and differs between sessions that start together.
fn new_turn_id() -> String {
    let now = std::time::SystemTime::now();
    let unique = digest::of(format!("{now:?}{}", std::process::id()));
    format!("{:x}{}", clock::now(), &unique[..4])
}

fn path(key: &str) -> io::Result<PathBuf> {
    Ok(state::SESSIONS.path()?.join(format!("{key}.json")))
}
