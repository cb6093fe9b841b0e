//! What a checkout is to hold, and where each entry comes from.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::links;
use crate::base::files::{READ_LIMIT, Stamp};
use crate::base::{paths, walk};
use crate::project::Project;
use crate::project::kind::FolderKind;
use crate::secret;

/// Bounds the walk through ignored folders, which may hold a data set.
const MOST_ENTRIES: usize = 400_000;

/// Which of the work tree's files a checkout takes.
#[derive(Clone, Copy)]
pub(crate) enum Selection<'a> {
    /// The whole tree, for a tool that follows imports.
    Matching {
        /// The files that git tracks or could, sorted.
        known: &'a [String],
        /// Which of those are needed.
        takes_known: &'a dyn Fn(&str) -> bool,
        /// Which of the ignored files are, such as generated sources.
        takes_ignored: &'a dyn Fn(&str) -> bool,
    },
    /// A few files, such as a linter's configs, and the packages installed above them.
    Only(&'a [String]),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum EntryOrigin {
    /// The work tree's file, while it has this stamp.
    File(Stamp),
    /// A replacement with this digest.
    Replaced(String),
    Link(PathBuf),
}

pub(super) struct Wanted<'a> {
    pub project: &'a Project,
    pub checkout: &'a Path,
    pub entries: BTreeMap<String, EntryOrigin>,
}

impl Selection<'_> {
    /// Whether a file is the project's own, rather than something that a build made.
    pub(super) fn is_source(&self, name: &str) -> bool {
        match self {
            Self::Matching { known, .. } => {
                known.binary_search_by(|it| it.as_str().cmp(name)).is_ok()
            }
            Self::Only(_) => true,
        }
    }
}

impl Wanted<'_> {
    /// `replaced` are the names of files that come from elsewhere.
    pub(super) fn add<'n>(
        &mut self,
        selection: Selection<'n>,
        replaced: impl Iterator<Item = &'n String>,
    ) -> io::Result<()> {
        match selection {
            Selection::Matching {
                known,
                takes_known,
                takes_ignored,
            } => self.add_whole_tree(known, |name| {
                if selection.is_source(name) {
                    takes_known(name)
                } else {
                    takes_ignored(name)
                }
            }),
            Selection::Only(names) => {
                for name in names {
                    self.add_file(name);
                }
                self.add_packages_above(names.iter().chain(replaced))
            }
        }
    }

    fn add_whole_tree(&mut self, known: &[String], takes: impl Fn(&str) -> bool) -> io::Result<()> {
        let project = self.project;
        let mut linked_folders = Vec::new();
        let include = |entry: &walk::DirEntry| {
            let path = entry.path();
            let is_link = entry.path_is_symlink();
            if !(entry.file_type().is_dir() || is_link && path.is_dir()) {
                return true;
            }
            if is_link || entry.file_name() == "node_modules" || links::is_environment(path) {
                linked_folders.push(project.name(path));
                return false;
            }
            is_worth_entering(&project.name(path), path, known)
        };
        let walked: Vec<walk::DirEntry> =
            walk::below(&project.root, MOST_ENTRIES, include).collect::<io::Result<_>>()?;
        for entry in walked.iter().filter(|entry| !entry.file_type().is_dir()) {
            let name = project.name(entry.path());
            if entry.file_name() != ".git" && takes(&name) {
                self.add_file(&name);
            }
        }
        for folder in linked_folders {
            if paths::name(&folder) == "node_modules" {
                self.add_packages(&folder)?;
            } else {
                self.add_link(folder);
            }
        }
        Ok(())
    }

    fn add_file(&mut self, name: &str) {
        let path = self.project.path(name);
        let is_credential = secret::is_credential_path(&path)
            || (path.is_symlink() && secret::is_credential_path(&paths::real(&path)));
        // What is gone, or is no file, is left out, as is data too large for any tool to read.
        if let Ok(metadata) = path.metadata()
            && metadata.is_file()
            && metadata.len() <= READ_LIMIT
            && !is_credential
        {
            let origin = EntryOrigin::File(Stamp::from(&metadata));
            self.entries.insert(name.to_owned(), origin);
        }
    }

    fn add_packages(&mut self, node_modules: &str) -> io::Result<()> {
        for package in links::packages(&self.project.path(node_modules))? {
            self.add_link(paths::join(node_modules, &package));
        }
        Ok(())
    }

    /// With so few files in the checkout, a workspace's own packages are the work tree's too.
    fn add_packages_above<'n>(
        &mut self,
        names: impl Iterator<Item = &'n String>,
    ) -> io::Result<()> {
        let folders: BTreeSet<&str> = names
            .flat_map(|name| paths::upward(paths::folder(name)))
            .collect();
        for folder in folders {
            let name = paths::join(folder, "node_modules");
            let path = self.project.path(&name);
            if path.try_exists()? {
                self.entries.insert(name, EntryOrigin::Link(path));
            }
        }
        Ok(())
    }

    fn add_link(&mut self, name: String) {
        let target = links::target(&self.project.path(&name), &self.project.root, self.checkout);
        self.entries.insert(name, EntryOrigin::Link(target));
    }
}

/// Caches and other work trees are not. A submodule is known under its own name.
fn is_worth_entering(name: &str, path: &Path, known: &[String]) -> bool {
    let inside = format!("{name}/");
    let next = known.partition_point(|file| *file <= inside);
    if known
        .get(next)
        .is_some_and(|file| file.starts_with(&inside))
        || known.binary_search_by(|it| it.as_str().cmp(name)).is_ok()
    {
        return true;
    }
    let folder = paths::name(name);
    let is_cache = folder == ".git"
        || FolderKind::from_name(folder) == Some(FolderKind::Cache)
        || path.join("CACHEDIR.TAG").exists();
    !is_cache && !path.join(".git").exists()
}
