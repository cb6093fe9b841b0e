//! Layouts on disk, and what is made of each. Real package managers are driven in
//! `tests/cli/lint.rs`.

use super::*;
use crate::project::Project;
use crate::project::index::Index;

type Files<'a> = &'a [(&'a str, &'a str)];

const NODE_TOOL: &str = "run = ['lintjs']\ntool = { npm = 'lintjs', configs = 'lintjs.json' }";
const PYTHON_TOOL: &str = "run = ['lintpy']\ntool = { pypi = 'lintpy' }";

fn locate(definition: &str, project: &Project) -> Result<Installed, Broken> {
    let wanted = Tool {
        id: "lint",
        definition: &toml::from_str(definition).unwrap(),
        files: &[],
        exclude: &[],
        index: &Index::new(project),
        other: |_| None,
    };
    tool(&wanted, "web/src")
}

#[test]
fn the_nearest_copy_wins() {
    let manifest = r#"{"version": "1.0.0", "bin": "./cli.js"}"#;
    let program = if cfg!(windows) {
        "web/venv/Scripts/lintpy.exe"
    } else {
        "web/venv/bin/lintpy"
    };
    let (_folder, project) = crate::project::scratch(&[
        ("node_modules/lintjs/package.json", manifest),
        ("web/node_modules/lintjs/package.json", manifest),
        (".venv/bin/lintpy", ""),
        (program, ""),
    ]);
    let script = locate(NODE_TOOL, &project).unwrap().script;
    assert_eq!(script, Some(project.path("web/node_modules/lintjs/cli.js")));
    assert_eq!(
        locate(PYTHON_TOOL, &project).unwrap().program,
        project.path(program)
    );
}

#[test]
fn versions_are_compared_by_number() {
    assert!(is_at_least("1.10.0", "1.9") && is_at_least("15.5.0-beta", "15.5"));
    assert!(!is_at_least("0.0.292", "0.1") && !is_at_least("", "1"));
}

#[test]
fn a_missing_tool_is_told_with_the_projects_own_install_command() {
    let declared = ("package.json", r#"{"devDependencies": {"lintjs": "1"}}"#);
    let cases: [(&str, Files<'_>, &str); 6] = [
        (NODE_TOOL, &[declared], "Run `npm install`."),
        (
            NODE_TOOL,
            &[declared, ("pnpm-lock.yaml", "")],
            "Run `pnpm install`.",
        ),
        (
            NODE_TOOL,
            &[("web/yarn.lock", "")],
            "Run `yarn add --dev lintjs` in `web`.",
        ),
        (
            NODE_TOOL,
            &[("package.json", r#"{"packageManager": "bun@1"}"#)],
            "Run `bun add --dev lintjs`.",
        ),
        (
            PYTHON_TOOL,
            &[
                ("uv.lock", ""),
                ("pyproject.toml", "dependency-groups.dev = ['lintpy']"),
            ],
            "Run `uv sync`.",
        ),
        (
            PYTHON_TOOL,
            &[("uv.lock", "")],
            "Run `uv add --dev lintpy`.",
        ),
    ];
    for (tool, files, remedy) in cases {
        let (_folder, project) = crate::project::scratch(files);
        assert_eq!(locate(tool, &project).unwrap_err().remedy, remedy);
    }
}
