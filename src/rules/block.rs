//! The part of an instruction file that hookd owns. Everything outside it is the user's and is
//! never changed.
//!
//! The block carries a checksum of its own text. That is how a hand edit is told from an older
//! version of the rules, on any machine and with no state.

use std::ops::Range;

use anyhow::{Result, bail};
use xxhash_rust::xxh3::xxh3_64;

use crate::base::markdown;

pub(crate) const BEGIN: &str = "<!-- hookd:begin -->";
pub(crate) const END: &str = "<!-- hookd:end -->";
const STAMP: &str =
    "<!-- Written by `hookd rules sync`: change its source, not this block. Checksum ";

/// How a file's block relates to the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Current,
    Missing,
    /// As hookd wrote it, from other rules.
    Outdated,
    HandEdited,
}

/// The rules, ready to be placed in files.
#[derive(Debug)]
pub(crate) struct Block {
    text: String,
    checksum: String,
    newline: &'static str,
}

impl Block {
    pub(crate) fn new(rules: &str) -> Result<Self> {
        let rules = rules.trim_start_matches('\u{feff}');
        if rules.trim().is_empty() {
            bail!("it is empty");
        }
        if let Some(line) = markdown::lines(rules)
            .iter()
            .find(|line| [BEGIN, END].contains(&line.text.trim()))
        {
            bail!(
                "line {} is one of hookd's markers, which would break the block; remove it",
                line.number
            );
        }
        let newline = if rules.contains("\r\n") { "\r\n" } else { "\n" };
        let checksum = checksum(rules);
        let last = if rules.ends_with('\n') { "" } else { newline };
        let text = format!("{BEGIN}{newline}{STAMP}{checksum} -->{newline}{rules}{last}{END}");
        Ok(Self {
            text,
            checksum,
            newline,
        })
    }

    pub(crate) fn state_in(&self, file: &str) -> Result<State> {
        let Some(range) = locate(file)? else {
            return Ok(State::Missing);
        };
        let inner = file[range.start + BEGIN.len()..range.end - END.len()].trim_start();
        let stamped = inner
            .strip_prefix(STAMP)
            .and_then(|rest| rest.split_once(" -->"));
        let (stamp, body) = stamped.unwrap_or(("", inner));
        let actual = checksum(body);
        Ok(if actual == self.checksum && stamp == actual {
            State::Current
        } else if actual == stamp || actual == self.checksum || body.trim().is_empty() {
            // Also when the edit has since been made in the source: replacing the block then loses
            // nothing.
            State::Outdated
        } else {
            State::HandEdited
        })
    }

    /// `file` with this block in place of its own, or after its last line.
    pub(crate) fn placed_in(&self, file: &str) -> Result<String> {
        if let Some(range) = locate(file)? {
            return Ok(format!(
                "{}{}{}",
                &file[..range.start],
                self.text,
                &file[range.end..]
            ));
        }
        let newline = if file.contains("\r\n") { "\r\n" } else { "\n" };
        let gap = if file.trim_start_matches('\u{feff}').is_empty()
            || file.ends_with(&newline.repeat(2))
        {
            0
        } else if file.ends_with('\n') {
            1
        } else {
            2
        };
        Ok(format!(
            "{file}{}{}{}",
            newline.repeat(gap),
            self.text,
            self.newline
        ))
    }
}

/// Blind to line endings and to blank or trailing space, which git and formatters change on their
/// own.
fn checksum(text: &str) -> String {
    let lines: Vec<&str> = text
        .lines()
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
        .collect();
    format!("{:08x}", xxh3_64(lines.join("\n").as_bytes()) as u32)
}

/// Where the block is, from the first marker to the end of the second. Markers shown in a code
/// fence do not count.
pub(crate) fn locate(file: &str) -> Result<Option<Range<usize>>> {
    let lines = markdown::lines(file);
    let offset =
        |line: &markdown::Line| line.start + line.text.len() - line.text.trim_start().len();
    // A stray fence in the user's text can pair up with one in the rules. The stamp shows that a
    // marker is real.
    let stamped = |index: usize| {
        lines[index + 1..]
            .iter()
            .take(2)
            .any(|line| line.text.starts_with(STAMP))
    };
    let mut open = None;
    let mut found = None;
    for (index, line) in lines.iter().enumerate() {
        let number = line.number;
        match (line.text.trim(), open) {
            (BEGIN, _) if line.fenced && !stamped(index) => {}
            (BEGIN, None) if found.is_none() => open = Some(line),
            (BEGIN, _) => bail!("line {number} begins a second hookd block; delete one of them"),
            (END, Some(begin)) => {
                (open, found) = (None, Some(offset(begin)..offset(line) + END.len()))
            }
            (END, None) if !line.fenced => {
                bail!(
                    "line {number} ends a block that never began; restore `{BEGIN}` or delete the \
                     line"
                )
            }
            _ => {}
        }
    }
    if let Some(begin) = open {
        bail!(
            "the block that begins on line {} never ends; put `{END}` after hookd's text",
            begin.number
        );
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn block(rules: &str) -> Block {
        Block::new(rules).unwrap()
    }

    #[test]
    fn a_hand_edit_is_told_from_older_rules() {
        let file = block("- one\n").placed_in("Mine.\n").unwrap();
        for (rules, file, expected) in [
            ("- one\n", file.clone(), State::Current),
            ("- one\n", file.replace('\n', "\r\n"), State::Current),
            ("- one\n", file.replace("-->\n", "-->\n\n"), State::Current),
            ("- one\n", file.replace("Mine", "Yours"), State::Current),
            ("- two\n", file.clone(), State::Outdated),
            ("- one\n", file.replace("- one", "- two"), State::HandEdited),
            (
                "- three\n",
                file.replace("- one", "- two"),
                State::HandEdited,
            ),
            ("- two\n", file.replace("- one", "- two"), State::Outdated),
            ("- one\n", format!("{BEGIN}\n{END}\n"), State::Outdated),
            (
                "- one\n",
                format!("{BEGIN}\nmy words\n{END}\n"),
                State::HandEdited,
            ),
            (
                "- one\n",
                format!("```\n{BEGIN}\n{END}\n```\nUse `{BEGIN}`.\n"),
                State::Missing,
            ),
        ] {
            assert_eq!(
                block(rules).state_in(&file).unwrap(),
                expected,
                "{rules:?} in {file:?}"
            );
        }
    }

    #[test]
    fn damaged_markers_are_refused_with_their_line() {
        for (file, expected) in [
            (format!("a\n{BEGIN}\nmine\n"), "line 2 never ends"),
            (format!("{END}\n"), "line 1 ends a block"),
            (
                format!("{BEGIN}\n{END}\n{BEGIN}\n{END}\n"),
                "line 3 begins a second",
            ),
        ] {
            let error = block("x").placed_in(&file).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
        assert!(Block::new(&format!("a\n{END}\n")).is_err());
        assert!(Block::new("\u{feff} \n").is_err());
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn any_text_is_kept_and_a_second_sync_changes_nothing(
            mine in "\u{feff}?([a규 ]{0,4}|```|~~~|\r?\n){0,12}",
            rules in "x([a규 ]{0,4}|```|\r?\n){0,12}",
        ) {
            let block = block(&rules);
            let once = block.placed_in(&mine).unwrap();
            prop_assert!(once.starts_with(&mine));
            prop_assert_eq!(block.state_in(&once).unwrap(), State::Current);
            prop_assert_eq!(block.placed_in(&once).unwrap(), once);
        }
    }
}
