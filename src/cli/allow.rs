//! `hookd allow`

use super::{Exit, output};
use crate::dispatch::consent;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The code that the block printed
    code: String,
}

impl Args {
    #[expect(clippy::unnecessary_wraps, reason = "every command has this shape")]
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        Ok(match consent::grant(&self.code) {
            Ok(what) => {
                output::line(format_args!(
                    "Allowed once: {}\nAsk the agent to try it again.",
                    output::safe(what)
                ));
                Exit::Fine
            }
            Err(broken) => {
                output::error(&broken.into());
                Exit::Found
            }
        })
    }
}
