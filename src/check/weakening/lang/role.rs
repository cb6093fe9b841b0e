//! What a syntax node means for testing. Each language maps its nodes to these roles, and one
//! walker does the rest.

use std::ops::Range;
use std::rc::Rc;

use tree_sitter::Node;

use crate::check::weakening::model::assertion::Assertion;
use crate::check::weakening::model::strength::Strength;
use crate::check::weakening::model::test::{Effect, Mark, Row};
use crate::check::weakening::syntax::parsed::{ParsedFile, ancestors};
use crate::check::weakening::syntax::tokens::{TokenKind, Tokens};

pub(crate) enum Role<'t> {
    Plain,
    Test(Declared<'t>),
    /// A `describe`, class or module, whose marks and tables reach the tests inside.
    Group(Declared<'t>),
    /// A named function that is not a test.
    Function(Declared<'t>),
    Closure,
    Binding {
        names: Node<'t>,
        value: Option<Node<'t>>,
        /// The cases that the value lists, if it is a list.
        table: Option<Table>,
    },
    /// An assertion, and the parts inside it that may hold more.
    Asserts(Box<Assertion>, Vec<Node<'t>>),
    /// Fails when reached, so the enclosing condition is the assertion.
    Failure,
    /// A call that may turn out to be a helper.
    Call {
        name: String,
        is_check: bool,
    },
    Marks(Vec<Mark>),
    /// `return`, `continue` or `break`.
    Exit,
    Branch(Branch<'t>),
    /// An arm of a `match` or `switch`, or a `catch`.
    Arm,
    Loop(Loop<'t>),
    /// A failure in this child goes unnoticed.
    Shield(Node<'t>),
    /// A failure in the rest of the function goes unnoticed.
    ShieldRest,
    Import {
        module: String,
    },
}

/// What lies around a node.
#[derive(Clone, Copy, Default)]
pub(crate) struct Nesting {
    /// If not, it is code under test, in a file that keeps its tests beside it.
    pub is_test_code: bool,
    pub in_function: bool,
    pub in_test: bool,
}

#[derive(Default)]
pub(crate) struct Declared<'t> {
    pub name: String,
    pub parameters: Option<Node<'t>>,
    pub body: Option<Node<'t>>,
    pub marks: Vec<Mark>,
    pub tables: Vec<Table>,
    /// The macro or function that makes up the test.
    pub delegate: Option<String>,
    /// It is there for the tests alone, even in a file of ordinary code.
    pub is_test_code: bool,
    /// A group whose tests no runner would find.
    pub is_hidden: bool,
    /// A function that runs before or after each test of its group, without being asked for.
    pub runs_around_tests: bool,
}

pub(crate) struct Branch<'t> {
    pub header: Range<usize>,
    pub condition: Option<Node<'t>>,
    pub then: Node<'t>,
    pub otherwise: Vec<Node<'t>>,
}

pub(crate) struct Loop<'t> {
    pub names: Option<Node<'t>>,
    pub over: Option<Node<'t>>,
    /// The cases that it goes over.
    pub table: Option<Table>,
    pub body: Node<'t>,
}

#[derive(Clone)]
pub(crate) enum Table {
    Rows(Rc<[Rc<Row>]>),
    Named(String),
}

/// A language's way to see the cases that an expression lists or names.
pub(super) type TableReader = fn(&ParsedFile, Node) -> Option<Table>;

impl<'t> Declared<'t> {
    /// From a node with the usual `name`, `parameters` and `body` fields.
    pub(super) fn from_fields(file: &ParsedFile, node: Node<'t>) -> Self {
        Self {
            name: file.field(node, "name").to_owned(),
            parameters: node.child_by_field_name("parameters"),
            body: node.child_by_field_name("body"),
            ..Self::default()
        }
    }
}

impl Table {
    /// A row for each node.
    pub(super) fn listing(file: &ParsedFile, rows: &[Node]) -> Self {
        let rows = rows
            .iter()
            .map(|&row| Row::new(file.tokens_of(row), file.text_of(row)));
        Self::Rows(rows.collect())
    }

    pub(super) fn named(file: &ParsedFile, name: Node) -> Self {
        Self::Named(file.text_of(name).to_owned())
    }

    /// A slice runs an unknown part of the cases, which counts as none of them.
    pub(super) fn slice(file: &ParsedFile, slice: Node) -> Self {
        Self::Rows([Row::new(&[], file.text_of(slice))].into())
    }
}

/// An assertion with no more inside it.
pub(super) fn asserts(assertion: Assertion) -> Role<'static> {
    asserts_around(assertion, Vec::new())
}

pub(super) fn asserts_around(assertion: Assertion, inner: Vec<Node<'_>>) -> Role<'_> {
    Role::Asserts(Box::new(assertion), inner)
}

/// An assertion whose operands cannot be told apart.
pub(super) fn whole(file: &ParsedFile, node: Node, strength: Strength) -> Assertion {
    Assertion::new(strength, "", &[file.tokens_of(node)], file.snippet(node))
}

/// A statement that is a mark, as `t.Skip()` is.
pub(super) fn marks(file: &ParsedFile, node: Node, effect: Effect) -> Role<'static> {
    Role::Marks(vec![Mark::new(effect, file.text_of(node))])
}

/// The usual `if`, with `condition`, `consequence` and `alternative` fields.
pub(super) fn branch(node: Node<'_>) -> Role<'_> {
    let Some(then) = node.child_by_field_name("consequence") else {
        return Role::Plain;
    };
    Role::Branch(Branch {
        header: node.start_byte()..then.start_byte(),
        condition: node.child_by_field_name("condition"),
        then,
        otherwise: node
            .children_by_field_name("alternative", &mut node.walk())
            .collect(),
    })
}

/// A loop whose `header` has its variables and what it goes over in these two fields.
pub(super) fn repeat<'t>(
    file: &ParsedFile,
    node: Node<'t>,
    header: Node<'t>,
    [names, over]: [&str; 2],
    read_table: TableReader,
) -> Role<'t> {
    let Some(body) = node.child_by_field_name("body") else {
        return Role::Plain;
    };
    let over = header.child_by_field_name(over);
    Role::Loop(Loop {
        names: header.child_by_field_name(names),
        over,
        table: over.and_then(|over| read_table(file, over)),
        body,
    })
}

/// `break` passes over the rest of a loop, unless it only ends a `switch` or `select`.
pub(super) fn leave(node: Node<'_>) -> Role<'_> {
    for keyword in ancestors(node).flat_map(|outer| outer.kind().split('_')) {
        match keyword {
            "for" | "while" | "loop" => return Role::Exit,
            "do" | "switch" | "select" => break,
            _ => {}
        }
    }
    Role::Plain
}

/// A declaration or an assignment with its names and its value in these two fields.
pub(super) fn binding<'t>(
    file: &ParsedFile,
    node: Node<'t>,
    [names, value]: [&str; 2],
    read_table: TableReader,
) -> Role<'t> {
    let Some(names) = node.child_by_field_name(names) else {
        return Role::Plain;
    };
    let value = node.child_by_field_name(value);
    let table = value.and_then(|value| read_table(file, value));
    Role::Binding {
        names,
        value,
        table: table.filter(|table| matches!(table, Table::Rows(_))),
    }
}

