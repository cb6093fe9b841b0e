//! `hookd init`

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{Exit, output, profile, selftest};
use crate::event::Host;
use crate::host::Scope;
use crate::host::register::{self, Change, Program};
use crate::policy::trust;
use crate::project::Project;

#[derive(clap::Args)]
pub struct Args {
    /// The agent to register with; repeat it for several [default: claude]
    #[arg(long = "host", value_name = "HOST", value_parser = host_parser(), value_delimiter = ',', ignore_case = true)]
    hosts: Vec<Host>,
    /// Also set this repository's profile
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    #[command(flatten)]
    scope: ScopeFlags,
    /// Show the change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Register without proving that it works
    #[arg(long)]
    no_selftest: bool,
}

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct ScopeFlags {
    /// In the settings that the team commits, which name `hookd` from PATH
    #[arg(long)]
    shared: bool,
    /// In your own settings for every repository
    #[arg(long)]
    user: bool,
}

impl ScopeFlags {
    pub fn scope(&self) -> Scope {
        match (self.shared, self.user) {
            (true, _) => Scope::Shared,
            (_, true) => Scope::User,
            _ => Scope::Local,
        }
    }
}

pub fn host_parser() -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(Host::ALL.map(Host::id))
        .try_map(|id| Host::ALL.into_iter().find(|host| host.id().eq_ignore_ascii_case(&id)).ok_or("no such host"))
}

impl Args {
    pub fn run(self) -> anyhow::Result<Exit> {
        let project = Project::current()?;
        let hosts = if self.hosts.is_empty() { vec![Host::Claude] } else { self.hosts };
        let program = Program::locate()?;
        let changes = register::add(&project, &hosts, self.scope.scope(), &program)?;
        if self.dry_run {
            changes.iter().for_each(show);
            return Ok(Exit::Fine);
        }
        if let Some(name) = &self.profile {
            profile::set(&project, name, false)?;
        }
        program.install()?;
        for change in &changes {
            change.apply(&project)?;
            output::line(format_args!("Registered with {} in {}", change.host.title(), output::safe(&change.name)));
        }
        trust::grant(&project)?;
        if self.no_selftest { Ok(Exit::Fine) } else { selftest::run_and_print(&project) }
    }
}

/// Prints a change as a diff.
pub fn show(change: &Change) {
    for line in change.diff().lines() {
        output::line(match line.as_bytes().first() {
            Some(b'+') => output::paint(output::GOOD, line),
            Some(b'-') => output::paint(output::BAD, line),
            _ => output::safe(line),
        });
    }
}
