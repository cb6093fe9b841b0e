//! One text of rules for every agent: its source, the copies that hosts read, and what those cost.

mod block;
pub(crate) mod lint;
mod readers;
mod sync;
mod targets;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub(crate) use self::block::State;
pub(crate) use self::readers::Reader;
pub(crate) use self::sync::{Copy, Status, check, sync};
use crate::base::{dirs, files, paths};
use crate::project::Project;

/// The source of a project's rules, from its root.
pub(crate) const SOURCE: &str = ".hookd/rules.md";
/// What `hookd rules init` starts a source with.
pub(crate) const PROTOCOL: &str = include_str!("../../install/rules/protocol.md");

/// Whose instruction files a command is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Project,
    /// Those that apply to every project on this machine.
    User,
}

/// Starts the scope's source from the protocol. Gives its path, and whether it is new: one that
/// exists is kept.
pub(crate) fn init(project: &Project, scope: Scope) -> Result<(PathBuf, bool)> {
    let path = own_source(project, scope)?;
    let new = files::read_text(&path)?.is_none_or(|text| text.trim().is_empty());
    if new {
        files::write_atomic(&path, PROTOCOL)?;
    }
    Ok((path, new))
}

/// The file that a scope's copies are made from. With no rules of their own, the user gets the
/// project's.
pub(crate) fn source(project: &Project, scope: Scope) -> Result<PathBuf> {
    let own = own_source(project, scope)?;
    Ok(if own.exists() || !project.path(SOURCE).exists() {
        own
    } else {
        project.path(SOURCE)
    })
}

fn own_source(project: &Project, scope: Scope) -> Result<PathBuf> {
    match scope {
        Scope::Project => Ok(project.path(SOURCE)),
        Scope::User => Ok(dirs::config()
            .context("there is no home folder: set `HOME`")?
            .join("rules.md")),
    }
}

/// A path as a person would write it: from the project's root, else from `~`.
pub(crate) fn display(project: &Project, path: &Path) -> String {
    let from_home = || Some(format!("~/{}", paths::relative(path, &dirs::home()?)?));
    project
        .relative(path)
        .or_else(from_home)
        .unwrap_or_else(|| paths::slashed(path))
}

/// The project's instruction files whose copy of the rules names one of hookd's commands.
pub(crate) fn files_that_call_for_hookd(project: &Project) -> Vec<String> {
    let mut names = Vec::new();
    for target in targets::in_project(&project.root, false) {
        if let Ok(Some(text)) = crate::base::files::read_text(&target.path)
            && let Ok(Some(range)) = block::locate(&text)
            && text[range].contains("`hookd gate")
        {
            names.push(project.name(&target.path));
        }
    }
    names
}
