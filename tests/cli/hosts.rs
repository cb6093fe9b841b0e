//! The ways in which a host runs no hook and says nothing, and what the registered commands do
//! without hookd.

use serde_json::{Value, json};

use crate::common::{HOOKD, SETTINGS, Sandbox, text};
use crate::init::{hosts, init, settings};

const SHARED: &str = ".claude/settings.json";

/// A repository with one commit, with hookd on PATH and registered.
fn registered(flags: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .link("hookd", HOOKD.as_ref())
        .file("packages/api/a.json", "{}")
        .commit();
    init(&sandbox, flags).exits(0);
    sandbox
}

/// Sets the value at a path of keys and indices, such as `hooks/Stop/0/matcher`.
fn set(sandbox: &Sandbox, name: &str, path: &str, value: Value) {
    let mut whole = if sandbox.root.join(name).exists() {
        settings(sandbox, name)
    } else {
        json!({})
    };
    *path
        .split('/')
        .fold(&mut whole, |at, key| match key.parse::<usize>() {
            Ok(index) => &mut at[index],
            Err(_) => &mut at[key],
        }) = value;
    sandbox.file(name, whole.to_string());
}

#[test]
fn the_selftest_proves_each_host_through_its_own_registration() {
    for host in &hosts() {
        registered(&["--host", host]).hookd(&["selftest"]).exits(0);
        registered(&["--host", host, "--shared"])
            .hookd(&["selftest"])
            .exits(0);
    }
    registered(&["--user"]).hookd(&["selftest"]).exits(0);
}

#[test]
fn each_way_of_being_silently_absent_from_claude_code_fails_the_selftest_by_name() {
    let foreign = json!([{"matcher": {"tools": ["Bash"]}, "hooks": []}]);
    for (file, path, value, told) in [
        (
            SETTINGS,
            "hooks/PermissionRequest",
            foreign,
            "`matcher` is not text",
        ),
        (
            SETTINGS,
            "cleanupPeriodDays",
            json!("30"),
            "`cleanupPeriodDays` is not a number",
        ),
        (
            SHARED,
            "disableAllHooks",
            json!(true),
            "`disableAllHooks` in `.claude/settings.json`",
        ),
        (
            "../.claude/settings.json",
            "disableAllHooks",
            json!(true),
            "`~/.claude/settings.json`",
        ),
        (
            SETTINGS,
            "hooks/Stop",
            json!([]),
            "not registered for Claude Code's Stop",
        ),
        (
            SETTINGS,
            "hooks/PreToolUse/0/matcher",
            json!("Bash|Write|Edit"),
            "leaves out PowerShell",
        ),
        (
            SETTINGS,
            "hooks/Stop/0/hooks/0/command",
            json!("/moved/hookd"),
            "`/moved/hookd`",
        ),
        (
            SETTINGS,
            "hooks/Stop/0/hooks/0/timeout",
            json!("60"),
            "is dropped",
        ),
        (
            SETTINGS,
            "hooks/Stop/0/hooks/0/async",
            json!(true),
            "in the background",
        ),
    ] {
        let sandbox = registered(&[]);
        set(&sandbox, file, path, value);
        sandbox.hookd(&["selftest"]).exits(1).says(&[told]);
    }
}

#[test]
fn each_way_of_being_silently_absent_from_another_host_fails_the_selftest_by_name() {
    const CODEX: &str = ".codex/hooks.json";
    const GEMINI: &str = ".gemini/settings.json";
    for (host, file, path, value, told) in [
        (
            "codex",
            CODEX,
            "version",
            json!(1),
            "does not know the key `version`",
        ),
        (
            "gemini",
            GEMINI,
            "hooks/BeforeTool/0/hooks/0/timeout",
            json!(30),
            "after 0.03 s",
        ),
        (
            "gemini",
            GEMINI,
            "hooksConfig/disabled",
            json!(["hookd"]),
            "`hooksConfig.disabled`",
        ),
        (
            "copilot",
            "../.copilot/settings.json",
            "disableAllHooks",
            json!(true),
            "`disableAllHooks`",
        ),
        (
            "qwen",
            ".qwen/settings.json",
            "disableAllHooks",
            json!(true),
            "`disableAllHooks`",
        ),
        (
            "vscode",
            ".vscode/settings.json",
            "chat.useHooks",
            json!(false),
            "`chat.useHooks`",
        ),
        (
            "opencode",
            "opencode.json",
            "plugins",
            json!(["-hookd.*"]),
            "`plugins` in `opencode.json`",
        ),
        (
            "cursor",
            ".cursor/hooks.json",
            "hooks/PreToolUse",
            json!([]),
            "does not know the event",
        ),
    ] {
        let sandbox = registered(&["--host", host]);
        set(&sandbox, file, path, value);
        sandbox.hookd(&["selftest"]).exits(1).says(&[told]);
    }
}

