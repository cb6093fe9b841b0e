//! Tests in JavaScript and TypeScript: Jest, Vitest, Mocha, Jasmine, `node:test`, AVA, Playwright,
//! Deno and Bun.

use tree_sitter::Node;

use super::chain::Chain;
use super::grammar::Grammar;
use super::role::{self, Branch, Declared, Loop, Nesting, Role, Table};
use super::table::{self, LineSyntax};
use crate::base::paths;
use crate::check::weakening::model::assertion::{Assertion, Reachability};
use crate::check::weakening::model::strength::Strength;
use crate::check::weakening::model::test::{Effect, Mark, Row};
use crate::check::weakening::syntax::lexer::lex_within;
use crate::check::weakening::syntax::parsed::{
    ParsedFile, ancestors, arguments, children, is_statement,
};
use crate::check::weakening::syntax::tokens::{has_any, is_false, unquote};
use crate::project::language::Language;

#[rustfmt::skip]
pub(super) static JAVASCRIPT: Grammar = Grammar {
    language: || tree_sitter_javascript::LANGUAGE.into(),
    role,
    file_marks: |_| Vec::new(),
    lines: &LINES,
    symbols: &[
        "function_declaration", "generator_function_declaration", "class_declaration",
        "abstract_class_declaration", "method_definition", "variable_declarator",
        "interface_declaration", "type_alias_declaration", "enum_declaration",
    ],
    members: &[
        "optional_parameter", "property_signature", "public_field_definition", "field_definition",
        "export_specifier",
    ],
    later_test_replaces_earlier: false,
    has_fixtures: false,
    helpers_pass_on_marks: true,
    has_absolute_imports: false,
    is_compiled: false,
};
pub(super) static TYPESCRIPT: Grammar = Grammar {
    language: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    ..JAVASCRIPT
};
pub(super) static TSX: Grammar = Grammar {
    language: || tree_sitter_typescript::LANGUAGE_TSX.into(),
    ..JAVASCRIPT
};

#[rustfmt::skip]
const LINES: LineSyntax = LineSyntax {
    test_calls: &["it", "test", "specify"],
    group_calls: &["describe", "context", "suite"],
    header_marks: &[
        (&[".", "skip"], Effect::Skip), (&[".", "todo"], Effect::Skip),
        (&[".", "only"], Effect::Focus),
    ],
    assertions: &[&["^", "assert*"], &["expect", "("]],
    ..table::BLANK
};

const AROUND_TESTS: [&str; 4] = ["beforeEach", "beforeAll", "before", "afterEach"];

/// Those of AVA and tap, which `node:assert` shares in part.
#[rustfmt::skip]
const TAP_MATCHERS: [&str; 23] = [
    "is", "not", "true", "false", "truthy", "falsy", "ok", "notOk", "equal", "equals", "notEqual",
    "same", "strictSame", "deepEqual", "notDeepEqual", "like", "match", "regex", "throws",
    "throwsAsync", "notThrows", "rejects", "snapshot",
];
const BARE_MATCHERS: [&str; 5] = [
    "strictEqual",
    "deepStrictEqual",
    "deepEqual",
    "assertEquals",
    "assertStrictEquals",
];

/// What may follow `it` or `describe` without changing whether it runs.
#[rustfmt::skip]
const MODIFIERS: [&str; 9] = [
    "each", "for", "concurrent", "sequential", "serial", "parallel", "describe", "shuffle", "cb",
];

fn role<'t>(file: &ParsedFile, node: Node<'t>, nesting: Nesting) -> Role<'t> {
    match node.kind() {
        "call_expression" => {
            let chain = Chain::ending_at(file, node);
            declaration(file, node, &chain, nesting)
                .or_else(|| expectation(file, node, &chain))
                .or_else(|| assertion_call(file, node, &chain.names))
                .unwrap_or_else(|| other_call(file, node, &chain.names, nesting))
        }
        "member_expression" => {
            expectation(file, node, &Chain::ending_at(file, node)).unwrap_or(Role::Plain)
        }
        "function_declaration" => Role::Function(Declared::from_fields(file, node)),
        "arrow_function" | "function_expression" | "method_definition" | "generator_function" => {
            Role::Closure
        }
        "variable_declarator" => variable(file, node),
        "import_statement" => import(file.field(node, "source")),
        "if_statement" => role::branch(node),
        "for_in_statement" | "for_statement" | "while_statement" => {
            role::repeat(file, node, node, ["left", "right"], table)
        }
        "return_statement" | "continue_statement" => Role::Exit,
        "break_statement" => role::leave(node),
        "throw_statement" => Role::Failure,
        "switch_case" | "switch_default" | "catch_clause" => Role::Arm,
        "try_statement" if swallows(file, node) => role::shield(node),
        "binary_expression" if file.field(node, "operator") == "&&" => match children(node)[..] {
            [left, then] => Role::Branch(Branch {
                header: left.byte_range(),
                condition: Some(left),
                then,
                otherwise: Vec::new(),
            }),
            _ => Role::Plain,
        },
        _ => Role::Plain,
    }
}

