//! The part of an instruction file that `hookd rules sync` owns. Everything outside it is the
//! user's and is never changed.
//!
//! The block carries two checksums of the rules that it was made from. One is of their content,
//! which a formatter does not change: it tells a hand edit from older rules, on any machine and
//! with no state. The other is of their text, so that even a change of layout reaches the copies.

use std::ops::Range;

use anyhow::{Result, bail};
use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};
use xxhash_rust::xxh3::xxh3_64;

use crate::base::markdown::{self, Line};
use crate::base::text;

/// The source of a folder's rules, from that folder.
pub(crate) const SOURCE: &str = ".hookd/rules.md";

const BEGIN: &str = "<!-- hookd:begin -->";
const END: &str = "<!-- hookd:end -->";
/// How the first comment in a block starts.
const NOTICE: &str = "<!-- Written by `hookd rules sync`: change its source, not this block.";
const CHECKSUMS: &str = "<!-- Checksums";
/// The rules are linted at their source. In a copy, their title and list style would clash with
/// those of the text around them.
const LINT_OFF: &str = "<!-- markdownlint-capture --><!-- markdownlint-disable -->";
const LINT_ON: &str = "<!-- markdownlint-restore -->";

/// The languages whose code Prettier formats inside Markdown.
#[rustfmt::skip]
const FORMATTED_LANGUAGES: &[&str] = &[
    "js", "javascript", "mjs", "cjs", "jsx", "ts", "typescript", "mts", "cts", "tsx", "json",
    "jsonc", "json5", "css", "scss", "less", "yaml", "yml", "html", "vue", "graphql", "gql", "md",
    "markdown", "mdx",
];
/// What Prettier adds to such code, or takes from it.
const OPTIONAL_PUNCTUATION: &str = ";,'\"()|\\*_-";

/// How a file's block relates to the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BlockState {
    Current,
    /// It says what the rules say, but their layout or its checksums have changed since.
    Equivalent,
    Missing,
    /// As hookd wrote it, from other rules.
    Outdated,
    HandEdited,
}

/// The rules, ready to be placed in files.
#[derive(Debug)]
pub(crate) struct Block {
    text: String,
    text_checksum: String,
    content_checksum: String,
    newline: &'static str,
}

impl Block {
    pub(crate) fn new(rules: &str) -> Result<Self> {
        if rules.trim().is_empty() {
            bail!("it is empty");
        }
        for line in markdown::lines(rules) {
            if [BEGIN, END].contains(&line.text.trim()) {
                bail!(
                    "line {} is one of hookd's markers, which would break the block; remove it",
                    line.number
                );
            }
        }
        let newline = newline_in(rules);
        let rules = without_blank_ends(rules);
        let text_checksum = text_checksum(rules);
        let content_checksum = content_checksum(rules);
        let notice = format!("{NOTICE} -->");
        let checksums = format!("{CHECKSUMS} {text_checksum} {content_checksum} -->");
        let lines = [
            BEGIN, &notice, &checksums, LINT_OFF, "", rules, "", LINT_ON, END,
        ];
        Ok(Self {
            text: lines.join(newline),
            text_checksum,
            content_checksum,
            newline,
        })
    }

    pub(crate) fn state_in(&self, file: &str) -> Result<BlockState> {
        let Some(placed) = PlacedBlock::find(file)? else {
            return Ok(BlockState::Missing);
        };
        if content_checksum(placed.rules) != self.content_checksum {
            if placed.is_hand_edited() {
                return Ok(BlockState::HandEdited);
            }
            return Ok(BlockState::Outdated);
        }
        let has_this_text = placed.text_checksum == self.text_checksum
            || text_checksum(placed.rules) == self.text_checksum;
        if has_this_text && placed.content_checksum == self.content_checksum {
            return Ok(BlockState::Current);
        }
        Ok(BlockState::Equivalent)
    }

    /// `file` with this block in place of its own, or after its last line.
    pub(crate) fn placed_in(&self, file: &str) -> Result<String> {
        let mut placed = file.to_owned();
        if let Some(range) = locate(file)? {
            placed.replace_range(range, &self.text);
            return Ok(placed);
        }
        let newline = newline_in(file);
        let is_empty = file.trim_start_matches('\u{feff}').is_empty();
        if !is_empty && !file.ends_with(&newline.repeat(2)) {
            if !file.ends_with('\n') {
                placed.push_str(newline);
            }
            placed.push_str(newline);
        }
        Ok(placed + &self.text + self.newline)
    }
}

/// A block as it stands in a file. A checksum that it lacks is empty.
struct PlacedBlock<'a> {
    text_checksum: &'a str,
    content_checksum: &'a str,
    rules: &'a str,
}

