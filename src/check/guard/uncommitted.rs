//! What a work tree holds and no commit does.

use std::collections::HashSet;

use crate::base::{files, paths};
use crate::check::has_conflict_markers;
use crate::git::{self, AlsoListed, FileState, Git, StatusEntry};
use crate::outcome::Broken;
use crate::project::Project;

/// The tree that git notes as what it wrote for a merge, conflict markers included.
const AS_MERGED: &str = "AUTO_MERGE";

pub(crate) struct Entry {
    /// An ignored folder or a nested repository ends with a slash.
    pub path: String,
    pub state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    /// With content in the index or the work tree that no commit has. A deletion has none.
    Changed {
        unstaged: bool,
    },
    /// Changed by hand in a merge that is not yet committed.
    Resolved,
    /// Changed, though `skip-worktree` or `assume-unchanged` hides that from git.
    Hidden,
    Untracked,
    Ignored,
}

impl State {
    /// Whether a hard reset would take it.
    pub(crate) fn is_change(self) -> bool {
        matches!(self, Self::Changed { .. } | Self::Resolved)
    }
}

pub(super) fn list(tree: &Project, git: &Git) -> Result<Vec<Entry>, Broken> {
    let listed = git.status_with(AlsoListed::UntrackedAndIgnored)?.entries;
    let has_conflicts = listed.iter().any(|it| it.state == FileState::Conflicted);
    let changed_since_merge = if has_conflicts || tree.is_merging() {
        changed_since_merge(git)?
    } else {
        None
    };
    let mut entries = Vec::new();
    for entry in listed {
        let is_by_hand = changed_since_merge
            .as_ref()
            .map(|names| names.contains(&entry.path));
        if let Some(state) = state(tree, git, &entry, is_by_hand)? {
            let path = entry.path;
            entries.push(Entry { path, state });
        }
    }
    Ok(entries)
}

/// `is_by_hand` is `None` where there is no merge to compare with.
fn state(
    tree: &Project,
    git: &Git,
    entry: &StatusEntry,
    is_by_hand: Option<bool>,
) -> Result<Option<State>, Broken> {
    let has_content = |letter: char| !matches!(letter, '.' | 'D');
    Ok(match entry.state {
        FileState::Untracked => Some(State::Untracked),
        FileState::Ignored => Some(State::Ignored),
        // What a merge wrote can be had again from its commits.
        _ if is_by_hand == Some(false) => None,
        FileState::Conflicted => {
            is_resolution(tree, git, &entry.path, is_by_hand)?.then_some(State::Resolved)
        }
        FileState::Changed { staged, .. } if has_content(staged) && is_by_hand.is_some() => {
            Some(State::Resolved)
        }
        FileState::Changed { staged, unstaged } if has_content(staged) || has_content(unstaged) => {
            Some(State::Changed {
                unstaged: has_content(unstaged),
            })
        }
        FileState::Changed { .. } => None,
    })
}

/// `None` where git is too old to note what it wrote.
fn changed_since_merge(git: &Git) -> Result<Option<HashSet<String>>, Broken> {
    let noted = git.text(["rev-parse", "--revs-only", AS_MERGED])?;
    if noted.is_empty() {
        return Ok(None);
    }
    let changed = git.run(["diff", "--name-only", "--no-renames", "-z", &noted, "--"])?;
    Ok(Some(git::names(&changed).into_iter().collect()))
}

/// Whether a conflicted file holds more than git's markers or one of the two sides.
fn is_resolution(
    tree: &Project,
    git: &Git,
    name: &str,
    is_by_hand: Option<bool>,
) -> Result<bool, Broken> {
    if !tree.has_file(name) {
        return Ok(false);
    }
    if is_by_hand.is_none() {
        let text = files::read_text(&tree.path(name))?;
        if text.is_some_and(|text| has_conflict_markers(name, &text)) {
            return Ok(false);
        }
    }
    let listing = git.command(["--literal-pathspecs", "ls-files", "--unmerged", "--"]);
    let sides = git.finish(listing.arg(paths::from_slashed(name)))?;
    Ok(!String::from_utf8_lossy(&sides).contains(&blob_id(git, name)?))
}

/// The id that a file would get if it were staged.
pub(super) fn blob_id(git: &Git, name: &str) -> Result<String, Broken> {
    let command = git.command(["hash-object", "--"]);
    let printed = git.finish(command.arg(paths::from_slashed(name)))?;
    Ok(String::from_utf8_lossy(&printed).trim().to_owned())
}