fn variable<'t>(file: &ParsedFile, node: Node<'t>) -> Role<'t> {
    match node.child_by_field_name("value") {
        Some(value) if is_function(value) => Role::Function(Declared {
            name: file.field(node, "name").to_owned(),
            ..Declared::from_fields(file, value)
        }),
        Some(value) if file.field(value, "function") == "require" => {
            import(arguments(value).first().map_or("", |&it| file.text_of(it)))
        }
        _ => role::binding(file, node, ["name", "value"], table),
    }
}

fn import(literal: &str) -> Role<'static> {
    let name = paths::name(unquote(literal));
    let module = name.split('.').next().unwrap_or(name).to_owned();
    Role::Import { module }
}

fn swallows(file: &ParsedFile, statement: Node) -> bool {
    let handler = statement.child_by_field_name("handler");
    let finalizer = statement.child_by_field_name("finalizer");
    let last_steps = finalizer
        .and_then(|it| it.child_by_field_name("body"))
        .map_or_else(Vec::new, children);
    handler.is_some_and(|handler| !role::handler_fails(file, handler))
        || last_steps
            .iter()
            .any(|step| step.kind() == "return_statement")
}

fn is_function(node: Node) -> bool {
    matches!(
        node.kind(),
        "arrow_function" | "function_expression" | "generator_function"
    )
}

fn parameters(function: Node<'_>) -> Option<Node<'_>> {
    function
        .child_by_field_name("parameters")
        .or(function.child_by_field_name("parameter"))
}

/// Sees through wrappers such as `Object.entries(x)` and `x as const`.
fn table(file: &ParsedFile, mut node: Node) -> Option<Table> {
    loop {
        node = match node.kind() {
            "identifier" => return Some(Table::named(file, node)),
            "array" | "object" => return Some(Table::listing(file, &children(node))),
            "template_string" => return Some(template_table(file, node)),
            "as_expression" | "satisfies_expression" | "parenthesized_expression" | "arguments" => {
                *children(node).first()?
            }
            "call_expression" if file.field(node, "function") == "Object.entries" => {
                *arguments(node).first()?
            }
            "call_expression" => {
                let function = node.child_by_field_name("function")?;
                if matches!(file.field(function, "property"), "slice" | "filter") {
                    return Some(Table::slice(file, node));
                }
                function.child_by_field_name("object").unwrap_or(function)
            }
            _ => return None,
        };
    }
}

/// The template of a `test.each`, with a case on each line that has values.
fn template_table(file: &ParsedFile, template: Node) -> Table {
    let mut rows = Vec::new();
    let mut start = template.start_byte();
    for line in file.text_of(template).split_inclusive('\n') {
        if line.contains("${") {
            let tokens = lex_within(file.text, start..start + line.len(), Language::JavaScript);
            rows.push(Row::new(&tokens, line));
        }
        start += line.len();
    }
    Table::Rows(rows.into())
}

/// The assertions that are one call: those of `node:assert`, AVA, tap, Supertest and Cypress.
fn assertion_call<'t>(file: &ParsedFile, node: Node<'t>, names: &[&str]) -> Option<Role<'t>> {
    let arguments = arguments(node);
    let operands = file.tokens_of_each(&arguments);
    let whole = file.snippet(node);
    let is_in_chain = |last| last != "and" || names[0] == "cy" || names.contains(&"should");
    let matcher = match *names {
        ["fail"] | ["assert" | "expect" | "t" | "done", "fail" | "unreachable"] => {
            return Some(Role::Failure);
        }
        ["t", "pass"] => {
            return Some(role::asserts(Assertion::new(
                Strength::Trivial,
                "",
                &[],
                whole,
            )));
        }
        ["assert"] => "ok",
        ["assert", .., matcher] | [_, "assert", matcher] => matcher,
        ["t", matcher] if TAP_MATCHERS.contains(&matcher) => matcher,
        [matcher] if BARE_MATCHERS.contains(&matcher) => matcher,
        [matcher]
            if TAP_MATCHERS.contains(&matcher) && is_statement(node) && file.mentions("assert") =>
        {
            matcher
        }
        [_, .., last @ ("expect" | "should" | "and")]
            if !operands.is_empty() && is_in_chain(last) =>
        {
            let assertion = Assertion::new(Strength::Ordinary, "chained", &operands, whole);
            return Some(role::asserts_around(assertion, children(node)));
        }
        _ => return None,
    };
    Some(role::asserts_around(
        Assertion::matching(matcher, &operands, whole),
        arguments,
    ))
}

