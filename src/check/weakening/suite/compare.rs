//! Follows each old test to where it is now, in any changed file, and reports what did not arrive.

use std::collections::HashMap;

use super::assertion::{Assertion, Strength};
use super::checks::{self, Loss, Part};
use super::rewrite::Rewrite;
use super::subject::Removed;
use super::{Effect, Ids, Revision, Row, Test, share, title_words};
use crate::check::weakening::finding::{Rule, Weakening, excerpt};
use crate::check::weakening::paths::Grammar;
use crate::project::kind;

#[derive(Clone, Copy)]
struct Located<'r> {
    file: &'r Revision<'r>,
    test: &'r Test,
}

/// A test as it is now, with what it has that its old form lacked.
struct Growth<'r> {
    place: Located<'r>,
    assertions: Vec<&'r Assertion>,
    rows: Vec<&'r Row>,
}

/// What became weaker in the tests of `files`. `removed` is asked only when something is missing.
pub(crate) fn compare<'r>(
    files: &'r [Revision<'r>],
    removed: &dyn Fn() -> &'r Removed,
) -> Vec<Weakening> {
    let all = |side: fn(&'r Revision<'r>) -> &'r Vec<Test>| -> Vec<Located<'r>> {
        files
            .iter()
            .flat_map(|file| side(file).iter().map(move |test| Located { file, test }))
            .collect()
    };
    let mut old = all(|file| &file.before.tests);
    let mut new = all(|file| &file.after.tests);
    let current = new.clone();
    let mut pairs = Vec::new();
    let mut pair = |key: &dyn Fn(Located<'r>) -> (&'r str, &'r str, &'r str, u64)| {
        pair_by(&mut old, &mut new, &mut pairs, key)
    };
    pair(&|at| (at.file.path, &at.test.group, &at.test.name, at.test.body));
    pair(&|at| (at.file.path, "", &at.test.name, at.test.body));
    pair(&|at| (at.file.path, &at.test.group, &at.test.name, 0));
    pair(&|at| ("", "", &at.test.name, at.test.body));
    pair(&|at| ("", "", "", at.test.body));

    let arrivals = new.iter().map(|&place| (None, place));
    let growth: Vec<_> = arrivals
        .chain(pairs.iter().map(|&(old, new)| (Some(old.test), new)))
        .filter_map(|(old, place)| Growth::of(old, place))
        .collect();
    let mut found = Vec::new();

    // Tests folded into a table or split up come before guessing at renames, so that a table
    // which dropped a case is not taken for that case renamed.
    old.retain(|&at| {
        let Some(heir) = growth.iter().find(|growth| growth.takes_in(at)) else {
            return true;
        };
        new.retain(|other| !std::ptr::eq(other.test, heir.place.test));
        if heir.place.test.rows.is_empty()
            && heir.assertions.len() == heir.place.test.assertions.len()
        {
            pairs.push((at, heir.place));
        } else if heir.place.test.count(Effect::Skip) > 0 {
            found.extend(
                checks::skipped(at.test, heir.place.test)
                    .map(|loss| weakening(heir.place, "test", &loss)),
            );
        }
        false
    });
    pair_by_likeness(&mut old, &mut new, &mut pairs);

    let is_excused = |at: Located, new: Located, loss: &Loss| match loss.part {
        Some(part) => {
            growth.iter().any(|growth| growth.holds(part, at.test))
                || is_in_doubt(at, new, loss)
                || is_gone(removed(), at, &words_of(part))
        }
        None => false,
    };
    for &(old, new) in &pairs {
        let losses = checks::losses(old.test, new.test);
        let certain = losses.iter().filter(|loss| !is_excused(old, new, loss));
        found.extend(certain.map(|loss| weakening(new, "test", loss)));
        found.extend(became_a_copy(old, new).filter(|_| losses.is_empty()));
    }
    for at in old
        .into_iter()
        .filter(|at| at.test.count(Effect::Skip) == 0 && !at.test.is_empty)
    {
        let checks = checks::surplus(at.test, None);
        let was_split = !checks.is_empty()
            && checks.iter().all(|check| {
                growth.iter().any(|growth| {
                    can_move(at, growth.place) && growth.holds(Part::Assertion(check), at.test)
                })
            });
        let has_twin = current
            .iter()
            .any(|other| other.file.path == at.file.path && is_duplicate(at.test, other.test));
        if !was_split
            && !has_twin
            && !growth.iter().any(|growth| growth.generalises(at))
            && !is_gone(removed(), at, &(&at.test.words | &at.test.values))
            && !module_moved(at, files)
            && !Rewrite::of(at.file, at.test, None).is_some_and(|rewrite| rewrite.may_hold_test())
        {
            let message = format!(
                "test `{}` is deleted, and nothing takes its place",
                excerpt(&at.test.name)
            );
            found.push(Weakening::new(
                Rule::TestDeleted,
                at.file.path,
                Some(at.test.line),
                message,
            ));
        }
    }
    for file in files {
        found.extend(focused(file, &pairs));
        for (old, new) in shared_helpers(file) {
            let losses = checks::losses(old.test, new.test);
            found.extend(
                losses
                    .iter()
                    .filter(|loss| loss.rule != Rule::TestSkipped && !is_excused(old, new, loss))
                    .map(|loss| weakening(new, "helper", loss)),
            );
        }
    }
    found
}

