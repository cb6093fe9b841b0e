//! Compares the assertions of a test's old and new form. Each step accounts for some of those that
//! went, and what is left at the end was removed.

use std::collections::BTreeMap;

use super::loss::{Loss, Part, extra_assertions};
use super::relations::{
    absorbs, follows_from, is_exact_on_same_subject, loosens, matches_a_part, restates, rewords,
};
use super::shortlist::Shortlist;
use crate::check::weakening::finding::{Certainty, Rule};
use crate::check::weakening::model::assertion::{Assertion, Reachability};
use crate::check::weakening::model::ids::{Id, Ids};
use crate::check::weakening::model::strength::Strength;
use crate::check::weakening::model::test::Test;

const ONLY_A_PART: Certainty = Certainty::Unsure("the rest may have come to vary");

struct Account<'t> {
    old: &'t Test,
    new: &'t Test,
    /// The old assertions that nothing accounts for yet.
    lost: Vec<&'t Assertion>,
    /// The new assertions that account for nothing yet.
    gained: Shortlist<&'t Assertion>,
    losses: Vec<Loss<'t>>,
}

pub(super) fn losses<'t>(old: &'t Test, new: &'t Test) -> Vec<Loss<'t>> {
    let mut account = Account {
        old,
        new,
        lost: extra_assertions(old, new),
        gained: extra_assertions(new, old).into_iter().collect(),
        losses: Vec::new(),
    };
    account.report_unreachable();
    if !account.lost.is_empty() {
        account.drop_implied();
        account.note_partial_matches();
        account.drop_restated();
        account.report_partial_rewording();
        account.report_loosened();
        account.report_removed();
    }
    account.losses
}

impl<'t> Account<'t> {
    fn has_more_rows(&self) -> bool {
        self.new.rows.len() > self.old.rows.len()
    }

    /// The same assertion is there, but its failure would no longer be seen.
    fn report_unreachable(&mut self) {
        let before = by_key(self.old);
        let after = by_key(self.new);
        let only_grew = self.lost.is_empty() && self.gained.len() > 0;
        let mut reported = Ids::new();
        for (key, olds) in before {
            let Some(news) = after.get(&key) else {
                continue;
            };
            // Both are sorted, so each old one meets the new one of its rank.
            let mut pairs = olds.iter().zip(news);
            let Some((old, new)) = pairs
                .find(|(old, new)| old.can_fail() && !old.is_incidental() && new.reach > old.reach)
            else {
                continue;
            };
            let (rule, how, certainty) = match new.reach {
                Reachability::Swallowed => (
                    Rule::AssertionSwallowed,
                    "swallows a failure of",
                    Certainty::Certain,
                ),
                Reachability::Never => (
                    Rule::AssertionUnreachable,
                    "never reaches",
                    Certainty::Certain,
                ),
                _ if only_grew || self.has_more_rows() => continue,
                _ => (
                    Rule::AssertionUnreachable,
                    "can now pass without reaching",
                    Certainty::Likely,
                ),
            };
            let loss = Loss::new(rule, new.line, format!("{how} `{}`", old.text));
            self.losses.push(loss.with_certainty(certainty));
            reported.insert(key);
        }
        self.lost
            .retain(|assertion| !reported.contains(&assertion.key));
    }

    /// Drops what was only a step, what now runs around the test, and what another one implies.
    fn drop_implied(&mut self) {
        let discards_more = self.new.discards > self.old.discards;
        let kept: Shortlist<_> = self.new.working_assertions().collect();
        let ambient_now: Shortlist<_> = self.new.ambient.iter().collect();
        let ambient_before: Shortlist<_> = self.old.ambient.iter().collect();
        self.lost.retain(|&lost| {
            if lost.is_incidental() {
                let checked_an_error =
                    lost.text.starts_with("if ") || lost.text.contains("NoError");
                return discards_more && checked_an_error;
            }
            let is_now_ambient = has_like(&ambient_now, lost) && !has_like(&ambient_before, lost);
            !is_now_ambient && kept.find(lost, |it| follows_from(lost, it)).is_none()
        });
    }

    /// A whole value gives way to a check on a part of it. That is often right, where the rest has come
    /// to vary, so it is left to the person.
    fn note_partial_matches(&mut self) {
        if self.gained.len() > self.lost.len() {
            return;
        }
        for &old in &self.lost {
            let is_kept = self
                .gained
                .find(old, |new| is_exact_on_same_subject(old, new))
                .is_some();
            let partial = self
                .gained
                .find(old, |new| matches_a_part(old, new) && !loosens(old, new));
            if let Some(new) = partial.filter(|_| !is_kept) {
                let loss = Loss::loosened(new.line, &old.text, &new.text);
                self.losses.push(loss.with_certainty(ONLY_A_PART));
            }
        }
    }

    fn drop_restated(&mut self) {
        let gained = &mut self.gained;
        self.lost
            .retain(|&lost| gained.take(lost, |new| restates(lost, new)).is_none());
    }

