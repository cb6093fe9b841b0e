//! Which files a command reaches, and what it does to them. All four guards ask, each about its own
//! files.

mod effects;
mod find;
mod wildcard;

use std::path::{Path, PathBuf};

pub(crate) use self::effects::{effects, landings};
use super::environment::{self, State};
use crate::base::glob::wildcard_matches;
use crate::base::paths;
use crate::shell::{Arg, Call, Options, Script, listed};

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
                let mut names = below
                    .rsplit('/')
                    .take(if recursive { usize::MAX } else { 1 });
                names.any(|name| {
                    patterns
                        .iter()
                        .any(|pattern| wildcard_matches(pattern, name))
                })
            }
            Self::Containing(folder, text) => {
                let file = folder.join(below);
                file.is_file()
                    && std::fs::read(file).map_or(true, |bytes| {
                        memchr::memmem::find(&bytes, text.as_bytes()).is_some()
                    })
            }
            Self::Tracked => matches!(state, State::Changed { .. }),
            Self::Untracked => state == State::Untracked,
        }
    }
}

/// What an argument names, once wildcards are expanded and listings such as `find … | xargs` are
/// followed back.
pub(crate) fn selections<'a>(script: &'a Script, call: &Call, arg: &Arg) -> Vec<Selection<'a>> {
    let stands_alone = arg.with_text(arg.text.trim_end_matches('/')).is_opaque();
    match arg.sources().last().filter(|_| stands_alone) {
        Some(source) => listing(script, source),
        None => match named(call, arg) {
            // With too many to list, or at any depth, the pattern is held against whatever matters
            // in its folder.
            found
                if found.len() >= wildcard::MOST_MATCHES
                    || (arg.glob && arg.text.contains("**/")) =>
            {
                let pattern = call.path(&arg.text);
                let fixed = pattern
                    .split(['*', '?', '['])
                    .next()
                    .and_then(|start| start.rsplit_once('/'));
                let path = fixed.map_or("/", |(folder, _)| folder).to_owned();
                vec![Selection {
                    path,
                    filter: Filter::Named(vec![paths::name(&pattern).to_owned()]),
                }]
            }
            found => found
                .into_iter()
                .map(|path| Selection {
                    path,
                    filter: Filter::Whole,
                })
                .collect(),
        },
    }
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

/// What the call at `index` lists. Nothing when that cannot be told.
fn listing(script: &Script, mut index: usize) -> Vec<Selection<'_>> {
    let mut wanted = Vec::new();
    while let Some(source) = script.calls[index]
        .input
        .as_ref()
        .and_then(|input| input.sources().last())
    {
        let call = &script.calls[index];
        if call.is("grep egrep rg") {
            let options = Options::posix(&call.args, "");
            if !options.has("-v --invert-match") {
                let plain = options
                    .operand(0)
                    .replace(".*", "*")
                    .replace(['\\', '^', '$', '(', ')'], "");
                wanted = plain.split('|').map(|part| format!("*{part}*")).collect();
            }
        } else if call.is("where-object") {
            // The calls in its script block come just before it.
            wanted = script.calls[..=index]
                .iter()
                .skip(source + 1)
                .flat_map(compared_names)
                .collect();
        } else if !call.is("sort head tail uniq tr cut awk cat tee sort-object select-object") {
            break;
        }
        index = source;
    }
    let mut found = listed_by(&script.calls[index]);
    if !wanted.is_empty() {
        for selection in &mut found {
            if matches!(selection.filter, Filter::Whole) {
                selection.path = crate::shell::join_path(&selection.path, "..");
            }
            selection.filter = Filter::Named(wanted.clone());
        }
    }
    found
}

/// Patterns for what a PowerShell comparison keeps. None for a test of age or size, which any file
/// may meet.
fn compared_names(call: &Call) -> Vec<String> {
    let is_operator = |arg: &&Arg| listed("-eq -like -match -in", &arg.text.to_ascii_lowercase());
    let values = call
        .args
        .iter()
        .skip_while(|arg| !is_operator(arg))
        .filter(|arg| !arg.text.starts_with('-'));
    let plain: Vec<String> = values
        .map(|arg| arg.text.replace(['\\', '^', '$', '(', ')'], ""))
        .collect();
    plain
        .iter()
        .flat_map(|value| value.split('|'))
        .map(|part| format!("*{part}"))
        .collect()
}

