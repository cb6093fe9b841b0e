//! Reading and writing files so that a crash loses nothing and state stays private.

mod lock;
mod private;
mod read;
mod stamp;
mod write;

use std::io;
use std::path::Path;
use std::time::Duration;

pub(crate) use self::lock::{lock, lock_before, try_lock};
pub(crate) use self::private::{create_private_dir, open_private, private_temp_folder};
pub(crate) use self::read::{
    READ_LIMIT, open, read, read_start, read_text, read_text_strictly, read_utf8, read_within,
};
pub(crate) use self::stamp::Stamp;
pub(crate) use self::write::{
    mode, overwrite_private, remove_drafts_of, replace_with_file, replace_with_link, write_atomic,
    write_private,
};

/// Whether an error says only that there is no such file.
pub(crate) fn is_absent(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}

/// Whether a plain file is at this path, or something that cannot be looked at. A check that
/// then reads it reports why it cannot, where leaving it out would pass it in silence.
pub(crate) fn may_be_file(path: &Path) -> bool {
    match path.symlink_metadata() {
        Ok(found) => found.is_file(),
        Err(error) => !is_absent(&error),
    }
}

/// Makes `link` lead to a folder. On Windows it is a junction, which needs no privilege, unlike a
/// symbolic link.
pub(crate) fn link_folder(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return fs_err::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    junction::create(target, link).map_err(|error| about(link, &error))
}

/// Removes a file that may already be gone.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match fs_err::remove_file(path) {
        Err(error) if is_absent(&error) => Ok(()),
        result => result,
    }
}

/// Removes whatever is at a path, if anything is. A link goes, and not what it leads to.
pub(crate) fn remove_all(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs_err::remove_dir_all(path),
        // On Windows a link to a folder is removed as an empty folder is.
        Ok(found) if cfg!(windows) && found.is_symlink() => {
            fs_err::remove_file(path).or_else(|_| fs_err::remove_dir(path))
        }
        Ok(_) => remove(path),
        Err(error) if is_absent(&error) => Ok(()),
        Err(error) => Err(about(path, &error)),
    }
}

/// Whether something was last written more than `age` ago. What cannot be looked at, or has a time
/// that lies ahead, is not known to be.
pub(crate) fn is_older(path: &Path, age: Duration) -> bool {
    let written = path.symlink_metadata().and_then(|found| found.modified());
    written.is_ok_and(|written| written.elapsed().is_ok_and(|elapsed| elapsed > age))
}

/// Clears a folder of caches of the entries untouched for `age`.
pub(crate) fn expire(folder: &Path, age: Duration) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if is_older(&entry.path(), age) {
            // What will not go is tried again next time.
            let _ = remove_all(&entry.path());
        }
    }
}

fn about(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("`{}`: {error}", path.display()))
}
