//! From a tool's input to what it would do. Hosts name the same few things differently, so each has
//! a list of names.

use std::path::{Path, PathBuf};

use super::patch;
use super::path::absolute;
use crate::event::{Action, Change, Dialect, Edit, Read, Replacement, Search};
use crate::host::fields::Fields;
use crate::host::launch;
use crate::hosts::{ShellKind, ToolKind};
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

const PATCH: [&str; 4] = ["input", "patch", "patchText", "command"];
const PATCH_START: &str = "*** Begin Patch";

/// What the call under `key` would do, or what its input lacks. A command that names its own folder
/// moves `cwd`.
pub(super) fn action(
    kind: ToolKind,
    payload: &Fields,
    key: &str,
    cwd: &mut PathBuf,
) -> Result<Action, &'static str> {
    let json = payload.json(key);
    let input = Fields::parse(&json).0;
    match kind {
        ToolKind::Shell(shell) => shell_call(&input, shell, cwd).ok_or("command"),
        ToolKind::Monitor(shell) => Ok(shell_call(&input, shell, cwd).unwrap_or(Action::Other)),
        // Copilot and Cursor send a patch as a bare string.
        ToolKind::Edit | ToolKind::Patch if json.starts_with('"') => {
            patched(&payload.text(key).ok_or("patch")?, cwd)
        }
        ToolKind::Patch => patched(&input.any_text(&PATCH).ok_or("patch")?, cwd),
        ToolKind::Edit => edit_call(&input, cwd),
        ToolKind::Delete => Ok(Action::Edit(vec![Edit::new(
            path(&input, cwd)?,
            Change::Delete,
        )])),
        ToolKind::Read => Ok(Action::Read(Read {
            path: path_read(&input, cwd).ok_or("path")?,
            search: None,
        })),
        ToolKind::SearchLines | ToolKind::SearchNames => search(&input, kind, cwd),
    }
}

pub(super) fn shell_call(input: &Fields, shell: ShellKind, cwd: &mut PathBuf) -> Option<Action> {
    let Some(command) = input.text("command") else {
        return task(&input.object("task"), input, shell, cwd);
    };
    move_to_folder(input, cwd);
    Some(Action::Shell {
        command,
        dialect: dialect(shell),
    })
}

/// One of VS Code's tasks.
fn task(task: &Fields, input: &Fields, shell: ShellKind, cwd: &mut PathBuf) -> Option<Action> {
    if let Some(folder) = input
        .text("workspaceFolder")
        .and_then(|name| absolute(&name, cwd))
    {
        *cwd = folder;
    }
    command_with_arguments(&["command"], task, shell, cwd)
}

/// The command under the first of `keys` that has one, as a line or as a list of words, and then
/// its `args`.
pub(super) fn command_with_arguments(
    keys: &[&str],
    input: &Fields,
    shell: ShellKind,
    cwd: &mut PathBuf,
) -> Option<Action> {
    let dialect = dialect(shell);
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
    move_to_folder(input, cwd);
    Some(Action::Shell { command, dialect })
}

fn move_to_folder(input: &Fields, cwd: &mut PathBuf) {
    let named = FOLDER
        .iter()
        .find_map(|key| absolute(&input.text(key)?, cwd));
    if let Some(folder) = named {
        *cwd = folder;
    }
}

fn dialect(shell: ShellKind) -> Dialect {
    match shell {
        ShellKind::PowerShell => Dialect::PowerShell,
        ShellKind::PowerShellOnWindows if cfg!(windows) => Dialect::PowerShell,
        ShellKind::CmdOnWindows if cfg!(windows) => Dialect::Cmd,
        _ => Dialect::Posix,
    }
}

fn search(input: &Fields, kind: ToolKind, cwd: &Path) -> Result<Action, &'static str> {
    let shows_lines = match input.text("output_mode") {
        Some(mode) => mode == "content",
        None => kind == ToolKind::SearchLines,
    };
    let search = Search {
        pattern: input.any_text(&["pattern", "query"]).ok_or("pattern")?,
        glob: input.any_text(&[
            "glob",
            "glob_pattern",
            "include_pattern",
            "include",
            "includePattern",
        ]),
        shows_lines: shows_lines && !input.is_true("names_only"),
    };
    Ok(Action::Read(Read {
        path: path_read(input, cwd).unwrap_or_else(|| cwd.to_owned()),
        search: Some(search),
    }))
}

/// Some hosts have one tool for viewing, patching and replacing.
fn edit_call(input: &Fields, cwd: &Path) -> Result<Action, &'static str> {
    if input.is("command", "view") {
        return Ok(Action::Read(Read {
            path: path(input, cwd)?,
            search: None,
        }));
    }
    match input.any_text(&PATCH) {
        Some(patch) if patch.contains(PATCH_START) => patched(&patch, cwd),
        _ => edits(input, cwd).map(Action::Edit),
    }
}

/// Whether a shell tool is told to return while its command goes on.
pub(super) fn asks_for_background(input: &Fields) -> bool {
    BACKGROUND.iter().any(|key| input.is_true(key))
        || input.is("mode", "async")
        || input.object("task").is_true("isBackground")
}

fn patched(patch: &str, cwd: &Path) -> Result<Action, &'static str> {
    patch::edits(patch, cwd).map(Action::Edit).ok_or("path")
}

fn edits(input: &Fields, cwd: &Path) -> Result<Vec<Edit>, &'static str> {
    let parts = input.objects("replacements");
    if parts.is_empty() {
        return Ok(vec![Edit::new(path(input, cwd)?, change(input))]);
    }
    let mut edits: Vec<Edit> = Vec::new();
    for part in parts {
        let path = path(&part, cwd)?;
        let earlier = edits.iter_mut().find(|edit| edit.path == path);
        match (earlier.map(|edit| &mut edit.change), change(&part)) {
            (Some(Change::Replace(earlier)), Change::Replace(later)) => earlier.extend(later),
            (_, change) => edits.push(Edit::new(path, change)),
        }
    }
    Ok(edits)
}

fn change(input: &Fields) -> Change {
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
        None => match input.any_text(&CONTENT) {
            Some(content) => Change::Write(content),
            None => Change::Opaque(input.any_text(&FRAGMENT).unwrap_or_default()),
        },
    }
}

fn replacement(input: &Fields) -> Option<Replacement> {
    let all = input.is_true("replace_all")
        || input.is_true("replaceAll")
        || input.is_true("change_all")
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

fn path(input: &Fields, cwd: &Path) -> Result<PathBuf, &'static str> {
    input
        .any_text(&PATH)
        .and_then(|name| absolute(&name, cwd))
        .ok_or("path")
}

/// What a read is about. Of several paths, one that holds credentials is the one that a guard must
/// hear of.
pub(super) fn path_read(input: &Fields, cwd: &Path) -> Option<PathBuf> {
    let names = PATH
        .iter()
        .chain(&["paths", "dir_path", "relative_path", "pathInProject"])
        .flat_map(|key| input.texts(key));
    let mut paths: Vec<_> = names.filter_map(|name| absolute(&name, cwd)).collect();
    if paths.len() > 1 {
        paths.sort_by_key(|path| (!secret::is_credential_path(path), !path.is_dir()));
    }
    paths.into_iter().next()
}
