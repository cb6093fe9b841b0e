//! Whether the agent is getting anywhere.
