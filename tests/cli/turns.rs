//! What counts as a turn's work, whose it is, and how often a stop is refused.

use serde_json::json;

use crate::common::{Reply, Sandbox};

const BAD: &str = "{";

/// A project whose stop also runs a hook on the whole: red while `state.txt` says so, and counting
/// its runs.
fn with_stop_hook() -> Sandbox {
    let sandbox = Sandbox::new();
    let script = "echo >>../runs; case $(cat state.txt) in red*) echo 'No such file or \
                  directory'; exit 1;; esac";
    sandbox.configure(&format!(
        "[hooks.suite]\nwhen = 'stop'\nrun = ['sh', '-c', {script:?}]\n"
    ));
    sandbox
        .file("state.txt", "green")
        .file("../runs", "")
        .ready();
    sandbox
}

#[test]
fn a_turn_that_changed_nothing_runs_nothing() {
    let sandbox = with_stop_hook();
    sandbox.stop().is_silent();
    sandbox.file("mine.json", BAD).prompt();
    sandbox.write("state.txt", "other");
    sandbox.write("state.txt", "green");
    sandbox.stop().is_silent();
    assert_eq!(sandbox.read("../runs"), "");
}

#[test]
fn what_a_command_changed_is_checked_after_it_even_if_it_failed() {
    let sandbox = Sandbox::new();
    sandbox
        .ready()
        .failing_shell("python3 generate.py", "boom", || {
            sandbox.file("a.json", BAD)
        })
        .rejects(&["a.json"]);
    sandbox.shell("python3 other.py", || ()).is_silent();
    sandbox.stop().rejects(&["a.json", "fix 1 of 3"]);
}

#[test]
fn a_command_that_cannot_write_starts_no_git() {
    let sandbox = Sandbox::new();
    sandbox
        .ready()
        .script(sandbox.bin.join("git"), "#!/bin/sh\nexit 9\n");
    sandbox
        .shell("git log --oneline | head -5 && ls src", || ())
        .is_silent();
    sandbox
        .shell("python3 generate.py", || ())
        .is_broken("git status");
    sandbox.stop().is_broken("history");
}

#[test]
fn committing_does_not_hide_the_turns_work() {
    let sandbox = Sandbox::new();
    sandbox.file("a.json", "{}").ready().write("a.json", BAD);
    sandbox
        .shell("git commit -am one", || sandbox.commit())
        .is_silent();
    sandbox
        .shell("git commit --amend", || {
            sandbox.git(&["commit", "--amend", "-qm", "two"])
        })
        .is_silent();
    sandbox.stop().rejects(&["a.json"]);
    sandbox.write("a.json", "{}");
    sandbox.stop().is_silent();
}

#[test]
fn a_repository_with_no_commit_and_a_folder_outside_git_both_work() {
    for sandbox in [Sandbox::new(), Sandbox::without_git("plain")] {
        sandbox.file("old.json", "{ old").prompt().is_silent();
        sandbox.edit("old.json", "old", "still old").is_silent();
        sandbox.write("new.json", BAD).rejects(&["new.json"]);
        assert!(
            !sandbox
                .stop()
                .rejects(&["new.json"])
                .to_agent()
                .contains("old.json")
        );
    }
}

#[test]
fn what_git_brings_is_not_the_agents_work() {
    let sandbox = Sandbox::new();
    sandbox.commit().git(&["checkout", "-qb", "other"]);
    sandbox
        .file("theirs.json", BAD)
        .commit()
        .git(&["checkout", "-q", "main"]);
    sandbox.file("stashed.json", BAD).git(&["stash", "-qu"]);
    sandbox.ready();
    for command in [
        "checkout other",
        "checkout main",
        "merge --no-edit other",
        "stash pop",
    ] {
        let args: Vec<_> = command.split(' ').collect();
        sandbox
            .shell(&format!("git {command}"), || sandbox.git(&args))
            .is_silent();
    }
    sandbox.stop().is_silent();
    sandbox
        .shell("git checkout -b new && python3 generate.py", || {
            sandbox.file("mine.json", BAD)
        })
        .rejects(&["mine.json"]);
}

/// Plays git commands, with ` && ` between them, as one shell call.
fn git(sandbox: &Sandbox, commands: &str) -> Reply {
    let line = format!("git {}", commands.replace(" && ", " && git "));
    sandbox.shell(&line, || {
        for command in commands.split(" && ") {
            sandbox.git(&command.split(' ').collect::<Vec<_>>());
        }
    })
}

