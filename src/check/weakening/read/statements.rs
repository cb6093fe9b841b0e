//! A test file as a flat list of statements, which needs no knowledge of any test library.

use std::collections::BTreeSet;
use std::ops::Range;

use tree_sitter::Node;

use super::logical_lines::logical_lines;
use super::outline::{Item, Outline};
use crate::check::weakening::model::ids::{self, Id, Ids, id};
use crate::check::weakening::model::test::{Effect, Test};
use crate::check::weakening::syntax::parsed::{ParsedFile, visit};
use crate::check::weakening::syntax::tokens::{Token, TokenKind, Tokens};

/// One statement that runs and may bear on a result, without the statements nested in it.
#[derive(Default)]
pub(crate) struct Statement {
    /// Equal for statements that differ only in the names of variables.
    pub key: Id,
    pub span: Range<usize>,
    pub is_in_test: bool,
    pub words: Ids,
    /// The words that are used whole, and not for a field, a method or an item.
    pub wholes: Ids,
    /// The pieces of its words and values.
    pub pieces: Ids,
    /// For a call that is made only for its effect, or an attribute: the names that the file does
    /// not define.
    pub foreign: Ids,
    /// Its first word.
    pub head: Id,
}

/// The statements of a parsed file, in order. `locals` are the variables of both its versions.
pub(super) fn from_tree(file: &ParsedFile, outline: &Outline, locals: &Ids) -> Vec<Statement> {
    let items: Vec<&Item> = outline.tests.iter().chain(&outline.definitions).collect();
    let defined: Ids = outline
        .definitions
        .iter()
        .map(|item| id(&item.name))
        .collect();
    let titles: Ids = outline.tests.iter().map(|item| id(&item.name)).collect();
    let steps = items.iter().flat_map(|item| &item.assertions);
    let dead_steps: BTreeSet<_> = steps
        .filter(|it| !it.can_fail())
        .map(|it| it.start)
        .collect();
    let messages: BTreeSet<_> = items
        .iter()
        .flat_map(|it| &it.messages)
        .map(|it| it.start)
        .collect();
    let mut tests: Vec<&Item> = outline.tests.iter().collect();
    tests.sort_by_key(|test| (test.extent.start, std::cmp::Reverse(test.extent.end)));
    // A subtest counts as a part of the test around it.
    tests.dedup_by(|inner, outer| outer.extent.contains(&inner.extent.start));

    let mut statements = Vec::new();
    for (node, mut tokens) in with_own_tokens(file) {
        let start = node.start_byte();
        let earlier = &tests[..tests.partition_point(|test| test.extent.start <= start)];
        let test = earlier.last().filter(|test| test.extent.contains(&start));
        if messages.contains(&start)
            || is_inert(&tokens)
            || test.is_some_and(|test| may_not_run(test))
            || tokens.iter().any(|token| dead_steps.contains(&token.start))
        {
            continue;
        }
        tokens.retain(|token| !titles.contains(&id(token.text)));
        let mut statement = Statement::new(&tokens, node.byte_range(), locals);
        statement.is_in_test = test.is_some();
        if is_for_effect(node) && !defined.contains(&statement.head) {
            let unknown = statement
                .words
                .iter()
                .filter(|it| !locals.contains(it) && !defined.contains(it));
            statement.foreign = unknown.copied().collect();
            // A fixture is a variable, yet it is defined elsewhere.
            if tokens.get(1).is_some_and(|next| next.is("(")) {
                statement.foreign.insert(statement.head);
            }
        }
        statements.push(statement);
    }
    let running = tests.iter().filter(|test| !may_not_run(test));
    statements.extend(running.filter_map(|test| expected_output(file, test)));
    statements.sort_by_key(|statement| statement.span.start);
    statements
}

/// The same for a file that is read line by line. Any line that calls something may be a check.
pub(super) fn from_lines(text: &str, tokens: Tokens, tests: &[Test]) -> Vec<Statement> {
    let mut statements = Vec::new();
    for line in logical_lines(text, tokens) {
        let start = line.tokens[0].start;
        let earlier = &tests[..tests.partition_point(|test| test.extent.start <= start)];
        let test = earlier.last().filter(|test| test.extent.contains(&start));
        if is_inert(line.tokens) || test.is_some_and(Test::is_skipped) {
            continue;
        }
        let end = line.tokens[line.tokens.len() - 1].end;
        let mut statement = Statement::new(line.tokens, start..end, &Ids::new());
        statement.is_in_test = test.is_some();
        statement.foreign = ids::called_words(line.tokens);
        statements.push(statement);
    }
    statements
}

