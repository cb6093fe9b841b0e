//! The gate: lint, types, tests and build, all or nothing.

use crate::check::{Check, Context, Subject, Trials};
use crate::outcome::{Broken, Outcome};

pub struct Gate;

fn not_built() -> Broken {
    Broken::new("this check is not built yet", "Disable the hook.")
}

impl Check for Gate {
    fn run(&self, _: Subject, _: &Context) -> Vec<Outcome> {
        vec![not_built().into()]
    }

    fn trials(&self, _: &Context) -> Trials {
        Trials::Failed(not_built())
    }
}

/// A line for each step that the gate would run here, and for where the steps came from.
pub fn describe(_: &crate::project::Project, _: &crate::policy::Policy) -> Result<Vec<String>, Broken> {
    Err(not_built())
}
