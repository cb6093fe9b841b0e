//! A rough reading of tests, line by line, for files that the grammars misparse or that nest too
//! deeply. It still sees a test go, a skip arrive and an assertion disappear.

use super::assertion::{Assertion, Strength};
use super::walk::Outline;
use super::{Effect, Mark, Row, Suite, Test, fingerprint, ids};
use crate::check::weakening::paths::Grammar;
use crate::check::weakening::source::{Kind, Token, is_constant};

/// Whether the tree found every test and assertion that a line plainly shows.
pub(crate) fn agrees_with(language: Grammar, text: &str, outline: &Outline) -> bool {
    read(language, text).tests.iter().all(|seen| {
        outline
            .tests
            .iter()
            .find(|test| test.name == seen.name && test.lines.contains(&seen.line))
            .is_some_and(|test| {
                let found = |line| {
                    test.assertions
                        .iter()
                        .any(|assertion| assertion.line == line)
                };
                language == Grammar::Go
                    || seen
                        .assertions
                        .iter()
                        .all(|assertion| found(assertion.line))
            })
    })
}

pub(crate) fn read(language: Grammar, text: &str) -> Suite {
    let mut tests: Vec<Test> = Vec::new();
    // Marks wait for the next test when they stand above it, and reach all when they are a group's.
    let mut waiting = Vec::new();
    let mut shared = Vec::new();
    let mut follows_attribute = false;
    let mut in_comment = false;
    for (index, line) in text.lines().enumerate() {
        let line = line.trim();
        in_comment |= line.starts_with("/*");
        if in_comment {
            in_comment = !line.contains("*/");
            continue;
        }
        let tokens = tokens(line, language);
        let words: Vec<&str> = tokens
            .iter()
            .filter(|token| token.kind == Kind::Word)
            .map(|token| token.text)
            .collect();
        let mark = effect(language, line, &words).map(|effect| Mark::new(effect, line));
        if line.starts_with('@') || line.starts_with("#[") {
            follows_attribute |=
                words.iter().take(2).any(|word| word.ends_with("test")) && !words.contains(&"cfg");
            waiting.extend(mark);
        } else if let Some(name) = test_name(language, &tokens, &words, follows_attribute) {
            follows_attribute = false;
            let marks = waiting
                .drain(..)
                .chain(shared.iter().cloned())
                .chain(mark)
                .collect();
            tests.push(Test {
                name: name.to_owned(),
                line: index + 1,
                marks,
                ..Test::default()
            });
            let body = tokens
                .iter()
                .position(|token| token.is("{") || token.is(">"))
                .map_or(&[][..], |start| &tokens[start..]);
            extend(tests.last_mut(), body, line, index + 1);
        } else if words
            .first()
            .is_some_and(|first| first.ends_with("describe") || *first == "pytestmark")
        {
            shared.extend(mark);
        } else {
            tests
                .last_mut()
                .into_iter()
                .for_each(|test| test.marks.extend(mark.clone()));
            extend(tests.last_mut(), &tokens, line, index + 1);
        }
    }
    Suite {
        tests,
        ..Suite::default()
    }
}

fn extend(test: Option<&mut Test>, tokens: &[Token], text: &str, line: usize) {
    let Some(test) = test.filter(|_| !tokens.is_empty()) else {
        return;
    };
    let words = ids(tokens, Kind::Word);
    let values = ids(tokens, Kind::Value);
    test.body = test.body.rotate_left(1) ^ fingerprint(tokens);
    test.vocabulary.extend(words.iter().chain(&values));
    test.words.extend(words);
    test.values.extend(values);
    let mut names = tokens
        .iter()
        .filter(|token| token.kind == Kind::Word && !matches!(token.text, "await" | "self" | "t"))
        .map(|token| token.text);
    let asserts = |first: &str| {
        first.starts_with("assert")
            || matches!(first, "expect" | "Errorf" | "Fatalf" | "Error" | "Fatal")
    };
    if names.next().is_some_and(asserts) {
        let is_whole = text.ends_with([')', ';']) || !text.contains('(');
        let is_trivial = is_whole
            && names.all(|name| name.starts_with("to") || name == "ok")
            && !text.starts_with("t.");
        test.assertions.push(Assertion::plain(
            if is_trivial {
                Strength::Trivial
            } else {
                Strength::Ordinary
            },
            "",
            &[tokens],
            text,
            line,
        ));
    }
}

