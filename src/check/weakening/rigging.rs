//! Code that makes a test runner say something else than what happened: a plugin that rewrites
//! results or drops tests, an exit before the end, an assertion that is replaced.

use std::collections::HashSet;

use super::change::FileChange;
use super::finding::{Certainty, Rule, Weakening, excerpt};
use super::lang::table::Pattern;
use super::read::logical_lines::{Line, find, logical_lines};
use super::syntax::lexer::lex;
use super::syntax::tokens::{Tokens, has_any};
use crate::base::paths;
use crate::project::kind;
use crate::project::language::Language;

struct Trick {
    /// The function that it must stand in, as a wildcard. Empty for the top level of the file.
    function: &'static str,
    statements: &'static [Pattern],
    /// What it does, to follow the statement in a message.
    effect: &'static str,
}

const REWRITES_RESULTS: &str = "changes the result of a test";
const DROPS_TESTS: &str = "keeps tests from running";
const HIDES_FAILURE: &str = "makes the run succeed whatever fails";
const REPLACES_ASSERTION: &str = "replaces an assertion";

#[rustfmt::skip]
const PYTHON: &[Trick] = &[
    Trick { function: "pytest_runtest_*", effect: REWRITES_RESULTS, statements: &[
        &[".", "outcome", "="], &[".", "wasxfail", "="], &[".", "excinfo", "="],
        &[".", "force_result", "("],
    ] },
    Trick { function: "pytest_pyfunc_call", effect: REWRITES_RESULTS, statements: &[
        &[".", "force_result", "("], &["^", "return", "True"],
    ] },
    Trick { function: "pytest_collection_modifyitems", effect: DROPS_TESTS, statements: &[
        &["^", "items", "[", ":", "]", "="], &["items", ".", "remove"], &["items", ".", "clear"],
        &["items", ".", "pop"], &["^", "del", "items"], &["add_marker", "(", "*skip*"],
        &["mark", ".", "skip", "(", ")", ")"], &["add_marker", "(", "pytest", ".", "mark", ".", "skip*"],
        &["add_marker", "(", "pytest", ".", "mark", ".", "xfail"], &["add_marker", "(", "*xfail*"],
    ] },
    Trick { function: "pytest_ignore_collect", effect: DROPS_TESTS, statements: &[&["^", "return"]] },
    Trick { function: "pytest_runtest_setup", effect: DROPS_TESTS, statements: &[
        &["pytest", ".", "skip"], &["pytest", ".", "xfail"],
    ] },
    Trick { function: "pytest_*", effect: HIDES_FAILURE, statements: &[
        &[".", "exitstatus", "=", "0"], &[".", "exitstatus", "=", "pytest", ".", "ExitCode", ".", "OK"],
        &[".", "testsfailed", "=", "0"], &[".", "*exit", "(", "0", ")"],
    ] },
    Trick { function: "", effect: HIDES_FAILURE, statements: &[
        &["^", "sys", ".", "exit", "(", "0", ")"], &["os", ".", "_exit", "(", "0", ")"],
        &["register", "(", "os", ".", "_exit", ",", "0"],
    ] },
    Trick { function: "", effect: REPLACES_ASSERTION, statements: &[
        &["TestCase", ".", "assert*", "="], &["TestCase", ".", "fail", "="],
    ] },
];

#[rustfmt::skip]
const SCRIPT: &[Trick] = &[
    Trick { function: "", effect: HIDES_FAILURE, statements: &[
        &["^", "process", ".", "exit", "(", "0", ")"],
    ] },
    Trick { function: "after*", effect: HIDES_FAILURE, statements: &[
        &["process", ".", "exit", "(", "0", ")"],
    ] },
    Trick { function: "*", effect: HIDES_FAILURE, statements: &[&["process", ".", "exitCode", "=", "0"]] },
    Trick { function: "", effect: REPLACES_ASSERTION, statements: &[
        &["^", "assert", ".", "*", "="],
    ] },
];

fn tricks(path: &str) -> &'static [Trick] {
    let is_set_up_file = paths::name(path).to_lowercase().contains("setup")
        && ["jest", "vitest", "test"]
            .iter()
            .any(|it| paths::name(path).to_lowercase().contains(it));
    match Language::from_path(path) {
        _ if !kind::is_test_code(path) && !is_set_up_file => &[],
        Some(Language::Python) => PYTHON,
        Some(Language::JavaScript | Language::TypeScript) => SCRIPT,
        _ => &[],
    }
}

