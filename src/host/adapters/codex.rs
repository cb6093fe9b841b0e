//! Codex. It edits by patch, drops a reply that has one unknown key, and runs no hook until the
//! person approves it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::{Value, json};

use crate::base::{paths, text};
use crate::event::{Dialect, Event, Finish, Moment, Origin};
use crate::host::adapter::{Adapter, CommandEnd, Events, Quirks, Signature};
use crate::host::exchange::{CommandResult, Heard, HookOutput, Probe, ToolCall};
use crate::host::fields::Fields;
use crate::host::handler::Handler;
use crate::host::launch::{self, Launch};
use crate::host::loaded::{self, Loaded, Troubles};
use crate::host::matcher;
use crate::host::reply::{self, Reply};
use crate::host::scope::Scope;
use crate::host::settings::{self, Syntax};
use crate::outcome::Decision;

const HOOK_FILE: &str = "hooks.json";
const REPLY_KEYS: [&str; 7] = [
    "continue",
    "decision",
    "hookSpecificOutput",
    "reason",
    "stopReason",
    "suppressOutput",
    "systemMessage",
];
const APPROVE: &str =
    "Start `codex` here, type `/hooks`, and approve and enable each of hookd's entries.";

pub(super) struct Codex;

impl Adapter for Codex {
    fn signature(&self) -> Signature {
        Signature {
            required: &["transcript_path"],
            usual: &["model", "permission_mode"],
            with_tools: &["turn_id", "tool_use_id"],
            at_stop: &["turn_id"],
            transcript: "rollout*",
            needs_transcript: true,
        }
    }

    fn events(&self) -> Events {
        &[
            ("SessionStart", Moment::SessionStart),
            ("UserPromptSubmit", Moment::Prompt),
            ("PreToolUse", Moment::BeforeTool),
            ("PostToolUse", Moment::AfterTool),
            ("Stop", Moment::Stop),
            ("SubagentStop", Moment::SubagentStop),
        ]
    }

    fn other_events(&self) -> &'static [&'static str] {
        &[
            "Interrupt",
            "PermissionRequest",
            "PostCompact",
            "PreCompact",
            "PreModelRequest",
            "SessionEnd",
            "SubagentStart",
        ]
    }

    /// The result is the output alone. A patch that fails sends no event.
    fn command_end(&self, payload: &Fields) -> CommandEnd {
        CommandEnd::Ended(Finish::unknown(
            payload.text("tool_response").unwrap_or_default(),
        ))
    }

    fn quirks(&self) -> Quirks {
        Quirks {
            hides_typed_input: true,
            ..Quirks::default()
        }
    }

    fn reply(&self, origin: &Origin, decision: &Decision) -> Reply {
        reply::in_claude_codes_json(origin, decision, false)
    }

    fn file(&self, scope: Scope, folder: &Path) -> PathBuf {
        match scope {
            Scope::User => folder.join(HOOK_FILE),
            Scope::Local | Scope::Shared => folder.join(".codex").join(HOOK_FILE),
        }
    }

    fn syntax(&self, file: &Path) -> Syntax {
        if file.ends_with(HOOK_FILE) {
            Syntax::Json
        } else {
            Syntax::Toml
        }
    }

    fn entry(&self, launch: &Launch) -> Value {
        let mut handler = if launch.is_shared() {
            json!({
                "type": "command",
                "command": launch.posix(),
                "commandWindows": launch.powershell(),
            })
        } else {
            json!({"type": "command", "command": launch.native()})
        };
        handler["timeout"] = launch.seconds().into();
        launch::behind(launch.matcher(), json!({"hooks": [handler]}))
    }

    fn file_fault(&self, file: &Path, settings: &Value) -> Option<String> {
        if !file.ends_with(HOOK_FILE) {
            return None;
        }
        let mut keys = settings.as_object()?.keys();
        if let Some(key) = keys.find(|key| !matches!(key.as_str(), "hooks" | "description")) {
            return Some(format!("Codex does not know the key `{key}`"));
        }
        for (event, _) in self.events() {
            if settings["hooks"]
                .get(event)
                .is_some_and(|list| !is_list_of_groups(list))
            {
                return Some(format!("an entry of `hooks.{event}` is ill-formed"));
            }
        }
        None
    }

    fn selects(&self, handler: &Handler, tool: &str) -> bool {
        let aliases: &[&str] = if tool == "apply_patch" {
            &["Edit", "Write"]
        } else {
            &[]
        };
        aliases
            .iter()
            .chain([&tool])
            .any(|name| matcher::matches(handler.matcher(), name))
    }

    fn inspect(&self, loaded: &Loaded, troubles: &mut Troubles) {
        let Some(folder) = loaded.host.user_folder() else {
            return;
        };
        let config_file = folder.join("config.toml");
        // A config that cannot be read approves nothing, and Codex itself says what is wrong.
        let config = settings::consult(&config_file);
        if loaded.needs_folder_trust() && !trusts_project(&config, loaded) {
            troubles.warn(
                "Codex has not been told to trust this project, and until then loads none of its \
                 hooks",
                "Start `codex` here, and answer that you trust the folder.",
            );
        }
        check_approvals(loaded, &config, &config_file, troubles);
    }

    fn call(&self, _: &str, probe: Probe) -> Option<ToolCall> {
        let (tool, command) = match probe {
            Probe::Write { path, content } => {
                ("apply_patch", patch("Add", path, &marked('+', content)))
            }
            Probe::Replace { path, old, new } => {
                let hunk = format!("@@\n{}{}", marked('-', old), marked('+', new));
                ("apply_patch", patch("Update", path, &hunk))
            }
            Probe::Shell(command) => ("Bash", command.to_owned()),
            // Codex has no tool for reading.
            Probe::Read(path) => (
                "Bash",
                format!("cat {}", launch::quote_if_needed(path, Dialect::Posix)),
            ),
        };
        Some(ToolCall::new(tool, json!({"command": command})))
    }

    fn sign(&self, payload: &mut Value, event: &Event) {
        payload["turn_id"] = json!("canary");
        payload["model"] = json!("canary");
        payload["permission_mode"] = json!("default");
        payload["transcript_path"] = Value::Null;
        if let Some(result) = CommandResult::in_event(event) {
            payload["tool_response"] = json!(result.output);
        }
    }

    fn command_keys(&self) -> &'static [&'static str] {
        if cfg!(windows) {
            &["commandWindows", "command"]
        } else {
            &["command"]
        }
    }

    fn hear(&self, output: &HookOutput) -> Heard {
        let mut keys = output
            .reply
            .as_object()
            .into_iter()
            .flat_map(|reply| reply.keys());
        let is_dropped = keys.any(|key| !REPLY_KEYS.contains(&key.as_str()))
            || output.specific("permissionDecision") == "ask";
        if output.code != 0 {
            let reason = output.blocking_stderr().trim();
            Heard::new(!reason.is_empty(), &[reason], "")
        } else if is_dropped {
            Heard::default()
        } else {
            Heard::as_by_claude_code(output)
        }
    }
}

