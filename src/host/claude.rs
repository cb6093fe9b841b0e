//! Claude Code. Its reply is exit 2 with the text on stderr, and it is the host of any payload that no other claims.

use std::convert::identity;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::reply::{Answer, takes_context};
use super::settings::Syntax;
use super::{Adapter, Fields, Kind, Launch, Reply, Scope, matched, user_folder};
use crate::event::{Action, Dialect, Finish, Host, Moment, Origin};
use crate::outcome::{Decision, Stance};

pub struct Claude;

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

    fn finish(&self, payload: &Fields, action: &mut Action) -> Finish {
        let response = payload.object("tool_response");
        if let Action::Edit(edits) = action
            && let [edit] = edits.as_mut_slice()
        {
            edit.previous = response.any_text(&["originalFile", "original_file"]);
        }
        if !matches!(action, Action::Shell { .. }) {
            return Finish { succeeded: Some(true), code: None, output: String::new() };
        }
        // A command in the background fires this event when it starts.
        let ended = !(response.has("backgroundTaskId") || response.has("taskId") || response.is_true("interrupted"));
        let streams = ["stdout", "stderr"].into_iter().filter_map(|key| response.text(key));
        let output = streams.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n");
        Finish { succeeded: ended.then_some(true), code: ended.then_some(0), output }
    }

    fn reply(&self, origin: &Origin, decision: &Decision) -> Reply {
        let context = decision.to_agent.as_deref().filter(|_| takes_context(origin.moment));
        let answer = Answer::default().with("systemMessage", decision.to_user.as_deref()).with_specific(
            origin,
            "additionalContext",
            context,
        );
        match &decision.stance {
            Stance::Proceed => answer.into(),
            Stance::Ask(reason) if origin.moment == Moment::BeforeTool => {
                answer.with_permission(origin, "ask", Some(reason)).into()
            }
            // Never with empty stdout: at a stop, the client would take "no such file" in the text for a missing hook.
            Stance::Block(reason) | Stance::Ask(reason) => {
                Reply { code: 2, stdout: answer.line(), stderr: reason.clone() }
            }
        }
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

    /// Copilot runs a project's entries too. It drops `args` and prefers `bash` or `powershell`, which Claude Code ignores.
    fn entry(&self, launch: &Launch) -> Value {
        let mut handler = if launch.scope == Scope::Shared {
            json!({"type": "command", "command": launch.posix(), "powershell": launch.powershell()})
        } else {
            json!({"type": "command", "command": launch.program, "args": launch.arguments()})
        };
        handler["timeout"] = launch.seconds().into();
        if launch.scope != Scope::Shared && matches!(launch.moment, Moment::AfterTool | Moment::AfterFailedTool) {
            handler["onFailure"] = "block".into();
        }
        if launch.scope == Scope::Local && (launch.moment == Moment::BeforeTool || !launch.is_one_word()) {
            let (key, command) = launch.native();
            handler[key] = command.into();
        }
        matched(launch, identity, json!({"hooks": [handler]}))
    }
}
