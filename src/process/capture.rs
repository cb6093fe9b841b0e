//! Draining a child's two streams on threads, so that neither fills its pipe and memory stays
//! bounded.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::process::{ChildStderr, ChildStdout};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub(crate) struct Capture(Arc<(Mutex<Streams>, Condvar)>);

struct Streams {
    kept: [Kept; 2],
    open: usize,
    heard: Instant,
}

/// The start and the end of a stream.
#[derive(Default)]
struct Kept {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    truncated: bool,
}

impl Capture {
    pub(crate) fn start(
        stdout: Option<ChildStdout>,
        stderr: Option<ChildStderr>,
        limit: usize,
    ) -> io::Result<Self> {
        let streams = Streams {
            kept: Default::default(),
            open: 0,
            heard: Instant::now(),
        };
        let capture = Self(Arc::new((Mutex::new(streams), Condvar::new())));
        stdout
            .map(|pipe| capture.drain(0, pipe, limit))
            .transpose()?;
        stderr
            .map(|pipe| capture.drain(1, pipe, limit))
            .transpose()?;
        Ok(capture)
    }

    fn drain(
        &self,
        index: usize,
        mut pipe: impl Read + Send + 'static,
        limit: usize,
    ) -> io::Result<()> {
        self.streams().open += 1;
        let shared = Self(Arc::clone(&self.0));
        let reader = move || {
            let mut buffer = [0; 16 << 10];
            loop {
                match pipe.read(&mut buffer) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    Ok(0) | Err(_) => break,
                    Ok(length) => {
                        let mut streams = shared.streams();
                        streams.kept[index].push(&buffer[..length], limit / 2);
                        streams.heard = Instant::now();
                    }
                }
            }
            shared.streams().open -= 1;
            shared.0.1.notify_all();
        };
        std::thread::Builder::new().spawn(reader).map(drop)
    }

    /// Whether both streams ended within `patience`.
    pub(crate) fn wait_closed(&self, patience: Duration) -> bool {
        let waited = self
            .0
            .1
            .wait_timeout_while(self.streams(), patience, |streams| streams.open > 0);
        waited.unwrap_or_else(PoisonError::into_inner).0.open == 0
    }

    pub(crate) fn silent_for(&self) -> Duration {
        self.streams().heard.elapsed()
    }

    pub(crate) fn take_stdout(&self) -> Vec<u8> {
        std::mem::take(&mut self.streams().kept[0]).into_bytes()
    }

    /// Stdout, stderr, and whether either lost its middle.
    pub(crate) fn take(&self) -> (Vec<u8>, Vec<u8>, bool) {
        let [stdout, stderr] = std::mem::take(&mut self.streams().kept);
        let truncated = stdout.truncated || stderr.truncated;
        (stdout.into_bytes(), stderr.into_bytes(), truncated)
    }

    fn streams(&self) -> MutexGuard<'_, Streams> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Kept {
    fn push(&mut self, bytes: &[u8], half: usize) {
        let (head, tail) = bytes.split_at(bytes.len().min(half - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(half);
        self.tail.drain(..excess);
        self.truncated |= excess > 0;
    }

    fn into_bytes(mut self) -> Vec<u8> {
        if self.truncated {
            self.head.extend_from_slice(b"\n[output cut]\n");
        }
        self.head.extend(self.tail);
        self.head
    }
}
