//! The person's work stays theirs through what an agent does with it, so that its loss is never
//! silent.

use serde_json::json;

use crate::common::Sandbox;

const ENV: &str = "API_TOKEN=q7Lm2Xw9Rt4Zk8Bn5Vc1\n";

fn numbered(word: &str, count: usize) -> String {
    let lines = (0..count).map(|number| format!("{word}{number} = {word}\n"));
    lines.collect::<Vec<_>>().concat()
}

fn committed() -> String {
    numbered("old", 40)
}

fn with_changes() -> String {
    committed() + &numbered("mine", 8)
}

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.file("app.txt", committed()).commit();
    sandbox
}

#[test]
fn writing_over_all_of_their_lines_is_a_loss_and_reworking_them_is_none() {
    let sandbox = project();
    sandbox.file("app.txt", with_changes()).prompt();
    let reply = sandbox.write("app.txt", &(committed() + "new = 1\n"));
    reply.tells_user(&["threw away the changes in app.txt"]);
    sandbox.hookd(&["undo", "app.txt"]).exits(0);
    assert_eq!(sandbox.read("app.txt"), with_changes());

    for rewritten in [
        with_changes().replace(" = ", ": "),
        numbered("old", 30) + &numbered("mine", 8),
    ] {
        let sandbox = project();
        sandbox.file("app.txt", with_changes()).prompt();
        assert_eq!(sandbox.write("app.txt", &rewritten).to_user(), "");
    }
}

#[test]
fn their_lines_may_be_moved_to_another_file_or_replaced_by_name() {
    let mine = numbered("mine", 8);
    let sandbox = project();
    sandbox.file("app.txt", with_changes()).prompt();
    assert_eq!(sandbox.edit("app.txt", &mine, "done\n").to_user(), "");

    let sandbox = project();
    sandbox.file("app.txt", with_changes()).prompt();
    sandbox.write("other.txt", &mine);
    let reply = sandbox.write("app.txt", &(committed() + "see other\n"));
    assert_eq!(reply.to_user(), "");
}

#[test]
fn what_is_set_aside_and_put_back_is_still_theirs() {
    let sandbox = project();
    sandbox.file("app.txt", with_changes()).file(".env", ENV);
    sandbox.prompt();
    sandbox.shell("./park", || {
        sandbox.file("app.txt", committed()).remove(".env")
    });
    sandbox.shell("./unpark", || {
        sandbox.file("app.txt", with_changes()).file(".env", ENV)
    });
    let discard = sandbox.ask_shell("git checkout -- app.txt");
    discard.rejects(&["app.txt"]);
    sandbox.ask_shell("rm .env").rejects(&[".env"]);
}

#[test]
fn a_stash_that_comes_back_in_conflict_is_still_theirs() {
    let sandbox = project();
    sandbox.git(&["switch", "-qc", "upstream"]);
    sandbox.file("app.txt", committed() + "theirs\n").commit();
    sandbox.git(&["switch", "-q", "-"]);
    sandbox.file("app.txt", with_changes()).prompt();
    let git = |command: &str| {
        let words: Vec<&str> = command.split(' ').collect();
        sandbox.shell(&format!("git {command}"), || sandbox.run("git", &words, ""))
    };
    git("stash").proceeds();
    git("merge upstream").proceeds();
    git("stash pop").rejects(&["conflict-marker"]);
    let reply = git("checkout --ours app.txt");
    reply.tells_user(&["hookd undo app.txt"]);
    sandbox.hookd(&["undo", "app.txt"]).exits(0);
    assert!(sandbox.read("app.txt").contains("mine7"));
}

#[test]
fn the_agent_may_drop_its_commit_unless_their_work_went_into_it() {
    for has_notes in [false, true] {
        let sandbox = project();
        if has_notes {
            sandbox.file("notes.txt", "mine\n");
        }
        sandbox.prompt();
        sandbox.shell("git switch -c try", || {
            sandbox.git(&["switch", "-qc", "try"])
        });
        sandbox.write("idea.txt", "the agent's\n");
        sandbox.shell("git add -A && git commit -m wip", || sandbox.commit());
        let reset = sandbox.ask_shell("git reset --hard HEAD~1");
        sandbox.ask_shell("git reset HEAD~1").proceeds();
        let moving = "git switch -c other && git switch - && git reset --hard HEAD~1";
        sandbox.ask_shell(moving).proceeds();
        sandbox.shell("git switch -", || sandbox.git(&["switch", "-q", "-"]));
        let deletion = sandbox.ask_shell("git branch -D try");
        if has_notes {
            reset.rejects(&["git.reset-hard", "work in notes.txt,"]);
            deletion.rejects(&["git.branch-delete", "work in notes.txt,"]);
            sandbox.git(&["tag", "kept", "try"]);
            sandbox.ask_shell("git branch -D try").proceeds();
        } else {
            reset.proceeds();
            deletion.proceeds();
        }
    }
}

#[test]
fn a_credential_file_is_not_disposable_under_a_temporary_name() {
    let sandbox = project();
    sandbox.file(".env", ENV).prompt();
    sandbox.shell("mv .env .env.bak", || {
        sandbox.remove(".env").file(".env.bak", ENV)
    });
    sandbox.ask_shell("rm .env.bak").rejects(&[".env.bak"]);
    sandbox.hookd(&["undo"]).exits(1).says(&["only copy"]);
    assert_eq!(sandbox.read(".env.bak"), ENV);
    sandbox.shell("make clean", || sandbox.remove(".env.bak"));
    sandbox.hookd(&["undo", ".env.bak"]).exits(0);
    assert_eq!(sandbox.read(".env.bak"), ENV);
}

#[test]
fn a_background_command_is_suspected_of_a_loss_only_in_its_own_turn() {
    let sandbox = project();
    sandbox
        .file(".env", ENV)
        .file("notes.txt", "mine\n")
        .prompt();
    let input = json!({"command": "make distclean", "run_in_background": true});
    let call = json!({"tool_name": "Bash", "tool_use_id": "1", "tool_input": input});
    sandbox.fire("PreToolUse", &call).proceeds();
    sandbox.finish(call).proceeds();
    sandbox.remove(".env");
    let still_running = json!({"background_tasks": [{"id": "1", "status": "running"}]});
    let reply = sandbox.fire("Stop", &still_running);
    reply.tells_user(&["It, or you, deleted .env", "hookd undo .env"]);
    sandbox.hookd(&["undo", ".env"]).exits(0);
    assert_eq!(sandbox.read(".env"), ENV);

    assert_eq!(sandbox.remove("notes.txt").prompt().to_user(), "");
}