impl<'a> PlacedBlock<'a> {
    fn find(file: &'a str) -> Result<Option<Self>> {
        let Some(range) = locate(file)? else {
            return Ok(None);
        };
        let mut rest = &file[range.start + BEGIN.len()..range.end - END.len()];
        // The first release gave one checksum, of the text, at the end of the notice.
        let notice_end = take_comment(&mut rest, NOTICE);
        let mut checksums = match notice_end.strip_prefix(" Checksum") {
            Some(checksum) => checksum.split_whitespace(),
            None => take_comment(&mut rest, CHECKSUMS).split_whitespace(),
        };
        rest = rest.trim_start().strip_prefix(LINT_OFF).unwrap_or(rest);
        rest = rest.trim_end().strip_suffix(LINT_ON).unwrap_or(rest);
        Ok(Some(Self {
            text_checksum: checksums.next().unwrap_or(""),
            content_checksum: checksums.next().unwrap_or(""),
            rules: without_blank_ends(rest),
        }))
    }

    fn is_hand_edited(&self) -> bool {
        !self.rules.is_empty()
            && text_checksum(self.rules) != self.text_checksum
            && content_checksum(self.rules) != self.content_checksum
    }
}

/// Whether a file has a block that says what hookd wrote into it, between undamaged markers.
pub(crate) fn is_intact(file: &str) -> bool {
    file.contains(NOTICE)
        && matches!(
            PlacedBlock::find(file),
            Ok(Some(placed)) if !placed.rules.is_empty() && !placed.is_hand_edited()
        )
}

/// The line on which a file's block begins, if that block was edited by hand.
pub(crate) fn hand_edited_at(file: &str) -> Option<u32> {
    if !file.contains(NOTICE) || is_intact(file) {
        return None;
    }
    let begin = file.find(BEGIN)?;
    Some(text::position(file, begin).0)
}

/// Moves `text` past a comment that starts with `opening`, and gives the rest of that comment.
fn take_comment<'a>(text: &mut &'a str, opening: &str) -> &'a str {
    if let Some(rest) = text.trim_start().strip_prefix(opening)
        && let Some((inside, after)) = rest.split_once("-->")
    {
        *text = after;
        return inside;
    }
    ""
}

