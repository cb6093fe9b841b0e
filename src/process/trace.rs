//! `HOOKD_LOG=FILE`: which program ran, where, for how long, and what it printed.

use std::fmt::{Display, Write as _};
use std::fs::OpenOptions;
use std::io::Write as _;
use std::path::PathBuf;
use std::time::Instant;

use super::{Command, NotRun, Output};
use crate::base::{clock, env, files, text};
use crate::secret;

/// How many characters of each stream an entry holds.
const OUTPUT_SHOWN: usize = 8000;

/// One piece of work that has begun, and will be written down when it ends.
pub(crate) struct Trace {
    file: PathBuf,
    heading: String,
    started: Instant,
    shows_stdout: bool,
}

impl Trace {
    /// `None` unless a trace was asked for. Only then is `what` worked out.
    pub(crate) fn begin(what: impl FnOnce() -> String) -> Option<Self> {
        let file = env::path(env::HOOKD_LOG)?;
        let now = clock::format(clock::now());
        Some(Self {
            file,
            heading: format!("{now} hookd[{}] {}", std::process::id(), what()),
            started: Instant::now(),
            shows_stdout: true,
        })
    }

    pub(super) fn of_command(command: &Command) -> Option<Self> {
        let trace = Self::begin(|| {
            let mut line = format!("ran {}", command.program.display());
            for argument in &command.args {
                // Quoted, so that the reader sees where each argument ends.
                write!(line, " {:?}", argument.to_string_lossy()).expect("a string takes any text");
            }
            match &command.cwd {
                Some(folder) => format!("{line}\n  in {}", folder.display()),
                None => line,
            }
        })?;
        Some(Self {
            shows_stdout: !command.prints_files,
            ..trace
        })
    }

    pub(super) fn exited(self, output: &Output) {
        let ending = format!("exit {}", output.code);
        self.end(ending, &output.stdout, &output.stderr);
    }

    pub(super) fn gave_no_answer(self, not_run: &NotRun) {
        self.end(not_run, &not_run.stdout, &not_run.stderr);
    }

    /// Appends the entry, with credentials removed.
    pub(crate) fn end(self, ending: impl Display, stdout: &[u8], stderr: &[u8]) {
        let took = clock::duration(self.started.elapsed());
        let mut lines = vec![
            secret::redact_command(&self.heading).into_owned(),
            secret::redact(&format!("  {ending}, after {took}")).into_owned(),
        ];
        if self.shows_stdout {
            lines.extend(quoted("stdout", stdout));
        } else {
            lines.push(format!("  stdout: {} bytes, not shown", stdout.len()));
        }
        lines.extend(quoted("stderr", stderr));
        let entry = text::plain(&lines.join("\n")).into_owned() + "\n";
        // A trace is an aid: a verdict must not depend on whether it can be written. One write
        // keeps the entries of parallel events apart.
        let _ = files::open_private(&self.file, OpenOptions::new().append(true))
            .and_then(|mut file| file.write_all(entry.as_bytes()));
    }
}

fn quoted(stream: &str, bytes: &[u8]) -> Vec<String> {
    // git parts names with NUL. Redacted before it is cut, since half a credential is not known
    // for one.
    let printed = text::decode(bytes).replace('\0', "\n");
    text::cut_middle(&secret::redact(&printed), OUTPUT_SHOWN)
        .lines()
        .map(|line| format!("  {stream}| {line}"))
        .collect()
}
