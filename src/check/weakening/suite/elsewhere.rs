//! Asks the files that did not change about what seems lost. A deleted test may have been copied in
//! an earlier turn, and a dropped assertion may be about a field that went in one.

use super::pairing::TestAt;
use crate::base::paths;
use crate::check::weakening::change::{FileChange, ProjectView};
use crate::check::weakening::lang;
use crate::check::weakening::model::assertion::Assertion;
use crate::check::weakening::model::ids::{Ids, id};
use crate::check::weakening::model::test::{Suite, Test};
use crate::check::weakening::read::TestFile;
use crate::check::weakening::syntax::tokens::within;
use crate::outcome::Broken;
use crate::project::kind;
use crate::project::language::Language;

/// Bounds the search when many tests go, or when their names are common words.
const MOST_NAMES: usize = 200;
const MOST_FILES: usize = 10;

/// Takes out of `deleted` each test that a file which did not change holds as it was.
pub(super) fn drop_copied(
    deleted: &mut Vec<TestAt>,
    changes: &[&FileChange],
    project: &dyn ProjectView,
) -> Result<(), Broken> {
    let wanted = deleted
        .iter()
        .filter(|it| kind::is_test_code(it.file.path))
        .take(MOST_NAMES);
    let names: Vec<_> = wanted
        .filter_map(|it| it.test.name.lines().next())
        .collect();
    if names.is_empty() {
        return Ok(());
    }
    let mut homes: Vec<&str> = deleted.iter().map(|it| it.file.path).collect();
    homes.dedup();
    let mut candidates = project.holding(&names)?;
    candidates.retain(|path| {
        let has_changed = changes
            .iter()
            .any(|it| it.path == *path && it.before != it.after);
        !has_changed && homes.iter().any(|home| tests_the_same_code(home, path))
    });
    for path in candidates.iter().take(MOST_FILES) {
        let unchanged = FileChange::new(path, None, project.read(path)?.as_deref());
        // A file that cannot be read excuses nothing.
        let Ok(Some(other)) = TestFile::read(&unchanged) else {
            continue;
        };
        let suite = &other.after.suite;
        let bodies: Ids = suite.tests.iter().map(|test| test.body).collect();
        deleted.retain(|it| {
            !(bodies.contains(&it.test.body)
                && tests_the_same_code(it.file.path, path)
                && holds_copy(suite, &it.file.before.suite, it.test))
        });
    }
    Ok(())
}

fn tests_the_same_code(path: &str, other: &str) -> bool {
    let language = Language::from_path(path);
    let is_collected = kind::is_named_as_test(other)
        || language == Some(Language::Rust) && kind::is_test_code(other);
    let imports_alike = lang::grammar(path).is_none_or(|grammar| grammar.has_absolute_imports)
        || paths::folder(path) == paths::folder(other);
    language == Language::from_path(other)
        && is_collected
        && imports_alike
        && !kind::is_foreign(other)
}

fn holds_copy(suite: &Suite, home: &Suite, test: &Test) -> bool {
    // `import click` and `import click.utils` give the same name, which the test itself spells out.
    let known = modules_used(home, test);
    let mut modules = modules_used(suite, test).into_iter();
    modules.all(|module| known.contains(&module) || test.vocabulary.has(module))
        && suite.tests.iter().any(|other| {
            is_duplicate(test, other)
                && other.vocabulary == test.vocabulary
                && other.marks == test.marks
        })
}

fn modules_used(suite: &Suite, test: &Test) -> Ids {
    let used = suite
        .imports
        .iter()
        .filter(|it| test.vocabulary.has_any(&it.names));
    used.map(|import| import.module).collect()
}

pub(super) fn is_duplicate(old: &Test, other: &Test) -> bool {
    old.body == other.body
        && !other.is_skipped()
        && super::loss::extra_rows(old, other).is_empty()
        && old.locals == other.locals
}

/// Whether an assertion reads a field that the project does not have, though it has the code that
/// the test calls. In a compiled language the old test could then not be built.
pub(super) fn reads_a_missing_field(
    old: TestAt,
    assertion: &Assertion,
    project: &dyn ProjectView,
) -> Result<bool, Broken> {
    if !lang::grammar(old.file.path).is_some_and(|grammar| grammar.is_compiled) {
        return Ok(false);
    }
    let tokens = old.file.before.tokens();
    let field = within(tokens, &assertion.span)
        .windows(4)
        .find_map(|window| match window {
            [owner, dot, field, next]
                if dot.is(".")
                    && !next.is_any(&["(", "::"])
                    && old.test.locals.contains(&id(owner.text))
                    && field.is_word() =>
            {
                Some(field.text)
            }
            _ => None,
        });
    let Some(field) = field else {
        return Ok(false);
    };
    if !project.holding(&[field])?.is_empty() {
        return Ok(false);
    }
    let called = within(tokens, &old.test.extent).windows(3).filter(|it| {
        it[0].is_any(&["=", ":=", "::"])
            && it[2].is("(")
            && old.test.exercised.contains(&id(it[1].text))
    });
    let declarations: Vec<String> = called
        .flat_map(|it| {
            [
                format!("func {}(", it[1].text),
                format!("fn {}(", it[1].text),
            ]
        })
        .collect();
    let declarations: Vec<&str> = declarations.iter().map(String::as_str).collect();
    Ok(!declarations.is_empty()
        && project
            .holding(&declarations)?
            .iter()
            .any(|path| !kind::is_test_code(path)))
}
