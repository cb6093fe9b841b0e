//! Calls one hook as its host would: with the host's payload, shell, variables and time limit.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::adapter::moment_in;
use super::adapters::adapter;
use super::exchange::{HookOutput, Probe, ToolCall};
use super::handler::Handler;
use crate::base::paths;
use crate::event::{Action, Body, Call, Change, Edit, Event, Moment};
use crate::hosts::Host;
use crate::process::{Command, NotRun};

/// How a handler starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Start {
    /// A line for the shell.
    Line(String),
    /// A program and its arguments, with no shell.
    Words(Vec<String>),
}

impl Start {
    /// `None` if the handler has no command for this system.
    pub(super) fn of_handler(host: Host, handler: &Value) -> Option<Self> {
        let keys = adapter(host).command_keys();
        let command = keys
            .iter()
            .find_map(|key| handler[key].as_str())?
            .to_owned();
        let Some(args) = handler["args"].as_array() else {
            return Some(Self::Line(command));
        };
        let args = args.iter().filter_map(Value::as_str).map(str::to_owned);
        Some(Self::Words([command].into_iter().chain(args).collect()))
    }

    pub(crate) fn text(&self) -> String {
        match self {
            Self::Line(line) => line.clone(),
            Self::Words(words) => words.join(" "),
        }
    }

    pub(super) fn replace(&self, from: &str, to: &str) -> Self {
        match self {
            Self::Line(line) => Self::Line(line.replace(from, to)),
            Self::Words(words) => {
                Self::Words(words.iter().map(|word| word.replace(from, to)).collect())
            }
        }
    }
}

/// A handler, ready to be started.
#[derive(Clone, Debug)]
pub(crate) struct Invocation {
    pub start: Start,
    pub folder: PathBuf,
    /// What the host adds to its own environment.
    pub variables: Vec<(String, String)>,
}

impl Invocation {
    /// For a host that was started in `cwd`.
    pub(super) fn new(host: Host, start: Start, cwd: &Path) -> Self {
        let mut invocation = Self {
            start,
            folder: cwd.to_owned(),
            variables: Vec::new(),
        };
        for name in adapter(host).folder_variables() {
            invocation.set_path(name, cwd);
        }
        invocation
    }

    /// With no shell to expand it, the host itself puts a path in place of `${NAME}`.
    pub(super) fn set_path(&mut self, name: &str, path: &Path) {
        let value = paths::slashed(path);
        if matches!(self.start, Start::Words(_)) {
            self.start = self.start.replace(&format!("${{{name}}}"), &value);
        }
        self.variables.push((name.to_owned(), value));
    }

    pub(super) fn run(
        &self,
        host: Host,
        handler: &Handler,
        payload: &Value,
        limit: Duration,
    ) -> Result<HookOutput, NotRun> {
        let mut command = match &self.start {
            Start::Line(line) => adapter(host).shell(line, handler.value),
            Start::Words(words) => Command::new(&words[0]).args(&words[1..]),
        };
        for (name, value) in &self.variables {
            command = command.env(name, value);
        }
        let output = command
            .cwd(&self.folder)
            .stdin(format!("{payload}\n"))
            .run(limit)?;
        let stdout = output.stdout_text().into_owned();
        Ok(HookOutput {
            moment: moment_of(host, handler.event),
            event: handler.event.to_owned(),
            code: output.code,
            // Hosts take anything but one JSON object for plain text.
            reply: serde_json::from_str(&stdout)
                .ok()
                .filter(Value::is_object)
                .unwrap_or_default(),
            stderr: output.stderr_text().into_owned(),
            stdout,
        })
    }
}

/// The moment of one of a host's events, by any of its names.
pub(super) fn moment_of(host: Host, event: &str) -> Moment {
    let adapter = adapter(host);
    match moment_in(adapter.events(), event) {
        Moment::Other => moment_in(adapter.synonyms(), event),
        moment => moment,
    }
}

/// What the host would send for an event, under the name in its origin. `None` if it sends no such
/// event for this call.
pub(super) fn payload(event: &Event) -> Option<Value> {
    let adapter = adapter(event.origin.host);
    let mut payload = json!({
        "session_id": event.session,
        "cwd": event.cwd.to_string_lossy(),
        "hook_event_name": event.origin.name,
    });
    if let Some(agent) = &event.agent {
        payload["agent_id"] = json!(agent);
    }
    match &event.body {
        Body::SessionStart(_) => payload["source"] = json!("startup"),
        Body::Prompt(prompt) | Body::Notice(prompt) => payload["prompt"] = json!(prompt),
        Body::SettingsChange(path) => payload["file_path"] = json!(path.to_string_lossy()),
        Body::Stop(stopping) => {
            payload["stop_hook_active"] = json!(false);
            if let Some(message) = &stopping.last_message {
                payload["last_assistant_message"] = json!(message);
            }
        }
        Body::BeforeTool(call) | Body::AfterTool(call, _) => {
            let ToolCall { tool, input } = tool_call(event, call)?;
            payload["tool_name"] = json!(tool);
            payload["tool_input"] = input;
        }
        Body::Other => {}
    }
    adapter.sign(&mut payload, event);
    Some(payload)
}

fn tool_call(event: &Event, call: &Call) -> Option<ToolCall> {
    let adapter = adapter(event.origin.host);
    let name = &event.origin.name;
    match &call.action {
        Action::Shell { command, .. } => adapter.call(name, Probe::Shell(command)),
        Action::Read(read) => adapter.call(name, Probe::Read(&read.path.to_string_lossy())),
        Action::Edit(edits) => {
            let [Edit { path, change, .. }] = edits.as_slice() else {
                return None;
            };
            let path = &path.to_string_lossy();
            match change {
                Change::Write(content) => adapter.call(name, Probe::Write { path, content }),
                Change::Replace(replacements) => {
                    let [only] = replacements.as_slice() else {
                        return None;
                    };
                    adapter.call(
                        name,
                        Probe::Replace {
                            path,
                            old: &only.old,
                            new: &only.new,
                        },
                    )
                }
                Change::Delete | Change::Opaque(_) => None,
            }
        }
        Action::Tool { .. } | Action::Other => None,
    }
}
