//! `hookd report`

use std::path::PathBuf;

use anyhow::Context;

use super::{Exit, output};
use crate::base::files;
use crate::insight::report::Report;
use crate::policy::{Policy, Trust};
use crate::project::Project;
use crate::state;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where to write the page [default: in hookd's state folder, so that it is never committed by
    /// accident]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let project = Project::current()?;
        let report = Report::gather(&project, &Policy::load(&project, Trust::recorded(&project)))?;
        let (path, written) = if let Some(path) = self.output {
            let written = files::write_atomic(&path, report.page());
            (path, written)
        } else {
            let path = project.state(&state::REPORT)?;
            let written = files::write_private(&path, report.page());
            (path, written)
        };
        written.with_context(|| {
            format!(
                "could not write `{}`: choose another file with `--output`",
                path.display()
            )
        })?;
        if report.is_empty() {
            output::warning(
                "no turns are recorded for this project, so the page has little to show",
            );
        }
        output::line(output::safe(path.display()));
        Ok(Exit::Fine)
    }
}
