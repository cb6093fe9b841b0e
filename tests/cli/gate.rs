//! The gate, with real runners: typed, and at a stop.

use std::os::unix::fs::symlink;
use std::path::Path;

use crate::common::{Sandbox, text, tools};

mod old_and_new;
mod test_proof;

/// The toolchains that the gate and the type checkers drive.
impl Sandbox {
    pub(crate) fn with_python_tools(&self) -> &Self {
        symlink(tools::set("python"), self.root.join(".venv")).unwrap();
        self
    }

    /// The toolchain itself and not rustup's shim, which needs the real home; then the folder of
    /// the linker.
    pub(crate) fn with_rust(mut self) -> Self {
        let sysroot = std::process::Command::new("rustc")
            .args(["--print", "sysroot"])
            .output()
            .unwrap()
            .stdout;
        let sysroot = String::from_utf8(sysroot).unwrap();
        let linker = tools::system("cc");
        let path = format!(
            "{}:{}/bin:{}",
            text(&self.bin),
            sysroot.trim(),
            text(linker.parent().unwrap())
        );
        self.env.insert("PATH".into(), path);
        self.file(
            "Cargo.toml",
            "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
        );
        self
    }

    /// All tests share one build cache, or each would compile the standard library.
    pub(crate) fn with_go(mut self) -> Self {
        for program in ["go", "gofmt"] {
            self.link(program, &tools::set("go").join("bin").join(program));
        }
        self.env.insert(
            "GOCACHE".into(),
            text(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("go-cache")).into(),
        );
        self.env.insert("CGO_ENABLED".into(), "0".into());
        self.file("go.mod", "module example.com/app\n\ngo 1.22\n");
        self
    }
}

const STRICT: &str = "profile = \"strict\"\n";
const ADD: &str = "def add(a, b):\n    return a + b\n";
const TEST_ADD: &str = "from app import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n";

fn pytest_project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .with_python_tools()
        .configure(STRICT)
        .file("pyproject.toml", "[tool.pytest.ini_options]\n");
    sandbox
        .file("app.py", ADD)
        .file("tests/test_app.py", TEST_ADD);
    sandbox
}

/// A gate of one shell script, which logs each of its runs outside the work tree.
fn scripted(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .file("step.sh", format!("echo >> ../runs\n{script}\n"))
        .file("../runs", "");
    sandbox.configure(&format!(
        "{STRICT}[gate]\nsteps = [{{ name = \"test\", run = \"sh step.sh\" }}]\n"
    ));
    sandbox
}

fn runs(sandbox: &Sandbox) -> usize {
    sandbox.read("../runs").len()
}

/// Breaks the code, is refused with these words, mends it, and is let go.
#[track_caller]
fn red_then_green(sandbox: &Sandbox, file: &str, words: &[&str]) -> String {
    sandbox.ready().edit(file, "a + b", "a * b");
    let told = sandbox.stop().rejects(words).to_agent();
    sandbox.edit(file, "a * b", "b + a");
    sandbox.stop().is_silent();
    assert_eq!(sandbox.last_outcome("gate").unwrap(), "pass");
    told
}

