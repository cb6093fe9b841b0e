//! git in one folder, for calls that are never cut short: a killed git leaves locks and
//! half-written files.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::base::{env, paths};
use crate::git::{Git, names};
use crate::outcome::Broken;
use crate::process::{Command, sweep};

/// Enough for checking out a very large repository.
const TIMEOUT: Duration = Duration::from_mins(20);
/// Nothing of git's may outlive a call, or resolve a conflict unseen.
const SETTINGS: [&str; 4] = [
    "gc.auto=0",
    "maintenance.auto=false",
    "core.fsmonitor=false",
    "rerere.enabled=false",
];

/// Taken to add, remove or list work trees: git dies if it finds one half made.
pub(super) fn lock_work_tree_list() -> MutexGuard<'static, ()> {
    static LIST: Mutex<()> = Mutex::new(());
    LIST.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Debug)]
pub(super) struct Calls {
    pub git: Git,
    settings: Vec<String>,
    env: Vec<(&'static str, OsString)>,
}

impl Calls {
    /// `mark` is that of the processes which this command of hookd's starts.
    pub(super) fn new(git: Git, mark: &str) -> Self {
        let mark = format!("{mark}{}", sweep::LET_FINISH);
        Self {
            git: git.with_timeout(TIMEOUT),
            settings: SETTINGS.map(String::from).into(),
            env: vec![(env::HOOKD_RUN, mark.into())],
        }
    }

    pub(super) fn in_folder(&self, folder: &Path) -> Self {
        Self {
            git: Git::new(folder).with_timeout(TIMEOUT),
            ..self.clone()
        }
    }

    pub(super) fn with_env(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.env.push((name, value.into()));
        self
    }

    pub(super) fn with_setting(mut self, setting: impl Into<String>) -> Self {
        self.settings.push(setting.into());
        self
    }

    pub(super) fn command(&self, args: &[&str]) -> Command {
        let settings = self.settings.iter().flat_map(|setting| ["-c", setting]);
        // A checkout in a partial clone needs its files, as one of the person's would.
        let mut command = self
            .git
            .command(settings)
            .args(args)
            .shielded()
            .env_remove("GIT_NO_LAZY_FETCH");
        for (name, value) in &self.env {
            command = command.env(name, value);
        }
        command
    }

    /// Runs a [`Calls::command`], and gives what it printed.
    pub(super) fn finish(&self, command: Command) -> Result<String, Broken> {
        let stdout = self.git.finish(command)?;
        Ok(String::from_utf8_lossy(&stdout).trim_end().to_owned())
    }

    pub(super) fn run(&self, args: &[&str]) -> Result<(), Broken> {
        self.text(args).map(drop)
    }

    pub(super) fn run_with_input(&self, args: &[&str], input: &str) -> Result<(), Broken> {
        let input = paths::name_to_bytes(input);
        self.finish(self.command(args).stdin(input)).map(drop)
    }

    pub(super) fn text(&self, args: &[&str]) -> Result<String, Broken> {
        self.finish(self.command(args))
    }

    pub(super) fn names(&self, args: &[&str]) -> Result<Vec<String>, Broken> {
        Ok(names(&self.git.finish(self.command(args))?))
    }

    /// Runs a command that takes paths, given exactly and in any number.
    pub(super) fn on_paths(&self, args: &[&str], paths: &[String]) -> Result<(), Broken> {
        if paths.is_empty() {
            return Ok(());
        }
        let command = self
            .command(args)
            .args(["--pathspec-from-file=-", "--pathspec-file-nul"])
            .env("GIT_LITERAL_PATHSPECS", "1")
            .stdin(paths::name_to_bytes(&paths.join("\0")));
        self.finish(command).map(drop)
    }
}
