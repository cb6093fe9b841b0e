//! The package managers that hookd knows, by ecosystem: their manifests, lock files and commands.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Project, document};
use crate::base::paths;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Ecosystem {
    Node,
    Python,
    Cargo,
    Go,
    Bundler,
    Composer,
    Maven,
    Gradle,
}

impl Ecosystem {
    /// A package's name in the one spelling that stands for all that mean the same.
    pub(crate) fn normalize(self, name: &str) -> String {
        match self {
            Self::Python | Self::Cargo => name.to_lowercase().replace(['_', '.'], "-"),
            // `projects.fooBar` means the project `foo-bar`.
            Self::Gradle => name.to_lowercase().replace(['_', '-'], ""),
            _ => name.to_owned(),
        }
    }

    pub(crate) fn managers(self) -> impl Iterator<Item = &'static PackageManager> {
        MANAGERS.iter().filter(move |it| it.ecosystem == self)
    }

    pub(crate) fn lock_files(self) -> impl Iterator<Item = &'static str> {
        self.managers().flat_map(|it| it.lock_files).copied()
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct PackageManager {
    pub ecosystem: Ecosystem,
    pub program: &'static str,
    pub lock_files: &'static [&'static str],
    /// The command that installs what the manifest lists, and brings the lock file up to date.
    pub install: &'static str,
    /// The command that adds a development dependency, less the package's name.
    pub add: &'static str,
}

const fn manager(
    ecosystem: Ecosystem,
    program: &'static str,
    lock_files: &'static [&str],
    install: &'static str,
    add: &'static str,
) -> PackageManager {
    PackageManager {
        ecosystem,
        program,
        lock_files,
        install,
        add,
    }
}

/// Where a folder has several lock files, the earlier row wins: a stray `npm install` is the usual
/// cause.
#[rustfmt::skip]
static MANAGERS: [PackageManager; 12] = {
    use Ecosystem as E;
    [
        manager(E::Node, "pnpm", &["pnpm-lock.yaml"], "pnpm install", "pnpm add --save-dev"),
        manager(E::Node, "yarn", &["yarn.lock"], "yarn install", "yarn add --dev"),
        manager(E::Node, "bun", &["bun.lock", "bun.lockb"], "bun install", "bun add --dev"),
        manager(E::Node, "npm", &["package-lock.json", "npm-shrinkwrap.json"], "npm install",
            "npm install --save-dev"),
        manager(E::Python, "uv", &["uv.lock"], "uv sync", "uv add --dev"),
        manager(E::Python, "poetry", &["poetry.lock"], "poetry install", "poetry add --group dev"),
        manager(E::Python, "pdm", &["pdm.lock"], "pdm install", "pdm add --dev"),
        manager(E::Python, "pipenv", &["Pipfile.lock"], "pipenv install --dev",
            "pipenv install --dev"),
        manager(E::Cargo, "cargo", &["Cargo.lock"], "cargo fetch", "cargo add --dev"),
        manager(E::Go, "go", &["go.sum"], "go mod tidy", "go get -tool"),
        manager(E::Bundler, "bundle", &["Gemfile.lock", "gems.locked"], "bundle install",
            "bundle add --group development"),
        manager(E::Composer, "composer", &["composer.lock"], "composer install",
            "composer require --dev"),
    ]
};

impl PackageManager {
    /// The manager that the project shows for `folder`, from there upward, and the folder in which
    /// it shows.
    pub(crate) fn nearest<'a>(
        project: &'a Project,
        folder: &'a Path,
        ecosystem: Ecosystem,
    ) -> Option<(&'static Self, &'a Path)> {
        project
            .upward(folder)
            .find_map(|above| Some((Self::shown_in(project, above, ecosystem)?, above)))
    }

    /// The manager that a folder's own files show: by name, by a lock file or by a config.
    pub(super) fn shown_in(
        project: &Project,
        folder: &Path,
        ecosystem: Ecosystem,
    ) -> Option<&'static Self> {
        if ecosystem == Ecosystem::Node
            && let Some(declared) = Self::declared_in(project, folder)
        {
            return Some(declared);
        }
        ecosystem.managers().find(|manager| {
            let mut signs = manager.lock_files.iter().chain(manager.own_configs());
            signs.any(|name| folder.join(name).is_file())
        })
    }

    /// What `packageManager` names. A manifest that cannot be read leaves it to the lock files.
    fn declared_in(project: &Project, folder: &Path) -> Option<&'static Self> {
        let name = project.name(&folder.join("package.json"));
        let manifest = document::json(&document::read(project, &name).ok()??).ok()?;
        let program = manifest["packageManager"].as_str()?.split('@').next()?;
        Ecosystem::Node.managers().find(|it| it.program == program)
    }

    /// Files that show the manager before it has written a lock file.
    fn own_configs(&self) -> &'static [&'static str] {
        match self.program {
            "pnpm" => &["pnpm-workspace.yaml"],
            "yarn" => &[".yarnrc.yml"],
            _ => &[],
        }
    }

    /// The manager of a project that shows none.
    pub(crate) fn npm() -> &'static Self {
        let npm = MANAGERS.iter().find(|manager| manager.program == "npm");
        npm.expect("npm is in the table")
    }
}

/// Whether a package manager writes a file of this name.
pub(crate) fn is_lock_file(path: &str) -> bool {
    let name = paths::name(path);
    MANAGERS.iter().any(|it| it.lock_files.contains(&name))
}
