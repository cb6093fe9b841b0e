//! Seeded changes of every kind that can leave a resident ESLint stale. After each, hookd must
//! report exactly what a new ESLint process does.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde_json::Value;

use super::only_worker;
use crate::common::Sandbox;
use crate::lint::typed;

/// Each change turns one finding of the probe on or off, so a stale answer cannot agree by luck.
#[derive(Clone, Copy, Debug)]
enum Change {
    ImportedModule,
    ModuleBehindAReexport,
    ImportTargetComesOrGoes,
    GlobalDeclarationComesOrGoes,
    ConfigModule,
    Tsconfig,
    DependencyTypes,
    Plugin,
}

const CHANGES: [Change; 8] = [
    Change::ImportedModule,
    Change::ModuleBehindAReexport,
    Change::ImportTargetComesOrGoes,
    Change::GlobalDeclarationComesOrGoes,
    Change::ConfigModule,
    Change::Tsconfig,
    Change::DependencyTypes,
    Change::Plugin,
];

const PROBE: &str = r#"import { near } from "./near.js";
import { far } from "./index.js";
import { late } from "./late.js";
import { aliased } from "alias";
import { dependency } from "dependency";
near();
far();
late();
everywhere();
debugger;
aliased();
dependency();
"#;

/// Texts of one length for both states, so that a size tells nothing.
fn declaration(name: &str, floats: bool) -> String {
    format!(
        "export declare function {name}(): {};\n",
        if floats { "Promise<1>" } else { "boolean[] " }
    )
}

fn apply(sandbox: &Sandbox, change: Change, on: bool) {
    let present = |name: &str, text: &str| match (on, sandbox.root.join(name).exists()) {
        (true, _) => sandbox.file(name, text),
        (false, true) => sandbox.remove(name),
        (false, false) => sandbox,
    };
    let level = u8::from(on) * 2;
    match change {
        Change::ImportedModule => sandbox.file("src/near.ts", declaration("near", on)),
        Change::ModuleBehindAReexport => sandbox.file("src/deep/far.ts", declaration("far", on)),
        Change::ImportTargetComesOrGoes => present("src/late.ts", &declaration("late", true)),
        Change::GlobalDeclarationComesOrGoes => present(
            "src/types/all.d.ts",
            "declare function everywhere(): Promise<1>;\n",
        ),
        Change::ConfigModule => {
            sandbox.file("levels/debugger.js", format!("export default {level};\n"))
        }
        Change::Tsconfig => {
            let paths = format!(
                r#"{{"compilerOptions": {{"paths": {{"alias": ["./src/alias{level}.ts"]}}}}}}"#
            );
            sandbox.file("base.json", paths)
        }
        Change::DependencyTypes => sandbox.file(
            "node_modules/dependency/index.d.ts",
            declaration("dependency", on),
        ),
        Change::Plugin => sandbox.file(
            "node_modules/preset/index.js",
            format!("exports.level = {level};\n"),
        ),
    };
}

fn project(option: &str) -> Sandbox {
    let sandbox = typed(option);
    let rules = r#"import debug from "./levels/debugger.js";
        import { level } from "preset";
        export default { "no-debugger": debug, "no-empty": level, "@typescript-eslint/no-floating-promises": 2 };"#;
    let tsconfig = sandbox
        .read("tsconfig.json")
        .replacen('{', r#"{"extends": "./base.json", "#, 1);
    sandbox
        .file("rules.js", rules)
        .file("tsconfig.json", tsconfig)
        .file("src/index.ts", "export * from \"./deep/far.js\";\n");
    sandbox
        .file("src/alias0.ts", declaration("aliased", false))
        .file("src/alias2.ts", declaration("aliased", true));
    sandbox.file(
        "node_modules/dependency/package.json",
        r#"{"name": "dependency", "types": "index.d.ts"}"#,
    );
    for change in CHANGES {
        apply(&sandbox, change, false);
    }
    sandbox.ready();
    sandbox
}

/// `line:column rule` for each finding of a new ESLint process.
fn cold(sandbox: &Sandbox, name: &str) -> BTreeSet<String> {
    let report = sandbox
        .run(
            "node",
            &["node_modules/eslint/bin/eslint.js", "-f", "json", name],
            "",
        )
        .json();
    let describe = |found: &Value| {
        format!(
            "{}:{} {}",
            found["line"],
            found["column"],
            found["ruleId"].as_str().unwrap()
        )
    };
    report[0]["messages"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

/// The same from hookd. The file is new in this turn, so none of its findings is old.
fn warm(sandbox: &Sandbox, name: &str, text: &str) -> BTreeSet<String> {
    let reply = sandbox.write(name, text);
    assert_eq!(reply.to_user(), "");
    let said = reply.to_agent();
    let findings = said
        .lines()
        .filter_map(|line| line.trim().strip_prefix(name)?.strip_prefix(':'));
    findings
        .map(|finding| finding.split(' ').take(2).collect::<Vec<_>>().join(" "))
        .collect()
}

fn agrees(option: &str, mut seed: u64) {
    let mut random = |below: usize| {
        seed = seed
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % below
    };
    // Every kind comes once, and then some at random.
    let mut steps: Vec<usize> = (0..CHANGES.len()).collect();
    steps.extend((0..6).map(|_| random(4)));
    steps.sort_by_cached_key(|_| random(1000));

    let sandbox = project(option);
    let mut states = [false; CHANGES.len()];
    let mut story = String::new();
    let mut workers = BTreeSet::new();
    assert_eq!(warm(&sandbox, "src/probe0.ts", PROBE), BTreeSet::new());
    for &step in &steps {
        states[step] ^= true;
        apply(&sandbox, CHANGES[step], states[step]);
        let name = format!("src/probe{}.ts", random(4));
        let text = format!("{}{PROBE}if (near) {{}}\n", "\n".repeat(random(3)));
        writeln!(
            story,
            "{:?} to {}, then {name}",
            CHANGES[step], states[step]
        )
        .unwrap();
        let answer = warm(&sandbox, &name, &text);
        assert_eq!(answer, cold(&sandbox, &name), "after:\n{story}");
        assert_eq!(
            answer.len(),
            states.iter().filter(|&&on| on).count(),
            "after:\n{story}"
        );
        workers.insert(only_worker(&sandbox)["pid"].to_string());
    }
    assert!(
        workers.len() < steps.len(),
        "some of the answers should have been warm"
    );
}

#[test]
fn with_the_project_service() {
    agrees("projectService: true", 1);
}

#[test]
fn with_a_tsconfig_project() {
    agrees(r#"project: "./tsconfig.json""#, 2);
}
