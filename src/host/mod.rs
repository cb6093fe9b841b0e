//! Each agent host's payloads, replies and registration. Nothing here knows a check.

use std::path::Path;

use crate::event::{Event, Host, Moment, Origin};
use crate::outcome::{Broken, Decision};
use crate::project::Project;

/// Input that is not an event. `origin` is as much as could be made out, and decides the reply's form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unreadable {
    pub origin: Origin,
    pub broken: Broken,
}

/// What hookd prints, and how it exits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    pub code: u8,
    pub stdout: String,
    pub stderr: String,
}

/// Reads one payload. Its paths come out absolute, with links unresolved.
pub fn read(input: &[u8]) -> Result<Event, Unreadable> {
    Err(Unreadable { origin: guess_origin(input), broken: Broken::new("no host is built yet", "Wait.") })
}

/// Who is asking, from the start of a payload that will not be read: it is too large, or hookd crashed on it.
pub fn guess_origin(_start: &[u8]) -> Origin {
    Origin { host: Host::Claude, moment: Moment::Other, name: String::new() }
}

/// The one form of a decision that this host obeys.
pub fn reply(_: &Origin, decision: &Decision) -> Reply {
    Reply { code: 0, stdout: String::new(), stderr: decision.to_user.clone().unwrap_or_default() }
}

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
