//! A host kills a hook that outlasts its patience, and a person may at any moment.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::common::{self, Sandbox};

/// The kills are spread evenly over the time that the event takes.
const KILL_POINTS: u32 = 12;
const NOTES: &str = "the person's notes\n";

fn with_uncommitted_work() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.file("data.json", "{}").commit();
    for number in 0..40 {
        sandbox.file(format!("drafts/{number}.txt"), number.to_string());
    }
    sandbox.file("notes.txt", NOTES);
    sandbox
}

fn wreck(sandbox: &Sandbox) {
    sandbox.remove("notes.txt").file("data.json", "{");
}

fn assert_nothing_is_lost(sandbox: &Sandbox) {
    sandbox.stop().rejects(&["data.json"]);
    sandbox.hookd(&["undo", "notes.txt"]).exits(0);
    assert_eq!(sandbox.read("notes.txt"), NOTES);
}

/// Runs `scene` once to learn how long its event takes, and then with a kill at each point of that.
fn at_every_point(scene: impl Fn(Option<Duration>) -> Duration) {
    let whole = scene(None);
    for point in 0..KILL_POINTS {
        scene(Some(whole * point / KILL_POINTS));
    }
}

fn fire(
    sandbox: &Sandbox,
    event: &str,
    fields: &serde_json::Value,
    kill_after: Option<Duration>,
) -> Duration {
    let started = Instant::now();
    match kill_after {
        Some(after) => drop(sandbox.fire_and_kill(event, fields, after)),
        None => drop(sandbox.fire(event, fields)),
    }
    started.elapsed()
}

#[test]
fn a_prompt_that_is_killed_loses_nothing() {
    at_every_point(|kill_after| {
        let sandbox = with_uncommitted_work();
        let prompt = json!({"prompt": "Do the task."});
        let took = fire(&sandbox, "UserPromptSubmit", &prompt, kill_after);
        sandbox.shell("python3 clean.py", || wreck(&sandbox));
        assert_nothing_is_lost(&sandbox);
        took
    });
}

#[test]
fn a_checkpoint_after_a_command_that_is_killed_loses_nothing() {
    at_every_point(|kill_after| {
        let sandbox = with_uncommitted_work();
        sandbox.prompt();
        let call = common::finished(sandbox.begin("python3 clean.py"));
        wreck(&sandbox);
        let took = fire(&sandbox, "PostToolUse", &call, kill_after);
        assert_nothing_is_lost(&sandbox);
        took
    });
}

#[test]
fn a_stop_that_is_killed_clears_no_debt() {
    at_every_point(|kill_after| {
        let sandbox = with_uncommitted_work();
        sandbox.prompt();
        sandbox.shell("python3 clean.py", || wreck(&sandbox));
        let took = fire(&sandbox, "Stop", &json!({}), kill_after);
        sandbox.hookd(&["undo", "notes.txt"]).exits(0);
        assert_eq!(sandbox.read("notes.txt"), NOTES);
        sandbox.file("data.json", "[");
        sandbox.stop().rejects(&["data.json"]);
        took
    });
}