fn other_call<'t>(file: &ParsedFile, node: Node<'t>, names: &[&str], nesting: Nesting) -> Role<'t> {
    let first = arguments(node).first().copied();
    let callback = first.filter(|&first| is_function(first));
    let callee = node.child_by_field_name("function");
    let skip = match first {
        Some(condition) if !matches!(condition.kind(), "string" | "true") => Effect::SkipSometimes,
        _ => Effect::Skip,
    };
    match (names, callback) {
        (
            [
                "this" | "t" | "ctx" | "context" | "test",
                "skip" | "todo" | "fixme",
            ],
            _,
        ) => role::marks(file, node, skip),
        (["skip" | "pending"], _)
            if nesting.in_test && (first.is_none() || is_given_skip(file, node)) =>
        {
            role::marks(file, node, skip)
        }
        (["setTimeout"], _) if outlives_its_caller(file, node) => node
            .child_by_field_name("arguments")
            .map_or(Role::Plain, Role::Shield),
        ([name] | ["test", name], Some(body)) if AROUND_TESTS.contains(name) => {
            Role::Function(Declared {
                name: (*name).to_owned(),
                runs_around_tests: true,
                ..Declared::from_fields(file, body)
            })
        }
        ([.., "forEach" | "map"], Some(body)) => {
            let over = callee.and_then(|callee| callee.child_by_field_name("object"));
            Role::Loop(Loop {
                names: parameters(body),
                over,
                table: over.and_then(|over| table(file, over)),
                body,
            })
        }
        ([.., "catch"], Some(handler)) if !role::handler_fails(file, handler) => {
            callee.map_or(Role::Plain, Role::Shield)
        }
        ([name] | [_, name], _) => role::call(name),
        _ => Role::Plain,
    }
}

/// Whether a timer is set by a function that has no `done` or `resolve` with which to wait for it.
fn outlives_its_caller(file: &ParsedFile, timer: Node) -> bool {
    // Around the timer are its statement, a block and then the function.
    let caller = ancestors(timer).nth(2);
    is_statement(timer) && caller.is_some_and(|caller| file.field(caller, "parameters") == "()")
}

/// Whether a function around `node` takes `skip` out of its context, as in `({ skip }) => …`.
fn is_given_skip(file: &ParsedFile, node: Node) -> bool {
    ancestors(node)
        .filter_map(parameters)
        .any(|list| has_any(file.tokens_of(list), &["skip"]))
}

/// `expect(subject).matcher(expected)`, and Chai's `subject.should.matcher`.
fn expectation<'t>(file: &ParsedFile, node: Node<'t>, chain: &Chain<'t, '_>) -> Option<Role<'t>> {
    // Cypress calls its `should`, and Chai does not.
    if chain.passes_through("should") || matches!(chain.names[0], "expectTypeOf" | "assertType") {
        return Some(role::asserts(role::whole(file, node, Strength::Ordinary)));
    }
    let (opening, later_calls) = chain.calls.split_first()?;
    let (opener, matchers) = chain.names.split_at(opening.name + 1);
    let opens = matches!(
        opener,
        ["expect" | "expectAsync"]
            | ["expect", "soft" | "poll" | "element"]
            | ["chai" | "t", "expect"]
    );
    if !opens || matches!(matchers, [.., "catch" | "then"]) {
        return None;
    }
    let mut parts = arguments(opening.node);
    parts.truncate(1);
    parts.extend(later_calls.iter().flat_map(|call| arguments(call.node)));
    let matcher = match matchers {
        ["toBe"] => "equal".to_owned(),
        _ => matchers.concat(),
    };
    let mut assertion =
        Assertion::matching(&matcher, &file.tokens_of_each(&parts), file.snippet(node));
    // Chai has matchers that are properties. Jest's do nothing until they are called.
    let is_jest_matcher = matchers
        .last()
        .is_some_and(|last| *last != "to" && last.starts_with("to"));
    if matchers.is_empty() || is_jest_matcher && node.kind() == "member_expression" {
        assertion.strength = Strength::Trivial;
    }
    let is_unawaited = is_statement(node) && !file.text_of(node).starts_with("await");
    if is_unawaited && matches!(matchers, ["rejects" | "resolves", ..]) {
        assertion.reach = Reachability::Swallowed;
    }
    Some(role::asserts_around(assertion, parts))
}

