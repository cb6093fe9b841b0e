//! A git work tree of hookd's own, on no branch. Work is kept in it as uncommitted changes, and
//! leaves it as a commit.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::calls::{Calls, lock_work_tree_list};
use super::capture::{Capture, Choice, LeftOutReason, capture};
use crate::base::{files, paths};
use crate::outcome::Broken;
use crate::plan::boundary::Boundary;
use crate::plan::credentials::{self, Origin};
use crate::project::{Project, kind};

/// A task's changes so far: one commit, and its parent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Work {
    pub commit: String,
    pub base: String,
}

pub(crate) struct Workspace {
    pub root: PathBuf,
    pub git_dir: PathBuf,
    calls: Calls,
    /// Held by a scratch work tree, which is removed when it is dropped.
    scratch_lock: Option<File>,
}

impl Workspace {
    pub(super) fn new(root: PathBuf, git_dir: PathBuf, calls: &Calls) -> Self {
        let no_hooks = paths::slashed(&git_dir.join("no-hooks"));
        // Named outright: were an agent to delete `.git`, git would find a repository further up,
        // and clean that. Hooks are for the person's checkouts, and not for hookd's bookkeeping.
        let calls = calls
            .in_folder(&root)
            .with_env("GIT_DIR", &git_dir)
            .with_env("GIT_WORK_TREE", &root)
            .with_setting(format!("core.hooksPath={no_hooks}"));
        Self {
            root,
            git_dir,
            calls,
            scratch_lock: None,
        }
    }

    pub(super) fn removed_with(mut self, lock: File) -> Self {
        self.scratch_lock = Some(lock);
        self
    }

    pub(crate) fn project(&self) -> Project {
        Project::of_folder(&self.root)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.join(paths::from_slashed(name))
    }

    /// Makes it hold exactly `commit`. Ignored files stay, since they are slow to make again.
    pub(crate) fn reset(&self, commit: &str) -> Result<(), Broken> {
        self.repair()?;
        self.calls
            .run(&["checkout", "--quiet", "--force", "--detach", commit])?;
        self.calls
            .run(&["clean", "--quiet", "--force", "--force", "-d"])
    }

    /// Adds the work's changes to what it holds, and stages them. Gives the files that conflict,
    /// which are left with their markers.
    pub(crate) fn apply(&self, work: &Work) -> Result<Vec<String>, Broken> {
        let Err(failure) = self
            .calls
            .run(&["cherry-pick", "--no-commit", &work.commit])
        else {
            return Ok(Vec::new());
        };
        let conflicts = self
            .calls
            .names(&["diff", "--name-only", "--diff-filter=U", "-z"])?;
        if conflicts.is_empty() {
            return Err(failure);
        }
        // An agent may have no right to write git's index, so it is not left a merge to conclude.
        self.stage(&conflicts)?;
        Ok(conflicts)
    }

    pub(crate) fn stage(&self, paths: &[String]) -> Result<(), Broken> {
        self.calls.on_paths(&["add", "--all", "--force"], paths)
    }

    /// Puts these files back as they are in `commit`, or removes them if it has none.
    pub(crate) fn restore(&self, commit: &str, paths: &[String]) -> Result<(), Broken> {
        let restore = ["restore", "--staged", "--worktree", "--source", commit];
        self.calls.on_paths(&restore, paths)
    }

    /// The tree of what an agent has made of `base`, less the `litter` that was there before it.
    ///
    /// A file such as `.env.test` with a password for development is kept if `files` names it.
    pub(crate) fn capture(
        &self,
        base: &str,
        litter: &[String],
        files: &Boundary,
    ) -> Result<Capture, Broken> {
        self.repair()?;
        self.dissolve_repositories(base, litter)?;
        capture(&self.calls, &self.root, base, |path| {
            // A new project has no `.gitignore` yet, and running its tests leaves caches.
            let is_by_a_tool = kind::folder_kinds(paths::folder(path))
                .any(|it| matches!(it, kind::FolderKind::Cache | kind::FolderKind::Dependencies));
            if litter.iter().any(|littered| littered == path)
                || (is_by_a_tool && !files.allows(path))
            {
                return Choice::Ignore;
            }
            if credentials::in_file(&self.root, path, Origin::ForGit)
                && (!files.names(path) || credentials::has_real_key(&self.path(path)))
            {
                return Choice::LeaveOut(LeftOutReason::Credentials);
            }
            Choice::Take
        })
    }

