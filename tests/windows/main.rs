//! `hookd.exe` with the real node.exe, npm, ESLint and ruff. `tests/wine.sh` runs these on Linux.
#![cfg(windows)]

mod commands;
mod lint;
mod paths;
mod processes;
mod sandbox;
mod setup;

#[path = "../cli/common/done.rs"]
mod done;
#[path = "../cli/common/events.rs"]
#[allow(dead_code, reason = "the Unix suite uses the rest")]
mod events;

use self::done::Done;
use self::sandbox::{HOOKD, Sandbox};
