//! Which project a path belongs to, and where its state lives. Every event asks, so no git is
//! started.

use std::io;
use std::path::{Path, PathBuf};

use crate::base::{digest, dirs, files, paths};
use crate::git::Git;
use crate::outcome::{Broken, BrokenKind};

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
        let in_git = path
            .ancestors()
            .find_map(|root| Some((root, Some(git_dir(root)?))));
        let (root, git_dir) = in_git.or_else(|| {
            Some((
                path.ancestors().find(|root| root.join(".hookd").is_dir())?,
                None,
            ))
        })?;
        Some(Self {
            root: root.to_owned(),
            git_dir,
        })
    }

    pub(crate) fn git(&self) -> Option<Git> {
        self.git_dir.as_ref().map(|_| Git::new(&self.root))
    }

    /// The names of the project's files, sorted: those that git tracks or could. Outside git, those
    /// that are not in dot folders or among the usual dependencies and build output.
    pub(crate) fn files(&self) -> Result<Vec<String>, Broken> {
        const MOST: usize = 50_000;
        const SKIPPED: [&str; 6] = [
            "node_modules",
            "target",
            "dist",
            "build",
            "venv",
            "__pycache__",
        ];
        if let Some(git) = self.git() {
            return git.files();
        }
        let mut found = Vec::new();
        let mut folders = vec![String::new()];
        while let Some(folder) = folders.pop() {
            for entry in fs_err::read_dir(self.path(&folder))? {
                let entry = entry?;
                let name = entry.file_name().to_string_lossy().into_owned();
                if !entry.file_type()?.is_dir() {
                    found.push(paths::join(&folder, &name));
                } else if !name.starts_with('.') && !SKIPPED.contains(&name.as_str()) {
                    folders.push(paths::join(&folder, &name));
                }
            }
            if found.len() > MOST {
                let cause = format!(
                    "`{}` is no git repository, and holds over {MOST} files",
                    self.root.display()
                );
                return Err(Broken::new(
                    BrokenKind::OverLimit,
                    cause,
                    "Work in the project's own folder, or run `git init` there.",
                ));
            }
        }
        found.sort_unstable();
        Ok(found)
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

    /// What names the repository, whichever work tree this is.
    pub(crate) fn identity(&self) -> PathBuf {
        self.common_dir().unwrap_or_else(|| self.root.clone())
    }

    /// This work tree's folder in hookd's state. It may not exist yet: `files::write_private` makes
    /// it.
    pub(crate) fn state(&self) -> io::Result<PathBuf> {
        let name = self.root.file_name().unwrap_or_default().to_string_lossy();
        let name: String = name
            .chars()
            .filter(char::is_ascii_alphanumeric)
            .take(16)
            .collect();
        let digest = digest::of(self.root.as_os_str().as_encoded_bytes());
        Ok(dirs::require_state()?
            .join("projects")
            .join(format!("{name}-{digest}")))
    }

    /// Whether a merge, rebase or cherry-pick has stopped half-way.
    pub(crate) fn is_merging(&self) -> bool {
        let signs = [
            "MERGE_HEAD",
            "CHERRY_PICK_HEAD",
            "REBASE_HEAD",
            "SQUASH_MSG",
        ];
        self.git_dir
            .iter()
            .any(|folder| signs.iter().any(|sign| folder.join(sign).exists()))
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

    /// The path that a [`name`](Self::name) stands for.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.join(name).components().collect()
    }
}

fn git_dir(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    match dot_git.join("HEAD").symlink_metadata() {
        Ok(_) => Some(dot_git),
        Err(error) if error.kind() == io::ErrorKind::NotFound && !cfg!(windows) => None,
        Err(_) => {
            let pointer = std::fs::read_to_string(&dot_git).ok()?;
            Some(paths::normalize(
                &root.join(pointer.strip_prefix("gitdir:")?.trim()),
            ))
        }
    }
}
