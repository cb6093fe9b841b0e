//! A work tree with ports of its own, and the user's commands that run in it: set-up, `verify`,
//! commit hooks and the app.

mod failure;
mod ports;
mod skeleton;

use std::net::{Ipv4Addr, TcpStream};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

pub(crate) use self::failure::{CommandFailure, FailureKind};
use self::ports::{PortBlock, Ports};
use super::Plan;
use super::git::{Repository, Workspace};
use super::task::Task;
use crate::agent::Cancel;
use crate::base::{env, paths};
use crate::check::gate::{self, Ending};
use crate::outcome::Broken;
use crate::policy::sections::loops::LoopSettings;
use crate::policy::words;
use crate::process::{Command, NotRun, Output, Running, Why, sweep};
use crate::project::environments::user_command;

/// How long the app has to come up. A first start may have to compile it.
const READY_WITHIN: Duration = Duration::from_secs(90);
/// How long one run of `ready` may take.
const ONE_TRY_WITHIN: Duration = Duration::from_secs(30);
/// With no `ready` command and nothing on its port, an app that lives this long is taken to be up.
const SETTLES_WITHIN: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(100);
/// How much of a command's output is kept. Far less is passed on.
const OUTPUT_BYTES: usize = 1 << 20;

/// What the slots of one command share.
pub(crate) struct SlotPool<'a> {
    pub repository: &'a Repository,
    pub settings: &'a LoopSettings,
    /// Ends every command in every slot.
    pub cancel: Cancel,
    ports: Ports,
}

impl<'a> SlotPool<'a> {
    pub(crate) fn new(repository: &'a Repository, settings: &'a LoopSettings) -> Self {
        Self {
            repository,
            settings,
            cancel: Cancel::default(),
            ports: Ports::new(&repository.project.root),
        }
    }

    /// A slot that is used for one task after another. It is empty until its tree is reset.
    pub(crate) fn lasting(&self, name: &str, commit: &str) -> Result<Slot<'_>, Broken> {
        self.slot(self.repository.work_trees.create(name, commit)?)
    }

    /// A fresh checkout, with no ignored file of anyone's. It is removed when it is dropped.
    pub(crate) fn fresh(&self, commit: &str) -> Result<Slot<'_>, Broken> {
        self.slot(self.repository.work_trees.scratch(commit)?)
    }

    fn slot(&self, tree: Workspace) -> Result<Slot<'_>, Broken> {
        Ok(Slot {
            name: paths::name(&paths::slashed(&tree.root)).to_owned(),
            tree,
            ports: self.ports.lend()?,
            pool: self,
        })
    }
}

pub(crate) struct Slot<'a> {
    pub name: String,
    pub tree: Workspace,
    ports: PortBlock<'a>,
    pool: &'a SlotPool<'a>,
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.sweep();
    }
}

