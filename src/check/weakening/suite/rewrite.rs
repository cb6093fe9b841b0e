//! Gives a rewrite the benefit of the doubt. That a check is not found again shows only that hookd
//! does not know its new form. It counts as lost if the edit adds nothing that could be a check, or
//! if what it expected is gone too.

use std::collections::HashMap;

use super::assertion::{Assertion, Strength};
use super::statements::{Statement, Statements};
use super::{Id, Ids, Revision, Test, checks, id, share};

/// Words and values that every library spells in its own way, so that their going shows nothing.
const IDIOM: &str = "true false True False None null nil undefined self this t err Ok Err Some \
                     len length size is_ok is_err is_some is_none is_empty unwrap isinstance \
                     Array isArray dict list str int";

/// What an edit added in the place of an old test.
pub(crate) struct Rewrite<'r> {
    old: &'r Test,
    before: &'r Statements,
    heirs: Vec<&'r Test>,
    added: Vec<&'r Statement>,
    /// The added statements that may be checks, each with the assertion in it if hookd knows one.
    checks: Vec<(&'r Statement, Option<&'r Assertion>)>,
    pieces: Ids,
}

impl<'r> Rewrite<'r> {
    /// Looks at `new` and the code outside tests, or with no `new`, at the whole file.
    pub(crate) fn of(file: &'r Revision, old: &'r Test, new: Option<&'r Test>) -> Option<Self> {
        let (before, after) = file.statements()?;
        let within = |all: &'r Statements, test: Option<&'r Test>| {
            let is_meant =
                move |at: &&Statement| test.is_none_or(|test| test.extent.contains(&at.span.start));
            all.live
                .iter()
                .filter(move |at| !at.is_in_test || is_meant(at))
        };
        let mut known = HashMap::new();
        for statement in within(before, new.map(|_| old)) {
            *known.entry(statement.key).or_insert(0_usize) += 1;
        }
        let mut take = |key| {
            known
                .get_mut(&key)
                .filter(|count| **count > 0)
                .map(|count| *count -= 1)
                .is_some()
        };
        let mut added: Vec<_> = within(after, new)
            .filter(|statement| !take(statement.key))
            .collect();

        let is_changed = |test: &&Test| {
            let first = added.partition_point(|statement| statement.span.start < test.extent.start);
            added
                .get(first)
                .is_some_and(|statement| statement.span.start < test.extent.end)
        };
        let heirs = new.map_or_else(
            || file.after.tests.iter().filter(is_changed).collect(),
            |new| vec![new],
        );
        let owners = new.map_or(&file.after.tests[..], std::slice::from_ref);
        let assertions: Vec<_> = owners
            .iter()
            .flat_map(|test| test.assertions.iter().chain(&test.ambient))
            .collect();
        let places: HashMap<_, _> = assertions
            .into_iter()
            .filter(|check| check.counts() && check.strength != Strength::Incidental)
            .filter_map(|check| Some((after.at(check.start)?.span.start, check)))
            .collect();
        let assertion_in = |statement: &Statement| places.get(&statement.span.start).copied();

        // An assertion that only restates an old one accounts for that one and no other.
        let restates = |check: &Assertion| {
            let is_twin = |old: &Assertion| {
                old.values == check.values
                    && old.words == check.words
                    && looked_at(old) >= looked_at(check)
            };
            new.is_some()
                && !check.is_repeated
                && !check.is_borrowed
                && old.assertions.iter().any(is_twin)
        };
        added.retain(|statement| !assertion_in(statement).is_some_and(restates));
        let is_unknown = |at: &Statement| {
            !at.foreign.is_subset(&old.vocabulary)
                && new.is_none_or(|test| test.extent.contains(&at.span.start))
        };
        let checks = added
            .iter()
            .map(|&statement| (statement, assertion_in(statement)));
        let checks = checks
            .filter(|(statement, assertion)| assertion.is_some() || is_unknown(statement))
            .collect();
        let pieces = added
            .iter()
            .flat_map(|statement| &statement.pieces)
            .copied()
            .collect();
        Some(Self {
            old,
            before,
            heirs,
            added,
            checks,
            pieces,
        })
    }

    /// Whether a word or value of the old test is written again, if need be in pieces.
    fn has(&self, old: Id) -> bool {
        self.pieces.contains(&old)
            || self
                .before
                .pieces
                .get(&old)
                .is_some_and(|parts| parts.is_subset(&self.pieces))
    }

