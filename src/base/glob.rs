//! Matching a path against patterns. Compiling twenty globs costs more than starting hookd, so the
//! everyday shapes are matched as text and only the rest is compiled.

use globset::{Glob, GlobBuilder};

/// Whether a path, relative and with forward slashes, matches. As in `.gitignore`, `*` stops at a
/// slash, a pattern with no inner slash matches at any depth, and one that matches a folder matches
/// all that is in it.
pub(crate) fn matches(pattern: &str, path: &str) -> bool {
    let (anywhere, pattern) = simplify(pattern);
    let literal = |text: &str| !text.contains(['*', '?', '[', '{', '\\']);
    let below = |folder: &str, path: &str| {
        path.strip_prefix(folder)
            .is_some_and(|rest| rest.starts_with('/'))
    };
    let mut tails = std::iter::once(path).chain(
        path.match_indices('/')
            .filter(|_| anywhere)
            .map(|(at, _)| &path[at + 1..]),
    );
    match (pattern.strip_prefix('*'), pattern.strip_suffix("/**")) {
        _ if literal(pattern) => tails.any(|tail| tail == pattern || below(pattern, tail)),
        (_, Some(folder)) if literal(folder) => tails.any(|tail| below(folder, tail)),
        (Some(ending), _) if anywhere && literal(ending) && !ending.contains('/') => {
            super::paths::name(path).ends_with(ending)
        }
        _ => compile(pattern).is_ok_and(|glob| {
            let matcher = glob.compile_matcher();
            tails.any(|tail| {
                matcher.is_match(tail)
                    || tail
                        .match_indices('/')
                        .any(|(at, _)| matcher.is_match(&tail[..at]))
            })
        }),
    }
}

/// Whether any of the patterns [`matches`].
pub(crate) fn any<T: AsRef<str>>(patterns: &[T], path: &str) -> bool {
    patterns
        .iter()
        .any(|pattern| matches(pattern.as_ref(), path))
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
    fn a_pattern_that_would_match_nothing_in_silence_is_refused() {
        for pattern in ["[a", "!gen/**", r"src\**", r"src\a.py"] {
            assert!(check(pattern).is_err(), "{pattern}");
        }
    }
}