/// What a program that lists files would list.
fn listed_by(call: &Call) -> Vec<Selection<'_>> {
    let here = Arg::new(".");
    let below = |starts: &[&Arg], filter: Filter<'static>| -> Vec<Selection> {
        let starts = if starts.is_empty() { &[&here] } else { starts };
        starts
            .iter()
            .flat_map(|start| named(call, start))
            .map(|path| Selection {
                path,
                filter: filter.clone(),
            })
            .collect()
    };
    let children = |starts: &[&Arg]| -> Vec<Selection> {
        let inside = |folder: Selection| {
            let is_folder = paths::native(&folder.path).is_dir();
            if is_folder {
                wildcard::expand(&format!("{}/*", folder.path))
            } else {
                vec![folder.path]
            }
        };
        let all = below(starts, Filter::Whole).into_iter().flat_map(inside);
        all.map(|path| Selection {
            path,
            filter: Filter::Whole,
        })
        .collect()
    };
    match call.program.as_str() {
        "find" => find::selections(call),
        "fd" | "fdfind" => {
            let own = call
                .args
                .split(|arg| listed("-x -X --exec --exec-batch", &arg.text))
                .next()
                .unwrap_or(&[]);
            let options = Options::posix(own, "-e --extension -t --type -E --exclude -d");
            let name = options.operand(0).replace(['\\', '^', '$'], "");
            let ending = options
                .value("-e --extension")
                .map_or("", |ending| &ending.text);
            let pattern = format!("*{}*{ending}", if name == "." { "" } else { &name });
            below(
                options.operands.get(1..).unwrap_or(&[]),
                Filter::Named(vec![pattern]),
            )
        }
        "grep" | "rg" => {
            let options = Options::posix(&call.args, "");
            let lists = options.has("-l --files-with-matches");
            let mut found = options
                .operands
                .get(1..)
                .filter(|_| lists)
                .map_or(Vec::new(), |starts| below(starts, Filter::Whole));
            for selection in &mut found {
                selection.filter = Filter::Containing(
                    paths::native(&selection.path),
                    options.operand(0).to_owned(),
                );
            }
            found
        }
        "ls" | "get-item" => match Options::posix(&call.args, "") {
            options if options.has("-d") || call.program == "get-item" => {
                below(&options.operands, Filter::Whole)
            }
            options => children(&options.operands),
        },
        "get-childitem" => {
            let options = Options::powershell(&call.args, "-filter -include -exclude -depth");
            let mut starts = Vec::new();
            let mut patterns = Vec::new();
            patterns.extend(
                options
                    .values("-filter -include")
                    .map(|pattern| pattern.text.clone()),
            );
            for operand in &options.operands {
                let is_pattern = operand.glob && !operand.text.contains(['/', '\\']);
                let continues_list =
                    options.has("-include") && !paths::native(&call.path(&operand.text)).is_dir();
                if is_pattern || continues_list {
                    patterns.push(operand.text.clone())
                } else {
                    starts.push(*operand)
                }
            }
            if patterns.is_empty() {
                children(&starts)
            } else {
                below(&starts, Filter::Named(patterns))
            }
        }
        _ => match call
            .git()
            .map(|(_, verb, args)| (verb, Options::posix(args, "")))
        {
            Some(("ls-files", options)) if options.has("-i --ignored -d --deleted") => Vec::new(),
            Some(("ls-files", options)) if options.has("-o --others") => {
                below(&options.operands, Filter::Untracked)
            }
            Some(("ls-files", options)) => below(&options.operands, Filter::Tracked),
            Some(("diff", options)) if !options.has("--diff-filter") => below(&[], Filter::Tracked),
            Some(("status", _)) => {
                [below(&[], Filter::Tracked), below(&[], Filter::Untracked)].concat()
            }
            _ => Vec::new(),
        },
    }
}

impl Selection<'_> {
    /// Whether `file`, whose links are resolved, is among what is selected.
    pub(crate) fn covers(&self, file: &Path, recursive: bool) -> bool {
        let below = environment::locate(&self.path).and_then(|path| paths::relative(file, &path));
        below.is_some_and(|below| self.filter.takes(&below, State::Ignored, recursive))
    }
}
