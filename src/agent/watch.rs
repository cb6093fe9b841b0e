//! Following an agent that runs: reading what it prints, and ending it at a limit.

use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant};

use super::{Call, Failure, Job, Progress, Usage};
use crate::base::text;
use crate::process::{Output, Running, Why, interrupt};
use crate::secret;

/// How often the limits are looked at.
const POLL: Duration = Duration::from_millis(50);
/// How much of a command's output can be its answer. The end is kept, since a verdict comes last.
const ANSWER_LIMIT: usize = 4 << 20;
/// A client's record can hold a whole file. A longer line is passed on in pieces.
const LINE_LIMIT: usize = 64 << 20;
/// How long an interrupted client has to report its cost. It takes well under a second.
const REPORT_WITHIN: Duration = Duration::from_secs(5);

/// What one kind of agent prints.
pub(super) trait Stream {
    /// Takes in one line of stdout.
    fn read(&mut self, line: &[u8], seen: &mut Observed);

    /// What the run came to, once the process has exited by itself.
    fn answer(&mut self, output: &Output) -> Result<String, Failure>;

    /// What the run came to, if it is over although the process still runs.
    fn early_answer(&mut self) -> Option<Result<String, Failure>> {
        None
    }
}

/// What is known of a run so far. It outlives a failure.
#[derive(Default)]
pub(super) struct Observed {
    pub usage: Usage,
    pub calls: Vec<Call>,
}

pub(super) struct Watch<'a> {
    pub job: &'a Job,
    pub stream: Box<dyn Stream>,
    pub seen: &'a mut Observed,
    pub log: Option<File>,
    /// The start of a line whose end has not come yet.
    pub partial: Vec<u8>,
}

impl Watch<'_> {
    pub(super) fn until_end(
        mut self,
        mut running: Running,
        on_progress: &mut dyn FnMut(Progress),
    ) -> Result<String, Failure> {
        let started = Instant::now();
        loop {
            match running.wait(POLL) {
                Some(Ok(output)) => {
                    self.take_last(&output.stdout, &output.stderr);
                    return self.stream.answer(&output);
                }
                Some(Err(killed)) => {
                    self.take_last(&killed.stdout, &killed.stderr);
                    return Err(Failure::Crashed(killed.to_string()));
                }
                None => {}
            }
            let fresh = running.take_stdout();
            if !fresh.is_empty() {
                self.take_in(&fresh);
                on_progress(Progress::Active {
                    usage: self.seen.usage,
                    calls: self.seen.calls.len(),
                });
            }
            if let Some(answer) = self.stream.early_answer() {
                self.end(running, started.elapsed());
                return answer;
            }
            if let Some(failure) = self.limit_reached(started.elapsed(), running.silent_for()) {
                self.end(running, started.elapsed());
                return Err(failure);
            }
        }
    }

    fn limit_reached(&self, elapsed: Duration, silent: Duration) -> Option<Failure> {
        let limits = self.job.limits;
        if self.job.cancel.is_cancelled() {
            return Some(Failure::Cancelled);
        }
        if elapsed >= limits.time {
            return Some(Failure::TimedOut(limits.time));
        }
        match limits.silence {
            Some(limit) if silent >= limit => Some(Failure::Stalled(limit)),
            _ => None,
        }
    }

    /// Claude Code reports what it has cost when it is interrupted, and not when it is terminated.
    fn end(&mut self, mut running: Running, elapsed: Duration) {
        let mut ended = None;
        if self.seen.usage.unpriced_tokens > 0 && interrupt::send(&running) {
            ended = running.wait(REPORT_WITHIN);
        }
        match ended.unwrap_or_else(|| Err(running.end(Why::TimedOut(elapsed)))) {
            Ok(output) => self.take_last(&output.stdout, &output.stderr),
            Err(killed) => self.take_last(&killed.stdout, &killed.stderr),
        }
    }

    fn take_in(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.partial.extend_from_slice(piece);
            if piece.ends_with(b"\n") || self.partial.len() > LINE_LIMIT {
                self.finish_line();
            }
        }
    }

    fn take_last(&mut self, stdout: &[u8], stderr: &[u8]) {
        self.take_in(stdout);
        self.finish_line();
        self.write_log(stderr);
    }

    fn finish_line(&mut self) {
        let line = std::mem::take(&mut self.partial);
        self.write_log(&line);
        self.stream.read(&line, self.seen);
    }

    fn write_log(&mut self, bytes: &[u8]) {
        let Some(log) = &mut self.log else {
            return;
        };
        let printed = text::decode(bytes);
        // The log is for a person to read later. A full disk ends the log, and not work that was
        // paid for.
        if log.write_all(secret::redact(&printed).as_bytes()).is_err() {
            self.log = None;
        }
    }
}

/// A user's command: all that it prints is its answer, if it exits 0.
#[derive(Default)]
pub(super) struct Printed(Vec<u8>);

impl Stream for Printed {
    fn read(&mut self, line: &[u8], _seen: &mut Observed) {
        self.0.extend_from_slice(line);
        // Trimmed only now and then, since each trim moves all the rest.
        if self.0.len() > 2 * ANSWER_LIMIT {
            self.0.drain(..self.0.len() - ANSWER_LIMIT);
        }
    }

    fn answer(&mut self, output: &Output) -> Result<String, Failure> {
        let printed = text::decode(&self.0);
        match output.code {
            0 => Ok(printed.into_owned()),
            _ => Err(Failure::exited(output, &printed)),
        }
    }
}
