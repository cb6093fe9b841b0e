//! Tests in Go: the `testing` package, testify, quicktest, gocheck, Ginkgo and Gomega.

use tree_sitter::Node;

use super::grammar::Grammar;
use super::role::{self, Declared, Nesting, Role, Table};
use super::table::{self, LineSyntax};
use crate::check::weakening::model::assertion::Assertion;
use crate::check::weakening::model::strength::{Strength, contains_any};
use crate::check::weakening::model::test::{Effect, Mark};
use crate::check::weakening::syntax::parsed::{
    ParsedFile, ancestors, arguments, children, is_statement,
};
use crate::check::weakening::syntax::tokens::{has_any, unquote};

pub(super) static GO: Grammar = Grammar {
    language: || tree_sitter_go::LANGUAGE.into(),
    role,
    file_marks,
    lines: &LINES,
    symbols: &[
        "function_declaration",
        "method_declaration",
        "type_spec",
        "const_spec",
        "var_spec",
    ],
    members: &["field_declaration"],
    later_test_replaces_earlier: false,
    has_fixtures: false,
    helpers_pass_on_marks: true,
    has_absolute_imports: false,
    is_compiled: true,
};

#[rustfmt::skip]
const LINES: LineSyntax = LineSyntax {
    test_functions: &[&["^", "func", "Test*"]],
    skip_statements: &[&["t", ".", "Skip*"]],
    assertions: &[
        &["^", "t", ".", "Error*"], &["^", "t", ".", "Fatal*"], &["^", "assert", "."],
        &["^", "require", "."],
    ],
    ..table::BLANK
};

const FAILURES: [&str; 6] = ["Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow"];
const SKIPS: [&str; 3] = ["Skip", "Skipf", "SkipNow"];

/// How the names of testify's assertions begin.
#[rustfmt::skip]
const TESTIFY_MATCHERS: [&str; 30] = [
    "Contains", "ElementsMatch", "Empty", "Equal", "Error", "Eventually", "Exactly", "Fail",
    "False", "FileExists", "Greater", "InDelta", "InEpsilon", "IsType", "JSONEq", "Len", "Less",
    "Negative", "Nil", "NoError", "Not", "Panics", "Positive", "Regexp", "Same", "Subset", "True",
    "WithinDuration", "YAMLEq", "Zero",
];

fn role<'t>(file: &ParsedFile, node: Node<'t>, _: Nesting) -> Role<'t> {
    match node.kind() {
        "function_declaration" | "method_declaration" => function(file, node),
        "func_literal" => Role::Closure,
        "call_expression" => ginkgo_call(file, node).unwrap_or_else(|| call(file, node)),
        "short_var_declaration" => role::binding(file, node, ["left", "right"], table),
        "var_spec" | "const_spec" => role::binding(file, node, ["name", "value"], table),
        "if_statement" => role::branch(node),
        "for_statement" => {
            let range = children(node)
                .into_iter()
                .find(|part| part.kind() == "range_clause");
            role::repeat(file, node, range.unwrap_or(node), ["left", "right"], table)
        }
        "return_statement" | "continue_statement" => Role::Exit,
        "break_statement" => role::leave(node),
        "expression_case" | "default_case" | "type_case" | "communication_case" => Role::Arm,
        "defer_statement" if recovers_in_silence(file, node) => Role::ShieldRest,
        _ => Role::Plain,
    }
}

fn recovers_in_silence(file: &ParsedFile, deferred: Node) -> bool {
    let tokens = file.tokens_of(deferred);
    let stores_result = tokens
        .windows(2)
        .any(|pair| pair[1].is("=") && pair[0].text != "_");
    has_any(tokens, &["recover"])
        && !has_any(tokens, &FAILURES)
        && !has_any(tokens, &["panic", "assert", "require"])
        && !stores_result
}

/// A build constraint keeps the whole file out of some or all runs.
fn file_marks(file: &ParsedFile) -> Vec<Mark> {
    let mut header = file
        .text
        .lines()
        .take_while(|line| !line.starts_with("package "));
    match header.find(|line| line.starts_with("//go:build ") || line.starts_with("// +build ")) {
        Some(line) if line.trim_end().ends_with(" ignore") => vec![Mark::new(Effect::Skip, line)],
        Some(line) => vec![Mark::new(Effect::SkipSometimes, line)],
        None => Vec::new(),
    }
}

