//! The user's workers: finding one, starting one, and keeping their number down.
//!
//! Each has a record in hookd's state, which only the user can read. It holds the secrets that
//! open the worker's door, and a worker whose record is gone ends by itself.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};

use super::Worker;
use super::wire::{self, Connection};
use crate::base::files::Stamp;
use crate::base::{digest, dirs, files};
use crate::process;
use crate::project::Project;
use crate::state;

const MOST_WORKERS: usize = 3;
const IDLE: Duration = Duration::from_mins(30);
const MEMORY_BYTES: u64 = 2 << 30;
/// A worker listens before it loads anything, so this is only Node's own start.
const START_TIME: Duration = Duration::from_secs(10);
const SCRIPTS: [(&str, &str); 4] = [
    ("main.cjs", include_str!("main.cjs")),
    ("server.cjs", include_str!("server.cjs")),
    ("read-set.cjs", include_str!("read-set.cjs")),
    ("observe.cjs", include_str!("observe.cjs")),
];

#[derive(Serialize, Deserialize)]
pub(crate) struct WorkerRecord {
    /// Stands for all that the worker was started with.
    key: String,
    pid: Option<u32>,
    address: PathBuf,
    pub greeting: String,
    pub password: String,
    folder: PathBuf,
    eslint: PathBuf,
    idle_ms: u64,
    memory_bytes: u64,
}

/// A connection to the worker that is wanted, started now if need be.
pub(crate) fn reach(
    worker: &Worker<'_>,
    deadline: Instant,
) -> io::Result<(WorkerRecord, Connection)> {
    if let Some(found) = running(worker)? {
        return Ok(found);
    }
    let _lock = lock()?;
    if let Some(found) = running(worker)? {
        return Ok(found);
    }
    let file = record_file(&worker.folder)?;
    make_room(&file)?;
    start(worker, &file, key(worker), deadline)
}

/// A connection to the worker that is wanted, if it is there and answers.
pub(crate) fn running(worker: &Worker<'_>) -> io::Result<Option<(WorkerRecord, Connection)>> {
    let file = record_file(&worker.folder)?;
    let Some(record) = read(&file).filter(|record| record.key == key(worker)) else {
        return Ok(None);
    };
    let Ok(connection) = wire::connect(&record.address) else {
        return Ok(None);
    };
    // The record's age decides which worker goes first. One that has just gone is started again.
    let opened = File::options().write(true).open(&file);
    let touched = opened.and_then(|file| file.set_modified(SystemTime::now()));
    Ok(touched.is_ok().then_some((record, connection)))
}

/// Stands for all that a worker is started with, hookd itself included.
fn key(worker: &Worker<'_>) -> String {
    let started_with = format!("{} {:?}", worker.options, worker.variables);
    let hookd = Stamp::of_all(std::env::current_exe());
    digest::of_all([worker.eslint.basis(), hookd, started_with])
}

/// Ends a worker, unless another has taken its place already.
pub(crate) fn dismiss(record: &WorkerRecord) -> io::Result<()> {
    let _lock = lock()?;
    let file = record_file(&record.folder)?;
    if read(&file).is_some_and(|current| current.password == record.password) {
        end(&file)
    } else {
        Ok(())
    }
}

/// Ends the workers of one project, or with none all of the user's. Gives how many were running.
pub(crate) fn stop_workers(project: Option<&Project>) -> io::Result<usize> {
    if dirs::state().is_none() || !home()?.is_dir() {
        return Ok(0);
    }
    let _lock = lock()?;
    let mut stopped = 0;
    for (file, record) in records()? {
        if project.is_none_or(|project| record.folder.starts_with(&project.root)) {
            stopped += usize::from(wire::connect(&record.address).is_ok());
            end(&file)?;
        }
    }
    Ok(stopped)
}

fn home() -> io::Result<PathBuf> {
    state::WORKERS.path()
}

