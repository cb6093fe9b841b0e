//! Gemini CLI. It has its own names for events and tools, counts in milliseconds, and blocks on
//! most exit codes.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::base::paths;
use crate::event::{Event, Moment, Origin};
use crate::host::adapter::{Adapter, CommandEnd, Events, Signature};
use crate::host::exchange::{self, CommandResult, Heard, HookOutput, Probe, ToolCall};
use crate::host::fields::Fields;
use crate::host::handler::Handler;
use crate::host::launch::{self, Launch};
use crate::host::loaded::{Loaded, Plugin, Troubles};
use crate::host::reply::{Answer, ForAgent, Reply};
use crate::host::scope::Scope;
use crate::host::settings::{self, Syntax};
use crate::host::{matcher, shell_trailer};
use crate::outcome::Decision;

pub(super) const MILLISECONDS: u64 = 1000;

pub(super) struct Gemini;

impl Adapter for Gemini {
    fn signature(&self) -> Signature {
        Signature {
            required: &["timestamp", "transcript_path"],
            transcript: "chats/session-*",
            needs_transcript: true,
            ..Signature::NONE
        }
    }

    fn events(&self) -> Events {
        &[
            ("SessionStart", Moment::SessionStart),
            ("BeforeAgent", Moment::Prompt),
            ("BeforeTool", Moment::BeforeTool),
            ("AfterTool", Moment::AfterTool),
            ("AfterAgent", Moment::Stop),
        ]
    }

