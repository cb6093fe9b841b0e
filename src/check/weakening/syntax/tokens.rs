//! The words, values and signs of source code, and ways to take a run of them apart.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TokenKind {
    Word,
    /// A string without its quotes, a number, or a constant such as `true` and `None`.
    Value,
    /// An operator or a bracket. In a parsed file, also a keyword.
    Sign,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    /// Its bytes in the file, quotes included.
    pub start: usize,
    pub end: usize,
}

pub(crate) type Tokens<'s, 'a> = &'s [Token<'a>];

impl Token<'_> {
    pub(crate) fn is(&self, sign: &str) -> bool {
        self.kind == TokenKind::Sign && self.text == sign
    }

    pub(crate) fn is_any(&self, signs: &[&str]) -> bool {
        self.kind == TokenKind::Sign && signs.contains(&self.text)
    }

    pub(crate) fn is_word(&self) -> bool {
        self.kind == TokenKind::Word
    }

    pub(crate) fn is_string(&self) -> bool {
        self.kind == TokenKind::Value && self.end - self.start > self.text.len()
    }

    /// Whether formatters add and remove it.
    pub(crate) fn is_layout(&self) -> bool {
        self.is_any(&[",", ";", "(", ")", "\n", ""])
    }
}

/// Whether a word is a number, or a constant that most languages have.
pub(crate) fn is_constant_word(word: &str) -> bool {
    const CONSTANTS: [&str; 8] = [
        "true",
        "false",
        "True",
        "False",
        "None",
        "null",
        "nil",
        "undefined",
    ];
    word.starts_with(|first: char| first.is_ascii_digit()) || CONSTANTS.contains(&word)
}

/// Whether an expression names nothing, so that it always has the same value.
pub(crate) fn is_constant(tokens: Tokens) -> bool {
    // A macro's arguments are not parsed, so there a name can look like a keyword.
    const NAME_LIKE: [&str; 5] = ["default", "<", "$", "import", "super"];
    !tokens
        .iter()
        .any(|token| token.is_word() || token.is_any(&NAME_LIKE))
}

pub(crate) fn is_false(tokens: Tokens) -> bool {
    matches!(without_parentheses(tokens), [only] if matches!(only.text, "false" | "False" | "0"))
}

pub(crate) fn is_true(tokens: Tokens) -> bool {
    matches!(without_parentheses(tokens), [only] if matches!(only.text, "true" | "True" | "1"))
}

pub(crate) fn has_any(tokens: Tokens, texts: &[&str]) -> bool {
    tokens.iter().any(|token| texts.contains(&token.text))
}

/// The tokens run together, without layout.
pub(crate) fn spell(tokens: Tokens) -> String {
    let telling = tokens.iter().filter(|token| !token.is_layout());
    telling.map(|token| token.text).collect()
}

/// A string literal's content, without its prefix and quotes.
pub(crate) fn unquote(literal: &str) -> &str {
    let Some(start) = literal.find(['"', '\'', '`']) else {
        return literal;
    };
    let quote = char::from(literal.as_bytes()[start]);
    literal[start..].trim_end_matches('#').trim_matches(quote)
}

/// The positions of the tokens that lie outside all brackets.
pub(crate) fn outermost(tokens: Tokens) -> Vec<usize> {
    let mut positions = Vec::new();
    let mut depth = 0_usize;
    for (position, token) in tokens.iter().enumerate() {
        if token.is_any(&["(", "[", "{", "${"]) {
            depth += 1;
        } else if token.is_any(&[")", "]", "}"]) {
            depth = depth.saturating_sub(1);
        } else if depth == 0 {
            positions.push(position);
        }
    }
    positions
}

/// Splits at each of `signs` that lies outside all brackets.
pub(crate) fn split<'s, 'a>(tokens: Tokens<'s, 'a>, signs: &[&str]) -> Vec<Tokens<'s, 'a>> {
    let mut parts = Vec::new();
    let mut start = 0;
    for position in outermost(tokens) {
        if tokens[position].is_any(signs) {
            parts.push(&tokens[start..position]);
            start = position + 1;
        }
    }
    parts.push(&tokens[start..]);
    parts.retain(|part| !part.is_empty());
    parts
}

/// The tokens between an opening bracket and the last token.
pub(crate) fn inside<'s, 'a>(tokens: Tokens<'s, 'a>) -> Tokens<'s, 'a> {
    match tokens {
        [_, inner @ .., _] => inner,
        _ => &[],
    }
}

/// Without the parentheses around the whole.
pub(crate) fn without_parentheses<'s, 'a>(tokens: Tokens<'s, 'a>) -> Tokens<'s, 'a> {
    let opens = tokens.first().is_some_and(|first| first.is("("));
    if opens && outermost(tokens).is_empty() {
        return inside(tokens);
    }
    tokens
}

/// Those of a file's tokens that start within a range of its bytes.
pub(crate) fn within<'s, 'a>(tokens: Tokens<'s, 'a>, range: &Range<usize>) -> Tokens<'s, 'a> {
    let first = tokens.partition_point(|token| token.start < range.start);
    let length = tokens[first..].partition_point(|token| token.start < range.end);
    &tokens[first..first + length]
}

/// The tokens that lie in none of the ranges.
pub(crate) fn outside<'a>(tokens: &[Token<'a>], mut ranges: Vec<Range<usize>>) -> Vec<Token<'a>> {
    ranges.sort_by_key(|range| range.start);
    let mut ranges = ranges.iter().peekable();
    let mut covered_until = 0;
    let mut kept = Vec::new();
    for token in tokens {
        while let Some(range) = ranges.next_if(|range| range.start <= token.start) {
            covered_until = covered_until.max(range.end);
        }
        if token.start >= covered_until {
            kept.push(*token);
        }
    }
    kept
}
