//! The pages that hookd writes in `plan/`. They are views for a person; only the answers in
//! `STATE.md` are read back.

mod page;
mod state_page;

pub(crate) use self::page::{DIAGRAM, STATE, log, names};
pub(crate) use self::state_page::exchange;
