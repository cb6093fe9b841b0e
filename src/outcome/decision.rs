//! What the host is to do about an event, and what each party is told.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Decision {
    pub stance: Stance,
    /// Context that holds nothing up. Never set at a stop, where it would restart the agent.
    pub to_agent: Option<String>,
    pub to_user: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Stance {
    /// No objection. It is never an "allow", which would skip the person's own permission prompt.
    Proceed,
    /// Deny the call, report on the edit, or refuse the stop. The agent reads the text.
    Block(String),
    /// Before a tool only: put it to the person. A host that cannot ask blocks.
    Ask(String),
}

impl Decision {
    /// Nothing to say.
    pub(crate) const SILENT: Self = Self {
        stance: Stance::Proceed,
        to_agent: None,
        to_user: None,
    };
}
