//! What work must pass before it reaches the branch.

use crate::common::Sandbox;
use crate::common::client::offline;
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
    sandbox.file("list", "person\n").commit().release("a");
    assert_eq!(driver.wait(), Some(0));
    let prompts = sandbox.prompts("implement", "a");
    assert!(prompts[1].contains("it conflicts with `main` in list"));
    assert!(prompts[2].contains("markers are left in list"));
    assert_eq!(sandbox.read("list"), "both\n");
}

#[test]
fn reviewers_get_the_criteria_and_the_running_app_but_not_the_implementers_account() {
    let config = "setup = 'mkdir -p dist'\nserve = 'python3 -m http.server {port} --bind \
                  127.0.0.1'\nready = 'python3 get.py'";
    let sandbox = Sandbox::planned(&[("a", "")], config);
    let get = "import os, http.client as h\nc = h.HTTPConnection('127.0.0.1', \
               int(os.environ['PORT']))\nc.request('GET', \
               '/a.txt')\nprint(c.getresponse().read().decode())\n";
    sandbox.file("get.py", get).commit().crew(
        "implement*) ls dist && finish; echo ACCOUNT;;
         'review a 1') object \"OBJECTION: it served $(python3 get.py)\";;",
    );
    offline(|| sandbox.run_loop())
        .exits(0)
        .says(&["a failed review"]);
    assert!(sandbox.prompts("implement", "a")[1].contains("OBJECTION: it served done"));
    let reviews = sandbox.prompts("review", "a");
    assert_eq!(reviews.len(), 4);
    for prompt in reviews {
        assert!(prompt.contains("holds the word done"), "{prompt}");
        assert!(prompt.contains("http://localhost:"), "{prompt}");
        assert!(!prompt.contains("ACCOUNT"), "{prompt}");
        assert!(!prompt.contains("OBJECTION"), "{prompt}");
    }
    sandbox.wait_until_nothing_runs();
}

#[test]
fn a_reviewer_with_no_verdict_merges_nothing_and_spends_no_fix() {
    let sandbox = Sandbox::planned(&[("a", "")], "");
    sandbox
        .crew("review*) echo Hello;;")
        .run_loop()
        .exits(1)
        .says(&["a reviewer gave no verdict"]);
    assert!(sandbox.merged().is_empty());
    sandbox
        .crew("")
        .hookd(&["loop", "answer", "a", "continue"])
        .exits(0);
    sandbox.run_loop().exits(0);
    assert_eq!(sandbox.prompts("implement", "a").len(), 1);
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
