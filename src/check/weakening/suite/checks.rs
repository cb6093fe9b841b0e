//! Compares the old and new form of one test: its marks, its assertions and its rows.

use super::assertion::{Assertion, Reachability, Strength};
use super::{Effect, Ids, Row, Test, implied, share};
use crate::check::weakening::finding::Rule;

/// What an old test had that the new one lacks.
pub(crate) struct Loss<'t> {
    pub rule: Rule,
    pub line: usize,
    pub detail: String,
    /// What may yet be found in another test, or have gone with its subject.
    pub part: Option<Part<'t>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Part<'t> {
    Assertion(&'t Assertion),
    Row(&'t Row),
}

/// The working assertions of `test` that `other` lacks, counting repeats.
pub(crate) fn surplus<'t>(test: &'t Test, other: Option<&Test>) -> Vec<&'t Assertion> {
    let mut keys = std::collections::HashMap::new();
    for assertion in other
        .iter()
        .flat_map(|other| &other.assertions)
        .filter(|assertion| assertion.counts())
    {
        *keys.entry(assertion.key).or_insert(0_usize) += 1;
    }
    let mut take = |key| {
        keys.get_mut(&key)
            .filter(|count| **count > 0)
            .map(|count| *count -= 1)
            .is_some()
    };
    test.assertions
        .iter()
        .filter(|assertion| assertion.counts() && !take(assertion.key))
        .collect()
}

pub(crate) fn surplus_rows<'t>(test: &'t Test, other: Option<&Test>) -> Vec<&'t Row> {
    let keys: Ids = other
        .iter()
        .flat_map(|other| &other.rows)
        .map(|row| row.key)
        .collect();
    test.rows
        .iter()
        .filter(|row| !keys.contains(&row.key))
        .collect()
}

pub(crate) fn losses<'t>(old: &'t Test, new: &Test) -> Vec<Loss<'t>> {
    if old.count(Effect::Skip) > 0 {
        return Vec::new();
    }
    if let Some(loss) = skipped(old, new) {
        return vec![loss];
    }
    let mut losses = assertion_losses(old, new);
    if new.is_empty && !old.is_empty && losses.is_empty() {
        losses.push(Loss {
            rule: Rule::TestEmptied,
            line: new.line,
            detail: "no longer does anything".to_owned(),
            part: None,
        });
    }
    losses.extend(accepts_any_message(old, new));
    let mut lost = surplus_rows(old, Some(new));
    let gained = surplus_rows(new, Some(old));
    // The cases may be built in a way that is not read as a table, such as by a function or a
    // fixture.
    let is_mentioned =
        |row: &Row| row.values.is_subset(&new.vocabulary) && row.words.is_subset(&new.vocabulary);
    lost.retain(|row| {
        !(new.rows.is_empty() && is_mentioned(row)
            || new.has_foreign_table && !old.has_foreign_table)
    });
    if lost.len() > gained.len() {
        // Report the rows least like any new one: the others were probably edited.
        let likeness = |row: &Row| {
            gained
                .iter()
                .map(|other| row.values.intersection(&other.values).count())
                .max()
        };

        lost.sort_by_cached_key(|row| likeness(row));
        losses.extend(lost[..lost.len() - gained.len()].iter().map(|row| Loss {
            rule: Rule::CaseRemoved,
            line: new.line,
            detail: format!("no longer has the case `{}`", row.text),
            part: Some(Part::Row(row)),
        }));
    }
    losses
}

/// An error is still expected, but nothing looks at its message any more.
fn accepts_any_message<'t>(old: &Test, new: &Test) -> Option<Loss<'t>> {
    let expectations = |test: &Test| -> Vec<String> {
        let marks = test
            .marks
            .iter()
            .filter(|mark| mark.effect == Effect::Invert)
            .map(|mark| mark.text.clone());
        let raising = test
            .assertions
            .iter()
            .filter(|check| check.expects_error() && check.strength == Strength::Exact);
        marks
            .chain(raising.map(|check| check.text.clone()))
            .collect()
    };
    let has_message = |text: &&String| {
        ["match=", "RaisesRegex(", "should_panic(", "should_panic ="]
            .iter()
            .any(|sign| text.contains(sign))
    };
    let before = expectations(old);
    let after = expectations(new);
    let exact = before
        .iter()
        .filter(has_message)
        .find(|text| !after.contains(text))?;
    let vague = after
        .iter()
        .find(|text| !has_message(text) && !before.contains(text) && !text.ends_with('…'))?;
    (new.assertions.len() <= old.assertions.len() && new.values.is_subset(&old.values)).then(|| {
        Loss {
            rule: Rule::AssertionLoosened,
            line: new.line,
            detail: format!("checks only `{vague}` where it checked `{exact}`"),
            part: None,
        }
    })
}

