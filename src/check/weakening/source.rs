//! A parsed source file with its tokens in one flat list, so that comparisons ignore layout and
//! comments and never have to recurse.

use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::paths::Grammar;

/// Error recovery can take quadratic time. Past this, callers read the file line by line.
const PARSE_TIME: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    /// A string without its quotes, a number, or a constant such as `true` and `None`.
    Value,
    /// An operator, a bracket or a keyword.
    Sign,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub(crate) fn is(&self, sign: &str) -> bool {
        self.kind == Kind::Sign && self.text == sign
    }

    /// What formatters add and remove.
    pub(crate) fn is_layout(&self) -> bool {
        self.kind == Kind::Sign && matches!(self.text, "," | ";" | "(" | ")" | "\n" | "")
    }
}

pub(crate) struct Source<'a> {
    pub language: Grammar,
    pub text: &'a str,
    pub tree: Tree,
    pub tokens: Vec<Token<'a>>,
    pub comments: Vec<Range<usize>>,
}

impl<'a> Source<'a> {
    /// `None` when the parser ran out of time.
    pub(crate) fn parse(language: Grammar, text: &'a str) -> Option<Self> {
        let grammar = match language {
            Grammar::JavaScript => tree_sitter_javascript::LANGUAGE,
            Grammar::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Grammar::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Grammar::Python => tree_sitter_python::LANGUAGE,
            Grammar::Rust => tree_sitter_rust::LANGUAGE,
            Grammar::Go => tree_sitter_go::LANGUAGE,
        };
        let mut parser = Parser::new();
        parser
            .set_language(&grammar.into())
            .expect("the grammars are built with this parser");
        let started = Instant::now();
        let mut watch = |_: &ParseState| {
            if started.elapsed() > PARSE_TIME {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let mut read = |offset: usize, _| &text.as_bytes()[offset.min(text.len())..];
        let tree = parser.parse_with_options(
            &mut read,
            None,
            Some(ParseOptions::new().progress_callback(&mut watch)),
        )?;

        let mut tokens = Vec::new();
        let mut comments = Vec::new();
        visit(tree.root_node(), |node| {
            if node.kind().ends_with("comment") {
                comments.push(node.byte_range());
                return false;
            }
            let Some(token) = token(node, text) else {
                return true;
            };
            tokens.push(token);
            false
        });
        Some(Self {
            language,
            text,
            tree,
            tokens,
            comments,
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

    pub(crate) fn tokens_of(&self, node: Node) -> &[Token<'a>] {
        self.tokens_in(&node.byte_range())
    }

    pub(crate) fn tokens_in(&self, range: &Range<usize>) -> &[Token<'a>] {
        let first = self
            .tokens
            .partition_point(|token| token.start < range.start);
        let length = self.tokens[first..].partition_point(|token| token.start < range.end);
        &self.tokens[first..first + length]
    }
}

/// The token that a node is, or `None` if it is made of several.
fn token<'a>(node: Node, text: &'a str) -> Option<Token<'a>> {
    let whole = text.get(node.byte_range()).unwrap_or("");
    let interpolates = || {
        children(node)
            .iter()
            .any(|part| matches!(part.kind(), "interpolation" | "template_substitution"))
    };
    let (kind, text) = match node.kind() {
        "string" | "template_string" if interpolates() => return None,
        "string"
        | "template_string"
        | "string_literal"
        | "raw_string_literal"
        | "interpreted_string_literal"
        | "char_literal"
        | "rune_literal"
            if node.is_named() =>
        {
            (Kind::Value, unquote(whole))
        }
        "regex" => (Kind::Value, whole.trim_matches('/')),
        _ if node.child_count() > 0 => return None,
        "string_fragment" | "string_content" | "jsx_text" => (Kind::Value, whole.trim()),
        "string_start" | "string_end" => (Kind::Sign, ""),
        _ if is_constant(whole) => (Kind::Value, whole),
        kind if node.is_named()
            && (kind.ends_with("identifier") || matches!(kind, "this" | "self")) =>
        {
            (Kind::Word, whole)
        }
        "shorthand_property_identifier_pattern" | "metavariable" => (Kind::Word, whole),
        _ => (Kind::Sign, whole),
    };
    Some(Token {
        kind,
        text,
        start: node.start_byte(),
    })
}

pub(crate) fn is_constant(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit())
        || matches!(
            word,
            "true" | "false" | "True" | "False" | "None" | "null" | "nil" | "undefined"
        )
}

/// A string literal's content, without its prefix and quotes.
pub(crate) fn unquote(literal: &str) -> &str {
    let Some(start) = literal.find(['"', '\'', '`']) else {
        return literal;
    };
    let quote = char::from(literal.as_bytes()[start]);
    literal[start..].trim_end_matches('#').trim_matches(quote)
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

/// The arguments of a call.
pub(crate) fn arguments(call: Node<'_>) -> Vec<Node<'_>> {
    call.child_by_field_name("arguments")
        .map_or_else(Vec::new, children)
}

pub(crate) fn line_of(node: Node) -> usize {
    node.start_position().row + 1
}

/// Positions of the tokens that lie outside all brackets.
pub(crate) fn outermost<'s>(tokens: &'s [Token]) -> impl Iterator<Item = usize> + 's {
    let mut depth = 0_usize;
    tokens.iter().enumerate().filter_map(move |(index, token)| {
        match (token.kind, token.text) {
            (Kind::Sign, "(" | "[" | "{" | "${") => depth += 1,
            (Kind::Sign, ")" | "]" | "}") => depth = depth.saturating_sub(1),
            _ if depth == 0 => return Some(index),
            _ => {}
        }
        None
    })
}

/// Splits at each of `signs` that lies outside all brackets.
pub(crate) fn split<'s, 'a>(tokens: &'s [Token<'a>], signs: &[&str]) -> Vec<&'s [Token<'a>]> {
    let mut parts = Vec::new();
    let mut start = 0;
    for index in outermost(tokens).filter(|&index| signs.iter().any(|sign| tokens[index].is(sign)))
    {
        parts.push(&tokens[start..index]);
        start = index + 1;
    }
    parts.push(&tokens[start..]);
    parts.retain(|part| !part.is_empty());
    parts
}

/// The tokens between an opening bracket and the last token.
pub(crate) fn inside<'s, 'a>(tokens: &'s [Token<'a>]) -> &'s [Token<'a>] {
    if let [_, inner @ .., _] = tokens {
        inner
    } else {
        &[]
    }
}
