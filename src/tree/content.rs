//! What a path held at some time, and where that can be had again.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::files::Stamp;
use crate::git::Object;

/// The BLAKE3 hash of some bytes, in hex.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct BlobId(pub(super) String);

/// Two that are equal stand for the same content. Two that differ may too, if one of them is
/// [`Content::Committed`]: [`Store::are_alike`](super::Store::are_alike) tells.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Content {
    Absent,
    /// The file's own bytes, in the store.
    Copy {
        blob: BlobId,
        mode: u32,
    },
    /// A credential file's bytes, in the store's short-lived part, under a random name.
    Credential {
        copy: String,
        mode: u32,
    },
    Link {
        target: String,
    },
    /// What git would check out.
    Committed(Object),
    /// It was there, and is known only by its stamp.
    NotKept {
        reason: NotKept,
        stamp: Stamp,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum NotKept {
    /// hookd is no second home for credentials.
    Credential,
    TooLarge,
    /// The checkpoint had reached its cap on size or time.
    OverCap,
    /// The file could not be read, or its copy could not be written.
    Failed,
    /// A pipe, a socket or a device.
    Special,
    /// An ignored folder with very many files, or a repository inside this one.
    Folder,
}

/// A [`Content`] that has been fetched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Version {
    Absent,
    File { bytes: Arc<[u8]>, mode: u32 },
    Link { target: String },
}

impl BlobId {
    pub(super) fn for_bytes(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes).to_hex().to_string())
    }
}

impl Content {
    /// What a commit has for a path.
    pub(crate) fn in_commit(object: Option<Object>) -> Self {
        object.map_or(Self::Absent, Self::Committed)
    }

    pub(crate) fn exists(&self) -> bool {
        *self != Self::Absent
    }

    pub(crate) fn is_committed(&self) -> bool {
        matches!(self, Self::Committed(_))
    }

    pub(crate) fn why_not_kept(&self) -> Option<NotKept> {
        match self {
            Self::NotKept { reason, .. } => Some(*reason),
            _ => None,
        }
    }
}

impl Version {
    /// A regular file's bytes.
    pub(crate) fn bytes(&self) -> Option<&Arc<[u8]>> {
        match self {
            Self::File { bytes, .. } => Some(bytes),
            Self::Absent | Self::Link { .. } => None,
        }
    }
}

/// Reads on from "it was not saved, since".
impl fmt::Display for NotKept {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Credential => "it is a credential file",
            Self::TooLarge => "it is larger than `max-file-mib` under `[undo]`",
            Self::OverCap => "the uncommitted files came to more than hookd copies",
            Self::Failed => "it could not be copied",
            Self::Special => "it is not a regular file",
            Self::Folder => "it is a repository of its own, or an ignored folder of many files",
        })
    }
}
