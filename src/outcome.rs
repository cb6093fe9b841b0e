//! How a check ends, and what hookd then asks of the host.
//!
//! [`Outcome`] has no default and no error converts into a pass: a check that did not run cannot
//! say that it did.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub(crate) enum Outcome {
    /// It ran, there is evidence that it looked at this input, and it found nothing new.
    Pass,
    /// It ran and found something.
    Fail(Failure),
    /// It applies, but gave no verdict.
    Broken(Broken),
    /// It does not apply, for this reason.
    Skipped(String),
}

/// An [`Outcome`] without its details, the gravest last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Skipped,
    Pass,
    Broken,
    Fail,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Failure {
    pub findings: Vec<Finding>,
    /// What the agent should do about them.
    pub advice: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Finding {
    /// Below the project's root with forward slashes, or absolute if it lies outside.
    pub path: Option<String>,
    /// From 1.
    pub line: Option<u32>,
    /// From 1.
    pub column: Option<u32>,
    /// Stays the same between runs: `allow` and the memory of what is still red go by it.
    pub rule: String,
    pub message: String,
    pub severity: Severity,
}

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    /// The file does not parse.
    Fatal,
    Error,
    Warning,
}

/// Why a check gave no verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Broken {
    /// Reads on from "could not run: ". It names any program that did not start.
    pub cause: String,
    /// What the person can do about it, as a sentence.
    pub remedy: String,
}

/// What the host is to do about an event, and what each party is told.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Decision {
    pub stance: Stance,
    /// Context that holds nothing up. Never set at a stop, where it would restart the agent.
    pub to_agent: Option<String>,
    pub to_user: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Stance {
    /// No objection. It is never an "allow", which would skip the person's own permission prompt.
    Proceed,
    /// Deny the call, report on the edit, or refuse the stop. The agent reads the text.
    Block(String),
    /// Before a tool only: put it to the person. A host that cannot ask blocks.
    Ask(String),
}

impl Outcome {
    /// A failure, or a pass if there are no findings. Only for a check that has its evidence.
    pub(crate) fn of(findings: Vec<Finding>, advice: impl Into<String>) -> Self {
        if findings.is_empty() {
            Self::Pass
        } else {
            Self::Fail(Failure {
                findings,
                advice: advice.into(),
            })
        }
    }

    pub(crate) fn skipped(reason: impl Into<String>) -> Self {
        Self::Skipped(reason.into())
    }

    pub(crate) fn verdict(&self) -> Verdict {
        match self {
            Self::Pass => Verdict::Pass,
            Self::Fail(_) => Verdict::Fail,
            Self::Broken(_) => Verdict::Broken,
            Self::Skipped(_) => Verdict::Skipped,
        }
    }

    pub(crate) fn findings(&self) -> &[Finding] {
        match self {
            Self::Fail(failure) => &failure.findings,
            _ => &[],
        }
    }
}

impl From<Broken> for Outcome {
    fn from(broken: Broken) -> Self {
        Self::Broken(broken)
    }
}

impl Verdict {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::Pass => "pass",
            Self::Broken => "broken",
            Self::Fail => "fail",
        }
    }
}

impl Finding {
    /// An error that is in no file.
    pub(crate) fn new(rule: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            path: None,
            line: None,
            column: None,
            rule: rule.into(),
            message: message.into(),
            severity: Severity::Error,
        }
    }

    pub(crate) fn in_file(self, path: impl Into<String>) -> Self {
        Self {
            path: Some(path.into()),
            ..self
        }
    }

    pub(crate) fn at(self, line: u32, column: u32) -> Self {
        Self {
            line: Some(line),
            column: Some(column),
            ..self
        }
    }

    pub(crate) fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }
}

/// `path:line:column rule message`
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.path {
            f.write_str(path)?;
            for number in self.line.into_iter().chain(self.line.and(self.column)) {
                write!(f, ":{number}")?;
            }
            f.write_str(" ")?;
        }
        write!(f, "{} {}", self.rule, self.message)
    }
}

impl Broken {
    pub(crate) fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            remedy: remedy.into(),
        }
    }
}

impl fmt::Display for Broken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\nhint: {}", self.cause, self.remedy)
    }
}

impl std::error::Error for Broken {}

impl From<std::io::Error> for Broken {
    fn from(error: std::io::Error) -> Self {
        Self::new(
            error.to_string(),
            "Check that file's permissions and the free disk space.",
        )
    }
}

impl Decision {
    /// Nothing to say.
    pub(crate) const SILENT: Self = Self {
        stance: Stance::Proceed,
        to_agent: None,
        to_user: None,
    };
}
