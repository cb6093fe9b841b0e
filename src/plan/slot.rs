//! A work tree with ports of its own, and the user's commands that run in it: set-up, `verify`, and
//! the app.

use std::net::{Ipv4Addr, TcpListener};
use std::time::{Duration, Instant};

use super::git::{Repository, Workspace};
use crate::agent::Cancel;
use crate::base::{digest, env, paths, text};
use crate::check::gate::{self, Ending};
use crate::outcome::{Broken, BrokenKind};
use crate::policy::sections::loops::Settings;
use crate::policy::words;
use crate::process::{Command, NotRun, Output, Running, Why, sweep};
use crate::project::environments::user_command;
use crate::secret;

const PORTS_EACH: u16 = 10;
/// Below the range from which systems hand out ports by themselves.
const FIRST_PORT: u16 = 20_000;
const PORT_BLOCKS: u16 = 1000;
const READY_WITHIN: Duration = Duration::from_secs(90);
/// How much of a command's output is passed on.
const OUTPUT_CHARACTERS: usize = 4000;

pub(crate) struct Slot<'a> {
    pub name: String,
    pub tree: Workspace,
    pub port: u16,
    repository: &'a Repository,
    settings: &'a Settings,
    cancel: Cancel,
}

/// Why a command did not succeed, in words for an agent or a person.
#[derive(Clone, Debug)]
pub(crate) enum Trouble {
    /// It ran, and exited non-zero.
    Failed(String),
    /// It exited non-zero, and its output blames something other than the code, such as a missing
    /// package.
    Environment(String),
    /// It started, but hung or was killed.
    Unfinished(String),
    NotStarted(String),
}

impl Trouble {
    pub(crate) fn text(&self) -> &str {
        let (Self::Failed(text)
        | Self::Environment(text)
        | Self::Unfinished(text)
        | Self::NotStarted(text)) = self;
        text
    }

    fn of(command: &[String], ending: &Result<Output, NotRun>) -> Self {
        let command = words::join(command);
        let with = |headline: String, output: &str| {
            format!(
                "{headline}\n{}",
                text::cut_middle(
                    secret::redact(&text::plain(output)).trim(),
                    OUTPUT_CHARACTERS
                )
            )
            .trim_end()
            .to_owned()
        };
        match ending {
            Ok(output) => Self::Failed(with(
                format!("`{command}` exited {}", output.code),
                &output.text(),
            )),
            Err(
                not_run @ NotRun {
                    why: Why::Missing | Why::DidNotStart(_),
                    ..
                },
            ) => Self::NotStarted(not_run.to_string()),
            Err(not_run) => {
                let printed = format!(
                    "{}\n{}",
                    text::decode(&not_run.stdout),
                    text::decode(&not_run.stderr)
                );
                Self::Unfinished(with(
                    format!("`{command}` did not finish: {not_run}"),
                    &printed,
                ))
            }
        }
    }
}

/// The first port of each block that nothing listens on. Where the search starts depends on the
/// project, so that two loops seldom choose alike.
pub(crate) fn free_ports(repository: &Repository) -> impl Iterator<Item = u16> + use<> {
    let seed = digest::of(repository.project.root.as_os_str().as_encoded_bytes());
    let start = u16::from_str_radix(&seed[..3], 16).unwrap_or_default();
    let taken = |port| {
        TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .is_err_and(|error| error.kind() == std::io::ErrorKind::AddrInUse)
    };
    let blocks =
        (start..start + PORT_BLOCKS).map(|block| FIRST_PORT + block % PORT_BLOCKS * PORTS_EACH);
    blocks.filter(move |&first| !(first..first + PORTS_EACH).any(taken))
}

impl<'a> Slot<'a> {
    pub(crate) fn new(
        repository: &'a Repository,
        settings: &'a Settings,
        tree: Workspace,
        ports: &mut impl Iterator<Item = u16>,
        cancel: Cancel,
    ) -> Result<Self, Broken> {
        let port = ports.next().ok_or_else(|| {
            Broken::new(
                BrokenKind::Environment,
                "no ten ports in a row are free",
                "Stop some servers.",
            )
        })?;
        let name = paths::name(&paths::slashed(&tree.root)).to_owned();
        Ok(Self {
            name,
            tree,
            port,
            repository,
            settings,
            cancel,
        })
    }

    /// The variables of everything that runs here.
    pub(crate) fn env(&self) -> Vec<(String, String)> {
        vec![
            ("PORT".into(), self.port.to_string()),
            (env::HOOKD_RUN.into(), self.mark()),
        ]
    }

    fn mark(&self) -> String {
        format!("{}/{}", self.repository.mark, self.name)
    }

    /// Ends whatever was left running here, such as a server that an agent started.
    pub(crate) fn sweep(&self) {
        sweep::end_marked(&self.mark());
    }

