//! The command line: a file for each command, with arguments in and text out.

mod allow;
mod audit;
mod check;
mod completions;
mod comply;
mod demo;
mod diagnose;
mod explain;
mod gate;
mod init;
mod log;
mod loops;
mod output;
mod plan;
mod profile;
mod renew_proofs;
mod report;
mod review;
mod rules;
mod run;
mod selftest;
mod signal;
mod status;
mod trust;
mod undo;
mod uninstall;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// Lints what your coding agent writes, guards your work, and refuses "done" until the checks are
/// green.
#[derive(Parser)]
#[command(
    name = "hookd",
    bin_name = "hookd",
    version,
    max_term_width = 100,
    arg_required_else_help = true
)]
#[command(after_help = "Start with `hookd init` in your repository, or watch `hookd demo` first.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Register hookd with your agent, then prove that it works
    Init(init::Args),
    /// Remove hookd's own entries from your agent's settings
    Uninstall(uninstall::Args),
    /// Prove every active hook by having it reject something broken
    Selftest(selftest::Args),
    /// Find the dead ones among the other hooks in your agent's settings
    Audit(audit::Args),
    /// Show what is on and why, when each event last fired, and when each hook was last proven
    Status(status::Args),
    /// Print the profile's name, or set it for this repository
    Profile(profile::Args),
    /// Print this project's journal, oldest first
    Log(log::Args),
    /// Play a short agent turn in a scratch repository
    Demo(demo::Args),
    /// Run the after-edit hooks by hand, for CI and pre-commit
    Check(check::Args),
    /// Run lint, types, tests and build now
    Gate(gate::Args),
    /// Say what the guards would make of a shell command. Runs nothing
    Explain(explain::Args),
    /// Bring back what an agent's step changed or destroyed
    Undo(undo::Args),
    /// Let one blocked action through, once
    Allow(allow::Args),
    /// Let this repository's linter configs, hooks and gate steps run
    Trust(trust::Args),
    /// Keep one rule text for every agent
    Rules(rules::Args),
    /// Measure whether the rules were followed
    Comply(comply::Args),
    /// Say whether the agent is getting anywhere
    Diagnose(diagnose::Args),
    /// Record a signal for `diagnose`
    Signal(signal::Args),
    /// Write one HTML page of what hookd has seen
    Report(report::Args),
    /// Turn an idea into tasks that a loop can run
    Plan(plan::Args),
    /// Have fresh, read-only agents review the work
    Review(review::Args),
    /// Run a plan's tasks unattended
    Loop(loops::Args),
    /// Print a completion script for your shell
    Completions(completions::Args),
    #[command(name = crate::check::prover::COMMAND, hide = true)]
    RenewProofs,
    /// Answer one event from stdin. This is what the agent calls
    Run {
        /// The registration that is calling, so that an event heard through two is answered once
        #[arg(long, value_name = "SCOPE")]
        via: Option<String>,
    },
}

/// How every command but `run` ends. An error that is not a [`Usage`] is `CouldNotRun`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Fine = 0,
    /// Something was found, or failed.
    Found = 1,
    Usage = 2,
    /// It could not run, or checked nothing.
    CouldNotRun = 3,
}

/// An error in how a command was typed.
#[derive(Debug)]
pub(crate) struct Usage(pub String);

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// Every command and flag, for the reference in the manual.
pub fn definition() -> clap::Command {
    Cli::command()
}

pub fn main() -> ExitCode {
    crate::process::survive_file_size_limit();
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    // `run` never reaches clap: building the parser would cost every event time, and clap answers a
    // usage error with exit 2, which a host reads as a block. Some hosts drop the arguments, so
    // bare `hookd` on a pipe is `run` too.
    match args.split_first() {
        None if !std::io::stdin().is_terminal() => return run::main(&[]),
        Some((name, rest))
            if name == "run" && !rest.iter().any(|arg| arg == "--help" || arg == "-h") =>
        {
            return run::main(rest);
        }
        _ => {}
    }
    let result = Cli::parse().command.run().and_then(|exit| {
        output::finish()?;
        Ok(exit)
    });
    let exit = result.unwrap_or_else(|error| {
        output::error(&error);
        if error.is::<Usage>() {
            Exit::Usage
        } else {
            Exit::CouldNotRun
        }
    });
    ExitCode::from(exit as u8)
}

impl Command {
    fn run(self) -> anyhow::Result<Exit> {
        match self {
            Self::Init(args) => args.run(),
            Self::Uninstall(args) => args.run(),
            Self::Selftest(args) => args.run(),
            Self::Audit(args) => args.run(),
            Self::Status(args) => args.run(),
            Self::Profile(args) => args.run(),
            Self::Log(args) => args.run(),
            Self::Demo(args) => args.run(),
            Self::Check(args) => args.run(),
            Self::Gate(args) => args.run(),
            Self::Explain(args) => args.run(),
            Self::Undo(args) => args.run(),
            Self::Allow(args) => args.run(),
            Self::Trust(args) => args.run(),
            Self::Rules(args) => args.run(),
            Self::Comply(args) => args.run(),
            Self::Diagnose(args) => args.run(),
            Self::Signal(args) => args.run(),
            Self::Report(args) => args.run(),
            Self::Plan(args) => args.run(),
            Self::Review(args) => args.run(),
            Self::Loop(args) => args.run(),
            Self::RenewProofs => renew_proofs::run(),
            Self::Completions(args) => args.run(),
            Self::Run { .. } => Err(Usage("`run` must be the first argument".into()).into()),
        }
    }
}
