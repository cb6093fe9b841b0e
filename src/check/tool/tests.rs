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
        "program = 'lintpy'\npypi = 'lintpy'\naliases = ['lintpy-check']\nconfigs = \
         ['pyproject.toml#tool.lintpy']",
    )
}

fn with_project<T>(files: Files<'_>, ask: impl FnOnce(&Project, &Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let project = Project {
        root: crate::base::paths::real(folder.path()),
        git_dir: None,
    };
    for (name, text) in files {
        crate::base::files::write_atomic(&project.path(name), text).unwrap();
    }
    ask(&project, &project.path("web/src"))
}

#[test]
fn a_config_a_dependency_a_script_or_pre_commit_shows_use() {
    let js = node_tool();
    let py = python_tool();
    let cases = [
        (&js, "web/lintjs.json", "", true),
        (&js, "api/lintjs.json", "", false),
        (&js, "package.json", r#"{"lintjs": {}}"#, true),
        (
            &js,
            "package.json",
            "\u{feff}{\"devDependencies\": {\"lintjs\": \"1\"}}",
            true,
        ),
        (
            &js,
            "package.json",
            r#"{"devDependencies": {"lintjs-plugin": "1"}, "keywords": ["lintjs"]}"#,
            false,
        ),
        (
            &js,
            "package.json",
            r#"{"scripts": {"lint": "tsc&&npx lintjs ."}}"#,
            true,
        ),
        (
            &js,
            "package.json",
            r#"{"scripts": {"clean": "rm .lintjscache"}}"#,
            false,
        ),
        (&py, "pyproject.toml", "[tool.lintpy.rules]\r\n", true),
        (
            &py,
            "pyproject.toml",
            "[tool.lintpython]\n# lintpy\ndescription = 'Not lintpy'",
            false,
        ),
        (&py, "pyproject.toml", "dev = ['pytest', 'lintpy>=1']", true),
        (
            &py,
            "pyproject.toml",
            "dev = ['lintpy-extensions']\nexclude = ['.lintpy_cache']",
            false,
        ),
        (&py, "requirements/lint.txt", "lintpy==1", true),
        (&py, "requirements-dev.txt", "other  # via lintpy", false),
        (&py, ".pre-commit-config.yaml", "  - id: lintpy-check", true),
        (&py, "Makefile", "lint:\n\t@.venv/bin/lintpy check", true),
    ];
    for (tool, name, text, used) in cases {
        assert_eq!(
            with_project(&[(name, text)], |project, folder| tool
                .is_used(project, folder)),
            used,
            "{name}: {text}"
        );
    }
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
            &[("uv.lock", ""), ("pyproject.toml", "dev = ['lintpy']")],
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
