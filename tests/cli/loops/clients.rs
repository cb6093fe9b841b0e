//! Whole plans under the real agent clients, with a scripted model.

use std::collections::BTreeMap;

use crate::common::Sandbox;
use crate::common::client::{Client, Model, Request, Step, offline};
use crate::common::plans::{PASS, wait_until};

/// A hook that only the branch's config knows: it shows whose policy the agents work under.
const HOOK: &str = "[hooks.no-draft]\nwhen = 'after-edit'\nfiles = ['*.txt']\nrun = ['sh', \
                    'no-draft.sh', '{file}']";
const NO_DRAFT: &str =
    "[ \"$(cat \"$1\")\" != draft ] || { echo DRAFT-FOUND by $HOOKD_ROLE; exit 1; }\n";

fn planned(client: Client, tasks: &[(&str, &str)], config: &str) -> Sandbox {
    let sandbox = Sandbox::planned(
        tasks,
        &format!("agent = '{}'\n{config}\n{HOOK}", client.id()),
    );
    sandbox
        .file("no-draft.sh", NO_DRAFT)
        .file("list", "start\n")
        .commit();
    sandbox
}

/// Passes every review. `script` gives an implementer's steps from its task and the number of its
/// attempt.
fn model(client: Client, script: impl Fn(&str, usize) -> Vec<Step> + Send + 'static) -> Model {
    let mut attempts = BTreeMap::<String, usize>::new();
    Model::answering(client, move |request| {
        if is_review(request) {
            return Step::say(PASS);
        }
        let task = request
            .text
            .split("# Task ")
            .nth(1)
            .and_then(|rest| rest.split(':').next())
            .unwrap();
        let attempt = attempts.entry(task.into()).or_default();
        *attempt += usize::from(request.position == 0);
        script(task, *attempt)
            .into_iter()
            .nth(request.position)
            .unwrap_or_else(|| Step::say("ACCOUNT: it all works"))
    })
}

fn is_review(request: &Request) -> bool {
    request.text.contains("You are an independent reviewer")
}

fn finish(task: &str) -> Step {
    Step::shell(&format!("echo done > {task}.txt"))
}

/// Writes what the project's hook rejects, and then what it accepts.
fn draft_then_finish(task: &str) -> Vec<Step> {
    let file = format!("{task}.txt");
    vec![
        Step::write(&file, "draft\n"),
        Step::edit(&file, "draft", "done"),
    ]
}

#[track_caller]
fn was_told(requests: &[Request], words: &str) {
    assert!(
        requests.iter().any(|request| request.news.contains(words)),
        "the model was never told {words:?}"
    );
}

#[test]
fn claude_runs_two_phases_through_a_failure_a_conflict_and_a_question() {
    let tasks = [
        ("a", ""),
        ("b", ""),
        ("c", "files: [c.txt, list]"),
        ("d", "phase: 2"),
        ("e", "phase: 2\nneeds: [d]"),
    ];
    let mut sandbox = planned(Client::Claude, &tasks, "reviewers = 1");
    let hold = "touch ~/c.held; until [ -e ~/c.released ]; do sleep 0.1; done";
    let requests = offline(|| {
        let model = model(Client::Claude, move |task, attempt| match (task, attempt) {
            ("a", _) => draft_then_finish(task),
            ("b", 1) => vec![Step::write("b.txt", "wrong\n")],
            ("c", 1) => vec![
                finish(task),
                Step::shell("echo agent >> list"),
                Step::shell(hold),
            ],
            ("c", _) => vec![
                Step::read("list"),
                Step::write("list", "start\nperson\nagent\n"),
            ],
            ("d", 1) => vec![Step::say("QUESTION: Which zone?")],
            _ => vec![finish(task)],
        });
        let driver = sandbox.serve(&model).start_loop();
        // The person commits while c is at work, and at a moment when the loop is not moving the
        // branch.
        sandbox.wait_for_hold("c");
        wait_until("a and b are merged", || sandbox.merged() == ["a", "b"]);
        sandbox
            .file("list", "start\nperson\n")
            .git(&["commit", "-qm", "Extend the list", "list"]);
        sandbox.release("c");
        assert_eq!(driver.wait(), Some(1), "{}", sandbox.read("plan/LOG.md"));
        assert_eq!(
            sandbox.standings(),
            "a done, b done, c done, d waiting, e pending"
        );
        sandbox
            .hookd(&["loop", "answer", "d", "continue UTC"])
            .exits(0);
        sandbox
            .run_loop()
            .exits(0)
            .says(&["5 of 5 tasks merged into main", "tokens ($"]);
        model.requests()
    });
    assert_eq!(sandbox.merged(), ["a", "b", "c", "d", "e"]);
    assert_eq!(sandbox.read("list"), "start\nperson\nagent\n");
    for words in [
        "DRAFT-FOUND by implement",
        "b is unfinished",
        "it conflicts with `main` in list",
        "<<<<<<<",
        "The answer: UTC",
    ] {
        was_told(&requests, words);
    }
    assert!(
        requests
            .iter()
            .filter(|request| is_review(request))
            .all(|request| !request.text.contains("ACCOUNT"))
    );
    sandbox.wait_until_nothing_runs();
}

