//! What a file or folder is for, as far as its name tells. Nothing here reads the disk, so every
//! answer is cheap. Paths are relative to the project's root, with forward slashes.

use super::generated::has_generated_name;
use super::language::Language;
use crate::base::paths;
use crate::secret::{self, Holds};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    Source,
    /// The usual runners collect it by its name.
    Test,
    /// Code that is there for the tests: helpers, set-up, and tests that only their folder marks.
    TestSupport,
    /// What tests read or compare with. It may be as broken as they like.
    Fixture,
    Docs,
    /// Its name is one that tools give. Whether a tool did write it is for
    /// [`is_generated`](super::generated::is_generated) to say.
    Generated,
    /// Other people's code, installed or copied in.
    Vendored,
    BuildOutput,
    /// Configs, data, assets, and code in an unknown language.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FolderKind {
    /// A package manager fills it.
    Dependencies,
    /// A tool keeps its notes there, and nothing else reads them.
    Cache,
    /// A build fills it.
    Output,
    /// Builds usually fill it, but its name is a common word, which source folders have too.
    LikelyOutput,
    /// Other people's code that is kept in the repository.
    Vendored,
    Fixtures,
    Tests,
    /// It holds tests, or else a package of that name.
    LikelyTests,
    Samples,
    Docs,
}

#[rustfmt::skip]
const FOLDERS: [(FolderKind, &[&str]); 10] = [
    (FolderKind::Dependencies, &[
        "node_modules", "bower_components", "jspm_packages", ".pnpm-store", ".venv", "venv",
        "site-packages", "__pypackages__", ".eggs", ".tox", ".nox", ".terraform",
    ]),
    (FolderKind::Cache, &[
        "__pycache__", ".cache", ".turbo", ".parcel-cache", ".vite", ".gradle", ".pytest_cache",
        ".mypy_cache", ".ruff_cache", ".nyc_output", ".sass-cache", ".phpunit.cache", ".zig-cache",
    ]),
    (FolderKind::Output, &[
        ".next", ".nuxt", ".output", ".svelte-kit", ".astro", ".angular", ".docusaurus",
        ".dart_tool", ".stack-work", ".tmp", "_build", "dist-newstyle", "zig-out", "htmlcov",
        "test-results", "playwright-report", "storybook-static",
    ]),
    (FolderKind::LikelyOutput, &[
        "dist", "build", "out", "target", "obj", "coverage", "tmp", "temp",
    ]),
    (FolderKind::Vendored, &[
        "vendor", "_vendor", "vendored", "third_party", "third-party", "thirdparty", ".yarn",
    ]),
    (FolderKind::Fixtures, &[
        "fixtures", "__fixtures__", "testdata", "test_data", "test-data", "test-fixtures",
        "test_fixtures", "__snapshots__",
    ]),
    (FolderKind::Tests, &["test", "tests", "__tests__"]),
    (FolderKind::LikelyTests, &["testing", "spec", "specs", "e2e", "__mocks__"]),
    (FolderKind::Samples, &["example", "examples", "samples", "template", "templates", "fuzz"]),
    (FolderKind::Docs, &["docs"]),
];

const DOC_EXTENSIONS: [&str; 6] = ["md", "mdx", "markdown", "rst", "adoc", "asciidoc"];
/// In any letter case, bare or with `.txt`.
const DOC_NAMES: [&str; 6] = [
    "readme",
    "license",
    "licence",
    "changelog",
    "authors",
    "notice",
];

#[rustfmt::skip]
const TEMPORARY_EXTENSIONS: [&str; 18] = [
    "log", "tmp", "temp", "bak", "orig", "rej", "swp", "swo", "pyc", "pyo", "o", "obj", "class",
    "pid", "profraw", "tsbuildinfo", "eslintcache", "coverage",
];
const TEMPORARY_NAMES: [&str; 3] = ["nohup.out", "Thumbs.db", ".DS_Store"];

