//! `hookd review`

use std::path::PathBuf;

use super::output::{self, BAD, GOOD, WARN};
use super::{Exit, plan};
use crate::plan::review::{self, Request, Verdict};
use crate::project::Project;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Review everything since the branch left this revision. Otherwise the uncommitted changes,
    /// or the last commit
    #[arg(long, value_name = "REVISION", conflicts_with = "claims")]
    base: Option<String>,
    /// Try to refute the claims that this file makes about the code
    #[arg(long, value_name = "FILE")]
    claims: Option<PathBuf>,
    /// Also look through a lens: `controls`, `failures`, one in `.hookd/lenses/`, or a file. May
    /// be repeated
    #[arg(long, value_name = "NAME")]
    lens: Vec<String>,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Exit> {
        let request = Request {
            base: self.base,
            claims: self.claims,
            lenses: self.lens,
        };
        let round = review::run(&Project::current()?, &request, &plan::progress)?;
        for ((agent, verdict), number) in round.opinions.iter().zip(1..) {
            let (label, lines) = match verdict {
                Verdict::Pass => (output::paint(GOOD, "pass"), &[][..]),
                Verdict::Fail(issues) => (output::paint(BAD, "fail"), &issues[..]),
                Verdict::Broken(why) => (
                    output::paint(WARN, "could not run"),
                    std::slice::from_ref(why),
                ),
            };
            output::line(format_args!(
                "Reviewer {number} ({}): {label}",
                output::safe(agent)
            ));
            for line in lines {
                output::line(format_args!(
                    "  - {}",
                    output::safe(line).replace('\n', "\n    ")
                ));
            }
        }
        let (exit, conclusion) = match round.verdict() {
            Verdict::Pass => (Exit::Fine, "Passed."),
            Verdict::Fail(_) => (
                Exit::Found,
                "Failed. Once that is mended, `hookd review` brings new reviewers.",
            ),
            Verdict::Broken(_) => (Exit::CouldNotRun, "No verdict: the work is not reviewed."),
        };
        output::line(conclusion);
        Ok(exit)
    }
}
