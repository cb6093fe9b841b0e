//! Every child process starts here, with a deadline, bounded output, and an end for its whole tree.
//!
//! "Did not run" is [`NotRun`], a type apart from an exit code. A timeout is recorded where it
//! happens and never read off the code: on Windows a process that was ended can report 0, or 1 like
//! a linter with findings.

mod capture;
mod ending;
mod find;
pub(crate) mod interrupt;
#[cfg(unix)]
mod orphans;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod platform;
mod running;
pub(crate) mod sweep;
mod trace;

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use self::capture::Capture;
pub use self::ending::Why;
pub(crate) use self::ending::{NotRun, Output};
pub use self::find::find;
pub(crate) use self::platform::end_detached;
pub(crate) use self::platform::finish_despite_signal;
pub use self::platform::has_ended;
pub(crate) use self::platform::{is_running, survive_file_size_limit};
pub(crate) use self::running::Running;
pub(crate) use self::trace::Trace;
use crate::base::env;
use crate::hosts::Host;

/// How much of each stream is kept unless [`Command::limit`] says otherwise.
const OUTPUT_LIMIT: usize = 64 << 20;

/// A program to start. No shell is involved, and stdin is closed unless it is given.
#[derive(Clone, Debug)]
#[must_use]
pub struct Command {
    program: PathBuf,
    args: Vec<OsString>,
    cwd: Option<PathBuf>,
    env: Vec<(OsString, Option<OsString>)>,
    stdin: Option<Vec<u8>>,
    limit: usize,
    keys: bool,
    on_interrupt: OnInterrupt,
    prints_files: bool,
}

/// What becomes of a child when hookd is interrupted or killed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum OnInterrupt {
    /// It is ended, however hookd ends.
    End,
    /// A signal is passed on to it. After a SIGKILL it soon ends by itself.
    PassOn,
    /// It finishes its work.
    Finish,
}

impl Command {
    /// A bare name is looked up on PATH.
    pub fn new(program: impl Into<PathBuf>) -> Self {
        let program = program.into();
        Self {
            program,
            args: Vec::new(),
            cwd: None,
            env: Vec::new(),
            stdin: None,
            limit: OUTPUT_LIMIT,
            keys: false,
            on_interrupt: OnInterrupt::End,
            prints_files: false,
        }
    }

    /// A command to run in `cwd`, whose program is looked up in `first`, on PATH, and then in `last`.
    /// The programs that it starts in turn find those folders too.
    pub(crate) fn looked_up(
        words: &[String],
        cwd: &Path,
        first: &[PathBuf],
        last: &[PathBuf],
    ) -> Result<Self, NotRun> {
        let (name, args) = words
            .split_first()
            .ok_or_else(|| NotRun::new("", Why::Missing))?;
        let program = find(name, first, cwd).or_else(|| find(name, last, cwd));
        let program = program.ok_or_else(|| NotRun::new(name, Why::Missing))?;
        Ok(Self::new(program)
            .args(args)
            .cwd(cwd)
            .path_around(first, last))
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.args.push(arg.as_ref().to_owned());
        self
    }

    pub fn args<T: AsRef<OsStr>>(self, args: impl IntoIterator<Item = T>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }

    pub fn cwd(mut self, folder: impl Into<PathBuf>) -> Self {
        self.cwd = Some(folder.into());
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.env
            .push((name.as_ref().to_owned(), Some(value.as_ref().to_owned())));
        self
    }

    pub fn env_remove(mut self, name: impl AsRef<OsStr>) -> Self {
        self.env.push((name.as_ref().to_owned(), None));
        self
    }

    /// Puts folders in front of the child's PATH.
    pub fn path_first(self, folders: &[PathBuf]) -> Self {
        self.path_around(folders, &[])
    }

    /// Puts folders in front of the child's PATH, and others behind it.
    pub(crate) fn path_around(self, first: &[PathBuf], last: &[PathBuf]) -> Self {
        match find::search_path(first, last) {
            Some(path) => self.env("PATH", path),
            None => self,
        }
    }

    pub fn stdin(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.stdin = Some(bytes.into());
        self
    }

    /// Keeps at most this many bytes of each stream, from its start and its end.
    pub fn limit(mut self, bytes: usize) -> Self {
        self.limit = bytes;
        self
    }

    /// Lets the child inherit API keys and tokens, which are otherwise withheld.
    pub fn with_keys(mut self) -> Self {
        self.keys = true;
        self
    }

    /// Lets it finish when hookd is interrupted, for a program that would leave damage if it were
    /// cut short.
    pub fn shielded(mut self) -> Self {
        self.on_interrupt = OnInterrupt::Finish;
        self
    }

    /// Says that it always ends soon, which spares it the process that would end it if hookd were
    /// killed.
    pub(crate) fn brief(mut self) -> Self {
        self.on_interrupt = OnInterrupt::PassOn;
        self
    }

