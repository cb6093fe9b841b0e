//! What a host has to say about itself, and the few parts that several hosts have in common.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::settings::{self, Handler};
use super::survey::coverage;
use super::survey::send::{self, Printed, Probe};
use super::{Fields, Heard, Kind, Launch, Reply, Scope, Survey};
use crate::base::{dirs, env};
use crate::event::{Action, Event, Finish, Host, Moment, Origin};
use crate::outcome::Decision;
use crate::process::Command;

/// All that differs between hosts.
pub(crate) trait Adapter {
    fn host(&self) -> Host;

    // Events in, replies out.

    /// Whether this payload is its own, given that no host before it in `ADAPTERS` took it.
    fn recognises(&self, payload: &Fields) -> bool;

    /// The events to register, by the host's names.
    fn events(&self) -> &'static [(&'static str, Moment)];

    /// The tools that hookd has to see, by the host's names.
    fn tools(&self) -> &'static [(&'static str, Kind)];

    /// How it names the tools of MCP servers.
    fn mcp_names(&self) -> McpNames {
        McpNames::StartWith("mcp__")
    }

    /// The starts of texts that it sends as a prompt although no person did.
    fn notices(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether the result of a shell call says that its command goes on.
    fn still_runs(&self, _payload: &Fields) -> bool {
        false
    }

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

    // Registration.

    /// Files and folders which show that a project is worked on with this host.
    fn signs(&self) -> &'static [&'static str];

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

    // The host as the selftest plays it.

    /// Whether the root's file of this scope counts when the host is started in a subfolder.
    fn reaches_subfolders(&self, _: Scope) -> bool {
        true
    }

    /// Whether the main work tree's local file counts in linked work trees too.
    fn shares_local_file(&self) -> bool {
        false
    }

    /// The id and the hooks file of hookd's plugin, if the settings loaded so far switch it on.
    fn plugin(&self, _: &Survey) -> Option<(String, PathBuf)> {
        None
    }

    /// Why the host would drop this whole file, although it parses.
    fn file_fault(&self, _settings: &Value) -> Option<String> {
        None
    }

    /// Why the host would drop this one handler.
    fn entry_fault(&self, _: &Handler) -> Option<String> {
        None
    }

    fn timeout_seconds(&self, handler: &Value) -> Option<f64> {
        handler["timeoutSec"]
            .as_f64()
            .or(handler["timeout"].as_f64())
    }

    /// Whether an entry's matcher takes this tool.
    fn selects(&self, entry: &Value, tool: &str) -> bool {
        coverage::matches(&entry["matcher"], tool)
    }

    /// Adds the switches and approvals that only this host has.
    fn inspect(&self, _: &mut Survey) {}

    /// The tool and the input with which the host would make a call.
    fn call(&self, probe: Probe) -> (&'static str, Value);

    /// The moment at which it tells of a command that ended with an error.
    fn failed_command(&self) -> Moment {
        Moment::AfterTool
    }

    /// Adds the fields by which a payload is this host's, and its form of a tool's result.
    fn sign(&self, payload: &mut Value, event: &Event);

    /// How the host, started in `cwd`, runs a handler.
    fn command(&self, handler: &Value, _cwd: &Path) -> Command {
        send::in_shell(handler, "command")
    }

    /// Whether exit 2 is a verdict, rather than a hook that failed.
    fn holds_by_exit_code(&self) -> bool {
        false
    }

    /// The parts of a reply that the host obeys.
    fn hear(&self, printed: &Printed) -> Heard;
}

#[derive(Clone, Copy)]
pub(crate) enum McpNames {
    StartWith(&'static str),
    /// `server-tool`, where no tool of the host's own has a hyphen.
    Hyphenated,
}

impl McpNames {
    pub(crate) fn includes(self, tool: &str) -> bool {
        match self {
            Self::StartWith(prefix) => tool.starts_with(prefix),
            Self::Hyphenated => tool.contains('-'),
        }
    }

    pub(crate) fn example(self) -> String {
        match self {
            Self::StartWith(prefix) => format!("{prefix}server__tool"),
            Self::Hyphenated => "server-tool".to_owned(),
        }
    }

    fn pattern(self) -> String {
        match self {
            Self::StartWith(prefix) => format!("{prefix}.*"),
            Self::Hyphenated => ".*-.*".to_owned(),
        }
    }
}

pub(crate) fn moment_in(events: &[(&str, Moment)], name: &str) -> Moment {
    events
        .iter()
        .find(|(event, _)| *event == name)
        .map_or(Moment::Other, |&(_, moment)| moment)
}

/// The tools that an event is about. Nothing follows from a read that has happened, or from an edit
/// that has not.
pub(crate) fn tools_at(adapter: &dyn Adapter, moment: Moment) -> Vec<&'static str> {
    let wanted = |kind: Kind| match moment {
        Moment::BeforeTool => true,
        Moment::AfterTool => !kind.only_reads(),
        Moment::AfterFailedTool => kind.is_shell(),
        _ => false,
    };
    adapter
        .tools()
        .iter()
        .filter(|&&(_, kind)| wanted(kind))
        .map(|&(name, _)| name)
        .collect()
}

/// `entry` behind a matcher for the tools of its event, where the event is about tools.
pub(crate) fn matched(launch: &Launch, pattern: fn(String) -> String, entry: Value) -> Value {
    let tools = tools_at(launch.adapter, launch.moment);
    let mut matched = if tools.is_empty() {
        json!({})
    } else {
        let mcp_tools = launch.adapter.mcp_names().pattern();
        json!({"matcher": pattern(format!("{}|{mcp_tools}", tools.join("|")))})
    };
    if let (Some(matched), Value::Object(fields)) = (matched.as_object_mut(), entry) {
        matched.extend(fields);
    }
    matched
}

/// A host's own folder: the one that its variable names, else `name` in the home folder.
pub(crate) fn user_folder(variable: &str, name: &str) -> Option<PathBuf> {
    env::path(variable).or_else(|| Some(dirs::home()?.join(name)))
}
