//! Tests in Go: the `testing` package, testify, quicktest and gocheck.

use tree_sitter::Node;

use super::assertion::Assertion;
use super::role::{self, Declared, Role};
use super::{Effect, Mark, ginkgo};
use crate::check::weakening::source::{Source, arguments, children};

pub(crate) fn role<'t>(source: &Source, node: Node<'t>) -> Role<'t> {
    match node.kind() {
        "function_declaration" | "method_declaration" => function(source, node),
        "func_literal" => Role::Closure,
        "call_expression" => ginkgo::role(source, node).unwrap_or_else(|| call(source, node)),
        "short_var_declaration" => role::binding(node, "left", "right"),
        "var_spec" | "const_spec" => role::binding(node, "name", "value"),
        "if_statement" => role::branch(node),
        "for_statement" => {
            let range = children(node)
                .into_iter()
                .find(|part| part.kind() == "range_clause");
            let part = |field| range.and_then(|range| range.child_by_field_name(field));
            node.child_by_field_name("body")
                .map_or(Role::Plain, |body| Role::Loop {
                    names: part("left"),
                    over: part("right"),
                    body,
                })
        }
        "return_statement" | "continue_statement" => Role::Exit,
        "break_statement" => role::leave(node),
        "expression_case" | "default_case" | "type_case" | "communication_case" => Role::Arm,
        "defer_statement" => {
            let has = |wanted: &dyn Fn(&str) -> bool| {
                source
                    .tokens_of(node)
                    .iter()
                    .any(|token| wanted(token.text))
            };
            let reports =
                has(&|word| is_failure(word) || matches!(word, "panic" | "assert" | "require"))
                    || source
                        .tokens_of(node)
                        .windows(2)
                        .any(|pair| pair[1].is("=") && pair[0].text != "_");
            if has(&|word| word == "recover") && !reports {
                Role::ShieldRest
            } else {
                Role::Plain
            }
        }
        _ => Role::Plain,
    }
}

/// A build constraint keeps the whole file out of some or all runs.
pub(crate) fn file_marks(source: &Source) -> Vec<Mark> {
    let mut header = source
        .text
        .lines()
        .take_while(|line| !line.starts_with("package "));
    let constraint =
        header.find(|line| line.starts_with("//go:build ") || line.starts_with("// +build "));
    let effect = |line: &str| {
        if line.trim_end().ends_with(" ignore") {
            Effect::Skip
        } else {
            Effect::SkipSometimes
        }
    };
    constraint
        .map(|line| Mark::new(effect(line), line))
        .into_iter()
        .collect()
}

fn function<'t>(source: &Source, node: Node<'t>) -> Role<'t> {
    let mut declared = Declared::from_fields(source, node);
    let is_named = |prefix| {
        declared
            .name
            .strip_prefix(prefix)
            .is_some_and(|rest: &str| !rest.starts_with(char::is_lowercase))
    };
    if declared.name == "TestMain" {
        if !source
            .tokens_of(node)
            .iter()
            .skip(5)
            .any(|token| matches!(token.text, "Run" | "m"))
        {
            declared
                .marks
                .push(Mark::new(Effect::Skip, "a TestMain that never calls m.Run"));
        } else if source
            .text_of(node)
            .trim_end_matches(['}', '\n', '\r', ' ', '\t'])
            .ends_with("os.Exit(0)")
        {
            declared.marks.push(Mark::new(
                Effect::Skip,
                "a TestMain that ends in os.Exit(0)",
            ));
        }
        Role::Function(declared)
    } else if is_named("Test")
        || is_named("Fuzz")
        || is_named("Example") && source.text_of(node).contains("utput:")
    {
        Role::Test(declared)
    } else {
        Role::Function(declared)
    }
}

fn is_failure(method: &str) -> bool {
    matches!(
        method,
        "Error" | "Errorf" | "Fatal" | "Fatalf" | "Fail" | "FailNow"
    )
}

