//! The files in which a package names itself, what it depends on, and the members of its
//! workspace. Each ecosystem has a reader, and all give one [`Manifest`].

mod cargo;
mod go;
mod jvm;
mod node;
mod php;
mod python;
mod ruby;
#[cfg(test)]
mod tests;

use std::path::Path;

use super::ecosystem::Ecosystem;
use super::{Project, document};
use crate::base::{glob, paths};
use crate::outcome::Broken;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Manifest {
    /// The name by which other packages depend on this one.
    pub name: Option<String>,
    /// Of every group: for running, for development and optional.
    pub dependencies: Vec<Dependency>,
    pub workspace: Option<Workspace>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Dependency {
    pub name: String,
    /// The versions or the source that is asked for, as written. Empty for any.
    pub requirement: String,
    /// Where it lies, from the manifest's folder, if it is given by a path.
    pub folder: Option<String>,
    /// It is for others to install: a peer dependency, or a version that a workspace offers.
    pub is_for_others: bool,
}

/// Patterns are for folders, from the workspace's own.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Workspace {
    pub members: Vec<String>,
    pub excluded: Vec<String>,
    /// Every package below belongs to it, unless it is excluded and not listed.
    pub takes_all_below: bool,
}

type Reader = fn(&str) -> anyhow::Result<Manifest>;

/// A wildcard for the file's name, and what reads it.
#[rustfmt::skip]
const MANIFESTS: [(Ecosystem, &str, Reader); 24] = [
    (Ecosystem::Node, "package.json", node::package),
    (Ecosystem::Node, "pnpm-workspace.yaml", node::pnpm_workspace),
    (Ecosystem::Python, "pyproject.toml", python::pyproject),
    (Ecosystem::Python, "setup.cfg", python::setup_cfg),
    (Ecosystem::Python, "setup.py", python::setup_py),
    (Ecosystem::Python, "Pipfile", python::pipfile),
    (Ecosystem::Python, "environment.yml", python::conda),
    (Ecosystem::Python, "requirements.txt", python::requirements),
    (Ecosystem::Python, "requirements-dev.txt", python::requirements),
    (Ecosystem::Python, "requirements_dev.txt", python::requirements),
    (Ecosystem::Python, "dev-requirements.txt", python::requirements),
    (Ecosystem::Python, "*requirements*.txt", python::requirements),
    (Ecosystem::Python, "*requirements*.in", python::requirements),
    (Ecosystem::Cargo, "Cargo.toml", cargo::manifest),
    (Ecosystem::Go, "go.mod", go::module),
    (Ecosystem::Go, "go.work", go::workspace),
    (Ecosystem::Bundler, "Gemfile", ruby::gems),
    (Ecosystem::Bundler, "*.gemspec", ruby::gems),
    (Ecosystem::Composer, "composer.json", php::composer),
    (Ecosystem::Maven, "pom.xml", jvm::pom),
    (Ecosystem::Gradle, "build.gradle", jvm::gradle_build),
    (Ecosystem::Gradle, "build.gradle.kts", jvm::gradle_build),
    (Ecosystem::Gradle, "settings.gradle", jvm::gradle_settings),
    (Ecosystem::Gradle, "settings.gradle.kts", jvm::gradle_settings),
];
/// A folder in which every list is one of Python requirements, for the package above it.
const REQUIREMENTS_FOLDER: &str = "requirements";

fn reader(path: &str) -> Option<(Ecosystem, Reader)> {
    if is_in_requirements_folder(path) {
        return Some((Ecosystem::Python, python::requirements));
    }
    let name = paths::name(path);
    let mut rows = MANIFESTS.into_iter();
    let (ecosystem, _, reader) =
        rows.find(|(_, wildcard, _)| glob::wildcard_matches(wildcard, name))?;
    Some((ecosystem, reader))
}

fn is_in_requirements_folder(path: &str) -> bool {
    paths::name(paths::folder(path)) == REQUIREMENTS_FOLDER
        && matches!(paths::extension(path).as_str(), "txt" | "in")
}

/// The ecosystem of which a file is a manifest, going by its name.
pub(crate) fn ecosystem(path: &str) -> Option<Ecosystem> {
    reader(path).map(|(ecosystem, _)| ecosystem)
}

