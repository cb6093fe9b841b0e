//! Which files belong in a checkpoint.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use super::entry::{Standing, TreeEntry};
use crate::base::{dirs, paths, walk};
use crate::git::{AlsoListed, FileState, Object, StatusEntry, Unwatched};
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;
use crate::project::kind::{self, FolderKind};

/// Every event that may write reads the list of a checkpoint's files, so it has to be bounded.
const MOST_FILES: usize = 50_000;
/// An ignored folder with more in it than this is a data set or a cache, and is not copied.
const MOST_IN_IGNORED_FOLDER: usize = 1000;
const MOST_IGNORED_FILES: usize = 5000;
/// A folder that holds one of these is a repository, a cache or a Python environment.
const NOT_ENTERED: [&str; 4] = [".git", "CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"];

pub(super) struct Listing {
    pub head: Option<String>,
    pub is_complete: bool,
    pub files: BTreeMap<String, Listed>,
    ignored_count: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Listed {
    pub standing: Standing,
    /// What `git status` said, if it listed the file.
    pub state: Option<FileState>,
    /// What `HEAD` has under this name.
    pub committed: Option<Object>,
    /// A folder that is only noted as a whole.
    pub is_folder: bool,
}

impl Listed {
    fn unknown_to_git(standing: Standing) -> Self {
        Self {
            standing,
            state: None,
            committed: None,
            is_folder: false,
        }
    }
}

pub(super) fn list(project: &Project, coverage: Coverage) -> Result<Listing, Broken> {
    // A repository of dotfiles does not make a project of everything in the home folder.
    let is_home = dirs::home().is_some_and(|home| paths::real(&home).starts_with(&project.root));
    let mut listing = Listing {
        head: None,
        is_complete: !is_home && (project.git_dir.is_some() || coverage.walks),
        files: BTreeMap::new(),
        ignored_count: 0,
    };
    if let Some(git) = project.git() {
        let also = match coverage.ignored_files {
            _ if is_home => AlsoListed::Nothing,
            true => AlsoListed::UntrackedAndIgnored,
            false => AlsoListed::Untracked,
        };
        let status = git.status_with(also)?;
        listing.head = status.head;
        for entry in status.entries {
            listing.add_from_git(project, entry);
        }
    } else if listing.is_complete {
        for name in files_below(project, &project.root, MOST_FILES).map_err(walk_failed)? {
            let listed = Listed::unknown_to_git(Standing::Untracked);
            listing.files.insert(name, listed);
        }
    }
    if let Some(state) = dirs::state().and_then(|state| project.relative(&paths::real(&state))) {
        listing
            .files
            .retain(|name, _| !paths::is_within(name, &state));
    }
    if listing.files.len() > MOST_FILES {
        return Err(too_many());
    }
    Ok(listing)
}

/// How much of a work tree a checkpoint takes in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Coverage {
    /// Outside git: whether the folder may be walked.
    pub walks: bool,
    /// Whether files that git ignores are kept too, for undo.
    pub ignored_files: bool,
}

impl Listing {
    pub(super) fn add_unwatched(&mut self, project: &Project, unwatched: &Unwatched) {
        if project.git_dir.is_none() {
            return;
        }
        for (name, object) in &unwatched.files {
            self.files.entry(name.clone()).or_insert_with(|| Listed {
                committed: Some(object.clone()),
                ..Listed::unknown_to_git(Standing::Unwatched)
            });
        }
    }

    /// Where nothing lists untracked files, those that were once edited are still followed.
    pub(super) fn add_known(&mut self, earlier: &BTreeMap<String, TreeEntry>) {
        for (name, entry) in earlier {
            if entry.standing == Standing::Untracked {
                let listed = Listed::unknown_to_git(Standing::Untracked);
                self.files.entry(name.clone()).or_insert(listed);
            }
        }
    }

    fn add_from_git(&mut self, project: &Project, entry: StatusEntry) {
        let standing = match entry.state {
            FileState::Untracked if is_filled_by_tools(&entry.path) => return,
            FileState::Ignored if kind::is_disposable(&entry.path) => return,
            FileState::Untracked => Standing::Untracked,
            FileState::Ignored => Standing::Ignored,
            FileState::Changed { .. } | FileState::Conflicted => Standing::Changed,
        };
        match entry.path.strip_suffix('/') {
            Some(folder) if standing == Standing::Ignored => {
                self.add_ignored_folder(project, folder);
            }
            Some(repository) => self.add_folder(repository),
            None if standing == Standing::Ignored => self.add_ignored(entry.path),
            // A file that was taken out of the index is listed twice, first as a tracked one.
            None => {
                self.files.entry(entry.path).or_insert(Listed {
                    standing,
                    state: Some(entry.state),
                    committed: entry.committed,
                    is_folder: false,
                });
            }
        }
    }

    fn add_ignored(&mut self, name: String) {
        self.ignored_count += 1;
        if self.ignored_count <= MOST_IGNORED_FILES {
            let listed = Listed::unknown_to_git(Standing::Ignored);
            self.files.entry(name).or_insert(listed);
        }
    }

    fn add_ignored_folder(&mut self, project: &Project, folder: &str) {
        let path = project.path(folder);
        if path.join(".git").exists() {
            return self.add_folder(folder);
        }
        if !is_worth_entering(&path) {
            return;
        }
        let room = MOST_IGNORED_FILES.saturating_sub(self.ignored_count);
        match files_below(project, &path, room.min(MOST_IN_IGNORED_FOLDER)) {
            Ok(names) => {
                for name in names.into_iter().filter(|name| !kind::is_disposable(name)) {
                    self.add_ignored(name);
                }
            }
            // Too large or not readable: it is noted as not saved, so nothing counts on it.
            Err(_) => self.add_folder(folder),
        }
    }

    fn add_folder(&mut self, folder: &str) {
        let listed = Listed {
            is_folder: true,
            ..Listed::unknown_to_git(Standing::Ignored)
        };
        self.files.entry(folder.to_owned()).or_insert(listed);
    }
}

/// Installed packages and caches are nobody's work, even where git has not been told to ignore them.
fn is_filled_by_tools(name: &str) -> bool {
    kind::folder_kinds(paths::folder(name))
        .any(|kind| matches!(kind, FolderKind::Dependencies | FolderKind::Cache))
}

fn is_worth_entering(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let is_output = matches!(
        FolderKind::from_name(&name),
        Some(FolderKind::Dependencies | FolderKind::Cache | FolderKind::Output)
    );
    !is_output && !NOT_ENTERED.iter().any(|sign| folder.join(sign).exists())
}

fn files_below(project: &Project, folder: &Path, limit: usize) -> io::Result<Vec<String>> {
    let include =
        |entry: &walk::DirEntry| !entry.file_type().is_dir() || is_worth_entering(entry.path());
    let mut names = Vec::new();
    for entry in walk::below(folder, limit, include) {
        let entry = entry?;
        if !entry.file_type().is_dir() {
            names.push(project.name(entry.path()));
        }
    }
    Ok(names)
}

fn walk_failed(error: io::Error) -> Broken {
    if error.kind() == io::ErrorKind::FileTooLarge {
        return too_many();
    }
    error.into()
}

fn too_many() -> Broken {
    Broken::new(
        BrokenKind::OverLimit,
        format!("over {MOST_FILES} files in the work tree are in no commit"),
        "Commit them, or have git ignore them.",
    )
}
