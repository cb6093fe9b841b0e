//! `hookd log`, its filters, and following it.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;

use crate::common::{HOOKD, Sandbox};

/// One session that writes good and bad JSON, and another that is blocked.
fn two_sessions() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.ready();
    sandbox.write("good.json", "{}").passes("syntax");
    sandbox.write("bad.json", "{").rejects(&["bad.json"]);
    sandbox.session = "other-2".into();
    sandbox.ask_shell("rm -rf /").rejects(&["files.protected"]);
    sandbox
}

fn entries(sandbox: &Sandbox, flags: &[&str]) -> Vec<Value> {
    let printed = sandbox.hookd(&[&["log", "--json"], flags].concat());
    let lines = printed.exits(0).stdout.lines();
    lines
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn filters_pick_whole_entries_in_their_order() {
    let sandbox = two_sessions();
    let all = sandbox.journal();
    assert_eq!(entries(&sandbox, &["--last", "2"]), all[all.len() - 2..]);
    assert_eq!(entries(&sandbox, &["-n", "1000"]), all);
    assert_eq!(
        entries(&sandbox, &["--session", "oth"]),
        all[all.len() - 1..]
    );

    let failures = entries(&sandbox, &["--outcome", "FAIL"]);
    assert_eq!(failures.len(), 2);
    assert_eq!(failures[0]["paths"][0]["path"], "bad.json");
    assert_eq!(failures[1]["command"], "rm -rf /");

    // The count is of the entries that match, and the outcome is that of the hook named.
    let flags = ["--hook", "Syntax", "--outcome", "fail", "--last", "1"];
    assert_eq!(entries(&sandbox, &flags), failures[..1]);

    let none = sandbox.hookd(&["log", "--hook", "sintax"]);
    none.exits(0)
        .says(&["Nothing matches", "The nearest is `syntax`"]);
    let misspelt = sandbox.hookd(&["log", "--outcome", "failed"]);
    misspelt.exits(2).says(&["pass, fail, broken, skipped"]);
}

#[test]
fn a_line_says_what_came_of_a_failure_and_names_an_unused_tool_only_if_asked() {
    let sandbox = two_sessions();
    sandbox.write("a.py", "a = 1\n");
    let all = sandbox.hookd(&["log"]);
    all.says(&["commands: fail (files.protected)", "-> blocked"]);
    assert!(!all.stdout.contains("pylint"), "{}", all.stdout);
    let asked = sandbox.hookd(&["log", "--hook", "pylint"]);
    asked.says(&["pylint: skipped (this project does not use it here)"]);
}

#[test]
fn following_prints_the_last_entry_and_then_new_ones() {
    let sandbox = two_sessions();
    let mut following = sandbox
        .command(HOOKD)
        .args(["log", "--follow", "--last", "1", "--outcome", "fail"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(following.stdout.take().unwrap()).lines();
    let last = lines.next().unwrap().unwrap();
    sandbox.ask_shell("ls").proceeds();
    sandbox.write("worse.json", "[").rejects(&["worse.json"]);
    let new = lines.next().unwrap().unwrap();
    following.kill().unwrap();
    following.wait().unwrap();
    assert!(last.contains("rm -rf /"), "{last}");
    assert!(new.contains("worse.json"), "{new}");
}

#[test]
fn status_fails_only_when_the_config_has_a_mistake() {
    let sandbox = Sandbox::new();
    sandbox.hookd(&["status"]).exits(0);
    sandbox.configure("profil = 'strict'");
    sandbox.hookd(&["status"]).exits(1).says(&["profil"]);
    sandbox.hookd(&["status", "--json"]).exits(1);
}
