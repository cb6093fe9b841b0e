//! A test that came with a fix may go with it. The code that it runs is still there, so only the
//! history shows that the two belong together.

use std::collections::{BTreeSet, HashSet};

use super::change::{FileChange, ProjectView};
use super::committed;
use super::compare::{compare, reads};
use super::finding::{Certainty, Differences, Weakening};
use crate::git::{Commit, Git};
use crate::outcome::Broken;
use crate::project::kind;

const REVERTED: Certainty = Certainty::Unsure("the change that it came with is taken back");
/// Of the commits that touched a test file, the latest so many are looked at. People revert what is
/// recent, and each costs a start of git.
const MOST_COMMITS: usize = 10;
/// So many paths fit on a command line, on Windows too.
const MOST_FILES: usize = 100;

/// Lowers to a line on the receipt each likely loss that follows from reverting one commit of
/// `tip`, if `changes` take back all that this commit did to the code.
pub(super) fn excuse(
    git: &Git,
    tip: &str,
    changes: &[FileChange],
    project: &dyn ProjectView,
    found: &mut Differences,
) -> Result<(), Broken> {
    let likely = found.weakenings.iter();
    let likely = likely.filter(|it| it.certainty == Certainty::Likely);
    let test_files: BTreeSet<&str> = likely.map(|it| it.path.as_str()).collect();
    if test_files.is_empty() || !changes.iter().any(|it| is_source(&it.path)) {
        return Ok(());
    }
    let test_files: Vec<&str> = test_files.into_iter().take(MOST_FILES).collect();
    let mut by_reverts = Vec::new();
    for commit in git.last_commits_to(tip, &test_files, MOST_COMMITS)? {
        project.check_time()?;
        let Some(revert) = revert_made(git, &commit, changes)? else {
            continue;
        };
        by_reverts.extend(compare(&revert, project)?.weakenings);
    }
    let explained: HashSet<_> = by_reverts.iter().map(Weakening::identity).collect();
    for loss in &mut found.weakenings {
        if loss.certainty == Certainty::Likely && explained.contains(&loss.identity()) {
            loss.certainty = REVERTED;
        }
    }
    Ok(())
}

/// What reverting the commit changes, if `changes` have done just that to its code.
fn revert_made(
    git: &Git,
    commit: &Commit,
    changes: &[FileChange],
) -> Result<Option<Vec<FileChange>>, Broken> {
    let Some(parent) = &commit.parent else {
        return Ok(None);
    };
    let change_to = |name: &str| changes.iter().find(|it| it.path == name);
    let names = git.changed(Some(parent), &commit.id)?;
    let mut sources = names.iter().filter(|name| is_source(name)).peekable();
    if sources.peek().is_none() || !sources.all(|name| change_to(name).is_some()) {
        return Ok(None);
    }
    let revert = committed::changes(git, &commit.id, parent)?;
    let mut steps = revert.iter().filter(|it| is_source(&it.path));
    let is_made = steps.all(|step| change_to(&step.path).is_some_and(|it| includes(it, step)));
    Ok(is_made.then_some(revert))
}

/// Whether a change drops and brings the very lines that `step` does. Other parts of the file may
/// have moved on in between.
fn includes(change: &FileChange, step: &FileChange) -> bool {
    if change.before == step.before && change.after == step.after {
        return true;
    }
    let wanted = Lines::of(step);
    let made = Lines::of(change);
    // A step that only moves lines about would be found in any change.
    let is_telling = !wanted.dropped.is_empty() || !wanted.brought.is_empty();
    is_telling && wanted.dropped.is_subset(&made.dropped) && wanted.brought.is_subset(&made.brought)
}

struct Lines<'c> {
    dropped: HashSet<&'c str>,
    brought: HashSet<&'c str>,
}

impl<'c> Lines<'c> {
    fn of(change: &'c FileChange) -> Self {
        let old: HashSet<&str> = change.old_text().lines().map(str::trim).collect();
        let new: HashSet<&str> = change.new_text().lines().map(str::trim).collect();
        Self {
            dropped: &old - &new,
            brought: &new - &old,
        }
    }
}

fn is_source(path: &str) -> bool {
    reads(path) && kind::is_code(path) && !kind::is_test_code(path)
}
