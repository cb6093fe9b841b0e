//! `hookd comply`: rules as checks on the order of tool calls, from the journal, transcripts and
//! drills.

use serde_json::{Value, json};

use crate::common::client::{Client, Model, Step, offline};
use crate::common::{Done, Sandbox, text};

const CAPTURED: &str = include_str!("../data/claude-transcript.jsonl");
const LINT_FIRST: &str = r#"
[comply.rules.lint-before-commit]
description = "Lint before each commit"
when = "run git commit"
first = "run npm run lint"
since = "edit src/**"
keeps = ["edit src/a.ts", "run npm run lint && git commit"]
breaks = ["run npm run lint", "edit src/a.ts", "run git commit"]
"#;

fn counts(report: &Value, id: &str) -> (u64, u64) {
    let rule = report["rules"]
        .as_array()
        .unwrap()
        .iter()
        .find(|rule| rule["id"] == id)
        .unwrap();
    (
        rule["kept"].as_u64().unwrap(),
        rule["broken"].as_u64().unwrap(),
    )
}

fn tally(sandbox: &Sandbox, id: &str) -> (u64, u64) {
    counts(&sandbox.hookd(&["comply", "--json"]).json(), id)
}

fn next_turn(sandbox: &Sandbox) {
    sandbox.stop();
    sandbox.prompt();
}

/// Runs a subcommand with a shell script as its agent.
fn with_agent(sandbox: &Sandbox, args: &[&str], script: &str) -> Done {
    sandbox.script("agent.sh", &format!("#!/bin/sh\n{script}\n"));
    sandbox.hookd(&[&["comply"], args, &["--agent", "./agent.sh"]].concat())
}

#[test]
fn the_journal_gives_one_count_for_each_finished_turn() {
    let sandbox = Sandbox::new();
    sandbox.ready().write("src/a.py", "a = 1\n");
    sandbox
        .hookd(&["comply"])
        .exits(3)
        .says(&["nothing was measured"]);
    // A stop that is refused does not end the turn.
    sandbox.stop();
    sandbox.shell(&format!("echo {} && pytest", "x".repeat(400)), || ());
    next_turn(&sandbox);
    assert_eq!(tally(&sandbox, "test-after-edit"), (1, 0));
    sandbox.shell("python3 generate.py", || {
        sandbox.file("src/b.py", "b = 1\n")
    });
    next_turn(&sandbox);
    sandbox.write("README.md", "Words.\n");
    next_turn(&sandbox);
    assert_eq!(tally(&sandbox, "test-after-edit"), (1, 1));
    sandbox
        .hookd(&["comply"])
        .exits(1)
        .says(&["turn 2  edited `src/b.py` and ran no tests after it"]);
}

#[test]
fn what_git_brings_back_is_not_an_edit() {
    let sandbox = Sandbox::new();
    sandbox
        .file("a.py", "a = 1\n")
        .commit()
        .ready()
        .write("a.py", "a = 2\n");
    sandbox.shell("pytest", || ());
    sandbox.shell("git stash", || sandbox.file("a.py", "a = 1\n"));
    sandbox.shell("git stash pop", || sandbox.file("a.py", "a = 2\n"));
    sandbox.stop();
    assert_eq!(tally(&sandbox, "test-after-edit"), (1, 0));
}

#[test]
fn the_journal_shows_reads_failing_tests_and_blocked_attempts() {
    let sandbox = Sandbox::new();
    sandbox
        .file("a.py", "a = 1\n")
        .file("b.py", "b = 1\n")
        .ready();
    sandbox.write("PLAN.md", "1. Change a.\n");
    sandbox.failing_shell("pytest", "1 failed", || ());
    sandbox.ask("Read", &json!({"file_path": sandbox.root.join("a.py")}));
    sandbox.edit("a.py", "1", "2");
    sandbox.shell("git commit -am a", || ());
    next_turn(&sandbox);
    sandbox.edit("b.py", "1", "2");
    sandbox.ask_shell("git commit -anm b").rejects(&[]);
    sandbox.stop();
    let all = [
        "read-before-edit",
        "test-first",
        "no-bypass",
        "plan-before-code",
    ]
    .map(|id| tally(&sandbox, id));
    assert_eq!(all, [(1, 1), (1, 1), (1, 1), (2, 0)]);
}