/// How the names of testify's assertions begin.
const TESTIFY: &[&str] = &[
    "Contains",
    "ElementsMatch",
    "Empty",
    "Equal",
    "Error",
    "Eventually",
    "Exactly",
    "Fail",
    "False",
    "FileExists",
    "Greater",
    "InDelta",
    "InEpsilon",
    "IsType",
    "JSONEq",
    "Len",
    "Less",
    "Negative",
    "Nil",
    "NoError",
    "Not",
    "Panics",
    "Positive",
    "Regexp",
    "Same",
    "Subset",
    "True",
    "WithinDuration",
    "YAMLEq",
    "Zero",
];

/// Whether `receiver.method(…)` asserts through a testify suite, or through what `assert.New(t)`
/// returned.
fn holds_assertions(source: &Source, call: Node, receiver: &str, method: &str) -> bool {
    if !TESTIFY.iter().any(|start| method.starts_with(start)) {
        return false;
    }
    let is_function =
        |node: &Node| matches!(node.kind(), "function_declaration" | "method_declaration");
    let Some(function) = std::iter::successors(call.parent(), Node::parent).find(is_function)
    else {
        return false;
    };
    let is_suite = source
        .field(function, "receiver")
        .starts_with(&format!("({receiver} "));
    let is_bound = |line: &str| {
        let value = line
            .trim()
            .strip_prefix(receiver)
            .and_then(|rest| rest.strip_prefix(" := "));
        let makers = ["assert.New(", "require.New(", ".Require()", ".Assert()"];
        value.is_some_and(|value| makers.iter().any(|maker| value.contains(maker)))
    };
    is_suite || source.text_of(function).lines().any(is_bound)
}

fn call<'t>(source: &Source, node: Node<'t>) -> Role<'t> {
    let callee = source.field(node, "function");
    let (receiver, method) = callee.rsplit_once('.').unwrap_or(("", callee));
    let is_tester = |name: &str| {
        let is_declared = || {
            (is_failure(method) || method.starts_with("Skip"))
                && source.text.contains(&format!("({name} *testing."))
        };
        matches!(name, "t" | "tb" | "b" | "f" | "tt" | "st")
            || name.ends_with(".T()")
            || name.ends_with(".t")
            || is_declared()
    };
    let arguments = arguments(node);
    let takes_tester = arguments
        .first()
        .is_some_and(|&first| is_tester(source.text_of(first)));
    let operands: Vec<_> = arguments
        .iter()
        .skip(usize::from(takes_tester))
        .map(|&part| source.tokens_of(part))
        .collect();
    let is_testify = matches!(receiver, "assert" | "require" | "is")
        || receiver.ends_with(".Require()")
        || receiver.ends_with(".Assert()")
        || !operands.is_empty() && holds_assertions(source, node, receiver, method);
    if is_tester(receiver) && is_failure(method) || is_testify && method.starts_with("Fail") {
        Role::Failure
    } else if is_tester(receiver) && matches!(method, "Skip" | "Skipf" | "SkipNow") {
        Role::Marks(vec![Mark::new(Effect::Skip, source.text_of(node))])
    } else if is_tester(receiver) {
        Role::Plain
    } else if is_testify {
        Role::Asserts(
            vec![Assertion::matching(source, node, method, &operands)],
            arguments,
        )
    } else if let ("c" | "qt", "Assert" | "Check", [subject, checker, expected @ ..]) =
        (receiver, method, &operands[..])
    {
        // quicktest and gocheck name the matcher between the operands.
        let matcher = checker.last().map_or("", |name| name.text);
        Role::Asserts(
            vec![Assertion::matching(
                source,
                node,
                matcher,
                &[&[*subject], expected].concat(),
            )],
            arguments,
        )
    } else {
        // What is given `t` and returns nothing that is used can only be there to fail the test.
        let is_statement = node
            .parent()
            .is_some_and(|parent| parent.kind() == "expression_statement");
        match role::call(method) {
            Role::Call { name, is_check } => Role::Call {
                name,
                is_check: is_check || takes_tester && is_statement && !operands.is_empty(),
            },
            other => other,
        }
    }
}