fn function<'t>(file: &ParsedFile, node: Node<'t>) -> Role<'t> {
    let mut declared = Declared::from_fields(file, node);
    if declared.name == "TestMain" {
        declared.runs_around_tests = true;
        declared.marks.extend(main_mark(file, node));
        return Role::Function(declared);
    }
    let name = &declared.name;
    let is_checked_example = has_prefix(name, "Example") && file.text_of(node).contains("utput:");
    if has_prefix(name, "Test") || has_prefix(name, "Fuzz") || is_checked_example {
        return Role::Test(declared);
    }
    Role::Function(declared)
}

fn has_prefix(name: &str, prefix: &str) -> bool {
    name.strip_prefix(prefix)
        .is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

/// A `TestMain` decides whether the tests run, and whether their failure counts.
fn main_mark(file: &ParsedFile, main: Node) -> Option<Mark> {
    let body = main.child_by_field_name("body")?;
    let code = file.text_of(body).trim_end_matches(['}', '\n', ' ', '\t']);
    if !has_any(file.tokens_of(body), &["Run", "m"]) {
        Some(Mark::new(Effect::Skip, "a TestMain that never calls m.Run"))
    } else if code.ends_with("os.Exit(0)") {
        Some(Mark::new(
            Effect::Skip,
            "a TestMain that ends in os.Exit(0)",
        ))
    } else {
        None
    }
}

fn table(file: &ParsedFile, mut node: Node) -> Option<Table> {
    loop {
        let parts = children(node);
        node = match node.kind() {
            "identifier" => return Some(Table::named(file, node)),
            "index_expression" | "slice_expression" => return Some(Table::slice(file, node)),
            "expression_list" | "parenthesized_expression" if parts.len() == 1 => parts[0],
            "literal_value" | "expression_list" => return Some(Table::listing(file, &parts)),
            "composite_literal" => *parts.last()?,
            "call_expression" => {
                let function = node.child_by_field_name("function")?;
                function.child_by_field_name("operand").unwrap_or(function)
            }
            _ => return None,
        };
    }
}

fn call<'t>(file: &ParsedFile, node: Node<'t>) -> Role<'t> {
    let callee = file.field(node, "function");
    let (receiver, method) = callee.rsplit_once('.').unwrap_or(("", callee));
    let arguments = arguments(node);
    let takes_tester = arguments
        .first()
        .is_some_and(|&it| is_tester(file.text_of(it)));
    let operands = file.tokens_of_each(&arguments[usize::from(takes_tester)..]);
    let reports = FAILURES.contains(&method) || SKIPS.contains(&method);
    if is_tester(receiver) || reports && file.mentions(&format!("({receiver} *testing.")) {
        return match method {
            _ if FAILURES.contains(&method) => Role::Failure,
            _ if SKIPS.contains(&method) => role::marks(file, node, Effect::Skip),
            _ => Role::Plain,
        };
    }
    if is_testify(receiver)
        || !operands.is_empty() && is_testify_method(file, node, receiver, method)
    {
        if method.starts_with("Fail") {
            return Role::Failure;
        }
        return role::asserts_around(
            Assertion::matching(method, &operands, file.snippet(node)),
            arguments,
        );
    }
    // quicktest and gocheck name the matcher between the operands.
    if let ("c" | "qt", "Assert" | "Check", [subject, checker, expected @ ..]) =
        (receiver, method, &operands[..])
    {
        let matcher = checker.last().map_or("", |name| name.text);
        let operands = [&[*subject], expected].concat();
        return role::asserts_around(
            Assertion::matching(matcher, &operands, file.snippet(node)),
            arguments,
        );
    }
    // What is given `t` and returns nothing that is used can only be there to fail the test.
    let can_only_check = takes_tester && !operands.is_empty() && is_statement(node);
    Role::Call {
        name: method.to_owned(),
        is_check: can_only_check || role::is_named_as_check(method),
    }
}

fn is_tester(name: &str) -> bool {
    matches!(name, "t" | "tb" | "b" | "f" | "tt" | "st")
        || name.ends_with(".T()")
        || name.ends_with(".t")
}

fn is_testify(receiver: &str) -> bool {
    matches!(receiver, "assert" | "require" | "is")
        || receiver.ends_with(".Require()")
        || receiver.ends_with(".Assert()")
}

