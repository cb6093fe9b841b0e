//! Waiting for a process, and ending it with all that it started.

use std::thread;
use std::time::{Duration, Instant};

use super::capture::Capture;
use super::ending::{NotRun, Output, Why};
use super::platform;
use super::trace::Trace;

/// How long a pipe may stay open after its tree was ended: a daemon that left the tree can hold it
/// for ever.
const DRAIN: Duration = Duration::from_secs(2);

/// A process that has started. Dropping it ends its tree.
pub struct Running {
    pub(super) program: String,
    pub(super) tree: platform::Tree,
    pub(super) capture: Capture,
    pub(super) trace: Option<Trace>,
}

impl Running {
    pub fn id(&self) -> u32 {
        self.tree.id()
    }

    /// How long since it last printed anything.
    pub fn silent_for(&self) -> Duration {
        self.capture.silent_for()
    }

    /// What it has printed on stdout since the last call. That is then no part of its [`Output`].
    pub fn take_stdout(&self) -> Vec<u8> {
        self.capture.take_stdout()
    }

    /// Waits for its end, or gives `None` if it still runs after `patience`.
    pub fn wait(&mut self, patience: Duration) -> Option<Result<Output, NotRun>> {
        let start = Instant::now();
        let mut pause = Duration::from_micros(40);
        loop {
            let left = patience.saturating_sub(start.elapsed());
            // The pipes close as the process exits, which wakes this at once. A grandchild may hold
            // them open.
            let closed = self
                .capture
                .wait_closed(left.min(Duration::from_millis(25)));
            match self.tree.try_wait() {
                Ok(Some(status)) => return Some(self.finish(platform::exit_code(status), closed)),
                Err(error) => return Some(Err(self.end(Why::DidNotStart(error)))),
                Ok(None) if left.is_zero() => return None,
                Ok(None) if closed => {
                    thread::sleep(pause.min(left));
                    pause = (pause * 3 / 2).min(Duration::from_millis(10));
                }
                Ok(None) => {}
            }
        }
    }

    /// Ends its tree now, and keeps what it had printed.
    pub fn end(&mut self, why: Why) -> NotRun {
        self.tree.end();
        self.capture.wait_closed(DRAIN);
        let (stdout, stderr, _) = self.capture.take();
        let not_run = NotRun {
            program: self.program.clone(),
            why,
            stdout,
            stderr,
        };
        if let Some(trace) = self.trace.take() {
            trace.gave_no_answer(&not_run);
        }
        not_run
    }

    fn finish(&mut self, code: Result<i32, String>, closed: bool) -> Result<Output, NotRun> {
        let code = code.map_err(|how| self.end(Why::Killed(how)))?;
        if !closed && !self.capture.wait_closed(Duration::from_millis(100)) {
            self.tree.end();
            self.capture.wait_closed(DRAIN);
        }
        let (stdout, stderr, truncated) = self.capture.take();
        let output = Output {
            code,
            stdout,
            stderr,
            truncated,
        };
        if let Some(trace) = self.trace.take() {
            trace.exited(&output);
        }
        Ok(output)
    }
}
