//! Which files a command reaches, and what it does to them. Every guard asks, each about its own
//! files.

mod effects;
mod find;
mod listing;
mod wildcard;

use std::path::{Path, PathBuf};

pub(crate) use self::effects::{effects, effects_without_mirror, landings};
pub(crate) use self::listing::passes_on;
use super::environment::{self, State};
use crate::base::glob::{self, wildcard_matches};
use crate::base::{files, paths};
use crate::shell::{Arg, Call, Script};

/// A file, or a folder and some of what is in it.
#[derive(Clone)]
pub(crate) struct Selection<'a> {
    /// Absolute, with forward slashes. It may have unknown parts.
    pub path: String,
    pub filter: Filter<'a>,
}

#[derive(Clone)]
pub(crate) enum Filter<'a> {
    /// The path itself.
    Whole,
    /// What `find` picks below the path, which it was given as `start`.
    Find {
        start: &'a str,
        expression: &'a [Arg],
    },
    /// Anything below the path whose name matches one of these.
    Named(Vec<String>),
    /// The files below this folder that hold this text.
    Containing(PathBuf, String),
    /// The files that another folder lacks, which is all of them if it is not known.
    AbsentFrom {
        folder: Option<PathBuf>,
        excluded: Vec<String>,
    },
    Tracked,
    Untracked,
}

impl Filter<'_> {
    /// Whether the file at `below` the selection's path goes. A folder takes its files with it if
    /// `recursive`.
    pub(crate) fn takes(&self, below: &str, state: State, recursive: bool) -> bool {
        let below = below.trim_end_matches('/');
        match self {
            Self::Whole => recursive || below.is_empty(),
            Self::Find { start, expression } => find::takes(start, expression, below, recursive),
            Self::Named(patterns) => {
                let depth = if recursive { usize::MAX } else { 1 };
                let mut names = below.rsplit('/').take(depth);
                names.any(|name| patterns.iter().any(|it| wildcard_matches(it, name)))
            }
            Self::Containing(folder, text) => contains(&folder.join(below), text),
            Self::AbsentFrom { folder, excluded } => {
                !glob::any(excluded, below)
                    && !folder.as_ref().is_some_and(|it| it.join(below).exists())
            }
            Self::Tracked => !matches!(state, State::Untracked | State::Ignored),
            Self::Untracked => state == State::Untracked,
        }
    }
}

fn contains(file: &Path, text: &str) -> bool {
    if !file.is_file() {
        return false;
    }
    match files::read(file) {
        Ok(bytes) => memchr::memmem::find(&bytes.unwrap_or_default(), text.as_bytes()).is_some(),
        // What cannot be read may well hold it.
        Err(_) => true,
    }
}

/// What an argument names, once wildcards are expanded and listings such as `find … | xargs` are
/// followed back.
pub(crate) fn selections<'a>(script: &'a Script, call: &Call, arg: &Arg) -> Vec<Selection<'a>> {
    if arg.with_text(arg.text.trim_end_matches('/')).is_opaque() {
        if let Some(source) = arg.sources().last() {
            return listing::printed_by(script, source, call);
        }
        if let Some(list) = arg.input_file() {
            return listing::in_file(list, call);
        }
    }
    let found = named(call, arg);
    if found.len() < wildcard::MOST_MATCHES && !(arg.glob && arg.text.contains("**/")) {
        return found.into_iter().map(Selection::whole).collect();
    }
    // With too many to list, or at any depth, the pattern is held against whatever matters in its
    // folder.
    let pattern = call.path(&arg.text);
    let fixed = pattern.split(['*', '?', '[']).next().unwrap_or_default();
    let folder = fixed.rsplit_once('/').map_or("/", |(folder, _)| folder);
    vec![Selection {
        path: folder.to_owned(),
        filter: Filter::Named(vec![paths::name(&pattern).to_owned()]),
    }]
}

/// The paths that an argument names by its own text.
pub(crate) fn named(call: &Call, arg: &Arg) -> Vec<String> {
    if arg.text.is_empty() {
        return Vec::new();
    }
    let path = call.path(&arg.text);
    let expands = (arg.glob || call.directory.contains('*')) && arg.is_known() && !call.remote;
    let found = if expands {
        wildcard::expand(&path)
    } else {
        Vec::new()
    };
    if found.is_empty() { vec![path] } else { found }
}

impl Selection<'_> {
    fn whole(path: String) -> Self {
        Self {
            path,
            filter: Filter::Whole,
        }
    }

    /// Whether `file`, whose links are resolved, is among what is selected.
    pub(crate) fn covers(&self, file: &Path, recursive: bool) -> bool {
        let below = environment::locate(&self.path).and_then(|path| paths::relative(file, &path));
        below.is_some_and(|below| self.filter.takes(&below, State::Ignored, recursive))
    }
}