impl FolderKind {
    /// What a folder of this name is for, wherever it lies.
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        for (kind, names) in FOLDERS {
            // Tools spell their folders in one way, and people theirs as the language likes.
            let is_match = if kind.is_disposable() {
                names.contains(&name)
            } else {
                names.iter().any(|known| known.eq_ignore_ascii_case(name))
            };
            if is_match {
                return Some(kind);
            }
        }
        if name.ends_with(".egg-info") {
            return Some(Self::Output);
        }
        // .NET has a project of tests beside each project.
        let is_test_project = [".Tests", ".Test", ".UnitTests", ".IntegrationTests"]
            .iter()
            .any(|suffix| name.ends_with(suffix));
        is_test_project.then_some(Self::LikelyTests)
    }

    /// Whether a build or an install would fill it again.
    pub(crate) fn is_disposable(self) -> bool {
        matches!(
            self,
            Self::Dependencies | Self::Cache | Self::Output | Self::LikelyOutput
        )
    }
}

/// The kinds of the folders on a folder's path, itself included, from the top.
pub(crate) fn folder_kinds(folder: &str) -> impl Iterator<Item = FolderKind> {
    // Above an absolute path's project, `src` is just where somebody keeps their projects.
    let is_relative = !folder.starts_with(['/', '~', '$']) && !folder.contains(':');
    let mut is_in_source = false;
    folder.split('/').filter_map(move |name| {
        is_in_source |= is_relative && name == "src";
        let kind = FolderKind::from_name(name)?;
        if kind == FolderKind::LikelyOutput && is_in_source {
            return None;
        }
        Some(kind)
    })
}

fn lies_in(path: &str, kinds: &[FolderKind]) -> bool {
    folder_kinds(paths::folder(path)).any(|kind| kinds.contains(&kind))
}

impl FileKind {
    pub(crate) fn from_path(path: &str) -> Self {
        use FolderKind as In;
        if lies_in(path, &[In::Dependencies, In::Vendored]) {
            return Self::Vendored;
        }
        if lies_in(path, &[In::Cache, In::Output]) {
            return Self::BuildOutput;
        }
        if lies_in(path, &[In::Fixtures]) {
            return Self::Fixture;
        }
        if is_named_as_test(path) {
            return Self::Test;
        }
        if is_code(path) {
            let is_in_tests = lies_in(path, &[In::Tests, In::LikelyTests]);
            if is_in_tests || paths::name(path) == "conftest.py" {
                return Self::TestSupport;
            }
        } else if lies_in(path, &[In::Tests]) || paths::extension(path) == "snap" {
            return Self::Fixture;
        }
        if lies_in(path, &[In::LikelyOutput]) {
            Self::BuildOutput
        } else if has_generated_name(path) {
            Self::Generated
        } else if Language::from_path(path).is_some() {
            Self::Source
        } else if is_named_as_docs(path) {
            Self::Docs
        } else {
            Self::Other
        }
    }
}

fn is_named_as_docs(path: &str) -> bool {
    let name = paths::name(path).to_ascii_lowercase();
    let bare = name.strip_suffix(".txt").unwrap_or(&name);
    DOC_NAMES.contains(&bare) || DOC_EXTENSIONS.contains(&paths::extension(path).as_str())
}

/// Whether a file holds a program's code, in a language that has tests, wherever it lies.
pub(crate) fn is_code(path: &str) -> bool {
    Language::from_path(path).is_some_and(Language::has_tests)
}

/// Whether the usual runners collect this file by its name alone.
pub(crate) fn is_named_as_test(path: &str) -> bool {
    let Some(language) = Language::from_path(path) else {
        return false;
    };
    let is_script = matches!(language, Language::JavaScript | Language::TypeScript);
    let is_in_jest_folder = is_script && path.split('/').any(|folder| folder == "__tests__");
    is_in_jest_folder || language.names_a_test(path) || path.ends_with(".bats")
}

/// Whether a file is a test, or code that helps tests.
pub(crate) fn is_test_code(path: &str) -> bool {
    matches!(
        FileKind::from_path(path),
        FileKind::Test | FileKind::TestSupport
    )
}

/// Whether a file is there for the tests, as code or as data.
pub(crate) fn is_for_tests(path: &str) -> bool {
    matches!(
        FileKind::from_path(path),
        FileKind::Test | FileKind::TestSupport | FileKind::Fixture
    )
}

/// Whether a package manager put the file there.
pub(crate) fn is_installed(path: &str) -> bool {
    lies_in(path, &[FolderKind::Dependencies])
}

