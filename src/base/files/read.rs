//! Reading a file that may be anything: a pipe, a device, or far too large.

use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::path::Path;

use super::{about, is_absent};
use crate::base::text;

/// The largest file that is read whole.
pub(crate) const READ_LIMIT: u64 = 64 << 20;

/// Opens a regular file, or gives `None` if there is no such file. Anything else is an error,
/// since a pipe would keep its reader waiting and a device may have no end.
pub(crate) fn open(path: &Path) -> io::Result<Option<File>> {
    let mut options = OpenOptions::new();
    options.read(true);
    // Without this, opening a pipe waits for a writer. It changes nothing for a regular file.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
    let file = match options.open(path) {
        Ok(file) => file,
        Err(error) if is_absent(&error) => return Ok(None),
        Err(error) => return Err(about(path, &error)),
    };
    if !file.metadata()?.is_file() {
        let message = format!("`{}` is not a regular file", path.display());
        return Err(io::Error::new(io::ErrorKind::InvalidData, message));
    }
    Ok(Some(file))
}

/// A file's bytes, or `None` if there is no such file. See [`open`] and [`READ_LIMIT`].
pub(crate) fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    read_within(path, READ_LIMIT)
}

/// [`read`], with another limit. A larger file is an error of the kind `FileTooLarge`.
pub(crate) fn read_within(path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let Some(file) = open(path)? else {
        return Ok(None);
    };
    let size = file.metadata()?.len();
    if size > limit {
        return Err(too_large(path, limit));
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    // The file may still be growing.
    file.take(limit + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| about(path, &error))?;
    if bytes.len() as u64 > limit {
        return Err(too_large(path, limit));
    }
    Ok(Some(bytes))
}

/// At most the first `length` bytes of a file, or `None` if there is no such file.
pub(crate) fn read_start(path: &Path, length: u64) -> io::Result<Option<Vec<u8>>> {
    let Some(file) = open(path)? else {
        return Ok(None);
    };
    let mut bytes = Vec::new();
    file.take(length)
        .read_to_end(&mut bytes)
        .map_err(|error| about(path, &error))?;
    Ok(Some(bytes))
}

/// A file's text, for looking at: see [`text::decode`]. `None` if there is no such file.
pub(crate) fn read_text(path: &Path) -> io::Result<Option<String>> {
    Ok(read(path)?.map(|bytes| text::decode(&bytes).into_owned()))
}

/// [`read_text`], for text that is passed on: what does not decode is an error, and not garbled.
pub(crate) fn read_text_strictly(path: &Path) -> io::Result<Option<String>> {
    let Some(bytes) = read(path)? else {
        return Ok(None);
    };
    let (_, _, had_errors) = encoding_rs::UTF_8.decode(&bytes);
    if had_errors {
        return Err(not_utf8(path));
    }
    Ok(Some(text::decode(&bytes).into_owned()))
}

/// A file's exact text, byte-order mark and all, for whatever is written back: a lossy reading
/// would destroy what it could not decode. `None` if there is no such file.
pub(crate) fn read_utf8(path: &Path) -> io::Result<Option<String>> {
    let Some(bytes) = read(path)? else {
        return Ok(None);
    };
    String::from_utf8(bytes)
        .map(Some)
        .map_err(|_| not_utf8(path))
}

fn not_utf8(path: &Path) -> io::Error {
    let message = format!("`{}` is not UTF-8 text: save it as UTF-8", path.display());
    io::Error::new(io::ErrorKind::InvalidData, message)
}

fn too_large(path: &Path, limit: u64) -> io::Error {
    let message = format!("`{}` is larger than {}", path.display(), text::size(limit));
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_past_the_limit_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(READ_LIMIT + 1).unwrap();
        let error = read(file.path()).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::FileTooLarge);
        assert_eq!(read_start(file.path(), 2).unwrap().unwrap(), [0, 0]);
    }

    #[test]
    fn text_to_be_written_back_is_exact_or_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "\u{feff}a\r\n").unwrap();
        assert_eq!(read_utf8(file.path()).unwrap().unwrap(), "\u{feff}a\r\n");
        std::fs::write(&file, b"caf\xe9").unwrap();
        assert!(read_utf8(file.path()).is_err());
    }

    #[cfg(unix)]
    #[test]
    fn pipes_and_devices_are_refused() {
        let folder = tempfile::tempdir().unwrap();
        let pipe = folder.path().join("pipe");
        let made = std::process::Command::new("mkfifo").arg(&pipe).status();
        assert!(made.unwrap().success());
        assert!(read(&pipe).is_err());
        assert!(read(Path::new("/dev/zero")).is_err());
    }
}
