//! The keys of the config's tables that belong to one feature. Each is read with
//! [`Policy::section`](super::Policy::section).

pub(crate) mod comply;
pub(crate) mod gate;
pub(crate) mod hooks;
pub(crate) mod loops;
pub(crate) mod undo;
