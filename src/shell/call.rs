//! One program start, as far as it can be known before the command runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::event::Dialect;

// Private-use characters stand in a word for the parts that cannot be known, so the rest can still
// be judged.

/// A variable that nothing has set: the shell will put nothing there.
pub(crate) const UNSET: char = '\u{f8f0}';
/// Text that is only known at run time, and may be empty.
pub(crate) const UNKNOWN: char = '\u{f8f1}';
/// Text that is only known at run time, and is not empty.
pub(crate) const PRESENT: char = '\u{f8f2}';
const MARKS: [char; 3] = [UNSET, UNKNOWN, PRESENT];

/// Where part of a word came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The output of the call with this index.
    Call(usize),
    /// A variable that the command did not set itself.
    Variable(String),
}

/// A word after expansion, or the text that flows through a pipe.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Arg {
    pub text: String,
    /// It has a wildcard that the shell or cmdlet will expand.
    pub glob: bool,
    pub origins: Vec<Origin>,
}

impl Arg {
    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// Other text with the same provenance.
    pub(crate) fn with_text(&self, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            glob: self.glob,
            origins: self.origins.clone(),
        }
    }

    pub(crate) fn is_known(&self) -> bool {
        !self.text.contains(MARKS)
    }

    /// Nothing of it is known.
    pub(crate) fn is_opaque(&self) -> bool {
        !self.text.is_empty()
            && self
                .text
                .chars()
                .all(|c| MARKS.contains(&c) || c.is_whitespace())
    }

    /// The calls whose output is in it.
    pub(crate) fn sources(&self) -> impl Iterator<Item = usize> {
        self.origins.iter().filter_map(|origin| match origin {
            Origin::Call(index) => Some(*index),
            Origin::Variable(_) => None,
        })
    }

    /// The outside variables that are in it.
    pub(crate) fn variables(&self) -> impl Iterator<Item = &str> {
        self.origins.iter().filter_map(|origin| match origin {
            Origin::Variable(name) => Some(name.as_str()),
            Origin::Call(_) => None,
        })
    }

    /// For people: an unknown part shows as its variable, or as `$(…)`.
    pub(crate) fn display(&self) -> String {
        if self.is_known() {
            return self.text.clone();
        }
        let name = self
            .variables()
            .last()
            .map(|name| format!("${}", name.trim_start_matches('$')));
        self.text
            .replace(UNSET, name.as_deref().unwrap_or("$…"))
            .replace(MARKS, "$(…)")
    }

    pub(super) fn append(&mut self, other: &Self) {
        self.text.push_str(&other.text);
        self.glob |= other.glob;
        self.origins.extend_from_slice(&other.origins);
    }

    pub(super) fn joined(args: &[Self]) -> Self {
        let mut all = Self::default();
        for (index, arg) in args.iter().enumerate() {
            if index > 0 {
                all.text.push(' ');
            }
            all.append(arg);
        }
        all
    }

    /// What copying it costs, in the units of the walker's budget.
    pub(super) fn weight(&self) -> usize {
        self.text.len() + 32 * (self.origins.len() + 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Read,
    Write,
    Append,
}

/// A file that the shell opens for a call. Null devices and copied descriptors are left out.
#[derive(Clone, Debug)]
pub(crate) struct Redirect {
    pub mode: Mode,
    pub target: Arg,
    /// It is the call's standard input or output, not another descriptor.
    pub standard: bool,
}

/// How a call depends on the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Link {
    #[default]
    Always,
    IfOk,
    IfFailed,
}

/// A value is a list, for arrays and `$@`.
pub(super) type Variables = Arc<BTreeMap<String, Vec<Arg>>>;

/// A simple command with its wrappers removed.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    /// In lower case, with no folder or `.exe`; a PowerShell alias becomes its cmdlet. Empty for a
    /// bare redirect.
    pub program: String,
    /// The program as it was written.
    pub typed: String,
    pub args: Vec<Arg>,
    pub dialect: Dialect,
    pub directory: Arc<str>,
    pub redirects: Vec<Redirect>,
    pub input: Option<Arc<Arg>>,
    /// What it prints, for programs such as `echo` whose output follows from the text.
    pub output: Option<Arg>,
    /// The program text that a shell or interpreter is given.
    pub code: Option<Arg>,
    /// Its output goes to the agent, not into a pipe, a file or a substitution.
    pub shown: bool,
    /// It runs in a container or on another machine, so its paths cannot be looked up.
    pub remote: bool,
    pub link: Link,
    pub(super) variables: Variables,
}

impl Call {
    /// Whether the program is one of `names`, which are separated by spaces.
    pub(crate) fn is(&self, names: &str) -> bool {
        super::listed(names, &self.program)
    }

    /// Whether any argument is exactly one of `words`.
    pub(crate) fn has(&self, words: &str) -> bool {
        self.args.iter().any(|arg| super::listed(words, &arg.text))
    }

    /// The variables that the command itself set before this call, or for it.
    pub(crate) fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables
            .iter()
            .filter_map(|(name, value)| Some((name.as_str(), value.first()?.text.as_str())))
    }

    /// `text` as a path from this call's directory, with forward slashes.
    pub(crate) fn path(&self, text: &str) -> String {
        if self.dialect == Dialect::Posix && !has_drive(text) {
            join_path(&self.directory, text)
        } else {
            join_path(&self.directory, &text.replace('\\', "/"))
        }
    }

    /// The program and its arguments, for people.
    pub(crate) fn words(&self) -> Vec<String> {
        let program = Arg::new(self.typed.as_str()).display();
        std::iter::once(program)
            .chain(self.args.iter().map(Arg::display))
            .collect()
    }
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':'] | [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// Absolute on any system. A path that starts with an unknown part counts, since nothing can be put
/// before it.
pub(crate) fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.starts_with(MARKS) || has_drive(path)
}

/// Joins and resolves `.` and `..` by the text alone. The result has no final slash, unless it is
/// the root.
pub(crate) fn join_path(directory: &str, path: &str) -> String {
    let directory = if is_absolute(path) { "" } else { directory };
    let start = if directory.is_empty() {
        path
    } else {
        directory
    };
    let mut parts: Vec<&str> = Vec::new();
    for part in directory.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts
                .last()
                .is_some_and(|last| last.contains(MARKS) || *last == "..") =>
            {
                parts.push(part)
            }
            ".." if parts.len() == 1 && has_drive(parts[0]) => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let joined = parts.join("/");
    match parts.as_slice() {
        _ if cfg!(windows) && start.starts_with("//") && parts.len() > 1 => format!("//{joined}"),
        _ if start.starts_with('/') => format!("/{joined}"),
        [only] if has_drive(only) => format!("{joined}/"),
        [] => ".".to_owned(),
        _ => joined,
    }
}
