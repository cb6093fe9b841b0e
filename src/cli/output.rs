//! The only module that prints. Colour goes only to a terminal, and a closed pipe is no error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::base::text;

pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const WARN: Style = AnsiColor::Yellow.on_default();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();

/// Why stdout could not be written, the first time that it could not.
static FAILURE: OnceLock<io::Error> = OnceLock::new();

fn note_failure(written: io::Result<()>) {
    if let Err(error) = written {
        FAILURE.get_or_init(|| error);
    }
}

/// Whether printing more is of no use.
pub(crate) fn is_closed() -> bool {
    FAILURE.get().is_some()
}

/// Fails if some of the output was lost, as on a full disk.
pub(crate) fn finish() -> anyhow::Result<()> {
    note_failure(io::stdout().flush());
    match FAILURE.get() {
        // A reader that has gone, as after `| head`, has all that it wanted.
        Some(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        Some(error) => anyhow::bail!("the output could not be written: {error}"),
        None => Ok(()),
    }
}

/// One line to stdout. Pass anything that came from a user or a tool through [`safe`] or [`paint`]
/// first.
pub(crate) fn line(text: impl Display) {
    note_failure(writeln!(anstream::stdout(), "{text}"));
}

/// One line to stderr, for what is not the command's result.
pub(crate) fn aside(text: impl Display) {
    // If stderr cannot be written, there is no place left to say so.
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// A value as one line of JSON.
pub(crate) fn json(value: &impl Serialize) -> serde_json::Result<()> {
    raw(&(serde_json::to_string(value)? + "\n"), "");
    Ok(())
}

/// Exactly these bytes, as a host must get them.
pub(crate) fn raw(stdout: &str, stderr: &str) {
    if !stdout.is_empty() {
        note_failure(
            std::io::stdout()
                .write_all(stdout.as_bytes())
                .and_then(|()| std::io::stdout().flush()),
        );
    }
    if !stderr.is_empty() {
        // As in `aside`.
        let _ = std::io::stderr().write_all(stderr.as_bytes());
    }
}

/// `warning: …` on stderr.
pub(crate) fn warning(text: impl Display) {
    aside(format_args!("{} {}", paint(WARN, "warning:"), safe(text)));
}

/// `error: …` on stderr, with a line for each cause.
pub(crate) fn error(error: &anyhow::Error) {
    aside(format_args!("{} {}", paint(BAD, "error:"), safe(error)));
    for cause in error.chain().skip(1) {
        aside(format_args!("  cause: {}", safe(cause)));
    }
}

/// Text that can do nothing to a terminal.
pub(crate) fn safe(text: impl Display) -> String {
    text::plain(&text.to_string()).into_owned()
}

/// [`safe`] text in a style.
pub(crate) fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", safe(text))
}

/// Rows with their columns lined up, indented by two. Cells may be [`paint`]ed, and must be
/// [`safe`].
pub(crate) fn table(rows: &[Vec<String>]) {
    let width = |cell: &str| text::plain(cell).width();
    let widest = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| width(cell))
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0))
        .map(widest)
        .collect();
    for row in rows {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, column)| format!("{cell}{}", " ".repeat(column - width(cell))));
        line(format!("  {}", cells.collect::<Vec<_>>().join("  ")).trim_end());
    }
}

pub(crate) fn is_terminal() -> bool {
    std::io::stdout().is_terminal()
}

/// The terminal's width in columns, or 80 if there is none.
pub(crate) fn width() -> usize {
    terminal_size::terminal_size().map_or(80, |(width, _)| width.0.into())
}
