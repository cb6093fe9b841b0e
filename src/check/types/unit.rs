//! What the type checkers have in common: a project falls into units, each checked by one run of a
//! tool.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::base::{digest, paths, text};
use crate::outcome::{Broken, BrokenKind, Finding};
use crate::process::{Command, Output};
use crate::project::Project;
use crate::project::kind::{is_installed, is_peripheral};

/// Up to this many units, all are checked at each stop, since nothing cheap tells which import the
/// changed files.
const FEW: usize = 6;

/// One hook.
pub(crate) struct Checker {
    /// Source files that the tool checks, by their endings.
    pub endings: &'static [&'static str],
    /// Whether a change to this other file can bring errors.
    pub is_setting: fn(&str) -> bool,
    pub needs: Needs,
    /// Where the project uses the tool. It runs nothing of the project's.
    pub scopes: fn(&Survey) -> Vec<Scope>,
    /// The units that the changes may affect.
    pub units: fn(&Survey) -> Vec<Selected>,
}

impl Checker {
    pub(crate) fn reads(&self, name: &str) -> bool {
        self.endings.contains(&paths::extension(name).as_str()) || (self.is_setting)(name)
    }
}

/// A folder with a config of its own.
pub(crate) struct Scope {
    pub folder: String,
    /// The sources that are checked there.
    pub endings: Vec<&'static str>,
    /// Whether a new file is checked though nothing imports it, as a canary must be.
    pub takes_new_files: bool,
}

impl Scope {
    pub(crate) fn all(folders: Vec<String>, endings: &[&'static str]) -> Vec<Self> {
        folders
            .into_iter()
            .map(|folder| Self {
                folder,
                endings: endings.to_vec(),
                takes_new_files: true,
            })
            .collect()
    }
}

/// A unit, or why it cannot be checked.
pub(crate) type Found = Result<Box<dyn Unit>, Broken>;

pub(crate) struct Selected {
    pub found: Found,
    /// Whether it holds a change or is known to use one. If it merely might, its troubles are no
    /// news.
    pub is_affected: bool,
}

/// A project, and what changed in it. All names are relative to the root.
pub(crate) struct Survey<'a> {
    pub project: &'a Project,
    /// Sorted.
    pub files: &'a [String],
    /// Only those that matter to the checker, deleted ones too.
    pub changed: &'a [String],
}

/// A TypeScript project, a Python package, a Cargo workspace or a Go module.
pub(crate) trait Unit {
    /// The file or folder without which there is no such unit.
    fn anchor(&self) -> String;

    /// Runs the generators that the code's types depend on, in the work tree.
    fn generate(&self, _tree: &Tree) -> Result<(), Broken> {
        Ok(())
    }

    /// Whether the tool would leave files behind, so that even the current code has to be checked
    /// in a mirror.
    fn writes(&self) -> bool {
        false
    }

    fn check(&self, tree: &Tree) -> Result<Report, Broken>;
}

/// What a finished run found. An error that kept the tool from looking further is `Fatal`.
pub(crate) struct Report {
    pub findings: Vec<Finding>,
    /// Whether the run shows that it looked at what changed.
    pub looked: bool,
}

/// Where a tool runs: in the work tree or a mirror of it.
pub(crate) struct Tree<'a> {
    pub root: PathBuf,
    /// The work tree's root.
    pub original: &'a Path,
    /// In state, and this tree's alone: tools that go by file times would take one tree's results
    /// for another's.
    pub caches: PathBuf,
    pub deadline: Instant,
    /// Keeps the copy that `root` is to this check, if it is one.
    pub _checkout: Option<crate::tree::Checkout>,
}

/// Which files a checker needs in a checkout.
#[derive(Clone, Copy)]
pub(crate) struct Needs {
    /// Of those that git knows.
    pub listed: fn(&str) -> bool,
    /// Of those that it ignores: generated sources.
    pub ignored: fn(&str) -> bool,
}

