//! What mypy and pyright share: where a Python project begins, and which environment it runs in.

pub(crate) mod mypy;
pub(crate) mod pyright;

use std::path::{Path, PathBuf};

use super::unit::Needs;
use super::unit::{Selected, Survey, Tree, Unit};
use crate::base::{env, files, paths};
use crate::check::tool::{Tool, interpreter};
use crate::outcome::Broken;
use crate::process::Command;

const ENDINGS: &[&str] = &["py", "pyi"];

const NEEDS: Needs = Needs {
    listed: |path| {
        ["py", "pyi", "typed", "toml", "ini", "cfg", "json"]
            .contains(&paths::extension(path).as_str())
    },
    ignored: |path| ["py", "pyi", "typed"].contains(&paths::extension(path).as_str()),
};

/// A folder that the tool is started in.
struct Package {
    folder: String,
    command: Command,
    /// The interpreter whose installed packages the code sees.
    python: Option<PathBuf>,
    changed: Vec<String>,
}

/// Both tools take their config from the folder that they start in. A project that names the tool
/// and has no config for it starts at its manifest.
fn folders(survey: &Survey, tool: &Tool) -> Vec<String> {
    let project = survey.project;
    let names = [
        "pyproject.toml",
        "setup.cfg",
        "setup.py",
        "requirements.txt",
    ];
    let mut folders = survey
        .folders(|name| names.contains(&name) || tool.configs.iter().any(|config| config == name));
    if folders.first().is_none_or(|first| !first.is_empty()) {
        folders.insert(0, String::new());
    }
    folders.retain(|folder| {
        let place = project.path(folder);
        tool.config(project, &place).map_or_else(
            || tool.is_used(project, &place),
            |config| config.parent() == Some(&place),
        )
    });
    folders
}

fn units(survey: &Survey, tool: &Tool, unit: fn(Package) -> Box<dyn Unit>) -> Vec<Selected> {
    let project = survey.project;
    let folders = folders(survey, tool);
    let package = |folder: &str| {
        let place = project.path(folder);
        Ok(unit(Package {
            folder: folder.to_owned(),
            command: tool.locate(project, &place)?.command(),
            // With no environment, each tool has its own default.
            python: interpreter(project, &place),
            changed: survey.changed_in(folder, &folders),
        }))
    };
    survey.select(&folders, &|_| false, &|folder| vec![package(folder)])
}

impl Package {
    /// The tool. In a mirror, packages that are installed as links to the work tree are found in
    /// the mirror first.
    fn command(&self, tree: &Tree) -> Result<Command, Broken> {
        let mut command = self
            .command
            .clone()
            .env("PYTHONDONTWRITEBYTECODE", "1")
            .env("PYTHONIOENCODING", "utf-8");
        if !tree.is_mirror() {
            return Ok(command);
        }
        let mirrored = |path: PathBuf| {
            paths::relative(&paths::real(&path), tree.original)
                .map_or(path, |name| tree.path(&name))
        };
        let editable = self
            .python
            .as_deref()
            .map(editable_folders)
            .transpose()?
            .unwrap_or_default();
        for (variable, first) in [("PYTHONPATH", editable), ("MYPYPATH", Vec::new())] {
            let inherited = env::get_os(variable);
            let folders: Vec<PathBuf> = first
                .into_iter()
                .chain(inherited.iter().flat_map(std::env::split_paths))
                .map(mirrored)
                .collect();
            if !folders.is_empty() {
                command = command.env(
                    variable,
                    std::env::join_paths(folders).map_err(std::io::Error::other)?,
                );
            }
        }
        Ok(command)
    }
}

/// Where the environment that `program` belongs to may keep its packages.
fn site_packages(program: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let environment = program.ancestors().nth(2).unwrap_or(program);
    entries(&environment.join("lib"))
        .chain([environment.join("Lib")])
        .map(|library| library.join("site-packages"))
}

/// The folders that `.pth` files add to an environment's search path.
fn editable_folders(python: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut folders = Vec::new();
    for file in site_packages(python).flat_map(|folder| entries(&folder)) {
        if file.extension().is_some_and(|ending| ending == "pth") {
            let text = files::read_text(&file)?.unwrap_or_default();
            folders.extend(
                text.lines()
                    .map(PathBuf::from)
                    .filter(|folder| folder.is_absolute()),
            );
        }
    }
    Ok(folders)
}

/// What a folder holds, if there is such a folder.
fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}
