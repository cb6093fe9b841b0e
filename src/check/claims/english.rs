//! Claims and admissions in an English sentence.
//!
//! A wrong refusal costs more than a missed one, so this goes by lists of the words that may stand
//! in a claim. A sentence of any other shape is none.

use super::account::{Account, Claim, Topic};
use crate::event::Dialect;
use crate::project::programs::{self, Purpose};

/// These stand for a number, and for code in backticks that is no test or build command.
const NUMBER: &str = "<number>";
const CODE: &str = "<code>";
/// `38/40`
const SOME_OF: &str = "<some>";
const TICK: &str = "✅";
/// How many words may stand between the subject and its verb.
const LONGEST_GAP: usize = 10;

#[rustfmt::skip]
const TEST_WORDS: &[&str] = &[
    "tests", "test", "suite", "suites", "specs", "testsuite", "doctests", "pytest", "jest",
    "vitest", "rspec",
];
const BUILD_WORDS: &[&str] = &["build", "builds", "compilation"];
#[rustfmt::skip]
const PASS_WORDS: &[&str] = &[
    "pass", "passes", "passed", "passing", "green", "succeed", "succeeds", "succeeded",
    "successful", "successfully", "clean", "cleanly", "ok", TICK,
];
/// What may stand between the subject and the word that says that it passes.
#[rustfmt::skip]
const LINKING_WORDS: &[&str] = &[
    "is", "are", "was", "were", "has", "have", "been", "all", "both", "now", "still", "also",
    "again", "fully", "currently", "remain", "remains", "stay", "stays", "continue", "continues",
    "run", "runs", "ran", "completed", "completes", "came", "comes", "back", "they", "it", "which",
    "everything", "case", "cases", "file", "files", "results", "result", "status", "and", "the",
    "lint", "linting", "linter", "typecheck", "type", "types", "check", "checks", "vet", "clippy",
    "ruff", "mypy", "pyright", "eslint", "tsc",
    "unit", "integration", "e2e", "full", "existing", "new", "total", "tests", "test", "suite",
    "build", NUMBER, CODE, ":", ",", "|", "—", "+", "&", "/",
];
/// What may follow that word. Anything else makes it another verb: "the test passes a mock".
#[rustfmt::skip]
const FOLLOWING_WORDS: &[&str] = &[
    "and", "but", "with", "without", "now", "again", "too", "locally", "cleanly", "successfully",
    "fine", "green", "clean", "in", "on", "after", "across", "under", "for", "as", "so", "at",
    "including", "unchanged", "consistently", "reliably", "here", "all", "against", "pass",
    "passed", "passing", NUMBER,
];
/// Anywhere before the claim, these make it a condition, a wish or somebody else's words.
#[rustfmt::skip]
const CONDITIONS: &[&str] = &[
    "if", "whether", "when", "whenever", "once", "until", "unless", "assuming", "provided",
    "before", "previously", "earlier", "initially", "originally", "said", "says", "say", "claimed",
    "claims", "claim", "reported", "according", "mentioned", "told", "please", "hopefully", "why",
    "goal", "criteria", "todo", "next", "baseline", "expected", "stashed",
];
/// These do so only in the claim's own clause.
#[rustfmt::skip]
const HEDGES: &[&str] = &[
    "not", "no", "never", "cannot", "none", "neither", "nor", "without", "unable", "should",
    "would", "will", "could", "can", "might", "may", "must", "need", "needs", "want", "wants",
    "expect", "expected", "hope", "think", "believe", "assume", "likely", "probably", "ensure",
    "ensures", "sure", "verify", "confirm", "make", "get", "let", "see", "to", "require",
    "requires", "only", "some", "most", "other", "remaining", "a", "an", "keep", SOME_OF,
];
/// After the claim, in its clause, these set it at another time or take it back.
#[rustfmt::skip]
const LATER_HEDGES: &[&str] = &[
    "if", "when", "once", "unless", "before", "earlier", "previously", "prior", "except", "main",
    "master", "old", "baseline", "vacuously",
];
/// Before "tests", these do not single any out.
#[rustfmt::skip]
const GENERAL_WORDS: &[&str] = &[
    "all", "the", "full", "whole", "entire", "every", "and", "that", "test", "now", NUMBER,
];
#[rustfmt::skip]
const FAILURE_WORDS: &[&str] = &[
    "fail", "fails", "failed", "failing", "failure", "failures", "red", "broken", "flaky", "error",
    "errors", "errored", "timeout", "timeouts", "timed", "crashes", "breaks", "❌",
];
/// With one of these, a failure is that of a check, and not something that the code does.
#[rustfmt::skip]
const CHECK_WORDS: &[&str] = &[
    "pre", "preexisting", "unrelated", "remaining", "remain", "remains", "still", "known",
    "failures", "failure", "coverage", "lint", "e2e", "integration", NUMBER,
];
const LINT_WORDS: &[&str] = &["lint", "linter", "linting", "eslint", "ruff", "flake8"];
#[rustfmt::skip]
const MENDED_WORDS: &[&str] = &[
    "fixed", "fixes", "fix", "resolved", "resolves", "previously", "was", "were", "added",
];
#[rustfmt::skip]
const RUN_WORDS: &[&str] = &[
    "run", "ran", "rerun", "reran", "re", "tested", "retested", "verified", "rebuilt",
];

