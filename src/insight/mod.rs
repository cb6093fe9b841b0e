//! What the journal says about the agent.

pub(crate) mod comply;
pub(crate) mod diagnose;
pub(crate) mod report;
