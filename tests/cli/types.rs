//! The type checkers at a stop, each the real tool.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::common::{Sandbox, text, tools};

const OPTIONS: &str = r#""strict": true, "module": "preserve", "target": "es2022", "lib": ["es2022"], "types": [], "skipLibCheck": true"#;
const OLD_ERROR: &str = "export const old: number = \"\";\n";

fn config(options: &str, rest: &str) -> String {
    format!(
        "{{ // with a comment\n\"compilerOptions\": {{ {OPTIONS}{options} }}, \"include\": \
         [\"src\"]{rest} }}"
    )
}

/// A library, its caller, and an old error. `set` has the version of TypeScript.
fn typescript(set: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .with_packages(&["typescript"])
        .remove("node_modules/typescript");
    symlink(
        tools::package(set, "typescript"),
        sandbox.root.join("node_modules/typescript"),
    )
    .unwrap();
    sandbox
        .file("tsconfig.json", config("", ""))
        .file("src/old.ts", OLD_ERROR)
        .file("src/lib.ts", "export const size = 1;\n");
    sandbox.file(
        "src/use.ts",
        "import { size } from \"./lib\";\nexport const twice: number = size;\n",
    );
    sandbox
}

/// The edit is refused for an error in `place` and not for the old one, and a sound edit then
/// passes. Nothing but the edited file is left changed.
#[track_caller]
fn breaks_then_mends(
    sandbox: &Sandbox,
    hook: &str,
    file: &str,
    [sound, broken, mended]: [&str; 3],
    place: &str,
) {
    sandbox.ready();
    let status = || {
        sandbox
            .git(&["status", "--porcelain", "--ignored"])
            .replace(&format!(" M {file}\n"), "")
    };
    let before = status();
    sandbox.edit(file, sound, broken);
    let told = sandbox.stop().rejects(&[hook, place]).to_agent();
    assert!(
        !told.contains("old."),
        "an old error is not the agent's: {told}"
    );
    sandbox.edit(file, broken, mended);
    sandbox.stop().is_silent();
    assert_eq!(sandbox.last_outcome(hook).unwrap().as_str(), "pass");
    assert_eq!(status(), before);
}

const RETYPED: [&str; 3] = ["= 1", "= \"one\"", "= 2"];

#[test]
fn typescript_6_and_7_report_a_caller_that_the_edit_broke() {
    for set in ["node", "typescript7"] {
        breaks_then_mends(
            &typescript(set),
            "tsc",
            "src/lib.ts",
            RETYPED,
            "src/use.ts:2:14 TS2322",
        );
    }
}