/// The gate's canary is slow: it is named as left out, and proves the gate on request.
#[track_caller]
fn is_proven_on_request(sandbox: &Sandbox) {
    let entry = |flags: &[&str]| {
        let report = sandbox
            .hookd(&[&["selftest", "--json"], flags].concat())
            .exits(0)
            .json();
        report["hooks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|entry| entry["id"] == "gate")
            .unwrap()
            .clone()
    };
    let quick = entry(&[]);
    let slow = entry(&["--slow"]);
    assert!(quick["result"] == "not-applicable", "{quick}");
    assert!(
        quick["detail"].as_str().unwrap().contains("--slow"),
        "{quick}"
    );
    assert_eq!(slow["result"], "proven", "{slow}");
}

/// After `red_then_green`, with the runner gone: the person hears of it, and the agent is let go.
#[track_caller]
fn goes_to_the_person(sandbox: &Sandbox, file: &str, cause: &str) {
    sandbox.prompt();
    sandbox.edit(file, "b + a", "a + b");
    sandbox.stop().is_broken("gate").tells_user(&[cause]);
    sandbox.hookd(&["gate"]).exits(3).says(&[cause]);
}

#[test]
fn pytest_red_is_refused_green_let_go_and_a_missing_runner_told() {
    let sandbox = pytest_project();
    let told = red_then_green(
        &sandbox,
        "app.py",
        &["tests/test_app.py test: test_add failed", "assert 2 == 3"],
    );
    assert!(!told.contains("short test summary"), "{told}");
    assert!(!told.contains("stale"), "{told}");
    is_proven_on_request(&sandbox);

    sandbox
        .remove(".venv")
        .run(
            sandbox.bin.join("python3"),
            &["-m", "venv", "--without-pip", ".venv"],
            "",
        )
        .exits(0);
    goes_to_the_person(&sandbox, "app.py", "No module named pytest");
}

#[test]
fn a_pytest_installed_on_its_own_finds_the_projects_modules() {
    let sandbox = pytest_project();
    sandbox
        .remove(".venv")
        .link("pytest", &tools::set("python").join("bin/pytest"));
    sandbox.hookd(&["gate"]).exits(0);
}

#[test]
fn vitest_red_is_refused_green_let_go_and_a_missing_runner_told() {
    let sandbox = Sandbox::new();
    sandbox
        .link("npm", &tools::system("npm"))
        .with_packages(&["vitest"])
        .configure(STRICT);
    sandbox
        .file(
            "package.json",
            r#"{"type": "module", "scripts": {"test:unit": "vitest"}}"#,
        )
        .file(".npmrc", "update-notifier=false");
    sandbox.script(
        "node_modules/.bin/vitest",
        "#!/bin/sh\nexec node node_modules/vitest/vitest.mjs \"$@\"\n",
    );
    sandbox
        .file("add.js", "export const add = (a, b) => a + b;\n")
        .file(
            "add.test.js",
            "import { test, expect } from 'vitest';\nimport { add } from \
             './add.js';\ntest('adds', () => expect(add(1, 2)).toBe(3));\n",
        );
    red_then_green(
        &sandbox,
        "add.js",
        &["add.test.js test: adds failed", "expected 2 to be 3"],
    );
    is_proven_on_request(&sandbox);
    goes_to_the_person(sandbox.remove("node_modules"), "add.js", "vitest");
}

#[test]
fn cargo_red_is_refused_green_let_go_and_a_missing_runner_told() {
    let mut sandbox = Sandbox::new().with_rust();
    sandbox.configure(&format!("{STRICT}disable = [\"clippy\"]\n"));
    sandbox.file(
        "src/lib.rs",
        "pub fn add(a: u8, b: u8) -> u8 {\n    a + b\n}\n",
    );
    sandbox.hookd(&["gate"]).exits(3).says(&["ran no tests"]);
    sandbox.file(
        "tests/sum.rs",
        "#[test]\nfn adds() {\n    assert_eq!(app::add(1, 2), 3);\n}\n",
    );
    red_then_green(&sandbox, "src/lib.rs", &["test: adds failed", "left: 2"]);
    is_proven_on_request(&sandbox);

    sandbox.env.insert("PATH".into(), text(&sandbox.bin).into());
    // Or it would be found on the PATH that `init` saw.
    sandbox.remove(&format!("{}/paths", sandbox.env["HOOKD_HOME"]));
    goes_to_the_person(&sandbox, "src/lib.rs", "`cargo` was not found");
}

#[test]
fn go_red_is_refused_green_let_go_and_a_missing_runner_told() {
    let sandbox = Sandbox::new().with_go();
    sandbox.configure(STRICT).file(
        "add.go",
        "package app\n\nfunc Add(a, b int) int { return a + b }\n",
    );
    sandbox.hookd(&["gate"]).exits(3).says(&["ran no tests"]);
    let test = "func TestAdd(t *testing.T) {\n\tif got := Add(1, 2); got != 3 \
                {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n}\n";
    sandbox.file(
        "add_test.go",
        format!("package app\n\nimport \"testing\"\n\n{test}"),
    );
    red_then_green(&sandbox, "add.go", &["test: TestAdd failed", "got 2"]);
    is_proven_on_request(&sandbox);

    std::fs::remove_file(sandbox.bin.join("go")).unwrap();
    goes_to_the_person(&sandbox, "add.go", "`go` was not found");
}

#[test]
fn a_project_without_tests_is_told_to_the_person_and_holds_nothing() {
    let sandbox = pytest_project();
    sandbox
        .remove("tests")
        .ready()
        .edit("app.py", "a + b", "b + a");
    sandbox.stop().is_broken("ran no tests");
    sandbox
        .remove("pyproject.toml")
        .hookd(&["gate"])
        .exits(3)
        .says(&["no tests or other steps were found", "[gate]"]);
}

#[test]
fn a_test_that_expects_what_the_turn_replaced_may_be_stale() {
    let sandbox = pytest_project();
    sandbox.file("app.py", "GREETING = 'Hello'\n");
    sandbox.file(
        "tests/test_app.py",
        "import app\n\n\ndef test_greeting():\n    assert app.GREETING == 'Hello'\n",
    );
    sandbox.ready().edit("app.py", "Hello", "Welcome");
    sandbox
        .stop()
        .rejects(&["may be stale", "`Hello`", "ask the user"]);
}

#[test]
fn a_service_that_is_down_goes_to_the_person() {
    let sandbox = scripted("echo 'Error: connect ECONNREFUSED 127.0.0.1:5432'; exit 1");
    sandbox.ready().write("a.txt", "a");
    sandbox
        .stop()
        .is_broken("ECONNREFUSED")
        .tells_user(&["Start the service"]);
}

#[test]
fn a_build_with_no_network_is_still_refused_for_an_error_in_the_code() {
    let printed = include_str!("../data/runners/next-offline.txt");
    let sandbox = scripted("cat ../printed; exit 1");
    sandbox
        .file("../printed", printed)
        .ready()
        .write("a.txt", "");
    assert!(
        !sandbox
            .stop()
            .rejects(&["app/bad/page.tsx:1:10", "use client"])
            .to_agent()
            .contains("fonts.googleapis")
    );

    let start = printed.find("./app/bad").unwrap();
    let end = printed.find("Ecmascript file").unwrap();
    sandbox
        .file("../printed", [&printed[..start], &printed[end..]].concat())
        .write("a.txt", "mended");
    sandbox.stop().proceeds().tells_user(&["Google Fonts"]);
}

#[test]
fn a_runner_that_cannot_start_its_workers_goes_to_the_person() {
    let sandbox = scripted(
        "echo 'Error: [vitest-pool]: Failed to start forks worker for test files a.spec.ts.'; \
         exit 1",
    );
    sandbox.ready().write("a.txt", "");
    sandbox
        .stop()
        .proceeds()
        .tells_user(&["environment", "Node.js version"]);
}

#[test]
fn a_step_that_passes_on_its_second_run_is_named_as_flaky() {
    let sandbox = scripted(
        "[ -e ../once ] || { touch ../once; echo 'FAILED a.py::test_clock - assert 1 == 2'; exit \
         1; }",
    );
    sandbox.ready().write("a.txt", "a");
    sandbox
        .stop()
        .proceeds()
        .tells_user(&["flaky", "test_clock"]);
}

#[test]
fn green_is_remembered_only_if_the_files_stayed_the_same() {
    let sandbox = scripted("[ -e made.txt ] || touch made.txt");
    sandbox.ready();
    for (content, expected) in [("a", 1), ("a", 2), ("a", 2), ("b", 3)] {
        sandbox.prompt();
        sandbox.write("a.txt", content);
        // The next turn must find a change to make.
        sandbox.stop().proceeds();
        sandbox.remove("a.txt");
        assert_eq!(runs(&sandbox), expected);
    }
}

#[test]
fn a_failure_that_was_let_go_does_not_hide_a_new_one() {
    let sandbox = scripted("cat failures.txt; exit 1");
    let old = "FAILED a.py::test_old - assert 0\n";
    let new = "FAILED a.py::test_new - assert 0\n";
    sandbox
        .file("failures.txt", old)
        .ready()
        .write("a.txt", "a");
    sandbox.stop().rejects(&["test_old"]);
    sandbox.stop().proceeds().tells_user(&["test_old"]);
    sandbox.prompt();
    sandbox.write("failures.txt", &format!("{old}{new}"));
    assert!(
        !sandbox
            .stop()
            .rejects(&["test_new"])
            .to_agent()
            .contains("test_old")
    );
}

#[test]
fn a_step_that_has_passed_holds_again_though_another_never_gives_a_verdict() {
    let sandbox = Sandbox::new();
    let steps =
        r#"[{ name = "build", run = "sh build.sh" }, { name = "test", run = "no-such-runner" }]"#;
    sandbox
        .configure(&format!("{STRICT}[gate]\nsteps = {steps}"))
        .file("build.sh", "")
        .ready();
    sandbox.write("build.sh", "exit 1");
    sandbox.stop().rejects(&["build"]);
    sandbox.stop().proceeds();
    for (script, holds) in [
        ("exit 2", false),
        ("exit 127", false),
        ("exit 0", false),
        ("exit 1", true),
    ] {
        sandbox.prompt();
        sandbox.write("build.sh", script);
        assert_eq!(sandbox.stop().blocked(), holds, "{script}");
    }
}

#[test]
fn a_failure_in_another_agents_file_does_not_hold_this_one() {
    let mut sandbox = scripted("cat ../said; exit 1");
    sandbox.ready();
    let own = std::mem::replace(&mut sandbox.session, "other".into());
    sandbox.prompt();
    sandbox.write("src/theirs.c", "torn");
    sandbox.session = own;
    sandbox.write("src/mine.c", "fine");
    sandbox
        .file("../said", "src/theirs.c:1: error: torn")
        .stop()
        .proceeds()
        .tells_user(&["red", "src/theirs.c"]);
    for said in [
        "src/theirs.c:1: error: no such name\nmine.c:1: note: it was here",
        "the build failed",
    ] {
        sandbox.prompt();
        sandbox.write("src/mine.c", said);
        let own = std::mem::replace(&mut sandbox.session, "other".into());
        sandbox.write("src/theirs.c", said);
        sandbox.session = own;
        sandbox
            .file("../said", said)
            .stop()
            .rejects(&["Another agent is changing", "src/theirs.c"]);
    }
}

#[test]
fn one_gate_runs_at_a_time() {
    let sandbox =
        scripted("mkdir ../busy || { touch ../clash; exit 1; }; sleep 0.3; rm -r ../busy");
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| sandbox.hookd(&["gate"]).exits(0).code);
        }
    });
    assert!(runs(&sandbox) == 3);
    assert!(!sandbox.home.join("clash").exists());
}

