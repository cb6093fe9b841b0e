//! Rust's doc tests: the blocks of code in doc comments.

use std::ops::Range;

use super::lines::rough_test;
use super::logical_lines::Line;
use crate::check::weakening::lang::doc_test_marks;
use crate::check::weakening::lang::table::LineSyntax;
use crate::check::weakening::model::test::Test;
use crate::check::weakening::syntax::lexer::lex_within;
use crate::project::language::Language;

const FENCES: [&str; 2] = ["```", "~~~"];
const ITEM_KEYWORDS: [&str; 9] = [
    "fn",
    "struct",
    "enum",
    "trait",
    "type",
    "const",
    "static",
    "mod",
    "macro_rules",
];

/// A fenced block in a doc comment.
#[derive(PartialEq, Eq)]
pub(super) struct DocBlock<'a> {
    /// The name of what the comment is about.
    item: &'a str,
    /// What follows the opening fence.
    fence_words: &'a str,
    code: Vec<&'a str>,
}

struct PlacedBlock<'a> {
    block: DocBlock<'a>,
    line: usize,
    /// The bytes of each line of its code.
    spans: Vec<Range<usize>>,
}

/// The blocks alone, to tell cheaply whether an edit touched any.
pub(super) fn blocks(text: &str) -> Vec<DocBlock<'_>> {
    placed_blocks(text)
        .into_iter()
        .map(|placed| placed.block)
        .collect()
}

pub(super) fn tests(text: &str, syntax: &LineSyntax) -> Vec<Test> {
    let mut tests = Vec::new();
    for PlacedBlock { block, line, spans } in placed_blocks(text) {
        let tokens: Vec<_> = spans
            .iter()
            .map(|span| lex_within(text, span.clone(), Language::Rust))
            .collect();
        let mut body = Vec::new();
        for (tokens, number) in tokens.iter().zip(line + 1..) {
            if !tokens.is_empty() {
                body.push(Line {
                    tokens,
                    number,
                    indentation: 0,
                });
            }
        }
        let test = rough_test(text, &body, syntax);
        tests.push(Test {
            name: format!("{} (doc test)", block.item),
            line,
            extent: spans.first().map_or(0, |it| it.start)..spans.last().map_or(0, |it| it.end),
            marks: doc_test_marks(block.fence_words),
            is_example: test.assertions.is_empty(),
            ..test
        });
    }
    tests
}

fn placed_blocks(text: &str) -> Vec<PlacedBlock<'_>> {
    let mut blocks: Vec<PlacedBlock> = Vec::new();
    if !FENCES.iter().any(|fence| text.contains(fence)) {
        return blocks;
    }
    let mut first_unnamed = 0;
    let mut is_in_block = false;
    let mut end = 0;
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        end += line.len();
        let line = line.trim_start();
        let Some(comment) = line.strip_prefix("///").or(line.strip_prefix("//!")) else {
            is_in_block = false;
            if let Some(item) = item_name(line) {
                for placed in &mut blocks[first_unnamed..] {
                    placed.block.item = item;
                }
                first_unnamed = blocks.len();
            }
            continue;
        };
        let content = comment.trim_start();
        if FENCES.iter().any(|fence| content.starts_with(fence)) {
            is_in_block = !is_in_block;
            if is_in_block {
                let block = DocBlock {
                    item: "the module",
                    fence_words: content.trim_start_matches(['`', '~']).trim(),
                    code: Vec::new(),
                };
                blocks.push(PlacedBlock {
                    block,
                    line: number,
                    spans: Vec::new(),
                });
            }
        } else if let Some(placed) = blocks.last_mut().filter(|_| is_in_block) {
            // `# ` hides a line from the reader, and not from the compiler.
            let code = content.strip_prefix("# ").unwrap_or(content);
            placed.block.code.push(code);
            placed.spans.push(end - code.len()..end);
        }
        if line.starts_with("//!") {
            first_unnamed = blocks.len();
        }
    }
    blocks
}

/// The name that a line declares. `None` for a line that may stand between a comment and its item.
fn item_name(line: &str) -> Option<&str> {
    if line.is_empty() || line.starts_with(['#', '/']) {
        return None;
    }
    let mut words = line.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let is_keyword = |word: &str| {
        ITEM_KEYWORDS.contains(&word)
            || matches!(
                word,
                "" | "pub" | "crate" | "super" | "async" | "unsafe" | "impl"
            )
    };
    words.find(|word| !is_keyword(word))
}
