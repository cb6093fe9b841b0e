//! What keeps a file from being read. Faults have kinds, so that an old habit of a file, such as
//! comments in its JSON, excuses that habit and nothing else.

use crate::base::text;
use crate::outcome::{Broken, BrokenKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Fault {
    pub kind: FaultKind,
    pub message: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum FaultKind {
    /// No reader takes it. Nothing after it was looked at.
    Grammar,
    Encoding,
    /// Comments or trailing commas, in JSON.
    Comments,
    /// `NaN` or `Infinity`, in JSON.
    NonFinite,
    /// What only TOML 1.1 has.
    NewerToml,
    DuplicateKey(String),
}

/// A file's faults, or the limit that it is past.
pub(super) type Faults = Result<Vec<Fault>, OverLimit>;

/// Reads on from the file's name.
#[derive(Debug)]
pub(super) struct OverLimit(pub String);

impl Fault {
    pub(super) fn new(
        kind: FaultKind,
        message: impl Into<String>,
        line: usize,
        column: usize,
    ) -> Self {
        Self {
            kind,
            message: message.into(),
            line: line.max(1) as u32,
            column: column.max(1) as u32,
        }
    }

    pub(super) fn at_offset(kind: FaultKind, message: &str, text: &str, offset: usize) -> Self {
        let (line, column) = text::position(text, offset);
        Self::new(
            kind,
            text::one_line(message),
            line as usize,
            column as usize,
        )
    }
}

impl OverLimit {
    pub(super) fn size(limit: u64) -> Self {
        Self(format!("is larger than {}", text::size(limit)))
    }

    pub(super) fn depth(limit: usize) -> Self {
        Self(format!("is nested over {limit} levels deep"))
    }

    pub(super) fn about(self, name: &str) -> Broken {
        let remedy = "List it under `exclude` in `[hooks.syntax]`, if it is meant to be so.";
        Broken::new(
            BrokenKind::OverLimit,
            format!("`{name}` {}", self.0),
            remedy,
        )
    }
}
