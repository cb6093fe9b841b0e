//! What an edit added to a test file, read without knowing its test library. That a check is not
//! found again may only show that hookd does not know its new form. So it counts as lost only if the
//! edit adds nothing that could be a check, or if what it expected is gone too.

use std::collections::HashMap;
use std::ops::Range;

use super::gains::parts;
use super::loss::{Part, without_keys};
use super::pairing::inputs;
use super::shortlist::Shortlist;
use crate::check::weakening::model::assertion::Assertion;
use crate::check::weakening::model::ids::{self, Id, Ids, without_idiom};
use crate::check::weakening::model::strength::Strength;
use crate::check::weakening::model::test::Test;
use crate::check::weakening::read::TestFile;
use crate::check::weakening::read::statements::Statement;
use crate::check::weakening::syntax::tokens::TokenKind;

/// The statements of one file's two versions.
pub(super) struct FileRewrite {
    before: Vec<Statement>,
    after: Vec<Statement>,
    /// The pieces of each word and value of the old text.
    old_pieces: HashMap<Id, Ids>,
    added_outside_tests: Addition,
    added_anywhere: Addition,
    /// The words and values of the tests that have a new statement.
    changed_tests: Ids,
}

/// What was added to one test, and around it.
pub(super) struct TestRewrite<'r> {
    file: &'r FileRewrite,
    old: &'r Test,
    new: &'r Test,
    added: Addition,
}

/// What some new statements come to.
#[derive(Default)]
struct Addition {
    words: Ids,
    pieces: Ids,
    /// One of them is an assertion, or a call that could be one.
    has_check: bool,
    /// One of those picks no single item.
    has_check_on_all_items: bool,
    /// The variables that are compared whole, and were not before.
    compared_whole: Ids,
    /// The variables that are given to a function which hookd cannot see.
    handed_on: Ids,
    /// The names in the calls of such functions.
    unknown_calls: Ids,
}

impl FileRewrite {
    pub(super) fn new(file: &TestFile) -> Self {
        let locals = file.locals();
        let before = file.before.statements(&locals);
        let after = file.after.statements(&locals);
        let mut old_pieces = HashMap::new();
        for token in file
            .before
            .tokens()
            .iter()
            .filter(|it| it.kind != TokenKind::Sign)
        {
            old_pieces
                .entry(ids::id(token.text))
                .or_insert_with(|| ids::pieces(token));
        }
        let added = new_statements(&before, &after);
        let assertions = assertions_by_statement(&after, &file.after.suite.tests);
        let mut added_outside_tests = Addition::default();
        let mut added_anywhere = Addition::default();
        for &statement in &added {
            let assertion = assertions.get(&statement.span.start).copied();
            added_anywhere.add(statement, assertion, !statement.foreign.is_empty());
            if !statement.is_in_test {
                added_outside_tests.add(statement, None, false);
            }
        }
        let mut changed_tests = Ids::new();
        for test in &file.after.suite.tests {
            let first = added.partition_point(|it| it.span.start < test.extent.start);
            if added
                .get(first)
                .is_some_and(|it| test.extent.contains(&it.span.start))
            {
                changed_tests.extend(&test.vocabulary.own);
            }
        }
        Self {
            before,
            after,
            old_pieces,
            added_outside_tests,
            added_anywhere,
            changed_tests,
        }
    }

    /// Whether all that a deleted test gave and expected is written again somewhere in the file.
    pub(super) fn may_hold(&self, old: &Test) -> bool {
        let added = [&self.added_anywhere];
        let is_used = |id: &Id| self.changed_tests.contains(id) || self.is_written(*id, &added);
        let has_part = |part| match part {
            Part::Assertion(check) => self.has_facts_of(check, old, &added, &|name| {
                self.changed_tests.contains(&name)
            }),
            Part::Row(row) => row.values.iter().all(is_used),
        };
        self.added_anywhere.has_check
            && parts(old).next().is_some()
            && parts(old).all(has_part)
            && inputs(old).iter().all(is_used)
            && (old.exercised.is_empty() || old.exercised.iter().any(is_used))
    }

