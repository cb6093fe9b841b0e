//! What a syntax node means for testing. Each language maps its nodes to these roles, and one
//! walker does the rest.

use std::ops::Range;

use tree_sitter::Node;

use super::assertion::Assertion;
use super::{Mark, Row};
use crate::check::weakening::source::{Kind, Source, children};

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
    },
    /// The assertions, and the parts inside them that may hold more.
    Asserts(Vec<Assertion>, Vec<Node<'t>>),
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
    Branch {
        header: Range<usize>,
        condition: Option<Node<'t>>,
        then: Node<'t>,
        otherwise: Vec<Node<'t>>,
    },
    /// An arm of a `match` or `switch`, or a `catch`.
    Arm,
    Loop {
        names: Option<Node<'t>>,
        over: Option<Node<'t>>,
        body: Node<'t>,
    },
    /// A failure in this child goes unnoticed.
    Shield(Node<'t>),
    /// A failure in the rest of the function goes unnoticed.
    ShieldRest,
    Import {
        module: String,
    },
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
    /// A group whose tests no runner would find.
    pub is_hidden: bool,
}

impl<'t> Declared<'t> {
    /// From a node with the usual `name`, `parameters` and `body` fields.
    pub(crate) fn from_fields(source: &Source, node: Node<'t>) -> Self {
        Self {
            name: source.field(node, "name").to_owned(),
            parameters: node.child_by_field_name("parameters"),
            body: node.child_by_field_name("body"),
            ..Self::default()
        }
    }
}

#[derive(Clone)]
pub(crate) enum Table {
    Rows(Vec<Row>),
    Named(String),
}

impl Table {
    fn part(source: &Source, node: Node) -> Self {
        Self::Rows(vec![Row::new(&[], source.text_of(node))])
    }

    /// The cases that an expression lists or names, seen through wrappers such as `x.items()`,
    /// `enumerate(x)`, `&x` and `x as const`.
    pub(crate) fn of(source: &Source, mut node: Node) -> Option<Self> {
        loop {
            let parts = children(node);
            node = match node.kind() {
                "identifier" => return Some(Self::Named(source.text_of(node).to_owned())),
                "array" | "list" | "tuple" | "set" | "dictionary" | "object"
                | "array_expression" | "literal_value" | "expression_list"
                    if node.kind() != "expression_list" || parts.len() > 1 =>
                {
                    let rows = parts
                        .iter()
                        .filter(|&&row| !super::python::is_skipped_case(source, row))
                        .map(|&row| Row::new(source.tokens_of(row), source.text_of(row)));
                    return Some(Self::Rows(rows.collect()));
                }
                "template_string" => {
                    let rows = source
                        .text_of(node)
                        .lines()
                        .filter(|line| line.contains("${"));
                    return Some(Self::Rows(rows.map(super::lines::row).collect()));
                }
                // A slice runs an unknown part of the cases, which counts as none of them.
                "subscript" | "index_expression" | "slice_expression" => {
                    return Some(Self::part(source, node));
                }
                "token_tree" => return Some(Self::Rows(super::rust::rows(source, node))),
                "composite_literal"
                | "macro_invocation"
                | "reference_expression"
                | "keyword_argument" => *parts.last()?,
                "call" | "call_expression" => {
                    let function = node.child_by_field_name("function")?;
                    if ["slice", "filter", "take", "skip"]
                        .iter()
                        .any(|method| source.text_of(function).ends_with(&format!(".{method}")))
                    {
                        return Some(Self::part(source, node));
                    }
                    let wraps = matches!(
                        source.text_of(function),
                        "enumerate" | "sorted" | "list" | "Object.entries"
                    );
                    if wraps {
                        *children(*parts.last()?).first()?
                    } else {
                        children(function).first().copied().unwrap_or(function)
                    }
                }
                "as_expression"
                | "satisfies_expression"
                | "parenthesized_expression"
                | "expression_list" => *parts.first()?,
                _ => return None,
            };
        }
    }
}

/// The usual `if`, with `condition`, `consequence` and `alternative` fields.
pub(crate) fn branch(node: Node<'_>) -> Role<'_> {
    let Some(then) = node.child_by_field_name("consequence") else {
        return Role::Plain;
    };
    Role::Branch {
        header: node.start_byte()..then.start_byte(),
        condition: node.child_by_field_name("condition"),
        then,
        otherwise: node
            .children_by_field_name("alternative", &mut node.walk())
            .collect(),
    }
}

pub(crate) fn repeat<'t>(node: Node<'t>, names: &str, over: &str) -> Role<'t> {
    let names = node.child_by_field_name(names);
    let over = node.child_by_field_name(over);
    node.child_by_field_name("body")
        .map_or(Role::Plain, |body| Role::Loop { names, over, body })
}

/// `break` passes over the rest of a loop, unless it only ends a `switch` or `select`.
pub(crate) fn leave(node: Node<'_>) -> Role<'_> {
    let mut keywords = std::iter::successors(node.parent(), Node::parent)
        .flat_map(|outer| outer.kind().split('_'));
    match keywords
        .find(|word| matches!(*word, "for" | "while" | "loop" | "do" | "switch" | "select"))
    {
        Some("for" | "while" | "loop") => Role::Exit,
        _ => Role::Plain,
    }
}

pub(crate) fn binding<'t>(node: Node<'t>, names: &str, value: &str) -> Role<'t> {
    let value = node.child_by_field_name(value);
    node.child_by_field_name(names)
        .map_or(Role::Plain, |names| Role::Binding { names, value })
}

/// A call by the last part of its name. Helpers from other files are known by their names alone.
pub(crate) fn call(callee: &str) -> Role<'static> {
    let name = callee.rsplit(['.', ':']).next().unwrap_or(callee);
    let bare = name.trim_start_matches('_');
    let is_check = ["assert", "expect", "verify", "check"].iter().any(|verb| {
        // `checkout` and `expected` are not checks, and `page.check()` ticks a box.
        let rest = bare
            .get(..verb.len())
            .filter(|start| start.eq_ignore_ascii_case(verb))
            .map(|_| &bare[verb.len()..]);
        rest.is_some_and(|rest| rest.starts_with(|next: char| next == '_' || next.is_uppercase()))
            && !matches!(bare, "check_output" | "check_call")
    });
    Role::Call {
        name: name.to_owned(),
        is_check,
    }
}

/// A call on another object or module. A function of its name in this file, such as a test that has
/// lost its prefix or its attribute, is not what it runs.
pub(crate) fn foreign_call(callee: &str) -> Role<'static> {
    match call(callee) {
        check @ Role::Call { is_check: true, .. } => check,
        _ => Role::Plain,
    }
}

/// Whether a handler passes the failure on, or makes a check of its own.
pub(crate) fn handler_fails(source: &Source, handler: Node) -> bool {
    let tokens = source.tokens_of(handler);
    tokens.windows(2).enumerate().any(|(index, pair)| {
        let word = pair[0].text;
        let is_called = pair[1].is("(") || pair[1].is(".");
        let subject = tokens[index + 1..]
            .iter()
            .find(|token| token.kind != Kind::Sign && token.text != "ok");
        let is_check = word == "assert"
            || is_called && (word.starts_with("assert") || word.starts_with("expect"));
        matches!(word, "throw" | "raise")
            || is_check && !subject.is_some_and(|subject| matches!(subject.text, "true" | "True"))
            || is_called && matches!(word, "fail" | "reject" | "push" | "append")
            || word == "done" && !tokens.get(index + 2).is_some_and(|next| next.is(")"))
    }) || tokens.last().is_some_and(|last| last.is("raise"))
}
