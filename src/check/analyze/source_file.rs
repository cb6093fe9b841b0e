//! A file that is to be checked, and whether a finding there would be the agent's to fix.

use crate::base::{files, text};
use crate::outcome::Broken;
use crate::project::generated::{Provenance, is_generated};
use crate::project::{Project, kind};
use crate::tool::FileText;
use crate::turn::Turn;

/// `None` if the file has gone in the meantime.
pub(super) fn read(project: &Project, name: &str) -> Result<Option<FileText>, Broken> {
    let bytes = files::read(&project.path(name))?;
    Ok(bytes.map(|bytes| FileText::new(name, bytes)))
}

/// Whether a tool or a package manager wrote it.
pub(super) fn is_foreign(file: &FileText, turn: Option<&Turn>) -> bool {
    let name = &file.name;
    if kind::is_installed(name) {
        return true;
    }
    let text = text::decode(&file.bytes);
    // Only what looks generated is worth a look at its past.
    if !is_generated(name, Provenance::NotTyped { text: &text }) {
        return false;
    }
    let Some(turn) = turn else {
        return true;
    };
    match turn.diff().and_then(|diff| diff.old_text(name)) {
        Ok(Some(ref old_text)) => is_generated(name, Provenance::Existed { old_text }),
        Ok(None) if turn.was_typed(name) => is_generated(name, Provenance::Typed),
        Ok(None) => true,
        Err(_) => is_generated(name, Provenance::Unknown),
    }
}
