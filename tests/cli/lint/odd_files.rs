//! Files that a linter would pass over, crash on, or take for its own config.

use super::{BAD_PY, with_shellcheck};
use crate::common::{Sandbox, tools};

fn with_linter(program: &str, config: &str, text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.link(
        program,
        &tools::set("python-linters").join("bin").join(program),
    );
    sandbox.file(config, text);
    sandbox
}

#[test]
fn a_script_with_no_extension_is_checked_by_its_first_line() {
    let sandbox = Sandbox::new();
    with_shellcheck(&sandbox).ready();
    let script = "#!/usr/bin/env bash\necho one\n";
    sandbox.write("bin/setup", script).passes("shellcheck");
    let reply = sandbox.edit("bin/setup", "echo one", "if true; then");
    reply.rejects(&["bin/setup:2", "SC1073"]);
    let reply = sandbox.write("bin/tool", "#!/usr/bin/python3.11\ndef broken(:\n");
    reply.rejects(&["bin/tool:2"]);
    sandbox.write("NOTES", "if true; then\n").skips("syntax");
    sandbox.stop().rejects(&["bin/setup", "bin/tool"]);
    let by_hand = sandbox.hookd(&["check", "bin/setup"]);
    by_hand.exits(1).says(&["SC1073"]);
}

#[test]
fn scripts_for_another_shell_do_not_make_shellcheck_look_dead() {
    let sandbox = Sandbox::new();
    with_shellcheck(&sandbox)
        .file("a.sh", "#!/bin/zsh\necho 1\n")
        .ready();
    sandbox.hookd(&["selftest"]).exits(0);
    sandbox
        .write("b.sh", "#!/bin/sh\necho 1\n")
        .passes("shellcheck");
}

#[test]
fn a_file_that_flake8_does_not_analyse_gets_no_pass() {
    let sandbox = with_linter("flake8", ".flake8", "[flake8]\n");
    sandbox.file("__init__.py", "# flake8: noqa\na = 1\n");
    sandbox.file("old.py", "print 'old'\na = 1\n").ready();
    sandbox.edit("__init__.py", "1", "2").skips("flake8");
    let reply = sandbox.edit("__init__.py", "a = 2", "def broken(:");
    reply.rejects(&["__init__.py:2"]);
    sandbox.edit("old.py", "a = 1\n", BAD_PY).skips("flake8");
}

#[test]
fn the_linters_own_config_can_be_edited() {
    let manifest = "[project]\nname = 'one'\n[tool.codespell]\nskip = '*.lock'\n";
    let sandbox = with_linter("codespell", "pyproject.toml", manifest);
    sandbox.ready();
    sandbox
        .edit("pyproject.toml", "one", "two")
        .passes("codespell");

    let sandbox = with_linter("yamllint", ".yamllint", "extends: base.yaml\n");
    sandbox.file("base.yaml", "---\nextends: default\n").ready();
    sandbox
        .edit("base.yaml", "default", "relaxed")
        .passes("yamllint");
}

#[test]
fn a_file_that_crashes_the_linter_is_named_and_hides_no_other() {
    let sandbox = with_linter("yamllint", ".yamllint", "extends: default\n");
    sandbox.file("latin.yml", b"---\n# caf\xe9\na: 1\n").ready();
    let reply = sandbox.shell("python3 rename.py", || {
        sandbox.file("latin.yml", b"---\n# caf\xe9\nb: 1\n");
        sandbox.file("clean.yml", "---\nb: 1\n");
        sandbox.file("spaces.yml", "---\nb: 1  \n")
    });
    reply.rejects(&["spaces.yml:2", "on `latin.yml`", "UnicodeDecodeError"]);
}

#[test]
fn old_findings_move_with_a_file_that_leaves_a_stub() {
    let sandbox = Sandbox::new();
    let tools = format!("{BAD_PY}b = 2\nc = 3\n");
    sandbox.with_ruff().file("src/tools.py", tools).ready();
    sandbox.shell("git mv src/tools.py src/_tools.py", || {
        sandbox.git(&["mv", "src/tools.py", "src/_tools.py"])
    });
    sandbox.write("src/tools.py", "# Moved.\n").passes("ruff");
    sandbox.stop().passes("recheck");
}
