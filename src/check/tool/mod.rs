//! Whether a project uses a tool, and how to start its own copy.
