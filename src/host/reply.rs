//! The parts from which each host builds its one form of reply.

use serde_json::{Map, Value, json};

use crate::event::{Moment, Origin};
use crate::outcome::{Decision, Stance};

/// What hookd prints, and how it exits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reply {
    pub code: u8,
    pub stdout: String,
    pub stderr: String,
}

/// A reply's JSON. What is absent is left out, since one `null` makes a host drop the whole reply.
#[derive(Default)]
pub(super) struct Answer(Map<String, Value>);

impl Answer {
    pub(super) fn with(mut self, key: &str, text: Option<&str>) -> Self {
        self.0
            .extend(text.map(|text| (key.to_owned(), text.into())));
        self
    }

    /// Adds to `hookSpecificOutput`, which counts only when it names the event.
    pub(super) fn with_specific(mut self, origin: &Origin, key: &str, text: Option<&str>) -> Self {
        if let Some(text) = text {
            self.0
                .entry("hookSpecificOutput")
                .or_insert_with(|| json!({"hookEventName": origin.name}))[key] = text.into();
        }
        self
    }

    /// Adds Claude Code's form of a verdict on a call, which several hosts have taken over.
    pub(super) fn with_permission(
        self,
        origin: &Origin,
        verdict: &str,
        reason: Option<&str>,
    ) -> Self {
        self.with_specific(origin, "permissionDecision", reason.and(Some(verdict)))
            .with_specific(origin, "permissionDecisionReason", reason)
    }

    pub(super) fn with_block(self, reason: Option<&str>) -> Self {
        self.with("decision", reason.and(Some("block")))
            .with("reason", reason)
    }

    /// One line, even if it says nothing.
    pub(super) fn line(self) -> String {
        format!("{}\n", Value::Object(self.0))
    }
}

impl From<Answer> for Reply {
    fn from(answer: Answer) -> Self {
        Self {
            stdout: if answer.0.is_empty() {
                String::new()
            } else {
                answer.line()
            },
            ..Self::default()
        }
    }
}

/// The agent's text, for a host that takes either a reason to block or context, and cannot ask the
/// person.
pub(super) struct ForAgent {
    pub block: Option<String>,
    pub context: Option<String>,
}

impl ForAgent {
    pub(super) fn new(origin: &Origin, decision: &Decision) -> Self {
        let context = context(origin, decision);
        let (Stance::Block(reason) | Stance::Ask(reason)) = &decision.stance else {
            return Self {
                block: None,
                context: context.map(str::to_owned),
            };
        };
        let text = Some(match context {
            Some(context) => format!("{reason}\n\n{context}"),
            None => reason.clone(),
        });
        // After a tool there is nothing left to block, and a block would replace the tool's result.
        match origin.moment {
            Moment::SessionStart | Moment::AfterTool | Moment::AfterFailedTool => Self {
                block: None,
                context: text,
            },
            _ => Self {
                block: text,
                context: None,
            },
        }
    }
}

/// Claude Code's forms of reply, in JSON alone, as several hosts have taken them over.
pub(super) fn in_claude_codes_json(origin: &Origin, decision: &Decision, can_ask: bool) -> Reply {
    let ForAgent { block, context } = ForAgent::new(origin, decision);
    let answer = Answer::default()
        .with("systemMessage", decision.to_user.as_deref())
        .with_specific(origin, "additionalContext", context.as_deref());
    if origin.moment != Moment::BeforeTool {
        return answer.with_block(block.as_deref()).into();
    }
    let asks = can_ask && matches!(decision.stance, Stance::Ask(_));
    let verdict = if asks { "ask" } else { "deny" };
    answer
        .with_permission(origin, verdict, block.as_deref())
        .into()
}

/// The decision's context, where the event takes any. At a stop it would restart the agent, and at
/// the rest it would void the reply.
pub(super) fn context<'a>(origin: &Origin, decision: &'a Decision) -> Option<&'a str> {
    match origin.moment {
        Moment::Stop | Moment::SubagentStop | Moment::SettingsChange | Moment::Other => None,
        _ => decision.to_agent.as_deref(),
    }
}
