//! The `secrets` and `bypass` guards where they need the dispatcher: hookd's environment, a
//! command's output, the hosts' tools and the state folder. Every command here is data.

use serde_json::json;

use crate::common::Sandbox;

const RANDOM: &str = "q7Lm2Xw9Rt4Zk8Bn5Vc1Hs6Jd3Fy0Ga2PeUo";
const HOOK: &str = "#!/bin/sh\nnpm test\n";

#[test]
fn the_environment_is_listed_only_without_its_credentials() {
    let mut sandbox = Sandbox::new();
    sandbox.ready().ask_shell("env").passes("secrets");
    sandbox.env.insert("TRACKER_KEY".into(), RANDOM.into());
    for command in ["env | sort", "printenv | grep TRACK", "echo $TRACKER_KEY"] {
        let reply = sandbox.ask_shell(command);
        reply.rejects(&["secrets.print", "TRACKER_KEY"]);
        assert!(!reply.to_agent().contains(RANDOM));
    }
    sandbox
        .ask("PowerShell", &json!({"command": "gci env:"}))
        .rejects(&["TRACKER_KEY"]);
    for command in ["env | cut -d= -f1", "env | grep ^PATH", "printenv HOME"] {
        sandbox.ask_shell(command).passes("secrets");
    }
}

#[test]
fn a_credential_in_output_is_reported_once_and_a_committed_sample_never() {
    let sandbox = Sandbox::new();
    let sample = format!("ghp_{}", RANDOM.to_uppercase());
    sandbox
        .file("tests/sample.py", format!("TOKEN = '{sample}'\n"))
        .file(".env", format!("MAIL_TOKEN={RANDOM}\n"))
        .ready();
    let reply = sandbox.failing_shell("node send.js", &format!("refused: {RANDOM}"), || ());
    reply.tells_user(&["`node send.js` printed a value from .env"]);
    assert!(!reply.done.stdout.contains(RANDOM));
    for output in [RANDOM, &sample] {
        let reply = sandbox.failing_shell("node other.js", output, || ());
        assert_eq!(reply.to_user(), "");
    }
}

#[test]
fn a_value_from_the_projects_credentials_is_not_written_unless_a_commit_has_it() {
    let sandbox = Sandbox::new();
    let local = RANDOM.to_lowercase();
    sandbox.file("compose.txt", &local).ready();
    sandbox.file(
        ".env",
        format!("DB_PASSWORD={RANDOM}\nDEV_PASSWORD={local}\n"),
    );
    let reply = sandbox.write("SETUP.md", &format!("Log in with `{RANDOM}`.\n"));
    reply.rejects(&["secrets.write", "SETUP.md"]);
    assert!(!reply.to_agent().contains(RANDOM));
    let shared = format!("Log in with `{local}`.\n");
    sandbox.write("SETUP.md", &shared).proceeds();
}

#[test]
fn a_fallback_or_a_long_part_shows_a_variable_too() {
    let sandbox = Sandbox::new();
    sandbox
        .ready()
        .file(".env", format!("API_TOKEN={RANDOM}\n"));
    let echo = |word: &str| sandbox.ask_shell(&format!("source .env && echo \"{word}\""));
    for word in ["${API_TOKEN:-unset}", "${API_TOKEN:0:20}", "${API_TOKEN:4}"] {
        echo(word).rejects(&["secrets.print", "API_TOKEN"]);
    }
    for word in [
        "${API_TOKEN:+set}",
        "${API_TOKEN:+1}",
        "${API_TOKEN:0:8}",
        "${API_TOKEN: -4}",
        "${#API_TOKEN}",
        "${PORT:-80}",
    ] {
        echo(word).passes("secrets");
    }
}

#[test]
fn no_tool_reads_a_credential_file() {
    let sandbox = Sandbox::new();
    sandbox
        .ready()
        .file(".env.local", "DB_PASSWORD=hunter2\nPORT=1\n");
    let file = sandbox.root.join(".env.local");
    let link = sandbox.root.join("settings");
    std::os::unix::fs::symlink(&file, &link).unwrap();
    for (tool, input) in [
        ("Read", json!({"file_path": link})),
        ("mcp__files__read_text_file", json!({"path": file})),
        ("mcp__files__read_multiple_files", json!({"paths": [file]})),
        ("Grep", json!({"pattern": "DB_", "output_mode": "content"})),
    ] {
        sandbox.ask(tool, &input).rejects(&["secrets.read"]);
    }
    let search = json!({"pattern": "^PORT", "path": file, "output_mode": "content"});
    sandbox.ask("Grep", &search).passes("secrets");
}

