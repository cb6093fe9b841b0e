//! Tests in JavaScript and TypeScript: Jest, Vitest, Mocha, Jasmine, `node:test`, AVA, Playwright,
//! Deno and Bun.

use tree_sitter::Node;

use super::assertion::{Assertion, Reachability, Strength, is_false};
use super::resolve::{SET_UP, TEAR_DOWN};
use super::role::{self, Declared, Role, Table};
use super::{Effect, Mark};
use crate::check::weakening::paths;
use crate::check::weakening::source::{Source, arguments, children, line_of, unquote};

pub(crate) fn role<'t>(source: &Source, node: Node<'t>, in_test: bool) -> Role<'t> {
    match node.kind() {
        "call_expression" => call(source, node, in_test),
        "member_expression" => {
            expectation(source, node, &Chain::of(source, node)).unwrap_or(Role::Plain)
        }
        "function_declaration" => Role::Function(Declared::from_fields(source, node)),
        "arrow_function" | "function_expression" | "method_definition" | "generator_function" => {
            Role::Closure
        }
        "variable_declarator" => match node.child_by_field_name("value") {
            Some(value) if is_function(value) => Role::Function(Declared {
                name: source.field(node, "name").to_owned(),
                ..Declared::from_fields(source, value)
            }),
            Some(value)
                if value.kind() == "call_expression"
                    && source.field(value, "function") == "require" =>
            {
                arguments(value)
                    .first()
                    .map_or(Role::Plain, |&module| import(source.text_of(module)))
            }
            _ => role::binding(node, "name", "value"),
        },
        "import_statement" => import(source.field(node, "source")),
        "if_statement" => role::branch(node),
        "for_in_statement" | "for_statement" | "while_statement" => {
            role::repeat(node, "left", "right")
        }
        "return_statement" | "continue_statement" => Role::Exit,
        "break_statement" => role::leave(node),
        "throw_statement" => Role::Failure,
        "switch_case" | "switch_default" | "catch_clause" => Role::Arm,
        "try_statement" if swallows(source, node) => node
            .child_by_field_name("body")
            .map_or(Role::Plain, Role::Shield),
        "binary_expression" if source.field(node, "operator") == "&&" => match children(node)[..] {
            [left, then] => Role::Branch {
                header: left.byte_range(),
                condition: Some(left),
                then,
                otherwise: Vec::new(),
            },
            _ => Role::Plain,
        },
        _ => Role::Plain,
    }
}

fn swallows(source: &Source, statement: Node) -> bool {
    let finalizer = statement
        .child_by_field_name("finalizer")
        .and_then(|clause| clause.child_by_field_name("body"));
    statement
        .child_by_field_name("handler")
        .is_some_and(|handler| !role::handler_fails(source, handler))
        || finalizer.is_some_and(|block| {
            children(block)
                .iter()
                .any(|step| step.kind() == "return_statement")
        })
}

fn is_statement(call: Node) -> bool {
    call.parent()
        .is_some_and(|parent| parent.kind() == "expression_statement")
}

/// Whether a timer is set by a function that has no `done` or `resolve` with which to wait for it.
fn outlives_its_caller(source: &Source, timer: Node) -> bool {
    let caller = std::iter::successors(timer.parent(), Node::parent).nth(2);
    is_statement(timer) && caller.is_some_and(|caller| source.field(caller, "parameters") == "()")
}

/// Whether a function around `node` takes `name` out of its context, as in `({ skip }) => …`.
fn is_given(source: &Source, node: Node, name: &str) -> bool {
    let lists = std::iter::successors(node.parent(), Node::parent)
        .filter_map(|at| at.child_by_field_name("parameters"));
    lists
        .flat_map(|list| source.tokens_of(list))
        .any(|token| token.text == name)
}

/// The `name` and `fn` of `Deno.test({ name, fn })`.
fn definition<'t>(source: &Source, object: Node<'t>) -> Option<(Node<'t>, Option<Node<'t>>)> {
    let member = |key: &str| {
        let is_meant = |&member: &Node| {
            source.field(member, "key") == key || source.field(member, "name") == key
        };
        children(object)
            .into_iter()
            .find(is_meant)
            .map(|member| member.child_by_field_name("value").unwrap_or(member))
    };
    Some((member("name")?, member("fn")))
}

