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

#[test]
fn one_secret_that_goes_from_a_file_of_settings_is_a_loss() {
    let sandbox = Sandbox::new();
    let settings = |key: &str| format!("A=1\nB=2\nC=3\nD=4\nAPI_TOKEN={key}\n");
    let key = "q7Lm2Xw9Rt4Zk8Bn5Vc1";
    sandbox.file(".env", settings("changeme")).ready();
    let setup = |key: &str| sandbox.shell("make setup", || sandbox.file(".env", settings(key)));
    assert_eq!(setup(key).to_user(), "");
    sandbox.stop();
    sandbox.file(".env", settings(key) + "E=5\n").prompt();
    setup("").tells_user(&["hookd undo .env"]);
    sandbox.hookd(&["undo", ".env"]).exits(0);
    assert!(sandbox.read(".env").contains(key));
}

#[test]
fn a_database_that_is_emptied_in_place_is_a_loss() {
    let sandbox = with_notes();
    let run = |sql: &str| {
        let script = "import sqlite3, sys; sqlite3.connect('dev.db').executescript(sys.argv[1])";
        sandbox.run("python3", &["-c", script, sql], "").exits(0);
    };
    run("create table t(a); insert into t values (zeroblob(90000))");
    sandbox.stop();
    sandbox.prompt();
    let added = sandbox.shell("./seed", || run("insert into t values (1)"));
    assert_eq!(added.to_user(), "");
    sandbox.stop();
    run("insert into t values (2)");
    sandbox.prompt();
    let emptied = sandbox.shell("./reset", || run("delete from t"));
    emptied.tells_user(&["hookd undo dev.db"]);
}

#[test]
fn what_an_interrupted_command_destroyed_comes_back_at_once() {
    let sandbox = with_notes();
    sandbox.write("good.txt", "kept\n");
    sandbox.stop();
    sandbox.prompt();
    sandbox.begin("python3 clean.py");
    sandbox.remove("notes.txt").hookd(&["undo"]).exits(0);
    assert_eq!(sandbox.read("notes.txt"), NOTES);
    assert_eq!(sandbox.read("good.txt"), "kept\n");
}

#[test]
fn after_a_declined_command_the_agent_is_not_sent_to_undo_the_persons_own_change() {
    let sandbox = with_notes();
    sandbox.begin("python3 clean.py");
    sandbox.file("notes.txt", "Written anew, by hand.\n");
    let reply = sandbox.prompt();
    reply.tells_user(&["It, or you, replaced notes.txt", "hookd undo notes.txt"]);
    assert!(!reply.to_agent().contains("undo"), "{reply:#?}");
}

#[test]
fn a_loss_in_another_work_tree_is_named_by_its_whole_path() {
    let sandbox = with_notes();
    sandbox.git(&["worktree", "add", "-q", "../side"]);
    sandbox.file("../side/notes.txt", NOTES);
    let reply = sandbox.shell("cd ../side && make clean", || {
        sandbox.remove("../side/notes.txt")
    });
    reply.tells_user(&["hookd undo /", "/side/notes.txt"]);
}
