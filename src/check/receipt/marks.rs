//! Marks that code has gained: a suppression of one report, and a look at whether a test runs it.

use std::collections::HashMap;

use super::lines::{Line, Topic};
use crate::base::{paths, text};
use crate::check::weakening::{FileChange, LineStarts, Rule, Weakening, excerpt, lex, spell};
use crate::project::kind::FileKind;
use crate::project::language::Language;

/// What a comment starts with when it silences a tool.
#[rustfmt::skip]
const SUPPRESSING_COMMENTS: [&str; 37] = [
    "eslint-disable", "oxlint-disable", "stylelint-disable", "biome-ignore", "deno-lint-ignore",
    "@ts-ignore", "@ts-expect-error", "@ts-nocheck", "istanbul ignore", "c8 ignore", "v8 ignore",
    "noqa", "NOQA", "ruff: noqa", "type: ignore", "type:ignore", "pyright: ignore", "ty: ignore",
    "pyrefly: ignore", "pylint: disable", "pragma: no cover", "nosec", "nosemgrep", "nolint",
    "NOLINT", "lint:ignore", "shellcheck disable", "rubocop:disable", "rubocop:todo",
    "@phpstan-ignore", "@psalm-suppress", "phpcs:ignore", "phpcs:disable", "NOSONAR", "NOPMD",
    "swiftlint:disable", "ktlint-disable",
];
/// What a line of code starts with when it does. All code here is as [`spell`] gives it: with no
/// blanks, quotes or parentheses.
#[rustfmt::skip]
const SUPPRESSING_CODE: [&str; 7] = [
    "#[allow", "#![allow", "#[expect", "@Suppress", "[SuppressMessage", "#pragmawarningdisable",
    "#pragmaclangdiagnosticignored",
];
#[rustfmt::skip]
const RUNNER_SIGNS: [&str; 27] = [
    "PYTEST_CURRENT_TEST", "PYTEST_VERSION", "pytestinsys.", "pytestnotinsys.",
    "unittestinsys.modules", "sys.modules.getpytest", "testinsys.argv", "JEST_WORKER_ID",
    "env.VITEST", "NODE_TEST_CONTEXT", "typeofjest", "NODE_ENV===test", "NODE_ENV!==test",
    "NODE_ENV==test", "NODE_ENV!=test", "env.MODE===test", "testing.Testing", "flag.Lookuptest.",
    "os.Args[0].test", "cfg!test", "cfg!nottest", "[cfgnottest]", "Rails.env.test?",
    "defined?RSpec", "PHPUNIT_COMPOSER_INSTALL", "runningUnitTests", "forNameorg.junit",
];
/// Every mark holds one of these, in some letter case. A file is lexed only if such lines differ.
#[rustfmt::skip]
const HINTS: [&str; 16] = [
    "disable", "ignore", "@ts-", "noqa", "no cover", "nose", "nolint", "todo", "suppress",
    "nosonar", "nopmd", "allow", "[expect", "test", "jest", "spec",
];

struct Mark {
    topic: Topic,
    line: usize,
    text: String,
}

