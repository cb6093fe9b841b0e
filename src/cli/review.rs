//! `hookd review`

use std::path::PathBuf;

use super::output::{self, BAD, GOOD, WARN};
use super::{Exit, plan};
use crate::plan::review::{self, Opinion, ReviewRequest, ReviewVerdict};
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
        let request = ReviewRequest {
            base: self.base,
            claims: self.claims,
            lenses: self.lens,
        };
        let round = review::run(&Project::current()?, &request, &plan::progress)?;
        for (opinion, number) in round.opinions.iter().zip(1..) {
            show(number, opinion);
        }
        let (exit, conclusion) = match round.verdict() {
            ReviewVerdict::Pass => (Exit::Fine, "Passed."),
            ReviewVerdict::Fail(_) => (
                Exit::Found,
                "Failed. Once that is mended, `hookd review` brings new reviewers.",
            ),
            ReviewVerdict::Broken(_) => {
                (Exit::CouldNotRun, "No verdict: the work is not reviewed.")
            }
        };
        output::line(conclusion);
        Ok(exit)
    }
}

fn show(number: usize, opinion: &Opinion) {
    let (label, points) = match &opinion.verdict {
        ReviewVerdict::Pass => (output::paint(GOOD, "pass"), &[][..]),
        ReviewVerdict::Fail(issues) => (output::paint(BAD, "fail"), &issues[..]),
        ReviewVerdict::Broken(why) => (
            output::paint(WARN, "could not run"),
            std::slice::from_ref(why),
        ),
    };
    let agent = output::safe(&opinion.agent);
    output::line(format_args!("Reviewer {number} ({agent}): {label}"));
    for point in points {
        bullet(point);
    }
    for note in &opinion.notes {
        bullet(&format!("note: {note}"));
    }
}

fn bullet(text: &str) {
    output::line(format_args!(
        "  - {}",
        output::safe(text).replace('\n', "\n    ")
    ));
}
