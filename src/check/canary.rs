//! How a hook proves itself: the canaries that the selftest sends through the registered command.

use serde::Deserialize;

use super::CheckContext;
use crate::outcome::Broken;

/// What a hook offers the selftest in this project.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Canaries {
    /// It is proven if every one of these holds.
    Run(Vec<Canary>),
    /// The project does not use its tool.
    Unused,
    /// There is nothing for it to check here, for this other reason.
    NotApplicable(String),
    /// It cannot be working: a linter that ignores every source file, say.
    Failed(Broken),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Canary {
    /// What is rejected, to follow the word "rejected": `broken JSON`.
    pub label: String,
    /// Text that a finding's rule or message holds for `bad`, and that none holds for `good`.
    pub reason: String,
    /// Files, by name and text, that are put in place before the turn begins. Like those of a
    /// probe they must not exist yet, and are removed afterwards.
    pub setup_files: Vec<(String, String)>,
    pub bad: CanaryInput,
    pub good: CanaryInput,
    /// Left out unless the person asks for slow trials.
    pub slow: bool,
}

/// Something that an agent does. Each probe gets a turn of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum CanaryInput {
    /// Asks to run a command. It is never run.
    Command(String),
    /// Reports that a command failed with this output, this many times. It is never run.
    FailedCommand {
        command: String,
        output: String,
        times: usize,
    },
    /// Asks to read a file.
    Read(String),
    /// Asks to write a file. It is not written.
    Edit { file: String, text: String },
    /// Writes a file, and reports the edit.
    Written { file: String, text: String },
    /// Writes a file, reports the edit, and stops.
    Stop { file: String, text: String },
    /// [`CanaryInput::Stop`] with a last message.
    StopSaying {
        file: String,
        text: String,
        message: String,
    },
}

impl Canary {
    pub(crate) fn new(
        label: impl Into<String>,
        reason: impl Into<String>,
        bad: CanaryInput,
        good: CanaryInput,
    ) -> Self {
        Self {
            label: label.into(),
            reason: reason.into(),
            setup_files: Vec::new(),
            bad,
            good,
            slow: false,
        }
    }
}

impl From<Result<Self, Broken>> for Canaries {
    fn from(result: Result<Self, Broken>) -> Self {
        result.unwrap_or_else(Self::Failed)
    }
}

/// The trials of a built-in whose file lists `[[canaries]]`, each with `file`, `reason`, `bad` and
/// `good`.
pub(super) fn from_canaries(
    context: &CheckContext,
    probe: fn(String, String) -> CanaryInput,
) -> Canaries {
    #[derive(Deserialize)]
    struct Listed {
        canaries: Vec<CanarySpec>,
    }
    #[derive(Deserialize)]
    struct CanarySpec {
        file: String,
        reason: String,
        bad: String,
        good: String,
    }
    let trials = context.hook.private().map(|listed: Listed| {
        let covered = listed
            .canaries
            .into_iter()
            .filter(|canary| context.hook.covers(&canary.file));
        let trials = covered.map(
            |CanarySpec {
                 file,
                 reason,
                 bad,
                 good,
             }| {
                Canary::new(
                    format!("a broken {file}"),
                    reason,
                    probe(file.clone(), bad),
                    probe(file, good),
                )
            },
        );
        match trials.collect::<Vec<_>>() {
            trials if trials.is_empty() => {
                Canaries::NotApplicable("its `files` and `exclude` leave out its canaries".into())
            }
            trials => Canaries::Run(trials),
        }
    });
    trials.into()
}
