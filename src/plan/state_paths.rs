//! Every path that plans, reviews and loops use in hookd's state.

use std::io;
use std::path::PathBuf;

use crate::base::paths;
use crate::project::Project;
use crate::state;

#[derive(Clone, Debug)]
pub(crate) struct StatePaths {
    folder: PathBuf,
    /// Holds this project's work trees. It is apart from the rest, which agents may not write.
    pub work_trees: PathBuf,
}

impl StatePaths {
    pub(crate) fn new(project: &Project) -> io::Result<Self> {
        let project_folder = state::project_folder(&project.location())?;
        let name = project_folder.file_name().unwrap_or_default();
        Ok(Self {
            folder: project.state(&state::LOOP)?,
            work_trees: paths::real(&state::WORK_TREES.path()?.join(name)),
        })
    }

    /// What a loop remembers between runs. It is the user's data, and all the rest is a cache.
    pub(crate) fn state(&self) -> PathBuf {
        self.folder.join("state.json")
    }

    pub(crate) fn state_lock(&self) -> PathBuf {
        self.folder.join("state.lock")
    }

    pub(crate) fn activity(&self) -> PathBuf {
        self.folder.join("activity.json")
    }

    /// Keeps a second driver from starting.
    pub(crate) fn driver_lock(&self) -> PathBuf {
        self.folder.join("driver.lock")
    }

    /// The file that a driver keeps locked for as long as it lives, and removes if it ends in good
    /// order.
    pub(crate) fn liveness_lock(&self, mark: &str) -> PathBuf {
        self.folder.join(format!("{mark}.alive"))
    }

    /// Locked for as long as the scratch work tree of this name is in use.
    pub(crate) fn scratch_lock(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.lock"))
    }

    pub(crate) fn agent_logs(&self) -> PathBuf {
        self.folder.join("logs")
    }

    pub(crate) fn agent_log(&self, task: &str, role: &str) -> PathBuf {
        self.agent_logs().join(format!("{task}-{role}.log"))
    }
}
