//! Rough comparisons of path patterns, rule selectors and preset names. Tools differ in their
//! pattern syntax, so these look only at what the syntaxes share.

use crate::base::{glob, paths};
use crate::project::kind::{self, FolderKind};
use crate::project::language::Language;

/// A pattern without what leaves its meaning alone: `./src/**/*` and `<rootDir>/src/` give `src`.
fn plain(pattern: &str) -> String {
    let pattern = pattern.replace("<rootDir>", "").replace('\\', "");
    let mut pattern = pattern.trim_start_matches('^').trim_end_matches('$');
    loop {
        let shorter = ["./", "/", "**/", "*/"]
            .iter()
            .fold(pattern, |rest, start| {
                rest.strip_prefix(start).unwrap_or(rest)
            });
        let shorter = ["/**", "/*", "/...", "/.*", "/"]
            .iter()
            .fold(shorter, |rest, end| rest.strip_suffix(end).unwrap_or(rest));
        if shorter == pattern {
            return if matches!(pattern, "." | "..." | "*" | "**") {
                ""
            } else {
                pattern
            }
            .to_owned();
        }
        pattern = shorter;
    }
}

/// `a.{js,ts}` as `a.js` and `a.ts`, for the first pair of braces.
fn alternatives(pattern: &str) -> Vec<String> {
    let parts = pattern
        .split_once('{')
        .and_then(|(start, rest)| Some((start, rest.split_once('}')?)));
    let Some((start, (choices, end))) = parts else {
        return vec![plain(pattern)];
    };
    choices
        .split(',')
        .map(|choice| plain(&format!("{start}{choice}{end}")))
        .collect()
}

/// Whether `wide` matches all that `narrow` does.
pub(crate) fn covers(wide: &str, narrow: &str) -> bool {
    let wide = alternatives(wide);
    alternatives(narrow).iter().all(|narrow| {
        wide.iter().any(|wide| {
            wide.is_empty() || matches(wide, narrow) || matches(&format!("{wide}/*"), narrow)
        })
    })
}

/// A glob match in which `*` crosses folders.
fn matches(pattern: &str, text: &str) -> bool {
    // In these patterns a bracket is more often part of a name, as in `app/[id]`.
    glob::wildcard_matches(&pattern.replace("**/", "*").replace('[', "[[]"), text)
}

/// Whether two patterns name the same file or folder in different places.
pub(crate) fn same_ending(one: &str, other: &str) -> bool {
    let one = plain(one);
    let other = plain(other);
    !one.contains('*') && !one.is_empty() && paths::name(&one) == paths::name(&other)
}

/// Whether a list of patterns takes in a whole folder of the kind that holds a project's own code.
pub(crate) fn is_main_source(patterns: &str) -> bool {
    patterns.split(", ").map(plain).any(|pattern| {
        let fixed = pattern
            .split('*')
            .next()
            .unwrap_or("")
            .trim_end_matches('/');
        matches!(
            fixed,
            "" | "src" | "lib" | "app" | "source" | "packages" | "apps"
        )
    })
}

/// Whether a pattern picks out one test file, or one test.
pub(crate) fn names_a_test(pattern: &str) -> bool {
    let pattern = plain(pattern);
    let name = paths::name(&pattern);
    pattern.contains("::") || kind::is_named_as_test(name) && !name.contains(['*', '?', '{', '('])
}

/// The first of `old` that `new` no longer covers. An empty `old` stands for everything, and a path
/// that gave way to an unrelated one is taken for renamed.
pub(crate) fn narrowed(
    old: &[String],
    new: &[String],
    was_deleted: &dyn Fn(&str) -> bool,
) -> Option<String> {
    if old.is_empty() {
        return (!new.is_empty() && new.iter().all(|path| names_a_test(path)))
            .then(|| "the tests".to_owned());
    }
    let gained: Vec<_> = new.iter().filter(|path| !old.contains(path)).collect();
    let is_lost = |path: &&String| {
        let parts = gained.iter().filter(|part| covers(path, part)).count();
        !new.iter().any(|wide| covers(wide, path))
            && parts == gained.len()
            && !was_deleted(path)
            && !is_routine_exclusion("", path)
    };
    old.iter().find(is_lost).cloned()
}

/// Build output, dependencies and generated code, which every project leaves out.
pub(crate) fn is_routine_exclusion(tool: &str, pattern: &str) -> bool {
    const ROUTINE: &[&str] = &[
        "output",
        "env",
        "cache",
        "pycache",
        "generated",
        "gen",
        "pb",
        "pb2",
        "min",
        "bundle",
        "snap",
        "snapshots",
        "mocks",
        "migrations",
        "public",
        "static",
        "site",
        "report",
        "results",
        "lock",
        "egg",
        "log",
        "logs",
        "md",
        "json",
        "svg",
        "map",
        "configdefaults",
        "defaultexclude",
        "coverageconfigdefaults",
        "gitignorepath",
    ];
    let pattern = plain(pattern).to_lowercase();
    if names_a_test(&pattern) && tool != "coverage" {
        return false;
    }
    let has_word = |is_wanted: &dyn Fn(&str) -> bool| {
        let is_file = |part: &str| {
            Language::from_path(part).is_some()
                && part.matches('.').count() == 1
                && !part.contains('*')
        };
        let parts = pattern
            .split('/')
            .filter(|part| !is_file(part) || part.starts_with("conftest") || part.contains("_pb2"));
        parts
            .flat_map(|part| {
                [part]
                    .into_iter()
                    .chain(part.split(['.', '-', '_', '*', '{', '}', ',']))
            })
            .any(is_wanted)
    };
    let is_hidden =
        pattern.starts_with('.') && !pattern.starts_with(".*") && !pattern.starts_with("..");
    let is_not_product = names_a_test(&pattern)
        || has_word(&|word| {
            [
                "test",
                "tests",
                "spec",
                "e2e",
                "stories",
                "config",
                "conftest",
                "examples",
                "benchmarks",
            ]
            .contains(&word)
        });
    pattern.starts_with('!')
        || pattern.ends_with(".d.ts")
        || is_hidden
        || has_word(&|word| ROUTINE.contains(&word) || names_routine_folder(word))
        || tool == "coverage" && is_not_product
}

fn names_routine_folder(word: &str) -> bool {
    use FolderKind::{Docs, Fixtures, Vendored};
    FolderKind::from_name(word)
        .is_some_and(|kind| kind.is_disposable() || matches!(kind, Vendored | Fixtures | Docs))
}

/// Whether the selector `wide` takes in `rule`: `E` takes in `E501` but not `ERA001`.
pub(crate) fn selects(wide: &str, rule: &str) -> bool {
    let is_code = wide
        .chars()
        .all(|letter| letter.is_ascii_uppercase() || letter.is_ascii_digit());
    let is_within = |rest: &str| {
        rest.is_empty()
            || is_code && (rest.starts_with(|next: char| next.is_ascii_digit()) || wide == "PL")
    };
    wide.eq_ignore_ascii_case("all") || rule.strip_prefix(wide).is_some_and(is_within)
}

/// How demanding a preset's name says it is.
pub(crate) fn rank(preset: &str) -> usize {
    let name = preset.to_lowercase().replace('-', "");
    let last = name.rsplit(['.', '/', ':']).next().unwrap_or("");
    1 + 2 * usize::from(name.contains("strict") || last == "all")
        + usize::from(name.contains("typecheck"))
}

pub(crate) fn same_family(one: &str, other: &str) -> bool {
    one.split(['.', '/']).next() == other.split(['.', '/']).next()
}
