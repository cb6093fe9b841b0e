//! The person's repository, for the length of one command.

use std::path::{Path, PathBuf};

use super::branch::Branch;
use super::calls::Calls;
use super::capture::{Choice, LeftOut, LeftOutReason, capture};
use super::marks::Marks;
use super::work_trees::WorkTrees;
use super::workspace::Work;
use crate::base::digest;
use crate::git::Git;
use crate::outcome::{Broken, BrokenKind};
use crate::plan::credentials::{self, Origin};
use crate::plan::state_paths::StatePaths;
use crate::project::Project;

/// The major and minor version that brought `rev-parse --end-of-options`, the latest flag in use.
const OLDEST_GIT: [u32; 2] = [2, 30];
/// Where a task's unmerged work is kept, so that `git show hookd/<id>` finds it and `git gc` leaves
/// it.
const KEPT: &str = "refs/hookd";
const MARK_BYTES: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct Repository {
    pub project: Project,
    /// Marks every process that this command starts.
    pub mark: String,
    pub work_trees: WorkTrees,
    calls: Calls,
}

/// The person's files as they were at one moment, as a commit on no branch.
pub(crate) struct WorkingCopy {
    pub commit: String,
    pub left_out: Vec<LeftOut>,
}

impl Repository {
    pub(crate) fn open(project: &Project) -> Result<Self, Broken> {
        let Some(git) = project.git() else {
            let cause = format!("`{}` is not in a git repository", project.root.display());
            return Err(Broken::new(BrokenKind::Git, cause, "Run `git init`."));
        };
        require_version(&git.text(["version"])?)?;
        let mark = digest::random(MARK_BYTES)?;
        let calls = Calls::new(git, &mark);
        Ok(Self {
            project: project.clone(),
            mark,
            work_trees: WorkTrees::new(project, StatePaths::new(project)?, calls.clone()),
            calls,
        })
    }

    /// For reading.
    pub(crate) fn git(&self) -> &Git {
        &self.calls.git
    }

    pub(crate) fn branch(&self, name: &str) -> Branch {
        Branch::new(name, self.calls.clone())
    }

    /// The name of the branch that is checked out. `None` if there is none, or it has no commit.
    pub(crate) fn current_branch(&self) -> Result<Option<String>, Broken> {
        if self.git().resolve("HEAD")?.is_none() {
            return Ok(None);
        }
        let head = self
            .calls
            .text(&["rev-parse", "--symbolic-full-name", "HEAD"])?;
        Ok(head.strip_prefix("refs/heads/").map(String::from))
    }

    pub(crate) fn marks_in(&self, revisions: &str) -> Result<Marks, Broken> {
        Marks::read(&self.calls, revisions)
    }

    /// `HEAD`, or before the first commit an empty one on no branch.
    pub(crate) fn head_or_empty(&self) -> Result<String, Broken> {
        match self.git().resolve("HEAD")? {
            Some(head) => Ok(head),
            None => self.empty_commit(),
        }
    }

    pub(crate) fn empty_commit(&self) -> Result<String, Broken> {
        self.scratch_commit(&self.calls.text(&["mktree"])?, None)
    }

    /// Changes to the files named in `ignored` are not the person's, and are passed over.
    pub(crate) fn working_copy(&self, ignored: &[&str]) -> Result<WorkingCopy, Broken> {
        let root = &self.project.root;
        let head = self.head_or_empty()?;
        let captured = capture(&self.calls, root, &head, |path| {
            if ignored.contains(&path) {
                Choice::Ignore
            } else if path.ends_with('/') {
                Choice::LeaveOut(LeftOutReason::Repository)
            } else if credentials::in_file(root, path, Origin::Local) {
                Choice::LeaveOut(LeftOutReason::Credentials)
            } else {
                Choice::Take
            }
        })?;
        Ok(WorkingCopy {
            commit: self.scratch_commit(&captured.tree, Some(&head))?,
            left_out: captured.left_out,
        })
    }

    fn scratch_commit(&self, tree: &str, parent: Option<&str>) -> Result<String, Broken> {
        let calls = (self.calls.clone())
            .with_setting("user.name=hookd")
            .with_setting("user.email=hookd@localhost");
        let mut command = calls.command(&["commit-tree", tree, "-m", "Scratch copy"]);
        if let Some(parent) = parent {
            command = command.args(["-p", parent]);
        }
        calls.finish(command)
    }

