//! `hookd uninstall`

use super::init::{ScopeFlags, host_parser};
use super::{Exit, output};
use crate::check::lint;
use crate::event::Host;
use crate::host::{Scope, register};
use crate::project::Project;

#[derive(clap::Args)]
pub struct Args {
    /// The agent to remove hookd from; repeat it for several [default: all]
    #[arg(long = "host", value_name = "HOST", value_parser = host_parser(), value_delimiter = ',', ignore_case = true)]
    hosts: Vec<Host>,
    #[command(flatten)]
    scope: ScopeFlags,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Exit> {
        let (project, scope) = (Project::current()?, self.scope.scope());
        if let Err(error) = lint::stop_workers((scope != Scope::User).then_some(&project)) {
            output::warning(format!("the ESLint workers were not stopped, and will end when idle: {error}"));
        }
        for change in register::remove(&project, &self.hosts, scope) {
            let change = change?;
            change.apply(&project)?;
            output::line(format_args!("Removed hookd from {}", output::safe(&change.name)));
        }
        Ok(Exit::Fine)
    }
}