fn lock() -> io::Result<File> {
    files::lock(&home()?.join("lock"))
}

fn record_file(folder: &Path) -> io::Result<PathBuf> {
    Ok(home()?
        .join(digest::of(folder.as_os_str().as_encoded_bytes()))
        .with_extension("json"))
}

fn read(file: &Path) -> Option<WorkerRecord> {
    serde_json::from_slice(&std::fs::read(file).ok()?).ok()
}

/// The one used last comes first.
fn records() -> io::Result<Vec<(PathBuf, WorkerRecord)>> {
    let mut files: Vec<PathBuf> = fs_err::read_dir(home()?)?
        .flatten()
        .map(|entry| entry.path())
        .collect();
    files.sort_by_cached_key(|file| {
        std::cmp::Reverse(
            file.metadata()
                .and_then(|metadata| metadata.modified())
                .ok(),
        )
    });
    Ok(files
        .into_iter()
        .filter_map(|file| read(&file).map(|record| (file, record)))
        .collect())
}

/// Ends whichever worker has `own` for its record, and enough of the others to leave a place free.
fn make_room(own: &Path) -> io::Result<()> {
    let mut staying = 0;
    for (file, record) in records()? {
        if file != own && staying + 1 < MOST_WORKERS && wire::connect(&record.address).is_ok() {
            staying += 1;
        } else {
            end(&file)?;
        }
    }
    Ok(())
}

fn end(file: &Path) -> io::Result<()> {
    if let Some(record) = read(file) {
        // While its address answers the worker lives, so the process id is still its own.
        if let (Some(pid), Ok(_)) = (record.pid, wire::connect(&record.address)) {
            process::end_detached(pid);
        }
        wire::remove_address(&record.address);
    }
    files::remove(file)
}

fn start(
    worker: &Worker<'_>,
    file: &Path,
    key: String,
    deadline: Instant,
) -> io::Result<(WorkerRecord, Connection)> {
    let command = worker
        .eslint
        .runtime()
        .arg(unpack()?)
        .arg(file)
        .cwd(&worker.folder);
    let command = worker
        .variables
        .iter()
        .fold(command, |command, (name, value)| command.env(name, value));
    let mut record = WorkerRecord {
        key,
        pid: None,
        eslint: worker
            .eslint
            .package
            .clone()
            .ok_or(io::ErrorKind::NotFound)?,
        greeting: digest::random(16)?,
        password: digest::random(16)?,
        folder: worker.folder.clone(),
        idle_ms: IDLE.as_millis() as u64,
        memory_bytes: MEMORY_BYTES,
        address: wire::new_address(&home()?)?,
    };
    let launch = || {
        files::write_private(file, serde_json::to_vec(&record)?)?;
        let pid = command.detach().map_err(io::Error::other)?;
        let deadline = deadline.min(Instant::now() + START_TIME);
        loop {
            match wire::connect(&record.address) {
                Err(_) if Instant::now() < deadline && !process::has_ended(pid) => {
                    std::thread::sleep(Duration::from_millis(5))
                }
                Err(error) => {
                    process::end_detached(pid);
                    return Err(error);
                }
                Ok(connection) => return Ok((pid, connection)),
            }
        }
    };
    let (pid, connection) = launch().inspect_err(|_| wire::remove_address(&record.address))?;
    record.pid = Some(pid);
    files::write_private(file, serde_json::to_vec(&record)?)?;
    Ok((record, connection))
}

/// Writes the worker's scripts where Node can read them, and gives the first.
fn unpack() -> io::Result<PathBuf> {
    let folder = home()?
        .join("scripts")
        .join(digest::of_all(SCRIPTS.map(|(_, text)| text)));
    for (name, text) in SCRIPTS {
        if files::read(&folder.join(name))?.is_none_or(|found| found != text.as_bytes()) {
            files::write_private(&folder.join(name), text)?;
        }
    }
    Ok(folder.join(SCRIPTS[0].0))
}
