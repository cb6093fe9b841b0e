//! Following `HEAD` through a turn. What the agent commits stays its work; what a checkout, pull, merge or rebase
//! brings becomes part of the baseline. The reflog tells one from the other.

use super::baseline::{Baseline, Content};
use crate::git::{Git, Status};
use crate::outcome::Broken;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Move {
    Commit,
    Checkout,
    Reset,
    Brought,
}

impl Baseline {
    /// Moves the baseline to where `HEAD` is now, and says whether it moved.
    pub fn follow(&mut self, git: &Git, status: &Status) -> Result<bool, Broken> {
        if self.head == status.head {
            return Ok(false);
        }
        let is_dirty = |name: &str| status.entries.iter().any(|entry| entry.path == name);
        for (kind, to) in status.head.iter().map(|head| self.moves(git, head)).next().transpose()?.unwrap_or_default() {
            let changed = if kind == Move::Brought { Vec::new() } else { git.changed(self.head.as_deref(), &to)? };
            for name in changed {
                // A soft reset leaves the files as they were, so for them it is no more news than a commit.
                if kind == Move::Commit || (kind == Move::Reset && is_dirty(&name)) {
                    let old = self.head.clone().map_or(Content::Absent, Content::Commit);
                    self.files.entry(name).or_insert_with(|| old.into());
                } else if kind == Move::Checkout && !is_dirty(&name) {
                    self.files.remove(&name);
                }
            }
            self.head = Some(to);
        }
        self.head.clone_from(&status.head);
        Ok(true)
    }

    /// Each move from the baseline's commit to `head`, oldest first, with like moves in a row as one.
    fn moves(&self, git: &Git, head: &str) -> Result<Vec<(Move, String)>, Broken> {
        let log =
            git.text(["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "-n1000", "HEAD", "--"])?;
        let entries: Vec<_> = log.lines().filter_map(|line| line.split_once(' ')).collect();
        let start = match &self.head {
            Some(old) => entries.iter().position(|(commit, _)| commit == old),
            None => Some(entries.len()),
        };
        let mut moves: Vec<_> = match start.filter(|_| entries.first().is_some_and(|(commit, _)| *commit == head)) {
            Some(start) => {
                entries[..start].iter().map(|&(commit, reason)| (Move::of(reason), commit.to_owned())).collect()
            }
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
            Some("commit" | "commit (amend)" | "commit (initial)" | "revert" | "am") => Self::Commit,
            Some("checkout") => Self::Checkout,
            Some("reset") => Self::Reset,
            _ => Self::Brought,
        }
    }
}
