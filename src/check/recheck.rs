//! The after-edit hooks once more, at the stop.

use crate::check::{Check, Context, Subject, Trials};
use crate::outcome::{Broken, Outcome};

pub struct Recheck;

fn not_built() -> Broken {
    Broken::new("this check is not built yet", "Disable the hook.")
}

impl Check for Recheck {
    fn run(&self, _: Subject, _: &Context) -> Vec<Outcome> {
        vec![not_built().into()]
    }

    fn trials(&self, _: &Context) -> Trials {
        Trials::Failed(not_built())
    }
}
