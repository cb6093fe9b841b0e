//! The one walk through a folder's tree. Reaching its limit is an error, never a shorter list.

use std::io;
use std::path::Path;

pub(crate) use walkdir::DirEntry;
use walkdir::WalkDir;

use super::files;

/// Everything below `root`, each folder before what it holds. Links are listed and not followed.
///
/// An entry that `include` refuses is left out, with all that is below it. After `limit` entries
/// comes an error of the kind `FileTooLarge`.
pub(crate) fn below(
    root: &Path,
    limit: usize,
    include: impl FnMut(&DirEntry) -> bool,
) -> impl Iterator<Item = io::Result<DirEntry>> {
    walk(WalkDir::new(root), root, limit, include)
}

/// [`below`], but a link stands for what it leads to. One that leads nowhere, or back to a folder
/// above it, is left out.
pub(crate) fn through_links(
    root: &Path,
    limit: usize,
    include: impl FnMut(&DirEntry) -> bool,
) -> impl Iterator<Item = io::Result<DirEntry>> {
    walk(WalkDir::new(root).follow_links(true), root, limit, include)
}

fn walk(
    entries: WalkDir,
    root: &Path,
    limit: usize,
    include: impl FnMut(&DirEntry) -> bool,
) -> impl Iterator<Item = io::Result<DirEntry>> {
    entries
        .min_depth(1)
        .into_iter()
        .filter_entry(include)
        // What is deleted during the walk is simply no longer there.
        .filter(|entry| !entry.as_ref().is_err_and(has_vanished))
        .filter(|entry| {
            !entry
                .as_ref()
                .is_err_and(|error| error.loop_ancestor().is_some())
        })
        .take(limit.saturating_add(1))
        .enumerate()
        .map(move |(index, entry)| {
            if index == limit {
                let message = format!("`{}` holds over {limit} files", root.display());
                return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
            }
            Ok(entry?)
        })
}

fn has_vanished(error: &walkdir::Error) -> bool {
    error.io_error().is_some_and(files::is_absent)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_is_an_error_and_what_is_left_out_does_not_count() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["a/1", "a/2", "b/1"] {
            files::write_private(&folder.path().join(name), "").unwrap();
        }
        let all: io::Result<Vec<_>> = below(folder.path(), 4, |_| true).collect();
        assert_eq!(all.unwrap_err().kind(), io::ErrorKind::FileTooLarge);
        let without_a: io::Result<Vec<_>> =
            below(folder.path(), 2, |entry| entry.file_name() != "a").collect();
        assert_eq!(without_a.unwrap().len(), 2);
    }
}