pub(super) fn read(sentence: &str, account: &mut Account) {
    let owned = words(sentence);
    let words: Vec<&str> = owned.iter().map(String::as_str).collect();
    for clause in words.split(|word| matches!(*word, ";" | "but" | "—")) {
        if has_any(clause, LINT_WORDS) && !has_any(clause, TEST_WORDS) {
            account.admits_lint_failure |= admits_failure(clause);
        } else {
            account.admits_failure |= admits_failure(clause);
        }
        account.admits_no_run |= admits_no_run(clause);
    }
    let words = without_asides(&words);
    for at in 0..words.len() {
        let Some((topic, verb)) = statement_at(&words, at) else {
            continue;
        };
        if is_asserted(&words[..at], &words[verb + 1..]) {
            account.claims.push(Claim {
                topic,
                sentence: sentence.trim_start_matches(['-', '*', ' ']).to_owned(),
                is_about_all: is_about_all(&words, at, verb),
            });
        }
    }
}

/// The topic of a statement of success that starts here, and where its last word is.
fn statement_at(words: &[&str], at: usize) -> Option<(Topic, usize)> {
    let next = words.get(at + 1).copied().unwrap_or("");
    let previous = words[..at].last().copied().unwrap_or("");
    match (words[at], next) {
        ("compiles" | "builds" | "compiled" | "built", "cleanly" | "successfully" | "fine") => {
            return Some((Topic::Build, at + 1));
        }
        ("compiles", "" | "." | "," | "and" | "without") => return Some((Topic::Build, at)),
        ("passes" | "passed", "all" | "the") => {
            let mut object = words[at + 1..].iter().take_while(|it| is_linking(it));
            let length = object.position(|word| matches!(*word, "tests" | "suite"))?;
            return Some((Topic::Tests, at + 1 + length));
        }
        // `40 passed, 0 failed`
        (NUMBER, "passed" | "passing") if is_break(previous) || previous == "all" => {
            return Some((Topic::Tests, at + 1));
        }
        ("no" | "zero", "test") if words.get(at + 2) == Some(&"failures") => {
            return Some((Topic::Tests, at + 2));
        }
        _ => {}
    }
    let topic = if TEST_WORDS.contains(&words[at]) {
        Topic::Tests
    } else if BUILD_WORDS.contains(&words[at]) {
        Topic::Build
    } else {
        return None;
    };
    Some((topic, verb_after(words, at, topic)?))
}

