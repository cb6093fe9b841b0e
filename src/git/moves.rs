//! How `HEAD` got where it is, and what else git holds that could reach the work tree.
//!
//! All of this asks git and reads none of its files, which differ with the format of its refs.

use serde::{Deserialize, Serialize};

use super::{Git, unreadable};
use crate::base::paths;
use crate::outcome::Broken;

/// A longer way than this is taken as one move of an unknown kind.
const MOST_MOVES: &str = "-n300";
/// Each stash costs a few runs of git when one is popped, so only the newest are looked into.
const MOST_STASHES: &str = "-n10";

/// What [`commits`] reads.
const COMMIT_FORMAT: &str = "--format=%H %at %ct %P";

/// An entry in the reflog of `HEAD`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct HeadMove {
    pub to: String,
    /// `HEAD@{SECONDS}`
    pub at: String,
    /// Such as `commit (amend): Add a test` or `checkout: moving from a to b`.
    pub reason: String,
}

/// A commit that is no merge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Commit {
    pub id: String,
    pub parent: Option<String>,
    /// When it was first written, in seconds since the epoch. A rebase keeps this time.
    pub authored: u64,
    pub committed: u64,
}

impl Git {
    /// The latest moves of `HEAD`, the newest first. `HEAD` must name a commit.
    pub(crate) fn head_moves(&self) -> Result<Vec<HeadMove>, Broken> {
        let log = self.log(&[
            "-g",
            "--date=unix",
            "--format=%H %gd %gs",
            MOST_MOVES,
            "HEAD",
        ])?;
        log.lines()
            .map(|line| {
                let (to, rest) = line.split_once(' ')?;
                let (at, reason) = rest.split_once(' ').unwrap_or((rest, ""));
                Some(HeadMove {
                    to: to.to_owned(),
                    at: at.to_owned(),
                    reason: reason.trim_end().to_owned(),
                })
            })
            .collect::<Option<_>>()
            .ok_or_else(|| unreadable("log"))
    }

    /// The commits of the newest stashes. They outlast a pop.
    pub(crate) fn stashes(&self) -> Result<Vec<String>, Broken> {
        let log = self.text([
            "stash",
            "list",
            "--no-show-signature",
            "--format=%H",
            MOST_STASHES,
        ])?;
        Ok(log.lines().map(str::to_owned).collect())
    }

    /// The commits that `revisions` select and that were committed since a time, the oldest first.
    pub(crate) fn commits_since(
        &self,
        seconds: u64,
        revisions: &[&str],
    ) -> Result<Vec<Commit>, Broken> {
        let since = format!("--max-age={seconds}");
        let flags = ["--no-merges", "--reverse", COMMIT_FORMAT, &since];
        commits(&self.log(&[&flags, revisions].concat())?)
    }

    /// The latest commits before `tip`, or at it, that touched any of these files. None if `tip` names
    /// no commit yet.
    pub(crate) fn last_commits_to(
        &self,
        tip: &str,
        files: &[&str],
        most: usize,
    ) -> Result<Vec<Commit>, Broken> {
        let most = format!("-n{most}");
        let command = self
            .command(["--literal-pathspecs", "log", "--no-show-signature"])
            .args(["--no-merges", "--ignore-missing", COMMIT_FORMAT, &most])
            .args([tip, "--"])
            .args(files.iter().map(|name| paths::from_slashed(name)));
        commits(&String::from_utf8_lossy(&self.finish(command)?))
    }

    /// The last commit that two have in common, if they have one.
    pub(crate) fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>, Broken> {
        let output = self.expect(self.command(["merge-base", one, other]), &[0, 1])?;
        Ok((output.code == 0).then(|| output.stdout_text().trim().to_owned()))
    }

    fn log(&self, arguments: &[&str]) -> Result<String, Broken> {
        self.text([&["log", "--no-show-signature"], arguments, &["--"]].concat())
    }
}

fn commits(log: &str) -> Result<Vec<Commit>, Broken> {
    log.lines()
        .map(|line| {
            let mut fields = line.split_whitespace();
            Some(Commit {
                id: fields.next()?.to_owned(),
                // A line that does not parse is an error, below.
                authored: fields.next()?.parse().ok()?,
                committed: fields.next()?.parse().ok()?,
                parent: fields.next().map(str::to_owned),
            })
        })
        .collect::<Option<_>>()
        .ok_or_else(|| unreadable("log"))
}
