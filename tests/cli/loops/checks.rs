//! What work must pass before it reaches the branch.

use crate::common::Sandbox;
use crate::common::plans::wait_until;

fn gate(script: &str) -> String {
    format!("reviewers = 0\n[gate]\nsteps = [{{ name = 'rules', run = ['sh', '-c', '{script}'] }}]")
}

#[test]
fn changes_outside_the_boundary_are_refused_and_undone() {
    let sandbox = Sandbox::planned(&[("a", "files: ['**']"), ("b", "")], "reviewers = 0");
    sandbox.crew(
        "'implement a 1') echo 'exit 0' > verify.sh; echo > .hookd/config.toml;;
         'implement b 1') finish; echo stray > other;;",
    );
    sandbox.run_loop().exits(0).says(&[
        "a failed files",
        ".hookd/config.toml",
        "verify.sh",
        "b failed files",
    ]);
    assert!(sandbox.prompts("implement", "b")[1].contains("it changed other, outside its `files`"));
    assert_eq!(
        sandbox.git(&["diff", "--name-only", "main~2", "main"]),
        "a.txt\nb.txt\n"
    );
}

#[test]
fn a_cache_that_git_does_not_ignore_yet_is_no_change() {
    let sandbox = Sandbox::planned(&[("a", "")], "reviewers = 0");
    sandbox.crew("'implement a 1') finish; mkdir __pycache__; echo > __pycache__/a.pyc;;");
    sandbox.run_loop().exits(0);
    assert_eq!(sandbox.prompts("implement", "a").len(), 1);
    assert_eq!(
        sandbox.git(&["diff", "--name-only", "main~", "main"]),
        "a.txt\n"
    );
}

#[test]
fn a_weakened_test_is_refused_under_any_profile() {
    let sandbox = Sandbox::planned(&[("a", "files: [a.txt, tests]")], "reviewers = 0");
    let test = "def test_total():\n    assert total([1, 2]) == 3\n";
    sandbox
        .file(
            ".hookd/local.toml",
            "profile = 'minimal'\n[gate]\nsteps = []\n",
        )
        .file("tests/test_cart.py", test)
        .commit();
    sandbox.crew(
        r"'implement a 1') finish; printf 'def test_total():\n    pass\n' > tests/test_cart.py;;
          implement*) git checkout -q HEAD -- tests;;",
    );
    sandbox.run_loop().exits(0).says(&["a failed weakening"]);
    assert_eq!(sandbox.read("tests/test_cart.py"), test);
}

#[test]
fn a_red_gate_goes_back_to_the_agent_and_one_that_cannot_run_merges_nothing() {
    let sandbox = Sandbox::planned(&[("a", "files: [a.txt, bad]")], &gate("! ls bad"));
    sandbox.crew("'implement a 1') finish; touch bad;; implement*) rm bad;;");
    sandbox
        .run_loop()
        .exits(0)
        .says(&["a failed gate (defect)"]);
    assert!(!sandbox.root.join("bad").exists());

    let sandbox = Sandbox::planned(
        &[("a", "")],
        "[gate]\nsteps = [{ name = 'test', run = 'no-such-runner' }]",
    );
    sandbox
        .run_loop()
        .exits(1)
        .says(&["the gate could not run", "no-such-runner"]);
    assert!(sandbox.merged().is_empty());
    assert!(sandbox.prompts("implement", "a").len() == 1);
}

#[test]
fn a_gate_that_was_red_already_is_not_the_tasks_fault() {
    let sandbox = Sandbox::planned(&[("a", "")], &gate("exit 1"));
    sandbox
        .run_loop()
        .exits(1)
        .says(&["already red", "as it does without this work"]);
    assert!(sandbox.merged().is_empty());
    assert!(sandbox.prompts("implement", "a").len() == 2);
}

#[test]
fn work_that_is_green_alone_and_red_when_merged_stays_off_the_branch() {
    let sandbox = Sandbox::planned(
        &[("a", ""), ("b", "")],
        &gate("! ls a.txt b.txt >/dev/null 2>&1"),
    );
    let driver = sandbox
        .crew("'implement b 1') hold; finish;; 'implement a 1') hold; finish;;")
        .start_loop();
    sandbox.wait_for_hold("b");
    sandbox.release("a");
    wait_until("a is merged", || sandbox.merged() == ["a"]);
    sandbox.release("b");
    assert_eq!(driver.wait(), Some(1));
    assert_eq!(sandbox.merged(), ["a"]);
    assert!(
        sandbox.prompts("implement", "b")[1]
            .contains("merged with the branch in a clean checkout, the gate fails")
    );
}

#[test]
fn a_pass_that_rests_on_an_ignored_file_is_not_merged() {
    let sandbox = Sandbox::planned(&[("a", "verify: [sh verify.sh dist/a]")], "reviewers = 0");
    sandbox.crew("implement*) finish; mkdir -p dist; echo done > dist/a.txt;;");
    sandbox.run_loop().exits(1).says(&["in a clean checkout"]);
    assert!(sandbox.merged().is_empty());
}

