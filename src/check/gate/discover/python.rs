//! Steps for a Python project, which has no scripts: each tool that its files name is run the usual
//! way.

use std::path::Path;

use super::scripts::runs_formatter;
use super::{GateStep, Search, StepKind};
use crate::base::{env, paths, text};
use crate::outcome::Broken;
use crate::process;
use crate::project::Project;
use crate::project::ecosystem::{Ecosystem, PackageManager};
use crate::project::environments;
use crate::project::index::Index;
use crate::project::usage::{self, ToolSigns};

const MANIFESTS: [&str; 7] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "manage.py",
    "pytest.ini",
    "tox.ini",
    "requirements.txt",
];

pub(crate) fn find(search: &mut Search) -> Result<(), Broken> {
    let mut done: Vec<String> = Vec::new();
    for folder in search.folders(&MANIFESTS) {
        if done.iter().any(|above| paths::is_within(&folder, above)) {
            continue;
        }
        let sources: Vec<&String> = search
            .files
            .iter()
            .filter(|file| paths::extension(file) == "py" && paths::is_within(file, &folder))
            .collect();
        if sources.is_empty() {
            continue;
        }
        let before = search.plan.steps.len();
        add_steps(search, &folder, &sources)?;
        done.extend((search.plan.steps.len() > before).then_some(folder));
    }
    Ok(())
}

fn uses(project: &Project, folder: &Path, program: &str) -> bool {
    #[rustfmt::skip]
    let configs: &[&str] = match program {
        "ruff" => &["ruff.toml", ".ruff.toml"],
        "flake8" => &[".flake8", "setup.cfg#flake8", "tox.ini#flake8"],
        "mypy" => &["mypy.ini", ".mypy.ini", "setup.cfg#mypy"],
        "pyright" => &["pyrightconfig.json"],
        _ => &[
            "pytest.ini", "conftest.py", "tests/conftest.py", "setup.cfg#tool:pytest",
            "tox.ini#pytest",
        ],
    };
    let configs = configs.iter().map(|&config| config.to_owned());
    // A plugin of pytest brings pytest with it.
    let package = if program == "pytest" {
        "pytest*"
    } else {
        program
    };
    let signs = ToolSigns {
        program: program.to_owned(),
        configs: configs
            .chain([format!("pyproject.toml#tool.{program}")])
            .collect(),
        packages: vec![(Ecosystem::Python, package.to_owned())],
        commands: Vec::new(),
    };
    signs.is_used(&Index::new(project), &project.name(folder))
}

/// What to give mypy so that it checks the whole project: nothing if its config lists that itself.
fn mypy_targets(project: &Project, folder: &str) -> Vec<&'static str> {
    let index = Index::new(project);
    let names = [
        "mypy.ini",
        ".mypy.ini",
        "pyproject.toml#tool.mypy",
        "setup.cfg#mypy",
    ];
    let configs = usage::configs_above(&index, &names.map(String::from), folder);
    let own = configs.first().filter(|config| config.folder == folder);
    let lists = text::pattern(
        r"(?m)^\[(?:tool\.)?mypy\]\s*$(?:\n[^\[\n].*|\n)*?\n\s*(?:files|packages|modules)\s*[=:]",
    );
    match own.and_then(|config| index.document(&config.file)) {
        Some(config) if lists.is_match(&config.text) => Vec::new(),
        // Built copies of the sources would be the same modules twice.
        _ => vec![".", "--exclude", r"^(build|dist|venv|env)/"],
    }
}

/// Only a formatter that the project's own scripts or commit hooks run: many use ruff just to lint.
fn format_check(project: &Project, folder: &Path) -> Option<Vec<&'static str>> {
    if runs_formatter(project, folder, "ruff", "format") {
        Some(vec!["ruff", "format", "--check", "--no-cache"])
    } else if runs_formatter(project, folder, "black", "") {
        Some(vec!["black", "--check", "."])
    } else {
        None
    }
}

fn add_steps(search: &mut Search, folder: &str, sources: &[&String]) -> Result<(), Broken> {
    let project = search.project;
    let place = project.path(folder);
    let interpreter = environments::python_program("python", &place, &project.root);
    let has_venv = interpreter.is_some_and(|python| python.starts_with(&project.root));
    let python = if cfg!(windows) || has_venv {
        "python"
    } else {
        "python3"
    };
    // Poetry and Pipenv keep their environments outside the project unless told otherwise.
    let launcher = match PackageManager::nearest(project, &place, Ecosystem::Python) {
        Some((manager, _)) if !has_venv && matches!(manager.program, "poetry" | "pipenv") => {
            vec![manager.program, "run"]
        }
        _ => Vec::new(),
    };

    let mut steps: Vec<(StepKind, Vec<&str>)> = Vec::new();
    steps.extend(format_check(project, &place).map(|words| (StepKind::Format, words)));
    if uses(project, &place, "ruff") {
        steps.push((
            StepKind::Lint,
            vec![
                "ruff",
                "check",
                "--no-fix",
                "--no-fix-only",
                "--no-cache",
                // One line for each finding, in every version.
                "--output-format=pylint",
            ],
        ));
    } else if uses(project, &place, "flake8") {
        steps.push((
            StepKind::Lint,
            vec!["flake8", "--extend-exclude=.venv,venv,node_modules"],
        ));
    }
    if uses(project, &place, "mypy") {
        steps.push((
            StepKind::Types,
            [vec!["mypy"], mypy_targets(project, folder)].concat(),
        ));
    } else if uses(project, &place, "pyright") {
        steps.push((StepKind::Types, vec!["pyright"]));
    }

    let first_test = sources
        .iter()
        .find(|file| paths::name(file).starts_with("test") || file.ends_with("_test.py"));
    let uses_pytest = uses(project, &place, "pytest");
    // Outside an environment pytest may be installed on its own.
    let alone = !has_venv && process::find("pytest", &[], &search.project.root).is_some();
    let pytest = if alone {
        vec!["pytest", "-q"]
    } else {
        vec![python, "-m", "pytest", "-q"]
    };
    match first_test {
        _ if uses_pytest => steps.push((StepKind::Test, pytest)),
        _ if search.has(folder, "manage.py") => steps.push((
            StepKind::Test,
            vec![python, "manage.py", "test", "--noinput"],
        )),
        Some(test) if search.read("", test)?.contains("TestCase") => {
            // Discovery enters packages only, so a plain folder of tests has to be named.
            let is_plain = search.has(folder, "tests") && !search.has(folder, "tests/__init__.py");
            steps.push((
                StepKind::Test,
                vec![
                    python,
                    "-m",
                    "unittest",
                    "discover",
                    "-s",
                    if is_plain { "tests" } else { "." },
                ],
            ));
        }
        Some(_) => steps.push((StepKind::Test, pytest)),
        None => {}
    }
    for (kind, words) in steps {
        let mut step = GateStep::found(kind, folder, &[&launcher[..], &words].concat());
        if words[0] == "pytest" {
            step.env.push(project_on_path());
        }
        search.plan.steps.push(step);
    }
    Ok(())
}

/// `python -m pytest` finds the project's own modules. Plain `pytest` has to be shown them.
fn project_on_path() -> (String, String) {
    let separator = if cfg!(windows) { ';' } else { ':' };
    let rest = env::get("PYTHONPATH").map(|rest| format!("{separator}{rest}"));
    (
        "PYTHONPATH".to_owned(),
        format!(".{}", rest.unwrap_or_default()),
    )
}
