//! `hookd audit`: other people's hooks, read and then tried.

use serde_json::{Value, json};

use crate::common::client::{Client, Step};
use crate::common::{Sandbox, text};
use crate::init::init;

const SHARED: &str = ".claude/settings.json";
const READS_FILE: &str = r#"const { spawnSync } = require("child_process");
const file = JSON.parse(require("fs").readFileSync(0, "utf8")).tool_input.file_path;
"#;
const RUNS_ESLINT: &str = r#"const eslint = "node_modules/eslint/bin/eslint.js";
const run = spawnSync(process.execPath, [eslint, file], { encoding: "utf8" });
"#;

/// Settings with one group, in the shape that most hosts take.
fn settings(event: &str, matcher: &str, handler: &Value) -> String {
    json!({"hooks": {event: [{"matcher": matcher, "hooks": [handler]}]}}).to_string()
}

fn command(line: &str) -> Value {
    json!({"type": "command", "command": line})
}

/// A project whose hooks can use the system's own programs.
fn project() -> Sandbox {
    let mut sandbox = Sandbox::new();
    let path = format!("{}:/usr/bin:/bin", text(&sandbox.bin));
    sandbox.env.insert("PATH".to_owned(), path);
    sandbox.file("src/a.js", "export const a = 1;\n");
    sandbox
}

/// The result, the detail and the exit code, for a project with one hook.
#[track_caller]
fn assert_audit(sandbox: &Sandbox, flags: &[&str], result: &str, words: &str, code: i32) {
    let done = sandbox.hookd(&[&["audit", "--json"], flags].concat());
    let hooks = done.json()["hooks"].clone();
    assert_eq!(hooks.as_array().unwrap().len(), 1, "{done:?}");
    assert_eq!(hooks[0]["result"], result, "{done:?}");
    assert!(
        hooks[0]["detail"].as_str().unwrap().contains(words),
        "{words}: {done:?}"
    );
    assert_eq!(hooks[0]["fix"].is_string(), code == 1, "{done:?}");
    done.exits(code);
}

#[test]
fn a_hook_that_does_not_start_is_dead_with_its_cause() {
    let sandbox = project();
    sandbox
        .file("plain.sh", "#!/bin/sh\n")
        .script("crlf.sh", "#!/bin/sh\r\nexit 0\r\n")
        .script("odd.sh", "#!/usr/bin/env no-such-language\n")
        .script("fine.sh", "#!/bin/sh\n");
    for (line, cause) in [
        (
            "\"$CLAUDE_PROJECT_DIR\"/gone.sh",
            "`gone.sh` does not exist",
        ),
        ("$CLAUDE_PROJECT_DIR/fine.sh", "splits its command"),
        ("cd src && sh ./fine.sh", "`src/fine.sh` does not exist"),
        (
            "\"$(git rev-parse --show-toplevel)/gone.sh\"",
            "`gone.sh` does not exist",
        ),
        (
            "cat | no-such-linter --fix 2>/dev/null || true",
            "`no-such-linter` is not on PATH",
        ),
        (
            "sh \"${CLAUDE_PLUGIN_ROOT}/fine.sh\"",
            "does not set for this hook",
        ),
        ("./plain.sh", "not executable"),
        ("./crlf.sh", "Windows line endings"),
        ("./odd.sh", "`no-such-language`"),
    ] {
        sandbox.file(SHARED, settings("Stop", "", &command(line)));
        assert_audit(&sandbox, &[], "dead", cause, 1);
    }
}

