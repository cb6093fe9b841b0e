//! Each agent host's payloads, replies and registration. Nothing here knows a check.
//!
//! A host is its row in `hosts` and one file in `adapters`. The rest is shared: `read` turns
//! payloads into events, `register` edits settings, `survey` reads hookd's entries back as the host
//! would, `foreign` does that for everyone else's, and `play` calls a hook as the host would.

mod adapter;
mod adapters;
mod exchange;
mod fields;
pub(crate) mod foreign;
mod handler;
mod launch;
mod load;
mod loaded;
mod matcher;
mod play;
mod read;
pub(crate) mod register;
mod reply;
mod scope;
mod settings;
mod settle;
mod shell_trailer;
mod shim;
mod survey;
#[cfg(test)]
mod tests;
pub(crate) mod version;

use self::adapters::adapter;
pub(crate) use self::exchange::Heard;
pub(crate) use self::read::{guess_origin, read};
pub(crate) use self::reply::Reply;
pub(crate) use self::scope::Scope;
pub(crate) use self::settle::settle;
pub(crate) use self::survey::{Survey, survey, unregistered};
use crate::event::Origin;
use crate::outcome::Decision;

/// The one form of a decision that this host obeys.
pub(crate) fn reply(origin: &Origin, decision: &Decision) -> Reply {
    adapter(origin.host).reply(origin, decision)
}
