//! Tests in Rust: `#[test]` and its relatives, rstest, test-case, and tests that a macro declares.

use tree_sitter::Node;

use super::assertion::{Assertion, Strength, is_false};
use super::role::{self, Declared, Role, Table};
use super::{Effect, Mark, Row};
use crate::check::weakening::source::{Kind, Source, Token, children, inside, line_of, split};

pub(crate) fn role<'t>(
    source: &Source,
    node: Node<'t>,
    in_function: bool,
    is_test_code: bool,
) -> Role<'t> {
    match node.kind() {
        "function_item" => {
            let (declared, is_test) =
                with_attributes(source, node, Declared::from_fields(source, node));
            if is_test {
                Role::Test(declared)
            } else {
                Role::Function(declared)
            }
        }
        "mod_item" => {
            let (mut declared, _) =
                with_attributes(source, node, Declared::from_fields(source, node));
            // `mod tests;` is all that makes the tests in that file run.
            if declared.body.is_none() && matches!(declared.name.as_str(), "tests" | "test") {
                declared.body = node.child_by_field_name("name");
                declared.name = format!("mod {}", declared.name);
                return Role::Test(declared);
            }
            Role::Group(declared)
        }
        "macro_definition" if !in_function => Role::Function(Declared {
            body: Some(node),
            ..Declared::from_fields(source, node)
        }),
        "inner_attribute_item" => Role::Marks(mark(source.text_of(node)).into_iter().collect()),
        "macro_invocation" => {
            let Some(&tree) = children(node).last() else {
                return Role::Plain;
            };
            let name = source.field(node, "macro");
            if in_function {
                invocation(source, node, name, tree)
            } else if is_test_code {
                declared_by_macro(source, node, tree)
            } else {
                Role::Plain
            }
        }
        // The grammar leaves a macro's arguments as tokens, among which are further macros.
        "token_tree" => {
            let bang = node.prev_sibling().filter(|bang| bang.kind() == "!");
            match bang.and_then(|bang| bang.prev_sibling()) {
                Some(name)
                    if node
                        .parent()
                        .is_some_and(|parent| parent.kind() != "macro_invocation") =>
                {
                    let mut role = invocation(source, node, source.text_of(name), node);
                    if let Role::Asserts(assertions, _) = &mut role {
                        assertions.iter_mut().for_each(|assertion| {
                            assertion
                                .text
                                .insert_str(0, &format!("{}!", source.text_of(name)))
                        });
                    }
                    role
                }
                _ if !in_function && is_test_code => declared_inside_macro(source, node),
                _ => Role::Plain,
            }
        }
        "call_expression" => call(source, node),
        "try_expression" => Role::Asserts(
            vec![whole(source, node, Strength::Incidental)],
            children(node),
        ),
        "closure_expression" | "async_block" => Role::Closure,
        "let_declaration" => match node.child_by_field_name("alternative") {
            Some(then) => Role::Branch {
                header: node.start_byte()..then.start_byte(),
                condition: None,
                then,
                otherwise: Vec::new(),
            },
            None => role::binding(node, "pattern", "value"),
        },
        "const_item" | "static_item" => role::binding(node, "name", "value"),
        "if_expression" => role::branch(node),
        "for_expression" | "while_expression" | "loop_expression" => {
            role::repeat(node, "pattern", "value")
        }
        "return_expression" | "continue_expression" => Role::Exit,
        "break_expression" => role::leave(node),
        "match_arm" => Role::Arm,
        _ => Role::Plain,
    }
}

fn whole(source: &Source, node: Node, strength: Strength) -> Assertion {
    Assertion::plain(
        strength,
        "",
        &[source.tokens_of(node)],
        source.text_of(node),
        line_of(node),
    )
}

/// Adds what the attributes above `node` say, and tells whether one of them makes it a test.
fn with_attributes<'t>(
    source: &Source,
    node: Node,
    mut declared: Declared<'t>,
) -> (Declared<'t>, bool) {
    let above = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
    let mut is_test = false;
    let mut rows = Vec::new();
    for item in above
        .filter(|item| !item.kind().ends_with("comment"))
        .take_while(|item| item.kind() == "attribute_item")
    {
        let text = source.text_of(item);
        let path = text
            .trim_start_matches(['#', '[', ' '])
            .split(['(', ']', '=', ' '])
            .next()
            .unwrap_or("");
        is_test |= path.ends_with("test") || path.ends_with("test_case") || path == "quickcheck";
        if path.ends_with("test_case") || path == "case" || path.starts_with("case::") {
            rows.push(Row::new(source.tokens_of(item), text));
        }
        declared.marks.extend(mark(text));
    }
    declared.tables.push(Table::Rows(rows));
    (declared, is_test)
}

pub(crate) fn mark(attribute: &str) -> Option<Mark> {
    let compact: String = attribute
        .chars()
        .filter(|letter| !letter.is_whitespace())
        .collect();
    let content = compact
        .trim_start_matches(['#', '!', '['])
        .trim_end_matches(']');
    let effect = match content.split(['(', '=']).next()? {
        "ignore" => Effect::Skip,
        "should_panic" => Effect::Invert,
        "cfg_attr" if content.contains(",ignore") => Effect::SkipSometimes,
        "cfg"
            if ["any()", "(false)", "(FALSE)", "not(test)"]
                .iter()
                .any(|never| content.contains(never)) =>
        {
            Effect::Skip
        }
        "cfg" if content != "cfg(test)" => Effect::SkipSometimes,
        _ => return None,
    };
    Some(Mark::new(effect, attribute))
}

