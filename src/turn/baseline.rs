//! What a work tree held when the turn began: a commit, and copies of the files that differed from
//! it.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::history::Trail;
use super::stash::Stashes;
use crate::base::files::{self, Stamp};
use crate::base::{clock, digest};
use crate::git::Status;
use crate::policy::Sources;
use crate::project::Project;
use crate::secret;

/// A larger file is not copied.
pub(crate) const FILE_LIMIT: u64 = 2 << 20;
/// The caps on one baseline's copies.
pub(crate) const MOST_FILES: usize = 2000;
pub(crate) const MOST_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Baseline {
    pub turn: String,
    /// Milliseconds since the epoch.
    pub started: u64,
    /// Whether git listed the work tree. If not, only what is in `files` is known.
    pub scanned: bool,
    /// The commit that has every file not in `files`. It follows `HEAD` through the turn.
    pub head: Option<String>,
    pub files: BTreeMap<String, Kept>,
    /// The config as the turn found it.
    pub config: Sources,
    #[serde(default)]
    pub(super) trail: Trail,
    #[serde(default)]
    pub(super) stashes: Stashes,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Kept {
    pub content: Content,
    /// While the file has this stamp it has not changed.
    pub stamp: Option<Stamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Content {
    Absent,
    /// The copy with this digest.
    Copy(String),
    /// As this commit has it.
    Commit(String),
    /// It was there, but is a credential file, is not text, or was past a cap.
    NotKept,
}

/// The copies of one session in one work tree, named by their digests.
pub(crate) struct Copies {
    folder: Option<PathBuf>,
    files: usize,
    bytes: u64,
    /// How many files the caps have left out.
    pub left_out: usize,
}

impl Baseline {
    /// Records each file that differs from `HEAD`. A copy made for `earlier` is used again while
    /// its stamp holds.
    pub(crate) fn record(
        &mut self,
        project: &Project,
        status: &Status,
        earlier: Option<&Self>,
        copies: &mut Copies,
    ) {
        self.scanned = true;
        self.head = status.head.clone();
        self.trail = Trail::begin(project);
        self.stashes = Stashes::of(project);
        for name in status
            .entries
            .iter()
            .map(|entry| &entry.path)
            .filter(|name| !name.ends_with('/'))
        {
            let kept = copies.keep(
                &project.path(name),
                earlier.and_then(|earlier| earlier.files.get(name)),
            );
            self.files.insert(name.clone(), kept);
        }
    }

    /// Where a file's old content is, if that is known.
    pub(crate) fn content(&self, name: &str) -> Option<Content> {
        let kept = self.files.get(name).map(|kept| kept.content.clone());
        kept.or_else(|| {
            self.scanned
                .then(|| self.head.clone().map_or(Content::Absent, Content::Commit))
        })
    }
}

impl From<Content> for Kept {
    fn from(content: Content) -> Self {
        Self {
            content,
            stamp: None,
        }
    }
}

impl Copies {
    pub(crate) fn new(turn_folder: Option<&Path>) -> Self {
        Self {
            folder: turn_folder.map(|folder| folder.join("copies")),
            files: 0,
            bytes: 0,
            left_out: 0,
        }
    }

    pub(crate) fn read(&self, digest: &str) -> Option<Vec<u8>> {
        std::fs::read(self.folder.as_ref()?.join(digest)).ok()
    }

    /// Records a file as it is now.
    pub(crate) fn keep(&mut self, path: &Path, earlier: Option<&Kept>) -> Kept {
        let Ok(metadata) = path.symlink_metadata() else {
            return Content::Absent.into();
        };
        let stamp = Stamp::from(&metadata);
        let not_kept = Kept {
            content: Content::NotKept,
            stamp: Some(stamp),
        };
        if !metadata.is_file() || stamp.size > FILE_LIMIT || secret::is_credential_path(path) {
            return not_kept;
        }
        if self.files >= MOST_FILES || self.bytes + stamp.size > MOST_BYTES {
            self.left_out += 1;
            return not_kept;
        }
        let content = match earlier {
            Some(Kept {
                content: copy @ Content::Copy(_),
                stamp: Some(then),
            }) if *then == stamp => copy.clone(),
            _ => std::fs::read(path).map_or(Content::NotKept, |bytes| self.store(&bytes)),
        };
        if content == Content::NotKept {
            return not_kept;
        }
        self.files += 1;
        self.bytes += stamp.size;
        // File times tick coarsely: a file written just now could change again under the same
        // stamp.
        let settled = stamp.changed / 1_000_000 + 50 < clock::now();
        Kept {
            content,
            stamp: settled.then_some(stamp),
        }
    }

    /// Stores text. What cannot be stored is known to be unknown.
    pub(crate) fn store(&self, bytes: &[u8]) -> Content {
        let Some(folder) = self.folder.as_ref().filter(|_| !is_binary(bytes)) else {
            return Content::NotKept;
        };
        let digest = digest::of(bytes);
        let path = folder.join(&digest);
        if path.exists() || files::write_private(&path, bytes).is_ok() {
            Content::Copy(digest)
        } else {
            Content::NotKept
        }
    }

    /// Removes the copies that a baseline does not use.
    pub(crate) fn sweep(&self, baseline: &Baseline) {
        let used = baseline
            .files
            .values()
            .filter_map(|kept| match &kept.content {
                Content::Copy(digest) => Some(digest.as_ref()),
                _ => None,
            });
        let used: HashSet<&std::ffi::OsStr> = used.collect();
        let stored = self
            .folder
            .iter()
            .flat_map(std::fs::read_dir)
            .flatten()
            .flatten();
        for unused in stored.filter(|entry| !used.contains(entry.file_name().as_os_str())) {
            // One that stays is swept at the next prompt, or expires with its session.
            let _ = std::fs::remove_file(unused.path());
        }
    }
}

/// git's own test, but for UTF-16 behind its mark.
pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(8000)].contains(&0)
        && !bytes.starts_with(b"\xff\xfe")
        && !bytes.starts_with(b"\xfe\xff")
}
