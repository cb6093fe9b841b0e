//! The package managers that hookd knows, by ecosystem: their manifests, lock files and commands.

use crate::base::paths;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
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

/// Whether a package manager writes a file of this name.
pub(crate) fn is_lock_file(path: &str) -> bool {
    let name = paths::name(path);
    MANAGERS.iter().any(|it| it.lock_files.contains(&name))
}
