//! Words and values as hashes, which is all that comparing them needs.

use std::collections::BTreeSet;

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::check::weakening::syntax::tokens::{Token, TokenKind};

/// The hash of a word, a value or a run of tokens. A word and a string of the same letters are
/// equal, since a table may name a method that a test used to call.
pub(crate) type Id = u64;
pub(crate) type Ids = BTreeSet<Id>;

/// Words and values that every library spells in its own way, so that their going shows nothing.
#[rustfmt::skip]
const IDIOM: [&str; 27] = [
    "true", "false", "True", "False", "None", "null", "nil", "undefined", "self", "this", "t",
    "err", "Ok", "Err", "Some", "len", "length", "size", "is_ok", "is_err", "is_some", "is_none",
    "is_empty", "unwrap", "isinstance", "Array", "isArray",
];
const BUILT_IN_TYPES: [&str; 4] = ["dict", "list", "str", "int"];
/// Words of a title that say nothing about what is tested.
const FILLERS: [&str; 11] = [
    "test", "should", "a", "an", "the", "is", "for", "with", "when", "to", "of",
];

pub(crate) fn id(text: &str) -> Id {
    let is_grouped_number =
        text.starts_with(|first: char| first.is_ascii_digit()) && text.contains('_');
    if is_grouped_number {
        return xxh3_64(text.replace('_', "").as_bytes());
    }
    xxh3_64(text.as_bytes())
}

pub(crate) fn words<'a>(tokens: impl IntoIterator<Item = &'a Token<'a>>) -> Ids {
    of_kind(tokens, TokenKind::Word)
}

pub(crate) fn values<'a>(tokens: impl IntoIterator<Item = &'a Token<'a>>) -> Ids {
    of_kind(tokens, TokenKind::Value)
}

fn of_kind<'a>(tokens: impl IntoIterator<Item = &'a Token<'a>>, kind: TokenKind) -> Ids {
    let wanted = tokens.into_iter().filter(|token| token.kind == kind);
    wanted.map(|token| id(token.text)).collect()
}

pub(crate) fn words_and_values(tokens: &[Token]) -> Ids {
    let named = tokens.iter().filter(|token| token.kind != TokenKind::Sign);
    named.map(|token| id(token.text)).collect()
}

/// The words that are followed by a list of arguments or of fields.
pub(crate) fn called_words(tokens: &[Token]) -> Ids {
    let mut called = Ids::new();
    for pair in tokens.windows(2) {
        if pair[0].is_word() && pair[1].is("(") {
            called.insert(id(pair[0].text));
        }
    }
    called
}

/// Equal for code that differs only in layout, comments and the style of quotes.
pub(crate) fn fingerprint<'a>(tokens: impl IntoIterator<Item = &'a Token<'a>>) -> Id {
    let mut hash = Xxh3::new();
    for token in tokens.into_iter().filter(|token| !token.is_layout()) {
        hash.update(token.text.as_bytes());
        hash.update(&[token.kind as u8]);
    }
    hash.digest()
}

/// Without the words and values that are only a library's way of saying things.
pub(crate) fn without_idiom(ids: &Ids) -> Ids {
    let mut telling = ids.clone();
    for word in IDIOM.iter().chain(&BUILT_IN_TYPES) {
        telling.remove(&id(word));
    }
    telling
}

/// `TestCountSpaces` and `test_count_spaces` both give `count` and `spaces`.
pub(crate) fn title_words(name: &str) -> Ids {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
    }
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    let telling = words.filter(|word| !word.is_empty() && !FILLERS.contains(word));
    telling.map(id).collect()
}

/// What a word or a value may be taken apart into or put together from. Numbers are equal however
/// they are written.
pub(crate) fn pieces(token: &Token) -> Ids {
    if let Some(number) = as_number(token.text) {
        return Ids::from([id(&number.to_string())]);
    }
    let runs = token.text.split(|letter: char| !letter.is_alphanumeric());
    let mut pieces: Ids = runs.filter(|run| !run.is_empty()).map(id).collect();
    if token.is_word() {
        pieces.extend(title_words(token.text));
    }
    if pieces.is_empty() {
        pieces.insert(id(token.text));
    }
    pieces
}

pub(crate) fn as_number(text: &str) -> Option<f64> {
    let plain = text.replace('_', "");
    match plain.strip_prefix("0x") {
        // What does not parse is no number.
        Some(digits) => u32::from_str_radix(digits, 16).ok().map(f64::from),
        None => plain.parse().ok(),
    }
}
