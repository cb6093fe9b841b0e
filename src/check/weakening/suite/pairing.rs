//! Follows each old test to where it is now, in any changed file.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::shortlist::{Searchable, Shortlist};
use crate::check::weakening::lang;
use crate::check::weakening::model::ids::{Id, Ids, id, title_words, without_idiom};
use crate::check::weakening::model::test::Test;
use crate::check::weakening::read::TestFile;
use crate::project::kind;

/// A test, old or new, and the file that it is in.
#[derive(Clone, Copy)]
pub(super) struct TestAt<'r> {
    pub file: &'r TestFile<'r>,
    pub test: &'r Test,
}

#[derive(Clone, Copy)]
pub(super) struct Pair<'r> {
    pub old: TestAt<'r>,
    pub new: TestAt<'r>,
}

#[derive(Default)]
pub(super) struct Pairing<'r> {
    pub pairs: Vec<Pair<'r>>,
    /// The old tests that have not been found again.
    pub gone: Vec<TestAt<'r>>,
    /// The new tests that come from no old one.
    pub arrived: Vec<TestAt<'r>>,
}

/// What must be equal for two tests to be the same one.
#[derive(Clone, Copy)]
enum Sameness {
    Everything,
    FileNameAndBody,
    FileGroupAndName,
    NameAndBody,
    Body,
}

impl TestAt<'_> {
    pub(super) fn is(self, other: Self) -> bool {
        std::ptr::eq(self.test, other.test)
    }

    /// A runner would not find a test that moved to a file with an ordinary name.
    pub(super) fn can_move_to(self, new: Self) -> bool {
        self.file.path == new.file.path
            || kind::is_named_as_test(new.file.path)
            || !kind::is_named_as_test(self.file.path)
    }
}

impl Searchable for TestAt<'_> {
    fn search_ids(self) -> Ids {
        let mut ids = &self.test.vocabulary.own | &title_words(&self.test.name);
        ids.insert(id(&self.test.name));
        ids
    }
}

impl Sameness {
    fn key(self, at: TestAt<'_>) -> ([&str; 3], Id) {
        let path = at.file.path;
        let Test {
            group, name, body, ..
        } = at.test;
        match self {
            Self::Everything => ([path, group, name], *body),
            Self::FileNameAndBody => ([path, "", name], *body),
            Self::FileGroupAndName => ([path, group, name], 0),
            Self::NameAndBody => (["", "", name], *body),
            Self::Body => ([""; 3], *body),
        }
    }
}

