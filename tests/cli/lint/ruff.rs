//! ruff, whose report cannot show that it looked.

use serde_json::json;

use super::{BAD_PY, count_ruff_runs};
use crate::common::Sandbox;

#[test]
fn it_neither_fixes_the_file_nor_leaves_a_cache() {
    let sandbox = Sandbox::new();
    sandbox
        .with_ruff()
        .file(
            "ruff.toml",
            "fix = true\nfix-only = true\nlint.select = ['F']\n",
        )
        .ready();
    sandbox
        .write("src/a.py", "import os\n")
        .rejects(&["src/a.py:1:8 F401"]);
    assert_eq!(sandbox.read("src/a.py"), "import os\n");
    assert!(!sandbox.root.join(".ruff_cache").exists());
}

#[test]
fn a_clean_edit_costs_one_run_while_its_proof_holds() {
    let sandbox = Sandbox::new();
    let runs = count_ruff_runs(sandbox.with_ruff(), "0");
    sandbox.ready().write("src/a.py", "a = 1\n").passes("ruff");
    let before = runs();
    sandbox.write("src/a.py", "a = 2\n").passes("ruff");
    assert_eq!(runs() - before, 1);
    assert_eq!(sandbox.last_outcome("ruff").unwrap().as_str(), "pass");
}

#[test]
fn old_findings_are_worked_out_once_in_a_turn_and_again_for_another_config() {
    let sandbox = Sandbox::new();
    let runs = count_ruff_runs(sandbox.with_ruff(), "0");
    sandbox
        .file("src/a.py", "a = old_name; b = 1\n")
        .ready()
        .edit("src/a.py", "b = 1", "b = 2")
        .passes("ruff");
    sandbox.edit("src/a.py", "b = 2", "b = 3").passes("ruff");
    assert_eq!(runs(), 3);
    sandbox
        .file("ruff.toml", "lint.select = ['F', 'E702']\n")
        .edit("src/a.py", "b = 3", "b = 4")
        .passes("ruff");
}

#[test]
fn an_excluded_file_is_skipped_though_it_was_proven_before() {
    let sandbox = Sandbox::new();
    sandbox
        .with_ruff()
        .file("ruff.toml", "extend = 'base.toml'\n")
        .ready();
    for (config, outcome) in [
        ("", "pass"),
        ("exclude = ['src']", "skipped"),
        ("", "pass"),
        ("lint.exclude = ['src/*']", "skipped"),
    ] {
        sandbox
            .file("base.toml", config)
            .write("src/a.py", "a = 1\n")
            .is_silent();
        assert_eq!(sandbox.last_outcome("ruff").unwrap(), outcome, "{config}");
    }
}

#[test]
fn a_program_that_says_clean_to_everything_is_never_a_pass() {
    let sandbox = Sandbox::new();
    sandbox
        .with_ruff()
        .ready()
        .write("src/a.py", "a = 1\n")
        .passes("ruff");
    for fault in ["echo '[]'", "exit 0", "echo '[]'; exit 1", "kill -9 $$"] {
        sandbox.script(".venv/bin/ruff", &format!("#!/bin/sh\n{fault}\n"));
        sandbox.write("src/a.py", BAD_PY).is_broken("ruff");
    }
}

#[test]
fn it_is_found_in_an_active_environment_and_gets_no_keys() {
    let mut sandbox = Sandbox::new();
    let ruff = crate::common::tools::set("python").join("bin/ruff");
    let spy = format!(
        "#!/bin/sh\n[ -z \"$ANTHROPIC_API_KEY\" ] && exec '{}' \"$@\"\n",
        ruff.display()
    );
    sandbox
        .script("../env/bin/ruff", &spy)
        .file("pyproject.toml", "[dependency-groups]\ndev = ['ruff']\n")
        .file("uv.lock", "");
    sandbox.ready().write("a.py", BAD_PY).is_broken("uv sync");
    let active = sandbox.home.join("env").display().to_string();
    sandbox.env.extend([
        ("VIRTUAL_ENV".into(), active),
        ("ANTHROPIC_API_KEY".into(), "dummy".into()),
    ]);
    sandbox.write("a.py", BAD_PY).rejects(&["F821"]);
}

#[test]
fn a_notebooks_new_findings_are_told_by_cell() {
    let notebook = |cells: &[&str]| {
        let cell = |source| json!({"cell_type": "code", "execution_count": null, "metadata": {}, "outputs": [], "source": source});
        json!({"cells": cells.iter().map(cell).collect::<Vec<_>>(), "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
            .to_string()
    };
    let sandbox = Sandbox::new();
    sandbox
        .with_ruff()
        .file("a.ipynb", notebook(&["old_name"]))
        .ready();
    sandbox
        .write("b.ipynb", &notebook(&["a = 1"]))
        .passes("ruff");
    assert_eq!(sandbox.last_outcome("ruff").unwrap(), "pass");
    sandbox.file(
        "a.ipynb",
        notebook(&["a = 1", "b = 1\nnew_name", "old_name"]),
    );
    let input =
        json!({"notebook_path": sandbox.root.join("a.ipynb"), "new_source": "b = 1\nnew_name"});
    let reply = sandbox.fire(
        "PostToolUse",
        &json!({"tool_name": "NotebookEdit", "tool_input": input, "tool_response": {}}),
    );
    assert!(
        !reply
            .rejects(&["a.ipynb:2:1 F821 (cell 2)", "new_name"])
            .to_agent()
            .contains("old_name")
    );
}