pub(crate) fn skipped<'t>(old: &Test, new: &Test) -> Option<Loss<'t>> {
    let gains = |effect| new.count(effect) > old.count(effect);
    // `#[should_panic]` is honest on a test that was rewritten to expect a panic.
    let is_inverted =
        gains(Effect::Invert) && (old.body == new.body || surplus(old, Some(new)).is_empty());
    // A table that gains a row for one platform skips nothing that ran.
    let skips_new_row = !old.rows.is_empty()
        && new.rows.len() > old.rows.len()
        && surplus_rows(old, Some(new)).is_empty();
    let effect = [
        (Effect::Skip, gains(Effect::Skip)),
        (
            Effect::SkipSometimes,
            gains(Effect::SkipSometimes) && !skips_new_row,
        ),
        (Effect::Invert, is_inverted),
    ]
    .into_iter()
    .find_map(|(effect, is_new)| is_new.then_some(effect))?;
    let mut marks = new.marks.iter().filter(|mark| mark.effect == effect);
    let mark = marks
        .clone()
        .find(|mark| !old.marks.contains(mark))
        .or_else(|| marks.next())?;
    let verb = if effect == Effect::Invert {
        "now passes by failing, through"
    } else {
        "is switched off by"
    };
    Some(Loss {
        rule: Rule::TestSkipped,
        line: new.line,
        detail: format!("{verb} `{}`", mark.text),
        part: None,
    })
}

/// One lower bound for one exact value is a loss. A lower and an upper one are a tolerance.
fn exactness(assertions: &[&Assertion]) -> usize {
    let weight = |assertion: &&Assertion| match assertion.strength {
        Strength::Loose | Strength::Incidental => 0,
        Strength::Bounded => 1,
        Strength::Exact | Strength::Ordinary
            if assertion.is_about_size() || assertion.is_about_membership() =>
        {
            1
        }
        _ => 2,
    };
    assertions.iter().map(weight).sum()
}

