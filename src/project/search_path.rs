//! The PATH with which a person typed `hookd init` or `hookd trust`. An editor that was started from
//! the desktop lacks what a shell's profile adds, such as the folder of a version manager's Node.

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Project;
use crate::base::{digest, env, files};
use crate::state;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Record {
    v: u32,
    folders: Vec<PathBuf>,
}

/// Notes the present PATH for all of the repository's work trees. What was noted before comes after
/// it, so a command that is typed in a barer shell takes no linter away.
pub(crate) fn remember(project: &Project) -> io::Result<()> {
    let mut folders = present();
    folders.extend(remembered(project).into_iter().filter(|it| it.is_dir()));
    folders.retain(|folder| folder.is_absolute() && folder.to_str().is_some());
    let record = Record {
        v: VERSION,
        folders,
    };
    files::write_private(&file(project)?, serde_json::to_vec(&record)?)
}

/// The folders of that PATH which the present one lacks.
pub(crate) fn remembered(project: &Project) -> Vec<PathBuf> {
    // Without the record, a program that only it leads to is reported as missing.
    let Some(mut record) = load(project) else {
        return Vec::new();
    };
    let present = present();
    record.folders.retain(|folder| !present.contains(folder));
    record.folders
}

fn load(project: &Project) -> Option<Record> {
    // See `remembered` for why no error matters.
    serde_json::from_slice(&files::read(&file(project).ok()?).ok()??).ok()
}

fn present() -> Vec<PathBuf> {
    std::env::split_paths(&env::get_os("PATH").unwrap_or_default()).collect()
}

fn file(project: &Project) -> io::Result<PathBuf> {
    let digest = digest::of(project.identity().as_os_str().as_encoded_bytes());
    Ok(state::SEARCH_PATHS.path()?.join(format!("{digest}.json")))
}
