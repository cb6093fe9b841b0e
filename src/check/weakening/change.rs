//! The comparison's input: changed files, and a lazy view of the project around them.

use std::fmt::Display;

use crate::base::text;
use crate::outcome::{Broken, BrokenKind};
use crate::project::generated::{Provenance, is_generated};

/// The largest source or test file that is compared. The largest that people write by hand are a
/// quarter of this, and comparing takes up to 150 times a file's size in memory.
pub(super) const LARGEST_SOURCE: usize = 4 << 20;

/// One file's old and new text. `None` means that it does not exist on that side.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FileChange {
    /// Relative to the project's root, with forward slashes.
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
    pub writer: Writer,
}

/// What wrote a file's new text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Writer {
    /// The agent typed it.
    Agent,
    Command,
    Unknown,
}

/// The project as it is after the changes. Each question may start git, so they are asked only once
/// something seems to be weaker.
pub(super) trait ProjectView {
    /// The text of a file, or `None` if there is no such file.
    fn read(&self, path: &str) -> Result<Option<String>, Broken>;

    /// The files that hold any of these texts.
    fn holding(&self, texts: &[&str]) -> Result<Vec<String>, Broken>;

    /// The files that git tracks or could.
    fn files(&self) -> Result<Vec<String>, Broken>;

    /// Whether git ignores a path, which need not exist.
    fn is_ignored(&self, path: &str) -> Result<bool, Broken>;

    /// An error once the time for the comparison is up.
    fn check_time(&self) -> Result<(), Broken> {
        Ok(())
    }
}

impl FileChange {
    /// Drops Windows line endings, which change no meaning.
    pub(crate) fn new(path: &str, before: Option<&str>, after: Option<&str>) -> Self {
        Self {
            path: path.to_owned(),
            before: before.map(with_unix_line_endings),
            after: after.map(with_unix_line_endings),
            writer: Writer::Unknown,
        }
    }

    pub(crate) fn written_by(self, writer: Writer) -> Self {
        Self { writer, ..self }
    }

    /// Empty for a new file.
    pub(crate) fn old_text(&self) -> &str {
        self.before.as_deref().unwrap_or("")
    }

    /// Empty for a deleted file.
    pub(crate) fn new_text(&self) -> &str {
        self.after.as_deref().unwrap_or("")
    }

    pub(crate) fn is_generated(&self) -> bool {
        let provenance = match (&self.before, self.writer) {
            (Some(old_text), _) => Provenance::Existed { old_text },
            (None, Writer::Agent) => Provenance::Typed,
            (None, Writer::Command) => Provenance::NotTyped {
                text: self.new_text(),
            },
            (None, Writer::Unknown) => Provenance::Unknown,
        };
        is_generated(&self.path, provenance)
    }

    /// An error if either text is over `limit` bytes.
    pub(super) fn check_size(&self, limit: usize) -> Result<(), Broken> {
        if self.old_text().len().max(self.new_text().len()) <= limit {
            return Ok(());
        }
        let why = format!("it is larger than {}", text::size(limit as u64));
        Err(over_limit(&self.path, why))
    }
}

pub(super) fn with_unix_line_endings(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// A file that could not be compared, or not in full, because it does not parse.
pub(super) fn unparsable(path: &str, why: impl Display) -> Broken {
    let remedy = "Correct that file's syntax. If it is right, review the change yourself.";
    not_compared(BrokenKind::Input, path, why, remedy)
}

pub(super) fn over_limit(path: &str, why: impl Display) -> Broken {
    let remedy = "Split the file, or list it under `exclude` in `[hooks.weakening]`.";
    not_compared(BrokenKind::OverLimit, path, why, remedy)
}

fn not_compared(kind: BrokenKind, path: &str, why: impl Display, remedy: &str) -> Broken {
    let cause = format!("`{path}` cannot be compared with its old form: {why}");
    Broken::new(kind, cause, remedy).in_part(path)
}
