//! Copilot CLI. It borrows Claude Code's names but not its fields, and hides the reason of any exit
//! code but 0.
//!
//! The spelling of a registered event picks the payload's dialect. hookd registers `PascalCase`,
//! and reads both.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::base::{clock, paths};
use crate::event::{Event, Finish, Moment, Origin};
use crate::host::adapter::{Adapter, CommandEnd, Events, Signature, moment_in};
use crate::host::exchange::{self, CommandResult, Heard, HookOutput, Probe, ToolCall};
use crate::host::fields::Fields;
use crate::host::launch::{self, Launch};
use crate::host::loaded::{Loaded, Troubles};
use crate::host::reply::{Answer, ForAgent, Reply};
use crate::host::scope::Scope;
use crate::host::settings::{self, Syntax};
use crate::outcome::Decision;

pub(super) struct Copilot;

impl Adapter for Copilot {
    fn signature(&self) -> Signature {
        Signature {
            required: &["timestamp"],
            at_stop: &["stop_reason", "transcript_path"],
            transcript: "session-state/*/events.jsonl",
            ..Signature::NONE
        }
    }

    fn events(&self) -> Events {
        &[
            ("SessionStart", Moment::SessionStart),
            ("UserPromptSubmit", Moment::Prompt),
            ("PreToolUse", Moment::BeforeTool),
            ("PostToolUse", Moment::AfterTool),
            ("PostToolUseFailure", Moment::AfterFailedTool),
            ("Stop", Moment::Stop),
        ]
    }

