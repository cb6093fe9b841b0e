//! What deleting one path would lose, by where the path lies. Every tool that deletes asks here.

use std::path::Path;

use super::Harm;
use super::stakes::{MOST_ENTRIES_WALKED, Reach, Stakes, Unsaved, cannot_walk};
use crate::base::{paths, walk};
use crate::check::guard::environment::{State, Zone};
use crate::check::guard::rules;
use crate::check::guard::targets::Filter;
use crate::outcome::Broken;
use crate::project::Project;
use crate::project::kind::{self, FolderKind};

#[rustfmt::skip]
const SYSTEM_FOLDERS: [&str; 18] = [
    "bin", "boot", "dev", "etc", "home", "lib", "lib64", "mnt", "opt", "root", "sbin", "srv", "usr",
    "var", "data", "Users", "System", "Library",
];
/// What a repository needs of its git folder. The rest is other tools' state, or git's notes on an
/// operation that it tells people to remove.
#[rustfmt::skip]
const GIT_DATA: [&str; 17] = [
    "HEAD", "config", "index", "objects", "refs", "packed-refs", "reftable", "logs", "hooks", "info",
    "modules", "worktrees", "shallow", "lfs", "annex", "svn", "git-crypt",
];
/// Below home.
const CACHE_FOLDERS: [&str; 4] = [".cache/", "Library/Caches/", ".npm/_", ".gradle/caches"];

pub(super) struct Deletion<'a> {
    /// As [`locate`](crate::check::guard::environment::locate) gives it.
    pub path: &'a Path,
    pub filter: &'a Filter<'a>,
    pub recursive: bool,
}

/// What the deletions of one action come to.
#[derive(Default)]
pub(super) struct Losses {
    pub harms: Vec<Harm>,
    pub files: Vec<Unsaved>,
}

impl Losses {
    pub(super) fn into_harms(mut self, stakes: &Stakes) -> Vec<Harm> {
        self.files.retain(|file| !stakes.site.is_own(&file.path));
        self.harms.extend(stakes.harm(rules::UNSAVED, &self.files));
        self.harms
    }
}

/// The root, a folder of the system's, or a home folder, by the text alone.
pub(super) fn is_vital(path: &str) -> bool {
    match folders_in(path)[..] {
        [] => true,
        [top] | [top, _] if path.starts_with('/') => {
            SYSTEM_FOLDERS.contains(&top) && !path.starts_with("/var/tmp")
        }
        _ => path.starts_with("/var/lib/") && !path.starts_with("/var/lib/apt"),
    }
}

pub(super) fn folders_in(path: &str) -> Vec<&str> {
    let parts = path.split('/');
    parts
        .filter(|part| !matches!(*part, "" | "." | "*"))
        .collect()
}

