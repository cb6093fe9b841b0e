//! Which tests a command picks. A green run takes back a red one only if it ran those tests too.

use serde::{Deserialize, Serialize};

use crate::base::paths;
use crate::project::kind;

const FILTER_FLAGS: [&str; 4] = ["-k", "-run", "-t", "--grep"];

/// Empty for the whole suite.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Selection {
    /// Files, single tests and Go's packages.
    paths: Vec<String>,
    /// It picks by the tests' names. Which those are is not worked out.
    is_filtered: bool,
    /// Its filter leaves some out by name, as `-k "not slow"` does.
    leaves_out: bool,
}

impl Selection {
    pub(super) fn of(command: &str) -> Self {
        // What cannot be split picks nothing, which errs toward believing the agent.
        let words = shlex::split(command).unwrap_or_default();
        let is_go = words.windows(2).any(|pair| pair == ["go", "test"]);
        let mut selection = Self::default();
        for (at, word) in words.iter().enumerate() {
            let is_package = is_go && word.starts_with("./") && !word.starts_with("./...");
            if FILTER_FLAGS.contains(&word.as_str()) {
                selection.is_filtered = true;
                selection.leaves_out |= words.get(at + 1).is_some_and(|it| it.starts_with("not "));
            } else if is_package || word.contains("::") || kind::is_named_as_test(word) {
                let path = word.trim_start_matches("./").trim_end_matches(['.', '/']);
                selection.paths.push(path.to_owned());
            }
        }
        selection
    }

    pub(super) fn is_all(&self) -> bool {
        self.paths.is_empty() && !self.is_filtered
    }

    /// Whether all of its tests may be among those of `others`. What is in doubt is taken to be.
    pub(super) fn is_covered_by(&self, others: &[&Self]) -> bool {
        let picks_by_name = self.is_filtered || self.paths.iter().any(|it| it.contains("::"));
        let is_wide_enough = |other: &&&Self| {
            !other.is_filtered || (picks_by_name && (self.leaves_out || !other.leaves_out))
        };
        let wide: Vec<&&Self> = others.iter().filter(is_wide_enough).collect();
        let is_run = |path: &String| wide.iter().any(|other| other.has(path));
        wide.iter().any(|other| other.paths.is_empty())
            || (!self.paths.is_empty() && self.paths.iter().all(is_run))
    }

    /// Two runs may have started in different folders, so a file's name is enough.
    fn has(&self, path: &str) -> bool {
        let mut own = self.paths.iter();
        own.any(|own| path.starts_with(own) || paths::name(path).starts_with(paths::name(own)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrower_or_another_run_does_not_include_the_red_one() {
        for (green, red, is_included) in [
            ("pytest", "pytest test_a.py -k x", true),
            ("pytest test_a.py", "pytest test_a.py::test_x", true),
            ("pytest test_a.py -k x", "pytest -q test_a.py -k x", true),
            ("go test ./a/...", "go test ./a/b/", true),
            (
                "cd tests && pytest test_a.py",
                "pytest tests/test_a.py",
                true,
            ),
            ("pytest test_a.py -k x", "pytest test_a.py::test_x", true),
            ("go test -run 'A|B'", "go test -run A", true),
            ("go test $(go list ./...)", "go test ./...", true),
            ("pytest test_a.py", "pytest", false),
            ("pytest test_b.py", "pytest test_a.py", false),
            ("pytest test_a.py -k 'not x'", "pytest test_a.py", false),
            ("go test ./a/", "go test ./...", false),
        ] {
            let found = Selection::of(red).is_covered_by(&[&Selection::of(green)]);
            assert_eq!(found, is_included, "{green}, {red}");
        }
    }

    #[test]
    fn several_green_runs_cover_a_red_one_together() {
        let [one, other] = ["pytest test_a.py", "pytest test_b.py"].map(Selection::of);
        let red = Selection::of("pytest test_a.py test_b.py");
        assert!(red.is_covered_by(&[&one, &other]));
        assert!(!red.is_covered_by(&[&one]));
    }
}
