//! `hookd init` and `hookd uninstall`: the user's settings, git, and the path that is registered.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::common::{Done, HOOKD, SETTINGS, Sandbox};

/// Every host that `init` offers.
pub(crate) fn hosts() -> Vec<String> {
    let refusal = Sandbox::new().hookd(&["init", "--host", "none"]).stderr;
    let (_, rest) = refusal.split_once("[possible values: ").unwrap();
    let (list, _) = rest.split_once(']').unwrap();
    list.split(", ").map(str::to_owned).collect()
}

pub(crate) fn init(sandbox: &Sandbox, flags: &[&str]) -> Done {
    sandbox.hookd(&[&["init", "--no-selftest"], flags].concat())
}

pub(crate) fn settings(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&sandbox.read(name)).unwrap()
}

fn handler(sandbox: &Sandbox, name: &str, event: &str) -> Value {
    settings(sandbox, name)["hooks"][event][0]["hooks"][0].clone()
}

#[test]
fn every_event_is_registered_and_only_those_after_a_tool_fail_loudly() {
    let sandbox = Sandbox::new();
    init(&sandbox, &[])
        .exits(0)
        .says(&["Registered with Claude Code", SETTINGS]);
    let hooks = settings(&sandbox, SETTINGS)["hooks"].clone();
    let rows: Vec<_> = hooks
        .as_object()
        .unwrap()
        .iter()
        .map(|(event, list)| {
            let matcher = &list[0]["matcher"];
            let handler = &list[0]["hooks"][0];
            assert_eq!(handler["args"], json!(["run", "--via", "local"]));
            format!(
                "{event} {} {} {matcher}",
                handler["timeout"], handler["onFailure"]
            )
        })
        .collect();
    insta::assert_snapshot!(rows.join("\n"), @r#"
    SessionStart 120 null null
    UserPromptSubmit 30 null null
    PreToolUse 30 null "Bash|PowerShell|Monitor|Write|Edit|MultiEdit|NotebookEdit|Read|Grep|mcp__.*"
    PostToolUse 120 "block" "Bash|PowerShell|Monitor|Write|Edit|MultiEdit|NotebookEdit|mcp__.*"
    PostToolUseFailure 120 "block" "Bash|PowerShell|Monitor|mcp__.*"
    Stop 3600 null null
    SubagentStop 3600 null null
    ConfigChange 30 null null
    "#);
}

#[test]
fn every_host_and_scope_comes_and_goes_without_a_trace() {
    let sandbox = Sandbox::new();
    sandbox.commit();
    let hosts = hosts();
    for (host, scope) in hosts
        .iter()
        .map(String::as_str)
        .flat_map(|host| [&[][..], &["--shared"], &["--user"]].map(|scope| (host, scope)))
    {
        init(&sandbox, &[&["--host", host], scope].concat())
            .exits(0)
            .says(&["Registered"]);
        init(&sandbox, &[&["--host", host], scope].concat())
            .exits(0)
            .says(&["Already registered"]);
        let is_visible = !sandbox.git(&["status", "--porcelain"]).is_empty();
        assert_eq!(is_visible, scope == ["--shared"], "{host} {scope:?}");
        let removed = sandbox.hookd(&[&["uninstall"], scope].concat());
        assert!(
            !removed
                .exits(0)
                .says(&["Removed"])
                .stdout
                .contains("still in"),
            "{removed:?}"
        );
        assert_eq!(
            fs::read_dir(&sandbox.root).unwrap().count(),
            2,
            "{host} {scope:?}"
        );
    }
}

#[test]
fn the_users_bytes_link_and_mode_survive_init_and_uninstall() {
    let sandbox = Sandbox::new();
    let theirs = "\u{feff}{\r\n\t\"env\": {\"NAME\": \"한글\"},\r\n\t\"hooks\": \
                  {\r\n\t\t\"Stop\": [\r\n\t\t\t{\"hooks\": [{\"type\": \"command\", \"command\": \
                  \"hookd gate\"}]}\r\n\t\t]\r\n\t}\r\n}";
    let real = sandbox.home.join("dotfiles.json");
    let link = sandbox.root.join(SETTINGS);
    sandbox.file(&real, theirs).file(".claude/notes.md", "");
    fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&real, &link).unwrap();

    init(&sandbox, &[]).exits(0);
    let added = sandbox.read(&real);
    assert!(added.starts_with('\u{feff}'));
    assert!(added.contains("hookd gate"));
    assert!(added.contains("\r\n\t\t\"ConfigChange\""));
    sandbox.hookd(&["uninstall"]).exits(0);
    assert_eq!(sandbox.read(&real), theirs);
    assert!(link.is_symlink());
    assert!(real.metadata().unwrap().permissions().mode() & 0o777 == 0o640);
}

