//! Tests in Python: pytest and unittest.

use tree_sitter::Node;

use super::assertion::{Assertion, Strength, is_false};
use super::role::{self, Declared, Role, Table};
use super::{Effect, Mark, fingerprint};
use crate::check::weakening::source::{Source, arguments, children};

pub(crate) fn role<'t>(source: &Source, node: Node<'t>, in_function: bool) -> Role<'t> {
    match node.kind() {
        "decorated_definition" => node
            .child_by_field_name("definition")
            .map_or(Role::Plain, |inner| {
                definition(source, inner, Some(node), in_function)
            }),
        "function_definition" | "class_definition" => definition(source, node, None, in_function),
        "lambda" => Role::Closure,
        "assert_statement" => assert(source, node),
        "call" => call(source, node),
        "assignment" => match (
            source.field(node, "left"),
            node.child_by_field_name("right"),
        ) {
            ("pytestmark", Some(value)) => Role::Marks(marks(source, value)),
            ("__test__", Some(value)) if value.kind() == "false" => {
                Role::Marks(vec![Mark::new(Effect::Skip, source.text_of(node))])
            }
            _ => role::binding(node, "left", "right"),
        },
        "as_pattern" => role::binding(node, "alias", "value"),
        "import_from_statement" | "import_statement" => {
            let module = children(node)
                .first()
                .map_or("", |&name| source.text_of(name));
            let module = module
                .split(' ')
                .next()
                .and_then(|dotted| dotted.rsplit('.').next());
            Role::Import {
                module: module.unwrap_or("").to_owned(),
            }
        }
        "if_statement" | "elif_clause" => role::branch(node),
        "for_statement" | "while_statement" => role::repeat(node, "left", "right"),
        "return_statement" | "continue_statement" => Role::Exit,
        "break_statement" => role::leave(node),
        "raise_statement" if source.text_of(node).contains("SkipTest") => {
            Role::Marks(vec![Mark::new(Effect::Skip, source.text_of(node))])
        }
        "raise_statement" if source.text_of(node).contains("AssertionError") => Role::Failure,
        "except_clause" | "case_clause" => Role::Arm,
        "try_statement" | "with_statement"
            if children(node)
                .into_iter()
                .any(|part| swallows(source, part)) =>
        {
            node.child_by_field_name("body")
                .map_or(Role::Plain, Role::Shield)
        }
        _ => Role::Plain,
    }
}

/// Whether an `except` or `with` clause absorbs a failed assertion.
fn swallows(source: &Source, clause: Node) -> bool {
    let names = |node: Node, wanted: &[&str]| {
        source
            .tokens_of(node)
            .iter()
            .any(|token| wanted.contains(&token.text))
    };
    let broad = ["AssertionError", "Exception", "BaseException"];
    match (clause.kind(), &children(clause)[..]) {
        ("except_clause", [block]) => !role::handler_fails(source, *block),
        ("except_clause", [caught, .., block]) => {
            names(*caught, &broad) && !role::handler_fails(source, *block)
        }
        ("with_clause", _) => {
            names(clause, &["suppress"]) && names(clause, &broad)
                || names(clause, &["raises", "assertRaises"]) && names(clause, &broad[..1])
        }
        _ => false,
    }
}

fn definition<'t>(
    source: &Source,
    node: Node<'t>,
    decorated: Option<Node<'t>>,
    in_function: bool,
) -> Role<'t> {
    let mut declared = Declared::from_fields(source, node);
    let mut is_fixture = false;
    for decorator in decorated
        .map_or_else(Vec::new, children)
        .into_iter()
        .filter(|part| part.kind() == "decorator")
    {
        let Some(&expression) = children(decorator).first() else {
            continue;
        };
        let name = last_name(source, expression);
        is_fixture |= name == "fixture";
        declared.marks.extend(marks(
            source,
            aliased(source, expression).unwrap_or(expression),
        ));
        let table = match name {
            "parametrize" => arguments(expression).get(1).copied(),
            "expand" | "parameterized" => arguments(expression).first().copied(),
            "fixture" => arguments(expression)
                .into_iter()
                .find(|&option| source.field(option, "name") == "params"),
            _ => None,
        };
        declared
            .tables
            .extend(table.and_then(|table| Table::of(source, table)));
    }
    if node.kind() == "class_definition" {
        if in_function {
            return Role::Plain;
        }
        // A class with no base is collected by its name, or as the base of another.
        let has_base = !matches!(source.field(node, "superclasses"), "" | "()" | "(object)");
        let is_used = || {
            source
                .tokens
                .iter()
                .filter(|token| token.text == declared.name)
                .nth(1)
                .is_some()
        };
        declared.is_hidden = !(declared.name.starts_with("Test")
            || has_base
            || declared.name.ends_with("Mixin")
            || is_used());
        return Role::Group(declared);
    }
    if declared.name.starts_with("test") && !in_function && !is_fixture {
        Role::Test(declared)
    } else {
        Role::Function(declared)
    }
}

