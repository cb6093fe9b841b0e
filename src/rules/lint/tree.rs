//! What the project holds, for judging whether a path or a script that is named still exists.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::inventory::{Item, Origin};
use super::mentions::Mention;
use crate::base::{dirs, files, paths, walk};
use crate::project::Project;
use crate::project::kind;
use crate::project::programs::TaskRunner;
use crate::project::scripts::{self, ScriptFile};

/// Bounds a walk, which a link may lead into a huge folder.
const WALK_LIMIT: usize = 100_000;

pub(crate) struct Tree<'a> {
    project: &'a Project,
    files: Vec<String>,
}

impl<'a> Tree<'a> {
    pub(crate) fn of(project: &'a Project) -> Result<Self> {
        let mut files = project.files()?;
        files.retain(|name| project.path(name).symlink_metadata().is_ok());
        Ok(Self { project, files })
    }

    pub(crate) fn files(&self) -> &[String] {
        &self.files
    }

    /// The name and text of each of the project's own files whose last part is one of `names`.
    pub(crate) fn manifests<'b>(
        &'b self,
        names: &'b [&str],
    ) -> impl Iterator<Item = (&'b str, Option<String>)> {
        let found = self
            .files
            .iter()
            .filter(|file| names.contains(&paths::name(file)) && !kind::is_foreign(file));
        found.map(|file| {
            (
                file.as_str(),
                files::read_text(&self.project.path(file)).ok().flatten(),
            )
        })
    }

    /// Whether what `item` mentions is surely not there.
    pub(crate) fn lacks(&self, mention: &Mention, item: &Item) -> bool {
        // The user's own files speak of every project, and a skill's may be about any.
        let about_project = item.origin != Origin::User;
        match mention {
            Mention::Script { runner, name } => about_project && !self.defines(*runner, name, item),
            Mention::Path { path, certain } => match path.strip_prefix("~/") {
                Some(rest) => {
                    item.origin != Origin::Project
                        && dirs::home().is_some_and(|home| !home.join(rest).exists())
                }
                None if path.starts_with('/') => {
                    Path::new(path).starts_with(&self.project.root) && !Path::new(path).exists()
                }
                None => about_project && self.lacks_relative(path, *certain, item),
            },
        }
    }

    /// The folders from which `item` may give a path: the project's root, and its own.
    fn bases(&self, item: &Item) -> [PathBuf; 2] {
        [self.project.root.clone(), item.path.with_file_name("")]
    }

    /// Where a path that `item` mentions would be.
    pub(crate) fn places(&self, mention: &Mention, item: &Item) -> Vec<PathBuf> {
        mention.path().map_or(Vec::new(), |path| {
            self.bases(item)
                .map(|base| paths::normalize(&base.join(path)))
                .into()
        })
    }

    fn lacks_relative(&self, path: &str, certain: bool, item: &Item) -> bool {
        let bases = self.bases(item);
        let bare = path.trim_start_matches("./").trim_end_matches('/');
        let first = bare.split('/').next().unwrap_or(bare);
        // Skills, subagents and commands are often shared between projects, and full of examples.
        let anchored = || bare != first && bases.iter().any(|base| base.join(first).is_dir());
        if first == ".." || bases.iter().any(|base| base.join(bare).exists()) {
            return first == ".."
                && self
                    .project
                    .relative(&paths::normalize(&bases[1].join(bare)))
                    .is_some()
                && !bases[1].join(bare).exists();
        }
        let generic =
            !item.is_instructions && item.origin == Origin::Project && !bare.contains('/');
        if generic || !(certain || anchored()) {
            return false;
        }
        // It may be given from some package's folder, or as an import, with no ending.
        let wanted = format!("/{bare}");
        !self.files.iter().any(|file| {
            let file = format!("/{file}/");
            file.match_indices(&wanted).any(|(at, _)| {
                file[at + wanted.len()..].starts_with(if certain {
                    &['/'][..]
                } else {
                    &['/', '.']
                })
            })
        })
    }

    /// True also where it cannot be told, as with a manifest that is unreadable or pulls in others.
    fn defines(&self, runner: TaskRunner, name: &str, item: &Item) -> bool {
        let names: Vec<&str> = scripts::file_names(runner).collect();
        let mut manifests = self.manifests(&names).peekable();
        if manifests.peek().is_none() {
            return !item.is_instructions && item.origin == Origin::Project;
        }
        manifests.any(
            |(path, text)| match text.map(|text| ScriptFile::parse(path, &text)) {
                Some(Ok(file)) => file.is_open_ended || file.get(name).is_some(),
                _ => true,
            },
        )
    }

    /// Those of `wanted` that git ignores, as files or as folders.
    pub(crate) fn ignored(
        &self,
        wanted: impl Iterator<Item = PathBuf>,
    ) -> Result<HashSet<PathBuf>> {
        let Some(git) = self.project.git() else {
            return Ok(HashSet::new());
        };
        let inside = |path: &Path| {
            // git refuses a path that leads through a link or into a submodule.
            let through = |folder: &Path| {
                folder != self.project.root && (folder.is_symlink() || folder.join(".git").exists())
            };
            let mut folders = path
                .ancestors()
                .take_while(|folder| folder.starts_with(&self.project.root));
            self.project
                .relative(path)
                .filter(|name| !name.is_empty() && !folders.any(through))
        };
        let pairs: Vec<(String, PathBuf)> = wanted
            .filter_map(|path| Some((inside(&path)?, path)))
            .collect();
        let asked: Vec<String> = pairs
            .iter()
            .flat_map(|(name, _)| [name.clone(), format!("{name}/")])
            .collect();
        let ignored = if asked.is_empty() {
            HashSet::new()
        } else {
            git.ignored(&asked)?
        };
        let is_ignored =
            |name: &String| ignored.contains(name) || ignored.contains(&format!("{name}/"));
        Ok(pairs
            .into_iter()
            .filter(|(name, _)| is_ignored(name))
            .map(|(_, path)| path)
            .collect())
    }

    /// The one file that has the same name as `path`, if there is just one.
    pub(crate) fn moved_to(&self, path: &str) -> Option<&str> {
        let mut same = self
            .files
            .iter()
            .filter(|file| paths::name(file) == paths::name(path));
        same.next()
            .filter(|_| same.next().is_none())
            .map(String::as_str)
    }
}

/// The files below a folder, in order, by their paths from it. Links are followed, as the hosts do.
pub(crate) fn walk(folder: &Path) -> std::io::Result<Vec<String>> {
    let is_own = |entry: &walk::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        name != ".git" && !kind::is_foreign(&format!("{name}/"))
    };
    let mut found = Vec::new();
    for entry in walk::through_links(folder, WALK_LIMIT, is_own) {
        let entry = entry?;
        if entry.file_type().is_file() {
            found.extend(paths::relative(entry.path(), folder));
        }
    }
    found.sort();
    Ok(found)
}