#[test]
fn work_on_a_branch_stays_the_agents_however_it_comes_back() {
    let ways: [&[&str]; 5] = [
        &["commit -qam work && checkout main && merge work"],
        &["commit -qam work", "checkout main", "merge work"],
        &["commit -qam work && checkout main", "cherry-pick work"],
        &["commit -qam work", "checkout main", "checkout work"],
        &[
            "commit -qam work",
            "checkout theirs",
            "merge --no-edit work",
        ],
    ];
    for way in ways {
        let sandbox = Sandbox::new();
        sandbox
            .file("a.json", "[\n1,\n2,\n3,\n4\n]\n")
            .ready()
            .git(&["checkout", "-qb", "theirs"]);
        sandbox
            .file("a.json", "[\n0,\n2,\n3,\n4\n]\n")
            .file("theirs.json", BAD)
            .commit();
        sandbox.git(&["checkout", "-q", "main"]);
        sandbox.prompt();
        git(&sandbox, "checkout -b work").is_silent();
        sandbox.edit("a.json", "4", "4,").rejects(&["a.json"]);
        for commands in way {
            git(&sandbox, commands);
        }
        assert!(
            !sandbox
                .stop()
                .rejects(&["a.json"])
                .to_agent()
                .contains("theirs.json"),
            "{way:?}"
        );
    }
}

#[test]
fn a_stash_hides_none_of_the_agents_work_and_gives_it_none_of_the_persons() {
    let sandbox = Sandbox::new();
    sandbox
        .file("clean.json", "{}")
        .file("dirty.json", "{}")
        .file("mine.json", "{}")
        .ready();
    sandbox
        .file("dirty.json", "[]")
        .file("mine.json", BAD)
        .prompt();
    let write_stash_and_pop = || {
        sandbox
            .file("clean.json", BAD)
            .file("dirty.json", BAD)
            .git(&["stash"]);
        sandbox.git(&["stash", "pop"])
    };
    sandbox
        .shell(
            "python3 generate.py && git stash && git stash pop",
            write_stash_and_pop,
        )
        .rejects(&["clean.json", "dirty.json"]);
    git(&sandbox, "stash").is_silent();
    git(&sandbox, "stash pop");
    assert!(
        !sandbox
            .stop()
            .rejects(&["clean.json", "dirty.json"])
            .to_agent()
            .contains("mine.json")
    );
}

#[test]
fn a_failure_that_was_let_go_excuses_no_other_of_its_rule() {
    let sandbox = Sandbox::new();
    sandbox.with_ruff().ready().write("a.py", "print(first)\n");
    sandbox.stop().rejects(&["first"]);
    sandbox.stop().proceeds().tells_user(&["STILL RED"]);
    sandbox.prompt();
    sandbox.write("a.py", "print(first)\nprint(second)\n");
    assert!(
        !sandbox
            .stop()
            .rejects(&["second"])
            .to_agent()
            .contains("first")
    );
}

#[test]
fn a_soft_reset_does_not_make_an_earlier_commit_the_agents() {
    let sandbox = Sandbox::new();
    sandbox.commit().file("earlier.json", BAD).ready();
    sandbox
        .shell("git reset --soft HEAD~1", || {
            sandbox.git(&["reset", "--soft", "HEAD~1"])
        })
        .is_silent();
    sandbox.stop().is_silent();
}

#[test]
fn a_moved_file_keeps_its_old_findings() {
    let sandbox = Sandbox::new();
    sandbox.file("old.json", "{ one\ntwo\n").ready();
    sandbox
        .shell("git mv old.json new.json", || {
            sandbox.git(&["mv", "old.json", "new.json"])
        })
        .is_silent();
}

#[test]
fn a_prompt_with_no_stop_before_it_keeps_the_unfinished_files() {
    let sandbox = Sandbox::new();
    sandbox.ready().write("mine.json", BAD);
    sandbox.file("theirs.json", BAD).prompt();
    assert!(
        !sandbox
            .stop()
            .rejects(&["mine.json"])
            .to_agent()
            .contains("theirs.json")
    );
}

#[test]
fn unclaimed_changes_hold_the_agent_once() {
    let sandbox = Sandbox::new();
    sandbox.ready().file("typing.json", BAD);
    sandbox
        .stop()
        .rejects(&["typing.json", "If that is not your work, leave it"]);
    sandbox.write("a.txt", "more work");
    sandbox.stop().proceeds().tells_user(&["typing.json"]);
}

