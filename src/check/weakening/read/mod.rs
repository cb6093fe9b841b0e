//! Turns the old and new text of a file into the tests that each holds.

mod doc_tests;
mod lines;
pub(super) mod logical_lines;
mod outline;
mod resolve;
pub(super) mod statements;
mod walk;

use std::collections::HashSet;

use self::outline::Outline;
use self::statements::Statement;
use super::change::{FileChange, LARGEST_SOURCE, over_limit, unparsable};
use super::lang;
use super::lang::grammar::Grammar;
use super::lang::table::LineSyntax;
use super::model::ids::Ids;
use super::model::test::{Suite, Test};
use super::syntax::lexer::lex;
use super::syntax::parsed::{ParsedFile, Snippet};
use super::syntax::tokens::Token;
use crate::outcome::Broken;
use crate::project::kind;
use crate::project::language::Language;

/// The old and new tests of one file.
pub(super) struct TestFile<'a> {
    pub path: &'a str,
    pub language: Language,
    pub before: FileVersion<'a>,
    pub after: FileVersion<'a>,
    /// Why some of it could not be compared.
    pub gap: Option<Broken>,
}

pub(super) struct FileVersion<'a> {
    pub text: &'a str,
    pub suite: Suite,
    reading: Reading<'a>,
}

enum Reading<'a> {
    Parsed(Box<ParsedFile<'a>>, Outline),
    ByLines(Vec<Token<'a>>),
}

/// Why a file's syntax tree cannot be relied on.
enum Unreliable {
    SyntaxError { line: usize },
    TooSlow,
    TooDeep,
    TooManyHelpers,
}

/// Reads the versions of one file.
struct FileReader<'a> {
    path: &'a str,
    language: Language,
    syntax: &'static LineSyntax,
}

/// Whether a change can have touched a test, judged without parsing.
pub(super) fn may_differ(change: &FileChange) -> bool {
    let path = change.path.as_str();
    let before = change.old_text();
    let after = change.new_text();
    lang::line_syntax(path).is_some()
        && (kind::is_test_code(path)
            || inline_tests(path, before) != inline_tests(path, after)
            || Language::from_path(path) == Some(Language::Rust)
                && doc_tests::blocks(before) != doc_tests::blocks(after))
}

/// The own title of each test in a file. It has none if its tests cannot be read.
pub(crate) fn test_names(path: &str, text: &str) -> Vec<String> {
    let change = FileChange::new(path, None, Some(text));
    let Ok(Some(file)) = TestFile::read(&change) else {
        return Vec::new();
    };
    let tests = file
        .after
        .suite
        .tests
        .into_iter()
        .filter(|test| !test.is_example);
    tests.map(|test| test.name).collect()
}

/// The part of an ordinary source file from where its own tests begin.
fn inline_tests<'t>(path: &str, text: &'t str) -> Option<&'t str> {
    let first = Language::from_path(path)?.inline_tests_start(text)?;
    // What stands just above can switch the tests off, so start at the end of the last item.
    let start = text[..first].rfind("\n}").unwrap_or(0);
    Some(&text[start..])
}

impl<'a> TestFile<'a> {
    /// `None` for a file in a language whose tests are not read.
    pub(super) fn read(change: &'a FileChange) -> Result<Option<Self>, Broken> {
        let path = change.path.as_str();
        let (Some(language), Some(syntax)) = (Language::from_path(path), lang::line_syntax(path))
        else {
            return Ok(None);
        };
        change.check_size(LARGEST_SOURCE)?;
        let reader = FileReader {
            path,
            language,
            syntax,
        };
        let mut file = match lang::grammar(path).map(|grammar| reader.parse_both(change, grammar)) {
            Some(Ok(file)) => file,
            // Both sides are read in the same way, or the difference in method would show as a
            // change.
            Some(Err(why)) => Self {
                gap: Some(why.explain(path)),
                ..reader.both_by_lines(change)
            },
            None => reader.both_by_lines(change),
        };
        if language == Language::Rust {
            for version in [&mut file.before, &mut file.after] {
                version
                    .suite
                    .tests
                    .extend(doc_tests::tests(version.text, syntax));
            }
        }
        // A new file has nothing to lose.
        if change.before.is_none() {
            file.gap = None;
        }
        Ok(Some(file))
    }

    /// The variables of the tests and helpers of both versions.
    pub(super) fn locals(&self) -> Ids {
        let suites = [&self.before.suite, &self.after.suite];
        let functions = suites
            .into_iter()
            .flat_map(|it| it.tests.iter().chain(&it.helpers));
        functions.flat_map(|test| &test.locals).copied().collect()
    }
}

impl<'a> FileVersion<'a> {
    pub(super) fn tokens(&self) -> &[Token<'a>] {
        match &self.reading {
            Reading::Parsed(file, _) => &file.tokens,
            Reading::ByLines(tokens) => tokens,
        }
    }

