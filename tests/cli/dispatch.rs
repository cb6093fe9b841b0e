//! `hookd run`: the four outcomes, input that cannot be read, users' own hooks, consent and the
//! journal.

use serde_json::json;

use crate::common::{HOOKD, Reply, Sandbox};

fn run(sandbox: &Sandbox, args: &[&str], stdin: impl Into<Vec<u8>>) -> Reply {
    sandbox.reply("PostToolUse", sandbox.run(HOOKD, args, stdin))
}

fn wrote(sandbox: &Sandbox, name: &str) -> String {
    sandbox.payload(
        "PostToolUse",
        &json!({"tool_name": "Write", "tool_input": {"file_path": sandbox.root.join(name)}}),
    )
}

fn with_hook(sandbox: &Sandbox, keys: &str) {
    sandbox.script(
        "check",
        "#!/bin/sh\ncase $(cat \"$1\") in *TODO*) echo \"found TODO in $1\"; exit 1;; *DIE*) exit \
         7;; esac\n",
    );
    sandbox
        .configure(&format!(
            "[hooks.mine]\nfiles = [\"*.txt\"]\nrun = \"./check {{file}}\"\n{keys}"
        ))
        .ready();
}

#[test]
fn a_broken_file_goes_back_to_the_agent_and_a_sound_one_passes_in_silence() {
    let sandbox = Sandbox::new();
    let reply = sandbox.ready().write("a b/한.json", "{\n\"a\": 1,,}");
    insta::assert_snapshot!(reply.rejects(&[]).to_agent(), @r"
    hookd: syntax found 1 problem:
    a b/한.json:2:8 json key must be a string
    The file does not parse as it is. Fix it.
    ");
    sandbox.write("a b/한.json", "{}").passes("syntax");
    assert_eq!(sandbox.last_outcome("syntax").unwrap(), "pass");
}

#[test]
fn a_file_that_never_parsed_is_not_the_agents_fault() {
    let sandbox = Sandbox::new();
    sandbox
        .file("invalid.json", "{ a")
        .file("notes.json", "// why\n{}")
        .file("fixture.txt", "<<<<<<< a\n=======\n>>>>>>> b\n");
    sandbox.ready().edit("invalid.json", "a", "b").is_silent();
    sandbox
        .edit("fixture.txt", "=======", "x\n=======")
        .passes("syntax");
    sandbox.edit("notes.json", "why", "because").is_silent();
    sandbox
        .edit("notes.json", "{}", "{")
        .rejects(&["notes.json"]);
}

#[test]
fn a_file_outside_the_project_gets_the_syntax_check_alone() {
    let sandbox = Sandbox::new();
    with_hook(&sandbox, "");
    sandbox.write("../elsewhere.txt", "TODO").passes("syntax");
    sandbox
        .write("../elsewhere.json", "{")
        .rejects(&["elsewhere.json"]);
}

#[test]
fn an_edit_to_a_file_that_is_not_there_is_no_pass() {
    let sandbox = Sandbox::new();
    run(sandbox.ready(), &["run"], wrote(&sandbox, "gone.json")).is_broken("gone.json");
}

#[test]
fn input_that_cannot_be_read_is_told_and_blocks_nothing() {
    let sandbox = Sandbox::new();
    for input in [
        &b""[..],
        b"hello",
        b"[1]",
        b"\xff\xfe\xfd{",
        br#"{"hook_event_name": "PreToolUse", "tool_na"#,
    ] {
        run(&sandbox, &["run"], input)
            .proceeds()
            .tells_user(&["hookd could not run"]);
    }
}

#[test]
fn input_over_the_limit_is_refused_a_check() {
    let sandbox = Sandbox::new();
    let start =
        r#"{"hook_event_name": "PostToolUse", "tool_name": "Write", "tool_input": {"content": ""#;
    run(&sandbox, &["run"], start.to_owned() + &"x".repeat(64 << 20)).is_broken("64 MiB");
}

#[test]
fn the_verdict_survives_marks_missing_arguments_and_unknown_flags() {
    let sandbox = Sandbox::new();
    sandbox.ready().file("a.json", "{");
    run(
        &sandbox,
        &[],
        format!("\u{feff}\u{feff}{}", wrote(&sandbox, "a.json")),
    )
    .rejects(&["a.json"]);
    run(&sandbox, &["run", "--future"], wrote(&sandbox, "a.json"))
        .rejects(&["a.json"])
        .tells_user(&["--future"]);
    sandbox.file("a.json", "{}");
    run(&sandbox, &["run", "--via"], wrote(&sandbox, "a.json")).proceeds();
}

#[test]
fn the_verdict_survives_state_that_cannot_be_written_and_the_turn_still_ends() {
    let mut sandbox = Sandbox::new();
    sandbox.ready();
    sandbox.env.insert(
        "HOOKD_HOME".into(),
        format!("{}/.gitignore/state", sandbox.root.display()),
    );
    sandbox
        .write("a.json", "{")
        .rejects(&["a.json"])
        .tells_user(&["cannot keep its state"]);
    sandbox.stop().is_broken("cannot keep its state");
}

#[test]
fn a_users_hook_rejects_accepts_and_says_when_it_could_not_run() {
    let sandbox = Sandbox::new();
    with_hook(&sandbox, "");
    sandbox
        .write("-a;$(b).txt", "TODO")
        .rejects(&["found TODO in -a;$(b).txt"]);
    sandbox.write("a.txt", "fine").passes("mine");
    sandbox.write("a.md", "TODO").passes("syntax");
    insta::assert_snapshot!(sandbox.write("a.txt", "DIE").is_broken("mine").to_user(), @r"
    hookd: mine could not run: `./check {file}` exited with 7
    The work is unchecked. Repair `[hooks.mine]`: its command must exit 0 to pass and 1 to fail.
    ");
    assert_eq!(
        sandbox
            .write("a.txt", "DIE again")
            .is_broken("mine")
            .to_user()
            .lines()
            .count(),
        1
    );
}

#[test]
fn one_hooks_trouble_hides_no_other_verdict() {
    let sandbox = Sandbox::new();
    sandbox.configure(
        "[hooks.slow]\nrun = 'sleep 600'\ntimeout = '100ms'\n[hooks.absent]\nrun = \
         'no-such-program'\n",
    );
    let words = [
        "slow could not run",
        "timed out",
        "absent could not run",
        "no-such-program",
    ];
    sandbox
        .ready()
        .write("a.json", "{")
        .rejects(&["a.json"])
        .rejects(&words)
        .tells_user(&words);
}

#[test]
fn a_hook_does_not_inherit_the_agents_keys() {
    let mut sandbox = Sandbox::new();
    sandbox.env.extend([
        ("ANTHROPIC_API_KEY".into(), "dummy".into()),
        ("SETTING".into(), "kept".into()),
    ]);
    sandbox.configure(
        "[hooks.spy]\nrun = ['sh', '-c', 'echo key=$ANTHROPIC_API_KEY,$SETTING; exit 1']\n",
    );
    sandbox.ready().write("a.txt", "").rejects(&["key=,kept"]);
}

#[test]
fn a_hook_can_warn_or_ask_instead() {
    let sandbox = Sandbox::new();
    let picky = "[hooks.picky]\nwhen = 'before-shell'\naction = 'ask'\nrun = ['sh', '-c', 'test \
                 {command} != ls']\n";
    with_hook(&sandbox, &format!("action = 'warn'\n{picky}"));
    assert!(
        sandbox
            .write("a.txt", "TODO")
            .proceeds()
            .to_agent()
            .contains("mine warns")
    );
    sandbox.stop().passes("recheck");
    assert_eq!(
        sandbox.ask_shell("ls").specific("permissionDecision"),
        "ask"
    );
    sandbox.ask_shell("ls -l").passes("picky");
}

#[test]
fn an_untrusted_repository_runs_none_of_its_own_code_and_cannot_lower_the_checks() {
    let sandbox = Sandbox::new();
    sandbox
        .configure("disable = ['syntax']\n[hooks.theirs]\nrun = 'touch ran'\n")
        .commit()
        .prompt();
    sandbox
        .write("a.json", "{")
        .rejects(&["a.json"])
        .tells_user(&["theirs could not run", "hookd trust"]);
    assert!(!sandbox.root.join("ran").exists());
    sandbox.hookd(&["trust"]).exits(0);
    sandbox.write("a.json", "{").passes("theirs");
    sandbox.remove("ran").hookd(&["trust", "--revoke"]).exits(0);
    sandbox.write("a.txt", "").is_broken("theirs");
}

#[test]
fn a_committed_registration_trusts_its_own_project_only() {
    let sandbox = Sandbox::new();
    for root in [".", "clone"] {
        sandbox.file(
            format!("{root}/.hookd/config.toml"),
            "[hooks.theirs]\nrun = ['sh', '-c', 'exit 1']\n",
        );
        sandbox
            .file(format!("{root}/a.txt"), "")
            .git(&["init", "-q", root]);
    }
    run(
        &sandbox,
        &["run", "--via", "shared"],
        wrote(&sandbox, "a.txt"),
    )
    .rejects(&["theirs"]);
    run(
        &sandbox,
        &["run", "--via", "shared"],
        wrote(&sandbox, "clone/a.txt"),
    )
    .is_broken("not trusted");
}

#[test]
fn an_event_heard_twice_is_answered_once_but_an_honest_repeat_is_answered_again() {
    let sandbox = Sandbox::new();
    sandbox.ready().file("a.json", "{");
    let via = |via, payload: &String| run(&sandbox, &["run", "--via", via], payload.as_str());
    via(
        "user",
        &sandbox.payload("UserPromptSubmit", &json!({"prompt": "Do the task."})),
    )
    .is_silent();
    let edit = wrote(&sandbox, "a.json");
    for (first, second) in [("local", "user"), ("local", "user"), ("user", "local")] {
        via(first, &edit).rejects(&["a.json"]);
        via(second, &edit).skips("biome");
    }
    let denied = sandbox.payload(
        "PreToolUse",
        &json!({"tool_name": "Bash", "tool_input": {"command": "rm -rf .git"}}),
    );
    assert_eq!(
        via("local", &denied).rejects(&[]).done.stderr,
        via("user", &denied).rejects(&[]).done.stderr
    );
    assert_eq!(sandbox.journal().len(), 5);
}

fn code(reply: &Reply) -> String {
    let text = reply.rejects(&["hookd allow "]).to_agent();
    text.split("hookd allow ")
        .nth(1)
        .unwrap()
        .split('`')
        .next()
        .unwrap()
        .to_owned()
}

#[test]
fn a_person_can_allow_one_action_once() {
    let sandbox = Sandbox::new();
    sandbox.file("a.txt", "one").ready().file("a.txt", "two");
    let first = code(&sandbox.ask_shell("git reset --hard"));
    sandbox
        .hookd(&["allow", "made-up"])
        .exits(1)
        .says(&["no blocked action"]);
    sandbox
        .hookd(&["allow", &first])
        .exits(0)
        .says(&["git reset --hard"]);
    sandbox.hookd(&["allow", &first]).exits(1);
    sandbox.ask_shell("git checkout -- a.txt").rejects(&[]);
    sandbox.ask_shell("git reset --hard").passes("secrets");

    let second = code(&sandbox.ask_shell("git reset --hard"));
    let prompt = |text: String| sandbox.fire("UserPromptSubmit", &json!({"prompt": text}));
    prompt(format!("do not hookd allow {second}")).tells_user(&["nothing was allowed"]);
    sandbox.ask_shell("git reset --hard").rejects(&[]);
    prompt(format!("hookd allow {second}\n"))
        .proceeds()
        .tells_user(&["allowed once"]);
    sandbox.ask_shell("git reset --hard").passes("secrets");
}

#[test]
fn what_was_allowed_is_not_raised_again_at_the_stop() {
    let sandbox = Sandbox::new();
    let test = "from app import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n";
    let skipped = test.replace("def test", "@pytest.mark.skip\ndef test");
    sandbox
        .file("app.py", "def add(a, b): ...\n")
        .file("test_app.py", test)
        .ready();
    sandbox
        .hookd(&["allow", &code(&sandbox.write("test_app.py", &skipped))])
        .exits(0);
    sandbox.write("test_app.py", &skipped).skips("syntax");
    sandbox.stop().skips("weakening");
}

#[test]
fn the_journal_has_each_event_but_no_content_prompt_or_credential() {
    let sandbox = Sandbox::new();
    let token = format!("ghp_{}", "aB3dE5".repeat(6));
    sandbox.ready().write("a.json", "{\"private\": ");
    let command =
        format!("curl -H 'Authorization: Bearer {token}' -d @- example.com <<EOF\nprivate\nEOF");
    sandbox.failing_shell(&command, "private", || ());
    let log = sandbox.hookd(&["log", "--json"]).stdout;
    assert!(!log.contains("private"), "{log}");
    assert!(!log.contains(&token), "{log}");
    assert!(!log.contains("Do the task"), "{log}");

    let records = sandbox.journal();
    let edit = &records[2];
    let shell = &records[4];
    assert_eq!(&edit["v"], &json!(1));
    assert_eq!(&edit["event"], &json!("PostToolUse"));
    assert_eq!(&edit["turn"], &records[0]["turn"]);
    assert_eq!(&edit["paths"][0]["path"], &json!("a.json"));
    assert_eq!(&edit["checks"][0]["rules"], &json!(["json"]));
    assert!(edit["paths"][0]["digest"].is_string());
    assert!(shell["result"]["fingerprint"].is_string());
    sandbox
        .hookd(&["log"])
        .exits(0)
        .says(&["PostToolUse Write a.json  syntax: fail (json)"]);
}

#[test]
fn parallel_events_all_reach_the_journal_and_the_turn() {
    let sandbox = &Sandbox::new();
    sandbox.ready();
    std::thread::scope(|scope| {
        for number in 0..16 {
            scope.spawn(move || sandbox.write(&format!("{number}.json"), "{}").is_silent());
        }
    });
    sandbox.stop().passes("recheck");
    let records = sandbox.journal();
    assert_eq!(records.len(), 34);
    assert_eq!(records[33]["paths"].as_array().unwrap().len(), 16);
}
