//! Gemini CLI. It has its own names for events and tools, counts in milliseconds, and blocks on
//! most exit codes.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Survey;
use super::reply::{Answer, Message};
use super::settings::{self, Handler, Syntax};
use super::survey::send::{self, Printed, Probe};
use super::{Adapter, Fields, Heard, Kind, Launch, Reply, Scope, matched};
use crate::base::{dirs, env, paths};
use crate::event::{Action, Event, Finish, Host, Moment, Origin};
use crate::outcome::{Broken, BrokenKind, Decision};

pub(crate) struct Gemini;

impl Adapter for Gemini {
    fn host(&self) -> Host {
        Host::Gemini
    }

    /// Session events have the common names. VS Code's only source is `new`, and Copilot names no
    /// transcript there.
    fn recognises(&self, payload: &Fields) -> bool {
        payload.has("timestamp")
            && payload
                .text("hook_event_name")
                .is_some_and(|name| match name.as_str() {
                    "SessionStart" | "SessionEnd" => {
                        payload.has("transcript_path") && !payload.is("source", "new")
                    }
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

    fn mcp_names(&self) -> super::McpNames {
        super::McpNames::StartWith("mcp_")
    }

    fn still_runs(&self, payload: &Fields) -> bool {
        let told = payload.object("tool_response").text("llmContent");
        told.is_some_and(|told| {
            told.contains("Command moved to background") || told.contains("\nBackground PIDs:")
        })
    }

    fn finish(&self, payload: &Fields, action: &mut Action) -> Finish {
        let response = payload.object("tool_response");
        if let Some(error) = response.object("error").text("message") {
            return Finish {
                succeeded: Some(false),
                code: None,
                output: error,
            };
        }
        let display = response.object("returnDisplay");
        if let Action::Edit(edits) = action
            && let [edit] = edits.as_mut_slice()
            && !display.is_true("isNewFile")
        {
            edit.previous = display.text("originalContent");
        }
        if !matches!(action, Action::Shell { .. }) {
            return Finish {
                succeeded: Some(true),
                code: None,
                output: String::new(),
            };
        }
        // Lines about the process follow the output. The exit code is among them unless it is 0.
        let told = response.text("llmContent").unwrap_or_default();
        let is_trailer = |line: &&str| {
            [
                "Exit Code:",
                "Signal:",
                "Background PIDs:",
                "Process Group",
                "</",
            ]
            .iter()
            .any(|start| line.starts_with(start))
        };
        let trailer: Vec<&str> = told.lines().rev().take_while(is_trailer).collect();
        let field = |name: &str| {
            trailer
                .iter()
                .find_map(|line| line.strip_prefix(name))
                .map(str::trim)
        };
        let ended = told.contains("Output:")
            && field("Signal:").is_none()
            && !payload.object("tool_input").is_true("is_background");
        let code = field("Exit Code:").map_or(ended.then_some(0), |code| code.parse().ok());
        let shown =
            &told.lines().collect::<Vec<_>>()[..told.lines().count() - trailer.len()].join("\n");
        let output = shown
            .split_once("Output: ")
            .map_or(shown.as_str(), |(_, output)| output)
            .to_owned();
        Finish {
            succeeded: code.map(|code| code == 0),
            code,
            output,
        }
    }

    fn reply(&self, origin: &Origin, decision: &Decision) -> Reply {
        let Message { hold, context } = Message::of(origin, decision);
        Answer::default()
            .with("systemMessage", decision.to_user.as_deref())
            .with_specific(origin, "additionalContext", context.as_deref())
            .with_block(hold.as_deref())
            .into()
    }

    fn signs(&self) -> &'static [&'static str] {
        &[".gemini", "GEMINI.md"]
    }

    fn file(&self, scope: Scope, root: &Path) -> Option<PathBuf> {
        let base = if scope == Scope::User {
            env::path("GEMINI_CLI_HOME").or_else(dirs::home)?
        } else {
            root.to_owned()
        };
        Some(base.join(".gemini").join("settings.json"))
    }

    fn syntax(&self) -> Syntax {
        Syntax::JsonWithComments
    }

    fn entry(&self, launch: &Launch) -> Value {
        let command = if launch.scope == Scope::Shared {
            launch.either()
        } else {
            launch.native().1
        };
        let handler = json!({"type": "command", "name": "hookd", "command": command, "timeout": launch.seconds() * 1000});
        matched(
            launch,
            |tools| format!("^({tools})$"),
            json!({"hooks": [handler]}),
        )
    }

    fn reaches_subfolders(&self, scope: Scope) -> bool {
        scope == Scope::User
    }

    fn entry_fault(&self, handler: &Handler) -> Option<String> {
        let is_sound = handler.entry["hooks"].is_array() && handler.value["type"] == "command";
        (!is_sound).then(|| "it is not a `command` in a `hooks` list".to_owned())
    }

    fn timeout_seconds(&self, handler: &Value) -> Option<f64> {
        handler["timeout"]
            .as_f64()
            .map(|milliseconds| milliseconds / 1000.0)
    }

    fn inspect(&self, survey: &mut Survey) {
        if let Some((file, Value::Bool(false))) = survey.setting("/hooksConfig/enabled") {
            survey.switched_off("hooksConfig.enabled", &file);
        }
        let lists_hookd = |list: &Value| {
            list.as_array()
                .is_some_and(|names| names.contains(&json!("hookd")))
        };
        let disabling = survey
            .loaded
            .iter()
            .find(|source| lists_hookd(&source.settings["hooksConfig"]["disabled"]));
        if let Some(file) = disabling.map(|source| source.name.clone()) {
            survey.switched_off("hooksConfig.disabled", &file);
        }
        let user_file = self.file(Scope::User, &survey.cwd);
        let folders = user_file
            .map(|file| settings::consult(&file.with_file_name("trustedFolders.json")))
            .unwrap_or_default();
        let rules = folders
            .as_object()
            .into_iter()
            .flatten()
            .map(|(folder, rule)| (paths::real(Path::new(folder)), rule));
        let nearest = rules
            .filter(|(folder, _)| survey.cwd.starts_with(folder))
            .max_by_key(|(folder, _)| folder.clone());
        if survey.needs_folder_trust() && nearest.is_some_and(|(_, rule)| rule == "DO_NOT_TRUST") {
            let cause =
                "Gemini CLI was told not to trust this folder, and so loads none of its hooks";
            survey.faults.push(Broken::new(
                BrokenKind::Config,
                cause,
                "Start `gemini` here and change that with `/permissions`.",
            ));
        }
    }

    fn call(&self, probe: Probe) -> (&'static str, Value) {
        match probe {
            Probe::Write { path, content } => {
                ("write_file", json!({"file_path": path, "content": content}))
            }
            Probe::Shell(command) => ("run_shell_command", json!({"command": command})),
            Probe::Read(path) => ("read_file", json!({"file_path": path})),
        }
    }

    fn sign(&self, payload: &mut Value, event: &Event) {
        payload["timestamp"] = send::timestamp();
        payload["transcript_path"] = json!("");
        if let Some((output, code)) = send::command_result(event) {
            payload["tool_response"] =
                json!({"llmContent": format!("Output: {output}\nExit Code: {code}")});
        }
    }

    fn hear(&self, printed: &Printed) -> Heard {
        let held = printed.top("decision") == "block";
        let text = match printed.moment {
            _ if held => printed.top("reason"),
            Moment::BeforeTool | Moment::Stop => "",
            _ => printed.specific("additionalContext"),
        };
        Heard::new(held, &[text], printed.top("systemMessage"))
    }
}
