//! What hookd can ask of each test runner, with no change to the project: a JUnit report, no stop
//! at the first failure, and only some of the tests.

use std::collections::BTreeSet;
use std::path::Path;

use crate::base::paths;
use crate::project::programs;
use crate::shell::Call;

/// Keeps a command well below the 8,191 characters that Windows' shell takes. More tests than fit
/// are much of a suite anyway.
const LONGEST_SELECTION: usize = 4000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TestRunner {
    Pytest,
    /// Django's runner too.
    Unittest,
    Vitest,
    Jest,
    Mocha,
    Node,
    Cargo,
    Go,
    Rspec,
    Phpunit,
    Maven,
    Gradle,
}

/// A test that is to run without the rest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct WantedTest {
    /// As the runner or the source names it. `None` for all that a file or a package holds.
    pub name: Option<String>,
    /// From the folder that the runner works in.
    pub file: Option<String>,
}

impl TestRunner {
    pub(super) fn from_call(call: &Call) -> Option<Self> {
        if !programs::is_test_run(call) {
            return None;
        }
        let program = call.program.split('.').next()?;
        Some(match program {
            "pytest" | "py" => Self::Pytest,
            "unittest" | "manage" | "django-admin" => Self::Unittest,
            "vitest" => Self::Vitest,
            "jest" | "react-scripts" => Self::Jest,
            "mocha" => Self::Mocha,
            "node" | "tsx" => Self::Node,
            "cargo" if call.has("test") => Self::Cargo,
            "go" => Self::Go,
            "rspec" => Self::Rspec,
            "phpunit" | "pest" => Self::Phpunit,
            "mvn" | "mvnw" => Self::Maven,
            "gradle" | "gradlew" => Self::Gradle,
            _ => return None,
        })
    }

    /// The variable from which it takes further arguments, however it was started.
    pub(super) fn variable(self) -> Option<&'static str> {
        match self {
            Self::Pytest => Some("PYTEST_ADDOPTS"),
            Self::Go => Some("GOFLAGS"),
            _ => None,
        }
    }

    /// The arguments with which it writes a JUnit report to `file`.
    pub(super) fn report_arguments(self, call: &Call, file: &Path) -> Vec<String> {
        let file = paths::slashed(file);
        let is_given = |start: &str| call.args.iter().any(|arg| arg.text.starts_with(start));
        match self {
            // The older family says which file each test is in.
            Self::Pytest => vec![
                format!("--junitxml={file}"),
                "--override-ini=junit_family=xunit1".into(),
            ],
            Self::Vitest if !is_given("--reporter") && !is_given("--outputFile") => vec![
                "--reporter=default".into(),
                "--reporter=junit".into(),
                format!("--outputFile.junit={file}"),
            ],
            Self::Phpunit if !is_given("--log-junit") => vec![format!("--log-junit={file}")],
            _ => Vec::new(),
        }
    }

    /// The folders in which it leaves JUnit reports of its own accord.
    pub(super) fn report_folders(self) -> &'static [&'static str] {
        match self {
            Self::Maven => &["target/surefire-reports", "target/failsafe-reports"],
            Self::Gradle => &["build/test-results"],
            _ => &[],
        }
    }

    /// The arguments with which it names every failure and goes on after the first, so that an old
    /// one hides no new one.
    pub(super) fn thorough_arguments(self, call: &Call) -> &'static [&'static str] {
        match self {
            Self::Pytest => &["-rfE", "--maxfail=0", "--continue-on-collection-errors"],
            Self::Cargo if !call.has("--no-fail-fast") && !call.has("--") => &["--no-fail-fast"],
            _ => &[],
        }
    }

    /// The arguments with which it runs these tests, perhaps with some others. `None` if it cannot
    /// be relied on to run every one of them.
    pub(super) fn selecting(self, call: &Call, tests: &[WantedTest]) -> Option<Vec<String>> {
        let arguments = match self {
            Self::Pytest => vec!["-k".into(), each(tests, pytest_keyword)?.join(" or ")],
            Self::Unittest => with_option("-k", each(tests, unittest_method)?),
            Self::Vitest | Self::Node | Self::Rspec => each(tests, file_operand)?,
            Self::Jest => {
                let files = each(tests, file_operand)?;
                files.iter().map(|file| regex::escape(file)).collect()
            }
            Self::Mocha => vec![format!("--grep=({})", each(tests, mocha_title)?.join("|"))],
            Self::Cargo => {
                let mut names = each(tests, plain_name)?;
                if !call.has("--") {
                    names.insert(0, "--".into());
                }
                names
            }
            Self::Go => vec![format!("-run=^({})$", each(tests, go_function)?.join("|"))],
            Self::Phpunit => vec![format!("--filter=({})", each(tests, php_class)?.join("|"))],
            Self::Maven => vec![
                format!("-Dtest={}", each(tests, java_class)?.join(",")),
                "-Dsurefire.failIfNoSpecifiedTests=false".into(),
            ],
            // In a build of several projects, a filter fails each one that has no such test.
            Self::Gradle => return None,
        };
        let length: usize = arguments.iter().map(|it| it.len() + 1).sum();
        (!tests.is_empty() && length <= LONGEST_SELECTION).then_some(arguments)
    }
}

