//! Tests as a reader of lines sees them: one row for each language that is not parsed.
//!
//! A pattern is a run of tokens. `*` in one of them stands for any letters, and a leading `^` ties
//! the pattern to the start of a line.

use crate::check::weakening::model::test::Effect::{self, Focus, Skip, SkipSometimes};
use crate::project::language::Language;

pub(crate) type Pattern = &'static [&'static str];

pub(crate) struct LineSyntax {
    /// What a line starts with when it opens with an attribute.
    pub attribute_openers: &'static [Pattern],
    /// The attributes that make the next function a test.
    pub test_attributes: &'static [&'static str],
    /// The attributes that each give a test one case.
    pub case_attributes: &'static [&'static str],
    /// What declares a test by its name, which is the last token.
    pub test_functions: &'static [Pattern],
    /// The calls that declare a test by a title. With `x` before it the test is skipped, and with
    /// `f` focused.
    pub test_calls: &'static [&'static str],
    /// The same for a group of tests.
    pub group_calls: &'static [&'static str],
    /// Marks in the attributes, the first line and the last line of a test or a group.
    pub header_marks: &'static [(Pattern, Effect)],
    /// Statements that skip the test in which they run.
    pub skip_statements: &'static [Pattern],
    pub assertions: &'static [Pattern],
    /// A title alone may declare a test, and its start may skip or focus it, as in Kotest.
    pub has_bare_titles: bool,
    /// Its blocks are in braces, so a file in which they do not pair up has a syntax error.
    pub has_braces: bool,
}

/// What the rows build on.
pub(super) const BLANK: LineSyntax = LineSyntax {
    attribute_openers: &[],
    test_attributes: &[],
    case_attributes: &[],
    test_functions: &[],
    test_calls: &[],
    group_calls: &[],
    header_marks: &[],
    skip_statements: &[],
    assertions: &[&["^", "assert*"]],
    has_bare_titles: false,
    has_braces: true,
};

/// JUnit 3 to 5, TestNG and jqwik.
#[rustfmt::skip]
const JAVA: LineSyntax = LineSyntax {
    attribute_openers: &[&["@"]],
    test_attributes: &[
        "Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory",
        "Property",
    ],
    test_functions: &[&["public", "void", "test*"]],
    header_marks: &[
        (&["Disabled"], Skip), (&["Ignore"], Skip), (&["enabled", "=", "false"], Skip),
        (&["Disabled[A-Z]*"], SkipSometimes), (&["Enabled[A-Z]*"], SkipSometimes),
    ],
    skip_statements: &[
        &["assume[TFN]*", "("], &["assumeThat", "("], &["Assumptions", ".", "abort"],
        &["new", "SkipException"], &["new", "TestAbortedException"],
    ],
    assertions: &[&["assert*", "("], &["verify*", "("], &[".", "andExpect", "("]],
    ..BLANK
};

/// The same, and Kotest.
#[rustfmt::skip]
const KOTLIN: LineSyntax = LineSyntax {
    test_functions: &[&["^", "fun", "test*"]],
    test_calls: &["test", "it", "should", "then", "Then", "scenario"],
    group_calls: &["describe", "context", "given", "Given", "When", "feature"],
    header_marks: &[
        (&["Disabled"], Skip), (&["Ignore"], Skip), (&["Ignored"], Skip),
        (&["enabled", "=", "false"], Skip), (&["enabledIf", "="], SkipSometimes),
        (&["Disabled[A-Z]*"], SkipSometimes), (&["Enabled[A-Z]*"], SkipSometimes),
    ],
    assertions: &[&["assert*"], &["verify*"], &["should[A-Z]*"]],
    has_bare_titles: true,
    ..JAVA
};

/// xUnit, NUnit and MSTest.
#[rustfmt::skip]
const C_SHARP: LineSyntax = LineSyntax {
    attribute_openers: &[&["["]],
    test_attributes: &[
        "*Fact", "*Theory", "Test", "TestCase", "TestCaseSource", "*TestMethod",
    ],
    case_attributes: &["InlineData", "TestCase", "DataRow"],
    header_marks: &[
        (&["Skip", "="], Skip), (&["Ignore"], Skip), (&["Explicit"], Skip),
        (&["SkipWhen", "="], SkipSometimes), (&["SkipUnless", "="], SkipSometimes),
    ],
    skip_statements: &[
        &["Assert", ".", "Ignore"], &["Assert", ".", "Inconclusive"], &["Assert", ".", "Skip*"],
        &["Assert", ".", "Pass"], &["Assume", ".", "That"], &["Skip", ".", "If*"],
    ],
    assertions: &[&["*Assert", "."], &[".", "Should*", "("], &[".", "Verify*", "("]],
    ..BLANK
};

/// RSpec, Minitest, test-unit and Rails.
#[rustfmt::skip]
const RUBY: LineSyntax = LineSyntax {
    test_functions: &[&["^", "def", "test_*"]],
    test_calls: &["it", "specify", "example", "scenario", "test", "should"],
    group_calls: &["describe", "context", "feature", "shared_examples", "shared_examples_for"],
    header_marks: &[
        (&[",", "skip", ":"], Skip), (&[",", ":", "skip"], Skip),
        (&[",", "pending", ":"], Skip), (&[",", ":", "pending"], Skip),
        (&[",", "focus", ":"], Focus), (&[",", ":", "focus"], Focus),
    ],
    skip_statements: &[
        &["^", "skip"], &["^", "pending"], &["^", "omit"], &["^", "omit_*"], &["{", "skip"],
    ],
    assertions: &[
        &["^", "assert*"], &["^", "refute*"], &["expect"], &["is_expected"], &[".", "must_*"],
        &[".", "wont_*"], &[".", "should"],
    ],
    has_braces: false,
    ..BLANK
};

/// PHPUnit and Pest.
#[rustfmt::skip]
const PHP: LineSyntax = LineSyntax {
    attribute_openers: &[&["#", "["]],
    test_attributes: &["Test"],
    case_attributes: &["TestWith"],
    test_functions: &[&["public", "function", "test*"], &["^", "function", "test*"]],
    test_calls: &["it", "test"],
    group_calls: &["describe"],
    header_marks: &[
        (&["-", ">", "skip", "("], Skip), (&["-", ">", "todo", "("], Skip),
        (&["-", ">", "skip[A-Z]*", "("], SkipSometimes), (&["Requires[A-Z]*"], SkipSometimes),
        (&["-", ">", "only", "("], Focus),
    ],
    skip_statements: &[&["markTestSkipped", "("], &["markTestIncomplete", "("]],
    assertions: &[&["assert*", "("], &["expect*", "("]],
    ..BLANK
};

pub(super) fn row(language: Language) -> Option<&'static LineSyntax> {
    match language {
        Language::Java => Some(&JAVA),
        Language::Kotlin => Some(&KOTLIN),
        Language::CSharp => Some(&C_SHARP),
        Language::Ruby => Some(&RUBY),
        Language::Php => Some(&PHP),
        _ => None,
    }
}