    pub(super) fn statements(&self, locals: &Ids) -> Vec<Statement> {
        match &self.reading {
            Reading::Parsed(file, outline) => statements::from_tree(file, outline, locals),
            Reading::ByLines(tokens) => {
                statements::from_lines(self.text, tokens, &self.suite.tests)
            }
        }
    }

    fn errors(&self) -> Vec<Snippet<'a>> {
        match &self.reading {
            Reading::Parsed(file, _) => file.errors(),
            Reading::ByLines(_) => Vec::new(),
        }
    }
}

impl<'a> FileReader<'a> {
    fn parse_both(
        &self,
        change: &'a FileChange,
        grammar: &Grammar,
    ) -> Result<TestFile<'a>, Unreliable> {
        let before = self.parse(change.old_text(), grammar)?;
        let after = self.parse(change.new_text(), grammar)?;
        let gap = first_error_that_matters(&before, &after)
            .map(|line| Unreliable::SyntaxError { line }.explain(self.path));
        Ok(TestFile {
            path: self.path,
            language: self.language,
            before,
            after,
            gap,
        })
    }

    fn parse(&self, text: &'a str, grammar: &Grammar) -> Result<FileVersion<'a>, Unreliable> {
        let file = grammar.parse(text).ok_or(Unreliable::TooSlow)?;
        let outline = walk::outline(&file, grammar, kind::is_test_code(self.path))
            .ok_or(Unreliable::TooDeep)?;
        if let Some(error) = file.errors().first()
            && !self.has_all_that_lines_show(text, &outline)
        {
            return Err(Unreliable::SyntaxError { line: error.line });
        }
        let suite = resolve::suite(&file, grammar, &outline).ok_or(Unreliable::TooManyHelpers)?;
        let reading = Reading::Parsed(Box::new(file), outline);
        Ok(FileVersion {
            text,
            suite,
            reading,
        })
    }

    /// Whether a tree with errors has every test and assertion that the lines plainly show.
    fn has_all_that_lines_show(&self, text: &str, outline: &Outline) -> bool {
        let names: HashSet<&str> = outline
            .tests
            .iter()
            .map(|test| test.name.as_str())
            .collect();
        let mut covered_lines = HashSet::new();
        for test in &outline.tests {
            covered_lines.extend(test.assertions.iter().map(|assertion| assertion.line));
        }
        let seen = lines::tests(text, &lex(text, self.language), self.syntax);
        let mut assertions = seen.iter().flat_map(|test| &test.assertions);
        // Go's assertion is the condition above the line that fails the test.
        seen.iter()
            .all(|test| names.contains(test.name.as_str()) || test.name == "TestMain")
            && (self.language == Language::Go
                || assertions.all(|it| covered_lines.contains(&it.line)))
    }

    fn both_by_lines(&self, change: &'a FileChange) -> TestFile<'a> {
        let before = self.by_lines(change.old_text());
        let after = self.by_lines(change.new_text());
        let is_newly_unpaired = self.syntax.has_braces
            && logical_lines::braces_pair_up(before.tokens())
            && !logical_lines::braces_pair_up(after.tokens());
        TestFile {
            path: self.path,
            language: self.language,
            before,
            after,
            gap: is_newly_unpaired.then(|| unparsable(self.path, "its braces do not pair up")),
        }
    }

    fn by_lines(&self, text: &'a str) -> FileVersion<'a> {
        let lexed = lex(text, self.language);
        let suite = Suite {
            tests: lines::tests(text, &lexed, self.syntax),
            ..Suite::default()
        };
        let reading = Reading::ByLines(lexed.tokens);
        FileVersion {
            text,
            suite,
            reading,
        }
    }
}

/// The grammars stumble over a few valid constructs. An error hides nothing if it was there before,
/// and lies in no test that has changed.
fn first_error_that_matters(before: &FileVersion, after: &FileVersion) -> Option<usize> {
    let errors = after.errors();
    if errors.is_empty() {
        return None;
    }
    let old_errors: HashSet<&str> = before.errors().iter().map(|error| error.text).collect();
    let old_bodies: Ids = before.suite.tests.iter().map(|test| test.body).collect();
    let mut changed: Vec<&Test> = after
        .suite
        .tests
        .iter()
        .filter(|it| !old_bodies.contains(&it.body))
        .collect();
    changed.sort_by_key(|test| test.extent.end);
    for error in errors {
        let next_changed =
            changed.get(changed.partition_point(|test| test.extent.end < error.start));
        let touches_change = next_changed.is_some_and(|test| test.extent.start <= error.span().end);
        if touches_change || !old_errors.contains(error.text) {
            return Some(error.line);
        }
    }
    None
}

impl Unreliable {
    fn explain(&self, path: &str) -> Broken {
        match self {
            Self::SyntaxError { line } => {
                unparsable(path, format!("it does not parse at line {line}"))
            }
            Self::TooSlow => unparsable(path, "parsing it takes too long"),
            Self::TooDeep => over_limit(
                path,
                format!("it is nested over {} deep", walk::DEEPEST_NESTING),
            ),
            Self::TooManyHelpers => over_limit(
                path,
                "too many of its tests share very large helpers or tables",
            ),
        }
    }
}