    pub(crate) fn require_identity(&self) -> Result<(), Broken> {
        for identity in ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"] {
            if self.calls.run(&["var", identity]).is_err() {
                return Err(Broken::new(
                    BrokenKind::Git,
                    "git does not know who is committing",
                    "Set `user.name` and `user.email` with `git config`.",
                ));
            }
        }
        Ok(())
    }

    /// Keeps a task's unmerged work, as a commit on no branch.
    pub(crate) fn keep(
        &self,
        task: &str,
        tree: &str,
        base: &str,
        message: &str,
    ) -> Result<Work, Broken> {
        let command = self.calls.command(&["commit-tree", tree, "-p", base]);
        let commit = self.calls.finish(command.stdin(message))?;
        self.calls
            .run(&["update-ref", &format!("{KEPT}/{task}"), &commit])?;
        let base = base.to_owned();
        Ok(Work { commit, base })
    }

    /// Drops the kept work of the tasks that are merged.
    pub(crate) fn forget(&self, is_merged: impl Fn(&str) -> bool) -> Result<(), Broken> {
        let kept = self
            .calls
            .text(&["for-each-ref", "--format=%(refname:lstrip=2)", KEPT])?;
        let merged = kept.lines().filter(|id| is_merged(id));
        let orders: Vec<_> = merged.map(|id| format!("delete {KEPT}/{id}\n")).collect();
        self.calls
            .run_with_input(&["update-ref", "--stdin"], &orders.concat())
    }

    /// A commit that is fit for the branch and not yet on it: signed, if the person's are.
    pub(crate) fn commit(&self, tree: &str, parent: &str, message: &str) -> Result<String, Broken> {
        let setting = ["config", "--type=bool", "--default=false", "commit.gpgSign"];
        let command = self
            .calls
            .command(&["commit-tree", tree, "-p", parent])
            .stdin(message);
        if self.calls.text(&setting)? != "true" {
            return self.calls.finish(command);
        }
        self.calls
            .finish(command.arg("-S"))
            .map_err(|failure| Broken {
                remedy:
                    "Make `git commit -S` work with nobody at hand, as by unlocking the key in \
                     its agent, or unset `commit.gpgSign`."
                        .into(),
                ..failure.context("git cannot sign a commit")
            })
    }

    /// The same for any two pieces of work that leave the same files with the same content.
    pub(crate) fn digest(&self, work: &Work) -> Result<String, Broken> {
        let mut parts = Vec::new();
        for (path, change) in self.git().differences(Some(&work.base), &work.commit)? {
            parts.push(path);
            parts.push(format!("{:?}", change.new));
        }
        Ok(digest::of_all(parts))
    }

    /// The repository's hook of this name, if git would run one.
    ///
    /// The person's own copy comes first, since no task can have changed it, and since hook
    /// managers keep theirs in an ignored folder. Failing that, a set-up may have installed one in
    /// `work_tree`.
    pub(crate) fn hook(&self, name: &str, work_tree: &Path) -> Result<Option<PathBuf>, Broken> {
        let folder = self.calls.text(&["rev-parse", "--git-path", "hooks"])?;
        let places = [&self.project.root, work_tree].map(|root| root.join(&folder).join(name));
        Ok(places.into_iter().find(|hook| is_executable(hook)))
    }
}

/// As git has it: what cannot be looked at is no hook.
fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return which::which(path).is_ok();
    #[cfg(windows)]
    path.is_file()
}

/// A version that cannot be read is some newer git's.
fn require_version(printed: &str) -> Result<(), Broken> {
    let version = printed.trim_start_matches("git version ");
    let numbers: Vec<u32> = version
        .split('.')
        .map_while(|part| part.parse().ok())
        .collect();
    if numbers.is_empty() || numbers[..] >= OLDEST_GIT[..] {
        return Ok(());
    }
    let [major, minor] = OLDEST_GIT;
    let cause = format!("git version {version} is too old for plans, reviews and loops");
    let remedy = format!("Upgrade git to {major}.{minor} or later.");
    Err(Broken::new(BrokenKind::Git, cause, remedy))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_as_numbers() {
        for (version, is_enough) in [
            ("2.25.1", false),
            ("2.9.5", false),
            ("2.30.0", true),
            ("2.39.5 (Apple Git-154)", true),
            ("2.47.1.windows.2", true),
            ("3.0", true),
        ] {
            let result = require_version(&format!("git version {version}"));
            assert_eq!(result.is_ok(), is_enough, "{version}");
        }
    }
}
