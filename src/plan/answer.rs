//! A person's answer to a task's question, from `loop answer` or from `STATE.md`.

use std::collections::BTreeSet;

use super::state::{Class, Record, Stage};
use super::status::{self, Observer};
use super::{Plan, state_page};
use crate::base::{env, text};
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    /// With a hint for the agent, which may be empty.
    Continue(String),
    Skip,
}

/// What may stand between the parts of an answer.
pub(super) const PUNCTUATION: [char; 8] = [' ', '\t', ':', ',', '.', '-', '—', '–'];

impl Answer {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let text = text.trim().trim_start_matches(['`', '"']);
        let (word, rest) = text.split_at(
            text.find(|c: char| !c.is_alphanumeric())
                .unwrap_or(text.len()),
        );
        let rest = rest
            .strip_prefix([':', ',', '.', '`', '"'])
            .unwrap_or(rest)
            .trim();
        let hint = ["- ", "— ", "– "]
            .iter()
            .find_map(|dash| rest.strip_prefix(dash))
            .unwrap_or(rest);
        match word.to_lowercase().as_str() {
            "continue" | "계속" => Some(Self::Continue(hint.trim().to_owned())),
            // "skip the slow test" is a hint that lacks its `continue`, and must not drop the task.
            "skip" | "건너뛰기" if hint.is_empty() => Some(Self::Skip),
            _ => None,
        }
    }

    /// Gives the line for the log.
    pub(super) fn apply(&self, id: &str, record: &mut Record) -> String {
        let question = record.question.take();
        record.setbacks.clear();
        record.skipped = *self == Self::Skip;
        let Self::Continue(hint) = self else {
            return format!("{id} skipped by a person");
        };
        match question {
            Some(question) if question.class == Class::Asked => {
                let answer = if hint.is_empty() {
                    "go on as you think best"
                } else {
                    hint
                };
                record
                    .hints
                    .push(format!("You asked: {} The answer: {answer}", question.text));
            }
            // The work has passed everything, and the answer is about the person's own files.
            Some(question) if question.class == Class::Refused => {}
            _ if hint.is_empty() => {}
            _ => {
                record.hints.push(hint.clone());
                record.stage = Stage::Implement;
            }
        }
        format!("{id} answered: continue {}", text::one_line(hint))
            .trim_end()
            .to_owned()
    }
}

pub(crate) enum Given {
    /// A running loop takes it up by itself.
    Taken { running: bool },
    /// Why there was nothing to answer.
    NotAsked(String),
}

/// `hookd loop answer`. A skipped task may be answered too, which brings it back.
pub(crate) fn give(project: &Project, id: &str, answer: &Answer) -> Result<Given, Broken> {
    if env::get(env::HOOKD_ROLE).is_some() {
        return Err(Broken::new(
            BrokenKind::Untrusted,
            "an agent cannot answer a loop's questions",
            "Run this in a terminal of your own.",
        ));
    }
    let plan = Plan::load(&project.root)?;
    let Some(task) = plan.get(id) else {
        let nearest =
            text::nearest(id, plan.tasks().map(|task| task.id.as_str())).unwrap_or_default();
        return Ok(Given::NotAsked(format!(
            "there is no task `{id}`; the nearest is `{nearest}`"
        )));
    };
    let mut observer = Observer::new(project)?;
    let merged = observer.merged(None)?;
    let mut locked = observer.store.lock()?;
    if !locked
        .state
        .record(task)
        .is_some_and(|record| record.question.is_some() || record.skipped)
    {
        return Ok(Given::NotAsked(format!(
            "`{id}` has no open question; `hookd loop status` lists those that do"
        )));
    }
    let line = answer.apply(id, locked.state.record_mut(task));
    locked.save()?;
    state_page::log(&project.root, &line)?;
    let running = observer.store.is_running(&locked.state);
    if !running {
        let rows = |state: &_| status::rows(&plan, &merged, state, &BTreeSet::new());
        for line in state_page::exchange(&project.root, &mut locked, rows)? {
            state_page::log(&project.root, &line)?;
        }
    }
    Ok(Given::Taken { running })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_continue_and_skip_are_answers() {
        let go_on = |hint: &str| Some(Answer::Continue(hint.into()));
        for (text, expected) in [
            ("continue", go_on("")),
            ("Continue: use UTC", go_on("use UTC")),
            ("continue — use `--force`", go_on("use `--force`")),
            ("continue --force is fine", go_on("--force is fine")),
            ("계속 UTC로", go_on("UTC로")),
            (" SKIP. ", Some(Answer::Skip)),
            ("skip the slow test", None),
            ("continued", None),
            ("", None),
        ] {
            assert_eq!(Answer::parse(text), expected, "{text}");
        }
    }
}
