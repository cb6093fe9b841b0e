//! The tool calls of a headless run, in words that are the same for each client.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub action: Action,
    /// It was refused, or ended in an error.
    pub failed: bool,
}

/// Paths are as the client gave them, which is nearly always absolute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Read(String),
    /// A change to a file that was there.
    Edit(String),
    /// A file written whole, which was not there or may not have been.
    Create(String),
    Shell(String),
    /// Any other tool, by name.
    Other(String),
}
