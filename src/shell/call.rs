//! One program start, as far as it can be known before the command runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Options;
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
    /// What a file holds that was opened as the standard input, by its path.
    File(String),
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
    /// Roughly the bytes that a word, or one of its origins, takes besides its text.
    pub(super) const OVERHEAD: usize = 32;

    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// One of the paths that the call at `index` finds.
    pub(crate) fn found_by(index: usize) -> Self {
        Self {
            origins: vec![Origin::Call(index)],
            ..Self::new(PRESENT)
        }
    }

    /// What follows a prefix such as `of=`, if it has that.
    pub(crate) fn after(&self, prefix: &str) -> Option<Self> {
        Some(self.with_text(self.text.strip_prefix(prefix)?))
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
            Origin::Variable(_) | Origin::File(_) => None,
        })
    }

    /// The outside variables that are in it.
    pub(crate) fn variables(&self) -> impl Iterator<Item = &str> {
        self.origins.iter().filter_map(|origin| match origin {
            Origin::Variable(name) => Some(name.as_str()),
            Origin::Call(_) | Origin::File(_) => None,
        })
    }

    /// The file that it was read from by a redirect, as in `xargs rm < list`.
    pub(crate) fn input_file(&self) -> Option<&str> {
        self.origins.iter().find_map(|origin| match origin {
            Origin::File(path) => Some(path.as_str()),
            Origin::Call(_) | Origin::Variable(_) => None,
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

    /// The same value, where the syntax rules out an empty one.
    pub(super) fn not_empty(&self) -> Self {
        self.with_text(self.text.replace(UNKNOWN, &PRESENT.to_string()))
    }

    /// The separate items in piped text, none of which is empty.
    pub(super) fn items(&self, separates: fn(char) -> bool) -> Vec<Self> {
        /// Nobody types more into one command, and each may start a program of its own.
        const MOST_ITEMS: usize = 1000;
        let all = self.not_empty();
        all.text
            .split(separates)
            .filter(|item| !item.is_empty())
            .take(MOST_ITEMS)
            .map(|item| all.with_text(item))
            .collect()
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
        self.text.len() + Self::OVERHEAD * (self.origins.len() + 1)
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

/// What stands after a call, which decides whether its failure is the script's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Separator {
    /// The end of its line, or of the text.
    Line,
    Semicolon,
    And,
    Or,
    Pipe,
    /// A POSIX shell does not wait for the call.
    Ampersand,
}

impl Separator {
    /// As it is written.
    pub(crate) fn symbol(self) -> &'static str {
        match self {
            Self::Line => "\n",
            Self::Semicolon => ";",
            Self::And => "&&",
            Self::Or => "||",
            Self::Pipe => "|",
            Self::Ampersand => "&",
        }
    }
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
    /// The last call of a group has what follows the group.
    pub followed_by: Separator,
    /// It stands in an `if`, a `while` or a `case`, so it may not run.
    pub is_conditional: bool,
    /// It stands in a substitution, and only makes a word for another call.
    pub is_substituted: bool,
    /// It stands between backticks in a quoted sentence, which was likely meant as Markdown.
    pub is_in_prose: bool,
    /// The nearest wrapper or launcher that was removed.
    pub started_by: Option<Arc<Call>>,
    pub(super) variables: Variables,
}

impl Call {
    /// Whether the program is one of `names`, which are separated by spaces.
    pub(crate) fn is(&self, names: &str) -> bool {
        super::listed(names, &self.program)
    }

    pub(super) fn is_cd(&self) -> bool {
        const PROGRAMS: &str = "cd chdir pushd popd set-location push-location pop-location";
        self.is(PROGRAMS)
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

    /// For git: its global options, the subcommand, and that subcommand's arguments.
    pub(crate) fn git(&self) -> Option<(Options<'_>, &str, &[Arg])> {
        const VALUED: &str = "-C -c --git-dir --work-tree --namespace --config-env";
        if self.program != "git" {
            return None;
        }
        let (global, rest) = Options::leading(&self.args, VALUED);
        let (verb, args) = rest.split_first()?;
        Some((global, &verb.text, args))
    }

    /// The wrappers and launchers that were removed, the nearest first.
    pub(crate) fn wrappers(&self) -> impl Iterator<Item = &Call> {
        std::iter::successors(self.started_by.as_deref(), |it| it.started_by.as_deref())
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
    match path.as_bytes() {
        [letter, b':'] | [letter, b':', b'/' | b'\\', ..] => letter.is_ascii_alphabetic(),
        _ => false,
    }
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
        let last = parts.last().copied();
        match part {
            "" | "." => {}
            // An unknown part may be several folders, so `..` cannot take it away.
            ".." if last.is_some_and(|last| last.contains(MARKS) || last == "..") => {
                parts.push(part);
            }
            ".." if parts.len() == 1 && has_drive(parts[0]) => {}
            ".." => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    let joined = parts.join("/");
    let is_network_path = cfg!(windows) && start.starts_with("//") && parts.len() > 1;
    if is_network_path {
        return format!("//{joined}");
    }
    if start.starts_with('/') {
        return format!("/{joined}");
    }
    match parts.as_slice() {
        [only] if has_drive(only) => format!("{joined}/"),
        [] => ".".to_owned(),
        _ => joined,
    }
}