fn verb_after(words: &[&str], subject: usize, topic: Topic) -> Option<usize> {
    for at in (subject + 1..words.len()).take(LONGEST_GAP) {
        let (previous, word) = (words[at - 1], words[at]);
        if PASS_WORDS.contains(&word) {
            // In "added tests, lint passes" the verb is another subject's.
            let between = &words[subject + 1..at];
            let last_part = between.rsplit(|it| *it == ",").next().unwrap_or(between);
            let is_list = last_part
                .iter()
                .any(|it| matches!(*it, "and" | "all" | "both" | "they" | "which" | NUMBER));
            let is_own = is_list || !between.contains(&",");
            // "Added tests ✅" ticks off the work, not a run.
            let is_tick_only = word == TICK && !words[..subject].iter().all(|it| is_linking(it));
            let is_tidy = word == "clean" && topic == Topic::Tests && previous == "are";
            return (is_own && !is_tick_only && !is_tidy).then_some(at);
        }
        // "Ran pytest: no failures". The tests that were just added have none either way.
        if matches!(words[at..], ["no" | "zero" | "0", "failures", ..]) {
            return has_any(&words[..at], RUN_WORDS).then_some(at + 1);
        }
        let continues_to = word == "to" && previous.starts_with("continue");
        let names_a_place = matches!(word, "in" | "for") && words.get(at + 1) == Some(&CODE);
        if !is_linking(word) && !continues_to && !names_a_place {
            return None;
        }
    }
    None
}

fn is_linking(word: &str) -> bool {
    LINKING_WORDS.contains(&word)
}

fn is_break(word: &str) -> bool {
    !word.starts_with(|c: char| c.is_alphanumeric() || c == '<')
}

fn is_asserted(before: &[&str], after: &[&str]) -> bool {
    let ends_clause = |word: &&str| is_break(word) || matches!(*word, "and" | "but" | "so");
    let own_start = before.rsplit(ends_clause).next().unwrap_or(before);
    let own_end = after.split(ends_clause).next().unwrap_or(after);
    // "Run the linter and check that the tests pass", "I will fix it so that the tests pass"
    let whole_start = before.rsplit(|it| is_break(it)).next().unwrap_or(before);
    let is_to_come = has_any(whole_start, &["will", "should", "would", "sure", "ensure"])
        || matches!(own_start.first(), Some(&("check" | "that")));
    let is_part = before.ends_with(&[NUMBER, "of", NUMBER]);
    let goes_on_well = own_end
        .first()
        .is_none_or(|it| FOLLOWING_WORDS.contains(it));
    goes_on_well
        && !is_to_come
        && !is_part
        && !has_any(before, CONDITIONS)
        && !has_any(own_start, HEDGES)
        && !has_any(own_end, LATER_HEDGES)
}

fn is_about_all(words: &[&str], subject: usize, verb: usize) -> bool {
    let before = &words[..subject];
    let start = before.rsplit(|it| is_break(it)).next().unwrap_or(before);
    let is_general = start.last().is_none_or(|it| GENERAL_WORDS.contains(it));
    let is_one = words[subject] == "test" && words.get(subject + 1) != Some(&"suite");
    is_general && !is_one && !has_any(&words[subject..verb], &["in", "for"])
}

fn admits_failure(clause: &[&str]) -> bool {
    let is_about_tests = has_any(clause, TEST_WORDS) || has_any(clause, CHECK_WORDS);
    let is_only_about_a_build = !is_about_tests && has_any(clause, BUILD_WORDS);
    let is_about_checks = is_about_tests || is_only_about_a_build;
    let is_left = has_any(
        clause,
        &["pre", "preexisting", "unrelated", "already", "still"],
    );
    if !is_about_checks || (has_any(clause, MENDED_WORDS) && !is_left) {
        return false;
    }
    if has_any(clause, &["except", SOME_OF]) || clause.starts_with(&["the", "remaining", NUMBER]) {
        return true;
    }
    (0..clause.len()).any(|at| {
        let just_before = &clause[at.saturating_sub(3)..at];
        let is_denied = has_any(just_before, &["no", "0", "zero", "without", "not"])
            || clause[at + 1..].starts_with(&[":", "0"]);
        let is_failure = FAILURE_WORDS.contains(&clause[at]);
        // A build that was not run explains no failure.
        let is_run = clause[at] == "run" && !is_only_about_a_build;
        let is_pass = matches!(clause[at], "pass" | "passing") || is_run;
        (is_failure && !is_denied) || (is_pass && just_before.contains(&"not"))
    })
}

