//! Takes credentials out of text that is to be stored or shown.

use std::borrow::Cow;
use std::ops::Range;

use super::found::{Found, looks_random, next_word, percent_of_changes};
use super::known;
use super::scan::{candidates, find};
use super::variables::secret_variables;

const MARK: &str = "[redacted]";
/// A shorter value of a variable is likely to be a common word too, such as `postgres`.
const SHORTEST_KNOWN_VALUE: usize = 12;
const SHORTEST_BARE_KEY: usize = 24;
/// A name such as `TestParseV2HeadersWithUTF8` changes between capitals, small letters and digits
/// at under this share of its places, and a generated key at about 62%.
const BARE_KEY_CHANGES_PERCENT: usize = 45;
/// The lengths of git's ids in hex.
const COMMIT_ID_LENGTHS: [usize; 2] = [40, 64];

/// `text` with every credential replaced. It errs toward hiding: a password need not look real to
/// be one.
pub(crate) fn redact(text: &str) -> Cow<'_, str> {
    hide(text, spans(candidates(text)))
}

/// [`redact`] for a command line, where a key may be an argument with nothing to mark it.
pub(crate) fn redact_command(command: &str) -> Cow<'_, str> {
    let mut hidden = spans(candidates(command));
    let mut from = 0;
    while let Some(word) = next_word(command, from) {
        from = word.end;
        if is_bare_key(&command[word.clone()]) {
            hidden.push(word);
        }
    }
    hide(command, hidden)
}

/// Replaces only real-looking credentials. For text that quotes code, in which `token = next()`
/// has to stay readable.
pub(crate) fn redact_real(text: &str) -> Cow<'_, str> {
    hide(text, spans(find(text)))
}

fn spans(found: Vec<Found>) -> Vec<Range<usize>> {
    found.into_iter().map(|found| found.span).collect()
}

fn is_bare_key(word: &str) -> bool {
    if word.len() < SHORTEST_BARE_KEY || !looks_random(word) {
        return false;
    }
    if word.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return !COMMIT_ID_LENGTHS.contains(&word.len());
    }
    let has_both_cases = word.bytes().any(|byte| byte.is_ascii_uppercase())
        && word.bytes().any(|byte| byte.is_ascii_lowercase());
    has_both_cases && percent_of_changes(word) >= BARE_KEY_CHANGES_PERCENT
}

/// Hides `spans`, and wherever they stand the values of hookd's own secret variables and of the
/// project's credential files.
fn hide(text: &str, mut spans: Vec<Range<usize>>) -> Cow<'_, str> {
    let variables = secret_variables().iter().map(|variable| &variable.value);
    for value in variables.chain(known::values_for(text)) {
        if value.len() >= SHORTEST_KNOWN_VALUE {
            let places = text.match_indices(value);
            spans.extend(places.map(|(at, value)| at..at + value.len()));
        }
    }
    if spans.is_empty() {
        return Cow::Borrowed(text);
    }
    spans.sort_by_key(|span| span.start);
    let mut redacted = String::new();
    let mut from = 0;
    for span in spans {
        if span.start >= from {
            redacted.extend([&text[from..span.start], MARK]);
        }
        from = from.max(span.end);
    }
    Cow::Owned(redacted + &text[from..])
}
