//! A file that is to be linted.

use std::path::{Path, PathBuf};

use crate::base::{files, text};
use crate::outcome::Broken;
use crate::project::generated::{Provenance, is_generated};
use crate::project::{Project, kind};
use crate::turn::Turn;

pub(crate) struct Source {
    pub name: String,
    pub path: PathBuf,
    pub text: String,
}

impl Source {
    /// `None` if the file has gone in the meantime.
    pub(crate) fn read(project: &Project, name: &str) -> Result<Option<Self>, Broken> {
        let path = project.path(name);
        Ok(files::read(&path)?.map(|bytes| Self {
            name: name.into(),
            path,
            text: as_linters_read(&bytes),
        }))
    }

    /// Whether a tool or a package manager wrote it, so that a finding there is not for the agent
    /// to fix.
    pub(crate) fn is_generated(&self, turn: Option<&Turn>) -> bool {
        let name = &self.name;
        if kind::is_installed(name) {
            return true;
        }
        let text = text::decode(self.text.as_bytes());
        // Only what looks generated is worth a look at its past.
        if !is_generated(name, Provenance::NotTyped { text: &text }) {
            return false;
        }
        let Some(turn) = turn else {
            return true;
        };
        match turn.diff().and_then(|diff| diff.old_text(name)) {
            Ok(Some(old_text)) => is_generated(
                name,
                Provenance::Existed {
                    old_text: &old_text,
                },
            ),
            Ok(None) if turn.was_typed(name) => is_generated(name, Provenance::Typed),
            Ok(None) => true,
            Err(_) => is_generated(name, Provenance::Unknown),
        }
    }

    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

/// A byte order mark stays, since there are rules for and against it, and UTF-16 stays the nonsense
/// that a linter sees.
pub(crate) fn as_linters_read(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
