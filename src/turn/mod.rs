//! Who changed what in a work tree, and what no stop has judged yet.
//!
//! Each work tree has one [`History`], across turns and sessions. Events write to it, and checks
//! read it through a [`Turn`]. Paths are names: below the project's root, with forward slashes.
//!
//! - Uncommitted content is an agent's *own* if only its edits and commands brought it about since
//!   the last commit. Otherwise it is the person's, or another agent's.
//! - A change is *owed* until a stop has judged it. Its *baseline* is what was there before it.

mod actor;
mod at_stake;
mod branch;
mod consents;
mod handiwork;
mod history;
mod ledger;
mod running;
mod session;
mod settings;
pub(crate) mod undo;
mod view;

pub(crate) use self::actor::{Actor, AgentId};
pub(crate) use self::consents::{Consents, PendingConsent};
pub(crate) use self::handiwork::{MovedPath, NewPaths, topmost_absent};
pub(crate) use self::history::{
    Afterlife, FinishedEdit, History, IntendedEdit, Judged, Restore, Restored,
};
pub(crate) use self::running::{StepId, StepPlan};
pub(crate) use self::session::Session;
pub(crate) use self::settings::HistorySettings;
pub(crate) use self::view::{Changed, Owner, Turn};