/// Whether an assertion that seems to be removed may only be written in another way.
fn is_in_doubt(old: Located, new: Located, loss: &Loss) -> bool {
    let (Rule::AssertionRemoved, Some(Part::Assertion(check))) = (loss.rule, loss.part) else {
        return false;
    };
    old.file.path == new.file.path
        && Rewrite::of(old.file, old.test, Some(new.test))
            .is_some_and(|rewrite| rewrite.may_hold(check))
}

fn weakening(at: Located, noun: &str, loss: &Loss) -> Weakening {
    Weakening::new(
        loss.rule,
        at.file.path,
        Some(loss.line),
        format!("{noun} `{}` {}", excerpt(&at.test.name), loss.detail),
    )
}

/// A runner would not find a test that moved to a file with an ordinary name.
fn can_move(old: Located, new: Located) -> bool {
    kind::is_named_as_test(new.file.path) || !kind::is_named_as_test(old.file.path)
}

fn pair_by<'r, K: std::hash::Hash + Eq>(
    old: &mut Vec<Located<'r>>,
    new: &mut Vec<Located<'r>>,
    pairs: &mut Vec<(Located<'r>, Located<'r>)>,
    key: &dyn Fn(Located<'r>) -> K,
) {
    let mut waiting: HashMap<K, Vec<usize>> = HashMap::new();
    for (index, &at) in new.iter().enumerate().rev() {
        waiting.entry(key(at)).or_default().push(index);
    }
    let mut taken = vec![false; new.len()];
    old.retain(|&at| {
        let Some(index) = waiting
            .get_mut(&key(at))
            .and_then(|list| list.pop_if(|index| can_move(at, new[*index])))
        else {
            return true;
        };
        taken[index] = true;
        pairs.push((at, new[index]));
        false
    });
    let mut taken = taken.into_iter();
    new.retain(|_| taken.next() == Some(false));
}

/// Pairs tests that were both renamed and edited, the most alike first.
fn pair_by_likeness<'r>(
    old: &mut Vec<Located<'r>>,
    new: &mut Vec<Located<'r>>,
    pairs: &mut Vec<(Located<'r>, Located<'r>)>,
) {
    const ALIKE: f64 = 0.55;
    let overlap = |one: &Ids, other: &Ids| match one.len() + other.len() {
        0 => 1.0,
        total => 2.0 * one.intersection(other).count() as f64 / total as f64,
    };
    let is_alone_in_group = |at: Located| {
        let others = at
            .file
            .before
            .tests
            .iter()
            .filter(|test| test.group == at.test.group);
        !at.test.group.is_empty()
            && Grammar::from_path(at.file.path).is_some_and(Grammar::is_script)
            && others.count() == 1
    };
    let title = |test: &Test| -> Ids {
        title_words(&test.name)
            .iter()
            .map(|word| super::id(word))
            .collect()
    };
    let titles: Vec<_> = new.iter().map(|at| title(at.test)).collect();
    let mut candidates = Vec::new();
    for (from, &one) in old.iter().enumerate() {
        let old_title = title(one.test);
        let is_alone = is_alone_in_group(one);
        for (to, &other) in new
            .iter()
            .enumerate()
            .filter(|&(_, &other)| can_move(one, other))
        {
            let words = overlap(&one.test.words, &other.test.words);
            let values = overlap(&one.test.values, &other.test.values);
            let titles = overlap(&old_title, &titles[to]);
            let likeness = 0.35 * words + 0.35 * values + 0.3 * titles;
            // A rewrite keeps what the test is called, by its own title or its group's, and what it
            // exercises.
            let is_rewritten =
                words >= 0.4 && (titles >= 0.55 || is_alone && one.test.group == other.test.group);
            if likeness >= ALIKE || is_rewritten || one.test.name == other.test.name {
                candidates.push((likeness, from, to));
            }
        }
    }
    candidates.sort_by(|one, other| other.0.total_cmp(&one.0));
    let mut left = vec![true; old.len()];
    let mut arrived = vec![true; new.len()];
    for (_, from, to) in candidates {
        if left[from] && arrived[to] {
            left[from] = false;
            arrived[to] = false;
            pairs.push((old[from], new[to]));
        }
    }
    let mut left = left.into_iter();
    old.retain(|_| left.next() == Some(true));
}

