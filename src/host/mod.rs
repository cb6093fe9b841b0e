//! Each agent host's payloads, replies and registration. Nothing here knows a check.
//!
//! A host is one file with one [`Adapter`]. The rest is shared: `read` turns payloads into events,
//! `register` edits settings, and `survey` reads them back as the host would.

mod adapter;
mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod launch;
mod read;
pub(crate) mod register;
mod reply;
mod settings;
mod survey;
#[cfg(test)]
mod tests;
mod vscode;

use self::adapter::{Adapter, McpNames, matched, moment_in, tools_at, user_folder};
use self::launch::Launch;
use self::read::Fields;
use self::read::tool::Kind;
pub(crate) use self::read::{guess_origin, read};
pub(crate) use self::reply::Reply;
pub(crate) use self::survey::{Heard, Survey, survey, unregistered};
use crate::event::{Host, Origin};
use crate::outcome::{Broken, Decision};

/// In the order in which they are tried on a payload: the plainest comes last.
const ADAPTERS: [&dyn Adapter; 6] = [
    &cursor::Cursor,
    &gemini::Gemini,
    &vscode::Vscode,
    &copilot::Copilot,
    &codex::Codex,
    &claude::Claude,
];

/// Input that is not an event. `origin` is as much as could be made out, and decides the reply's
/// form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Unreadable {
    pub origin: Origin,
    pub broken: Broken,
}

/// For whom hookd is registered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// This person, in this repository.
    Local,
    /// Everyone who clones this repository.
    Shared,
    /// This person, everywhere.
    User,
}

impl Scope {
    pub(crate) const ALL: [Self; 3] = [Self::Local, Self::Shared, Self::User];

    pub(crate) fn id(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::Shared => "shared",
            Self::User => "user",
        }
    }

    /// The flag that chooses this scope, with a space before it.
    pub(crate) fn flag(self) -> String {
        if self == Self::Local {
            String::new()
        } else {
            format!(" --{}", self.id())
        }
    }

    /// The command that registers hookd with a host in this scope.
    pub(crate) fn init(self, host: Host) -> String {
        let host = if host == Host::Claude {
            String::new()
        } else {
            format!(" --host {}", host.id())
        };
        format!("hookd init{host}{}", self.flag())
    }
}

/// The one form of a decision that this host obeys.
pub(crate) fn reply(origin: &Origin, decision: &Decision) -> Reply {
    adapter(origin.host).reply(origin, decision)
}

fn adapter(host: Host) -> &'static dyn Adapter {
    ADAPTERS
        .into_iter()
        .find(|adapter| adapter.host() == host)
        .unwrap_or(&claude::Claude)
}

/// The host whose files register `host`. VS Code reads Copilot's, and would run hookd twice if it
/// had its own too.
fn registrar(host: Host) -> &'static dyn Adapter {
    adapter(if host == Host::Vscode {
        Host::Copilot
    } else {
        host
    })
}
