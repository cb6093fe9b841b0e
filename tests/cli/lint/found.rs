//! A tool is found where the project keeps it, and run as the project runs it.

use super::{BAD_PY, GOOD_JS};
use crate::common::{Sandbox, text, tools};

const PRE_COMMIT: &str = "repos:\n- repo: https://example.com/ruff-pre-commit\n  rev: v1.0.0\n  hooks:\n  \
                          - {id: ruff-check, args: [--extend-ignore=F541], exclude: ^snippets/}\n";

/// Puts the real ruff into an environment below the home folder.
fn ruff_in(sandbox: &Sandbox, environment: &str) {
    let ruff = tools::set("python").join("bin/ruff");
    let script = format!("#!/bin/sh\nexec '{}' \"$@\"\n", text(&ruff));
    sandbox.script(sandbox.home.join(environment).join("bin/ruff"), &script);
}

#[test]
fn pre_commits_own_copy_gets_its_flags_and_excludes() {
    let sandbox = Sandbox::new();
    sandbox.file(".pre-commit-config.yaml", PRE_COMMIT).ready();
    sandbox
        .write("a.py", BAD_PY)
        .is_broken("pre-commit install-hooks");
    ruff_in(&sandbox, ".cache/pre-commit/repo1/py_env-python3");
    sandbox.write("a.py", BAD_PY).rejects(&["F821"]);
    sandbox.write("a.py", "text = f\"hello\"\n").passes("ruff");
    sandbox.write("snippets/a.py", BAD_PY).skips("ruff");
}

#[test]
fn poetry_is_asked_and_condas_list_is_read() {
    let sandbox = Sandbox::new();
    let place = sandbox.home.join("envs/shop");
    ruff_in(&sandbox, "envs/shop");
    sandbox.script(
        sandbox.bin.join("poetry"),
        &format!("#!/bin/sh\necho '{}'\n", text(&place)),
    );
    sandbox
        .file("ruff.toml", "")
        .file("poetry.lock", "")
        .ready();
    sandbox.write("a.py", BAD_PY).rejects(&["F821"]);

    sandbox
        .remove("poetry.lock")
        .file("environment.yml", "name: shop\n");
    sandbox.write("b.py", BAD_PY).is_broken("not installed");
    sandbox.file(sandbox.home.join(".conda/environments.txt"), text(&place));
    sandbox.write("b.py", BAD_PY).rejects(&["F821"]);
}

#[test]
fn the_path_that_init_saw_is_searched() {
    let mut sandbox = Sandbox::new();
    ruff_in(&sandbox, "tools");
    let usual = sandbox.env["PATH"].clone();
    let longer = format!("{usual}:{}", text(&sandbox.home.join("tools/bin")));
    sandbox.env.insert("PATH".into(), longer);
    sandbox.file("ruff.toml", "").ready();
    sandbox.env.insert("PATH".into(), usual);
    sandbox.write("a.py", BAD_PY).rejects(&["F821"]);

    // Typed in a barer shell, this takes nothing away.
    sandbox.hookd(&["trust"]).exits(0);
    sandbox.write("b.py", BAD_PY).rejects(&["F821"]);
}

#[test]
fn code_that_no_linter_covers_goes_to_its_own_parser() {
    let sandbox = Sandbox::new();
    sandbox.link("bash", &tools::system("bash"));
    sandbox.file("old.py", "print 'old'\n").ready();
    for (name, broken, fine) in [
        ("a.py", "a = 1\ndef price(:\n", BAD_PY),
        ("a.js", "export const a = 1;\nconst = 2;\n", GOOD_JS),
        ("a.sh", "true\nfi\n", "shopt -s extglob\nls !(a)\n"),
    ] {
        sandbox.write(name, broken).rejects(&[&format!("{name}:2")]);
        sandbox.write(name, fine).is_silent();
    }
    for (name, text) in [
        ("old.py", "print 'old'\nb = 1\n"),
        ("view.js", "export const a = <b />;\n"),
        ("{{name}}/a.py", "{% if x %}\n"),
    ] {
        sandbox.write(name, text).is_silent();
    }
    // The interpreter at hand is older than the project's.
    sandbox.file(".python-version", "3.99\n");
    sandbox.write("later.py", "a = (1 ?? 2)\n").is_silent();
}

#[test]
fn the_parser_stands_in_for_a_linter_that_is_missing() {
    let sandbox = Sandbox::new();
    sandbox.file(".flake8", "[flake8]\n").ready();
    let reply = sandbox.write("a.py", "def broken(:\n");
    reply
        .rejects(&["a.py:1"])
        .tells_user(&["flake8 could not run"]);
}

#[test]
fn a_linter_with_no_config_takes_the_flags_that_decide_in_ci() {
    let sandbox = Sandbox::new();
    let workflow = "jobs:\n  lint:\n    steps:\n      - run: flake8 . --select=E9,F82\n      \
                    - run: flake8 . --exit-zero --max-line-length=127\n";
    sandbox.link("flake8", &tools::set("python-linters").join("bin/flake8"));
    sandbox.file("requirements-dev.txt", "flake8\n");
    sandbox.file(".github/workflows/lint.yml", workflow).ready();
    let long_line = format!("text = '{}'\n", "a".repeat(100));
    sandbox.write("a.py", &long_line).passes("flake8");
    sandbox.write("a.py", BAD_PY).rejects(&["F821"]);
}