fn import(module: &str) -> Role<'static> {
    Role::Import {
        module: paths::stem(unquote(module)).to_owned(),
    }
}

fn is_function(node: Node) -> bool {
    matches!(
        node.kind(),
        "arrow_function" | "function_expression" | "generator_function"
    )
}

/// `a.b(x).c(y)` as the names `a`, `b`, `c`, and each call with the index of the name before it.
struct Chain<'t, 'a> {
    names: Vec<&'a str>,
    calls: Vec<(usize, Node<'t>)>,
}

impl<'t, 'a> Chain<'t, 'a> {
    fn of(source: &Source<'a>, mut node: Node<'t>) -> Self {
        const MAX_LINKS: usize = 24;
        let mut names = Vec::new();
        let mut calls = Vec::new();
        for _ in 0..MAX_LINKS {
            let inner = match node.kind() {
                "call_expression" => {
                    calls.push((names.len(), node));
                    node.child_by_field_name("function")
                }
                "member_expression" => {
                    names.push(source.field(node, "property"));
                    node.child_by_field_name("object")
                }
                // The TypeScript grammar reads `await f<T>(x)` as a call of `await f`.
                "await_expression" | "non_null_expression" => node.named_child(0),
                _ => None,
            };
            let Some(inner) = inner else { break };
            node = inner;
        }
        names.push(if matches!(node.kind(), "identifier" | "this") {
            source.text_of(node)
        } else {
            ""
        });
        names.reverse();
        let calls = calls
            .into_iter()
            .rev()
            .map(|(later, call)| (names.len() - 1 - later, call))
            .collect();
        Self { names, calls }
    }
}

fn call<'t>(source: &Source, node: Node<'t>, in_test: bool) -> Role<'t> {
    let chain = Chain::of(source, node);
    if let Some(role) =
        declaration(source, node, &chain, in_test).or_else(|| expectation(source, node, &chain))
    {
        return role;
    }
    let arguments = arguments(node);
    let function = node.child_by_field_name("function");
    let operands: Vec<_> = arguments
        .iter()
        .map(|&argument| source.tokens_of(argument))
        .collect();
    let asserts = |matcher: &str| {
        Role::Asserts(
            vec![Assertion::matching(source, node, matcher, &operands)],
            arguments.clone(),
        )
    };
    match (&chain.names[..], arguments.first().copied()) {
        (["fail"] | ["assert" | "expect" | "t" | "done", "fail" | "unreachable"], _) => {
            Role::Failure
        }
        (
            [
                "this" | "t" | "ctx" | "context" | "test",
                "skip" | "todo" | "fixme",
            ]
            | ["skip" | "pending"],
            first,
        ) if chain.names.len() > 1
            || in_test && (first.is_none() || is_given(source, node, "skip")) =>
        {
            let is_conditional =
                first.is_some_and(|first| !matches!(first.kind(), "string" | "true"));
            Role::Marks(vec![Mark::new(
                if is_conditional {
                    Effect::SkipSometimes
                } else {
                    Effect::Skip
                },
                source.text_of(node),
            )])
        }
        (["assert"], _) => asserts("ok"),
        (["t", "pass"], _) => Role::Asserts(
            vec![Assertion::plain(
                Strength::Trivial,
                "",
                &[],
                "t.pass()",
                line_of(node),
            )],
            Vec::new(),
        ),
        (["t", matcher], _) if TAP_MATCHERS.contains(matcher) => asserts(matcher),
        (
            ["assert", .., matcher]
            | [_, "assert", matcher]
            | [
                matcher @ ("strictEqual" | "deepStrictEqual" | "deepEqual" | "assertEquals"
                | "assertStrictEquals"),
            ],
            _,
        ) => asserts(matcher),
        ([matcher], _)
            if TAP_MATCHERS.contains(matcher)
                && is_statement(node)
                && source.text.contains("assert") =>
        {
            asserts(matcher)
        }
        (["setTimeout"], Some(_)) if outlives_its_caller(source, node) => node
            .child_by_field_name("arguments")
            .map_or(Role::Plain, Role::Shield),
        // Supertest and Cypress put their checks in a chain of actions.
        ([_, .., last @ ("expect" | "should" | "and")], Some(_))
            if *last != "and" || chain.names[0] == "cy" || chain.names.contains(&"should") =>
        {
            let assertion = Assertion::plain(
                Strength::Ordinary,
                "chained",
                &operands,
                source.text_of(node),
                line_of(node),
            );
            Role::Asserts(vec![assertion], children(node))
        }
        ([name] | ["test", name], Some(body))
            if (SET_UP.contains(name) || TEAR_DOWN.contains(name)) && is_function(body) =>
        {
            Role::Function(Declared {
                name: (*name).to_owned(),
                ..Declared::from_fields(source, body)
            })
        }
        ([.., "forEach" | "map"], Some(body)) if is_function(body) => Role::Loop {
            names: body
                .child_by_field_name("parameters")
                .or(body.child_by_field_name("parameter")),
            over: function.and_then(|function| function.child_by_field_name("object")),
            body,
        },
        ([.., "catch"], Some(handler))
            if is_function(handler) && !role::handler_fails(source, handler) =>
        {
            function.map_or(Role::Plain, Role::Shield)
        }
        ([name] | [_, name], _) => role::call(name),
        _ => Role::Plain,
    }
}

