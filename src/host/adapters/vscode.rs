//! VS Code's Local agent, from its documentation and source. It reads Copilot's files, but has its
//! own tools and reply.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::copilot::Copilot;
use crate::event::{Event, Finish, Moment, Origin};
use crate::host::adapter::{Adapter, CommandEnd, Events, Quirks, Signature};
use crate::host::exchange::{self, CommandResult, Heard, HookOutput, Probe, ToolCall};
use crate::host::fields::Fields;
use crate::host::handler::Handler;
use crate::host::launch::Launch;
use crate::host::reply::{self, Answer, ForAgent, Reply};
use crate::host::scope::Scope;
use crate::outcome::Decision;

pub(super) struct Vscode;

impl Adapter for Vscode {
    fn signature(&self) -> Signature {
        Signature {
            required: &["timestamp"],
            usual: &["transcript_path"],
            with_tools: &["tool_use_id"],
            transcript: "transcripts/*.jsonl",
            ..Signature::NONE
        }
    }

    fn events(&self) -> Events {
        Copilot.events()
    }

    fn other_events(&self) -> &'static [&'static str] {
        &["PreCompact", "SubagentStart", "SubagentStop"]
    }

    fn event_name(&self, payload: &Fields) -> Option<String> {
        payload.any_text(&["hook_event_name", "hookEventName"])
    }

    fn session_keys(&self) -> &'static [&'static str] {
        &["session_id", "sessionId"]
    }

    fn command_end(&self, payload: &Fields) -> CommandEnd {
        CommandEnd::Ended(Finish::unknown(
            payload.text("tool_response").unwrap_or_default(),
        ))
    }

    fn quirks(&self) -> Quirks {
        Quirks {
            saves_late: true,
            terminal_tools: &["run_in_terminal", "send_to_terminal"],
            ..Quirks::default()
        }
    }

    fn reply(&self, origin: &Origin, decision: &Decision) -> Reply {
        if origin.moment != Moment::Stop {
            return reply::in_claude_codes_json(origin, decision, true);
        }
        let reason = ForAgent::new(origin, decision).block;
        Answer::default()
            .with("systemMessage", decision.to_user.as_deref())
            .with_specific(origin, "decision", reason.as_ref().and(Some("block")))
            .with_specific(origin, "reason", reason.as_deref())
            .into()
    }

    fn file(&self, scope: Scope, folder: &Path) -> PathBuf {
        Copilot.file(scope, folder)
    }

    fn entry(&self, launch: &Launch) -> Value {
        Copilot.entry(launch)
    }

    /// Its own settings only switch hooks on and off.
    fn takes_hooks_from(&self, _: &Path) -> bool {
        false
    }

    /// It ignores matchers.
    fn selects(&self, _: &Handler, _: &str) -> bool {
        true
    }

    fn call(&self, _: &str, probe: Probe) -> Option<ToolCall> {
        Some(match probe {
            Probe::Write { path, content } => {
                ToolCall::new("create_file", json!({"filePath": path, "content": content}))
            }
            Probe::Replace { path, old, new } => ToolCall::new(
                "replace_string_in_file",
                json!({"filePath": path, "oldString": old, "newString": new}),
            ),
            Probe::Shell(command) => ToolCall::new("run_in_terminal", json!({"command": command})),
            Probe::Read(path) => ToolCall::new("read_file", json!({"filePath": path})),
        })
    }

    fn sign(&self, payload: &mut Value, event: &Event) {
        payload["timestamp"] = exchange::timestamp();
        payload["transcript_path"] = json!("");
        if let Some(result) = CommandResult::in_event(event) {
            payload["tool_response"] = json!(result.output);
        }
        if event.origin.moment == Moment::SessionStart {
            payload["source"] = json!("new");
        }
    }

    fn command_keys(&self) -> &'static [&'static str] {
        Copilot.command_keys()
    }

    fn hear(&self, output: &HookOutput) -> Heard {
        if output.moment != Moment::Stop {
            return Heard::as_by_claude_code(output);
        }
        let blocked = output.specific("decision") == "block";
        Heard::new(
            blocked,
            &[output.specific("reason")],
            output.top("systemMessage"),
        )
    }
}
