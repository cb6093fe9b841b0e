//! Finds a gate in a project's manifests and task files, for when the config names none.

mod node;
mod overlap;
mod python;
mod scripts;
mod tasks;
mod toolchains;

use std::collections::BTreeSet;

use super::contents::StepContents;
use super::steps::{GatePlan, GateStep, StepKind};
use crate::base::{files, paths};
use crate::outcome::Broken;
use crate::project::Project;
use crate::project::kind::is_peripheral;
use crate::project::scripts::Expander;

/// How many folders deep a manifest may lie: `packages/group/name/package.json`.
const DEPTH: usize = 3;

/// A project's files, and the steps found in them so far.
struct Search<'a> {
    project: &'a Project,
    files: &'a [String],
    expander: Expander<'a>,
    plan: GatePlan,
}

/// The steps that the project's `files` imply, the cheap ones first.
pub(crate) fn discover(project: &Project, files: &[String]) -> Result<GatePlan, Broken> {
    let mut search = Search {
        project,
        files,
        expander: Expander::new(project),
        plan: GatePlan::default(),
    };
    node::find(&mut search)?;
    python::find(&mut search)?;
    toolchains::find(&mut search)?;
    tasks::find(&mut search)?;
    overlap::remove(&mut search)?;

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

    fn add(&mut self, kind: StepKind, folder: &str, words: &[&str]) {
        self.plan.steps.push(GateStep::found(kind, folder, words));
    }

    fn contents(&mut self, step: &GateStep) -> Result<StepContents, Broken> {
        StepContents::follow(&mut self.expander, self.project, &step.folder, &step.words)
    }
}

#[cfg(test)]
mod tests;
