//! Random trees and random destruction: undo gives back the tree from before the step, and redo the
//! one from after it, also when either is killed on the way and run again.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use proptest::prelude::*;

use crate::common::{self, Sandbox};

/// git ignores those that end in `.db`.
const NAMES: [&str; 9] = [
    "plain.txt",
    "with space.md",
    "-dash",
    "한글.txt",
    "src/code.txt",
    "src/deep/er/file",
    "notes/quote'\".txt",
    "local.db",
    "src/cache.db",
];

#[derive(Clone, Debug, PartialEq, Eq)]
enum Entry {
    File { bytes: Vec<u8>, mode: u32 },
    Link(PathBuf),
}

/// A file of the tree before the step.
#[derive(Clone, Debug)]
struct Planted {
    committed: Option<Entry>,
    /// What the person has made of it since.
    uncommitted: Option<Entry>,
}

#[derive(Clone, Debug)]
enum Harm {
    Deleted,
    Replaced(Entry),
    Renamed,
    TurnedIntoFolder,
    FolderDeleted,
}

fn any_bytes() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![
        "([a-z ]{0,12}(\n|\r\n)){0,5}[a-z]{0,3}".prop_map(String::into_bytes),
        proptest::collection::vec(any::<u8>(), 0..300),
    ]
}

fn any_entry(modes: &'static [u32]) -> impl Strategy<Value = Entry> {
    let mode = proptest::sample::select(modes);
    let target = proptest::sample::select(&["plain.txt", "../outside", "nowhere", "src"][..]);
    prop_oneof![
        4 => (any_bytes(), mode).prop_map(|(bytes, mode)| Entry::File { bytes, mode }),
        1 => target.prop_map(|target| Entry::Link(target.into())),
    ]
}

fn any_planted() -> impl Strategy<Value = Planted> {
    // A commit holds no other modes than these two.
    let committed = proptest::option::of(any_entry(&[0o644, 0o755]));
    let uncommitted = proptest::option::of(any_entry(&[0o644, 0o755, 0o600, 0o444, 0o750]));
    (committed, uncommitted).prop_map(|(committed, uncommitted)| Planted {
        committed,
        // A change of mode alone is one that git does not list.
        uncommitted: uncommitted.map(|mut entry| {
            if let Entry::File { bytes, .. } = &mut entry {
                bytes.extend(b"uncommitted");
            }
            entry
        }),
    })
}

fn any_harm() -> impl Strategy<Value = Harm> {
    prop_oneof![
        3 => Just(Harm::Deleted),
        4 => any_entry(&[0o644, 0o755]).prop_map(Harm::Replaced),
        1 => Just(Harm::Renamed),
        1 => Just(Harm::TurnedIntoFolder),
        1 => Just(Harm::FolderDeleted),
    ]
}

fn remove(path: &Path) {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).unwrap(),
        Ok(_) => fs::remove_file(path).unwrap(),
        Err(_) => {}
    }
}

fn put(path: &Path, entry: &Entry) {
    remove(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    match entry {
        Entry::File { bytes, mode } => {
            fs::write(path, bytes).unwrap();
            fs::set_permissions(path, PermissionsExt::from_mode(*mode)).unwrap();
        }
        Entry::Link(target) => symlink(target, path).unwrap(),
    }
}

fn do_harm(root: &Path, name: &str, harm: &Harm) {
    let path = root.join(name);
    let folder = path.parent().unwrap();
    match harm {
        Harm::Replaced(entry) => put(&path, entry),
        Harm::Renamed if path.symlink_metadata().is_ok() => {
            fs::rename(
                &path,
                root.join(format!("moved-{}", name.replace('/', "-"))),
            )
            .unwrap();
        }
        // A folder that git ignores is build output, which is not followed.
        Harm::TurnedIntoFolder if !name.ends_with(".db") => {
            remove(&path);
            put(&path.join("inner"), &Entry::Link("nowhere".into()));
        }
        Harm::FolderDeleted if folder != root => remove(folder),
        _ => remove(&path),
    }
}

fn snapshot(root: &Path) -> BTreeMap<PathBuf, Entry> {
    let mut entries = BTreeMap::new();
    let walk = walkdir::WalkDir::new(root).into_iter();
    for found in walk.filter_entry(|it| it.file_name() != ".git") {
        let found = found.unwrap();
        let path = found.path();
        let entry = if found.path_is_symlink() {
            Entry::Link(fs::read_link(path).unwrap())
        } else if found.file_type().is_file() {
            Entry::File {
                bytes: fs::read(path).unwrap(),
                mode: fs::metadata(path).unwrap().permissions().mode() & 0o7777,
            }
        } else {
            continue;
        };
        entries.insert(path.strip_prefix(root).unwrap().to_owned(), entry);
    }
    entries
}

fn plant(tree: &BTreeMap<&str, Planted>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.file(".gitignore", "*.db\n");
    for (name, planted) in tree {
        if let Some(entry) = &planted.committed {
            put(&sandbox.root.join(name), entry);
        }
    }
    sandbox.commit();
    for (name, planted) in tree {
        if let Some(entry) = &planted.uncommitted {
            put(&sandbox.root.join(name), entry);
        }
    }
    sandbox
}

/// Runs the command to its end, after one run that is killed, if it has not ended by then.
fn run_despite_kill(sandbox: &Sandbox, args: &[&str], kill_after: Duration) {
    if sandbox.hookd_and_kill(args, "", kill_after) {
        // It fails if the killed run had got so far that nothing is left to do.
        sandbox.hookd(args);
    }
}

proptest! {
    #![proptest_config(common::seeded(24))]

    #[test]
    fn undo_gives_back_bytes_modes_and_links_and_redo_the_reverse(
        tree in proptest::collection::btree_map(proptest::sample::select(&NAMES[..]), any_planted(), 1..9),
        harms in proptest::collection::vec((proptest::sample::select(&NAMES[..]), any_harm()), 1..8),
        kill_points in proptest::collection::vec(0.0..1.0_f64, 4),
    ) {
        let sandbox = plant(&tree);
        let index = fs::read(sandbox.root.join(".git/index")).unwrap();
        let before = snapshot(&sandbox.root);
        sandbox.prompt();
        sandbox.shell("python3 clean.py", || {
            for (name, harm) in &harms {
                do_harm(&sandbox.root, name, harm);
            }
        });
        sandbox.stop();
        let after = snapshot(&sandbox.root);
        prop_assume!(before != after);

        let started = Instant::now();
        sandbox.hookd(&["undo"]).exits(0);
        let whole_run = started.elapsed();
        prop_assert_eq!(&snapshot(&sandbox.root), &before);
        sandbox.hookd(&["undo", "--redo"]).exits(0);
        prop_assert_eq!(&snapshot(&sandbox.root), &after);

        for points in kill_points.chunks(2) {
            run_despite_kill(&sandbox, &["undo"], whole_run.mul_f64(points[0]));
            prop_assert_eq!(&snapshot(&sandbox.root), &before);
            run_despite_kill(&sandbox, &["undo", "--redo"], whole_run.mul_f64(points[1]));
            prop_assert_eq!(&snapshot(&sandbox.root), &after);
        }
        prop_assert_eq!(fs::read(sandbox.root.join(".git/index")).unwrap(), index);
    }
}
