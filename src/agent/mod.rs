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
mod watch;

use std::fs::OpenOptions;
use std::io;
use std::time::{Duration, Instant};

pub(crate) use self::call::{Action, Call};
pub(crate) use self::claude::{action as claude_action, history as claude_history};
pub(crate) use self::ending::{AgentRun, Usage};
pub use self::ending::{Failure, Progress};
pub(crate) use self::job::{Access, Cancel, Limits};
pub use self::job::{Agent, Job};
pub(crate) use self::reply::last_json;
use self::watch::{Observed, Printed, Stream, Watch};
use crate::base::{env, files};
use crate::hosts::Host;
use crate::process::Command;
use crate::project::environments::user_command;
use crate::state;

/// When the settings that a killed hookd left behind are removed. No agent runs this long.
const PRIVATE_FOLDER_LIFETIME: Duration = Duration::from_hours(7 * 24);

/// Runs the job to its end, and calls `on_progress` when the agent starts and whenever it prints.
pub fn run(job: &Job, mut on_progress: impl FnMut(Progress)) -> AgentRun {
    let started = Instant::now();
    let mut seen = Observed::default();
    let answer = start_and_watch(job, &mut seen, &mut on_progress);
    AgentRun {
        answer,
        usage: seen.usage,
        calls: seen.calls,
        elapsed: started.elapsed(),
    }
}

fn start_and_watch(
    job: &Job,
    seen: &mut Observed,
    on_progress: &mut dyn FnMut(Progress),
) -> Result<String, Failure> {
    if job.cancel.is_cancelled() {
        return Err(Failure::Cancelled);
    }
    // Declared in this order so that the login goes back before its folder is removed.
    let private;
    let _login;
    let command;
    let stream: Box<dyn Stream>;
    match &job.agent {
        Agent::Claude => {
            private = private_folder()?;
            command = claude::command(job, private.path())?;
            stream = Box::new(claude::Events::new(job));
        }
        Agent::Codex => {
            private = private_folder()?;
            _login = codex::lend_login(private.path())?;
            command = codex::command(job, private.path())?;
            stream = Box::new(codex::Events::new(job.limits));
        }
        Agent::Command(words) => {
            command = user_command(words, &job.directory, &job.directory)?;
            stream = Box::new(Printed::default());
        }
    }
    let log = match &job.log {
        Some(path) => Some(files::open_private(path, OpenOptions::new().append(true))?),
        None => None,
    };
    let running = with_environment(command, job)
        .cwd(&job.directory)
        .stdin(job.prompt.as_bytes())
        .spawn()?;
    on_progress(Progress::Started { pid: running.id() });
    let watch = Watch {
        job,
        stream,
        seen,
        log,
        partial: Vec::new(),
    };
    watch.until_end(running, on_progress)
}

fn with_environment(mut command: Command, job: &Job) -> Command {
    // Left in place, these would tie the agent to the session that ran hookd, or switch hooks off.
    for facts in Host::all().map(Host::facts) {
        for name in facts.session_variables.iter().chain(facts.off_variables) {
            command = command.env_remove(name);
        }
    }
    command = command.env_remove(env::HOOKD_TASK);
    command = command.env(env::HOOKD_ROLE, &job.role);
    if let Some(task) = &job.task {
        command = command.env(env::HOOKD_TASK, task);
    }
    for (name, value) in &job.env {
        command = command.env(name, value);
    }
    command.with_keys()
}

/// A folder for the child's settings, which can hold keys. Codex refuses to set up its sandbox in
/// the temp folder.
fn private_folder() -> io::Result<tempfile::TempDir> {
    let parent = state::AGENTS.path()?;
    files::create_private_dir(&parent)?;
    files::expire(&parent, PRIVATE_FOLDER_LIFETIME);
    tempfile::tempdir_in(parent)
}