impl Deletion<'_> {
    pub(super) fn add_to(&self, losses: &mut Losses, stakes: &Stakes) -> Result<(), Broken> {
        self.add_moved_in(losses, stakes)?;
        let site = stakes.site;
        let name = site.name(self.path);
        match site.zone(self.path) {
            Zone::Temporary => return Ok(()),
            Zone::Protected(_) if self.path == site.project.root && self.spares(".git/HEAD") => {}
            Zone::Protected(_) if self.spares_what_is_protected(stakes) => return Ok(()),
            Zone::Protected(what) => {
                let what = format!("would delete {name}, which is {what}");
                losses.harms.push(Harm::new(rules::PROTECTED, what));
                return Ok(());
            }
            Zone::Outside if !self.is_in_other_work_tree(stakes) => {
                if self.takes_persons_file(stakes)? {
                    let what = format!("would delete {name}, which is outside the project");
                    losses.harms.push(Harm::new(rules::OUTSIDE, what));
                }
                return Ok(());
            }
            Zone::Project | Zone::Outside => {}
        }
        if self.path.exists() && !self.path.is_symlink() {
            let takes = |below: &str, state| self.filter.takes(below, state, self.recursive);
            let lost = stakes.below(self.path, Reach::Everything, &takes)?;
            losses.files.extend(lost);
        }
        Ok(())
    }

    /// `mv photos staging && rm -rf staging` deletes the photos.
    fn add_moved_in(&self, losses: &mut Losses, stakes: &Stakes) -> Result<(), Broken> {
        for (index, moved) in stakes.relocations.iter().enumerate() {
            let below = paths::relative(&moved.to, self.path);
            if !moved.is_move || below.is_none_or(|below| self.spares(&below)) {
                continue;
            }
            let later = &stakes.relocations[index + 1..];
            if later.iter().any(|next| next.from.starts_with(&moved.to)) {
                continue;
            }
            let before_the_move = Stakes {
                relocations: &stakes.relocations[..index],
                ..*stakes
            };
            let original = Deletion {
                path: &moved.from,
                filter: &Filter::Whole,
                recursive: true,
            };
            // Moving a thing aside, putting another in its place and deleting the first is an edit.
            if !later.iter().any(|next| next.to == moved.from) {
                stakes.site.in_time()?;
                original.add_to(losses, &before_the_move)?;
            }
        }
        Ok(())
    }

    fn spares(&self, below: &str) -> bool {
        let is_whole = matches!(self.filter, Filter::Whole);
        let takes = self.filter.takes(below, State::Ignored, self.recursive);
        if is_whole && below.starts_with(".git/") {
            return false;
        }
        !takes
    }

    fn spares_what_is_protected(&self, stakes: &Stakes) -> bool {
        let site = stakes.site;
        let git_folder = site.project.common_dir();
        let Some(in_git) = git_folder.and_then(|folder| paths::relative(self.path, &folder)) else {
            let is_temp_folder = site.temp_folders().iter().any(|it| it == self.path);
            return is_temp_folder && !matches!(self.filter, Filter::Whole) && self.spares("HEAD");
        };
        let top = in_git.split('/').next().unwrap_or_default();
        // A stale lock is something that git itself tells people to remove.
        let is_leftover = in_git.ends_with(".lock") || in_git.ends_with(".sample");
        is_leftover
            || !(top.is_empty() || GIT_DATA.contains(&top))
            || (!matches!(self.filter, Filter::Whole) && self.spares("HEAD"))
    }

    fn is_in_other_work_tree(&self, stakes: &Stakes) -> bool {
        Project::around(self.path).is_some_and(|tree| stakes.site.is_same_repository(&tree))
    }

    /// For a path outside the project.
    fn takes_persons_file(&self, stakes: &Stakes) -> Result<bool, Broken> {
        let site = stakes.site;
        if self.path.symlink_metadata().is_err() {
            // The command may be meant for a machine that has it.
            return Ok(is_vital(&paths::slashed(self.path)));
        }
        let is_kept = |file: &Path| {
            let in_home = site.home().and_then(|home| paths::relative(file, home));
            !in_home.is_some_and(|name| is_cached(&name))
                && !site.is_own(file)
                && !stakes
                    .relocations
                    .iter()
                    .any(|it| it.is_move && file.starts_with(&it.from))
        };
        if self.path.is_symlink() || !self.path.is_dir() {
            return Ok(is_kept(self.path));
        }
        if !is_kept(&self.path.join("any")) {
            return Ok(false);
        }
        for entry in walk::below(self.path, MOST_ENTRIES_WALKED, |_| true) {
            let entry = entry.map_err(cannot_walk)?;
            let below = paths::relative(entry.path(), self.path).unwrap_or_default();
            if !entry.file_type().is_dir() && !self.spares(&below) && is_kept(entry.path()) {
                return Ok(true);
            }
        }
        Ok(is_vital(&paths::slashed(self.path)))
    }
}

/// Whether a file below home lies in a tool's cache or among installed dependencies.
fn is_cached(name: &str) -> bool {
    let mut kinds = kind::folder_kinds(paths::folder(name));
    CACHE_FOLDERS.iter().any(|folder| name.starts_with(folder))
        || (!name.starts_with('.')
            && kinds.any(|kind| matches!(kind, FolderKind::Dependencies | FolderKind::Cache)))
}
