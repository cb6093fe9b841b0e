//! `hookd demo`

use super::Exit;
use super::output::{self, BAD, BOLD, DIM, GOOD, WARN};
use crate::selftest::demo::{self, Ending, Exchange};

#[derive(clap::Args)]
pub(crate) struct Args;

impl Args {
    #[expect(clippy::unused_self, reason = "every command has this shape")]
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        output::line(
            "A scripted agent takes one turn in a scratch repository. Every answer is hookd's \
             real one.",
        );
        demo::play(show)?;
        output::line(
            "\nA check that did not run is never a pass. To get this in your repository, run \
             `hookd init` there.",
        );
        Ok(Exit::Fine)
    }
}

fn show(exchange: &Exchange) {
    output::line(format_args!(
        "\n{}",
        output::paint(BOLD, format_args!("The agent {}", exchange.action))
    ));
    let (style, verdict) = match exchange.ending {
        Ending::Rejected => (BAD, "exit 2, rejected"),
        Ending::Silent => (GOOD, "exit 0, passed in silence"),
        Ending::LossReported => (WARN, "exit 0, the loss is reported"),
        Ending::Undone => (GOOD, "exit 0, the file is back"),
        Ending::CouldNotRun => (WARN, "exit 0, could not run"),
    };
    output::line(format_args!("  {}", output::paint(style, verdict)));
    for (reader, text) in [("agent", &exchange.to_agent), ("you", &exchange.to_user)] {
        for (index, line) in text.lines().enumerate() {
            let label = if index == 0 { reader } else { "" };
            output::line(format_args!(
                "  {} {}",
                output::paint(DIM, format_args!("{label:>5} │")),
                output::safe(line)
            ));
        }
    }
}
