//! What plans need of git: the branch that is built on, and work trees of hookd's own beside the
//! person's.

mod branch;
mod calls;
mod capture;
mod marks;
mod repository;
mod work_trees;
mod workspace;

pub(crate) use self::branch::{Branch, Landing};
pub(crate) use self::capture::{LeftOut, LeftOutReason};
pub(crate) use self::marks::{Marks, commit_message, with_mark};
pub(crate) use self::repository::Repository;
pub(crate) use self::workspace::{Work, Workspace};
