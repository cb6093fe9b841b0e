//! Replacing a file whole or not at all: a draft is written beside it, and then takes its place.

use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::{NamedTempFile, TempPath};

use super::private::{for_owner, in_private_dir};
use super::{about, open};
use crate::base::{digest, paths};

/// How the name of a file that is still being written begins.
const DRAFT: &str = ".hookd-";
/// Windows' error for a file that another program has open.
const SHARING_VIOLATION: i32 = 32;
/// The pauses between tries grow to this, which comes to about a second and a half in all.
const LONGEST_PAUSE: Duration = Duration::from_millis(300);

/// Replaces a user's file. A link stays a link, and the file keeps its mode.
pub(crate) fn write_atomic(path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    let target = file_behind(path)?;
    // A file that is not there yet gets the usual mode.
    let kept_mode = target.metadata().ok().as_ref().map(mode);
    replace(&target, bytes.as_ref(), kept_mode)
}

/// Makes the path itself a file with this [`mode`], even where a link is now.
pub(crate) fn replace_with_file(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    replace(path, bytes, Some(mode))
}

/// Makes the path itself a link.
pub(crate) fn replace_with_link(path: &Path, target: &Path) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let prefix = prepare_folder(folder, path)?;
    let draft = tempfile::Builder::new()
        .prefix(&prefix)
        .make_in(folder, |draft| make_link(target, draft))
        .map_err(|error| about(path, &error))?;
    put_in_place(draft.into_temp_path(), path)
}

/// Replaces a file of hookd's state. Only its owner can read it.
pub(crate) fn write_private(path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut options = OpenOptions::new();
    let options = for_owner(&mut options);
    let mut file = in_private_dir(folder, || draft(folder, DRAFT, options))
        .map_err(|error| about(path, &error))?;
    file.write_all(bytes.as_ref())
        .map_err(|error| about(path, &error))?;
    put_in_place(file.into_temp_path(), path)
}

/// [`write_private`] at a third of the cost, but a kill may leave the file damaged, and a reader may
/// see half of it. It is for a short-lived file that is read and written under one lock.
pub(crate) fn overwrite_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut options = OpenOptions::new();
    // To empty it first would make ext4 write it out at once. Opened for reading too, a pipe does not block.
    for_owner(&mut options)
        .read(true)
        .write(true)
        .create(true)
        .truncate(false);
    let write = || {
        let mut file = in_private_dir(path.parent().unwrap_or(path), || options.open(path))?;
        file.set_len(bytes.len() as u64)?;
        file.write_all(bytes)
    };
    write().map_err(|error| about(path, &error))
}

/// A file's permissions as Unix numbers them. Windows has only "read-only".
pub(crate) fn mode(metadata: &Metadata) -> u32 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(metadata) & 0o7777;
    #[cfg(not(unix))]
    if metadata.permissions().readonly() {
        0o444
    } else {
        0o644
    }
}

fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    let mut permissions = file.metadata()?.permissions();
    #[cfg(unix)]
    std::os::unix::fs::PermissionsExt::set_mode(&mut permissions, mode);
    #[cfg(not(unix))]
    permissions.set_readonly(mode & 0o200 == 0);
    file.set_permissions(permissions)
}

fn replace(path: &Path, bytes: &[u8], mode: Option<u32>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let prefix = prepare_folder(folder, path)?;
    let write = || {
        let mut file = draft(folder, &prefix, &OpenOptions::new())?;
        // The lock shows that its writer is alive. Where files cannot be locked, no draft is removed.
        let _ = file.as_file().try_lock();
        // First, so that nobody can read a private file's draft.
        if let Some(mode) = mode {
            set_mode(file.as_file(), mode)?;
        }
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        Ok(file.into_temp_path())
    };
    put_in_place(write().map_err(|error| about(path, &error))?, path)
}

/// Removes what a [`write_atomic`] that was killed left beside a file. It only tidies up, so it has
/// no error.
pub(crate) fn remove_drafts_of(path: &Path) {
    if let Ok(target) = file_behind(path) {
        remove_abandoned_drafts(target.parent().unwrap_or(&target), &draft_prefix(&target));
    }
}

