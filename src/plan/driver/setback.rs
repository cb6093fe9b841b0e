//! What is done about each kind of failure. Only defects in the work spend the task's three fixes,
//! and the bar is never lowered: when the budget is gone, a person is asked.

use crate::base::text;
use crate::outcome::Broken;
use crate::plan::state::{Hurdle, NextStep, Question, SetbackKind, TaskRecord};

/// How often an agent may mend its work. Further tries seldom help, and invite cheating.
const FIXES: usize = 3;
/// Failures that are not the work's, of all kinds together, before a person is asked.
const MOST_MISHAPS: usize = 3;
/// Enough for an agent's question with its options.
pub(super) const SUMMARY_CHARACTERS: usize = 2000;
/// How much of a check's findings an agent is given.
pub(super) const FEEDBACK_CHARACTERS: usize = 6000;
/// How many files or tasks a message names.
pub(super) const NAMES_LISTED: usize = 10;

/// Why a step did not lead to the next.
pub(super) enum StepError {
    Setback(Setback),
    /// The run is ending or the task is out of its hands, and whatever failed meanwhile says
    /// nothing about the task.
    Halted,
    Broken(Broken),
}

pub(super) struct Setback {
    pub kind: SetbackKind,
    pub hurdle: Hurdle,
    /// Its first line is a summary.
    pub detail: String,
    /// Whether the agent works on it again. Otherwise the step that failed is repeated.
    pub rework: bool,
    is_entered: bool,
}

impl From<Setback> for StepError {
    fn from(setback: Setback) -> Self {
        Self::Setback(setback)
    }
}

impl From<Broken> for StepError {
    fn from(broken: Broken) -> Self {
        Self::Broken(broken)
    }
}

impl From<std::io::Error> for StepError {
    fn from(error: std::io::Error) -> Self {
        Self::Broken(error.into())
    }
}

impl Setback {
    /// A fault in the work, which the agent is given to mend.
    pub(super) fn defect(hurdle: Hurdle, detail: impl Into<String>) -> Self {
        Self::rework(SetbackKind::Defect, hurdle, detail)
    }

    /// A failure that the agent is given to mend, whoever's fault it is.
    pub(super) fn rework(kind: SetbackKind, hurdle: Hurdle, detail: impl Into<String>) -> Self {
        Self {
            rework: true,
            ..Self::mishap(kind, hurdle, detail)
        }
    }

    /// A failure that no change to the work would mend.
    pub(super) fn mishap(kind: SetbackKind, hurdle: Hurdle, detail: impl Into<String>) -> Self {
        Self {
            kind,
            hurdle,
            detail: detail.into(),
            rework: false,
            is_entered: false,
        }
    }

    pub(super) fn summary(&self) -> String {
        let first_line = self.detail.lines().next().unwrap_or_default();
        text::cut(&text::one_line(first_line), SUMMARY_CHARACTERS).into_owned()
    }

    /// Enters it in the task's record, with a question if it is one too many. A step may have
    /// done so already, in one write with something else.
    pub(super) fn enter(&mut self, record: &mut TaskRecord) {
        if self.is_entered {
            return;
        }
        self.is_entered = true;
        record.setbacks.push(self.kind);
        if self.rework {
            record.next = NextStep::Implement;
            record.feedback = Some(self.detail.clone());
        }
        let Some(text) = self.question(record) else {
            return;
        };
        let (_summary, rest) = self.detail.split_once('\n').unwrap_or_default();
        record.checks_only = false;
        record.question = Some(Question {
            kind: self.kind,
            hurdle: Some(self.hurdle),
            text,
            detail: rest.trim_matches('\n').to_owned(),
            unclear: None,
        });
    }

    /// What the person is asked, if it has come to that.
    fn question(&self, record: &TaskRecord) -> Option<String> {
        use SetbackKind::{Asked, Conflict, Defect, Refused, Regressed, Undecidable};
        let alike = record
            .setbacks
            .iter()
            .filter(|&&kind| kind == self.kind)
            .count();
        let mishaps = record
            .setbacks
            .iter()
            .filter(|&&kind| kind != Defect)
            .count();
        let summary = self.summary();
        match self.kind {
            Asked | Undecidable | Refused | Regressed => Some(summary),
            _ if record.checks_only => Some(format!("still fails: {summary}")),
            Defect if alike > FIXES => Some(format!("still fails after {FIXES} fixes: {summary}")),
            Defect => None,
            // A second conflict is with other work than the first, and so is no repeat.
            kind if mishaps >= MOST_MISHAPS || (alike > 1 && kind != Conflict) => {
                Some(format!("failed again ({}): {summary}", kind.name()))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_person_is_asked_at_the_last_of_each_run_and_no_sooner() {
        use SetbackKind::*;
        for kinds in [
            &[Defect, Defect, Defect, Defect][..],
            &[Defect, Environment, Defect, Conflict, Defect, Defect],
            &[Stall, Stall],
            &[Conflict, Conflict, Conflict],
            &[Agent, Environment, StaleSpec],
            &[Asked],
            &[Regressed],
        ] {
            let mut record = TaskRecord::default();
            for &kind in kinds {
                assert_eq!(record.question, None, "{kinds:?}");
                Setback::rework(kind, Hurdle::Verify, "why").enter(&mut record);
            }
            assert!(record.question.is_some(), "{kinds:?}");
        }
    }
}
