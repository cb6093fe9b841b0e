//! Remembers the files on which the gate was last green, so that a second stop on them costs one
//! `git status`.

use std::io;
use std::path::PathBuf;

use super::steps::Plan;
use crate::base::files::Stamp;
use crate::base::{digest, store};
use crate::outcome::Broken;
use crate::project::Project;
use crate::state;

/// Larger files are known by their stamp and not by their content.
const READ_LIMIT: u64 = 8 << 20;

/// A digest of the steps, and of every file that git does not ignore.
pub(crate) fn fingerprint(project: &Project, plan: &Plan) -> Result<String, Broken> {
    let (head, names) = match project.git() {
        Some(git) => {
            let status = git.status()?;
            (
                status.head,
                status.entries.into_iter().map(|entry| entry.path).collect(),
            )
        }
        None => (None, project.files()?),
    };
    let describe = |name: String| {
        let path = project.path(&name);
        let stamp = Stamp::of(&path);
        let is_readable = project.git_dir.is_some()
            && path.is_file()
            && stamp.is_some_and(|stamp| stamp.size <= READ_LIMIT);
        let content = is_readable.then(|| std::fs::read(&path).ok()).flatten();
        [
            name,
            content.map_or_else(|| format!("{stamp:?}"), digest::of),
        ]
    };
    let setting = [format!("{:?}", plan.steps), head.unwrap_or_default()];
    Ok(digest::of_all(
        setting
            .into_iter()
            .chain(names.into_iter().flat_map(describe)),
    ))
}

pub(crate) fn was_green(project: &Project, fingerprint: &str) -> bool {
    path(project)
        .ok()
        .and_then(|path| store::load::<String>(&path).cached())
        .is_some_and(|green| green == fingerprint)
}

/// `None` forgets: the same files can turn red when something outside them changes.
pub(crate) fn remember(project: &Project, green: Option<&str>) -> io::Result<()> {
    store::save(&path(project)?, &green)
}

fn path(project: &Project) -> io::Result<PathBuf> {
    project.state(&state::GATE_MEMORY)
}
