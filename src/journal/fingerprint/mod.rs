//! A name for a failure that stays the same whenever the failure does.
//!
//! It is a digest of the lines that say what went wrong, less what varies between runs. Only the
//! digest is kept, so nothing that a command printed reaches the journal.

mod steady;

use std::collections::BTreeSet;

use crate::base::{digest, text};
use crate::event::{Dialect, Finish};
use crate::project::programs;
use crate::project::runs::RunResult;

/// Tools say what went wrong at the start or at the end of their output.
const MOST_CHARACTERS: usize = 64_000;
const TROUBLE: &[&str] = &[
    "error",
    "fail",
    "panic",
    "exception",
    "assert",
    "fatal",
    "not found",
    "denied",
    "cannot",
    "expected",
    "received",
    "not ok",
    "-->",
    "✗",
    "✕",
    "✖",
    "×",
    "●",
];
/// Progress and passing tests come and go while a failure stays, and their names can sound like
/// trouble.
const PROGRESS: &[&str] = &[
    "Compiling ",
    "Checking ",
    "Downloading ",
    "Downloaded ",
    "PASS",
    "--- PASS",
    "=== RUN",
    "ok ",
    "✓",
    "✔",
];
/// These answer "no" by failing in silence.
const QUESTIONS: &[&str] = &[
    "grep", "egrep", "rg", "findstr", "test", "[", "[[", "cmp", "diff", "which", "command",
    "pgrep", "lsof",
];

/// The fingerprint of what a failed command printed, or of a check's trouble.
pub(crate) fn of(output: &str) -> String {
    let output = text::cut_middle(output, MOST_CHARACTERS);
    let output = text::plain(&output);
    let lines: Vec<_> = output
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !is_exit_code(line))
        .collect();
    // A line that ends in a colon has its message on the next.
    let is_telling = |at: usize| {
        tells(lines[at]) || (at > 0 && lines[at - 1].ends_with(':') && tells(lines[at - 1]))
    };
    let telling: Vec<_> = (0..lines.len())
        .filter(|at| is_telling(*at))
        .map(|at| lines[at])
        .collect();
    let lines = if telling.is_empty() { &lines } else { &telling };
    // A set, since tests that run in parallel report in any order.
    digest::of_all(
        lines
            .iter()
            .map(|line| steady::line(line))
            .collect::<BTreeSet<_>>(),
    )
}

/// The fingerprint of a command's output, if the command or its `tests` failed. `pytest | tail`
/// exits 0, and some hosts give no exit code.
pub(crate) fn of_finish(finish: &Finish, tests: Option<RunResult>) -> Option<String> {
    let failed = finish.succeeded == Some(false) || tests == Some(RunResult::Failed);
    failed.then(|| of(&finish.output))
}

/// What tells one failure of a command from another, given the fingerprint of its `output`: that,
/// or the command if it printed nothing. `None` for a search that found nothing, and for hookd's
/// verdict on these very failures.
pub(crate) fn of_failure(command: &str, output: &str) -> Option<String> {
    let commands = programs::parse(command, Dialect::Posix).commands();
    let program = |words: &[String]| {
        words
            .first()
            .map(|word| word.trim_end_matches(".exe").to_owned())
    };
    let diagnoses = |words: &Vec<String>| {
        program(words).is_some_and(|name| name.ends_with("hookd"))
            && words.get(1).is_some_and(|verb| verb == "diagnose")
    };
    if commands.iter().any(diagnoses) {
        None
    } else if output != of("") {
        Some(output.into())
    } else {
        let asks = commands
            .iter()
            .filter_map(|words| program(words))
            .any(|name| QUESTIONS.contains(&name.as_str()));
        (!asks).then(|| digest::of(command))
    }
}

fn is_exit_code(line: &str) -> bool {
    line.strip_prefix("Exit code")
        .is_some_and(|code| code.trim_start_matches([':', ' ']).parse::<i64>().is_ok())
}

