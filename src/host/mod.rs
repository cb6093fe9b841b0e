//! Each agent host's payloads, replies and registration. Nothing here knows a check.
//!
//! A host is one file with one [`Adapter`]. The rest is shared: `read` turns payloads into events, `register` edits
//! settings, and `survey` reads them back as the host would.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod launch;
mod read;
pub mod register;
mod reply;
mod settings;
mod survey;
mod vscode;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use self::launch::Launch;
use self::read::Fields;
use self::read::tool::Kind;
pub use self::read::{guess_origin, read};
pub use self::reply::Reply;
pub use self::survey::{Heard, Survey, survey};
use crate::base::{dirs, env};
use crate::event::{Action, Finish, Host, Moment, Origin};
use crate::outcome::{Broken, Decision};

/// In the order in which they are tried on a payload: the plainest comes last.
const ADAPTERS: [&dyn Adapter; 6] =
    [&cursor::Cursor, &gemini::Gemini, &vscode::Vscode, &copilot::Copilot, &codex::Codex, &claude::Claude];

/// Input that is not an event. `origin` is as much as could be made out, and decides the reply's form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unreadable {
    pub origin: Origin,
    pub broken: Broken,
}

/// For whom hookd is registered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// This person, in this repository.
    Local,
    /// Everyone who clones this repository.
    Shared,
    /// This person, everywhere.
    User,
}

impl Scope {
    pub const ALL: [Self; 3] = [Self::Local, Self::Shared, Self::User];

    pub fn id(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::Shared => "shared",
            Self::User => "user",
        }
    }
}

/// All that differs between hosts.
trait Adapter {
    fn host(&self) -> Host;

    /// Whether this payload is its own, given that no host before it in [`ADAPTERS`] took it.
    fn recognises(&self, payload: &Fields) -> bool;

    /// The events to register, by the host's names.
    fn events(&self) -> &'static [(&'static str, Moment)];

    /// The tools that hookd has to see, by the host's names.
    fn tools(&self) -> &'static [(&'static str, Kind)];

    fn event_name(&self, payload: &Fields) -> Option<String> {
        payload.text("hook_event_name")
    }

    fn moment(&self, name: &str, _payload: &Fields) -> Moment {
        moment_in(self.events(), name)
    }

    fn session_keys(&self) -> &'static [&'static str] {
        &["session_id"]
    }

    /// How a call ended. It also completes the action with what the result tells of it.
    fn finish(&self, payload: &Fields, action: &mut Action) -> Finish;

    fn reply(&self, origin: &Origin, decision: &Decision) -> Reply;

    /// The settings file of a scope, or `None` if that needs a home folder and there is none.
    fn file(&self, scope: Scope, root: &Path) -> Option<PathBuf>;

    fn syntax(&self) -> settings::Syntax {
        settings::Syntax::Json
    }

    /// The top-level keys without which the host does not take the file.
    fn required(&self) -> Vec<(&'static str, Value)> {
        Vec::new()
    }

    /// What goes into one event's list.
    fn entry(&self, launch: &Launch) -> Value;
}

/// The one form of a decision that this host obeys.
pub fn reply(origin: &Origin, decision: &Decision) -> Reply {
    adapter(origin.host).reply(origin, decision)
}

fn adapter(host: Host) -> &'static dyn Adapter {
    ADAPTERS.into_iter().find(|adapter| adapter.host() == host).unwrap_or(&claude::Claude)
}

/// The host whose files register `host`. VS Code reads Copilot's, and would run hookd twice if it had its own too.
fn registrar(host: Host) -> &'static dyn Adapter {
    adapter(if host == Host::Vscode { Host::Copilot } else { host })
}

fn moment_in(events: &[(&str, Moment)], name: &str) -> Moment {
    events.iter().find(|(event, _)| *event == name).map_or(Moment::Other, |&(_, moment)| moment)
}

/// The tools that an event is about. Nothing follows from a read that has happened, or from an edit that has not.
fn tools_at(adapter: &dyn Adapter, moment: Moment) -> Vec<&'static str> {
    let wanted = |kind: Kind| match moment {
        Moment::BeforeTool => true,
        Moment::AfterTool => !kind.only_reads(),
        Moment::AfterFailedTool => kind.is_shell(),
        _ => false,
    };
    adapter.tools().iter().filter(|&&(_, kind)| wanted(kind)).map(|&(name, _)| name).collect()
}

/// `entry` behind a matcher for the tools of its event, where the event is about tools.
fn matched(launch: &Launch, pattern: fn(String) -> String, entry: Value) -> Value {
    let tools = tools_at(launch.adapter, launch.moment);
    let mut matched = if tools.is_empty() { json!({}) } else { json!({"matcher": pattern(tools.join("|"))}) };
    if let (Some(matched), Value::Object(fields)) = (matched.as_object_mut(), entry) {
        matched.extend(fields);
    }
    matched
}

/// A host's own folder: the one that its variable names, else `name` in the home folder.
fn user_folder(variable: &str, name: &str) -> Option<PathBuf> {
    env::path(variable).or_else(|| Some(dirs::home()?.join(name)))
}
