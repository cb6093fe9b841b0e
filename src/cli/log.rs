//! `hookd log`

use super::Exit;

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> anyhow::Result<Exit> {
        anyhow::bail!("this command is not built yet")
    }
}
