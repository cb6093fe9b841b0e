//! `hookd explain`

use super::{Exit, output};
use crate::check::{HookRunner, ShellCall, guard};
use crate::event::Dialect;
use crate::outcome::Outcome;
use crate::policy::{Policy, Response, Trust};
use crate::project::Project;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The command, in quotes
    command: String,
    /// The shell that would run it
    #[arg(long, value_enum, default_value = "posix")]
    shell: Shell,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Shell {
    Posix,
    Powershell,
    Cmd,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let dialect = match self.shell {
            Shell::Posix => Dialect::Posix,
            Shell::Powershell => Dialect::PowerShell,
            Shell::Cmd => Dialect::Cmd,
        };
        let cwd = std::env::current_dir()?;
        let project = Project::of_folder(&cwd);
        let policy = Policy::load(&project, Trust::recorded(&project));
        policy.problems.iter().for_each(output::warning);
        let all = guard::explain(
            &ShellCall::new(&self.command, dialect, &cwd),
            &HookRunner::typed(&project, &policy),
        );
        anyhow::ensure!(
            !all.is_empty(),
            "no guard is on, so nothing was checked\nhint: `hookd status` shows why."
        );

        let mut held = false;
        let mut unchecked = false;
        for ran in &all {
            let action = policy
                .hook(&ran.hook)
                .map_or(Response::Block, |hook| hook.action);
            for outcome in &ran.outcomes {
                let (style, verdict) = match (outcome, action) {
                    (Outcome::Pass(_), _) => (output::GOOD, "passes"),
                    (Outcome::Skipped(_), _) => (output::GOOD, "passes, by its `allow` list"),
                    (Outcome::Broken(_), _) => (output::WARN, "could not run"),
                    (Outcome::Fail(_), Response::Block) => (output::BAD, "blocks"),
                    (Outcome::Fail(_), Response::Ask) => (output::BAD, "asks the user"),
                    (Outcome::Fail(_), Response::Warn) => (output::WARN, "warns"),
                };
                output::line(format_args!(
                    "{:<9} {}",
                    ran.hook,
                    output::paint(style, verdict)
                ));
                for finding in outcome.findings() {
                    let rule = output::paint(output::BOLD, &finding.rule);
                    output::line(format_args!("  {rule} {}", output::safe(&finding.message)));
                    held |= action != Response::Warn;
                }
                if let Outcome::Broken(broken) = outcome {
                    output::line(format_args!(
                        "  {}",
                        output::safe(broken).replace('\n', "\n  ")
                    ));
                    unchecked = true;
                }
            }
        }
        Ok(match (held, unchecked) {
            (true, _) => Exit::Found,
            (false, true) => Exit::CouldNotRun,
            (false, false) => Exit::Fine,
        })
    }
}
