//! A test file as a flat list of statements, which needs no knowledge of any test library.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use tree_sitter::Node;

use super::walk::{self, Item};
use super::{Effect, Id, Ids, fingerprint, id, ids, title_words};
use crate::check::weakening::paths::Grammar;
use crate::check::weakening::source::{Kind, Source, Token, visit};
use crate::project::kind;

/// One statement, without the statements nested in it.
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
    pub head: Id,
}

#[derive(Default)]
pub(crate) struct Statements {
    /// Those that run and may have an effect on the result, in the order of the file.
    pub live: Vec<Statement>,
    /// The pieces of each word and value in the file.
    pub pieces: HashMap<Id, Ids>,
}

impl Statements {
    /// `locals` are the variables of both versions of the file.
    pub(crate) fn read(path: &str, text: &str, locals: &Ids) -> Option<Self> {
        let source = Source::parse(Grammar::from_path(path)?, text)?;
        let outline = walk::outline(&source, kind::is_test_code(path))?;
        let items = || outline.tests.iter().chain(&outline.definitions);
        let defined: Ids = outline
            .definitions
            .iter()
            .map(|item| id(&item.name))
            .collect();
        let titles: Ids = outline.tests.iter().map(|item| id(&item.name)).collect();
        let checks = items().flat_map(|item| &item.assertions);
        let dead: BTreeSet<_> = checks
            .filter(|step| !step.counts())
            .map(|step| step.start)
            .collect();
        let is_skipped = |test: &Item| test.marks.iter().any(|mark| mark.effect != Effect::Focus);
        let messages: BTreeSet<_> = items()
            .flat_map(|item| &item.messages)
            .map(|message| message.start)
            .collect();

        let mut found = Self::default();
        for token in source
            .tokens
            .iter()
            .filter(|token| token.kind != Kind::Sign)
        {
            found
                .pieces
                .entry(id(token.text))
                .or_insert_with(|| pieces(token));
        }
        for (node, mut tokens) in split(&source) {
            let test = outline
                .tests
                .iter()
                .find(|test| test.extent.contains(&node.start_byte()));
            let is_inert = messages.contains(&node.start_byte()) || is_inert(&tokens);
            if is_inert
                || test.is_some_and(is_skipped)
                || tokens.iter().any(|token| dead.contains(&token.start))
            {
                continue;
            }
            tokens.retain(|token| !titles.contains(&id(token.text)));
            let words = ids(&tokens, Kind::Word);
            let is_whole = |at: usize| {
                !tokens
                    .get(at + 1)
                    .is_some_and(|next| next.is(".") || next.is("["))
            };
            let named = || tokens.iter().filter(|token| token.kind != Kind::Sign);
            let head = named().next().map_or(0, |token| id(token.text));
            let is_foreign = is_for_effect(node) && !defined.contains(&head);
            let mut foreign = if is_foreign {
                &(&words - locals) - &defined
            } else {
                Ids::new()
            };
            // A fixture is a variable, yet it is defined elsewhere.
            foreign.extend(
                (is_foreign && tokens.get(1).is_some_and(|next| next.is("("))).then_some(head),
            );
            found.live.push(Statement {
                key: fingerprint(
                    tokens
                        .iter()
                        .filter(|at| at.kind != Kind::Word || !locals.contains(&id(at.text))),
                ),
                span: node.byte_range(),
                is_in_test: test.is_some(),
                wholes: ids(
                    (0..tokens.len())
                        .filter(|&at| is_whole(at))
                        .map(|at| &tokens[at]),
                    Kind::Word,
                ),
                pieces: named().flat_map(pieces).collect(),
                foreign,
                words,
                head,
            });
        }
        if source.language == Grammar::Go {
            let examples = outline
                .tests
                .iter()
                .filter(|test| test.name.starts_with("Example") && !is_skipped(test));
            found
                .live
                .extend(examples.map(|example| expected_output(&source, example)));
        }
        found.live.sort_by_key(|statement| statement.span.start);
        Some(found)
    }

    /// The innermost statement at a byte.
    pub(crate) fn at(&self, byte: usize) -> Option<&Statement> {
        let earlier = self
            .live
            .partition_point(|statement| statement.span.start <= byte);
        self.live[..earlier]
            .iter()
            .rfind(|statement| statement.span.contains(&byte))
    }
}

