//! The past of a work tree: what each step changed, which of that was somebody else's loss, and how
//! to take it back.

mod log;
mod loss;
mod moves;
mod plan;
mod sqlite;

pub(crate) use self::log::{Doer, Entry, LoggedChange};
pub(super) use self::log::{LogRecord, UndoLog, Worth, worth_of_copies};
pub(crate) use self::loss::{Loss, LossKind};
pub(super) use self::loss::{drops_uncommitted_lines, loss_kind};
pub(super) use self::moves::Moves;
pub(super) use self::plan::{Past, Restoration};
pub(crate) use self::plan::{PastStep, UndoRequest};
pub(super) use self::sqlite::{is_open_database, partner_of, shared_memory_of};
