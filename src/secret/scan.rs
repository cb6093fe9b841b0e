//! Goes through a text word by word, looking for credentials.

use super::found::{Found, next_word};
use super::{issued, marked};

/// The real-looking credentials in `text`.
pub(crate) fn find(text: &str) -> Vec<Found> {
    let mut found = candidates(text);
    found.retain(|found| found.is_real);
    found
}

/// Whether anything in `text` stands where a credential would, real-looking or not.
pub(crate) fn may_hold_credential(text: &str) -> bool {
    !candidates(text).is_empty()
}

/// Everything that may be a credential, real-looking or not.
pub(super) fn candidates(text: &str) -> Vec<Found> {
    let mut all = Vec::new();
    let mut from = 0;
    while let Some(word) = next_word(text, from) {
        from = word.end;
        let found = issued::starting_at(text, word.clone()).or_else(|| marked::after(text, word));
        let Some(found) = found else { continue };
        // A value that is not real may have a real one inside it.
        if found.is_real {
            from = from.max(found.span.end);
        }
        all.push(found);
    }
    all
}
