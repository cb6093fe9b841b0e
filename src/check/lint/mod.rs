//! The linters that run after an edit.
//!
//! Files are sorted by the config that governs them ([`setup`]), a [`driver`] runs the linter and
//! reads its report, and [`judge`] keeps what is new and counts. [`prove`] shows that a linter
//! still rejects what is broken.

mod driver;
mod earlier;
mod judge;
mod linter;
mod mirror;
mod notebook;
mod prove;
mod script;
mod setup;
mod source;
mod worker;

use self::linter::Linter;
pub(crate) use self::worker::stop_workers;
use crate::base::paths;
use crate::check::{Canaries, Check, CheckContext, Subject};
use crate::outcome::{Broken, Outcome, Outcomes, SkipReason};

pub(crate) struct Lint;

impl Check for Lint {
    fn run(&self, subject: Subject, context: &CheckContext) -> Result<Outcomes, Broken> {
        let Subject::Files(names, occasion) = subject else {
            return Ok(SkipReason::NothingToCheck.into());
        };
        let outcomes = judge::files(&Linter::of(context)?, context, names, occasion);
        Ok(Outcomes::or_skipped(outcomes, SkipReason::NothingToCheck))
    }

    fn canaries(&self, context: &CheckContext) -> Canaries {
        Linter::of(context)
            .and_then(|linter| prove::canaries(&linter, context))
            .into()
    }

    fn session_starts(&self, context: &CheckContext) -> Vec<Outcome> {
        let outcomes =
            Linter::of(context).and_then(|linter| prove::session_starts(&linter, context));
        outcomes.unwrap_or_else(|broken| vec![broken.into()])
    }

    fn coverage(&self, context: &CheckContext, files: &[String]) -> Vec<String> {
        let Ok(linter) = Linter::of(context) else {
            return Vec::new();
        };
        let groups = setup::survey(&linter, context, files);
        let mut extensions: Vec<String> = groups
            .iter()
            .flat_map(|group| &group.names)
            .map(|name| paths::extension(name))
            .collect();
        extensions.sort_unstable();
        extensions.dedup();
        extensions
    }
}