    /// What is lost where one new assertion is the only change, and takes the place of one old one.
    fn report_partial_rewording(&mut self) {
        let (&[old], Some(new)) = (&self.lost[..], self.gained.remaining().next()) else {
            return;
        };
        if self.gained.len() > 1
            || self.has_more_rows()
            || new.is_borrowed
            || !new.values.is_subset(&old.values)
        {
            return;
        }
        // `if let Some(found) = … { assert_eq!(found, 1) }`
        if old.reach == Reachability::Always
            && new.reach == Reachability::Sometimes
            && !new.values.is_empty()
        {
            let detail = format!("can now pass without reaching `{}`", new.text);
            let loss = Loss::new(Rule::AssertionUnreachable, new.line, detail);
            return self.losses.push(loss.with_certainty(Certainty::Likely));
        }
        let is_one_part = old.is_compound()
            && matches!(
                new.strength,
                Strength::Loose | Strength::Bounded | Strength::Ordinary
            )
            && new.values.len() < old.values.len()
            && old
                .text
                .contains(new.text.trim_end_matches([')', ';', ' ', '{']));
        if is_one_part {
            self.losses
                .push(Loss::loosened(new.line, &old.text, &new.text));
        }
    }

    fn report_loosened(&mut self) {
        if exactness(self.lost.iter().copied()) <= exactness(self.gained.remaining()) {
            return;
        }
        let all_lost: Shortlist<_> = self.lost.iter().copied().collect();
        for old in std::mem::take(&mut self.lost) {
            let looser = self.gained.take(old, |new| {
                loosens(old, new) && all_lost.find(new, |other| rewords(other, new)).is_none()
            });
            match looser {
                Some(new) => self.losses.push(
                    Loss::loosened(new.line, &old.text, &new.text).of_part(Part::Assertion(old)),
                ),
                None => self.lost.push(old),
            }
        }
    }

    fn report_removed(&mut self) {
        let mut lost = std::mem::take(&mut self.lost);
        let count = lost.len();
        lost.retain(|&old| {
            self.gained
                .find(old, |new| absorbs(new, old, self.new))
                .is_none()
        });
        // A step that merely has to work stands in for a loose check, but for no other.
        if self.gained.remaining().any(Assertion::is_incidental) {
            lost.retain(|old| old.strength != Strength::Loose);
        }
        // An assertion that has absorbed others replaces no more.
        let gained = self
            .gained
            .remaining()
            .filter(|it| !it.is_incidental())
            .count();
        let replacements = gained.saturating_sub(usize::from(lost.len() < count));

        let mut trivial = self.newly_trivial().into_iter();
        let missing = lost
            .len()
            .saturating_sub(replacements)
            .max(trivial.len().min(1));
        // Those least like any new one are reported: the others were probably edited.
        lost.sort_by_cached_key(|&old| self.gained.best_overlap(old));
        for old in lost.into_iter().take(missing) {
            let loss = match trivial.next() {
                Some(new) => {
                    let detail = format!(
                        "has `{}`, which cannot fail, in place of `{}`",
                        new.text, old.text
                    );
                    Loss::new(Rule::AssertionTrivial, new.line, detail)
                }
                None => self.removal(old),
            };
            self.losses.push(loss);
        }
    }

    fn newly_trivial(&self) -> Vec<&'t Assertion> {
        let idle = self.old.assertions.iter().filter(|it| !it.can_fail());
        let known: Ids = idle.map(|assertion| assertion.key).collect();
        let trivial = self
            .new
            .assertions
            .iter()
            .filter(|it| it.strength == Strength::Trivial);
        trivial
            .filter(|assertion| !known.contains(&assertion.key))
            .collect()
    }

    fn removal(&self, old: &'t Assertion) -> Loss<'t> {
        let new = self.new;
        let checks_nothing = new.working_assertions().next().is_none();
        let loss = if checks_nothing && new.is_empty {
            Loss::new(
                Rule::TestEmptied,
                new.line,
                format!("is empty and no longer checks `{}`", old.text),
            )
        } else {
            Loss::new(
                Rule::AssertionRemoved,
                new.line,
                format!("no longer checks `{}`", old.text),
            )
        };
        let loss = loss.of_part(Part::Assertion(old));
        // With a new call in it, the test may check in a way that hookd does not know.
        if checks_nothing && new.exercised.is_subset(&self.old.exercised) {
            return loss.with_certainty(Certainty::Certain);
        }
        loss
    }
}

/// A test's assertions by their keys, the surest to be reached first.
fn by_key(test: &Test) -> BTreeMap<Id, Vec<&Assertion>> {
    let mut all: BTreeMap<Id, Vec<&Assertion>> = BTreeMap::new();
    for assertion in &test.assertions {
        all.entry(assertion.key).or_default().push(assertion);
    }
    for alike in all.values_mut() {
        alike.sort_by_key(|assertion| assertion.reach);
    }
    all
}

fn has_like(ambient: &Shortlist<&Assertion>, lost: &Assertion) -> bool {
    ambient
        .find(lost, |it| {
            it.values == lost.values && lost.words.is_subset(&it.words)
        })
        .is_some()
}

/// An exact value counts as two bounds: one lower bound for it is a loss, and a lower and an upper
/// one are a tolerance.
fn exactness<'t>(assertions: impl Iterator<Item = &'t Assertion>) -> usize {
    let bounds = assertions.map(|assertion| match assertion.strength {
        Strength::Loose | Strength::Incidental => 0,
        Strength::Bounded => 1,
        Strength::Exact | Strength::Ordinary
            if assertion.is_about_size() || assertion.is_about_membership() =>
        {
            1
        }
        _ => 2,
    });
    bounds.sum()
}
