//! The expected values that changed in a test. hookd cannot tell a corrected value from one that was
//! bent to fit a bug, so it shows both to the person.

use std::collections::HashMap;
use std::ops::Range;

use super::loss::{extra_assertions, extra_rows, without_keys};
use super::pairing::Pair;
use super::shortlist::Shortlist;
use crate::base::text;
use crate::check::weakening::finding::{ChangedExpectation, excerpt};
use crate::check::weakening::model::assertion::Assertion;
use crate::check::weakening::model::ids::{self, Id, Ids, as_number};
use crate::check::weakening::model::test::{Row, Test};
use crate::check::weakening::syntax::lexer::{LineStarts, lex_within};
use crate::check::weakening::syntax::tokens::{Token, TokenKind, Tokens, outside, within};

/// How much of an old or a new value is shown.
const LONGEST_VALUE: usize = 50;
/// How much is kept of what two long strings have in common, on each side of where they differ.
const CONTEXT: usize = 12;
/// Words whose opposite turns an assertion round, each with its opposite or with nothing.
#[rustfmt::skip]
const NEGATIONS: [[&str; 2]; 14] = [
    ["!==", "==="], ["!=", "=="], ["!", ""], ["False", "True"], ["Falsy", "Truthy"], ["Not", ""],
    ["NoError", "Error"], [".not.", "."], ["not_", ""], ["not", ""], ["_ne", "_eq"], ["is_err", "is_ok"],
    ["is_none", "is_some"], ["Undefined", "Defined"],
];
const TOLERANCE_OPTIONS: [&str; 6] = ["abs", "rel", "atol", "rtol", "delta", "places"];

/// The old and new bytes of one thing that a test expects.
struct Edited {
    old: Range<usize>,
    new: Range<usize>,
}

/// `lines` are those of the new text.
pub(super) fn changes(pair: Pair, lines: &LineStarts) -> Vec<ChangedExpectation> {
    let Pair { old, new } = pair;
    if old.test.is_skipped() || new.test.is_skipped() {
        return Vec::new();
    }
    let mut edited = edited_assertions(pair);
    edited.extend(edited_rows(pair));
    edited.extend(edited_variables(pair));
    if edited.is_empty() {
        return Vec::new();
    }

    // A value that changed in the test's set-up too is an input, which the test only finds again.
    let old_set_up = set_up_values(old.test, old.file.before.tokens());
    let new_set_up = set_up_values(new.test, new.file.after.tokens());
    let dropped_inputs = &old_set_up - &new_set_up;
    let added_inputs = &new_set_up - &old_set_up;
    let mut changes = Vec::new();
    for Edited { old: was, new: is } in edited {
        let before = without_label(lex_within(old.file.before.text, was, old.file.language));
        let after = without_label(lex_within(
            new.file.after.text,
            is.clone(),
            new.file.language,
        ));
        let follows_input = !ids::values(&before).is_disjoint(&dropped_inputs)
            && !ids::values(&after).is_disjoint(&added_inputs);
        if !follows_input
            && let Some([was, now]) =
                difference([old.file.before.text, new.file.after.text], &before, &after)
        {
            changes.push(ChangedExpectation {
                path: new.file.path.to_owned(),
                line: lines.line(is.start),
                test: excerpt(&new.test.name),
                old: was,
                new: now,
            });
        }
    }
    changes.dedup_by(|one, other| one.old == other.old && one.new == other.new);
    changes
}

fn edited_assertions(pair: Pair) -> Vec<Edited> {
    let Pair { old, new } = pair;
    let mut gained: Shortlist<_> = extra_assertions(new.test, old.test).into_iter().collect();
    let mut lost = extra_assertions(old.test, new.test);
    // One that is only restyled is no candidate for any other.
    lost.retain(|&was| {
        gained
            .take(was, |is| {
                was.has_same_words_and_values(is) && !is_edit(was, is)
            })
            .is_none()
    });
    let mut edited = Vec::new();
    for was in lost {
        // The nearest one on the same subject is its new form, also where that is no such edit.
        let on_same_subject = gained.take_nearest(was, |is| was.shares_operand(is));
        let is = on_same_subject.or_else(|| gained.take_nearest(was, |is| is_edit(was, is)));
        if let Some(is) = is.filter(|is| is_edit(was, is)) {
            edited.push(Edited {
                old: was.span.clone(),
                new: twin_in_place_of(was, is, pair).span.clone(),
            });
        }
    }
    edited
}

