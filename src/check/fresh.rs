//! Which findings are new.