/// `skip` for both `pytest.mark.skip` and `pytest.mark.skip(…)`.
fn last_name<'a>(source: &Source<'a>, node: Node) -> &'a str {
    let name = source.text_of(node.child_by_field_name("function").unwrap_or(node));
    name.rsplit('.').next().unwrap_or(name)
}

/// What the module binds a decorator's name to, as in `slow = pytest.mark.skipif(…)`.
fn aliased<'s>(source: &'s Source, decorator: Node) -> Option<Node<'s>> {
    let name = Some(source.text_of(decorator)).filter(|_| decorator.kind() == "identifier")?;
    let mut statements = children(source.tree.root_node())
        .into_iter()
        .filter_map(|statement| statement.named_child(0));
    statements
        .find(|node| node.kind() == "assignment" && source.field(*node, "left") == name)?
        .child_by_field_name("right")
}

/// The marks in a decorator or in `pytestmark`.
fn marks(source: &Source, expression: Node) -> Vec<Mark> {
    let mark = |node: Node| {
        let effect = match last_name(source, node) {
            "skip" | "expectedFailure" => Effect::Skip,
            "xfail"
                if arguments(node)
                    .iter()
                    .all(|argument| argument.kind() == "keyword_argument") =>
            {
                Effect::Skip
            }
            name if name.starts_with("skip") || matches!(name, "xfail" | "importorskip") => {
                Effect::SkipSometimes
            }
            _ => return None,
        };
        Some(Mark::new(effect, source.text_of(node)))
    };
    let all = if matches!(expression.kind(), "list" | "tuple") {
        children(expression)
    } else {
        vec![expression]
    };
    all.into_iter().filter_map(mark).collect()
}

/// Whether a row is `pytest.param(…, marks=skip)`, which is as good as absent.
pub(crate) fn is_skipped_case(source: &Source, row: Node) -> bool {
    let options = arguments(row)
        .into_iter()
        .filter(|&option| source.field(option, "name") == "marks");
    options
        .filter_map(|option| option.child_by_field_name("value"))
        .flat_map(|value| marks(source, value))
        .any(|mark| mark.effect == Effect::Skip)
}

fn assert<'t>(source: &Source, node: Node<'t>) -> Role<'t> {
    let Some(&condition) = children(node).first() else {
        return Role::Plain;
    };
    let tokens = source.tokens_of(condition);
    if is_false(tokens) {
        return Role::Failure;
    }
    let mut assertion = Assertion::holding(source, node, tokens);
    if condition.kind() == "tuple" {
        assertion.strength = Strength::Trivial;
    }
    Role::Asserts(vec![assertion], Vec::new())
}

fn call<'t>(source: &Source, node: Node<'t>) -> Role<'t> {
    let callee = source.field(node, "function");
    let name = last_name(source, node);
    let mut operands: Vec<_> = arguments(node)
        .into_iter()
        .map(|argument| source.tokens_of(argument))
        .collect();
    match callee {
        "pytest.skip" | "pytest.xfail" | "self.skipTest" => {
            return Role::Marks(vec![Mark::new(Effect::Skip, source.text_of(node))]);
        }
        "pytest.importorskip" => {
            return Role::Marks(vec![Mark::new(Effect::SkipSometimes, source.text_of(node))]);
        }
        "pytest.fail" | "self.fail" => return Role::Failure,
        "pytest.raises" | "raises" | "pytest.warns" | "pytest.deprecated_call" => {}
        _ if callee.starts_with("self.")
            && UNITTEST.iter().any(|start| {
                name.strip_prefix("assert")
                    .is_some_and(|rest| rest.starts_with(start))
            }) => {}
        _ if [
            "assert_called",
            "assert_not_",
            "assert_any_",
            "assert_has_",
            "assert_awaited",
        ]
        .iter()
        .any(|start| name.starts_with(start)) =>
        {
            let mock = node
                .child_by_field_name("function")
                .and_then(|function| function.child_by_field_name("object"));
            operands.splice(0..0, mock.map(|mock| source.tokens_of(mock)));
        }
        // NumPy, pandas and the like, given the same value twice.
        _ if name.starts_with("assert_")
            && (name.ends_with("_equal") || name.ends_with("close"))
            && matches!(operands[..], [one, other, ..] if fingerprint(one) == fingerprint(other)) =>
        {
            return Role::Asserts(
                vec![Assertion::matching(source, node, "equal", &operands)],
                Vec::new(),
            );
        }
        _ if callee
            .rsplit_once('.')
            .is_some_and(|(owner, _)| !matches!(owner, "self" | "cls")) =>
        {
            return role::foreign_call(name);
        }
        _ => return role::call(name),
    }
    Role::Asserts(
        vec![Assertion::matching(source, node, name, &operands)],
        Vec::new(),
    )
}

/// How unittest's own methods go on after `assert`. Any other is a helper.
const UNITTEST: &[&str] = &[
    "Equal",
    "Not",
    "True",
    "False",
    "Is",
    "In",
    "Raises",
    "Warns",
    "Logs",
    "Almost",
    "Greater",
    "Less",
    "Regex",
    "CountEqual",
    "ListEqual",
    "DictEqual",
    "SetEqual",
    "TupleEqual",
    "SequenceEqual",
    "MultiLineEqual",
];
