//! Matching text against patterns, in two modes: paths as `.gitignore` has them, and plain
//! wildcards. Compiling twenty globs costs more than starting hookd, so the everyday shapes are
//! matched as text and only the rest is compiled.

use std::cell::RefCell;
use std::collections::HashMap;

use globset::{Glob, GlobBuilder, GlobMatcher};

const SPECIAL: [char; 5] = ['*', '?', '[', '{', '\\'];

/// Whether a path, relative and with forward slashes, matches. As in `.gitignore`, `*` stops at a
/// slash, a pattern with no inner slash matches at any depth, and one that matches a folder matches
/// all that is in it.
pub(crate) fn matches(pattern: &str, path: &str) -> bool {
    let (anywhere, pattern) = simplify(pattern);
    let mut tails = tails(path).take(if anywhere { usize::MAX } else { 1 });
    if is_literal(pattern) {
        return tails.any(|tail| tail == pattern || is_below(tail, pattern));
    }
    if let Some(folder) = pattern.strip_suffix("/**")
        && is_literal(folder)
    {
        return tails.any(|tail| is_below(tail, folder));
    }
    if let Some(suffix) = pattern.strip_prefix('*')
        && anywhere
        && is_literal(suffix)
        && !suffix.contains('/')
    {
        return super::paths::name(path).ends_with(suffix);
    }
    let plain_start = pattern.split(SPECIAL).next().unwrap_or_default();
    tails
        .filter(|tail| tail.starts_with(plain_start.trim_end_matches('/')))
        .flat_map(heads)
        .any(|part| matches_compiled(pattern, part))
}

/// Whether a pattern matches all of a path, from its top, as in a list of a workspace's members.
pub(crate) fn matches_whole(pattern: &str, path: &str) -> bool {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    if is_literal(pattern) {
        return pattern == path;
    }
    if let Some(folder) = pattern.strip_suffix("/*")
        && is_literal(folder)
    {
        return super::paths::folder(path) == folder;
    }
    matches_compiled(pattern, path)
}

/// Compiles each pattern once, since a caller may try it on every file of a project.
fn matches_compiled(pattern: &str, path: &str) -> bool {
    thread_local! {
        static COMPILED: RefCell<HashMap<String, Option<GlobMatcher>>> = RefCell::default();
    }
    COMPILED.with_borrow_mut(|compiled| {
        // `check` has told the person of a pattern of theirs that is not valid. One in a tool's config
        // names nothing for that tool either.
        let build = || Some(compile(pattern).ok()?.compile_matcher());
        let matcher = compiled.entry(pattern.to_owned()).or_insert_with(build);
        matcher.as_ref().is_some_and(|it| it.is_match(path))
    })
}

fn is_literal(pattern: &str) -> bool {
    !pattern.contains(SPECIAL)
}

fn is_below(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.starts_with('/'))
}

/// `a/b/c`, `b/c`, `c`
fn tails(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |rest| Some(rest.split_once('/')?.1))
}

/// `a/b/c`, `a/b`, `a`
fn heads(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |rest| Some(rest.rsplit_once('/')?.0))
}

/// Whether any of the patterns [`matches`].
pub(crate) fn any<T: AsRef<str>>(patterns: &[T], path: &str) -> bool {
    patterns
        .iter()
        .any(|pattern| matches(pattern.as_ref(), path))
}

/// Whether all of a text matches `*`, `?` and `[…]`, where `*` crosses slashes as it does for
/// `find -path` and git. Nothing is compiled, and a malformed pattern stands for itself.
pub(crate) fn wildcard_matches(mut pattern: &str, mut text: &str) -> bool {
    // Where to try again, with the last star taking one more character.
    let mut last_star = None;
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            pattern = rest;
            last_star = Some((rest, text));
            continue;
        }
        let Some(next) = text.chars().next() else {
            return pattern.is_empty();
        };
        if let Some(rest) = after_matching(pattern, next) {
            pattern = rest;
            text = &text[next.len_utf8()..];
        } else if let Some((after_star, from)) = last_star {
            pattern = after_star;
            text = &from[from.chars().next().map_or(0, char::len_utf8)..];
            last_star = Some((pattern, text));
        } else {
            return false;
        }
    }
}