/// Whether `receiver.method(…)` asserts through a testify suite, or through what `assert.New(t)`
/// returned.
fn is_testify_method(file: &ParsedFile, call: Node, receiver: &str, method: &str) -> bool {
    const MAKERS: [&str; 6] = [
        "assert.New(",
        "require.New(",
        "s.Require()",
        "s.Assert()",
        "suite.Require()",
        "suite.Assert()",
    ];
    if !TESTIFY_MATCHERS
        .iter()
        .any(|start| method.starts_with(start))
        || receiver.contains('(')
    {
        return false;
    }
    let suite_method = ancestors(call).find(|outer| outer.kind() == "method_declaration");
    suite_method.is_some_and(|it| {
        file.field(it, "receiver")
            .starts_with(&format!("({receiver} "))
    }) || MAKERS
        .iter()
        .any(|maker| file.mentions(maker) && file.mentions(&format!("{receiver} := {maker}")))
}

/// `None` for a call that belongs to neither Ginkgo nor Gomega.
fn ginkgo_call<'t>(file: &ParsedFile, call: Node<'t>) -> Option<Role<'t>> {
    let callee = file.field(call, "function");
    let (name, _) = ginkgo_spelling(callee);
    match name {
        "Describe" | "Context" | "When" => ginkgo_block(file, call).map(Role::Group),
        "It" | "Specify" => ginkgo_block(file, call).map(Role::Test),
        "DescribeTable" => Some(Role::Test(with_entries(
            file,
            ginkgo_block(file, call)?,
            call,
        ))),
        "BeforeEach" | "JustBeforeEach" | "BeforeAll" | "AfterEach" => {
            Some(Role::Function(Declared {
                name: name.to_owned(),
                runs_around_tests: true,
                ..ginkgo_block(file, call)?
            }))
        }
        "Skip" if file.mentions("/ginkgo") => Some(role::marks(file, call, Effect::Skip)),
        "Fail" if file.mentions("/ginkgo") => Some(Role::Failure),
        _ if is_gomega_assertion(callee) => {
            Some(role::asserts(role::whole(file, call, Strength::Ordinary)))
        }
        _ => None,
    }
}

/// `PIt` and `XIt` are a pending `It`, and `FIt` is a focused one.
fn ginkgo_spelling(callee: &str) -> (&str, Option<Effect>) {
    let name = callee.trim_start_matches("ginkgo.");
    match name.split_at_checked(1) {
        Some(("P" | "X", rest)) if rest.starts_with(char::is_uppercase) => {
            (rest, Some(Effect::Skip))
        }
        Some(("F", rest)) if rest.starts_with(char::is_uppercase) => (rest, Some(Effect::Focus)),
        _ => (name, None),
    }
}

/// A call with a title, perhaps decorators, and a function.
fn ginkgo_block<'t>(file: &ParsedFile, call: Node<'t>) -> Option<Declared<'t>> {
    let arguments = arguments(call);
    let &function = arguments.iter().find(|it| it.kind() == "func_literal")?;
    let mut declared = Declared::from_fields(file, function);
    declared.name = unquote(file.text_of(arguments[0])).to_owned();
    for decorator in arguments.iter().map(|&argument| file.text_of(argument)) {
        match decorator.trim_start_matches("ginkgo.") {
            "Pending" => declared.marks.push(Mark::new(Effect::Skip, decorator)),
            "Focus" => declared.marks.push(Mark::new(Effect::Focus, decorator)),
            _ => {}
        }
    }
    let callee = file.field(call, "function");
    if let (_, Some(effect)) = ginkgo_spelling(callee) {
        declared.marks.push(Mark::new(effect, callee));
    }
    Some(declared)
}

/// A pending entry is as good as absent.
fn with_entries<'t>(file: &ParsedFile, mut table: Declared<'t>, call: Node) -> Declared<'t> {
    let mut entries = Vec::new();
    for argument in arguments(call) {
        let callee = file.field(argument, "function");
        match ginkgo_spelling(callee) {
            ("Entry", None) => entries.push(argument),
            ("Entry", Some(Effect::Focus)) => {
                entries.push(argument);
                table.marks.push(Mark::new(Effect::Focus, callee));
            }
            _ => {}
        }
    }
    table.tables.push(Table::listing(file, &entries));
    table
}

/// `Expect(subject).To` and its relatives.
fn is_gomega_assertion(callee: &str) -> bool {
    let Some((receiver, method)) = callee.rsplit_once('.') else {
        return false;
    };
    let polls = contains_any(receiver, &["Eventually(", "Consistently(", "Ω("]);
    receiver.contains("Expect(") || polls && method.trim().starts_with("Should")
}
