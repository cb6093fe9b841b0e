//! What a file is for, as far as its name tells.

use crate::base::paths;

/// Whether a file holds a program's code, in a language that has tests.
pub(crate) fn is_code(path: &str) -> bool {
    const ENDINGS: &str = "js jsx mjs cjs ts tsx mts cts vue svelte astro py rs go java kt scala \
                           cs fs swift m mm c h cc cpp cxx hpp rb php ex exs erl hs ml clj dart \
                           lua zig jl r pl sh bash ps1";
    let ending = paths::extension(path);
    ENDINGS.split(' ').any(|known| known == ending)
}

/// Whether a file is a test, or there for tests.
pub(crate) fn is_test(path: &str) -> bool {
    const FOLDERS: [&str; 7] = [
        "test",
        "tests",
        "__tests__",
        "spec",
        "e2e",
        "testdata",
        "__snapshots__",
    ];
    let stem = paths::name(path)
        .rsplit_once('.')
        .map_or("", |(stem, _)| stem);
    let mut words = stem.split(['.', '_', '-']);
    words.any(|word| ["test", "tests", "spec", "conftest", "cy"].contains(&word))
        || stem.ends_with("Test")
        || stem.ends_with("Tests")
        || paths::folder(path)
            .split('/')
            .any(|folder| FOLDERS.contains(&folder))
}

/// Whether a path lies in samples or in other people's code, whose manifests are not the project's.
pub(crate) fn is_aside(path: &str) -> bool {
    const FOLDERS: &str = "example examples samples fixtures __fixtures__ testdata test tests \
                           template templates vendor third_party node_modules docs fuzz";
    paths::folder(path)
        .split('/')
        .any(|part| part.starts_with('.') || FOLDERS.split(' ').any(|aside| aside == part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_known_by_name_or_folder() {
        for path in [
            "test_a.py",
            "a_test.go",
            "src/a.spec.ts",
            "tests/helper.rs",
            "src/CartTest.java",
            "app/tests.py",
        ] {
            assert!(is_test(path), "{path}");
            assert!(is_code(path), "{path}");
        }
        for path in ["src/latest.ts", "contest.py", "src/testing_ground/a.go"] {
            assert!(!is_test(path), "{path}");
        }
    }
}
