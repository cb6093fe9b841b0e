//! What the driver is doing, for the board. No decision rests on it, so it is a cache.

use serde::{Deserialize, Serialize};

use crate::agent::Usage;

/// Times are in milliseconds since the epoch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Activity {
    pub branch: String,
    pub started: u64,
    pub heartbeat: u64,
    /// Why the run ended, unless it still runs or was killed.
    pub ended: Option<String>,
    pub slots: Vec<Option<BusySlot>>,
    pub paused_until: u64,
    pub spent: Usage,
    /// By all the runs before this one.
    pub spent_before: Usage,
    pub recent: Vec<LogLine>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct BusySlot {
    pub task: String,
    pub step: String,
    pub since: u64,
    pub attempt: u32,
    pub tokens: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LogLine {
    pub time: u64,
    pub text: String,
}
