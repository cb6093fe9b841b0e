//! What a person can answer to a task's question, and what each answer does to the task.

use super::state::{Hurdle, NextStep, Question, SetbackKind, TaskRecord};
use crate::base::text;

/// Reads on from "an answer is".
pub(crate) const FORMS: &str =
    "`continue`, with a hint if you like, or `retry`, `accept` or `skip` alone";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    /// With a hint for the agent, which may be empty.
    Continue(String),
    /// Run the checks and the reviews again, without the agent.
    Retry,
    /// Overrule the reviewers. Every other check must still pass.
    Accept,
    Skip,
}

impl Answer {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let text = text.trim().trim_start_matches(['`', '"']);
        let word_end = text
            .find(|c: char| !c.is_alphanumeric())
            .unwrap_or(text.len());
        let (word, rest) = text.split_at(word_end);
        let rest = rest
            .strip_prefix([':', ',', '.', '`', '"'])
            .unwrap_or(rest)
            .trim();
        let after_dash = ["- ", "— ", "– "]
            .iter()
            .find_map(|dash| rest.strip_prefix(dash));
        let hint = after_dash.unwrap_or(rest).trim();
        match word.to_lowercase().as_str() {
            "continue" | "계속" => Some(Self::Continue(hint.to_owned())),
            // "skip the slow test" is a hint that lacks its `continue`, and must not drop the task.
            _ if !hint.is_empty() => None,
            "retry" | "재시도" => Some(Self::Retry),
            "accept" | "승인" => Some(Self::Accept),
            "skip" | "건너뛰기" => Some(Self::Skip),
            _ => None,
        }
    }

    /// Gives the line for the log, or why this answer does not fit the question.
    pub(super) fn apply(&self, id: &str, record: &mut TaskRecord) -> Result<String, String> {
        if *self == Self::Accept && !waits_on_reviewers(record) {
            return Err(
                "`accept` overrules only reviewers, and they are not what holds this task. \
                        Answer `continue`, `retry` or `skip`"
                    .into(),
            );
        }
        let question = record.question.take();
        record.setbacks.clear();
        record.skipped = *self == Self::Skip;
        Ok(match self {
            Self::Skip => format!("{id} skipped by a person"),
            Self::Retry => {
                retry(record, question.as_ref());
                format!("{id} answered: retry")
            }
            Self::Accept => {
                accept(record);
                format!("{id} answered: accept")
            }
            Self::Continue(hint) => {
                go_on(record, question.as_ref(), hint);
                let line = format!("{id} answered: continue {}", text::one_line(hint));
                line.trim_end().to_owned()
            }
        })
    }
}

fn waits_on_reviewers(record: &TaskRecord) -> bool {
    let Some(question) = &record.question else {
        return false;
    };
    match question.hurdle {
        _ if record.work.is_none() => false,
        // The agent may be asking about an objection.
        Some(Hurdle::Implement) => !record.objections.is_empty(),
        // Where it is not known what failed, the checks will show it.
        Some(Hurdle::Review) | None => true,
        Some(_) => false,
    }
}

fn go_on(record: &mut TaskRecord, question: Option<&Question>, hint: &str) {
    let kind = question.map(|question| question.kind);
    if kind == Some(SetbackKind::Undecidable) {
        record.waived = record.proven.clone();
    }
    let answer = match kind {
        // The answer is about the person's own files, and nothing for an agent.
        Some(SetbackKind::Refused) => return,
        Some(SetbackKind::Asked) if hint.is_empty() => "go on as you think best",
        _ if hint.is_empty() => return,
        _ => hint,
    };
    // "The second" means nothing without its question, to the next agent or to a reviewer.
    record.hints.push(match question {
        Some(question) => format!("The question: {} The answer: {answer}", question.text),
        None => answer.to_owned(),
    });
    record.next = NextStep::Implement;
}

fn retry(record: &mut TaskRecord, question: Option<&Question>) {
    record.checks_only = true;
    if question.is_some_and(|question| question.kind == SetbackKind::Undecidable) {
        record.proven = None;
    }
    for objection in &mut record.objections {
        objection.subject = None;
    }
    if record.next == NextStep::Implement && record.work.is_some() {
        record.next = NextStep::Check;
    }
}

fn accept(record: &mut TaskRecord) {
    record.accepted = true;
    record.next = NextStep::Check;
    record.feedback = None;
    // Should the work change again, as after a conflict, the next reviewers must know.
    for objection in std::mem::take(&mut record.objections) {
        for issue in objection.issues {
            record
                .hints
                .push(format!("This objection is overruled: {issue}"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn continuing(hint: &str) -> Answer {
        Answer::Continue(hint.into())
    }

    #[test]
    fn only_continue_takes_more_words() {
        for (text, expected) in [
            ("continue", Some(continuing(""))),
            ("Continue: use UTC", Some(continuing("use UTC"))),
            (
                "continue — use `--force`",
                Some(continuing("use `--force`")),
            ),
            (
                "continue --force is fine",
                Some(continuing("--force is fine")),
            ),
            ("계속 UTC로", Some(continuing("UTC로"))),
            (" SKIP. ", Some(Answer::Skip)),
            ("`retry`", Some(Answer::Retry)),
            ("승인", Some(Answer::Accept)),
            ("skip the slow test", None),
            ("accept only lower case", None),
            ("retry three times", None),
            ("continued", None),
            ("", None),
        ] {
            assert_eq!(Answer::parse(text), expected, "{text}");
        }
    }
}
