//! Starting each linter and reading its report. No exit code is believed: every one of them means
//! several things.

mod biome;
mod counted;
mod eslint;
mod oxlint;
mod ruff;
mod shellcheck;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::linter::Linter;
use super::setup::{LintTarget, Setup};
use super::source::Source;
use crate::base::{paths, text};
use crate::check::CheckContext;
use crate::outcome::{Broken, Finding, Severity};
use crate::project::Project;

const MESSAGE_LIMIT: usize = 300;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Biome,
    Eslint,
    Oxlint,
    Ruff,
    Shellcheck,
}

/// What a linter made of one file.
#[derive(Clone, Debug)]
pub(crate) enum Report {
    /// There is evidence that it read the file. The findings have no path yet.
    Looked(Vec<Finding>),
    /// The project has it leave the file alone, for this reason.
    Ignored(String),
    Failed(Broken),
}

pub(crate) trait Driver: Sync {
    /// A report for each of the files, as they are on the disk.
    fn lint(&self, setup: &Setup, sources: &[Source]) -> Result<Vec<Report>, Broken>;

    /// A report for each text, as if the file held it. Nothing is written in the work tree.
    fn lint_text(&self, setup: &Setup, texts: &[(&Source, &str)]) -> Result<Vec<Report>, Broken>;

    /// Whether any rule is on for a file that the linter reads. Syntax errors are found without.
    fn has_rules(&self, setup: &Setup, source: &Source) -> Result<bool, Broken>;

    /// Of the configs above a file, the nearest first: the one that governs it, and the folder to
    /// run in.
    fn config_and_cwd(&self, _: &Project, configs: &[PathBuf]) -> Option<(PathBuf, PathBuf)> {
        let config = configs.first()?;
        Some((config.clone(), config.parent()?.to_owned()))
    }

    /// Why the files of a site are not the linter's business, though the project uses it.
    fn skip_reason(
        &self,
        _: &Linter,
        _: &CheckContext,
        _: &LintTarget,
    ) -> Result<Option<String>, Broken> {
        Ok(None)
    }

    /// Whether [`Driver::lint_text`] sees the text apart from the rest of the project.
    fn uses_mirror(&self) -> bool {
        false
    }

    /// Gets ready for the first edit, without waiting.
    fn warm(&self, _: &Setup, _: &Source) {}
}

impl Kind {
    pub(crate) fn driver(self) -> &'static dyn Driver {
        match self {
            Self::Biome => &biome::Biome,
            Self::Eslint => &eslint::Eslint,
            Self::Oxlint => &oxlint::Oxlint,
            Self::Ruff => &ruff::Ruff,
            Self::Shellcheck => &shellcheck::Shellcheck,
        }
    }
}

impl Report {
    pub(crate) fn findings(self) -> Option<Vec<Finding>> {
        match self {
            Self::Looked(findings) => Some(findings),
            Self::Ignored(_) | Self::Failed(_) => None,
        }
    }

    fn ignored(setup: &Setup, source: &Source) -> Self {
        Self::Ignored(format!(
            "`{}` ignores {}",
            setup.linter.tool.program, source.name
        ))
    }
}

/// A finding with its message on one line. Some rules go on with pages of advice and a picture of
/// the code.
fn finding(rule: &str, message: &str, severity: Severity, place: Option<(u32, u32)>) -> Finding {
    let message = text::one_line(message.split("\n\n").next().unwrap_or(message));
    let finding = Finding::new(text::one_line(rule), text::cut(&message, MESSAGE_LIMIT))
        .with_severity(severity);
    match place {
        Some((line, column)) => finding.at(line.max(1), column.max(1)),
        None => finding,
    }
}

/// Each source's place in the list, by the key that [`key`] gives its path.
fn index(sources: &[Source]) -> HashMap<String, usize> {
    sources
        .iter()
        .enumerate()
        .map(|(at, source)| (key(&source.path), at))
        .collect()
}

/// One spelling for a path, however a linter wrote it.
fn key(path: &Path) -> String {
    let path = paths::slashed(&paths::normalize(&paths::plain(path)));
    if cfg!(windows) {
        path.to_lowercase()
    } else {
        path
    }
}
