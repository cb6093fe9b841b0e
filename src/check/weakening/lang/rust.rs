//! Tests in Rust: `#[test]` and its relatives, rstest, test-case, tests that a macro declares, and
//! what the fence of a doc test says.

use tree_sitter::Node;

use super::grammar::Grammar;
use super::role::{self, Branch, Declared, Nesting, Role, Table};
use super::table::{self, LineSyntax};
use crate::check::weakening::model::assertion::Assertion;
use crate::check::weakening::model::strength::{Strength, contains_any};
use crate::check::weakening::model::test::{Effect, Mark, Row};
use crate::check::weakening::syntax::parsed::{ParsedFile, children, is_statement};
use crate::check::weakening::syntax::tokens::{has_any, inside, is_false, split};

#[rustfmt::skip]
pub(super) static RUST: Grammar = Grammar {
    language: || tree_sitter_rust::LANGUAGE.into(),
    role,
    file_marks: |_| Vec::new(),
    lines: &LINES,
    symbols: &[
        "function_item", "struct_item", "enum_item", "trait_item", "type_item", "const_item",
        "static_item", "macro_definition",
    ],
    members: &["field_declaration", "enum_variant"],
    later_test_replaces_earlier: false,
    has_fixtures: false,
    // A helper's marks are `cfg` attributes, which choose between versions of it.
    helpers_pass_on_marks: false,
    has_absolute_imports: false,
    is_compiled: true,
};

const LINES: LineSyntax = LineSyntax {
    attribute_openers: &[&["#", "["]],
    test_attributes: &["*test"],
    header_marks: &[
        (&["[", "ignore"], Effect::Skip),
        (&["[", "should_panic"], Effect::Invert),
    ],
    assertions: &[&["*assert*", "!"]],
    ..table::BLANK
};

/// How many tokens before its body `#[test] fn name(…)` may start, inside a macro.
const LONGEST_HEADER: usize = 12;

fn role<'t>(file: &ParsedFile, node: Node<'t>, nesting: Nesting) -> Role<'t> {
    match node.kind() {
        "function_item" => function(file, node),
        "mod_item" => module(file, node),
        "macro_definition" if !nesting.in_function => Role::Function(Declared {
            body: Some(node),
            ..Declared::from_fields(file, node)
        }),
        "inner_attribute_item" => Role::Marks(mark(file.text_of(node)).into_iter().collect()),
        "macro_invocation" => match children(node).last() {
            Some(&tree) if nesting.in_function => {
                invocation(file, node, file.field(node, "macro"), tree)
            }
            Some(&tree) if nesting.is_test_code => declared_by_macro(file, node, tree),
            _ => Role::Plain,
        },
        "token_tree" => token_tree(file, node, nesting),
        "call_expression" => call(file, node),
        "try_expression" => role::asserts_around(
            role::whole(file, node, Strength::Incidental),
            children(node),
        ),
        "closure_expression" | "async_block" => Role::Closure,
        "let_declaration" => match node.child_by_field_name("alternative") {
            Some(then) => Role::Branch(Branch {
                header: node.start_byte()..then.start_byte(),
                condition: None,
                then,
                otherwise: Vec::new(),
            }),
            None => role::binding(file, node, ["pattern", "value"], table),
        },
        "const_item" | "static_item" => role::binding(file, node, ["name", "value"], table),
        "if_expression" => role::branch(node),
        "for_expression" | "while_expression" | "loop_expression" => {
            role::repeat(file, node, node, ["pattern", "value"], table)
        }
        "return_expression" | "continue_expression" => Role::Exit,
        "break_expression" => role::leave(node),
        "match_arm" => Role::Arm,
        _ => Role::Plain,
    }
}

fn function<'t>(file: &ParsedFile, node: Node<'t>) -> Role<'t> {
    let attributes = attributes_above(node);
    let declared = with_attributes(file, &attributes, Declared::from_fields(file, node));
    let mut paths = attributes
        .iter()
        .map(|&it| attribute_path(file.text_of(it)));
    if paths
        .any(|path| path.ends_with("test") || path.ends_with("test_case") || path == "quickcheck")
    {
        return Role::Test(declared);
    }
    Role::Function(declared)
}

fn module<'t>(file: &ParsedFile, node: Node<'t>) -> Role<'t> {
    let mut declared = with_attributes(
        file,
        &attributes_above(node),
        Declared::from_fields(file, node),
    );
    // `mod tests;` is all that makes the tests in that file run.
    if declared.body.is_none() && matches!(declared.name.as_str(), "tests" | "test") {
        declared.body = node.child_by_field_name("name");
        declared.name = format!("mod {}", declared.name);
        return Role::Test(declared);
    }
    declared.is_test_code |= declared.name.starts_with("test");
    Role::Group(declared)
}