/// An edit can make an assertion the same as another one. It is then the one that stands where `was`
/// stood.
fn twin_in_place_of<'t>(was: &Assertion, is: &'t Assertion, pair: Pair<'t>) -> &'t Assertion {
    let mut places = pair
        .old
        .test
        .assertions
        .iter()
        .zip(&pair.new.test.assertions);
    let same_place = places.find(|(old, new)| std::ptr::eq(*old, was) && new.key == is.key);
    same_place.map_or(is, |(_, new)| new)
}

/// Whether `new` asks what `old` asked, and wants another answer.
fn is_edit(old: &Assertion, new: &Assertion) -> bool {
    if old.has_same_words_and_values(new) {
        return is_turned_round(&old.text, &new.text)
            || old.constants.is_some()
                && new.constants.is_some()
                && old.constants != new.constants
                && old.shares_operand(new);
    }
    if adds_a_tolerance(old, new) {
        return true;
    }
    // With the same constant on one side, it is the input that changed.
    if old.constants.is_some() && old.constants == new.constants || old.strength != new.strength {
        return false;
    }
    // In `add(2, 2) == 2` the new value is one that was there already.
    let drops_a_value = if old.value_count == new.value_count {
        old.values != new.values
    } else {
        !old.values.is_subset(&new.values) && !new.values.is_subset(&old.values)
    };
    if old.words == new.words {
        return drops_a_value && (old.constants.is_none() || old.shares_operand(new));
    }
    // What such an assertion expects is its only operand.
    let expects_an_error = |it: &Assertion| it.text.to_lowercase().contains("raises(");
    if expects_an_error(old) && expects_an_error(new) {
        return swaps_a_constant_name(old, new);
    }
    old.operands.len() <= 2
        && old
            .operands
            .first()
            .is_some_and(|first| new.operands.first() == Some(first))
        && (drops_a_value || swaps_a_constant_name(old, new))
}

/// `approx(1.0, abs=0.5)` for `approx(1.0)`.
fn adds_a_tolerance(old: &Assertion, new: &Assertion) -> bool {
    let options = TOLERANCE_OPTIONS.map(ids::id);
    let mut added = new.words.difference(&old.words).peekable();
    added.peek().is_some()
        && added.all(|word| options.contains(word))
        && old.words.is_subset(&new.words)
        && old.value_count < new.value_count
}

/// `Status.OK` for `Status.ERROR`.
fn swaps_a_constant_name(old: &Assertion, new: &Assertion) -> bool {
    let is_new_and_capital = |word: &str, other: &Assertion| {
        word.starts_with(char::is_uppercase) && !other.words.contains(&ids::id(word))
    };
    let has_one = |one: &Assertion, other: &Assertion| {
        let mut words = one
            .text
            .split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        one.words.difference(&other.words).count() == 1
            && words
                .any(|word| one.words.contains(&ids::id(word)) && is_new_and_capital(word, other))
    };
    old.values == new.values && has_one(old, new) && has_one(new, old)
}

fn is_turned_round(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(|text| text.replace(' ', ""));
    NEGATIONS.iter().any(|[negative, positive]| {
        old != new
            && (old.replacen(negative, positive, 1) == new
                || new.replacen(negative, positive, 1) == old)
    })
}

/// A case that keeps its name or its input, and has other values after it.
fn edited_rows(Pair { old, new }: Pair) -> Vec<Edited> {
    let mut gained: Shortlist<&Row> = extra_rows(new.test, old.test).into_iter().collect();
    let mut edited = Vec::new();
    for was in extra_rows(old.test, new.test) {
        let is = gained.take_nearest(was, |is| {
            !was.values.is_empty()
                && was.values_in_order.first() == is.values_in_order.first()
                && was.words == is.words
        });
        let is = is.filter(|is| drops_a_value(was, is));
        edited.extend(is.map(|is| Edited {
            old: was.span.clone(),
            new: is.span.clone(),
        }));
    }
    edited
}

/// Each counts as often as it stands there, since the input may hold it too.
fn drops_a_value(was: &Row, is: &Row) -> bool {
    let old = was.values_in_order.iter().copied();
    let new = is.values_in_order.iter().copied();
    !without_keys(old, new, |&value| value).is_empty()
}

