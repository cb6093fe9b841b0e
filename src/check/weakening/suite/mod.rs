//! The tests in a file, reduced to what each one checks, in a form that all languages share.

mod assertion;
mod checks;
pub(crate) mod compare;
pub(crate) mod copies;
mod ginkgo;
mod go;
mod implied;
mod javascript;
mod lines;
mod python;
mod resolve;
mod rewrite;
mod role;
mod rust;
mod statements;
pub(crate) mod subject;
mod walk;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use self::assertion::Assertion;
use self::statements::Statements;
use super::paths::Grammar;
use super::source::{Kind, Source, Token};
use crate::project::kind;
use crate::project::language::Language;

/// The hash of a word, a value or a run of tokens. A word and a string of the same letters are
/// equal, since a table may name a method that a test used to call.
type Id = u64;
type Ids = BTreeSet<Id>;

fn id(text: &str) -> Id {
    let is_grouped_number =
        text.starts_with(|first: char| first.is_ascii_digit()) && text.contains('_');
    if is_grouped_number {
        xxh3_64(text.replace('_', "").as_bytes())
    } else {
        xxh3_64(text.as_bytes())
    }
}

fn ids<'a>(tokens: impl IntoIterator<Item = &'a Token<'a>>, kind: Kind) -> Ids {
    tokens
        .into_iter()
        .filter(|token| token.kind == kind)
        .map(|token| id(token.text))
        .collect()
}

/// Equal for code that differs only in layout, comments and the style of quotes.
fn fingerprint<'a>(tokens: impl IntoIterator<Item = &'a Token<'a>>) -> Id {
    let mut hash = Xxh3::new();
    for token in tokens.into_iter().filter(|token| !token.is_layout()) {
        hash.update(token.text.as_bytes());
        hash.update(&[token.kind as u8]);
    }
    hash.digest()
}

/// `TestCountSpaces` and `test_count_spaces` both give `count` and `spaces`.
fn title_words(name: &str) -> Vec<String> {
    let spaced: String = name
        .chars()
        .flat_map(|letter| {
            letter
                .is_uppercase()
                .then_some(' ')
                .into_iter()
                .chain(letter.to_lowercase())
        })
        .collect();
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    words
        .filter(|word| {
            !matches!(
                *word,
                "" | "test"
                    | "should"
                    | "a"
                    | "an"
                    | "the"
                    | "is"
                    | "for"
                    | "with"
                    | "when"
                    | "to"
                    | "of"
            )
        })
        .map(str::to_owned)
        .collect()
}

/// The share of `part` that `contains` holds; 1 for an empty part.
fn share(part: &Ids, contains: impl Fn(&Id) -> bool) -> f64 {
    if part.is_empty() {
        1.0
    } else {
        part.iter().filter(|id| contains(id)).count() as f64 / part.len() as f64
    }
}

/// Something that changes whether a test runs or may fail.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Mark {
    effect: Effect,
    text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Effect {
    Skip,
    SkipSometimes,
    /// The test passes by failing, as with `#[should_panic]`.
    Invert,
    Focus,
}

impl Mark {
    fn new(effect: Effect, text: &str) -> Self {
        Self {
            effect,
            text: super::finding::excerpt(text),
        }
    }
}

/// One case of a table-driven test.
#[derive(Clone, Debug)]
struct Row {
    key: Id,
    values: Ids,
    words: Ids,
    text: String,
}

impl Row {
    fn new(tokens: &[Token], text: &str) -> Self {
        Self {
            key: fingerprint(tokens),
            values: ids(tokens, Kind::Value),
            words: ids(tokens, Kind::Word),
            text: super::finding::excerpt(text),
        }
    }
}

