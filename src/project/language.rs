//! The one table of programming languages: their extensions, comments and ways of naming tests.
//! A file in a language that is not listed has none, and is never taken for another.

use crate::base::{glob, paths};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Language {
    TypeScript,
    JavaScript,
    Vue,
    Svelte,
    Astro,
    Python,
    Rust,
    Go,
    Shell,
    PowerShell,
    Ruby,
    Php,
    Perl,
    Lua,
    C,
    Cpp,
    ObjectiveC,
    Swift,
    Zig,
    Java,
    Kotlin,
    Scala,
    Clojure,
    CSharp,
    FSharp,
    Dart,
    Elixir,
    Erlang,
    Haskell,
    OCaml,
    Julia,
    R,
    Terraform,
}

/// How a language marks its comments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CommentMarks {
    /// What starts a comment that runs to the end of its line.
    pub line: &'static [&'static str],
    /// What opens and what closes a comment of any length.
    pub block: &'static [[&'static str; 2]],
}

struct Row {
    language: Language,
    name: &'static str,
    /// In lower case, the most usual first.
    extensions: &'static [&'static str],
    comments: CommentMarks,
    /// Wildcards for the name of a test file, less its extension.
    test_names: &'static [&'static str],
}

const fn marks(line: &'static [&str], block: &'static [[&str; 2]]) -> CommentMarks {
    CommentMarks { line, block }
}

const SLASHES: CommentMarks = marks(&["//"], &[["/*", "*/"]]);
const HASH: CommentMarks = marks(&["#"], &[]);
const SLASHES_OR_HASH: CommentMarks = marks(&["//", "#"], &[["/*", "*/"]]);
const COMPONENT: CommentMarks = marks(&["//"], &[["/*", "*/"], ["<!--", "-->"]]);

#[rustfmt::skip]
const SCRIPT_TESTS: &[&str] = &[
    "test", "tests", "spec", "test[._-]*", "*[._-]test", "*[._-]tests", "*[._-]test[._-]*",
    "*[._-]spec", "*[._-]spec[._-]*", "*.cy", "*[._-]e2e", "*.e2e[._-]*",
];
const PYTHON_TESTS: &[&str] = &["test", "tests", "test_*", "*_test", "*_tests"];
const CLASS_TESTS: &[&str] = &["*Test", "*Tests", "Test[A-Z]*", "*TestCase", "*[a-z]IT"];
/// Where `Spec` names a test. In Java it more often names a specification.
const CLASS_SPECS: &[&str] = &[
    "*Test",
    "*Tests",
    "Test[A-Z]*",
    "*Spec",
    "*Suite",
    "*[a-z]IT",
];
const C_TESTS: &[&str] = &[
    "test[_-]*",
    "*[._-]test",
    "*_tests",
    "*_unittest",
    "*Test",
    "*Tests",
];

const fn row(
    language: Language,
    name: &'static str,
    extensions: &'static [&str],
    comments: CommentMarks,
    test_names: &'static [&str],
) -> Row {
    Row {
        language,
        name,
        extensions,
        comments,
        test_names,
    }
}

/// In the order of [`Language`].
#[rustfmt::skip]
static TABLE: [Row; 33] = {
    use Language as L;
    [
        row(L::TypeScript, "TypeScript", &["ts", "tsx", "mts", "cts"], SLASHES, SCRIPT_TESTS),
        row(L::JavaScript, "JavaScript", &["js", "jsx", "mjs", "cjs"], SLASHES, SCRIPT_TESTS),
        row(L::Vue, "Vue", &["vue"], COMPONENT, &["*.test", "*.spec"]),
        row(L::Svelte, "Svelte", &["svelte"], COMPONENT, &["*.test", "*.spec"]),
        row(L::Astro, "Astro", &["astro"], COMPONENT, &["*.test", "*.spec"]),
        row(L::Python, "Python", &["py", "pyi", "ipynb"], HASH, PYTHON_TESTS),
        row(L::Rust, "Rust", &["rs"], SLASHES, &["test", "tests", "*_test", "*_tests"]),
        row(L::Go, "Go", &["go"], SLASHES, &["*_test"]),
        row(L::Shell, "Shell", &["sh", "bash", "bats"], HASH, &["test[_-]*", "*[._-]test"]),
        row(L::PowerShell, "PowerShell", &["ps1", "psm1"], marks(&["#"], &[["<#", "#>"]]),
            &["*.Tests"]),
        row(L::Ruby, "Ruby", &["rb", "rake"], marks(&["#"], &[["=begin", "=end"]]),
            &["*_spec", "*_test", "test_*"]),
        row(L::Php, "PHP", &["php"], SLASHES_OR_HASH, &["*Test", "*Cest", "*Spec"]),
        row(L::Perl, "Perl", &["pl", "pm"], HASH, &["test[_-]*"]),
        row(L::Lua, "Lua", &["lua"], marks(&["--"], &[["--[[", "]]"]]),
            &["*_spec", "*_test", "test_*"]),
        row(L::C, "C", &["c", "h"], SLASHES, C_TESTS),
        row(L::Cpp, "C++", &["cpp", "cc", "cxx", "hpp", "hh", "hxx"], SLASHES, C_TESTS),
        row(L::ObjectiveC, "Objective-C", &["m", "mm"], SLASHES, &["*Test", "*Tests"]),
        row(L::Swift, "Swift", &["swift"], SLASHES, &["*Test", "*Tests", "*Spec"]),
        row(L::Zig, "Zig", &["zig"], marks(&["//"], &[]), &["test", "tests", "*_test"]),
        row(L::Java, "Java", &["java"], SLASHES, CLASS_TESTS),
        row(L::Kotlin, "Kotlin", &["kt"], SLASHES, CLASS_SPECS),
        row(L::Scala, "Scala", &["scala"], SLASHES, CLASS_SPECS),
        row(L::Clojure, "Clojure", &["clj", "cljs", "cljc"], marks(&[";"], &[]), &["*_test"]),
        row(L::CSharp, "C#", &["cs"], SLASHES, &["*Test", "*Tests", "*Specs"]),
        row(L::FSharp, "F#", &["fs"], marks(&["//"], &[["(*", "*)"]]), &["*Test", "*Tests"]),
        row(L::Dart, "Dart", &["dart"], SLASHES, &["*_test"]),
        row(L::Elixir, "Elixir", &["ex", "exs"], HASH, &["*_test"]),
        row(L::Erlang, "Erlang", &["erl"], marks(&["%"], &[]), &["*_tests", "*_SUITE"]),
        row(L::Haskell, "Haskell", &["hs"], marks(&["--"], &[["{-", "-}"]]), &["*Spec", "*Test"]),
        row(L::OCaml, "OCaml", &["ml", "mli"], marks(&[], &[["(*", "*)"]]), &["test_*", "*_test"]),
        row(L::Julia, "Julia", &["jl"], marks(&["#"], &[["#=", "=#"]]), &["runtests", "test_*"]),
        row(L::R, "R", &["r"], HASH, &["test[_-]*"]),
        row(L::Terraform, "Terraform", &["tf"], SLASHES_OR_HASH, &[]),
    ]
};

