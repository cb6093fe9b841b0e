//! OpenCode 1 and 2. Neither has command hooks, so `init` writes a plugin that calls hookd: see
//! [`shim`]. The payloads and replies here are that plugin's.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::event::{Event, Finish, Moment, Origin};
use crate::host::adapter::{Adapter, CommandEnd, Events, Signature};
use crate::host::exchange::{CommandResult, Heard, HookOutput, Probe, ToolCall};
use crate::host::fields::Fields;
use crate::host::launch::Launch;
use crate::host::loaded::{Loaded, Troubles};
use crate::host::reply::{Answer, ForAgent, Reply};
use crate::host::scope::Scope;
use crate::host::settings::Syntax;
use crate::host::shim;
use crate::outcome::Decision;

pub(super) struct Opencode;

impl Adapter for Opencode {
    fn signature(&self) -> Signature {
        Signature {
            required: &["opencode_line"],
            ..Signature::NONE
        }
    }

    fn events(&self) -> Events {
        shim::EVENTS
    }

    fn other_events(&self) -> &'static [&'static str] {
        &[]
    }

    fn error_in_result(&self, payload: &Fields) -> Option<String> {
        payload.object("tool_response").text("error")
    }

    fn command_end(&self, payload: &Fields) -> CommandEnd {
        let response = payload.object("tool_response");
        let output = response.text("output").unwrap_or_default();
        match response.number("exit") {
            Some(code) => CommandEnd::Ended(Finish::exited(code, output)),
            None if response.is("status", "running") => CommandEnd::StillRuns(output),
            None => CommandEnd::Ended(Finish::unknown(output)),
        }
    }

    fn reply(&self, origin: &Origin, decision: &Decision) -> Reply {
        let ForAgent { block, context } = ForAgent::new(origin, decision);
        Answer::default()
            .with("block", block.as_deref())
            .with("context", context.as_deref())
            .with("message", decision.to_user.as_deref())
            .into()
    }

    fn file(&self, scope: Scope, folder: &Path) -> PathBuf {
        match scope {
            Scope::Local => folder
                .join(".opencode")
                .join("plugins")
                .join("hookd.local.js"),
            Scope::Shared => folder.join(".opencode").join("plugins").join("hookd.js"),
            Scope::User => folder.join("plugins").join("hookd.js"),
        }
    }

    fn syntax(&self, _: &Path) -> Syntax {
        Syntax::Shim
    }

    fn entry(&self, launch: &Launch) -> Value {
        let mut entry = json!({"command": launch.program, "args": launch.arguments()});
        if let Some(reply) = &launch.fallback_reply {
            entry["ifMissing"] = reply.as_str().into();
        }
        entry
    }

    /// Its own settings only switch plugins on and off.
    fn takes_hooks_from(&self, file: &Path) -> bool {
        file.extension().is_some_and(|extension| extension == "js")
    }

    fn file_fault(&self, _: &Path, settings: &Value) -> Option<String> {
        (settings["edited"] == true)
            .then(|| "its code has been changed since `hookd init` wrote it".to_owned())
    }

    fn inspect(&self, loaded: &Loaded, troubles: &mut Troubles) {
        for file in loaded.usable_files() {
            if file.settings["outdated"] == true {
                troubles.warn(
                    format!("`{}` was written by another version of hookd", file.name),
                    format!(
                        "Run `{}` to register it afresh.",
                        file.scope.init(loaded.host)
                    ),
                );
            }
        }
    }

    fn call(&self, _: &str, probe: Probe) -> Option<ToolCall> {
        Some(match probe {
            Probe::Write { path, content } => {
                ToolCall::new("write", json!({"path": path, "content": content}))
            }
            Probe::Replace { path, old, new } => ToolCall::new(
                "edit",
                json!({"path": path, "oldString": old, "newString": new}),
            ),
            Probe::Shell(command) => ToolCall::new("shell", json!({"command": command})),
            Probe::Read(path) => ToolCall::new("read", json!({"path": path})),
        })
    }

    fn sign(&self, payload: &mut Value, event: &Event) {
        payload["opencode_line"] = json!(2);
        if let Some(CommandResult { output, code }) = CommandResult::in_event(event) {
            payload["tool_response"] = json!({"output": output, "exit": code});
        }
    }

    fn hear(&self, output: &HookOutput) -> Heard {
        let block = output.top("block");
        let can_block = output.moment != Moment::AfterTool;
        Heard::new(
            can_block && !block.is_empty(),
            &[block, output.top("context")],
            output.top("message"),
        )
    }
}