fn file_behind(path: &Path) -> io::Result<PathBuf> {
    let link = fs_err::read_link(path).map(|target| path.with_file_name("").join(target));
    let target = link.as_deref().unwrap_or(path);
    Ok(paths::real(&std::path::absolute(target)?))
}

/// Gives the prefix for this file's drafts.
fn prepare_folder(folder: &Path, path: &Path) -> io::Result<String> {
    fs_err::create_dir_all(folder)?;
    let prefix = draft_prefix(path);
    remove_abandoned_drafts(folder, &prefix);
    Ok(prefix)
}

/// A draft is named after its file, so that the next write finds one that a kill left behind.
fn draft_prefix(file: &Path) -> String {
    let name = digest::of(file.as_os_str().as_encoded_bytes());
    format!("{DRAFT}{name}-")
}

fn remove_abandoned_drafts(folder: &Path, prefix: &str) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        if name.as_encoded_bytes().starts_with(prefix.as_bytes()) && is_abandoned(&entry.path()) {
            // This only tidies up, so a draft that will not go is left for the next write.
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

/// Its writer holds a lock on a draft. One that cannot be opened or locked is left alone.
fn is_abandoned(draft: &Path) -> bool {
    draft.is_symlink() || matches!(open(draft), Ok(Some(file)) if file.try_lock().is_ok())
}

/// A new file that goes again unless it is put in place. std opens and moves it, since std copes
/// with Windows' long paths.
fn draft(folder: &Path, prefix: &str, options: &OpenOptions) -> io::Result<NamedTempFile> {
    let create = |path: &Path| options.clone().write(true).create_new(true).open(path);
    tempfile::Builder::new()
        .prefix(prefix)
        .make_in(folder, create)
}

fn make_link(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    {
        let target: std::path::PathBuf = target.components().collect();
        if link.with_file_name("").join(&target).is_dir() {
            std::os::windows::fs::symlink_dir(target, link)
        } else {
            std::os::windows::fs::symlink_file(target, link)
        }
    }
}

fn put_in_place(mut draft: TempPath, path: &Path) -> io::Result<()> {
    let mut pause = Duration::from_millis(1);
    while let Err(error) = std::fs::rename(&draft, path) {
        if !is_busy(&error) || pause > LONGEST_PAUSE {
            return Err(about(path, &error));
        }
        std::thread::sleep(pause);
        pause = pause * 5 / 4;
    }
    draft.disable_cleanup(true);
    Ok(())
}

/// Windows refuses while a reader or a virus scanner has either file open, which is over in a moment.
fn is_busy(error: &io::Error) -> bool {
    cfg!(windows)
        && (error.kind() == io::ErrorKind::PermissionDenied
            || error.raw_os_error() == Some(SHARING_VIOLATION))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn mode_of(path: &Path) -> u32 {
        mode(&path.metadata().unwrap())
    }

    #[test]
    fn an_atomic_write_keeps_the_link_and_the_mode() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("file");
        let link = folder.path().join("link");
        symlink("file", &link).unwrap();
        write_atomic(&link, "old").unwrap();
        std::fs::set_permissions(&file, PermissionsExt::from_mode(0o750)).unwrap();
        write_atomic(&link, "new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(std::fs::read_to_string(&file).unwrap(), "new");
        assert_eq!(mode_of(&file), 0o750);
    }

    #[test]
    fn the_next_write_removes_a_draft_that_a_kill_left() {
        let folder = tempfile::tempdir().unwrap();
        let folder = paths::real(folder.path());
        let file = folder.join("file");
        let prefix = prepare_folder(&folder, &file).unwrap();
        std::fs::write(folder.join(format!("{prefix}left")), "half").unwrap();
        write_atomic(&file, "whole").unwrap();
        assert_eq!(std::fs::read_dir(folder).unwrap().count(), 1);
    }

    #[test]
    fn state_is_for_its_owner_alone() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("a/b/file");
        write_private(&file, "x").unwrap();
        assert_eq!(mode_of(&folder.path().join("a")), 0o700);
        assert_eq!(mode_of(&file), 0o600);
    }
}
