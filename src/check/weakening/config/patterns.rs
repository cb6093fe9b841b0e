//! Rough comparisons of path patterns, rule selectors and preset names. Tools differ in their
//! pattern syntax, so these look only at what the syntaxes share.

use crate::base::{glob, paths};
use crate::project::kind::{self, FolderKind};
use crate::project::language::Language;

/// Words in the names of output and of generated code.
#[rustfmt::skip]
const OUTPUT_WORDS: [&str; 31] = [
    "output", "env", "cache", "pycache", "generated", "gen", "pb", "pb2", "min", "bundle", "snap",
    "snapshots", "mocks", "migrations", "public", "static", "site", "report", "results", "lock",
    "egg", "log", "logs", "md", "json", "svg", "map", "configdefaults", "defaultexclude",
    "coverageconfigdefaults", "gitignorepath",
];
/// Words in the names of code whose coverage nobody measures.
#[rustfmt::skip]
const UNMEASURED_WORDS: [&str; 9] = [
    "test", "tests", "spec", "e2e", "stories", "config", "conftest", "examples", "benchmarks",
];

/// A pattern from a config, to be tried on the project's files.
pub(super) struct PathPattern {
    alternatives: Vec<String>,
    /// Whether it may match below the config's folder too.
    is_floating: bool,
}

impl PathPattern {
    pub(super) fn new(pattern: &str) -> Self {
        Self {
            alternatives: alternatives(pattern),
            is_floating: pattern.starts_with(['*', '/']),
        }
    }

    pub(super) fn matches(&self, path: &str) -> bool {
        let mut rest = path;
        loop {
            if self.alternatives.iter().any(|it| covers_one(it, rest)) {
                return true;
            }
            match rest.split_once('/') {
                Some((_, below)) if self.is_floating => rest = below,
                _ => return false,
            }
        }
    }
}

/// A pattern without what leaves its meaning alone: `./src/**/*` and `<rootDir>/src/` give `src`.
fn plain(pattern: &str) -> String {
    const STARTS: [&str; 4] = ["./", "/", "**/", "*/"];
    const ENDS: [&str; 5] = ["/**", "/*", "/...", "/.*", "/"];
    let pattern = pattern.replace("<rootDir>", "").replace('\\', "");
    let mut rest = pattern.trim_start_matches('^').trim_end_matches('$');
    while let Some(shorter) = STARTS.iter().find_map(|start| rest.strip_prefix(start)) {
        rest = shorter;
    }
    while let Some(shorter) = ENDS.iter().find_map(|end| rest.strip_suffix(end)) {
        rest = shorter;
    }
    if matches!(rest, "." | "..." | "*" | "**") {
        return String::new();
    }
    rest.to_owned()
}

/// The one file or folder that a pattern names, if it is that simple.
pub(super) fn plain_path(pattern: &str) -> Option<String> {
    let path = plain(pattern);
    let is_simple = path
        .chars()
        .all(|it| it.is_alphanumeric() || "/._-".contains(it));
    (is_simple && !path.is_empty() && !path.contains("..")).then_some(path)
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
pub(super) fn covers(wide: &str, narrow: &str) -> bool {
    let wide = alternatives(wide);
    alternatives(narrow)
        .iter()
        .all(|narrow| wide.iter().any(|wide| covers_one(wide, narrow)))
}

fn covers_one(wide: &str, narrow: &str) -> bool {
    wide.is_empty() || matches(wide, narrow) || matches(&format!("{wide}/*"), narrow)
}

/// A glob match in which `*` crosses folders.
fn matches(pattern: &str, text: &str) -> bool {
    // In these patterns a bracket is more often part of a name, as in `app/[id]`.
    glob::wildcard_matches(&pattern.replace("**/", "*").replace('[', "[[]"), text)
}

/// Whether two patterns name the same file or folder in different places.
pub(super) fn same_ending(one: &str, other: &str) -> bool {
    let one = plain(one);
    let other = plain(other);
    !one.contains('*') && !one.is_empty() && paths::name(&one) == paths::name(&other)
}

/// Whether a list of patterns takes in a whole folder of the kind that holds a project's own code.
pub(super) fn is_main_source(patterns: &str) -> bool {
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
pub(super) fn names_a_test(pattern: &str) -> bool {
    let pattern = plain(pattern);
    let name = paths::name(&pattern);
    pattern.contains("::") || kind::is_named_as_test(name) && !name.contains(['*', '?', '{', '('])
}

/// Those of `old` that `new` does not cover. A path that gave way to an unrelated one is taken for
/// renamed.
pub(super) fn lost_paths<'p>(old: &'p [String], new: &[String]) -> Vec<&'p str> {
    let mut lost = Vec::new();
    for path in old {
        let mut gained = new.iter().filter(|it| !old.contains(it));
        let is_renamed = gained.any(|it| !covers(path, it));
        if !is_renamed
            && !new.iter().any(|wide| covers(wide, path))
            && !is_named_like_output(path)
            && !excludes_no_product("", path)
        {
            lost.push(path.as_str());
        }
    }
    lost
}

