//! Talking to a worker, a line at a time: its greeting, our request, signs of life while it works,
//! then its reply.
//!
//! A named pipe has no timeouts, so on every platform a thread does the talking and the caller
//! keeps the time.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::base::digest;

/// A worker that is alive says something twice a second, however busy it is.
const SILENCE: Duration = Duration::from_secs(5);
/// The sign of life of a worker that has yet to give its first answer. Later it is an empty line.
const LOADING: &str = "loading";

#[cfg(unix)]
pub(crate) type Connection = std::os::unix::net::UnixStream;
#[cfg(windows)]
pub(super) type Connection = std::fs::File;

/// A new place to listen: a socket in a folder that only this user can enter.
#[cfg(unix)]
pub(crate) fn new_address(state: &Path) -> io::Result<PathBuf> {
    use std::os::unix::fs::DirBuilderExt;
    /// macOS has 104 bytes for a socket's path, and Node cuts a longer one short in silence.
    const LONGEST: usize = 100;
    let name = format!("hookd-{}/socket", digest::random(6)?);
    let mut places = [state.to_owned(), std::env::temp_dir()]
        .into_iter()
        .map(|place| place.join(&name));
    let address =
        places.find(|address| address.is_absolute() && address.as_os_str().len() <= LONGEST);
    let address = address.unwrap_or_else(|| Path::new("/tmp").join(&name));
    std::fs::DirBuilder::new()
        .mode(0o700)
        .create(address.with_file_name(""))?;
    Ok(address)
}

/// A new place to listen, which [`connect`] makes private.
#[cfg(windows)]
pub(super) fn new_address(_state: &Path) -> io::Result<PathBuf> {
    Ok(format!(r"\\.\pipe\hookd-{}", digest::random(16)?).into())
}

/// Clears away what a worker that was killed has left.
pub(crate) fn remove_address(address: &Path) {
    if cfg!(unix) {
        // A worker that ended by itself has removed both.
        let _ = std::fs::remove_file(address);
        let _ = std::fs::remove_dir(address.with_file_name(""));
    }
}

#[cfg(unix)]
pub(crate) fn connect(address: &Path) -> io::Result<Connection> {
    Connection::connect(address)
}

#[cfg(windows)]
pub(super) fn connect(address: &Path) -> io::Result<Connection> {
    use std::os::windows::fs::OpenOptionsExt;

    use windows_sys::Win32::Foundation::{ERROR_PIPE_BUSY, GENERIC_READ, GENERIC_WRITE};
    use windows_sys::Win32::Storage::FileSystem::{SECURITY_ANONYMOUS, WRITE_DAC};
    let mut options = Connection::options();
    // Whoever holds the other end may not act as this user.
    options
        .access_mode(GENERIC_READ | GENERIC_WRITE | WRITE_DAC)
        .security_qos_flags(SECURITY_ANONYMOUS);
    let start = Instant::now();
    loop {
        match options.open(address) {
            Err(error)
                if error.raw_os_error() == Some(ERROR_PIPE_BUSY.cast_signed())
                    && start.elapsed() < SILENCE =>
            {
                thread::sleep(Duration::from_millis(5));
            }
            Err(error) => return Err(error),
            // Node makes a pipe that everybody may read.
            Ok(pipe) => return crate::base::owner::restrict(&pipe).map(|()| pipe),
        }
    }
}

/// Hands over a request and waits for the reply. Half of the time is kept for running ESLint
/// directly, unless the worker is still loading: a direct run would have the same work to do, and
/// less time for it.
pub(crate) fn exchange(
    connection: Connection,
    greeting: &str,
    request: Vec<u8>,
    deadline: Instant,
) -> io::Result<String> {
    let lines = converse(connection, greeting, request)?;
    let mut limit = Instant::now() + deadline.saturating_duration_since(Instant::now()) / 2;
    loop {
        match next(&lines, limit)? {
            line if is_reply(&line) => return Ok(line),
            line if line == LOADING => limit = deadline,
            _ => {}
        }
    }
}

fn is_reply(line: &str) -> bool {
    !line.is_empty() && line != LOADING
}

/// Hands over a request.
pub(crate) fn send(
    connection: Connection,
    greeting: &str,
    request: Vec<u8>,
    deadline: Instant,
) -> io::Result<()> {
    next(&converse(connection, greeting, request)?, deadline).map(drop)
}

/// The worker's lines, after an empty one that says the request is out.
fn converse(
    connection: Connection,
    greeting: &str,
    mut request: Vec<u8>,
) -> io::Result<Receiver<String>> {
    let (sender, receiver) = mpsc::channel();
    let greeting = greeting.to_owned();
    request.push(b'\n');
    thread::Builder::new().spawn(move || {
        let mut lines = BufReader::new(&connection).lines().map_while(Result::ok);
        // Once a worker is gone, anyone may take its pipe's name. Nothing is sent to a stranger.
        if lines.next() == Some(greeting) && (&connection).write_all(&request).is_ok() {
            for line in [String::new()].into_iter().chain(lines) {
                let is_last = is_reply(&line);
                if sender.send(line).is_err() || is_last {
                    break;
                }
            }
        }
    })?;
    Ok(receiver)
}

fn next(lines: &Receiver<String>, deadline: Instant) -> io::Result<String> {
    lines
        .recv_timeout(SILENCE.min(deadline.saturating_duration_since(Instant::now())))
        .map_err(|error| match error {
            RecvTimeoutError::Timeout => io::ErrorKind::TimedOut.into(),
            RecvTimeoutError::Disconnected => io::ErrorKind::UnexpectedEof.into(),
        })
}
