//! `hookd selftest`

use super::Exit;

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> anyhow::Result<Exit> {
        anyhow::bail!("this command is not built yet")
    }
}

/// Runs the selftest for the current folder and prints it, with the table of languages, as `init` does last.
pub fn run_and_print(_: &crate::project::Project) -> anyhow::Result<Exit> {
    anyhow::bail!("the selftest is not built yet")
}
