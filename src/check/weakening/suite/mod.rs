//! Compares the tests of all changed files together, so that a test may move, be split or be folded
//! into a table. [`pairing`] finds each old test again, [`losses`] says what it lacks, and
//! [`excuses`] says how sure that is.

mod assertions;
mod elsewhere;
mod excuses;
mod expected;
mod focus;
mod gains;
mod loss;
mod losses;
mod pairing;
mod relations;
mod rewrite;
mod shortlist;
mod subject;

use std::collections::{HashMap, HashSet};

use self::elsewhere::is_duplicate;
use self::excuses::Excuses;
use self::gains::Gains;
use self::loss::Loss;
use self::pairing::{Pair, Pairing, TestAt};
use super::change::{FileChange, ProjectView};
use super::finding::{Certainty, Differences, Rule, Weakening, excerpt};
use super::model::ids::{self, Id, Ids};
use super::model::test::Test;
use super::read::TestFile;
use super::syntax::lexer::LineStarts;
use crate::outcome::Broken;
use crate::project::kind;

/// What is looked up in one file, for many of its tests.
struct FileIndex<'r> {
    lines: LineStarts,
    /// The new tests, by their bodies.
    by_body: HashMap<Id, Vec<&'r Test>>,
    /// The bodies that more than one old test had.
    repeated_bodies: Ids,
    /// All those in the new text.
    values: Ids,
}

/// `changes` are all that changed, of which `files` hold tests.
pub(super) fn compare<'r>(
    files: &'r [TestFile<'r>],
    changes: &'r [&'r FileChange],
    project: &'r dyn ProjectView,
) -> Result<Differences, Broken> {
    let mut found = Differences::default();
    let mut pairing = Pairing::new(files);
    let excuses = Excuses::new(files, Gains::new(&pairing), changes, project);
    // Tests folded into a table come before guessing at renames, so that a table which dropped a
    // case is not taken for that case renamed.
    found.weakenings = follow_folded(&mut pairing, &excuses.gains);
    pairing.pair_renamed();

    let indexes: HashMap<&str, FileIndex> = files
        .iter()
        .map(|it| (it.path, FileIndex::new(it)))
        .collect();
    for &pair in &pairing.pairs {
        project.check_time()?;
        let index = &indexes[pair.new.file.path];
        let mut losses = losses::between(pair.old.test, pair.new.test);
        if !losses.iter().any(|it| it.weakening.certainty.refuses()) {
            losses.extend(became_a_copy(pair, index));
        }
        for loss in excuses.weigh(pair, losses)? {
            found.weakenings.push(about(pair, "test", loss));
        }
        found
            .expectations
            .extend(expected::changes(pair, &index.lines));
    }
    for file in files {
        found.weakenings.extend(focus::added(file, &pairing.pairs));
        for pair in shared_helpers(file) {
            let mut losses = losses::between(pair.old.test, pair.new.test);
            losses.retain(|loss| loss.weakening.rule != Rule::TestSkipped);
            for loss in excuses.weigh(pair, losses)? {
                found.weakenings.push(about(pair, "helper", loss));
            }
        }
    }

    let mut deleted = pairing.gone;
    deleted.retain(|&old| {
        let has_twin = indexes[old.file.path]
            .twins(old.test)
            .any(|it| is_duplicate(old.test, it));
        let checked_nothing = old.test.is_skipped() || old.test.is_empty;
        !checked_nothing
            && !has_twin
            && !excuses.gains.hold_all_of(old)
            && !module_has_moved(old, files)
    });
    elsewhere::drop_copied(&mut deleted, changes, project)?;
    for old in deleted {
        project.check_time()?;
        found
            .weakenings
            .push(deletion(old, excuses.doubt_about_test(old)));
    }
    Ok(found)
}

/// Takes out of `gone` each test whose work another has taken over, and gives those that are skipped
/// there.
fn follow_folded<'r>(pairing: &mut Pairing<'r>, gains: &Gains<'r>) -> Vec<Weakening> {
    let mut weakenings = Vec::new();
    let arrived: HashSet<*const Test> = pairing
        .arrived
        .iter()
        .map(|it| std::ptr::from_ref(it.test))
        .collect();
    let mut heirs = HashSet::new();
    for old in std::mem::take(&mut pairing.gone) {
        let Some(new) = gains.heir(old) else {
            pairing.gone.push(old);
            continue;
        };
        let pair = Pair { old, new };
        let heir = std::ptr::from_ref(new.test);
        if heirs.insert(heir) && arrived.contains(&heir) && new.test.rows.is_empty() {
            pairing.pairs.push(pair);
        } else if arrived.contains(&heir) && !old.test.is_skipped() {
            weakenings
                .extend(losses::skipped(old.test, new.test).map(|loss| about(pair, "test", loss)));
        }
    }
    pairing
        .arrived
        .retain(|it| !heirs.contains(&std::ptr::from_ref(it.test)));
    weakenings
}

