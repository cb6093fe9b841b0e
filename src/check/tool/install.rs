//! What to tell a person whose project uses a tool that is not installed: the command for their
//! package manager.

use std::path::Path;

use super::Tool;
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;
use crate::project::ecosystem::{Ecosystem, PackageManager};

pub(crate) fn missing(tool: &Tool, project: &Project, folder: &Path) -> Broken {
    let cause = format!(
        "this project uses `{}`, but it is not installed",
        tool.program
    );
    let run = |command: String, place: &Path| match project.name(place).as_str() {
        "" => format!("Run `{command}`"),
        place => format!("Run `{command}` in `{place}`"),
    };
    let is_python = tool.is_python_dependency(project, folder);
    let remedy = match (&tool.install, &tool.npm, &tool.pypi) {
        (Some(sentence), ..) if !is_python => sentence.clone(),
        (_, Some(package), pypi) if pypi.is_none() || tool.is_npm_dependency(project, folder) => {
            let nearest = project
                .upward(folder)
                .find(|above| above.join("package.json").is_file())
                .unwrap_or(&project.root);
            let (PackageManager { install, add, .. }, place) =
                PackageManager::nearest(project, folder, Ecosystem::Node)
                    .unwrap_or((PackageManager::npm(), nearest));
            let command = if tool.is_npm_dependency(project, folder) {
                (*install).into()
            } else {
                format!("{add} {package}")
            };
            run(command, place) + "."
        }
        (_, _, Some(package)) => {
            match PackageManager::nearest(project, folder, Ecosystem::Python) {
                Some((
                    PackageManager {
                        program,
                        install,
                        add,
                        ..
                    },
                    place,
                )) => {
                    let outside = matches!(*program, "poetry" | "pipenv");
                    let command = if is_python {
                        (*install).into()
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
            }
        }
        _ => format!(
            "Install `{}`, or put it on the PATH that the agent starts with.",
            tool.program
        ),
    };
    Broken::new(BrokenKind::Missing, cause, remedy)
}
