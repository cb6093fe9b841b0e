//! Reads a shell command without running it: which programs it would start, with what, and where.
//!
//! `parse` turns POSIX shell, PowerShell or `cmd` text into one small tree. `walk` follows that
//! tree as the shell would, through variables, `cd`, pipes, wrappers and nested shells, and leaves
//! a flat list of [`Call`]s. What those programs do is for `project::programs` to say, and commands
//! are read through its `parse`, which also sees through launchers such as `npx`.
//!
//! The parser is hand-made for three reasons. The crates for bash either misread valid input (a
//! continued word, two heredocs on a line) or overflow the stack on deep nesting. A grammar table
//! costs a large share of hookd's start-up, which is paid on every tool call. And PowerShell and
//! `cmd` need a parser anyway. Depth and work are capped, and whatever was not read is a [`Gap`],
//! never silence.

mod batches;
mod builtins;
mod call;
mod expand;
mod foreign;
mod interpreters;
mod nested;
mod options;
mod output;
mod parse;
mod redirects;
#[cfg(test)]
mod tests;
mod walk;
mod wrappers;

use std::fmt;

pub(crate) use call::{
    Arg, Call, Link, Mode, Origin, PRESENT, Redirect, Separator, UNKNOWN, UNSET, is_absolute,
    join_path,
};
pub(crate) use expand::expand_braces;
pub(crate) use foreign::string_arguments;
pub(crate) use interpreters::SHELLS;
pub(crate) use options::{Options, after_words, listed};
pub(crate) use wrappers::{Unwrap, Wrapped, Wrapper};

use crate::event::Dialect;

/// What a command line would do.
#[derive(Debug, Default)]
pub(crate) struct Script {
    /// In the order they start: a substitution comes before the call that uses it.
    pub calls: Vec<Call>,
    /// Set when `calls` may be incomplete.
    pub gap: Option<Gap>,
}

impl Script {
    /// Each simple command's words, with wrappers removed.
    pub(crate) fn commands(&self) -> Vec<Vec<String>> {
        self.calls
            .iter()
            .filter(|call| !call.program.is_empty())
            .map(Call::words)
            .collect()
    }
}

/// Why part of a command was not understood.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gap {
    Unclosed(&'static str),
    Unexpected(&'static str),
    TooDeep,
    TooLong,
    Encoded,
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unclosed(what) => write!(f, "it has an unclosed {what}"),
            Self::Unexpected(what) => write!(f, "it has an unexpected {what}"),
            Self::TooDeep => f.write_str("it is nested too deeply"),
            Self::TooLong => f.write_str("it expands to too much text"),
            Self::Encoded => f.write_str("it holds an encoded command"),
        }
    }
}

/// What the shell would find around it. Paths use forward slashes.
pub(crate) trait Surroundings {
    fn directory(&self) -> String;
    /// What `git rev-parse --show-toplevel` would print.
    fn root(&self) -> String;
    fn variable(&self, name: &str) -> Option<String>;
    fn is_directory(&self, path: &str) -> bool;
    /// The folders of the submodules of the work tree that holds a folder.
    fn submodules(&self, _folder: &str) -> Vec<String> {
        Vec::new()
    }
    /// For a script that is started with arguments: `$0`, `$1` and so on.
    fn parameters(&self) -> &[Arg] {
        &[]
    }
}

/// For questions that the text alone answers.
pub(crate) struct Nowhere;

impl Surroundings for Nowhere {
    fn directory(&self) -> String {
        ".".to_owned()
    }

    fn root(&self) -> String {
        ".".to_owned()
    }

    fn variable(&self, name: &str) -> Option<String> {
        (name == "HOME").then(|| "~".to_owned())
    }

    fn is_directory(&self, _: &str) -> bool {
        true
    }
}

/// Reads `text` as a shell started in `surroundings` would. `launched` knows the wrappers that are
/// not the system's own. Never fails: see [`Script::gap`].
pub(crate) fn read(
    text: &str,
    dialect: Dialect,
    surroundings: &dyn Surroundings,
    launched: Unwrap,
) -> Script {
    walk::Walker::read(text, dialect, surroundings, launched)
}

/// The command with the bodies of its heredocs and here-strings left out, since those are file
/// contents.
pub(crate) fn without_heredocs(text: &str) -> String {
    let dialect = if text.contains("<<") {
        Dialect::Posix
    } else if text.contains('\n') && (text.contains("@'") || text.contains("@\"")) {
        Dialect::PowerShell
    } else {
        return text.to_owned();
    };
    let mut kept = String::new();
    let mut from = 0;
    for body in parse::parse(text, dialect).bodies {
        kept.push_str(&text[from..body.start]);
        from = body.end;
    }
    kept + &text[from..]
}
