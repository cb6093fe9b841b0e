//! Plays the host for one event: its payload, its matchers, its shell, and its reading of the
//! reply.

use std::path::Path;

use serde_json::{Value, json};

use super::{Survey, coverage};
use crate::base::{clock, env, files, text};
use crate::event::{Action, Body, Call, Edit, Event, Moment};
use crate::host::{Adapter, Scope, adapter};
use crate::outcome::{Broken, BrokenKind};
use crate::process::{self, Command};

/// What a host would make of a reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Heard {
    /// It denied the call, put it to the person, or refused the stop.
    pub held: bool,
    /// All that would reach the model.
    pub to_agent: String,
    pub to_user: String,
}

/// A tool call, in the three forms that every host has a tool for.
#[derive(Clone, Copy)]
pub(crate) enum Probe<'a> {
    Write { path: &'a str, content: &'a str },
    Shell(&'a str),
    Read(&'a str),
}

/// What the registered command printed.
pub(crate) struct Printed {
    pub moment: Moment,
    pub code: i32,
    pub stderr: String,
    /// The lines of stdout that are JSON.
    pub lines: Vec<Value>,
    event: &'static str,
}

impl Printed {
    /// A text in the reply, or none.
    pub(crate) fn top(&self, key: &str) -> &str {
        self.lines
            .last()
            .and_then(|reply| reply[key].as_str())
            .unwrap_or_default()
    }

    /// A text in `hookSpecificOutput`, which hosts ignore unless it names the event.
    pub(crate) fn specific(&self, key: &str) -> &str {
        let specific = self.lines.last().map(|reply| &reply["hookSpecificOutput"]);
        specific
            .filter(|it| it["hookEventName"] == self.event)
            .and_then(|it| it[key].as_str())
            .unwrap_or_default()
    }
}

impl Heard {
    pub(in crate::host) fn new(held: bool, to_agent: &[&str], to_user: &str) -> Self {
        let to_agent: Vec<_> = to_agent
            .iter()
            .copied()
            .filter(|text| !text.is_empty())
            .collect();
        Self {
            held,
            to_agent: to_agent.join("\n"),
            to_user: to_user.to_owned(),
        }
    }
}

impl Survey {
    /// Sends an event to the registered command as the host would: its payload, its matchers, its
    /// shell. The event's name and its tool's name are left for this to fill in. `env` is added
    /// to the command's environment.
    pub(crate) fn send(&self, event: &Event, env: &[(&str, &str)]) -> Result<Heard, Broken> {
        let adapter = adapter(self.host);
        let title = self.host.title();
        let moment = match event.origin.moment {
            Moment::AfterFailedTool => adapter.failed_command(),
            moment => moment,
        };
        let again = format!(
            "Run `{}` to register it afresh.",
            Scope::Local.init(self.host)
        );
        let unheard = |what: &str| {
            Broken::new(
                BrokenKind::Config,
                format!("{title} would not call hookd for `{what}`"),
                &again,
            )
        };
        let &(name, _) = adapter
            .events()
            .iter()
            .find(|(_, at)| *at == moment)
            .ok_or_else(|| unheard(moment.name()))?;
        let payload = payload(adapter, name, event)?;
        let tool = payload["tool_name"].as_str();

        let called = self
            .handlers()
            .map(|(_, handler)| handler)
            .filter(|handler| handler.event == name);
        let called =
            called.filter(|handler| tool.is_none_or(|tool| adapter.selects(handler.entry, tool)));
        let handler = called.min_by_key(|handler| !coverage::can_start(self, handler));
        let handler = handler.ok_or_else(|| unheard(tool.unwrap_or(name)))?;

        let command = adapter
            .command(handler.value, &self.cwd)
            .cwd(&self.cwd)
            .env(env::CLAUDE_PROJECT_DIR, &self.cwd);
        let command = env
            .iter()
            .fold(command, |command, (name, value)| command.env(name, value));
        let output = command
            .stdin(format!("{payload}\n"))
            .run(moment.registered_timeout())?;
        let stdout = text::decode(&output.stdout);
        let stderr = text::decode(&output.stderr).into_owned();
        let lines = stdout
            .lines()
            .filter(|line| !line.trim().is_empty())
            .map(serde_json::from_str);
        let failed = |what: String| {
            Broken::new(
                BrokenKind::Crashed,
                format!("the command registered for {title}'s `{name}` {what}"),
                &again,
            )
        };
        let excerpt = |output: &str| text::cut(&text::one_line(output), 300).into_owned();
        let lines = lines
            .collect::<Result<_, _>>()
            .map_err(|_| failed(format!("printed no JSON: {}", excerpt(&stdout))))?;
        if output.code != 0 && !(output.code == 2 && adapter.holds_by_exit_code()) {
            return Err(failed(format!(
                "exited with {}: {}",
                output.code,
                excerpt(&stderr)
            )));
        }
        Ok(adapter.hear(&Printed {
            moment,
            code: output.code,
            stderr,
            lines,
            event: name,
        }))
    }
}

fn payload(adapter: &dyn Adapter, name: &str, event: &Event) -> Result<Value, Broken> {
    let mut payload = json!({"session_id": event.session, "cwd": event.cwd.to_string_lossy(), "hook_event_name": name});
    if let Some(agent) = &event.agent {
        payload["agent_id"] = json!(agent);
    }
    match &event.body {
        Body::SessionStart => payload["source"] = json!("startup"),
        Body::Prompt(prompt) | Body::Notice(prompt) => payload["prompt"] = json!(prompt),
        Body::SettingsChange(path) => payload["file_path"] = json!(path.to_string_lossy()),
        Body::Stop(_) => payload["stop_hook_active"] = json!(false),
        Body::BeforeTool(call) | Body::AfterTool(call, _) => {
            let (tool, input) = probe(adapter, call, matches!(event.body, Body::AfterTool(..)))?;
            payload["tool_name"] = json!(tool);
            payload["tool_input"] = input;
        }
        Body::Other => {}
    }
    adapter.sign(&mut payload, event);
    Ok(payload)
}

/// An edit goes as a write of the text that it leaves.
fn probe(
    adapter: &dyn Adapter,
    call: &Call,
    is_done: bool,
) -> Result<(&'static str, Value), Broken> {
    let unsendable = || Broken::bug("the selftest has no payload for this kind of call");
    Ok(match &call.action {
        Action::Shell { command, .. } => adapter.call(Probe::Shell(command)),
        Action::Read(read) => adapter.call(Probe::Read(&read.path.to_string_lossy())),
        Action::Edit(edits) => {
            let [Edit { path, change, .. }] = edits.as_slice() else {
                return Err(unsendable());
            };
            let content = match files::read_text(path)? {
                Some(current) if is_done => current,
                current => change
                    .apply(&current.unwrap_or_default())
                    .ok_or_else(unsendable)?,
            };
            adapter.call(Probe::Write {
                path: &path.to_string_lossy(),
                content: &content,
            })
        }
        Action::Tool { .. } | Action::Other => return Err(unsendable()),
    })
}

/// The output and the exit code, if the event is the end of a shell command.
pub(crate) fn command_result(event: &Event) -> Option<(&str, i32)> {
    match &event.body {
        Body::AfterTool(
            Call {
                action: Action::Shell { .. },
                ..
            },
            finish,
        ) => Some((
            &finish.output,
            finish
                .code
                .unwrap_or((finish.succeeded == Some(false)).into()),
        )),
        _ => None,
    }
}

/// The time as hosts write it in a payload.
pub(crate) fn timestamp() -> Value {
    clock::format(clock::now()).into()
}

/// A handler's command in the platform's shell. `key` holds this platform's variant, where the host
/// has one.
pub(crate) fn in_shell(handler: &Value, key: &str) -> Command {
    let line = handler[key]
        .as_str()
        .or(handler["command"].as_str())
        .unwrap_or_default();
    let either = |first: &str, second: &str| {
        process::find(first, &[], Path::new(".")).unwrap_or_else(|| second.into())
    };
    if cfg!(windows) {
        Command::new(either("pwsh", "powershell")).args([
            "-NoProfile",
            "-NonInteractive",
            "-Command",
            line,
        ])
    } else {
        Command::new(either("bash", "/bin/sh")).args(["-c", line])
    }
}
