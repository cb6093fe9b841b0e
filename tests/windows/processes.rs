//! Job objects, crashes, and state under parallel events.

use std::fs;
use std::time::Duration;

use hookd::testing::process::{self, Command, Why};
use hookd::testing::store;

use crate::sandbox::eventually;
use crate::{HOOKD, Sandbox};

/// Starts a child that Node does not end with its parent, and waits for ever.
const PARENT: &str = "const fs = require('fs'), forever = 'setInterval(() => {}, 1000)';
    const child = require('child_process').spawn(process.execPath, ['-e', forever], { detached: \
                      true, stdio: 'ignore' });
    fs.writeFileSync('ids.new', `${process.pid} ${child.pid}`);
    fs.renameSync('ids.new', 'ids');
    setInterval(() => {}, 1000);";

fn assert_tree_ends(sandbox: &Sandbox, end: impl FnOnce()) {
    eventually("the tree should start", || {
        sandbox.root.join("ids").exists()
    });
    let ids: Vec<u32> = sandbox
        .read("ids")
        .split(' ')
        .map(|id| id.parse().unwrap())
        .collect();
    assert!(!ids.iter().copied().any(process::has_ended));
    end();
    eventually("the tree should end", || {
        ids.iter().copied().all(process::has_ended)
    });
}

#[test]
fn ending_a_process_ends_its_whole_tree() {
    let sandbox = Sandbox::new();
    let mut running = Command::new("node")
        .args(["-e", PARENT])
        .cwd(&sandbox.root)
        .spawn()
        .unwrap();
    assert_tree_ends(&sandbox, || drop(running.end(Why::TimedOut(Duration::MAX))));
}

#[test]
fn a_host_that_kills_hookd_ends_what_it_started() {
    let sandbox = Sandbox::new();
    sandbox
        .file("parent.js", PARENT)
        .configure("[gate]\nsteps = [{ name = 'test', run = 'node parent.js' }]\n");
    let mut hookd = sandbox.command(HOOKD).arg("gate").spawn().unwrap();
    assert_tree_ends(&sandbox, || hookd.kill().unwrap());
    hookd.wait().unwrap();
}

#[test]
fn neither_a_timeout_nor_a_crash_is_read_as_a_verdict() {
    let why = |code, timeout| {
        Command::new("node")
            .args(["-e", code])
            .run(timeout)
            .unwrap_err()
            .why
    };
    assert!(matches!(
        why("setInterval(() => {}, 1000)", Duration::from_millis(200)),
        Why::TimedOut(_)
    ));
    assert!(matches!(
        why("process.exit(0xC0000005 | 0)", Duration::from_mins(2)),
        Why::Killed(_)
    ));
}

#[test]
fn a_detached_program_gets_its_arguments_and_variables() {
    let folder = tempfile::tempdir().unwrap();
    let words = ["한 글", "", r#"a\"b"#, r"C:\a b\"];
    let code =
        "fs.writeFileSync('out', JSON.stringify([...process.argv.slice(1), process.env.GIVEN]))";
    let command = Command::new("node")
        .args(["-e", code])
        .args(words)
        .env("given", "값")
        .cwd(folder.path());
    let id = command.detach().unwrap();
    eventually("it should end", || process::has_ended(id));
    let heard: Vec<String> =
        serde_json::from_slice(&fs::read(folder.path().join("out")).unwrap()).unwrap();
    assert_eq!(heard, [&words[..], &["값"]].concat());
}

#[test]
fn parallel_updates_lose_nothing_while_a_reader_has_the_file_open() {
    let folder = tempfile::tempdir().unwrap();
    let file = &folder.path().join(r"a\count.json");
    let add = || store::update(file, |count: &mut u32| *count += 1).unwrap();
    add();
    let reader = fs::File::open(file).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..10).for_each(|_| add()));
        }
        std::thread::sleep(Duration::from_millis(30));
        drop(reader);
    });
    assert_eq!(store::load(file).cached(), Some(41));
}
