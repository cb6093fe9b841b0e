//! What is owed stays owed until a stop has judged it, whatever becomes of the turn or the session.

use std::fs;

use serde_json::json;

use crate::common::{self, Sandbox};

const BAD: &str = "{";

/// The agent has broken `a.json`, and no stop has come yet.
fn in_debt() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.file("a.json", "{}").ready().start_session();
    sandbox.write("a.json", BAD).rejects(&["a.json"]);
    sandbox
}

#[test]
fn a_resume_or_a_compaction_clears_no_debt() {
    for source in ["resume", "compact"] {
        let sandbox = in_debt();
        sandbox.fire("SessionStart", &json!({"source": source}));
        sandbox.prompt();
        sandbox.stop().rejects(&["a.json"]);
    }
}

#[test]
fn the_session_after_a_clear_takes_over_the_debts_and_the_files() {
    let mut sandbox = in_debt();
    sandbox.write("scratch.txt", "the agent's");
    sandbox.session = "session-2".into();
    sandbox.fire("SessionStart", &json!({"source": "clear"}));
    sandbox.prompt();
    let tidy = || sandbox.remove("scratch.txt");
    sandbox.shell("python3 tidy.py", tidy).is_silent();
    sandbox.stop().rejects(&["a.json"]);
}

#[test]
fn a_new_session_beside_a_live_one_takes_over_nothing() {
    let mut sandbox = in_debt();
    let first = std::mem::replace(&mut sandbox.session, "session-2".into());
    sandbox.start_session();
    sandbox.prompt();
    sandbox.write("b.json", "{}");
    sandbox.stop().passes("recheck");
    sandbox.session = first;
    sandbox.stop().rejects(&["a.json"]);
}

#[test]
fn what_a_background_command_writes_after_the_stop_is_owed() {
    let sandbox = Sandbox::new();
    sandbox.file("a.json", "{}").ready();
    let input = json!({"command": "python3 generate.py", "run_in_background": true});
    let call = json!({"tool_name": "Bash", "tool_input": input, "tool_use_id": "toolu_bg"});
    sandbox.fire("PreToolUse", &call).proceeds();
    sandbox.fire("PostToolUse", &common::finished(call));
    let running = json!([{"id": "b1", "type": "shell", "status": "running"}]);
    sandbox
        .fire("Stop", &json!({"background_tasks": running}))
        .proceeds();
    sandbox.file("a.json", BAD).prompt();
    sandbox
        .fire("Stop", &json!({"background_tasks": []}))
        .rejects(&["a.json"]);
}

#[test]
fn what_a_subagent_writes_after_the_main_agents_stop_is_owed() {
    let mut sandbox = Sandbox::new();
    sandbox.file("a.json", "{}").ready().stop().proceeds();
    sandbox.agent = Some("worker".into());
    sandbox.write("a.json", BAD);
    sandbox.stop().rejects(&["a.json"]);
    sandbox.stop().proceeds();
    sandbox.agent = None;
    sandbox.prompt();
    sandbox.stop().rejects(&["a.json"]);
}

#[test]
fn a_project_that_moves_keeps_its_journal_and_what_can_be_undone() {
    let mut sandbox = Sandbox::new();
    sandbox.ready().stop();
    sandbox.file("notes.txt", "the person's").prompt();
    sandbox.shell("python3 clean.py", || sandbox.remove("notes.txt"));
    sandbox.stop();
    let events = sandbox.journal().len();

    let new_place = sandbox.home.join("renamed");
    fs::rename(&sandbox.root, &new_place).unwrap();
    sandbox.root = new_place.clone();
    sandbox.cwd = new_place;
    assert_eq!(sandbox.journal().len(), events);
    sandbox.hookd(&["undo", "notes.txt"]).exits(0);
    assert_eq!(sandbox.read("notes.txt"), "the person's");
}

#[test]
fn a_history_that_is_lost_or_damaged_is_never_a_pass() {
    for damage in [None, Some(""), Some("{\"checkpoint\": 1")] {
        let sandbox = in_debt();
        let state = walkdir::WalkDir::new(&sandbox.env["HOOKD_HOME"]);
        let mut files = state.into_iter().map(Result::unwrap);
        let ledger = files.find(|it| it.file_name() == "ledger.json").unwrap();
        match damage {
            Some(text) => fs::write(ledger.path(), text).unwrap(),
            None => fs::remove_file(ledger.path()).unwrap(),
        }
        sandbox.stop().is_broken("history");
        sandbox.prompt();
        sandbox.write("b.json", BAD);
        sandbox.stop().rejects(&["b.json"]);
    }
}

#[test]
fn what_a_hook_could_not_check_is_tried_again_with_the_next_change() {
    let sandbox = Sandbox::new();
    sandbox.with_ruff().ready().remove(".venv");
    sandbox.write("new.py", "print(missing)\n");
    sandbox.write("taken_over.py", "print(missing)\n");
    sandbox.stop().is_broken("ruff");
    sandbox.with_ruff().file("taken_over.py", "print(other)\n");

    sandbox.prompt();
    sandbox.stop().is_silent();
    sandbox.prompt();
    sandbox.write("notes.txt", "more");
    let refusal = sandbox.stop().rejects(&["new.py"]).to_agent();
    assert!(!refusal.contains("taken_over.py"));
}

#[test]
fn a_change_that_takes_back_one_which_awaits_a_retry_is_judged() {
    let sandbox = Sandbox::new();
    let test = "def test_sum():\n    assert sum([1, 2]) == 3\n";
    let skipped = format!("@pytest.mark.skip\n{test}");
    sandbox.file("test_a.py", &skipped);
    sandbox.with_ruff().ready().remove(".venv");
    sandbox.write("test_a.py", test);
    sandbox.stop().is_broken("ruff");

    sandbox.prompt();
    sandbox.shell("./revert", || sandbox.file("test_a.py", &skipped));
    sandbox.stop().rejects(&["test.skipped"]);
}
