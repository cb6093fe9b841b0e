//! The pure core: changed files in, weakenings out.

use std::cell::OnceCell;

use super::change::{FileChange, Tree};
use super::finding::Weakening;
use super::paths::Grammar;
use super::suite::subject::Removed;
use super::suite::{self, Revision};
use super::{config, suppression};
use crate::outcome::Broken;
use crate::project::kind;

#[derive(Debug, Default)]
pub(crate) struct Verdict {
    pub weakenings: Vec<Weakening>,
    /// Configs whose new text cannot be read, each with the reason. They were not compared.
    pub unreadable: Vec<(String, String)>,
}

/// Whether a file of this name can matter, as a test, a config, or the subject of a test.
pub(crate) fn reads(path: &str) -> bool {
    !kind::is_foreign(path)
        && (Grammar::from_path(path).is_some()
            || suppression::applies_to(path)
            || config::applies_to(path))
}

/// Whether a change could weaken anything. It parses nothing, so most edits end here.
pub(crate) fn may_weaken(change: &FileChange) -> bool {
    let before = change.before.as_deref().unwrap_or("");
    let after = change.after.as_deref().unwrap_or("");
    reads(&change.path)
        && change.before != change.after
        && (config::applies_to(&change.path)
            || suite::may_differ(&change.path, before, after)
            || suppression::may_differ(&change.path, before, after))
}

/// What `changes` weaken, taken together: one file's change can excuse another's.
pub(crate) fn judge(changes: &[FileChange], tree: Tree) -> Result<Verdict, Broken> {
    let changes: Vec<_> = changes
        .iter()
        .filter(|change| reads(&change.path))
        .collect();
    let suspects: Vec<_> = changes
        .iter()
        .copied()
        .filter(|change| may_weaken(change))
        .collect();
    let revisions: Vec<_> = suspects
        .iter()
        .filter_map(|change| {
            Revision::read(
                &change.path,
                change.before.as_deref(),
                change.after.as_deref(),
            )
        })
        .collect();
    let removed = OnceCell::new();
    let mut verdict = config::compare(&changes, tree.read)?;
    verdict
        .weakenings
        .extend(suite::compare::compare(&revisions, &|| {
            removed.get_or_init(|| Removed::by(changes.iter().copied()))
        }));
    suite::copies::excuse(&mut verdict.weakenings, &revisions, &changes, tree)?;
    verdict.weakenings.extend(
        suspects
            .iter()
            .flat_map(|change| suppression::added(change, &changes)),
    );
    verdict.weakenings.sort();
    verdict
        .weakenings
        .dedup_by(|one, other| one.is_same_as(other));
    Ok(verdict)
}