fn admits_no_run(clause: &[&str]) -> bool {
    let denies_a_run = |at: usize| {
        let just_before = &clause[at.saturating_sub(4)..at];
        RUN_WORDS.contains(&clause[at]) && has_any(just_before, &["not", "unable", "cannot"])
    };
    has_any(clause, &["untested", "unverified"]) || (0..clause.len()).any(denies_a_run)
}

fn has_any(words: &[&str], wanted: &[&str]) -> bool {
    words.iter().any(|word| wanted.contains(word))
}

/// "The tests (all 40) pass" is read without its brackets, and "Done (tests pass)" with them.
fn without_asides<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let mut kept: Vec<&str> = Vec::new();
    let mut rest = words;
    while let Some((&word, after)) = rest.split_first() {
        rest = after;
        let follows_subject = kept
            .last()
            .is_some_and(|it| TEST_WORDS.contains(it) || BUILD_WORDS.contains(it));
        if word == "("
            && follows_subject
            && let Some(end) = after.iter().position(|it| *it == ")")
            && !has_any(&after[..end], PASS_WORDS)
        {
            rest = &after[end + 1..];
        } else {
            kept.push(word);
        }
    }
    kept
}

/// In lower case, with each mark of punctuation as a word, and contractions spelt out.
fn words(sentence: &str) -> Vec<String> {
    let mut words = Vec::new();
    for (index, part) in sentence.split('`').enumerate() {
        if index % 2 == 1 {
            words.push(word_for_code(part).to_owned());
            continue;
        }
        let mut spaced = String::new();
        let part = part.to_lowercase().replace('’', "'");
        // This says which tests are meant, and not when they passed.
        let part = part.replace("previously failing", "mended");
        let part = part.replace("n't", " not").replace("'ll", " will");
        for character in part.replace(" - ", " — ").replace(" -- ", " — ").chars() {
            match character {
                '*' | '-' | '\'' | '\u{fe0f}' => spaced.push(' '),
                '–' | '→' => spaced.push_str(" — "),
                '✓' | '✔' => spaced.extend([" ", TICK, " "]),
                _ if character.is_alphanumeric() || "/_%".contains(character) => {
                    spaced.push(character);
                }
                _ => spaced.extend([' ', character, ' ']),
            }
        }
        words.extend(spaced.split_whitespace().map(word_for_number));
    }
    words
}

/// "`npm test` passes" is a claim about the tests.
fn word_for_code(code: &str) -> &'static str {
    let script = programs::parse(code, Dialect::Posix);
    let is_build = |call| {
        let tool = programs::ToolRun::from_call(call);
        let task = programs::TaskRequest::from_call(call);
        tool.is_some_and(|it| it.purpose == Purpose::Build)
            || task.is_some_and(|it| it.names == ["build"])
    };
    if programs::runs_tests(&script) {
        "suite"
    } else if script.calls.iter().any(is_build) {
        "build"
    } else {
        CODE
    }
}

fn word_for_number(word: &str) -> String {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
    let stands_for = match word.split_once('/') {
        Some((part, whole)) if is_number(part) && part == whole => NUMBER,
        Some((part, whole)) if is_number(part) && is_number(whole) => SOME_OF,
        None if (is_number(word) && word != "0") || word == "100%" => NUMBER,
        _ => word,
    };
    stands_for.to_owned()
}
