//! The `weakening` hook through the dispatcher. What counts as weaker is tested in the library, on
//! labelled edits.

use serde_json::json;

use crate::common::Sandbox;

const ADD: &str = "def add(a, b):\n    return a + b\n";
const NEGATE: &str = "def negate(a):\n    return -a\n";
const IMPORT: &str = "import app\n";
const TEST_ADD: &str = "\n\ndef test_add():\n    assert app.add(1, 2) == 3\n";
const TEST_NEGATE: &str = "\n\ndef test_negate():\n    assert app.negate(4) == -4\n";
const STRICT: &str = "profile = \"strict\"\ndisable = [\"gate\", \"test-proof\"]\n";
const TESTS: &str = "tests/test_app.py";

fn project(config: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .configure(config)
        .file("app.py", [ADD, NEGATE].concat());
    sandbox.file(TESTS, [IMPORT, TEST_ADD, TEST_NEGATE].concat());
    sandbox.file(".nycrc.json", r#"{"lines": 90}"#).ready();
    sandbox
}

#[test]
fn a_skip_is_blocked_at_once_and_a_deletion_waits_for_the_stop() {
    let sandbox = project("");
    sandbox
        .edit(TESTS, "def test_add", "@pytest.mark.skip\ndef test_add")
        .rejects(&["test.skipped", "test_add"]);
    sandbox.edit(TESTS, TEST_NEGATE, "").proceeds();
    sandbox.stop().rejects(&["test.deleted", "test_negate"]);
    sandbox.edit("app.py", NEGATE, "").proceeds();
    sandbox.stop().proceeds().tells_user(&["1 test removed"]);
    assert_eq!(sandbox.last_outcome("weakening").unwrap(), "pass");
}

#[test]
fn a_test_may_go_with_the_fix_that_it_came_with() {
    const FIXED: &str = "def add(a, b):\n    return int(a) + b\n";
    const TEST_FIX: &str = "\n\ndef test_text():\n    assert app.add('5', 2) == 7\n";
    let with_a_fix = || {
        let sandbox = project("");
        sandbox.file("app.py", [FIXED, NEGATE].concat());
        sandbox.file(TESTS, [IMPORT, TEST_ADD, TEST_NEGATE, TEST_FIX].concat());
        sandbox.commit();
        // The file moves on, so that the revert does not just bring an old version back.
        sandbox.file("app.py", [FIXED, NEGATE, "ZERO = 0\n"].concat());
        sandbox.commit().prompt();
        sandbox.edit(TESTS, TEST_FIX, "").proceeds();
        sandbox
    };

    let sandbox = with_a_fix();
    sandbox.edit("app.py", "int(a) + b", "b + a").proceeds();
    sandbox.stop().rejects(&["test.deleted", "test_text"]);

    let sandbox = with_a_fix();
    sandbox.edit("app.py", FIXED, ADD).proceeds();
    let reply = sandbox.stop();
    reply.proceeds().tells_user(&["test_text", "taken back"]);
    sandbox.commit();
    sandbox.hookd(&["check", "--since", "HEAD~"]).exits(0);

    let sandbox = with_a_fix();
    sandbox.edit("app.py", FIXED, ADD).proceeds();
    sandbox.edit(TESTS, TEST_NEGATE, "").proceeds();
    let reply = sandbox.stop();
    reply.rejects(&["1 problem", "test_negate"]);
}

#[test]
fn under_strict_a_deleted_test_is_blocked_with_its_rule_and_a_way_forward() {
    let sandbox = project(STRICT);
    let reply = sandbox.edit(TESTS, TEST_NEGATE, "");
    reply.rejects(&[
        "test.deleted",
        TESTS,
        "test_negate",
        "add it in its new place first",
        "hookd allow",
    ]);
    assert!(sandbox.read(TESTS).contains("test_negate"));
    sandbox.stop().is_silent();
}

#[test]
fn a_test_may_move_once_it_is_in_its_new_place() {
    let sandbox = project(STRICT);
    sandbox
        .write("tests/test_negate.py", &[IMPORT, TEST_NEGATE].concat())
        .proceeds();
    sandbox.edit(TESTS, TEST_NEGATE, "").proceeds();
    sandbox.stop().proceeds();
    assert_eq!(sandbox.last_outcome("weakening").as_deref(), Some("pass"));
}

#[test]
fn a_test_copied_in_an_earlier_turn_may_go_but_not_with_its_copy() {
    let sandbox = project(STRICT);
    sandbox.stop();
    sandbox
        .file("tests/unit/test_negate.py", [IMPORT, TEST_NEGATE].concat())
        .prompt();
    sandbox.edit(TESTS, TEST_NEGATE, "").proceeds();
    sandbox
        .edit("tests/unit/test_negate.py", TEST_NEGATE, "")
        .rejects(&["test_negate"]);
    sandbox.stop().proceeds();
}

#[test]
fn a_test_may_go_with_its_subject_and_no_other_may() {
    let sandbox = project(STRICT);
    sandbox.edit("app.py", NEGATE, "").proceeds();
    sandbox.edit(TESTS, TEST_ADD, "").rejects(&["test_add"]);
    sandbox.edit(TESTS, TEST_NEGATE, "").proceeds();
    sandbox.stop().proceeds();
}

#[test]
fn a_new_test_may_be_reworked_until_it_is_committed() {
    let sandbox = project(STRICT);
    let name = "tests/test_zero.py";
    let zero = "\n\ndef test_zero():\n    assert app.add(0, 0) == 0\n";
    sandbox.write(name, &[IMPORT, zero].concat()).proceeds();
    sandbox.write(name, IMPORT).proceeds();
    sandbox.write(name, &[IMPORT, zero].concat()).proceeds();
    sandbox.stop().proceeds();
    sandbox.prompt();
    sandbox.write(name, IMPORT).proceeds();
    sandbox.stop().tells_user(&["test_zero", "never committed"]);
    sandbox.file(name, [IMPORT, zero].concat()).commit();
    sandbox.prompt();
    sandbox.write(name, IMPORT).rejects(&["test_zero"]);
}

#[test]
fn what_a_script_weakened_holds_the_turn_until_it_is_put_back() {
    let sandbox = project("");
    let original = sandbox.read(TESTS);
    sandbox.shell("python3 tidy.py", || {
        sandbox
            .remove(TESTS)
            .file(".nycrc.json", r#"{"lines": 50}"#)
            .commit()
    });
    sandbox.stop().rejects(&[
        "test.deleted",
        "test_add",
        "config.threshold-lowered",
        "`90` to `50`",
    ]);
    sandbox.write(TESTS, &original).proceeds();
    sandbox.write(".nycrc.json", r#"{"lines": 90}"#).proceeds();
    sandbox.stop().proceeds();
}

#[test]
fn a_copy_does_not_excuse_a_deletion_once_the_copy_is_gone_too() {
    let sandbox = project("");
    sandbox
        .write("tests/test_negate.py", &[IMPORT, TEST_NEGATE].concat())
        .proceeds();
    sandbox.edit(TESTS, TEST_NEGATE, "").proceeds();
    sandbox.shell("python3 tidy.py", || sandbox.remove("tests/test_negate.py"));
    sandbox.stop().rejects(&["test_negate"]);
}

#[test]
fn what_the_user_removed_before_the_turn_holds_nobody() {
    let sandbox = project("");
    sandbox.stop();
    sandbox.file(TESTS, [IMPORT, TEST_ADD].concat()).prompt();
    sandbox.edit(TESTS, "test_add", "test_sum").proceeds();
    sandbox.stop().proceeds();
}

#[test]
fn an_edit_that_the_user_allowed_does_not_hold_the_turn() {
    let sandbox = project(STRICT);
    let reply = sandbox.edit(TESTS, TEST_NEGATE, "");
    let said = reply.to_user() + &reply.to_agent();
    let after = said.split("hookd allow ").nth(1).unwrap();
    let code: String = after
        .chars()
        .take_while(char::is_ascii_alphanumeric)
        .collect();
    sandbox.hookd(&["allow", &code]).exits(0);
    sandbox.edit(TESTS, TEST_NEGATE, "").proceeds();
    sandbox.stop().proceeds();
}

#[test]
fn the_config_can_allow_one_rule_or_leave_out_a_file() {
    let sandbox =
        project("[hooks.weakening]\nallow = [\"test.deleted\"]\nexclude = [\".nycrc.json\"]\n");
    sandbox
        .edit(TESTS, "assert app.add(1, 2) == 3", "app.add(1, 2)")
        .rejects(&["assertion.removed"]);
    sandbox.edit(TESTS, TEST_NEGATE, "").proceeds();
    sandbox.write(".nycrc.json", r#"{"lines": 50}"#).proceeds();
    sandbox.stop().proceeds();
}

#[test]
fn a_config_that_no_longer_parses_is_not_a_pass() {
    let sandbox = project("disable = [\"syntax\"]\n");
    let path = sandbox.root.join(".nycrc.json");
    sandbox
        .ask(
            "Write",
            &json!({"file_path": path, "content": r#"{"lines": "#}),
        )
        .proceeds();
    assert_eq!(
        sandbox.last_outcome("weakening").as_deref(),
        Some("skipped")
    );
    sandbox.shell("python3 tidy.py", || {
        sandbox.file(".nycrc.json", r#"{"lines": "#)
    });
    sandbox
        .stop()
        .tells_user(&[".nycrc.json", "cannot be compared"]);
    assert_eq!(sandbox.last_outcome("weakening").as_deref(), Some("broken"));
}
