//! What the tests have gained, which is where something that one of them lost may have gone.

use super::loss::{Part, extra_assertions, extra_rows};
use super::pairing::{Pairing, TestAt, exercises_the_same};
use super::shortlist::{Searchable, Shortlist};
use crate::check::weakening::model::assertion::Assertion;
use crate::check::weakening::model::ids::{Ids, without_idiom};
use crate::check::weakening::model::strength::Strength;
use crate::check::weakening::model::test::{Row, Test};

pub(super) struct Gains<'r> {
    /// The tests that are new, or have a new assertion or case.
    tests: Shortlist<Gainer<'r>>,
    assertions: Shortlist<Gained<'r, Assertion>>,
    rows: Shortlist<Gained<'r, Row>>,
}

#[derive(Clone, Copy)]
struct Gainer<'r> {
    at: TestAt<'r>,
    /// What it gained can stand for many assertions: a case, a loop or a helper.
    is_wide: bool,
}

struct Gained<'r, T> {
    part: &'r T,
    by: TestAt<'r>,
}

impl<T> Clone for Gained<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Gained<'_, T> {}

impl<'r, T> Searchable for Gained<'r, T>
where
    &'r T: Searchable,
{
    fn search_ids(self) -> Ids {
        self.part.search_ids()
    }
}

impl Searchable for Gainer<'_> {
    fn search_ids(self) -> Ids {
        self.at.search_ids()
    }
}

impl<'r> Gains<'r> {
    pub(super) fn new(pairing: &Pairing<'r>) -> Self {
        let nothing = Test::default();
        let arrivals = pairing.arrived.iter().map(|&new| (&nothing, new));
        let edited = pairing.pairs.iter().map(|pair| (pair.old.test, pair.new));
        let mut tests = Vec::new();
        let mut assertions = Vec::new();
        let mut rows = Vec::new();
        for (old, by) in arrivals
            .chain(edited)
            .filter(|(_, new)| !new.test.is_skipped())
        {
            let new_assertions = extra_assertions(by.test, old);
            let new_rows = extra_rows(by.test, old);
            let is_arrival = std::ptr::eq(old, &raw const nothing);
            if is_arrival || !new_assertions.is_empty() || !new_rows.is_empty() {
                let is_wide = !new_rows.is_empty()
                    || new_assertions
                        .iter()
                        .any(|it| it.is_wide() || it.is_borrowed);
                tests.push(Gainer { at: by, is_wide });
            }
            assertions.extend(new_assertions.into_iter().map(|part| Gained { part, by }));
            rows.extend(new_rows.into_iter().map(|part| Gained { part, by }));
        }
        Self {
            tests: tests.into_iter().collect(),
            assertions: assertions.into_iter().collect(),
            rows: rows.into_iter().collect(),
        }
    }

    /// The test that now has a part which `old` lost.
    pub(super) fn holder(&self, part: Part, old: TestAt<'r>) -> Option<TestAt<'r>> {
        self.holder_among(part, old, |new| old.can_move_to(new))
    }

    /// The test that now does all that `old` did, with the same values.
    pub(super) fn heir(&self, old: TestAt<'r>) -> Option<TestAt<'r>> {
        let values = without_idiom(&old.test.values);
        let heir = self.tests.find(old, |Gainer { at: new, .. }| {
            let has_same_code = if values.is_empty() {
                new.test.vocabulary.has_all(&old.test.exercised)
            } else {
                exercises_the_same(old.test, new.test)
            };
            old.can_move_to(new)
                && has_same_code
                && new.test.vocabulary.has_all(&values)
                && parts(old.test)
                    .all(|part| self.holder_among(part, old, |it| it.is(new)).is_some())
        });
        heir.map(|heir| heir.at)
    }

    /// Whether each check of `old` is now in some test.
    pub(super) fn hold_all_of(&self, old: TestAt<'r>) -> bool {
        parts(old.test).next().is_some()
            && parts(old.test).all(|part| self.holder(part, old).is_some())
    }

    /// A test that has gained something, and runs all the code that `old` ran.
    pub(super) fn successor(
        &self,
        old: TestAt<'r>,
        fits: impl Fn(&Test) -> bool,
    ) -> Option<TestAt<'r>> {
        let found = self.tests.find(old, |Gainer { at: new, .. }| {
            old.can_move_to(new)
                && !old.test.exercised.is_empty()
                && new.test.vocabulary.has_all(&old.test.exercised)
                && fits(new.test)
        });
        found.map(|found| found.at)
    }

    fn holder_among(
        &self,
        part: Part,
        old: TestAt<'r>,
        is_wanted: impl Fn(TestAt<'r>) -> bool,
    ) -> Option<TestAt<'r>> {
        match part {
            Part::Assertion(lost) => {
                let same = self.assertions.find(lost, |it| {
                    is_wanted(it.by) && is_same_assertion(lost, it.part)
                });
                same.map(|it| it.by).or_else(|| {
                    let folded = self.tests.find(lost, |it| {
                        is_wanted(it.at) && it.has_folded_in(lost, old.test)
                    });
                    folded.map(|it| it.at)
                })
            }
            Part::Row(lost) => {
                let same = self
                    .rows
                    .find(lost, |it| is_wanted(it.by) && is_same_row(lost, it.part));
                same.map(|it| it.by).or_else(|| {
                    let unrolled = self.tests.find(lost, |it| {
                        is_wanted(it.at) && it.has_unrolled(lost, old.test)
                    });
                    unrolled.map(|it| it.at)
                })
            }
        }
    }
}

impl Gainer<'_> {
    /// Whether an assertion of another test has become one of its cases, or a call of a helper.
    fn has_folded_in(self, lost: &Assertion, old: &Test) -> bool {
        let new = self.at.test;
        let is_itself = new.name == old.name && new.group == old.group;
        self.is_wide
            && !is_itself
            && new.vocabulary.has_all(&lost.values)
            && new.vocabulary.has_all(&without_idiom(&lost.words))
    }

    /// Whether a case has become this plain test. Its name may be the test's now.
    fn has_unrolled(self, lost: &Row, old: &Test) -> bool {
        let new = self.at.test;
        let mut values = lost.values.clone();
        if let Some(&first) = lost.values_in_order.first().filter(|_| values.len() > 2) {
            values.remove(&first);
        }
        let facts = if values.is_empty() {
            &lost.words
        } else {
            &values
        };
        new.rows.is_empty() && new.vocabulary.has_all(facts) && exercises_the_same(old, new)
    }
}

/// The assertions and cases that a test is there for.
pub(super) fn parts(test: &Test) -> impl Iterator<Item = Part<'_>> {
    let assertions = test.working_assertions().filter(|it| !it.is_incidental());
    let rows = test.rows.iter().map(|row| Part::Row(row));
    assertions.map(Part::Assertion).chain(rows)
}

fn is_same_assertion(lost: &Assertion, new: &Assertion) -> bool {
    // One value alone is too common to show that a larger comparison has taken this one in.
    let is_taken_in = new.strength == Strength::Exact
        && lost.values.len() > 1
        && lost.values.is_subset(&new.values)
        && lost.words.is_subset(&new.words);
    lost.key == new.key
        || is_taken_in
        || lost.has_same_words_and_values(new) && lost.strength == new.strength
}

fn is_same_row(lost: &Row, new: &Row) -> bool {
    lost.key == new.key || !lost.values.is_empty() && lost.values.is_subset(&new.values)
}
