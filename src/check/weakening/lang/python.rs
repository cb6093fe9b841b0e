//! Tests in Python: pytest and unittest.

use tree_sitter::Node;

use super::grammar::Grammar;
use super::role::{self, Declared, Nesting, Role, Table};
use super::table::{self, LineSyntax};
use crate::check::weakening::model::assertion::Assertion;
use crate::check::weakening::model::ids::fingerprint;
use crate::check::weakening::model::strength::Strength;
use crate::check::weakening::model::test::{Effect, Mark};
use crate::check::weakening::syntax::parsed::{ParsedFile, arguments, children};
use crate::check::weakening::syntax::tokens::{Tokens, has_any, is_false, is_true};

pub(super) static PYTHON: Grammar = Grammar {
    language: || tree_sitter_python::LANGUAGE.into(),
    role,
    file_marks: |_| Vec::new(),
    lines: &LINES,
    symbols: &["function_definition", "class_definition", "assignment"],
    members: &["default_parameter", "typed_default_parameter"],
    later_test_replaces_earlier: true,
    has_fixtures: true,
    helpers_pass_on_marks: true,
    has_absolute_imports: true,
    is_compiled: false,
};

#[rustfmt::skip]
const LINES: LineSyntax = LineSyntax {
    attribute_openers: &[&["@"]],
    test_functions: &[&["def", "test*"]],
    header_marks: &[(&["skip*"], Effect::SkipSometimes), (&["xfail"], Effect::SkipSometimes)],
    skip_statements: &[&["pytest", ".", "skip"], &["pytest", ".", "xfail"], &["skipTest", "("]],
    assertions: &[&["^", "assert"], &[".", "assert*", "("], &["raises", "("]],
    has_braces: false,
    ..table::BLANK
};

const AROUND_TESTS: [&str; 5] = [
    "setUp",
    "setUpClass",
    "setup_method",
    "tearDown",
    "teardown_method",
];

/// How unittest's own methods go on after `assert`. Any other is a helper.
#[rustfmt::skip]
const UNITTEST_MATCHERS: [&str; 20] = [
    "Equal", "Not", "True", "False", "Is", "In", "Raises", "Warns", "Logs", "Almost", "Greater",
    "Less", "Regex", "CountEqual", "ListEqual", "DictEqual", "SetEqual", "TupleEqual",
    "SequenceEqual", "MultiLineEqual",
];
/// How a mock's own methods go on after `assert_`.
const MOCK_MATCHERS: [&str; 5] = ["called", "not_", "any_", "has_", "awaited"];

fn role<'t>(file: &ParsedFile, node: Node<'t>, nesting: Nesting) -> Role<'t> {
    match node.kind() {
        "decorated_definition" => match node.child_by_field_name("definition") {
            Some(inner) => definition(file, inner, &children(node), nesting),
            None => Role::Plain,
        },
        "function_definition" | "class_definition" => definition(file, node, &[], nesting),
        "lambda" => Role::Closure,
        "assert_statement" => assert(file, node),
        "call" => call(file, node),
        "assignment" => assignment(file, node),
        "as_pattern" => role::binding(file, node, ["alias", "value"], table),
        "import_from_statement" | "import_statement" => import(file, node),
        "if_statement" | "elif_clause" => role::branch(node),
        "for_statement" | "while_statement" => {
            role::repeat(file, node, node, ["left", "right"], table)
        }
        "return_statement" | "continue_statement" => Role::Exit,
        "break_statement" => role::leave(node),
        "raise_statement" if file.text_of(node).contains("SkipTest") => {
            role::marks(file, node, Effect::Skip)
        }
        "raise_statement" if file.text_of(node).contains("AssertionError") => Role::Failure,
        "except_clause" | "case_clause" => Role::Arm,
        "try_statement" | "with_statement"
            if children(node).iter().any(|&it| swallows(file, it)) =>
        {
            role::shield(node)
        }
        _ => Role::Plain,
    }
}

fn assignment<'t>(file: &ParsedFile, node: Node<'t>) -> Role<'t> {
    match (file.field(node, "left"), node.child_by_field_name("right")) {
        ("pytestmark", Some(value)) => Role::Marks(marks(file, value)),
        ("__test__", Some(value)) if value.kind() == "false" => {
            role::marks(file, node, Effect::Skip)
        }
        _ => role::binding(file, node, ["left", "right"], table),
    }
}

