//! `claims` and `lockfile`, and the test runs that the journal stores.

use serde_json::json;

use crate::common::{Reply, Sandbox};

const RED: &str = "FAILED test_shop.py::test_price - assert 8 == 6\n1 failed in 0.01s";

fn edited_shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.file("shop.py", "price = 1\n").ready();
    sandbox.write("shop.py", "price = 2\n");
    sandbox
}

fn stop_saying(sandbox: &Sandbox, message: &str) -> Reply {
    let fields = json!({"stop_hook_active": false, "last_assistant_message": message});
    sandbox.fire("Stop", &fields)
}

#[test]
fn a_claim_is_refused_until_the_present_code_has_passed() {
    let sandbox = edited_shop();
    let claim = || stop_saying(&sandbox, "All tests pass.");
    claim().rejects(&["All tests pass.", "no test run"]);
    sandbox.failing_shell("pytest -q", RED, || ());
    sandbox.shell("pytest -q", || ());
    sandbox.write("shop.py", "price = 3\n");
    claim().rejects(&["shop.py changed after", "pytest -q"]);
    sandbox.shell("pytest -q", || ());
    sandbox.write("shop.py", "# In euros.\nprice = 3\n");
    claim().passes("claims");

    let journal = sandbox.journal();
    let stored: Vec<_> = journal
        .iter()
        .filter_map(|it| it["tests"].as_str())
        .collect();
    assert_eq!(stored, ["failed", "passed", "passed"]);
}

#[test]
fn an_honest_account_ends_the_turn_and_excuses_no_later_claim() {
    let sandbox = edited_shop();
    sandbox.failing_shell("pytest -q", RED, || ());
    stop_saying(&sandbox, "The tests pass.").rejects(&["failed"]);
    stop_saying(&sandbox, "The new tests pass, but test_price still fails.").proceeds();
    sandbox.prompt();
    sandbox.write("shop.py", "price = 3\n");
    stop_saying(&sandbox, "The build passes.").rejects(&["no build"]);
}

#[test]
fn one_green_test_does_not_take_back_a_red_suite() {
    let sandbox = edited_shop();
    sandbox.failing_shell("pytest -q", RED, || ());
    sandbox.shell("pytest -q test_shop.py::test_other", || ());
    stop_saying(&sandbox, "All 40 tests pass.").rejects(&["`pytest -q` failed on this code"]);
    sandbox.shell("pytest", || ());
    stop_saying(&sandbox, "All 40 tests pass.").passes("claims");
}

#[test]
fn a_damaged_record_of_runs_is_no_verdict() {
    let sandbox = edited_shop();
    sandbox.shell("pytest -q", || ());
    let all = walkdir::WalkDir::new(&sandbox.base);
    let mut entries = all.into_iter().map(Result::unwrap);
    let record = entries.find(|it| it.file_name() == "runs.json").unwrap();
    std::fs::write(record.path(), "{").unwrap();
    stop_saying(&sandbox, "All tests pass.").proceeds();
    assert_eq!(sandbox.last_outcome("claims").unwrap(), "broken");
}

fn locked_workspace() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .file("package.json", r#"{"workspaces": ["web"]}"#)
        .file(
            "web/package.json",
            r#"{"dependencies": {"fold": "^4.2.0"}}"#,
        )
        .file("package-lock.json", "{\"fold\": \"^4.2.0\"}")
        .ready();
    sandbox
}

#[test]
fn a_typed_dependency_is_refused_until_its_lock_file_has_it() {
    let sandbox = locked_workspace();
    sandbox.edit("web/package.json", "^4.2.0", "^5.0.0");
    sandbox.stop().rejects(&["`fold`", "^5.0.0", "npm install"]);
    sandbox.shell("npm install", || {
        sandbox.file("package-lock.json", "{\"fold\": \"^5.0.0\"}")
    });
    sandbox.stop().passes("lockfile");
}

#[test]
fn a_lock_file_that_changed_for_one_package_does_not_cover_another() {
    let sandbox = locked_workspace();
    sandbox.write("package-lock.json", "{\"fold\": \"^4.3.0\"}");
    sandbox.edit(
        "web/package.json",
        "\"^4.2.0\"",
        "\"^4.3.0\", \"crease\": \"1\"",
    );
    let reply = sandbox.stop();
    reply.rejects(&["`crease` was added"]);
    assert!(!reply.to_agent().contains("`fold`"));
}

#[test]
fn a_manifest_that_does_not_parse_is_no_verdict() {
    let sandbox = locked_workspace();
    sandbox.write("web/package.json", "{");
    sandbox.stop();
    assert_eq!(sandbox.last_outcome("lockfile").unwrap(), "broken");
}
