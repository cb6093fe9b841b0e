//! The keys of the config's tables that belong to one feature. Each is read with
//! [`Policy::section`](super::Policy::section).

pub mod comply;
pub mod gate;
pub mod loops;
