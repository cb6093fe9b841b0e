//! One line of the journal. This is users' data: a field may be added, but never renamed, removed
//! or given a new meaning.

use serde::{Deserialize, Serialize};

use crate::event::{Host, Moment};
use crate::outcome::{Evidence, Verdict};
use crate::project::runs::RunResult;

/// The format that this release writes.
pub(crate) const VERSION: u32 = 1;

/// One event. It holds no file contents and no prompts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub v: u32,
    /// RFC 3339, in UTC.
    pub ts: String,
    pub session: String,
    pub host: Host,
    pub event: Moment,
    /// The tool's name as the host spelt it.
    pub tool: Option<String>,
    /// The same for every event from a person's prompt to the next. A refusal that comes back as a
    /// prompt keeps it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<String>,
    /// The subagent, if it is not the main agent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<Act>,
    /// What was read or edited, what a command changed, or at a stop what the turn changed. At
    /// most 50.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<Touched>,
    /// Without heredoc bodies and credentials, and cut short.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Whether the whole command, before it was cut, runs tests.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub runs_tests: bool,
    /// After a command that runs tests: how they went. Read it through [`Record::test_result`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests: Option<RunResult>,
    /// After a tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<Ending>,
    #[serde(default)]
    pub checks: Vec<Checked>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<Held>,
    /// How long hookd took.
    #[serde(default)]
    pub ms: f64,
}

/// What kind of tool it was, whatever its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Act {
    Edit,
    Shell,
    Read,
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Touched {
    /// Below the project's root, or absolute.
    pub path: String,
    /// A digest of the content as the event found it: old before a tool, new after it. None for a
    /// read, a file that does not exist, and a credential file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ending {
    /// None where the host does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ok: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<i32>,
    /// For a failure: the same whenever the failure is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
}

/// One hook's part in an event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Checked {
    pub hook: String,
    pub outcome: Verdict,
    pub ms: f64,
    /// For a pass: how hookd knows that the check looked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
    /// The rule ids of a failure's findings.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<String>,
    /// For a failure: all of it was there before the agent's changes too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub old: bool,
    /// For a failure or a broken check: the same whenever the trouble is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    /// For a skip: the project does not use the tool.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unused: bool,
    /// Why it was broken or skipped, or why a failure held nothing up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

/// What came of a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Held {
    /// A call was denied, an edit was sent back, or a stop was refused.
    Blocked,
    Asked,
    Warned,
    /// The person had given leave with `hookd allow`.
    Allowed,
    /// The turn ended with something still red.
    LetGo,
    #[serde(other)]
    Other,
}

impl Record {
    /// How the tests went, if this is the end of a test run. A record without `tests` tells only
    /// whether the command failed.
    pub(crate) fn test_result(&self) -> Option<RunResult> {
        if self.tests.is_some() || !self.runs_tests {
            return self.tests;
        }
        let ending = self.result.as_ref()?;
        Some(match ending.ok {
            _ if ending.fingerprint.is_some() => RunResult::Failed,
            Some(true) => RunResult::Passed,
            Some(false) => RunResult::Failed,
            None => RunResult::Unknown,
        })
    }

    /// A record of this moment, with nothing in it yet.
    pub(crate) fn new(host: Host, event: Moment, session: &str) -> Self {
        Self {
            v: VERSION,
            ts: crate::base::clock::format(crate::base::clock::now()),
            session: session.into(),
            host,
            event,
            tool: None,
            turn: None,
            agent: None,
            action: None,
            paths: Vec::new(),
            command: None,
            runs_tests: false,
            tests: None,
            result: None,
            checks: Vec::new(),
            decision: None,
            ms: 0.0,
        }
    }
}
