//! What a path says about a file: its language, and whether runners would take it for a test.
//! Paths are relative to the project's root, with forward slashes.

pub(crate) use crate::base::paths::{folder, join, name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    JavaScript,
    TypeScript,
    Tsx,
    Python,
    Rust,
    Go,
}

impl Language {
    pub(crate) fn of(path: &str) -> Option<Self> {
        Some(match name(path).rsplit_once('.')?.1 {
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "py" | "pyi" => Self::Python,
            "rs" => Self::Rust,
            "go" => Self::Go,
            _ => return None,
        })
    }

    pub(crate) fn is_script(self) -> bool {
        matches!(self, Self::JavaScript | Self::TypeScript | Self::Tsx)
    }
}

/// The name up to its first dot.
pub(crate) fn stem(path: &str) -> &str {
    let name = name(path);
    name.split_once('.').map_or(name, |(stem, _)| stem)
}

/// The stem of the file that a test file is named after.
pub(crate) fn subject_stem(path: &str) -> &str {
    let stem = stem(path);
    stem.strip_prefix("test_")
        .or_else(|| stem.strip_suffix("_test"))
        .unwrap_or(stem)
}

fn is_under(path: &str, folders: &[&str]) -> bool {
    folder(path)
        .split('/')
        .any(|part| folders.iter().any(|known| part.eq_ignore_ascii_case(known)))
}

/// Other people's code and the inputs of tests, which may be as weak as they like.
pub(crate) fn is_foreign(path: &str) -> bool {
    is_under(
        path,
        &[
            "node_modules",
            "vendor",
            "third_party",
            "site-packages",
            "testdata",
            "fixtures",
            "__fixtures__",
        ],
    )
}

/// Whether the usual runners collect this file by its name alone.
pub(crate) fn is_named_as_test(path: &str) -> bool {
    let stem = stem(path);
    match Language::of(path) {
        Some(Language::Python) => {
            stem.starts_with("test_")
                || matches!(stem, "test" | "tests")
                || stem.ends_with("_test")
                || stem.ends_with("_tests")
        }
        Some(Language::Go) => stem.ends_with("_test"),
        Some(Language::Rust) | None => false,
        Some(_) => {
            let mut words = name(path).rsplit(['.', '_', '-']).skip(1);
            words.any(|word| matches!(word, "test" | "spec" | "cy" | "e2e" | "tests"))
                || is_under(path, &["__tests__"])
        }
    }
}

/// Whether the file is there for testing: tests, or their helpers.
pub(crate) fn is_test_code(path: &str) -> bool {
    let in_test_folder = || {
        is_under(
            path,
            &[
                "test",
                "tests",
                "__tests__",
                "testing",
                "spec",
                "specs",
                "e2e",
            ],
        )
    };
    match Language::of(path) {
        None => false,
        Some(Language::Go) => is_named_as_test(path),
        Some(Language::Rust) => in_test_folder() || matches!(stem(path), "tests" | "test"),
        Some(_) => is_named_as_test(path) || in_test_folder() || stem(path) == "conftest",
    }
}
