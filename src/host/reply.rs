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
pub(crate) struct Answer(Map<String, Value>);

impl Answer {
    pub(crate) fn with(mut self, key: &str, text: Option<&str>) -> Self {
        self.0
            .extend(text.map(|text| (key.to_owned(), text.into())));
        self
    }

    /// Adds to `hookSpecificOutput`, which counts only when it names the event.
    pub(crate) fn with_specific(mut self, origin: &Origin, key: &str, text: Option<&str>) -> Self {
        if let Some(text) = text {
            self.0
                .entry("hookSpecificOutput")
                .or_insert_with(|| json!({"hookEventName": origin.name}))[key] = text.into();
        }
        self
    }

    /// Adds Claude Code's form of a verdict on a call, which several hosts have taken over.
    pub(crate) fn with_permission(
        self,
        origin: &Origin,
        verdict: &str,
        reason: Option<&str>,
    ) -> Self {
        self.with_specific(origin, "permissionDecision", reason.and(Some(verdict)))
            .with_specific(origin, "permissionDecisionReason", reason)
    }

    pub(crate) fn with_block(self, reason: Option<&str>) -> Self {
        self.with("decision", reason.and(Some("block")))
            .with("reason", reason)
    }

    /// One line, even if it says nothing.
    pub(crate) fn line(self) -> String {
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

/// The agent's text, for a host that takes either a reason to hold it or context, and cannot ask
/// the person.
pub(crate) struct Message {
    pub hold: Option<String>,
    pub context: Option<String>,
}

impl Message {
    /// After a tool there is nothing left to hold, and a block there would replace the tool's
    /// result. So it is context.
    pub(crate) fn of(origin: &Origin, decision: &Decision) -> Self {
        let context = decision
            .to_agent
            .as_deref()
            .filter(|_| takes_context(origin.moment));
        let (Stance::Block(reason) | Stance::Ask(reason)) = &decision.stance else {
            return Self {
                hold: None,
                context: context.map(str::to_owned),
            };
        };
        let text = Some(context.map_or_else(
            || reason.clone(),
            |context| format!("{reason}\n\n{context}"),
        ));
        match origin.moment {
            Moment::SessionStart | Moment::AfterTool | Moment::AfterFailedTool => Self {
                hold: None,
                context: text,
            },
            _ => Self {
                hold: text,
                context: None,
            },
        }
    }
}

/// At a stop context would restart the agent, and at the rest it would void the reply.
pub(crate) fn takes_context(moment: Moment) -> bool {
    !moment.is_stop() && !matches!(moment, Moment::SettingsChange | Moment::Other)
}
