//! Which tests a command picks. A green run takes back a red one only if it ran those tests too.

use serde::{Deserialize, Serialize};

use crate::base::digest;
use crate::project::kind;

const FILTER_FLAGS: [&str; 4] = ["-k", "-run", "-t", "--grep"];

/// Empty for the whole suite.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Selection {
    /// Files, single tests and Go's packages.
    paths: Vec<String>,
    /// Digests, since a command's words may hold anything.
    filters: Vec<String>,
}

impl Selection {
    pub(super) fn of(command: &str) -> Self {
        // What cannot be split picks nothing, which errs toward believing the agent.
        let words = shlex::split(command).unwrap_or_default();
        let is_go = words.windows(2).any(|pair| pair == ["go", "test"]);
        let mut selection = Self::default();
        for (at, word) in words.iter().enumerate() {
            let is_package = is_go && word.starts_with("./") && word != "./...";
            if FILTER_FLAGS.contains(&word.as_str()) {
                selection.filters.extend(words.get(at + 1).map(digest::of));
            } else if is_package || word.contains("::") || kind::is_named_as_test(word) {
                let path = word.trim_start_matches("./").trim_end_matches(['.', '/']);
                selection.paths.push(path.to_owned());
            }
        }
        selection
    }

    pub(super) fn is_all(&self) -> bool {
        self.paths.is_empty() && self.filters.is_empty()
    }

    /// Whether it has every test that `other` has.
    pub(super) fn includes(&self, other: &Self) -> bool {
        let has = |path: &String| self.paths.iter().any(|own| path.starts_with(own));
        let has_its_paths =
            self.paths.is_empty() || (!other.paths.is_empty() && other.paths.iter().all(has));
        has_its_paths && self.filters.iter().all(|it| other.filters.contains(it))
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
            ("pytest test_a.py", "pytest", false),
            ("pytest test_b.py", "pytest test_a.py", false),
            ("pytest test_a.py -k 'not x'", "pytest test_a.py", false),
            ("go test ./a/", "go test ./...", false),
        ] {
            let found = Selection::of(green).includes(&Selection::of(red));
            assert_eq!(found, is_included, "{green}, {red}");
        }
    }
}
