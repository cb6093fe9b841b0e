//! The opt-in hooks: `format`, `plan-first` and `test-first`.

use serde_json::json;

use crate::common::Sandbox;

const MESSY: &str = "export const   a =  1\n";
const TIDY: &str = "export const a = 1;\n";
const RED: &str = "FAILED tests/test_app.py::test_add - assert 0 == 3\n1 failed in 0.01s";

fn enabling(sandbox: Sandbox, hook: &str) -> Sandbox {
    sandbox.configure(&format!(
        "enable = [\"{hook}\"]\ndisable = [\"clippy\", \"go-vet\"]\n"
    ));
    sandbox
}

/// The file is left alone until the stop, which rewrites it and says so.
#[track_caller]
fn is_formatted(sandbox: &Sandbox, file: &str, messy: &str, tidy: &str) {
    sandbox.write(file, messy).proceeds();
    assert_eq!(sandbox.read(file), messy);
    sandbox.stop().proceeds().tells_user(&["rewrote", file]);
    assert_eq!(sandbox.read(file), tidy);
    sandbox.prompt();
}

#[test]
fn prettier_rewrites_only_the_agents_own_files_that_it_does_not_ignore() {
    let sandbox = enabling(Sandbox::new(), "format");
    sandbox
        .with_packages(&["prettier"])
        .file(".prettierignore", "made.js\n")
        .file("old.js", MESSY)
        .ready();
    sandbox.file("persons.js", MESSY).write("made.js", MESSY);
    is_formatted(&sandbox, "app/[id]/-a.js", MESSY, TIDY);
    assert_eq!(
        ["old.js", "persons.js", "made.js"].map(|name| sandbox.read(name)),
        [MESSY; 3]
    );

    sandbox.write("b.js", TIDY);
    sandbox.stop().passes("format");
    assert_eq!(sandbox.last_outcome("format").unwrap(), "pass");
}

#[test]
fn biome_and_ruff_format_where_the_project_uses_them() {
    let sandbox = enabling(Sandbox::new(), "format");
    sandbox
        .with_packages(&["@biomejs/biome"])
        .file("biome.json", "{}")
        .with_ruff()
        .ready();
    is_formatted(&sandbox, "a.ts", MESSY, TIDY);
    is_formatted(&sandbox, "a.py", "a  =  'x'\n", "a = \"x\"\n");
}

#[test]
fn rustfmt_knows_the_edition_and_leaves_child_modules_and_gofmt_works() {
    let sandbox = enabling(Sandbox::new().with_rust().with_go(), "format");
    sandbox.file("src/child.rs", "fn  b( ){}\n").ready();
    is_formatted(
        &sandbox,
        "src/lib.rs",
        "mod child;\nasync fn  a( ){}\n",
        "mod child;\nasync fn a() {}\n",
    );
    assert_eq!(sandbox.read("src/child.rs"), "fn  b( ){}\n");
    is_formatted(&sandbox, "a.go", "package   app\n", "package app\n");
}

#[test]
fn a_formatter_that_is_missing_or_fails_could_not_run_and_none_is_skipped() {
    let sandbox = enabling(Sandbox::new(), "format");
    sandbox.ready().write("a.js", MESSY);
    sandbox.stop().skips("format");
    sandbox.file(".prettierrc", "{}").prompt();
    sandbox.write("b.js", MESSY);
    sandbox.stop().is_broken("prettier");
    sandbox.with_packages(&["prettier"]).prompt();
    sandbox.write("torn.css", "a {");
    sandbox.stop().is_broken("torn.css");
}

#[test]
fn code_waits_for_a_plan_with_content() {
    let sandbox = enabling(Sandbox::new(), "plan-first");
    sandbox
        .ready()
        .write("app.py", "a = 1\n")
        .rejects(&["PLAN.md"]);
    for name in ["README.md", "dist/made.js", "../elsewhere.py"] {
        sandbox.write(name, "a\n").proceeds();
    }
    sandbox.write("PLAN.md", "# Plan\n\nTODO\n").proceeds();
    sandbox.write("app.py", "a = 1\n").rejects(&["PLAN.md"]);
    sandbox.shell("python3 make.py", || sandbox.file("app.py", "a = 1\n"));
    sandbox.stop().rejects(&["app.py", "PLAN.md"]);
    sandbox
        .write("plan/tasks/t01.md", "Add two numbers.\n")
        .proceeds();
    sandbox.write("app.py", "a = 2\n").skips("syntax");
    sandbox.stop().passes("plan-first");
}

#[test]
fn source_after_a_failing_test_is_let_go_even_through_a_pipe() {
    let sandbox = enabling(Sandbox::new(), "test-first");
    sandbox.ready().write(
        "tests/test_app.py",
        "def test_add():\n    assert add(1, 2) == 3\n",
    );
    sandbox.stop().skips("recheck");
    sandbox.prompt();
    let response = json!({"stdout": RED, "stderr": "", "interrupted": false});
    sandbox.fire(
        "PostToolUse",
        &json!({"tool_name": "Bash", "tool_input": {"command": "pytest | tail"}, "tool_response": response}),
    );
    sandbox.write("app.py", "a = 1\n");
    sandbox.shell("pytest", || ());
    sandbox.stop().passes("test-first");

    sandbox.prompt();
    sandbox.write("app.py", "a = 2\n");
    sandbox
        .stop()
        .rejects(&["app.py", "no test had been seen to fail"]);
}

#[test]
fn only_a_real_red_run_before_the_code_counts_and_there_is_a_way_back() {
    let sandbox = enabling(Sandbox::new(), "test-first");
    sandbox
        .ready()
        .failing_shell("pytest", "sh: 1: pytest: not found", || ());
    sandbox.failing_shell("pytest", "no tests ran in 0.01s", || ());
    sandbox.failing_shell("ls gone", "ls: gone: No such file", || ());
    sandbox.write("app.py", "a = 1\n");
    sandbox.failing_shell("pytest", RED, || ());
    sandbox.write("app.py", "a = 2\n");
    sandbox.stop().rejects(&["app.py"]);

    sandbox.write("tests/test_app.py", "def test_add():\n    assert a == 2\n");
    sandbox.write("app.py", "a = 0\n");
    sandbox.failing_shell("pytest", RED, || ());
    sandbox.write("app.py", "a = 2\n");
    sandbox.shell("pytest", || ());
    sandbox.stop().passes("test-first");
}

#[test]
fn the_selftest_proves_the_habits() {
    for hook in ["format", "plan-first", "test-first"] {
        let sandbox = enabling(Sandbox::new(), hook);
        sandbox
            .with_python_tools()
            .file("pyproject.toml", "[tool.ruff]\n[tool.pytest.ini_options]\n")
            .file("app.py", "a = 1\n");
        sandbox
            .file(
                "tests/test_app.py",
                "def test_it():\n    assert len(\"a\") == 1\n",
            )
            .ready();
        let report = sandbox.hookd(&["selftest", "--json"]).exits(0).json();
        let entry = report["hooks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|entry| entry["id"] == hook)
            .unwrap();
        assert_eq!(entry["result"], "proven", "{entry}");
        assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
    }
}
