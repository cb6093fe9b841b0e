//! The ways in which a host runs no hook and says nothing, and what the registered commands do
//! without hookd.

use serde_json::{Value, json};

use crate::common::{HOOKD, SETTINGS, Sandbox, text};
use crate::init::{init, settings};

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
    for host in ["claude", "codex", "copilot", "gemini", "cursor", "vscode"] {
        registered(&["--host", host]).hookd(&["selftest"]).exits(0);
        registered(&["--host", host, "--shared"])
            .hookd(&["selftest"])
            .exits(0);
    }
    registered(&["--user"]).hookd(&["selftest"]).exits(0);
}

#[test]
fn each_way_of_being_silently_absent_fails_the_selftest_by_name() {
    const CODEX: &str = ".codex/hooks.json";
    const GEMINI: &str = ".gemini/settings.json";
    let foreign = json!([{"matcher": {"tools": ["Bash"]}, "hooks": []}]);
    for (host, file, path, value, told) in [
        (
            "claude",
            SETTINGS,
            "hooks/PermissionRequest",
            foreign,
            "`matcher` is not text",
        ),
        (
            "claude",
            SETTINGS,
            "cleanupPeriodDays",
            json!("30"),
            "`cleanupPeriodDays` is not a number",
        ),
        (
            "claude",
            SHARED,
            "disableAllHooks",
            json!(true),
            "`disableAllHooks` in `.claude/settings.json`",
        ),
        (
            "claude",
            "../.claude/settings.json",
            "disableAllHooks",
            json!(true),
            "`~/.claude/settings.json`",
        ),
        (
            "claude",
            SETTINGS,
            "hooks/Stop",
            json!([]),
            "not registered for Claude Code's Stop",
        ),
        (
            "claude",
            SETTINGS,
            "hooks/PreToolUse/0/matcher",
            json!("Bash|Write|Edit"),
            "leaves out PowerShell",
        ),
        (
            "claude",
            SETTINGS,
            "hooks/Stop/0/hooks/0/command",
            json!("/moved/hookd"),
            "`/moved/hookd`",
        ),
        (
            "claude",
            SETTINGS,
            "hooks/Stop/0/hooks/0/timeout",
            json!("60"),
            "is dropped",
        ),
        (
            "claude",
            SETTINGS,
            "hooks/Stop/0/hooks/0/async",
            json!(true),
            "in the background",
        ),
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
    ] {
        let sandbox = Sandbox::new();
        init(&sandbox, &["--host", host, "--shared"]).exits(0);
        for (event, list) in settings(&sandbox, file)["hooks"].as_object().unwrap() {
            let done = sandbox.run(
                "/bin/sh",
                &["-c", list[0]["hooks"][0]["command"].as_str().unwrap()],
                "",
            );
            assert_eq!(done.exits(0).stderr, "");
            match event.as_str() {
                "SessionStart" => assert!(
                    done.json()["systemMessage"]
                        .as_str()
                        .unwrap()
                        .contains("hookd")
                ),
                _ => assert_eq!(done.stdout.trim(), "", "{host} {event}"),
            }
        }
    }
}
