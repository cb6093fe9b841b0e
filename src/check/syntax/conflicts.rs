//! Conflict markers, and which of them are only examples: those in a fenced block of Markdown, in a
//! string of a test, or in a fixture.

use super::fault::OverLimit;
use super::strings::StringTracker;
use crate::base::{markdown, paths};
use crate::project::kind::{self, FileKind};
use crate::project::language::Language;

const OPENING: &str = "<<<<<<<";
const CLOSING: &str = ">>>>>>>";
const MARKDOWN_EXTENSIONS: [&str; 4] = ["md", "mdx", "mdc", "markdown"];
/// Pairing fences keeps a record of every line. No page is a tenth of this.
const LARGEST_MARKDOWN: usize = 8 << 20;

/// The line of each conflict, and of each opening or closing marker that a resolution left behind.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Markers {
    pub plain: Vec<u32>,
    pub examples: Vec<u32>,
}

pub(super) fn find(path: &str, text: &str) -> Result<Markers, OverLimit> {
    let mut markers = Markers::default();
    if !text.contains(OPENING) && !text.contains(CLOSING) {
        return Ok(markers);
    }
    let mut is_open = false;
    let lines = text.lines().zip(example_lines(path, text)?);
    for (number, (line, is_example)) in (1..).zip(lines) {
        let counts = if label(line, OPENING).is_some() {
            is_open = true;
            true
        } else if let Some(label) = label(line, CLOSING) {
            // By itself, with several words after it, it is more likely a much-quoted mail.
            let is_left_over = !is_open && !label.contains(' ');
            is_open = false;
            is_left_over
        } else {
            // A row of `=` alone is a heading's underline.
            false
        };
        if counts && is_example {
            markers.examples.push(number);
        } else if counts {
            markers.plain.push(number);
        }
    }
    Ok(markers)
}

/// The branch or commit that git names after a marker.
fn label<'a>(line: &'a str, marker: &str) -> Option<&'a str> {
    let label = line.strip_prefix(marker)?.strip_prefix(' ')?.trim();
    (!label.is_empty()).then_some(label)
}

/// For each line, whether a marker there would be an example.
fn example_lines(path: &str, text: &str) -> Result<Vec<bool>, OverLimit> {
    let count = text.lines().count();
    if FileKind::from_path(path) == FileKind::Fixture {
        return Ok(vec![true; count]);
    }
    if MARKDOWN_EXTENSIONS.contains(&paths::extension(path).as_str()) {
        if text.len() > LARGEST_MARKDOWN {
            return Err(OverLimit::size(LARGEST_MARKDOWN as u64));
        }
        return Ok(markdown::lines(text).iter().map(|it| it.fenced).collect());
    }
    let mut examples = vec![false; count];
    if let Some(language) = Language::from_path(path) {
        let start = if kind::is_test_code(path) {
            Some(0)
        } else {
            language.inline_tests_start(text)
        };
        let tests = &text[start.unwrap_or(text.len())..];
        let first_line = count - tests.lines().count();
        let mut strings = StringTracker::new(language);
        for (is_example, line) in examples[first_line..].iter_mut().zip(tests.lines()) {
            *is_example = strings.is_in_string();
            strings.take_line(line);
        }
    }
    Ok(examples)
}

/// Whether a file holds an unresolved merge conflict. One that is too large to tell is left to its
/// other checks.
pub(crate) fn has_conflict_markers(path: &str, text: &str) -> bool {
    find(path, text).is_ok_and(|markers| !markers.plain.is_empty())
}
