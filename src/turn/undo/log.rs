//! The record of what steps changed, and of each undo. Events only append to it.

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::{clock, digest, paths};
use crate::journal::log::Log;
use crate::tree::{Content, Store};
use crate::turn::actor::AgentId;

/// The format of a record.
const VERSION: u32 = 1;
/// The size at which a file of the log is full. Four hold about 50,000 steps.
const FULL: u64 = 6 << 20;

pub(crate) struct UndoLog(Log);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LogRecord {
    v: u32,
    pub id: String,
    /// Milliseconds since the epoch.
    pub at: u64,
    pub entry: Entry,
    pub changes: Vec<LoggedChange>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Entry {
    Step(Doer),
    /// Written before an undo touches any file, so that one which is killed can still be redone.
    UndoBegun,
    Undone,
    /// The id of the undo that it takes back.
    Redone(String),
}

/// The step that made some changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Doer {
    pub agent: AgentId,
    pub turn: String,
    pub label: String,
    /// If not, the changes only came while it may have been running, and may be the person's.
    pub is_sure: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LoggedChange {
    pub name: String,
    pub before: Content,
    pub after: Content,
    /// What it held before was not the agent's, and is gone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_loss: bool,
    /// In an undo: the ids of the steps whose changes to this file it takes back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub undoes: Vec<String>,
}

/// How much a copy is worth keeping. The least goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Worth {
    is_loss: bool,
    last_used: u64,
}

impl LoggedChange {
    /// Whether its file is at or below a path. The project's root holds no file outside it.
    pub(crate) fn lies_at(&self, path: &str) -> bool {
        paths::is_within(&self.name, path)
            && (!path.is_empty() || paths::is_plainly_relative(&self.name))
    }

    pub(crate) fn new(name: &str, before: Content, after: Content) -> Self {
        Self {
            name: name.to_owned(),
            before,
            after,
            is_loss: false,
            undoes: Vec::new(),
        }
    }
}

impl UndoLog {
    pub(crate) fn new(store: &Store) -> io::Result<Self> {
        Ok(Self(Log {
            path: store.folder()?.join("changes.jsonl"),
            full: FULL,
        }))
    }

    pub(crate) fn append(&self, entry: Entry, changes: Vec<LoggedChange>) -> io::Result<()> {
        self.0.append(&LogRecord {
            v: VERSION,
            id: digest::random(6)?,
            at: clock::now(),
            entry,
            changes,
        })
    }

    /// The records of the last `age`, the oldest first. A line that a kill cut short is skipped.
    pub(crate) fn read(&self, age: Duration) -> io::Result<Vec<LogRecord>> {
        let oldest = clock::now().saturating_sub(age.as_millis() as u64);
        let mut records = Vec::new();
        self.0.read(|record: LogRecord| {
            if record.at >= oldest {
                records.push(record);
            }
        })?;
        Ok(records)
    }
}

/// Each copy that the records refer to, by its name in the store.
pub(crate) fn worth_of_copies(records: &[LogRecord]) -> HashMap<&str, Worth> {
    let mut all: HashMap<&str, Worth> = HashMap::new();
    for record in records {
        for change in &record.changes {
            for (content, is_loss) in [(&change.before, change.is_loss), (&change.after, false)] {
                let Some(name) = content.copy_name() else {
                    continue;
                };
                let last_used = record.at;
                let worth = Worth { is_loss, last_used };
                let known = all.entry(name).or_insert(worth);
                *known = worth.max(*known);
            }
        }
    }
    all
}