    /// Whether the old test as a whole may live on.
    pub(crate) fn may_hold_test(&self) -> bool {
        let is_used = |&old: &Id| {
            self.has(old) || self.heirs.iter().any(|test| test.vocabulary.contains(&old))
        };
        let mut checks = checks::surplus(self.old, None);
        checks.retain(|check| check.strength != Strength::Incidental);
        // The names of the assertion library say nothing about what is tested.
        let is_step = |at: &&Statement| {
            self.old.extent.contains(&at.span.start)
                && !self
                    .old
                    .assertions
                    .iter()
                    .any(|check| at.span.contains(&check.start))
        };
        let steps = self
            .before
            .live
            .iter()
            .filter(is_step)
            .map(|step| &step.words);
        let exercised: Ids = steps
            .chain(checks.iter().map(|check| &check.words))
            .flatten()
            .copied()
            .collect();
        let inputs = checks
            .iter()
            .fold(self.old.values.clone(), |values, check| {
                &values - &check.values
            });
        !checks.is_empty()
            && checks.iter().all(|check| self.has_facts_of(check))
            && self
                .old
                .rows
                .iter()
                .all(|row| row.values.iter().all(is_used))
            && share(&telling(&inputs), is_used) >= 0.8
            && share(&telling(&(&self.old.words & &exercised)), is_used) >= 0.5
    }

    /// Whether one check of the old test may live on.
    pub(crate) fn may_hold(&self, check: &Assertion) -> bool {
        let subjects = self.subjects(check);
        let takes_subject = |&(statement, assertion): &(&Statement, Option<&Assertion>)| {
            let is_given = !statement.wholes.is_disjoint(&subjects);
            match assertion {
                // Equality of the whole covers each part.
                Some(new) => {
                    let was_whole = |old: &Statement| {
                        old.span.contains(&check.start) && subjects.is_subset(&old.wholes)
                    };
                    is_given
                        && new.strength == Strength::Exact
                        && !new.is_about_size()
                        && !new.text.contains("Containing")
                        && !self
                            .before
                            .live
                            .iter()
                            .filter(|old| !old.words.is_disjoint(&subjects))
                            .any(was_whole)
                }
                None => is_given && statement.foreign.contains(&statement.head),
            }
        };
        self.has_facts_of(check) || self.checks.iter().any(takes_subject)
    }

    /// The variables that a check looks at.
    fn subjects(&self, check: &Assertion) -> Ids {
        let words = telling(
            &check
                .operands
                .iter()
                .flat_map(|(_, words)| words)
                .copied()
                .collect(),
        );
        if words.len() == 1 && check.values.is_empty() {
            words
        } else {
            &words & &self.old.parameters
        }
    }

    /// Whether the added code has what a check expected, or if it expected no value, what it looked
    /// at.
    fn has_facts_of(&self, check: &Assertion) -> bool {
        let subjects = self.subjects(check);
        let values = telling(&(&check.values - &check.positions));
        let names = &telling(&check.words) - &subjects;
        // A variable may go with the checks on it.
        let has_gone = |name: &Id| {
            self.heirs
                .iter()
                .all(|test| !test.vocabulary.contains(name))
        };
        let is_named = |name: &Id| {
            self.added
                .iter()
                .any(|statement| statement.words.contains(name))
        };
        let has_names = share(&names, |&name| self.has(name)) > 0.6;
        let has_subject = subjects.iter().all(|name| has_gone(name) || is_named(name));
        // How many there are follows from saying what they are.
        let is_count_implied = || {
            let is_on_all =
                |(_, new): &(_, Option<&Assertion>)| new.is_none_or(|new| new.positions.is_empty());
            (check.is_about_size() || check.is_about_call_count())
                && has_subject
                && (names.is_empty()
                    || names.iter().any(|&name| self.has(name))
                    || subjects.iter().any(has_gone))
                && self.checks.iter().any(is_on_all)
        };
        let is_written = if values.is_empty() {
            has_names && (has_subject || !names.is_empty())
        } else {
            values.iter().all(|&value| self.has(value))
        };
        !self.checks.is_empty() && (is_written || is_count_implied())
    }
}

/// How many names a check reads, variables included. One that reads more than its twin has taken
/// another in.
fn looked_at(check: &Assertion) -> usize {
    check
        .operands
        .iter()
        .flat_map(|(_, words)| words)
        .copied()
        .collect::<Ids>()
        .len()
}

fn telling(words: &Ids) -> Ids {
    words - &IDIOM.split_whitespace().map(id).collect()
}
