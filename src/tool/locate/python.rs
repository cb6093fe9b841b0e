//! Python's environments, in and outside the work tree.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::installed::find_program;
use crate::base::files::{self, Stamp};
use crate::base::{digest, dirs, env, paths, store};
use crate::outcome::Broken;
use crate::process::Command;
use crate::project::environments::{program_in, python_program};
use crate::project::index::Index;
use crate::project::manifest::listing;
use crate::project::usage::{self, FoundConfig};
use crate::state;

/// The managers that keep environments elsewhere: what shows each, and the command that names the
/// place.
const MANAGERS: [(&[&str], &[&str]); 3] = [
    (
        &["poetry.lock", "pyproject.toml#tool.poetry"],
        &["poetry", "env", "info", "--path"],
    ),
    (&["Pipfile"], &["pipenv", "--venv"]),
    (
        &["hatch.toml", "pyproject.toml#tool.hatch.envs"],
        &["hatch", "env", "find"],
    ),
];
const ASKING_TIME: Duration = Duration::from_secs(20);

/// Whether it is believed that a manager had no environment when it was last asked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Answers {
    Remembered,
    Fresh,
}

#[derive(Serialize, Deserialize)]
struct Answer {
    /// Of the file that shows the manager.
    stamp: Option<Stamp>,
    environment: Option<PathBuf>,
}

/// A program in the nearest environment that has it.
pub(super) fn program(
    index: &Index,
    folder: &str,
    name: &str,
    answers: Answers,
) -> Option<PathBuf> {
    let project = &index.project;
    let mut active = None;
    for root in [project.root.clone()]
        .into_iter()
        .chain(project.main_root())
    {
        // An environment that merely is active, such as conda's base, may not be the project's.
        match python_program(name, &root.join(folder), &root) {
            Some(program) if program.starts_with(&root) => return Some(program),
            program => active = program,
        }
        let environment = managed(index, &root, folder, answers).or_else(|| named(index, folder));
        if let Some(program) = environment.and_then(|it| program_in(&it, name)) {
            return Some(program);
        }
    }
    active
}

/// The interpreter whose installed packages the code in `folder` sees.
pub(crate) fn interpreter(index: &Index, folder: &str) -> Option<PathBuf> {
    program(index, folder, "python", Answers::Fresh)
}

/// The environment that Poetry or its like keeps for `folder`, in the work tree at `root`.
fn managed(index: &Index, root: &Path, folder: &str, answers: Answers) -> Option<PathBuf> {
    let (sign, words) = MANAGERS
        .iter()
        .find_map(|(signs, words)| Some((nearest(index, signs, folder)?, *words)))?;
    let place = root.join(&sign.folder);
    let stamp = Stamp::of(&root.join(&sign.file));
    let key = digest::of(place.as_os_str().as_encoded_bytes());
    // With no folder for state, the manager is asked each time.
    let cache = index
        .project
        .state(&state::TOOLS)
        .ok()
        .map(|it| it.join(key));
    let known = cache
        .as_ref()
        .and_then(|it| store::load::<Answer>(it).cached());
    match known
        .filter(|known| known.stamp == stamp)
        .map(|it| it.environment)
    {
        Some(Some(environment)) if environment.is_dir() => return Some(environment),
        Some(None) if answers == Answers::Remembered => return None,
        _ => {}
    }
    let command = Command::new(find_program(index, words[0])?).args(&words[1..]);
    // A manager that gives no answer has no environment to offer, and the search goes on.
    let printed = command
        .cwd(place)
        .run(ASKING_TIME)
        .ok()?
        .stdout_text()
        .into_owned();
    let mut places = printed.lines().map(|line| PathBuf::from(line.trim()));
    let answer = Answer {
        stamp,
        environment: places.find(|it| it.is_absolute() && it.is_dir()),
    };
    if let Some(cache) = cache {
        // Unstored, it is only asked again.
        let _ = store::save(&cache, &answer);
    }
    answer.environment
}

/// The environment that a file of the project names: PDM's by its interpreter, and conda's by its
/// name, which conda's own list leads to.
fn named(index: &Index, folder: &str) -> Option<PathBuf> {
    let signs = [".pdm-python", "environment.yml", "environment.yaml"];
    let file = index.document(&nearest(index, &signs, folder)?.file)?;
    if file.name.ends_with(signs[0]) {
        return Path::new(file.text.trim())
            .ancestors()
            .nth(2)
            .map(PathBuf::from);
    }
    let name = file
        .text
        .lines()
        .find_map(|line| line.strip_prefix("name:"))?;
    let name = name.split('#').next()?.trim().trim_matches(['"', '\'']);
    // Without the list, conda itself finds none by name but those in its own folder.
    let list = files::read_text(&dirs::home()?.join(".conda/environments.txt")).ok()??;
    let mut environments = list.lines().map(|line| PathBuf::from(line.trim()));
    environments.rfind(|it| it.ends_with(name) && it.is_dir())
}

fn nearest(index: &Index, signs: &[&str], folder: &str) -> Option<FoundConfig> {
    let signs: Vec<String> = signs.iter().map(|&sign| sign.to_owned()).collect();
    usage::configs_above(index, &signs, folder)
        .into_iter()
        .next()
}

/// Packages that are installed as links to a work tree must be found in the tree at `root`, which is
/// a copy or another work tree. These variables see to that.
pub(crate) fn redirections(
    index: &Index,
    python: Option<&Path>,
    root: &Path,
) -> Result<Vec<(&'static str, OsString)>, Broken> {
    let project = &index.project;
    let origins: Vec<PathBuf> = [project.root.clone()]
        .into_iter()
        .chain(project.main_root())
        .collect();
    if origins == [root] {
        return Ok(Vec::new());
    }
    let redirected = |path: PathBuf| {
        let real = paths::real(&path);
        let name = origins.iter().find_map(|it| paths::relative(&real, it));
        name.map_or(path, |name| root.join(name))
    };
    let editable = python
        .map(editable_folders)
        .transpose()?
        .unwrap_or_default();
    let mut variables = Vec::new();
    for (variable, mut folders) in [("PYTHONPATH", editable), ("MYPYPATH", Vec::new())] {
        folders.extend(env::get_os(variable).iter().flat_map(std::env::split_paths));
        if !folders.is_empty() {
            let value = std::env::join_paths(folders.into_iter().map(redirected));
            variables.push((variable, value.map_err(std::io::Error::other)?));
        }
    }
    Ok(variables)
}

/// Where the environment that `program` belongs to keeps its packages.
pub(super) fn site_packages(program: &Path) -> Vec<PathBuf> {
    let environment = program.ancestors().nth(2).unwrap_or(program);
    // The system's `lib` is large, and has none.
    if !environment.join("pyvenv.cfg").exists() && !environment.join("conda-meta").exists() {
        return Vec::new();
    }
    let mut libraries = listing(&environment.join("lib"));
    libraries.retain(|it| {
        it.file_name()
            .is_some_and(|it| it.as_encoded_bytes().starts_with(b"py"))
    });
    libraries.push(environment.join("Lib"));
    libraries
        .iter()
        .map(|it| it.join("site-packages"))
        .collect()
}

/// The folders that `.pth` files add to an environment's search path.
fn editable_folders(python: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut folders = Vec::new();
    for file in site_packages(python).iter().flat_map(|it| listing(it)) {
        if file.extension().is_some_and(|it| it == "pth") {
            let text = files::read_text(&file)?.unwrap_or_default();
            folders.extend(
                text.lines()
                    .map(PathBuf::from)
                    .filter(|it| it.is_absolute()),
            );
        }
    }
    Ok(folders)
}