#[test]
fn codex_runs_a_task_through_a_question_a_failure_and_a_conflict() {
    let mut sandbox = planned(
        Client::Codex,
        &[("a", "files: [a.txt, list]")],
        "reviewers = 1",
    );
    let requests = offline(|| {
        let model = model(Client::Codex, move |task, attempt| match attempt {
            1 => vec![Step::say("QUESTION: Which zone?")],
            2 => vec![Step::shell("echo agent >> list")],
            3 => draft_then_finish(task),
            _ => vec![
                Step::shell("cat list"),
                Step::shell("printf 'start\\nperson\\nagent\\n' > list"),
            ],
        });
        sandbox
            .serve(&model)
            .run_loop()
            .exits(1)
            .says(&["QUESTION: a Which zone?"]);
        sandbox
            .hookd(&["loop", "answer", "a", "continue UTC"])
            .exits(0);
        // One reviewer is the script, so that the person can commit between the review and the
        // merge.
        let reviewer = format!(
            "review-with = [['sh', '{}/agent.sh'], 'codex']",
            sandbox.home.display()
        );
        sandbox
            .configure_loop(&format!("agent = 'codex'\n{reviewer}\n{HOOK}"))
            .crew("'review a 1') hold; pass;;");
        let driver = sandbox.start_loop();
        sandbox.wait_for_hold("a");
        sandbox
            .file("list", "start\nperson\n")
            .git(&["commit", "-qm", "Extend the list", "list"]);
        sandbox.release("a");
        assert_eq!(driver.wait(), Some(0), "{}", sandbox.read("plan/LOG.md"));
        model.requests()
    });
    assert_eq!(sandbox.read("a.txt"), "done\n");
    assert_eq!(sandbox.read("list"), "start\nperson\nagent\n");
    for words in [
        "The answer: UTC",
        "a is unfinished",
        "DRAFT-FOUND by implement",
        "<<<<<<<",
        "independent reviewer",
    ] {
        was_told(&requests, words);
    }
    sandbox.wait_until_nothing_runs();
}

#[test]
fn the_cost_limit_stops_claude() {
    let mut sandbox = planned(Client::Claude, &[("a", "")], "max-cost = 0.000001");
    offline(|| {
        let model = model(Client::Claude, |task, _| vec![finish(task); 20]);
        sandbox
            .serve(&model)
            .run_loop()
            .exits(1)
            .says(&["the cost limit"]);
        assert!(model.requests().len() < 20);
    });
    assert_eq!(sandbox.standings(), "a pending");
}

fn in_the_background(command: &str) -> Step {
    Step::call(
        "Bash",
        serde_json::json!({"command": command, "run_in_background": true}),
    )
}

#[test]
fn a_server_left_running_is_no_stall_and_a_question_outlasts_a_commands_end() {
    let mut sandbox = planned(
        Client::Claude,
        &[("a", ""), ("b", "")],
        "reviewers = 0\nstall = '1m'",
    );
    offline(|| {
        let model = model(Client::Claude, |task, _| match task {
            "a" => vec![finish(task), in_the_background("sleep 3600")],
            _ => vec![
                in_the_background("sleep 1"),
                Step::say("QUESTION: Which currency?"),
            ],
        });
        sandbox
            .serve(&model)
            .run_loop()
            .exits(1)
            .says(&["QUESTION: b Which currency?"]);
    });
    assert_eq!(
        sandbox
            .alerts()
            .iter()
            .find(|alert| alert.starts_with("stall")),
        None
    );
    assert_eq!(sandbox.standings(), "a done, b waiting");
    sandbox.wait_until_nothing_runs();
}

#[test]
fn an_agent_that_is_ended_has_its_cost_counted_or_said_to_be_unknown() {
    let mut sandbox = planned(Client::Claude, &[("a", "")], "reviewers = 0");
    offline(|| {
        let model = model(Client::Claude, |_, _| {
            vec![Step::shell("touch ~/a.held; sleep 3600")]
        });
        let driver = sandbox.serve(&model).start_loop();
        sandbox.wait_for_hold("a");
        driver.interrupt();
    });
    sandbox.hookd(&["loop", "status"]).says(&["tokens ($"]);

    let usage = serde_json::json!({"input_tokens": 900});
    let message = serde_json::json!({"type": "assistant", "message": {"id": "a", "usage": usage}});
    sandbox.script(
        sandbox.bin.join("claude"),
        &format!("#!/bin/sh\necho '{message}'\nexit 1\n"),
    );
    sandbox.run_loop().says(&[
        "the cost of 900 tokens is unknown",
        "1.8k tokens (cost unknown)",
    ]);
}
