//! From a tool's input to what it would do. Hosts name the same few things differently, so each has
//! a list of names.

use std::path::{Path, PathBuf};

use super::{Fields, absolute, patch};
use crate::event::{Action, Change, Dialect, Edit, Read, Replacement, Search};
use crate::host::launch;
use crate::secret;

const PATH: [&str; 6] = [
    "file_path",
    "path",
    "filePath",
    "notebook_path",
    "absolute_path",
    "target_file",
];
const CONTENT: [&str; 3] = ["content", "file_text", "contents"];
const OLD: [&str; 3] = ["old_string", "old_str", "oldString"];
const NEW: [&str; 3] = ["new_string", "new_str", "newString"];
/// Text that goes into a file at a place that the input does not pin down.
const FRAGMENT: [&str; 5] = ["new_source", "code", "newCode", "insert_text", "new_str"];

/// Where a command is to run.
const FOLDER: [&str; 6] = [
    "cwd",
    "dir_path",
    "directory",
    "workdir",
    "workingDirectory",
    "working_directory",
];
const BACKGROUND: [&str; 5] = [
    "background",
    "detach",
    "isBackground",
    "is_background",
    "run_in_background",
];

pub(crate) const NATIVE_DIALECT: Dialect = if cfg!(windows) {
    Dialect::PowerShell
} else {
    Dialect::Posix
};

/// What a tool is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Shell(Dialect),
    /// Runs a shell command if it is given one, and has other uses too.
    Watch,
    Edit,
    Patch,
    Delete,
    Read,
    /// With whether it shows matching lines unless it is told otherwise.
    Search {
        shows_lines: bool,
    },
}

impl Kind {
    /// A tool that runs the platform's shell, whatever it is called.
    pub(crate) const NATIVE_SHELL: Self = Self::Shell(NATIVE_DIALECT);

    pub(crate) fn is_shell(self) -> bool {
        matches!(self, Self::Shell(_) | Self::Watch)
    }

    pub(crate) fn only_reads(self) -> bool {
        matches!(self, Self::Read | Self::Search { .. })
    }
}

/// What the call under `key` would do, or what its input lacks. A command that names its own folder
/// moves `cwd`.
pub(crate) fn action(
    kind: Kind,
    payload: &Fields,
    key: &str,
    cwd: &mut PathBuf,
) -> Result<Action, &'static str> {
    // Copilot sends a patch as a bare string, and older versions send every input as JSON inside
    // one.
    let text = payload.text(key);
    let input = match &text {
        Some(json) if json.starts_with('{') => Fields::parse(json).0,
        Some(patch) if matches!(kind, Kind::Edit | Kind::Patch) => return patched(patch, cwd),
        _ => payload.object(key),
    };
    Ok(match kind {
        Kind::Shell(dialect) => shell(&input, dialect, cwd).ok_or("command")?,
        Kind::Watch => shell(&input, Dialect::Posix, cwd).unwrap_or(Action::Other),
        Kind::Edit if input.is("command", "view") => Action::Read(Read {
            path: path(&input, cwd)?,
            search: None,
        }),
        Kind::Edit => match input.any_text(&["input", "patch"]) {
            Some(patch) => patched(&patch, cwd)?,
            None => Action::Edit(edits(&input, cwd)?),
        },
        Kind::Patch => patched(
            &input
                .any_text(&["command", "input", "patch"])
                .ok_or("patch")?,
            cwd,
        )?,
        Kind::Delete => Action::Edit(vec![edit(path(&input, cwd)?, Change::Delete)]),
        Kind::Read => Action::Read(Read {
            path: one_of(&input, cwd).ok_or("path")?,
            search: None,
        }),
        Kind::Search { shows_lines } => {
            let shows_lines = input
                .text("output_mode")
                .map_or(shows_lines, |mode| mode == "content");
            let search = Search {
                pattern: input.any_text(&["pattern", "query"]).ok_or("pattern")?,
                glob: input.any_text(&["glob", "include_pattern", "include", "includePattern"]),
                shows_lines: shows_lines && !input.is_true("names_only"),
            };
            Action::Read(Read {
                path: one_of(&input, cwd).unwrap_or_else(|| cwd.clone()),
                search: Some(search),
            })
        }
    })
}

