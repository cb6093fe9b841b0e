//! Turning a work tree's files into a git tree. Each file is looked at before git stores it, since
//! what is once in `.git/objects` stays there.

use std::fmt;
use std::path::Path;

use super::calls::Calls;
use crate::base::{paths, text};
use crate::outcome::Broken;

/// Above any source or asset. A larger file is data or a log, and would swell the repository.
const LARGEST_FILE: u64 = 256 << 20;

/// What becomes of a file that is new or changed.
pub(super) enum Choice {
    Take,
    /// It is nobody's work, and needs no mention.
    Ignore,
    LeaveOut(LeftOutReason),
}

#[derive(Clone, Debug)]
pub(crate) struct LeftOut {
    pub path: String,
    pub reason: LeftOutReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LeftOutReason {
    Credentials,
    Repository,
    TooLarge,
    NotAFile,
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = match self.reason {
            LeftOutReason::Credentials => "holds credentials",
            LeftOutReason::Repository => "is a repository of its own",
            LeftOutReason::TooLarge => &format!("is larger than {}", text::size(LARGEST_FILE)),
            LeftOutReason::NotAFile => "is a pipe or a device",
        };
        write!(f, "`{}` {reason}, and is left out", self.path)
    }
}

pub(crate) struct Capture {
    pub tree: String,
    pub left_out: Vec<LeftOut>,
}

struct Change {
    path: String,
    is_deleted: bool,
}

/// The tree of `base` with the changes in the files at `root`. No index of anyone's is touched.
///
/// `choose` gets each changed path. That of an untracked repository ends with a slash.
pub(super) fn capture(
    calls: &Calls,
    root: &Path,
    base: &str,
    choose: impl Fn(&str) -> Choice,
) -> Result<Capture, Broken> {
    let mut deleted = String::new();
    let mut written = String::new();
    let mut left_out = Vec::new();
    for change in changes(calls, base)? {
        let path = change.path.trim_end_matches('/').to_owned();
        let reason = match choose(&change.path) {
            Choice::Ignore => continue,
            Choice::LeaveOut(reason) => Some(reason),
            Choice::Take => unfit_for_git(&root.join(paths::from_slashed(&path))),
        };
        match reason {
            Some(reason) => left_out.push(LeftOut { path, reason }),
            None if change.is_deleted => deleted.extend([&path, "\0"]),
            None => written.extend([&path, "\0"]),
        }
    }
    let folder = tempfile::tempdir()?;
    let calls = calls
        .clone()
        .with_env("GIT_INDEX_FILE", folder.path().join("index"));
    calls.run(&["read-tree", base])?;
    if !deleted.is_empty() {
        calls.run_with_input(
            &["update-index", "--force-remove", "-z", "--stdin"],
            &deleted,
        )?;
    }
    if !written.is_empty() {
        let update = [
            "update-index",
            "--add",
            "--remove",
            "--replace",
            "-z",
            "--stdin",
        ];
        calls.run_with_input(&update, &written)?;
    }
    let tree = calls.text(&["write-tree"])?;
    Ok(Capture { tree, left_out })
}

/// The files that may differ from `base`, and the new ones that are not ignored.
fn changes(calls: &Calls, base: &str) -> Result<Vec<Change>, Broken> {
    let mut changes = Vec::new();
    let tracked = calls.names(&["diff-index", "--name-status", "-z", base, "--"])?;
    for [status, path] in tracked.as_chunks().0 {
        changes.push(Change {
            path: path.clone(),
            is_deleted: status == "D",
        });
    }
    for path in calls.names(&["ls-files", "-z", "--others", "--exclude-standard"])? {
        changes.push(Change {
            path,
            is_deleted: false,
        });
    }
    Ok(changes)
}

fn unfit_for_git(path: &Path) -> Option<LeftOutReason> {
    // A file that is gone is a deletion. Of any other trouble git will tell.
    let metadata = path.symlink_metadata().ok()?;
    if metadata.is_dir() || metadata.is_symlink() {
        None
    } else if !metadata.is_file() {
        Some(LeftOutReason::NotAFile)
    } else if metadata.len() > LARGEST_FILE {
        Some(LeftOutReason::TooLarge)
    } else {
        None
    }
}
