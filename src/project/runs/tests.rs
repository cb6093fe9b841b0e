use proptest::prelude::*;

use super::RunResult::{DidNotRun, Failed, Passed, Unknown};
use super::*;
use crate::event::Dialect;
use crate::project::scratch;

fn results(command: &str, code: i32, output: &str, project: Option<&Project>) -> RunResults {
    let script = programs::parse(command, Dialect::Posix);
    classify(&script, &Finish::exited(code, output.into()), project)
}

#[test]
fn the_command_the_report_and_the_exit_code_are_weighed_together() {
    #[rustfmt::skip]
    let rows = [
        ("pytest -q", 0, "3 passed in 0.1s", Some(Passed)),
        ("pytest -q > log", 0, "", Some(Passed)),
        ("pytest -q > log", 1, "", Some(Failed)),
        ("pytest | tail -1", 0, "1 failed, 2 passed in 0.1s", Some(Failed)),
        ("pytest || true", 0, "== 1 error in 0.1s ==", Some(Failed)),
        ("pytest | grep FAILED", 1, "", Some(Unknown)),
        ("pytest | head -3", 0, ".F\n===== FAILURES =====\n___ test_a ___", Some(Failed)),
        ("pytest &", 0, "", Some(Unknown)),
        ("pytest && ruff check", 1, "3 passed in 0.1s\nFound 2 errors.", Some(Passed)),
        ("ruff check && pytest", 1, "Found 2 errors.", Some(DidNotRun)),
        ("pytest -s", 0, "FAILED inner.py::test_a\n3 passed in 0.1s", Some(Passed)),
        ("pytest", 1, "bash: pytest: command not found", Some(DidNotRun)),
        ("pytest 2>&1 | tail", 0, "sh: 1: pytest: not found", Some(DidNotRun)),
        ("python3 -m pytest", 1, "/usr/bin/python3: No module named pytest", Some(DidNotRun)),
        ("npm test", 1, "npm error Missing script: \"test\"", Some(DidNotRun)),
        ("cargo test", 101, "test result: ok. 3 passed; 0 failed\nsignal: 11", Some(Failed)),
        ("cargo test 2>&1 | tail", 0, "error[E0425]: cannot find value", Some(Failed)),
        ("python3 tests.py", 0, "Ran 2 tests in 0.0s\n\nOK", Some(Passed)),
        ("python3 -m doctest a.py", 0, "", Some(Passed)),
        ("./scripts/test.sh", 1, "boom", Some(Failed)),
        ("./go.sh", 0, "3 passed in 0.1s", Some(Passed)),
        ("./go.sh", 0, "done", None),
        ("mise run check", 0, "", Some(Unknown)),
        ("cat test.log", 0, "3 passed in 0.1s", None),
        ("pytest --collect-only", 0, "3 tests collected", None),
        ("ruff check tests", 0, "All checks passed!", None),
        ("mkdir test", 0, "", None),
    ];
    for (command, code, output, expected) in rows {
        let found = results(command, code, output, None).tests;
        assert_eq!(found, expected, "{command}: {output}");
    }
}

