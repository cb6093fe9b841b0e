//! What is known of a task that was begun and is not yet merged.

use serde::{Deserialize, Serialize};

use crate::plan::git::Work;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TaskRecord {
    pub fingerprint: String,
    #[serde(rename = "stage")]
    pub next: NextStep,
    /// The `verify` digest that was tried on the task's own starting point.
    pub proven: Option<String>,
    /// The `verify` digest that was not seen to fail, and with which the person said to go on.
    pub waived: Option<String>,
    /// The tip when it began. What was merged after that was built without knowing of this task.
    pub origin: Option<String>,
    pub work: Option<Work>,
    /// Set while an agent is writing, so that its files can be saved after a kill.
    #[serde(rename = "bench")]
    pub open_work: Option<OpenWork>,
    /// The tip and the checked commit, while the branch is being moved from one to the other.
    pub landing: Option<Work>,
    /// Files that were given to the agent with conflict markers.
    pub conflicts: Vec<String>,
    pub attempts: u32,
    /// What has gone wrong since the person last answered.
    pub setbacks: Vec<SetbackKind>,
    /// What the next attempt is told about the last.
    pub feedback: Option<String>,
    /// The files of the last attempt that were not kept, each with the reason.
    pub left_out: Vec<String>,
    /// The person's answers, each with its question.
    pub hints: Vec<String>,
    pub objections: Vec<Objection>,
    /// The person has overruled the reviewers for the present work.
    pub accepted: bool,
    /// The person asked for the checks alone, so a failure goes back to them and not to the agent.
    pub checks_only: bool,
    /// How many commits marked the task as merged when its `verify` was found to fail after all.
    pub void_marks: usize,
    pub question: Option<Question>,
    pub skipped: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum NextStep {
    #[default]
    Implement,
    Check,
    Merge,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct OpenWork {
    pub slot: String,
    pub base: String,
    /// Files that the set-up made or changed, and that are not to be taken for the agent's work.
    pub litter: Vec<String>,
}

/// What one round of reviewers held against the work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Objection {
    /// A digest of all that they were shown. `None` once the person has asked for another round.
    pub subject: Option<String>,
    pub issues: Vec<String>,
}

/// The kind of a failure, which decides what is done about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SetbackKind {
    /// The work is wrong.
    Defect,
    /// A test expects what the task changed on purpose.
    StaleSpec,
    /// The check fails on the branch without this work too.
    AlreadyRed,
    Conflict,
    /// A command could not run.
    Environment,
    /// An agent crashed, or gave no usable reply.
    Agent,
    Stall,
    /// No check can decide the task.
    Undecidable,
    /// The agent asked.
    Asked,
    /// Something of the person's stands in the way of the merge. Trying again costs nothing.
    Refused,
    /// A commit marks the task as merged, but its `verify` fails on the tip.
    Regressed,
}

impl SetbackKind {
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
            Self::Regressed => "regressed",
        }
    }
}

/// What a task can fail at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Hurdle {
    Setup,
    Implement,
    Files,
    Conflict,
    Weakening,
    Verify,
    /// `verify` must fail without the work.
    Proof,
    Gate,
    CommitHook,
    Serve,
    Review,
    Merge,
}

impl Hurdle {
    /// Part of a signal's fingerprint, so it must stay the same.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Setup => "setup",
            Self::Implement => "implement",
            Self::Files => "files",
            Self::Conflict => "conflict",
            Self::Weakening => "weakening",
            Self::Verify => "verify",
            Self::Proof => "proof",
            Self::Gate => "gate",
            Self::CommitHook => "commit-hook",
            Self::Serve => "serve",
            Self::Review => "review",
            Self::Merge => "merge",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Question {
    #[serde(rename = "class")]
    pub kind: SetbackKind,
    /// `None` in a state that release 0.1 wrote.
    pub hurdle: Option<Hurdle>,
    /// One line.
    pub text: String,
    pub detail: String,
    /// Why the reply in `STATE.md` was not taken.
    pub unclear: Option<String>,
}
