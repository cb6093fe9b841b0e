//! Lint after an edit, with the real linters: what is reported, what waits, and what is never taken
//! for a pass.

mod eslint;
mod findings;
mod found;
mod odd_files;
mod others;
mod own;
mod proofs;
mod ruff;

use std::os::unix::fs::symlink;

use crate::common::{Sandbox, text, tools};

pub(crate) const BAD_JS: &str = "export const a = 1;\ndebugger;\n";
pub(crate) const GOOD_JS: &str = "export const a = 1;\n";
const BAD_PY: &str = "a = missing_name\n";

/// A project whose `src/**/*.ts` is linted with types, which `option` has typescript-eslint find.
pub(crate) fn typed(option: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let config = format!(
        r#"import ts from "typescript-eslint";
import rules from "./rules.js";
export default [{{
  ...ts.configs.base, files: ["src/**/*.ts"], rules,
  languageOptions: {{ parser: ts.parser, parserOptions: {{ {option}, tsconfigRootDir: import.meta.dirname }} }},
}}];
"#
    );
    let options = r#""strict": true, "module": "nodenext", "lib": ["es2015"], "types": []"#;
    sandbox
        .with_packages(&["eslint", "typescript", "typescript-eslint"])
        .file("eslint.config.js", config)
        .file(
            "rules.js",
            r#"export default { "no-debugger": 2, "@typescript-eslint/no-floating-promises": 2 };"#,
        )
        .file(
            "tsconfig.json",
            format!(r#"{{"compilerOptions": {{{options}}}, "include": ["src"]}}"#),
        );
    sandbox
}

/// Leaves no room for a worker's files, so that ESLint is run directly.
pub(crate) fn without_worker(sandbox: &Sandbox) -> &Sandbox {
    sandbox.file(sandbox.base.join("state/workers"), "")
}

/// Replaces ESLint's whole package, so that its program and its library both do this.
pub(crate) fn fake_eslint(sandbox: &Sandbox, script: &str) {
    let manifest = r#"{"name": "eslint", "version": "10.0.0", "main": "cli.cjs", "bin": {"eslint": "cli.cjs"}}"#;
    sandbox
        .remove("node_modules/eslint")
        .file("node_modules/eslint/package.json", manifest);
    sandbox.file("node_modules/eslint/cli.cjs", script);
}

/// A copy of a project that a real package manager installed.
fn installed_by(set: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .run(
            tools::system("cp"),
            &["-RP", text(&tools::set(set).join(".")), text(&sandbox.root)],
            "",
        )
        .exits(0);
    sandbox.file(".gitignore", "node_modules\n.yarn\n.pnp.*\n");
    sandbox
}

fn with_shellcheck(sandbox: &Sandbox) -> &Sandbox {
    sandbox.link("shellcheck", &tools::set("python").join("bin/shellcheck"))
}

pub(crate) fn with_eslint_from(sandbox: &Sandbox, set: &str) {
    sandbox.file("package.json", r#"{"devDependencies": {"eslint": "*"}}"#);
    symlink(
        tools::set(set).join("node_modules"),
        sandbox.root.join("node_modules"),
    )
    .unwrap();
}

/// Has each start of the project's ruff leave a mark, and gives the function that counts them.
fn count_ruff_runs(sandbox: &Sandbox, delay: &str) -> impl Fn() -> usize + use<> {
    let marks = sandbox.base.join("ruff-runs");
    let ruff = tools::set("python").join("bin/ruff");
    let script = format!(
        "#!/bin/sh\nprintf x >>'{}'\nsleep {delay}\nexec '{}' \"$@\"\n",
        text(&marks),
        text(&ruff)
    );
    sandbox.script(".venv/bin/ruff", &script);
    move || std::fs::read(&marks).map_or(0, |marks| marks.len())
}

#[test]
fn a_typed_check_that_passes_names_the_code_that_no_linter_looked_at() {
    let sandbox = Sandbox::new();
    sandbox.with_ruff().file("src/lib.rs", "fn (");
    let done = sandbox.hookd(&["check"]);
    done.exits(0).says(&["no linter looked at 1 Rust file."]);
}
