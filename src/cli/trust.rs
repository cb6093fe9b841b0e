//! `hookd trust`

use super::{Exit, output};
use crate::policy::trust;
use crate::project::Project;
use crate::tool;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Take the trust back
    #[arg(long)]
    revoke: bool,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let project = Project::current()?;
        let root = output::safe(project.root.display());
        if self.revoke {
            trust::revoke(&project)?;
            if let Err(error) = tool::stop_workers(Some(&project)) {
                output::warning(format_args!(
                    "its ESLint worker was not stopped, and will end when idle: {error}"
                ));
            }
            output::line(format_args!(
                "No longer trusted: {root}\nOnly the built-in checks run there now."
            ));
        } else {
            trust::grant(&project)?;
            output::line(format_args!(
                "Trusted: {root}\nIts linters, hooks and gate steps may now run, in all its work \
                 trees. `hookd selftest` proves them."
            ));
        }
        Ok(Exit::Fine)
    }
}