/// One word for every test, without repeats. `None` if some test has none.
fn each(tests: &[WantedTest], word: fn(&WantedTest) -> Option<String>) -> Option<Vec<String>> {
    let words: BTreeSet<String> = tests.iter().map(word).collect::<Option<_>>()?;
    Some(words.into_iter().collect())
}

fn with_option(option: &str, values: Vec<String>) -> Vec<String> {
    let pairs = values.into_iter().map(|value| [option.to_owned(), value]);
    pairs.flatten().collect()
}

/// The text, if it means nothing but itself to any runner's filter.
fn identifier(text: &str) -> Option<String> {
    let is_plain = |letter: char| letter.is_alphanumeric() || "_.:".contains(letter);
    (!text.is_empty() && text.chars().all(is_plain)).then(|| text.to_owned())
}

fn plain_name(test: &WantedTest) -> Option<String> {
    identifier(test.name.as_deref()?)
}

fn file_operand(test: &WantedTest) -> Option<String> {
    test.file.clone().filter(|file| !file.starts_with('-'))
}

/// The function of `tests/a.py::TestB::test_c[1-2]`, or the name of a whole file.
fn pytest_keyword(test: &WantedTest) -> Option<String> {
    let Some(name) = &test.name else {
        return identifier(paths::name(test.file.as_deref()?));
    };
    let without_parameters = name.split('[').next()?;
    identifier(without_parameters.rsplit("::").next()?)
}

/// The method of `test_b (module.Class.test_b)`. A failure of `setUpClass` names no test.
fn unittest_method(test: &WantedTest) -> Option<String> {
    let method = test.name.as_deref()?.split(' ').next()?;
    identifier(method).filter(|method| method.starts_with("test"))
}

/// The last title of `sum > adds two`. A failure of a hook names no test.
fn mocha_title(test: &WantedTest) -> Option<String> {
    let title = test.name.as_deref()?.rsplit(" > ").next()?;
    (!title.contains("\" hook")).then(|| regex::escape(title))
}

/// The function of `TestAdd/one_two`.
fn go_function(test: &WantedTest) -> Option<String> {
    identifier(test.name.as_deref()?.split('/').next()?)
}

/// The class of `App.CartTest::adds`, or else the one that the file is named for.
fn class(test: &WantedTest) -> Option<&str> {
    match test.name.as_deref().and_then(|name| name.split_once("::")) {
        Some((class, _)) => class.rsplit('.').next(),
        None => paths::name(test.file.as_deref()?).split('.').next(),
    }
}

fn php_class(test: &WantedTest) -> Option<String> {
    identifier(class(test)?)
}

/// With its nested classes.
fn java_class(test: &WantedTest) -> Option<String> {
    let outer = identifier(class(test)?.split('$').next()?)?;
    Some(format!("{outer}*"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::Dialect;

    /// `tests` are each a name and a file, either of which may be empty.
    fn selecting(command: &str, tests: &[(&str, &str)]) -> Option<String> {
        let call = &programs::parse(command, Dialect::Posix).calls[0];
        let given = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        let wanted = |(name, file): &(&str, &str)| WantedTest {
            name: given(name),
            file: given(file),
        };
        let tests: Vec<_> = tests.iter().map(wanted).collect();
        let runner = TestRunner::from_call(call).unwrap();
        Some(runner.selecting(call, &tests)?.join(" "))
    }

    #[test]
    fn each_runner_is_asked_for_tests_in_its_own_way() {
        let pytest = [("a.py::T::test_p[a::b]", "a.py"), ("", "tests/test_b.py")];
        for (command, tests, expected) in [
            ("uv run pytest", &pytest[..], "-k test_b.py or test_p"),
            (
                "python manage.py test",
                &[("test_b (m.T)", "")],
                "-k test_b",
            ),
            (
                "jest",
                &[("a", "app/[id].test.js")],
                r"app/\[id\]\.test\.js",
            ),
            (
                "mocha",
                &[("sum > adds (two)", "")],
                r"--grep=(adds \(two\))",
            ),
            ("cargo test", &[("tests::adds", "")], "-- tests::adds"),
            ("cargo test -- --nocapture", &[("adds", "")], "adds"),
            ("go test ./...", &[("TestA/b", "")], "-run=^(TestA)$"),
            (
                "phpunit",
                &[("App.CartTest::adds", "")],
                "--filter=(CartTest)",
            ),
        ] {
            assert_eq!(selecting(command, tests).as_deref(), Some(expected));
        }
    }

    #[test]
    fn one_test_that_cannot_be_asked_for_means_the_whole_step() {
        let long = "a".repeat(LONGEST_SELECTION);
        for (command, tests) in [
            ("go test", &[("TestA", ""), ("", "")][..]),
            ("cargo test", &[("src/lib.rs - add", "")]),
            ("python -m unittest", &[("setUpClass (m.T)", "")]),
            ("mocha", &[("a > \"before each\" hook for \"b\"", "")]),
            ("vitest", &[("adds", "")]),
            ("vitest", &[("adds", &long)]),
            ("vitest", &[]),
        ] {
            assert_eq!(selecting(command, tests), None, "{command}");
        }
    }
}
