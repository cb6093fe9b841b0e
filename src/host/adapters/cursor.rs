//! Cursor, from its documentation and from payloads that its users have published. It also runs
//! Claude Code's settings, with these payloads.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::event::{Event, Finish, Moment, Origin};
use crate::host::adapter::{Adapter, CommandEnd, Events, Signature, moment_in};
use crate::host::exchange::{BLOCKING_EXIT, CommandResult, Heard, HookOutput, Probe, ToolCall};
use crate::host::fields::Fields;
use crate::host::launch::{self, Launch};
use crate::host::reply::{Answer, ForAgent, Reply};
use crate::host::scope::Scope;
use crate::outcome::Decision;

/// Older events, each about one kind of tool, whose payloads hold the tool's input themselves.
const BEFORE_SHELL: &str = "beforeShellExecution";
const AFTER_EDIT: &str = "afterFileEdit";

pub(super) struct Cursor;

impl Adapter for Cursor {
    fn signature(&self) -> Signature {
        Signature {
            required: &["conversation_id"],
            usual: &["cursor_version", "workspace_roots"],
            ..Signature::NONE
        }
    }

    fn events(&self) -> Events {
        &[
            ("sessionStart", Moment::SessionStart),
            ("beforeSubmitPrompt", Moment::Prompt),
            ("preToolUse", Moment::BeforeTool),
            ("postToolUse", Moment::AfterTool),
            ("postToolUseFailure", Moment::AfterFailedTool),
            ("stop", Moment::Stop),
        ]
    }

