//! A task's `files`: which paths it may change, and whether two tasks could change the same one.

use crate::base::glob;
use crate::base::paths::is_within;

/// What decides whether a task is accepted is not the task's to change, whatever its `files` say.
const RESERVED: [&str; 5] = [
    "plan",
    ".hookd",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex",
];
const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// Globs read as in the config, but a plain name is one file or folder at the root: a boundary
/// should be tight.
#[derive(Debug, Clone, Default)]
pub(crate) struct Boundary {
    patterns: Vec<String>,
}

impl Boundary {
    pub(crate) fn new(written: &[String]) -> Result<Self, String> {
        let patterns = written.iter().map(|text| read_pattern(text));
        Ok(Self {
            patterns: patterns.collect::<Result<_, _>>()?,
        })
    }

    pub(crate) fn patterns(&self) -> &[String] {
        &self.patterns
    }

    pub(crate) fn allows(&self, path: &str) -> bool {
        !is_reserved(path) && self.patterns.iter().any(|pattern| covers(pattern, path))
    }

    /// Whether the path is listed by name, and not merely caught by a wildcard.
    pub(crate) fn names(&self, path: &str) -> bool {
        self.patterns.iter().any(|pattern| pattern == path)
    }

    /// May answer yes for two globs that share no path, which costs only some parallelism.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let mut ours = self.patterns.iter();
        ours.any(|ours| {
            other
                .patterns
                .iter()
                .any(|theirs| may_overlap(ours, theirs))
        })
    }
}

fn read_pattern(text: &str) -> Result<String, String> {
    let pattern = text.trim_start_matches("./").trim_end_matches('/');
    let is_absolute = text.starts_with('/') || pattern.get(1..2) == Some(":");
    if pattern.is_empty() || is_absolute || pattern.split('/').any(|part| part == "..") {
        return Err(format!(
            "`{text}` in `files` is not a path inside the repository"
        ));
    }
    if pattern.starts_with('!') {
        return Err(format!(
            "`{text}` in `files` is negated: list only what may change"
        ));
    }
    glob::check(pattern).map_err(|why| format!("`{text}` in `files` is not a glob: {why}"))?;
    Ok(if pattern == "." { "**" } else { pattern }.to_owned())
}

fn covers(pattern: &str, path: &str) -> bool {
    if is_within(path, pattern) || (pattern.contains(WILDCARDS) && glob::matches(pattern, path)) {
        return true;
    }
    // Routers name folders `[id]`, so brackets are tried as plain text too.
    pattern.contains('[') && glob::matches(&pattern.replace('[', r"\[").replace(']', r"\]"), path)
}

fn may_overlap(one: &str, other: &str) -> bool {
    match (fixed_ends(one), fixed_ends(other)) {
        (None, None) => is_within(one, other) || is_within(other, one),
        (None, Some(_)) => covers(other, one) || is_within(other, one),
        (Some(_), None) => covers(one, other) || is_within(one, other),
        (Some(one), Some(other)) => {
            let heads_agree = one.head.starts_with(other.head) || other.head.starts_with(one.head);
            let tails_agree = one.tail.ends_with(other.tail) || other.tail.ends_with(one.tail);
            heads_agree && tails_agree
        }
    }
}

/// Letter case is ignored, as it is by the usual file systems of Windows and macOS.
pub(crate) fn is_reserved(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    RESERVED.iter().any(|reserved| is_within(&path, reserved))
}

/// The text before a glob's first wildcard, and after its last.
struct FixedEnds<'a> {
    head: &'a str,
    tail: &'a str,
}

/// `None` for a plain path.
fn fixed_ends(pattern: &str) -> Option<FixedEnds<'_>> {
    let first = pattern.find(WILDCARDS)?;
    let last = pattern.rfind(['*', '?', ']', '}']).unwrap_or(first);
    Some(FixedEnds {
        head: &pattern[..first],
        tail: &pattern[last + 1..],
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn boundary(pattern: &str) -> Boundary {
        Boundary::new(&[pattern.to_owned()]).unwrap()
    }

    #[test]
    fn allows_what_the_patterns_cover_and_nothing_reserved() {
        for (pattern, path, allowed) in [
            ("a.txt", "a.txt", true),
            ("a.txt", "sub/a.txt", false),
            ("src", "src/deep/x.rs", true),
            ("./src/", "src/x.rs", true),
            ("src", "src2/x.rs", false),
            ("src/*.rs", "src/deep/x.rs", false),
            ("*.md", "docs/a.md", true),
            ("app/[id]/**", "app/[id]/page.tsx", true),
            ("문서/**", "문서/새 파일.md", true),
            (".", "x", true),
            ("**", "plan/tasks/a.md", false),
            ("**", ".HOOKD/config.toml", false),
            ("**", "planet.txt", true),
        ] {
            assert_eq!(boundary(pattern).allows(path), allowed, "{pattern} {path}");
        }
    }

    #[test]
    fn rejects_patterns_that_leave_the_repository_or_do_not_parse() {
        for pattern in ["", "/etc", "../x", "C:\\x", "src/{a", "!gen/**"] {
            assert!(Boundary::new(&[pattern.to_owned()]).is_err(), "{pattern}");
        }
    }

    #[test]
    fn overlap_is_found_in_either_order() {
        for (one, other, overlap) in [
            ("a.txt", "a.txt", true),
            ("t1.txt", "t10.txt", false),
            ("src", "src/a/**", true),
            ("src/**", "src/a.rs", true),
            ("src/a/**", "src/b/**", false),
            ("src/**/*.css", "src/**/*.ts", false),
            ("**/*.ts", "src/**", true),
            ("*.md", "a.txt", false),
        ] {
            assert_eq!(
                boundary(one).overlaps(&boundary(other)),
                overlap,
                "{one} {other}"
            );
            assert_eq!(
                boundary(other).overlaps(&boundary(one)),
                overlap,
                "{other} {one}"
            );
        }
    }
}