#[test]
fn a_step_gets_its_folder_and_the_whole_environment() {
    let mut sandbox = Sandbox::new();
    sandbox.env.insert("SHOP_API_KEY".into(), "dummy".into());
    sandbox.file(
        "web/step.sh",
        "[ \"$CI $MODE $SHOP_API_KEY\" = 'true quick dummy' ] && ! read -r line",
    );
    sandbox.configure(
        "[gate]\nsteps = [{ name = \"a\", run = \"sh step.sh\", cwd = \"web\", env = { MODE = \
         \"quick\" } }]",
    );
    sandbox
        .hookd(&["gate"])
        .exits(0)
        .says(&["The gate is green."]);
}

#[test]
fn a_step_lost_to_a_mistake_in_the_config_never_leaves_the_gate_green() {
    let sandbox = pytest_project();
    let good = "{ name = \"fine\", run = \"sh -c :\" }";
    for config in [
        format!("[gate]\nsteps = [{good}, {{ name = \"test\", run = \"a && b\" }}]"),
        format!("[gate]\nsteps = [{good}, {{ name = \"test\", command = \"a\" }}]"),
        format!("[gate]\nstep = [{good}]"),
        format!("[gates]\nsteps = [{good}]"),
        format!("[gate\nsteps = [{good}]"),
    ] {
        sandbox
            .configure(&config)
            .hookd(&["gate"])
            .exits(3)
            .says(&["config.toml:"]);
    }
    sandbox
        .configure("[gate]\nsteps = []")
        .hookd(&["gate"])
        .exits(3);
}