    /// Makes a plain folder of each repository that an agent made in here, as `git clone` and
    /// project generators do. git would refuse one with no commit. Of any other it would keep
    /// only a commit's id, and the files would be lost.
    fn dissolve_repositories(&self, base: &str, litter: &[String]) -> Result<(), Broken> {
        let submodules = self.submodules()?;
        // Each round uncovers those that lay inside the last.
        loop {
            let mut found =
                self.calls
                    .names(&["ls-files", "-z", "--others", "--exclude-standard"])?;
            let added = [
                "diff-index",
                "--cached",
                "--name-only",
                "--diff-filter=AT",
                "-z",
            ];
            found.extend(self.calls.names(&[&added[..], &[base, "--"]].concat())?);
            found.retain(|path| {
                let folder = self.path(path);
                !folder.is_symlink()
                    && folder.join(".git").exists()
                    && !litter.contains(path)
                    && !submodules
                        .iter()
                        .any(|name| name == path.trim_end_matches('/'))
            });
            if found.is_empty() {
                return Ok(());
            }
            self.calls.on_paths(&["reset", "--quiet", base], &found)?;
            for folder in found {
                files::remove_all(&self.path(&folder).join(".git"))?;
            }
        }
    }

    /// The folders that `.gitmodules` names.
    fn submodules(&self) -> io::Result<Vec<String>> {
        let declared = files::read_text(&self.root.join(".gitmodules"))?.unwrap_or_default();
        let mut folders = Vec::new();
        for line in declared.lines() {
            if let Some((key, value)) = line.split_once('=')
                && key.trim() == "path"
            {
                folders.push(value.trim().trim_matches('"').to_owned());
            }
        }
        Ok(folders)
    }

    pub(crate) fn staged_tree(&self) -> Result<String, Broken> {
        self.calls.text(&["write-tree"])
    }

    pub(crate) fn staged_files(&self) -> Result<Vec<String>, Broken> {
        self.calls
            .names(&["diff", "--cached", "--name-only", "--no-renames", "-z"])
    }

    /// The tracked files that differ from a commit or a tree.
    pub(crate) fn edited_since(&self, commit: &str) -> Result<Vec<String>, Broken> {
        self.calls
            .names(&["diff", "--name-only", "--no-renames", "-z", commit, "--"])
    }

    /// Every file that differs from its `HEAD`, or is new and not ignored.
    pub(crate) fn dirty(&self) -> Result<Vec<String>, Broken> {
        self.repair()?;
        let entries = self.calls.git.status()?.entries;
        Ok(entries.into_iter().map(|entry| entry.path).collect())
    }

    /// The files here that hold credentials, ignored ones included. The sample keys in installed
    /// packages are nobody's secret.
    pub(crate) fn credential_files(&self) -> Result<Vec<String>, Broken> {
        let mut found = Vec::new();
        for (which, origin) in [("--cached", Origin::ForGit), ("--others", Origin::Local)] {
            for path in self.calls.names(&["ls-files", "-z", which])? {
                if credentials::in_file(&self.root, &path, origin) && !kind::is_installed(&path) {
                    found.push(path);
                }
            }
        }
        Ok(found)
    }

    pub(crate) fn remove_files(&self, names: &[impl AsRef<str>]) -> io::Result<()> {
        for name in names {
            let path = self.path(name.as_ref());
            // Behind a linked folder may lie the person's own files.
            let is_inside =
                (path.parent()).is_some_and(|folder| paths::real(folder).starts_with(&self.root));
            if is_inside && (path.is_symlink() || !path.is_dir()) {
                files::remove(&path)?;
            }
        }
        Ok(())
    }

    /// Mends what an ended agent left: its locks, and a `.git` that it deleted or made anew. Only
    /// called when nothing else runs here.
    fn repair(&self) -> io::Result<()> {
        let link = self.root.join(".git");
        if !link.is_file() {
            files::remove_all(&link)?;
            fs_err::write(link, format!("gitdir: {}\n", paths::slashed(&self.git_dir)))?;
        }
        files::remove(&self.git_dir.join("index.lock"))?;
        files::remove(&self.git_dir.join("HEAD.lock"))
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        if self.scratch_lock.is_some() {
            // What will not go now is removed before its name is used again.
            let _ = remove(&self.root, Some(&self.git_dir));
        }
    }
}

/// Removes a work tree, in an order that git can make sense of wherever it is cut off.
pub(super) fn remove(root: &Path, git_dir: Option<&Path>) -> io::Result<()> {
    if let Some(git_dir) = git_dir {
        let _list = lock_work_tree_list();
        files::remove(&git_dir.join("gitdir"))?;
        fs_err::remove_dir_all(git_dir)?;
    }
    files::remove_all(root)
}
