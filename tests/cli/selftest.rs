//! `hookd selftest`, the proof at a session's start, and `hookd demo`.

use std::os::unix::process::ExitStatusExt;

use crate::common::{SETTINGS, Sandbox};

const REJECTS_TODO: &str = "#!/bin/sh\ncase $(cat \"$1\") in *TODO*) exit 1;; esac\n";

fn with_hook(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let canary = "canary = { file = 'new/deep/canary.txt', bad = 'TODO', good = 'fine' }";
    let config = format!(
        "profile = 'minimal'\n[hooks.mine]\nstrength = 'minimal'\nrun = './check {{file}}'\nfiles \
         = ['*.txt']\n{canary}\n"
    );
    sandbox.script("check", script).configure(&config).ready();
    sandbox
}

/// A hook's result and detail.
fn proof(sandbox: &Sandbox, id: &str) -> String {
    let report = sandbox.hookd(&["selftest", "--json"]).json();
    let hooks = report["hooks"].as_array().unwrap();
    let hook = hooks.iter().find(|hook| hook["id"] == id).unwrap();
    assert!(hook["result"] != "failed" || report["ok"] == false);
    format!(
        "{}: {}",
        hook["result"].as_str().unwrap(),
        hook["detail"].as_str().unwrap()
    )
}

#[test]
fn a_healthy_project_is_proven_and_left_as_it_was() {
    let sandbox = Sandbox::new();
    let before = sandbox.with_eslint().with_ruff().ready().journal();
    let report = sandbox.hookd(&["selftest", "--json"]).exits(0).json();
    for id in [
        "syntax",
        "commands",
        "bypass",
        "secrets",
        "tamper",
        "eslint",
        "ruff",
        "weakening",
        "receipt",
        "recheck",
        "repeat",
        "claims",
        "lockfile",
    ] {
        assert!(
            report["hooks"]
                .as_array()
                .unwrap()
                .iter()
                .any(|hook| hook["id"] == id && hook["result"] == "proven"),
            "{id}: {report}"
        );
    }
    assert_eq!(sandbox.git(&["status", "--porcelain"]), String::new());
    assert_eq!(sandbox.journal(), before);
}

#[test]
fn a_hook_is_proven_only_by_rejecting_its_canary_and_accepting_the_twin() {
    for (script, result) in [
        (REJECTS_TODO, "proven: rejected its canary"),
        ("#!/bin/sh\n", "failed: it accepted its canary"),
        (
            "#!/bin/sh\nexit 1\n",
            "failed: it also rejects the harmless twin",
        ),
        (
            "#!/no/such/shell\n",
            "failed: it could not run: `check` did not start",
        ),
    ] {
        let sandbox = with_hook(script);
        let proof = proof(&sandbox, "mine");
        assert!(proof.starts_with(result), "{proof}");
        assert!(!sandbox.root.join("new").exists());
    }
}

#[test]
fn with_nothing_proven_the_selftest_fails() {
    let sandbox = Sandbox::new();
    let off = "disable = ['syntax', 'commands', 'bypass', 'secrets', 'tamper', 'undo']";
    sandbox
        .configure(&format!(
            "profile = 'minimal'\n{off}\n[hooks.mine]\nstrength = 'minimal'\nrun = 'ls'\n"
        ))
        .ready();
    assert!(proof(&sandbox, "mine").starts_with("not-applicable: it has no canary"));
    sandbox.hookd(&["selftest"]).exits(1).says(&["Not proven"]);
}

#[test]
fn the_registered_command_is_what_gets_tried() {
    let sandbox = with_hook(REJECTS_TODO);
    sandbox.script("../fake/hookd", "#!/bin/sh\n");
    let fake = sandbox.home.join("fake/hookd");
    sandbox.file(
        SETTINGS,
        sandbox
            .read(SETTINGS)
            .replace(crate::common::HOOKD, fake.to_str().unwrap()),
    );
    assert!(proof(&sandbox, "syntax").starts_with("failed"));
    sandbox
        .remove(SETTINGS)
        .hookd(&["selftest"])
        .exits(1)
        .says(&["not registered", "hookd init"]);
}

