//! Codex. It edits by patch, drops a reply that has one unknown key, and runs no hook until the person approves it.

use std::convert::identity;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::reply::{Answer, Message};
use super::{Adapter, Fields, Kind, Launch, Reply, Scope, matched, user_folder};
use crate::event::{Action, Finish, Host, Moment, Origin};
use crate::outcome::Decision;

pub struct Codex;

impl Adapter for Codex {
    fn host(&self) -> Host {
        Host::Codex
    }

    /// Session events have no `turn_id`. Their transcript is a rollout, or `null` in a session that keeps none.
    fn recognises(&self, payload: &Fields) -> bool {
        let is_rollout = || match payload.text("transcript_path") {
            Some(path) => path.rsplit(['/', '\\']).next().is_some_and(|name| name.starts_with("rollout-")),
            None => payload.has("transcript_path") && payload.has("model"),
        };
        !payload.has("prompt_id") && (payload.has("turn_id") || is_rollout())
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[
            ("SessionStart", Moment::SessionStart),
            ("UserPromptSubmit", Moment::Prompt),
            ("PreToolUse", Moment::BeforeTool),
            ("PostToolUse", Moment::AfterTool),
            ("Stop", Moment::Stop),
            ("SubagentStop", Moment::SubagentStop),
        ]
    }

    fn tools(&self) -> &'static [(&'static str, Kind)] {
        &[("Bash", Kind::NATIVE_SHELL), ("apply_patch", Kind::Patch)]
    }

    /// A patch that fails sends no event, and a command's result has no exit code.
    fn finish(&self, payload: &Fields, action: &mut Action) -> Finish {
        match action {
            Action::Edit(_) => Finish { succeeded: Some(true), code: None, output: String::new() },
            _ => Finish { succeeded: None, code: None, output: payload.text("tool_response").unwrap_or_default() },
        }
    }

    fn reply(&self, origin: &Origin, decision: &Decision) -> Reply {
        let Message { hold, context } = Message::of(origin, decision);
        let answer = Answer::default().with("systemMessage", decision.to_user.as_deref()).with_specific(
            origin,
            "additionalContext",
            context.as_deref(),
        );
        match origin.moment {
            Moment::BeforeTool => answer.with_permission(origin, "deny", hold.as_deref()).into(),
            _ => answer.with_block(hold.as_deref()).into(),
        }
    }

    fn file(&self, scope: Scope, root: &Path) -> Option<PathBuf> {
        let folder = if scope == Scope::User { user_folder("CODEX_HOME", ".codex")? } else { root.join(".codex") };
        Some(folder.join("hooks.json"))
    }

    fn entry(&self, launch: &Launch) -> Value {
        let mut handler = if launch.scope == Scope::Shared {
            json!({"type": "command", "command": launch.posix(), "commandWindows": launch.powershell()})
        } else {
            json!({"type": "command", "command": launch.native().1})
        };
        handler["timeout"] = launch.seconds().into();
        matched(launch, identity, json!({"hooks": [handler]}))
    }
}