impl Slot<'_> {
    pub(crate) fn port(&self) -> u16 {
        self.ports.first
    }

    /// The variables of everything that runs here.
    pub(crate) fn env(&self) -> Vec<(String, String)> {
        self.env_with_mark(self.mark())
    }

    /// [`Slot::env`] for the gate, whose steps are marked apart so that they can be ended alone.
    pub(crate) fn gate_env(&self) -> Vec<(String, String)> {
        self.env_with_mark(self.gate_mark())
    }

    fn env_with_mark(&self, mark: String) -> Vec<(String, String)> {
        vec![
            ("PORT".into(), self.port().to_string()),
            (env::HOOKD_RUN.into(), mark),
        ]
    }

    fn mark(&self) -> String {
        format!("{}/{}", self.pool.repository.mark, self.name)
    }

    pub(crate) fn gate_mark(&self) -> String {
        format!("{}/gate", self.mark())
    }

    /// Ends whatever was left running here, such as a server that an agent started.
    pub(crate) fn sweep(&self) {
        sweep::end_marked(&self.mark());
    }

    /// Runs `[loop] setup` on the files of `commit`, and gives its failure if it has one. In a
    /// project that a task is yet to lay out, it may fail.
    pub(crate) fn set_up(
        &self,
        plan: &Plan,
        commit: &str,
    ) -> Result<Option<CommandFailure>, Broken> {
        let Some(setup) = &self.pool.settings.setup else {
            return Ok(None);
        };
        let Err(failure) = self.succeeds(setup, self.pool.settings.timeout) else {
            return Ok(None);
        };
        let files = self.pool.repository.git().changed(None, commit)?;
        if failure.kind != FailureKind::Unfinished && skeleton::is_awaited(plan, setup, &files) {
            return Ok(None);
        }
        Ok(Some(failure))
    }

    /// Runs one of a task's `verify` commands. A runner that ran no test has not passed, whatever
    /// it exits with.
    pub(crate) fn verify(&self, task: &Task, command: &[String]) -> Result<(), CommandFailure> {
        let variables = [
            (env::HOOKD_TASK, task.id.as_str()),
            ("CI", "true"),
            // Python's bytecode goes by size and whole seconds, and would hide a quick second edit.
            ("PYTHONDONTWRITEBYTECODE", "1"),
        ];
        let line = words::join(command);
        let output = self
            .run(command, &variables, self.pool.settings.timeout)
            .map_err(|not_run| CommandFailure::not_run(&line, &not_run))?;
        let no_rewrite = gate::Rewrite::default();
        match gate::classify(output.code, &output.text(), &self.tree.root, &no_rewrite) {
            Ending::Green => Ok(()),
            Ending::NoTests => {
                let headline = format!("`{line}` ran no tests");
                Err(CommandFailure::new(FailureKind::Failed, &headline, ""))
            }
            Ending::Environment(_) => Err(CommandFailure {
                kind: FailureKind::Environment,
                ..CommandFailure::exited(&line, &output)
            }),
            _ => Err(CommandFailure::exited(&line, &output)),
        }
    }

    /// Runs all of a task's commands. One that fails is run again, as a step of the gate is. Gives
    /// the failures that did not come twice.
    pub(crate) fn verify_all(&self, task: &Task) -> Result<Vec<CommandFailure>, CommandFailure> {
        let mut flakes = Vec::new();
        for command in &task.verify {
            let Err(mut failure) = self.verify(task, command) else {
                continue;
            };
            if failure.has_exited() {
                self.verify(task, command)?;
                flakes.push(failure);
                continue;
            }
            if failure.kind == FailureKind::NotStarted && task.may_provide(command) {
                failure.kind = FailureKind::Failed;
            }
            return Err(failure);
        }
        Ok(flakes)
    }

    /// Runs one of the repository's hooks as `git commit` would, on what is staged here.
    pub(crate) fn run_hook(&self, hook: &Path, file: Option<&Path>) -> Result<(), CommandFailure> {
        // git hands an alias to its own shell, with the arguments as data. That is how it starts a
        // hook on any system, and `git hook run` needs git 2.36.
        const THROUGH_GIT: [&str; 4] = ["git", "-c", "alias.run-hook=!GIT_EDITOR=:", "run-hook"];
        // Hooks expect one commit at a time: lint-staged uses the stash, which work trees share.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _alone = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        let mut command = Vec::from(THROUGH_GIT.map(String::from));
        command.push(paths::slashed(hook));
        command.extend(file.map(paths::slashed));
        let index = paths::slashed(&self.tree.git_dir.join("index"));
        let name = paths::name(&paths::slashed(hook)).to_owned();
        match self.run(
            &command,
            &[("GIT_INDEX_FILE", &index)],
            self.pool.settings.timeout,
        ) {
            Ok(output) if output.code == 0 => Ok(()),
            Ok(output) => Err(CommandFailure::exited(&name, &output)),
            Err(not_run) => Err(CommandFailure::not_run(&name, &not_run)),
        }
    }

    /// Starts `[loop] serve` and waits until the app is up. It ends when the result is dropped.
    pub(crate) fn serve(&self, serve: &[String]) -> Result<Running, CommandFailure> {
        let line = words::join(serve);
        let mut app = (self.command(serve).and_then(Command::spawn))
            .map_err(|not_run| CommandFailure::not_run(&line, &not_run))?;
        let started = Instant::now();
        let mut launcher_has_exited = false;
        loop {
            if launcher_has_exited {
                std::thread::sleep(POLL);
            } else {
                match app.wait(POLL) {
                    None => {}
                    // A launcher may exit 0 and leave the app behind.
                    Some(Ok(output)) if output.code == 0 => launcher_has_exited = true,
                    Some(Ok(output)) => return Err(CommandFailure::exited(&line, &output)),
                    Some(Err(not_run)) => return Err(CommandFailure::not_run(&line, &not_run)),
                }
            }
            let Err(not_yet) = self.check_ready(started.elapsed()) else {
                return Ok(app);
            };
            if not_yet.kind == FailureKind::NotStarted {
                return Err(not_yet);
            }
            if started.elapsed() > READY_WITHIN || self.pool.cancel.is_cancelled() {
                let ended = CommandFailure::not_run(&line, &app.end(Why::TimedOut(READY_WITHIN)));
                let text = format!("the app never became ready: {not_yet}\n{ended}");
                return Err(CommandFailure { text, ..ended });
            }
        }
    }

    fn check_ready(&self, waited: Duration) -> Result<(), CommandFailure> {
        if let Some(ready) = &self.pool.settings.ready {
            return self.succeeds(ready, ONE_TRY_WITHIN);
        }
        if waited > SETTLES_WITHIN {
            return Ok(());
        }
        match TcpStream::connect((Ipv4Addr::LOCALHOST, self.port())) {
            Ok(_) => Ok(()),
            Err(error) => Err(CommandFailure::new(
                FailureKind::Failed,
                &error.to_string(),
                "",
            )),
        }
    }

    fn command(&self, words: &[String]) -> Result<Command, NotRun> {
        let port = self.port().to_string();
        let words: Vec<_> = words
            .iter()
            .map(|word| word.replace("{port}", &port))
            .collect();
        let mut command = user_command(&words, &self.tree.root, &self.tree.root)?;
        for (name, value) in self.env() {
            command = command.env(name, value);
        }
        Ok(command.with_keys().limit(OUTPUT_BYTES))
    }

    fn succeeds(&self, words: &[String], limit: Duration) -> Result<(), CommandFailure> {
        match self.run(words, &[], limit) {
            Ok(output) if output.code == 0 => Ok(()),
            Ok(output) => Err(CommandFailure::exited(&words::join(words), &output)),
            Err(not_run) => Err(CommandFailure::not_run(&words::join(words), &not_run)),
        }
    }

    fn run(
        &self,
        words: &[String],
        variables: &[(&str, &str)],
        limit: Duration,
    ) -> Result<Output, NotRun> {
        let started = Instant::now();
        let mut command = self.command(words)?;
        for (name, value) in variables {
            command = command.env(name, value);
        }
        let mut running = command.spawn()?;
        loop {
            if let Some(ending) = running.wait(POLL) {
                return ending;
            }
            if started.elapsed() > limit
                || running.silent_for() > self.pool.settings.stall
                || self.pool.cancel.is_cancelled()
            {
                return Err(running.end(Why::TimedOut(started.elapsed())));
            }
        }
    }
}
