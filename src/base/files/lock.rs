//! Sole use of something among parallel hookds. Dropping the handle, or dying, gives it back.

use std::fs::{File, OpenOptions, TryLockError};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use super::{about, open_private};

/// For a lock that is held only while a small file is rewritten. A holder that takes longer has
/// been suspended, and must not hold up every other session.
const USUAL_PATIENCE: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// Waits for a lock that is only ever held briefly.
pub(crate) fn lock(path: &Path) -> io::Result<File> {
    lock_before(path, Some(Instant::now() + USUAL_PATIENCE))?.ok_or_else(|| {
        let message = format!("another hookd does not let go of `{}`", path.display());
        io::Error::new(io::ErrorKind::TimedOut, message)
    })
}

/// The lock, or `None` if another process holds it.
pub(crate) fn try_lock(path: &Path) -> io::Result<Option<File>> {
    let file = open(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(about(path, &error)),
    }
}

/// The lock, or `None` if another process still holds it at the deadline.
pub(crate) fn lock_before(path: &Path, deadline: Option<Instant>) -> io::Result<Option<File>> {
    // Most holders are done in a moment, and some run a test suite.
    let mut pause = Duration::from_micros(200);
    loop {
        match try_lock(path)? {
            None if deadline.is_none_or(|deadline| Instant::now() < deadline) => {
                std::thread::sleep(pause);
            }
            result => return Ok(result),
        }
        pause = (pause * 3 / 2).min(LONGEST_PAUSE);
    }
}

fn open(path: &Path) -> io::Result<File> {
    open_private(path, OpenOptions::new().read(true).write(true))
}