fn test_name<'a>(
    language: Grammar,
    tokens: &[Token<'a>],
    words: &[&'a str],
    follows_attribute: bool,
) -> Option<&'a str> {
    let after = |keyword| {
        words
            .iter()
            .take(3)
            .position(|word| *word == keyword)
            .and_then(|index| words.get(index + 1))
            .copied()
    };
    match language {
        Grammar::Python => after("def").filter(|name| name.starts_with("test")),
        Grammar::Go => after("func").filter(|name| name.starts_with("Test") && *name != "TestMain"),
        Grammar::Rust => after("fn").filter(|_| follows_attribute),
        _ => {
            let open = tokens.iter().position(|token| token.is("("))?;
            let is_test = matches!(tokens[0].text, "it" | "test" | "xit" | "xtest" | "fit")
                && tokens[1..open.max(1)].iter().all(|token| {
                    matches!(token.text, "." | "skip" | "only" | "todo" | "concurrent")
                });
            tokens
                .get(open + 1)
                .filter(|title| is_test && title.kind == Kind::Value)
                .map(|title| title.text)
        }
    }
}

fn effect(language: Grammar, line: &str, words: &[&str]) -> Option<Effect> {
    match (language, words) {
        (Grammar::Rust, _) if line.starts_with("#[") => {
            super::rust::mark(line).map(|mark| mark.effect)
        }
        (Grammar::Python, [first, ..])
            if line.starts_with('@') || matches!(*first, "pytest" | "pytestmark" | "self") =>
        {
            words
                .iter()
                .take(4)
                .any(|word| word.starts_with("skip") || *word == "xfail")
                .then_some(Effect::SkipSometimes)
        }
        (Grammar::Go, ["t", "Skip" | "Skipf" | "SkipNow", ..]) => Some(Effect::SkipSometimes),
        (
            _,
            ["xit" | "xtest" | "xdescribe", ..] | ["it" | "test" | "describe", "skip" | "todo", ..],
        ) => Some(Effect::Skip),
        (_, ["fit" | "fdescribe", ..] | ["it" | "test" | "describe", "only", ..])
            if language.is_script() =>
        {
            Some(Effect::Focus)
        }
        _ => None,
    }
}

/// A line of a `test.each` template.
pub(crate) fn row(line: &str) -> Row {
    Row::new(&tokens(line, Grammar::JavaScript), line)
}

fn tokens(line: &str, language: Grammar) -> Vec<Token<'_>> {
    let comment = if language == Grammar::Python {
        "#"
    } else {
        "//"
    };
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut tokens = Vec::new();
    let mut rest = line.trim_start();
    while let Some(first) = rest.chars().next().filter(|_| !rest.starts_with(comment)) {
        let closing = if matches!(first, '"' | '\'' | '`') {
            rest[1..].find(first)
        } else {
            None
        };
        let (kind, text, length) = if let Some(end) = closing {
            (Kind::Value, &rest[1..=end], end + 2)
        } else if is_word(first) {
            let word = &rest[..rest.find(|letter| !is_word(letter)).unwrap_or(rest.len())];
            (
                if is_constant(word) {
                    Kind::Value
                } else {
                    Kind::Word
                },
                word,
                word.len(),
            )
        } else {
            (Kind::Sign, &rest[..first.len_utf8()], first.len_utf8())
        };
        tokens.push(Token {
            kind,
            text,
            start: line.len() - rest.len(),
        });
        rest = rest[length..].trim_start();
    }
    tokens
}
