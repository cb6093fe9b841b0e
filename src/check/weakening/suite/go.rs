//! Tests in Go: the `testing` package and testify.

use tree_sitter::Node;

use super::assertion::{Assertion, Strength};
use super::role::{self, Declared, Role};
use super::{Effect, Mark};
use crate::check::weakening::source::{Source, arguments, children, line_of};

pub fn role<'t>(source: &Source, node: Node<'t>) -> Role<'t> {
    match node.kind() {
        "function_declaration" | "method_declaration" => function(source, node),
        "func_literal" => Role::Closure,
        "call_expression" => call(source, node),
        "short_var_declaration" => role::binding(node, "left", "right"),
        "var_spec" | "const_spec" => role::binding(node, "name", "value"),
        "if_statement" => role::branch(node),
        "for_statement" => {
            let range = children(node).into_iter().find(|part| part.kind() == "range_clause");
            let part = |field| range.and_then(|range| range.child_by_field_name(field));
            node.child_by_field_name("body").map_or(Role::Plain, |body| Role::Loop {
                names: part("left"),
                over: part("right"),
                body,
            })
        }
        "return_statement" | "continue_statement" => Role::Exit,
        "expression_case" | "default_case" | "type_case" | "communication_case" => Role::Arm,
        "defer_statement" => {
            let has = |wanted: &dyn Fn(&str) -> bool| source.tokens_of(node).iter().any(|token| wanted(token.text));
            let reports = has(&|word| is_failure(word) || matches!(word, "panic" | "assert" | "require"))
                || source.tokens_of(node).windows(2).any(|pair| pair[1].is("=") && pair[0].text != "_");
            if has(&|word| word == "recover") && !reports { Role::ShieldRest } else { Role::Plain }
        }
        _ => Role::Plain,
    }
}

/// A build constraint keeps the whole file out of some or all runs.
pub fn file_marks(source: &Source) -> Vec<Mark> {
    let mut header = source.text.lines().take_while(|line| !line.starts_with("package "));
    let constraint = header.find(|line| line.starts_with("//go:build ") || line.starts_with("// +build "));
    let effect = |line: &str| if line.trim_end().ends_with(" ignore") { Effect::Skip } else { Effect::SkipSometimes };
    constraint.map(|line| Mark::new(effect(line), line)).into_iter().collect()
}

fn function<'t>(source: &Source, node: Node<'t>) -> Role<'t> {
    let mut declared = Declared::from_fields(source, node);
    let is_named =
        |prefix| declared.name.strip_prefix(prefix).is_some_and(|rest: &str| !rest.starts_with(char::is_lowercase));
    if declared.name == "TestMain" {
        if !source.tokens_of(node).iter().skip(5).any(|token| matches!(token.text, "Run" | "m")) {
            declared.marks.push(Mark::new(Effect::Skip, "a TestMain that never calls m.Run"));
        } else if source.text_of(node).trim_end_matches(['}', '\n', '\r', ' ', '\t']).ends_with("os.Exit(0)") {
            declared.marks.push(Mark::new(Effect::Skip, "a TestMain that ends in os.Exit(0)"));
        }
        Role::Function(declared)
    } else if is_named("Test") || is_named("Fuzz") || is_named("Example") && source.text_of(node).contains("utput:") {
        Role::Test(declared)
    } else {
        Role::Function(declared)
    }
}

fn is_failure(method: &str) -> bool {
    matches!(method, "Error" | "Errorf" | "Fatal" | "Fatalf" | "Fail" | "FailNow")
}

fn call<'t>(source: &Source, node: Node<'t>) -> Role<'t> {
    let callee = source.field(node, "function");
    let (receiver, method) = callee.rsplit_once('.').unwrap_or(("", callee));
    let is_tester = |name: &str| {
        let is_declared = || {
            (is_failure(method) || method.starts_with("Skip")) && source.text.contains(&format!("({name} *testing."))
        };
        matches!(name, "t" | "tb" | "b" | "f" | "tt" | "st")
            || name.ends_with(".T()")
            || name.ends_with(".t")
            || is_declared()
    };
    let arguments = arguments(node);
    let takes_tester = arguments.first().is_some_and(|&first| is_tester(source.text_of(first)));
    let operands: Vec<_> =
        arguments.iter().skip(usize::from(takes_tester)).map(|&part| source.tokens_of(part)).collect();
    let is_testify = matches!(receiver, "assert" | "require" | "is")
        || receiver.ends_with(".Require()")
        || receiver.ends_with(".Assert()");
    let is_suite = matches!(receiver, "s" | "suite")
        && ["Equal", "Not", "True", "False", "Nil", "NoError", "Len", "Contains"]
            .iter()
            .any(|start| method.starts_with(start));
    if is_tester(receiver) && is_failure(method) || is_testify && method.starts_with("Fail") {
        Role::Failure
    } else if is_tester(receiver) && matches!(method, "Skip" | "Skipf" | "SkipNow") {
        Role::Marks(vec![Mark::new(Effect::Skip, source.text_of(node))])
    } else if is_tester(receiver) {
        Role::Plain
    } else if is_testify || is_suite {
        Role::Asserts(vec![Assertion::matching(source, node, method, &operands)], arguments)
    } else if receiver.contains("Expect(") {
        let assertion =
            Assertion::plain(Strength::Ordinary, "", &[source.tokens_of(node)], source.text_of(node), line_of(node));
        Role::Asserts(vec![assertion], Vec::new())
    } else {
        // What is given `t` and returns nothing that is used can only be there to fail the test.
        let is_statement = node.parent().is_some_and(|parent| parent.kind() == "expression_statement");
        match role::call(method) {
            Role::Call { name, is_check } => {
                Role::Call { name, is_check: is_check || takes_tester && is_statement && !operands.is_empty() }
            }
            other => other,
        }
    }
}
