//! Every tool in `hooks/` through the same trials, each with the real program. The table is
//! `tests/data/tools.toml`. `HOOKD_TEST_HOOKS=flake8,ty` tries only those.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, thread};

use hookd::testing::env;
use serde::Deserialize;

use crate::common::{Reply, Sandbox, text, tools};

/// In a row's `finding`, what differs between the old finding and the new.
const NAME: &str = "NAME";

/// A small project for one tool. The table's opening comment explains the keys.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Row {
    #[serde(default)]
    programs: Vec<String>,
    #[serde(default)]
    packages: Vec<String>,
    project: BTreeMap<String, String>,
    file: String,
    clean: String,
    harmless: String,
    finding: String,
    rule: String,
    excluded: String,
    #[serde(default)]
    cannot_tell_excluded: bool,
    broken: BTreeMap<String, String>,
}

/// One row's project, with only its hook on.
struct Trial<'a> {
    hook: &'a str,
    row: &'a Row,
    runs_at_stop: bool,
    sandbox: Sandbox,
}

fn table() -> BTreeMap<String, Row> {
    toml::from_str(&read("tests/data/tools.toml")).unwrap()
}

fn in_repository(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

fn read(name: &str) -> String {
    fs::read_to_string(in_repository(name)).unwrap()
}

fn definition(hook: &str) -> toml::Table {
    read(&format!("hooks/{hook}.toml")).parse().unwrap()
}

#[test]
fn every_tool_has_a_row_in_the_table_and_in_the_manual() {
    let mut defined = BTreeSet::new();
    for entry in fs::read_dir(in_repository("hooks")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if let Some(hook) = name.strip_suffix(".toml")
            && definition(hook).contains_key("tool")
        {
            defined.insert(hook.to_owned());
        }
    }
    assert_eq!(defined, table().into_keys().collect());
    let manual = read("docs/tools.md");
    for hook in defined {
        let row = format!("\n| `{hook}` |");
        assert!(manual.contains(&row), "docs/tools.md lacks `{hook}`");
    }
}

#[test]
fn every_tool_passes_every_trial() {
    let mut rows = table();
    if let Some(wanted) = env::get("HOOKD_TEST_HOOKS") {
        rows.retain(|hook, _| wanted.split(',').any(|it| it == hook));
    }
    assert!(!rows.is_empty(), "HOOKD_TEST_HOOKS names no row");
    let waiting = Mutex::new(rows.iter());
    let failed = Mutex::new(Vec::new());
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                loop {
                    let Some((hook, row)) = waiting.lock().unwrap().next() else {
                        break;
                    };
                    if !passes_every_trial(hook, row) {
                        failed.lock().unwrap().push(hook);
                    }
                }
            });
        }
    });
    let failed = failed.into_inner().unwrap();
    assert!(failed.is_empty(), "see above for {failed:?}");
}

/// In a thread of its own, whose name shows in the message of a failure.
fn passes_every_trial(hook: &str, row: &Row) -> bool {
    thread::scope(|scope| {
        let named = thread::Builder::new().name(hook.to_owned());
        let trials = named.spawn_scoped(scope, || {
            let trial = Trial::new(hook, row);
            trial.selftest();
            trial.clean_file();
            trial.excluded_file();
            trial.old_finding();
            trial.new_finding();
            trial.broken_config();
            trial.missing_program();
        });
        trials.unwrap().join().is_ok()
    })
}

/// `SET/NAME` is in a set of `tests/tools.sh`, or in Rust's toolchain. A bare name is the machine's.
fn program(spelling: &str) -> PathBuf {
    match spelling.split_once('/') {
        None => tools::system(spelling),
        // Not rustup's shim, which needs the real home.
        Some(("rust", name)) => {
            let mut rustc = std::process::Command::new("rustc");
            let printed = rustc.args(["--print", "sysroot"]).output().unwrap().stdout;
            let sysroot = String::from_utf8(printed).unwrap();
            Path::new(sysroot.trim()).join("bin").join(name)
        }
        Some((set, name)) => tools::set(set).join("bin").join(name),
    }
}

fn name_on_path(spelling: &str) -> &str {
    spelling.rsplit('/').next().unwrap()
}

