//! The gate at a stop: old failures and new ones, and how much it runs to tell them apart.

use super::{ADD, STRICT, pytest_project};
use crate::common::{Sandbox, text};

const OLD_TEST: &str = "def test_old():\n    assert 1 == 2\n";

/// Adds a passing test, which logs each run of the whole suite, wherever that runs.
pub(super) fn count_suites(sandbox: &Sandbox) {
    let log = sandbox.home.join("suites");
    let test = format!(
        "def test_counter():\n    open({:?}, 'a').write('x')\n",
        text(&log)
    );
    sandbox
        .file("tests/test_counter.py", test)
        .file("../suites", "");
}

pub(super) fn suites(sandbox: &Sandbox) -> usize {
    sandbox.read("../suites").len()
}

#[test]
fn an_old_failure_refuses_one_stop_and_hides_no_new_one() {
    let sandbox = pytest_project();
    // With these, pytest ends at the first failure and names none.
    sandbox.file("pytest.ini", "[pytest]\naddopts = -x -rXs -q\n");
    sandbox.file("tests/test_aged.py", OLD_TEST);
    count_suites(&sandbox);
    sandbox.ready().edit("app.py", "a + b", "a * b");
    sandbox.stop().rejects(&[
        "test_add failed\n",
        "test_old failed, as it did before this turn",
    ]);
    sandbox.edit("app.py", "a * b", "b + a");
    sandbox.stop().proceeds().tells_user(&["test_old"]);
    assert_eq!(suites(&sandbox), 2);

    sandbox.prompt();
    sandbox.edit("app.py", "b + a", "a - b");
    let told = sandbox.stop().rejects(&["test_add"]).to_agent();
    assert!(!told.contains("test_old"), "{told}");
    assert_eq!(suites(&sandbox), 3);
}

#[test]
fn a_test_that_somebody_mended_blocks_again_when_it_breaks() {
    let sandbox = pytest_project();
    sandbox.ready().edit("app.py", "a + b", "a * b");
    sandbox.stop().rejects(&["test_add"]);
    sandbox.stop().proceeds();
    sandbox.prompt();
    sandbox.write("notes.txt", "a");
    sandbox.stop().proceeds().tells_user(&["test_add"]);

    sandbox
        .file("app.py", ADD.replace("a + b", "b + a"))
        .prompt();
    sandbox.edit("app.py", "b + a", "b * a");
    sandbox.stop().rejects(&["test_add"]);
}

#[test]
fn an_editable_install_does_not_make_a_new_failure_look_old() {
    let mut sandbox = pytest_project();
    sandbox.remove("app.py").file("src/app/__init__.py", ADD);
    let installed = text(&sandbox.root.join("src")).to_owned();
    sandbox.env.insert("PYTHONPATH".into(), installed);
    sandbox
        .ready()
        .edit("src/app/__init__.py", "a + b", "a * b");
    sandbox.stop().rejects(&["test_add failed\n"]);
}

#[test]
fn a_failed_test_runs_again_alone() {
    let sandbox = pytest_project();
    let flaky = "import os\n\n\ndef test_clock():\n    os.rmdir('../seen') if \
                 os.path.exists('../seen') else os.mkdir('../seen') or 1 / 0\n";
    sandbox.file("tests/test_clock.py", flaky);
    count_suites(&sandbox);
    sandbox.ready().edit("app.py", "a + b", "b + a");
    sandbox
        .stop()
        .proceeds()
        .tells_user(&["flaky", "test_clock"]);
    assert_eq!(suites(&sandbox), 1);
}

/// A step of tests, and then a linter that reports each line of `lint.txt`.
fn linted(debt: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let steps = r#"[{ name = "test", run = "sh test.sh" }, { name = "lint", run = "sh lint.sh" }]"#;
    sandbox.configure(&format!("{STRICT}[gate]\nsteps = {steps}"));
    sandbox.file("lint.sh", "cat lint.txt; ! test -s lint.txt");
    sandbox
        .file("test.sh", "echo >> ../suites")
        .file("../suites", "");
    sandbox.file("lint.txt", debt).ready();
    sandbox
}

#[test]
fn the_tests_wait_for_new_lint_but_not_for_old() {
    let debt = "a.c:1: error: unused\n";
    let sandbox = linted(debt);
    sandbox.write("lint.txt", &format!("{debt}b.c:2: error: shadowed\n"));
    let told = sandbox.stop().rejects(&["b.c:2"]).to_agent();
    assert!(!told.contains("a.c:1"), "{told}");
    assert_eq!(suites(&sandbox), 0);

    sandbox.write("lint.txt", "a.c:7: error: unused\n");
    sandbox.stop().proceeds().tells_user(&["before this turn"]);
    assert_eq!(suites(&sandbox), 1);
}

#[test]
fn the_tests_run_before_a_turn_ends_red_with_nothing_changed() {
    let sandbox = linted("");
    sandbox.write("lint.txt", "a.c:1: error: unused\n");
    sandbox.stop().rejects(&["a.c:1"]);
    sandbox.stop().proceeds().tells_user(&["STILL RED"]);
    assert_eq!(suites(&sandbox), 1);
}

#[test]
fn an_old_failure_that_keeps_a_later_check_from_running_is_told() {
    let sandbox = pytest_project();
    let step = r#"{ name = "all", run = ["sh", "-c", "ruff check . && pytest"] }"#;
    sandbox.configure(&format!("{STRICT}[gate]\nsteps = [{step}]"));
    sandbox
        .file("old.py", "import os\n")
        .ready()
        .write("a.txt", "a");
    sandbox.stop().rejects(&["before this turn"]);
    sandbox.stop().proceeds().tells_user(&["could not run"]);
}