/// Whether a file is other people's code or a test's input, which says nothing about this project
/// and is not held to its standards.
pub(crate) fn is_foreign(path: &str) -> bool {
    use FolderKind as In;
    lies_in(path, &[In::Dependencies, In::Vendored, In::Fixtures])
}

/// Whether a file lies apart from the product: it is [foreign](is_foreign), or among tests,
/// samples or docs, or in a dot folder. A manifest there is not one of the project's own.
pub(crate) fn is_peripheral(path: &str) -> bool {
    use FolderKind as In;
    let mut folders = paths::folder(path).split('/');
    folders.any(|name| name.starts_with('.'))
        || is_foreign(path)
        || lies_in(path, &[In::Tests, In::Samples, In::Docs])
}

/// Whether a folder is, or lies in, build output or installed dependencies. A bare name will do.
pub(crate) fn is_disposable_folder(folder: &str) -> bool {
    folder_kinds(folder).any(FolderKind::is_disposable)
}

/// Whether a file is safe to delete: build output, an installed dependency or a temporary file.
/// Vendored and generated files are not, since what made them may be gone.
pub(crate) fn is_disposable(path: &str) -> bool {
    let is_temporary = TEMPORARY_EXTENSIONS.contains(&paths::extension(path).as_str())
        || TEMPORARY_NAMES.contains(&paths::name(path))
        || path.ends_with('~');
    // `.env.bak` may be the only copy there is.
    let holds_credentials = || secret::holds(path.as_ref()) == Holds::Credentials;
    is_disposable_folder(paths::folder(path)) || (is_temporary && !holds_credentials())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_known_by_its_name_and_its_folders() {
        use FileKind as K;
        for (path, kind) in [
            ("src/latest.ts", K::Source),
            ("src/check/test_first.rs", K::Source),
            ("src/testing_ground/a.go", K::Source),
            ("src/build/plan.py", K::Source),
            ("src/generated_ids.py", K::Source),
            ("main.tf", K::Source),
            ("app/tests.py", K::Test),
            ("src/__tests__/cart.ts", K::Test),
            ("scripts/build/a.test.js", K::Test),
            ("src/test/java/CartTest.java", K::Test),
            ("tests/helper.rs", K::TestSupport),
            ("src/testing/a.ts", K::TestSupport),
            ("Shop.Tests/Helper.cs", K::TestSupport),
            ("Tests/Helper.swift", K::TestSupport),
            ("conftest.py", K::TestSupport),
            ("tests/fixtures/test_a.py", K::Fixture),
            ("tests/input.json", K::Fixture),
            ("src/a.snap", K::Fixture),
            ("specs/001/plan.md", K::Docs),
            ("LICENSE.txt", K::Docs),
            ("api_pb2.py", K::Generated),
            ("pnpm-lock.yaml", K::Generated),
            ("a/node_modules/b/b.test.js", K::Vendored),
            ("third_party/a.c", K::Vendored),
            ("web/dist/a.js", K::BuildOutput),
            ("src/web/.next/a.js", K::BuildOutput),
            ("requirements.txt", K::Other),
            ("spec/openapi.yaml", K::Other),
            ("a.test.nim", K::Other),
        ] {
            assert_eq!(FileKind::from_path(path), kind, "{path}");
        }
    }

    #[test]
    fn only_what_comes_back_by_itself_is_safe_to_delete() {
        for path in [
            "dist/a.js",
            "a/node_modules/b",
            "a.egg-info/b",
            "a.log",
            "a~",
        ] {
            assert!(is_disposable(path), "{path}");
        }
        for path in ["vendor/a.go", "api_pb2.py", "bin/build", "src/build/a.py"] {
            assert!(!is_disposable(path), "{path}");
        }
        for folder in ["target", "app/build/", "/home/me/src/shop/build"] {
            assert!(is_disposable_folder(folder), "{folder}");
        }
    }

    #[test]
    fn a_manifest_among_samples_is_not_the_projects() {
        for path in ["examples/a/go.mod", ".github/a/go.mod", "tests/a/go.mod"] {
            assert!(is_peripheral(path), "{path}");
        }
        for path in ["go.mod", "packages/testing/go.mod", "tools/build/go.mod"] {
            assert!(!is_peripheral(path), "{path}");
        }
    }
}