#[test]
fn a_dry_run_shows_the_change_and_writes_nothing() {
    let sandbox = Sandbox::new();
    init(&sandbox, &["--dry-run", "--profile", "strict"])
        .exits(0)
        .says(&["+    \"PreToolUse\"", "`strict`"]);
    assert!(
        [
            sandbox.root.join(".claude"),
            sandbox.root.join(".hookd"),
            sandbox.base.join("state")
        ]
        .iter()
        .all(|path| !path.exists())
    );
    init(&sandbox, &["--dry-run", "--profile", "stirct"]).exits(2);
}

#[test]
fn one_file_that_its_host_could_not_read_stops_every_change() {
    let utf16: Vec<u8> = "\u{feff}{}"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for (content, fault) in [
        (&b"{\"a\": 1,\n}"[..], "line 2"),
        (b"// note\n{}", "not valid JSON"),
        (b"[]", "JSON object"),
        (br#"{"hooks": {"Stop": {}}}"#, "`hooks.Stop`"),
        (&utf16, "UTF-8"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.file(SETTINGS, content);
        init(&sandbox, &["--host", "codex", "--host", "claude"])
            .exits(3)
            .says(&[SETTINGS, fault]);
        assert_eq!(fs::read(sandbox.root.join(SETTINGS)).unwrap(), content);
        assert!(!sandbox.root.join(".codex").exists());
    }
}

#[test]
fn a_profile_is_set_and_a_misspelt_one_registers_nothing() {
    let sandbox = Sandbox::new();
    init(&sandbox, &["--profile", "stirct"])
        .exits(2)
        .says(&["strict"]);
    assert!(!sandbox.root.join(SETTINGS).exists());
    init(&sandbox, &["--profile", "strict"]).exits(0);
    assert!(sandbox.hookd(&["profile"]).stdout.starts_with("strict"));
}

#[test]
fn a_binary_in_a_launchers_cache_is_copied_to_a_place_that_lasts() {
    let sandbox = Sandbox::new();
    let cached = sandbox.home.join(".npm/_npx/1f/hookd");
    fs::create_dir_all(cached.parent().unwrap()).unwrap();
    // By another process: a child that a parallel test forks would inherit the open file and keep
    // it from running.
    sandbox
        .run("/bin/cp", &[HOOKD, cached.to_str().unwrap()], "")
        .exits(0);
    sandbox
        .run(&cached, &["init", "--no-selftest"], "")
        .exits(0)
        .says(&["Copied hookd"]);
    fs::remove_dir_all(sandbox.home.join(".npm")).unwrap();
    sandbox
        .run(
            handler(&sandbox, SETTINGS, "Stop")["command"]
                .as_str()
                .unwrap(),
            &["--version"],
            "",
        )
        .exits(0);
}

#[test]
fn the_link_on_path_is_registered_since_it_follows_an_upgrade() {
    let sandbox = Sandbox::new();
    init(sandbox.link("hookd", HOOKD.as_ref()), &[]).exits(0);
    assert_eq!(
        handler(&sandbox, SETTINGS, "Stop")["command"],
        json!(sandbox.bin.join("hookd"))
    );
}

#[test]
fn a_file_that_the_team_commits_never_gets_a_path_of_this_machine() {
    let sandbox = Sandbox::new();
    let theirs = "{\n  // ours\n  \"ui\": {}\n}\n";
    sandbox.file(".gemini/settings.json", theirs).commit();
    init(&sandbox, &["--host", "gemini"])
        .exits(0)
        .says(&["the team's", "--user"]);
    assert!(!sandbox.read(".gemini/settings.json").contains(HOOKD));
    sandbox
        .hookd(&["uninstall"])
        .exits(0)
        .says(&["still in", "--shared"]);
    sandbox.hookd(&["uninstall", "--host", "gemini"]).exits(0);
    assert_eq!(sandbox.read(".gemini/settings.json"), theirs);
}

#[test]
fn going_from_local_to_shared_lets_git_see_the_file() {
    let sandbox = Sandbox::new();
    let exclude = sandbox
        .file(".git/info/exclude", "mine\n")
        .commit()
        .read(".git/info/exclude");
    init(&sandbox, &["--host", "codex"])
        .exits(0)
        .says(&["info/exclude"]);
    init(&sandbox, &["--host", "codex", "--shared"]).exits(0);
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "?? .codex/\n");
    assert_eq!(sandbox.read(".git/info/exclude"), exclude);
}

#[test]
fn an_empty_folder_is_warned_to_scaffold_first() {
    let sandbox = Sandbox::without_git("new");
    init(&sandbox, &[]).exits(0).says(&["Scaffold first"]);
    assert!(!init(&Sandbox::new(), &[]).stderr.contains("Scaffold"));
}

#[test]
fn init_from_a_subfolder_registers_at_the_root() {
    let mut sandbox = Sandbox::new();
    sandbox.file("packages/api/a.txt", "");
    sandbox.cwd = sandbox.root.join("packages/api");
    assert_eq!(init(&sandbox, &[]).exits(0).stderr, "");
    assert!(sandbox.root.join(SETTINGS).exists());
}

#[test]
fn other_agents_are_noticed_until_they_are_registered() {
    let sandbox = Sandbox::new();
    sandbox
        .file("GEMINI.md", "")
        .file(".cursor/rules/a.mdc", "");
    init(&sandbox, &[])
        .exits(0)
        .says(&["`hookd init --host gemini`", "`hookd init --host cursor`"]);
    assert!(
        !init(&sandbox, &["--host", "Gemini,cursor"])
            .exits(0)
            .stdout
            .contains("suggests")
    );
}

#[test]
fn uninstall_goes_on_past_a_file_that_it_cannot_edit() {
    let sandbox = Sandbox::new();
    init(&sandbox, &["--host", "claude,cursor"]).exits(0);
    let cut = &sandbox.read(SETTINGS)[..400];
    sandbox
        .file(SETTINGS, cut)
        .hookd(&["uninstall"])
        .exits(3)
        .says(&[SETTINGS, "Removed hookd from `.cursor/hooks.json`"]);
    assert_eq!(sandbox.read(SETTINGS), cut);
}

#[test]
fn wrong_flags_are_usage_errors() {
    let sandbox = Sandbox::new();
    init(&sandbox, &["--shared", "--user"]).exits(2);
    init(&sandbox, &["--host", "codx"])
        .exits(2)
        .says(&["codex"]);
}

#[test]
fn uninstall_gives_back_the_very_bytes_that_init_found() {
    for (host, name, text) in [
        ("claude", SETTINGS, "{}\n"),
        ("claude", SETTINGS, ""),
        ("claude", SETTINGS, r#"{"model":"a","hooks":{"Stop":[]}}"#),
        ("cursor", ".cursor/hooks.json", "{ \"hooks\": {} }\r\n"),
        ("qwen", ".qwen/settings.json", "{ /* none yet */ }"),
    ] {
        let sandbox = Sandbox::new();
        let exclude = sandbox
            .file(".git/info/exclude", "mine\n")
            .read(".git/info/exclude");
        sandbox.file(name, text);
        init(&sandbox, &["--host", host]).exits(0);
        init(&sandbox, &["--host", host]).exits(0);
        sandbox.hookd(&["uninstall"]).exits(0);
        assert_eq!(sandbox.read(name), text);
        assert_eq!(sandbox.read(".git/info/exclude"), exclude);
    }
}

#[test]
fn uninstall_keeps_later_changes_and_a_folder_that_was_there() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.root.join(".codex")).unwrap();
    sandbox.file(SETTINGS, "{\"model\": \"a\"}");
    init(&sandbox, &["--host", "claude,codex"]).exits(0);
    sandbox.file(SETTINGS, sandbox.read(SETTINGS).replace("\"a\"", "\"b\""));
    sandbox.hookd(&["uninstall"]).exits(0);
    assert_eq!(settings(&sandbox, SETTINGS), json!({"model": "b"}));
    assert_eq!(
        fs::read_dir(sandbox.root.join(".codex")).unwrap().count(),
        0
    );
}

