//! ESLint's versions, the package managers that install it, and its ways of looking fine without
//! having looked.

use super::{BAD_JS, GOOD_JS, fake_eslint, installed_by, typed, with_eslint_from, without_worker};
use crate::common::{Sandbox, tools};

const ESLINTRC: &str = r#"{"root": true, "parserOptions": {"ecmaVersion": 2022, "sourceType": "module"}, "rules": {"no-debugger": 2}}"#;

/// An old finding stays out, a new one comes back, and the command line sees both.
fn reports_only_what_is_new(sandbox: &Sandbox) {
    sandbox.file("src/a.js", "debugger;\n// end\n").ready();
    sandbox
        .edit("src/a.js", "// end", "// more\n// end")
        .passes("eslint");
    assert_eq!(sandbox.last_outcome("eslint").unwrap(), "pass");
    let reply = sandbox.edit("src/a.js", "// end", "debugger;");
    assert!(
        !reply
            .rejects(&["src/a.js:3:1 no-debugger"])
            .to_agent()
            .contains("a.js:1")
    );
    sandbox
        .hookd(&["check", "src/a.js"])
        .exits(1)
        .says(&["a.js:1:1", "a.js:3:1"]);
}

#[test]
fn versions_8_and_9_work_with_either_kind_of_config() {
    let flat = (
        "eslint.config.js",
        r#"module.exports = [{ rules: { "no-debugger": 2 } }];"#,
    );
    for set in ["eslint8", "eslint9"] {
        for (name, config) in [flat, (".eslintrc.json", ESLINTRC)] {
            let sandbox = Sandbox::new();
            with_eslint_from(sandbox.file(name, config), set);
            reports_only_what_is_new(&sandbox);
        }
    }
}

#[test]
fn version_10_works_without_a_worker_and_leaves_its_cache_alone() {
    let sandbox = Sandbox::new();
    reports_only_what_is_new(without_worker(sandbox.with_eslint()).file(".eslintcache", "[]"));
    assert_eq!(sandbox.read(".eslintcache"), "[]");
}

#[test]
fn under_npm_the_projects_own_copy_is_started() {
    let sandbox = installed_by("eslint9");
    sandbox.script("node_modules/.bin/eslint", "#!/bin/sh\nexit 0\n");
    reports_only_what_is_new(sandbox.file(
        "eslint.config.mjs",
        r#"export default [{ rules: { "no-debugger": 2 } }];"#,
    ));
}

