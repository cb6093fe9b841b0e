//! Registering, proving and removing hookd.

use std::fs;

use crate::{HOOKD, Sandbox};

const SETTINGS: &str = r".claude\settings.local.json";

#[test]
fn init_proves_each_hook_and_uninstall_restores_the_settings() {
    let sandbox = Sandbox::new();
    let settings = "\u{feff}{\r\n  \"model\": \"mine\"\r\n}\r\n";
    sandbox
        .with_ruff()
        .file(SETTINGS, settings)
        .git(&["add", "-A"])
        .git(&["commit", "-qm", "work"]);
    sandbox.hookd(&["init"]).exits(0);
    let registered = sandbox.read(SETTINGS);
    assert!(registered.contains("/hookd.exe\""), "{registered}");
    assert!(
        !registered.replace("\r\n", "").contains('\n'),
        "{registered}"
    );

    let report = sandbox.hookd(&["selftest", "--json"]).exits(0).json();
    for id in [
        "syntax",
        "commands",
        "bypass",
        "secrets",
        "tamper",
        "ruff",
        "weakening",
        "recheck",
    ] {
        let hook = report["hooks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|hook| hook["id"] == id)
            .unwrap();
        assert_eq!(hook["result"], "proven", "{hook}");
    }
    assert!(sandbox.state().is_dir());

    sandbox.hookd(&["uninstall"]).exits(0);
    assert_eq!(sandbox.read(SETTINGS), settings);
}

#[test]
fn a_copy_that_is_running_can_be_upgraded() {
    let sandbox = Sandbox::new();
    let fetched = sandbox.home.join(r"npm-cache\_npx\hookd.exe");
    let kept = sandbox.state().join(r"bin\hookd.exe");
    let mut program = fs::read(HOOKD).unwrap();
    sandbox
        .file(&fetched, &program)
        .run(&fetched, &["init", "--no-selftest"], "")
        .exits(0);
    // It waits for its payload.
    let mut running = sandbox.command(&kept).arg("run").spawn().unwrap();
    program.push(0);
    sandbox
        .file(&fetched, &program)
        .run(&fetched, &["init", "--no-selftest"], "")
        .exits(0);
    assert!(fs::read(&kept).unwrap() == program);
    running.wait().unwrap();
}

#[test]
fn the_demo_plays_to_its_end() {
    Sandbox::new()
        .hookd(&["demo"])
        .exits(0)
        .says(&["prices.json:1", "could not run"]);
}
