//! Files and folders that only their owner can read.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;

use tempfile::TempDir;

use super::{about, is_absent};

/// Opens a file of hookd's state, making it and its folders if need be.
pub(crate) fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    for_owner(options).create(true);
    // Opening a pipe that has taken the file's place would otherwise wait for ever.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(options, libc::O_NONBLOCK);
    in_private_dir(path.parent().unwrap_or(path), || options.open(path))
        .map_err(|error| about(path, &error))
}

/// Makes a folder of hookd's state, and those above it.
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
            .and_then(|()| crate::base::owner::restrict_folder(top));
    }
    builder.create(path).map_err(|error| about(path, &error))
}

/// A folder in the system's temp folder, which goes when it is dropped.
pub(crate) fn private_temp_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("hookd-");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.tempdir()
}

/// On Windows a file takes its folder's access list.
pub(super) fn for_owner(options: &mut OpenOptions) -> &mut OpenOptions {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    options
}

/// Tries first, since the folder is nearly always there.
pub(super) fn in_private_dir<T>(
    folder: &Path,
    attempt: impl Fn() -> io::Result<T>,
) -> io::Result<T> {
    match attempt() {
        Err(error) if is_absent(&error) => {
            create_private_dir(folder)?;
            attempt()
        }
        result => result,
    }
}