#[test]
fn markers_left_from_a_conflict_are_refused() {
    let sandbox = Sandbox::planned(&[("a", "files: [a.txt, list]")], "reviewers = 0");
    sandbox.crew(
        "'implement a 1') finish; echo agent > list; hold;; 'implement a 3') echo both > list;;",
    );
    let driver = sandbox.start_loop();
    sandbox.wait_for_hold("a");
    sandbox.file("list", "person\n").git(&["add", "list"]);
    sandbox.git(&["commit", "-qm", "Start the list"]);
    sandbox.release("a");
    assert_eq!(driver.wait(), Some(0));
    let prompts = sandbox.prompts("implement", "a");
    assert!(prompts[1].contains("it conflicts with `main` in list"));
    assert!(prompts[2].contains("markers are left in list"));
    assert_eq!(sandbox.read("list"), "both\n");
}

#[test]
fn the_set_up_runs_again_for_the_work_and_may_fail_before_the_skeleton() {
    let front = "files: [a.txt, install.sh]\nverify: [sh verify.sh dist/a]";
    let sandbox = Sandbox::planned(&[("a", front)], "setup = 'sh install.sh'");
    sandbox.crew(
        "'implement a 1') finish; echo 'echo no such package; exit 1' > install.sh;;
         implement*) echo 'mkdir -p dist; cat a.txt > dist/a.txt' > install.sh;;",
    );
    sandbox
        .run_loop()
        .exits(0)
        .says(&["a failed setup (defect)"]);
    let prompts = sandbox.prompts("implement", "a");
    assert_eq!(prompts.len(), 2);
    assert!(prompts[1].contains("no such package"));
}

#[test]
fn a_regression_test_must_fail_without_its_fix() {
    let tasks = [
        (
            "fix",
            "files: [till, tests/fix.sh]\nverify: [sh tests/fix.sh]",
        ),
        ("pin", "files: [tests/pin.sh]\nverify: [sh tests/pin.sh]"),
    ];
    let sandbox = Sandbox::planned(&tasks, "reviewers = 1");
    sandbox
        .file("till", "wrong\n")
        .file("tests/.keep", "")
        .commit()
        .crew(
            r#"'implement fix 1') echo right > till; echo 'ls till' > tests/fix.sh;;
           'implement fix 2') echo 'ls till && [ "$(cat till)" = right ]' > tests/fix.sh;;
           'implement pin 1') echo 'ls till' > tests/pin.sh;;"#,
        );
    sandbox
        .run_loop()
        .exits(0)
        .says(&["fix failed proof (defect)"]);
    assert_eq!(sandbox.prompts("implement", "fix").len(), 2);
    assert_eq!(sandbox.prompts("implement", "pin").len(), 1);
}

#[test]
fn a_verify_that_does_not_finish_before_the_work_was_not_seen_to_fail() {
    let dies = "[sh, -c, 'ls b.txt && exit 0; ls a.txt && kill -9 $$; exit 1']";
    let front = format!("needs: [a]\nverify: [{dies}]");
    let sandbox = Sandbox::planned(&[("a", ""), ("b", &front)], "reviewers = 0");
    sandbox
        .run_loop()
        .exits(1)
        .says(&["QUESTION: b `verify` was not seen to fail"]);
    sandbox.answer("b", "retry").exits(0);
    sandbox.run_loop().exits(1);
    assert!(sandbox.prompts("implement", "b").is_empty());
    sandbox.answer("b", "continue").exits(0);
    sandbox.run_loop().exits(0);
}

#[test]
fn retry_checks_the_work_on_the_mended_branch_without_an_agent() {
    let sandbox = Sandbox::planned(&[("a", "")], &gate("ls mended"));
    sandbox.run_loop().exits(1);
    sandbox.answer("a", "retry").exits(0);
    sandbox
        .run_loop()
        .exits(1)
        .says(&["QUESTION: a still fails"]);
    sandbox
        .file("mended", "")
        .commit()
        .answer("a", "retry")
        .exits(0);
    sandbox.run_loop().exits(0);
    assert_eq!(sandbox.prompts("implement", "a").len(), 2);
}

#[test]
fn a_check_that_an_earlier_task_made_pass_decides_nothing() {
    let sandbox = Sandbox::planned(
        &[("a", ""), ("b", "needs: [a]\nverify: [sh verify.sh a]")],
        "reviewers = 0",
    );
    sandbox
        .run_loop()
        .exits(1)
        .says(&["QUESTION: b", "passes before any work is done"]);
    assert!(sandbox.prompts("implement", "b").is_empty());
}

#[test]
fn a_refactoring_must_change_something_and_stay_green() {
    let sandbox = Sandbox::planned(
        &[("a", "files: [a.txt, moved]\nrefactor: true")],
        "reviewers = 0",
    );
    sandbox.file("a.txt", "done\n").commit();
    sandbox.crew("'implement a 2') echo broken > a.txt;; 'implement a 3') finish; touch moved;;");
    sandbox
        .run_loop()
        .exits(0)
        .says(&["it changed nothing", "a failed verify"]);
    assert_eq!(
        sandbox.git(&["diff", "--name-only", "main~", "main"]),
        "moved\n"
    );
}
