//! Assertions that may go because another one says the same and more.

use super::assertion::{Assertion, Strength};
use super::id;

/// Whether `old` can fail only where `kept` fails too.
pub(crate) fn follows_from(old: &Assertion, kept: &Assertion) -> bool {
    kept.counts()
        && kept.reach <= old.reach
        && (counts_the_same_call(old, kept) || is_unwrapped(old, kept) || is_looked_into(old, kept))
}

/// "Called" and "called once" follow from "called once with".
fn counts_the_same_call(old: &Assertion, kept: &Assertion) -> bool {
    let says = |assertion: &Assertion, phrases: &[&str]| {
        let text = assertion.text.to_lowercase().replace('_', "");
        !text.contains(".not.") && phrases.iter().any(|phrase| text.contains(phrase))
    };
    old.operands
        .first()
        .is_some_and(|mock| kept.operands.first() == Some(mock))
        && says(kept, &["oncewith"])
        && says(
            old,
            &[
                "calledonce(",
                "awaitedonce(",
                "calledtimes(1)",
                "beencalled()",
                "assertcalled()",
            ],
        )
}

/// `x.is_err()` follows from `x.unwrap_err()`, and `x.is_ok()` from `x.unwrap()`.
fn is_unwrapped(old: &Assertion, kept: &Assertion) -> bool {
    let ([(_, whole), (_, subject)], Strength::Loose) = (&old.operands[..], &old.strength) else {
        return false;
    };
    let methods = if whole.contains(&id("is_err")) {
        ["unwrap_err", "expect_err"]
    } else if whole.contains(&id("is_ok")) || whole.contains(&id("is_some")) {
        ["unwrap", "expect"]
    } else {
        return false;
    };
    let unwraps = |words: &super::Ids| methods.iter().any(|method| words.contains(&id(method)));
    old.values.is_subset(&kept.values)
        && kept
            .operands
            .iter()
            .any(|(_, words)| subject.is_subset(words) && unwraps(words))
}

/// That a variable holds something follows from a check on one of its fields.
fn is_looked_into(old: &Assertion, kept: &Assertion) -> bool {
    let ([(_, subject)], Strength::Loose) = (&old.operands[..], &old.strength) else {
        return false;
    };
    let is_subject = |word: &str| subject.len() == 1 && subject.contains(&id(word));
    let mut owners = kept
        .text
        .split('.')
        .rev()
        .skip(1)
        .filter_map(|left| left.rsplit([' ', '(']).next());
    old.is_about_presence() && !old.text.contains("Visible") && owners.any(is_subject)
}