fn tells(line: &str) -> bool {
    if PROGRESS.iter().any(|start| line.starts_with(start))
        || line.ends_with("... ok")
        || line.contains(" PASSED")
    {
        return false;
    }
    let lower = line.to_lowercase();
    let is_place = line.split_once(':').is_some_and(|(file, rest)| {
        file.contains('.') && !file.contains(' ') && rest.starts_with(|c: char| c.is_ascii_digit())
    });
    line.starts_with("E ") || is_place || TROUBLE.iter().any(|word| lower.contains(word))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn what_varies_between_runs_is_ignored() {
        for (first, second) in [
            (
                "FAILED a.py::test_x\n=== 1 failed, 3 passed in 0.12s ===",
                "FAILED a.py::test_x\n== 1 failed, 41 passed in 1m 2s ==",
            ),
            (
                "2026-03-08T06:00:00Z error: timed out after 950 ms",
                "2026-11-30T23:59:01.123Z error: timed out after 1.2 s",
            ),
            (
                "Mon Mar  9 10:00:01 AM fatal: gone",
                "Tue Apr 10 11:20:01 PM fatal: gone",
            ),
            (
                "Error: <Foo at 0x7f3a2c> pid=812",
                "Error: <Foo at 0xdeadbeef> pid=40213",
            ),
            (
                "cannot open /tmp/pytest-of-dev/pytest-3/a.db",
                "cannot open /tmp/tmpk_zq/other.db",
            ),
            (
                r"cannot open C:\Users\a\AppData\Local\Temp\x\a.db",
                r"cannot open C:\Users\b\AppData\Local\Temp\y\b.db",
            ),
            (
                "error in /home/a/app/main.py:12:3",
                "error in /srv/checkout/main.py:140:11",
            ),
            (
                "error in build/run-3/out.log",
                r"error in build\run-17\out.log",
            ),
            (
                "connect ECONNREFUSED 127.0.0.1:54321",
                "connect ECONNREFUSED 10.0.0.12:8080",
            ),
            (
                "job 123e4567-e89b-12d3-a456-426614174000 failed",
                "job ffffffff-aaaa-bbbb-cccc-dddddddddddd failed",
            ),
            (
                "commit a1b2c3d: request req_8fK2x9Lm failed",
                "commit fe00ab1: request req_Zq71b0Xa failed",
            ),
            (
                "\x1b[31mFAIL\x1b[0m a\r\nFAIL b\r\n",
                "Exit code 1\nFAIL b\nFAIL a",
            ),
            (
                "   Compiling thiserror v2.0.1\nerror[E0308]: mismatched types",
                "error[E0308]: mismatched types",
            ),
            (
                "test handles_error ... ok\ntest adds ... FAILED",
                "test adds ... FAILED",
            ),
            ("[gw0] FAILED a.py::test_x", "[gw3] FAILED a.py::test_x"),
        ] {
            assert_eq!(of(first), of(second), "{first:?} {second:?}");
        }
    }

    #[test]
    fn different_failures_stay_different() {
        for (first, second) in [
            ("FAILED a.py::test_total", "FAILED a.py::test_tax"),
            ("FAILED a.py::test_1", "FAILED a.py::test_2"),
            ("FAILED a.py::test_x[1]", "FAILED a.py::test_x[2]"),
            ("FAILED tests/m1.py", "FAILED tests/m2.py"),
            ("error in web/index.ts", "error in api/index.ts"),
            ("error[E0308]", "error[E0425]"),
            ("error TS18046", "error TS18048"),
            ("error: expected `;`", "error: expected `)`"),
            (
                "request failed with status 404",
                "request failed with status 500",
            ),
            ("5 failed, 1 passed", "3 failed, 3 passed"),
            (
                "panicked at src/a.rs:1:1:\nno user",
                "panicked at src/a.rs:1:1:\nno order",
            ),
            (
                "--- FAIL: TestA\n  a_test.go:9: got nil",
                "--- FAIL: TestA\n  a_test.go:9: got empty",
            ),
            ("빌드 실패", "테스트 실패"),
        ] {
            assert_ne!(of(first), of(second), "{first:?} {second:?}");
        }
    }

    #[test]
    fn a_silent_failure_is_known_by_its_command() {
        let silent = |command| of_failure(command, &of("Exit code 1\n"));
        assert_ne!(silent("./check.sh"), silent("./build.sh"));
        assert_eq!(silent("cat notes | grep todo"), None);
        assert_eq!(of_failure("hookd diagnose --json", &of("stuck")), None);
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn a_duration_never_changes_any_fingerprint(words in "\\PC{0,60}", first in 0..9999, second in 0..9999) {
            let after = |millis| of(&format!("error {words}\nfailed in {millis}ms"));
            prop_assert_eq!(after(first), after(second));
        }
    }
}
