//! Reading and writing files so that a crash loses nothing and state stays private.

mod read;

use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

pub(crate) use self::read::{
    open, read, read_start, read_text, read_text_strictly, read_utf8, read_within,
};
use super::{digest, paths};

/// How the name of a file that is still being written begins.
const DRAFT: &str = ".hookd-";

/// Whether an error says only that there is no such file.
pub(crate) fn is_absent(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}

/// Replaces a user's file in one step. A link stays a link, and the file keeps its mode.
pub(crate) fn write_atomic(path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    let target = file_behind(path)?;
    let folder = target.parent().unwrap_or(&target);
    fs_err::create_dir_all(folder)?;
    let prefix = draft_prefix(&target);
    remove_abandoned_drafts(folder, &prefix);
    let mut file =
        draft(folder, &prefix, &OpenOptions::new()).map_err(|error| about(&target, &error))?;
    // The lock shows that its writer is alive. Where files cannot be locked, no draft is removed.
    let _ = file.as_file().try_lock();
    file.write_all(bytes.as_ref())
        .map_err(|error| about(&target, &error))?;
    if let Ok(old) = target.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().sync_all()?;
    put_in_place(file, &target)
}

/// Removes what a [`write_atomic`] that was killed left beside a file. It only tidies up, so it has
/// no error.
pub(crate) fn remove_drafts_of(path: &Path) {
    if let Ok(target) = file_behind(path) {
        remove_abandoned_drafts(target.parent().unwrap_or(&target), &draft_prefix(&target));
    }
}

fn file_behind(path: &Path) -> io::Result<std::path::PathBuf> {
    let link = fs_err::read_link(path).map(|target| path.with_file_name("").join(target));
    Ok(paths::real(&std::path::absolute(
        link.as_deref().unwrap_or(path),
    )?))
}

/// A draft is named after its file, so that the next write finds one that a kill left behind.
fn draft_prefix(file: &Path) -> String {
    format!(
        "{DRAFT}{}-",
        digest::of(file.as_os_str().as_encoded_bytes())
    )
}

/// Replaces a file of hookd's state in one step. Only its owner can read it.
pub(crate) fn write_private(path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut options = OpenOptions::new();
    let options = for_owner(&mut options);
    let mut file = in_private_dir(folder, || draft(folder, DRAFT, options))
        .map_err(|error| about(path, &error))?;
    file.write_all(bytes.as_ref())?;
    put_in_place(file, path)
}

/// A new file that goes again unless it is put in place. std opens and moves it, since std copes
/// with Windows' long paths.
fn draft(folder: &Path, prefix: &str, options: &OpenOptions) -> io::Result<NamedTempFile> {
    let create = |path: &Path| options.clone().write(true).create_new(true).open(path);
    tempfile::Builder::new()
        .prefix(prefix)
        .make_in(folder, create)
}

/// Only tidies up, so a draft that will not go is left for the next write.
fn remove_abandoned_drafts(folder: &Path, prefix: &str) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        if entry
            .file_name()
            .as_encoded_bytes()
            .starts_with(prefix.as_bytes())
            && let Ok(Some(file)) = open(&path)
            && file.try_lock().is_ok()
        {
            let _ = std::fs::remove_file(path);
        }
    }
}

fn put_in_place(draft: NamedTempFile, path: &Path) -> io::Result<()> {
    const SHARING_VIOLATION: i32 = 32;
    // Windows refuses while a reader or a virus scanner has either file open, which is over in a
    // moment.
    let is_busy = |error: &io::Error| {
        cfg!(windows)
            && (error.kind() == io::ErrorKind::PermissionDenied
                || error.raw_os_error() == Some(SHARING_VIOLATION))
    };
    let mut draft = draft.into_temp_path();
    let mut pause = Duration::from_millis(1);
    while let Err(error) = std::fs::rename(&draft, path) {
        if !is_busy(&error) || pause > Duration::from_millis(300) {
            return Err(about(path, &error));
        }
        std::thread::sleep(pause);
        pause = pause * 5 / 4;
    }
    draft.disable_cleanup(true);
    Ok(())
}

/// On Windows a file takes its folder's access list.
fn for_owner(options: &mut OpenOptions) -> &mut OpenOptions {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    options
}

/// Opens a file of hookd's state, making it and its folders, for the owner alone, if need be.
pub(crate) fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    for_owner(options).create(true);
    in_private_dir(path.parent().unwrap_or(path), || options.open(path))
        .map_err(|error| about(path, &error))
}

