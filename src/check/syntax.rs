//! Files that no longer parse.

use crate::check::{Check, Context, Subject, Trials};
use crate::outcome::{Broken, Outcome};

pub struct Syntax;

fn not_built() -> Broken {
    Broken::new("this check is not built yet", "Disable the hook.")
}

impl Check for Syntax {
    fn run(&self, _: Subject, _: &Context) -> Vec<Outcome> {
        vec![not_built().into()]
    }

    fn trials(&self, _: &Context) -> Trials {
        Trials::Failed(not_built())
    }
}

/// Whether the text holds an unresolved merge conflict.
pub fn has_conflict_markers(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("<<<<<<< "))
}
