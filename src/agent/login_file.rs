//! Lending the user's login file to a client that runs in a home of its own.
//!
//! A client may refresh its token, which spends the old one, so what it writes has to reach the
//! user's file. A symbolic link does that. Windows may not allow one, and Codex will not write to a
//! file that has a hard link, so there the file is copied, and copied back.

use std::io;
#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
use std::path::{Path, PathBuf};

use crate::base::files;

/// A copy that goes back when this is dropped.
pub(crate) struct LoginFile {
    original: PathBuf,
    copy: PathBuf,
    lent: Vec<u8>,
}

/// Makes `original` appear at `place`.
pub(crate) fn lend(original: &Path, place: &Path) -> io::Result<Option<LoginFile>> {
    match symlink(std::path::absolute(original)?, place) {
        Ok(()) => Ok(None),
        Err(_) => LoginFile::by_copy(original, place).map(Some),
    }
}

impl LoginFile {
    fn by_copy(original: &Path, place: &Path) -> io::Result<Self> {
        let lent = files::read(original)?.unwrap_or_default();
        files::write_private(place, &lent)?;
        Ok(Self {
            original: original.into(),
            copy: place.into(),
            lent,
        })
    }

    /// If the user's own client has changed the file meanwhile, theirs is kept.
    fn give_back(&self) -> io::Result<()> {
        let now = fs_err::read(&self.copy)?;
        let whole = serde_json::from_slice::<serde::de::IgnoredAny>(&now).is_ok();
        if whole && now != self.lent && fs_err::read(&self.original)? == self.lent {
            files::write_atomic(&self.original, now)?;
        }
        Ok(())
    }
}

impl Drop for LoginFile {
    fn drop(&mut self) {
        // The run's answer stands either way. At worst the next run says that it is not logged in.
        let _ = self.give_back();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refreshed_login_goes_back_unless_it_is_damaged_or_the_user_has_a_newer_one() {
        for (childs, users, expected) in [
            ("[2]", "[1]", "[2]"),
            ("[2]", "[3]", "[3]"),
            ("[2", "[1]", "[1]"),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let original = folder.path().join("original");
            let place = folder.path().join("place");
            fs_err::write(&original, "[1]").unwrap();
            let loan = LoginFile::by_copy(&original, &place).unwrap();
            fs_err::write(&place, childs).unwrap();
            fs_err::write(&original, users).unwrap();
            drop(loan);
            assert_eq!(fs_err::read_to_string(&original).unwrap(), expected);
        }
    }
}