/// Whether leaving a pattern out loses nothing, whatever it matches.
pub(super) fn excludes_no_product(tool: &str, pattern: &str) -> bool {
    let pattern = plain(pattern).to_lowercase();
    if tool == "coverage"
        && (names_a_test(&pattern) || words(&pattern).any(|it| UNMEASURED_WORDS.contains(&it)))
    {
        return true;
    }
    let is_hidden =
        pattern.starts_with('.') && !pattern.starts_with(".*") && !pattern.starts_with("..");
    pattern.starts_with('!') || pattern.ends_with(".d.ts") || is_hidden && !names_a_test(&pattern)
}

/// Whether a pattern looks like one for build output, dependencies or generated code.
pub(super) fn is_named_like_output(pattern: &str) -> bool {
    let pattern = plain(pattern).to_lowercase();
    !names_a_test(&pattern)
        && words(&pattern).any(|it| OUTPUT_WORDS.contains(&it) || names_routine_folder(it))
}

/// The parts of a pattern, whole and in pieces. The name of one ordinary source file says nothing.
fn words(pattern: &str) -> impl Iterator<Item = &str> {
    let parts = pattern.split('/').filter(|part| {
        let is_one_file = Language::from_path(part).is_some()
            && part.matches('.').count() == 1
            && !part.contains('*');
        !is_one_file || part.starts_with("conftest") || part.contains("_pb2")
    });
    parts.flat_map(|part| {
        part.split(['.', '-', '_', '*', '{', '}', ','])
            .chain([part])
    })
}

fn names_routine_folder(word: &str) -> bool {
    use FolderKind::{Docs, Fixtures, Vendored};
    FolderKind::from_name(word)
        .is_some_and(|kind| kind.is_disposable() || matches!(kind, Vendored | Fixtures | Docs))
}

/// Whether the selector `wide` takes in `rule`: `E` takes in `E501` but not `ERA001`.
pub(super) fn selects(wide: &str, rule: &str) -> bool {
    let is_code = wide
        .chars()
        .all(|letter| letter.is_ascii_uppercase() || letter.is_ascii_digit());
    match rule.strip_prefix(wide) {
        _ if wide.eq_ignore_ascii_case("all") => true,
        Some("") => true,
        Some(rest) => {
            is_code && (rest.starts_with(|next: char| next.is_ascii_digit()) || wide == "PL")
        }
        None => false,
    }
}

/// How demanding a preset's name says it is, from 0.
pub(super) fn rank(preset: &str) -> usize {
    let name = preset.to_lowercase().replace('-', "");
    let last = name.rsplit(['.', '/', ':']).next().unwrap_or("");
    2 * usize::from(name.contains("strict") || last == "all")
        + usize::from(name.contains("typecheck"))
}

pub(super) fn same_family(one: &str, other: &str) -> bool {
    one.split(['.', '/']).next() == other.split(['.', '/']).next()
}