    fn other_events(&self) -> &'static [&'static str] {
        &[
            "AfterModel",
            "BeforeModel",
            "BeforeToolSelection",
            "Notification",
            "PreCompress",
            "SessionEnd",
        ]
    }

    fn error_in_result(&self, payload: &Fields) -> Option<String> {
        payload
            .object("tool_response")
            .object("error")
            .text("message")
    }

    fn command_end(&self, payload: &Fields) -> CommandEnd {
        let result = payload
            .object("tool_response")
            .text("llmContent")
            .unwrap_or_default();
        let was_moved =
            !result.contains("Output: ") && result.to_ascii_lowercase().contains("background");
        if was_moved || payload.object("tool_input").is_true("is_background") {
            return CommandEnd::StillRuns(result);
        }
        CommandEnd::Ended(shell_trailer::finish(&result))
    }

    fn previous_text(&self, payload: &Fields) -> Option<String> {
        let display = payload.object("tool_response").object("returnDisplay");
        if display.is_true("isNewFile") {
            None
        } else {
            display.text("originalContent")
        }
    }

    fn reply(&self, origin: &Origin, decision: &Decision) -> Reply {
        let ForAgent { block, context } = ForAgent::new(origin, decision);
        Answer::default()
            .with("systemMessage", decision.to_user.as_deref())
            .with_specific(origin, "additionalContext", context.as_deref())
            .with_block(block.as_deref())
            .into()
    }

    fn file(&self, scope: Scope, folder: &Path) -> PathBuf {
        match scope {
            Scope::User => folder.join("settings.json"),
            Scope::Local | Scope::Shared => folder.join(".gemini").join("settings.json"),
        }
    }

    fn syntax(&self, _: &Path) -> Syntax {
        Syntax::JsonWithComments
    }

    fn entry(&self, launch: &Launch) -> Value {
        let command = if launch.is_shared() {
            launch.either()
        } else {
            launch.native()
        };
        let timeout = launch.seconds() * MILLISECONDS;
        let handler =
            json!({"type": "command", "name": "hookd", "command": command, "timeout": timeout});
        launch::behind(launch.anchored_matcher(), json!({"hooks": [handler]}))
    }

    fn reaches_subfolders(&self, scope: Scope) -> bool {
        scope == Scope::User
    }

    /// Its extensions.
    fn plugins(&self, loaded: &Loaded) -> Vec<Plugin> {
        let Some(folder) = loaded.host.user_folder() else {
            return Vec::new();
        };
        // With no such folder there are no extensions.
        let entries = std::fs::read_dir(folder.join("extensions"))
            .into_iter()
            .flatten()
            .flatten();
        let mut plugins: Vec<Plugin> = entries
            .map(|entry| Plugin {
                id: entry.file_name().to_string_lossy().into_owned(),
                hook_files: vec![entry.path().join("hooks").join("hooks.json")],
                root: entry.path(),
                root_variable: "extensionPath",
            })
            .collect();
        plugins.sort_by(|one, other| one.id.cmp(&other.id));
        plugins
    }

    fn entry_fault(&self, handler: &Handler) -> Option<String> {
        let is_well_formed =
            handler.entry["hooks"].is_array() && handler.value["type"] == "command";
        (!is_well_formed).then(|| "it is not a `command` in a `hooks` list".to_owned())
    }

    fn timeout_seconds(&self, handler: &Value) -> Option<f64> {
        Some(handler["timeout"].as_f64()? / MILLISECONDS as f64)
    }

    fn selects(&self, handler: &Handler, tool: &str) -> bool {
        matcher::matches_as_pattern(handler.matcher().trim(), tool)
    }

    fn inspect(&self, loaded: &Loaded, troubles: &mut Troubles) {
        if loaded.needs_folder_trust() && is_distrusted(loaded) {
            troubles.fault(
                "Gemini CLI was told not to trust this folder, and so loads none of its hooks",
                "Start `gemini` here and change that with `/permissions`.",
            );
        }
    }

    fn call(&self, _: &str, probe: Probe) -> Option<ToolCall> {
        Some(match probe {
            Probe::Write { path, content } => {
                ToolCall::new("write_file", json!({"file_path": path, "content": content}))
            }
            Probe::Replace { path, old, new } => ToolCall::new(
                "replace",
                json!({"file_path": path, "old_string": old, "new_string": new}),
            ),
            Probe::Shell(command) => {
                ToolCall::new("run_shell_command", json!({"command": command}))
            }
            Probe::Read(path) => ToolCall::new("read_file", json!({"file_path": path})),
        })
    }

    fn sign(&self, payload: &mut Value, event: &Event) {
        payload["timestamp"] = exchange::timestamp();
        payload["transcript_path"] = json!("");
        if let Some(CommandResult { output, code }) = CommandResult::in_event(event) {
            payload["tool_response"] =
                json!({"llmContent": format!("Output: {output}\nExit Code: {code}")});
        }
    }

    fn folder_variables(&self) -> &'static [&'static str] {
        &["GEMINI_PROJECT_DIR", "GEMINI_CWD", "CLAUDE_PROJECT_DIR"]
    }

    fn hear(&self, output: &HookOutput) -> Heard {
        if output.reply.is_null() {
            // Plain text goes to the person, or with an exit code above 1 it blocks.
            let text = if output.stdout.trim().is_empty() {
                &output.stderr
            } else {
                &output.stdout
            };
            if output.code > 1 && !text.trim().is_empty() {
                return Heard::new(true, &[text], "");
            }
            return Heard::default();
        }
        let blocked = matches!(output.top("decision"), "block" | "deny");
        let text = match output.moment {
            _ if blocked => output.top("reason"),
            Moment::BeforeTool | Moment::Stop => "",
            _ => output.reply["hookSpecificOutput"]["additionalContext"]
                .as_str()
                .unwrap_or_default(),
        };
        Heard::new(blocked, &[text], output.top("systemMessage"))
    }
}

/// Whether the rule for the nearest folder in `trustedFolders.json` withholds trust. Qwen Code
/// keeps the same file.
pub(super) fn is_distrusted(loaded: &Loaded) -> bool {
    let Some(user_folder) = loaded.host.user_folder() else {
        return false;
    };
    let rules = settings::consult(&user_folder.join("trustedFolders.json"));
    let mut nearest: Option<(PathBuf, &Value)> = None;
    for (name, rule) in rules.as_object().into_iter().flatten() {
        let folder = paths::real(Path::new(name));
        let is_nearer = nearest
            .as_ref()
            .is_none_or(|(other, _)| folder.starts_with(other));
        if loaded.cwd.starts_with(&folder) && is_nearer {
            nearest = Some((folder, rule));
        }
    }
    nearest.is_some_and(|(_, rule)| rule == "DO_NOT_TRUST")
}
