//! One rule text for every agent.