fn import(file: &ParsedFile, node: Node) -> Role<'static> {
    let first = node.named_child(0).map_or("", |name| file.text_of(name));
    // `import a.b as c`
    let dotted = first.split(' ').next().unwrap_or(first);
    let module = dotted.rsplit('.').next().unwrap_or(dotted).to_owned();
    Role::Import { module }
}

/// Whether an `except` or `with` clause absorbs a failed assertion.
fn swallows(file: &ParsedFile, clause: Node) -> bool {
    const BROAD: [&str; 3] = ["AssertionError", "Exception", "BaseException"];
    let tokens = file.tokens_of(clause);
    match clause.kind() {
        "except_clause" => match children(clause)[..] {
            [block] => !role::handler_fails(file, block),
            [caught, .., block] => {
                has_any(file.tokens_of(caught), &BROAD) && !role::handler_fails(file, block)
            }
            [] => false,
        },
        "with_clause" if has_any(tokens, &["suppress"]) => has_any(tokens, &BROAD),
        "with_clause" => {
            has_any(tokens, &["raises", "assertRaises"]) && has_any(tokens, &["AssertionError"])
        }
        _ => false,
    }
}

/// A function or a class. Its decorators are among `beside`.
fn definition<'t>(
    file: &ParsedFile,
    node: Node<'t>,
    beside: &[Node],
    nesting: Nesting,
) -> Role<'t> {
    let mut declared = Declared::from_fields(file, node);
    let mut is_fixture = false;
    let decorators = beside.iter().filter(|part| part.kind() == "decorator");
    for decorator in decorators.filter_map(|decorator| decorator.named_child(0)) {
        is_fixture |= last_name(file, decorator) == "fixture";
        declared.runs_around_tests |=
            option(file, decorator, "autouse").is_some_and(|it| is_true(file.tokens_of(it)));
        declared
            .marks
            .extend(marks(file, aliased(file, decorator).unwrap_or(decorator)));
        let cases = match last_name(file, decorator) {
            "parametrize" => arguments(decorator).get(1).copied(),
            "expand" | "parameterized" => arguments(decorator).first().copied(),
            "fixture" => option(file, decorator, "params"),
            _ => None,
        };
        declared
            .tables
            .extend(cases.and_then(|cases| table(file, cases)));
    }
    if node.kind() == "class_definition" {
        if nesting.in_function {
            return Role::Plain;
        }
        declared.is_hidden = !is_collected(file, node, &declared.name);
        return Role::Group(declared);
    }
    if declared.name.starts_with("test") && !nesting.in_function && !is_fixture {
        return Role::Test(declared);
    }
    declared.runs_around_tests |= AROUND_TESTS.contains(&declared.name.as_str());
    Role::Function(declared)
}

/// A class with no base is collected by its name, or as the base of another.
fn is_collected(file: &ParsedFile, class: Node, name: &str) -> bool {
    let has_base = !matches!(file.field(class, "superclasses"), "" | "()" | "(object)");
    has_base
        || name.starts_with("Test")
        || name.ends_with("Mixin")
        || file.occurrences(name).len() > 1
}

/// The value of a call's keyword argument.
fn option<'t>(file: &ParsedFile, call: Node<'t>, keyword: &str) -> Option<Node<'t>> {
    let mut all = arguments(call).into_iter();
    all.find(|&argument| file.field(argument, "name") == keyword)?
        .child_by_field_name("value")
}

/// `skip` for both `pytest.mark.skip` and `pytest.mark.skip(…)`.
fn last_name<'a>(file: &ParsedFile<'a>, node: Node) -> &'a str {
    let name = file.text_of(node.child_by_field_name("function").unwrap_or(node));
    name.rsplit('.').next().unwrap_or(name)
}

/// What the module binds a decorator's name to, as in `slow = pytest.mark.skipif(…)`.
fn aliased<'t>(file: &'t ParsedFile, decorator: Node) -> Option<Node<'t>> {
    let name = file.text_of(decorator);
    let &first = file.occurrences(name).first()?;
    let mention = file
        .tree
        .root_node()
        .descendant_for_byte_range(first, first + name.len())?;
    let assignment = mention.parent().filter(|it| it.kind() == "assignment")?;
    assignment.child_by_field_name("right")
}

