//! What the project holds today, for telling whether a path or a script that is named exists.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use crate::base::paths;
use crate::git;
use crate::project::language::Language;
use crate::project::programs::TaskRunner;
use crate::project::scripts::{self, ScriptFile};
use crate::project::{Project, kind};

/// git is asked about a file in a folder. A bare slash at the end would match each blank line of a
/// `.gitignore` with Windows line ends.
const ANY_FILE: &str = "/any-file";

/// Paths are given from the project's root.
pub(super) struct Checkout<'a> {
    pub project: &'a Project,
    /// Sorted. Those that a sparse checkout leaves out are among them.
    files: Vec<String>,
    /// Every file and folder, by its last part without extensions.
    by_stem: HashMap<String, HashSet<String>>,
}

impl<'a> Checkout<'a> {
    pub(super) fn load(project: &'a Project) -> Result<Self> {
        let left_out = left_out_of_sparse_checkout(project)?;
        let mut files = project.files()?;
        files.retain(|name| {
            let path = project.path(name);
            path.exists() || path.is_symlink() || left_out.contains(name)
        });
        let mut by_stem: HashMap<String, HashSet<String>> = HashMap::new();
        for path in files.iter().flat_map(|name| with_folders(name)) {
            by_stem
                .entry(stem(path).to_owned())
                .or_default()
                .insert(path.to_owned());
        }
        Ok(Self {
            project,
            files,
            by_stem,
        })
    }

    pub(super) fn files(&self) -> &[String] {
        &self.files
    }

    fn with_stem_of(&self, path: &str) -> impl Iterator<Item = &str> {
        self.by_stem
            .get(stem(path))
            .into_iter()
            .flatten()
            .map(String::as_str)
    }

    /// Whether a file or a folder is at `place`, or may be, in a submodule that is not checked out.
    pub(super) fn has(&self, place: &str) -> bool {
        self.project.path(place).exists()
            || self.with_stem_of(place).any(|known| names_it(place, known))
            || with_folders(paths::folder(place)).any(|folder| self.is_opaque(folder))
    }

    /// A folder that git lists as one entry is a submodule or a link.
    fn is_opaque(&self, folder: &str) -> bool {
        let is_listed = self
            .files
            .binary_search_by(|it| it.as_str().cmp(folder))
            .is_ok();
        is_listed && !self.project.path(folder).is_file()
    }

    /// Whether `path` leads somewhere from any folder, as it does when given from a package's own.
    pub(super) fn has_below_some_folder(&self, path: &str) -> bool {
        self.with_stem_of(path)
            .any(|known| names_end_of(path, known))
    }

    /// The one file that has the same name as `path`, if there is just one.
    pub(super) fn namesake(&self, path: &str) -> Option<&str> {
        let same = self
            .with_stem_of(path)
            .filter(|it| paths::name(it) == paths::name(path));
        match same.collect::<Vec<_>>()[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    /// The scripts of all the runner's files in the project. `None` where they cannot all be told,
    /// as with a file that is unreadable or pulls in others.
    pub(super) fn scripts(&self, runner: TaskRunner) -> Option<HashSet<String>> {
        let file_names: Vec<&str> = scripts::file_names(runner).collect();
        let mut names = HashSet::new();
        for path in &self.files {
            if !file_names.contains(&paths::name(path)) || kind::is_foreign(path) {
                continue;
            }
            match ScriptFile::read(self.project, path) {
                Ok(Some(file)) if !file.is_open_ended => {
                    names.extend(file.scripts.into_iter().map(|script| script.name));
                }
                _ => return None,
            }
        }
        Some(names)
    }

    /// Those of `places` that git ignores, as files or as folders.
    pub(super) fn ignored(&self, places: &[&str]) -> Result<HashSet<String>> {
        let Some(git) = self.project.git() else {
            return Ok(HashSet::new());
        };
        let mut asked = Vec::new();
        for &place in places {
            // git refuses a path that leads through a link.
            if !with_folders(place).any(|folder| self.project.path(folder).is_symlink()) {
                asked.extend([place.to_owned(), format!("{place}{ANY_FILE}")]);
            }
        }
        if asked.is_empty() {
            return Ok(HashSet::new());
        }
        let ignored = git.ignored(&asked)?;
        Ok(ignored
            .iter()
            .map(|it| it.trim_end_matches(ANY_FILE).to_owned())
            .collect())
    }
}

fn left_out_of_sparse_checkout(project: &Project) -> Result<HashSet<String>> {
    let Some(git) = project.git() else {
        return Ok(HashSet::new());
    };
    let tagged = git::names(&git.run(["ls-files", "-z", "-t"])?);
    let skipped = tagged.iter().filter_map(|entry| entry.strip_prefix("S "));
    Ok(skipped.map(str::to_owned).collect())
}

/// The folders above a path, the outermost first, and then the path itself.
pub(super) fn with_folders(path: &str) -> impl Iterator<Item = &str> {
    let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
    folders.chain([path])
}

/// The last part of a path, as far as its first extension.
pub(super) fn stem(path: &str) -> &str {
    let name = paths::name(path);
    let first_extension = name.match_indices('.').find(|(at, _)| *at > 0);
    first_extension.map_or(name, |(at, _)| &name[..at])
}

/// Whether `written` stands for the path `known`. Code names a module without its extension.
pub(super) fn names_it(written: &str, known: &str) -> bool {
    let without_extension = known.rsplit_once('.').map_or(known, |(rest, _)| rest);
    // `a.md` is not `a.md.template`.
    written == known || (written == without_extension && !is_source_or_document(written))
}

pub(super) fn is_source_or_document(path: &str) -> bool {
    paths::extension(path) == "md" || Language::from_path(path).is_some()
}

/// [`names_it`], from any of the folders above `known`.
pub(super) fn names_end_of(written: &str, known: &str) -> bool {
    let ends = known.match_indices('/').map(|(at, _)| &known[at + 1..]);
    ends.chain([known]).any(|end| names_it(written, end))
}
