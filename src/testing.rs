//! The few internals that the tests under `tests/` and the benchmark call. All else is private, so
//! that the compiler can tell which code is dead.

pub mod agent {
    pub use crate::agent::{Agent, Failure, Job, Progress, run};
}

pub mod cli {
    pub use crate::cli::definition;
}

pub mod clock {
    pub use crate::base::clock::{format, now};
}

pub mod digest {
    pub use crate::base::digest::of;
}

pub mod env {
    pub use crate::base::env::{get, get_os, path};
}

pub mod paths {
    pub use crate::base::paths::{normalize, real};
}

pub mod policy {
    pub use crate::policy::hook::{HOOKS, PROFILES};
    pub use crate::policy::key::{Key, Shape};
    pub use crate::policy::schema::CONFIG;
}

pub mod process {
    pub use crate::process::{Command, Why, find, has_ended};
}

pub mod store {
    pub use crate::base::store::{Loaded, load, update};
}