/// The `id` of a `pytest.param` only names the case.
fn without_label(mut tokens: Vec<Token>) -> Vec<Token> {
    let is_param = tokens.iter().take(3).any(|it| it.text == "param");
    let mut windows = tokens.windows(3);
    if is_param && let Some(at) = windows.rposition(|it| it[0].text == "id" && it[1].is("=")) {
        tokens.remove(at + 2);
    }
    tokens
}

fn edited_variables(Pair { old, new }: Pair) -> Vec<Edited> {
    let mut by_name: HashMap<Id, [Vec<&Range<usize>>; 2]> = HashMap::new();
    for (side, test) in [old.test, new.test].into_iter().enumerate() {
        for value in &test.expected_values {
            by_name.entry(value.name).or_default()[side].push(&value.span);
        }
    }
    let mut edited = Vec::new();
    for [before, after] in by_name
        .into_values()
        .filter(|[before, after]| before.len() == after.len())
    {
        for (was, is) in before.into_iter().zip(after) {
            let old_values = ids::values(within(old.file.before.tokens(), was));
            let new_values = ids::values(within(new.file.after.tokens(), is));
            if !old_values.is_subset(&new_values) && !new_values.is_empty() {
                edited.push(Edited {
                    old: was.clone(),
                    new: is.clone(),
                });
            }
        }
    }
    edited.sort_by_key(|it| it.new.start);
    edited
}

/// The values of a test that stand outside its assertions, its cases and what it expects.
fn set_up_values(test: &Test, file_tokens: Tokens) -> Ids {
    let mut spans: Vec<_> = test.assertions.iter().map(|it| it.span.clone()).collect();
    spans.extend(test.rows.iter().map(|row| row.span.clone()));
    spans.extend(test.expected_values.iter().map(|it| it.span.clone()));
    ids::without_idiom(&ids::values(&outside(
        within(file_tokens, &test.extent),
        spans,
    )))
}

/// What differs between two runs of tokens, as it is written in each of the two texts. `None` if
/// they say the same.
fn difference(texts: [&str; 2], before: Tokens, after: Tokens) -> Option<[String; 2]> {
    let before: Vec<&Token> = before.iter().filter(|it| !it.is_any(&[",", ";"])).collect();
    let after: Vec<&Token> = after.iter().filter(|it| !it.is_any(&[",", ";"])).collect();
    let start = before
        .iter()
        .zip(&after)
        .take_while(|(one, other)| say_the_same(one, other))
        .count();
    let from_end = before[start..]
        .iter()
        .rev()
        .zip(after[start..].iter().rev());
    let end = from_end
        .take_while(|(one, other)| say_the_same(one, other))
        .count();
    let mut differing = [
        &before[start..before.len() - end],
        &after[start..after.len() - end],
    ];
    if differing.iter().all(|part| part.is_empty()) {
        return None;
    }
    // A sign or a `not` means nothing by itself.
    if differing.iter().any(|part| {
        !part
            .iter()
            .any(|it| it.kind == TokenKind::Value || it.text.starts_with(char::is_uppercase))
    }) {
        differing = [&before, &after];
    }
    let [was, now] = [0, 1].map(|side| {
        let part = differing[side];
        text::one_line(&texts[side][part[0].start..part[part.len() - 1].end])
    });
    // A string of several lines may only have been indented.
    (was != now).then(|| shortened(&was, &now))
}

fn say_the_same(one: &Token, other: &Token) -> bool {
    one.text == other.text
        || as_number(one.text).is_some_and(|it| as_number(other.text) == Some(it))
}

/// Two texts cut to where they differ, if they are long.
fn shortened(was: &str, now: &str) -> [String; 2] {
    let shared = was
        .chars()
        .zip(now.chars())
        .take_while(|(one, other)| one == other)
        .count();
    let is_long = was.chars().count().max(now.chars().count()) > LONGEST_VALUE;
    [was, now].map(|whole| {
        if !is_long || shared <= 2 * CONTEXT {
            return text::cut(whole, LONGEST_VALUE).into_owned();
        }
        let rest: String = whole.chars().skip(shared - CONTEXT).collect();
        format!("…{}", text::cut(&rest, LONGEST_VALUE))
    })
}
