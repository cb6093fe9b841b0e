//! Which files differ on the disk between one checkpoint and the next.

use std::collections::BTreeSet;

use super::checkpoint::{Checkpoint, Scan};
use super::content::{Content, NotKept};
use super::copier::Copier;
use super::entry::{Standing, TreeEntry};
use super::store::Store;
use crate::base::files::Stamp;
use crate::git::FileState;
use crate::outcome::Broken;
use crate::project::Project;

#[derive(Clone, Debug)]
pub(crate) struct FileChange {
    pub name: String,
    pub before: Content,
    pub after: Content,
    pub was: Standing,
    pub now: Standing,
}

impl FileChange {
    /// Whether what the file held before was in no commit.
    pub(crate) fn replaces_uncommitted(&self) -> bool {
        self.was != Standing::Committed && self.before.exists()
    }
}

impl Scan {
    /// A file that was only committed, staged or ignored since `earlier` has not changed.
    pub(crate) fn changes_since(
        &self,
        earlier: &Checkpoint,
        store: &Store,
        copier: &mut Copier,
    ) -> Result<Vec<FileChange>, Broken> {
        let mut names: BTreeSet<&String> = self.checkpoint.files.keys().collect();
        names.extend(earlier.files.keys());
        names.extend(self.head_changes.keys());
        let mut changes = Vec::new();
        let mut doubtful = Vec::new();
        for name in names {
            let old = earlier.files.get(name);
            if old.is_none() && was_overlooked(store.project(), earlier, name) {
                continue;
            }
            let before = match old {
                Some(old) => old.clone(),
                None => committed(self.committed_before(name)),
            };
            let after = self.entry_now(name, old, store.project(), copier);
            if before.content == after.content
                || is_untouched(store.project(), name, &before.content)
            {
                continue;
            }
            let change = FileChange {
                name: name.clone(),
                before: before.content,
                after: after.content,
                was: before.standing,
                now: after.standing,
            };
            if change.before.is_committed() && !self.surely_differs(name) {
                doubtful.push(change);
            } else {
                changes.push(change);
            }
        }
        let to_read = doubtful
            .iter()
            .filter(|change| change.after.exists() && !change.after.is_committed());
        store.preload(to_read.map(|change| (change.name.as_str(), &change.before)))?;
        for change in doubtful {
            if !store.are_alike(&change.name, &change.before, &change.after)? {
                changes.push(change);
            }
        }
        Ok(changes)
    }

    /// What the earlier checkpoint's commit has for a file that this scan came across.
    fn committed_before(&self, name: &str) -> Content {
        Content::in_commit(match self.head_changes.get(name) {
            Some(change) => change.old.clone(),
            None => self.listed.get(name).and_then(|it| it.committed.clone()),
        })
    }

    fn entry_now(
        &self,
        name: &str,
        old: Option<&TreeEntry>,
        project: &Project,
        copier: &mut Copier,
    ) -> TreeEntry {
        if let Some(entry) = self.checkpoint.files.get(name) {
            return entry.clone();
        }
        let Some(old) = old else {
            let change = self.head_changes.get(name);
            return committed(Content::in_commit(change.and_then(|it| it.new.clone())));
        };
        if old.content.why_not_kept() == Some(NotKept::Folder) && project.path(name).is_dir() {
            return old.clone();
        }
        // No longer listed: it is committed now, or gone, or ignored and not followed.
        let is_tracked = self.head_changes.contains_key(name) || old.standing != Standing::Ignored;
        let standing = if is_tracked {
            Standing::Committed
        } else {
            Standing::Ignored
        };
        copier.entry(name, standing, Some(old))
    }

    /// Whether git has itself compared the file with a commit that is still `HEAD`'s.
    fn surely_differs(&self, name: &str) -> bool {
        let state = self.listed.get(name).and_then(|listed| listed.state);
        let is_plain_edit = matches!(
            state,
            Some(
                FileState::Changed {
                    staged: '.',
                    unstaged: 'M'
                } | FileState::Changed {
                    staged: 'M',
                    unstaged: '.'
                }
            )
        );
        is_plain_edit && !self.head_changes.contains_key(name)
    }
}

fn committed(content: Content) -> TreeEntry {
    TreeEntry {
        content,
        stamp: None,
        standing: Standing::Committed,
    }
}

/// A file that was known by its stamp alone may since have been given a copy.
fn is_untouched(project: &Project, name: &str, before: &Content) -> bool {
    matches!(before, Content::NotKept { stamp, .. } if Stamp::of_entry(&project.path(name)) == Some(*stamp))
}

/// Whether a file was there all along, in a place that the earlier checkpoint did not list.
fn was_overlooked(project: &Project, earlier: &Checkpoint, name: &str) -> bool {
    let was_left_out = !earlier.is_complete || earlier.leaves_out(name);
    was_left_out
        && Stamp::of_entry(&project.path(name)).is_some_and(|stamp| earlier.is_later_than(stamp))
}

/// When a file that has changed since a checkpoint did so, by the clock that stamps files. `None`
/// if that cannot be told: a file keeps its old stamp when its folder is moved.
pub(crate) fn changed_at(project: &Project, since: &Checkpoint, name: &str) -> Option<u64> {
    // A file that is gone went no later than the last change to its folder.
    let stamp = project.path(name).ancestors().find_map(Stamp::of_entry)?;
    (!since.is_later_than(stamp)).then_some(stamp.changed)
}
