//! What the journal says about the agent.

pub mod comply;
pub mod diagnose;
pub mod report;