/// The folder of the package that a manifest describes.
pub(crate) fn package_folder(path: &str) -> &str {
    let folder = paths::folder(path);
    if is_in_requirements_folder(path) {
        return paths::folder(folder);
    }
    folder
}

/// The names of the manifests of the package in a folder, found without a list of all files.
pub(super) fn names_in(project: &Project, folder: &Path, wanted: Ecosystem) -> Vec<String> {
    let rows = MANIFESTS.iter().filter(|(of, ..)| *of == wanted);
    let (wildcards, plain): (Vec<&str>, Vec<&str>) =
        rows.map(|row| row.1).partition(|name| name.contains('*'));
    let mut found: Vec<_> = plain.iter().map(|name| folder.join(name)).collect();
    found.retain(|path| path.is_file());
    // A folder of sources may be huge, so only one that is a package's top is listed.
    if !found.is_empty() && !wildcards.is_empty() {
        found = listing(folder);
    }
    if wanted == Ecosystem::Python {
        found.extend(listing(&folder.join(REQUIREMENTS_FOLDER)));
    }
    let names = found.iter().map(|path| project.name(path));
    names
        .filter(|name| ecosystem(name) == Some(wanted))
        .collect()
}

/// A folder that cannot be listed holds nothing that its package manager could read.
pub(crate) fn listing(folder: &Path) -> Vec<std::path::PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

impl Manifest {
    /// Reads the text of the manifest at `path`, which may be an old text.
    pub(crate) fn parse(path: &str, text: &str) -> Result<Self, Broken> {
        let Some((_, read)) = reader(path) else {
            return Err(Broken::bug(format!("`{path}` is no manifest")));
        };
        read(text).map_err(|error| document::unreadable(path, error))
    }

    /// `None` if there is no such file.
    pub(crate) fn read(project: &Project, path: &str) -> Result<Option<Self>, Broken> {
        match document::read(project, path)? {
            Some(text) => Self::parse(path, &text).map(Some),
            None => Ok(None),
        }
    }

    /// Whether it depends on a package, whose name may hold `*`.
    pub(crate) fn depends_on(&self, ecosystem: Ecosystem, package: &str) -> bool {
        let wanted = ecosystem.normalize(package);
        let mut own = self.dependencies.iter().filter(|it| !it.is_for_others);
        own.any(|it| glob::wildcard_matches(&wanted, &ecosystem.normalize(&it.name)))
    }
}

impl Dependency {
    fn new(name: &str, requirement: &str) -> Self {
        Self {
            name: name.to_owned(),
            requirement: requirement.trim().to_owned(),
            ..Self::default()
        }
    }

    /// An entry in the form of Cargo, Poetry and Pipenv: a version, or a table that says more.
    fn from_entry(name: &str, entry: &serde_json::Value) -> Self {
        let version = entry.as_str().or(entry["version"].as_str());
        let source = ["git", "url", "rev", "tag", "branch"].map(|key| entry[key].as_str());
        let parts: Vec<&str> = [version].into_iter().chain(source).flatten().collect();
        Self {
            folder: entry["path"].as_str().map(str::to_owned),
            ..Self::new(name, &parts.join(" "))
        }
    }
}

impl Workspace {
    /// From a list in which `!` excludes.
    fn from_patterns<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Self {
        let mut workspace = Self::default();
        for pattern in patterns {
            match pattern.strip_prefix('!') {
                Some(excluded) => workspace.excluded.push(excluded.to_owned()),
                None => workspace.members.push(pattern.to_owned()),
            }
        }
        workspace
    }

    /// Whether the package in a folder, given from the workspace's own, is a member.
    pub(crate) fn includes(&self, folder: &str) -> bool {
        let mut members = self.members.iter();
        let is_listed = members.any(|pattern| glob::matches_whole(pattern, folder));
        let mut excluded = self.excluded.iter();
        let is_excluded = excluded.any(|pattern| {
            // From the top, and with all that is below.
            let pattern = pattern.trim_start_matches("./").trim_end_matches("/**");
            glob::matches(&format!("/{pattern}"), folder)
        });
        if self.takes_all_below {
            let is_named = self.members.iter().any(|member| member == folder);
            return is_named || !is_excluded;
        }
        is_listed && !is_excluded
    }
}