fn attributes_above(item: Node<'_>) -> Vec<Node<'_>> {
    std::iter::successors(item.prev_named_sibling(), Node::prev_named_sibling)
        .filter(|above| !above.kind().ends_with("comment"))
        .take_while(|above| above.kind() == "attribute_item")
        .collect()
}

/// `tokio::test` for `#[tokio::test(flavor = "current_thread")]`.
fn attribute_path(attribute: &str) -> &str {
    let content = attribute.trim_start_matches(['#', '[', ' ']);
    content
        .split(['(', ']', '=', ' '])
        .next()
        .unwrap_or(content)
}

fn with_attributes<'t>(
    file: &ParsedFile,
    attributes: &[Node],
    mut declared: Declared<'t>,
) -> Declared<'t> {
    let mut cases = Vec::new();
    for &attribute in attributes {
        let text = file.text_of(attribute);
        let path = attribute_path(text);
        if path.ends_with("test_case") || path == "case" || path.starts_with("case::") {
            cases.push(attribute);
        }
        declared.is_test_code |= contains_any(text, &["cfg(test)", "cfg(all(test", "fixture"]);
        declared.marks.extend(mark(text));
    }
    declared.tables.push(Table::listing(file, &cases));
    declared
}

fn mark(attribute: &str) -> Option<Mark> {
    const NEVER: [&str; 4] = ["any()", "(false)", "(FALSE)", "not(test)"];
    let compact: String = attribute.split_whitespace().collect();
    let content = compact
        .trim_start_matches(['#', '!', '['])
        .trim_end_matches(']');
    let effect = match content.split(['(', '=']).next()? {
        "ignore" => Effect::Skip,
        "should_panic" => Effect::Invert,
        "cfg_attr" if content.contains(",ignore") => Effect::SkipSometimes,
        "cfg" if contains_any(content, &NEVER) => Effect::Skip,
        "cfg" if content != "cfg(test)" => Effect::SkipSometimes,
        _ => return None,
    };
    Some(Mark::new(effect, attribute))
}

/// The marks in what follows the opening fence of a block in a doc comment. A block that says it is
/// in another language is as good as skipped.
pub(crate) fn doc_test_marks(fence_words: &str) -> Vec<Mark> {
    let mut marks = Vec::new();
    for word in fence_words.split([',', ' ', '\t', '{', '}', '.']) {
        let effect = match word {
            "" | "rust" | "standalone_crate" | "test_harness" => continue,
            _ if word.starts_with("edition") || word.starts_with("E0") => continue,
            "should_panic" | "compile_fail" => Effect::Invert,
            // It is still compiled.
            "no_run" => Effect::SkipSometimes,
            _ if word.starts_with("ignore-") => Effect::SkipSometimes,
            _ => Effect::Skip,
        };
        marks.push(Mark::new(effect, word));
    }
    marks
}

/// The grammar leaves a macro's arguments as tokens, among which are further macros and tests.
fn token_tree<'t>(file: &ParsedFile, tree: Node<'t>, nesting: Nesting) -> Role<'t> {
    let bang = tree.prev_sibling().filter(|before| before.kind() == "!");
    let is_parsed_as_macro = tree
        .parent()
        .is_some_and(|it| it.kind() == "macro_invocation");
    if let Some(name) = bang.and_then(|bang| bang.prev_sibling())
        && !is_parsed_as_macro
    {
        let name = file.text_of(name);
        let mut role = invocation(file, tree, name, tree);
        if let Role::Asserts(assertion, _) = &mut role {
            assertion.text.insert_str(0, &format!("{name}!"));
        }
        return role;
    }
    if nesting.is_test_code && !nesting.in_function {
        return declared_inside_macro(file, tree);
    }
    Role::Plain
}

/// `some_test!(name, …)` among tests is taken for a test of that name.
fn declared_by_macro<'t>(file: &ParsedFile, node: Node<'t>, tree: Node<'t>) -> Role<'t> {
    let [name, next, ..] = inside(file.tokens_of(tree)) else {
        return Role::Plain;
    };
    if !name.is_word() || !next.is_any(&[",", ":"]) {
        return Role::Plain;
    }
    let declared = Declared {
        name: name.text.to_owned(),
        body: Some(tree),
        delegate: Some(file.field(node, "macro").to_owned()),
        ..Declared::default()
    };
    let item = match node.parent() {
        Some(statement) if is_statement(node) => statement,
        _ => node,
    };
    Role::Test(with_attributes(file, &attributes_above(item), declared))
}

