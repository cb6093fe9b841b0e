//! What the project's own scripts ask of a tool, so that hookd's verdict agrees with theirs: which
//! flags they give it, and which files.

use regex::Regex;

use super::definition::{Scope, UsedIf};
use super::usage::Tool;
use crate::base::{glob, paths};
use crate::project::kind::is_disposable_folder;
use crate::project::usage::Invocation;
use crate::shell::join_path;

#[derive(Clone, Debug)]
pub(crate) struct Flag {
    pub name: String,
    pub value: Option<String>,
    /// It was written as `--name=value`, which some tools insist on.
    is_joined: bool,
}

/// One place where a script starts the tool.
#[derive(Debug)]
pub(super) struct ScriptCall {
    folder: String,
    flags: Vec<Flag>,
    /// The config that a flag names, from the project's root.
    config: Option<String>,
    fails_on_warnings: bool,
    /// What it is to check, as names or patterns from the project's root. Empty for all in `folder`.
    paths: Vec<String>,
    /// Its script is named after a path, as `lint:docs` is, and so says nothing of the other paths.
    is_for_a_part: bool,
    only: Vec<Regex>,
    excluded: Vec<Regex>,
}

/// What several calls agree on.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ScriptOptions {
    /// Where the nearest of them runs, if there is one.
    pub folder: Option<String>,
    pub flags: Vec<Flag>,
    pub config: Option<String>,
    pub fails_on_warnings: bool,
    /// From the project's root. Empty if one of them leaves that to the tool.
    pub paths: Vec<String>,
}

impl PartialEq for Flag {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.value == other.value
    }
}

impl Flag {
    pub(crate) fn words(&self) -> Vec<String> {
        match &self.value {
            Some(value) if self.is_joined => vec![format!("{}={value}", self.name)],
            Some(value) => vec![self.name.clone(), value.clone()],
            None => vec![self.name.clone()],
        }
    }
}

/// The calls that bear on the files in `folder`, the nearest first.
pub(super) fn calls(tool: &Tool, folder: &str) -> Vec<ScriptCall> {
    if tool.is_bare_command() {
        return Vec::new();
    }
    let signs = tool.signs();
    let mut invocations = signs.invocations(tool.index, folder);
    // Workflows are too many to read after each edit, unless nothing else says how the tool is run.
    let has_no_config =
        || tool.spec().used_if != UsedIf::Installed && tool.configs(folder).is_empty();
    if invocations.is_empty() && (tool.definition.scope == Scope::Project || has_no_config()) {
        invocations = signs.invocations_in_ci(tool.index);
    }
    // A call that cannot fail only shows advice, if another decides.
    let decides = |call: &Invocation| !call.arguments.iter().any(|word| word == "--exit-zero");
    if invocations.iter().any(decides) {
        invocations.retain(decides);
    }
    let calls = invocations.iter();
    calls.filter_map(|it| ScriptCall::new(tool, it)).collect()
}

/// Whether any of the calls takes a file, or else none has a say. `config_folder` is that of the
/// config which governs it.
pub(super) fn reaches(calls: &[ScriptCall], name: &str, config_folder: &str) -> bool {
    let has_a_say = |call: &&ScriptCall| {
        // A package with a config of its own is not left out by the paths of a script above it.
        let is_above =
            call.folder != config_folder && paths::is_within(config_folder, &call.folder);
        !call.admits(name) || !(call.is_for_a_part || is_above)
    };
    calls.iter().any(|call| call.takes(name)) || !calls.iter().any(|call| has_a_say(&call))
}

impl ScriptCall {
    /// `None` for one that runs outside the project.
    fn new(tool: &Tool, invocation: &Invocation) -> Option<Self> {
        let spec = &tool.definition.script;
        let folder = tool.index.project.relative(&invocation.folder)?;
        let mut call = Self {
            fails_on_warnings: has_strict_flag(&spec.strict_flags, &invocation.arguments),
            // Python has forms that are unknown here. Without such a pattern, more is checked.
            only: compile_all(&invocation.script.only),
            excluded: compile_all(&invocation.script.excluded),
            folder,
            flags: Vec::new(),
            config: None,
            paths: Vec::new(),
            is_for_a_part: false,
        };
        let mut has_unknown_paths = false;
        let mut words = invocation.arguments.iter();
        while let Some(word) = words.next() {
            if !word.starts_with('-') {
                has_unknown_paths |= is_unknown(word) || word.contains("_files}");
                call.paths.extend(call.as_path(tool, word));
            } else if let Some(flag) = read_flag(&spec.config_flags, word, &mut words) {
                call.config = flag.and_then(|it| it.value).map(|it| call.name_of(&it));
            } else if let Some(flag) = read_flag(&spec.flags, word, &mut words) {
                call.flags.extend(flag);
            }
        }
        if has_unknown_paths {
            call.paths.clear();
        }
        let mut name = invocation.script.name.split([':', '-', '_']).skip(1);
        call.is_for_a_part = name.any(|word| {
            let mut parts = call.paths.iter().flat_map(|path| path.split('/'));
            parts.any(|part| part.starts_with(word))
        });
        Some(call)
    }

    /// A word that names sources. Others are subcommands, or the values of flags.
    fn as_path(&self, tool: &Tool, word: &str) -> Option<String> {
        let name = self.name_of(word.trim_end_matches("/..."));
        let path = tool.index.project.path(&name);
        let names_sources = if word.contains('*') {
            true
        } else if path.is_dir() {
            !is_disposable_folder(&name)
        } else {
            path.is_file() && tool.covers(&name) && !tool.is_setting(&name)
        };
        names_sources.then_some(name)
    }

    fn name_of(&self, path: &str) -> String {
        let from_root = join_path(&format!("/{}", self.folder), &path.replace('\\', "/"));
        from_root.trim_matches('/').to_owned()
    }