/// Two packages of a workspace, of which `app` imports `lib` through its link in `node_modules`.
fn workspace(set: &str, types: &str, options: &str, references: &str) -> Sandbox {
    let sandbox = typescript(set);
    sandbox.remove("src").remove("tsconfig.json");
    sandbox
        .file(
            "lib/package.json",
            json!({"name": "lib", "types": types}).to_string(),
        )
        .file("lib/tsconfig.json", config(options, ""));
    sandbox
        .file("lib/src/index.ts", "export const size = 1;\n")
        .file("app/src/old.ts", OLD_ERROR);
    sandbox
        .file("app/package.json", r#"{"dependencies": {"lib": "*"}}"#)
        .file("app/tsconfig.json", config(options, references));
    sandbox.file(
        "app/src/use.ts",
        "import { size } from \"lib\";\nexport const twice: number = size;\n",
    );
    symlink("../lib", sandbox.root.join("node_modules/lib")).unwrap();
    sandbox
}

#[test]
fn a_workspace_link_does_not_show_the_old_code_the_new() {
    let sandbox = workspace("typescript7", "src/index.ts", "", "");
    breaks_then_mends(
        &sandbox,
        "tsc",
        "lib/src/index.ts",
        RETYPED,
        "app/src/use.ts:2",
    );
}

#[test]
fn project_references_are_built_afresh_and_outside_the_work_tree() {
    for set in ["node", "typescript7"] {
        let emits = r#", "composite": true, "rootDir": "src", "outDir": "dist""#;
        let sandbox = workspace(
            set,
            "dist/index.d.ts",
            emits,
            r#", "references": [{ "path": "../lib" }]"#,
        );
        sandbox.file(
            "tsconfig.json",
            r#"{ "files": [], "references": [{ "path": "app" }] }"#,
        );
        let stale = "export declare const size: number;\n";
        sandbox.file("lib/dist/index.d.ts", stale);
        breaks_then_mends(
            &sandbox,
            "tsc",
            "lib/src/index.ts",
            RETYPED,
            "app/src/use.ts:2",
        );
        assert_eq!(sandbox.read("lib/dist/index.d.ts"), stale);
    }
}

#[test]
fn a_deleted_module_breaks_its_importer_and_a_moved_error_is_still_old() {
    let sandbox = typescript("typescript7");
    sandbox.ready().shell("mv src/old.ts src/moved.ts", || {
        sandbox.remove("src/old.ts").file("src/moved.ts", OLD_ERROR)
    });
    sandbox.stop().passes("tsc");
    sandbox.prompt();
    sandbox.shell("rm src/lib.ts", || sandbox.remove("src/lib.ts"));
    sandbox.stop().rejects(&["src/use.ts:1", "TS2307"]);
}

#[test]
fn errors_in_ignored_files_and_in_another_agents_never_hold() {
    let mut sandbox = typescript("typescript7");
    sandbox
        .file("src/.gitignore", "made.ts\n")
        .file("src/made.ts", "export { size } from \"./lib\";\n")
        .remove("src/use.ts")
        .ready();
    let own = std::mem::replace(&mut sandbox.session, "other".into());
    sandbox.prompt();
    sandbox.write("src/theirs.ts", "export { size } from \"./lib\";\n");
    sandbox.session = own;
    sandbox.edit("src/lib.ts", "size", "count");
    sandbox.stop().passes("tsc");
}

#[test]
fn a_file_that_tsc_does_not_take_in_is_skipped_and_not_passed() {
    let sandbox = typescript("typescript7");
    sandbox.ready().write("scripts/tool.ts", OLD_ERROR);
    sandbox.stop().passes("weakening");
    assert_eq!(sandbox.last_outcome("tsc").unwrap(), "skipped");
}

#[test]
fn an_old_syntax_error_is_no_pass_and_what_it_hid_is_not_new() {
    let sandbox = typescript("node");
    sandbox
        .file("src/torn.ts", "export const a = (;\n")
        .ready()
        .edit("src/lib.ts", "= 1", "= 2");
    sandbox.stop().is_broken("src/torn.ts");
    sandbox.prompt();
    sandbox.edit("src/torn.ts", "(", "1");
    sandbox
        .stop()
        .proceeds()
        .tells_user(&["src/old.ts", "changed lines"]);
}

#[test]
fn tsc_that_is_missing_silent_or_badly_configured_could_not_run() {
    let sandbox = typescript("typescript7");
    sandbox.ready();
    let stop = |content: &str, word: &str| {
        sandbox.prompt();
        sandbox.write("src/new.ts", content);
        sandbox.stop().is_broken(word);
    };
    sandbox.file("tsconfig.json", config("", r#", "extends": "./gone.json""#));
    stop("export const a = 1;\n", "gone.json");
    sandbox
        .file("tsconfig.json", config("", ""))
        .remove("node_modules/typescript");
    stop("export const a = 2;\n", "not installed");
    sandbox
        .file(
            "node_modules/typescript/package.json",
            r#"{"bin": {"tsc": "tsc.js"}}"#,
        )
        .file("node_modules/typescript/tsc.js", "");
    stop("export const a = 3;\n", "gave no report");
}

fn component(packages: &[&str], file: &str, text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let config = config(r#", "moduleResolution": "bundler""#, "")
        .replace("\"es2022\"]", "\"es2022\", \"dom\"]");
    sandbox
        .with_packages(packages)
        .file("tsconfig.json", config);
    sandbox.file("src/old.ts", OLD_ERROR).file(file, text);
    sandbox
}

#[test]
fn vue_is_checked_by_vue_tsc_and_without_that_the_rest_still_is() {
    let page = "<script setup lang=\"ts\">\nconst size: number = 1;\n</script>\n<template>{{ size \
                }}</template>\n";
    let sandbox = component(&["typescript", "vue", "vue-tsc"], "src/App.vue", page);
    breaks_then_mends(&sandbox, "tsc", "src/App.vue", RETYPED, "src/App.vue:2");

    let sandbox = component(&["typescript", "vue"], "src/App.vue", page);
    sandbox
        .ready()
        .write("src/main.ts", "export { default } from \"./App.vue\";\n");
    sandbox.stop().passes("tsc");
    sandbox.prompt();
    sandbox.edit("src/App.vue", "= 1", "= 2");
    sandbox.write("src/new.ts", OLD_ERROR);
    let reply = sandbox.stop();
    reply
        .rejects(&["src/new.ts:1"])
        .tells_user(&["src/App.vue went unchecked", "vue-tsc"]);
}

#[test]
fn svelte_is_checked_by_svelte_check() {
    let page = "<script lang=\"ts\">\nconst size: number = 1;\n</script>\n{size}\n";
    let sandbox = component(
        &["typescript", "svelte", "svelte-check"],
        "src/App.svelte",
        page,
    );
    breaks_then_mends(
        &sandbox,
        "tsc",
        "src/App.svelte",
        RETYPED,
        "src/App.svelte:2",
    );
}

#[test]
fn a_frameworks_types_are_generated_before_the_check() {
    let sandbox = typescript("typescript7");
    sandbox
        .file(
            "package.json",
            r#"{"dependencies": {"next": "*", "typescript": "*"}}"#,
        )
        .file("src/.gitignore", "routes.ts\n");
    sandbox.file(
        "node_modules/next/package.json",
        r#"{"version": "15.5.0", "bin": {"next": "next.js"}}"#,
    );
    let generator = "if (process.argv[2] === 'typegen') \
                     require('fs').writeFileSync('src/routes.ts', 'export type Route = 1;');";
    sandbox.file("node_modules/next/next.js", generator);
    sandbox
        .ready()
        .write("src/page.ts", "export type { Route } from \"./routes\";\n");
    sandbox.stop().passes("tsc");

    sandbox
        .file("node_modules/next/next.js", "process.exit(1);")
        .prompt();
    sandbox.edit("src/lib.ts", "= 1", "= 2");
    sandbox.stop().is_broken("next typegen");
}

fn python(config: (&str, &str)) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .file(config.0, config.1)
        .file("old.py", "old: int = \"\"\n")
        .file("lib.py", "size = 1\n");
    sandbox.file("use.py", "from lib import size\n\ntwice: int = size\n");
    sandbox
}

#[test]
fn mypy_reports_a_caller_and_could_not_run_with_a_bad_config() {
    let sandbox = python(("pyproject.toml", "[tool.mypy]\n"));
    breaks_then_mends(
        sandbox.with_python_tools(),
        "mypy",
        "lib.py",
        RETYPED,
        "use.py:3:14 assignment",
    );
    sandbox.file("mypy.ini", "[mypy\n").prompt();
    sandbox.edit("lib.py", "= 2", "= 3");
    sandbox.stop().is_broken("mypy.ini");
}

#[test]
fn mypy_still_checks_a_project_that_it_cannot_take_whole() {
    let sandbox = python(("mypy.ini", "[mypy]\n"));
    sandbox
        .with_python_tools()
        .file("one/main.py", "size: int = 1\n")
        .file("two/main.py", "");
    breaks_then_mends(&sandbox, "mypy", "one/main.py", RETYPED, "one/main.py:1");
}

#[test]
fn pyright_sees_an_editable_package_as_it_was_and_could_not_run_with_a_bad_config() {
    let sandbox = python(("pyrightconfig.json", "{}"));
    sandbox
        .with_packages(&["pyright"])
        .remove("lib.py")
        .file("shared/lib.py", "size = 1\n");
    sandbox
        .run(
            sandbox.bin.join("python3"),
            &["-m", "venv", "--without-pip", ".venv"],
            "",
        )
        .exits(0);
    let library = std::fs::read_dir(sandbox.root.join(".venv/lib"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    sandbox.file(
        library.join("site-packages/shared.pth"),
        text(&sandbox.root.join("shared")),
    );
    breaks_then_mends(
        &sandbox,
        "pyright",
        "shared/lib.py",
        RETYPED,
        "use.py:3:14 reportAssignmentType",
    );
    sandbox.file("pyrightconfig.json", "{").prompt();
    sandbox.edit("shared/lib.py", "= 2", "= 3");
    sandbox.stop().is_broken("pyright");
}

#[test]
fn a_session_start_notices_a_config_that_now_checks_nothing() {
    let sandbox = python(("mypy.ini", "[mypy]\n"));
    sandbox
        .with_python_tools()
        .ready()
        .hookd(&["selftest"])
        .exits(0);
    sandbox.start_proven_session().is_silent();
    sandbox
        .file("mypy.ini", "[mypy]\nignore_errors = True\n")
        .a_session_start_tells(&["mypy", "accepts an error"]);
    sandbox.hookd(&["selftest"]).exits(1).says(&["mypy"]);
}

#[test]
fn the_session_after_a_selftest_does_not_repeat_its_proof() {
    let sandbox = python(("mypy.ini", "[mypy]\n"));
    sandbox
        .with_python_tools()
        .ready()
        .hookd(&["selftest"])
        .exits(0);
    let proven = || {
        let status = sandbox.hookd(&["status", "--json"]).json();
        status["hooks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|hook| hook["id"] == "mypy")
            .unwrap()["proven"]
            .clone()
    };
    let before = proven();
    sandbox.start_proven_session().is_silent();
    assert!(before.is_string());
    assert_eq!(proven(), before);
}

#[test]
fn clippy_sees_past_an_old_denied_lint_to_a_caller_in_another_crate() {
    let sandbox = Sandbox::new().with_rust();
    sandbox
        .file("src/lib.rs", "pub mod old;\npub const SIZE: u8 = 1;\n")
        .file(
            "src/old.rs",
            "pub fn same(a: u8) -> bool {\n    a == a\n}\n",
        );
    sandbox.file(
        "src/main.rs",
        "fn main() {\n    let _size: u8 = app::SIZE;\n}\n",
    );
    breaks_then_mends(
        &sandbox,
        "clippy",
        "src/lib.rs",
        ["u8 = 1", "u16 = 1", "u8 = 2"],
        "src/main.rs:2:21 E0308",
    );
}

#[test]
fn clippy_skips_an_orphan_holds_for_warnings_under_strict_and_could_not_run_without_its_dependencies()
 {
    let sandbox = Sandbox::new().with_rust();
    sandbox
        .file("src/lib.rs", "")
        .run(
            sandbox.bin.join("env"),
            &["cargo", "generate-lockfile", "--offline"],
            "",
        )
        .exits(0);
    sandbox.ready().write("src/orphan.rs", "fn (");
    sandbox.stop().passes("weakening");
    assert_eq!(sandbox.last_outcome("clippy").unwrap(), "skipped");

    let needless = |name: &str| format!("pub fn {name}() -> u8 {{\n    return 1;\n}}\n");
    sandbox.prompt();
    sandbox.write("src/lib.rs", &needless("a"));
    sandbox.stop().passes("clippy");
    assert_eq!(sandbox.last_outcome("clippy").unwrap(), "pass");
    sandbox
        .configure("profile = \"strict\"\ndisable = [\"gate\", \"lockfile\"]\n")
        .prompt();
    sandbox.write("src/lib.rs", &(needless("a") + &needless("b")));
    assert!(
        !sandbox
            .stop()
            .rejects(&["src/lib.rs:5:5 clippy::needless_return"])
            .to_agent()
            .contains("lib.rs:2")
    );

    sandbox.write(
        "Cargo.toml",
        &(sandbox.read("Cargo.toml") + "[dependencies]\nitoa = \"1\"\n"),
    );
    sandbox.stop().is_broken("cargo fetch");
}

#[test]
fn rust_behind_a_feature_is_checked_and_behind_another_condition_is_named() {
    let sandbox = Sandbox::new().with_rust();
    let library = "#[cfg(feature = \"csv\")]\npub mod csv;\n#[cfg(windows)]\nmod other;\n";
    sandbox
        .file(
            "Cargo.toml",
            sandbox.read("Cargo.toml") + "[features]\ncsv = []\n",
        )
        .file("src/lib.rs", library)
        .file("src/other.rs", "")
        .file("src/csv.rs", "pub const SIZE: u8 = 1;\n");
    let edits = ["= 1", "= \"\"", "= 2"];
    breaks_then_mends(&sandbox, "clippy", "src/csv.rs", edits, "src/csv.rs:1");
    sandbox.prompt();
    sandbox.write("src/other.rs", "fn other() {}\n");
    sandbox
        .stop()
        .proceeds()
        .tells_user(&["src/other.rs went unchecked"]);
}

#[test]
fn go_vet_reports_analyzers_and_callers_and_could_not_run_with_a_bad_module() {
    let sandbox = Sandbox::new().with_go();
    sandbox.file(
        "lib/old.go",
        "package lib\n\nfunc Old(a int) int {\n\ta = a\n\treturn a\n}\n",
    );
    sandbox.file("lib/lib.go", "package lib\n\nvar Size = 1\n");
    sandbox.file(
        "use.go",
        "package app\n\nimport \"example.com/app/lib\"\n\nvar Twice int = lib.Size\n",
    );
    breaks_then_mends(
        &sandbox,
        "go-vet",
        "lib/lib.go",
        RETYPED,
        "use.go:5:17 compile",
    );

    sandbox.prompt();
    sandbox.write(
        "lib/new.go",
        "package lib\n\nfunc New(b int) bool {\n\treturn b == 1 || b == 1\n}\n",
    );
    sandbox.stop().rejects(&["lib/new.go:4:9 bools"]);
    sandbox.write("go.mod", "modul example.com/app\n");
    sandbox.stop().is_broken("go.mod");
}

#[test]
fn the_selftest_proves_each_checker_and_names_the_slow_ones() {
    let sandbox = Sandbox::new().with_rust().with_go();
    sandbox
        .with_packages(&["typescript", "pyright"])
        .with_python_tools()
        .file("tsconfig.json", config("", ""));
    sandbox
        .file("src/a.ts", "export {};\n")
        .file("pyproject.toml", "[tool.mypy]\n[tool.pyright]\n")
        .file("a.py", "");
    sandbox
        .file("src/lib.rs", "")
        .file("a.go", "package app\n")
        .ready();
    sandbox
        .hookd(&["selftest"])
        .exits(0)
        .says(&["clippy", "go-vet", "--slow"]);
    let report = sandbox
        .hookd(&["selftest", "--slow", "--json"])
        .exits(0)
        .json();
    for hook in ["tsc", "mypy", "pyright", "clippy", "go-vet"] {
        let entry = report["hooks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|entry| entry["id"] == hook)
            .unwrap();
        assert_eq!(entry["result"], "proven", "{entry}");
    }
}

#[test]
fn the_person_hears_of_errors_that_an_upgrade_may_have_brought() {
    let sandbox = typescript("node");
    let install = |types: &str| sandbox.file("node_modules/dial/index.d.ts", types);
    let manifest = |version: &str| json!({"dependencies": {"dial": version}}).to_string();
    install("export declare function turn(): void;\n");
    sandbox.file("package.json", manifest("1.0.0"));
    sandbox.file("src/a.ts", "import { turn } from \"dial\";\nturn();\n");
    sandbox.ready().write("package.json", &manifest("2.0.0"));
    sandbox.shell("npm install", || {
        install("export declare function spin(): void;\n")
    });
    let reply = sandbox.stop();
    reply.proceeds().tells_user(&["`dial`", "src/a.ts:1"]);
    assert!(!reply.to_user().contains("old.ts"));
}

#[test]
fn a_benchmark_that_needs_a_nightly_compiler_is_left_out() {
    let sandbox = Sandbox::new().with_rust();
    sandbox.file("benches/speed.rs", "#![feature(test)]\n");
    sandbox.file("src/lib.rs", "pub const SIZE: u8 = 1;\n");
    let edits = ["= 1", "= \"\"", "= 2"];
    breaks_then_mends(&sandbox, "clippy", "src/lib.rs", edits, "src/lib.rs:1");
}
