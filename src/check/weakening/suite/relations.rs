//! How two assertions relate: whether one is a vaguer form of the other, or says the same and more.

use crate::check::weakening::model::assertion::{Assertion, Operand};
use crate::check::weakening::model::ids::{id, without_idiom};
use crate::check::weakening::model::strength::Strength::{
    Bounded, Exact, Incidental, Loose, Opaque, Ordinary,
};
use crate::check::weakening::model::strength::contains_any;
use crate::check::weakening::model::test::Test;

/// Whether `new` is `old` in other words: with a renamed variable, another matcher or a new helper.
pub(super) fn restates(old: &Assertion, new: &Assertion) -> bool {
    let is_vaguer = loosens(old, new) || old.strength == Exact && new.strength == Loose;
    old.has_same_words_and_values(new) && !is_vaguer && !new.is_wide()
}

/// Whether `new` asks of the same thing what `old` did, as `toBeVisible()` does for `isVisible()`.
pub(super) fn rewords(old: &Assertion, new: &Assertion) -> bool {
    !new.values.is_empty()
        && new.values.is_subset(&old.values)
        && new.words.is_subset(&old.words)
        && !loosens(old, new)
}

/// Whether `new` looks at what `old` did, and lets more results pass.
pub(super) fn loosens(old: &Assertion, new: &Assertion) -> bool {
    match (&old.strength, &new.strength) {
        (Exact, Loose) => {
            let both_expect_an_error =
                old.expects_error() && new.expects_error() && !old.text.contains("Throw");
            !hands_both_sides_on(old, new)
                && !is_about_type(old)
                && (narrows_to_subject(old, new) || both_expect_an_error)
        }
        (Exact, Bounded) => {
            // `==` turned into `!=` is a changed expectation.
            let is_negation = contains_any(&new.text, &["!=", "_ne!", "not", "Not", "if "]);
            old.shares_operand(new) && !(is_negation && old.has_same_words_and_values(new))
        }
        (Exact, Exact | Ordinary) if new.is_about_size() && !old.is_about_size() => {
            let is_measured = any_pair(old, new, |whole, measure| {
                whole.words.is_subset(&measure.words)
                    && measure.words.len() <= whole.words.len() + 1
            });
            is_measured && !old.values.is_subset(&new.values) && !new.values.contains(&id("0"))
        }
        (Exact, Ordinary) if new.is_about_membership() => {
            !new.values.is_empty()
                && new.values.len() < old.values.len()
                && new.values.is_subset(&old.values)
        }
        (Ordinary | Bounded, Loose) => {
            new.is_about_presence() && !old.is_about_presence() && old.shares_operand(new)
        }
        _ => false,
    }
}

/// Whether `old` compared a whole value, and `new` asks only for a part of it, or for its type.
pub(super) fn matches_a_part(old: &Assertion, new: &Assertion) -> bool {
    let mut subjects = old.operands.iter().filter(|it| !it.words.is_empty());
    old.strength == Exact
        && !is_partial(old)
        && is_partial(new)
        && subjects.any(|subject| subject.words.is_subset(&new.operand_words()))
}

pub(super) fn is_exact_on_same_subject(old: &Assertion, new: &Assertion) -> bool {
    new.strength == Exact && !is_partial(new) && old.shares_operand(new)
}

fn is_partial(assertion: &Assertion) -> bool {
    #[rustfmt::skip]
    const SIGNS: [&str; 11] = [
        "contain(", "contains(", "includes(", "startswith(", "endswith(", "hasprefix(", "hassuffix(",
        "match(", "assertin(", " in ", " type(",
    ];
    // The words of a string say nothing of how it is compared.
    let code: String = assertion.text.split(['"', '\'']).step_by(2).collect();
    contains_any(&code.to_lowercase().replace('_', ""), &SIGNS)
}

/// Both sides are handed to a function, such as `matches!` or `array_equal`, which must compare them.
fn hands_both_sides_on(old: &Assertion, new: &Assertion) -> bool {
    new.operands.len() == 1
        && old.values.is_subset(&new.values)
        && old.words.is_subset(&new.words)
        && old.words.len() < new.words.len()
}

fn is_about_type(assertion: &Assertion) -> bool {
    assertion.words.contains(&id("type"))
        || assertion.words.contains(&id("constructor"))
        || assertion.text.contains("typeof")
}