const TAP_MATCHERS: &[&str] = &[
    "is",
    "not",
    "true",
    "false",
    "truthy",
    "falsy",
    "ok",
    "notOk",
    "equal",
    "equals",
    "notEqual",
    "same",
    "strictSame",
    "deepEqual",
    "notDeepEqual",
    "like",
    "match",
    "regex",
    "throws",
    "throwsAsync",
    "notThrows",
    "rejects",
    "snapshot",
];

/// `expect(subject).matcher(expected)`, and Chai's `subject.should.matcher`.
fn expectation<'t>(source: &Source, node: Node<'t>, chain: &Chain<'t, '_>) -> Option<Role<'t>> {
    // Cypress calls its `should`.
    let should = chain.names.iter().position(|name| *name == "should");
    let is_should = should.is_some_and(|at| {
        at + 1 < chain.names.len() && chain.calls.iter().all(|call| call.0 != at)
    });
    if is_should || matches!(chain.names[0], "expectTypeOf" | "assertType") {
        let assertion = Assertion::plain(
            Strength::Ordinary,
            "",
            &[source.tokens_of(node)],
            source.text_of(node),
            line_of(node),
        );
        return Some(Role::Asserts(vec![assertion], Vec::new()));
    }
    let &(position, opening) = chain.calls.first()?;
    let opens = matches!(
        chain.names[..=position],
        ["expect" | "expectAsync"]
            | ["expect", "soft" | "poll" | "element"]
            | ["chai" | "t", "expect"]
    );
    let matchers = &chain.names[position + 1..];
    if !opens
        || matchers
            .last()
            .is_some_and(|last| matches!(*last, "catch" | "then"))
    {
        return None;
    }
    let expected = chain.calls[1..]
        .iter()
        .flat_map(|&(_, call)| arguments(call));
    let parts: Vec<_> = arguments(opening)
        .into_iter()
        .take(1)
        .chain(expected)
        .collect();
    let operands: Vec<_> = parts.iter().map(|&part| source.tokens_of(part)).collect();
    let matcher = match matchers.concat() {
        same if same == "toBe" => "equal".to_owned(),
        other => other,
    };
    let mut assertion = Assertion::matching(source, node, &matcher, &operands);
    // Chai has matchers that are properties. Jest's do nothing until they are called.
    let is_uncalled = node.kind() == "member_expression"
        && matchers
            .last()
            .is_some_and(|last| last.len() > 2 && last.starts_with("to"));
    if matchers.is_empty() || is_uncalled {
        assertion.strength = Strength::Trivial;
    }
    let is_unawaited = is_statement(node) && !source.text_of(node).starts_with("await");
    if is_unawaited && matches!(matchers.first(), Some(&("rejects" | "resolves"))) {
        assertion.reach = Reachability::Swallowed;
    }
    Some(Role::Asserts(vec![assertion], parts))
}

