//! A change to one settings file, worked out but not yet written.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::exclude;
use super::original::Original;
use crate::base::{files, paths};
use crate::host::{Scope, loaded};
use crate::hosts::Host;
use crate::outcome::Broken;
use crate::project::Project;

pub(crate) struct SettingsChange {
    pub host: Host,
    /// The scope that is written, which for a file in git is shared even if local was asked for.
    pub scope: Scope,
    /// The file as a person would name it.
    pub name: String,
    pub(super) path: PathBuf,
    /// `None` where there is no file.
    pub(super) before: Option<String>,
    pub(super) after: Option<String>,
    pub(super) purpose: Purpose,
}

pub(super) enum Purpose {
    /// With the way back, unless hookd was in the file already.
    Register(Option<Original>),
    /// Folders that are left empty go too, up to this one.
    Remove { first_old_folder: PathBuf },
}

/// What git makes of a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum InGit {
    Tracked,
    Ignored,
    /// `git add` would take it.
    Untracked,
    Outside,
}

impl SettingsChange {
    pub(crate) fn changes_nothing(&self) -> bool {
        self.before == self.after
    }

    /// The change as a unified diff.
    pub(crate) fn diff(&self) -> String {
        let before = self.before.as_deref().unwrap_or_default();
        let after = self.after.as_deref().unwrap_or_default();
        similar::TextDiff::from_lines(before, after)
            .unified_diff()
            .header(&self.name, &self.name)
            .to_string()
    }

    /// Writes the change, and says whether the file was newly put out of git's sight.
    pub(crate) fn apply(&self, project: &Project) -> Result<bool> {
        match &self.purpose {
            Purpose::Register(original) => {
                if let Some(original) = original {
                    // Without it `uninstall` still works, and only the layout may differ. `init`
                    // warns of state that cannot be written when it records trust.
                    let _ = original.save(&self.path);
                }
                // First, so that a kill never leaves this machine's path in git's sight.
                let newly_excluded = self.exclude(project, self.scope == Scope::Local)?;
                self.write()?;
                Ok(newly_excluded && self.scope == Scope::Local)
            }
            Purpose::Remove { first_old_folder } => {
                // A record that stays is replaced by the next `init`.
                let _ = Original::forget(&self.path);
                self.write()?;
                if !self.is_in_another_work_tree(project) {
                    self.exclude(project, false)?;
                }
                remove_empty_folders(&self.path, first_old_folder);
                Ok(false)
            }
        }
    }

    pub(crate) fn in_git(&self, project: &Project) -> Result<InGit, Broken> {
        in_git(project, &self.path)
    }

    /// The name by which git knows the file, which behind a link is another than the host's.
    pub(crate) fn name_in_git(&self, project: &Project) -> String {
        names_in_git(project, &self.path)
            .pop()
            .unwrap_or_else(|| self.name.clone())
    }

    fn write(&self) -> std::io::Result<()> {
        match &self.after {
            _ if self.changes_nothing() => Ok(()),
            Some(text) => files::write_atomic(&self.path, text),
            None => files::remove(&self.path),
        }
    }

    fn exclude(&self, project: &Project, excluded: bool) -> std::io::Result<bool> {
        let mut changed = false;
        if self.scope != Scope::User {
            for name in names_in_git(project, &self.path) {
                changed |= exclude::set(project, &name, excluded)?;
            }
        }
        Ok(changed)
    }

    /// All work trees share one list of what git overlooks.
    fn is_in_another_work_tree(&self, project: &Project) -> bool {
        let mut others = loaded::work_trees(project);
        others.retain(|other| other != project);
        others.iter().any(|other| other.path(&self.name).exists())
    }
}

/// The paths in the work tree that git would see for a file: a link in its place, and then the file
/// itself. git does not look through a linked folder.
fn names_in_git(project: &Project, path: &Path) -> Vec<String> {
    let folder = paths::real(path.parent().unwrap_or(path));
    let in_place = folder.join(path.file_name().unwrap_or_default());
    let mut names: Vec<String> = [in_place, paths::real(path)]
        .iter()
        .filter_map(|path| project.relative(path))
        .collect();
    names.dedup();
    names
}

pub(super) fn in_git(project: &Project, path: &Path) -> Result<InGit, Broken> {
    let (Some(git), Some(name)) = (project.git(), names_in_git(project, path).pop()) else {
        return Ok(InGit::Outside);
    };
    Ok(
        if !git
            .run(["ls-files", "--", &format!("./{name}")])?
            .is_empty()
        {
            InGit::Tracked
        } else if git.ignored(&[&name])?.is_empty() {
            InGit::Untracked
        } else {
            InGit::Ignored
        },
    )
}

fn remove_empty_folders(file: &Path, first_old_folder: &Path) {
    for folder in file.ancestors().skip(1) {
        // Only an empty folder can be removed, and the first that is not ends the climb.
        if first_old_folder.starts_with(folder) || fs_err::remove_dir(folder).is_err() {
            break;
        }
    }
}
