//! Layouts on disk, and what is made of each. Real package managers are driven in
//! `tests/cli/lint.rs`.

use super::*;

type Files<'a> = &'a [(&'a str, &'a str)];

fn tool(text: &str) -> Tool {
    toml::from_str(text).unwrap()
}

fn node_tool() -> Tool {
    tool(
        "program = 'lintjs'\nnpm = 'lintjs'\nconfigs = ['lintjs.json', \
         'package.json#lintjs']\nnative = ['@l/{os}-{arch}/lintjs']",
    )
}

fn python_tool() -> Tool {
    tool(
        "program = 'lintpy'\npypi = 'lintpy'\nconfigs = \
         ['pyproject.toml#tool.lintpy']",
    )
}

fn with_project<T>(files: Files<'_>, ask: impl FnOnce(&Project, &Path) -> T) -> T {
    let (_folder, project) = crate::project::scratch(files);
    ask(&project, &project.path("web/src"))
}

#[test]
fn the_nearest_copy_wins() {
    let manifest = |version| format!(r#"{{"version": "{version}.0.0", "bin": "./cli.js"}}"#);
    let files = [
        ("node_modules/lintjs/package.json", &*manifest(1)),
        ("web/node_modules/lintjs/package.json", &*manifest(2)),
    ];
    with_project(&files, |project, folder| {
        let installed = node_tool().locate(project, folder).unwrap();
        assert_eq!(
            installed.command().arguments(),
            [project.path("web/node_modules/lintjs/cli.js")]
        );
    });
    let program = if cfg!(windows) {
        "web/venv/Scripts/lintpy.exe"
    } else {
        "web/venv/bin/lintpy"
    };
    with_project(
        &[(".venv/bin/lintpy", ""), (program, "")],
        |project, folder| {
            assert_eq!(
                python_tool()
                    .locate(project, folder)
                    .unwrap()
                    .command()
                    .program(),
                project.path(program)
            );
        },
    );
}

#[test]
fn a_missing_tool_is_told_with_the_projects_own_install_command() {
    let declared = ("package.json", r#"{"devDependencies": {"lintjs": "1"}}"#);
    let cases: [(Tool, Files<'_>, &str); 6] = [
        (node_tool(), &[declared], "Run `npm install`."),
        (
            node_tool(),
            &[declared, ("pnpm-lock.yaml", "")],
            "Run `pnpm install`.",
        ),
        (
            node_tool(),
            &[("web/yarn.lock", "")],
            "Run `yarn add --dev lintjs` in `web`.",
        ),
        (
            node_tool(),
            &[("package.json", r#"{"packageManager": "bun@1"}"#)],
            "Run `bun add --dev lintjs`.",
        ),
        (
            python_tool(),
            &[
                ("uv.lock", ""),
                ("pyproject.toml", "dependency-groups.dev = ['lintpy']"),
            ],
            "Run `uv sync`.",
        ),
        (
            python_tool(),
            &[("uv.lock", "")],
            "Run `uv add --dev lintpy`.",
        ),
    ];
    for (tool, files, remedy) in cases {
        assert_eq!(
            with_project(files, |project, folder| tool.locate(project, folder))
                .unwrap_err()
                .remedy,
            remedy
        );
    }
}