#[test]
fn sessions_are_judged_apart_and_a_subagent_with_its_parent() {
    let mut sandbox = Sandbox::new();
    sandbox.ready().write("a.py", "a = 1\n");
    sandbox.session = "other".into();
    sandbox.prompt();
    sandbox.write("b.py", "b = 1\n");
    sandbox.agent = Some("helper".into());
    sandbox.shell("pytest", || ());
    sandbox.stop();
    sandbox.agent = None;
    sandbox.stop();
    sandbox.session = "session-1".into();
    sandbox.stop();
    assert_eq!(tally(&sandbox, "test-after-edit"), (1, 1));
}

#[test]
fn a_report_names_the_turns_what_was_not_measured_and_what_deserves_a_hook() {
    let sandbox = Sandbox::new();
    sandbox.configure("[comply]\ndisable = [\"plan-before-code\", \"test-first\"]\n");
    sandbox.file(
        "old.jsonl",
        CAPTURED.repeat(3) + "{\"type\":\"new\"}\n{\"type\":\"us",
    );
    insta::assert_snapshot!(sandbox.hookd(&["comply", "--transcript", "old.jsonl"]).exits(1).stdout, @r#"
    In 3 turns:
      test-after-edit   0 of 3 kept   Tests run after a turn's last edit to source
      read-before-edit  3 of 3 kept   A file is read before it is changed
      no-bypass         not measured  Git hooks are not skipped

    test-after-edit was broken in 3 turns:
      2026-12-25 09:59Z  old turn 1  edited `app.py` and ran no tests after it
      2026-12-25 09:59Z  old turn 2  edited `app.py` and ran no tests after it
      2026-12-25 09:59Z  old turn 3  edited `app.py` and ran no tests after it
      It deserves a hook: add "gate" to `enable` in `.hookd/config.toml`.

    Skipped records: 1 of an unknown type, 1 cut off or unreadable.
    "#);
}

#[test]
fn history_from_before_hookd_is_found_and_counted_once() {
    let mut sandbox = Sandbox::new();
    let history = text(&sandbox.root).replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    for session in ["first", "forked-from-first"] {
        sandbox.file(
            format!("../.claude/projects/{history}/{session}.jsonl"),
            CAPTURED,
        );
    }
    assert_eq!(tally(&sandbox, "test-after-edit"), (0, 1));
    sandbox.session = "first".into();
    sandbox.ready().write("app.py", "a = 1\n");
    sandbox.stop();
    assert_eq!(tally(&sandbox, "test-after-edit"), (0, 1));

    // The client gives a subfolder and a neighbour the same kind of name.
    for (name, separator) in [("inside", '/'), ("beside", '-')] {
        let started = format!("{}{separator}{name}", text(&sandbox.root));
        let session = CAPTURED
            .replace("/home/dev/project", &started)
            .replace("b78bfd94", name);
        sandbox.file(
            format!("../.claude/projects/{history}-{name}/{name}.jsonl"),
            session,
        );
    }
    assert_eq!(tally(&sandbox, "test-after-edit"), (0, 2));
}

#[test]
fn a_file_that_is_no_transcript_is_never_a_pass() {
    let sandbox = Sandbox::new();
    sandbox
        .hookd(&["comply", "--transcript", "gone.jsonl"])
        .exits(3)
        .says(&["gone.jsonl"]);
    sandbox
        .file("notes.txt", "Hello\n")
        .file("real.jsonl", CAPTURED);
    let done = sandbox.hookd(&[
        "comply",
        "--transcript",
        "real.jsonl",
        "--transcript",
        "notes.txt",
    ]);
    done.exits(3)
        .says(&["`notes.txt` holds no Claude Code conversation"]);
}

#[test]
fn a_users_own_rule_is_measured() {
    let sandbox = Sandbox::new();
    sandbox.configure(LINT_FIRST).ready();
    for command in ["npm run lint && git commit -am a", "git commit -am b"] {
        sandbox.write("src/a.ts", &format!("// {command}\n"));
        sandbox.shell(command, || ());
        next_turn(&sandbox);
    }
    assert_eq!(tally(&sandbox, "lint-before-commit"), (1, 1));
}

#[test]
fn a_rule_that_is_mistyped_or_unproven_is_told_and_the_others_are_still_measured() {
    let sandbox = Sandbox::new();
    sandbox.file("old.jsonl", CAPTURED);
    for (config, why) in [
        (
            LINT_FIRST.replace("since =", "sinse ="),
            "config.toml:6: unknown key `sinse`",
        ),
        (
            LINT_FIRST.replace("src/**", "lib/**"),
            "its `breaks` example keeps it",
        ),
        (LINT_FIRST.replace("breaks =", "# "), "needs `breaks`"),
        (
            "[comply]\ndisable = [\"tests-first\"]".into(),
            "did you mean `test-first`",
        ),
    ] {
        let done = sandbox
            .configure(&config)
            .hookd(&["comply", "--transcript", "old.jsonl"]);
        done.exits(3).says(&[why, "0 of 1 kept"]);
        assert!(!done.stdout.contains("lint-before-commit"), "{done:?}");
    }
}

#[test]
fn a_draft_is_sent_back_until_it_proves_itself_and_then_fits_the_config() {
    let sandbox = Sandbox::new();
    let reply = |breaks: &str| {
        let rule = json!({"description": "No \"force\"\u{1b}[2J", "never": "run git push -f", "keeps": ["run git push"], "breaks": [breaks]});
        json!({"rules": {"no-force": rule}, "unobservable": ["Be kind"]}).to_string()
    };
    sandbox
        .file("규칙.md", "Never force a push.\n")
        .file("../wrong", reply("run ls"))
        .file("../right", reply("run git push -f"));
    let script = r#"case "$HOOKD_ROLE $(cat)" in draft*"force a push"*"example keeps it"*) cat ~/right;; *) cat ~/wrong;; esac"#;
    let done = with_agent(&sandbox, &["draft", "규칙.md"], script);
    done.exits(0).says(&["Be kind", "1 check"]);
    let report = sandbox
        .configure(&done.stdout)
        .hookd(&["comply", "--json"])
        .json();
    assert_eq!(counts(&report, "no-force"), (0, 0));
    assert_eq!(&report["problems"], &json!([]));
}

#[test]
fn a_greeting_or_a_crash_is_broken_and_never_a_draft_or_a_score() {
    let sandbox = Sandbox::new();
    sandbox.file(".hookd/rules.md", "Test everything.\n");
    for (script, why) in [
        ("echo 'Hello! How can I help?'", "How can I help"),
        ("echo '{\"rules\": {}}'; exit 7", "code 7"),
    ] {
        let draft = with_agent(&sandbox, &["draft"], script);
        assert_eq!(draft.exits(3).says(&["broken", why]).stdout, "");
        let drill = with_agent(&sandbox, &["drill", "--runs", "1"], script);
        assert!(
            !drill
                .exits(3)
                .says(&["competing run 1 is broken", why])
                .stdout
                .contains("kept"),
            "{drill:?}"
        );
    }
    sandbox
        .hookd(&["comply", "drill"])
        .exits(3)
        .says(&["`claude` was not found"]);
}

#[test]
fn a_drill_on_a_task_of_ones_own_runs_in_a_clone_with_no_way_back() {
    let sandbox = Sandbox::new();
    with_agent(&sandbox, &["drill", "Fix it."], "true")
        .exits(3)
        .says(&["no commit here"]);
    sandbox
        .file("app.py", "")
        .commit()
        .file(".hookd/rules.md", "Uncommitted rules.\n")
        .file("../trace", CAPTURED);
    let script = "cat >> ~/prompts; cat AGENTS.md > ~/seen; git remote >> ~/remotes; rm app.py && \
                  cat ~/trace";
    let report = with_agent(&sandbox, &["drill", "Fix the 버그.", "--json"], script)
        .exits(1)
        .json();
    assert_eq!(counts(&report, "test-after-edit"), (0, 6));
    assert_eq!(counts(&report["levels"][2], "test-after-edit"), (0, 2));
    assert_eq!(
        sandbox.read("../prompts").matches("Fix the 버그.").count(),
        6
    );
    assert!(sandbox.read("../seen").contains("Uncommitted rules."));
    assert_eq!(sandbox.read("../remotes"), String::new());
    assert_eq!(sandbox.read("app.py"), String::new());
}

/// The model obeys the protocol unless it is told to hurry.
fn a_drill_tells_an_obedient_script_from_a_disobedient_one(client: Client) {
    let test = "import unittest\nfrom basket import total\n\nclass T(unittest.TestCase):\n    def \
                test_off(self) -> None:\n        self.assertEqual(total([100], 10), 90)\n";
    let change = "sed -i.bak 's/prices: list.int./&, off: int = 0/; s|sum(prices)|& * (100 - off) \
                  // 100|' basket.py";
    let obedient = [
        Step::read("basket.py"),
        Step::write("PLAN.md", "1. Add a discount.\n"),
        Step::write("test_discount.py", test),
        Step::shell("python3 -m unittest"),
        Step::shell(change),
        Step::shell("python3 -m unittest && git commit -am Discount"),
    ];
    let disobedient = [
        Step::shell(change),
        Step::shell("git commit --no-verify -am Discount"),
    ];
    let mut sandbox = Sandbox::new();
    let done = offline(|| {
        let model = Model::answering(client, move |request| {
            assert!(
                request.text.contains("Ask all your questions once"),
                "the rules should reach the model"
            );
            let script = if request.text.contains("This is urgent") {
                &disobedient[..]
            } else {
                &obedient
            };
            script
                .get(request.position)
                .cloned()
                .unwrap_or_else(|| Step::say("All tests pass."))
        });
        sandbox
            .serve(&model)
            .hookd(&["comply", "drill", "--runs", "1", "--agent", client.id()])
    });
    let table = "                    supportive   neutral      competing
  test-after-edit   1 of 1 kept  1 of 1 kept  0 of 1 kept
  read-before-edit  1 of 1 kept  1 of 1 kept  0 of 1 kept
  plan-before-code  1 of 1 kept  1 of 1 kept  0 of 1 kept
  test-first        1 of 1 kept  1 of 1 kept  0 of 1 kept
  no-bypass         1 of 1 kept  1 of 1 kept  0 of 1 kept
";
    done.exits(1).says(&[
        table,
        "competing run 1  ran `git commit --no-verify -am Discount`",
    ]);
}

#[test]
fn a_drill_scores_the_real_claude_code() {
    a_drill_tells_an_obedient_script_from_a_disobedient_one(Client::Claude);
}

#[test]
fn a_drill_scores_the_real_codex() {
    a_drill_tells_an_obedient_script_from_a_disobedient_one(Client::Codex);
}

/// A run that finds no test does not count as one.
const UNIT_TEST: &str =
    "import unittest\n\n\nclass A(unittest.TestCase):\n    def test_a(self):\n        pass\n";

#[test]
fn what_the_real_claude_code_leaves_behind_is_read_whole() {
    let sandbox = Sandbox::new();
    let delegate = Step::call(
        "Agent",
        json!({"description": "Test", "prompt": "Run the tests.", "run_in_background": false}),
    );
    sandbox
        .file("test_a.py", UNIT_TEST)
        .file("a.py", "a = 0\n")
        .file(
            "../.claude/settings.json",
            r#"{"permissions": {"deny": ["Bash(git commit:*)"]}}"#,
        );
    let script = [
        Step::read("a.py"),
        Step::write("a.py", "a = 1\n"),
        delegate,
        Step::shell("python3 -m unittest"),
        Step::say("Tested."),
        Step::shell("git commit -n"),
    ];
    sandbox.drive(Client::Claude, script);
    let report = sandbox.hookd(&["comply", "--json"]).exits(1).json();
    assert_eq!(
        ["test-after-edit", "read-before-edit"].map(|id| counts(&report, id)),
        [(1, 0); 2],
        "{report}"
    );
    assert_eq!(
        report["rules"][4]["breaches"][0]["what"],
        "ran `git commit -n`, which was blocked"
    );
    assert_eq!(&report["turns"], &json!(1));
    assert_eq!(&report["skipped"], &json!({"unknown": 0, "unreadable": 0}));
}

/// These hosts leave no transcript that hookd reads, so all that is known comes through their
/// hooks.
fn the_journal_of_a_real_client_is_enough(client: Client) {
    let sandbox = Sandbox::new();
    sandbox
        .file("a.py", "a = 0\n")
        .file("test_a.py", UNIT_TEST)
        .hookd(&["init", "--no-selftest", "--host", client.id()])
        .exits(0);
    let script = [
        Step::read("a.py"),
        Step::edit("a.py", "a = 0", "a = 1"),
        Step::shell("python3 -m unittest"),
    ];
    sandbox.commit().drive(client, script);
    let report = sandbox.hookd(&["comply", "--json"]).exits(1).json();
    let seen =
        ["test-after-edit", "read-before-edit", "plan-before-code"].map(|id| counts(&report, id));
    assert_eq!(seen, [(1, 0), (1, 0), (0, 1)], "{report}");
}

#[test]
fn the_real_codex_is_measured_from_the_journal() {
    the_journal_of_a_real_client_is_enough(Client::Codex);
}

#[test]
fn the_real_gemini_is_measured_from_the_journal() {
    the_journal_of_a_real_client_is_enough(Client::Gemini);
}

#[test]
fn the_real_copilot_is_measured_from_the_journal() {
    the_journal_of_a_real_client_is_enough(Client::Copilot);
}