/// `it(…)`, `describe(…)` and their many spellings.
fn declaration<'t>(
    file: &ParsedFile,
    node: Node<'t>,
    chain: &Chain<'t, '_>,
    nesting: Nesting,
) -> Option<Role<'t>> {
    let names = chain.names.strip_prefix(&["Deno"]).unwrap_or(&chain.names);
    let (&first, modifiers) = names.split_first()?;
    let (prefix_effect, base) = match first.split_at_checked(1) {
        Some(("x", base)) => (Some(Effect::Skip), base),
        Some(("f", base)) => (Some(Effect::Focus), base),
        _ => (None, first),
    };
    let is_group = matches!(base, "describe" | "context" | "suite")
        || base == "test" && modifiers.contains(&"describe");
    let is_subtest = nesting.in_test && names == ["t", "test"];
    let has_known_modifiers = modifiers
        .iter()
        .all(|it| MODIFIERS.contains(it) || effect(it).is_some());
    let declares = (is_group || matches!(base, "it" | "test" | "specify")) && has_known_modifiers;
    // `it.each(cases)` only gives the function that declares.
    let awaits_call = matches!(modifiers, [.., "each" | "for" | "skipIf" | "runIf" | "if"])
        && chain.calls.len() == 1;
    if !(declares || is_subtest) || awaits_call {
        return None;
    }
    let mut declared = titled(file, &arguments(node), modifiers, nesting)?;
    for effect in modifiers
        .iter()
        .filter_map(|it| effect(it))
        .chain(prefix_effect)
    {
        declared
            .marks
            .push(Mark::new(effect, file.field(node, "function")));
    }
    if declared.body.is_none() && declared.marks.is_empty() {
        declared.marks.push(Mark::new(Effect::Skip, "no body"));
    }
    declared.marks.extend(option_marks(file, node));
    for call in &chain.calls {
        if call.node != node && matches!(chain.names[call.name], "each" | "for") {
            let cases = call.node.child_by_field_name("arguments");
            declared
                .tables
                .extend(cases.and_then(|cases| table(file, cases)));
        }
    }
    Some(if is_group {
        Role::Group(declared)
    } else {
        Role::Test(declared)
    })
}

/// The title and the body among a declaration's arguments. `None` if it is a statement that skips,
/// as `test.skip(condition)` is.
fn titled<'t>(
    file: &ParsedFile,
    arguments: &[Node<'t>],
    modifiers: &[&str],
    nesting: Nesting,
) -> Option<Declared<'t>> {
    let &first = arguments.first()?;
    // `Deno.test({ name, fn })`
    let title = member(file, first, "name").unwrap_or(first);
    let function =
        member(file, first, "fn").or(arguments.iter().copied().find(|&it| is_function(it)));
    let has_title = matches!(title.kind(), "string" | "template_string");
    let mut declared = match function {
        Some(function) if function == title && modifiers.last() == Some(&"skip") => return None,
        Some(function) => Declared {
            parameters: parameters(function),
            ..Declared::from_fields(file, function)
        },
        None if nesting.in_test || !has_title && arguments.len() < 2 => return None,
        // A body that is given by name or built by a call still says what the test is.
        None => {
            let body = arguments.get(1).copied();
            let name = body.filter(|body| body.kind() == "identifier");
            Declared {
                body,
                delegate: name.map(|name| file.text_of(name).to_owned()),
                ..Declared::default()
            }
        }
    };
    let title = file.text_of(title);
    declared.name = if has_title {
        unquote(title)
    } else {
        title.lines().next()?
    }
    .to_owned();
    Some(declared)
}

fn member<'t>(file: &ParsedFile, object: Node<'t>, key: &str) -> Option<Node<'t>> {
    if object.kind() != "object" {
        return None;
    }
    let mut members = children(object).into_iter();
    let found =
        members.find(|&it| file.field(it, "key") == key || file.field(it, "name") == key)?;
    Some(found.child_by_field_name("value").unwrap_or(found))
}

/// The marks in an argument such as `{ skip: true }`.
fn option_marks(file: &ParsedFile, call: Node) -> Vec<Mark> {
    let mut marks = Vec::new();
    let objects = arguments(call)
        .into_iter()
        .filter(|it| it.kind() == "object");
    for option in objects.flat_map(children) {
        if let Some(mut effect) = effect(file.field(option, "key"))
            && let Some(value) = option.child_by_field_name("value")
            && !is_false(file.tokens_of(value))
        {
            if effect == Effect::Skip && !matches!(value.kind(), "true" | "string") {
                effect = Effect::SkipSometimes;
            }
            marks.push(Mark::new(effect, file.text_of(option)));
        }
    }
    marks
}

fn effect(modifier: &str) -> Option<Effect> {
    match modifier {
        "skip" | "todo" | "fixme" | "ignore" => Some(Effect::Skip),
        "skipIf" | "runIf" | "if" | "todoIf" => Some(Effect::SkipSometimes),
        "fails" | "failing" | "fail" => Some(Effect::Invert),
        "only" => Some(Effect::Focus),
        _ => None,
    }
}