/// Whether `new` looks at an operand of `old`, or at what that operand is a part of.
fn narrows_to_subject(old: &Assertion, new: &Assertion) -> bool {
    any_pair(old, new, |old, new| {
        old.key == new.key || !new.words.is_empty() && new.words.is_subset(&old.words)
    })
}

fn any_pair(old: &Assertion, new: &Assertion, relate: impl Fn(&Operand, &Operand) -> bool) -> bool {
    old.operands
        .iter()
        .any(|one| new.operands.iter().any(|other| relate(one, other)))
}

/// Whether `new`, in `test`, takes in the `old` assertion: as one turn of a loop, inside a helper,
/// or as part of a comparison of the whole value.
pub(super) fn absorbs(new: &Assertion, old: &Assertion, test: &Test) -> bool {
    let keeps_values = test.vocabulary.has_all(&old.values);
    let compares_whole = any_pair(old, new, |part, whole| {
        !whole.words.is_empty()
            && whole.words.len() < part.words.len()
            && whole.words.is_subset(&part.words)
    });
    let is_on_same_subject = old
        .operands
        .first()
        .is_some_and(|it| new.operands.contains(it));
    match new.strength {
        Incidental => false,
        // An exact value implies any bound on it.
        Exact if old.strength == Bounded && is_on_same_subject => true,
        // A whole value implies its length.
        Exact if compares_whole && (keeps_values || old.text.to_lowercase().contains("len")) => {
            true
        }
        Opaque => {
            keeps_values
                || any_pair(old, new, |part, given| {
                    !given.words.is_disjoint(&part.words)
                })
        }
        _ if new.is_repeated || new.is_borrowed || !test.rows.is_empty() => {
            keeps_values && test.vocabulary.has_all(&without_idiom(&old.words))
        }
        // Catching an error and looking at it becomes one assertion that it is raised.
        Exact if new.expects_error() => {
            let is_about_error =
                contains_any(&old.text.to_lowercase(), &["exception", "err", "exit_code"]);
            !old.expects_error() && (is_about_error || old.values.is_subset(&new.values))
        }
        _ => old.values.is_subset(&new.values) && old.words.is_subset(&new.words),
    }
}

/// Whether `old` can fail only where `kept` fails too.
pub(super) fn follows_from(old: &Assertion, kept: &Assertion) -> bool {
    kept.reach <= old.reach
        && (counts_the_same_call(old, kept) || is_unwrapped(old, kept) || is_looked_into(old, kept))
}

/// "Called" and "called once" follow from "called once with".
fn counts_the_same_call(old: &Assertion, kept: &Assertion) -> bool {
    const COUNTS: [&str; 5] = [
        "calledonce(",
        "awaitedonce(",
        "calledtimes(1)",
        "beencalled()",
        "assertcalled()",
    ];
    let is_same_mock = !old.operands.is_empty() && old.operands.first() == kept.operands.first();
    is_same_mock && affirms(kept, &["oncewith"]) && affirms(old, &COUNTS)
}

fn affirms(assertion: &Assertion, phrases: &[&str]) -> bool {
    let text = assertion.text.to_lowercase().replace('_', "");
    !text.contains(".not.") && contains_any(&text, phrases)
}

/// `x.is_err()` follows from `x.unwrap_err()`, and `x.is_ok()` from `x.unwrap()`.
fn is_unwrapped(old: &Assertion, kept: &Assertion) -> bool {
    let ([whole, subject], Loose) = (&old.operands[..], &old.strength) else {
        return false;
    };
    let methods = if whole.words.contains(&id("is_err")) {
        ["unwrap_err", "expect_err"]
    } else if whole.words.contains(&id("is_ok")) || whole.words.contains(&id("is_some")) {
        ["unwrap", "expect"]
    } else {
        return false;
    };
    let mut on_subject = kept
        .operands
        .iter()
        .filter(|it| subject.words.is_subset(&it.words));
    old.values.is_subset(&kept.values)
        && on_subject.any(|it| methods.iter().any(|method| it.words.contains(&id(method))))
}

/// That a variable holds something follows from a check on one of its fields.
fn is_looked_into(old: &Assertion, kept: &Assertion) -> bool {
    let ([subject], Loose) = (&old.operands[..], &old.strength) else {
        return false;
    };
    if subject.words.len() != 1 || !old.is_about_presence() || old.text.contains("Visible") {
        return false;
    }
    let before_dots = kept.text.split('.').rev().skip(1);
    let mut owners = before_dots.filter_map(|left| left.rsplit([' ', '(']).next());
    owners.any(|owner| subject.words.contains(&id(owner)))
}
