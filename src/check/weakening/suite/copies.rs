//! Looks for a deleted test in the files that did not change. It may have been copied there in an
//! earlier turn.

use super::compare::is_duplicate;
use super::{Ids, Revision, Suite, Test};
use crate::check::weakening::change::{FileChange, Tree};
use crate::check::weakening::finding::{Rule, Weakening};
use crate::check::weakening::paths::{self, Grammar};
use crate::outcome::Broken;
use crate::project::kind;

/// Bounds the work when many tests go, or when their names are common words.
const MAX_NAMES: usize = 50;
const MAX_FILES: usize = 10;

/// Takes out of `found` each deleted test that another file holds as it was.
pub(crate) fn excuse(
    found: &mut Vec<Weakening>,
    files: &[Revision],
    changes: &[&FileChange],
    tree: Tree,
) -> Result<(), Broken> {
    let deleted = |weakening: &Weakening| {
        let is_deletion =
            weakening.rule == Rule::TestDeleted && kind::is_test_code(&weakening.path);
        let file = files
            .iter()
            .find(|file| is_deletion && file.path == weakening.path)?;
        let mut on_line = file
            .before
            .tests
            .iter()
            .filter(|test| Some(test.line) == weakening.line);
        Some((file, on_line.next().filter(|_| on_line.next().is_none())?))
    };
    let wanted: Vec<_> = found.iter().filter_map(deleted).take(MAX_NAMES).collect();
    let names: Vec<_> = wanted
        .iter()
        .filter_map(|(_, test)| test.name.lines().next())
        .collect();
    if names.is_empty() {
        return Ok(());
    }
    let is_candidate = |path: &String| {
        wanted
            .iter()
            .any(|(file, _)| tests_the_same_code(file.path, path))
            && !changes
                .iter()
                .any(|change| change.path == *path && change.before != change.after)
    };
    for path in (tree.search)(&names)?
        .into_iter()
        .filter(is_candidate)
        .take(MAX_FILES)
    {
        let text = FileChange::new(&path, None, (tree.read)(&path)?.as_deref()).after;
        let Some(other) = Revision::read(&path, None, text.as_deref()) else {
            continue;
        };
        found.retain(|weakening| {
            !deleted(weakening).is_some_and(|(file, test)| {
                tests_the_same_code(file.path, &path)
                    && holds_copy(&other.after, &file.before, test)
            })
        });
    }
    Ok(())
}

/// Only Python's imports mean the same in every folder.
fn tests_the_same_code(path: &str, other: &str) -> bool {
    let language = Grammar::from_path(path);
    let is_collected = if language == Some(Grammar::Rust) {
        kind::is_test_code
    } else {
        kind::is_named_as_test
    };
    language == Grammar::from_path(other)
        && is_collected(other)
        && !kind::is_foreign(other)
        && (language == Some(Grammar::Python) || paths::folder(path) == paths::folder(other))
}

fn holds_copy(suite: &Suite, home: &Suite, test: &Test) -> bool {
    let modules = |suite: &Suite| -> Ids {
        let used = suite
            .imports
            .iter()
            .filter(|(_, bound)| !bound.is_disjoint(&test.vocabulary));
        used.map(|&(module, _)| module).collect()
    };
    let is_copy = |other: &Test| {
        is_duplicate(test, other)
            && other.vocabulary == test.vocabulary
            && other.marks == test.marks
    };
    // `import click` and `import click.utils` give the same name, which the test itself spells out.
    let known = &modules(home) | &test.vocabulary;
    modules(suite).is_subset(&known) && suite.tests.iter().any(is_copy)
}