pub(crate) fn shell(input: &Fields, dialect: Dialect, cwd: &mut PathBuf) -> Option<Action> {
    shell_under(&["command"], input, dialect, cwd)
}

/// The command under the first of `keys` that has one, as a line or as a list of words.
pub(super) fn shell_under(
    keys: &[&str],
    input: &Fields,
    dialect: Dialect,
    cwd: &mut PathBuf,
) -> Option<Action> {
    let mut words = keys
        .iter()
        .map(|key| input.texts(key))
        .find(|words| !words.is_empty())?;
    words.extend(input.texts("args"));
    let mut command = words.remove(0);
    for word in words {
        command.push(' ');
        command.push_str(&launch::quote_if_needed(&word, dialect));
    }
    let folder = input.any_text(&FOLDER);
    if let Some(folder) = folder.and_then(|name| absolute(&name, cwd)) {
        *cwd = folder;
    }
    Some(Action::Shell { command, dialect })
}

/// Whether a shell tool is told to return while its command goes on.
pub(super) fn asks_for_background(input: &Fields) -> bool {
    BACKGROUND.iter().any(|key| input.is_true(key)) || input.is("mode", "async")
}

fn patched(patch: &str, cwd: &Path) -> Result<Action, &'static str> {
    patch::edits(patch, cwd).map(Action::Edit).ok_or("path")
}

fn edits(input: &Fields, cwd: &Path) -> Result<Vec<Edit>, &'static str> {
    let parts = input.objects("replacements");
    if parts.is_empty() {
        return Ok(vec![edit(path(input, cwd)?, change(input))]);
    }
    let mut edits: Vec<Edit> = Vec::new();
    for part in parts {
        let path = path(&part, cwd)?;
        let change = change(&part);
        match (
            edits
                .iter_mut()
                .find(|edit| edit.path == path)
                .map(|edit| &mut edit.change),
            change,
        ) {
            (Some(Change::Replace(earlier)), Change::Replace(later)) => earlier.extend(later),
            (_, change) => edits.push(edit(path, change)),
        }
    }
    Ok(edits)
}

fn change(input: &Fields) -> Change {
    if let Some(content) = input.any_text(&CONTENT) {
        return Change::Write(content);
    }
    let listed = input.objects("edits");
    let replacements = if listed.is_empty() {
        replacement(input).map(|only| vec![only])
    } else {
        listed.iter().map(replacement).collect()
    };
    match replacements {
        // An edit with no old text is how these tools create a file.
        Some(mut list) if list.len() == 1 && list[0].old.is_empty() => {
            Change::Write(list.remove(0).new)
        }
        Some(list) => Change::Replace(list),
        None => Change::Opaque(input.any_text(&FRAGMENT).unwrap_or_default()),
    }
}

fn replacement(input: &Fields) -> Option<Replacement> {
    let all = input.is_true("replace_all")
        || input.is_true("allow_multiple")
        || input
            .number("expected_replacements")
            .is_some_and(|count| count > 1);
    // Copilot leaves the new text out to delete the old.
    Some(Replacement {
        old: input.any_text(&OLD)?,
        new: input.any_text(&NEW).unwrap_or_default(),
        all,
    })
}

fn edit(path: PathBuf, change: Change) -> Edit {
    Edit {
        path,
        from: None,
        change,
        previous: None,
    }
}

fn path(input: &Fields, cwd: &Path) -> Result<PathBuf, &'static str> {
    input
        .any_text(&PATH)
        .and_then(|name| absolute(&name, cwd))
        .ok_or("path")
}

/// What a read is about. Of several paths, one that holds credentials is the one that a guard must
/// hear of.
fn one_of(input: &Fields, cwd: &Path) -> Option<PathBuf> {
    let names = PATH
        .iter()
        .chain(&["paths", "dir_path"])
        .flat_map(|key| input.texts(key));
    let mut paths: Vec<_> = names.filter_map(|name| absolute(&name, cwd)).collect();
    if paths.len() > 1 {
        paths.sort_by_key(|path| (!secret::is_credential_path(path), !path.is_dir()));
    }
    paths.into_iter().next()
}