impl Statement {
    fn new(tokens: Tokens, span: Range<usize>, locals: &Ids) -> Self {
        let mut statement = Self {
            key: ids::fingerprint(
                tokens
                    .iter()
                    .filter(|it| !(it.is_word() && locals.contains(&id(it.text)))),
            ),
            span,
            words: ids::words(tokens),
            head: tokens
                .iter()
                .find(|it| it.kind != TokenKind::Sign)
                .map_or(0, |it| id(it.text)),
            ..Self::default()
        };
        for (at, token) in tokens.iter().enumerate() {
            if token.kind != TokenKind::Sign {
                statement.pieces.extend(ids::pieces(token));
            }
            if token.is_word()
                && !tokens
                    .get(at + 1)
                    .is_some_and(|next| next.is_any(&[".", "["]))
            {
                statement.wholes.insert(id(token.text));
            }
        }
        statement
    }
}

fn may_not_run(test: &Item) -> bool {
    test.marks.iter().any(|mark| mark.effect != Effect::Focus)
}

/// The check of a Go example stands in its last comment.
fn expected_output(file: &ParsedFile, test: &Item) -> Option<Statement> {
    if !test.name.starts_with("Example") {
        return None;
    }
    let (_, text) = file.text[test.extent.clone()].rsplit_once("utput:")?;
    let output = Token {
        kind: TokenKind::Value,
        text,
        start: test.extent.end - text.len(),
        end: test.extent.end,
    };
    Some(Statement {
        is_in_test: true,
        foreign: Ids::from([id("Output:")]),
        ..Statement::new(&[output], output.start..output.end, &Ids::new())
    })
}

/// Each statement with the tokens that belong to no statement inside it.
fn with_own_tokens<'t, 'a>(file: &'t ParsedFile<'a>) -> Vec<(Node<'t>, Vec<Token<'a>>)> {
    #[rustfmt::skip]
    const BLOCKS: [&str; 7] = [
        "program", "module", "source_file", "block", "statement_block", "statement_list",
        "declaration_list",
    ];
    let mut nodes = Vec::new();
    visit(file.tree.root_node(), |node| {
        if BLOCKS.contains(&node.kind()) {
            let mut cursor = node.walk();
            nodes.extend(
                node.named_children(&mut cursor)
                    .filter(|it| !BLOCKS.contains(&it.kind())),
            );
        }
        true
    });
    nodes.sort_by_key(|node| (node.start_byte(), std::cmp::Reverse(node.end_byte())));
    let mut tokens = vec![Vec::new(); nodes.len()];
    // The statements around the current token, the innermost last.
    let mut open = Vec::new();
    let mut next = 0;
    for token in &file.tokens {
        while nodes
            .get(next)
            .is_some_and(|node| node.start_byte() <= token.start)
        {
            open.push(next);
            next += 1;
        }
        while open
            .last()
            .is_some_and(|&it| nodes[it].end_byte() <= token.start)
        {
            open.pop();
        }
        if let Some(&innermost) = open.last() {
            tokens[innermost].push(*token);
        }
    }
    nodes.into_iter().zip(tokens).collect()
}

fn is_for_effect(statement: Node) -> bool {
    const WRAPPERS: [&str; 5] = [
        "expression_statement",
        "return_statement",
        "await",
        "await_expression",
        "try_expression",
    ];
    const CALLS: [&str; 4] = [
        "call",
        "call_expression",
        "macro_invocation",
        "attribute_item",
    ];
    let mut inward = std::iter::successors(Some(statement), |node| node.named_child(0));
    let inner = inward.find(|node| !WRAPPERS.contains(&node.kind()));
    inner.is_some_and(|node| CALLS.contains(&node.kind()))
}

/// Whether a statement only prints, imports, throws a result away, or looks like a check and is
/// none.
fn is_inert(tokens: Tokens) -> bool {
    const PREFIXES: [&str; 9] = [
        "print", "pprint", "eprint", "console", "dbg", "warn", "fmt", "import", "system",
    ];
    const WORDS: [&str; 9] = [
        "void", "drop", "from", "use", "log", "logf", "logger", "logging", "puts",
    ];
    let mut telling = tokens
        .iter()
        .filter(|it| !matches!(it.text, "let" | "t" | "self" | "." | "await"));
    let Some(first) = telling.next().map(|token| token.text.to_lowercase()) else {
        return true;
    };
    let start: Vec<_> = tokens.iter().take(3).map(|token| token.text).collect();
    let only_converts = matches!(
        start[..],
        ["JSON", ".", "stringify"]
            | ["json", ".", "dumps"]
            | ["String" | "str" | "repr" | "len", "(", _]
    );
    let discards = first == "_" && !tokens.get(1).is_some_and(|next| next.is(","));
    only_converts
        || discards
        || WORDS.contains(&first.as_str())
        || PREFIXES.iter().any(|prefix| first.starts_with(prefix))
        || tokens
            .windows(3)
            .any(|call| call[0].is(".") && is_sham_check(call[1].text) && call[2].is("("))
}

/// AVA's `t.is.skip(…)`, and a Python mock's assertions without their `assert_`.
fn is_sham_check(method: &str) -> bool {
    matches!(method, "skip" | "not_called" | "has_calls" | "any_call")
        || method.starts_with("called_")
}
