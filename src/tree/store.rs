//! The copies of one work tree's files, each stored once under its hash.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::content::{BlobId, Content, Version};
use crate::base::{digest, files, paths};
use crate::git::{Object, ObjectKind};
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;
use crate::state;

const BLOBS: &str = "blobs";
const CREDENTIALS: &str = "credentials";
/// The modes that git gives the files that it checks out, under the usual umask.
const PLAIN_MODE: u32 = 0o644;
const EXECUTABLE_MODE: u32 = 0o755;
/// What is stored was within the cap of its day, which a setting may have raised.
const ANY_SIZE: u64 = u64::MAX - 1;

/// The id of one of git's objects, and the path whose filters apply to it.
type ObjectAtPath = (String, String);

pub(crate) struct Store {
    project: Project,
    folder: OnceLock<PathBuf>,
    /// What has been fetched from git in this event.
    checked_out: Mutex<HashMap<ObjectAtPath, Arc<[u8]>>>,
    /// Texts that an event brought along. They serve it even where state cannot be written.
    given: Mutex<HashMap<BlobId, Arc<[u8]>>>,
}

/// A file in the store.
pub(crate) struct StoredCopy {
    pub name: String,
    pub path: PathBuf,
    pub size: u64,
    /// Milliseconds since the epoch.
    pub written: u64,
    pub is_credential: bool,
}

impl Store {
    pub(crate) fn new(project: &Project) -> Self {
        Self {
            project: project.clone(),
            folder: OnceLock::new(),
            checked_out: Mutex::default(),
            given: Mutex::default(),
        }
    }

    pub(crate) fn project(&self) -> &Project {
        &self.project
    }

    /// The history's folder, in which the copies have two folders of their own.
    pub(crate) fn folder(&self) -> io::Result<&PathBuf> {
        if let Some(folder) = self.folder.get() {
            return Ok(folder);
        }
        let folder = self.project.state(&state::HISTORY)?;
        Ok(self.folder.get_or_init(|| folder))
    }

    pub(super) fn put(&self, bytes: &[u8]) -> io::Result<BlobId> {
        let blob = BlobId::for_bytes(bytes);
        let path = self.blob_path(&blob)?;
        // One that was cut short is written again.
        let is_stored = path
            .metadata()
            .is_ok_and(|stored| stored.len() == bytes.len() as u64);
        if !is_stored {
            files::write_private(&path, bytes)?;
        }
        Ok(blob)
    }

    /// The content of a plain file with these bytes.
    pub(crate) fn put_given(&self, bytes: &[u8]) -> Content {
        // If it cannot be stored, a later event finds the copy missing, and says so.
        let blob = self.put(bytes).unwrap_or_else(|_| BlobId::for_bytes(bytes));
        locked(&self.given).insert(blob.clone(), bytes.into());
        let mode = PLAIN_MODE;
        Content::Copy { blob, mode }
    }

    pub(super) fn put_credential(&self, bytes: &[u8]) -> io::Result<String> {
        let copy = digest::random(16)?;
        // Nothing names it until it is whole.
        files::overwrite_private(&self.credential_path(&copy)?, bytes)?;
        Ok(copy)
    }

    /// A second copy of a credential file, with a life of its own.
    pub(crate) fn duplicate_credential(
        &self,
        name: &str,
        content: &Content,
    ) -> Result<Content, Broken> {
        match self.load(name, content)? {
            Version::File { bytes, mode } => Ok(Content::Credential {
                copy: self.put_credential(&bytes)?,
                mode,
            }),
            _ => Err(lost(name, "is gone")),
        }
    }

    /// Removes the copy of a credential file. Other copies are shared, and stay.
    pub(crate) fn discard(&self, content: &Content) -> io::Result<()> {
        match content {
            Content::Credential { copy, .. } => files::remove(&self.credential_path(copy)?),
            _ => Ok(()),
        }
    }

    /// Whether the content could be brought back.
    pub(crate) fn has(&self, content: &Content) -> bool {
        let path = match content {
            Content::Absent | Content::Link { .. } | Content::Committed(_) => return true,
            Content::NotKept { .. } => return false,
            Content::Copy { blob, .. } => self.blob_path(blob),
            Content::Credential { copy, .. } => self.credential_path(copy),
        };
        // With no folder for state nothing is stored.
        path.is_ok_and(|path| path.is_file())
    }

    /// Fetches what `name` held. A copy that is gone or damaged is an error, never an empty file.
    pub(crate) fn load(&self, name: &str, content: &Content) -> Result<Version, Broken> {
        Ok(match content {
            Content::Absent => Version::Absent,
            Content::Link { target } => Version::Link {
                target: target.clone(),
            },
            Content::Copy { blob, mode } => Version::File {
                bytes: self.load_blob(name, blob)?,
                mode: *mode,
            },
            Content::Credential { copy, mode } => {
                let bytes = files::read_within(&self.credential_path(copy)?, ANY_SIZE)?;
                let bytes = bytes.ok_or_else(|| lost(name, "has expired"))?;
                Version::File {
                    bytes: bytes.into(),
                    mode: *mode,
                }
            }
            Content::Committed(object) => self.load_committed(name, object)?,
            Content::NotKept { reason, .. } => {
                return Err(Broken::new(
                    BrokenKind::OverLimit,
                    format!("what `{name}` held before was not saved, since {reason}"),
                    "Review that change yourself. A committed file can always be compared.",
                ));
            }
        })
    }

