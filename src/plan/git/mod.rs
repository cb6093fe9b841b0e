//! What plans need of git: the branch that is built on, and work trees of hookd's own beside the
//! person's.

mod branch;
mod workspace;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

pub(crate) use self::branch::{Branch, Landing, Merged, commit_message};
pub(crate) use self::workspace::{Work, Workspace};
use crate::base::{digest, env};
use crate::git::{Git, names};
use crate::outcome::{Broken, BrokenKind};
use crate::process::{Command, sweep};
use crate::project::Project;

/// Enough for checking out a very large repository.
const TIMEOUT: Duration = Duration::from_mins(20);
/// Where a task's unmerged work is kept, so that `git show hookd/<id>` finds it and `git gc` leaves
/// it.
const KEPT: &str = "refs/hookd";
/// Nothing of git's may outlive a call, or resolve a conflict unseen.
const SETTINGS: [&str; 4] = [
    "gc.auto=0",
    "maintenance.auto=false",
    "core.fsmonitor=false",
    "rerere.enabled=false",
];

/// git in one folder, for calls that are never cut short: a killed git leaves locks and
/// half-written files.
#[derive(Clone, Debug)]
struct Calls {
    git: Git,
    settings: Vec<String>,
    env: Vec<(&'static str, OsString)>,
}

impl Calls {
    fn command(&self, args: &[&str]) -> Command {
        let settings = self.settings.iter().flat_map(|setting| ["-c", setting]);
        let command = self
            .git
            .command(settings.chain(args.iter().copied()))
            .shielded();
        self.env
            .iter()
            .fold(command, |command, (name, value)| command.env(name, value))
    }

    fn finish(&self, command: Command) -> Result<String, Broken> {
        Ok(String::from_utf8_lossy(&self.git.finish(command)?)
            .trim_end()
            .to_owned())
    }

    fn text(&self, args: &[&str]) -> Result<String, Broken> {
        self.finish(self.command(args))
    }

    fn names(&self, args: &[&str]) -> Result<Vec<String>, Broken> {
        Ok(names(&self.git.finish(self.command(args))?))
    }

    /// Runs a command that takes paths, given exactly and in any number.
    fn on_paths(&self, args: &[&str], paths: &[String]) -> Result<(), Broken> {
        if paths.is_empty() {
            return Ok(());
        }
        let command = self
            .command(args)
            .args(["--pathspec-from-file=-", "--pathspec-file-nul"]);
        self.finish(
            command
                .env("GIT_LITERAL_PATHSPECS", "1")
                .stdin(paths.join("\0")),
        )
        .map(drop)
    }
}

/// The person's repository, for the length of one command.
#[derive(Clone, Debug)]
pub(crate) struct Repository {
    pub project: Project,
    /// Marks every process that this command starts.
    pub mark: String,
    calls: Calls,
}

impl Repository {
    pub(crate) fn open(project: &Project) -> Result<Self, Broken> {
        let Some(git) = project.git() else {
            return Err(Broken::new(
                BrokenKind::Git,
                format!("`{}` is not in a git repository", project.root.display()),
                "Run `git init`.",
            ));
        };
        let mark = digest::random(8)?;
        let env = vec![(
            env::HOOKD_RUN,
            format!("{mark}{}", sweep::LET_FINISH).into(),
        )];
        let calls = Calls {
            git: git.with_timeout(TIMEOUT),
            settings: SETTINGS.map(String::from).into(),
            env,
        };
        Ok(Self {
            project: project.clone(),
            mark,
            calls,
        })
    }

    /// For reading.
    pub(crate) fn git(&self) -> &Git {
        &self.calls.git
    }

    /// `HEAD`, or before the first commit an empty one on no branch.
    pub(crate) fn head_or_empty(&self) -> Result<String, Broken> {
        match self.git().resolve("HEAD")? {
            Some(head) => Ok(head),
            None => self.scratch_commit(&self.calls.text(&["mktree"])?, None),
        }
    }