impl<'r> Pairing<'r> {
    /// Pairs the tests that kept their name or their body.
    pub(super) fn new(files: &'r [TestFile<'r>]) -> Self {
        let mut pairing = Self::default();
        for file in files {
            pairing.gone.extend(
                file.before
                    .suite
                    .tests
                    .iter()
                    .map(|test| TestAt { file, test }),
            );
            pairing.arrived.extend(
                file.after
                    .suite
                    .tests
                    .iter()
                    .map(|test| TestAt { file, test }),
            );
        }
        for sameness in [
            Sameness::Everything,
            Sameness::FileNameAndBody,
            Sameness::FileGroupAndName,
            Sameness::NameAndBody,
            Sameness::Body,
        ] {
            pairing.pair_by(sameness);
        }
        pairing
    }

    fn pair_by(&mut self, sameness: Sameness) {
        let mut waiting: HashMap<_, Vec<usize>> = HashMap::new();
        for (index, &new) in self.arrived.iter().enumerate().rev() {
            waiting.entry(sameness.key(new)).or_default().push(index);
        }
        let mut arrived: Vec<_> = self.arrived.drain(..).map(Some).collect();
        for old in std::mem::take(&mut self.gone) {
            let alike = waiting.entry(sameness.key(old)).or_default();
            let index =
                alike.pop_if(|index| arrived[*index].is_some_and(|new| old.can_move_to(new)));
            match index.and_then(|index| arrived[index].take()) {
                Some(new) => self.pairs.push(Pair { old, new }),
                None => self.gone.push(old),
            }
        }
        self.arrived.extend(arrived.into_iter().flatten());
    }

    /// Pairs the tests that were both renamed and edited, the most alike first.
    pub(super) fn pair_renamed(&mut self) {
        let mut arrived: Shortlist<_> = self.arrived.drain(..).collect();
        let group_sizes = self.group_sizes();
        let mut candidates = Vec::new();
        for (from, &old) in self.gone.iter().enumerate() {
            let is_alone = lang::is_script(old.file.path)
                && !old.test.group.is_empty()
                && group_sizes[&(old.file.path, old.test.group.as_str())] == 1;
            for (to, new) in arrived.near(old) {
                if old.can_move_to(new) && is_renamed(old.test, new.test, is_alone) {
                    candidates.push((Reverse(likeness(old.test, new.test)), from, to, new));
                }
            }
        }
        candidates.sort_by_key(|&(likeness, from, to, _)| (likeness, from, to));
        let mut gone: Vec<_> = self.gone.drain(..).map(Some).collect();
        for (_, from, to, new) in candidates {
            if let Some(old) = gone[from]
                && arrived.remove(to)
            {
                gone[from] = None;
                self.pairs.push(Pair { old, new });
            }
        }
        self.gone.extend(gone.into_iter().flatten());
        self.arrived.extend(arrived.remaining());
    }

    /// How many tests each group had, by its file and its name.
    fn group_sizes(&self) -> HashMap<(&'r str, &'r str), usize> {
        let mut sizes = HashMap::new();
        for old in self
            .pairs
            .iter()
            .map(|pair| pair.old)
            .chain(self.gone.iter().copied())
        {
            *sizes
                .entry((old.file.path, old.test.group.as_str()))
                .or_default() += 1;
        }
        sizes
    }
}

/// Whether `new` runs some of the code that `old` did. A test that calls nothing goes by its names.
pub(super) fn exercises_the_same(old: &Test, new: &Test) -> bool {
    if old.exercised.is_empty() {
        let words = without_idiom(&old.words);
        return words.is_empty() || new.vocabulary.has_any(&words);
    }
    new.vocabulary.has_any(&old.exercised)
}

/// The values that a test gives to the code, as opposed to those that it expects.
pub(super) fn inputs(test: &Test) -> Ids {
    let mut inputs = without_idiom(&test.values);
    for value in test
        .assertions
        .iter()
        .flat_map(|assertion| &assertion.values)
    {
        inputs.remove(value);
    }
    inputs
}

/// A renamed test still runs the same code, and keeps its title, its inputs or one of its checks.
fn is_renamed(old: &Test, new: &Test, is_alone_in_group: bool) -> bool {
    if old.name == new.name {
        return true;
    }
    let inputs = inputs(old);
    let keeps_inputs = !inputs.is_empty() && new.vocabulary.has_all(&inputs);
    let new_keys: Ids = new
        .assertions
        .iter()
        .map(|assertion| assertion.key)
        .collect();
    let keeps_a_check = old
        .working_assertions()
        .any(|it| !it.is_incidental() && new_keys.contains(&it.key));
    let keeps_place = is_alone_in_group && old.group == new.group;
    exercises_the_same(old, new)
        && (keeps_title(old, new) || keeps_inputs || keeps_a_check || keeps_place)
}

/// Whether the two titles have more words in common than not.
fn keeps_title(old: &Test, new: &Test) -> bool {
    let before = title_words(&old.name);
    let after = title_words(&new.name);
    let shared = before.intersection(&after).count();
    shared > 0 && (shared == before.len() || shared >= before.symmetric_difference(&after).count())
}

/// How many more words and values two tests share than not. It only ranks candidates.
fn likeness(old: &Test, new: &Test) -> isize {
    let old_title = title_words(&old.name);
    let new_title = title_words(&new.name);
    let mut likeness = 0;
    for (before, after) in [
        (&old.words, &new.words),
        (&old.values, &new.values),
        (&old_title, &new_title),
    ] {
        let shared = before.intersection(after).count();
        let apart = before.len() + after.len() - 2 * shared;
        likeness += shared.cast_signed() - apart.cast_signed();
    }
    likeness
}
