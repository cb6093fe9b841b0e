//! How the work tree differs from an earlier state of it. Every check that needs a file's old text
//! gets it here.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, OnceLock};

use super::checkout::Replacements;
use super::content::Content;
use super::renames::{self, RenameIndex};
use super::store::Store;
use crate::base::{files, paths, text};
use crate::outcome::Broken;

/// Asking git for one file costs as much as asking for this many.
const FETCHED_TOGETHER: usize = 200;

pub(crate) struct Diff {
    store: Arc<Store>,
    /// What each file that differs held. All others are as they were.
    old: BTreeMap<String, Content>,
    renames: OnceLock<Result<RenameIndex, Broken>>,
}

/// A regular file as it was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct OldFile {
    /// Its name then.
    pub name: String,
    pub bytes: Arc<[u8]>,
}

impl OldFile {
    pub(crate) fn text(&self) -> String {
        text::decode(&self.bytes).into_owned()
    }
}

impl Diff {
    pub(crate) fn new(store: Arc<Store>, old: BTreeMap<String, Content>) -> Self {
        Self {
            store,
            old,
            renames: OnceLock::new(),
        }
    }

    /// What was under this very name, or `None` if no regular file was. An old text that was not
    /// saved, or whose copy is lost, is an error.
    pub(crate) fn old(&self, name: &str) -> Result<Option<OldFile>, Broken> {
        let bytes = match self.old.get(name) {
            Some(content) => {
                if content.is_committed() {
                    self.fetch_with_its_like(name)?;
                }
                self.store.load(name, content)?.bytes().cloned()
            }
            None => self.current(name)?.map(Arc::from),
        };
        let name = name.to_owned();
        Ok(bytes.map(|bytes| OldFile { name, bytes }))
    }

    /// Whether a changed file was as a commit has it, before the change.
    pub(crate) fn was_committed(&self, name: &str) -> bool {
        self.old.get(name).is_some_and(Content::is_committed)
    }

    /// [`Diff::old`], as text.
    pub(crate) fn old_text(&self, name: &str) -> Result<Option<String>, Broken> {
        Ok(self.old(name)?.map(|old| old.text()))
    }

    /// [`Diff::old`], but a file that was moved here has what it held under its former name.
    pub(crate) fn origin(&self, name: &str) -> Result<Option<OldFile>, Broken> {
        if let Some(old) = self.old(name)? {
            return Ok(Some(old));
        }
        let Some(bytes) = self.current(name)? else {
            return Ok(None);
        };
        let renames = self.renames.get_or_init(|| self.index_gone_files());
        match renames
            .as_ref()
            .map_err(Clone::clone)?
            .former_name(name, &bytes)
        {
            Some(former) => self.old(former),
            None => Ok(None),
        }
    }

    /// What takes these files back to how they were, in a [`Checkout`](super::Checkout).
    pub(crate) fn reverting<'a>(
        &self,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Result<Replacements, Broken> {
        let mut replacements = Replacements::new();
        for name in names {
            // No checkout holds a credential file.
            if !crate::secret::is_credential_path(name.as_ref()) {
                replacements.insert(name.to_owned(), self.old(name)?.map(|old| old.bytes));
            }
        }
        Ok(replacements)
    }

    fn current(&self, name: &str) -> Result<Option<Vec<u8>>, Broken> {
        let path = self.store.project().path(name);
        if !path.is_file() {
            return Ok(None);
        }
        Ok(files::read(&path)?)
    }

    /// Whoever wants one old file of a kind is about to want the next ones.
    fn fetch_with_its_like(&self, name: &str) -> Result<(), Broken> {
        let extension = paths::extension(name);
        let alike: Vec<(&str, &Content)> = self
            .old
            .iter()
            .filter(|(other, content)| {
                content.is_committed() && paths::extension(other) == extension
            })
            .map(|(other, content)| (other.as_str(), content))
            .collect();
        let batch = alike
            .chunks(FETCHED_TOGETHER)
            .find(|batch| batch.iter().any(|(other, _)| *other == name));
        self.store
            .preload(batch.unwrap_or_default().iter().copied())
    }

    /// A file keeps its extension through a move, or else its stem, as when `.js` becomes `.ts`.
    fn index_gone_files(&self) -> Result<RenameIndex, Broken> {
        let mut extensions = HashSet::new();
        let mut stems = HashSet::new();
        for (name, _) in self.old.iter().filter(|(_, content)| !content.exists()) {
            extensions.insert(paths::extension(name));
            stems.insert(stem(name));
        }
        let mut gone = Vec::new();
        for (name, content) in &self.old {
            let could_have_moved =
                extensions.contains(&paths::extension(name)) || stems.contains(stem(name));
            if could_have_moved && content.exists() && self.store.has(content) {
                gone.push((name.as_str(), content));
            }
        }
        self.store.preload(gone.iter().copied())?;
        let mut index = RenameIndex::default();
        for (name, content) in gone {
            let old = self.store.load(name, content)?;
            let Some(bytes) = old.bytes() else {
                continue;
            };
            // A stub may stand where the file was, for those who import it.
            let now = self.current(name)?;
            if now.is_none_or(|now| renames::is_stub_for(bytes, &now)) {
                index.add_gone(name, bytes);
            }
        }
        Ok(index)
    }
}

fn stem(name: &str) -> &str {
    let name = paths::name(name);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
