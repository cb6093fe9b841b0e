//! What a host has to say about how it talks to hooks. The defaults are Claude Code's ways, which
//! most hosts have taken over.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::exchange::{Heard, HookOutput, Probe, ToolCall};
use super::fields::Fields;
use super::handler::Handler;
use super::launch::{self, Launch};
use super::loaded::{Loaded, Plugin, Troubles};
use super::matcher;
use super::reply::Reply;
use super::scope::Scope;
use super::settings::Syntax;
use crate::event::{Event, Finish, Moment, Origin};
use crate::outcome::Decision;
use crate::process::Command;

/// Events by a host's names.
pub(super) type Events = &'static [(&'static str, Moment)];

pub(super) trait Adapter {
    // Events in, replies out.

    fn signature(&self) -> Signature;

    /// The events to register.
    fn events(&self) -> Events;

    /// The names of all its other events.
    fn other_events(&self) -> &'static [&'static str];

    fn event_name(&self, payload: &Fields) -> Option<String> {
        payload.text("hook_event_name")
    }

    fn moment(&self, name: &str, _payload: &Fields) -> Moment {
        moment_in(self.events(), name)
    }

    /// The fields that can name the session, the one that wins first.
    fn session_keys(&self) -> &'static [&'static str] {
        &["session_id"]
    }

    /// The error, where the event after a tool is also sent for one that failed.
    fn error_in_result(&self, _payload: &Fields) -> Option<String> {
        None
    }

    /// How a shell command ended, from the event after it.
    fn command_end(&self, payload: &Fields) -> CommandEnd;

    /// What an edited file held before.
    fn previous_text(&self, _payload: &Fields) -> Option<String> {
        None
    }

    fn quirks(&self) -> Quirks {
        Quirks::default()
    }

    fn reply(&self, origin: &Origin, decision: &Decision) -> Reply;

    // Registration.

    /// The file that registers hookd in a scope. `folder` is the project's root, or for the user's
    /// scope the host's own folder.
    fn file(&self, scope: Scope, folder: &Path) -> PathBuf;

    fn syntax(&self, _file: &Path) -> Syntax {
        Syntax::Json
    }

    /// The top-level keys without which the host does not take the file.
    fn required_keys(&self) -> Vec<(&'static str, Value)> {
        Vec::new()
    }

    /// What goes into one event's list.
    fn entry(&self, launch: &Launch) -> Value;

    /// Tools that the matchers of an earlier release leave out.
    fn tools_added_later(&self) -> &'static [&'static str] {
        &[]
    }

    // How it loads hooks.

    /// Whether the root's file of this scope counts when the host is started in a subfolder.
    fn reaches_subfolders(&self, _: Scope) -> bool {
        true
    }

    /// Whether the main work tree's local file counts in linked work trees too.
    fn shares_local_file(&self) -> bool {
        false
    }

    /// Whether it takes hooks from this one of the settings files in its row.
    fn takes_hooks_from(&self, _file: &Path) -> bool {
        true
    }

    /// The plugins that are installed, and that the settings switch on.
    fn plugins(&self, _: &Loaded) -> Vec<Plugin> {
        Vec::new()
    }

    /// Why the host would drop this whole file, although it parses.
    fn file_fault(&self, _file: &Path, _settings: &Value) -> Option<String> {
        None
    }

    /// Why the host would drop this one handler.
    fn entry_fault(&self, _: &Handler) -> Option<String> {
        None
    }

    fn timeout_seconds(&self, handler: &Value) -> Option<f64> {
        handler["timeout"].as_f64()
    }

    /// Whether a handler's matcher takes this tool.
    fn selects(&self, handler: &Handler, tool: &str) -> bool {
        matcher::matches(handler.matcher(), tool)
    }

    /// Adds the trust and the approvals that only this host asks for.
    fn inspect(&self, _: &Loaded, _: &mut Troubles) {}

    // How it calls a hook, for the selftest and the audit.

    /// Other events that are about a tool call, with the moment that each falls at.
    fn synonyms(&self) -> Events {
        &[]
    }

    /// The call with which the host would carry out a probe, or `None` if it does not send this
    /// event for that.
    fn call(&self, event: &str, probe: Probe) -> Option<ToolCall>;

    /// Makes a payload this host's: its own fields, and its form of a tool's result.
    fn sign(&self, payload: &mut Value, event: &Event);

    /// The folder in which it starts a handler from one of its files.
    fn hook_folder(&self, _file: &Path, _handler: &Value, root: &Path) -> PathBuf {
        root.to_owned()
    }

    /// The variables in which it gives a hook the folder that it was started in.
    fn folder_variables(&self) -> &'static [&'static str] {
        &[]
    }

    /// The keys under which a handler can hold its command on this system, the one that wins first.
    fn command_keys(&self) -> &'static [&'static str] {
        &["command"]
    }

    /// How it starts a handler's command line.
    fn shell(&self, line: &str, _handler: &Value) -> Command {
        launch::in_platform_shell(line)
    }

    /// How a hook on an event has to object for the host to act, as a sentence.
    fn how_to_be_heard(&self, _event: &str) -> &'static str {
        "Print the reason on stderr, and exit 2."
    }

    /// The parts of a reply that the host obeys.
    fn hear(&self, output: &HookOutput) -> Heard {
        Heard::as_by_claude_code(output)
    }
}

/// What a host's payloads look like. Any one field may turn up in another host's, so none decides
/// alone.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    /// Fields without which a payload is not this host's.
    pub required: &'static [&'static str],
    /// Further fields that it sends with every event.
    pub usual: &'static [&'static str],
    pub with_tools: &'static [&'static str],
    pub at_stop: &'static [&'static str],
    /// The last parts of its transcripts' paths. Each part may have one `*`.
    pub transcript: &'static str,
    /// Whether only such a transcript, or a null, tells it from a host with the same fields.
    pub needs_transcript: bool,
}

impl Signature {
    pub(super) const NONE: Self = Self {
        required: &[],
        usual: &[],
        with_tools: &[],
        at_stop: &[],
        transcript: "",
        needs_transcript: false,
    };
}

/// What a host tells of a shell command when the call returns.
pub(super) enum CommandEnd {
    Ended(Finish),
    /// With what it has printed so far.
    StillRuns(String),
}

/// Ways in which a host's events differ from what one would expect.
#[derive(Clone, Copy, Default)]
pub(super) struct Quirks {
    /// The event after an edit can come before the editor has saved the file.
    pub saves_late: bool,
    /// The tools that type into one terminal, which keeps its folder while the payload names the
    /// workspace.
    pub terminal_tools: &'static [&'static str],
    /// The agent can type into a shell that it has left open, and no event tells of that.
    pub hides_typed_input: bool,
    /// A command that fails sends the event for a failed tool, and not the one after a tool.
    pub fails_commands_apart: bool,
}

pub(super) fn moment_in(events: Events, name: &str) -> Moment {
    let listed = events.iter().find(|(event, _)| *event == name);
    listed.map_or(Moment::Other, |&(_, moment)| moment)
}
