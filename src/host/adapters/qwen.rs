//! Qwen Code. It has Claude Code's events and replies, and Gemini CLI's tools and settings.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::claude::Claude;
use super::gemini::{self, Gemini, MILLISECONDS};
use crate::event::{Event, Moment, Origin};
use crate::host::adapter::{Adapter, CommandEnd, Events, Signature, moment_in};
use crate::host::exchange::{Probe, ToolCall};
use crate::host::fields::Fields;
use crate::host::handler::Handler;
use crate::host::launch::{self, Launch};
use crate::host::loaded::{Loaded, Troubles};
use crate::host::matcher;
use crate::host::reply::{self, Reply};
use crate::host::scope::Scope;
use crate::host::settings::Syntax;
use crate::outcome::Decision;
use crate::process::Command;

pub(super) struct Qwen;

impl Adapter for Qwen {
    fn signature(&self) -> Signature {
        Signature {
            required: &["timestamp", "transcript_path"],
            with_tools: &["permission_mode", "tool_use_id"],
            transcript: "projects/*/chats/*.jsonl",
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
            ("PostToolUseFailure", Moment::AfterFailedTool),
            ("Stop", Moment::Stop),
            ("SubagentStop", Moment::SubagentStop),
        ]
    }

    fn other_events(&self) -> &'static [&'static str] {
        &[
            "InstructionsLoaded",
            "MessageDisplay",
            "Notification",
            "PermissionDenied",
            "PermissionRequest",
            "PostCompact",
            "PostToolBatch",
            "PreCompact",
            "SessionDelete",
            "SessionEnd",
            "StopFailure",
            "SubagentStart",
            "TodoCompleted",
            "TodoCreated",
            "UserPromptExpansion",
        ]
    }

    /// It sends an empty prompt after every tool's result.
    fn moment(&self, name: &str, payload: &Fields) -> Moment {
        match moment_in(self.events(), name) {
            Moment::Prompt if payload.is("prompt", "") => Moment::Other,
            moment => moment,
        }
    }

    fn command_end(&self, payload: &Fields) -> CommandEnd {
        Gemini.command_end(payload)
    }

    fn previous_text(&self, payload: &Fields) -> Option<String> {
        // An empty text is also what it gives for a new file.
        Gemini
            .previous_text(payload)
            .filter(|text| !text.is_empty())
    }

    /// Older versions run a call that a hook asks about.
    fn reply(&self, origin: &Origin, decision: &Decision) -> Reply {
        reply::in_claude_codes_json(origin, decision, false)
    }

    fn file(&self, scope: Scope, folder: &Path) -> PathBuf {
        match scope {
            Scope::User => folder.join("settings.json"),
            Scope::Local | Scope::Shared => folder.join(".qwen").join("settings.json"),
        }
    }

    fn syntax(&self, _: &Path) -> Syntax {
        Syntax::JsonWithComments
    }

    /// On Windows its own shell is `cmd`, so a committed line has to suit that too. Only the hint
    /// at a session's start needs bash.
    fn entry(&self, launch: &Launch) -> Value {
        let mut handler = json!({"type": "command", "name": "hookd"});
        if !launch.is_shared() {
            handler["command"] = launch.native().into();
            handler["shell"] = Launch::NATIVE_SHELL.into();
        } else if launch.fallback_reply.is_some() {
            handler["command"] = launch.posix().into();
            handler["shell"] = "bash".into();
        } else {
            handler["command"] = format!("hookd {} || exit 0", launch.arguments().join(" ")).into();
        }
        // Every version reads a number of 1000 or more as milliseconds.
        handler["timeout"] = (launch.seconds() * MILLISECONDS).into();
        launch::behind(launch.anchored_matcher(), json!({"hooks": [handler]}))
    }

    fn reaches_subfolders(&self, scope: Scope) -> bool {
        scope == Scope::User
    }

    fn timeout_seconds(&self, handler: &Value) -> Option<f64> {
        let timeout = handler["timeout"].as_f64()?;
        let milliseconds = MILLISECONDS as f64;
        Some(if timeout < milliseconds {
            timeout
        } else {
            timeout / milliseconds
        })
    }

    /// It also takes Claude Code's names for its tools.
    fn selects(&self, handler: &Handler, tool: &str) -> bool {
        let aliases: &[&str] = match tool {
            "run_shell_command" => &["Bash", "Shell"],
            "write_file" => &["Write", "WriteFile"],
            "edit" => &["Edit"],
            "read_file" => &["Read", "ReadFile"],
            _ => &[],
        };
        let mut names = handler.matcher().split('|').map(str::trim);
        names.any(|name| aliases.contains(&name))
            || matcher::matches_as_pattern(handler.matcher(), tool)
    }

    fn inspect(&self, loaded: &Loaded, troubles: &mut Troubles) {
        if loaded.needs_folder_trust() && gemini::is_distrusted(loaded) {
            troubles.fault(
                "Qwen Code was told not to trust this folder, and so loads none of its hooks",
                "Start `qwen` here and trust the folder.",
            );
        }
    }

    fn call(&self, event: &str, probe: Probe) -> Option<ToolCall> {
        let call = Gemini.call(event, probe)?;
        Some(match probe {
            Probe::Replace { .. } => ToolCall::new("edit", call.input),
            _ => call,
        })
    }

    fn sign(&self, payload: &mut Value, event: &Event) {
        Claude.sign(payload, event);
        Gemini.sign(payload, event);
    }

    fn folder_variables(&self) -> &'static [&'static str] {
        &[
            "QWEN_PROJECT_DIR",
            "GEMINI_PROJECT_DIR",
            "CLAUDE_PROJECT_DIR",
        ]
    }

    fn shell(&self, line: &str, handler: &Value) -> Command {
        match handler["shell"].as_str() {
            Some("powershell") => launch::in_powershell(line),
            None if cfg!(windows) => Command::new("cmd").args(["/d", "/s", "/c", line]),
            _ if cfg!(windows) => Claude.shell(line, handler),
            _ => launch::in_platform_shell(line),
        }
    }
}
