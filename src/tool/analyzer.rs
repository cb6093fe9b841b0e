//! What the engine asks of a tool, whether that is data or has code of its own.

use std::sync::Arc;

use super::analysis::Analysis;
use super::definition::Scope;
use super::dependants::{self, Changes};
use super::locate::{self, Installed};
use super::place::Place;
use super::setup::Setup;
use super::target::{self, ChooseConfig, Target};
use super::usage::Tool;
use crate::outcome::Broken;
use crate::project::ecosystem::Ecosystem;

/// A text to check under a file's name.
#[derive(Clone, Debug)]
pub(crate) struct FileText {
    pub name: String,
    pub bytes: Arc<[u8]>,
}

impl FileText {
    pub(crate) fn new(name: &str, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self {
            name: name.to_owned(),
            bytes: bytes.into(),
        }
    }
}

pub(crate) trait Analyzer: Sync {
    /// Checks `files` as they are in a place. With a wider scope than a file it checks all of the
    /// target, and `files` are only what it is run for.
    fn run(&self, setup: &Setup, place: &Place, files: &[String]) -> Result<Analysis, Broken>;

    /// Up to how many texts [`Analyzer::run_on_texts`] is quicker than a copy of the project.
    fn most_texts(&self, _: &Tool) -> usize {
        0
    }

    /// Checks each text as if its file held it, in the work tree and with nothing written there.
    fn run_on_texts(&self, _: &Setup, _: &[FileText]) -> Result<Analysis, Broken> {
        Err(Broken::bug("it cannot be given a text"))
    }

    /// Sorts files into targets, and leaves out those for which the project does not use the tool.
    fn group(&self, tool: &Tool, names: &[String]) -> Vec<Target> {
        target::group(tool, self.config_chooser(), names)
    }

    /// What has to be checked for these changes.
    fn targets(&self, tool: &Tool, changes: Changes) -> Result<Vec<Target>, Broken> {
        with_dependants(self, tool, changes)
    }

    /// All that the tool checks in this project, each target with its sources.
    fn survey(&self, tool: &Tool) -> Result<Vec<Target>, Broken> {
        target::survey(tool, self.config_chooser())
    }

    fn config_chooser(&self) -> ChooseConfig {
        target::nearest_config
    }

    /// That of the packages which it checks.
    fn ecosystem(&self, tool: &Tool) -> Option<Ecosystem> {
        tool.packages().first().map(|(ecosystem, _)| *ecosystem)
    }

    /// The project's copy of the program. This may run the project's code.
    fn locate(&self, tool: &Tool, target: &Target) -> Result<Installed, Broken> {
        locate::tool(tool, &target.package)
    }

    /// Whether it would change the work tree, so that even the current code is checked in a copy.
    fn writes(&self, setup: &Setup) -> Result<bool, Broken> {
        let pattern = setup.tool.spec().writes_if.as_deref();
        let config = setup.target.config.as_deref();
        setup.tool.config_matches(config, pattern)
    }

    /// Whether any rule is on for a file that it reads. Syntax errors are found without.
    fn has_rules(&self, _: &Setup, _name: &str) -> Result<bool, Broken> {
        Ok(true)
    }

    /// Whether a file that nothing imports is checked, as a canary must be.
    fn takes_new_files(&self, _: &Tool, _: &Target) -> bool {
        true
    }

    /// Gets ready for the first edit, without waiting.
    fn warm(&self, _: &Setup, _name: &str) {}
}

/// The targets that hold a change, and with the scope of a project, those that may use one.
pub(super) fn with_dependants(
    analyzer: &(impl Analyzer + ?Sized),
    tool: &Tool,
    changes: Changes,
) -> Result<Vec<Target>, Broken> {
    let mut targets = analyzer.group(tool, changes.names);
    if tool.definition.scope == Scope::Project {
        let all = analyzer.survey(tool)?;
        let ecosystem = analyzer.ecosystem(tool);
        targets.extend(dependants::select(tool, ecosystem, changes, &targets, all)?);
    }
    Ok(targets)
}
