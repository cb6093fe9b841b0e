//! `hookd profile`

use super::Exit;

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> anyhow::Result<Exit> {
        anyhow::bail!("this command is not built yet")
    }
}

/// Sets the profile in the project's config, or its local one, and says so. An unknown name is a usage error.
pub fn set(_: &crate::project::Project, _name: &str, _local: bool) -> anyhow::Result<()> {
    anyhow::bail!("this command is not built yet")
}