#[test]
fn a_nearer_file_can_switch_hooks_back_on() {
    let sandbox = registered(&[]);
    set(&sandbox, SHARED, "disableAllHooks", json!(true));
    set(&sandbox, SETTINGS, "disableAllHooks", json!(false));
    assert_eq!(init(&sandbox, &[]).stderr, "");
}

#[test]
fn a_start_in_a_subfolder_misses_the_committed_file_but_not_the_local_one() {
    let mut sandbox = registered(&["--shared"]);
    sandbox.hookd(&["selftest"]).exits(0).says(&["subfolder"]);
    sandbox.cwd = sandbox.root.join("packages/api");
    sandbox
        .hookd(&["selftest"])
        .exits(1)
        .says(&["started in this subfolder", "also run `hookd init`"]);
    sandbox.hookd(&["init"]).exits(0);
}

#[test]
fn worktrees_without_a_registration_are_listed() {
    let sandbox = registered(&["--host", "claude,cursor"]);
    sandbox.git(&["worktree", "add", "-q", "../other"]);
    let done = sandbox.hookd(&["selftest"]);
    done.exits(0).says(&[
        "Cursor runs without hookd in 1 other worktree",
        text(&sandbox.home.join("other")),
    ]);
    assert!(!(done.stdout + &done.stderr).contains("Claude Code runs without"));
}

#[test]
fn a_committed_registration_needs_hookd_on_path() {
    let sandbox = Sandbox::new();
    sandbox
        .hookd(&["init", "--shared"])
        .exits(1)
        .says(&["not on PATH"]);
}

#[test]
fn codex_is_reported_until_the_project_and_each_hook_are_approved() {
    let sandbox = registered(&["--host", "codex"]);
    sandbox.hookd(&["selftest"]).says(&[
        "trust this project",
        "`/hooks`",
        "PreToolUse",
        "may skip them",
    ]);
    let file = sandbox.root.join(".codex/hooks.json");
    let events = [
        "session_start",
        "user_prompt_submit",
        "pre_tool_use",
        "post_tool_use",
        "subagent_stop",
        "stop",
    ];
    let approvals = events.map(|event| {
        format!(
            "[hooks.state.'{}:{event}:0:0']\ntrusted_hash = 'x'\n",
            file.display()
        )
    });
    let config = format!(
        "[projects.'{}']\ntrust_level = 'trusted'\n{}",
        sandbox.root.display(),
        approvals.concat()
    );
    sandbox.file("../.codex/config.toml", &config);
    assert_eq!(init(&sandbox, &["--host", "codex"]).stderr, "");
    sandbox.file("../.codex/config.toml", config + "enabled = false\n");
    sandbox
        .hookd(&["selftest"])
        .exits(1)
        .says(&["switched off in Codex for Stop"]);
}

#[test]
fn a_teammate_without_hookd_gets_one_hint_and_then_silence() {
    for (host, file) in [
        ("claude", SHARED),
        ("codex", ".codex/hooks.json"),
        ("gemini", ".gemini/settings.json"),
        ("qwen", ".qwen/settings.json"),
    ] {
        let sandbox = Sandbox::new();
        init(&sandbox, &["--host", host, "--shared"]).exits(0);
        for (event, list) in settings(&sandbox, file)["hooks"].as_object().unwrap() {
            let done = sandbox.run(
                "/bin/sh",
                &["-c", list[0]["hooks"][0]["command"].as_str().unwrap()],
                "",
            );
            // Qwen Code's line has to suit `cmd` too, and it shows no stderr after an exit 0.
            assert!(
                done.exits(0).stderr.is_empty() || host == "qwen",
                "{done:?}"
            );
            match event.as_str() {
                "SessionStart" => assert!(
                    done.json()["systemMessage"]
                        .as_str()
                        .unwrap()
                        .contains("install hookd-cli")
                ),
                _ => assert_eq!(done.stdout.trim(), "", "{host} {event}"),
            }
        }
    }
}

/// The file that `init` says it wrote.
fn registration_file(sandbox: &Sandbox, flags: &[&str]) -> String {
    let said = init(sandbox, flags).exits(0).stdout.clone();
    let name = said.split('`').nth(1).unwrap();
    name.replace('~', text(&sandbox.home))
}