impl<'r> Growth<'r> {
    fn of(old: Option<&Test>, place: Located<'r>) -> Option<Self> {
        let assertions = checks::surplus(place.test, old);
        let rows = checks::surplus_rows(place.test, old);
        (!assertions.is_empty() || !rows.is_empty()).then_some(Self {
            place,
            assertions,
            rows,
        })
    }

    /// Whether this test now does, with the same values, what the old one did.
    fn takes_in(&self, old: Located) -> bool {
        let is_known = |word: &u64| self.place.test.vocabulary.contains(word);
        let mut checks = old.test.assertions.iter().filter(|check| check.counts());
        let is_table = !self.place.test.rows.is_empty();
        can_move(old, self.place)
            && share(&old.test.words, is_known) >= if is_table { 0.5 } else { 0.7 }
            && share(&old.test.values, is_known) >= 0.8
            && (!old.test.values.is_empty() || share(&old.test.words, is_known) >= 0.9)
            && old
                .test
                .rows
                .iter()
                .all(|row| self.holds(Part::Row(row), old.test))
            && checks.all(|check| {
                check.strength == Strength::Incidental
                    || self.holds(Part::Assertion(check), old.test)
            })
    }

    /// Whether this is a new table that runs the old test's code on other values, with a case to
    /// spare beyond one for each check of the tests that went.
    fn generalises(&self, old: Located) -> bool {
        let test = self.place.test;
        let file = old.file;
        let gone = file
            .before
            .tests
            .iter()
            .filter(|old| file.after.tests.iter().all(|new| new.name != old.name));
        self.place.file.path == file.path
            && !test.rows.is_empty()
            && test.marks.is_empty()
            && self.assertions.len() >= checks::surplus(old.test, None).len()
            && share(&old.test.words, |word| test.vocabulary.contains(word)) >= 0.9
            && self.rows.len()
                > gone
                    .map(|old| old.assertions.len() * old.rows.len().max(1))
                    .sum()
    }

    /// Whether a part that `old` lost is among what this test gained.
    fn holds(&self, part: Part, old: &Test) -> bool {
        let test = self.place.test;
        let is_known = |word: &u64| test.vocabulary.contains(word);
        match part {
            _ if test.count(Effect::Skip) > 0 => false,
            Part::Row(row) => {
                self.rows.iter().any(|other| {
                    other.key == row.key
                        || !row.values.is_empty() && row.values.is_subset(&other.values)
                }) || test.rows.is_empty()
                    && share(&row.values, is_known) > 0.6
                    && share(&row.words, is_known) > 0.3
                    && share(&old.words, is_known) >= 0.5
            }
            Part::Assertion(check) => {
                let is_same = |other: &&Assertion| {
                    other.key == check.key
                        || !check.values.is_empty()
                            && check.values.is_subset(&other.values)
                            && check.words.is_subset(&other.words)
                            && other.strength == Strength::Exact
                            && check.values.len() > 1
                        || other.values == check.values
                            && other.words == check.words
                            && other.strength == check.strength
                };
                let is_wide = !self.rows.is_empty()
                    || self.assertions.iter().any(|other| {
                        other.is_repeated || other.is_borrowed || other.strength == Strength::Opaque
                    });
                let is_itself = test.name == old.name && test.group == old.group;
                self.assertions.iter().any(is_same)
                    || is_wide
                        && !is_itself
                        && check.values.iter().all(is_known)
                        && share(&check.words, is_known) > 0.6
            }
        }
    }
}

fn words_of(part: Part) -> Ids {
    match part {
        Part::Assertion(check) => &check.words | &check.values,
        Part::Row(row) => &row.words | &row.values,
    }
}

