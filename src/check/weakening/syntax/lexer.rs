//! Tokens and comments for any language, with no grammar. It knows quotes and each language's
//! comment marks, which is enough to tell code from what only looks like code.

use std::ops::Range;

use super::tokens::{Token, TokenKind, is_constant_word};
use crate::project::language::Language;

/// The quotes of strings that may run over several lines, the longest first.
const LONG_QUOTES: [&str; 3] = ["\"\"\"", "'''", "`"];

#[derive(Default)]
pub(crate) struct Lexed<'a> {
    pub tokens: Vec<Token<'a>>,
    pub comments: Vec<Range<usize>>,
}

pub(crate) fn lex(text: &str, language: Language) -> Lexed<'_> {
    let mut lexer = Lexer {
        text,
        language,
        unclosed_until: [0; 5],
    };
    let mut lexed = Lexed::default();
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        if first.is_whitespace() {
            start += first.len_utf8();
        } else if let Some(length) = lexer.comment_length(start) {
            lexed.comments.push(start..start + length);
            start += length;
        } else {
            let token = lexer
                .string(start)
                .unwrap_or_else(|| plain_token(text, start, first));
            lexed.tokens.push(token);
            start = token.end;
        }
    }
    lexed
}

/// The tokens of a part of a file, with their places in the whole.
pub(crate) fn lex_within(text: &str, part: Range<usize>, language: Language) -> Vec<Token<'_>> {
    let offset = part.start;
    let mut tokens = lex(text.get(part).unwrap_or(""), language).tokens;
    for token in &mut tokens {
        token.start += offset;
        token.end += offset;
    }
    tokens
}

struct Lexer<'a> {
    text: &'a str,
    language: Language,
    /// For each kind of quote, how far a search has found none that closes. Searching there again
    /// would take quadratic time.
    unclosed_until: [usize; 5],
}

impl<'a> Lexer<'a> {
    fn comment_length(&self, start: usize) -> Option<usize> {
        let rest = &self.text[start..];
        let marks = self.language.comment_marks();
        let starts_line = start == 0 || self.text.as_bytes()[start - 1] == b'\n';
        for [opening, closing] in marks.block {
            // Ruby's `=begin` counts only in the first column.
            if let Some(inside) = rest.strip_prefix(opening)
                && (starts_line || !opening.starts_with('='))
            {
                let end = inside
                    .find(closing)
                    .map_or(inside.len(), |end| end + closing.len());
                return Some(opening.len() + end);
            }
        }
        let is_attribute = self.language == Language::Php && rest.starts_with("#[");
        if is_attribute || !marks.line.iter().any(|mark| rest.starts_with(mark)) {
            return None;
        }
        Some(rest.find('\n').unwrap_or(rest.len()))
    }

    /// The string that starts here. A quote that nothing closes starts none.
    fn string(&mut self, start: usize) -> Option<Token<'a>> {
        let rest = &self.text[start..];
        let mut quotes = LONG_QUOTES.into_iter().chain(["\"", "'"]).enumerate();
        let (index, quote) = quotes.find(|(_, quote)| rest.starts_with(quote))?;
        if start < self.unclosed_until[index] {
            return None;
        }
        let content = &rest[quote.len()..];
        let has_escapes = !(quote == "`" && self.language == Language::Go);
        let mut length = 0;
        while let Some(&byte) = content.as_bytes().get(length) {
            if content.as_bytes()[length..].starts_with(quote.as_bytes()) {
                return Some(Token {
                    kind: TokenKind::Value,
                    text: &content[..length],
                    start,
                    end: start + length + 2 * quote.len(),
                });
            }
            if byte == b'\n' && !LONG_QUOTES.contains(&quote) {
                break;
            }
            length += if byte == b'\\' && has_escapes { 2 } else { 1 };
        }
        self.unclosed_until[index] = start + length;
        None
    }
}

/// A word, a number or one sign.
fn plain_token(text: &str, start: usize, first: char) -> Token<'_> {
    let rest = &text[start..];
    let mut length = rest
        .find(|letter| !is_in_word(letter))
        .unwrap_or(rest.len());
    if first.is_ascii_digit()
        && let Some(fraction) = rest[length..].strip_prefix('.')
        && fraction.starts_with(|digit: char| digit.is_ascii_digit())
    {
        length += 1 + fraction
            .find(|letter| !is_in_word(letter))
            .unwrap_or(fraction.len());
    }
    let kind = if length == 0 {
        length = first.len_utf8();
        TokenKind::Sign
    } else if is_constant_word(&rest[..length]) {
        TokenKind::Value
    } else {
        TokenKind::Word
    };
    Token {
        kind,
        text: &rest[..length],
        start,
        end: start + length,
    }
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Turns bytes into line numbers, in time that does not grow with the file.
pub(crate) struct LineStarts(Vec<usize>);

impl LineStarts {
    pub(crate) fn new(text: &str) -> Self {
        let after_breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1);
        Self([0].into_iter().chain(after_breaks).collect())
    }

    /// From 1.
    pub(crate) fn line(&self, byte: usize) -> usize {
        self.0.partition_point(|&start| start <= byte)
    }

    /// From 0, in bytes.
    pub(crate) fn column(&self, byte: usize) -> usize {
        byte - self.0[self.line(byte) - 1]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn texts(text: &str, language: Language) -> Vec<&str> {
        lex(text, language)
            .tokens
            .iter()
            .map(|token| token.text)
            .collect()
    }

    #[test]
    fn comments_and_strings_hide_each_other() {
        let code = "a(\"// \\\" x\", 1.5); // b(\"\nc /* ' */ 'd'";
        let expected = ["a", "(", "// \\\" x", ",", "1.5", ")", ";", "c", "d"];
        assert_eq!(texts(code, Language::Java), expected);
    }

    #[test]
    fn a_quote_that_is_not_closed_ends_with_its_line() {
        assert_eq!(
            texts("a ' b\nc 'd'", Language::Ruby),
            ["a", "'", "b", "c", "d"]
        );
    }

    #[test]
    fn an_attribute_of_php_is_no_comment() {
        assert_eq!(texts("#[Test] # a", Language::Php), ["#", "[", "Test", "]"]);
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn tokens_follow_each_other_within_the_text(text in r#"[a1. \n"'`\\/*#\[é한]{0,60}"#) {
            for language in [Language::Php, Language::Go, Language::Python] {
                let mut end = 0;
                for token in lex(&text, language).tokens {
                    prop_assert!(end <= token.start);
                    prop_assert!(text[token.start..token.end].contains(token.text));
                    end = token.end;
                }
            }
        }
    }
}