/// Makes a folder of hookd's state, and those above it, for the owner alone.
pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true);
    #[cfg(windows)]
    if let Some(top) = path
        .ancestors()
        .take_while(|folder| !folder.exists())
        .last()
    {
        // A disk that keeps no access lists refuses, and state has to work there too.
        let _ = builder
            .create(top)
            .and_then(|()| super::owner::restrict_folder(top));
    }
    builder.create(path).map_err(|error| about(path, &error))
}

/// Makes `link` lead to a folder. On Windows it is a junction, which needs no privilege, unlike a
/// symbolic link.
pub(crate) fn link_folder(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return fs_err::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    junction::create(target, link).map_err(|error| about(link, &error))
}

/// Tries first, since the folder is nearly always there.
fn in_private_dir<T>(folder: &Path, attempt: impl Fn() -> io::Result<T>) -> io::Result<T> {
    attempt().or_else(|error| {
        if !is_absent(&error) {
            return Err(error);
        }
        create_private_dir(folder)?;
        attempt()
    })
}

/// Waits for sole use of a lock file. Dropping the handle, or dying, gives it back.
pub(crate) fn lock(path: &Path) -> io::Result<File> {
    let file = open_private(path, OpenOptions::new().read(true).write(true))?;
    file.lock().map_err(|error| about(path, &error))?;
    Ok(file)
}

/// [`lock`], or `None` if another process holds it.
pub(crate) fn try_lock(path: &Path) -> io::Result<Option<File>> {
    let file = open_private(path, OpenOptions::new().read(true).write(true))?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(std::fs::TryLockError::WouldBlock) => Ok(None),
        Err(std::fs::TryLockError::Error(error)) => Err(about(path, &error)),
    }
}

/// [`lock`], or `None` if another process still holds it at the deadline.
pub(crate) fn lock_before(
    path: &Path,
    deadline: Option<std::time::Instant>,
) -> io::Result<Option<File>> {
    let Some(deadline) = deadline else {
        return lock(path).map(Some);
    };
    // Most holders are done in a moment, and some run a test suite.
    let mut pause = Duration::from_micros(200);
    loop {
        match try_lock(path)? {
            None if std::time::Instant::now() < deadline => std::thread::sleep(pause),
            result => return Ok(result),
        }
        pause = (pause * 3 / 2).min(Duration::from_millis(50));
    }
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
        // On Windows a link to a folder is removed as a folder is.
        Ok(found) if found.is_dir() || (found.is_symlink() && path.is_dir()) => {
            fs_err::remove_dir_all(path)
        }
        Ok(found) if cfg!(windows) && found.is_symlink() => {
            fs_err::remove_file(path).or_else(|_| fs_err::remove_dir(path))
        }
        Ok(_) => remove(path),
        Err(error) if is_absent(&error) => Ok(()),
        Err(error) => Err(about(path, &error)),
    }
}

/// Clears a folder of caches of the entries untouched for `age`. What will not go is tried again
/// next time.
pub(crate) fn expire(folder: &Path, age: Duration) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let Ok(metadata) = entry.metadata() else {
            continue;
        };
        if metadata
            .modified()
            .is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age))
        {
            let remove = if metadata.is_dir() {
                std::fs::remove_dir_all
            } else {
                std::fs::remove_file
            };
            let _ = remove(entry.path());
        }
    }
}

fn about(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("`{}`: {error}", path.display()))
}

/// What changes whenever a file does, and costs no read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub size: u64,
    /// Nanoseconds since the epoch. On Unix this is the inode's time, which a copy or a move
    /// cannot set back.
    pub changed: u64,
}

impl Stamp {
    /// The stamp of the file that a path leads to, or `None` if there is none.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::from)
    }
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        let nanos = |time: SystemTime| {
            time.duration_since(UNIX_EPOCH)
                .map_or(0, |since| since.as_nanos() as u64)
        };
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            let whole = Duration::from_secs(metadata.ctime().unsigned_abs());
            nanos(UNIX_EPOCH + whole + Duration::from_nanos(metadata.ctime_nsec().unsigned_abs()))
        };
        #[cfg(not(unix))]
        let changed = metadata
            .modified()
            .map_or(0, nanos)
            .max(metadata.created().map_or(0, nanos));
        Self {
            size: metadata.len(),
            changed,
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn mode(path: &Path) -> u32 {
        path.metadata().unwrap().permissions().mode() & 0o777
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
        assert_eq!(read_text(&file).unwrap().unwrap().as_str(), "new");
        assert_eq!(mode(&file), 0o750);
    }

    #[test]
    fn state_is_for_its_owner_alone() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("a/b/file");
        write_private(&file, "x").unwrap();
        assert_eq!(mode(&folder.path().join("a")), 0o700);
        assert_eq!(mode(&file), 0o600);
    }
}