    /// The person's files as they are now, as a commit on no branch. Their index is not touched,
    /// and what hookd wrote in `plan/` is not their change.
    pub(crate) fn snapshot(&self) -> Result<String, Broken> {
        let head = self.head_or_empty()?;
        let folder = tempfile::tempdir()?;
        let index = folder.path().join("index");
        let with_index = |args: &[&str]| {
            self.calls
                .finish(self.calls.command(args).env("GIT_INDEX_FILE", &index))
        };
        with_index(&["read-tree", &head])?;
        let left_out: Vec<_> = self
            .nested()?
            .iter()
            .map(|folder| format!(":(exclude,literal){folder}"))
            .collect();
        with_index(
            &["add", "--all", "--", "."]
                .into_iter()
                .chain(left_out.iter().map(String::as_str))
                .collect::<Vec<_>>(),
        )?;
        with_index(&[&["reset", "--quiet", &head, "--"][..], &super::VIEWS].concat())?;
        self.scratch_commit(&with_index(&["write-tree"])?, Some(&head))
    }

    /// Untracked folders that are repositories of their own, whose files git will not take.
    pub(crate) fn nested(&self) -> Result<Vec<String>, Broken> {
        let untracked = self
            .calls
            .names(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        Ok(untracked
            .iter()
            .filter_map(|name| name.strip_suffix('/'))
            .map(str::to_owned)
            .collect())
    }

    fn scratch_commit(&self, tree: &str, parent: Option<&str>) -> Result<String, Broken> {
        let identity = ["-c", "user.name=hookd", "-c", "user.email=hookd@localhost"];
        let command =
            self.calls
                .command(&identity)
                .args(["commit-tree", tree, "-m", "Scratch copy"]);
        self.calls
            .finish(command.args(parent.into_iter().flat_map(|parent| ["-p", parent])))
    }

    /// Fails now, and not after the first task was paid for, if git would refuse to commit.
    pub(crate) fn require_identity(&self) -> Result<(), Broken> {
        let unknown = |_| {
            Broken::new(
                BrokenKind::Git,
                "git does not know who is committing",
                "Set `user.name` and `user.email` with `git config`.",
            )
        };
        self.calls
            .text(&["var", "GIT_COMMITTER_IDENT"])
            .map(drop)
            .map_err(unknown)
    }

    pub(crate) fn signs_commits(&self) -> Result<bool, Broken> {
        Ok(self
            .calls
            .text(&["config", "--type=bool", "--default=false", "commit.gpgSign"])?
            == "true")
    }

    /// A commit of `tree` on no branch.
    pub(crate) fn commit(
        &self,
        tree: &str,
        parent: &str,
        message: &str,
        signed: bool,
    ) -> Result<String, Broken> {
        let command = self
            .calls
            .command(&["commit-tree", tree, "-p", parent])
            .args(signed.then_some("-S"));
        self.calls.finish(command.stdin(message))
    }

    pub(crate) fn keep(&self, task: &str, commit: &str) -> Result<(), Broken> {
        self.calls
            .text(&["update-ref", &format!("{KEPT}/{task}"), commit])
            .map(drop)
    }

    /// Drops the kept work of the tasks for which `merged` holds.
    pub(crate) fn forget(&self, merged: impl Fn(&str) -> bool) -> Result<(), Broken> {
        let kept = self
            .calls
            .text(&["for-each-ref", "--format=%(refname:lstrip=2)", KEPT])?;
        let orders: Vec<_> = kept
            .lines()
            .filter(|id| merged(id))
            .map(|id| format!("delete {KEPT}/{id}\n"))
            .collect();
        self.calls
            .finish(
                self.calls
                    .command(&["update-ref", "--stdin"])
                    .stdin(orders.concat()),
            )
            .map(drop)
    }

    /// The folder of this project's work trees. It is apart from the rest of the state, which
    /// agents may not write.
    fn workspaces(&self) -> std::io::Result<PathBuf> {
        let state = crate::state::project_folder(&self.project.location())?;
        let folder = crate::state::WORK_TREES.path()?;
        Ok(crate::base::paths::real(
            &folder.join(state.file_name().unwrap_or_default()),
        ))
    }
}
