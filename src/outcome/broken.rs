//! Why a check gave no verdict.

use std::{fmt, io};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Broken {
    /// What code goes by. The words below are for people, and may change.
    pub kind: BrokenKind,
    /// The part that went unchecked, such as a gate's step or a package. `None` for the whole.
    pub part: Option<String>,
    /// Reads on from "could not run: ". It names any program that did not start.
    pub cause: String,
    /// What the person can do about it, as a sentence.
    pub remedy: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum BrokenKind {
    /// A program, a package or a file that is needed is not there.
    Missing,
    /// A program did not start, died, or ended without a report that can be read.
    Crashed,
    TimedOut,
    /// A config is faulty: hookd's, a tool's or a host's.
    Config,
    /// It would run the code of a repository that the person has not trusted.
    Untrusted,
    /// It accepts what it must reject, so its silence proves nothing.
    Unproven,
    /// git failed, or the repository is not as it must be.
    Git,
    /// hookd's own state is lost, damaged or cannot be written.
    State,
    /// The input cannot be read or understood.
    Input,
    /// The input is past a stated limit of size, nesting or count.
    OverLimit,
    /// The machine lacks something: the network, a port, disk space.
    Environment,
    /// A fault of hookd's own.
    Bug,
}

impl Broken {
    pub(crate) fn new(
        kind: BrokenKind,
        cause: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self {
            kind,
            part: None,
            cause: cause.into(),
            remedy: remedy.into(),
        }
    }

    /// A fault of hookd's own.
    pub(crate) fn bug(cause: impl Into<String>) -> Self {
        let remedy = "This is a bug in hookd: please report it.";
        Self::new(BrokenKind::Bug, cause, remedy)
    }

    /// Says that only this part went unchecked.
    #[must_use]
    pub(crate) fn in_part(self, part: impl Into<String>) -> Self {
        Self {
            part: Some(part.into()),
            ..self
        }
    }

    /// Puts words before the cause, which then follows a colon.
    #[must_use]
    pub(crate) fn context(self, words: impl fmt::Display) -> Self {
        Self {
            cause: format!("{words}: {}", self.cause),
            ..self
        }
    }
}

impl fmt::Display for Broken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\nhint: {}", self.cause, self.remedy)
    }
}

impl std::error::Error for Broken {}

impl From<io::Error> for Broken {
    fn from(error: io::Error) -> Self {
        let cause = error.to_string();
        match error.kind() {
            io::ErrorKind::FileTooLarge => Self::new(
                BrokenKind::OverLimit,
                cause,
                "Make the file smaller, or list it under the hook's `exclude`.",
            ),
            io::ErrorKind::InvalidData => Self::new(
                BrokenKind::Input,
                cause,
                "Correct that file, then try again.",
            ),
            _ => Self::new(
                BrokenKind::Environment,
                cause,
                "Check that file's permissions and the free disk space.",
            ),
        }
    }
}