/// The check of a Go example stands in its last comment.
fn expected_output(source: &Source, example: &Item) -> Statement {
    let text = source.text[example.extent.clone()]
        .rsplit("utput:")
        .next()
        .unwrap_or("");
    let end = example.extent.end;
    Statement {
        key: id(text),
        span: end - text.len()..end,
        is_in_test: true,
        pieces: pieces(&Token {
            kind: Kind::Value,
            text,
            start: end,
        }),
        foreign: Ids::from([id("Output:")]),
        ..Statement::default()
    }
}

/// Each statement with the tokens that belong to no statement inside it.
fn split<'s, 'a>(source: &'s Source<'a>) -> Vec<(Node<'s>, Vec<Token<'a>>)> {
    const BLOCKS: &[&str] = &[
        "program",
        "module",
        "source_file",
        "block",
        "statement_block",
        "statement_list",
        "declaration_list",
    ];
    let mut nodes = Vec::new();
    visit(source.tree.root_node(), |node| {
        if BLOCKS.contains(&node.kind()) {
            nodes.extend(
                node.named_children(&mut node.walk())
                    .filter(|child| !BLOCKS.contains(&child.kind())),
            );
        }
        true
    });
    nodes.sort_by_key(|node| (node.start_byte(), std::cmp::Reverse(node.end_byte())));
    let mut statements: Vec<_> = nodes.into_iter().map(|node| (node, Vec::new())).collect();
    let mut open = Vec::new();
    let mut next = 0;
    for token in &source.tokens {
        while statements
            .get(next)
            .is_some_and(|(node, _)| node.start_byte() <= token.start)
        {
            open.push(next);
            next += 1;
        }
        while open
            .pop_if(|index| statements[*index].0.end_byte() <= token.start)
            .is_some()
        {}
        if let Some(&index) = open.last() {
            statements[index].1.push(*token);
        }
    }
    statements
}

fn is_for_effect(statement: Node) -> bool {
    let is_wrapper = |node: &Node| {
        matches!(
            node.kind(),
            "expression_statement"
                | "return_statement"
                | "await"
                | "await_expression"
                | "try_expression"
        )
    };
    let inner = std::iter::successors(Some(statement), |node| node.named_child(0))
        .find(|node| !is_wrapper(node));
    inner.is_some_and(|node| {
        matches!(
            node.kind(),
            "call" | "call_expression" | "macro_invocation" | "attribute_item"
        )
    })
}

/// Whether a statement only prints, imports, throws a result away, or looks like a check and is
/// none.
fn is_inert(tokens: &[Token]) -> bool {
    const STARTS: &[&str] = &[
        "print", "pprint", "eprint", "console", "dbg", "warn", "fmt", "import",
    ];
    let mut words = tokens
        .iter()
        .filter(|token| !matches!(token.text, "let" | "t" | "self" | "." | "await"));
    // AVA's `t.is.skip(…)`, and a Python mock's assertions without their `assert_`.
    let is_sham = |name: &str| {
        matches!(name, "skip" | "not_called" | "has_calls" | "any_call")
            || name.starts_with("called_")
    };
    let start: Vec<_> = tokens.iter().take(3).map(|token| token.text).collect();
    matches!(
        start[..],
        ["JSON", ".", "stringify"]
            | ["json", ".", "dumps"]
            | ["String" | "str" | "repr" | "len", "(", _]
    ) || tokens
        .windows(3)
        .any(|call| call[0].is(".") && is_sham(call[1].text) && call[2].is("("))
        || words.next().is_none_or(|first| {
            let first = first.text.to_lowercase();
            STARTS.iter().any(|start| first.starts_with(start))
                || first == "_" && !tokens.get(1).is_some_and(|next| next.is(","))
                || matches!(
                    &*first,
                    "void" | "drop" | "from" | "use" | "log" | "logf" | "logger" | "logging"
                )
        })
}

/// What a word or a value may be taken apart into or put together from. Numbers are equal however
/// they are written.
fn pieces(token: &Token) -> Ids {
    let plain = token.text.replace('_', "");
    let hex = plain
        .strip_prefix("0x")
        .and_then(|digits| u32::from_str_radix(digits, 16).ok());
    if let Some(number) = hex.map(f64::from).or(plain.parse().ok()) {
        return Ids::from([id(&number.to_string())]);
    }
    let runs = token
        .text
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|run| !run.is_empty());
    let mut pieces: Ids = runs.map(id).collect();
    if token.kind == Kind::Word {
        pieces.extend(title_words(token.text).iter().map(|word| id(word)));
    }
    if pieces.is_empty() {
        Ids::from([id(token.text)])
    } else {
        pieces
    }
}