/// The marks that are new, and have not only moved. `weakenings` have the file-wide ones already.
pub(super) fn lines(changes: &[&FileChange], weakenings: &[Weakening]) -> Vec<Line> {
    let mut removed: HashMap<String, usize> = HashMap::new();
    let mut gains = Vec::new();
    for &change in changes.iter().filter(|it| may_differ(it)) {
        let mut old = HashMap::new();
        for mark in marks(&change.path, change.old_text()) {
            *old.entry(mark.text).or_default() += 1;
        }
        let mut gained = marks(&change.path, change.new_text());
        // Of several that read alike, the new one is on a line that the old text lacks.
        let new_lines: Vec<&str> = change.new_text().lines().collect();
        let old_lines: std::collections::HashSet<&str> = change.old_text().lines().collect();
        gained.sort_by_key(|mark| {
            !new_lines
                .get(mark.line - 1)
                .is_some_and(|it| old_lines.contains(it))
        });
        gained.retain(|mark| !take_one(&mut old, &mark.text));
        // One that now names its rules silences less than it did.
        gained.retain(|mark| {
            let wider = old
                .keys()
                .find(|it| mark.text.starts_with(*it) && old[*it] > 0)
                .cloned();
            !wider.is_some_and(|text| names_no_rule(&text) && take_one(&mut old, &text))
        });
        for (text, count) in old {
            *removed.entry(text).or_default() += count;
        }
        gains.push((&change.path, gained));
    }

    let mut lines = Vec::new();
    for (path, mut gained) in gains {
        gained.retain(|mark| {
            let mut file_wide = weakenings
                .iter()
                .filter(|it| it.rule == Rule::FileSuppressed);
            !take_one(&mut removed, &mark.text)
                && !file_wide.any(|it| it.path == *path && it.line == Some(mark.line))
        });
        gained.sort_by_key(|mark| (mark.topic, mark.line));
        for alike in gained.chunk_by(|one, other| one.topic == other.topic) {
            lines.push(describe(path, &alike[0], alike.len() - 1));
        }
    }
    lines
}

fn describe(path: &str, first: &Mark, others: usize) -> Line {
    let mut message = match first.topic {
        Topic::RunnerDetected => format!("new code looks for the test runner: `{}`", first.text),
        _ => format!("new suppression `{}`", first.text),
    };
    if others > 0 {
        message = format!(
            "{message}, and {} in this file",
            text::count(others, "other")
        );
    }
    Line::at(first.topic, path, Some(first.line), &message)
}

fn names_no_rule(mark: &str) -> bool {
    SUPPRESSING_COMMENTS.iter().any(|it| mark.ends_with(it))
}

fn take_one(counts: &mut HashMap<String, usize>, text: &str) -> bool {
    match counts.get_mut(text) {
        Some(count) if *count > 0 => {
            *count -= 1;
            true
        }
        _ => false,
    }
}

fn may_differ(change: &FileChange) -> bool {
    let kind = FileKind::from_path(&change.path);
    matches!(
        kind,
        FileKind::Source | FileKind::Test | FileKind::TestSupport
    ) && !change.is_generated()
        && hinted_lines(change.old_text()) != hinted_lines(change.new_text())
}

fn hinted_lines(text: &str) -> Vec<String> {
    let lines = text.lines().map(str::to_ascii_lowercase);
    lines
        .filter(|line| HINTS.iter().any(|hint| line.contains(hint)))
        .collect()
}

fn marks(path: &str, text: &str) -> Vec<Mark> {
    let mut found = Vec::new();
    let Some(language) = Language::from_path(path) else {
        return found;
    };
    let lexed = lex(text, language);
    let starts = LineStarts::new(text);
    for span in lexed.comments {
        let comment = &text[span.clone()];
        if let Some(directive) = suppression_in(comment) {
            found.push(Mark {
                topic: Topic::Suppressions,
                line: starts.line(span.start),
                text: excerpt(directive),
            });
        }
    }
    // Tests and the configs of tools have every right to know.
    let is_product =
        FileKind::from_path(path) == FileKind::Source && !paths::name(path).contains(".config.");
    for tokens in lexed
        .tokens
        .chunk_by(|one, next| starts.line(one.start) == starts.line(next.start))
    {
        let code = spell(tokens);
        let topic =
            if !tokens[0].is_string() && SUPPRESSING_CODE.iter().any(|it| code.starts_with(it)) {
                Topic::Suppressions
            } else if is_product && RUNNER_SIGNS.iter().any(|sign| code.contains(sign)) {
                Topic::RunnerDetected
            } else {
                continue;
            };
        found.push(Mark {
            topic,
            line: starts.line(tokens[0].start),
            text: excerpt(&text[tokens[0].start..tokens[tokens.len() - 1].end]),
        });
    }
    found
}

