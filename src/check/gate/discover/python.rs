//! Steps for a Python project, which has no scripts: each tool that its files name is run the usual
//! way.

use super::{Kind, Search, Step};
use crate::base::text::pattern;
use crate::base::{env, paths};
use crate::check::types::mypy_targets;
use crate::outcome::Broken;
use crate::process;

const MANIFESTS: [&str; 7] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "manage.py",
    "pytest.ini",
    "tox.ini",
    "requirements.txt",
];
const ALSO_READ: [&str; 4] = [
    "requirements-dev.txt",
    "requirements-test.txt",
    "dev-requirements.txt",
    "Pipfile",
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

fn add_steps(search: &mut Search, folder: &str, sources: &[&String]) -> Result<(), Broken> {
    let texts: Result<Vec<String>, Broken> = MANIFESTS
        .iter()
        .chain(&ALSO_READ)
        .map(|name| search.read(folder, name))
        .collect();
    let manifests = texts?.join("\n");
    // A dependency or a section, and not a comment or `mypy-extensions`.
    let uses = |tool: &str, configs: &[&str]| {
        pattern(&format!(
            r#"(?m)^(?:[^#\n]*["']|\s*|\[tool[.:]|\[){tool}(?:[\]\[.=<>~!;"'\s]|$)"#
        ))
        .is_match(&manifests)
            || configs.iter().any(|config| search.has(folder, config))
    };
    let own = process::project_dirs(&search.project.path(folder), &search.project.root);
    let has_venv = own.iter().any(|programs| !programs.ends_with(".bin"));
    let python = if cfg!(windows) || has_venv {
        "python"
    } else {
        "python3"
    };
    // Poetry and Pipenv keep their environments outside the project unless told otherwise.
    let launcher = [("poetry.lock", "poetry"), ("Pipfile.lock", "pipenv")]
        .into_iter()
        .find(|(lock, _)| !has_venv && search.has(folder, lock))
        .map_or_else(Vec::new, |(_, launcher)| vec![launcher, "run"]);

    let mut steps: Vec<(Kind, Vec<&str>)> = Vec::new();
    if uses("ruff", &["ruff.toml", ".ruff.toml"]) {
        steps.push((
            Kind::Lint,
            vec![
                "ruff",
                "check",
                "--no-fix",
                "--no-fix-only",
                "--no-cache",
                "--output-format=concise",
            ],
        ));
    } else if uses("flake8", &[".flake8"]) {
        steps.push((
            Kind::Lint,
            vec!["flake8", "--extend-exclude=.venv,venv,node_modules"],
        ));
    }
    if uses("mypy", &["mypy.ini", ".mypy.ini"]) {
        steps.push((
            Kind::Types,
            [vec!["mypy"], mypy_targets(&search.project.path(folder))?].concat(),
        ));
    } else if uses("pyright", &["pyrightconfig.json"]) {
        steps.push((Kind::Types, vec!["pyright"]));
    }

    let first_test = sources
        .iter()
        .find(|file| paths::name(file).starts_with("test") || file.ends_with("_test.py"));
    let uses_pytest = uses(
        r"pytest[\w-]*",
        &["pytest.ini", "conftest.py", "tests/conftest.py"],
    );
    // Outside an environment pytest may be installed on its own.
    let alone = !has_venv && process::find("pytest", &[], &search.project.root).is_some();
    let pytest = if alone {
        vec!["pytest", "-q"]
    } else {
        vec![python, "-m", "pytest", "-q"]
    };
    match first_test {
        _ if uses_pytest => steps.push((Kind::Test, pytest)),
        _ if search.has(folder, "manage.py") => {
            steps.push((Kind::Test, vec![python, "manage.py", "test", "--noinput"]))
        }
        Some(test) if search.read("", test)?.contains("TestCase") => {
            // Discovery enters packages only, so a plain folder of tests has to be named.
            let is_plain = search.has(folder, "tests") && !search.has(folder, "tests/__init__.py");
            steps.push((
                Kind::Test,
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
        Some(_) => steps.push((Kind::Test, pytest)),
        None => {}
    }
    for (kind, words) in steps {
        let mut step = Step::found(kind, folder, &[&launcher[..], &words].concat());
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
