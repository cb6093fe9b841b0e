//! A work tree at one time and at another: checkpoints, what differs between them, a copy of the
//! tree with other content, and putting a file back.
//!
//! A checkpoint is the id of `HEAD` and raw copies of the files that differ from it. The copies are
//! stored by content in hookd's state, never in `.git`. Nothing here knows of agents or turns.
//! Paths are names, as [`Project::name`](crate::project::Project::name) gives them.

mod checkout;
mod checkpoint;
mod compare;
mod content;
mod copier;
mod diff;
mod entry;
mod git_notes;
mod listing;
mod renames;
mod restore;
mod store;

pub(crate) use self::checkout::{Checkout, CheckoutPlan, Replacements, Selection};
pub(crate) use self::checkpoint::{Checkpoint, Scan};
pub(crate) use self::compare::{FileChange, changed_at};
pub(crate) use self::content::{Content, NotKept, Version};
pub(crate) use self::copier::{Caps, Copier};
pub(crate) use self::diff::{Diff, OldFile};
pub(crate) use self::entry::{Standing, TreeEntry};
pub(crate) use self::listing::Coverage;
pub(crate) use self::renames::RenameIndex;
pub(crate) use self::restore::restore;
pub(crate) use self::store::Store;
