//! Whether a repository's own code may run: its linter configs, its hooks and its gate steps.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::base::{clock, digest, files, paths};
use crate::project::Project;
use crate::state;

/// The format of a trust record.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Record {
    v: u32,
    repository: String,
    since: String,
}

/// The answer, looked up only when something needs it.
#[derive(Clone, Debug)]
pub(crate) struct Trust {
    project: Option<Project>,
    answer: OnceLock<bool>,
}

impl Trust {
    /// A person typed the command, or the host loaded this project's committed registration.
    pub(crate) fn given() -> Self {
        Self {
            project: None,
            answer: true.into(),
        }
    }

    /// Whatever `hookd init` or `hookd trust` recorded for this repository.
    pub(crate) fn recorded(project: &Project) -> Self {
        Self {
            project: Some(project.clone()),
            answer: OnceLock::new(),
        }
    }

    pub(crate) fn holds(&self) -> bool {
        *self.answer.get_or_init(|| {
            self.project
                .as_ref()
                .is_some_and(|project| since(project).is_some() || is_loops(project))
        })
    }
}

/// A loop's work trees exist only while a `hookd loop run` that a person typed has work in them.
fn is_loops(project: &Project) -> bool {
    let above = project.root.ancestors().nth(2);
    // With no folder for state there are no such work trees.
    state::WORK_TREES
        .path()
        .is_ok_and(|folder| above == Some(&paths::real(&folder)))
}

/// Trusts the repository, in all its work trees.
pub(crate) fn grant(project: &Project) -> io::Result<()> {
    project.record_location()?;
    crate::project::search_path::remember(project)?;
    let repository = project.identity().to_string_lossy().into_owned();
    let record = Record {
        v: VERSION,
        repository,
        since: clock::format(clock::now()),
    };
    files::write_private(&path(&project.identity())?, serde_json::to_vec(&record)?)
}

pub(crate) fn revoke(project: &Project) -> io::Result<()> {
    if let Some(former) = state::former_identity(&project.location()) {
        files::remove(&path(&former)?)?;
    }
    files::remove(&path(&project.identity())?)
}

/// When the repository was trusted, if it is. Trust follows a folder that is moved or renamed.
pub(crate) fn since(project: &Project) -> Option<u64> {
    granted_to(&project.identity())
        .or_else(|| granted_to(&state::former_identity(&project.location())?))
}

fn granted_to(identity: &Path) -> Option<u64> {
    // A record that cannot be read trusts nothing.
    let bytes = files::read(&path(identity).ok()?).ok()??;
    let record: Record = serde_json::from_slice(&bytes).ok()?;
    if record.repository != identity.to_string_lossy() {
        return None;
    }
    clock::parse(&record.since)
}

fn path(identity: &Path) -> io::Result<PathBuf> {
    let digest = digest::of(identity.as_os_str().as_encoded_bytes());
    Ok(state::TRUST.path()?.join(format!("{digest}.json")))
}
