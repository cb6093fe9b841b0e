//! From a program's name to its file. Windows adds only `.exe` by itself, so names are resolved
//! here, PATHEXT and all.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::base::env;

/// The program of this name in one of `first`, else on PATH. A name with a slash is a path from
/// `cwd`.
pub fn find(name: impl AsRef<OsStr>, first: &[PathBuf], cwd: &Path) -> Option<PathBuf> {
    super::platform::locate(
        name.as_ref(),
        &search_path(first, &[]).unwrap_or_default(),
        &std::path::absolute(cwd).ok()?,
    )
}

/// PATH between `first` and `last`. Relative entries are left out: they would run whatever the
/// current folder holds.
pub(crate) fn search_path(first: &[PathBuf], last: &[PathBuf]) -> Option<OsString> {
    let path = env::get_os("PATH").unwrap_or_default();
    let folders = first.iter().cloned().chain(std::env::split_paths(&path));
    let folders = folders.chain(last.iter().cloned());
    // A folder whose name holds the separator cannot be put on PATH.
    std::env::join_paths(
        folders.filter(|folder| folder.is_absolute() && std::env::join_paths([folder]).is_ok()),
    )
    .ok()
}
