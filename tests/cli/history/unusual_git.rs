//! What git hides, rewrites or keeps in another way clears no debt, and makes no old finding new.

use std::fs;

use crate::common::Sandbox;

const BAD: &str = "{";

fn breaks(sandbox: &Sandbox, name: &str) {
    let reply = sandbox.shell("python3 tool.py", || sandbox.file(name, BAD));
    reply.rejects(&[name]);
}

#[test]
fn a_file_that_git_is_told_not_to_look_at_is_still_checked() {
    for flag in ["--skip-worktree", "--assume-unchanged"] {
        let sandbox = Sandbox::new();
        sandbox.file("a.json", "{}").commit();
        sandbox.git(&["update-index", flag, "a.json"]);
        sandbox.prompt();
        breaks(&sandbox, "a.json");
        sandbox.stop().rejects(&["a.json"]);
    }
}

#[test]
fn a_change_inside_a_submodule_is_checked() {
    let library = Sandbox::new();
    library.file("a.json", "{}").commit();
    let sandbox = Sandbox::new();
    let source = crate::common::text(&library.root);
    let allow = "protocol.file.allow=always";
    sandbox.git(&["-c", allow, "submodule", "add", source, "library"]);
    sandbox.commit().prompt();
    sandbox.shell("python3 tool.py", || sandbox.file("library/a.json", BAD));
    sandbox.stop().rejects(&["a.json"]);
}

#[test]
fn a_filtered_file_comes_back_as_it_was_on_the_disk() {
    let sandbox = Sandbox::new();
    sandbox.git(&["config", "filter.hide.clean", "sed s/plain/hidden/"]);
    sandbox.git(&["config", "filter.hide.smudge", "sed s/hidden/plain/"]);
    sandbox.file(".gitattributes", "*.txt filter=hide eol=crlf\n");
    sandbox.file("a.txt", "plain\r\n").commit().prompt();
    sandbox.shell("python3 clean.py", || sandbox.remove("a.txt"));
    sandbox.hookd(&["undo", "a.txt"]).exits(0);
    assert_eq!(sandbox.read("a.txt"), "plain\r\n");
}

/// Jujutsu moves a detached `HEAD` by writing the file, so the reflog says nothing.
#[test]
fn a_commit_that_leaves_no_trace_in_the_reflog_clears_no_debt() {
    let sandbox = Sandbox::new();
    sandbox.file("a.json", "{}").ready();
    breaks(&sandbox, "a.json");
    sandbox.shell("jj commit -m work", || {
        sandbox.git(&["add", "-A"]);
        let tree = sandbox.git(&["write-tree"]);
        let commit = sandbox.git(&["commit-tree", tree.trim(), "-p", "HEAD", "-m", "work"]);
        fs::write(sandbox.root.join(".git/HEAD"), commit).unwrap();
    });
    sandbox.stop().rejects(&["a.json"]);
}

#[test]
fn a_merge_that_leaves_markers_holds_the_stop() {
    let sandbox = Sandbox::new();
    sandbox.file("a.txt", "one\n").commit();
    sandbox.git(&["switch", "-qc", "side"]);
    sandbox.file("a.txt", "side\n").commit();
    sandbox.git(&["switch", "-q", "main"]);
    sandbox.file("a.txt", "main\n").commit().prompt();
    let merge = || sandbox.run("git", &["merge", "side"], "");
    sandbox
        .failing_shell("git merge side", "CONFLICT", merge)
        .proceeds();
    sandbox.stop().rejects(&["a.txt", "conflict"]);
}

#[test]
fn outside_git_a_folder_where_a_person_ran_init_is_walked() {
    let sandbox = Sandbox::without_git("plain");
    sandbox.file("notes.txt", "the person's");
    sandbox.hookd(&["init", "--no-selftest"]).exits(0);
    sandbox.prompt();
    breaks(&sandbox, "new.json");
    sandbox
        .shell("python3 clean.py", || sandbox.remove("notes.txt"))
        .tells_user(&["hookd undo notes.txt"]);
}
