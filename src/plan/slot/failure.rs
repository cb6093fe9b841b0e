//! Why a user's command did not succeed, in words for an agent or a person.

use std::fmt;

use crate::base::text;
use crate::process::{NotRun, Output, Why};
use crate::secret;

/// How much of a command's output is passed on.
const OUTPUT_CHARACTERS: usize = 4000;
const SUMMARY_CHARACTERS: usize = 300;

#[derive(Clone, Debug)]
pub(crate) struct CommandFailure {
    pub kind: FailureKind,
    /// A line that says what happened, and then what the command printed.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FailureKind {
    /// It ran, and exited non-zero.
    Failed,
    /// It exited non-zero, and its output blames something other than the code, such as a missing
    /// package.
    Environment,
    /// It started, but hung or was killed.
    Unfinished,
    NotStarted,
}

impl CommandFailure {
    pub(super) fn new(kind: FailureKind, headline: &str, printed: &str) -> Self {
        let printed = text::plain(printed);
        let printed = secret::redact(&printed);
        let printed = text::cut_middle(printed.trim(), OUTPUT_CHARACTERS);
        let text = format!("{headline}\n{printed}").trim_end().to_owned();
        Self { kind, text }
    }

    pub(super) fn exited(command: &str, output: &Output) -> Self {
        let headline = format!("`{command}` exited {}", output.code);
        Self::new(FailureKind::Failed, &headline, &output.text())
    }

    pub(super) fn not_run(command: &str, not_run: &NotRun) -> Self {
        if matches!(not_run.why, Why::Missing | Why::DidNotStart(_)) {
            return Self::new(FailureKind::NotStarted, &not_run.to_string(), "");
        }
        let headline = format!("`{command}` did not finish: {not_run}");
        let stdout = text::decode(&not_run.stdout);
        let stderr = text::decode(&not_run.stderr);
        Self::new(
            FailureKind::Unfinished,
            &headline,
            &format!("{stdout}\n{stderr}"),
        )
    }

    /// Whether the command ran to its own end, so that its failure says something about the files.
    pub(crate) fn has_exited(&self) -> bool {
        matches!(self.kind, FailureKind::Failed | FailureKind::Environment)
    }

    /// All of it in one short line.
    pub(crate) fn summary(&self) -> String {
        text::one_line(&text::cut_middle(&self.text, SUMMARY_CHARACTERS))
    }
}

impl fmt::Display for CommandFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
