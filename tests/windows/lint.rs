//! The real linters, and the failure that hookd exists for.

use std::fs;

use hookd::testing::process;
use serde_json::{Value, json};

use crate::{HOOKD, Sandbox};

fn eslint_project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .with_package("eslint")
        .file("src/old.js", "debugger;\r\n");
    sandbox
        .file(
            "eslint.config.js",
            r#"export default [{ rules: { "no-debugger": 2, "no-undef": 2 } }];"#,
        )
        .ready();
    sandbox
}

/// The process id of the one worker.
fn worker(sandbox: &Sandbox) -> u32 {
    let entries = fs::read_dir(sandbox.state().join("workers")).unwrap();
    let records = entries
        .filter_map(|entry| serde_json::from_slice(&fs::read(entry.unwrap().path()).ok()?).ok());
    let [record]: [Value; 1] = records
        .collect::<Vec<Value>>()
        .try_into()
        .expect("there should be one worker");
    assert!(
        record["address"]
            .as_str()
            .unwrap()
            .starts_with(r"\\.\pipe\")
    );
    serde_json::from_value(record["pid"].clone()).unwrap()
}

#[test]
fn eslints_errors_come_back_where_node_cannot_start_npx() {
    let sandbox = eslint_project();
    assert!(process::find("npx.cmd", &[], &sandbox.root).is_some());
    let usual_hook = "const run = child_process.spawnSync('npx.cmd', ['eslint', 'src']); \
                      `${run.error.code} ${run.status}`";
    sandbox
        .run("node", &["-p", usual_hook], "")
        .exits(0)
        .says(&["EINVAL null"]);

    sandbox
        .write(r"src\새 파일.js", "debugger;\r\nmissing();\r\n")
        .rejects(&[
            "src/새 파일.js:1:1 no-debugger",
            "src/새 파일.js:2:1 no-undef",
        ]);
    sandbox
        .hookd(&["check", r"src\새 파일.js"])
        .exits(1)
        .says(&["src/새 파일.js:1:1 no-debugger"]);
    sandbox.stop().rejects(&["no-debugger"]);
    sandbox
        .write(r"src\새 파일.js", "export const a = 1;\r\n")
        .is_silent();

    fs::remove_dir_all(sandbox.root.join(r"node_modules\eslint")).unwrap();
    sandbox
        .write(r"src\새 파일.js", "debugger;\r\n")
        .is_broken("eslint")
        .tells_user(&["npm install"]);
}

#[test]
fn the_worker_outlives_the_hook_and_holds_none_of_the_hosts_pipes() {
    let sandbox = eslint_project();
    // A shell between the host and hookd passes down copies of the host's pipes, as this does.
    let shell = "process.exit(child_process.spawnSync(process.argv[1], ['run'], { stdio: [0, 1, \
                 2, 1, 2] }).status)";
    let hookd = std::path::absolute(HOOKD).unwrap();
    sandbox.file("src/a.js", "debugger;\n");
    let edit = json!({"tool_name": "Write", "tool_input": {"file_path": "src/a.js", "content": "debugger;\n"}});
    sandbox
        .run(
            "node",
            &["-e", shell, hookd.to_str().unwrap()],
            sandbox.payload("PostToolUse", &edit),
        )
        .exits(2)
        .says(&["no-debugger"]);

    let first = worker(&sandbox);
    // The commit has other line endings than the file, whose finding is old all the same.
    sandbox
        .shell("echo x >> src/old.js", || {
            sandbox.file("src/old.js", "// moved\r\ndebugger;\r\n")
        })
        .is_silent();
    sandbox
        .write("src/a.js", "missing();\n")
        .rejects(&["no-undef"]);
    assert_eq!(worker(&sandbox), first);
    assert!(!process::has_ended(first));

    sandbox.hookd(&["uninstall"]).exits(0);
    assert!(process::has_ended(first));
}

#[test]
fn ruff_is_found_in_the_environments_scripts_folder() {
    let sandbox = Sandbox::new();
    sandbox.with_ruff().ready();
    sandbox
        .write(r"src\모듈.py", "import os\r\n")
        .rejects(&["src/모듈.py:1:8 F401"]);
    sandbox.write(r"src\모듈.py", "a = 1\r\n").is_silent();
    sandbox.file(".venv/Scripts/ruff.exe", "MZ, and no more");
    sandbox
        .write(r"src\모듈.py", "import os\r\n")
        .is_broken("ruff");
}

/// The error is on the changed line: telling old from new elsewhere takes a junction, which wine
/// cannot make.
#[test]
fn a_type_error_holds_the_stop() {
    let sandbox = Sandbox::new();
    sandbox.with_package("typescript").file(
        "tsconfig.json",
        r#"{"compilerOptions": {"lib": ["es5"], "types": []}}"#,
    );
    sandbox.file("src/값.ts", "export const a = 1;\r\n");
    sandbox
        .file(
            "src/use.ts",
            "import { a } from './값';\r\nexport const b: number = a;\r\n",
        )
        .ready();
    sandbox.edit("src/use.ts", "number", "string").is_silent();
    sandbox.stop().rejects(&["src/use.ts:2:14 TS2322"]);
    sandbox.edit("src/use.ts", "string", "1").is_silent();
    sandbox.stop().is_silent();
}