#[test]
fn personal_settings_behind_a_linked_folder_stay_out_of_git() {
    let sandbox = Sandbox::new();
    sandbox.file("agents [all]/notes.md", "");
    symlink("agents [all]", sandbox.root.join(".claude")).unwrap();
    sandbox.commit();
    init(&sandbox, &[]).exits(0).says(&["kept out of git"]);
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
}

#[test]
fn init_says_when_git_would_not_do_with_the_file_what_its_scope_needs() {
    let sandbox = Sandbox::new();
    sandbox.file(".gitignore", ".claude/\n!.codex/*\n").commit();
    let shared = init(&sandbox, &["--shared"]);
    shared
        .exits(0)
        .says(&["git ignores `.claude/settings.json`", "git add --force"]);
    assert!(!shared.stdout.contains("commit it"), "{shared:?}");
    init(&sandbox, &["--host", "codex"])
        .exits(0)
        .says(&["lets git see `.codex/hooks.json`"]);
}

#[test]
fn a_plugin_of_the_same_name_is_never_overwritten_or_removed() {
    let sandbox = Sandbox::new();
    let name = ".opencode/plugins/hookd.js";
    sandbox.file(name, "// my own hookd plugin\n");
    init(&sandbox, &["--host", "opencode", "--shared"])
        .exits(3)
        .says(&[name, "nothing was changed"]);
    sandbox.hookd(&["uninstall", "--shared"]).exits(3);
    assert_eq!(sandbox.read(name), "// my own hookd plugin\n");
}

#[test]
fn uninstall_names_the_rules_that_still_call_for_hookd() {
    let sandbox = Sandbox::new();
    init(&sandbox, &[]).exits(0);
    sandbox.hookd(&["rules", "init"]).exits(0);
    sandbox.hookd(&["rules", "sync"]).exits(0);
    sandbox
        .hookd(&["uninstall"])
        .exits(0)
        .says(&["`CLAUDE.md` still tells agents"]);
}

#[test]
fn droid_gets_no_hook_file_that_would_hide_the_hooks_in_its_settings() {
    let sandbox = Sandbox::new();
    let name = ".factory/settings.json";
    let theirs = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}"#;
    sandbox.file(name, theirs);
    sandbox
        .hookd(&["init", "--host", "droid"])
        .exits(0)
        .says(&[name, "never been tried"]);
    assert!(!sandbox.root.join(".factory/hooks.json").exists());
    sandbox.hookd(&["uninstall"]).exits(0);
    assert_eq!(sandbox.read(name), theirs);

    init(sandbox.remove(name), &["--host", "droid"]).exits(0);
    assert!(settings(&sandbox, ".factory/hooks.json")["PreToolUse"].is_array());
}
