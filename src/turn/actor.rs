//! Whom an event comes from.

use serde::{Deserialize, Serialize};

use crate::event::Host;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct AgentId {
    /// The [`Session::key`](super::Session::key).
    pub session: String,
    /// `None` for the session's main agent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subagent: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Actor {
    pub id: AgentId,
    pub host: Host,
    pub turn: String,
    /// Whether the session has had a start or a prompt. Some hosts give a subagent a session of its
    /// own, which has neither, and no stop.
    pub was_opened: bool,
    /// The host's process, where it says which that is.
    pub client: Option<u32>,
    /// The selftest's events have a ledger of their own, so that no canary is ever owed or undone.
    pub is_selftest: bool,
}

impl Actor {
    /// For a command that a person typed, which has no session and no turn.
    pub(crate) fn person() -> Self {
        Self {
            id: AgentId::default(),
            host: Host::Claude,
            turn: String::new(),
            was_opened: true,
            client: None,
            is_selftest: false,
        }
    }
}

impl AgentId {
    pub(crate) fn is_main(&self) -> bool {
        self.subagent.is_none()
    }
}