    /// Runs `[loop] setup`. In a project that has no code yet it may fail: the first task makes
    /// what it installs.
    pub(crate) fn set_up(&self, commit: &str) -> Result<(), Trouble> {
        let Some(setup) = &self.settings.setup else {
            return Ok(());
        };
        let paperwork = |path: &String| {
            path.starts_with('.')
                || path.starts_with("LICENSE")
                || path.starts_with("plan/")
                || paths::extension(path) == "md"
        };
        let has_no_code = || {
            self.repository
                .git()
                .changed(None, commit)
                .is_ok_and(|files| files.iter().all(paperwork))
        };
        match self.succeeds(setup, self.settings.timeout) {
            Err(Trouble::Failed(_)) if has_no_code() => Ok(()),
            result => result,
        }
    }

    /// Runs one of a task's `verify` commands. A runner that ran no test has not passed, whatever
    /// it exits with.
    pub(crate) fn verify(&self, task: &str, command: &[String]) -> Result<(), Trouble> {
        // Python's bytecode goes by size and whole seconds, and would hide a quick second edit.
        let variables = [
            (env::HOOKD_TASK, task),
            ("CI", "true"),
            ("PYTHONDONTWRITEBYTECODE", "1"),
        ];
        let ending = self.run(command, &variables, self.settings.timeout);
        let Ok(output) = &ending else {
            return Err(Trouble::of(command, &ending));
        };
        match gate::classify(
            output.code,
            &output.text(),
            &self.tree.root,
            &gate::Rewrite::default(),
        ) {
            Ending::Green => Ok(()),
            Ending::NoTests => Err(Trouble::Failed(format!(
                "`{}` ran no tests",
                words::join(command)
            ))),
            Ending::Environment(_) => Err(Trouble::Environment(
                Trouble::of(command, &ending).text().to_owned(),
            )),
            _ => Err(Trouble::of(command, &ending)),
        }
    }

    /// Starts `[loop] serve` and waits for `ready`. The app ends when the result is dropped.
    pub(crate) fn serve(&self) -> Result<Option<Running>, Trouble> {
        let Some(serve) = &self.settings.serve else {
            return Ok(None);
        };
        let mut app = self
            .command(serve)
            .and_then(Command::spawn)
            .map_err(|not_run| Trouble::of(serve, &Err(not_run)))?;
        let started = Instant::now();
        let mut launched = false;
        loop {
            // A launcher may exit 0 and leave the app behind.
            match if launched {
                None
            } else {
                app.wait(Duration::ZERO)
            } {
                Some(Ok(output)) if output.code == 0 => launched = true,
                Some(ending) => return Err(Trouble::of(serve, &ending)),
                None => {}
            }
            let ready = match &self.settings.ready {
                Some(ready) => self.succeeds(ready, READY_WITHIN / 3),
                None => Ok(()),
            };
            match ready {
                Ok(()) => return Ok(Some(app)),
                Err(missing @ Trouble::NotStarted(_)) => return Err(missing),
                Err(not_yet) if started.elapsed() > READY_WITHIN || self.cancel.is_cancelled() => {
                    let ended = Trouble::of(serve, &Err(app.end(Why::TimedOut(READY_WITHIN))));
                    return Err(Trouble::Unfinished(format!(
                        "the app never became ready: {}\n{}",
                        not_yet.text(),
                        ended.text()
                    )));
                }
                Err(_) => std::thread::sleep(Duration::from_millis(200)),
            }
        }
    }

    fn command(&self, words: &[String]) -> Result<Command, NotRun> {
        let words: Vec<_> = words
            .iter()
            .map(|word| word.replace("{port}", &self.port.to_string()))
            .collect();
        let command = user_command(&words, &self.tree.root, &self.tree.root)?
            .with_keys()
            .limit(1 << 20);
        Ok(self
            .env()
            .into_iter()
            .fold(command, |command, (name, value)| command.env(name, value)))
    }

    fn succeeds(&self, words: &[String], limit: Duration) -> Result<(), Trouble> {
        match self.run(words, &[], limit) {
            Ok(output) if output.code == 0 => Ok(()),
            ending => Err(Trouble::of(words, &ending)),
        }
    }

    fn run(
        &self,
        words: &[String],
        variables: &[(&str, &str)],
        limit: Duration,
    ) -> Result<Output, NotRun> {
        let started = Instant::now();
        let command = variables
            .iter()
            .fold(self.command(words)?, |command, (name, value)| {
                command.env(name, value)
            });
        let mut running = command.spawn()?;
        loop {
            if let Some(ending) = running.wait(Duration::from_millis(100)) {
                return ending;
            }
            if started.elapsed() > limit
                || running.silent_for() > self.settings.stall
                || self.cancel.is_cancelled()
            {
                return Err(running.end(Why::TimedOut(started.elapsed())));
            }
        }
    }
}
