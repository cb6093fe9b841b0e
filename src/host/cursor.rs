//! Cursor, as its documentation describes it. It also runs Claude Code's settings, with these
//! payloads.

use std::convert::identity;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::reply::{Answer, Message};
use super::survey::send::{self, Printed, Probe};
use super::{Adapter, Fields, Heard, Kind, Launch, Reply, Scope, matched, moment_in};
use crate::base::dirs;
use crate::event::{Action, Event, Finish, Host, Moment, Origin};
use crate::outcome::Decision;

pub(crate) struct Cursor;

impl Adapter for Cursor {
    fn host(&self) -> Host {
        Host::Cursor
    }

    fn recognises(&self, payload: &Fields) -> bool {
        ["cursor_version", "workspace_roots", "conversation_id"]
            .iter()
            .any(|key| payload.has(key))
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[
            ("sessionStart", Moment::SessionStart),
            ("beforeSubmitPrompt", Moment::Prompt),
            ("preToolUse", Moment::BeforeTool),
            ("postToolUse", Moment::AfterTool),
            ("postToolUseFailure", Moment::AfterFailedTool),
            ("stop", Moment::Stop),
        ]
    }

    fn tools(&self) -> &'static [(&'static str, Kind)] {
        &[
            ("Shell", Kind::NATIVE_SHELL),
            ("Write", Kind::Edit),
            ("Delete", Kind::Delete),
            ("Read", Kind::Read),
            ("Grep", Kind::Search { shows_lines: true }),
        ]
    }

    fn moment(&self, name: &str, payload: &Fields) -> Moment {
        match name {
            // A follow-up would restart an agent that the person has just stopped.
            "stop" if !payload.is("status", "completed") => Moment::Other,
            "beforeShellExecution" => Moment::BeforeTool,
            _ => moment_in(self.events(), name),
        }
    }

    fn session_keys(&self) -> &'static [&'static str] {
        &["conversation_id", "session_id"]
    }

    fn mcp_names(&self) -> super::McpNames {
        super::McpNames::StartWith("MCP:")
    }

    fn finish(&self, payload: &Fields, action: &mut Action) -> Finish {
        if !matches!(action, Action::Shell { .. }) {
            return Finish {
                succeeded: Some(true),
                code: None,
                output: String::new(),
            };
        }
        let json = payload.text("tool_output").unwrap_or_default();
        let result = Fields::parse(&json).0;
        let code = result.number("exitCode");
        let streams: Vec<_> = ["output", "stdout", "stderr"]
            .into_iter()
            .filter_map(|key| result.text(key))
            .collect();
        let output = if streams.is_empty() {
            json.clone()
        } else {
            streams.join("\n")
        };
        Finish {
            succeeded: code.map(|code| code == 0),
            code,
            output,
        }
    }

    fn reply(&self, origin: &Origin, decision: &Decision) -> Reply {
        let Message { hold, context } = Message::of(origin, decision);
        let hold = hold.as_deref();
        let to_user = decision.to_user.as_deref();
        let answer = Answer::default();
        let stdout = match (origin.moment, hold) {
            (Moment::BeforeTool, Some(_)) => answer
                .with("permission", Some("deny"))
                .with("agent_message", hold)
                .with("user_message", to_user.or(hold))
                .line(),
            (Moment::Prompt, Some(reason)) => {
                format!("{}\n", json!({"continue": false, "user_message": reason}))
            }
            // Never empty: some versions take that for a denial.
            (Moment::BeforeTool | Moment::Prompt, None) => answer.line(),
            (Moment::Stop, _) => answer.with("followup_message", hold).line(),
            _ => answer.with("additional_context", context.as_deref()).line(),
        };
        // Only a denial can carry words for the person. The rest at least reach the editor's log of
        // hooks.
        Reply {
            code: 0,
            stdout,
            stderr: to_user.unwrap_or_default().to_owned(),
        }
    }

    fn signs(&self) -> &'static [&'static str] {
        &[".cursor", ".cursorrules"]
    }

    fn file(&self, scope: Scope, root: &Path) -> Option<PathBuf> {
        let base = if scope == Scope::User {
            dirs::home()?
        } else {
            root.to_owned()
        };
        Some(base.join(".cursor").join("hooks.json"))
    }

    fn required(&self) -> Vec<(&'static str, Value)> {
        vec![("version", json!(1))]
    }

    fn entry(&self, launch: &Launch) -> Value {
        matched(
            launch,
            identity,
            json!({"command": launch.plain(), "timeout": launch.seconds()}),
        )
    }

    fn file_fault(&self, settings: &Value) -> Option<String> {
        let events = settings["hooks"].as_object()?;
        if !settings["version"].is_u64() {
            return Some("`version` is missing or is not a number".to_owned());
        }
        // Which events exist changes with each version, but none is spelt as Claude Code's are.
        let unknown = events
            .keys()
            .find(|event| event.starts_with(char::is_uppercase))?;
        Some(format!("Cursor does not know the event `{unknown}`"))
    }

    fn call(&self, probe: Probe) -> (&'static str, Value) {
        match probe {
            Probe::Write { path, content } => {
                ("Write", json!({"file_path": path, "content": content}))
            }
            Probe::Shell(command) => ("Shell", json!({"command": command})),
            Probe::Read(path) => ("Read", json!({"file_path": path})),
        }
    }

    fn sign(&self, payload: &mut Value, event: &Event) {
        payload["conversation_id"] = json!(event.session);
        if let Some((output, code)) = send::command_result(event) {
            payload["tool_output"] = json!({"exitCode": code, "stdout": output})
                .to_string()
                .into();
        }
        if event.origin.moment == Moment::Stop {
            payload["status"] = json!("completed");
        }
    }

    fn hear(&self, printed: &Printed) -> Heard {
        let held =
            printed.top("permission") == "deny" || !printed.top("followup_message").is_empty();
        let reasons =
            ["agent_message", "followup_message", "additional_context"].map(|key| printed.top(key));
        Heard::new(held, &reasons, &printed.stderr)
    }
}