    pub(super) fn within<'r>(&'r self, old: &'r Test, new: &'r Test) -> TestRewrite<'r> {
        let before = starting_in(&self.before, &old.extent);
        let old_assertions: Shortlist<_> = old.assertions.iter().collect();
        let assertions = assertions_by_statement(&self.after, std::slice::from_ref(new));
        let mut added = Addition::default();
        for statement in new_statements(before, starting_in(&self.after, &new.extent)) {
            let assertion = assertions.get(&statement.span.start).copied();
            // An assertion that only restates an old one accounts for that one and no other.
            if !assertion.is_some_and(|new| restates_any(new, &old_assertions)) {
                added.add(
                    statement,
                    assertion,
                    !old.vocabulary.has_all(&statement.foreign),
                );
            }
        }
        // Moving an assertion into a helper adds no statement that holds it.
        for borrowed in new
            .working_assertions()
            .filter(|it| it.is_borrowed && !it.is_incidental())
        {
            let is_new = old_assertions
                .find(borrowed, |it| it.key == borrowed.key)
                .is_none();
            added.has_check |= is_new;
            added.has_check_on_all_items |= is_new && borrowed.positions.is_empty();
        }
        for operand in old
            .assertions
            .iter()
            .filter(|it| it.strength == Strength::Exact)
            .flat_map(|it| &it.operands)
        {
            if operand.is_variable {
                added
                    .compared_whole
                    .retain(|name| !operand.words.contains(name));
            }
        }
        TestRewrite {
            file: self,
            old,
            new,
            added,
        }
    }

    /// Whether a word or value of the old test is written again, if need be in pieces.
    fn is_written(&self, old: Id, added: &[&Addition]) -> bool {
        let has = |piece: &Id| added.iter().any(|it| it.pieces.contains(piece));
        has(&old)
            || self
                .old_pieces
                .get(&old)
                .is_some_and(|pieces| pieces.iter().all(has))
    }

    /// Whether the added code has the values that a check expected. For a check that expected none,
    /// it must have the names that the check looked at.
    fn has_facts_of(
        &self,
        check: &Assertion,
        old: &Test,
        added: &[&Addition],
        is_still_used: &dyn Fn(Id) -> bool,
    ) -> bool {
        let subjects = subjects(check, old);
        let values = without_idiom(&(&check.values - &check.positions));
        let names = &without_idiom(&check.words) - &subjects;
        let has_a_name = names.iter().any(|&name| self.is_written(name, added));
        // A variable may go with the checks on it.
        let has_subjects = subjects
            .iter()
            .all(|&name| !is_still_used(name) || added.iter().any(|it| it.words.contains(&name)));

        // How many there are follows from saying what they are.
        if (check.is_about_size() || check.is_about_call_count())
            && has_subjects
            && (names.is_empty() || has_a_name || subjects.iter().any(|&name| !is_still_used(name)))
            && added.iter().any(|it| it.has_check_on_all_items)
        {
            return true;
        }
        if !values.is_empty() {
            return values.iter().all(|&value| self.is_written(value, added));
        }
        if names.is_empty() {
            return has_subjects;
        }
        names.iter().all(|&name| self.is_written(name, added))
    }
}

impl TestRewrite<'_> {
    /// Whether what a check expected is written again in a new check, or follows from one.
    pub(super) fn has_again(&self, check: &Assertion) -> bool {
        let added = [&self.added, &self.file.added_outside_tests];
        let is_still_used = |name| self.new.vocabulary.has(name);
        self.added.has_check
            && self
                .file
                .has_facts_of(check, self.old, &added, &is_still_used)
            || !self
                .added
                .compared_whole
                .is_disjoint(&subjects(check, self.old))
    }

    /// Whether what a check looked at is now given to a function that hookd cannot see.
    pub(super) fn hands_on_subject_of(&self, check: &Assertion) -> bool {
        !self.added.handed_on.is_disjoint(&subjects(check, self.old))
    }

    /// The names in the test's new calls of functions from other files.
    pub(super) fn unknown_calls(&self) -> &Ids {
        &self.added.unknown_calls
    }
}

impl Addition {
    fn add(&mut self, statement: &Statement, assertion: Option<&Assertion>, is_unknown_call: bool) {
        self.words.extend(&statement.words);
        self.pieces.extend(&statement.pieces);
        match assertion {
            Some(assertion) => {
                self.has_check = true;
                self.has_check_on_all_items |= assertion.positions.is_empty();
                // A helper that is given the whole may look at only a part of it.
                let sees_whole = !assertion.is_borrowed
                    || assertion.operands.first().is_some_and(|it| it.is_variable);
                if assertion.strength == Strength::Exact
                    && sees_whole
                    && !assertion.is_about_size()
                    && !assertion.text.contains("Containing")
                {
                    self.compared_whole.extend(&statement.wholes);
                }
            }
            None if is_unknown_call => {
                self.has_check = true;
                self.has_check_on_all_items = true;
                self.unknown_calls.extend(&statement.foreign);
                if statement.foreign.contains(&statement.head) {
                    self.handed_on.extend(&statement.wholes);
                }
            }
            None => {}
        }
    }
}

fn new_statements<'s>(before: &[Statement], after: &'s [Statement]) -> Vec<&'s Statement> {
    without_keys(after.iter(), before.iter().map(|it| it.key), |it| it.key)
}

fn starting_in<'s>(statements: &'s [Statement], extent: &Range<usize>) -> &'s [Statement] {
    let first = statements.partition_point(|it| it.span.start < extent.start);
    let length = statements[first..].partition_point(|it| it.span.start < extent.end);
    &statements[first..first + length]
}

/// The working assertions of these tests, by where the statement that holds each one starts.
fn assertions_by_statement<'t>(
    statements: &[Statement],
    tests: &'t [Test],
) -> HashMap<usize, &'t Assertion> {
    let mut found = HashMap::new();
    for assertion in tests
        .iter()
        .flat_map(Test::working_assertions)
        .filter(|it| !it.is_incidental())
    {
        let earlier =
            &statements[..statements.partition_point(|it| it.span.start <= assertion.span.start)];
        if let Some(statement) = earlier
            .last()
            .filter(|it| it.span.contains(&assertion.span.start))
        {
            found.insert(statement.span.start, assertion);
        }
    }
    found
}

/// One that reads more names than its twin has taken another in.
fn restates_any(new: &Assertion, old_assertions: &Shortlist<&Assertion>) -> bool {
    let twin = old_assertions.find(new, |old| {
        old.has_same_words_and_values(new) && old.operand_words().len() >= new.operand_words().len()
    });
    !new.is_repeated && !new.is_borrowed && twin.is_some()
}

/// The variables that a check looks at.
fn subjects(check: &Assertion, test: &Test) -> Ids {
    let mut words = without_idiom(&check.operand_words());
    if words.len() > 1 || !check.values.is_empty() {
        words.retain(|word| test.locals.contains(word));
    }
    words
}