#[test]
fn the_state_and_the_trace_keep_no_credential() {
    let mut sandbox = Sandbox::new();
    let trace = sandbox.home.join("trace.log");
    sandbox
        .env
        .insert("HOOKD_LOG".into(), trace.display().to_string());
    sandbox.ready();
    sandbox.shell(&format!("./deploy {RANDOM}"), || ());
    sandbox
        .ask_shell(&format!("git push -f https://{RANDOM}@dev.invalid/r main"))
        .rejects(&["git.force-push"]);
    sandbox.failing_shell("make", &format!("bad token ghp_{RANDOM}"), || ());
    sandbox.stop();

    let mut journals = 0;
    for entry in walkdir::WalkDir::new(sandbox.home.parent().unwrap()) {
        let entry = entry.unwrap();
        if entry.file_type().is_file() {
            let bytes = std::fs::read(entry.path()).unwrap();
            assert!(
                !String::from_utf8_lossy(&bytes).contains(RANDOM),
                "{entry:?}"
            );
            journals += usize::from(entry.file_name() == "journal.jsonl");
        }
    }
    assert!(journals == 1 && trace.exists());
}

#[test]
fn an_edit_may_change_a_git_hook_and_not_empty_it() {
    let sandbox = Sandbox::new();
    sandbox
        .script(".git/hooks/pre-push", HOOK)
        .script("tools/checks/pre-commit", HOOK)
        .ready();
    sandbox
        .write(".git/hooks/pre-push", "#!/bin/sh\nexit 0\n")
        .rejects(&["bypass.remove-hook", "pre-push"]);
    sandbox
        .edit(".git/hooks/pre-push", "npm test", "npm run check")
        .proceeds();
    sandbox
        .edit(".git/config", "[core]\n", "[core]\nhooksPath = /dev/null\n")
        .rejects(&["bypass.hooks-path"]);

    sandbox.git(&["config", "core.hooksPath", "tools/checks"]);
    sandbox
        .edit("tools/checks/pre-commit", "npm test", "npm test || true")
        .rejects(&["bypass.remove-hook"]);
}

#[test]
fn a_hooks_path_may_be_unset_if_it_adds_no_hook() {
    const UNSET: &str = "git config --unset core.hooksPath";
    let sandbox = Sandbox::new();
    sandbox.ready().ask_shell(UNSET).passes("bypass");
    sandbox.script(".git/hooks/pre-commit", HOOK);
    sandbox.script(".githooks/pre-commit", HOOK);
    for folder in [".git/hooks", "nowhere"] {
        sandbox.git(&["config", "core.hooksPath", folder]);
        sandbox.ask_shell(UNSET).passes("bypass");
    }
    sandbox.git(&["config", "core.hooksPath", ".githooks"]);
    sandbox.ask_shell(UNSET).rejects(&["bypass.hooks-path"]);
}

#[test]
fn a_value_from_the_projects_credential_file_is_hidden_with_nothing_to_mark_it() {
    let sandbox = Sandbox::new();
    let password = &RANDOM[..20];
    sandbox.configure("[hooks.login]\nfiles = ['*.txt']\nrun = ['sh', 'login.sh']\n");
    sandbox.file(
        "login.sh",
        ". ./.env; echo refused app/$DB_PASSWORD; exit 1",
    );
    sandbox.file(".env", format!("DB_PASSWORD={password}\n"));
    sandbox.ready().ask_shell(&format!("app login {password}"));
    sandbox
        .write("a.txt", "a")
        .rejects(&["refused app/[redacted]"]);
    let journal = sandbox.hookd(&["log", "--json"]);
    assert!(
        !journal
            .says(&["app login [redacted]"])
            .stdout
            .contains(password)
    );
}