/// The marks in a decorator or in `pytestmark`.
fn marks(file: &ParsedFile, expression: Node) -> Vec<Mark> {
    let candidates = match expression.kind() {
        "list" | "tuple" => children(expression),
        _ => vec![expression],
    };
    let mut marks = Vec::new();
    for candidate in candidates {
        let has_condition = arguments(candidate)
            .iter()
            .any(|it| it.kind() != "keyword_argument");
        let effect = match last_name(file, candidate) {
            "skip" | "expectedFailure" => Effect::Skip,
            "xfail" if !has_condition => Effect::Skip,
            "xfail" | "importorskip" => Effect::SkipSometimes,
            name if name.starts_with("skip") => Effect::SkipSometimes,
            _ => continue,
        };
        marks.push(Mark::new(effect, file.text_of(candidate)));
    }
    marks
}

/// Sees through wrappers such as `x.items()` and `enumerate(x)`.
fn table(file: &ParsedFile, mut node: Node) -> Option<Table> {
    loop {
        node = match node.kind() {
            "identifier" => return Some(Table::named(file, node)),
            "subscript" => return Some(Table::slice(file, node)),
            "list" | "tuple" | "set" | "dictionary" | "expression_list" => {
                let mut rows = children(node);
                rows.retain(|&row| !is_skipped_case(file, row));
                return Some(Table::listing(file, &rows));
            }
            "keyword_argument" => node.child_by_field_name("value")?,
            "parenthesized_expression" => *children(node).first()?,
            "call"
                if matches!(
                    file.field(node, "function"),
                    "enumerate" | "sorted" | "list"
                ) =>
            {
                *arguments(node).first()?
            }
            "call" => {
                let function = node.child_by_field_name("function")?;
                function.child_by_field_name("object").unwrap_or(function)
            }
            _ => return None,
        };
    }
}

/// Whether a row is `pytest.param(…, marks=skip)`, which is as good as absent.
fn is_skipped_case(file: &ParsedFile, row: Node) -> bool {
    option(file, row, "marks").is_some_and(|it| {
        marks(file, it)
            .iter()
            .any(|mark| mark.effect == Effect::Skip)
    })
}

fn assert<'t>(file: &ParsedFile, node: Node<'t>) -> Role<'t> {
    let Some(&condition) = children(node).first() else {
        return Role::Plain;
    };
    let tokens = file.tokens_of(condition);
    if is_false(tokens) {
        return Role::Failure;
    }
    let mut assertion = Assertion::holding(tokens, file.snippet(node));
    if condition.kind() == "tuple" {
        assertion.strength = Strength::Trivial;
    }
    role::asserts(assertion)
}

fn call<'t>(file: &ParsedFile, node: Node<'t>) -> Role<'t> {
    let callee = file.field(node, "function");
    let (owner, name) = callee.rsplit_once('.').unwrap_or(("", callee));
    let mut operands = file.tokens_of_each(&arguments(node));
    let matcher = match callee {
        "pytest.skip" | "pytest.xfail" | "self.skipTest" => {
            return role::marks(file, node, Effect::Skip);
        }
        "pytest.importorskip" => return role::marks(file, node, Effect::SkipSometimes),
        "pytest.fail" | "self.fail" => return Role::Failure,
        "pytest.raises" | "raises" | "pytest.warns" | "pytest.deprecated_call" => name,
        _ if callee.starts_with("self.") && goes_on_with(name, "assert", &UNITTEST_MATCHERS) => {
            name
        }
        _ if goes_on_with(name, "assert_", &MOCK_MATCHERS) => {
            let function = node.child_by_field_name("function");
            if let Some(mock) = function.and_then(|it| it.child_by_field_name("object")) {
                operands.insert(0, file.tokens_of(mock));
            }
            name
        }
        _ if compares_a_value_with_itself(name, &operands) => "equal",
        _ if matches!(owner, "" | "self" | "cls") => return role::call(name),
        _ => return role::foreign_call(name),
    };
    role::asserts(Assertion::matching(matcher, &operands, file.snippet(node)))
}

fn goes_on_with(name: &str, prefix: &str, starts: &[&str]) -> bool {
    name.strip_prefix(prefix)
        .is_some_and(|rest| starts.iter().any(|start| rest.starts_with(start)))
}

/// The helpers of NumPy, pandas and the like, given the same value twice.
fn compares_a_value_with_itself(name: &str, operands: &[Tokens]) -> bool {
    name.starts_with("assert_")
        && (name.ends_with("_equal") || name.ends_with("close"))
        && matches!(operands, [one, other, ..] if fingerprint(*one) == fingerprint(*other))
}
