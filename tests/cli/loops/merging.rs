//! When a task counts as merged, and the repository's own say in it.

use crate::common::Sandbox;

const ALONE: &str = "reviewers = 0";

#[test]
fn a_reverted_task_is_asked_about_and_nothing_is_built_on_it() {
    let sandbox = Sandbox::planned(&[("a", "")], ALONE);
    sandbox.run_loop().exits(0);
    sandbox.git(&["revert", "--no-edit", "HEAD"]);
    sandbox
        .hookd(&["loop", "status"])
        .says(&["The branch has moved"]);
    sandbox.task("b", "needs: [a]");
    sandbox
        .hookd(&["plan", "check"])
        .exits(0)
        .says(&["regressed", "2 to do"]);
    sandbox
        .run_loop()
        .exits(1)
        .says(&["QUESTION: a is marked as merged, but"]);
    assert_eq!(sandbox.standings(), "a waiting, b pending");

    sandbox.answer("a", "retry").exits(0);
    sandbox.run_loop().exits(1);
    assert_eq!(sandbox.prompts("implement", "a").len(), 1);
    sandbox.answer("a", "continue").exits(0);
    sandbox.run_loop().exits(0);
    assert_eq!(sandbox.read("a.txt"), "done\n");
    assert_eq!(sandbox.standings(), "a done, b done");
}

#[test]
fn a_task_that_a_later_one_breaks_is_not_done_until_it_passes_again() {
    let tasks = [("a", ""), ("b", "needs: [a]\nfiles: [a.txt, b.txt]")];
    let sandbox = Sandbox::planned(&tasks, ALONE);
    sandbox.crew("'implement b 1') finish; rm a.txt;;");
    sandbox.run_loop().exits(1).says(&["1 of 2 tasks merged"]);
    assert_eq!(sandbox.standings(), "a waiting, b done");
    sandbox.file("a.txt", "done\n").commit().run_loop().exits(0);
    assert_eq!(sandbox.prompts("implement", "a").len(), 1);
}

#[test]
fn a_mark_does_not_cover_a_verify_that_was_written_since() {
    let sandbox = Sandbox::planned(&[("a", "")], ALONE);
    sandbox.run_loop().exits(0);
    sandbox
        .task("a", "verify: [sh verify.sh other]")
        .run_loop()
        .exits(1);
    assert_eq!(sandbox.standings(), "a waiting");
}

#[test]
fn a_task_file_that_stops_parsing_during_the_run_stops_its_merge() {
    let sandbox = Sandbox::planned(&[("a", "")], ALONE);
    let driver = sandbox.crew("implement*) hold; finish;;").start_loop();
    sandbox.wait_for_hold("a");
    sandbox.task("a", "verify: [sh verify.sh more");
    sandbox.git(&["commit", "-qm", "Ask for more", "plan/tasks"]);
    sandbox.release("a");
    assert_eq!(driver.wait(), Some(1));
    assert!(
        sandbox
            .read("plan/STATE.md")
            .contains("is no longer a task")
    );
    assert!(sandbox.merged().is_empty());
}

#[test]
fn the_pre_commit_hook_judges_the_work_and_its_corrections_are_merged() {
    let hook = "git diff --cached --quiet -- junk || { echo NO JUNK; exit 1; }\n\
                git diff --cached --quiet -- notes && exit 0\n\
                [ \"$(cat notes)\" = tidy ] || { echo tidy > notes; exit 1; }\n";
    let sandbox = Sandbox::planned(&[("a", "files: [a.txt, junk, notes]")], ALONE);
    // As hook managers do it: in an ignored folder, which no other work tree has.
    sandbox.script("dist/hooks/pre-commit", hook);
    sandbox.git(&["config", "core.hooksPath", "dist/hooks"]);
    sandbox.crew("'implement a 1') finish; echo messy > notes; touch junk;; implement*) rm junk;;");
    sandbox
        .run_loop()
        .exits(0)
        .says(&["a failed commit-hook (defect)"]);
    assert!(sandbox.prompts("implement", "a")[1].contains("NO JUNK"));
    assert_eq!(sandbox.git(&["show", "main:notes"]), "tidy\n");
}

#[test]
fn a_pre_commit_hook_that_always_fails_spends_no_fixes() {
    let sandbox = Sandbox::planned(&[("a", "")], ALONE);
    sandbox.script(".git/hooks/pre-commit", "#!/bin/sh\nno-such-linter\n");
    sandbox
        .run_loop()
        .exits(1)
        .says(&["failed again (already red)"]);
    assert!(sandbox.merged().is_empty());
}

#[test]
fn the_commit_msg_hook_is_heard_before_an_agent_is_paid() {
    let hook =
        "#!/bin/sh\ncase $(cat \"$1\") in feat:*) echo Seen: yes >> \"$1\";; *) exit 1;; esac\n";
    let sandbox = Sandbox::planned(&[("a", "")], ALONE);
    sandbox.script(".git/hooks/commit-msg", hook);
    sandbox
        .run_loop()
        .exits(1)
        .says(&["refuses \"a: Write a\"", "commit-subject"]);
    assert!(sandbox.prompts("implement", "a").is_empty());

    sandbox.configure_loop("reviewers = 0\ncommit-subject = 'feat: {title} ({id})'");
    sandbox.run_loop().exits(0);
    let message = sandbox.git(&["log", "-1", "--format=%B"]);
    assert!(message.starts_with("feat: Write a (a)\n"), "{message}");
    assert!(message.contains("Seen: yes"), "{message}");
    assert_eq!(sandbox.merged(), ["a"]);
}

#[test]
fn what_would_stop_the_merge_is_found_before_an_agent_is_paid() {
    let sandbox = Sandbox::planned(&[("a", "")], "review-with = ['codex']");
    sandbox.run_loop().exits(3).says(&["`codex` was not found"]);

    sandbox
        .configure_loop("")
        .script(sandbox.bin.join("gpg"), "#!/bin/sh\nexit 2\n");
    sandbox.git(&["config", "commit.gpgSign", "true"]);
    sandbox.run_loop().exits(3).says(&["cannot sign"]);
    sandbox.git(&["config", "commit.gpgSign", "false"]);

    sandbox.file(".git/MERGE_HEAD", sandbox.git(&["rev-parse", "HEAD"]));
    sandbox.run_loop().exits(3).says(&["a merge is under way"]);
    sandbox.remove(".git/MERGE_HEAD");

    sandbox.file("../.gitconfig", "[user]\nuseConfigOnly = true\n");
    sandbox.run_loop().exits(3).says(&["user.name"]);

    sandbox.script(
        sandbox.bin.join("git"),
        "#!/bin/sh\necho git version 2.25.1\n",
    );
    sandbox
        .run_loop()
        .exits(3)
        .says(&["2.25.1 is too old", "2.30"]);
    assert!(sandbox.prompts("implement", "a").is_empty());
}
