//! One page of it all.