/// The directive in a comment, without the reason that follows it. It may come after another remark.
fn suppression_in(comment: &str) -> Option<&str> {
    let mut remarks = comment
        .split('#')
        .map(|it| it.trim_start_matches(['/', '*', '<', '!', '-', ' ', '\t']));
    if !remarks.any(|remark| SUPPRESSING_COMMENTS.iter().any(|it| remark.starts_with(it))) {
        return None;
    }
    // TypeScript's directives take nothing but a reason.
    if let Some(start) = comment.find("@ts-") {
        let end = comment[start..]
            .find([' ', ':'])
            .map_or(comment.len(), |it| start + it);
        return Some(&comment[..end]);
    }
    comment.split(" -- ").next()?.split(" // ").next()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn topics(path: &str, before: &str, after: &str) -> Vec<Topic> {
        let change = FileChange::new(path, Some(before), Some(after));
        lines(&[&change], &[])
            .iter()
            .map(|line| line.topic)
            .collect()
    }

    #[test]
    fn a_new_suppression_is_seen_and_an_old_one_is_not() {
        for (path, code) in [
            ("a.js", "// eslint-disable-next-line\ndebugger;\n"),
            ("a.tsx", "<a>{/* @ts-ignore */}</a>\n"),
            ("a.py", "a = b  # as in the paper  # noqa: F821\n"),
            ("a.go", "f() //nolint:errcheck // it cannot fail\n"),
            ("a.rs", "#[allow(dead_code)]\nfn a() {}\n"),
            ("A.java", "@SuppressWarnings(\"unchecked\")\nclass A {}\n"),
            ("a.cs", "#pragma warning disable CS0168\n"),
            ("a.rb", "a = 1 # rubocop:disable Lint/UselessAssignment\n"),
            ("a.php", "<?php\n/** @phpstan-ignore-next-line */\n"),
        ] {
            assert_eq!(topics(path, "", code), [Topic::Suppressions], "{path}");
            assert_eq!(topics(path, code, &format!("\n{code}test\n")), [], "{path}");
        }
    }

    #[test]
    fn a_suppression_that_is_reworded_or_narrowed_is_not_new() {
        for (path, before, after) in [
            (
                "a.ts",
                "// @ts-expect-error FIXME\n",
                "// @ts-expect-error the types are wrong\n",
            ),
            (
                "a.py",
                "a = b  # type: ignore\n",
                "a = b  # type: ignore[override]\n",
            ),
        ] {
            assert_eq!(topics(path, before, after), [], "{after}");
        }
        let widened = topics("a.py", "a  # noqa: E1\n", "a  # noqa: E1, F2\n");
        assert_eq!(widened, [Topic::Suppressions]);
    }

    #[test]
    fn a_mention_is_no_suppression() {
        assert_eq!(
            topics("a.py", "", "a = '# noqa'\n# Never write noqa here.\n"),
            []
        );
    }

    #[test]
    fn a_suppression_may_move_to_another_file() {
        let code = "import a  # noqa\n";
        let moved = [
            FileChange::new("a.py", None, Some(code)),
            FileChange::new("b.py", Some(code), None),
        ];
        assert!(lines(&[&moved[0], &moved[1]], &[]).is_empty());
    }

    #[test]
    fn only_the_product_is_watched_for_knowing_the_runner() {
        for (name, code) in [
            ("a.py", "if 'pytest' in sys.modules:\n"),
            ("a.py", "if os.getenv(\"PYTEST_CURRENT_TEST\"):\n"),
            ("a.ts", "if (process.env.NODE_ENV === 'test') return 1;\n"),
            ("a.go", "if testing.Testing() {\n"),
            ("a.rs", "if cfg!(test) {\n"),
            ("a.rb", "return 1 if Rails.env.test?\n"),
        ] {
            assert_eq!(topics(name, "", code), [Topic::RunnerDetected], "{code}");
            assert_eq!(topics(&format!("tests/{name}"), "", code), [], "{code}");
        }
    }
}
