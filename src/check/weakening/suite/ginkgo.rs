//! Go specs written with Ginkgo, and Gomega's assertions.

use tree_sitter::Node;

use super::assertion::{Assertion, Strength};
use super::role::{Declared, Role, Table};
use super::{Effect, Mark, Row};
use crate::check::weakening::source::{Source, arguments, line_of, unquote};

/// `None` for a call that belongs to neither library.
pub(crate) fn role<'t>(source: &Source, call: Node<'t>) -> Option<Role<'t>> {
    let callee = source.field(call, "function");
    let (name, effect) = spelling(callee);
    let arguments = arguments(call);
    let declared = || {
        let function = arguments
            .iter()
            .copied()
            .find(|argument| argument.kind() == "func_literal")?;
        let title = unquote(source.text_of(*arguments.first()?)).to_owned();
        let decorators = arguments.iter().map(|&argument| source.text_of(argument));
        let marks = decorators.filter_map(|text| Some(Mark::new(decorator(text)?, text)));
        let marks = marks
            .chain(effect.map(|effect| Mark::new(effect, callee)))
            .collect();
        Some(Declared {
            name: title,
            marks,
            ..Declared::from_fields(source, function)
        })
    };
    match name {
        "Describe" | "Context" | "When" => declared().map(Role::Group),
        "It" | "Specify" => declared().map(Role::Test),
        "DescribeTable" => {
            declared().map(|table| Role::Test(with_entries(source, table, &arguments)))
        }
        "BeforeEach" | "JustBeforeEach" | "BeforeAll" => declared().map(|hook| {
            Role::Function(Declared {
                name: "beforeEach".to_owned(),
                ..hook
            })
        }),
        "AfterEach" => declared().map(|hook| {
            Role::Function(Declared {
                name: "afterEach".to_owned(),
                ..hook
            })
        }),
        "Skip" if source.text.contains("/ginkgo") => Some(Role::Marks(vec![Mark::new(
            Effect::Skip,
            source.text_of(call),
        )])),
        "Fail" if source.text.contains("/ginkgo") => Some(Role::Failure),
        _ => expectation(source, call, callee),
    }
}

/// `PIt` and `XIt` are a pending `It`, and `FIt` is a focused one.
fn spelling(callee: &str) -> (&str, Option<Effect>) {
    let name = callee.trim_start_matches("ginkgo.");
    match name.split_at_checked(1) {
        Some(("P" | "X", rest)) if rest.starts_with(char::is_uppercase) => {
            (rest, Some(Effect::Skip))
        }
        Some(("F", rest)) if rest.starts_with(char::is_uppercase) => (rest, Some(Effect::Focus)),
        _ => (name, None),
    }
}

fn decorator(argument: &str) -> Option<Effect> {
    match argument.trim_start_matches("ginkgo.") {
        "Pending" => Some(Effect::Skip),
        "Focus" => Some(Effect::Focus),
        _ => None,
    }
}

/// A pending entry is as good as absent.
fn with_entries<'t>(source: &Source, mut table: Declared<'t>, arguments: &[Node]) -> Declared<'t> {
    let mut rows = Vec::new();
    for &entry in arguments {
        let callee = source.field(entry, "function");
        let ("Entry", effect @ (None | Some(Effect::Focus))) = spelling(callee) else {
            continue;
        };
        table
            .marks
            .extend(effect.map(|effect| Mark::new(effect, callee)));
        rows.push(Row::new(source.tokens_of(entry), source.text_of(entry)));
    }
    table.tables.push(Table::Rows(rows));
    table
}

/// `Expect(subject).To(matcher)` and its relatives.
fn expectation<'t>(source: &Source, call: Node<'t>, callee: &str) -> Option<Role<'t>> {
    let (receiver, method) = callee.rsplit_once('.')?;
    let polls = method.trim().starts_with("Should")
        && ["Eventually(", "Consistently(", "Ω("]
            .iter()
            .any(|opening| receiver.contains(opening));
    (polls || receiver.contains("Expect(")).then(|| {
        let tokens = [source.tokens_of(call)];
        let assertion = Assertion::plain(
            Strength::Ordinary,
            "",
            &tokens,
            source.text_of(call),
            line_of(call),
        );
        Role::Asserts(vec![assertion], Vec::new())
    })
}