/// A failure in the node's `body` goes unnoticed.
pub(super) fn shield(node: Node<'_>) -> Role<'_> {
    node.child_by_field_name("body")
        .map_or(Role::Plain, Role::Shield)
}

/// A call by the last part of its name. Helpers from other files are known by their names alone.
pub(super) fn call(name: &str) -> Role<'static> {
    Role::Call {
        name: name.to_owned(),
        is_check: is_named_as_check(name),
    }
}

/// A call on another object or module. A function of its name in this file, such as a test that has
/// lost its prefix or its attribute, is not what it runs.
pub(super) fn foreign_call(name: &str) -> Role<'static> {
    if is_named_as_check(name) {
        call(name)
    } else {
        Role::Plain
    }
}

/// `checkout` and `expected` are not checks, and `page.check()` ticks a box.
pub(super) fn is_named_as_check(name: &str) -> bool {
    let name = name.trim_start_matches('_');
    if matches!(name, "check_output" | "check_call") {
        return false;
    }
    ["assert", "expect", "verify", "check"].iter().any(|verb| {
        name.split_at_checked(verb.len())
            .is_some_and(|(start, rest)| {
                start.eq_ignore_ascii_case(verb)
                    && rest.starts_with(|next: char| next == '_' || next.is_uppercase())
            })
    })
}

/// Whether a handler of errors passes the failure on, or makes a check of its own.
pub(super) fn handler_fails(file: &ParsedFile, handler: Node) -> bool {
    let tokens = file.tokens_of(handler);
    (0..tokens.len()).any(|start| starts_with_failure(&tokens[start..]))
}

fn starts_with_failure(tokens: Tokens) -> bool {
    let word = tokens[0].text;
    let is_called = tokens.get(1).is_some_and(|next| next.is_any(&["(", "."]));
    if word == "assert" || is_called && (word.starts_with("assert") || word.starts_with("expect")) {
        let mut operands = tokens[1..]
            .iter()
            .filter(|it| it.kind != TokenKind::Sign && it.text != "ok");
        return !operands
            .next()
            .is_some_and(|subject| matches!(subject.text, "true" | "True"));
    }
    match word {
        "throw" | "raise" => true,
        "fail" | "reject" | "push" | "append" => is_called,
        "done" => !tokens.get(2).is_some_and(|argument| argument.is(")")),
        _ => false,
    }
}