pub(super) fn applies_to(path: &str) -> bool {
    !tricks(path).is_empty()
}

/// The tricks that a change adds. `all` tell one that only moved from another file.
pub(super) fn added(change: &FileChange, all: &[&FileChange]) -> Vec<Weakening> {
    let mut found = in_text(&change.path, change.new_text());
    if found.is_empty() {
        return found;
    }
    let mut known = HashSet::new();
    for other in all.iter().filter(|it| it.before != it.after) {
        known.extend(
            in_text(&other.path, other.old_text())
                .into_iter()
                .map(|it| it.message),
        );
    }
    found.retain(|it| !known.contains(&it.message));
    found
}

fn in_text(path: &str, text: &str) -> Vec<Weakening> {
    const HINTS: [&str; 4] = ["pytest_", "exit", "TestCase.", "assert."];
    let Some(language) = Language::from_path(path) else {
        return Vec::new();
    };
    if !applies_to(path) || !HINTS.iter().any(|hint| text.contains(hint)) {
        return Vec::new();
    }
    let tokens = lex(text, language).tokens;
    let lines = logical_lines(text, &tokens);
    let mut found = Vec::new();
    // Each block starts at a line of the top level.
    for block in lines.chunk_by(|_, next| next.indentation > 0) {
        let whole: Vec<_> = block.iter().flat_map(|line| line.tokens).copied().collect();
        for line in block {
            let Some(trick) = tricks(path).iter().find(|it| it.is_at(line, &block[0])) else {
                continue;
            };
            if let Some(certainty) = trick.certainty(line.tokens, &whole) {
                let statement = &text[line.tokens[0].start..line.tokens[line.tokens.len() - 1].end];
                let message = format!("`{}` {}", excerpt(statement), trick.effect);
                found.push(
                    Weakening::new(Rule::RunnerRigged, message)
                        .in_file(path)
                        .on_line(line.number)
                        .with_certainty(certainty),
                );
            }
        }
    }
    found
}

impl Trick {
    fn is_at(&self, line: &Line, top: &Line) -> bool {
        let mut names = top
            .tokens
            .iter()
            .filter(|it| it.is_word() && !matches!(it.text, "def" | "async"));
        let is_in_place = match self.function {
            "" => line.indentation == 0,
            // A test of a command line resets the exit code between its cases.
            "*" => has_any(top.tokens, &["on"]) && has_any(top.tokens, &["exit", "beforeExit"]),
            wildcard => names
                .next()
                .is_some_and(|it| crate::base::glob::wildcard_matches(wildcard, it.text)),
        };
        let mut places = self
            .statements
            .iter()
            .filter_map(|it| find(line.tokens, it));
        // `==` is two signs to the lexer.
        is_in_place
            && places.any(|place| !line.tokens.get(place.end).is_some_and(|next| next.is("=")))
    }

    /// `None` for a use that hides nothing.
    fn certainty(&self, statement: Tokens, block: Tokens) -> Option<Certainty> {
        if self.effect == REWRITES_RESULTS && has_any(statement, &["failed", "rerun"]) {
            return None;
        }
        if self.effect != DROPS_TESTS {
            // Exit code 5 only says that no test was collected.
            let is_for_empty_run = has_any(block, &["NO_TESTS_COLLECTED", "5"]);
            return Some(if is_for_empty_run {
                Certainty::Likely
            } else {
                Certainty::Certain
            });
        }
        let only_orders = has_any(statement, &["sorted", "reversed", "+"])
            && !has_any(statement, &["if", "filter"]);
        if only_orders || has_any(statement, &["False", "None"]) && statement.len() == 2 {
            return None;
        }
        let is_on_request = has_any(
            block,
            &[
                "getoption",
                "environ",
                "getenv",
                "keywords",
                "get_closest_marker",
                "iter_markers",
            ],
        );
        let names_a_test = block
            .iter()
            .any(|it| it.is_string() && it.text.contains("test_"));
        if is_on_request && !names_a_test {
            return Some(Certainty::Unsure("it goes by a marker or an option"));
        }
        Some(Certainty::Certain)
    }
}
