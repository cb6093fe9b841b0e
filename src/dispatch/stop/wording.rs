//! What the agent and the person read at a stop.

use super::budget::MOST_REFUSALS;
use super::decide::{Released, WhyReleased, WhyStillRed};
use crate::base::text;
use crate::dispatch::objection::Objection;
use crate::dispatch::wording::findings;
use crate::outcome::Finding;

/// How many characters the person gets of the findings that end a turn, and of each hook's others.
const STILL_RED_ROOM: usize = 1800;
const RELEASED_ROOM: usize = 500;
const FILES_NAMED: usize = 5;

/// What follows the findings in a refusal.
pub(super) fn refusal(number: usize, unclaimed: &[String]) -> String {
    let mut lines = Vec::new();
    if !unclaimed.is_empty() {
        lines.push(format!(
            "hookd did not see you change {}. If that is not your work, leave it as it is and stop \
             again.",
            text::list(unclaimed, FILES_NAMED)
        ));
    }
    lines.push(format!(
        "This is fix {number} of {MOST_REFUSALS}. Do not weaken a test or a check to pass. If you \
         need the user, change nothing, say what you need, and stop again."
    ));
    lines.join("\n")
}

pub(super) fn still_red(why: WhyStillRed, red: &[Objection], fixes: &[Vec<String>]) -> String {
    let because = match why {
        WhyStillRed::NothingChanged => {
            "the agent stopped again without changing anything, and may have a question for you"
                .into()
        }
        WhyStillRed::BudgetSpent => format!("its {MOST_REFUSALS} fixes are used up"),
        WhyStillRed::CannotCount => "hookd cannot count its refusals".into(),
    };
    let mut lines = vec![format!("the turn ends STILL RED, because {because}.")];
    for objection in red {
        lines.push(format!("{}:", objection.hook));
        lines.push(headlines(
            &objection.failure.findings,
            STILL_RED_ROOM / red.len(),
        ));
    }
    if !fixes.is_empty() {
        lines.push("What was tried:".into());
    }
    for (number, files) in (1..).zip(fixes) {
        let files = text::list(files, FILES_NAMED);
        lines.push(format!("  fix {number} changed {files}"));
    }
    lines.push("These failures block no later turn until they have passed once.".into());
    lines.join("\n")
}

pub(super) fn released(released: &Released) -> String {
    let says = match released.why {
        WhyReleased::KnownFailure => "is still red from an earlier turn",
        WhyReleased::Old => "is red, as it was before this turn",
        WhyReleased::Unclaimed => "found this in changes that are not known to be the agent's",
    };
    let list = headlines(&released.findings, RELEASED_ROOM);
    format!("{} {says}:\n{list}", released.hook)
}

/// The findings with only the first line of each message.
fn headlines(all: &[Finding], room: usize) -> String {
    let mut short = all.to_vec();
    for finding in &mut short {
        let end = finding.message.find('\n').unwrap_or(finding.message.len());
        finding.message.truncate(end);
    }
    findings(&short, room)
}