#[test]
fn a_canary_overwrites_nothing() {
    let sandbox = with_hook(REJECTS_TODO);
    sandbox.file("new/deep/canary.txt", "mine");
    assert!(proof(&sandbox, "mine").contains("would overwrite"));
    assert_eq!(sandbox.read("new/deep/canary.txt"), "mine");
}

/// A project whose selftest got a signal while its canary was in place.
fn signalled_selftest(signal: i32) -> Sandbox {
    let sandbox =
        with_hook("#!/bin/sh\ntouch ../started\nwhile [ -e ../started ]; do sleep 0.1; done\n");
    let mut selftest = sandbox
        .command(crate::common::HOOKD)
        .arg("selftest")
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    while !sandbox.home.join("started").exists() {
        assert!(selftest.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    // SAFETY: the child has not been reaped, so its id is still its own.
    unsafe { libc::kill(selftest.id().cast_signed(), signal) };
    assert_eq!(selftest.wait().unwrap().signal(), Some(signal));
    sandbox.remove("../started");
    sandbox
}

#[test]
fn what_a_killed_selftest_left_is_removed_by_the_next_and_by_uninstall() {
    let sandbox = signalled_selftest(libc::SIGKILL);
    assert_eq!(sandbox.read("new/deep/canary.txt"), "TODO");
    assert!(proof(sandbox.script("check", REJECTS_TODO), "mine").starts_with("proven"));
    assert!(!sandbox.root.join("new").exists());

    let sandbox = signalled_selftest(libc::SIGKILL);
    sandbox.hookd(&["uninstall"]).exits(0);
    assert!(!sandbox.root.join("new").exists());
}

#[test]
fn a_selftest_that_is_told_to_end_takes_its_canary_along() {
    assert!(!signalled_selftest(libc::SIGTERM).root.join("new").exists());
}

#[test]
fn a_made_up_token_hides_nothing_from_the_journal() {
    let mut sandbox = Sandbox::new();
    sandbox
        .env
        .insert("HOOKD_SELFTEST".into(), "made-up".into());
    sandbox.ready().write("a.json", "{").rejects(&["a.json"]);
    assert_eq!(sandbox.last_outcome("syntax").unwrap(), "fail");
}

#[test]
fn a_session_start_proves_a_changed_hook_again_and_speaks_only_if_that_fails() {
    let sandbox = with_hook(REJECTS_TODO);
    sandbox.start_proven_session().is_silent();
    sandbox
        .script("check", "#!/bin/sh\n")
        .a_session_start_tells(&["accepted its canary"]);
    assert!(!sandbox.root.join("new").exists());
}

#[test]
fn the_lines_offered_for_an_unchecked_language_work_as_printed() {
    let sandbox = Sandbox::new();
    for program in ["cc", "as"] {
        sandbox.link(program, &crate::common::tools::system(program));
    }
    let offered = sandbox
        .file("src/main.c", "int a;\n")
        .hookd(&["init"])
        .exits(0)
        .says(&["Nothing checks C."])
        .stdout
        .clone();
    let lines = offered
        .lines()
        .skip_while(|line| !line.contains("[hooks.c]"))
        .take_while(|line| !line.is_empty());
    sandbox.configure(&lines.collect::<Vec<_>>().join("\n"));
    assert!(proof(&sandbox, "c").starts_with("proven"));
    assert!(!sandbox.hookd(&["status"]).stdout.contains("Nothing checks"));
}

#[test]
fn status_tells_a_linter_that_is_unproven_from_one_with_nothing_to_check() {
    let sandbox = Sandbox::new();
    sandbox
        .with_ruff()
        .file("a.py", "")
        .hookd(&["init", "--no-selftest"]);
    let status = sandbox.hookd(&["status"]).stdout;
    let row = |id| status.lines().find(|it| it.trim_start().starts_with(id));
    assert!(row("ruff").unwrap().contains("not proven"), "{status}");
    assert_eq!(row("eslint"), None);
    assert!(status.contains("tools that check no language"), "{status}");
}

#[test]
fn the_demo_needs_only_git_and_leaves_nothing_behind() {
    let sandbox = Sandbox::new();
    sandbox
        .remove("../../bin/node")
        .hookd(&["demo"])
        .exits(0)
        .says(&[
            "prices.json:1",
            "git.",
            "passed in silence",
            "eslint could not run",
        ]);
    assert!(!sandbox.base.join("state").exists());
}
