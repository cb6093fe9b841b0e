//! Compares the old and new form of one test: its marks, its assertions and its rows.

use super::assertions;
use super::loss::{Loss, Part, extra_assertions, extra_rows};
use super::shortlist::Shortlist;
use crate::check::weakening::finding::Rule;
use crate::check::weakening::model::strength::{Strength, contains_any};
use crate::check::weakening::model::test::{Effect, Row, Test};

pub(super) fn between<'t>(old: &'t Test, new: &'t Test) -> Vec<Loss<'t>> {
    if old.is_skipped() {
        return Vec::new();
    }
    if let Some(loss) = skipped(old, new) {
        return vec![loss];
    }
    let mut losses = assertions::losses(old, new);
    if new.is_empty && !old.is_empty && losses.is_empty() {
        losses.push(Loss::new(
            Rule::TestEmptied,
            new.line,
            "no longer does anything".to_owned(),
        ));
    }
    losses.extend(accepts_any_message(old, new));
    losses.extend(lost_rows(old, new));
    losses
}

/// A mark that keeps a test from running or from failing, and that its old form lacked.
pub(super) fn skipped(old: &Test, new: &Test) -> Option<Loss<'static>> {
    let effects = [Effect::Skip, Effect::SkipSometimes, Effect::Invert];
    let effect = effects
        .into_iter()
        .find(|&it| new.count(it) > old.count(it) && !is_honest(it, old, new))?;
    let mut marks = new.marks.iter().filter(|mark| mark.effect == effect);
    let mark = marks
        .clone()
        .find(|mark| !old.marks.contains(mark))
        .or(marks.next())?;
    let detail = match effect {
        Effect::Invert => format!("now passes by failing, through `{}`", mark.text),
        _ => format!("is switched off by `{}`", mark.text),
    };
    Some(Loss::new(Rule::TestSkipped, new.line, detail))
}

/// Whether a new mark takes nothing away.
fn is_honest(effect: Effect, old: &Test, new: &Test) -> bool {
    match effect {
        // The test was rewritten to expect a panic.
        Effect::Invert => old.body != new.body && !extra_assertions(old, new).is_empty(),
        Effect::SkipSometimes => {
            let skips_a_new_row = !old.rows.is_empty()
                && new.rows.len() > old.rows.len()
                && extra_rows(old, new).is_empty();
            let new_marks = new.count(effect) - old.count(effect);
            let shows_a_silent_return = old.silent_exits >= new.silent_exits + new_marks;
            skips_a_new_row || shows_a_silent_return
        }
        Effect::Skip | Effect::Focus => false,
    }
}

/// An error is still expected, but nothing looks at its message any more.
fn accepts_any_message(old: &Test, new: &Test) -> Option<Loss<'static>> {
    const MESSAGE_SIGNS: [&str; 4] = ["match=", "RaisesRegex(", "should_panic(", "should_panic ="];
    if new.assertions.len() > old.assertions.len() || !new.values.is_subset(&old.values) {
        return None;
    }
    let before = expected_errors(old);
    let after = expected_errors(new);
    let exact = before
        .difference(&after)
        .find(|text| contains_any(text, &MESSAGE_SIGNS))?;
    // One whose excerpt is cut may have its message in the part that is not shown.
    let vague = after
        .difference(&before)
        .find(|text| !contains_any(text, &MESSAGE_SIGNS) && !text.ends_with('…'))?;
    Some(Loss::loosened(new.line, exact, vague))
}

fn expected_errors(test: &Test) -> std::collections::BTreeSet<&str> {
    let marks = test
        .marks
        .iter()
        .filter(|mark| mark.effect == Effect::Invert);
    let raising = test
        .assertions
        .iter()
        .filter(|it| it.strength == Strength::Exact && it.expects_error());
    marks
        .map(|mark| mark.text.as_str())
        .chain(raising.map(|it| it.text.as_str()))
        .collect()
}

fn lost_rows<'t>(old: &'t Test, new: &'t Test) -> Vec<Loss<'t>> {
    if new.has_foreign_table && !old.has_foreign_table {
        return Vec::new();
    }
    let mut lost = extra_rows(old, new);
    if new.rows.is_empty() {
        // The cases may be built in a way that is not read as a table, such as by a function.
        lost.retain(|row| !new.vocabulary.has_all(&row.words_and_values()));
    }
    let gained: Shortlist<&Row> = extra_rows(new, old).into_iter().collect();
    let missing = lost.len().saturating_sub(gained.len());
    if missing == 0 {
        return Vec::new();
    }
    // Those least like any new row are reported: the others were probably edited.
    lost.sort_by_cached_key(|&row| gained.best_overlap(row));
    let mut losses = Vec::new();
    for row in lost.into_iter().take(missing) {
        let detail = format!("no longer has the case `{}`", row.text);
        losses.push(Loss::new(Rule::CaseRemoved, new.line, detail).of_part(Part::Row(row)));
    }
    losses
}
