//! Reads settings as a host would.

use crate::event::{Event, Host};
use crate::outcome::Broken;
use crate::project::Project;
use std::path::Path;

/// How one host would find hookd, if it were started in `cwd`.
pub struct Survey {
    pub host: Host,
    /// Where hookd is registered, as a person would name the files.
    pub registered_in: Vec<String>,
    /// Each of these means that a hook is absent here, and fails the selftest.
    pub faults: Vec<Broken>,
    /// Each of these means that hooks would be absent somewhere else, or that the host still needs something.
    pub warnings: Vec<Broken>,
}

/// What a host would make of a reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Heard {
    /// It denied the call, put it to the person, or refused the stop.
    pub held: bool,
    /// All that would reach the model.
    pub to_agent: String,
    pub to_user: String,
}

/// One survey for each host whose settings name hookd, or seem meant to. Empty if hookd is registered nowhere.
pub fn survey(_: &Project, _cwd: &Path) -> Vec<Survey> {
    Vec::new()
}

impl Survey {
    /// Sends an event to the registered command as the host would: its payload, its matchers, its shell. The event's
    /// name and its tool's name are left for this to fill in. `env` is added to the command's environment.
    pub fn send(&self, _: &Event, _env: &[(&str, &str)]) -> Result<Heard, Broken> {
        Err(Broken::new("no host is built yet", "Wait."))
    }
}
