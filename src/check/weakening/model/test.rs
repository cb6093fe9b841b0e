//! One test: its marks, its cases and its assertions.

use std::ops::Range;
use std::rc::Rc;

use super::assertion::Assertion;
use super::ids::{self, Id, Ids};
use crate::check::weakening::finding::excerpt;
use crate::check::weakening::syntax::tokens::{Token, TokenKind};

/// Something that changes whether a test runs or may fail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Mark {
    pub effect: Effect,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Skip,
    SkipSometimes,
    /// The test passes by failing, as with `#[should_panic]`.
    Invert,
    Focus,
}

/// One case of a table-driven test.
#[derive(Debug)]
pub(crate) struct Row {
    pub key: Id,
    pub values: Ids,
    pub words: Ids,
    /// The first is its name or its input.
    pub values_in_order: Vec<Id>,
    pub span: Range<usize>,
    pub text: String,
}

/// A name that a test binds to what it expects, as in `want := 3`.
#[derive(Clone, Debug)]
pub(crate) struct ExpectedValue {
    pub name: Id,
    pub span: Range<usize>,
}

/// The words and values of a test, and those of the helpers, fixtures and constants that it uses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Vocabulary {
    pub own: Ids,
    /// Shared, since a thousand tests may use one large fixture.
    pub borrowed: Vec<Rc<Ids>>,
}

/// A test with the helpers and tables that it uses folded in.
#[derive(Clone, Debug, Default)]
pub(crate) struct Test {
    pub name: String,
    /// The names of the enclosing suites, classes or modules.
    pub group: String,
    pub line: usize,
    /// The bytes that it takes up.
    pub extent: Range<usize>,
    /// The fingerprint of its own body.
    pub body: Id,
    pub is_empty: bool,
    /// It is an example in a comment, which may never have been meant as a test.
    pub is_example: bool,
    pub marks: Vec<Mark>,
    pub assertions: Vec<Assertion>,
    /// What is asserted around every test of its group, as in `afterEach`.
    pub ambient: Vec<Assertion>,
    pub rows: Vec<Rc<Row>>,
    /// Whether it takes cases from another file.
    pub has_foreign_table: bool,
    pub expected_values: Vec<ExpectedValue>,
    /// The names that it uses but does not bind itself.
    pub words: Ids,
    /// The names that it calls, less those of the assertion library.
    pub exercised: Ids,
    /// The values written in the test itself, failure messages aside.
    pub values: Ids,
    pub vocabulary: Vocabulary,
    /// The names that it binds, among them the fixtures that it asks for.
    pub locals: Ids,
    /// How many results it throws away with `_`.
    pub discards: usize,
    /// How many times it may return early without a word.
    pub silent_exits: usize,
}

/// What one file holds.
#[derive(Debug, Default)]
pub(crate) struct Suite {
    pub tests: Vec<Test>,
    /// Functions that assert on behalf of tests, here or in other files.
    pub helpers: Vec<Test>,
    pub imports: Vec<Import>,
}

#[derive(Clone, Debug)]
pub(crate) struct Import {
    /// The last part of the module's name.
    pub module: Id,
    pub names: Ids,
}

impl Mark {
    pub(crate) fn new(effect: Effect, text: &str) -> Self {
        let text = excerpt(text);
        Self { effect, text }
    }
}

impl Row {
    pub(crate) fn new(tokens: &[Token], text: &str) -> Rc<Self> {
        let values = tokens.iter().filter(|token| token.kind == TokenKind::Value);
        let start = tokens.first().map_or(0, |token| token.start);
        Rc::new(Self {
            key: ids::fingerprint(tokens),
            values: ids::values(tokens),
            words: ids::words(tokens),
            values_in_order: values.map(|token| ids::id(token.text)).collect(),
            span: start..tokens.last().map_or(start, |token| token.end),
            text: excerpt(text),
        })
    }

    pub(crate) fn words_and_values(&self) -> Ids {
        &self.words | &self.values
    }
}

impl Vocabulary {
    pub(crate) fn has(&self, id: Id) -> bool {
        self.own.contains(&id) || self.borrowed.iter().any(|ids| ids.contains(&id))
    }

    pub(crate) fn has_all(&self, ids: &Ids) -> bool {
        ids.iter().all(|&id| self.has(id))
    }

    pub(crate) fn has_any(&self, ids: &Ids) -> bool {
        ids.iter().any(|&id| self.has(id))
    }
}

impl Test {
    pub(crate) fn count(&self, effect: Effect) -> usize {
        self.marks
            .iter()
            .filter(|mark| mark.effect == effect)
            .count()
    }

    pub(crate) fn is_skipped(&self) -> bool {
        self.count(Effect::Skip) > 0
    }

    /// The assertions that can fail it.
    pub(crate) fn working_assertions(&self) -> impl Iterator<Item = &Assertion> {
        self.assertions.iter().filter(|it| it.can_fail())
    }
}
