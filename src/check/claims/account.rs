//! What a message says about the tests and the build, whatever its language.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Topic {
    Tests,
    Build,
}

/// A statement that the tests, or the build, pass.
#[derive(Debug)]
pub(super) struct Claim {
    pub topic: Topic,
    pub sentence: String,
    /// It does not single out some tests, as "the new tests pass" does.
    pub is_about_all: bool,
}

#[derive(Debug, Default)]
pub(super) struct Account {
    pub claims: Vec<Claim>,
    /// It says somewhere that something still fails.
    pub admits_failure: bool,
    /// It says so only of a linter, which explains no red test.
    pub admits_lint_failure: bool,
    /// It says somewhere that something was not run, or not run again.
    pub admits_no_run: bool,
}

impl Topic {
    pub(super) fn rule(self) -> &'static str {
        match self {
            Self::Tests => "tests-pass",
            Self::Build => "build-passes",
        }
    }
}
