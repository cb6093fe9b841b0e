//! The writes that an MCP tool or an agent's own `hookd undo` stands for, so that every guard
//! judges them as it would an edit tool's.

use std::path::{Path, PathBuf};

use super::environment::{self, GuardEnv};
use crate::base::{files, paths};
use crate::check::{Planned, Subject, ToolCall};
use crate::event::Change;
use crate::outcome::Broken;
use crate::project::Project;
use crate::shell::{Call, Options};
use crate::turn::undo::UndoRequest;

const FILE_WORDS: [&str; 6] = ["file", "files", "directory", "dir", "folder", "path"];
#[rustfmt::skip]
const PATH_KEYS: [&str; 8] = [
    "path", "paths", "file_path", "filePath", "file", "filename", "relative_path", "source",
];
/// With one of these, the path is in a hosted repository or a bucket.
const ELSEWHERE_KEYS: [&str; 5] = ["repo", "repository", "owner", "bucket", "host"];

pub(super) struct ImpliedEdit {
    path: PathBuf,
    from: Option<PathBuf>,
    change: Change,
    /// It only brings back what was destroyed.
    pub restores_loss: bool,
}

impl ImpliedEdit {
    fn new(path: PathBuf, change: Change) -> Self {
        Self {
            path,
            from: None,
            change,
            restores_loss: false,
        }
    }

    pub(super) fn planned(&self, project: &Project) -> Result<Planned<'_>, Broken> {
        let source = self.from.as_ref().unwrap_or(&self.path);
        let current = if source.is_file() {
            files::read_text(source)?
        } else {
            None
        };
        Ok(Planned {
            path: self.path.clone(),
            name: project.name(&self.path),
            from: self.from.as_ref().map(|from| project.name(from)),
            after: self.change.apply(current.as_deref().unwrap_or_default()),
            change: &self.change,
            current,
        })
    }
}

pub(super) fn edits(subject: Subject, site: &GuardEnv) -> Result<Vec<ImpliedEdit>, Broken> {
    let mut edits = Vec::new();
    match subject {
        Subject::Tool(tool) => edits = by_tool(tool),
        Subject::Command(shell) => {
            for call in &shell.script.calls {
                edits.extend(by_undo(call, site)?);
            }
        }
        _ => {}
    }
    Ok(edits)
}

/// The paths that a call gives to `hookd undo`, if that is what it runs.
pub(super) fn undone_paths(call: &Call) -> Option<Vec<String>> {
    if !call.is("hookd") || call.remote || call.has("--list --dry-run --help -h") {
        return None;
    }
    let options = Options::posix(&call.args, "");
    let (subcommand, paths) = options.operands.split_first()?;
    (subcommand.text == "undo").then(|| paths.iter().map(|path| path.text.clone()).collect())
}

fn by_undo(call: &Call, site: &GuardEnv) -> Result<Vec<ImpliedEdit>, Broken> {
    let mut edits = Vec::new();
    for given in undone_paths(call).unwrap_or_default() {
        // `hookd undo` tries a path from its folder and from the project's root.
        let from_folder = environment::locate(&call.path(&given));
        let from_root = paths::real_entry(&site.project.root.join(&given));
        let from_folder = from_folder.filter(|path| *path != from_root);
        for path in from_folder.into_iter().chain([from_root]) {
            let plan = site.ask_history(&path, |turn, tree| {
                turn.plan_undo(&UndoRequest::Paths(vec![tree.name(&path)]))
            });
            for planned in plan.transpose()?.unwrap_or_default() {
                let change = match planned.text {
                    _ if !planned.exists => Change::Delete,
                    Some(text) => Change::Write(text),
                    None => Change::Opaque(String::new()),
                };
                edits.push(ImpliedEdit {
                    restores_loss: planned.restores_loss,
                    ..ImpliedEdit::new(planned.path, change)
                });
            }
        }
    }
    Ok(edits)
}

fn by_tool(tool: &ToolCall) -> Vec<ImpliedEdit> {
    let is_elsewhere = ELSEWHERE_KEYS
        .iter()
        .any(|key| tool.input.get(key).is_some());
    if is_elsewhere || !tool.is_named(&FILE_WORDS) {
        return Vec::new();
    }
    let mut edits = Vec::new();
    for given in tool.texts(&PATH_KEYS) {
        let entry = paths::real_entry(&absolute(tool.cwd, given));
        let exists = entry.symlink_metadata().is_ok();
        if tool.is_named(&["delete", "remove", "rm"]) && exists {
            edits.push(ImpliedEdit::new(entry, Change::Delete));
        } else if tool.is_named(&["move", "rename"]) && exists {
            for destination in tool.texts(&["destination", "to", "new_path"]) {
                let path = paths::real_entry(&absolute(tool.cwd, destination));
                edits.push(ImpliedEdit::new(entry.clone(), Change::Delete));
                edits.push(ImpliedEdit {
                    from: Some(entry.clone()),
                    ..ImpliedEdit::new(path, Change::Replace(Vec::new()))
                });
            }
        } else if tool.is_named(&["write", "create", "save", "edit", "append"]) {
            edits.push(ImpliedEdit::new(paths::real(&entry), written(tool)));
        }
    }
    edits
}

fn written(tool: &ToolCall) -> Change {
    let is_partial = tool.is_named(&["edit", "append"]) || tool.texts(&["mode"]) == ["append"];
    match tool.texts(&["content", "contents", "text"])[..] {
        [text] if !is_partial => Change::Write(text.to_owned()),
        _ => Change::Opaque(tool.input.to_string()),
    }
}

fn absolute(cwd: &Path, given: &str) -> PathBuf {
    match (given.strip_prefix("~/"), crate::base::dirs::home()) {
        (Some(below), Some(home)) => home.join(below),
        _ => cwd.join(paths::native(given)),
    }
}
