//! Finds a gate in a project's manifests, for when the config names none.

mod node;
mod python;

use std::collections::BTreeSet;

use super::steps::{Kind, Plan, Step};
use crate::base::{files, paths};
use crate::outcome::Broken;
use crate::project::Project;
use crate::project::ecosystem::Ecosystem;
use crate::project::kind::is_peripheral;
use crate::project::packages::Packages;

/// How many folders deep a manifest may lie: `packages/group/name/package.json`.
const DEPTH: usize = 3;

/// A project's files, and the steps found in them so far.
struct Search<'a> {
    project: &'a Project,
    files: &'a [String],
    plan: Plan,
}

/// The steps that the project's `files` imply: lint, types, tests and build, in that order.
pub(crate) fn discover(project: &Project, files: &[String]) -> Result<Plan, Broken> {
    let mut search = Search {
        project,
        files,
        plan: Plan::default(),
    };
    node::find(&mut search)?;
    python::find(&mut search)?;
    cargo(&mut search);
    go(&mut search);

    let mut plan = search.plan;
    plan.steps.sort_by_key(|step| step.kind);
    let names: Vec<String> = plan.steps.iter().map(|step| step.name.clone()).collect();
    for step in &mut plan.steps {
        if names.iter().filter(|name| **name == step.name).count() > 1 {
            step.name = format!("{} ({})", step.name, step.words[0]);
        }
    }
    Ok(plan)
}

impl Search<'_> {
    /// The folders that hold one of these files, each before those inside it. The root is the empty
    /// name.
    fn folders(&self, manifests: &[&str]) -> Vec<String> {
        let holders = self
            .files
            .iter()
            .filter(|file| manifests.contains(&paths::name(file)));
        let folders: BTreeSet<&str> = holders
            .filter(|file| {
                file.matches('/').count() <= DEPTH
                    && !is_peripheral(file)
                    && self.project.path(file).is_file()
            })
            .map(|file| paths::folder(file))
            .collect();
        folders.into_iter().map(str::to_owned).collect()
    }

    /// The text of a file, empty if there is none.
    fn read(&self, folder: &str, name: &str) -> Result<String, Broken> {
        Ok(files::read_text(&self.project.path(folder).join(name))?.unwrap_or_default())
    }

    fn has(&self, folder: &str, name: &str) -> bool {
        self.project.path(folder).join(name).exists()
    }

    fn add(&mut self, kind: Kind, folder: &str, words: &[&str]) {
        self.plan.steps.push(Step::found(kind, folder, words));
    }
}

/// `cargo clippy` checks types too, and `cargo test` builds every target.
fn cargo(search: &mut Search) {
    let packages = Packages::load(search.project, search.files, Ecosystem::Cargo);
    for folder in search.folders(&["Cargo.toml"]) {
        if !packages.tops().any(|top| top.folder == folder) {
            continue;
        }
        search.add(
            Kind::Lint,
            &folder,
            &["cargo", "clippy", "--workspace", "--all-targets"],
        );
        search.add(
            Kind::Test,
            &folder,
            &["cargo", "test", "--workspace", "--no-fail-fast"],
        );
    }
}

/// `./...` stops at a nested module, so each has its own steps. `go build` would leave a program in
/// the work tree, and `go test` builds every package as it is.
fn go(search: &mut Search) {
    for folder in search.folders(&["go.mod"]) {
        if !search
            .files
            .iter()
            .any(|file| paths::extension(file) == "go" && paths::is_within(file, &folder))
        {
            continue;
        }
        if ["yml", "yaml", "toml", "json"]
            .iter()
            .any(|ending| search.has(&folder, &format!(".golangci.{ending}")))
        {
            search.add(
                Kind::Lint,
                &folder,
                &["golangci-lint", "run", "--fix=false"],
            );
        }
        search.add(Kind::Types, &folder, &["go", "vet", "./..."]);
        search.add(Kind::Test, &folder, &["go", "test", "./..."]);
    }
}

#[cfg(test)]
mod tests;