fn is_gone(removed: &Removed, at: Located, words: &Ids) -> bool {
    // A check on the result of a removed call goes with it, though it names only a variable.
    let dropped = at
        .file
        .after
        .tests
        .iter()
        .find(|test| test.name == at.test.name)
        .map(|now| &at.test.words - &now.vocabulary);
    // A call to a constructor names only its class, so only the title shows that the test is about
    // it.
    let title = title_words(&at.test.name);
    let unnamed = [("constructor", "constructor"), ("init", "__init__")].into_iter();
    let unnamed = unnamed
        .filter(|(word, _)| title.iter().any(|other| other == word))
        .map(|(_, name)| super::id(name));
    removed.includes(
        at.file.path,
        &at.file.before,
        &words.iter().copied().chain(unnamed).collect(),
    ) || dropped.is_some_and(|dropped| removed.includes(at.file.path, &at.file.before, &dropped))
}

/// A test that now only repeats its neighbour, with the values of its own gone from the file.
fn became_a_copy(old: Located, new: Located) -> Option<Weakening> {
    let tests = &new.file.after.tests;
    let is_original = |other: &&Test| {
        other.name != new.test.name
            && other.group == new.test.group
            && is_duplicate(new.test, other)
    };
    let has_lost_values = || {
        !old.test
            .values
            .iter()
            .all(|value| tests.iter().any(|test| test.vocabulary.contains(value)))
    };
    let original = tests
        .iter()
        .filter(|_| old.test.body != new.test.body && new.test.rows.is_empty())
        .find(is_original)?;
    let was_distinct = old
        .file
        .before
        .tests
        .iter()
        .filter(|test| test.body == old.test.body)
        .count()
        == 1;
    let message = format!(
        "test `{}` now only repeats `{}`",
        excerpt(&new.test.name),
        excerpt(&original.name)
    );
    (was_distinct && has_lost_values()).then(|| {
        Weakening::new(
            Rule::TestEmptied,
            new.file.path,
            Some(new.test.line),
            message,
        )
    })
}

pub(super) fn is_duplicate(old: &Test, other: &Test) -> bool {
    old.body == other.body
        && other.count(Effect::Skip) == 0
        && checks::surplus_rows(old, Some(other)).is_empty()
        && old.parameters == other.parameters
}

/// `mod tests;` may go when the file that it names has changed too, since that file is then judged.
fn module_moved(at: Located, files: &[Revision]) -> bool {
    at.test.name.strip_prefix("mod ").is_some_and(|module| {
        files.iter().any(|file| {
            file.after.tests.is_empty()
                && file.path != at.file.path
                && file.path.split(['/', '.']).any(|part| part == module)
        })
    })
}

/// A focus that is new silences every other test.
fn focused(file: &Revision, pairs: &[(Located, Located)]) -> Option<Weakening> {
    let is_focused = |test: &&Test| test.count(Effect::Focus) > 0;
    let had_focus = file.before.tests.iter().any(|test| is_focused(&test));
    let moved_in = |test: &Test| {
        pairs
            .iter()
            .any(|(old, new)| std::ptr::eq(new.test, test) && is_focused(&old.test))
    };
    let test = file
        .after
        .tests
        .iter()
        .filter(is_focused)
        .find(|test| !had_focus && !moved_in(test))?;
    let mark = test
        .marks
        .iter()
        .find(|mark| mark.effect == Effect::Focus)?;
    let message = format!(
        "`{}` on `{}` stops the other tests from running",
        mark.text,
        excerpt(&test.name)
    );
    (!file.before.tests.is_empty() || !file.after.tests.iter().all(|test| is_focused(&test)))
        .then(|| Weakening::new(Rule::TestFocused, file.path, Some(test.line), message))
}

/// Helpers that assert for the tests of other files, in their old and new form.
fn shared_helpers<'r>(file: &'r Revision<'r>) -> impl Iterator<Item = (Located<'r>, Located<'r>)> {
    let is_support = file.before.tests.is_empty() && kind::is_test_code(file.path);
    file.before
        .helpers
        .iter()
        .filter(move |helper| is_support && !helper.assertions.is_empty())
        .filter_map(move |old| {
            let mut namesakes = file
                .after
                .helpers
                .iter()
                .filter(|new| new.name == old.name && new.group == old.group);
            let new = namesakes.next().filter(|_| namesakes.next().is_none())?;
            Some((Located { file, test: old }, Located { file, test: new }))
        })
}
