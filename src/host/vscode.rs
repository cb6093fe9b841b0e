//! VS Code's Local agent, as its documentation describes it. It reads Copilot's files, but has its
//! own tools and reply.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::copilot::Copilot;
use super::reply::{Answer, Message};
use super::survey::send::{self, Printed, Probe};
use super::{Adapter, Fields, Heard, Kind, Launch, Reply, Scope};
use super::{Survey, settings};
use crate::event::{Action, Event, Finish, Host, Moment, Origin};
use crate::outcome::{Decision, Stance};
use crate::process::Command;

pub(crate) struct Vscode;

impl Adapter for Vscode {
    fn host(&self) -> Host {
        Host::Vscode
    }

    /// Copilot CLI gives a call no id, and names a transcript only together with a reason for
    /// stopping.
    fn recognises(&self, payload: &Fields) -> bool {
        let names_transcript = payload.has("transcript_path") && !payload.has("stop_reason");
        Copilot.recognises(payload)
            && (payload.has("tool_use_id") || payload.has("hookEventName") || names_transcript)
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        Copilot.events()
    }

    fn tools(&self) -> &'static [(&'static str, Kind)] {
        &[
            ("run_in_terminal", Kind::NATIVE_SHELL),
            ("create_file", Kind::Edit),
            ("replace_string_in_file", Kind::Edit),
            ("multi_replace_string_in_file", Kind::Edit),
            ("insert_edit_into_file", Kind::Edit),
            ("edit_notebook_file", Kind::Edit),
            ("apply_patch", Kind::Patch),
            ("read_file", Kind::Read),
            ("grep_search", Kind::Search { shows_lines: true }),
        ]
    }

    fn event_name(&self, payload: &Fields) -> Option<String> {
        payload.any_text(&["hook_event_name", "hookEventName"])
    }

    fn session_keys(&self) -> &'static [&'static str] {
        &["session_id", "sessionId"]
    }

    fn mcp_names(&self) -> super::McpNames {
        super::McpNames::StartWith("mcp_")
    }

    fn finish(&self, payload: &Fields, action: &mut Action) -> Finish {
        let output = matches!(action, Action::Shell { .. })
            .then(|| payload.text("tool_response"))
            .flatten();
        Finish {
            succeeded: None,
            code: None,
            output: output.unwrap_or_default(),
        }
    }

    fn reply(&self, origin: &Origin, decision: &Decision) -> Reply {
        let Message { hold, context } = Message::of(origin, decision);
        let hold = hold.as_deref();
        let answer = Answer::default()
            .with("systemMessage", decision.to_user.as_deref())
            .with_specific(origin, "additionalContext", context.as_deref());
        match (origin.moment, &decision.stance) {
            (Moment::BeforeTool, Stance::Ask(_)) => answer.with_permission(origin, "ask", hold),
            (Moment::BeforeTool, _) => answer.with_permission(origin, "deny", hold),
            (Moment::Stop, _) => answer
                .with_specific(origin, "decision", hold.and(Some("block")))
                .with_specific(origin, "reason", hold),
            _ => answer.with_block(hold),
        }
        .into()
    }

    fn signs(&self) -> &'static [&'static str] {
        &[".vscode/mcp.json", ".github/prompts", ".github/chatmodes"]
    }

    fn file(&self, scope: Scope, root: &Path) -> Option<PathBuf> {
        Copilot.file(scope, root)
    }

    fn entry(&self, launch: &Launch) -> Value {
        Copilot.entry(launch)
    }

    /// It ignores matchers.
    fn selects(&self, _: &Value, _: &str) -> bool {
        true
    }

    fn inspect(&self, survey: &mut Survey) {
        if settings::consult(&survey.project.path(".vscode/settings.json"))["chat.useHooks"]
            == false
        {
            survey.switched_off("chat.useHooks", ".vscode/settings.json");
        }
    }

    fn call(&self, probe: Probe) -> (&'static str, Value) {
        match probe {
            Probe::Write { path, content } => {
                ("create_file", json!({"filePath": path, "content": content}))
            }
            Probe::Shell(command) => ("run_in_terminal", json!({"command": command})),
            Probe::Read(path) => ("read_file", json!({"filePath": path})),
        }
    }

    fn sign(&self, payload: &mut Value, event: &Event) {
        payload["timestamp"] = send::timestamp();
        payload["transcript_path"] = json!("");
        if let Some((output, _)) = send::command_result(event) {
            payload["tool_response"] = json!(output);
        }
        if payload.get("source").is_some() {
            payload["source"] = json!("new");
        }
    }

    fn command(&self, handler: &Value, cwd: &Path) -> Command {
        Copilot.command(handler, cwd)
    }

    fn hear(&self, printed: &Printed) -> Heard {
        let held = matches!(printed.specific("permissionDecision"), "deny" | "ask")
            || printed.specific("decision") == "block";
        let reasons = ["permissionDecisionReason", "reason", "additionalContext"]
            .map(|key| printed.specific(key));
        Heard::new(held, &reasons, printed.top("systemMessage"))
    }
}
