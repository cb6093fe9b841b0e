//! A git work tree of hookd's own, on no branch. Work is kept in it as uncommitted changes, and
//! leaves it as a commit.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::{Calls, Repository};
use crate::base::{files, paths};
use crate::git::Git;
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;

/// A task's changes so far: one commit, and its parent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Work {
    pub commit: String,
    pub base: String,
}

pub(crate) struct Workspace {
    pub root: PathBuf,
    git_dir: PathBuf,
    calls: Calls,
    /// Held by a scratch work tree, which is removed when it is dropped.
    scratch: Option<fs::File>,
}

impl Repository {
    /// An empty work tree, in place of any of that name. Creating two at once can trip git.
    pub(crate) fn workspace(&self, name: &str, commit: &str) -> Result<Workspace, Broken> {
        self.remove_workspace(name)?;
        let folder = self.workspaces()?;
        files::create_private_dir(&folder)?;
        let add = self
            .calls
            .command(&["worktree", "add", "--quiet", "--no-checkout", "--detach"]);
        self.calls.finish(add.arg(folder.join(name)).arg(commit))?;
        self.existing_workspace(name)?.ok_or_else(|| {
            Broken::new(
                BrokenKind::Git,
                "git made no work tree",
                "Run `git worktree prune`.",
            )
        })
    }

    /// A work tree that holds `commit` until it is dropped. One that a kill left behind is replaced
    /// by the next.
    pub(crate) fn scratch(&self, commit: &str) -> Result<Workspace, Broken> {
        let mut number = 0;
        loop {
            number += 1;
            let name = format!("scratch-{number}");
            if let Some(lock) = files::try_lock(
                &self
                    .project
                    .state(&crate::state::LOOP)?
                    .join(format!("{name}.lock")),
            )? {
                let mut workspace = self.workspace(&name, commit)?;
                workspace.scratch = Some(lock);
                workspace.reset(commit)?;
                return Ok(workspace);
            }
        }
    }

    pub(crate) fn existing_workspace(&self, name: &str) -> Result<Option<Workspace>, Broken> {
        let root = self.workspaces()?.join(name);
        let Some(git_dir) = self.registration(&root).filter(|_| root.is_dir()) else {
            return Ok(None);
        };
        let mut calls = Calls {
            git: Git::new(&root).with_timeout(super::TIMEOUT),
            ..self.calls.clone()
        };
        // Named outright: were an agent to delete `.git`, git would find a repository further up,
        // and clean that.
        calls.env.extend([
            ("GIT_DIR", git_dir.clone().into()),
            ("GIT_WORK_TREE", root.clone().into()),
        ]);
        calls.settings.push(format!(
            "core.hooksPath={}",
            paths::slashed(&git_dir.join("no-hooks"))
        ));
        Ok(Some(Workspace {
            root,
            git_dir,
            calls,
            scratch: None,
        }))
    }

    pub(crate) fn remove_workspace(&self, name: &str) -> io::Result<()> {
        let root = self.workspaces()?.join(name);
        remove(&root, self.registration(&root).as_deref())
    }

    /// The names of the work trees that a loop has left on disk.
    pub(crate) fn loop_workspaces(&self) -> io::Result<Vec<String>> {
        let entries = fs::read_dir(self.workspaces()?).into_iter().flatten();
        let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        names
            .filter(|name| !name.as_ref().is_ok_and(|name| name.starts_with("scratch-")))
            .collect()
    }

    /// git's own folder for the work tree at `root`. `git worktree prune` would also drop the
    /// person's work trees on a disk that is not mounted, so hookd finds and removes just its
    /// own.
    fn registration(&self, root: &Path) -> Option<PathBuf> {
        let mut folders = fs::read_dir(self.project.common_dir()?.join("worktrees"))
            .ok()?
            .flatten()
            .map(|entry| entry.path());
        folders.find(|folder| {
            let points_at = fs::read_to_string(folder.join("gitdir"));
            points_at
                .is_ok_and(|path| paths::real(&folder.join(path.trim_end())) == root.join(".git"))
        })
    }
}

/// In an order that git can make sense of wherever it is cut off.
fn remove(root: &Path, git_dir: Option<&Path>) -> io::Result<()> {
    if let Some(git_dir) = git_dir {
        files::remove(&git_dir.join("gitdir"))?;
        fs_err::remove_dir_all(git_dir)?;
    }
    match fs_err::remove_dir_all(root) {
        Err(error) if files::is_absent(&error) => Ok(()),
        result => result,
    }
}

