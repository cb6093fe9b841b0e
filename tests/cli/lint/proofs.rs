//! Each linter rejecting its canary: in the selftest, and unasked at the start of a session.

use super::{GOOD_JS, count_ruff_runs, fake_eslint, typed, with_shellcheck};
use crate::common::Sandbox;

/// The selftest's result and detail for one hook.
fn selftest(sandbox: &Sandbox, hook: &str) -> (String, String) {
    let report = sandbox.hookd(&["selftest", "--json"]).json();
    let row = report["hooks"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["id"] == hook)
        .unwrap();
    (
        row["result"].as_str().unwrap().into(),
        row["detail"].as_str().unwrap().into(),
    )
}

#[test]
fn every_linter_is_proven_and_the_work_tree_is_left_alone() {
    let sandbox = Sandbox::new();
    with_shellcheck(&sandbox)
        .with_ruff()
        .with_packages(&["eslint", "@biomejs/biome", "oxlint"])
        .file("a.sh", "#!/bin/sh\n:\n");
    sandbox
        .file(
            "eslint.config.js",
            r#"export default [{ rules: { "no-debugger": 2 } }];"#,
        )
        .file("src/a.js", GOOD_JS)
        .ready();
    sandbox.start_proven_session().is_silent();
    let report = sandbox.hookd(&["selftest", "--json"]).exits(0).json();
    for hook in ["eslint", "biome", "oxlint", "ruff", "shellcheck"] {
        assert_eq!(
            report["hooks"]
                .as_array()
                .unwrap()
                .iter()
                .find(|row| row["id"] == hook)
                .unwrap()["result"],
            "proven",
            "{report}"
        );
    }
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_type_aware_setup_and_a_project_of_components_are_proven() {
    let sandbox = typed("projectService: true");
    sandbox
        .file("src/a.ts", GOOD_JS)
        .file("build.js", GOOD_JS)
        .ready()
        .start_proven_session()
        .is_silent();
    assert_eq!(selftest(&sandbox, "eslint").0, "proven");
    for component in ["src/App.vue", "src/App.svelte"] {
        let sandbox = Sandbox::new();
        sandbox
            .with_packages(&["oxlint"])
            .file(component, "<script>\nexport default {};\n</script>\n")
            .ready();
        assert_eq!(selftest(&sandbox, "oxlint").0, "proven", "{component}");
    }
}

#[test]
fn each_config_of_a_monorepo_is_proven_on_its_own() {
    let sandbox = Sandbox::new();
    sandbox
        .with_ruff()
        .file("api/app.py", "a = 1\n")
        .file("api/ruff.toml", "lint.select = []\n")
        .ready();
    let (result, detail) = selftest(&sandbox, "ruff");
    assert!(result == "failed", "{detail}");
    assert!(detail.contains("`api/ruff.toml`"), "{detail}");
    assert!(detail.contains("no rules"), "{detail}");
    sandbox.file("api/ruff.toml", "");
    assert_eq!(selftest(&sandbox, "ruff").0, "proven");
}

#[test]
fn a_linter_that_ignores_everything_or_has_no_rules_fails() {
    let cases = [
        (
            "eslint",
            "eslint",
            "eslint.config.js",
            r#"export default [{ ignores: ["src"] }, { rules: { eqeqeq: 2 } }];"#,
            "ignores every",
        ),
        (
            "eslint",
            "eslint",
            "eslint.config.js",
            r#"export default [{ rules: { eqeqeq: "off" } }];"#,
            "no rules",
        ),
        (
            "biome",
            "@biomejs/biome",
            "biome.json",
            r#"{"linter": {"enabled": false}}"#,
            "ignores every",
        ),
        (
            "biome",
            "@biomejs/biome",
            "biome.json",
            r#"{"linter": {"rules": {"recommended": false}}}"#,
            "no rules",
        ),
        (
            "oxlint",
            "oxlint",
            ".oxlintrc.json",
            r#"{"categories": {"correctness": "off"}}"#,
            "no rules",
        ),
    ];
    for (hook, package, name, config, words) in cases {
        let sandbox = Sandbox::new();
        sandbox
            .with_packages(&[package])
            .file(name, config)
            .file("src/a.js", GOOD_JS)
            .ready();
        let (result, detail) = selftest(&sandbox, hook);
        assert!(result == "failed", "{config}: {detail}");
        assert!(detail.contains(words), "{config}: {detail}");
    }
}

#[test]
fn with_no_source_files_yet_there_is_nothing_to_prove() {
    let sandbox = Sandbox::new();
    sandbox
        .with_eslint()
        .remove("src")
        .ready()
        .start_proven_session()
        .is_silent();
    let (result, detail) = selftest(&sandbox, "eslint");
    assert!(result == "not-applicable", "{detail}");
    assert!(detail.contains("no source files"), "{detail}");
}

#[test]
fn a_session_start_proves_again_only_what_changed_and_speaks_only_of_failure() {
    let mut sandbox = Sandbox::new();
    let runs = count_ruff_runs(sandbox.with_ruff().with_eslint(), "0");
    sandbox.ready().start_proven_session().is_silent();
    let after_first = runs();
    sandbox.start_proven_session().is_silent();
    assert!(after_first > 0);
    assert!(runs() == after_first);
    sandbox.file("ruff.toml", "lint.exclude = ['*.py']\n");
    fake_eslint(&sandbox, "process.exit(0);");
    sandbox.session = "next-day".into();
    sandbox.a_session_start_tells(&["`ruff` ignores every source file", "eslint"]);
    sandbox
        .write("src/a.py", "a = 1\n")
        .is_broken("ignores every source file");
}

#[test]
fn a_package_whose_proof_failed_costs_the_others_nothing() {
    let sandbox = Sandbox::new();
    let runs = count_ruff_runs(sandbox.with_ruff(), "0");
    for (package, config) in [
        ("api", "lint.select = []"),
        ("web", ""),
        ("examples/a", "["),
    ] {
        sandbox.file(format!("{package}/ruff.toml"), config);
        sandbox.file(format!("{package}/app.py"), "a = 1\n");
    }
    sandbox
        .ready()
        .a_session_start_tells(&["`api/ruff.toml`", "no rules"]);
    sandbox.write("api/app.py", "a = 2\n").is_broken("no rules");
    sandbox.write("web/app.py", "a = 2\n").passes("ruff");

    sandbox
        .file("api/ruff.toml", "")
        .start_proven_session()
        .is_silent();
    sandbox.write("api/app.py", "a = 3\n").passes("ruff");
    let before = runs();
    sandbox.start_proven_session().is_silent();
    assert_eq!(runs(), before);
}

#[test]
fn with_no_proof_yet_a_typed_check_finds_a_linter_with_no_rules() {
    let sandbox = Sandbox::new();
    sandbox
        .with_ruff()
        .file("ruff.toml", "[lint]\nselect = []\n");
    let done = sandbox.hookd(&["check"]);
    done.exits(3).says(&["has no rules on"]);
}
