//! The record of every event in a work tree. `run` only appends to it; status, comply, diagnose and
//! report read it.

pub(crate) mod fingerprint;
mod follower;
pub(crate) mod log;
mod record;

use std::io;

pub(crate) use self::follower::Follower;
use self::log::Log;
pub(crate) use self::record::{Act, Checked, Ending, Held, Record, Touched, VERSION};
use crate::base::text;
use crate::project::Project;
use crate::state;
use crate::{secret, shell};

/// The most characters of a command, or of any other free text, that are stored.
const TEXT_LIMIT: usize = 300;

fn log(project: &Project) -> io::Result<Log> {
    Ok(Log {
        path: project.state(&state::JOURNAL)?,
        full: 16 << 20,
    })
}

pub(crate) fn append(project: &Project, record: &Record) -> io::Result<()> {
    log(project)?.append(record)
}

/// Calls `visit` with each record, oldest first, and gives the number of lines that could not be
/// read.
pub(crate) fn read(project: &Project, visit: impl FnMut(Record)) -> io::Result<usize> {
    log(project)?.read(visit)
}

/// A reader that starts at the oldest record, and goes on as more are written.
pub(crate) fn follow(project: &Project) -> io::Result<Follower> {
    Ok(Follower::new(log(project)?))
}

/// A command as it may be stored.
pub(crate) fn storable_command(command: &str) -> String {
    let command = shell::without_heredocs(command);
    storable(&secret::redact_command(&text::cut(
        &command,
        16 * TEXT_LIMIT,
    )))
}

/// Free text as it may be stored. Credentials go before the cut, which could leave half of one
/// unrecognised.
pub(crate) fn storable(text: &str) -> String {
    let enough = text::cut(text, 16 * TEXT_LIMIT);
    text::cut(&secret::redact(&enough), TEXT_LIMIT).into_owned()
}