#[test]
fn no_agent_is_held_for_another() {
    let mut sandbox = Sandbox::new();
    sandbox.ready().write("main.json", BAD);
    sandbox.agent = Some("helper".into());
    sandbox.write("helper.json", BAD);
    assert!(
        !sandbox
            .stop()
            .rejects(&["helper.json"])
            .to_agent()
            .contains("main.json")
    );
    sandbox.agent = None;
    sandbox.session = "session-2".into();
    sandbox.prompt();
    sandbox.write("second.json", BAD);
    sandbox.session = "session-1".into();
    sandbox.write("main.json", "{}");
    sandbox.stop().passes("recheck");
}

#[test]
fn the_whole_project_is_checked_once_a_subagent_has_finished() {
    let mut sandbox = with_stop_hook();
    sandbox.agent = Some("helper".into());
    sandbox.write("state.txt", "red");
    sandbox.stop().passes("recheck");
    sandbox.agent = None;
    sandbox.stop().rejects(&["suite"]);
}

#[test]
fn every_work_tree_that_the_turn_touched_is_checked() {
    let sandbox = Sandbox::new();
    sandbox.ready();
    for tree in ["../edited", "../commanded"] {
        sandbox.git(&["worktree", "add", "-q", "--detach", tree]);
    }
    sandbox.write("../edited/a.json", BAD).rejects(&["a.json"]);
    sandbox
        .shell("cd ../commanded && python3 generate.py", || {
            sandbox.file("../commanded/b.json", BAD)
        })
        .rejects(&["b.json"]);
    sandbox.stop().rejects(&["a.json", "b.json"]);
}

#[test]
fn after_three_fixes_the_person_is_told_and_the_failure_holds_no_later_turn_until_it_has_passed() {
    let sandbox = with_stop_hook();
    for fix in 1..=3 {
        sandbox.write("state.txt", &"red ".repeat(fix));
        sandbox
            .stop()
            .rejects(&["No such file", &format!("fix {fix} of 3")]);
    }
    sandbox.write("other.txt", "");
    insta::assert_snapshot!(sandbox.stop().proceeds().to_user(), @r"
    hookd: the turn ends STILL RED, because its 3 fixes are used up.
    suite:
    suite No such file or directory
    What was tried:
      fix 1 changed state.txt
      fix 2 changed state.txt
      fix 3 changed other.txt
    These failures block no later turn until they have passed once.
    ");
    let turn = |state| {
        sandbox.prompt();
        sandbox.write("state.txt", state);
        sandbox.stop()
    };
    turn("red")
        .proceeds()
        .tells_user(&["still red from an earlier turn"]);
    turn("green").passes("recheck");
    turn("red").rejects(&["fix 1 of 3"]);
}

#[test]
fn stopping_again_with_nothing_changed_ends_the_turn() {
    let sandbox = Sandbox::new();
    sandbox.ready().write("a.json", BAD);
    sandbox.stop().rejects(&["a.json"]);
    sandbox
        .stop()
        .proceeds()
        .tells_user(&["STILL RED", "may have a question", "a.json"]);
}

#[test]
fn a_refusal_that_comes_back_as_a_prompt_begins_no_turn() {
    let sandbox = Sandbox::new();
    sandbox.ready().write("a.json", BAD);
    sandbox
        .fire(
            "UserPromptSubmit",
            &json!({"prompt": sandbox.stop().rejects(&[]).to_agent()}),
        )
        .is_silent();
    sandbox.write("a.json", "{{");
    sandbox.stop().rejects(&["fix 2 of 3"]);
}

#[test]
fn a_policy_lowered_in_the_turn_counts_only_from_the_next() {
    let sandbox = Sandbox::new();
    sandbox.ready().write("a.json", BAD);
    sandbox.hookd(&["profile", "minimal"]).exits(0);
    sandbox
        .stop()
        .rejects(&["a.json"])
        .tells_user(&["lowered", "`minimal`"]);
    sandbox.prompt();
    sandbox.stop().is_silent();
}

#[test]
fn a_checkpoint_holds_no_credential_file() {
    let sandbox = Sandbox::new();
    sandbox
        .file(".env.production", "PASSWORD=hunter2")
        .file("draft.txt", "a draft")
        .prompt()
        .is_silent();
    let holds = |text| {
        sandbox
            .run(
                crate::common::tools::system("grep"),
                &["-rq", text, &sandbox.env["HOOKD_HOME"]],
                "",
            )
            .code
            == 0
    };
    assert!(holds("a draft"));
    assert!(!holds("hunter2"));
}
