//! `hookd signal`

use clap::builder::PossibleValuesParser;

use super::{Exit, Usage, output};
use crate::insight::diagnose::{KINDS, manual};
use crate::project::Project;

#[derive(clap::Args)]
#[command(after_help = "Example: hookd signal waste \"rewrote the parser again\" parser-rewrite")]
pub(crate) struct Args {
    /// What kind of trouble it is
    #[arg(value_name = "TYPE", value_parser = PossibleValuesParser::new(KINDS), ignore_case = true)]
    kind: String,
    /// What happened, in one line
    summary: String,
    /// A short name that the signals about one problem share [default: made from the summary]
    fingerprint: Option<String>,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        if self.summary.trim().is_empty() {
            return Err(Usage("the summary is empty: say in a line what happened".into()).into());
        }
        let name = self
            .fingerprint
            .as_deref()
            .filter(|name| !name.trim().is_empty());
        let stored = manual::record(&Project::current()?, &self.kind, &self.summary, name)?;
        output::line(format_args!(
            "Recorded `{}`. It counts in `hookd diagnose`.",
            output::safe(stored.fingerprint)
        ));
        if stored.summary_was_cut {
            let limit = manual::SUMMARY_CHARACTERS;
            output::warning(format!(
                "the summary was cut to its first {limit} characters"
            ));
        }
        Ok(Exit::Fine)
    }
}