    /// Keeps its stdout out of the trace, for a program that prints what files hold.
    pub(crate) fn prints_files(mut self) -> Self {
        self.prints_files = true;
        self
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    pub fn arguments(&self) -> &[OsString] {
        &self.args
    }

    /// Runs it to its end, or ends its tree at the timeout.
    pub fn run(self, timeout: Duration) -> Result<Output, NotRun> {
        if timeout.is_zero() {
            return Err(NotRun::new(self.name(), Why::TimedOut(timeout)));
        }
        let mut running = self.spawn()?;
        running
            .wait(timeout)
            .unwrap_or_else(|| Err(running.end(Why::TimedOut(timeout))))
    }

    /// Starts it, for a caller that watches several things at once.
    pub fn spawn(self) -> Result<Running, NotRun> {
        let trace = Trace::of_command(&self);
        match self.start() {
            Ok(running) => Ok(Running { trace, ..running }),
            Err(not_run) => {
                if let Some(trace) = trace {
                    trace.gave_no_answer(&not_run);
                }
                Err(not_run)
            }
        }
    }

    fn start(mut self) -> Result<Running, NotRun> {
        let input = self.stdin.take();
        let mut command = self.prepare()?;
        command.stdin(if input.is_some() {
            Stdio::piped()
        } else {
            Stdio::null()
        });
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let failed = |error| NotRun::new(self.name(), Why::DidNotStart(error));
        let mut tree = platform::Tree::spawn(command, self.on_interrupt).map_err(failed)?;
        let (stdin, stdout, stderr) = tree.pipes();
        if let (Some(mut pipe), Some(input)) = (stdin, input) {
            // A program may exit without reading its input. Its exit code and report say how that
            // went.
            thread::Builder::new()
                .spawn(move || pipe.write_all(&input))
                .map_err(failed)?;
        }
        let capture = Capture::start(stdout, stderr, self.limit).map_err(failed)?;
        Ok(Running {
            program: self.name(),
            tree,
            capture,
            trace: None,
        })
    }

    /// Starts a program that is meant to outlive hookd, with no streams, and gives its process id.
    pub fn detach(self) -> Result<u32, NotRun> {
        if let Some(trace) = Trace::of_command(&self) {
            trace.end("left to run on its own", &[], &[]);
        }
        let mut command = self.prepare()?;
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        platform::detach(command).map_err(|error| NotRun::new(self.name(), Why::DidNotStart(error)))
    }

    fn name(&self) -> String {
        self.program
            .file_name()
            .unwrap_or(self.program.as_os_str())
            .to_string_lossy()
            .into_owned()
    }

    fn prepare(&self) -> Result<std::process::Command, NotRun> {
        // Found first, so that "missing" differs from "did not start": Windows starts a `.cmd` that
        // is not there.
        let program = if self.program.is_absolute() {
            self.program.is_file().then(|| self.program.clone())
        } else {
            find(
                &self.program,
                &[],
                self.cwd.as_deref().unwrap_or(Path::new(".")),
            )
        };
        let missing = || NotRun::new(self.program.to_string_lossy(), Why::Missing);
        let path = self
            .env
            .iter()
            .rfind(|(name, _)| name == "PATH")
            .and_then(|(_, value)| value.clone());
        let path = path.or_else(|| env::get_os("PATH")).unwrap_or_default();
        let mut command = platform::command(&program.ok_or_else(missing)?, &path)
            .map_err(|name| NotRun::new(name, Why::Missing))?;
        command.args(&self.args).env_remove(env::HOOKD_SELFTEST);
        // All output is read as UTF-8, and on Windows Python would write the system's code page.
        if cfg!(windows) {
            command.env("PYTHONIOENCODING", "utf-8");
        }
        if let Some(folder) = &self.cwd {
            command.current_dir(folder);
        }
        for name in env::names().filter(|name| !self.keys && is_key(&name.to_string_lossy())) {
            command.env_remove(name);
        }
        for (name, value) in &self.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        Ok(command)
    }
}

/// Whether a variable looks as if it held an agent's credentials.
fn is_key(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let endings = [
        "API_KEY",
        "_APIKEY",
        "_SECRET",
        "_ACCESS_KEY",
        "_PASSWORD",
        "_CREDENTIALS",
    ];
    let mut owners = Host::all()
        .flat_map(|host| host.facts().key_prefixes)
        .chain(&["AWS_"]);
    endings.iter().any(|ending| name.ends_with(ending))
        || (owners.any(|owner| name.starts_with(owner))
            && ["TOKEN", "KEY", "HEADERS"]
                .iter()
                .any(|word| name.contains(word)))
}

#[cfg(all(test, unix))]
mod tests;
