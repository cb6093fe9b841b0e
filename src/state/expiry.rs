//! Removing from state what has outlived its lifetime.
//!
//! This only tidies up. Whatever cannot be listed or removed is left for the next time, so no error
//! here matters to a verdict.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::project_folder::Recorded;
use super::{ALL_PER_PROJECT, ALL_SHARED, LAST_EXPIRY, Lifetime, PROJECTS, WORK_TREES};
use crate::base::files;

/// How long the state of a work tree outlasts it. A disk may be unplugged for weeks.
const REMOVED_WORK_TREE_DAYS: u64 = 60;
/// The agent waits for this, so what is left then is for the next time.
const TIME_ALLOWED: Duration = Duration::from_millis(500);

/// Removes what has expired, in every work tree's state.
pub(crate) fn expire() {
    let deadline = Instant::now() + TIME_ALLOWED;
    for shared in ALL_SHARED {
        if let Ok(path) = shared.path() {
            apply(&path, shared.lifetime, deadline);
        }
    }
    let projects = PROJECTS.path().map(|folder| entries(&folder));
    for folder in projects.into_iter().flatten() {
        expire_project(&folder, deadline);
    }
    if Instant::now() < deadline {
        // Without the mark, the next prompt only looks again.
        let _ = LAST_EXPIRY
            .path()
            .and_then(|mark| files::write_private(&mark, ""));
    }
}

/// [`expire`], unless that was done within a day. A session can go on for weeks.
pub(crate) fn expire_daily() {
    let Ok(mark) = LAST_EXPIRY.path() else {
        return;
    };
    if !mark.exists() || is_older(&mark, 1) {
        expire();
    }
}

fn expire_project(folder: &Path, deadline: Instant) {
    if Instant::now() > deadline {
        return;
    }
    let is_abandoned = Recorded::load(folder).is_some_and(|recorded| recorded.work_tree_is_gone())
        && entries(folder)
            .iter()
            .all(|entry| is_older(entry, REMOVED_WORK_TREE_DAYS));
    if !is_abandoned {
        for item in ALL_PER_PROJECT {
            apply(&item.path_in(folder), item.lifetime, deadline);
        }
        return;
    }
    if let (Ok(work_trees), Some(name)) = (WORK_TREES.path(), folder.file_name()) {
        remove(&work_trees.join(name));
    }
    remove(folder);
}

fn apply(path: &Path, lifetime: Lifetime, deadline: Instant) {
    let (candidates, days) = match lifetime {
        Lifetime::UsersData | Lifetime::InUse => return,
        Lifetime::Cache { days } => (vec![path.to_owned()], days),
        Lifetime::Caches { days } => (entries(path), days),
    };
    for candidate in candidates {
        if Instant::now() < deadline && is_older(&candidate, days) {
            remove(&candidate);
        }
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let listed = std::fs::read_dir(folder).into_iter().flatten().flatten();
    listed.map(|entry| entry.path()).collect()
}

fn is_older(path: &Path, days: u64) -> bool {
    files::is_older(path, Duration::from_hours(days * 24))
}

fn remove(path: &Path) {
    // See the top of the file.
    let _ = files::remove_all(path);
}