impl<'a> Trial<'a> {
    fn new(hook: &'a str, row: &'a Row) -> Self {
        let mut sandbox = Sandbox::new();
        // Copies of the project lie in a hidden folder, as at a user's. Some tools skip those.
        let state = sandbox.home.join(".local/state/hookd");
        let go_cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("go-cache");
        for (name, value) in [
            ("HOOKD_HOME", text(&state)),
            ("GOCACHE", text(&go_cache)),
            ("CGO_ENABLED", "0"),
        ] {
            sandbox.env.insert(name.into(), value.into());
        }
        for spelling in &row.programs {
            sandbox.link(name_on_path(spelling), &program(spelling));
        }
        let mut dependencies = BTreeMap::new();
        for spelling in &row.packages {
            let (set, name) = spelling.split_once('/').unwrap();
            let link = sandbox.root.join("node_modules").join(name);
            fs::create_dir_all(link.parent().unwrap()).unwrap();
            symlink(tools::package(set, name), link).unwrap();
            dependencies.insert(name, "*");
        }
        if !dependencies.is_empty() {
            let manifest = serde_json::json!({"type": "module", "devDependencies": dependencies});
            sandbox.file("package.json", manifest.to_string());
        }
        sandbox.configure(&format!(
            "profile = \"minimal\"\nenable = [\"{hook}\"]\n\
             disable = [\"syntax\", \"commands\", \"undo\", \"bypass\", \"secrets\", \"tamper\"]\n"
        ));
        for (name, content) in &row.project {
            sandbox.file(name, content);
        }
        sandbox.file(&row.file, &row.clean).ready();
        let when = definition(hook).remove("when");
        Self {
            hook,
            row,
            runs_at_stop: when == Some("stop".into()),
            sandbox,
        }
    }

    fn finding(&self, name: &str) -> String {
        self.row.finding.replace(NAME, name)
    }

    /// Begins a turn with this committed in the row's file.
    fn begin_with(&self, content: &str) {
        self.sandbox.file(&self.row.file, content).commit().prompt();
    }

    /// The agent writes a file. The reply is to the event at which the hook runs.
    fn write(&self, name: &str, content: &str) -> Reply {
        let reply = self.sandbox.write(name, content);
        if self.runs_at_stop {
            return self.sandbox.stop();
        }
        reply
    }

    fn add_harmless_line(&self) -> Reply {
        let content = format!("{}{}", self.row.clean, self.row.harmless);
        self.write(&self.row.file, &content)
    }

    fn selftest(&self) {
        let report = self.sandbox.hookd(&["selftest", "--slow", "--json"]).json();
        let mut rows = report["hooks"].as_array().unwrap().iter();
        let row = rows.find(|row| row["id"] == self.hook);
        assert!(row.is_some_and(|it| it["result"] == "proven"), "{row:#?}");
    }

    /// It also leaves nothing behind in the work tree.
    fn clean_file(&self) {
        self.add_harmless_line().passes(self.hook);
        let changed = self.sandbox.git(&["status", "--porcelain"]);
        assert_eq!(changed, format!(" M {}\n", self.row.file));
    }

    fn excluded_file(&self) {
        self.begin_with(&self.row.clean);
        let content = format!("{}{}", self.row.clean, self.finding("new"));
        let reply = self.write(&self.row.excluded, &content);
        if self.row.cannot_tell_excluded {
            reply.passes(self.hook);
        } else {
            reply.skips(self.hook);
        }
        self.sandbox.remove(&self.row.excluded);
    }

    /// The finding's line moves.
    fn old_finding(&self) {
        let Row {
            clean, harmless, ..
        } = self.row;
        let old = self.finding("old");
        self.begin_with(&format!("{clean}{old}"));
        let reply = self.write(&self.row.file, &format!("{clean}{harmless}{old}"));
        reply.passes(self.hook);
    }

    /// It is reported in its place, and the old one beside it is not.
    fn new_finding(&self) {
        let file = &self.row.file;
        let before = self.sandbox.read(file);
        let reply = self.write(file, &format!("{before}{}", self.finding("new")));
        let told = reply.rejects(&[self.hook, &self.row.rule]).to_agent();
        let mut lines = Vec::new();
        for rest in told.split(&format!("{file}:")).skip(1) {
            let digits = rest.split(|c: char| !c.is_ascii_digit()).next().unwrap();
            lines.extend(digits.parse::<usize>());
        }
        let is_new = |line: &usize| *line > before.lines().count();
        assert!(!lines.is_empty() && lines.iter().all(is_new), "{told}");
    }

    fn broken_config(&self) {
        for (name, content) in &self.row.broken {
            self.sandbox.file(name, content);
        }
        self.begin_with(&self.row.clean);
        self.add_harmless_line().is_broken(self.hook);
        for name in self.row.broken.keys() {
            match self.row.project.get(name) {
                Some(content) => self.sandbox.file(name, content),
                None => self.sandbox.remove(name),
            };
        }
    }

    fn missing_program(&self) {
        if self.row.packages.is_empty() {
            let name = name_on_path(&self.row.programs[0]);
            fs::remove_file(self.sandbox.bin.join(name)).unwrap();
        } else {
            self.sandbox.remove("node_modules");
        }
        self.begin_with(&self.row.clean);
        let reply = self.add_harmless_line();
        reply.is_broken(self.hook).tells_user(&["not installed"]);
    }
}
