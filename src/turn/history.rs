//! Following `HEAD` through a turn. What the agent commits stays its work; what a checkout, pull,
//! merge or rebase brings becomes part of the baseline. The reflog tells one from the other.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::baseline::{Baseline, Content, Kept};
use crate::base::files::Stamp;
use crate::git::{Git, Status};
use crate::outcome::Broken;
use crate::project::Project;

/// How far `HEAD` has been followed, and what the agent committed on the way.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Trail {
    /// The reflog's size at the baseline's commit. The commit alone is no landmark: `HEAD` can
    /// leave it and come back.
    read_to: u64,
    committed: BTreeSet<String>,
    /// The committed files that a checkout took away, with their baselines, by the commit that it
    /// left.
    left: BTreeMap<String, BTreeMap<String, Kept>>,
}

impl Trail {
    pub(crate) fn begin(project: &Project) -> Self {
        Self {
            read_to: reflog_size(project),
            ..Self::default()
        }
    }

    /// How many entries the reflog has gained, if git keeps it as a file.
    fn unread(&self, project: &Project) -> Option<usize> {
        let mut log = std::fs::File::open(reflog(project)?).ok()?;
        log.seek(SeekFrom::Start(self.read_to)).ok()?;
        Some(
            BufReader::new(log)
                .split(b'\n')
                .map_while(Result::ok)
                .count(),
        )
    }
}

fn reflog(project: &Project) -> Option<PathBuf> {
    Some(project.git_dir.as_ref()?.join("logs/HEAD"))
}

fn reflog_size(project: &Project) -> u64 {
    reflog(project)
        .and_then(|log| Stamp::of(&log))
        .map_or(0, |stamp| stamp.size)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Move {
    Commit,
    Checkout,
    Reset,
    Brought,
}

impl Baseline {
    /// Moves the baseline to where `HEAD` is now, and says whether it moved.
    pub(crate) fn follow(
        &mut self,
        project: &Project,
        git: &Git,
        status: &Status,
    ) -> Result<bool, Broken> {
        if self.head == status.head {
            return Ok(false);
        }
        let is_dirty = |name: &str| status.entries.iter().any(|entry| entry.path == name);
        let moves = status
            .head
            .as_ref()
            .map(|head| self.moves(project, git, head))
            .transpose()?;
        for (kind, to) in moves.unwrap_or_default() {
            let changed = if kind == Move::Brought {
                Vec::new()
            } else {
                git.changed(self.head.as_deref(), &to)?
            };
            for name in changed {
                // A soft reset leaves the files as they were, so for them it is no more news than a
                // commit.
                if kind == Move::Commit || (kind == Move::Reset && is_dirty(&name)) {
                    let old = self.head.clone().map_or(Content::Absent, Content::Commit);
                    self.trail
                        .committed
                        .extend((kind == Move::Commit).then(|| name.clone()));
                    self.files.entry(name).or_insert_with(|| old.into());
                } else if kind == Move::Checkout && !is_dirty(&name) {
                    let work = self
                        .files
                        .remove(&name)
                        .filter(|_| self.trail.committed.contains(&name));
                    if let Some((commit, kept)) = self.head.clone().zip(work) {
                        self.trail
                            .left
                            .entry(commit)
                            .or_default()
                            .insert(name, kept);
                    }
                }
            }
            self.take_back(git, kind, &to)?;
            self.head = Some(to);
        }
        self.head.clone_from(&status.head);
        self.trail.read_to = reflog_size(project);
        Ok(true)
    }

    /// Work that the agent left on a branch is its work again when a move to `to` brings it back.
    fn take_back(&mut self, git: &Git, kind: Move, to: &str) -> Result<(), Broken> {
        for (commit, files) in std::mem::take(&mut self.trail.left) {
            let differing = git.changed(Some(&commit), to)?;
            let is_merged = kind == Move::Brought
                && git
                    .output(["merge-base", "--is-ancestor", &commit, to])?
                    .code
                    == 0;
            for (name, kept) in files {
                if !differing.contains(&name) {
                    self.files.insert(name, kept);
                } else if is_merged {
                    // The other side changed the file too, and that part is old.
                    self.files.insert(
                        name,
                        self.head
                            .clone()
                            .map_or(Content::Absent, Content::Commit)
                            .into(),
                    );
                } else {
                    self.trail
                        .left
                        .entry(commit.clone())
                        .or_default()
                        .insert(name, kept);
                }
            }
        }
        Ok(())
    }

    /// Each move from the baseline's commit to `head`, oldest first, with like moves in a row as
    /// one.
    fn moves(
        &self,
        project: &Project,
        git: &Git,
        head: &str,
    ) -> Result<Vec<(Move, String)>, Broken> {
        let log = git.text([
            "log",
            "--walk-reflogs",
            "--no-show-signature",
            "--format=%H %gs",
            "-n1000",
            "HEAD",
            "--",
        ])?;
        let entries: Vec<_> = log
            .lines()
            .filter_map(|line| line.split_once(' '))
            .collect();
        let start = match &self.head {
            Some(old) => {
                let is_old = |entry: &(&str, &str)| entry.0 == old;
                let marked = self
                    .trail
                    .unread(project)
                    .filter(|&unread| entries.get(unread).is_some_and(is_old));
                marked.or_else(|| entries.iter().position(is_old))
            }
            None => Some(entries.len()),
        };
        let mut moves: Vec<_> =
            match start.filter(|_| entries.first().is_some_and(|(commit, _)| *commit == head)) {
                Some(start) => entries[..start]
                    .iter()
                    .map(|&(commit, reason)| (Move::of(reason), commit.to_owned()))
                    .collect(),
                // With no reflog, checking too much is the safer mistake.
                None => vec![(Move::Commit, head.to_owned())],
            };
        moves.dedup_by_key(|(kind, _)| *kind);
        moves.reverse();
        Ok(moves)
    }
}

impl Move {
    fn of(reason: &str) -> Self {
        match reason.split(':').next() {
            Some("commit" | "commit (amend)" | "commit (initial)" | "revert" | "am") => {
                Self::Commit
            }
            Some("checkout") => Self::Checkout,
            Some("reset") => Self::Reset,
            _ => Self::Brought,
        }
    }
}
