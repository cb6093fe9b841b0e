//! Running a coding agent headless: a prompt in, and either its answer or the reason that there is
//! none.
//!
//! The child keeps the user's login and the project's own instructions. It gets none of the user's
//! global instructions, hooks, skills or servers, which would make one prompt mean different things
//! on two machines.

mod call;
mod claude;
mod codex;
mod ending;
mod job;
mod login_file;
mod reply;

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

pub(crate) use self::call::{Action, Call};
pub(crate) use self::claude::{
    action as claude_action, history as claude_history, home as claude_home,
};
pub(crate) use self::codex::home as codex_home;
pub use self::ending::Failure;
pub use self::ending::Progress;
pub(crate) use self::ending::{Run, Usage};
pub use self::job::Agent;
pub use self::job::Job;
pub(crate) use self::job::{Access, Cancel, Limits};
pub(crate) use self::reply::last_json;
use crate::base::{env, files, text};
use crate::process::{Command, Output, Running, Why};
use crate::project::environments::user_command;
use crate::state;

/// How often the limits are looked at.
const POLL: Duration = Duration::from_millis(50);
/// How much of a command's output can be its answer. The end is kept, since a verdict comes last.
const ANSWER_LIMIT: usize = 4 << 20;
/// What a client sets for its own children. Left in place, they would tie the agent to the session
/// that ran hookd.
const PARENT_SESSION: [&str; 9] = [
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SIMPLE",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PID",
    env::CLAUDE_PROJECT_DIR,
    "CODEX_THREAD_ID",
    env::HOOKD_TASK,
];

/// What one kind of agent prints.
trait Stream {
    /// Takes in one line of stdout.
    fn read(&mut self, line: &[u8], run: &mut Record);

    /// What the run came to, once the process has exited by itself.
    fn answer(&mut self, output: &Output) -> Result<String, Failure>;

    /// The limit that was passed, for a client that cannot enforce it itself.
    fn over_limit(&self) -> Option<Failure> {
        None
    }
}

/// What is known of a run so far. It outlives a failure.
#[derive(Default)]
struct Record {
    usage: Usage,
    calls: Vec<Call>,
}

/// Runs the job to its end, telling `on` when the agent starts and whenever it prints.
pub fn run(job: &Job, mut on: impl FnMut(Progress)) -> Run {
    let started = Instant::now();
    let mut record = Record::default();
    let answer = attempt(job, &mut record, &mut on);
    Run {
        answer,
        usage: record.usage,
        calls: record.calls,
        elapsed: started.elapsed(),
    }
}

fn attempt(
    job: &Job,
    record: &mut Record,
    on: &mut dyn FnMut(Progress),
) -> Result<String, Failure> {
    if job.cancel.is_cancelled() {
        return Err(Failure::Cancelled);
    }
    // Declared in this order so that the login goes back before its folder is removed.
    let private;
    let _login;
    let (command, stream): (Command, Box<dyn Stream>) = match &job.agent {
        Agent::Claude => {
            private = private_folder()?;
            (
                claude::command(job, private.path())?,
                Box::new(claude::Events::new(job.limits)),
            )
        }
        Agent::Codex => {
            private = private_folder()?;
            _login = codex::lend_login(private.path())?;
            (
                codex::command(job, private.path())?,
                Box::new(codex::Events::new(job.limits)),
            )
        }
        Agent::Command(words) => (
            user_command(words, &job.directory, &job.directory)?,
            Box::new(Printed::default()),
        ),
    };
    let mut command = PARENT_SESSION
        .into_iter()
        .fold(command, Command::env_remove)
        .env(env::HOOKD_ROLE, &job.role);
    if let Some(task) = &job.task {
        command = command.env(env::HOOKD_TASK, task);
    }
    for (name, value) in &job.env {
        command = command.env(name, value);
    }
    let log = job.log.as_deref().map(open_log).transpose()?;
    let running = command
        .cwd(&job.directory)
        .with_keys()
        .stdin(job.prompt.as_bytes())
        .spawn()?;
    on(Progress::Started { pid: running.id() });
    Watch {
        job,
        stream,
        record,
        log,
        partial: Vec::new(),
    }
    .until_end(running, on)
}