/// The body of `#[test] fn name(…) { … }` inside a macro such as `proptest!`.
fn declared_inside_macro<'t>(file: &ParsedFile, body: Node<'t>) -> Role<'t> {
    let before = std::iter::successors(body.prev_sibling(), Node::prev_sibling);
    let before: Vec<_> = before.take(LONGEST_HEADER).collect();
    let [parameters, name, keyword, rest @ ..] = &before[..] else {
        return Role::Plain;
    };
    let attributes: Vec<_> = rest
        .iter()
        .map(|&part| file.text_of(part))
        .take_while(|part| part.starts_with(['#', '[', '/']))
        .collect();
    if file.text_of(*keyword) != "fn" || !attributes.contains(&"[test]") {
        return Role::Plain;
    }
    Role::Test(Declared {
        name: file.text_of(*name).to_owned(),
        parameters: Some(*parameters),
        body: Some(body),
        marks: attributes.into_iter().filter_map(mark).collect(),
        ..Declared::default()
    })
}

fn invocation<'t>(file: &ParsedFile, node: Node<'t>, path: &str, tree: Node<'t>) -> Role<'t> {
    let name = path.rsplit(':').next().unwrap_or(path);
    let operands = split(inside(file.tokens_of(tree)), &[","]);
    match name
        .trim_start_matches("debug_")
        .trim_start_matches("prop_")
    {
        "panic" | "unreachable" | "bail" => Role::Failure,
        "assert" if operands.first().is_some_and(|first| is_false(first)) => Role::Failure,
        "assert" | "assert_eq" | "assert_ne" | "assert_matches" => {
            role::asserts(Assertion::matching(name, &operands, file.snippet(node)))
        }
        _ if name.ends_with("snapshot") => role::asserts(role::whole(file, node, Strength::Opaque)),
        _ => Role::Call {
            name: name.to_owned(),
            is_check: name.contains("assert") || name.starts_with("eq") || name == "ensure",
        },
    }
}

fn call<'t>(file: &ParsedFile, node: Node<'t>) -> Role<'t> {
    let Some(function) = node.child_by_field_name("function") else {
        return Role::Plain;
    };
    let path = match function.kind() {
        "field_expression" => file.field(function, "field"),
        _ => file.text_of(function),
    };
    let name = path.rsplit(['.', ':']).next().unwrap_or(path);
    let strength = match path {
        "unwrap" | "expect" => Strength::Incidental,
        "unwrap_err" | "expect_err" => Strength::Loose,
        "success" | "failure" | "code" | "stdout" | "stderr" if checks_a_command(file, node) => {
            Strength::Ordinary
        }
        _ if name == "catch_unwind" && is_discarded(file, node) => {
            return node
                .child_by_field_name("arguments")
                .map_or(Role::Plain, Role::Shield);
        }
        _ if matches!(function.kind(), "field_expression" | "scoped_identifier") => {
            return role::foreign_call(name);
        }
        _ => return role::call(name),
    };
    role::asserts_around(role::whole(file, node, strength), children(node))
}

/// Tells the checks of `assert_cmd` from their namesakes in `std::process`. A helper or a variable
/// may hold the `.assert()` that starts them.
fn checks_a_command(file: &ParsedFile, call: Node) -> bool {
    let tokens = file.tokens_of(call);
    has_any(tokens, &["assert"])
        || !has_any(tokens, &["status", "Stdio"]) && file.mentions(".assert()")
}

/// Whether nothing looks at a call's result.
fn is_discarded(file: &ParsedFile, call: Node) -> bool {
    const FAILING: [&str; 5] = ["assert", "panic", "unwrap", "expect", "resume_unwind"];
    let Some(user) = call.parent() else {
        return false;
    };
    match user.kind() {
        "expression_statement" => true,
        "field_expression" => file.field(user, "field") == "ok",
        "let_declaration" => {
            let block_end = user.parent().map_or(0, |block| block.end_byte());
            let rest = file.tokens_in(&(user.end_byte()..block_end));
            let can_fail = rest
                .iter()
                .any(|token| FAILING.iter().any(|word| token.text.starts_with(word)));
            !(can_fail && has_any(rest, &[file.field(user, "pattern")]))
        }
        _ => false,
    }
}

/// Sees through wrappers such as `&x`, `x.iter()` and `vec![…]`.
fn table(file: &ParsedFile, mut node: Node) -> Option<Table> {
    loop {
        node = match node.kind() {
            "identifier" => return Some(Table::named(file, node)),
            "index_expression" => return Some(Table::slice(file, node)),
            "array_expression" => return Some(Table::listing(file, &children(node))),
            "token_tree" => {
                let mut rows = Vec::new();
                for row in split(inside(file.tokens_of(node)), &[","]) {
                    rows.push(Row::new(
                        row,
                        &file.text[row[0].start..row[row.len() - 1].end],
                    ));
                }
                return Some(Table::Rows(rows.into()));
            }
            "macro_invocation" | "reference_expression" | "parenthesized_expression" => {
                *children(node).last()?
            }
            "call_expression" => {
                let function = node.child_by_field_name("function")?;
                if matches!(file.field(function, "field"), "filter" | "take" | "skip") {
                    return Some(Table::slice(file, node));
                }
                function.named_child(0).unwrap_or(function)
            }
            _ => return None,
        };
    }
}
