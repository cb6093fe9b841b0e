//! How a process ends: with an answer, or without one.

use std::time::Duration;
use std::{fmt, io};

use crate::base::{clock, text};
use crate::outcome::{Broken, BrokenKind};

/// A process that ran to its own end.
#[derive(Clone, Debug)]
pub struct Output {
    pub code: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// A stream passed its limit, and its middle is missing.
    pub truncated: bool,
}

/// A process that gave no answer.
#[derive(Debug)]
pub struct NotRun {
    pub program: String,
    pub why: Why,
    /// What it had printed.
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

#[derive(Debug)]
pub enum Why {
    Missing,
    DidNotStart(io::Error),
    /// By a signal or a crash, which this describes.
    Killed(String),
    TimedOut(Duration),
}

impl Output {
    pub fn stdout_text(&self) -> std::borrow::Cow<'_, str> {
        text::decode(&self.stdout)
    }

    pub fn stderr_text(&self) -> std::borrow::Cow<'_, str> {
        text::decode(&self.stderr)
    }

    /// Both streams as plain text, stdout first.
    pub fn text(&self) -> String {
        let stdout = self.stdout_text();
        let stderr = self.stderr_text();
        text::plain(format!("{}\n{}", stdout.trim_end(), stderr.trim_end()).trim_matches('\n'))
            .into_owned()
    }
}

impl NotRun {
    pub fn new(program: impl Into<String>, why: Why) -> Self {
        Self {
            program: program.into(),
            why,
            stdout: Vec::new(),
            stderr: Vec::new(),
        }
    }
}

impl fmt::Display for NotRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let program = &self.program;
        match &self.why {
            Why::Missing => write!(f, "`{program}` was not found"),
            Why::DidNotStart(error) => write!(f, "`{program}` did not start ({error})"),
            Why::Killed(how) => write!(f, "`{program}` was ended by {how}"),
            Why::TimedOut(limit) if limit.is_zero() => {
                write!(f, "no time was left to start `{program}`")
            }
            Why::TimedOut(limit) => {
                write!(f, "`{program}` timed out after {}", clock::duration(*limit))
            }
        }
    }
}

impl std::error::Error for NotRun {}

impl From<NotRun> for Broken {
    fn from(not_run: NotRun) -> Self {
        let program = &not_run.program;
        let remedy = match not_run.why {
            Why::Missing => {
                format!("Install `{program}`, or put it on the PATH that the agent starts with.")
            }
            Why::DidNotStart(_) => {
                format!("Reinstall `{program}`: it or its interpreter is damaged, or has moved.")
            }
            Why::Killed(_) => {
                format!("Run `{program}` by hand to see why it dies; it may be out of memory.")
            }
            Why::TimedOut(_) => {
                "If it is only slow, raise its `timeout` in `.hookd/config.toml`.".into()
            }
        };
        let kind = match not_run.why {
            Why::Missing => BrokenKind::Missing,
            Why::DidNotStart(_) | Why::Killed(_) => BrokenKind::Crashed,
            Why::TimedOut(_) => BrokenKind::TimedOut,
        };
        Self::new(kind, not_run.to_string(), remedy)
    }
}