    /// Fetches the committed ones among these with one run of git, for [`Store::load`] to find.
    pub(crate) fn preload<'a>(
        &self,
        wanted: impl IntoIterator<Item = (&'a str, &'a Content)>,
    ) -> Result<(), Broken> {
        let mut cache = locked(&self.checked_out);
        let mut missing: Vec<(&Object, &str)> = Vec::new();
        let mut keys = HashSet::new();
        for (name, content) in wanted {
            if let Content::Committed(object) = content {
                let key = (object.id.clone(), name.to_owned());
                if !cache.contains_key(&key) && keys.insert(key) {
                    missing.push((object, name));
                }
            }
        }
        let Some(git) = self.project.git() else {
            return Ok(());
        };
        for ((object, name), bytes) in missing.iter().zip(git.checked_out(&missing)?) {
            cache.insert((object.id.clone(), (*name).to_owned()), bytes.into());
        }
        Ok(())
    }

    /// Whether two contents of one path are the same. git keeps neither a file's line endings nor
    /// its whole mode, so beside a committed file those do not count.
    pub(crate) fn are_alike(
        &self,
        name: &str,
        one: &Content,
        other: &Content,
    ) -> Result<bool, Broken> {
        let can_compare = |content: &Content| content.exists() && self.has(content);
        if one.is_committed() == other.is_committed() || !can_compare(one) || !can_compare(other) {
            return Ok(one == other);
        }
        Ok(self
            .load(name, one)?
            .is_same_to_git(&self.load(name, other)?))
    }

    /// Every file in the store.
    pub(crate) fn copies(&self) -> io::Result<Vec<StoredCopy>> {
        let mut copies = self.copies_in(BLOBS)?;
        copies.extend(self.credential_copies()?);
        Ok(copies)
    }

    pub(crate) fn credential_copies(&self) -> io::Result<Vec<StoredCopy>> {
        self.copies_in(CREDENTIALS)
    }

    fn copies_in(&self, folder: &str) -> io::Result<Vec<StoredCopy>> {
        let entries = match fs_err::read_dir(self.folder()?.join(folder)) {
            Err(error) if files::is_absent(&error) => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut copies = Vec::new();
        for entry in entries {
            let entry = entry?;
            // A parallel event's draft may have been put in place since it was listed.
            let Ok(metadata) = entry.metadata() else {
                continue;
            };
            copies.push(StoredCopy {
                name: entry.file_name().to_string_lossy().into_owned(),
                path: entry.path(),
                size: metadata.len(),
                written: crate::base::clock::millis(metadata.modified()?),
                is_credential: folder == CREDENTIALS,
            });
        }
        Ok(copies)
    }

    fn load_blob(&self, name: &str, blob: &BlobId) -> Result<Arc<[u8]>, Broken> {
        if let Some(bytes) = locked(&self.given).get(blob) {
            return Ok(Arc::clone(bytes));
        }
        let path = self.blob_path(blob)?;
        let bytes = files::read_within(&path, ANY_SIZE)?.ok_or_else(|| lost(name, "is gone"))?;
        if BlobId::for_bytes(&bytes) != *blob {
            // With it out of the way, the next file with this content is stored afresh.
            files::remove(&path)?;
            return Err(lost(name, "is damaged"));
        }
        Ok(bytes.into())
    }

    fn load_committed(&self, name: &str, object: &Object) -> Result<Version, Broken> {
        self.preload([(name, &Content::Committed(object.clone()))])?;
        let bytes = locked(&self.checked_out)
            .get(&(object.id.clone(), name.to_owned()))
            .cloned()
            .ok_or_else(|| lost(name, "went with the repository"))?;
        Ok(match object.kind {
            ObjectKind::Link => Version::Link {
                target: paths::name_from_bytes(&bytes),
            },
            ObjectKind::File => Version::File {
                bytes,
                mode: PLAIN_MODE,
            },
            ObjectKind::Executable => Version::File {
                bytes,
                mode: EXECUTABLE_MODE,
            },
        })
    }

    fn blob_path(&self, blob: &BlobId) -> io::Result<PathBuf> {
        Ok(self.folder()?.join(BLOBS).join(&blob.0))
    }

    fn credential_path(&self, copy: &str) -> io::Result<PathBuf> {
        Ok(self.folder()?.join(CREDENTIALS).join(copy))
    }
}

impl Content {
    /// The [`StoredCopy::name`] of its copy, if it has one.
    pub(crate) fn copy_name(&self) -> Option<&str> {
        match self {
            Self::Copy { blob, .. } => Some(&blob.0),
            Self::Credential { copy, .. } => Some(copy),
            _ => None,
        }
    }
}

impl Version {
    /// Whether they differ in nothing but line endings and the parts of a mode that git drops.
    pub(crate) fn is_same_to_git(&self, other: &Self) -> bool {
        let is_executable = |version: &Self| {
            cfg!(unix) && matches!(version, Self::File { mode, .. } if mode & 0o100 != 0)
        };
        is_executable(self) == is_executable(other) && self.has_same_lines(other)
    }

    pub(crate) fn has_same_lines(&self, other: &Self) -> bool {
        match (self.bytes(), other.bytes()) {
            (Some(ours), Some(theirs)) => lines(ours).eq(lines(theirs)),
            _ => self == other,
        }
    }
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes
        .split(|&byte| byte == b'\n')
        .map(|line| line.strip_suffix(b"\r").unwrap_or(line))
}

fn lost(name: &str, how: &str) -> Broken {
    Broken::new(
        BrokenKind::State,
        format!("hookd's copy of what `{name}` held before {how}"),
        "Review that change yourself.",
    )
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
