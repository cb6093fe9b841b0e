//! Agents that stall, crash or meet a rate limit, and the limits on a run.

use serde_json::json;

use crate::common::Sandbox;
use crate::common::plans::wait_until;

/// A program named `codex` that prints `first` as Codex would, and on later calls does the task.
fn mock_codex(sandbox: &Sandbox, first: &serde_json::Value) {
    let said = json!({"type": "item.completed", "item": {"type": "agent_message", "text": "done"}});
    let completed =
        json!({"type": "turn.completed", "usage": {"input_tokens": 900, "output_tokens": 100}});
    let script = format!(
        "#!/bin/sh\nif mkdir ~/called 2>/dev/null; then echo '{first}'; exit 1; fi\necho done > \
         $HOOKD_TASK.txt; echo '{said}'; echo '{completed}'\n"
    );
    sandbox.script(sandbox.bin.join("codex"), &script);
}

fn rate_limit(wait: &str) -> serde_json::Value {
    let message = format!("Rate limit reached. Please try again in {wait}.");
    json!({"type": "turn.failed", "error": {"message": message}})
}

#[test]
fn a_stalled_agent_is_ended_and_after_a_second_stall_a_person_is_asked() {
    let sandbox = Sandbox::planned(&[("a", "")], "stall = '3s'");
    sandbox
        .crew("implement*) sleep 3600;;")
        .run_loop()
        .exits(1)
        .says(&["QUESTION: a failed again (stall)"]);
    assert_eq!(
        sandbox.alerts(),
        ["stall a", "stall a", "question a", "stopped"]
    );
    sandbox.wait_until_nothing_runs();
}

#[test]
fn an_agent_that_always_crashes_is_not_given_the_whole_plan() {
    let sandbox = Sandbox::planned(&["a", "b", "c", "d"].map(|id| (id, "")), "jobs = 1");
    sandbox
        .crew("implement*) finish; echo out of luck >&2; exit 9;;")
        .run_loop()
        .exits(1)
        .says(&["out of luck"]);
    assert_eq!(
        sandbox.standings(),
        "a waiting, b waiting, c waiting, d pending"
    );
}

#[test]
fn a_rate_limit_is_waited_out_at_no_cost_to_the_task() {
    let sandbox = Sandbox::planned(&[("a", "")], "agent = 'codex'\nreviewers = 0");
    mock_codex(&sandbox, &rate_limit("1s"));
    let done = sandbox.run_loop();
    done.exits(0)
        .says(&["a met a rate limit, so agents wait for 1s", "1.0k tokens"]);
    assert!(!done.stdout.contains("attempt 2"), "{}", done.stdout);
    assert_eq!(sandbox.alerts()[0], "rate-limit a");
}

#[test]
fn the_board_shows_a_rate_limit() {
    let sandbox = Sandbox::planned(&[("a", "")], "agent = 'codex'\nreviewers = 0");
    mock_codex(&sandbox, &rate_limit("2h"));
    let _driver = sandbox.start_loop();
    wait_until("it shows", || {
        sandbox
            .hookd(&["loop", "status"])
            .stdout
            .contains("RATE LIMIT")
    });
    assert_eq!(sandbox.standings(), "a running");
}

#[test]
fn the_token_limit_stops_the_run_and_the_next_goes_on() {
    let sandbox = Sandbox::planned(
        &[("a", ""), ("b", "needs: [a]")],
        "agent = 'codex'\nreviewers = 0\nmax-tokens = 1000",
    );
    mock_codex(&sandbox, &json!({}));
    sandbox
        .file("../called", "")
        .run_loop()
        .exits(1)
        .says(&["the limit of 1000 tokens was reached"]);
    assert!(!sandbox.merged().contains(&"b".into()));
    sandbox
        .configure_loop("agent = 'codex'\nreviewers = 0")
        .run_loop()
        .exits(0);
    sandbox.hookd(&["loop", "status"]).says(&["in all"]);
}

#[test]
fn the_time_limit_ends_the_agents_and_is_no_failure_of_theirs() {
    let sandbox = Sandbox::planned(&[("a", "")], "max-time = '3s'");
    sandbox
        .crew("implement*) sleep 3600;;")
        .run_loop()
        .exits(1)
        .says(&["the time limit of 3s was reached"]);
    sandbox.wait_until_nothing_runs();
    assert_eq!(sandbox.standings(), "a pending");
    sandbox.crew("").configure_loop("").run_loop().exits(0);
}

#[test]
fn a_codex_that_was_ended_is_not_taken_to_be_free() {
    let sandbox = Sandbox::planned(
        &[("a", "")],
        "agent = 'codex'\nreviewers = 0\ntimeout = '2s'",
    );
    sandbox.script(sandbox.bin.join("codex"), "#!/bin/sh\nsleep 3600\n");
    sandbox
        .run_loop()
        .exits(1)
        .says(&["its tokens and cost are unknown"]);
}
