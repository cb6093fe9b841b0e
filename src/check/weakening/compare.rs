//! The pure core: changed files in, differences out.

use super::change::{FileChange, ProjectView};
use super::finding::Differences;
use super::read::{self, TestFile};
use super::{config, rigging, suite, suppression};
use crate::outcome::Broken;
use crate::project::kind;
use crate::project::language::Language;

/// Whether a file of this name can matter, as a test, a config, or the subject of a test.
pub(crate) fn reads(path: &str) -> bool {
    !kind::is_foreign(path) && (Language::from_path(path).is_some() || config::applies_to(path))
}

/// Whether a change could weaken anything. It parses nothing, so most edits end here.
pub(super) fn may_weaken(change: &FileChange) -> bool {
    reads(&change.path)
        && change.before != change.after
        && (config::applies_to(&change.path)
            || rigging::applies_to(&change.path)
            || read::may_differ(change)
            || suppression::may_differ(change))
}

/// What `changes` weaken, taken together: one file's change can excuse another's.
pub(super) fn compare(
    changes: &[FileChange],
    project: &dyn ProjectView,
) -> Result<Differences, Broken> {
    let changes: Vec<&FileChange> = changes.iter().filter(|it| reads(&it.path)).collect();
    let mut found = config::compare(&changes, project)?;
    let mut test_files = Vec::new();
    for &change in changes.iter().filter(|it| may_weaken(it)) {
        project.check_time()?;
        found
            .weakenings
            .extend(suppression::added(change, &changes));
        found.weakenings.extend(rigging::added(change, &changes));
        if read::may_differ(change) {
            match TestFile::read(change) {
                Ok(file) => test_files.extend(file),
                Err(gap) => found.gaps.push(gap),
            }
        }
    }
    found
        .gaps
        .extend(test_files.iter().filter_map(|file| file.gap.clone()));

    let tests = suite::compare(&test_files, &changes, project)?;
    found.weakenings.extend(tests.weakenings);
    found.expectations = tests.expectations;
    found.weakenings.sort();
    found
        .weakenings
        .dedup_by(|one, other| one.identity() == other.identity());
    Ok(found)
}
