//! Biome, oxlint and ShellCheck.

use super::{BAD_JS, GOOD_JS, with_shellcheck};
use crate::common::Sandbox;

#[test]
fn biome_judges_old_text_with_the_projects_extends_and_overrides() {
    let sandbox = Sandbox::new();
    let rules = r#"{"overrides": [{"includes": ["src/**"], "linter": {"rules": {"suspicious": {"noConsole": "error"}}}}]}"#;
    sandbox
        .with_packages(&["@biomejs/biome"])
        .file("biome.json", r#"{"extends": ["./config/base.json"]}"#);
    sandbox
        .file("config/base.json", rules)
        .file("src/a.js", "console.log(1);\n// end\n")
        .ready();
    sandbox.edit("src/a.js", "log(1)", "log(2)").passes("biome");
    let reply = sandbox.edit("src/a.js", "// end", "debugger;");
    assert!(
        !reply
            .rejects(&["src/a.js:2:1", "noDebugger"])
            .to_agent()
            .contains("noConsole")
    );
    sandbox
        .file("biome.json", "{ not json")
        .write("src/b.js", GOOD_JS)
        .is_broken("biome");
}

#[test]
fn where_a_mirror_misses_a_finding_changed_lines_count_and_the_person_is_told() {
    let sandbox = Sandbox::new();
    let config = r#"{"plugins": ["import"], "rules": {"import/no-cycle": "error"}}"#;
    sandbox
        .with_packages(&["oxlint"])
        .file(".oxlintrc.json", config);
    sandbox.file(
        "a.js",
        "import { b } from \"./b.js\";\nexport const a = b;\n// end\n",
    );
    sandbox
        .file(
            "b.js",
            "import { a } from \"./a.js\";\nexport const b = () => a;\n",
        )
        .ready();
    let reply = sandbox.edit("a.js", "// end", "debugger;");
    assert!(
        !reply
            .rejects(&["no-debugger"])
            .tells_user(&["changed lines"])
            .to_agent()
            .contains("no-cycle")
    );
}

#[test]
fn a_file_that_biome_or_oxlint_leaves_out_is_skipped() {
    let linters = [
        (
            "biome",
            "@biomejs/biome",
            "biome.json",
            r#"{"files": {"includes": ["**", "!out"]}}"#,
        ),
        (
            "oxlint",
            "oxlint",
            ".oxlintrc.json",
            r#"{"ignorePatterns": ["out"]}"#,
        ),
    ];
    for (hook, package, name, config) in linters {
        let sandbox = Sandbox::new();
        sandbox.with_packages(&[package]).file(name, config).ready();
        for (file, text, outcome) in [
            ("out/a.js", BAD_JS, "skipped"),
            ("src/a.js", GOOD_JS, "pass"),
        ] {
            sandbox.write(file, text).skips("eslint");
            assert_eq!(
                sandbox.last_outcome(hook).unwrap(),
                outcome,
                "{hook} on {file}"
            );
        }
        assert_eq!(
            sandbox
                .file("src/b.js", BAD_JS)
                .hookd(&["check"])
                .exits(1)
                .stdout
                .lines()
                .count(),
            1,
            "{hook}"
        );
    }
}

#[test]
fn oxlints_correctness_warnings_count_and_its_other_warnings_do_not() {
    let sandbox = Sandbox::new();
    let config = r#"{"plugins": ["typescript", "react"], "rules": {"eqeqeq": "warn", "no-self-assign": "off"}}"#;
    sandbox
        .with_packages(&["oxlint"])
        .file(".oxlintrc.json", config)
        .ready();
    sandbox
        .write("a.js", BAD_JS)
        .rejects(&["a.js:2:1 no-debugger"]);
    sandbox
        .write("a.tsx", "export const a = [<b />];\n")
        .rejects(&["react/jsx-key"]);
    let mild = "export let a = 1;\na = a;\nexport const b = a == 1;\n";
    sandbox.write("b.js", mild).passes("oxlint");
    sandbox.file(
        "package.json",
        r#"{"scripts": {"lint": "oxlint --deny-warnings"}}"#,
    );
    assert!(
        !sandbox
            .write("c.js", mild)
            .rejects(&["eqeqeq"])
            .to_agent()
            .contains("no-self-assign")
    );
    sandbox
        .file(".oxlintrc.json", "{ not json")
        .write("d.js", GOOD_JS)
        .is_broken("oxlint");
}

#[test]
fn shellcheck_on_path_is_enough_and_its_warnings_count_where_a_script_runs_it() {
    let sandbox = Sandbox::new();
    let unquoted = "#!/bin/sh\n. ./missing.sh\necho $1\n";
    sandbox
        .ready()
        .write("a.sh", "#!/bin/sh\n[ $1 ]\n")
        .skips("shellcheck");
    with_shellcheck(&sandbox)
        .write("한글.sh", "#!/bin/sh\nif\n")
        .rejects(&["한글.sh:2:1 SC1073"]);
    sandbox.write("b.sh", unquoted).passes("shellcheck");
    sandbox
        .write("b.bash", "a=(1)\necho \"${a[0]}\"\n")
        .passes("shellcheck");
    sandbox.file("Makefile", "lint:\n\tshellcheck *.sh\n");
    assert!(
        !sandbox
            .write("c.sh", unquoted)
            .rejects(&["SC2086"])
            .to_agent()
            .contains("SC1091")
    );
}

#[test]
fn shellcheck_that_does_not_look_is_never_a_pass() {
    let sandbox = Sandbox::new();
    with_shellcheck(&sandbox).ready();
    for (rc, script) in [
        ("", "#!/bin/zsh\nif\n"),
        ("disable=all\n", "#!/bin/sh\n:\n"),
    ] {
        sandbox
            .file(".shellcheckrc", rc)
            .write("a.sh", script)
            .skips("shellcheck");
        assert_eq!(
            sandbox.last_outcome("shellcheck").unwrap(),
            "skipped",
            "{rc}{script}"
        );
    }
    sandbox
        .file(".shellcheckrc", "((\n")
        .write("a.sh", "#!/bin/sh\n:\n")
        .is_broken("shellcheck");
    sandbox.remove(".shellcheckrc").script(
        sandbox.bin.join("shellcheck"),
        "#!/bin/sh\necho '{\"comments\": []}'\n",
    );
    sandbox
        .write("a.sh", "#!/bin/sh\nif\n")
        .is_broken("shellcheck");
}
