//! Claude Code. Its reply is exit 2 with the text on stderr, and it is the host of any payload that
//! no other claims.

mod plugin;
mod schema;

use std::convert::identity;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Survey;
use super::reply::{Answer, takes_context};
use super::settings::{self, Handler, Syntax};
use super::survey::send::{self, Printed, Probe};
use super::{Adapter, Fields, Heard, Kind, Launch, Reply, Scope, matched, user_folder};
use crate::base::paths;
use crate::event::{Action, Body, Dialect, Event, Finish, Host, Moment, Origin};
use crate::outcome::{Decision, Stance};
use crate::process::{self, Command};

/// Where an administrator's settings live. They beat all others.
const MANAGED: &str = if cfg!(windows) {
    "C:/Program Files/ClaudeCode/managed-settings.json"
} else if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode/managed-settings.json"
} else {
    "/etc/claude-code/managed-settings.json"
};

pub(crate) struct Claude;

impl Adapter for Claude {
    fn host(&self) -> Host {
        Host::Claude
    }

    fn recognises(&self, _: &Fields) -> bool {
        true
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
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

    fn tools(&self) -> &'static [(&'static str, Kind)] {
        &[
            ("Bash", Kind::Shell(Dialect::Posix)),
            ("PowerShell", Kind::Shell(Dialect::PowerShell)),
            ("Monitor", Kind::Watch),
            ("Write", Kind::Edit),
            ("Edit", Kind::Edit),
            ("MultiEdit", Kind::Edit),
            ("NotebookEdit", Kind::Edit),
            ("Read", Kind::Read),
            ("Grep", Kind::Search { shows_lines: false }),
        ]
    }

    fn notices(&self) -> &'static [&'static str] {
        &[
            "<task-notification>",
            "<teammate-message",
            "<agent-message",
            "<cross-session-message",
            "Stop hook feedback:",
        ]
    }

    fn still_runs(&self, payload: &Fields) -> bool {
        let response = payload.object("tool_response");
        response.has("backgroundTaskId") || response.has("taskId")
    }

    fn finish(&self, payload: &Fields, action: &mut Action) -> Finish {
        let response = payload.object("tool_response");
        if let Action::Edit(edits) = action
            && let [edit] = edits.as_mut_slice()
        {
            edit.previous = response.any_text(&["originalFile", "original_file"]);
        }
        if !matches!(action, Action::Shell { .. }) {
            return Finish {
                succeeded: Some(true),
                code: None,
                output: String::new(),
            };
        }
        // A command in the background fires this event when it starts.
        let ended = !(response.has("backgroundTaskId")
            || response.has("taskId")
            || response.is_true("interrupted"));
        let streams = ["stdout", "stderr"]
            .into_iter()
            .filter_map(|key| response.text(key));
        let output = streams
            .filter(|text| !text.is_empty())
            .collect::<Vec<_>>()
            .join("\n");
        Finish {
            succeeded: ended.then_some(true),
            code: ended.then_some(0),
            output,
        }
    }

    fn reply(&self, origin: &Origin, decision: &Decision) -> Reply {
        let context = decision
            .to_agent
            .as_deref()
            .filter(|_| takes_context(origin.moment));
        let answer = Answer::default()
            .with("systemMessage", decision.to_user.as_deref())
            .with_specific(origin, "additionalContext", context);
        match &decision.stance {
            Stance::Proceed => answer.into(),
            Stance::Ask(reason) if origin.moment == Moment::BeforeTool => {
                answer.with_permission(origin, "ask", Some(reason)).into()
            }
            // Never with empty stdout: at a stop, the client would take "no such file" in the text
            // for a missing hook.
            Stance::Block(reason) | Stance::Ask(reason) => Reply {
                code: 2,
                stdout: answer.line(),
                stderr: reason.clone(),
            },
        }
    }

    fn signs(&self) -> &'static [&'static str] {
        &[".claude", "CLAUDE.md"]
    }

    fn file(&self, scope: Scope, root: &Path) -> Option<PathBuf> {
        Some(match scope {
            Scope::Local => root.join(".claude").join("settings.local.json"),
            Scope::Shared => root.join(".claude").join("settings.json"),
            Scope::User => user_folder("CLAUDE_CONFIG_DIR", ".claude")?.join("settings.json"),
        })
    }

    fn syntax(&self) -> Syntax {
        Syntax::JsonWithMark
    }

    /// Copilot runs a project's entries too. It drops `args` and prefers `bash` or `powershell`,
    /// which Claude Code ignores.
    fn entry(&self, launch: &Launch) -> Value {
        let mut handler = if launch.scope == Scope::Shared {
            json!({"type": "command", "command": launch.posix(), "powershell": launch.powershell()})
        } else {
            json!({"type": "command", "command": launch.program, "args": launch.arguments()})
        };
        handler["timeout"] = launch.seconds().into();
        if launch.scope != Scope::Shared
            && matches!(launch.moment, Moment::AfterTool | Moment::AfterFailedTool)
        {
            handler["onFailure"] = "block".into();
        }
        if launch.scope == Scope::Local
            && (launch.moment == Moment::BeforeTool || !launch.is_one_word())
        {
            let (key, command) = launch.native();
            handler[key] = command.into();
        }
        matched(launch, identity, json!({"hooks": [handler]}))
    }

    fn reaches_subfolders(&self, scope: Scope) -> bool {
        scope != Scope::Shared
    }

    fn shares_local_file(&self) -> bool {
        true
    }

    fn plugin(&self, survey: &Survey) -> Option<(String, PathBuf)> {
        plugin::enabled(survey)
    }

    fn file_fault(&self, settings: &Value) -> Option<String> {
        schema::file_fault(settings)
    }

    fn entry_fault(&self, handler: &Handler) -> Option<String> {
        schema::group_fault(handler.entry).or_else(|| schema::handler_fault(handler.value))
    }

    fn inspect(&self, survey: &mut Survey) {
        let managed = settings::consult(Path::new(MANAGED));
        for key in ["disableAllHooks", "allowManagedHooksOnly"]
            .into_iter()
            .filter(|&key| managed[key] == true)
        {
            survey.switched_off(key, MANAGED);
        }
        if let Some((file, Value::Bool(true))) = survey.setting("/disableAllHooks") {
            survey.switched_off("disableAllHooks", &file);
        }
    }

    fn call(&self, probe: Probe) -> (&'static str, Value) {
        match probe {
            Probe::Write { path, content } => {
                ("Write", json!({"file_path": path, "content": content}))
            }
            Probe::Shell(command) => ("Bash", json!({"command": command})),
            Probe::Read(path) => ("Read", json!({"file_path": path})),
        }
    }

    fn failed_command(&self) -> Moment {
        Moment::AfterFailedTool
    }

    fn sign(&self, payload: &mut Value, event: &Event) {
        payload["permission_mode"] = json!("default");
        if let Some(id) = event.call().and_then(|call| call.id.as_ref()) {
            payload["tool_use_id"] = json!(id);
        }
        if let Some((output, code)) = send::command_result(event).filter(|&(_, code)| code != 0) {
            payload["error"] = json!(format!("Exit code {code}\n{output}"));
        } else if let Body::AfterTool(call, finish) = &event.body {
            payload["tool_response"] = match &call.action {
                Action::Edit(edits) => {
                    json!({"originalFile": edits.first().map(|edit| &edit.previous)})
                }
                _ => json!({"stdout": finish.output}),
            };
        }
    }

    fn command(&self, handler: &Value, cwd: &Path) -> Command {
        let word = |value: &Value| {
            value
                .as_str()
                .unwrap_or_default()
                .replace("${CLAUDE_PROJECT_DIR}", &paths::slashed(cwd))
        };
        let shell = if cfg!(windows) {
            git_bash(cwd)
        } else {
            Some("/bin/sh".into())
        };
        match (handler["args"].as_array(), shell) {
            (Some(args), _) => Command::new(word(&handler["command"])).args(args.iter().map(word)),
            (None, Some(shell)) => {
                Command::new(shell).args(["-c", handler["command"].as_str().unwrap_or_default()])
            }
            (None, None) => send::in_shell(handler, "command"),
        }
    }

    fn holds_by_exit_code(&self) -> bool {
        true
    }

    fn hear(&self, printed: &Printed) -> Heard {
        let blocked = printed.code == 2;
        let held = blocked || matches!(printed.specific("permissionDecision"), "deny" | "ask");
        let reason = if blocked {
            &printed.stderr
        } else {
            printed.specific("permissionDecisionReason")
        };
        Heard::new(
            held,
            &[reason, printed.specific("additionalContext")],
            printed.top("systemMessage"),
        )
    }
}

/// Found from git, because the `bash` on PATH can be WSL's.
fn git_bash(cwd: &Path) -> Option<PathBuf> {
    let git = process::find("git", &[], cwd)?;
    git.ancestors()
        .map(|folder| folder.join("bin").join("bash.exe"))
        .find(|bash| bash.is_file())
}
