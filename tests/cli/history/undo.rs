//! The notice of a loss, and `hookd undo`.

use std::fs;

use crate::common::{Reply, Sandbox, tools};

const NOTES: &str = "one\ntwo\nthree\nfour\n";

fn with_notes() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.file("app.txt", "code\n").commit();
    sandbox.file("notes.txt", NOTES).prompt();
    sandbox
}

fn script_deletes(sandbox: &Sandbox, name: &str) -> Reply {
    sandbox.shell("python3 clean.py", || sandbox.remove(name))
}

fn state_holds(sandbox: &Sandbox, text: &str) -> bool {
    let args = ["-rq", text, &sandbox.env["HOOKD_HOME"]];
    sandbox.run(tools::system("grep"), &args, "").code == 0
}

#[test]
fn a_loss_is_told_to_both_with_the_line_that_brings_it_back() {
    let sandbox = with_notes();
    let reply = script_deletes(&sandbox, "notes.txt");
    reply.proceeds().tells_user(&["hookd undo notes.txt"]);
    assert!(reply.to_agent().contains("hookd undo notes.txt"));
    let list = sandbox.hookd(&["undo", "--list"]);
    list.exits(0).says(&["python3 clean.py", "notes.txt"]);

    sandbox.hookd(&["undo", "--dry-run", "notes.txt"]).exits(0);
    assert!(!sandbox.root.join("notes.txt").exists());
    sandbox.hookd(&["undo", "notes.txt"]).exits(0);
    assert_eq!(sandbox.read("notes.txt"), NOTES);
}

#[test]
fn a_replacement_is_a_loss_and_an_ordinary_turn_has_none() {
    let sandbox = with_notes();
    sandbox.edit("notes.txt", "two", "2").passes("syntax");
    let build = || sandbox.file("dist/out.txt", "built").file("log.txt", "x");
    assert_eq!(sandbox.shell("npm run build", build).to_user(), "");
    script_deletes(&sandbox, "dist").is_silent();
    script_deletes(&sandbox, "log.txt").is_silent();
    script_deletes(&sandbox, "app.txt").is_silent();
    sandbox
        .shell("python3 tool.py", || sandbox.file("notes.txt", "other\n"))
        .tells_user(&["hookd undo notes.txt"]);
}

#[test]
fn a_file_that_has_changed_since_is_left_and_named() {
    let sandbox = with_notes();
    sandbox.shell("python3 tool.py", || {
        sandbox.file("notes.txt", "").file("app.txt", "new\n")
    });
    sandbox.stop();
    sandbox.file("notes.txt", "typed again");
    let undone = sandbox.hookd(&["undo"]);
    undone.exits(1).says(&["notes.txt", "changed since"]);
    assert_eq!(sandbox.read("notes.txt"), "typed again");
    assert_eq!(sandbox.read("app.txt"), "code\n");
}

#[test]
fn a_database_comes_back_with_its_write_ahead_log() {
    let sandbox = Sandbox::new();
    sandbox.file(".gitignore", "app.db*\n").commit();
    let python = |code: &str| {
        let program = format!("import os, sqlite3\ndb = sqlite3.connect('app.db')\n{code}");
        let done = sandbox.run("python3", &["-c", &program], "");
        done.exits(0).stdout.clone()
    };
    // Ending without a close leaves the row in the log alone.
    python(
        "db.executescript('pragma journal_mode=wal; create table t(a); insert into t values (7)')\n\
         os._exit(0)",
    );
    sandbox.prompt();
    sandbox.shell("python3 reset.py", || {
        sandbox.remove("app.db").remove("app.db-wal")
    });
    sandbox.hookd(&["undo", "app.db"]).exits(0);
    let rows = python("print(db.execute('select a from t').fetchall())");
    assert_eq!(rows, "[(7,)]\n");
}

#[test]
fn a_credential_file_is_kept_only_if_a_step_destroyed_it() {
    let sandbox = Sandbox::new();
    sandbox.commit().file(".env", "PASSWORD=hunter2\n").prompt();
    sandbox.shell("python3 tool.py", || ());
    assert!(!state_holds(&sandbox, "hunter2"));

    let reply = script_deletes(&sandbox, ".env");
    reply.tells_user(&["hookd undo .env"]);
    let list = sandbox.hookd(&["undo", "--list"]);
    assert!(!format!("{reply:?}{list:?}").contains("hunter2"));
    sandbox.hookd(&["undo", ".env"]).exits(0);
    assert_eq!(sandbox.read(".env"), "PASSWORD=hunter2\n");
}

#[test]
fn the_loss_of_a_file_past_the_cap_is_told_as_final() {
    let sandbox = Sandbox::new();
    sandbox.configure("[undo]\nmax-file-mib = 1\n").ready();
    sandbox.stop();
    sandbox.file("video.bin", vec![7; 2 << 20]).prompt();
    let reply = script_deletes(&sandbox, "video.bin");
    reply.tells_user(&["video.bin"]);
    assert!(!reply.to_user().contains("hookd undo video.bin"));
    let undone = sandbox.hookd(&["undo", "video.bin"]);
    undone.exits(1).says(&["was not saved"]);
}

#[test]
fn undo_that_cannot_store_its_copies_says_so() {
    let mut sandbox = Sandbox::new();
    sandbox.commit().file("notes.txt", NOTES);
    let not_a_folder = sandbox.base.join("file");
    fs::write(&not_a_folder, "").unwrap();
    let place = not_a_folder.join("state").display().to_string();
    sandbox.env.insert("HOOKD_HOME".into(), place);
    sandbox.prompt().proceeds().tells_user(&["state"]);
}

#[test]
fn a_file_that_does_not_change_is_stored_once() {
    let sandbox = with_notes();
    sandbox.file("copy.txt", NOTES);
    for number in 0..3 {
        sandbox.prompt();
        sandbox.shell("python3 tool.py", || sandbox.file("n", number.to_string()));
        sandbox.stop();
    }
    let state = walkdir::WalkDir::new(&sandbox.env["HOOKD_HOME"]).into_iter();
    let copies = state.filter(|it| {
        fs::read(it.as_ref().unwrap().path()).is_ok_and(|bytes| bytes == NOTES.as_bytes())
    });
    assert_eq!(copies.count(), 1);
}
