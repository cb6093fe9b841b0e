//! Tokens grouped into lines, where a list of arguments that runs on is one line, and the patterns
//! that are looked for in them.

use std::ops::Range;

use crate::base::glob::wildcard_matches;
use crate::check::weakening::lang::table::Pattern;
use crate::check::weakening::syntax::lexer::LineStarts;
use crate::check::weakening::syntax::tokens::{Token, TokenKind, Tokens};

#[derive(Clone, Copy)]
pub(crate) struct Line<'s, 'a> {
    /// Never empty.
    pub tokens: Tokens<'s, 'a>,
    pub number: usize,
    pub indentation: usize,
}

pub(crate) fn logical_lines<'s, 'a>(text: &str, tokens: Tokens<'s, 'a>) -> Vec<Line<'s, 'a>> {
    let starts = LineStarts::new(text);
    let mut lines = Vec::new();
    let mut rest = tokens;
    while let Some(first) = rest.first() {
        let indentation = starts.column(first.start);
        let (tokens, later) = rest.split_at(line_length(text, rest, &starts));
        let number = starts.line(first.start);
        lines.push(Line {
            tokens,
            number,
            indentation,
        });
        rest = later;
    }
    lines
}

fn line_length(text: &str, tokens: Tokens, starts: &LineStarts) -> usize {
    let indentation = starts.column(tokens[0].start);
    // The brackets that this line has opened.
    let mut open: Vec<&str> = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        if at > 0 && text[tokens[at - 1].end..token.start].contains('\n') {
            let is_in_list = open.last().is_some_and(|bracket| *bracket != "{")
                || open.len() > 1 && tokens[0].is_any(&["@", "[", "#"]);
            // A bracket that was never closed must not swallow the rest of the file.
            let is_indented = starts.column(token.start) > indentation;
            let runs_on = is_in_list && (is_indented || token.is_any(&[")", "]", "}"]))
                || is_indented && token.is_any(&[".", "-"]);
            if !runs_on {
                return at;
            }
        }
        if token.is_any(&["(", "[", "{"]) {
            open.push(token.text);
        } else if token.is_any(&[")", "]", "}"]) {
            open.pop();
        }
    }
    tokens.len()
}

/// Where a pattern first fits. A string is never a part of one.
pub(crate) fn find(tokens: Tokens, pattern: Pattern) -> Option<Range<usize>> {
    let (pattern, most_starts) = match pattern {
        ["^", rest @ ..] => (rest, 1),
        _ => (pattern, usize::MAX),
    };
    let mut windows = tokens.windows(pattern.len()).take(most_starts);
    let start = windows.position(|window| {
        window
            .iter()
            .zip(pattern)
            .all(|(token, part)| fits(token, part))
    })?;
    Some(start..start + pattern.len())
}

fn fits(token: &Token, part: &str) -> bool {
    match token.kind {
        TokenKind::Word => wildcard_matches(part, token.text),
        _ => token.text == part && !token.is_string(),
    }
}

/// Whether each `{` has its `}`.
pub(crate) fn braces_pair_up(tokens: Tokens) -> bool {
    let opening = tokens.iter().filter(|token| token.is("{")).count();
    opening == tokens.iter().filter(|token| token.is("}")).count()
}