#[test]
fn a_hook_that_may_well_start_is_never_called_dead() {
    let sandbox = project();
    sandbox
        .file("plain.sh", "exit 0\n")
        .script("fine.sh", "#!/bin/sh\n");
    for line in [
        "\"$CLAUDE_PROJECT_DIR\"/fine.sh",
        "sh plain.sh gone.txt",
        "\"${CLAUDE_PLUGIN_ROOT:-.}/fine.sh\"",
        "[ -x ./gone.sh ] && ./gone.sh",
        "command -v no-such-linter >/dev/null && no-such-linter",
        "no-such-player done.wav || printf '\\a'",
        "no-such-linter || ./fine.sh",
        "\"$MY_TOOLS/check\"",
        "PATH=/opt/tools no-such-linter",
        "sh -lc no-such-linter",
        "check() { ./fine.sh; }; check",
    ] {
        sandbox.file(SHARED, settings("Stop", "", &command(line)));
        assert_audit(&sandbox, &[], "untried", "", 0);
    }
}

#[test]
fn a_hook_that_its_host_never_calls_is_dead_with_its_cause() {
    let fine = command("true");
    let in_seconds = json!({"type": "command", "command": "true", "timeout": 5});
    let flat = json!({"hooks": {"Stop": [fine]}}).to_string();
    let trailing_comma = settings("Stop", "", &fine).replace("}]}]", "},]}]");
    let switched_off = settings("Stop", "", &fine).replacen('{', r#"{"disableAllHooks":true,"#, 1);
    let unversioned = json!({"hooks": {"stop": [{"command": "true"}]}}).to_string();
    for (file, content, cause) in [
        (
            SHARED,
            settings("PostTooluse", "", &fine),
            "no event `PostTooluse`",
        ),
        (
            SHARED,
            settings("PreCommit", "", &fine),
            "no event `PreCommit`",
        ),
        (
            SHARED,
            settings("PreToolUse", "Bash(git commit:*)", &fine),
            "fits no tool",
        ),
        (SHARED, flat, "no `hooks` list"),
        (
            SHARED,
            r#"{"hooks": {"Stop": "true"}}"#.to_owned(),
            "not a list",
        ),
        (
            SHARED,
            r#"{"hooks": {"preEdit": {"command": "true"}}}"#.to_owned(),
            "no event `preEdit`",
        ),
        (SHARED, trailing_comma, "not valid JSON"),
        (
            SHARED,
            r#"{"hooks": {"Stop": [{"command": "#.to_owned(),
            "not valid JSON",
        ),
        (SHARED, switched_off, "`disableAllHooks`"),
        (
            ".gemini/settings.json",
            settings("BeforeTool", "", &in_seconds),
            "5 ms",
        ),
        (
            ".gemini/settings.json",
            settings("PreToolUse", "", &fine),
            "no event `PreToolUse`",
        ),
        (
            ".codex/hooks.json",
            settings("Stop", "", &command("\"$CLAUDE_PROJECT_DIR/a.sh\"")),
            "Codex does not set",
        ),
        (".cursor/hooks.json", unversioned, "`version`"),
    ] {
        let sandbox = project();
        sandbox.file(file, content);
        assert_audit(&sandbox, &[], "dead", cause, 1);
    }
}

#[test]
fn a_plugins_hooks_are_read_from_where_it_is_installed() {
    let sandbox = project();
    let root = sandbox.home.join("plugin");
    let installed = json!({"plugins": {"lint@market": [{"installPath": root}]}});
    let handler = command("\"${CLAUDE_PLUGIN_ROOT}\"/lint.sh");
    sandbox
        .file(
            "../.claude/plugins/installed_plugins.json",
            installed.to_string(),
        )
        .file("../plugin/hooks/hooks.json", settings("Stop", "", &handler));
    assert_eq!(
        sandbox.hookd(&["audit", "--json"]).exits(0).json(),
        json!({"hooks": []})
    );
    sandbox.file(SHARED, r#"{"enabledPlugins": {"lint@market": true}}"#);
    assert_audit(&sandbox, &[], "dead", "plugin/lint.sh` does not exist", 1);
    sandbox.script("../plugin/lint.sh", "#!/bin/sh\n");
    assert_audit(&sandbox, &[], "untried", "", 0);
}

fn with_lint_hook(script: &str) -> Sandbox {
    let sandbox = project();
    let handler = command("node .claude/hooks/lint.cjs");
    sandbox
        .with_eslint()
        .file(".claude/hooks/lint.cjs", format!("{READS_FILE}{script}"))
        .file(SHARED, settings("PostToolUse", "Edit|Write", &handler))
        .commit();
    sandbox
}

/// The real client agrees with the audit on which of them reach the model.
#[test]
fn a_lint_hook_is_proven_only_if_the_model_hears_it() {
    let objects = |how: &str| format!("{RUNS_ESLINT}if (run.status === 1) {{ {how} }}\n");
    let takes_failed_start_for_pass =
        "if (spawnSync(\"npx.cmd\", [\"eslint\", file]).status === 1) process.exit(2);\n";
    for (script, result, words) in [
        (
            objects("console.error(run.stdout); process.exit(2);"),
            "proven",
            "a syntax error in `src/",
        ),
        (
            objects("console.error(run.stdout); process.exit(1);"),
            "unheard",
            "exit 1",
        ),
        (
            objects("console.log(run.stdout); process.exit(2);"),
            "unheard",
            "nothing on stderr",
        ),
        (objects("console.log(run.stdout);"), "unheard", "plain text"),
        (
            objects("console.log(JSON.stringify({ additionalContext: run.stdout }));"),
            "unheard",
            "JSON",
        ),
        (
            takes_failed_start_for_pass.to_owned(),
            "silent",
            "names `eslint`",
        ),
        (
            "require(\"not-installed\");\n".to_owned(),
            "dead",
            "Cannot find module",
        ),
    ] {
        let sandbox = with_lint_hook(&script);
        assert_audit(
            &sandbox,
            &["--run"],
            result,
            words,
            (result != "proven").into(),
        );
        assert_eq!(sandbox.git(&["status", "--porcelain", "--ignored=no"]), "");
        let played = sandbox.drive(Client::Claude, [Step::write("src/b.js", "debugger;\n")]);
        assert_eq!(
            played.after[0].contains("no-debugger"),
            result == "proven",
            "{script}"
        );
    }
}

#[test]
fn a_guard_is_judged_by_the_rules_of_its_own_host() {
    let exits_2 = "grep -q 'reset --hard' && { echo refused >&2; exit 2; }; exit 0";
    let exits_1 = "grep -q 'reset --hard' && { echo refused >&2; exit 1; }; exit 0";
    let denies = r#"grep -q 'reset --hard' && echo '{"permissionDecision": "deny"}'; exit 0"#;
    let flat = |event: &str, line: &str| {
        json!({"version": 1, "hooks": {event: [command(line)]}}).to_string()
    };
    let in_background = json!({"type": "command", "command": exits_2, "async": true});
    for (file, content, result) in [
        (
            SHARED,
            settings("PreToolUse", "Bash", &command(exits_2)),
            "proven",
        ),
        (
            SHARED,
            settings("PreToolUse", "Bash", &command(exits_1)),
            "unheard",
        ),
        (
            SHARED,
            settings("PreToolUse", "Bash", &command(denies)),
            "unheard",
        ),
        (
            SHARED,
            settings("PreToolUse", "Bash", &in_background),
            "unheard",
        ),
        (
            ".codex/hooks.json",
            settings("PreToolUse", "Bash", &command(exits_2)),
            "proven",
        ),
        (
            ".gemini/settings.json",
            settings("BeforeTool", "shell", &command(exits_2)),
            "proven",
        ),
        (
            ".qwen/settings.json",
            settings("PreToolUse", "Bash", &command(exits_1)),
            "unheard",
        ),
        (
            ".github/hooks/guard.json",
            flat("preToolUse", denies),
            "proven",
        ),
        (
            ".cursor/hooks.json",
            flat("beforeShellExecution", exits_2),
            "proven",
        ),
        (
            ".cursor/hooks.json",
            flat("beforeShellExecution", denies),
            "unheard",
        ),
    ] {
        let sandbox = project();
        sandbox.file(file, content).commit();
        assert_audit(
            &sandbox,
            &["--run"],
            result,
            "`git reset --hard`",
            (result != "proven").into(),
        );
    }
}

#[test]
fn a_log_or_a_formatter_is_silent_and_touches_only_the_copy() {
    for line in [
        "cat >> ../calls.log",
        "echo \"$(date +%N) saw $(cat)\"",
        "echo formatted > src/a.js; test ! -e .env || test \"$(cat .env)\" = '{}'",
    ] {
        let sandbox = project();
        sandbox
            .file(SHARED, settings("PostToolUse", "", &command(line)))
            .commit()
            .file(".env", "KEY=1\n");
        assert_audit(&sandbox, &["--run"], "silent", "as a formatter, a log", 0);
        assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
        assert!(!sandbox.home.join("calls.log").exists());
        assert_eq!(
            fs_err::read_dir(sandbox.base.join("state/scratch"))
                .unwrap()
                .count(),
            0
        );
    }
}

#[test]
fn a_hook_that_outlasts_its_timeout_is_dead_and_one_that_blocks_all_is_undecided() {
    let sandbox = project();
    let slow = json!({"type": "command", "command": "sleep 60", "timeout": 0.2});
    sandbox
        .file(SHARED, settings("PreToolUse", "", &slow))
        .commit();
    assert_audit(&sandbox, &["--run"], "dead", "`timeout`", 1);
    sandbox.file(
        SHARED,
        settings("PreToolUse", "Bash", &command("echo never >&2; exit 2")),
    );
    assert_audit(
        &sandbox,
        &["--run"],
        "untried",
        "alike to its harmless twin",
        0,
    );
}

#[test]
fn nothing_but_run_starts_a_hook_and_hookds_own_are_not_listed() {
    let sandbox = project();
    let marker = sandbox.home.join("ran");
    let line = format!("touch '{}'", text(&marker));
    sandbox
        .file(SHARED, settings("PreToolUse", "", &command(&line)))
        .commit();
    init(&sandbox, &[])
        .exits(0)
        .says(&["Other hooks", "touch", "hookd audit --run"]);
    sandbox.hookd(&["status"]).says(&["Other hooks", "touch"]);
    sandbox.hookd(&["selftest"]).exits(0);
    sandbox
        .hookd(&["audit"])
        .exits(0)
        .says(&["1 hook: 1 untried", "Nothing was run"]);
    assert!(!marker.exists());
    sandbox.hookd(&["audit", "--run"]).exits(0);
    assert!(marker.exists());
}

#[test]
fn a_guard_of_some_files_is_proven_and_a_script_without_its_program_is_dead() {
    let sandbox = project();
    let guard = command("! grep -q src/a.js || { echo generated >&2; exit 2; }");
    sandbox
        .file(SHARED, settings("PreToolUse", "Write", &guard))
        .commit();
    assert_audit(&sandbox, &["--run"], "proven", "any edit to `src/a.js`", 0);
    sandbox.script("format.sh", "#!/bin/sh\nno-such-formatter\nexit 0\n");
    sandbox.file(
        SHARED,
        settings("PostToolUse", "Write", &command("./format.sh")),
    );
    assert_audit(&sandbox, &["--run"], "dead", "no-such-formatter", 1);
}

#[test]
fn settings_and_remarks_beside_the_events_are_no_hooks() {
    let sandbox = project();
    let beside = json!({"hooks": {"enabled": true, "disabled": ["lint"], "_comment": "none yet"}});
    sandbox.file(".gemini/settings.json", beside.to_string());
    sandbox
        .hookd(&["audit"])
        .exits(0)
        .says(&["No agent's settings hold a hook"]);
}
