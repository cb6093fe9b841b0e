//! The `Hookd-Task:` lines by which commits mark tasks as merged.

use std::collections::BTreeMap;

use super::calls::Calls;
use crate::base::text;
use crate::outcome::Broken;
use crate::plan::task::Task;

const TRAILER: &str = "Hookd-Task:";

/// `subject` is `[loop] commit-subject`.
pub(crate) fn commit_message(task: &Task, subject: &str) -> String {
    let subject = subject
        .replace("{id}", &task.id)
        .replace("{title}", &task.title);
    with_mark(&text::one_line(&subject), task)
}

/// The message, with the task's mark added unless it has it.
pub(crate) fn with_mark(message: &str, task: &Task) -> String {
    let mark = format!("{TRAILER} {} {}", task.id, task.fingerprint());
    if message.lines().any(|line| line == mark) {
        message.to_owned()
    } else {
        format!("{}\n\n{mark}\n", message.trim_end())
    }
}

/// For each id that some commits name, the fingerprint in each of its marks. A line that a person
/// wrote needs none.
#[derive(Clone, Debug, Default)]
pub(crate) struct Marks(BTreeMap<String, Vec<String>>);

impl Marks {
    pub(super) fn read(calls: &Calls, revisions: &str) -> Result<Self, Broken> {
        let log = calls.command(&["log", "--no-show-signature", "--format=%B"]);
        let messages = calls.finish(log.args(["--grep", TRAILER, revisions, "--"]))?;
        let mut marks = Self::default();
        // Any line counts and not only a trailer, since squashing moves them into the middle of a
        // message.
        for line in messages.lines() {
            if let Some(mark) = line.trim().strip_prefix(TRAILER) {
                let mark = mark.trim();
                let (id, fingerprint) = mark.split_once(' ').unwrap_or((mark, ""));
                marks.add(id, fingerprint);
            }
        }
        Ok(marks)
    }

    pub(super) fn add(&mut self, id: &str, fingerprint: &str) {
        self.0
            .entry(id.to_owned())
            .or_default()
            .push(fingerprint.to_owned());
    }

    pub(crate) fn count(&self, task: &Task) -> usize {
        let fingerprints = self.0.get(&task.id).into_iter().flatten();
        fingerprints
            .filter(|fingerprint| fingerprint.is_empty() || task.has_fingerprint(fingerprint))
            .count()
    }

    pub(crate) fn has(&self, task: &Task) -> bool {
        self.count(task) > 0
    }
}
