//! Putting one file back as it was, in one step.

use std::io;
use std::path::Path;

use super::content::Version;
use crate::base::{files, paths};
use crate::project::Project;

/// Makes the path itself hold `version`, whatever file or link is there now. The caller has saved
/// that. Folders are made as needed, and those that a removal leaves empty go too.
pub(crate) fn restore(project: &Project, name: &str, version: &Version) -> io::Result<()> {
    let path = project.path(name);
    let folder = path.parent().unwrap_or(&path);
    if paths::real(folder) != folder {
        let message = format!("`{}` is now a link to another place", folder.display());
        return Err(io::Error::other(message));
    }
    // Where nothing can be looked at, the write below fails and says why.
    let is_folder = path.symlink_metadata().is_ok_and(|found| found.is_dir());
    match version {
        Version::Absent if is_folder => return Ok(()),
        Version::Absent => {
            files::remove_all(&path)?;
            remove_empty_folders(folder, &project.root);
            return Ok(());
        }
        // This fails unless the folder is empty.
        _ if is_folder => fs_err::remove_dir(&path)?,
        _ => {}
    }
    match version {
        Version::File { bytes, mode } => files::replace_with_file(&path, bytes, *mode),
        Version::Link { target } => files::replace_with_link(&path, &paths::from_slashed(target)),
        Version::Absent => Ok(()),
    }
}

fn remove_empty_folders(deepest: &Path, root: &Path) {
    for folder in deepest.ancestors() {
        // The first that still holds something ends the climb.
        if folder == root || !folder.starts_with(root) || std::fs::remove_dir(folder).is_err() {
            break;
        }
    }
}
