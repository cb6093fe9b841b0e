//! Tests reduced to what each one checks, in a form that all languages share.

pub(super) mod assertion;
pub(super) mod ids;
pub(super) mod strength;
pub(super) mod test;
