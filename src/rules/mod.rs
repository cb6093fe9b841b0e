//! One text of rules for every agent: its source, the copies that hosts read, and what those cost.

mod links;
pub(crate) mod lint;
mod readers;
mod spans;
mod sync;
mod targets;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub(crate) use self::sync::{CopyStatus, RulesCopy, SourceCopies, SyncOptions, check, sync};
use crate::base::{dirs, files, paths};
use crate::project::Project;
pub(crate) use crate::project::rules_block::SOURCE;

/// What `hookd rules init` starts a source with.
pub(crate) const PROTOCOL: &str = include_str!("../../install/rules/protocol.md");

/// Whose instruction files a command is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Project,
    /// Those that apply to every project on this machine.
    User,
}

/// What [`init`] did about a source.
pub(crate) struct Initialized {
    pub path: PathBuf,
    /// Otherwise it was there already, and is kept.
    pub is_new: bool,
}

/// Starts the scope's source from the protocol.
pub(crate) fn init(project: &Project, scope: Scope) -> Result<Initialized> {
    let path = match scope {
        Scope::Project => project.path(SOURCE),
        Scope::User => user_source()?,
    };
    let is_new = files::read_text(&path)?.is_none_or(|text| text.trim().is_empty());
    if is_new {
        files::write_atomic(&path, PROTOCOL)?;
    }
    Ok(Initialized { path, is_new })
}

/// The file that a scope's copies are made from. With no rules of their own, the user gets the
/// project's.
pub(crate) fn source(project: &Project, scope: Scope) -> Result<PathBuf> {
    let projects = project.path(SOURCE);
    if scope == Scope::Project {
        return Ok(projects);
    }
    let own = user_source()?;
    if !own.exists() && projects.exists() {
        return Ok(projects);
    }
    Ok(own)
}

fn user_source() -> Result<PathBuf> {
    let folder = dirs::config().context("there is no home folder: set `HOME`")?;
    Ok(folder.join("rules.md"))
}

/// A path as a person would write it: from the project's root, else from `~`.
pub(crate) fn display(project: &Project, path: &Path) -> String {
    if let Some(name) = project.relative(path) {
        return name;
    }
    match dirs::home().and_then(|home| paths::relative(path, &home)) {
        Some(name) => format!("~/{name}"),
        None => paths::slashed(path),
    }
}

/// The project's instruction files whose copy of the rules names one of hookd's commands.
pub(crate) fn files_that_call_for_hookd(project: &Project) -> Vec<String> {
    // This is only for a remark, which the root's files can do without the others.
    let layout = readers::Layout::load(project).unwrap_or_else(|_| readers::Layout::bare(project));
    let mut names = Vec::new();
    for folder in layout.folders_with_rules() {
        for target in targets::in_folder(&layout, folder, false) {
            if target.block().is_some_and(|it| it.contains("`hookd gate")) {
                names.push(project.name(&target.path));
            }
        }
    }
    names
}
