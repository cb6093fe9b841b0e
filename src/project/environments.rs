//! Where a project keeps its own programs. Hooks, the gate and users' commands all look here, so
//! they find the same tools.

use std::path::{Path, PathBuf};

use super::{Project, search_path};
use crate::base::env;
use crate::process::{Command, NotRun};

const PYTHON_ENVIRONMENTS: [&str; 4] = [".venv", "venv", "env", ".pixi/envs/default"];
/// Variables that name an environment, which may lie anywhere.
const PYTHON_VARIABLES: [&str; 3] = ["UV_PROJECT_ENVIRONMENT", "VIRTUAL_ENV", "CONDA_PREFIX"];
/// Where an environment has its programs. On Windows, conda keeps the interpreter at the top.
const PYTHON_PROGRAMS: &[&str] = if cfg!(windows) {
    &["Scripts", ""]
} else {
    &["bin"]
};
/// Where npm and Composer put the programs of the packages that they install.
const PACKAGE_PROGRAMS: [&str; 2] = ["node_modules/.bin", "vendor/bin"];

/// A user's command, to run in `cwd`. Its program is looked up in the project's own folders, from
/// `cwd` up to `root`, then on PATH, and last on the PATH that `hookd init` saw. The programs that it
/// starts find those folders too.
pub(crate) fn user_command(words: &[String], cwd: &Path, root: &Path) -> Result<Command, NotRun> {
    let last = search_path::remembered(&Project::of_folder(root));
    Command::looked_up(words, cwd, &program_folders(cwd, root), &last)
}

/// The folders to search before PATH, the nearest to `from` first.
pub(crate) fn program_folders(from: &Path, root: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for above in from.ancestors().take_while(|above| above.starts_with(root)) {
        folders.extend(own_python_folders(above));
        folders.extend(PACKAGE_PROGRAMS.map(|name| below(above, name)));
    }
    // An environment that is active has the place on PATH that the person gave it.
    let path = env::get_os("PATH").unwrap_or_default();
    for folder in named_python_folders(root) {
        if !std::env::split_paths(&path).any(|listed| listed == folder) {
            folders.push(folder);
        }
    }
    folders.retain(|folder| folder.is_dir());
    folders
}

/// A program in the nearest Python environment that has it. One in the project comes before one
/// that a variable names.
pub(crate) fn python_program(name: &str, from: &Path, root: &Path) -> Option<PathBuf> {
    let own = from.ancestors().take_while(|above| above.starts_with(root));
    let folders = own.flat_map(own_python_folders);
    first_with(name, folders.chain(named_python_folders(root)))
}

/// A program in one Python environment, wherever that lies.
pub(crate) fn program_in(environment: &Path, name: &str) -> Option<PathBuf> {
    first_with(name, programs_of(environment.to_owned()))
}

fn first_with(name: &str, folders: impl Iterator<Item = PathBuf>) -> Option<PathBuf> {
    let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    let mut programs = folders.map(|folder| folder.join(&file));
    programs.find(|program| program.is_file())
}

fn own_python_folders(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let environments = PYTHON_ENVIRONMENTS.map(|name| below(folder, name));
    environments.into_iter().flat_map(programs_of)
}

fn named_python_folders(root: &Path) -> impl Iterator<Item = PathBuf> {
    let named = PYTHON_VARIABLES.into_iter().filter_map(env::path);
    named.flat_map(|environment| programs_of(root.join(environment)))
}

fn programs_of(environment: PathBuf) -> impl Iterator<Item = PathBuf> {
    let names = PYTHON_PROGRAMS.iter();
    names.map(move |name| below(&environment, name))
}

/// With this system's own separators, since the path goes on PATH.
fn below(folder: &Path, name: &str) -> PathBuf {
    folder.join(name).components().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::scratch;

    #[test]
    fn commands_and_hooks_look_in_the_same_places_the_nearest_first() {
        let suffix = std::env::consts::EXE_SUFFIX;
        let near = format!("api/env/{}/lintpy{suffix}", PYTHON_PROGRAMS[0]);
        let far = format!(".venv/{}/lintpy{suffix}", PYTHON_PROGRAMS[0]);
        let (_folder, project) = scratch(&[(&near, ""), (&far, ""), ("vendor/bin/a", "")]);
        let from = project.path("api/src");

        let found = python_program("lintpy", &from, &project.root).unwrap();
        assert_eq!(found, project.path(&near));
        let folders = program_folders(&from, &project.root);
        assert_eq!(Some(folders[0].as_path()), found.parent());
        assert!(folders.contains(&project.path("vendor/bin")));
    }
}
