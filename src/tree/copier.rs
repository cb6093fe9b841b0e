//! Recording files as they are on the disk, within the caps.

use std::fs::Metadata;
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use super::content::{Content, NotKept};
use super::entry::{Standing, TreeEntry};
use super::store::Store;
use crate::base::files::{self, Stamp};
use crate::base::paths;
use crate::secret;

/// Copying stops after this long, well within the time that a host gives a prompt. The next
/// checkpoint goes on where this one left off.
const TIME_ALLOWED: Duration = Duration::from_secs(8);
/// No credential file is larger. Each is copied before every step, so a large one would be felt.
const LARGEST_CREDENTIAL: u64 = 1 << 20;

/// In bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Caps {
    pub file: u64,
    /// For all the files of one checkpoint.
    pub checkpoint: u64,
}

pub(crate) struct Copier<'a> {
    store: &'a Store,
    caps: Caps,
    deadline: Instant,
    /// The size of the files that have a copy.
    kept: u64,
    /// The size of those among them that had to be read.
    pub read: u64,
}

impl<'a> Copier<'a> {
    pub(crate) fn new(store: &'a Store, caps: Caps) -> Self {
        Self {
            store,
            caps,
            deadline: Instant::now() + TIME_ALLOWED,
            kept: 0,
            read: 0,
        }
    }

    /// Records a file as it is now. It is not read while it has the stamp of the `earlier` entry.
    pub(crate) fn entry(
        &mut self,
        name: &str,
        standing: Standing,
        earlier: Option<&TreeEntry>,
    ) -> TreeEntry {
        let path = self.store.project().path(name);
        let metadata = match path.symlink_metadata() {
            Ok(metadata) if !metadata.is_dir() => metadata,
            // A folder that may not be entered hides its files, and has not lost them.
            Err(error) if !files::is_absent(&error) => {
                return match earlier {
                    Some(earlier) => earlier.clone(),
                    None => TreeEntry::unstamped(NotKept::Failed, standing),
                };
            }
            _ => return TreeEntry::absent(standing),
        };
        let stamp = Stamp::from(&metadata);
        let content = match earlier {
            Some(earlier) if earlier.stamp == Some(stamp) && can_be_reused(&earlier.content) => {
                earlier.content.clone()
            }
            _ => self
                .copy(&path, &metadata)
                .unwrap_or_else(|reason| Content::NotKept { reason, stamp }),
        };
        if matches!(content, Content::Copy { .. }) {
            self.kept += stamp.size;
        }
        TreeEntry {
            content,
            stamp: stamp.is_settled().then_some(stamp),
            standing,
        }
    }

    /// A short-lived copy of a credential file, which the caller must [discard](Store::discard).
    /// `None` if it is not there, or is no small regular file.
    pub(crate) fn credential(&self, name: &str) -> io::Result<Option<Content>> {
        let path = self.store.project().path(name);
        let metadata = match path.symlink_metadata() {
            Ok(found) if found.is_file() && found.len() <= LARGEST_CREDENTIAL => found,
            _ => return Ok(None),
        };
        let Some(bytes) = files::read(&path)? else {
            return Ok(None);
        };
        Ok(Some(Content::Credential {
            copy: self.store.put_credential(&bytes)?,
            mode: files::mode(&metadata),
        }))
    }

    fn copy(&mut self, path: &Path, metadata: &Metadata) -> Result<Content, NotKept> {
        if metadata.is_symlink() {
            let target = path.read_link().map_err(|_| NotKept::Failed)?;
            let target = paths::slashed(&target);
            return Ok(Content::Link { target });
        }
        if !metadata.is_file() {
            return Err(NotKept::Special);
        }
        if secret::is_credential_path(path) {
            return Err(NotKept::Credential);
        }
        if metadata.len() > self.caps.file {
            return Err(NotKept::TooLarge);
        }
        if self.kept + metadata.len() > self.caps.checkpoint || Instant::now() > self.deadline {
            return Err(NotKept::OverCap);
        }
        // Why it failed is not kept: whoever needs the copy is told that there is none.
        let bytes = files::read_within(path, self.caps.file).map_err(|_| NotKept::Failed)?;
        let Some(bytes) = bytes else {
            return Ok(Content::Absent);
        };
        self.read += bytes.len() as u64;
        Ok(Content::Copy {
            blob: self.store.put(&bytes).map_err(|_| NotKept::Failed)?,
            mode: files::mode(metadata),
        })
    }
}

/// What was left out is tried again: there may be room by now, or a higher cap.
fn can_be_reused(content: &Content) -> bool {
    matches!(content, Content::Copy { .. } | Content::Link { .. })
}