fn about(pair: Pair, noun: &str, loss: Loss) -> Weakening {
    let name = excerpt(&pair.new.test.name);
    let mut weakening = loss.weakening.in_file(pair.new.file.path).in_test(&name);
    weakening.message = format!("{noun} `{name}` {}", weakening.message);
    if pair.old.test.is_example {
        weakening.certainty = weakening.certainty.max(Certainty::Likely);
    }
    weakening
}

fn deletion(old: TestAt, doubt: Option<Certainty>) -> Weakening {
    let name = excerpt(&old.test.name);
    let message = format!("test `{name}` is deleted, and nothing takes its place");
    let certainty = match doubt {
        Some(doubt) => doubt,
        None if old.test.is_example => Certainty::Unsure("it asserted nothing"),
        None => Certainty::Likely,
    };
    Weakening::new(Rule::TestDeleted, message)
        .in_file(old.file.path)
        .on_line(old.test.line)
        .in_test(&name)
        .with_certainty(certainty)
}

/// A test that now only repeats its neighbour, with the values of its own gone from the file.
fn became_a_copy(Pair { old, new }: Pair, index: &FileIndex) -> Option<Loss<'static>> {
    let was_distinct = !index.repeated_bodies.contains(&old.test.body);
    if old.test.body == new.test.body
        || !new.test.rows.is_empty()
        || !was_distinct
        || old.test.values.is_subset(&index.values)
    {
        return None;
    }
    let original = index.twins(new.test).find(|it| {
        it.name != new.test.name && it.group == new.test.group && is_duplicate(new.test, it)
    })?;
    let detail = format!("now only repeats `{}`", excerpt(&original.name));
    Some(Loss::new(Rule::TestEmptied, new.test.line, detail).with_certainty(Certainty::Likely))
}

/// `mod tests;` may go when the file that it names has changed too, since that file is then judged.
fn module_has_moved(old: TestAt, files: &[TestFile]) -> bool {
    let Some(module) = old.test.name.strip_prefix("mod ") else {
        return false;
    };
    let mut emptied = files
        .iter()
        .filter(|it| it.after.suite.tests.is_empty() && it.path != old.file.path);
    emptied.any(|file| file.path.split(['/', '.']).any(|part| part == module))
}

/// The helpers that assert for the tests of other files, in their old and new form.
fn shared_helpers<'r>(file: &'r TestFile<'r>) -> Vec<Pair<'r>> {
    if !file.before.suite.tests.is_empty() || !kind::is_test_code(file.path) {
        return Vec::new();
    }
    let mut by_name: HashMap<(&str, &str), Vec<&Test>> = HashMap::new();
    for helper in &file.after.suite.helpers {
        by_name
            .entry((&helper.group, &helper.name))
            .or_default()
            .push(helper);
    }
    let mut pairs = Vec::new();
    for old in file
        .before
        .suite
        .helpers
        .iter()
        .filter(|it| !it.assertions.is_empty())
    {
        if let Some(&[new]) = by_name
            .get(&(old.group.as_str(), old.name.as_str()))
            .map(Vec::as_slice)
        {
            pairs.push(Pair {
                old: TestAt { file, test: old },
                new: TestAt { file, test: new },
            });
        }
    }
    pairs
}

impl<'r> FileIndex<'r> {
    fn new(file: &'r TestFile) -> Self {
        let mut index = Self {
            lines: LineStarts::new(file.after.text),
            by_body: HashMap::new(),
            repeated_bodies: Ids::new(),
            values: ids::values(file.after.tokens()),
        };
        for test in &file.after.suite.tests {
            index.by_body.entry(test.body).or_default().push(test);
        }
        let mut seen = Ids::new();
        for test in &file.before.suite.tests {
            if !seen.insert(test.body) {
                index.repeated_bodies.insert(test.body);
            }
        }
        index
    }

    /// The first few new tests with the same body as this one.
    fn twins(&self, test: &Test) -> impl Iterator<Item = &'r Test> {
        const MOST_TWINS: usize = 16;
        self.by_body
            .get(&test.body)
            .into_iter()
            .flatten()
            .copied()
            .take(MOST_TWINS)
    }
}