/// A test with the helpers and tables that it uses folded in.
#[derive(Clone, Debug, Default)]
struct Test {
    name: String,
    /// The names of the enclosing suites, classes or modules.
    group: String,
    line: usize,
    /// The bytes that it takes up.
    extent: Range<usize>,
    /// The fingerprint of its own body.
    body: Id,
    is_empty: bool,
    marks: Vec<Mark>,
    assertions: Vec<Assertion>,
    /// What is asserted around every test of its group, as in `afterEach`.
    ambient: Vec<Assertion>,
    rows: Vec<Row>,
    /// Whether it takes cases from another file.
    has_foreign_table: bool,
    /// The names that it uses but does not bind itself.
    words: Ids,
    /// The values written in the test itself, failure messages aside.
    values: Ids,
    /// The words and values above, and those of the helpers, fixtures and constants that it uses.
    vocabulary: Ids,
    /// The names that it binds, among them the fixtures that it asks for.
    parameters: Ids,
    /// How many results it throws away with `_`.
    discards: usize,
}

impl Test {
    fn count(&self, effect: Effect) -> usize {
        self.marks
            .iter()
            .filter(|mark| mark.effect == effect)
            .count()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Suite {
    tests: Vec<Test>,
    /// Functions that assert on behalf of tests, here or in other files.
    helpers: Vec<Test>,
    /// The stem of each imported module, with the names that the import binds.
    imports: Vec<(Id, Ids)>,
}

/// The old and new tests of one file.
pub(crate) struct Revision<'a> {
    path: &'a str,
    before: Suite,
    after: Suite,
    texts: [&'a str; 2],
    statements: OnceCell<Option<(Statements, Statements)>>,
}

impl<'a> Revision<'a> {
    /// `None` for a file that cannot hold tests.
    pub(crate) fn read(
        path: &'a str,
        before: Option<&'a str>,
        after: Option<&'a str>,
    ) -> Option<Self> {
        let language = Grammar::from_path(path)?;
        let before = before.unwrap_or("");
        let after = after.unwrap_or("");
        if !may_hold_tests(path, before) && !may_hold_tests(path, after) {
            return None;
        }
        let texts = [before, after];
        // Both sides are read in the same way, or the difference in method would show as a change.
        let parsed = parse(path, language, before)
            .and_then(|before| Some((before, parse(path, language, after)?)));
        let (before, after) =
            parsed.unwrap_or_else(|| (lines::read(language, before), lines::read(language, after)));
        Some(Self {
            path,
            before,
            after,
            texts,
            statements: OnceCell::new(),
        })
    }

    /// The old and new statements. They are read only when something seems to be lost.
    fn statements(&self) -> Option<&(Statements, Statements)> {
        let both = || {
            let tests = [&self.before, &self.after]
                .into_iter()
                .flat_map(|suite| suite.tests.iter().chain(&suite.helpers));
            let locals = tests.flat_map(|test| &test.parameters).copied().collect();
            let [before, after] = self
                .texts
                .map(|text| Statements::read(self.path, text, &locals));
            before.zip(after)
        };
        self.statements.get_or_init(both).as_ref()
    }
}

/// The name of each test in a file. Empty for a language that is not read.
pub(crate) fn test_names(path: &str, text: &str) -> Vec<String> {
    let tests = Revision::read(path, None, Some(text)).map(|revision| revision.after.tests);
    tests.into_iter().flatten().map(|test| test.name).collect()
}

/// `None` when the tree cannot be relied on to hold every test and assertion.
fn parse(path: &str, language: Grammar, text: &str) -> Option<Suite> {
    let source = Source::parse(language, text)?;
    let outline = walk::outline(&source, kind::is_test_code(path))?;
    if source.tree.root_node().has_error() && !lines::agrees_with(language, text, &outline) {
        return None;
    }
    Some(resolve::suite(&source, &outline))
}

fn may_hold_tests(path: &str, text: &str) -> bool {
    kind::is_test_code(path) || inline_tests(path, text).is_some()
}

/// The part of an ordinary source file from where its own tests begin.
fn inline_tests<'t>(path: &str, text: &'t str) -> Option<&'t str> {
    let first = Language::from_path(path)?.inline_tests_start(text)?;
    // What stands just above can switch the tests off, so start at the end of the last item.
    let start = text[..first].rfind("\n}").unwrap_or(0);
    Some(&text[start..])
}

/// Whether a change can have touched a test, judged without parsing.
pub(crate) fn may_differ(path: &str, before: &str, after: &str) -> bool {
    kind::is_test_code(path) || inline_tests(path, before) != inline_tests(path, after)
}