fn patch(verb: &str, path: &str, body: &str) -> String {
    format!("*** Begin Patch\n*** {verb} File: {path}\n{body}*** End Patch\n")
}

fn marked(mark: char, text: &str) -> String {
    let mut lines = String::new();
    for line in text.lines() {
        lines.push(mark);
        lines.push_str(line);
        lines.push('\n');
    }
    lines
}

fn is_list_of_groups(list: &Value) -> bool {
    list.as_array()
        .is_some_and(|groups| groups.iter().all(is_group))
}

fn is_group(group: &Value) -> bool {
    let mut handlers = group["hooks"].as_array().into_iter().flatten();
    (group["matcher"].is_string() || group["matcher"].is_null()) && handlers.all(is_handler)
}

fn is_handler(handler: &Value) -> bool {
    handler["type"].is_string() && (handler["timeout"].is_u64() || handler["timeout"].is_null())
}

/// Trust in the main work tree covers the linked ones.
fn trusts_project(config: &Value, loaded: &Loaded) -> bool {
    let main = loaded::work_trees(&loaded.project).into_iter().next();
    let mut roots = vec![loaded.project.root.clone()];
    roots.extend(main.map(|main| main.root));
    let mut projects = config["projects"].as_object().into_iter().flatten();
    projects.any(|(folder, entry)| {
        entry["trust_level"] == "trusted" && roots.contains(&paths::real(Path::new(folder)))
    })
}

/// An approval holds a private hash of the entry. That cannot be checked here, but one older than
/// the file is suspect.
fn check_approvals(loaded: &Loaded, config: &Value, config_file: &Path, troubles: &mut Troubles) {
    let mut waiting = Vec::new();
    let mut disabled = Vec::new();
    let mut is_stale = false;
    for (file, handler) in loaded.own_handlers() {
        let key = format!(
            "{}:{}:{}:{}",
            file.path.display(),
            snake_case(handler.event),
            handler.group_index,
            handler.index
        );
        let approval = &config["hooks"]["state"][&key];
        if approval["enabled"] == false {
            disabled.push(handler.event);
        } else if !approval["trusted_hash"].is_string() {
            waiting.push(handler.event);
        }
        is_stale |= modified(&file.path) > modified(config_file);
    }
    if !disabled.is_empty() {
        troubles.fault(
            format!(
                "hookd is switched off in Codex for {}",
                text::list(&disabled, disabled.len())
            ),
            APPROVE,
        );
    }
    if !waiting.is_empty() {
        let events = text::list(&waiting, waiting.len());
        troubles.warn(
            format!("Codex skips a hook in silence until you approve it, and these wait: {events}"),
            APPROVE,
        );
    } else if is_stale && disabled.is_empty() {
        troubles.warn(
            "Codex's hooks changed after you approved them, which revokes an approval",
            APPROVE,
        );
    }
}

/// `None`, which is earlier than any time, if the file is not there.
fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|found| found.modified()).ok()
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
