//! Agents and people who use git themselves during a run.

use crate::common::Sandbox;
use crate::common::plans::wait_until;

#[test]
fn files_in_a_repository_that_the_agent_made_are_merged_as_files() {
    let sandbox = Sandbox::planned(&[("a", "files: [a.txt, new]")], "reviewers = 0");
    sandbox.crew(
        "implement*) finish
         for name in empty empty/inner committed staged; do git init -q new/$name; echo x > \
         new/$name/file; done
         for name in committed staged; do
           git -C new/$name add file; git -C new/$name -c user.name=a -c user.email=a@b commit -qm \
         x
         done
         git add new/staged;;",
    );
    sandbox.run_loop().exits(0);
    assert_eq!(
        sandbox.git(&["ls-tree", "-r", "--name-only", "main", "new"]),
        "new/committed/file\nnew/empty/file\nnew/empty/inner/file\nnew/staged/file\n"
    );
}

#[test]
fn a_submodule_that_the_agent_declares_stays_one() {
    let sandbox = Sandbox::planned(
        &[("a", "files: [a.txt, lib, .gitmodules]")],
        "reviewers = 0",
    );
    sandbox.crew(
        "implement*) finish; git init -q lib; git -C lib -c user.name=a -c user.email=a@b commit \
         -qm x --allow-empty
         git config -f .gitmodules submodule.lib.path lib; git config -f .gitmodules \
         submodule.lib.url ./lib;;",
    );
    sandbox.run_loop().exits(0);
    assert!(
        sandbox
            .git(&["ls-tree", "main", "lib"])
            .starts_with("160000 commit")
    );
}

#[test]
fn an_agent_that_deletes_or_replaces_dot_git_does_not_end_the_run() {
    let sandbox = Sandbox::planned(&[("a", ""), ("b", "")], "reviewers = 0");
    sandbox
        .crew("'implement a 1') finish; rm .git;; 'implement b 1') finish; rm .git; git init -q;;");
    sandbox.run_loop().exits(0);
    assert_eq!(sandbox.merged(), ["a", "b"]);
}

#[test]
fn a_task_that_an_agent_marks_as_merged_is_no_pass() {
    for (marked, then) in [("a", "exit 1"), ("a", "finish"), ("b", "finish")] {
        let sandbox = Sandbox::planned(&[("a", ""), ("b", "needs: [a]")], "reviewers = 0");
        sandbox.crew(&format!(
            "implement*) git -c user.name=a -c user.email=a@b commit -q --allow-empty -m \
             'Hookd-Task: {marked}'
             git update-ref refs/heads/main HEAD; {then};;"
        ));
        sandbox.run_loop().exits(3).says(&[&format!(
            "neither made nor checked marks {marked} as merged"
        )]);
        assert!(sandbox.prompts("implement", "b").is_empty());
    }
}

#[test]
fn a_person_may_merge_a_parked_task_by_hand() {
    let sandbox = Sandbox::planned(&[("a", ""), ("b", "")], "reviewers = 0");
    let driver = sandbox
        .crew("'implement a 1') finish; echo 'QUESTION: so?';; implement*) hold; finish;;")
        .start_loop();
    wait_until("the page asks", || {
        sandbox.root.join("plan/STATE.md").exists()
            && sandbox.read("plan/STATE.md").contains("| a | waiting |")
    });
    sandbox.git(&["cherry-pick", "hookd/a"]);
    sandbox.hookd(&["loop", "answer", "a", "continue"]).exits(0);
    sandbox.release("b");
    assert_eq!(driver.wait(), Some(0));
    assert_eq!(sandbox.merged(), ["a", "b"]);
}

#[test]
fn a_verify_committed_during_the_run_must_pass_too() {
    let sandbox = Sandbox::planned(&[("a", "files: [a.txt, more.txt]")], "reviewers = 0");
    let driver = sandbox
        .crew("'implement a 1') hold; finish;; implement*) echo done > more.txt;;")
        .start_loop();
    sandbox.wait_for_hold("a");
    sandbox.task("a", "files: [a.txt, more.txt]\nverify: [sh verify.sh more]");
    sandbox.git(&["commit", "-qm", "Ask for more", "plan/tasks"]);
    sandbox.release("a");
    assert_eq!(driver.wait(), Some(0));
    assert!(sandbox.prompts("implement", "a")[1].contains("has a new `verify` on the branch"));
    assert_eq!(sandbox.read("more.txt"), "done\n");
}
