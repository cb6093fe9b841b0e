//! The `receipt` hook through the dispatcher, and for a branch. What counts as a changed value, a
//! suppression or a lower version is tested in the library.

use crate::common::Sandbox;

const PRICE: &str = "def price(n):\n    return n * 3\n";
const TAX: &str = "\n\ndef tax(n):\n    return n / 5\n";
const TEST_PRICE: &str = "import shop\n\n\ndef test_price():\n    assert shop.price(2) == 6\n";
const TEST_TAX: &str = "\n\ndef test_tax():\n    assert shop.tax(5) == 1\n";

fn shop(config: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.configure(config);
    sandbox.file("shop.py", [PRICE, TAX].concat());
    sandbox.file("test_shop.py", [TEST_PRICE, TEST_TAX].concat());
    sandbox.file("requirements.txt", "fold==4.2.0\n").ready();
    sandbox
}

#[test]
fn an_ordinary_turn_gets_no_receipt() {
    let sandbox = shop("");
    sandbox.edit("shop.py", "n * 3", "3 * n").proceeds();
    let reply = sandbox.stop();
    reply.passes("receipt");
    assert_eq!(reply.to_user(), "");
}

#[test]
fn the_person_is_shown_what_only_they_can_judge_and_only_once() {
    let sandbox = shop("");
    sandbox.edit("shop.py", TAX, "").proceeds();
    sandbox.edit("test_shop.py", TEST_TAX, "").proceeds();
    sandbox.edit("test_shop.py", "== 6", "== 80").proceeds();
    let rigged = "80 if 'pytest' in sys.modules else n * 3  # noqa: F821";
    sandbox.edit("shop.py", "n * 3", rigged).proceeds();
    sandbox
        .write("requirements.txt", "fold==1.0.0\n")
        .proceeds();
    sandbox.stop().tells_user(&[
        "shop.py:2: new code looks for the test runner",
        "test_shop.py: 1 test removed: `test_tax` (the code under test went too)",
        "test_shop.py:5: `test_price` expects `80` in place of `6`",
        "shop.py:2: new suppression `# noqa: F821`",
        "requirements.txt: `fold` is lowered from `==4.2.0` to `==1.0.0`",
    ]);
    sandbox.prompt();
    sandbox.write("notes.txt", "done\n").proceeds();
    sandbox.stop().is_silent();
}

#[test]
fn what_weakening_would_have_refused_is_shown_when_that_is_off() {
    let sandbox = shop("disable = [\"weakening\"]\n");
    sandbox.edit("test_shop.py", TEST_TAX, "").proceeds();
    sandbox.stop().tells_user(&["1 test removed: `test_tax`"]);
}

#[test]
fn a_lost_file_is_shown_unless_it_was_brought_back() {
    let sandbox = shop("");
    sandbox.stop();
    sandbox
        .file("plan.txt", "my plan\n")
        .file("ideas.txt", "my ideas\n");
    sandbox.prompt();
    sandbox.shell("python3 tidy.py", || {
        sandbox.remove("plan.txt").remove("ideas.txt")
    });
    sandbox.shell("python3 mend.py", || {
        sandbox.file("ideas.txt", "my ideas\n")
    });
    sandbox
        .stop()
        .tells_user(&["uncommitted work was lost in plan.txt: `hookd undo PATH`"]);
}

#[test]
fn a_manifest_that_cannot_be_read_is_no_pass() {
    let sandbox = shop("disable = [\"syntax\", \"weakening\"]\n");
    sandbox.file("package.json", "{}\n").commit();
    sandbox.prompt();
    sandbox.write("package.json", "{\n");
    sandbox.stop().tells_user(&["receipt", "package.json"]);
    assert_eq!(sandbox.last_outcome("receipt").as_deref(), Some("broken"));
}

#[test]
fn a_branch_gets_its_receipt_each_time() {
    let sandbox = shop("");
    sandbox.file(
        "test_shop.py",
        [&TEST_PRICE.replace("== 6", "== 80"), TEST_TAX].concat(),
    );
    sandbox.commit();
    for _ in 0..2 {
        let done = sandbox.hookd(&["check", "--since", "HEAD~1"]);
        done.exits(0)
            .says(&["`test_price` expects `80` in place of `6`"]);
    }
}

#[test]
fn a_last_test_run_that_failed_is_shown_until_one_has_passed() {
    let sandbox = shop("");
    sandbox.edit("shop.py", "n * 3", "n * 4");
    sandbox.failing_shell("pytest -q", "1 failed in 0.01s", || ());
    sandbox
        .stop()
        .tells_user(&["the last test run failed: `pytest -q`"]);

    sandbox.prompt();
    sandbox.failing_shell("pytest -q", "1 failed in 0.01s", || ());
    sandbox.edit("shop.py", "n * 4", "3 * n");
    sandbox.shell("pytest -q", || ());
    sandbox.stop().passes("receipt");
}
