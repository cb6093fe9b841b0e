//! What to tell a person whose project uses a tool that is not installed: the command for their
//! package manager.

use std::path::Path;

use super::{Manifest, Tool, upward};
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;

/// A lock file, the command that installs what it lists, and the one that adds a development
/// dependency.
type Manager = (&'static str, &'static str, &'static str);

const NPM: Manager = ("package-lock.json", "npm install", "npm install --save-dev");
const NODE_MANAGERS: [Manager; 5] = [
    ("pnpm-lock.yaml", "pnpm install", "pnpm add --save-dev"),
    ("yarn.lock", "yarn install", "yarn add --dev"),
    ("bun.lock", "bun install", "bun add --dev"),
    ("bun.lockb", "bun install", "bun add --dev"),
    NPM,
];
const PYTHON_MANAGERS: [Manager; 4] = [
    ("uv.lock", "uv sync", "uv add --dev"),
    ("poetry.lock", "poetry install", "poetry add --group dev"),
    ("pdm.lock", "pdm install", "pdm add --dev"),
    (
        "Pipfile.lock",
        "pipenv install --dev",
        "pipenv install --dev",
    ),
];

pub(crate) fn missing(tool: &Tool, project: &Project, folder: &Path) -> Broken {
    let cause = format!(
        "this project uses `{}`, but it is not installed",
        tool.program
    );
    let run = |command: String, place: &Path| match project.name(place).as_str() {
        "" => format!("Run `{command}`"),
        place => format!("Run `{command}` in `{place}`"),
    };
    let is_python = upward(project, folder).any(|above| tool.is_python_dependency_in(above));
    let remedy = match (&tool.install, &tool.npm, &tool.pypi) {
        (Some(sentence), ..) if !is_python => sentence.clone(),
        (_, Some(package), pypi) if pypi.is_none() || tool.is_npm_dependency(project, folder) => {
            let nearest = upward(project, folder)
                .find(|above| above.join("package.json").is_file())
                .unwrap_or(&project.root);
            let ((_, install, add), place) = locked(&NODE_MANAGERS, project, folder)
                .unwrap_or((declared(project, folder), nearest));
            let command = if tool.is_npm_dependency(project, folder) {
                install.into()
            } else {
                format!("{add} {package}")
            };
            run(command, place) + "."
        }
        (_, _, Some(package)) => match locked(&PYTHON_MANAGERS, project, folder) {
            Some(((lock, install, add), place)) => {
                let outside = lock.starts_with("poetry") || lock.starts_with("Pipfile");
                let command = if is_python {
                    install.into()
                } else {
                    format!("{add} {package}")
                };
                run(command, place)
                    + if outside {
                        ", and start the agent with that environment active."
                    } else {
                        "."
                    }
            }
            None => format!(
                "Run `pip install {package}` in the project's `.venv`, or put `{}` on PATH.",
                tool.program
            ),
        },
        _ => format!(
            "Install `{}`, or put it on the PATH that the agent starts with.",
            tool.program
        ),
    };
    Broken::new(BrokenKind::Missing, cause, remedy)
}

/// The manager whose lock file is nearest, and that file's folder.
fn locked<'a>(
    managers: &[Manager],
    project: &'a Project,
    folder: &'a Path,
) -> Option<(Manager, &'a Path)> {
    upward(project, folder).find_map(|above| {
        Some((
            *managers
                .iter()
                .find(|(lock, ..)| above.join(lock).is_file())?,
            above,
        ))
    })
}

/// The manager that `packageManager` names, else npm.
fn declared(project: &Project, folder: &Path) -> Manager {
    let named = upward(project, folder)
        .filter_map(Manifest::read)
        .find_map(|manifest| {
            let name = manifest.text("packageManager")?.split('@').next()?;
            NODE_MANAGERS
                .into_iter()
                .find(|(_, install, _)| install.split(' ').next() == Some(name))
        });
    named.unwrap_or(NPM)
}
