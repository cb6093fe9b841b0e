//! Programs in Python's virtual environments.

use std::path::{Path, PathBuf};

use super::{executable, upward};
use crate::base::env;
use crate::project::Project;

/// The program in the nearest environment that has it. One in the project comes before one that is
/// merely active.
pub(crate) fn locate(program: &str, project: &Project, folder: &Path) -> Option<PathBuf> {
    let names = [".venv", "venv", "env", ".pixi/envs/default"];
    let own = upward(project, folder).flat_map(|above| names.map(|name| above.join(name)));
    let active = ["UV_PROJECT_ENVIRONMENT", "VIRTUAL_ENV", "CONDA_PREFIX"]
        .into_iter()
        .filter_map(env::path);
    // On Windows, conda keeps the interpreter at the top.
    let folders: &[&str] = if cfg!(windows) {
        &["Scripts", ""]
    } else {
        &["bin"]
    };
    let environments = own.chain(active.map(|named| project.root.join(named)));
    let places = environments
        .flat_map(|environment| folders.iter().map(move |folder| environment.join(folder)));
    places
        .map(|folder| folder.join(executable(program)))
        .find(|file| file.is_file())
}