fn remove_git(folder: &Path) -> io::Result<()> {
    let git = folder.join(".git");
    if git.is_dir() {
        fs_err::remove_dir_all(git)
    } else {
        files::remove(&git)
    }
}

impl Workspace {
    pub(crate) fn project(&self) -> Project {
        Project {
            root: self.root.clone(),
            git_dir: Some(self.git_dir.clone()),
        }
    }

    /// Makes it hold exactly `commit`. Ignored files stay, since they are slow to make again.
    pub(crate) fn reset(&self, commit: &str) -> Result<(), Broken> {
        self.reclaim()?;
        self.calls
            .text(&["checkout", "--quiet", "--force", "--detach", commit])?;
        self.calls
            .text(&["clean", "--quiet", "--force", "--force", "-d"])
            .map(drop)
    }

    /// Adds the work's changes to what it holds. Gives the files that conflict, which are left with
    /// their markers.
    pub(crate) fn apply(&self, work: &Work) -> Result<Vec<String>, Broken> {
        let Err(failure) = self
            .calls
            .text(&["cherry-pick", "--no-commit", &work.commit])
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
        self.calls.text(&["add", "--all"])?;
        Ok(conflicts)
    }

    /// Puts these files back as they are in `commit`, or removes them if it has none.
    pub(crate) fn restore(&self, commit: &str, paths: &[String]) -> Result<(), Broken> {
        self.calls.on_paths(
            &["restore", "--staged", "--worktree", "--source", commit],
            paths,
        )
    }

    /// The tree of its files as they are, but with `except` as in `base`.
    pub(crate) fn snapshot(&self, base: &str, except: &[String]) -> Result<String, Broken> {
        self.reclaim()?;
        self.dissolve_repositories(base, except)?;
        self.calls.text(&["add", "--all"])?;
        self.calls.on_paths(&["reset", "--quiet", base], except)?;
        self.staged_tree()
    }

    /// Makes a plain folder of each repository that an agent made in here, as `git clone` and
    /// project generators do. git would refuse one with no commit. Of any other it would keep
    /// only a commit's id, and the files would be lost.
    fn dissolve_repositories(&self, base: &str, except: &[String]) -> Result<(), Broken> {
        let modules = files::read_text(&self.root.join(".gitmodules"))?.unwrap_or_default();
        let is_submodule = |folder: &str| {
            let mut settings = modules.lines().filter_map(|line| line.split_once('='));
            settings.any(|(key, value)| {
                key.trim() == "path" && value.trim().trim_matches('"') == folder
            })
        };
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
                base,
                "--",
            ];
            found.extend(self.calls.names(&added)?);
            found.retain(|path| {
                let folder = self.root.join(path);
                !folder.is_symlink()
                    && folder.join(".git").exists()
                    && !except.contains(path)
                    && !is_submodule(path.trim_end_matches('/'))
            });
            if found.is_empty() {
                return Ok(());
            }
            self.calls.on_paths(&["reset", "--quiet", base], &found)?;
            for folder in found {
                remove_git(&self.root.join(folder))?;
            }
        }
    }

    pub(crate) fn staged_tree(&self) -> Result<String, Broken> {
        self.calls.text(&["write-tree"])
    }

    /// The tracked files that differ from `commit`.
    pub(crate) fn edited_since(&self, commit: &str) -> Result<Vec<String>, Broken> {
        self.calls
            .names(&["diff", "--name-only", "--no-renames", "-z", commit, "--"])
    }

    /// Every file that differs from its `HEAD`, or is new and not ignored.
    pub(crate) fn dirty(&self) -> Result<Vec<String>, Broken> {
        let entries = self.calls.names(&[
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=all",
        ])?;
        Ok(entries
            .iter()
            .filter_map(|entry| entry.get(3..))
            .map(String::from)
            .collect())
    }

    /// Mends what an ended agent left: its locks, and a `.git` that it deleted or made anew. Only
    /// called when nothing else runs here.
    fn reclaim(&self) -> io::Result<()> {
        let link = self.root.join(".git");
        if !link.is_file() {
            remove_git(&self.root)?;
            fs_err::write(link, format!("gitdir: {}\n", paths::slashed(&self.git_dir)))?;
        }
        ["index.lock", "HEAD.lock"]
            .iter()
            .try_for_each(|name| files::remove(&self.git_dir.join(name)))
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        if self.scratch.is_some() {
            // What will not go now is removed before its name is used again.
            let _ = remove(&self.root, Some(&self.git_dir));
        }
    }
}