    fn other_events(&self) -> &'static [&'static str] {
        &[
            "afterAgentResponse",
            "afterAgentThought",
            "afterMCPExecution",
            "afterShellExecution",
            "afterTabFileEdit",
            "beforeMCPExecution",
            "beforeReadFile",
            "beforeTabFileRead",
            "preCompact",
            "sessionEnd",
            "subagentStart",
            "subagentStop",
            "workspaceOpen",
        ]
    }

    fn moment(&self, name: &str, payload: &Fields) -> Moment {
        match name {
            // A follow-up would restart an agent that the person has just stopped.
            "stop" if payload.is("status", "aborted") || payload.is("status", "error") => {
                Moment::Other
            }
            BEFORE_SHELL => Moment::BeforeTool,
            _ => moment_in(self.events(), name),
        }
    }

    fn session_keys(&self) -> &'static [&'static str] {
        &["conversation_id", "session_id"]
    }

    fn command_end(&self, payload: &Fields) -> CommandEnd {
        let json = payload.json("tool_output");
        let result = Fields::parse(&json).0;
        let output = result.joined(&["output", "stdout", "stderr"]);
        CommandEnd::Ended(match result.number("exitCode") {
            Some(code) => Finish::exited(code, output),
            None if output.is_empty() => {
                Finish::unknown(payload.text("tool_output").unwrap_or_default())
            }
            None => Finish::unknown(output),
        })
    }

    fn reply(&self, origin: &Origin, decision: &Decision) -> Reply {
        let ForAgent { block, context } = ForAgent::new(origin, decision);
        let to_user = decision.to_user.as_deref();
        let answer = Answer::default();
        let stdout = match (origin.moment, block.as_deref()) {
            // Some versions give the model `user_message` alone, so the reason is in both.
            (Moment::BeforeTool, Some(reason)) => {
                let both = match to_user {
                    Some(news) => format!("{reason}\n\n{news}"),
                    None => reason.to_owned(),
                };
                answer
                    .with("permission", Some("deny"))
                    .with("agent_message", Some(reason))
                    .with("user_message", Some(&both))
                    .line()
            }
            (Moment::Prompt, Some(reason)) => {
                format!("{}\n", json!({"continue": false, "user_message": reason}))
            }
            // Never empty: some versions take that for a denial.
            (Moment::BeforeTool | Moment::Prompt, None) => answer.line(),
            (Moment::Stop, reason) => answer.with("followup_message", reason).line(),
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

    fn file(&self, scope: Scope, folder: &Path) -> PathBuf {
        match scope {
            Scope::User => folder.join("hooks.json"),
            Scope::Local | Scope::Shared => folder.join(".cursor").join("hooks.json"),
        }
    }

    fn required_keys(&self) -> Vec<(&'static str, Value)> {
        vec![("version", json!(1))]
    }

    fn entry(&self, launch: &Launch) -> Value {
        launch::behind(
            launch.matcher(),
            json!({"command": launch.plain(), "timeout": launch.seconds()}),
        )
    }

    fn tools_added_later(&self) -> &'static [&'static str] {
        &["StrReplace", "ApplyPatch"]
    }

    fn file_fault(&self, _: &Path, settings: &Value) -> Option<String> {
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

    fn synonyms(&self) -> Events {
        &[
            (BEFORE_SHELL, Moment::BeforeTool),
            (AFTER_EDIT, Moment::AfterTool),
        ]
    }

    fn call(&self, event: &str, probe: Probe) -> Option<ToolCall> {
        match (event, probe) {
            (AFTER_EDIT, Probe::Replace { path, old, new }) => {
                let edits = json!([{"old_string": old, "new_string": new}]);
                Some(ToolCall::new(
                    "Write",
                    json!({"file_path": path, "edits": edits}),
                ))
            }
            (AFTER_EDIT, _) => None,
            (_, Probe::Shell(command)) => Some(ToolCall::new("Shell", json!({"command": command}))),
            (BEFORE_SHELL, _) => None,
            (_, Probe::Write { path, content }) => Some(ToolCall::new(
                "Write",
                json!({"file_path": path, "content": content}),
            )),
            (_, Probe::Replace { path, old, new }) => Some(ToolCall::new(
                "StrReplace",
                json!({"path": path, "old_string": old, "new_string": new}),
            )),
            (_, Probe::Read(path)) => Some(ToolCall::new("Read", json!({"file_path": path}))),
        }
    }

    fn sign(&self, payload: &mut Value, event: &Event) {
        payload["conversation_id"] = json!(event.session);
        payload["workspace_roots"] = json!([payload["cwd"]]);
        if let Some(CommandResult { output, code }) = CommandResult::in_event(event) {
            let result = json!({"exitCode": code, "stdout": output});
            payload["tool_output"] = result.to_string().into();
        }
        if event.origin.moment == Moment::Stop {
            payload["status"] = json!("completed");
        }
        if [BEFORE_SHELL, AFTER_EDIT].contains(&event.origin.name.as_str())
            && let Some(fields) = payload.as_object_mut()
            && let Some(Value::Object(input)) = fields.shift_remove("tool_input")
        {
            fields.shift_remove("tool_name");
            fields.extend(input);
        }
    }

    /// The user's hooks start beside their file.
    fn hook_folder(&self, file: &Path, _: &Value, root: &Path) -> PathBuf {
        if file.starts_with(root) {
            root.to_owned()
        } else {
            file.with_file_name("")
        }
    }

    fn folder_variables(&self) -> &'static [&'static str] {
        &["CURSOR_PROJECT_DIR", "CLAUDE_PROJECT_DIR"]
    }

    fn how_to_be_heard(&self, event: &str) -> &'static str {
        match event {
            "preToolUse" | BEFORE_SHELL => {
                r#"Print `{"permission": "deny", "user_message": "…"}`, and exit 0."#
            }
            _ => r#"On `postToolUse`, print `{"additional_context": "…"}`, and exit 0."#,
        }
    }

    fn hear(&self, output: &HookOutput) -> Heard {
        if output.event == AFTER_EDIT {
            return Heard::default();
        }
        let denies = output.code == BLOCKING_EXIT
            || matches!(output.top("permission"), "deny" | "ask")
            || output.specific("permissionDecision") == "deny";
        let blocked = (denies && output.moment == Moment::BeforeTool)
            || !output.top("followup_message").is_empty();
        let reasons =
            ["agent_message", "followup_message", "additional_context"].map(|key| output.top(key));
        // Stderr is only logged. That is all that hookd's own notes can count on here.
        let to_user = if output.code == 0 && output.reply.is_object() {
            output.stderr.as_str()
        } else {
            ""
        };
        Heard::new(blocked, &reasons, to_user)
    }
}
