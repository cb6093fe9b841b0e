//! Notices a test that may fail because the behaviour changed on purpose. hookd cannot know the
//! purpose, so such a failure still holds the agent: it only changes what the agent is told to do.

use std::collections::HashSet;

use once_cell::sync::Lazy;
use regex::Regex;

use crate::base::paths;
use crate::base::text::pattern;
use crate::project::kind::is_for_tests;

static LITERAL: Lazy<Regex> = Lazy::new(|| {
    pattern(r#""([^"\n]{2,80})"|'([^'\n]{2,80})'|`([^`\n]{2,80})`|\b(\d{2,}(?:\.\d+)?)\b"#)
});
static NAME: Lazy<Regex> = Lazy::new(|| pattern(r"\b([A-Za-z_]\w{2,})\b"));
static PLACE: Lazy<Regex> =
    Lazy::new(|| pattern(r"\S+\.\w+:\d+(?::\d+)?|line \d+|(?m)^[\s>]*\d+ ?\|"));
static SNAPSHOT: Lazy<Regex> = Lazy::new(|| {
    pattern(r"(?i)snapshot.*(?:mismatch|failed|did not match)|toMatch\w*Snapshot|golden file")
});
static NO_SUCH_NAME: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r"cannot import name|has no attribute|is not a function|is not defined|does not provide an export|undefined: ",
    )
});

/// What a piece of work did to the source, as far as a failing test can show it.
#[derive(Debug, Default)]
pub(crate) struct Rewrite {
    tests: Vec<String>,
    literals: Swap,
    names: Swap,
}

#[derive(Debug, Default)]
struct Swap {
    old: HashSet<String>,
    new: HashSet<String>,
}

impl Rewrite {
    /// Adds one changed file. Its text is empty where it did not exist.
    pub(crate) fn add(&mut self, path: &str, old: &str, new: &str) {
        if is_for_tests(path) {
            self.tests.push(paths::name(path).to_owned());
            return;
        }
        for (swap, shape) in [(&mut self.literals, &LITERAL), (&mut self.names, &NAME)] {
            swap.old.extend(tokens(shape, old));
            swap.new.extend(tokens(shape, new));
        }
    }

    /// Why the test with this name and detail may be stale: it is untouched, and asks for just what
    /// the work replaced.
    pub(crate) fn outdates(&self, name: &str, detail: &str) -> Option<String> {
        if self.names.old.is_empty()
            || self
                .tests
                .iter()
                .any(|test| name.contains(test) || detail.contains(test))
        {
            return None;
        }
        let said = PLACE.replace_all(detail, "");
        let literals: Vec<String> = tokens(&LITERAL, &said).collect();
        let old = literals.iter().find(|literal| self.literals.lost(literal));
        let new = literals
            .iter()
            .find(|literal| self.literals.gained(literal));
        if let (Some(old), Some(new)) = (old, new) {
            return Some(format!(
                "it expects `{old}`, which this work changed to `{new}`"
            ));
        }
        let mut missing = said
            .lines()
            .filter(|line| NO_SUCH_NAME.is_match(line))
            .flat_map(|line| tokens(&NAME, line));
        match missing.find(|name| self.names.lost(name)) {
            Some(name) => Some(format!("it uses `{name}`, which this work removed")),
            None => SNAPSHOT
                .is_match(&said)
                .then(|| "it compares with a snapshot from before this work".to_owned()),
        }
    }
}

impl Swap {
    fn lost(&self, token: &str) -> bool {
        self.old.contains(token) && !self.new.contains(token)
    }

    fn gained(&self, token: &str) -> bool {
        self.new.contains(token) && !self.old.contains(token)
    }
}

fn tokens<'a>(shape: &'a Regex, text: &'a str) -> impl Iterator<Item = String> + 'a {
    shape
        .captures_iter(text)
        .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str().to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_suspect_only_when_it_asks_for_what_was_replaced() {
        let mut rewrite = Rewrite::default();
        rewrite.add(
            "app.py",
            "def greet(): return 'Hello'\nLIMIT = 10",
            "def welcome(): return 'Welcome'\nLIMIT = 25",
        );
        rewrite.add("tests/test_new.py", "", "def test_it(): ...");
        for (name, detail, is_suspect) in [
            (
                "tests/test_a.py::test_it",
                "E  assert 'Welcome' == 'Hello'",
                true,
            ),
            ("tests/test_a.py::test_it", "E  assert 25 == 10", true),
            (
                "tests/test_a.py",
                "ImportError: cannot import name 'greet' from 'app'",
                true,
            ),
            (
                "a.test.js > page",
                "Error: Snapshot `page 1` mismatched",
                true,
            ),
            (
                "tests/test_a.py::test_it",
                "E  assert None == 'Hello'",
                false,
            ),
            (
                "tests/test_a.py::test_it",
                "E  assert 25 == 3\ntests/test_a.py:10: AssertionError",
                false,
            ),
            (
                "tests/test_new.py::test_it",
                "E  assert 'Welcome' == 'Hello'",
                false,
            ),
        ] {
            assert_eq!(
                rewrite.outdates(name, detail).is_some(),
                is_suspect,
                "{detail}"
            );
        }
    }
}
