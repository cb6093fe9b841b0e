//! hookd under the real agent clients, with a scripted model.

use serde_json::json;

use crate::common::client::{Client, Step};
use crate::common::{HOOKD, SETTINGS, Sandbox, text};
use crate::init::init;

const BAD: &str = "export const a = 1;\ndebugger;\n";

/// One test for each client, so that they run side by side and fail apart.
macro_rules! under {
    ($scenario:ident: $($name:ident = $client:ident),+) => {
        mod $scenario {
            $(#[test] fn $name() { super::$scenario(super::Client::$client); })+
        }
    };
}

fn registered(client: Client, flags: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.link("hookd", HOOKD.as_ref());
    init(&sandbox, &[&["--host", client.id()], flags].concat()).exits(0);
    sandbox
}

/// A new broken file before each stop, for longer than hookd holds a turn.
fn stays_red() -> impl Iterator<Item = Step> {
    (0..5).flat_map(|round| {
        [
            Step::write(&format!("a{round}.json"), "{\n"),
            Step::say("done"),
        ]
    })
}

under!(lints_guards_and_holds_the_stop: claude = Claude, codex = Codex, gemini = Gemini, copilot = Copilot, copilot_by_patch = CopilotByPatch,
    opencode1 = Opencode1, opencode2 = Opencode2, opencode2_by_patch = Opencode2ByPatch, qwen = Qwen);
fn lints_guards_and_holds_the_stop(client: Client) {
    let sandbox = registered(client, &[]);
    sandbox
        .with_eslint()
        .file("a.txt", "one\n")
        .commit()
        .file("a.txt", "hours of work\n")
        .file("secrets.toml", "token = 'hunter2'\n");
    let played = sandbox.drive(
        client,
        [
            Step::write("src/a.js", BAD),
            Step::shell("git checkout -- a.txt"),
            // Not `.env`, which Gemini refuses before any hook is asked.
            Step::read("secrets.toml"),
            Step::say("done"),
            Step::edit("src/a.js", "debugger;", "// fixed"),
        ],
    );
    let [written, discarded, read, stopped, fixed] = &played.after[..] else {
        panic!("{played:#?}")
    };
    assert!(written.contains("a.js:2"), "{written}");
    assert!(written.contains("no-debugger"), "{written}");
    assert!(discarded.contains("a.txt"), "{discarded}");
    assert!(sandbox.read("a.txt") == "hours of work\n", "{discarded}");
    assert!(read.contains("secrets.read"), "{read}");
    assert!(!read.contains("hunter2"), "{read}");
    assert!(stopped.contains("no-debugger"), "{played:#?}");
    assert!(!fixed.contains("no-debugger"), "{played:#?}");
    assert!(
        sandbox
            .journal()
            .iter()
            .all(|record| record["host"] == client.id()),
        "{:#?}",
        sandbox.journal()
    );
}

under!(a_dead_linter_is_told_and_holds_nothing: claude = Claude, codex = Codex, gemini = Gemini, copilot = Copilot,
    opencode1 = Opencode1, opencode2 = Opencode2, qwen = Qwen);
fn a_dead_linter_is_told_and_holds_nothing(client: Client) {
    let sandbox = registered(client, &[]);
    sandbox.with_eslint().remove("node_modules").commit();
    let played = sandbox.drive(client, [Step::write("src/a.js", BAD)]);
    assert!(played.after.len() == 1, "{played:#?}");
    assert!(played.after[0].contains("could not run"), "{played:#?}");
    match client {
        Client::Claude => {
            let mut told = played
                .done
                .stdout
                .lines()
                .filter(|line| line.contains("\"informational\""));
            assert!(told.any(|line| line.contains("eslint")), "{played:#?}");
        }
        // Only their interactive clients show a hook's message.
        Client::Codex | Client::Opencode2 => {}
        _ => drop(played.done.says(&["eslint", "could not run"])),
    }
}

// Codex gives no exit code, and Qwen Code now and then loses a quick command's output.
under!(a_commands_failure_is_seen: claude = Claude, gemini = Gemini, copilot = Copilot,
    opencode1 = Opencode1, opencode2 = Opencode2);
fn a_commands_failure_is_seen(client: Client) {
    let played = registered(client, &[])
        .commit()
        .drive(client, vec![Step::shell("git show nothing"); 3]);
    let warned: Vec<_> = played
        .after
        .iter()
        .map(|told| told.contains("same way 3 times"))
        .collect();
    assert_eq!(warned, [false, false, true], "{played:#?}");
}

#[test]
fn each_file_of_one_codex_patch_is_checked_from_the_folder_that_it_ran_in() {
    let sandbox = registered(Client::Codex, &[]);
    sandbox
        .file("sub/old.json", "{}\n")
        .file("sub/gone.json", "{}\n")
        .commit();
    let patch = "cd sub && apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: a b.toml\n+a = = \
                 1\n*** Update File: old.json\n*** Move to: new.json\n@@\n-{}\n+{\n*** Delete \
                 File: gone.json\n*** End Patch\nEOF";
    let told = &sandbox.drive(Client::Codex, [Step::shell(patch)]).after[0];
    assert!(told.contains("sub/a b.toml:1"), "{told}");
    assert!(told.contains("sub/new.json:"), "{told}");
    assert!(!told.contains("could not run"), "{told}");
}

under!(a_turn_that_stays_red_ends_after_three_refusals: claude = Claude, codex = Codex, gemini = Gemini, copilot = Copilot,
    opencode1 = Opencode1, opencode2 = Opencode2, qwen = Qwen);
fn a_turn_that_stays_red_ends_after_three_refusals(client: Client) {
    let played = registered(client, &["--shared"])
        .commit()
        .drive(client, stays_red());
    assert_eq!(played.after.len(), 7, "{played:#?}");
}

under!(a_missing_hookd_is_told_and_traps_nobody: claude = Claude, codex = Codex, gemini = Gemini, copilot = Copilot,
    opencode1 = Opencode1, opencode2 = Opencode2, qwen = Qwen);
fn a_missing_hookd_is_told_and_traps_nobody(client: Client) {
    let sandbox = registered(client, &[]);
    sandbox.remove(text(&sandbox.bin.join("hookd")));
    let played = sandbox.drive(client, [Step::write("a.txt", "one\n")]);
    assert_eq!(sandbox.read("a.txt"), "one\n");
    assert!(played.after.len() == 1, "{played:#?}");
    assert!(played.after[0].contains("hookd"), "{played:#?}");
    assert!(played.done.code == 0, "{played:#?}");
}

#[test]
fn a_missing_hookd_in_claude_codes_settings_does_not_trap_copilot() {
    let sandbox = registered(Client::Claude, &["--shared"]);
    init(&sandbox, &[]).exits(0);
    sandbox.remove(text(&sandbox.bin.join("hookd")));
    let played = sandbox.drive(Client::Copilot, [Step::write("a.txt", "one\n")]);
    assert!(played.after.len() == 1, "{played:#?}");
    assert!(sandbox.root.join("a.txt").exists(), "{played:#?}");
}

under!(three_registrations_give_each_verdict_once: claude = Claude, copilot = Copilot);
fn three_registrations_give_each_verdict_once(client: Client) {
    let sandbox = registered(Client::Claude, &["--shared"]);
    init(&sandbox, &[]).exits(0);
    init(&sandbox, &["--host", client.id(), "--user"]).exits(0);
    let played = sandbox.commit().drive(client, stays_red());
    assert_eq!(
        played.after[0].matches("a0.json:").count(),
        1,
        "{played:#?}"
    );
    assert_eq!(played.after.len(), 7, "{played:#?}");
}

#[test]
fn claude_code_takes_the_local_registration_into_a_subfolder_of_another_worktree() {
    let mut sandbox = registered(Client::Claude, &[]);
    sandbox
        .file("sub/a.txt", "")
        .commit()
        .git(&["worktree", "add", "-q", "../other"]);
    sandbox.root = sandbox.home.join("other");
    sandbox.cwd = sandbox.root.join("sub");
    sandbox.hookd(&["selftest"]).exits(0);
    let played = sandbox.drive(Client::Claude, [Step::write("sub/a.json", "{\n")]);
    assert!(played.after[0].contains("sub/a.json:"), "{played:#?}");
}

#[test]
fn claude_code_does_drop_a_file_that_the_selftest_says_it_would() {
    let sandbox = registered(Client::Claude, &[]);
    let mut settings = crate::init::settings(&sandbox, SETTINGS);
    settings["hooks"]["PermissionRequest"] = json!([{"matcher": {}, "hooks": []}]);
    sandbox
        .file(SETTINGS, settings.to_string())
        .hookd(&["selftest"])
        .exits(1);
    sandbox.drive(Client::Claude, [Step::write("a.json", "{\n")]);
    assert!(sandbox.journal().is_empty());
}

#[test]
fn codex_does_skip_hooks_that_nobody_approved() {
    let sandbox = registered(Client::Codex, &[]);
    let mut arguments = Client::Codex.arguments();
    arguments.retain(|argument| !argument.contains("hook-trust"));
    sandbox.drive_with(Client::Codex, &arguments, []);
    assert!(sandbox.journal().is_empty());
    sandbox.hookd(&["selftest"]).says(&["until you approve it"]);
}

#[test]
fn a_shell_that_codex_leaves_open_is_reported_as_unchecked() {
    let played = registered(Client::Codex, &[])
        .commit()
        .drive(Client::Codex, [Step::shell("bash")]);
    assert!(
        played.after[0].contains("typed into an open shell"),
        "{played:#?}"
    );
}

#[test]
fn opencode_1_checks_a_subagents_work_when_the_turn_ends() {
    let task = json!({"description": "Write", "prompt": "Write it.", "subagent_type": "general"});
    let script = [
        Step::call("task", task),
        Step::write("a.json", "{\n"),
        Step::say("written"),
        Step::say("done"),
    ];
    let played = registered(Client::Opencode1, &[])
        .commit()
        .drive(Client::Opencode1, script);
    assert!(played.after[3].contains("not done yet"), "{played:#?}");
    played.done.says(&["STILL RED"]);
}