fn newline_in(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// The first line keeps its indent, which may make it code.
fn without_blank_ends(text: &str) -> &str {
    let blank_start = &text[..text.len() - text.trim_start().len()];
    let first_line = blank_start.rfind('\n').map_or(0, |at| at + 1);
    text[first_line..].trim_end()
}

fn checksum(text: &str) -> String {
    format!("{:08x}", xxh3_64(text.as_bytes()) as u32)
}

/// Blind to line endings, blank lines and trailing space, which git and editors change on their
/// own.
fn text_checksum(text: &str) -> String {
    let lines = text.lines().map(str::trim_end);
    let lines: Vec<&str> = lines.filter(|line| !line.is_empty()).collect();
    checksum(&lines.join("\n"))
}

/// Of the words and their structure, however the Markdown spells them.
fn content_checksum(text: &str) -> String {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let mut content = String::new();
    let mut is_formatted_code = false;
    for event in Parser::new_ext(text, options) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                let language = info.split_whitespace().next().unwrap_or("");
                is_formatted_code = FORMATTED_LANGUAGES.contains(&language);
                content.push(' ');
            }
            Event::End(TagEnd::CodeBlock) => is_formatted_code = false,
            Event::Text(code) if is_formatted_code => {
                let counts = |it: &char| !it.is_whitespace() && !OPTIONAL_PUNCTUATION.contains(*it);
                content.extend(code.chars().filter(counts));
            }
            Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => {
                content.push_str(&text);
            }
            // An address in angle brackets is its own text.
            Event::Start(
                Tag::Link {
                    link_type: LinkType::Autolink | LinkType::Email,
                    ..
                }
                | Tag::Emphasis
                | Tag::Strong,
            )
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                content.push_str(&dest_url);
            }
            Event::Start(Tag::Strikethrough) => content.push('~'),
            Event::Start(Tag::Item) => content.push_str(" { "),
            Event::End(TagEnd::Item) => content.push_str(" } "),
            _ => content.push(' '),
        }
    }
    checksum(&content.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Where the block is, from the first marker to the end of the second. Markers shown in a code
/// fence do not count.
pub(crate) fn locate(file: &str) -> Result<Option<Range<usize>>> {
    let lines = markdown::lines(file);
    let mut open: Option<&Line> = None;
    let mut found = None;
    for (index, line) in lines.iter().enumerate() {
        let number = line.number;
        match (line.text.trim(), open) {
            // A stray fence in the user's text can pair up with one in the rules. The notice shows
            // that a marker is real.
            (BEGIN, _) if line.fenced && !opens_with_notice(&lines[index + 1..]) => {}
            (BEGIN, None) if found.is_none() => open = Some(line),
            (BEGIN, _) => bail!("line {number} begins a second hookd block; delete one of them"),
            (END, Some(begin)) => {
                found = Some(marker_start(begin)..marker_start(line) + END.len());
                open = None;
            }
            (END, None) if !line.fenced => bail!(
                "line {number} ends a block that never began; restore `{BEGIN}` or delete the line"
            ),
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

fn marker_start(line: &Line) -> usize {
    line.start + line.text.len() - line.text.trim_start().len()
}

/// A formatter may have put a blank line before it.
fn opens_with_notice(lines: &[Line]) -> bool {
    let mut first_two = lines.iter().take(2);
    first_two.any(|line| line.text.starts_with(NOTICE))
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
            ("- one\n", file.clone(), BlockState::Current),
            ("- one\n", file.replace('\n', "\r\n"), BlockState::Current),
            (
                "- one\n",
                file.replace("-->\n", "-->\n\n"),
                BlockState::Current,
            ),
            (
                "- one\n",
                file.replace("Mine", "Yours"),
                BlockState::Current,
            ),
            ("- two\n", file.clone(), BlockState::Outdated),
            (
                "- one\n",
                file.replace("- one", "- two"),
                BlockState::HandEdited,
            ),
            (
                "- three\n",
                file.replace("- one", "- two"),
                BlockState::HandEdited,
            ),
            (
                "- two\n",
                file.replace("- one", "- two"),
                BlockState::Equivalent,
            ),
            ("- one\n", format!("{BEGIN}\n{END}\n"), BlockState::Outdated),
            (
                "- one\n",
                format!("{BEGIN}\nmy words\n{END}\n"),
                BlockState::HandEdited,
            ),
            (
                "- one\n",
                format!("```\n{BEGIN}\n{END}\n```\nUse `{BEGIN}`.\n"),
                BlockState::Missing,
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
    fn a_formatters_pass_is_no_drift_and_no_hand_edit() {
        for (before, after) in [
            ("* one\n* two", "- one\n\n- two"),
            ("Title\n=====\n*a* __b__ c*d", "# Title\n\n_a_ **b** c\\*d"),
            ("1. a\n1. b\n\n***", "1. a\n2. b\n\n---"),
            (
                "|a|b|\n|-|-|\n|1|2|",
                "| a   | b   |\n| --- | --- |\n| 1   | 2   |",
            ),
            ("one two\nthree", "one\ntwo three"),
            ("See https://a.example now", "See <https://a.example> now"),
            (
                "```js\nf( 'a', x=>1 )\n```",
                "```js\nf(\"a\", (x) => 1);\n```",
            ),
        ] {
            let file = block(before).placed_in("").unwrap();
            let formatted = file.replace(before, after);
            let state = |rules, file| block(rules).state_in(file).unwrap();
            assert_eq!(state(after, &formatted), BlockState::Current, "{after}");
            assert_eq!(state(before, &formatted), BlockState::Current, "{after}");
            assert_eq!(state(after, &file), BlockState::Equivalent, "{after}");
            assert_eq!(state("Other.", &formatted), BlockState::Outdated, "{after}");
        }
    }

    #[test]
    fn a_small_edit_is_still_an_edit() {
        for (before, after) in [
            ("Keep n < 3", "Keep n > 3"),
            ("Run `rm -r a b`", "Run `rm -r ab`"),
            ("- a\n- b", "- a\n  - b"),
            ("See [it](a.md)", "See [it](b.md)"),
            ("```sh\necho '$A'\n```", "```sh\necho \"$A\"\n```"),
            ("Push", "~~Push~~"),
        ] {
            let file = block(before).placed_in("").unwrap().replace(before, after);
            assert_eq!(hand_edited_at(&file), Some(1), "{after}");
        }
    }

    #[test]
    fn a_block_with_one_checksum_is_understood() {
        let checksum = text_checksum("* one");
        let file = format!("{BEGIN}\n{NOTICE} Checksum {checksum} -->\n* one\n{END}\n");
        for (rules, file, expected) in [
            ("* one", file.clone(), BlockState::Equivalent),
            (
                "- one",
                file.replace("* one", "- one"),
                BlockState::Equivalent,
            ),
            ("* two", file.clone(), BlockState::Outdated),
            (
                "* one",
                file.replace("* one", "* two"),
                BlockState::HandEdited,
            ),
        ] {
            assert_eq!(block(rules).state_in(&file).unwrap(), expected, "{file}");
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
        assert!(Block::new(" \n").is_err());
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
            prop_assert_eq!(block.state_in(&once).unwrap(), BlockState::Current);
            prop_assert_eq!(block.placed_in(&once).unwrap(), once);
        }
    }
}
