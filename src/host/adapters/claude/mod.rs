//! Claude Code. Its reply is exit 2 with the text on stderr, and it is the host of any payload that
//! no other fits better.

mod plugin;
mod schema;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::event::{Action, Body, Event, Finish, Moment, Origin};
use crate::host::adapter::{Adapter, CommandEnd, Events, Quirks, Signature};
use crate::host::exchange::{BLOCKING_EXIT, CommandResult, Probe, ToolCall};
use crate::host::fields::Fields;
use crate::host::handler::Handler;
use crate::host::launch::{self, Launch};
use crate::host::loaded::{Loaded, Plugin};
use crate::host::reply::{self, Answer, Reply};
use crate::host::scope::Scope;
use crate::host::settings::Syntax;
use crate::outcome::{Decision, Stance};
use crate::process::{self, Command};

pub(super) struct Claude;

impl Adapter for Claude {
    fn signature(&self) -> Signature {
        Signature {
            usual: &["transcript_path", "permission_mode"],
            with_tools: &["tool_use_id"],
            transcript: "projects/*/*.jsonl",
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
            ("SubagentStop", Moment::SubagentStop),
            ("ConfigChange", Moment::SettingsChange),
        ]
    }

    fn other_events(&self) -> &'static [&'static str] {
        &[
            "CwdChanged",
            "DirectoryAdded",
            "Elicitation",
            "ElicitationResult",
            "FileChanged",
            "InstructionsLoaded",
            "Interrupt",
            "MessageDisplay",
            "Notification",
            "PermissionDenied",
            "PermissionRequest",
            "PostCompact",
            "PostModelSwitch",
            "PostToolBatch",
            "PreCompact",
            "PreModelSwitch",
            "PreSkillShellCommand",
            "SessionEnd",
            "Setup",
            "StopFailure",
            "SubagentStart",
            "TaskCompleted",
            "TaskCreated",
            "TeammateIdle",
            "UserPromptExpansion",
            "WorktreeCreate",
            "WorktreeRemove",
        ]
    }

    /// A command that fails has an event of its own.
    fn command_end(&self, payload: &Fields) -> CommandEnd {
        let response = payload.object("tool_response");
        let output = response.joined(&["stdout", "stderr"]);
        if response.has("backgroundTaskId") || response.has("taskId") {
            CommandEnd::StillRuns(output)
        } else if response.is_true("interrupted") {
            CommandEnd::Ended(Finish::unknown(output))
        } else {
            CommandEnd::Ended(Finish::exited(0, output))
        }
    }

    fn previous_text(&self, payload: &Fields) -> Option<String> {
        payload
            .object("tool_response")
            .any_text(&["originalFile", "original_file"])
    }

    fn quirks(&self) -> Quirks {
        Quirks {
            fails_commands_apart: true,
            ..Quirks::default()
        }
    }

    fn reply(&self, origin: &Origin, decision: &Decision) -> Reply {
        let answer = Answer::default()
            .with("systemMessage", decision.to_user.as_deref())
            .with_specific(
                origin,
                "additionalContext",
                reply::context(origin, decision),
            );
        match &decision.stance {
            Stance::Proceed => answer.into(),
            Stance::Ask(reason) if origin.moment == Moment::BeforeTool => {
                answer.with_permission(origin, "ask", Some(reason)).into()
            }
            // Never with empty stdout: at a stop, the client would take "no such file" in the text
            // for a missing hook.
            Stance::Block(reason) | Stance::Ask(reason) => Reply {
                code: BLOCKING_EXIT as u8,
                stdout: answer.line(),
                stderr: reason.clone(),
            },
        }
    }

    fn file(&self, scope: Scope, folder: &Path) -> PathBuf {
        match scope {
            Scope::Local => folder.join(".claude").join("settings.local.json"),
            Scope::Shared => folder.join(".claude").join("settings.json"),
            Scope::User => folder.join("settings.json"),
        }
    }

    fn syntax(&self, _: &Path) -> Syntax {
        Syntax::JsonWithMark
    }

    /// Copilot runs a project's entries too. It drops `args` and prefers `bash` or `powershell`,
    /// which Claude Code ignores.
    fn entry(&self, launch: &Launch) -> Value {
        let mut handler = if launch.is_shared() {
            json!({"type": "command", "command": launch.posix(), "powershell": launch.powershell()})
        } else {
            json!({"type": "command", "command": launch.program, "args": launch.arguments()})
        };
        handler["timeout"] = launch.seconds().into();
        let is_after_tool = matches!(launch.moment, Moment::AfterTool | Moment::AfterFailedTool);
        if is_after_tool && !launch.is_shared() {
            handler["onFailure"] = "block".into();
        }
        let could_trap_copilot = launch.moment == Moment::BeforeTool || !launch.is_one_word();
        if launch.via.scope == Scope::Local && could_trap_copilot {
            handler[Launch::NATIVE_SHELL] = launch.native().into();
        }
        launch::behind(launch.matcher(), json!({"hooks": [handler]}))
    }

    fn reaches_subfolders(&self, scope: Scope) -> bool {
        scope != Scope::Shared
    }

    fn shares_local_file(&self) -> bool {
        true
    }

    fn plugins(&self, loaded: &Loaded) -> Vec<Plugin> {
        plugin::enabled(loaded)
    }

    fn file_fault(&self, _: &Path, settings: &Value) -> Option<String> {
        schema::file_fault(settings)
    }

    fn entry_fault(&self, handler: &Handler) -> Option<String> {
        schema::group_fault(handler.entry).or_else(|| schema::handler_fault(handler.value))
    }

    fn call(&self, _: &str, probe: Probe) -> Option<ToolCall> {
        Some(match probe {
            Probe::Write { path, content } => {
                ToolCall::new("Write", json!({"file_path": path, "content": content}))
            }
            Probe::Replace { path, old, new } => ToolCall::new(
                "Edit",
                json!({"file_path": path, "old_string": old, "new_string": new}),
            ),
            Probe::Shell(command) => ToolCall::new("Bash", json!({"command": command})),
            Probe::Read(path) => ToolCall::new("Read", json!({"file_path": path})),
        })
    }

    fn sign(&self, payload: &mut Value, event: &Event) {
        payload["permission_mode"] = json!("default");
        payload["transcript_path"] = json!("");
        if let Some(id) = event.call().and_then(|call| call.id.as_ref()) {
            payload["tool_use_id"] = json!(id);
        }
        match CommandResult::in_event(event) {
            Some(CommandResult { output, code: 0 }) => {
                payload["tool_response"] =
                    json!({"stdout": output, "stderr": "", "interrupted": false});
            }
            Some(CommandResult { output, code }) => {
                payload["error"] = json!(format!("Exit code {code}\n{output}"))
            }
            None => {}
        }
        if let Body::AfterTool(call, _) = &event.body
            && let Action::Edit(edits) = &call.action
            && let [edit] = edits.as_slice()
        {
            let path = edit.path.to_string_lossy();
            payload["tool_response"] = json!({"filePath": path, "originalFile": edit.previous});
        }
    }

    fn folder_variables(&self) -> &'static [&'static str] {
        &["CLAUDE_PROJECT_DIR"]
    }

    fn shell(&self, line: &str, handler: &Value) -> Command {
        let posix_shell = if cfg!(windows) {
            git_bash()
        } else {
            Some("/bin/sh".into())
        };
        match posix_shell {
            Some(shell) if handler["shell"] != "powershell" => {
                Command::new(shell).args(["-c", line])
            }
            _ => launch::in_powershell(line),
        }
    }
}

/// Found from git, because the `bash` on PATH can be WSL's.
fn git_bash() -> Option<PathBuf> {
    let git = process::find("git", &[], Path::new("."))?;
    git.ancestors()
        .map(|folder| folder.join("bin").join("bash.exe"))
        .find(|bash| bash.is_file())
}
