//! One file in a checkpoint.

use serde::{Deserialize, Serialize};

use super::content::Content;
use crate::base::files::Stamp;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TreeEntry {
    pub content: Content,
    /// While the file has this stamp it has this content.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stamp: Option<Stamp>,
    pub standing: Standing,
}

/// What git makes of a file. Copies are made in this order, until the cap is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Standing {
    /// As `HEAD` has it. Such a file has an entry only from just before an edit.
    Committed,
    Changed,
    /// Tracked, but marked so that `git status` does not look at it.
    Unwatched,
    /// Also a file outside git, and one that was edited since git last listed the tree.
    Untracked,
    Ignored,
}
