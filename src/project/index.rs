//! What one event has learnt of a project. Dozens of tools each ask whether they are used, and all of
//! them share one look at each file.
//!
//! Nothing is read until it is asked for, and nothing is read again: an index is for one event.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::ecosystem::Ecosystem;
use super::packages::Packages;
use super::scripts::{self, ScriptFile};
use super::{Project, document, manifest, search_path};
use crate::base::paths;
use crate::outcome::Broken;

const WORKFLOWS: &str = ".github/workflows";

pub(crate) struct Index {
    pub project: Project,
    files: OnceLock<Result<Vec<String>, Broken>>,
    described_folders: OnceLock<HashSet<String>>,
    remembered_path: OnceLock<Vec<PathBuf>>,
    present: Memo<String, bool>,
    documents: Memo<String, Option<Arc<Document>>>,
    script_files: Memo<String, Vec<Arc<Document>>>,
    manifests: Memo<(String, Ecosystem), Vec<Arc<Document>>>,
    packages: Memo<Ecosystem, Arc<Packages>>,
}

/// A manifest, a task file or a config.
pub(crate) struct Document {
    pub name: String,
    pub text: String,
    lower_case: String,
    scripts: OnceLock<Result<ScriptFile, Broken>>,
}

struct Memo<K, V>(Mutex<HashMap<K, V>>);

impl Index {
    pub(crate) fn new(project: &Project) -> Self {
        Self {
            project: project.clone(),
            files: OnceLock::new(),
            described_folders: OnceLock::new(),
            remembered_path: OnceLock::new(),
            present: Memo::new(),
            documents: Memo::new(),
            script_files: Memo::new(),
            manifests: Memo::new(),
            packages: Memo::new(),
        }
    }

    /// See [`Project::files`]. This starts git.
    pub(crate) fn files(&self) -> Result<&[String], Broken> {
        let files = self.files.get_or_init(|| self.project.files());
        files.as_deref().map_err(Clone::clone)
    }

    pub(crate) fn is_listed(&self, name: &str) -> Result<bool, Broken> {
        let found = self.files()?.binary_search_by(|it| it.as_str().cmp(name));
        Ok(found.is_ok())
    }

    /// The folders that have a manifest or a task file.
    pub(crate) fn described_folders(&self) -> Result<&HashSet<String>, Broken> {
        let files = self.files()?;
        Ok(self.described_folders.get_or_init(|| {
            let describing = files.iter().filter(|name| {
                scripts::is_script_file(name) || manifest::ecosystem(name).is_some()
            });
            describing
                .map(|name| manifest::package_folder(name).to_owned())
                .collect()
        }))
    }

    pub(crate) fn packages(&self, ecosystem: Ecosystem) -> Result<Arc<Packages>, Broken> {
        let files = self.files()?;
        Ok(self.packages.get(ecosystem, || {
            Arc::new(Packages::load(&self.project, files, ecosystem))
        }))
    }

    /// See [`search_path::remembered`].
    pub(crate) fn remembered_path(&self) -> &[PathBuf] {
        self.remembered_path
            .get_or_init(|| search_path::remembered(&self.project))
    }

    /// Whether a file, or a link to one, has this name.
    pub(crate) fn has_file(&self, name: &str) -> bool {
        self.present
            .get(name.to_owned(), || self.project.path(name).is_file())
    }

    /// `None` if there is no such file, or if it cannot be read at all: then the project's own tools
    /// cannot be started from it either.
    pub(crate) fn document(&self, name: &str) -> Option<Arc<Document>> {
        self.documents.get(name.to_owned(), || {
            let text = document::read(&self.project, name).ok()??;
            Some(Arc::new(Document {
                name: name.to_owned(),
                lower_case: text.to_lowercase(),
                text,
                scripts: OnceLock::new(),
            }))
        })
    }

    /// The nearest folder, from `folder` upward, that has a manifest of this ecosystem.
    pub(crate) fn package_above<'a>(
        &self,
        folder: &'a str,
        ecosystem: Ecosystem,
    ) -> Option<&'a str> {
        paths::upward(folder).find(|above| !self.manifests(above, ecosystem).is_empty())
    }

    pub(super) fn script_files(&self, folder: &str) -> Vec<Arc<Document>> {
        self.script_files.get(folder.to_owned(), || {
            self.all_of(&scripts::files_in(&self.project, folder))
        })
    }

    pub(crate) fn manifests(&self, folder: &str, ecosystem: Ecosystem) -> Vec<Arc<Document>> {
        self.manifests.get((folder.to_owned(), ecosystem), || {
            let place = self.project.path(folder);
            self.all_of(&manifest::names_in(&self.project, &place, ecosystem))
        })
    }

    pub(super) fn workflows(&self) -> Vec<Arc<Document>> {
        let found = manifest::listing(&self.project.path(WORKFLOWS));
        let names: Vec<String> = found.iter().map(|path| self.project.name(path)).collect();
        self.all_of(&names)
    }

    fn all_of(&self, names: &[String]) -> Vec<Arc<Document>> {
        let documents = names.iter().filter_map(|name| self.document(name));
        documents.collect()
    }
}

impl Document {
    /// Whether its text holds a name, in any letter case.
    pub(super) fn mentions(&self, name: &str) -> bool {
        self.lower_case.contains(&name.to_lowercase())
    }

    pub(super) fn scripts(&self) -> Result<&ScriptFile, &Broken> {
        self.scripts
            .get_or_init(|| ScriptFile::parse(&self.name, &self.text))
            .as_ref()
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    /// `work` must not ask this same memo.
    fn get(&self, key: K, work: impl FnOnce() -> V) -> V {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(key).or_insert_with(work).clone()
    }
}