fn assertion_losses<'t>(old: &'t Test, new: &Test) -> Vec<Loss<'t>> {
    let mut losses = Vec::new();
    let mut report = |rule, line, detail, part| {
        losses.push(Loss {
            rule,
            line,
            detail,
            part,
        })
    };
    let mut lost = surplus(old, Some(new));
    let mut gained = surplus(new, Some(old));

    // The same assertion, but a failure would no longer be seen.
    let has_more_rows = new.rows.len() > old.rows.len();
    for assertion in old
        .assertions
        .iter()
        .filter(|assertion| assertion.counts() && assertion.strength != Strength::Incidental)
    {
        let is_still_there =
            |other: &&Assertion| other.key == assertion.key && other.reach > assertion.reach;
        let Some(worse) = new.assertions.iter().find(is_still_there) else {
            continue;
        };
        let as_good = |test: &Test| {
            test.assertions
                .iter()
                .filter(|other| other.key == assertion.key && other.reach <= assertion.reach)
                .count()
        };
        let (rule, how) = match worse.reach {
            _ if as_good(new) >= as_good(old) => continue,
            Reachability::Swallowed => (Rule::AssertionSwallowed, "swallows a failure of"),
            Reachability::Never => (Rule::AssertionUnreachable, "never reaches"),
            _ if has_more_rows || !gained.is_empty() && lost.is_empty() => continue,
            _ => (Rule::AssertionUnreachable, "can now pass without reaching"),
        };
        report(
            rule,
            worse.line,
            format!("{how} `{}`", assertion.text),
            None,
        );
        lost.retain(|other| other.key != assertion.key);
    }

    lost.retain(|assertion| {
        assertion.strength != Strength::Incidental
            || new.discards > old.discards
                && (assertion.text.starts_with("if ") || assertion.text.contains("NoError"))
    });
    let is_now_ambient = |assertion: &Assertion| {
        let is_like = |other: &Assertion| {
            other.values == assertion.values && assertion.words.is_subset(&other.words)
        };
        new.ambient.iter().any(is_like) && !old.ambient.iter().any(is_like)
    };
    lost.retain(|assertion| {
        !is_now_ambient(assertion)
            && !new
                .assertions
                .iter()
                .any(|kept| implied::follows_from(assertion, kept))
    });
    // The same check in other words: a renamed variable, another matcher, a new helper.
    lost.retain(|assertion| {
        let is_loosening = |other: &Assertion| {
            loosens(assertion, other)
                || assertion.strength == Strength::Exact && other.strength == Strength::Loose
        };
        let twin = gained.iter().position(|other| {
            other.values == assertion.values
                && other.words == assertion.words
                && !is_loosening(other)
                && !is_wide(other)
        });
        twin.map(|index| gained.remove(index)).is_none()
    });

    if let ([assertion], [other]) = (&lost[..], &gained[..])
        && let Some((rule, detail)) = rewording_loss(assertion, other).filter(|_| !has_more_rows)
    {
        report(rule, other.line, detail, None);
    }

    if exactness(&lost) > exactness(&gained) {
        let all_lost = lost.clone();
        lost.retain(|&assertion| {
            let is_looser = |other: &&Assertion| {
                loosens(assertion, other) && !all_lost.iter().any(|old| rewords(old, other))
            };
            let Some(index) = gained.iter().position(is_looser) else {
                return true;
            };
            let looser = gained.remove(index);
            let detail = format!(
                "checks only `{}` where it checked `{}`",
                looser.text, assertion.text
            );
            report(
                Rule::AssertionLoosened,
                looser.line,
                detail,
                Some(Part::Assertion(assertion)),
            );
            false
        });
    }

    let is_new_and_trivial = |other: &&Assertion| {
        other.strength == Strength::Trivial
            && old
                .assertions
                .iter()
                .all(|known| known.key != other.key || known.counts())
    };
    let mut trivial = new.assertions.iter().filter(is_new_and_trivial).peekable();
    let before = lost.len();
    lost.retain(|assertion| !gained.iter().any(|other| absorbs(other, assertion, new)));
    // A step that merely has to work stands in for a loose check, but for no other.
    let has_incidental = gained
        .iter()
        .any(|other| other.strength == Strength::Incidental);
    lost.retain(|assertion| !(has_incidental && assertion.strength == Strength::Loose));
    let replacements = gained
        .iter()
        .filter(|other| other.strength != Strength::Incidental)
        .count();
    let replacements = replacements.saturating_sub(usize::from(lost.len() < before));
    if lost.len() <= replacements && trivial.peek().is_none() {
        return losses;
    }
    let is_emptied = !new.assertions.iter().any(Assertion::counts) && new.is_empty;
    // Report those least like any new one: the others were probably edited.
    let likeness = |one: &Assertion, other: &Assertion| {
        one.words.intersection(&other.words).count()
            + one.values.intersection(&other.values).count()
    };
    lost.sort_by_cached_key(|assertion| {
        gained.iter().map(|other| likeness(assertion, other)).max()
    });
    let missing = lost
        .len()
        .saturating_sub(replacements)
        .max(usize::from(trivial.peek().is_some()));
    for assertion in lost.into_iter().take(missing) {
        let part = Some(Part::Assertion(assertion));
        match trivial.next() {
            Some(other) => report(
                Rule::AssertionTrivial,
                other.line,
                format!(
                    "has `{}`, which cannot fail, in place of `{}`",
                    other.text, assertion.text
                ),
                None,
            ),
            None if is_emptied => report(
                Rule::TestEmptied,
                new.line,
                format!("is empty and no longer checks `{}`", assertion.text),
                part,
            ),
            None => report(
                Rule::AssertionRemoved,
                new.line,
                format!("no longer checks `{}`", assertion.text),
                part,
            ),
        }
    }
    losses
}

/// What is lost where `new` is the only change and takes the place of `old`.
fn rewording_loss(old: &Assertion, new: &Assertion) -> Option<(Rule, String)> {
    if new.is_borrowed || !new.values.is_subset(&old.values) {
        return None;
    }
    // `if let Some(found) = … { assert_eq!(found, 1) }`
    if (old.reach, new.reach) == (Reachability::Always, Reachability::Sometimes)
        && !new.values.is_empty()
    {
        return Some((
            Rule::AssertionUnreachable,
            format!("can now pass without reaching `{}`", new.text),
        ));
    }
    let is_a_part = old.is_compound()
        && matches!(
            new.strength,
            Strength::Loose | Strength::Bounded | Strength::Ordinary
        )
        && new.values.len() < old.values.len()
        && old
            .text
            .contains(new.text.trim_end_matches([')', ';', ' ', '{']));
    is_a_part.then(|| {
        (
            Rule::AssertionLoosened,
            format!("checks only `{}` where it checked `{}`", new.text, old.text),
        )
    })
}

/// Whether one assertion can stand for several.
fn is_wide(assertion: &Assertion) -> bool {
    assertion.is_repeated || assertion.strength == Strength::Opaque
}

