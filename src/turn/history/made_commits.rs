//! Which of the commits that `HEAD` has passed through were made just now, and which existed before.

use std::collections::BTreeMap;

use crate::base::files::Stamp;
use crate::git::{Commit, Git, HeadMove, ObjectChange};
use crate::outcome::Broken;
use crate::project::Project;

/// What the reflog says of one move of `HEAD`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum MoveKind {
    /// A commit of what was in the work tree.
    Commit,
    /// The same, at the end of a merge. Most of what it holds came from the other side.
    MergeCommit,
    /// To commits that are copies of others, and keep their authors' times.
    Rewrite,
    /// To commits that were there already, though perhaps not for long.
    Jump,
    /// By another program, such as Jujutsu, or with no reflog.
    Unknown,
}

pub(super) struct MadeCommits<'a> {
    pub git: &'a Git,
    pub project: &'a Project,
    /// A commit from before this time is old. In milliseconds since the epoch.
    pub since: u64,
}

impl MadeCommits<'_> {
    /// What the new commits did to each file, from the first of them to the last.
    pub(super) fn changes(
        &self,
        from: Option<&str>,
        to: &str,
        moves: Option<&[HeadMove]>,
    ) -> Result<BTreeMap<String, ObjectChange>, Broken> {
        let mut made: BTreeMap<String, ObjectChange> = BTreeMap::new();
        let mut at = from;
        for (kind, next) in route(to, moves) {
            if at != Some(next) {
                for (name, change) in self.made_by(kind, at, next)? {
                    let new = change.new.clone();
                    made.entry(name).or_insert(change).new = new;
                }
            }
            at = Some(next);
        }
        made.retain(|_, change| change.old != change.new);
        Ok(made)
    }

    fn made_by(
        &self,
        kind: MoveKind,
        from: Option<&str>,
        to: &str,
    ) -> Result<Vec<(String, ObjectChange)>, Broken> {
        if matches!(kind, MoveKind::Commit | MoveKind::MergeCommit) {
            let mut changes = self.git.differences(from, to)?;
            if kind == MoveKind::MergeCommit {
                let from_theirs = self.git.differences(Some(&format!("{to}^2")), to)?;
                changes.retain(|name, _| from_theirs.contains_key(name));
            }
            return Ok(changes.into_iter().collect());
        }
        let mut revisions = vec![to, "--not"];
        revisions.extend(from);
        // What a pull or a checkout finds on a remote is somebody else's, however recent.
        if kind != MoveKind::Unknown {
            revisions.push("--remotes");
        }
        let mut changes = Vec::new();
        for commit in self.git.commits_since(self.since / 1000, &revisions)? {
            if self.is_new(kind, &commit) {
                changes.extend(self.git.differences(commit.parent.as_deref(), &commit.id)?);
            }
        }
        Ok(changes)
    }

    fn is_new(&self, kind: MoveKind, commit: &Commit) -> bool {
        let second = self.since / 1000;
        // Jujutsu dates a commit from when its change was begun, which may be turns ago.
        let time = if kind == MoveKind::Unknown {
            commit.committed
        } else {
            commit.authored
        };
        if time != second || kind == MoveKind::Rewrite {
            return time > second;
        }
        // git counts whole seconds, but the commit's own file has a finer time.
        let (folder, file) = commit.id.split_at(2);
        let objects = self
            .project
            .common_dir()
            .unwrap_or_default()
            .join("objects");
        Stamp::of(&objects.join(folder).join(file)).is_some_and(|it| it.millis() >= self.since)
    }
}

/// Each stage on the way to `head`, with moves of one kind in a row as one.
fn route<'a>(head: &'a str, moves: Option<&'a [HeadMove]>) -> Vec<(MoveKind, &'a str)> {
    let mut route: Vec<(MoveKind, &str)> = Vec::new();
    for step in moves.unwrap_or_default() {
        let kind = MoveKind::from_reason(&step.reason);
        match route.last_mut() {
            Some(last) if last.0 == kind && kind != MoveKind::MergeCommit => last.1 = &step.to,
            _ => route.push((kind, &step.to)),
        }
    }
    if route.last().is_none_or(|(_, to)| *to != head) {
        route.push((MoveKind::Unknown, head));
    }
    route
}

impl MoveKind {
    fn from_reason(reason: &str) -> Self {
        let action = reason.split(':').next().unwrap_or_default();
        let is_rebase_stage = action.ends_with(')') && !action.starts_with("commit");
        match action.split(' ').next().unwrap_or_default() {
            "commit" if action == "commit (merge)" => Self::MergeCommit,
            "commit" | "revert" | "am" => Self::Commit,
            // This commit holds whatever was done to resolve a conflict.
            _ if action.ends_with("(continue)") => Self::Commit,
            _ if is_rebase_stage => Self::Rewrite,
            "rebase" | "cherry-pick" => Self::Rewrite,
            "checkout" | "reset" | "merge" | "pull" | "clone" | "initial" | "Branch" => Self::Jump,
            _ => Self::Unknown,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_gits_own_words_for_bringing_commits_are_believed() {
        for (reason, kind) in [
            ("commit (amend): Fix", MoveKind::Commit),
            ("commit (merge): Merge branch 'a'", MoveKind::MergeCommit),
            ("rebase (continue): Fix", MoveKind::Commit),
            ("pull --rebase origin main (pick): Fix", MoveKind::Rewrite),
            (
                "rebase (finish): returning to refs/heads/a",
                MoveKind::Rewrite,
            ),
            ("merge topic: Fast-forward", MoveKind::Jump),
            (
                "pull origin main: Merge made by the 'ort' strategy.",
                MoveKind::Jump,
            ),
            ("export from jj", MoveKind::Unknown),
            ("", MoveKind::Unknown),
        ] {
            assert_eq!(MoveKind::from_reason(reason), kind, "{reason}");
        }
    }
}
