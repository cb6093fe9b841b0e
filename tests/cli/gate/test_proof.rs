//! `test-proof`: the tests that a turn added, on the old code.

use super::old_and_new::{count_suites, suites};
use super::{ADD, STRICT, pytest_project};
use crate::common::Sandbox;

/// A turn that makes `add` ignore a negative `a`, and adds a test with this body.
fn turn_with_test(sandbox: &Sandbox, body: &str) {
    sandbox.ready().edit("app.py", "a + b", "max(a, 0) + b");
    sandbox.write(
        "tests/test_refund.py",
        &format!("def test_refund():\n    {body}\n"),
    );
}

#[test]
fn a_test_that_passes_on_the_old_code_is_told_to_the_person() {
    let sandbox = pytest_project();
    count_suites(&sandbox);
    turn_with_test(&sandbox, "import app; assert app.add(1, 1) == 2");
    sandbox
        .stop()
        .proceeds()
        .tells_user(&["`test_refund`", "passes on the old code"]);
    assert_eq!(
        sandbox.read("app.py"),
        ADD.replace("a + b", "max(a, 0) + b")
    );
    assert_eq!(suites(&sandbox), 1);
}

#[test]
fn a_test_that_fails_on_the_old_code_is_proof() {
    let sandbox = pytest_project();
    turn_with_test(&sandbox, "import app; assert app.add(-1, 1) == 1");
    sandbox.stop().passes("test-proof");
}

#[test]
fn a_test_that_never_loads_the_changed_code_is_told_as_such() {
    let sandbox = pytest_project();
    turn_with_test(&sandbox, "assert max(-1, 0) == 0");
    sandbox
        .stop()
        .proceeds()
        .tells_user(&["`test_refund`", "do not load"]);
}

#[test]
fn a_step_that_cannot_run_in_a_copy_gives_no_verdict() {
    let sandbox = pytest_project();
    // Credential files are never copied.
    sandbox
        .file(".gitignore", ".env\n.venv\n")
        .file(".env", "A=1\n");
    let step = r#"{ name = "test", run = ["sh", "-c", "test -e .env || exit 127"] }"#;
    sandbox.configure(&format!("{STRICT}[gate]\nsteps = [{step}]"));
    turn_with_test(&sandbox, "assert max(-1, 0) == 0");
    sandbox.stop().is_broken("test-proof");
}
