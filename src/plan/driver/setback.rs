//! What is done about each kind of failure. Only defects in the work spend the task's three fixes,
//! and the bar is never lowered: when the budget is gone, a person is asked.

use crate::base::text;
use crate::outcome::Broken;
use crate::plan::state::{Class, Question, Record, Stage};

pub(crate) const FIXES: usize = 3;
pub(crate) const SUMMARY_CHARACTERS: usize = 600;
/// Failures that are not the work's, of all kinds together, before a person is asked.
const MOST_MISHAPS: usize = 3;

/// Why a step did not lead to the next.
pub(crate) enum Stop {
    Setback(Setback),
    /// The run is ending or the task is out of its hands, and whatever failed meanwhile says
    /// nothing about the task.
    Halted,
    Broken(Broken),
}

pub(crate) struct Setback {
    pub class: Class,
    /// What failed, in a word that stays the same, such as `verify`.
    pub check: &'static str,
    /// Its first line is a summary.
    pub detail: String,
    /// Whether the agent works on it again. Otherwise the step that failed is repeated.
    pub rework: bool,
}

impl From<Broken> for Stop {
    fn from(broken: Broken) -> Self {
        Self::Broken(broken)
    }
}

impl From<std::io::Error> for Stop {
    fn from(error: std::io::Error) -> Self {
        Self::Broken(error.into())
    }
}

impl Stop {
    /// A failure that the agent is given to mend.
    pub(crate) fn rework(class: Class, check: &'static str, detail: impl Into<String>) -> Self {
        Self::Setback(Setback {
            class,
            check,
            detail: detail.into(),
            rework: true,
        })
    }

    /// A failure that no change to the work would mend.
    pub(crate) fn mishap(class: Class, check: &'static str, detail: impl Into<String>) -> Self {
        Self::Setback(Setback {
            class,
            check,
            detail: detail.into(),
            rework: false,
        })
    }
}

impl Class {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Defect => "defect",
            Self::StaleSpec => "stale test",
            Self::AlreadyRed => "already red",
            Self::Conflict => "conflict",
            Self::Environment => "environment",
            Self::Agent => "agent",
            Self::Stall => "stall",
            Self::Undecidable => "undecidable",
            Self::Asked => "question",
            Self::Refused => "refused",
        }
    }
}

impl Setback {
    pub(crate) fn summary(&self) -> String {
        text::cut(
            &text::one_line(self.detail.lines().next().unwrap_or_default()),
            SUMMARY_CHARACTERS,
        )
        .into_owned()
    }

    /// Enters it in the task's record, with a question if it is one too many.
    pub(crate) fn enter(&self, record: &mut Record) {
        record.setbacks.push(self.class);
        if self.rework {
            record.stage = Stage::Implement;
            record.feedback = Some(self.detail.clone());
        }
        let alike = record
            .setbacks
            .iter()
            .filter(|&&class| class == self.class)
            .count();
        let mishaps = record
            .setbacks
            .iter()
            .filter(|&&class| class != Class::Defect)
            .count();
        let summary = self.summary();
        let text = match self.class {
            Class::Asked | Class::Undecidable | Class::Refused => summary,
            Class::Defect if alike > FIXES => format!("still fails after {FIXES} fixes: {summary}"),
            Class::Defect => return,
            class if mishaps >= MOST_MISHAPS || (alike > 1 && class != Class::Conflict) => {
                format!("failed again ({}): {summary}", class.name())
            }
            _ => return,
        };
        let detail = self
            .detail
            .split_once('\n')
            .map_or("", |(_, rest)| rest)
            .trim_matches('\n')
            .to_owned();
        record.question = Some(Question {
            class: self.class,
            text,
            detail,
            unclear: None,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_person_is_asked_at_the_last_of_each_run_and_no_sooner() {
        use Class::*;
        for classes in [
            &[Defect, Defect, Defect, Defect][..],
            &[Defect, Environment, Defect, Conflict, Defect, Defect],
            &[Stall, Stall],
            &[Conflict, Conflict, Conflict],
            &[Agent, Environment, StaleSpec],
            &[Asked],
        ] {
            let mut record = Record::default();
            for &class in classes {
                assert_eq!(record.question, None, "{classes:?}");
                Setback {
                    class,
                    check: "x",
                    detail: "why".into(),
                    rework: true,
                }
                .enter(&mut record);
            }
            assert!(record.question.is_some(), "{classes:?}");
        }
    }
}
