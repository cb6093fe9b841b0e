//! Factory Droid, as its documentation describes it. It has Claude Code's events and replies, with
//! tools of its own.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::event::{Event, Finish, Moment, Origin};
use crate::host::adapter::{Adapter, CommandEnd, Events, Signature};
use crate::host::exchange::{CommandResult, Probe, ToolCall};
use crate::host::fields::Fields;
use crate::host::launch::{self, Launch};
use crate::host::reply::{self, Reply};
use crate::host::scope::Scope;
use crate::host::settings::{self, Syntax};
use crate::outcome::Decision;

const HOOK_FILE: &str = "hooks.json";

pub(super) struct Droid;

impl Adapter for Droid {
    fn signature(&self) -> Signature {
        Signature {
            required: &["transcript_path"],
            usual: &["permission_mode"],
            transcript: ".factory/*/*/*.jsonl",
            needs_transcript: true,
            ..Signature::NONE
        }
    }

    fn events(&self) -> Events {
        &[
            ("SessionStart", Moment::SessionStart),
            ("UserPromptSubmit", Moment::Prompt),
            ("PreToolUse", Moment::BeforeTool),
            ("PostToolUse", Moment::AfterTool),
            ("Stop", Moment::Stop),
        ]
    }

    fn other_events(&self) -> &'static [&'static str] {
        &["Notification", "PreCompact", "SessionEnd", "SubagentStop"]
    }

    /// The documentation gives no form for a command's result.
    fn command_end(&self, payload: &Fields) -> CommandEnd {
        let text = payload.text("tool_response");
        let output = text.unwrap_or_else(|| {
            payload
                .object("tool_response")
                .joined(&["output", "stdout", "stderr"])
        });
        CommandEnd::Ended(Finish::unknown(output))
    }

    fn reply(&self, origin: &Origin, decision: &Decision) -> Reply {
        reply::in_claude_codes_json(origin, decision, true)
    }

    fn file(&self, scope: Scope, folder: &Path) -> PathBuf {
        match scope {
            Scope::User => hook_file_in(folder),
            Scope::Local | Scope::Shared => hook_file_in(&folder.join(".factory")),
        }
    }

    fn syntax(&self, file: &Path) -> Syntax {
        // Its older files have the key, as its settings do.
        let has_hooks_key =
            !file.ends_with(HOOK_FILE) || settings::consult(file)["hooks"].is_object();
        if has_hooks_key {
            Syntax::JsonWithComments
        } else {
            Syntax::JsonOfEvents
        }
    }

    fn entry(&self, launch: &Launch) -> Value {
        let command = if launch.is_shared() {
            launch.either()
        } else {
            launch.native()
        };
        let handler = json!({"type": "command", "command": command, "timeout": launch.seconds()});
        launch::behind(launch.matcher(), json!({"hooks": [handler]}))
    }

    fn takes_hooks_from(&self, file: &Path) -> bool {
        let own_folder = file.ancestors().find(|folder| folder.ends_with(".factory"));
        own_folder.is_some_and(|folder| hook_file_in(folder) == file)
    }

    fn call(&self, _: &str, probe: Probe) -> Option<ToolCall> {
        Some(match probe {
            Probe::Write { path, content } => {
                ToolCall::new("Create", json!({"file_path": path, "content": content}))
            }
            Probe::Replace { path, old, new } => ToolCall::new(
                "Edit",
                json!({"file_path": path, "old_str": old, "new_str": new}),
            ),
            Probe::Shell(command) => ToolCall::new("Execute", json!({"command": command})),
            Probe::Read(path) => ToolCall::new("Read", json!({"file_path": path})),
        })
    }

    fn sign(&self, payload: &mut Value, event: &Event) {
        payload["transcript_path"] = json!("");
        payload["permission_mode"] = json!("off");
        if let Some(result) = CommandResult::in_event(event) {
            payload["tool_response"] = json!(result.output);
        }
    }

    fn folder_variables(&self) -> &'static [&'static str] {
        &["FACTORY_PROJECT_DIR"]
    }
}

/// The one file of a folder that it takes hooks from. `hooks.json` hides the others, so it is not
/// made while one of them holds hooks.
fn hook_file_in(folder: &Path) -> PathBuf {
    let current = folder.join(HOOK_FILE);
    let older = folder.join("hooks").join(HOOK_FILE);
    let general = folder.join("settings.json");
    if current.exists() {
        current
    } else if older.exists() {
        older
    } else if settings::consult(&general)["hooks"].is_object() {
        general
    } else {
        current
    }
}