#[test]
fn every_step_runs_and_json_tells_each_result() {
    let sandbox = Sandbox::new();
    sandbox.configure(
        r#"[gate]
steps = [
  { name = "lint", run = ["sh", "-c", "echo a.c:1: unused; exit 1"] },
  { name = "test", run = "sleep 600", timeout = "200ms" },
  { name = "build", run = "sh -c :" },
]"#,
    );
    let report = sandbox.hookd(&["gate", "--json"]).exits(1).json();
    let results: Vec<_> = report["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| step["result"].clone())
        .collect();
    assert_eq!(results, ["red", "not-run", "green"]);
    assert_eq!(report["steps"][0]["failures"][0]["detail"], "a.c:1: unused");
    assert!(
        report["troubles"][0]
            .as_str()
            .unwrap()
            .contains("timed out")
    );
    assert!(report["ok"] == false);
}

#[test]
fn the_strict_profile_shows_the_steps_that_were_found() {
    let sandbox = Sandbox::new();
    sandbox.file(
        "package.json",
        r#"{"scripts": {"lint": "eslint --fix", "test:unit": "vitest"}}"#,
    );
    sandbox.hookd(&["profile", "strict"]).exits(0).says(&[
        "npm run test:unit",
        "`lint`",
        "rewrites files",
    ]);
}

#[test]
fn the_strict_profile_says_if_the_gate_is_red_already_where_it_is_trusted() {
    let sandbox = scripted("echo 'FAILED a.py::test_old - assert 0'; exit 1");
    let set = || sandbox.hookd(&["profile", "strict"]);
    set().exits(0).says(&["Run `hookd gate`"]);
    assert_eq!(runs(&sandbox), 0);
    sandbox.ready();
    set().exits(0).says(&["red already", "test_old"]);
}

#[test]
fn it_runs_where_its_state_cannot_be_written() {
    let mut sandbox = scripted(":");
    let below_a_file = sandbox.root.join("step.sh/state");
    sandbox
        .env
        .insert("HOOKD_HOME".into(), text(&below_a_file).into());
    sandbox.hookd(&["gate"]).exits(0);
}

#[test]
fn a_green_run_by_hand_is_not_repeated_at_the_stop() {
    let sandbox = scripted(":");
    sandbox.ready().write("a.txt", "a");
    sandbox.hookd(&["gate"]).exits(0);
    sandbox.stop().passes("gate");
    assert_eq!(runs(&sandbox), 1);
}

#[test]
fn a_test_script_that_does_nothing_is_not_green() {
    let sandbox = Sandbox::new();
    sandbox.link("make", &tools::system("make"));
    sandbox.link("echo", &tools::system("echo"));
    sandbox.file("Makefile", "test:\n\techo later\n");
    sandbox.hookd(&["gate"]).exits(3).says(&["ran no tests"]);
}