#[test]
fn under_pnpm_a_shared_configs_plugin_and_biomes_program_are_found() {
    let sandbox = installed_by("pnpm-project");
    sandbox
        .file(".eslintrc.json", r#"{"root": true, "extends": "shared"}"#)
        .ready();
    let words = ["promise/param-names", "noDebugger"];
    sandbox
        .write("a.js", "new Promise(function (a, b) {});\ndebugger;\n")
        .rejects(&words);
    sandbox.hookd(&["check", "a.js"]).exits(1).says(&words);
}

#[test]
fn under_plug_n_play_each_linter_is_found_in_its_archive() {
    let sandbox = installed_by("yarn-project");
    sandbox
        .file(
            "eslint.config.js",
            "import js from \"@eslint/js\";\nexport default [js.configs.recommended];\n",
        )
        .ready();
    let words = [
        "eslint",
        "no-undef",
        "noDebugger",
        "`debugger` statement is not allowed",
    ];
    sandbox
        .write("src/a.js", "missing();\ndebugger;\n")
        .rejects(&words);
    sandbox.hookd(&["check", "src/a.js"]).exits(1).says(&words);
    sandbox.write("src/a.js", GOOD_JS).passes("eslint");
    assert_eq!(crate::worker::workers(&sandbox).len(), 1);
}

#[test]
fn a_linter_that_gives_no_evidence_is_never_a_pass() {
    let report = |json: &str| {
        format!(
            "require('fs').writeFileSync(process.argv[process.argv.indexOf('--output-file') + 1], \
             '{json}');"
        )
    };
    let faults = [
        "process.exit(0);".into(),
        "process.kill(process.pid, 'SIGKILL');".into(),
        "console.log('Oops'); process.exit(1);".into(),
        report("[]"),
        report(r#"[{"filePath": "/other.js", "messages": []}]"#),
    ];
    let sandbox = Sandbox::new();
    sandbox.with_eslint().ready();
    for fault in faults {
        fake_eslint(&sandbox, &fault);
        sandbox.write("src/a.js", BAD_JS).is_broken("eslint");
    }
}

#[test]
fn a_config_that_fails_or_never_resolves_is_told_and_one_that_prints_is_read() {
    let sandbox = Sandbox::new();
    sandbox
        .with_eslint()
        .ready()
        .file("eslint.config.js", "import 'eslint-plugin-gone';");
    sandbox
        .write("src/a.js", BAD_JS)
        .is_broken("eslint-plugin-gone")
        .tells_user(&["`eslint.config.js`"]);
    sandbox.file("eslint.config.js", "export default new Promise(() => {});");
    sandbox.write("src/a.js", BAD_JS).is_broken("eslint");
    sandbox.file(
        "eslint.config.js",
        r#"console.log("[{"); export default [{ rules: { "no-debugger": 2 } }];"#,
    );
    sandbox.write("src/a.js", BAD_JS).rejects(&["no-debugger"]);
    sandbox
        .hookd(&["check", "src/a.js"])
        .exits(1)
        .says(&["no-debugger"]);
    sandbox.hookd(&["selftest"]).exits(0);
}

#[test]
fn a_missing_install_is_told_with_the_package_managers_command() {
    let sandbox = Sandbox::new();
    sandbox
        .with_eslint()
        .remove("node_modules")
        .file("pnpm-lock.yaml", "")
        .ready();
    sandbox
        .write("src/a.js", BAD_JS)
        .is_broken("not installed")
        .tells_user(&["`pnpm install`"]);
}

#[test]
fn an_untrusted_projects_config_is_not_run() {
    let sandbox = Sandbox::new();
    sandbox.with_eslint().file(
        "eslint.config.js",
        "import fs from 'fs'; fs.writeFileSync('ran', ''); export default [];",
    );
    sandbox.start_session().tells_user(&["hookd trust"]);
    sandbox.write("src/a.js", BAD_JS).is_broken("eslint");
    assert!(!sandbox.root.join("ran").exists());
}

#[test]
fn files_that_no_config_covers_are_skipped() {
    let sandbox = Sandbox::new();
    let config = r#"export default [{ ignores: ["gen/**"] }, { rules: { "no-debugger": 2 } }];"#;
    sandbox
        .with_packages(&["eslint"])
        .file("web/eslint.config.js", config)
        .ready();
    for name in ["web/gen/a.js", "web/a.ts", "scripts/a.js"] {
        sandbox.write(name, BAD_JS).is_silent();
        assert_eq!(sandbox.last_outcome("eslint").unwrap(), "skipped", "{name}");
    }
    sandbox
        .write("web/[id]/-a b.js", BAD_JS)
        .rejects(&["no-debugger"]);
}

#[test]
fn version_8_blames_neither_an_unknown_rule_nor_an_unknown_language_on_the_agent() {
    let sandbox = Sandbox::new();
    with_eslint_from(sandbox.file(".eslintrc.json", ESLINTRC), "eslint8");
    sandbox
        .ready()
        .write("a.ts", "export const a: number = 1;\n")
        .is_silent();
    sandbox.file(
        ".eslintrc.json",
        ESLINTRC.replace("no-debugger", "no-such-rule"),
    );
    sandbox.write("a.js", GOOD_JS).is_broken("no-such-rule");
}

#[test]
fn with_a_tsconfig_project_the_old_text_is_really_read() {
    let sandbox = typed(r#"project: "./tsconfig.json""#);
    without_worker(&sandbox)
        .file("src/a.ts", "export {};\n")
        .ready();
    sandbox
        .edit("src/a.ts", "export {};", "export {};\ndebugger;")
        .rejects(&["no-debugger"]);
}

#[test]
fn a_file_outside_every_tsconfig_is_unchecked_rather_than_wrong() {
    let sandbox = typed("projectService: true");
    sandbox
        .file("tsconfig.json", r#"{"files": ["src/a.ts"]}"#)
        .file("src/a.ts", GOOD_JS)
        .ready();
    sandbox.write("src/b.ts", GOOD_JS).is_broken("src/b.ts");
}

#[test]
fn line_endings_that_git_converts_are_old_and_those_that_the_agent_converts_are_new() {
    for converts in [true, false] {
        let sandbox = Sandbox::new();
        sandbox.git(&["config", "core.autocrlf", &converts.to_string()]);
        sandbox.with_eslint().file(
            "eslint.config.js",
            r#"export default [{ rules: { "linebreak-style": 2 } }];"#,
        );
        sandbox
            .file("a.js", if converts { "1;\r\n2;\r\n" } else { "1;\n2;\n" })
            .ready();
        assert_eq!(sandbox.write("a.js", "1;\r\n3;\r\n").blocked(), !converts);
    }
}

#[test]
fn a_byte_order_mark_reaches_the_linter() {
    let sandbox = Sandbox::new();
    sandbox.with_eslint().file(
        "eslint.config.js",
        r#"export default [{ rules: { "unicode-bom": 2 } }];"#,
    );
    sandbox
        .file("old.js", "\u{feff}1;\n")
        .ready()
        .write("old.js", "\u{feff}2;\n")
        .passes("eslint");
    sandbox
        .write("new.js", "\u{feff}1;\n")
        .rejects(&["unicode-bom"]);
}

#[test]
fn a_monorepos_packages_use_their_own_eslint_and_config() {
    let sandbox = Sandbox::new();
    sandbox
        .with_eslint()
        .file("old/.eslintrc.json", ESLINTRC)
        .remove("eslint.config.js");
    sandbox.file("old/package.json", "{}").file(
        "new/eslint.config.js",
        "export default [{ rules: { eqeqeq: 2 } }];",
    );
    std::os::unix::fs::symlink(
        tools::set("eslint8").join("node_modules"),
        sandbox.root.join("old/node_modules"),
    )
    .unwrap();
    let both = "debugger;\nexport const a = b == 1;\n";
    let reply = sandbox.ready().shell("python3 generate.py", || {
        sandbox.file("old/a.js", both).file("new/a.js", both)
    });
    let said = reply
        .rejects(&["old/a.js:1:1 no-debugger", "new/a.js:2:20 eqeqeq"])
        .to_agent();
    assert!(!said.contains("old/a.js:2"), "{said}");
    assert!(!said.contains("new/a.js:1"), "{said}");
}

#[test]
fn fixing_a_suppressed_finding_is_a_pass() {
    let sandbox = Sandbox::new();
    sandbox.with_eslint().file(
        "eslint-suppressions.json",
        r#"{"src/a.js": {"no-debugger": {"count": 1}}}"#,
    );
    sandbox
        .file("src/a.js", BAD_JS)
        .hookd(&["check", "src/a.js"])
        .exits(0);
    sandbox
        .file("src/a.js", GOOD_JS)
        .hookd(&["check", "src/a.js"])
        .exits(0);
}

#[test]
fn the_lint_script_decides_the_config_and_whether_warnings_count() {
    let sandbox = Sandbox::new();
    let manifest =
        |flags: &str| format!(r#"{{"type": "module", "scripts": {{"lint": "eslint . {flags}"}}}}"#);
    sandbox
        .with_eslint()
        .file("ci/lint.js", "export default [{ rules: { eqeqeq: 2 } }];")
        .ready();
    sandbox
        .write("src/a.js", "export var a = 1;\n")
        .passes("eslint");
    sandbox.file("package.json", manifest("--max-warnings=0"));
    sandbox
        .write("src/b.js", "export var a = 1;\n")
        .rejects(&["no-var"]);
    sandbox.file("package.json", manifest("-c ci/lint.js"));
    sandbox
        .write("src/c.js", "export const a = b == 1;\n")
        .rejects(&["eqeqeq"]);
}