/// `some_test!(name, …)` among tests is taken for a test of that name.
fn declared_by_macro<'t>(source: &Source, node: Node<'t>, tree: Node<'t>) -> Role<'t> {
    match inside(source.tokens_of(tree)) {
        [name, next, ..] if name.kind == Kind::Word && (next.is(",") || next.is(":")) => {
            let declared = Declared {
                name: name.text.to_owned(),
                body: Some(tree),
                delegate: Some(source.field(node, "macro").to_owned()),
                ..Declared::default()
            };
            let item = node
                .parent()
                .filter(|parent| parent.kind() == "expression_statement")
                .unwrap_or(node);
            Role::Test(with_attributes(source, item, declared).0)
        }
        _ => Role::Plain,
    }
}

/// The body of `#[test] fn name(…) { … }` inside a macro such as `proptest!`.
fn declared_inside_macro<'t>(source: &Source, body: Node<'t>) -> Role<'t> {
    let before: Vec<_> = std::iter::successors(body.prev_sibling(), Node::prev_sibling)
        .take(12)
        .collect();
    let [parameters, name, keyword, rest @ ..] = &before[..] else {
        return Role::Plain;
    };
    let attributes: Vec<_> = rest
        .iter()
        .map(|&part| source.text_of(part))
        .take_while(|part| part.starts_with(['#', '[', '/']))
        .collect();
    if source.text_of(*keyword) != "fn" || !attributes.contains(&"[test]") {
        return Role::Plain;
    }
    Role::Test(Declared {
        name: source.text_of(*name).to_owned(),
        parameters: Some(*parameters),
        body: Some(body),
        marks: attributes.into_iter().filter_map(mark).collect(),
        ..Declared::default()
    })
}

fn invocation<'t>(source: &Source, node: Node<'t>, path: &str, tree: Node<'t>) -> Role<'t> {
    let name = path.rsplit(':').next().unwrap_or(path);
    let operands = split(inside(source.tokens_of(tree)), &[","]);
    match name
        .trim_start_matches("debug_")
        .trim_start_matches("prop_")
    {
        "panic" | "unreachable" | "bail" => Role::Failure,
        "assert" if operands.first().is_some_and(|first| is_false(first)) => Role::Failure,
        "assert" | "assert_eq" | "assert_ne" | "assert_matches" => Role::Asserts(
            vec![Assertion::matching(source, node, name, &operands)],
            Vec::new(),
        ),
        _ if name.ends_with("snapshot") => {
            Role::Asserts(vec![whole(source, node, Strength::Opaque)], Vec::new())
        }
        _ => {
            let is_check = name.contains("assert") || name.starts_with("eq") || name == "ensure";
            Role::Call {
                name: name.to_owned(),
                is_check,
            }
        }
    }
}

fn call<'t>(source: &Source, node: Node<'t>) -> Role<'t> {
    let Some(function) = node.child_by_field_name("function") else {
        return Role::Plain;
    };
    let name = if function.kind() == "field_expression" {
        source.field(function, "field")
    } else {
        source.text_of(function)
    };
    let checks = |strength| Role::Asserts(vec![whole(source, node, strength)], children(node));
    match name {
        "unwrap" | "expect" => checks(Strength::Incidental),
        "unwrap_err" | "expect_err" => checks(Strength::Loose),
        "success" | "failure" | "code" | "stdout" | "stderr" if checks_a_command(source, node) => {
            checks(Strength::Ordinary)
        }
        _ if name.ends_with("catch_unwind") && is_discarded(source, node) => node
            .child_by_field_name("arguments")
            .map_or(Role::Plain, Role::Shield),
        _ if matches!(function.kind(), "field_expression" | "scoped_identifier") => {
            role::foreign_call(name)
        }
        _ => role::call(name),
    }
}

/// Tells the checks of `assert_cmd` from their namesakes in `std::process`. A helper or a variable
/// may hold the `.assert()` that starts them.
fn checks_a_command(source: &Source, call: Node) -> bool {
    let has = |words: &[&str]| {
        source
            .tokens_of(call)
            .iter()
            .any(|token| words.contains(&token.text))
    };
    has(&["assert"]) || !has(&["status", "Stdio"]) && source.text.contains(".assert()")
}

/// Whether nothing looks at a call's result.
fn is_discarded(source: &Source, call: Node) -> bool {
    call.parent().is_some_and(|parent| match parent.kind() {
        "expression_statement" => true,
        "let_declaration" => {
            let rest = parent
                .parent()
                .map_or(0..0, |block| parent.end_byte()..block.end_byte());
            let name = source.field(parent, "pattern");
            let rest = source.tokens_in(&rest);
            let fails = |token: &Token| {
                ["assert", "panic", "unwrap", "expect", "resume_unwind"]
                    .iter()
                    .any(|word| token.text.starts_with(word))
            };
            !(rest.iter().any(|token| token.text == name) && rest.iter().any(fails))
        }
        "field_expression" => source.field(parent, "field") == "ok",
        _ => false,
    })
}

/// The elements of `vec![…]`.
pub(crate) fn rows(source: &Source, tree: Node) -> Vec<Row> {
    let spell = |row: &[Token]| {
        row.iter()
            .map(|token| token.text)
            .collect::<Vec<_>>()
            .concat()
    };
    split(inside(source.tokens_of(tree)), &[","])
        .into_iter()
        .map(|row| Row::new(row, &spell(row)))
        .collect()
}
