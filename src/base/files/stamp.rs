//! Telling that a file has changed without reading it.

use std::fs::Metadata;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::clock;

const NANOS_PER_MILLI: u64 = 1_000_000;
const NANOS_PER_SECOND: u64 = 1_000_000_000;
/// The clock that stamps files ticks every 1 to 16 ms, behind the one that tells the time.
const TICK_MILLIS: u64 = 20;
/// FAT keeps times to two seconds, and some other disks to one.
const COARSE_TICK_MILLIS: u64 = 2000;

/// What changes whenever a file does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub size: u64,
    /// Nanoseconds since the epoch. On Unix this is the inode's time, which a copy or a move cannot
    /// set back.
    pub changed: u64,
}

impl Stamp {
    /// The stamp of the file that a path leads to.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        // What cannot be looked at has none, which differs from any that it had.
        path.metadata().ok().as_ref().map(Self::from)
    }

    /// A digest that changes whenever one of these files does, or comes or goes.
    pub(crate) fn of_all<T: AsRef<Path>>(files: impl IntoIterator<Item = T>) -> String {
        crate::base::digest::of_all(files.into_iter().map(|path| {
            let path = path.as_ref();
            format!("{}{:?}", path.display(), Self::of(path))
        }))
    }

    /// [`Stamp::of`], but a link has its own.
    pub(crate) fn of_entry(path: &Path) -> Option<Self> {
        // As above.
        path.symlink_metadata().ok().as_ref().map(Self::from)
    }

    /// Whether the file surely last changed before a time, in milliseconds since the epoch.
    pub(crate) fn is_before(self, millis: u64) -> bool {
        let tick = if self.changed.is_multiple_of(NANOS_PER_SECOND) {
            COARSE_TICK_MILLIS
        } else {
            TICK_MILLIS
        };
        self.millis() + tick < millis
    }

    /// A file that was written just now could change again under the same stamp.
    pub(crate) fn is_settled(self) -> bool {
        self.is_before(clock::now())
    }

    /// Its time, in milliseconds since the epoch.
    pub(crate) fn millis(self) -> u64 {
        self.changed / NANOS_PER_MILLI
    }
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        Self {
            size: metadata.len(),
            changed: changed(metadata),
        }
    }
}

#[cfg(unix)]
fn changed(metadata: &Metadata) -> u64 {
    use std::os::unix::fs::MetadataExt;
    let seconds = metadata.ctime().unsigned_abs();
    seconds.saturating_mul(NANOS_PER_SECOND) + metadata.ctime_nsec().unsigned_abs()
}

/// A copy keeps its original's time of writing, and gets a new time of creation.
#[cfg(not(unix))]
fn changed(metadata: &Metadata) -> u64 {
    let times = [metadata.modified(), metadata.created()];
    // A time that the disk does not keep counts as none.
    let latest = times.into_iter().flatten().max();
    let since_epoch = latest.and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    since_epoch.map_or(0, |since| since.as_nanos() as u64)
}