impl Tree<'_> {
    pub(crate) fn is_mirror(&self) -> bool {
        self.root != self.original
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.join(name).components().collect()
    }

    /// A place for the incremental state of one unit.
    pub(crate) fn cache(&self, unit: &str) -> PathBuf {
        self.caches.join(digest::of(unit))
    }

    pub(crate) fn run(&self, command: Command, folder: &str) -> Result<Output, Broken> {
        let command = command
            .cwd(self.path(folder))
            .env("NO_COLOR", "1")
            .env_remove("FORCE_COLOR");
        let name = command.program().display().to_string();
        let output = command.run(self.deadline.saturating_duration_since(Instant::now()))?;
        if output.truncated {
            return Err(Broken::new(
                BrokenKind::OverLimit,
                format!("`{name}` printed too much"),
                "Run it by hand to see why.",
            ));
        }
        Ok(output)
    }

    /// The project's name for a path that a tool printed in `folder`. One outside the project stays
    /// absolute.
    pub(crate) fn name(&self, folder: &str, printed: &str) -> String {
        let path = paths::normalize(&self.path(folder).join(printed));
        let inside =
            paths::relative(&path, &self.root).or_else(|| paths::relative(&path, self.original));
        inside.unwrap_or_else(|| paths::slashed(&path))
    }

    /// Findings as they would read from the work tree, so that those of two trees can be compared.
    pub(crate) fn adopt(&self, folder: &str, mut findings: Vec<Finding>) -> Vec<Finding> {
        for finding in &mut findings {
            finding.path = finding
                .path
                .take()
                .map(|printed| self.name(folder, &printed));
            for root in [self.root.as_path(), self.original] {
                for spelling in [
                    paths::slashed(root) + "/",
                    format!("{}{}", root.display(), std::path::MAIN_SEPARATOR),
                ] {
                    finding.message = finding.message.replace(&spelling, "");
                }
            }
        }
        findings
    }
}

impl Survey<'_> {
    /// The folders that hold a file whose name passes, each before those inside it.
    pub(crate) fn folders(&self, is_config: impl Fn(&str) -> bool) -> Vec<String> {
        let configs = self
            .files
            .iter()
            .filter(|file| is_config(paths::name(file)) && !is_installed(file))
            .filter(|file| self.project.path(file).is_file());
        configs
            .map(|file| paths::folder(file).to_owned())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    /// The changed files for which `folder` is the nearest of `folders`.
    pub(crate) fn changed_in(&self, folder: &str, folders: &[String]) -> Vec<String> {
        self.changed
            .iter()
            .filter(|file| nearest(file, folders) == Some(folder))
            .cloned()
            .collect()
    }

    /// The units in those of `folders` that hold a change, and in those that may use what changed:
    /// all if there are few, else those that `depends` names.
    pub(crate) fn select(
        &self,
        folders: &[String],
        depends: &dyn Fn(&str) -> bool,
        units: &dyn Fn(&str) -> Vec<Found>,
    ) -> Vec<Selected> {
        let is_real = |folder: &str| !is_peripheral(&paths::join(folder, "config"));
        let few = folders.iter().filter(|folder| is_real(folder)).count() <= FEW;
        let mut selected = Vec::new();
        for folder in folders {
            let is_affected = !self.changed_in(folder, folders).is_empty() || depends(folder);
            if is_affected || few && is_real(folder) {
                selected.extend(
                    units(folder)
                        .into_iter()
                        .map(|found| Selected { found, is_affected }),
                );
            }
        }
        selected
    }
}

/// The innermost of `folders` that holds `file`.
pub(crate) fn nearest<'a>(file: &str, folders: &'a [String]) -> Option<&'a str> {
    folders
        .iter()
        .filter(|folder| paths::is_within(file, folder))
        .map(String::as_str)
        .max_by_key(|folder| folder.len())
}

/// For output that does not show a finished check.
pub(crate) fn no_report(tool: &str, output: &Output) -> Broken {
    let said = text::one_line(&text::cut_middle(&output.text(), 500));
    let said = if said.is_empty() {
        "it printed nothing".to_owned()
    } else {
        said
    };
    Broken::new(
        BrokenKind::Crashed,
        format!("`{tool}` gave no report (exit {}): {said}", output.code),
        format!("Run `{tool}` by hand, and mend its setup."),
    )
}