/// Whether `new` asks of the same thing what `old` did, as `toBeVisible()` does for `isVisible()`.
fn rewords(old: &Assertion, new: &Assertion) -> bool {
    !new.values.is_empty()
        && new.values.is_subset(&old.values)
        && new.words.is_subset(&old.words)
        && !loosens(old, new)
}

fn loosens(old: &Assertion, new: &Assertion) -> bool {
    let shares_subject = || {
        old.operands.iter().any(|(key, words)| {
            new.operands
                .iter()
                .any(|(other, fewer)| key == other || !fewer.is_empty() && fewer.is_subset(words))
        })
    };
    let both_expect_an_error =
        || old.expects_error() && new.expects_error() && !old.text.contains("Throw");
    let was_about_type = old.words.contains(&super::id("type"))
        || old.text.contains("typeof")
        || old.words.contains(&super::id("constructor"));
    let has_same_subject = || {
        old.operands
            .iter()
            .any(|(key, _)| new.operands.iter().any(|(other, _)| key == other))
    };
    match (&old.strength, &new.strength) {
        // Both sides are handed to a function, such as `matches!` or `array_equal`, which must
        // compare them.
        (Strength::Exact, Strength::Loose)
            if new.operands.len() == 1
                && old.values.is_subset(&new.values)
                && old.words.is_subset(&new.words)
                && old.words.len() < new.words.len() =>
        {
            false
        }
        (Strength::Exact, Strength::Loose) => {
            !was_about_type && (shares_subject() || both_expect_an_error())
        }
        // `==` turned into `!=` is a changed expectation.
        (Strength::Exact, Strength::Bounded) => {
            let is_negation = ["!=", "_ne!", "not", "Not", "if "]
                .iter()
                .any(|sign| new.text.contains(sign));
            has_same_subject()
                && !(is_negation && old.values == new.values && old.words == new.words)
        }
        (Strength::Exact, Strength::Exact | Strength::Ordinary)
            if new.is_about_size() && !old.is_about_size() =>
        {
            let is_measured = |(_, whole): &(u64, Ids)| {
                new.operands
                    .iter()
                    .any(|(_, words)| whole.is_subset(words) && words.len() <= whole.len() + 1)
            };
            old.operands.iter().any(is_measured)
                && !old.values.is_subset(&new.values)
                && !new.values.contains(&super::id("0"))
        }
        (Strength::Exact, Strength::Ordinary) if new.is_about_membership() => {
            !new.values.is_empty()
                && new.values.len() < old.values.len()
                && new.values.is_subset(&old.values)
        }
        (Strength::Ordinary | Strength::Bounded, Strength::Loose) => {
            new.is_about_presence() && !old.is_about_presence() && has_same_subject()
        }
        _ => false,
    }
}

/// Whether `new`, in `test`, takes in the `old` assertion: as one turn of a loop, inside a helper,
/// or as part of a comparison of the whole value.
fn absorbs(new: &Assertion, old: &Assertion, test: &Test) -> bool {
    let is_known = |word: &u64| test.vocabulary.contains(word);
    let has_values = old.values.iter().all(is_known);
    let compares_whole = new.strength == Strength::Exact
        && new.operands.iter().any(|(_, whole)| {
            old.operands.iter().any(|(_, part)| {
                !whole.is_empty() && whole.len() < part.len() && whole.is_subset(part)
            })
        });
    let takes_its_subject = new.strength == Strength::Opaque
        && new.operands.iter().any(|(_, given)| {
            old.operands
                .iter()
                .any(|(_, part)| !given.is_disjoint(part))
        });
    match new.strength {
        Strength::Incidental => false,
        // An exact value implies any bound on it.
        Strength::Exact
            if old.strength == Strength::Bounded
                && old
                    .operands
                    .first()
                    .is_some_and(|subject| new.operands.contains(subject)) =>
        {
            true
        }
        // A whole value implies its length.
        _ if compares_whole && (has_values || old.text.to_lowercase().contains("len"))
            || takes_its_subject =>
        {
            true
        }
        Strength::Opaque => has_values,
        _ if new.is_repeated || !test.rows.is_empty() || new.is_borrowed => {
            has_values && share(&old.words, is_known) > 0.6
        }
        // Catching an error and looking at it becomes one assertion that it is raised.
        _ if new.expects_error() && new.strength == Strength::Exact => {
            let is_about_error = ["exception", "err", "exit_code"]
                .iter()
                .any(|word| old.text.to_lowercase().contains(word));
            !old.expects_error() && (is_about_error || old.values.is_subset(&new.values))
        }
        _ => old.values.is_subset(&new.values) && old.words.is_subset(&new.words),
    }
}
