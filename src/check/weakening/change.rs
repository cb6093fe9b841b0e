//! The comparison's input: changed files, and a lazy view of the project around them.

use crate::outcome::Broken;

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

impl FileChange {
    /// Drops byte order marks and Windows line endings, which change no meaning.
    pub(crate) fn new(path: &str, before: Option<&str>, after: Option<&str>) -> Self {
        let plain = |text: &str| text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        Self {
            path: path.to_owned(),
            before: before.map(plain),
            after: after.map(plain),
            writer: Writer::Unknown,
        }
    }

    pub(crate) fn written_by(self, writer: Writer) -> Self {
        Self { writer, ..self }
    }
}

/// Gives the present text of any project file, for the configs that a new one would override.
pub(crate) type Reader<'r> = &'r dyn Fn(&str) -> Result<Option<String>, Broken>;

/// Gives the files that now hold any of these texts.
pub(crate) type Search<'s> = &'s dyn Fn(&[&str]) -> Result<Vec<String>, Broken>;

/// The project as it is after the changes.
#[derive(Clone, Copy)]
pub(crate) struct Tree<'t> {
    pub read: Reader<'t>,
    pub search: Search<'t>,
}
