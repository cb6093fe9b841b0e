//! Making, finding and removing hookd's own work trees.

use std::io;
use std::path::{Path, PathBuf};

use super::calls::{Calls, lock_work_tree_list};
use super::workspace::{self, Workspace};
use crate::base::{files, paths};
use crate::outcome::{Broken, BrokenKind};
use crate::plan::state_paths::StatePaths;
use crate::project::Project;

const SCRATCH: &str = "scratch-";
/// Above what the most slots, each with the most reviewers, use at once.
const MOST_SCRATCH_TREES: usize = 1000;

#[derive(Clone, Debug)]
pub(crate) struct WorkTrees {
    /// Where git keeps its own folder for each work tree.
    registry: Option<PathBuf>,
    paths: StatePaths,
    calls: Calls,
}

impl WorkTrees {
    pub(super) fn new(project: &Project, paths: StatePaths, calls: Calls) -> Self {
        Self {
            registry: project.common_dir().map(|folder| folder.join("worktrees")),
            paths,
            calls,
        }
    }

    /// An empty work tree, in place of any of that name.
    pub(crate) fn create(&self, name: &str, commit: &str) -> Result<Workspace, Broken> {
        self.remove(name)?;
        files::create_private_dir(&self.paths.work_trees)?;
        let add = (self.calls)
            .command(&["worktree", "add", "--quiet", "--no-checkout", "--detach"])
            .arg(self.paths.work_trees.join(name))
            .arg(commit);
        {
            let _list = lock_work_tree_list();
            self.calls.finish(add)?;
        }
        self.find(name).ok_or_else(|| {
            Broken::new(
                BrokenKind::Git,
                "git made no work tree",
                "Run `git worktree prune`.",
            )
        })
    }

    /// A fresh checkout of `commit`, which is removed when it is dropped.
    pub(crate) fn scratch(&self, commit: &str) -> Result<Workspace, Broken> {
        for number in 1..=MOST_SCRATCH_TREES {
            let name = format!("{SCRATCH}{number}");
            let Some(lock) = files::try_lock(&self.paths.scratch_lock(&name))? else {
                continue;
            };
            // Its last user may have left a file that cannot be removed. Another name will do.
            if self.remove(&name).is_err() {
                continue;
            }
            let workspace = self.create(&name, commit)?.removed_with(lock);
            workspace.reset(commit)?;
            return Ok(workspace);
        }
        let remedy = format!("Empty `{}`.", self.paths.work_trees.display());
        Err(Broken::new(
            BrokenKind::State,
            "no scratch work tree can be made",
            remedy,
        ))
    }

    pub(crate) fn find(&self, name: &str) -> Option<Workspace> {
        let root = self.paths.work_trees.join(name);
        if !root.is_dir() {
            return None;
        }
        let git_dir = self.registration(&root)?;
        Some(Workspace::new(root, git_dir, &self.calls))
    }

    /// Removes them all, but for the scratch work trees that another command is using.
    pub(crate) fn remove_unused(&self) -> io::Result<()> {
        let entries = match fs_err::read_dir(&self.paths.work_trees) {
            Err(error) if files::is_absent(&error) => return Ok(()),
            entries => entries?,
        };
        for entry in entries {
            let name = entry?.file_name().to_string_lossy().into_owned();
            if !name.starts_with(SCRATCH) {
                self.remove(&name)?;
            } else if let Some(_lock) = files::try_lock(&self.paths.scratch_lock(&name))? {
                // One that will not go only takes up room: it is never used again.
                let _ = self.remove(&name);
            }
        }
        Ok(())
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        let root = self.paths.work_trees.join(name);
        workspace::remove(&root, self.registration(&root).as_deref())
    }

    /// git's own folder for the work tree at `root`. `git worktree prune` would also drop the
    /// person's work trees on a disk that is not mounted, so hookd finds and removes just its own.
    fn registration(&self, root: &Path) -> Option<PathBuf> {
        // What cannot be read is no registration that git could use either.
        for entry in fs_err::read_dir(self.registry.as_ref()?).ok()?.flatten() {
            let folder = entry.path();
            if let Ok(Some(target)) = files::read_text(&folder.join("gitdir"))
                && paths::real(&folder.join(target.trim_end())) == root.join(".git")
            {
                return Some(folder);
            }
        }
        None
    }
}
