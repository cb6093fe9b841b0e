//! A credential in some text, and what tells a generated value from a word or an example.

use std::ops::Range;

/// Fewer letters and digits than this mix by chance, as in `utf8Base64`.
const SHORTEST_RANDOM: usize = 12;
/// A generated value has at least this many different characters, and a row of `x` has not.
const FEWEST_DISTINCT: u32 = 10;
/// How often a generated value changes between digits, capitals and small letters. Hex, which
/// changes least, does so at 47% of its places.
const LEAST_CHANGES_PERCENT: usize = 30;

#[rustfmt::skip]
const PLACEHOLDER_WORDS: [&str; 15] = [
    "example", "sample", "placeholder", "your", "xxxx", "dummy", "fake", "test", "changeme",
    "redacted", "secret", "abcdef", "123456", "000000", "insecure",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Found {
    /// What it is, for a message: "a GitHub token".
    pub kind: &'static str,
    pub span: Range<usize>,
    /// It has an issuer's own form, so it is known whatever stands around it.
    pub is_issued: bool,
    /// It looks issued or generated, not like an example or a development password.
    pub(super) is_real: bool,
}

/// Letters and digits mixed as no word, name or counter is.
pub(crate) fn looks_random(value: &str) -> bool {
    value.bytes().filter(u8::is_ascii_alphanumeric).count() >= SHORTEST_RANDOM
        && is_varied(value)
        && percent_of_changes(value) >= LEAST_CHANGES_PERCENT
        && value.bytes().any(|byte| byte.is_ascii_digit())
}

/// How often neighbours differ in being a digit, a capital or a small letter.
pub(super) fn percent_of_changes(value: &str) -> usize {
    let mixed: Vec<u8> = value.bytes().filter(u8::is_ascii_alphanumeric).collect();
    let mut changes = 0;
    for pair in mixed.windows(2) {
        if pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
            || pair[0].is_ascii_uppercase() != pair[1].is_ascii_uppercase()
        {
            changes += 1;
        }
    }
    changes * 100 / mixed.len().max(1)
}

pub(super) fn is_varied(value: &str) -> bool {
    let mut seen = 0_u128;
    for byte in value.bytes().filter(u8::is_ascii_alphanumeric) {
        seen |= 1 << byte;
    }
    seen.count_ones() >= FEWEST_DISTINCT
}

pub(crate) fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    PLACEHOLDER_WORDS.iter().any(|word| lower.contains(word))
}

/// Whether a byte can be a part of a name or of a token.
pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// The first word that starts at or after `from`.
pub(super) fn next_word(text: &str, from: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let start = from + bytes[from..].iter().position(|byte| is_word_byte(*byte))?;
    let rest = bytes[start..].iter();
    Some(start..start + rest.take_while(|byte| is_word_byte(**byte)).count())
}
