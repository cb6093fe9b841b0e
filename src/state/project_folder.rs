//! Which folder in state belongs to a work tree, also after the work tree was moved or renamed.
//!
//! The folder is named after the work tree's path, so that an event finds it with no search. Only
//! when there is none is a folder looked for whose work tree has gone, and was this one.

use std::io;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use super::{LOCATION, PROJECTS};
use crate::base::{digest, files, paths, store};

/// How much of the work tree's own name its folder's name shows.
const NAME_LENGTH: usize = 16;
/// The first line of a reflog is far shorter.
const REFLOG_START: u64 = 1024;

/// A work tree, as far as its state needs to know it.
pub(crate) struct Location<'a> {
    pub root: &'a Path,
    pub git_dir: Option<&'a Path>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Recorded {
    /// As [`paths::slashed`] gives it.
    root: String,
    /// What named the repository when this was written.
    identity: String,
    /// Stays the same through a move within one disk, and no copy has it.
    folder_mark: Option<String>,
    /// Stays the same through any move, but a copy has it too.
    repository_mark: Option<String>,
    /// What named the repository before it was first moved, if it is surely the same one.
    former_identity: Option<String>,
}

/// The work tree's folder in state. It may not exist yet.
pub(crate) fn project_folder(location: &Location) -> io::Result<PathBuf> {
    let name: String = location
        .root
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .take(NAME_LENGTH)
        .collect();
    let digest = digest::of(location.root.as_os_str().as_encoded_bytes());
    let projects = PROJECTS.path()?;
    let folder = projects.join(format!("{name}-{digest}"));
    if !folder.exists()
        && let Some(former) = former_folder(&projects, location)
    {
        match fs_err::rename(former, &folder) {
            // A parallel event has just done the same.
            Err(_) if folder.exists() => {}
            moved => moved?,
        }
    }
    Ok(folder)
}

/// Notes where the work tree is. `identity` is what names its repository.
pub(crate) fn record_location(location: &Location, identity: &Path) -> io::Result<()> {
    let folder = project_folder(location)?;
    let earlier = Recorded::load(&folder);
    let identity = paths::slashed(identity);
    let now = Recorded {
        root: paths::slashed(location.root),
        folder_mark: folder_mark(location.root),
        repository_mark: repository_mark(location),
        former_identity: earlier
            .as_ref()
            .and_then(|earlier| earlier.first_identity(location))
            .filter(|former| *former != identity),
        identity,
    };
    if earlier.as_ref() == Some(&now) {
        return Ok(());
    }
    store::save(&LOCATION.path_in(&folder), &now)
}

/// What named this very repository before it was moved, if it was.
pub(crate) fn former_identity(location: &Location) -> Option<PathBuf> {
    // With no folder for state there is no record either.
    let recorded = Recorded::load(&project_folder(location).ok()?)?;
    Some(paths::from_slashed(&recorded.first_identity(location)?))
}

impl Recorded {
    /// A record that is lost is written again at the next prompt.
    pub(super) fn load(project_folder: &Path) -> Option<Self> {
        store::load(&LOCATION.path_in(project_folder)).cached()
    }

    /// A work tree that cannot be looked at, as on a share that is down, is not known to be gone.
    pub(super) fn work_tree_is_gone(&self) -> bool {
        matches!(paths::from_slashed(&self.root).try_exists(), Ok(false))
    }

    fn is_same_folder(&self, location: &Location) -> bool {
        self.folder_mark.is_some() && self.folder_mark == folder_mark(location.root)
    }

    fn first_identity(&self, location: &Location) -> Option<String> {
        if !self.is_same_folder(location) {
            return None;
        }
        let has_moved = self.root != paths::slashed(location.root);
        match &self.former_identity {
            None if has_moved => Some(self.identity.clone()),
            former => former.clone(),
        }
    }
}

fn former_folder(projects: &Path, location: &Location) -> Option<PathBuf> {
    let repository_mark = repository_mark(location);
    // What cannot be listed cannot be taken over, and the work tree starts afresh.
    let folders = std::fs::read_dir(projects).ok()?.flatten();
    folders.map(|entry| entry.path()).find(|folder| {
        Recorded::load(folder).is_some_and(|recorded| {
            let is_same_repository =
                repository_mark.is_some() && recorded.repository_mark == repository_mark;
            (is_same_repository || recorded.is_same_folder(location))
                && recorded.work_tree_is_gone()
        })
    })
}

/// `None` on a disk that does not say when a folder was made, since inodes are used again.
fn folder_mark(root: &Path) -> Option<String> {
    // A folder that cannot be looked at has no mark, and is taken for no other.
    let metadata = root.metadata().ok()?;
    let made = metadata.created().ok()?.duration_since(UNIX_EPOCH).ok()?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let inode = 0;
    Some(format!("{inode}-{}", made.as_nanos()))
}

/// The reflog's first line says who made the clone or its first commit, and when.
fn repository_mark(location: &Location) -> Option<String> {
    let reflog = location.git_dir?.join("logs/HEAD");
    // As for a folder: with no mark it is taken for no other.
    let start = files::read_start(&reflog, REFLOG_START).ok()??;
    let first_line = start.split(|&byte| byte == b'\n').next()?;
    (!first_line.is_empty()).then(|| digest::of(first_line))
}
