//! Gemini CLI. It has its own names for events and tools, counts in milliseconds, and blocks on most exit codes.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::reply::{Answer, Message};
use super::settings::Syntax;
use super::{Adapter, Fields, Kind, Launch, Reply, Scope, matched};
use crate::base::{dirs, env};
use crate::event::{Action, Finish, Host, Moment, Origin};
use crate::outcome::Decision;

pub struct Gemini;

impl Adapter for Gemini {
    fn host(&self) -> Host {
        Host::Gemini
    }

    /// Session events have the common names. VS Code's only source is `new`, and Copilot names no transcript there.
    fn recognises(&self, payload: &Fields) -> bool {
        payload.has("timestamp")
            && payload.text("hook_event_name").is_some_and(|name| match name.as_str() {
                "SessionStart" | "SessionEnd" => payload.has("transcript_path") && !payload.is("source", "new"),
                name => name.starts_with("Before") || name.starts_with("After"),
            })
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[
            ("SessionStart", Moment::SessionStart),
            ("BeforeAgent", Moment::Prompt),
            ("BeforeTool", Moment::BeforeTool),
            ("AfterTool", Moment::AfterTool),
            ("AfterAgent", Moment::Stop),
        ]
    }

    fn tools(&self) -> &'static [(&'static str, Kind)] {
        &[
            ("run_shell_command", Kind::NATIVE_SHELL),
            ("write_file", Kind::Edit),
            ("replace", Kind::Edit),
            ("read_file", Kind::Read),
            ("grep_search", Kind::Search { shows_lines: true }),
        ]
    }

    fn finish(&self, payload: &Fields, action: &mut Action) -> Finish {
        let response = payload.object("tool_response");
        if let Some(error) = response.object("error").text("message") {
            return Finish { succeeded: Some(false), code: None, output: error };
        }
        let display = response.object("returnDisplay");
        if let Action::Edit(edits) = action
            && let [edit] = edits.as_mut_slice()
            && !display.is_true("isNewFile")
        {
            edit.previous = display.text("originalContent");
        }
        if !matches!(action, Action::Shell { .. }) {
            return Finish { succeeded: Some(true), code: None, output: String::new() };
        }
        // Lines about the process follow the output. The exit code is among them unless it is 0.
        let told = response.text("llmContent").unwrap_or_default();
        let is_trailer = |line: &&str| {
            ["Exit Code:", "Signal:", "Background PIDs:", "Process Group", "</"]
                .iter()
                .any(|start| line.starts_with(start))
        };
        let trailer: Vec<&str> = told.lines().rev().take_while(is_trailer).collect();
        let field = |name: &str| trailer.iter().find_map(|line| line.strip_prefix(name)).map(str::trim);
        let ended = told.contains("Output:")
            && field("Signal:").is_none()
            && !payload.object("tool_input").is_true("is_background");
        let code = field("Exit Code:").map_or(ended.then_some(0), |code| code.parse().ok());
        let shown = &told.lines().collect::<Vec<_>>()[..told.lines().count() - trailer.len()].join("\n");
        let output = shown.split_once("Output: ").map_or(shown.as_str(), |(_, output)| output).to_owned();
        Finish { succeeded: code.map(|code| code == 0), code, output }
    }

    fn reply(&self, origin: &Origin, decision: &Decision) -> Reply {
        let Message { hold, context } = Message::of(origin, decision);
        Answer::default()
            .with("systemMessage", decision.to_user.as_deref())
            .with_specific(origin, "additionalContext", context.as_deref())
            .with_block(hold.as_deref())
            .into()
    }

    fn file(&self, scope: Scope, root: &Path) -> Option<PathBuf> {
        let base =
            if scope == Scope::User { env::path("GEMINI_CLI_HOME").or_else(dirs::home)? } else { root.to_owned() };
        Some(base.join(".gemini").join("settings.json"))
    }

    fn syntax(&self) -> Syntax {
        Syntax::JsonWithComments
    }

    fn entry(&self, launch: &Launch) -> Value {
        let command = if launch.scope == Scope::Shared { launch.either() } else { launch.native().1 };
        let handler =
            json!({"type": "command", "name": "hookd", "command": command, "timeout": launch.seconds() * 1000});
        matched(launch, |tools| format!("^({tools})$"), json!({"hooks": [handler]}))
    }
}