impl Language {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        TABLE.iter().map(|row| row.language)
    }

    /// The language that a file's extension stands for, in any letter case.
    pub(crate) fn from_path(path: &str) -> Option<Self> {
        let (_, extension) = paths::name(path).rsplit_once('.')?;
        Self::all().find(|language| {
            let mut known = language.extensions().iter();
            known.any(|known| known.eq_ignore_ascii_case(extension))
        })
    }

    /// As people write it.
    pub(crate) fn name(self) -> &'static str {
        self.row().name
    }

    /// Without the dot, the most usual first.
    pub(crate) fn extensions(self) -> &'static [&'static str] {
        self.row().extensions
    }

    pub(crate) fn comment_marks(self) -> CommentMarks {
        self.row().comments
    }

    /// Whether tests are written in it. Terraform only describes.
    pub(crate) fn has_tests(self) -> bool {
        !self.row().test_names.is_empty()
    }

    /// Whether the language's usual runners take a file for a test, by its name alone.
    pub(crate) fn names_a_test(self, path: &str) -> bool {
        let name = paths::name(path);
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let mut patterns = self.row().test_names.iter();
        patterns.any(|pattern| glob::wildcard_matches(pattern, stem))
    }

    /// Where the tests begin that a source file keeps beside its code: at the start of the line
    /// that first marks one.
    pub(crate) fn inline_tests_start(self, text: &str) -> Option<usize> {
        let marks: &[&str] = match self {
            Self::Rust => &[
                "cfg(test)",
                "cfg(all(test",
                "#[test",
                "::test]",
                "::test(",
                "#[rstest",
            ],
            Self::JavaScript | Self::TypeScript => &["import.meta.vitest"],
            _ => &[],
        };
        let first = marks.iter().filter_map(|mark| text.find(mark)).min()?;
        Some(text[..first].rfind('\n').map_or(0, |end| end + 1))
    }

    fn row(self) -> &'static Row {
        &TABLE[self as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_has_its_own_row_and_extensions() {
        for (index, language) in Language::all().enumerate() {
            assert_eq!(language as usize, index, "{language:?}");
            for extension in language.extensions() {
                let found = Language::from_path(&format!("src/a.{extension}"));
                assert_eq!(found, Some(language), "{extension}");
            }
        }
    }

    #[test]
    fn an_unknown_language_is_no_other() {
        for path in ["a.test.nim", "Makefile", "js", "a.js/README", "a.json"] {
            assert_eq!(Language::from_path(path), None, "{path}");
        }
        assert_eq!(Language::from_path("plot.R"), Some(Language::R));
    }

    #[test]
    fn each_language_names_its_tests_in_its_own_way() {
        for (test, other) in [
            ("test_a.py", "contest.py"),
            ("a_test.go", "test_a.go"),
            ("src/a.spec.ts", "src/latest.ts"),
            ("a.e2e-spec.ts", "inspect.ts"),
            ("src/a/tests.rs", "src/test_first.rs"),
            ("CartTest.java", "Testament.java"),
            ("CartIT.java", "KeySpec.java"),
            ("CartSpec.kt", "Latest.kt"),
            ("CartTests.cs", "cart.test.cs"),
            ("cart_spec.rb", "spec.rb"),
            ("CartTest.php", "test.php"),
            ("cart_unittest.cc", "attest.cc"),
        ] {
            let language = Language::from_path(test).unwrap();
            assert!(language.names_a_test(test), "{test}");
            assert!(!language.names_a_test(other), "{other}");
        }
    }

    #[test]
    fn inline_tests_begin_with_their_line() {
        let text = "fn a() {}\n\n#[cfg(test)]\nmod tests {}\n";
        assert_eq!(Language::Rust.inline_tests_start(text), Some(11));
        assert_eq!(Language::Java.inline_tests_start(text), None);
    }
}