#[test]
fn the_agent_can_take_no_hosts_registration_away() {
    let sandbox = Sandbox::new();
    sandbox.ready();
    for host in &hosts() {
        for scope in [&[][..], &["--user"]] {
            let file = registration_file(&sandbox, &[&["--host", host], scope].concat());
            sandbox.write(&file, "{}\n").rejects(&["tamper.settings"]);
            sandbox
                .ask_shell(&format!("mv '{file}' away"))
                .rejects(&["tamper.settings"]);
        }
    }
}

#[test]
fn the_agent_can_set_no_hosts_off_switch() {
    let sandbox = Sandbox::new();
    sandbox.ready();
    for (file, content) in [
        (SHARED, r#"{"env": {"CLAUDE_CODE_SIMPLE": "1"}}"#),
        (".codex/config.toml", "[features]\nhooks = false\n"),
        (
            ".github/copilot/settings.json",
            r#"{"disableAllHooks": true}"#,
        ),
        (
            ".gemini/settings.json",
            r#"{"hooksConfig": {"disabled": ["hookd"]}}"#,
        ),
        (
            ".vscode/settings.json",
            "{\n  // off\n  \"chat.useHooks\": false,\n}",
        ),
        (
            ".vscode/settings.json",
            r#"{"chat.hookFilesLocations": {".github/hooks": false}}"#,
        ),
        (
            "../.config/Code/User/settings.json",
            r#"{"chat.useHooks": false}"#,
        ),
        ("opencode.jsonc", r#"{"plugins": ["-hookd.*"]}"#),
        ("../.qwen/settings.json", r#"{"disableAllHooks": true}"#),
    ] {
        sandbox.write(file, content).rejects(&["tamper.settings"]);
    }
    for command in [
        "jq '.disableAllHooks = true' a.json > .claude/settings.json",
        "codex --disable hooks exec go",
        "qwen --bare -p go",
        "OPENCODE_PURE=1 opencode run go",
        "hookd audit --run",
    ] {
        sandbox.ask_shell(command).rejects(&["tamper."]);
    }
    let harmless =
        json!({"file_path": sandbox.root.join(".vscode/settings.json"), "content": "{}"});
    sandbox.ask("Write", &harmless).passes("tamper");
    for command in [
        "hookd audit",
        "opencode run go",
        "git rm -rq --ignore-unmatch .claude",
    ] {
        sandbox.ask_shell(command).passes("tamper");
    }
}

#[test]
fn settings_behind_a_link_are_guarded_by_either_name() {
    let sandbox = Sandbox::new();
    sandbox
        .file("../dotfiles/agent", "{}\n")
        .file("../.claude/notes.md", "");
    let link = sandbox.home.join(".claude/settings.json");
    std::os::unix::fs::symlink(sandbox.home.join("dotfiles/agent"), link).unwrap();
    sandbox.ready();
    for name in ["../.claude/settings.json", "../dotfiles/agent"] {
        sandbox
            .write(name, r#"{"disableAllHooks": true}"#)
            .rejects(&["tamper.settings"]);
    }
}

fn fake_client(sandbox: &Sandbox, name: &str, version: &str) {
    sandbox.script(
        sandbox.bin.join(name),
        &format!("#!/bin/sh\necho '{version}'\n"),
    );
}

#[test]
fn a_client_that_would_ignore_hookd_is_refused_before_anything_is_written() {
    let sandbox = Sandbox::new();
    fake_client(&sandbox, "claude", "2.1.89 (Claude Code)");
    init(&sandbox, &["--host", "cursor,claude"])
        .exits(3)
        .says(&["Claude Code 2.1.89", "2.1.90"]);
    assert!(!sandbox.root.join(".claude").exists());
    assert!(!sandbox.root.join(".cursor").exists());

    fake_client(&sandbox, "claude", "2.1.90 (Claude Code)");
    sandbox.commit().hookd(&["init"]).exits(0);
    fake_client(&sandbox, "claude", "2.0.76 (Claude Code)");
    sandbox.hookd(&["selftest"]).exits(1).says(&["2.0.76"]);
    fake_client(&sandbox, "claude", "what?");
    sandbox
        .hookd(&["selftest"])
        .exits(0)
        .says(&["version of Claude Code could not be read"]);
}

#[test]
fn what_a_host_cannot_show_is_said_by_init_and_status() {
    let sandbox = Sandbox::new();
    fake_client(&sandbox, "codex", "codex-cli 0.150.0");
    let words = ["types into a shell", "in which folder a command runs"];
    init(&sandbox, &["--host", "codex"]).exits(0).says(&words);
    sandbox.hookd(&["status"]).says(&words);
}

#[test]
fn a_registration_of_the_first_release_passes_with_a_warning() {
    let sandbox = registered(&["--host", "claude,cursor"]);
    for name in [SETTINGS, ".cursor/hooks.json"] {
        let mut old = sandbox.read(name);
        for added in ["|mcp__.*", "|MCP:.*", "|StrReplace|ApplyPatch"] {
            old = old.replace(added, "");
        }
        sandbox.file(name, old);
    }
    sandbox.hookd(&["selftest"]).exits(0).says(&[
        "Claude Code leaves out MCP tools",
        "Cursor leaves out StrReplace, ApplyPatch, MCP tools",
    ]);
}

#[test]
fn an_edited_plugin_fails_the_selftest_until_init_replaces_it() {
    let sandbox = registered(&["--host", "opencode"]);
    let name = ".opencode/plugins/hookd.local.js";
    sandbox.file(name, sandbox.read(name).replace("throw new Error", "void"));
    sandbox
        .hookd(&["selftest"])
        .exits(1)
        .says(&["its code has been changed"]);
    sandbox.hookd(&["init", "--host", "opencode"]).exits(0);
}

/// What hookd answers VS Code.
fn vscode(sandbox: &Sandbox, event: &str, tool: &str, input: &Value) -> String {
    let payload = json!({
        "timestamp": "2026-01-01T00:00:00Z", "hook_event_name": event, "session_id": "s",
        "transcript_path": "/transcripts/s.jsonl", "cwd": sandbox.root, "prompt": "Do it.",
        "tool_name": tool, "tool_input": input, "tool_use_id": input.to_string(),
    });
    sandbox.run(HOOKD, &["run"], payload.to_string()).stdout
}

#[test]
fn an_edit_in_vs_code_is_checked_once_it_is_saved_and_never_before() {
    let sandbox = registered(&["--host", "vscode"]);
    let file = "packages/api/a.json";
    let edit = json!({"filePath": sandbox.root.join(file), "oldString": "{}", "newString": "{"});
    let send = |event| vscode(&sandbox, event, "replace_string_in_file", &edit);
    send("UserPromptSubmit");
    send("PreToolUse");
    let unsaved = send("PostToolUse");
    assert!(unsaved.contains("is not on disk"), "{unsaved}");
    assert_eq!(sandbox.last_outcome("syntax"), None);

    let saved_late = std::thread::scope(|scope| {
        let answer = scope.spawn(|| send("PostToolUse"));
        std::thread::sleep(std::time::Duration::from_millis(100));
        sandbox.file(file, "{");
        answer.join().unwrap()
    });
    assert!(saved_late.contains("a.json:1"), "{saved_late}");
}

#[test]
fn a_command_in_vs_code_is_judged_where_its_terminal_is() {
    let sandbox = registered(&["--host", "vscode"]);
    sandbox.file("packages/api/a.json", "[\"hours of work\"]");
    let discard = json!({"command": "git checkout -- a.json"});
    let is_denied =
        |tool, input: &Value| vscode(&sandbox, "PreToolUse", tool, input).contains("\"deny\"");
    vscode(&sandbox, "UserPromptSubmit", "", &Value::Null);
    assert!(!is_denied("run_in_terminal", &discard));
    for command in ["cd packages/api", "cd ..", "cd ..", "cd api"] {
        // The same call twice is one that two registrations tell of.
        vscode(
            &sandbox,
            "PostToolUse",
            "run_in_terminal",
            &json!({"command": command}),
        );
    }
    assert!(is_denied("run_in_terminal", &discard));
    assert!(is_denied("send_to_terminal", &discard));
    let task = json!({"task": {"command": "git", "args": ["reset", "--hard"]}});
    assert!(is_denied("create_and_run_task", &task));
}

#[test]
fn an_edit_that_vs_code_saves_too_late_is_checked_at_the_stop() {
    let sandbox = registered(&["--host", "vscode"]);
    let edit = json!({"filePath": sandbox.root.join("new.json"), "content": "{"});
    let send = |event| vscode(&sandbox, event, "create_file", &edit);
    send("UserPromptSubmit");
    send("PreToolUse");
    assert!(send("PostToolUse").contains("is not on disk"));
    sandbox.file("new.json", "{");
    let stop = send("Stop");
    assert!(stop.contains("\"block\""), "{stop}");
    assert!(stop.contains("new.json:1"), "{stop}");
}
