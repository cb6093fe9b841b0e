//! `hookd check --since`, in a repository that hookd has never seen.

use crate::common::{Done, Sandbox};

const UNDEFINED: &str = "print(missing)\n";

/// `main` has an old finding, and gains another after the branch has left it.
fn on_a_branch() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.with_ruff().file("old.py", UNDEFINED).commit();
    sandbox.git(&["branch", "topic"]);
    sandbox.file("later.py", UNDEFINED).commit();
    sandbox.git(&["switch", "-q", "topic"]);
    sandbox
}

fn check(sandbox: &Sandbox) -> Done {
    sandbox.hookd(&["check", "--since", "main"])
}

#[test]
fn old_findings_pass_also_in_a_file_that_moved() {
    let sandbox = on_a_branch();
    check(&sandbox).exits(0).says(&["0 files changed"]);
    sandbox.remove("old.py");
    sandbox.file("moved.py", UNDEFINED).commit();
    check(&sandbox).exits(0).says(&["Passed", "2 files"]);
}

#[test]
fn a_new_finding_fails_whether_or_not_it_is_committed() {
    let sandbox = on_a_branch();
    sandbox.file("committed.py", "print(one)\n").commit();
    sandbox.file("untracked.py", "print(two)\n");
    let done = check(&sandbox);
    done.exits(1).says(&["committed.py:1", "untracked.py:1"]);
    assert!(!done.stdout.contains("old.py"));

    let result = sandbox.hookd(&["check", "--since=main", "--json"]).json();
    assert_eq!(result["outcome"], "fail");
    assert_eq!(result["findings"][0]["rule"], "F821");
    assert_eq!(result["base"], sandbox.git(&["rev-parse", "main~"]).trim());
}

#[test]
fn a_branch_cannot_lower_its_own_bar() {
    for config in [".hookd/config.toml", ".hookd/local.toml"] {
        let sandbox = on_a_branch();
        sandbox.file(config, "disable = ['ruff']\n");
        sandbox.file("new.py", "print(one)\n").commit();
        check(&sandbox).exits(1).says(&["new.py:1", "lowers"]);
    }
}

#[test]
fn no_formatter_rewrites_the_branch() {
    let sandbox = on_a_branch();
    sandbox.configure("enable = ['format']\n");
    sandbox.file("ruff.toml", "[format]\nquote-style = 'double'\n");
    sandbox.file("new.py", "a='b'\n").commit();
    check(&sandbox).exits(0);
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_missing_revision_or_linter_is_no_pass() {
    let sandbox = on_a_branch();
    let shallow = sandbox.hookd(&["check", "--since", "origin/main"]);
    shallow.exits(3).says(&["origin/main", "fetch-depth"]);
    sandbox.remove(".venv").file("new.py", "a = 1\n");
    check(&sandbox).exits(3).says(&["could not run"]);
}
