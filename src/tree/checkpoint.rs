//! What a work tree held at one time: a commit, and the files that differed from it.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::content::{BlobId, Content, NotKept};
use super::copier::Copier;
use super::entry::{Standing, TreeEntry};
use super::git_notes::GitNotes;
use super::listing::{self, Coverage, Listed};
use crate::base::files::{self, Stamp};
use crate::base::{clock, paths};
use crate::git::{Git, HeadMove, ObjectChange};
use crate::outcome::Broken;
use crate::project::Project;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    /// The commit that has every file not in `files`.
    pub head: Option<String>,
    /// When the listing began, in milliseconds since the epoch.
    pub taken: u64,
    /// Whether every file was listed. If not, an untracked file is known only from its first edit.
    pub is_complete: bool,
    pub files: BTreeMap<String, TreeEntry>,
    pub git: GitNotes,
}

/// A checkpoint that was just taken, and what else was learnt on the way.
pub(crate) struct Scan {
    pub checkpoint: Checkpoint,
    /// What git said of each of the checkpoint's files.
    pub listed: BTreeMap<String, Listed>,
    /// How `HEAD` differs from the earlier checkpoint's.
    pub head_changes: BTreeMap<String, ObjectChange>,
    /// The moves that took it there, the oldest first. `None` if the reflog does not show them.
    pub moves: Option<Vec<HeadMove>>,
    /// The earlier checkpoint's commit no longer exists, so `head_changes` could not be had.
    pub lost_its_base: bool,
}

impl TreeEntry {
    pub(crate) fn absent(standing: Standing) -> Self {
        Self {
            content: Content::Absent,
            stamp: None,
            standing,
        }
    }

    /// Whether the file on the disk still is what this entry says. It is read only if its stamp
    /// cannot tell.
    pub(crate) fn is_current(&self, path: &Path) -> bool {
        let now = Stamp::of_entry(path);
        if self.stamp.is_some() {
            return self.stamp == now;
        }
        // What cannot be read is not known to be the same.
        match &self.content {
            Content::Absent => now.is_none() || path.is_dir(),
            Content::Copy { blob, mode } => {
                path.symlink_metadata()
                    .is_ok_and(|found| found.is_file() && files::mode(&found) == *mode)
                    && files::read(path).is_ok_and(|bytes| {
                        bytes.is_some_and(|bytes| BlobId::for_bytes(&bytes) == *blob)
                    })
            }
            Content::Link { target } => path
                .read_link()
                .is_ok_and(|now| paths::slashed(&now) == *target),
            Content::NotKept {
                reason: NotKept::Folder,
                ..
            } => path.is_dir(),
            Content::NotKept { stamp, .. } => now == Some(*stamp),
            Content::Committed(_) | Content::Credential { .. } => false,
        }
    }

    /// For something that is there, but whose changes are not followed.
    pub(super) fn unstamped(reason: NotKept, standing: Standing) -> Self {
        let stamp = Stamp::default();
        Self {
            content: Content::NotKept { reason, stamp },
            stamp: None,
            standing,
        }
    }
}

impl Checkpoint {
    /// Lists the work tree and copies what has changed since the `earlier` checkpoint.
    pub(crate) fn take(
        project: &Project,
        coverage: Coverage,
        earlier: Option<&Self>,
        copier: &mut Copier,
    ) -> Result<Scan, Broken> {
        let taken = clock::now();
        let earlier_notes = earlier.map(|earlier| &earlier.git);
        let mut listing = listing::list(project, coverage)?;
        let (git, moves) = GitNotes::renew(project, listing.head.as_deref(), earlier_notes)?;
        listing.add_unwatched(project, &git.unwatched);
        if let Some(earlier) = earlier.filter(|_| !listing.is_complete) {
            listing.add_known(&earlier.files);
        }

        let mut in_order: Vec<(&String, &Listed)> = listing.files.iter().collect();
        in_order.sort_by_key(|(_, listed)| listed.standing);
        let mut files = BTreeMap::new();
        for (name, listed) in in_order {
            let entry = if listed.is_folder {
                TreeEntry::unstamped(NotKept::Folder, listed.standing)
            } else {
                let known = earlier.and_then(|earlier| earlier.files.get(name));
                copier.entry(name, listed.standing, known)
            };
            if entry.content.exists() || listed.committed.is_some() {
                files.insert(name.clone(), entry);
            }
        }

        let head_changes = match (project.git(), earlier) {
            (Some(git), Some(earlier)) => {
                head_changes(&git, earlier.head.as_deref(), listing.head.as_deref())?
            }
            _ => Some(BTreeMap::new()),
        };
        Ok(Scan {
            checkpoint: Self {
                head: listing.head,
                taken,
                is_complete: listing.is_complete,
                files,
                git,
            },
            listed: listing.files,
            lost_its_base: head_changes.is_none(),
            head_changes: head_changes.unwrap_or_default(),
            moves,
        })
    }

    /// Whether a file lies in a folder that was only noted as a whole.
    pub(crate) fn leaves_out(&self, name: &str) -> bool {
        paths::upward(paths::folder(name))
            .filter_map(|folder| self.files.get(folder))
            .any(|entry| entry.content.why_not_kept() == Some(NotKept::Folder))
    }

    /// Whether a file with this stamp was as it is now when the checkpoint was taken.
    pub(crate) fn is_later_than(&self, stamp: Stamp) -> bool {
        stamp.is_before(self.taken)
    }
}

/// `None` if the commit `from` no longer exists.
fn head_changes(
    git: &Git,
    from: Option<&str>,
    to: Option<&str>,
) -> Result<Option<BTreeMap<String, ObjectChange>>, Broken> {
    let changes = match (from, to) {
        _ if from == to => Ok(BTreeMap::new()),
        (_, Some(to)) => git.differences(from, to),
        // A branch with no commit yet, as after `git switch --orphan`.
        (_, None) => git
            .differences(None, from.unwrap_or_default())
            .map(reversed),
    };
    match (changes, from) {
        (Err(_), Some(from)) if git.resolve(from)?.is_none() => Ok(None),
        (changes, _) => changes.map(Some),
    }
}

fn reversed(mut changes: BTreeMap<String, ObjectChange>) -> BTreeMap<String, ObjectChange> {
    for change in changes.values_mut() {
        std::mem::swap(&mut change.old, &mut change.new);
    }
    changes
}
