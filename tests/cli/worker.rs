//! The resident ESLint: its life, who can reach it, and above all that it answers as a new ESLint
//! would.

mod agreement;

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::common::{Sandbox, text, tools};
use crate::lint::{BAD_JS, GOOD_JS, typed, with_eslint_from};

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/tool");

/// The records of the workers that answer.
pub(crate) fn workers(sandbox: &Sandbox) -> Vec<Value> {
    let files = std::fs::read_dir(Path::new(&sandbox.env["HOOKD_HOME"]).join("workers"))
        .into_iter()
        .flatten();
    let records = files
        .filter_map(|file| serde_json::from_slice(&std::fs::read(file.unwrap().path()).ok()?).ok());
    records.filter(answers).collect()
}

#[track_caller]
fn only_worker(sandbox: &Sandbox) -> Value {
    let [worker] = workers(sandbox)
        .try_into()
        .expect("there should be one worker");
    worker
}

fn address(worker: &Value) -> PathBuf {
    worker["address"].as_str().unwrap().into()
}

fn answers(worker: &Value) -> bool {
    UnixStream::connect(address(worker)).is_ok()
}

fn signal(worker: &Value, signal: libc::c_int) {
    // SAFETY: `kill` touches no memory, and the process is one that this test had hookd start.
    let code = unsafe { libc::kill(worker["pid"].as_i64().unwrap() as i32, signal) };
    assert_eq!(code, 0);
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(
            start.elapsed() < Duration::from_mins(2),
            "it never came about"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn started() -> (Sandbox, Value) {
    let sandbox = Sandbox::new();
    sandbox
        .with_eslint()
        .ready()
        .write("src/a.js", GOOD_JS)
        .passes("eslint");
    let worker = only_worker(&sandbox);
    (sandbox, worker)
}

#[test]
fn one_worker_lasts_from_the_sessions_start_through_edits_and_new_files() {
    for option in ["projectService: true", r#"project: "./tsconfig.json""#] {
        let sandbox = typed(option);
        let caller = "import { save } from \"./save.js\";\nsave();\n";
        sandbox
            .file("src/save.ts", "export function save() {}\n")
            .file("src/go.ts", caller)
            .ready();
        sandbox.start_proven_session().is_silent();
        let worker = only_worker(&sandbox);
        sandbox
            .edit("src/save.ts", "function", "async function")
            .passes("eslint");
        sandbox.write("README.md", "# App\n").is_silent();
        sandbox
            .write("src/new.ts", caller)
            .rejects(&["no-floating-promises"]);
        sandbox.file("src/save.ts", "export function save() {}\n");
        sandbox
            .write("src/deep/er.ts", &caller.replace("./", "../"))
            .passes("eslint");
        assert_eq!(only_worker(&sandbox), worker, "{option}");
    }
}

#[test]
fn the_import_plugins_see_each_edit_without_a_restart() {
    for plugin in ["eslint-plugin-import", "eslint-plugin-import-x"] {
        let sandbox = Sandbox::new();
        let config = format!(
            r#"import plugin from "{plugin}";
            export default [{{ plugins: {{ i: plugin }}, rules: {{ "i/named": 2, "i/no-cycle": 2 }} }}];"#
        );
        with_eslint_from(sandbox.file("eslint.config.mjs", config), "eslint-imports");
        let user = "import { a } from \"./a.js\";\nexport const b = a;\n";
        sandbox
            .file("a.js", GOOD_JS)
            .file("script.js", "1;\n")
            .ready()
            .write("b.js", user)
            .passes("eslint");
        let worker = only_worker(&sandbox);
        sandbox
            .write("a.js", "export const renamed = 1;\n")
            .passes("eslint");
        sandbox.write("b.js", user).rejects(&["i/named"]);
        sandbox.file(
            "a.js",
            "import { b } from \"./b.js\";\nexport const a = () => b;\n",
        );
        assert!(
            !sandbox
                .write("b.js", user)
                .rejects(&["i/no-cycle"])
                .to_agent()
                .contains("i/named")
        );
        sandbox
            .file("a.js", GOOD_JS)
            .write("b.js", user)
            .passes("eslint");
        assert_eq!(only_worker(&sandbox), worker, "{plugin}");

        let user = user.replace("a.js", "script.js");
        sandbox.write("c.js", &user).passes("eslint");
        sandbox
            .file("script.js", "export const other = 1;\n")
            .write("c.js", &user)
            .rejects(&["i/named"]);
    }
}

#[test]
fn a_slow_load_has_all_the_time_and_one_that_never_ends_leaves_no_worker() {
    let sandbox = Sandbox::new();
    let config = sandbox.with_eslint().read("eslint.config.js");
    let loads = sandbox.base.join("loads");
    let slow = |seconds: u32| {
        let mark = format!(
            "import fs from 'fs'; fs.appendFileSync({}, 'x');",
            json!(loads)
        );
        let wait = format!(
            "await new Promise((done) => setTimeout(done, ({seconds} - process.uptime()) * 1000));"
        );
        sandbox.file("eslint.config.js", format!("{mark}\n{wait}\n{config}"));
    };
    slow(11);
    sandbox
        .configure("[hooks.eslint]\ntimeout = '20s'\n")
        .ready()
        .write("src/a.js", BAD_JS)
        .rejects(&["no-debugger"]);
    assert_eq!(sandbox.read(&loads), "x");
    slow(3600);
    sandbox
        .configure("[hooks.eslint]\ntimeout = '2s'\n")
        .write("src/a.js", GOOD_JS)
        .is_broken("timed out");
    assert_eq!(workers(&sandbox), [] as [Value; 0]);
}

#[test]
fn linting_old_text_leaves_importers_with_the_current_types() {
    let sandbox = typed("projectService: true");
    sandbox
        .file("src/save.ts", "export function save() {}\ndebugger;\n")
        .ready();
    sandbox
        .edit("src/save.ts", "function", "async function")
        .passes("eslint");
    sandbox
        .write(
            "src/go.ts",
            "import { save } from \"./save.js\";\nsave();\n",
        )
        .rejects(&["no-floating-promises"]);
}

#[test]
fn a_variable_that_the_config_reads_counts_at_once_and_others_cost_nothing() {
    let mut sandbox = Sandbox::new();
    sandbox.with_eslint().file(
        "eslint.config.js",
        r#"export default [{ rules: { "no-debugger": process.env.STAGE ? 2 : 0 } }];"#,
    );
    sandbox.ready().write("src/a.js", BAD_JS).passes("eslint");
    let worker = only_worker(&sandbox);
    sandbox.env.insert("UNRELATED".into(), "1".into());
    sandbox.write("src/a.js", BAD_JS).passes("eslint");
    assert_eq!(only_worker(&sandbox), worker);
    sandbox.env.insert("STAGE".into(), "release".into());
    sandbox.write("src/a.js", BAD_JS).rejects(&["no-debugger"]);
}

#[test]
fn a_worker_that_died_or_hangs_costs_no_verdict() {
    for fault in [libc::SIGKILL, libc::SIGSTOP] {
        let (sandbox, worker) = started();
        signal(&worker, fault);
        sandbox.write("src/a.js", BAD_JS).rejects(&["no-debugger"]);
        eventually(|| !answers(&worker));
        sandbox.write("src/a.js", GOOD_JS).passes("eslint");
        assert_ne!(only_worker(&sandbox)["pid"], worker["pid"]);
    }
}

#[test]
fn a_worker_ends_at_uninstall_and_when_its_project_is_gone() {
    let (sandbox, worker) = started();
    sandbox.hookd(&["uninstall"]).exits(0);
    assert!(!answers(&worker));
    let (sandbox, worker) = started();
    std::fs::rename(&sandbox.root, sandbox.home.join("moved")).unwrap();
    eventually(|| !address(&worker).exists());
}

#[test]
fn a_fourth_worker_takes_the_place_of_the_one_used_least_lately() {
    let sandbox = Sandbox::new();
    let config = sandbox.with_eslint().read("eslint.config.js");
    ["a", "b", "c", "d"]
        .iter()
        .fold(&sandbox, |sandbox, package| {
            sandbox.file(format!("{package}/eslint.config.js"), &config)
        })
        .ready();
    for package in ["a", "b", "c", "a", "d"] {
        sandbox
            .write(&format!("{package}/x.js"), BAD_JS)
            .rejects(&["no-debugger"]);
    }
    let mut folders: Vec<_> = workers(&sandbox)
        .iter()
        .map(|worker| sandbox.masked(worker["folder"].as_str().unwrap()))
        .collect();
    folders.sort();
    assert_eq!(folders, ["[root]/a", "[root]/c", "[root]/d"]);
}

/// Sends one request and gives all that comes back after the greeting.
fn ask(worker: &Value, password: &Value, file: &Path) -> String {
    let mut socket = BufReader::new(UnixStream::connect(address(worker)).unwrap());
    socket.read_line(&mut String::new()).unwrap();
    let request = json!({"password": password, "jobs": [{"file": file, "text": BAD_JS}], "options": {}, "environment": {}});
    writeln!(socket.get_mut(), "{request}").unwrap();
    socket
        .lines()
        .map(Result::unwrap)
        .find(|line| line.starts_with('{'))
        .unwrap_or_default()
}

#[test]
fn only_its_owner_can_reach_it_however_long_the_path_of_the_state() {
    let mut sandbox = Sandbox::new();
    sandbox.env.insert(
        "HOOKD_HOME".into(),
        text(&sandbox.base.join("long".repeat(40))).into(),
    );
    sandbox
        .with_eslint()
        .ready()
        .write("src/a.js", GOOD_JS)
        .passes("eslint");
    let worker = only_worker(&sandbox);
    for folder in [
        address(&worker).parent().unwrap(),
        &Path::new(&sandbox.env["HOOKD_HOME"]).join("workers"),
    ] {
        assert_eq!(
            folder.metadata().unwrap().permissions().mode() & 0o077,
            0,
            "{}",
            folder.display()
        );
    }
    assert_eq!(
        ask(&worker, &"wrong".into(), &sandbox.root.join("src/a.js")),
        ""
    );
    sandbox.write("src/a.js", BAD_JS).rejects(&["no-debugger"]);
    assert_eq!(only_worker(&sandbox), worker);
}

#[test]
fn it_ends_when_idle_and_after_the_answer_that_took_it_past_its_memory() {
    let (sandbox, model) = started();
    for limit in ["idle_ms", "memory_bytes"] {
        let (mut record, file) = (model.clone(), sandbox.base.join("record.json"));
        std::fs::create_dir(sandbox.base.join("door")).unwrap();
        record[limit] = json!(1);
        record["address"] = json!(sandbox.base.join("door/socket"));
        sandbox.file(&file, record.to_string());
        let mut node = sandbox.command(tools::system("node"));
        let mut child = node
            .arg(format!("{SCRIPTS}/native/eslint/worker/main.cjs"))
            .arg(file)
            .process_group(0)
            .spawn()
            .unwrap();
        if limit == "memory_bytes" {
            eventually(|| answers(&record));
            assert!(
                ask(&record, &record["password"], &sandbox.root.join("src/a.js"))
                    .contains("no-debugger")
            );
        }
        eventually(|| !sandbox.base.join("door").exists());
        child.wait().unwrap();
    }
}

#[test]
fn a_typed_check_leaves_no_worker() {
    let sandbox = Sandbox::new();
    sandbox.with_eslint().hookd(&["check"]).exits(0);
    assert_eq!(workers(&sandbox), [] as [Value; 0]);
}

#[test]
fn the_scripts_in_the_binary_pass_eslint_and_the_type_checker() {
    let sandbox = Sandbox::new();
    let names = [
        "native/eslint/worker/main",
        "native/eslint/worker/server",
        "native/eslint/worker/read-set",
        "native/eslint/worker/observe",
        "locate/resolve",
    ];
    for name in names {
        sandbox.file(
            format!("{name}.cjs"),
            std::fs::read(format!("{SCRIPTS}/{name}.cjs")).unwrap(),
        );
    }
    let config = r#"import js from "@eslint/js";
        const globals = Object.fromEntries([...Object.getOwnPropertyNames(globalThis), "__dirname"].map((name) => [name, false]));
        export default [js.configs.recommended, { languageOptions: { globals } }];"#;
    let options = json!({"checkJs": true, "strict": true, "noEmit": true, "skipLibCheck": true, "module": "nodenext", "types": ["node"]});
    sandbox
        .with_packages(&["eslint", "@eslint/js", "typescript", "@types/node"])
        .file("eslint.config.js", config);
    sandbox.file(
        "tsconfig.json",
        json!({"compilerOptions": options, "include": ["native", "locate"]}).to_string(),
    );
    sandbox
        .run(
            "node",
            &["node_modules/eslint/bin/eslint.js", "native", "locate"],
            "",
        )
        .exits(0);
    sandbox
        .run("node", &["node_modules/typescript/bin/tsc"], "")
        .exits(0);
}
