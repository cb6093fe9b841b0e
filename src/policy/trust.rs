//! Whether a repository's own code may run: its linter configs, its hooks and its gate steps.

use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::base::{clock, digest, dirs, files};
use crate::project::Project;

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
    let folder = dirs::state().map(|state| crate::base::paths::real(&state.join(dirs::WORK_TREES)));
    folder.is_some() && project.root.ancestors().nth(2) == folder.as_deref()
}

/// Trusts the repository, in all its work trees.
pub(crate) fn grant(project: &Project) -> io::Result<()> {
    let repository = project.identity().to_string_lossy().into_owned();
    let record = Record {
        v: VERSION,
        repository,
        since: clock::format(clock::now()),
    };
    files::write_private(&path(project)?, serde_json::to_vec(&record)?)
}

pub(crate) fn revoke(project: &Project) -> io::Result<()> {
    files::remove(&path(project)?)
}

/// When the repository was trusted, if it is. A record that cannot be read trusts nothing.
pub(crate) fn since(project: &Project) -> Option<u64> {
    let record: Record =
        serde_json::from_slice(&path(project).and_then(std::fs::read).ok()?).ok()?;
    clock::parse(&record.since)
        .filter(|_| record.repository == project.identity().to_string_lossy())
}

fn path(project: &Project) -> io::Result<PathBuf> {
    let digest = digest::of(project.identity().as_os_str().as_encoded_bytes());
    Ok(dirs::require_state()?
        .join("trust")
        .join(format!("{digest}.json")))
}
