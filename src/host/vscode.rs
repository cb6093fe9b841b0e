//! VS Code's Local agent, as its documentation describes it. It reads Copilot's files, but has its own tools and reply.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::copilot::Copilot;
use super::reply::{Answer, Message};
use super::{Adapter, Fields, Kind, Launch, Reply, Scope};
use crate::event::{Action, Finish, Host, Moment, Origin};
use crate::outcome::{Decision, Stance};

pub struct Vscode;

impl Adapter for Vscode {
    fn host(&self) -> Host {
        Host::Vscode
    }

    /// Copilot CLI gives a call no id, and names a transcript only together with a reason for stopping.
    fn recognises(&self, payload: &Fields) -> bool {
        let names_transcript = payload.has("transcript_path") && !payload.has("stop_reason");
        Copilot.recognises(payload) && (payload.has("tool_use_id") || payload.has("hookEventName") || names_transcript)
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        Copilot.events()
    }

    fn tools(&self) -> &'static [(&'static str, Kind)] {
        &[
            ("run_in_terminal", Kind::NATIVE_SHELL),
            ("create_file", Kind::Edit),
            ("replace_string_in_file", Kind::Edit),
            ("multi_replace_string_in_file", Kind::Edit),
            ("insert_edit_into_file", Kind::Edit),
            ("edit_notebook_file", Kind::Edit),
            ("apply_patch", Kind::Patch),
            ("read_file", Kind::Read),
            ("grep_search", Kind::Search { shows_lines: true }),
        ]
    }

    fn event_name(&self, payload: &Fields) -> Option<String> {
        payload.any_text(&["hook_event_name", "hookEventName"])
    }

    fn session_keys(&self) -> &'static [&'static str] {
        &["session_id", "sessionId"]
    }

    fn finish(&self, payload: &Fields, action: &mut Action) -> Finish {
        let output = matches!(action, Action::Shell { .. }).then(|| payload.text("tool_response")).flatten();
        Finish { succeeded: None, code: None, output: output.unwrap_or_default() }
    }

    fn reply(&self, origin: &Origin, decision: &Decision) -> Reply {
        let Message { hold, context } = Message::of(origin, decision);
        let hold = hold.as_deref();
        let answer = Answer::default().with("systemMessage", decision.to_user.as_deref()).with_specific(
            origin,
            "additionalContext",
            context.as_deref(),
        );
        match (origin.moment, &decision.stance) {
            (Moment::BeforeTool, Stance::Ask(_)) => answer.with_permission(origin, "ask", hold),
            (Moment::BeforeTool, _) => answer.with_permission(origin, "deny", hold),
            (Moment::Stop, _) => {
                answer.with_specific(origin, "decision", hold.and(Some("block"))).with_specific(origin, "reason", hold)
            }
            _ => answer.with_block(hold),
        }
        .into()
    }

    fn file(&self, scope: Scope, root: &Path) -> Option<PathBuf> {
        Copilot.file(scope, root)
    }

    fn entry(&self, launch: &Launch) -> Value {
        Copilot.entry(launch)
    }
}