    pub(super) fn names_paths(&self) -> bool {
        !self.paths.is_empty()
    }

    fn takes(&self, name: &str) -> bool {
        let is_among_paths = if self.paths.is_empty() {
            paths::is_within(name, &self.folder)
        } else {
            self.paths.iter().any(|path| {
                paths::is_within(name, path) || glob::matches(&format!("/{path}"), name)
            })
        };
        is_among_paths && self.admits(name)
    }

    /// Whether pre-commit's patterns let a file through.
    fn admits(&self, name: &str) -> bool {
        self.only.iter().all(|pattern| pattern.is_match(name))
            && !self.excluded.iter().any(|pattern| pattern.is_match(name))
    }
}

impl ScriptOptions {
    /// For a run on one file, from the calls that take it.
    pub(super) fn for_file(calls: &[ScriptCall], name: &str) -> Self {
        let taking: Vec<_> = calls.iter().filter(|call| call.takes(name)).collect();
        Self {
            paths: Vec::new(),
            ..Self::agreed(&taking)
        }
    }

    /// For a run on all that is in a folder, from the calls that take some of it.
    pub(super) fn for_folder(calls: &[ScriptCall], folder: &str) -> Self {
        let is_about_it = |call: &&ScriptCall| {
            let mut paths = call.paths.iter();
            paths.any(|path| paths::is_within(path, folder) || paths::is_within(folder, path))
                || (call.paths.is_empty() && paths::is_within(folder, &call.folder))
        };
        let mut options = Self::agreed(&calls.iter().filter(is_about_it).collect::<Vec<_>>());
        options.paths.retain(|path| paths::is_within(path, folder));
        options
    }

    fn agreed(calls: &[&ScriptCall]) -> Self {
        let Some(first) = calls.first() else {
            return Self::default();
        };
        let mut options = Self {
            folder: Some(first.folder.clone()),
            flags: first.flags.clone(),
            config: first.config.clone(),
            ..Self::default()
        };
        let mut leaves_paths_open = false;
        for call in calls.iter().filter(|call| call.folder == first.folder) {
            options.flags.retain(|flag| call.flags.contains(flag));
            options
                .config
                .take_if(|it| Some(&*it) != call.config.as_ref());
            options.fails_on_warnings |= call.fails_on_warnings;
            options.paths.extend_from_slice(&call.paths);
            // Only a shell would expand a pattern.
            leaves_paths_open |= call.paths.is_empty() || call.paths.concat().contains('*');
        }
        options.paths.sort();
        options
            .paths
            .dedup_by(|inner, outer| paths::is_within(inner, outer));
        if leaves_paths_open || calls.iter().all(|call| call.is_for_a_part) {
            options.paths.clear();
        }
        options
    }

    /// Makes the flags fit for a run in another folder than the script's.
    pub(super) fn move_to(&mut self, tool: &Tool, folder: &str) {
        let Some(own) = self.folder.as_deref().filter(|own| *own != folder) else {
            return;
        };
        self.flags.retain_mut(|flag| {
            let Some(value) = &mut flag.value else {
                return true;
            };
            let name = paths::join(own, value.trim_start_matches("./"));
            if tool.index.project.path(&name).exists() {
                *value = path_from(folder, &name);
                return true;
            }
            // A pattern for paths would mean other files there.
            !value.contains(['/', '*'])
        });
    }
}

/// The way from a folder of the project to one of its files.
pub(super) fn path_from(folder: &str, name: &str) -> String {
    let mut way = String::new();
    for above in paths::upward(folder) {
        if paths::is_within(name, above) {
            way += name[above.len()..].trim_start_matches('/');
            break;
        }
        way += "../";
    }
    if way.is_empty() { ".".into() } else { way }
}

/// `None` if `word` is none of the `wanted` flags, and `Some(None)` if it is one that cannot be
/// passed on. A value is taken from `rest`.
#[expect(clippy::option_option, reason = "both answers are explained above")]
fn read_flag<'a>(
    wanted: &[String],
    word: &'a str,
    rest: &mut impl Iterator<Item = &'a String>,
) -> Option<Option<Flag>> {
    let (name, joined_value) = match word.split_once('=') {
        Some((name, value)) => (name, Some(value)),
        None => (word, None),
    };
    if wanted.iter().any(|it| it.strip_suffix('=') == Some(name)) {
        let value = joined_value.or_else(|| rest.next().map(String::as_str));
        return Some(value.filter(|it| !is_unknown(it)).map(|value| Flag {
            name: name.to_owned(),
            value: Some(value.to_owned()),
            is_joined: joined_value.is_some(),
        }));
    }
    let is_wanted = wanted.iter().any(|it| glob::wildcard_matches(it, word));
    is_wanted.then(|| {
        (!is_unknown(word)).then(|| Flag {
            name: word.to_owned(),
            value: None,
            is_joined: false,
        })
    })
}

/// Only a shell could tell what a variable holds. A `$` at the end belongs to a regular expression.
fn is_unknown(word: &str) -> bool {
    let mut after_marks = word.split(['$', '%']).skip(1);
    after_marks.any(|rest| !rest.is_empty() && !rest.starts_with(['|', ')']))
}

fn has_strict_flag(strict_flags: &[String], arguments: &[String]) -> bool {
    let line = format!(" {} ", arguments.join(" ").replace('=', " "));
    let mut flags = strict_flags.iter();
    flags.any(|flag| flag == "*" || line.contains(&format!(" {flag} ")))
}

fn compile_all(patterns: &[String]) -> Vec<Regex> {
    let compiled = patterns.iter().map(|pattern| Regex::new(pattern));
    compiled.flatten().collect()
}
