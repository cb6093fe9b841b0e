//! The type checkers that run at a stop.

use crate::check::{Check, Context, Subject, Trials};
use crate::outcome::{Broken, Outcome};

pub struct Types;

fn not_built() -> Broken {
    Broken::new("this check is not built yet", "Disable the hook.")
}

impl Check for Types {
    fn run(&self, _: Subject, _: &Context) -> Vec<Outcome> {
        vec![not_built().into()]
    }

    fn trials(&self, _: &Context) -> Trials {
        Trials::Failed(not_built())
    }
}
