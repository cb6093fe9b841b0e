//! Facts about a project, with one answer to each question: what kind of file this is, which
//! packages and scripts there are, and what a program does.
//!
//! This file says which project a path belongs to. Every event asks that, so no git is started.

pub(crate) mod bare_scripts;
pub(crate) mod document;
pub(crate) mod ecosystem;
pub(crate) mod environments;
pub(crate) mod generated;
pub(crate) mod index;
pub(crate) mod kind;
pub(crate) mod language;
pub(crate) mod manifest;
pub(crate) mod packages;
pub(crate) mod programs;
pub(crate) mod rules_block;
pub(crate) mod runs;
pub(crate) mod scripts;
pub(crate) mod search_path;
pub(crate) mod usage;

use std::io;
use std::path::{Path, PathBuf};

use crate::base::{files, paths, walk};
use crate::git::Git;
use crate::outcome::{Broken, BrokenKind};
use crate::state;

/// How many files and folders are listed outside git. A folder with more is a home or a drive, and
/// no project.
const MOST_ENTRIES_OUTSIDE_GIT: usize = 100_000;

/// A git work tree, or outside git a plain folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Project {
    /// With links resolved.
    pub root: PathBuf,
    /// This work tree's own git folder, if it is one.
    pub git_dir: Option<PathBuf>,
}

impl Project {
    /// The project of the current folder.
    pub(crate) fn current() -> io::Result<Self> {
        Ok(Self::of_folder(&std::env::current_dir()?))
    }

    /// The work tree that holds a folder, else the nearest folder with `.hookd/`, else the folder
    /// itself.
    pub(crate) fn of_folder(folder: &Path) -> Self {
        let folder = paths::real(folder);
        Self::around(&folder).unwrap_or(Self {
            root: folder,
            git_dir: None,
        })
    }

    /// The project that holds a path whose links are resolved, if any does.
    pub(crate) fn around(path: &Path) -> Option<Self> {
        for root in path.ancestors() {
            if let Some(git_dir) = git_dir(root) {
                return Some(Self {
                    root: root.to_owned(),
                    git_dir: Some(git_dir),
                });
            }
        }
        let root = path.ancestors().find(|root| root.join(".hookd").is_dir())?;
        Some(Self {
            root: root.to_owned(),
            git_dir: None,
        })
    }

    pub(crate) fn git(&self) -> Option<Git> {
        self.git_dir.as_ref().map(|_| Git::new(&self.root))
    }

    /// The names of the project's files, sorted: those that git tracks or could. Outside git, those
    /// that are not in dot folders or among the usual dependencies and build output.
    pub(crate) fn files(&self) -> Result<Vec<String>, Broken> {
        if let Some(git) = self.git() {
            return git.files();
        }
        let mut found = Vec::new();
        for entry in walk::below(&self.root, MOST_ENTRIES_OUTSIDE_GIT, |it| self.lists(it)) {
            let entry = entry.map_err(cannot_list)?;
            if !entry.file_type().is_dir() {
                found.push(self.name(entry.path()));
            }
        }
        found.sort_unstable();
        Ok(found)
    }

    /// Whether [`Project::files`] takes in an entry, outside git.
    fn lists(&self, entry: &walk::DirEntry) -> bool {
        if !entry.file_type().is_dir() {
            return true;
        }
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        !is_hidden && !kind::is_disposable_folder(&self.name(entry.path()))
    }

    /// The git folder that all work trees of this repository share.
    pub(crate) fn common_dir(&self) -> Option<PathBuf> {
        let own = self.git_dir.as_ref()?;
        let shared = files::read_text(&own.join("commondir")).ok().flatten();
        Some(paths::real(&shared.map_or_else(
            || own.clone(),
            |shared| own.join(shared.trim_end()),
        )))
    }

    /// The root of the repository's main work tree, if this is another one.
    pub(crate) fn main_root(&self) -> Option<PathBuf> {
        let shared = self.common_dir()?;
        let root = shared.parent()?;
        (shared.ends_with(".git") && root != self.root).then(|| root.to_owned())
    }

    /// What names the repository, whichever work tree this is.
    pub(crate) fn identity(&self) -> PathBuf {
        self.common_dir().unwrap_or_else(|| self.root.clone())
    }

    /// A path in this work tree's state. It may not exist yet: `files::write_private` makes it.
    pub(crate) fn state(&self, item: &state::PerProject) -> io::Result<PathBuf> {
        Ok(item.path_in(&state::project_folder(&self.location())?))
    }

    pub(crate) fn location(&self) -> state::Location<'_> {
        state::Location {
            root: &self.root,
            git_dir: self.git_dir.as_deref(),
        }
    }

    /// Notes where the work tree is, so that its state can follow a move.
    pub(crate) fn record_location(&self) -> io::Result<()> {
        state::record_location(&self.location(), &self.identity())
    }

    /// Whether a merge, rebase or cherry-pick has stopped half-way.
    pub(crate) fn is_merging(&self) -> bool {
        // git leaves `REBASE_HEAD` behind, and with reftable `CHERRY_PICK_HEAD` is no file.
        let signs = [
            "MERGE_HEAD",
            "MERGE_MSG",
            "SQUASH_MSG",
            "rebase-merge",
            "rebase-apply",
        ];
        self.git_dir
            .iter()
            .any(|folder| signs.iter().any(|sign| folder.join(sign).exists()))
    }

    /// `folder` and those above it, as far as the root.
    pub(crate) fn upward<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        folder
            .ancestors()
            .take_while(|above| above.starts_with(&self.root))
    }

    /// A path below the root, with forward slashes, or `None` if it lies outside.
    pub(crate) fn relative(&self, path: &Path) -> Option<String> {
        paths::relative(path, &self.root)
    }

    /// The name by which findings and the journal know a path: relative if it can be, else
    /// absolute.
    pub(crate) fn name(&self, path: &Path) -> String {
        self.relative(path).unwrap_or_else(|| paths::slashed(path))
    }

    /// Whether a regular file has this name. A link or a pipe does not count.
    pub(crate) fn has_file(&self, name: &str) -> bool {
        self.path(name)
            .symlink_metadata()
            .is_ok_and(|found| found.is_file())
    }

    /// The path that a [`name`](Self::name) stands for.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root
            .join(paths::from_slashed(name))
            .components()
            .collect()
    }
}

fn cannot_list(error: io::Error) -> Broken {
    if error.kind() != io::ErrorKind::FileTooLarge {
        return error.into();
    }
    Broken::new(
        BrokenKind::OverLimit,
        format!("{error}, and is no git repository"),
        "Work in the project's own folder, or run `git init` there.",
    )
}

fn git_dir(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    match dot_git.join("HEAD").symlink_metadata() {
        Ok(_) => Some(dot_git),
        Err(error) if error.kind() == io::ErrorKind::NotFound && !cfg!(windows) => None,
        Err(_) => {
            // git, too, takes a `.git` that it cannot read for no repository.
            let pointer = files::read_text(&dot_git).ok()??;
            Some(paths::normalize(
                &root.join(pointer.strip_prefix("gitdir:")?.trim()),
            ))
        }
    }
}

/// A project outside git with these files, which lasts as long as the folder that comes with it.
#[cfg(test)]
pub(crate) fn scratch(contents: &[(&str, &str)]) -> (tempfile::TempDir, Project) {
    let folder = tempfile::tempdir().unwrap();
    let project = Project {
        root: paths::real(folder.path()),
        git_dir: None,
    };
    for (name, text) in contents {
        files::write_private(&project.path(name), text).unwrap();
    }
    (folder, project)
}