/// A folder for the child's settings, which can hold keys. Codex refuses to set up its sandbox in
/// the temp folder.
fn private_folder() -> io::Result<tempfile::TempDir> {
    let parent = state::AGENTS.path()?;
    files::create_private_dir(&parent)?;
    files::expire(&parent, Duration::from_hours(7 * 24));
    tempfile::tempdir_in(parent)
}

fn open_log(path: &Path) -> io::Result<File> {
    files::open_private(path, OpenOptions::new().append(true))
}

struct Watch<'a> {
    job: &'a Job,
    stream: Box<dyn Stream>,
    record: &'a mut Record,
    log: Option<File>,
    /// The start of a line whose end has not come yet.
    partial: Vec<u8>,
}

impl Watch<'_> {
    fn until_end(
        mut self,
        mut running: Running,
        on: &mut dyn FnMut(Progress),
    ) -> Result<String, Failure> {
        let started = Instant::now();
        let ended = loop {
            if let Some(ended) = running.wait(POLL) {
                break ended;
            }
            let fresh = running.take_stdout();
            if !fresh.is_empty() {
                self.take_in(&fresh);
                on(Progress::Active {
                    usage: self.record.usage,
                    calls: self.record.calls.len(),
                });
            }
            if let Some(failure) = self.reason_to_end(started.elapsed(), running.silent_for()) {
                let rest = running.end(Why::TimedOut(started.elapsed()));
                self.take_last(&rest.stdout, &rest.stderr);
                return Err(failure);
            }
        };
        match ended {
            Ok(output) => {
                self.take_last(&output.stdout, &output.stderr);
                self.stream.answer(&output)
            }
            Err(killed) => {
                self.take_last(&killed.stdout, &killed.stderr);
                Err(Failure::Crashed(killed.to_string()))
            }
        }
    }

    fn reason_to_end(&self, elapsed: Duration, silent: Duration) -> Option<Failure> {
        let limits = self.job.limits;
        match limits.silence {
            _ if self.job.cancel.is_cancelled() => Some(Failure::Cancelled),
            _ if elapsed >= limits.time => Some(Failure::TimedOut(limits.time)),
            Some(limit) if silent >= limit => Some(Failure::Stalled(limit)),
            _ => self.stream.over_limit(),
        }
    }

    fn take_in(&mut self, bytes: &[u8]) {
        self.write_log(bytes);
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.partial.extend_from_slice(piece);
            if piece.ends_with(b"\n") || self.partial.len() > 16 * ANSWER_LIMIT {
                self.stream
                    .read(&std::mem::take(&mut self.partial), self.record);
            }
        }
    }

    fn take_last(&mut self, stdout: &[u8], stderr: &[u8]) {
        self.take_in(stdout);
        self.stream
            .read(&std::mem::take(&mut self.partial), self.record);
        self.write_log(stderr);
    }

    /// The log is for a person to read later. A full disk ends the log, and not work that was paid
    /// for.
    fn write_log(&mut self, bytes: &[u8]) {
        self.log.take_if(|log| log.write_all(bytes).is_err());
    }
}

/// A user's command: all that it prints is its answer, if it exits 0.
#[derive(Default)]
struct Printed(Vec<u8>);

impl Stream for Printed {
    fn read(&mut self, line: &[u8], _run: &mut Record) {
        self.0.extend_from_slice(line);
        if self.0.len() > 2 * ANSWER_LIMIT {
            self.0.drain(..self.0.len() - ANSWER_LIMIT);
        }
    }

    fn answer(&mut self, output: &Output) -> Result<String, Failure> {
        match output.code {
            0 => Ok(text::decode(&self.0).into_owned()),
            _ => Err(Failure::exited(output, &text::decode(&self.0))),
        }
    }
}