    fn other_events(&self) -> &'static [&'static str] {
        &[
            "ErrorOccurred",
            "Notification",
            "PermissionRequest",
            "PreCompact",
            "SessionEnd",
            "SubagentStart",
            "SubagentStop",
            "agentStop",
            "errorOccurred",
            "notification",
            "permissionRequest",
            "postResult",
            "postToolUseFailure",
            "preCompact",
            "preMcpToolCall",
            "prePRDescription",
            "sessionEnd",
            "sessionStart",
            "subagentStart",
            "subagentStop",
            "userPromptSubmitted",
            "userPromptTransformed",
        ]
    }

    fn event_name(&self, payload: &Fields) -> Option<String> {
        if payload.has("hook_event_name") || !payload.has("sessionId") {
            return payload.text("hook_event_name");
        }
        Some(unnamed_event(payload).to_owned())
    }

    /// A subagent runs as a session of its own, with a prompt that is not the person's and a plain
    /// `Stop`.
    fn moment(&self, name: &str, payload: &Fields) -> Moment {
        let is_subagent = payload.text("parent_agent_id").is_some() && payload.has("agent_id");
        match moment_in(self.events(), name) {
            Moment::SessionStart | Moment::Prompt if is_subagent => Moment::Other,
            Moment::Stop if is_subagent => Moment::SubagentStop,
            moment => moment,
        }
    }

    fn session_keys(&self) -> &'static [&'static str] {
        &["parent_agent_id", "session_id", "sessionId"]
    }

    fn error_in_result(&self, payload: &Fields) -> Option<String> {
        let kind = result(payload).any_text(&["result_type", "resultType"])?;
        (kind != "success").then(|| result_text(payload))
    }

    /// The last line is `<shellId: 1 completed with exit code 3>`, unless the command goes on.
    fn command_end(&self, payload: &Fields) -> CommandEnd {
        let text = result_text(payload);
        let (output, last_line) = text.rsplit_once('\n').unwrap_or(("", &text));
        let code = last_line
            .rsplit_once("with exit code ")
            .map(|(_, code)| code.trim_end_matches('>').parse());
        match code {
            Some(Ok(code)) => CommandEnd::Ended(Finish::exited(code, output.to_owned())),
            _ if last_line.contains("shellId") => CommandEnd::StillRuns(text),
            _ => CommandEnd::Ended(Finish::unknown(text)),
        }
    }

    fn reply(&self, origin: &Origin, decision: &Decision) -> Reply {
        let ForAgent { block, context } = ForAgent::new(origin, decision);
        let block = block.as_deref();
        let mut to_user = decision.to_user.as_deref();
        let mut answer = Answer::default().with("additionalContext", context.as_deref());
        match origin.moment {
            Moment::BeforeTool => {
                answer = answer
                    .with("permissionDecision", block.and(Some("deny")))
                    .with("permissionDecisionReason", block);
            }
            // A prompt cannot be blocked, and the reason for blocking one is meant for the person.
            Moment::Prompt => to_user = to_user.or(block),
            _ => answer = answer.with_block(block),
        }
        let mut reply = Reply::from(answer);
        if let Some(message) = to_user {
            let progress = json!({"type": "progress", "message": message});
            reply.stdout.insert_str(0, &format!("{progress}\n"));
        }
        reply
    }

    fn file(&self, scope: Scope, folder: &Path) -> PathBuf {
        match scope {
            Scope::Local => folder
                .join(".github")
                .join("hooks")
                .join("hookd.local.json"),
            Scope::Shared => folder.join(".github").join("hooks").join("hookd.json"),
            Scope::User => folder.join("hooks").join("hookd.json"),
        }
    }

    fn syntax(&self, file: &Path) -> Syntax {
        let is_hook_file = file
            .parent()
            .is_some_and(|folder| folder.ends_with("hooks"));
        if is_hook_file {
            Syntax::Json
        } else {
            Syntax::JsonWithComments
        }
    }

    fn required_keys(&self) -> Vec<(&'static str, Value)> {
        vec![("version", json!(1))]
    }

    fn entry(&self, launch: &Launch) -> Value {
        let mut handler = if launch.is_shared() {
            json!({"type": "command", "bash": launch.posix(), "powershell": launch.powershell()})
        } else {
            json!({"type": "command", Launch::NATIVE_SHELL: launch.native()})
        };
        handler["timeoutSec"] = launch.seconds().into();
        launch::behind(launch.matcher(), handler)
    }

    fn takes_hooks_from(&self, file: &Path) -> bool {
        !file.ends_with("config.json")
    }

    fn timeout_seconds(&self, handler: &Value) -> Option<f64> {
        handler["timeoutSec"]
            .as_f64()
            .or(handler["timeout"].as_f64())
    }

    fn inspect(&self, loaded: &Loaded, troubles: &mut Troubles) {
        let Some(folder) = loaded.host.user_folder() else {
            return;
        };
        let config = settings::consult(&folder.join("config.json"));
        let mut trusted = config["trustedFolders"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        let is_trusted = trusted.any(|name| {
            loaded
                .project
                .root
                .starts_with(paths::real(Path::new(name)))
        });
        if loaded.needs_folder_trust() && !is_trusted {
            troubles.warn(
                "Copilot CLI has not been told to trust this folder, and until then skips its \
                 hooks in silence",
                "Start `copilot` in the project's root, and have it remember the folder.",
            );
        }
    }

    fn synonyms(&self) -> Events {
        &[
            ("preToolUse", Moment::BeforeTool),
            ("postToolUse", Moment::AfterTool),
        ]
    }

    fn call(&self, event: &str, probe: Probe) -> Option<ToolCall> {
        let (pascal_case, camel_case, input) = match probe {
            Probe::Write { path, content } => (
                "Write",
                "create",
                json!({"path": path, "file_text": content}),
            ),
            Probe::Replace { path, old, new } => (
                "Edit",
                "edit",
                json!({"path": path, "old_str": old, "new_str": new}),
            ),
            Probe::Shell(command) => ("Bash", Launch::NATIVE_SHELL, json!({"command": command})),
            Probe::Read(path) => ("Read", "view", json!({"path": path})),
        };
        Some(ToolCall::new(
            if is_camel_case(event) {
                camel_case
            } else {
                pascal_case
            },
            input,
        ))
    }

    fn sign(&self, payload: &mut Value, event: &Event) {
        let result = match CommandResult::in_event(event) {
            Some(CommandResult { output, code }) => {
                format!("{output}\n<shellId: 0 completed with exit code {code}>")
            }
            None => String::new(),
        };
        let has_result =
            !matches!(event.origin.moment, Moment::BeforeTool) && event.call().is_some();
        if is_camel_case(&event.origin.name) {
            *payload = json!({
                "sessionId": event.session,
                "timestamp": clock::now(),
                "cwd": payload["cwd"],
                "toolName": payload["tool_name"],
                "toolArgs": payload["tool_input"],
            });
            if has_result {
                payload["toolResult"] =
                    json!({"resultType": "success", "textResultForLlm": result});
            }
            return;
        }
        payload["timestamp"] = exchange::timestamp();
        if has_result {
            payload["tool_result"] =
                json!({"result_type": "success", "text_result_for_llm": result});
        }
        if event.origin.moment == Moment::Stop {
            payload["stop_reason"] = json!("end_turn");
        }
    }

    fn hook_folder(&self, _: &Path, handler: &Value, root: &Path) -> PathBuf {
        root.join(handler["cwd"].as_str().unwrap_or_default())
    }

    fn folder_variables(&self) -> &'static [&'static str] {
        &["COPILOT_PROJECT_DIR", "CLAUDE_PROJECT_DIR"]
    }

    fn command_keys(&self) -> &'static [&'static str] {
        &[Launch::NATIVE_SHELL, "command", "exec"]
    }

    fn how_to_be_heard(&self, event: &str) -> &'static str {
        if event.eq_ignore_ascii_case("PreToolUse") {
            r#"Print `{"permissionDecision": "deny", "permissionDecisionReason": "…"}`."#
        } else {
            r#"Print `{"additionalContext": "…"}`, and exit 0."#
        }
    }

    fn hear(&self, output: &HookOutput) -> Heard {
        if output.code != 0 {
            let to_user = output.blocking_stderr();
            return Heard::new(output.moment == Moment::BeforeTool, &[], to_user);
        }
        // Lines of progress for the person may come before the reply.
        let mut output = output.clone();
        let mut to_user = String::new();
        for line in output
            .stdout
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        {
            match line["message"].as_str() {
                Some(message) if line["type"] == "progress" => to_user.push_str(message),
                _ if line.is_object() && !to_user.is_empty() => output.reply = line,
                _ => {}
            }
        }
        let context = output.top("additionalContext");
        if output.moment != Moment::BeforeTool {
            return Heard::new(
                output.top("decision") == "block",
                &[output.top("reason"), context],
                &to_user,
            );
        }
        let verdicts = [
            output.top("permissionDecision"),
            output.specific("permissionDecision"),
        ];
        let denies = verdicts
            .iter()
            .any(|verdict| matches!(*verdict, "deny" | "ask"));
        let reasons = [
            output.top("permissionDecisionReason"),
            output.specific("permissionDecisionReason"),
            context,
        ];
        Heard::new(denies, &reasons, &to_user)
    }
}

fn is_camel_case(event: &str) -> bool {
    event.starts_with(|first: char| first.is_ascii_lowercase())
}

/// A `camelCase` payload names no event, so its fields have to tell.
fn unnamed_event(payload: &Fields) -> &'static str {
    if payload.has("toolName") {
        return if payload.object("toolResult").has("resultType") {
            "PostToolUse"
        } else if payload.text("error").is_some() {
            "PostToolUseFailure"
        } else {
            "PreToolUse"
        };
    }
    if payload.has("stopReason") {
        "Stop"
    } else if payload.has("prompt") {
        "UserPromptSubmit"
    } else if payload.has("source") {
        "SessionStart"
    } else {
        "Notification"
    }
}

fn result<'a>(payload: &Fields<'a>) -> Fields<'a> {
    payload.object(if payload.has("tool_result") {
        "tool_result"
    } else {
        "toolResult"
    })
}

fn result_text(payload: &Fields) -> String {
    result(payload)
        .any_text(&["text_result_for_llm", "textResultForLlm"])
        .unwrap_or_default()
}
