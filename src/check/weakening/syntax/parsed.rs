//! A file's syntax tree with its tokens in one flat list, so that comparisons never have to recurse.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::tokens::{self, Token, TokenKind, is_constant_word, unquote};

/// Recovering from syntax errors can take quadratic time. The largest file that is read parses in
/// a fraction of this.
const PARSE_TIME: Duration = Duration::from_secs(5);

pub(crate) struct ParsedFile<'a> {
    pub text: &'a str,
    pub tree: Tree,
    pub tokens: Vec<Token<'a>>,
    pub comments: Vec<Range<usize>>,
    /// Answers that each would cost a pass over the file.
    mentions: RefCell<HashMap<String, bool>>,
    occurrences: OnceCell<HashMap<&'a str, Vec<usize>>>,
}

/// A piece of a file, for quoting.
#[derive(Clone, Copy)]
pub(crate) struct Snippet<'a> {
    pub text: &'a str,
    pub start: usize,
    pub line: usize,
}

impl<'a> ParsedFile<'a> {
    /// `None` if the parser ran out of time.
    pub(crate) fn parse(language: &tree_sitter::Language, text: &'a str) -> Option<Self> {
        let mut parser = Parser::new();
        parser
            .set_language(language)
            .expect("the grammars are built with this parser");
        let started = Instant::now();
        let mut watch_clock = |_: &ParseState| {
            if started.elapsed() > PARSE_TIME {
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        };
        let tree = parser.parse_with_options(
            &mut |offset: usize, _| &text.as_bytes()[offset.min(text.len())..],
            None,
            Some(ParseOptions::new().progress_callback(&mut watch_clock)),
        )?;

        let mut tokens = Vec::new();
        let mut comments = Vec::new();
        visit(tree.root_node(), |node| {
            if node.kind().ends_with("comment") {
                comments.push(node.byte_range());
                return false;
            }
            let token = as_token(node, text);
            tokens.extend(token);
            token.is_none()
        });
        Some(Self {
            text,
            tree,
            tokens,
            comments,
            mentions: RefCell::default(),
            occurrences: OnceCell::new(),
        })
    }

    pub(crate) fn text_of(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or("")
    }

    /// The text of a node's field, or nothing.
    pub(crate) fn field(&self, node: Node, field: &str) -> &'a str {
        node.child_by_field_name(field)
            .map_or("", |child| self.text_of(child))
    }

    pub(crate) fn snippet(&self, node: Node) -> Snippet<'a> {
        Snippet {
            text: self.text_of(node),
            start: node.start_byte(),
            line: line_of(node),
        }
    }

    pub(crate) fn tokens_of(&self, node: Node) -> &[Token<'a>] {
        self.tokens_in(&node.byte_range())
    }

    pub(crate) fn tokens_of_each(&self, nodes: &[Node]) -> Vec<&[Token<'a>]> {
        nodes.iter().map(|&node| self.tokens_of(node)).collect()
    }

    pub(crate) fn tokens_in(&self, range: &Range<usize>) -> &[Token<'a>] {
        tokens::within(&self.tokens, range)
    }

    /// Whether a text occurs anywhere in the file.
    pub(crate) fn mentions(&self, text: &str) -> bool {
        let mut known = self.mentions.borrow_mut();
        *known
            .entry(text.to_owned())
            .or_insert_with(|| self.text.contains(text))
    }

    /// The bytes at which a word or a value stands, in order.
    pub(crate) fn occurrences(&self, text: &str) -> &[usize] {
        let index = self.occurrences.get_or_init(|| {
            let mut index: HashMap<&str, Vec<usize>> = HashMap::new();
            for token in self.tokens.iter().filter(|it| it.kind != TokenKind::Sign) {
                index.entry(token.text).or_default().push(token.start);
            }
            index
        });
        index.get(text).map_or(&[], Vec::as_slice)
    }

    /// The places that the grammar could not make sense of.
    pub(crate) fn errors(&self) -> Vec<Snippet<'a>> {
        let mut errors = Vec::new();
        visit(self.tree.root_node(), |node| {
            if node.is_error() || node.is_missing() {
                errors.push(self.snippet(node));
                return false;
            }
            node.has_error()
        });
        errors
    }
}

impl Snippet<'_> {
    pub(crate) fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// The token that a node is, or `None` if it is made of several.
fn as_token<'a>(node: Node, text: &'a str) -> Option<Token<'a>> {
    const STRINGS: [&str; 7] = [
        "string",
        "template_string",
        "string_literal",
        "raw_string_literal",
        "interpreted_string_literal",
        "char_literal",
        "rune_literal",
    ];
    let whole = text.get(node.byte_range()).unwrap_or("");
    let (kind, text) = match node.kind() {
        "string" | "template_string" if interpolates(node) => return None,
        kind if node.is_named() && STRINGS.contains(&kind) => (TokenKind::Value, unquote(whole)),
        "regex" => (TokenKind::Value, whole.trim_matches('/')),
        _ if node.child_count() > 0 => return None,
        "string_fragment" | "string_content" | "jsx_text" => (TokenKind::Value, whole.trim()),
        "string_start" | "string_end" => (TokenKind::Sign, ""),
        _ if is_constant_word(whole) => (TokenKind::Value, whole),
        "shorthand_property_identifier_pattern" | "metavariable" => (TokenKind::Word, whole),
        "this" | "self" if node.is_named() => (TokenKind::Word, whole),
        kind if node.is_named() && kind.ends_with("identifier") => (TokenKind::Word, whole),
        _ => (TokenKind::Sign, whole),
    };
    Some(Token {
        kind,
        text,
        start: node.start_byte(),
        end: node.end_byte(),
    })
}

fn interpolates(string: Node) -> bool {
    let mut parts = children(string).into_iter();
    parts.any(|part| matches!(part.kind(), "interpolation" | "template_substitution"))
}

/// Visits nodes in order without recursion, entering those for which `enter` is true.
pub(crate) fn visit<'t>(root: Node<'t>, mut enter: impl FnMut(Node<'t>) -> bool) {
    let mut cursor = root.walk();
    loop {
        if enter(cursor.node()) && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}

/// The named children, without comments.
pub(crate) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk())
        .filter(|child| !child.kind().ends_with("comment"))
        .collect()
}

/// The nodes around this one, the nearest first.
pub(crate) fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(node.parent(), Node::parent)
}

/// The arguments of a call.
pub(crate) fn arguments(call: Node<'_>) -> Vec<Node<'_>> {
    call.child_by_field_name("arguments")
        .map_or_else(Vec::new, children)
}

/// Whether an expression is a whole statement, so that nothing uses its value.
pub(crate) fn is_statement(expression: Node) -> bool {
    expression
        .parent()
        .is_some_and(|parent| parent.kind() == "expression_statement")
}

pub(crate) fn line_of(node: Node) -> usize {
    node.start_position().row + 1
}