/// The rest of a wildcard, if its first item matches a character.
fn after_matching(pattern: &str, character: char) -> Option<&str> {
    let class = pattern
        .strip_prefix('[')
        .and_then(|inside| inside.split_once(']'));
    let Some((class, rest)) = class else {
        return pattern.strip_prefix(['?', character]);
    };
    let is_negated = class.starts_with(['!', '^']);
    let mut members = class.trim_start_matches(['!', '^']).chars();
    let mut is_member = false;
    while let Some(first) = members.next() {
        let mut last = first;
        if members.as_str().len() > 1 && members.as_str().starts_with('-') {
            last = members.nth(1).unwrap_or(first);
        }
        is_member |= (first..=last).contains(&character);
    }
    (is_member != is_negated).then_some(rest)
}

/// Why a pattern is not valid, if it is not.
pub(crate) fn check(pattern: &str) -> Result<(), String> {
    if pattern.starts_with('!') {
        return Err("a pattern cannot be negated: list it under `exclude`".into());
    }
    if pattern
        .split('\\')
        .skip(1)
        .any(|escaped| !escaped.starts_with(['[', ']', '{', '}', '?']))
    {
        return Err("write folders with `/`, on Windows too".into());
    }
    compile(simplify(pattern).1)
        .map(drop)
        .map_err(|error| error.kind().to_string())
}

/// Whether the pattern may start at any depth, and the rest of it.
fn simplify(pattern: &str) -> (bool, &str) {
    let pattern = pattern.trim_end_matches('/');
    if let Some(rest) = pattern.strip_prefix("**/") {
        return (true, rest);
    }
    (
        !pattern.contains('/'),
        pattern.trim_start_matches("./").trim_start_matches('/'),
    )
}

fn compile(pattern: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(pattern)
        .literal_separator(true)
        .backslash_escape(true)
        .build()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_read_as_in_gitignore() {
        for (pattern, matched, missed) in [
            ("*.py", "src/a.py", "a.pyc"),
            ("**/*.py", "a.py", "a.js"),
            ("src/**/*.py", "src/a/b.py", "lib/src/b.py"),
            ("src/*.py", "src/b.py", "src/a/b.py"),
            ("vendor/**", "vendor/a/b", "x/vendor/a"),
            ("**/vendor/**", "x/vendor/a", "x/vendors/a"),
            ("vendor/", "x/vendor/a", "vendored"),
            ("./a.txt", "a.txt", "x/a.txt"),
            ("packages/*/gen", "packages/a/gen/b.js", "packages/a/b/gen"),
            ("*.{js,ts}", "한 글/a.ts", "a.tsx"),
            (r"app/\[id\]/*", "app/[id]/a", "app/i/a"),
        ] {
            assert!(matches(pattern, matched), "{pattern}");
            assert!(!matches(pattern, missed), "{pattern}");
            assert_eq!(check(pattern), Ok(()));
        }
    }

    #[test]
    fn wildcards_match_as_in_a_shell() {
        for (pattern, matched, missed) in [
            ("*.log", "a/b.log", "a.logs"),
            (".[!.]*", ".git", ".."),
            ("a?[0-9]", "a한7", "a한-"),
            ("a[._-]b", "a-b", "aab"),
            ("[", "[", "a"),
            ("*a*b", "aab", "aba"),
        ] {
            assert!(wildcard_matches(pattern, matched), "{pattern}");
            assert!(!wildcard_matches(pattern, missed), "{pattern}");
        }
    }

    #[test]
    fn a_pattern_that_would_match_nothing_in_silence_is_refused() {
        for pattern in ["[a", "!gen/**", r"src\**", r"src\a.py"] {
            assert!(check(pattern).is_err(), "{pattern}");
        }
    }
}