/// `it(…)`, `describe(…)` and their many spellings.
fn declaration<'t>(
    source: &Source,
    node: Node<'t>,
    chain: &Chain<'t, '_>,
    in_test: bool,
) -> Option<Role<'t>> {
    let names = chain.names.strip_prefix(&["Deno"]).unwrap_or(&chain.names);
    let (&first, modifiers) = names.split_first()?;
    let base = first.strip_prefix(['x', 'f']).unwrap_or(first);
    let is_group = matches!(base, "describe" | "context" | "suite")
        || base == "test" && modifiers.contains(&"describe");
    let is_subtest = in_test && names == ["t", "test"];
    let is_known = |name: &&str| MODIFIERS.contains(name) || effect(name).is_some();
    if !(is_subtest
        || (is_group || matches!(base, "it" | "test" | "specify"))
            && modifiers.iter().all(is_known))
    {
        return None;
    }
    let arguments = arguments(node);
    let &opening = arguments.first()?;
    let defined = if opening.kind() == "object" {
        definition(source, opening)
    } else {
        None
    };
    let (title, function) = defined.unwrap_or((opening, None));
    let function = function.or_else(|| {
        arguments
            .iter()
            .copied()
            .find(|&argument| is_function(argument))
    });
    let has_title = matches!(title.kind(), "string" | "template_string");
    let is_table = modifiers
        .last()
        .is_some_and(|last| matches!(*last, "each" | "for" | "skipIf" | "runIf" | "if"))
        && chain.calls.len() == 1;
    if is_table || function.is_none() && (in_test || !has_title && arguments.len() < 2) {
        return None;
    }
    if !has_title && modifiers.last() == Some(&"skip") && function == Some(title) {
        return None;
    }

    let mut declared = function.map_or_else(Declared::default, |function| {
        Declared::from_fields(source, function)
    });
    declared.parameters = declared
        .parameters
        .or(function.and_then(|function| function.child_by_field_name("parameter")));
    // A body given by name or built by a call still says what the test is.
    let by_name = arguments
        .get(1)
        .filter(|body| function.is_none() && body.kind() == "identifier");
    declared.delegate = by_name.map(|&body| source.text_of(body).to_owned());
    declared.body = declared.body.or(arguments.get(1).copied());
    declared.name = if has_title {
        unquote(source.text_of(title))
    } else {
        source.text_of(title).lines().next()?
    }
    .to_owned();
    let spelling = source.field(node, "function");
    let prefix = match &first[..first.len() - base.len()] {
        "x" => Some(Effect::Skip),
        "f" => Some(Effect::Focus),
        _ => None,
    };
    let effects = modifiers
        .iter()
        .filter_map(|name| effect(name))
        .chain(prefix);
    declared
        .marks
        .extend(effects.map(|effect| Mark::new(effect, spelling)));
    if declared.body.is_none() && declared.marks.is_empty() {
        declared.marks.push(Mark::new(Effect::Skip, "no body"));
    }
    for option in arguments
        .iter()
        .filter(|argument| argument.kind() == "object")
        .flat_map(|&options| children(options))
    {
        let Some(value) = option
            .child_by_field_name("value")
            .filter(|&value| !is_false(source.tokens_of(value)))
        else {
            continue;
        };
        let effect = match effect(source.field(option, "key")) {
            Some(Effect::Skip) if !matches!(value.kind(), "true" | "string") => {
                Some(Effect::SkipSometimes)
            }
            other => other,
        };
        declared
            .marks
            .extend(effect.map(|effect| Mark::new(effect, source.text_of(option))));
    }
    for &(position, call) in chain.calls.iter().filter(|(_, call)| *call != node) {
        if let ("each" | "for", Some(list)) =
            (chain.names[position], call.child_by_field_name("arguments"))
        {
            let table = if list.kind() == "template_string" {
                Some(list)
            } else {
                children(list).first().copied()
            };
            declared
                .tables
                .extend(table.and_then(|table| Table::of(source, table)));
        }
    }
    Some(if is_group {
        Role::Group(declared)
    } else {
        Role::Test(declared)
    })
}

const MODIFIERS: &[&str] = &[
    "each",
    "for",
    "concurrent",
    "sequential",
    "serial",
    "parallel",
    "describe",
    "shuffle",
    "cb",
];

fn effect(modifier: &str) -> Option<Effect> {
    match modifier {
        "skip" | "todo" | "fixme" | "ignore" => Some(Effect::Skip),
        "skipIf" | "runIf" | "if" | "todoIf" => Some(Effect::SkipSometimes),
        "fails" | "failing" | "fail" => Some(Effect::Invert),
        "only" => Some(Effect::Focus),
        _ => None,
    }
}