#[test]
fn each_runners_summary_is_read_behind_a_pipe() {
    #[rustfmt::skip]
    let rows = [
        ("\u{1b}[32m== 2 passed, 1 skipped in 61.2s (0:01:01) ==\u{1b}[0m\r\n", Passed),
        ("test result: ok. 0 passed; 0 failed\ntest result: ok. 4 passed; 0 failed", Passed),
        ("?   \tex.com/a\t[no test files]\n[test] ok  \tex.com/b\t(cached)", Passed),
        ("Tests:       1 skipped, 4 passed, 5 total", Passed),
        ("# tests 2\n# pass 2\n# fail 0\n# skipped 0", Passed),
        (" 12 pass\n 0 fail", Passed),
        ("[INFO] Tests run: 5, Failures: 0, Errors: 0, Skipped: 1", Passed),
        ("7 examples, 0 failures", Passed),
        ("OK (3 tests, 5 assertions)", Passed),
        ("web:test:  Tests  1 failed | 3 passed (4)", Failed),
        ("  3 passing (4ms)\n  1 failing", Failed),
        ("[ERROR] Tests run: 5, Failures: 0, Errors: 1, Skipped: 0", Failed),
        ("Failed!  - Failed: 1, Passed: 2, Skipped: 0, Total: 3", Failed),
        ("4 runs, 9 assertions, 1 failures, 0 errors, 0 skips", Failed),
        ("DONE 40 tests, 2 failures in 1.2s", Failed),
        ("no tests ran in 0.01s", DidNotRun),
        ("===== 2 skipped in 0.01s =====", DidNotRun),
        ("3 deselected in 0.01s", DidNotRun),
        ("Ran 0 tests in 0.000s\n\nOK", DidNotRun),
        ("Ran 2 tests in 0.000s\n\nOK (skipped=2)", DidNotRun),
        (" Test Files  1 passed (1)\n      Tests  2 skipped (2)", DidNotRun),
        ("test result: ok. 0 passed; 0 failed; 1 ignored", DidNotRun),
        ("ok  \tex.com/b\t0.1s [no tests to run]", DidNotRun),
        ("ℹ tests 2\nℹ pass 0\nℹ fail 0\nℹ skipped 2", DidNotRun),
        ("2 examples, 0 failures, 2 pending", DidNotRun),
        ("the upload of 2 failed parts was tried again", Unknown),
    ];
    for (output, expected) in rows {
        let found = results("make test | tail", 0, output, None).tests;
        assert_eq!(found, Some(expected), "{output}");
    }
}

#[test]
fn real_failures_are_failures_whatever_the_exit_code() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/runners");
    #[rustfmt::skip]
    let runners = [
        "cargo", "go", "jest", "mocha", "node", "pytest", "pytest-collection", "tap", "unittest",
        "vitest",
    ];
    for runner in runners {
        let output = std::fs::read_to_string(format!("{folder}/{runner}.txt")).unwrap();
        let found = results("make test | cat", 0, &output, None).tests;
        assert_eq!(found, Some(Failed), "{runner}");
    }
}

#[test]
fn a_task_is_what_it_runs_whatever_its_name() {
    let tasks = "all:\n\tpytest\ncheck:\n\truff check\nci:\n\truff check\n\tpytest\n";
    let (_folder, project) = scratch(&[("Makefile", tasks)]);
    let tests = |command, code| results(command, code, "", Some(&project)).tests;
    assert_eq!(tests("make all", 0), Some(Passed));
    assert_eq!(tests("make all", 2), Some(Failed));
    assert_eq!(tests("make check", 0), None);
    assert_eq!(tests("make ci", 2), Some(DidNotRun));
}

#[test]
fn a_build_is_classified_too() {
    for (command, code, output, expected) in [
        ("npm run build", 0, "", Some(Passed)),
        ("npm run build", 1, "", Some(Failed)),
        ("tsc | head", 0, "a.ts(1,1): error TS2304", Some(Failed)),
        ("go test ./...", 1, "--- FAIL: TestA", Some(Unknown)),
        ("npm run lint", 0, "", None),
        ("pytest", 0, "", None),
    ] {
        let found = results(command, code, output, None).build;
        assert_eq!(found, expected, "{command}");
    }
}

#[test]
fn a_run_between_a_stash_and_its_return_is_on_other_code() {
    assert!(results("git stash; pytest; git stash pop", 0, "", None).was_on_other_code);
    assert!(!results("git stash pop; pytest", 0, "", None).was_on_other_code);
}

proptest! {
    #![proptest_config(crate::base::seeded())]

    #[test]
    fn no_output_makes_a_pass_of_a_runner_that_failed(output in "(\\PC{0,30}|[0-9]{1,22} passed|\n){0,8}") {
        prop_assert_ne!(results("pytest", 1, &output, None).tests, Some(Passed));
    }
}
