//! The PATH with which a person typed `hookd init` or `hookd trust`. An editor that was started from
//! the desktop lacks what a shell's profile adds, such as the folder of a version manager's Node.

use std::io;
use std::path::PathBuf;

use super::Project;
use crate::base::{digest, env, store};
use crate::state;

/// Notes the present PATH for all of the repository's work trees. What was noted before comes after
/// it, so a command that is typed in a barer shell takes no linter away.
pub(crate) fn remember(project: &Project) -> io::Result<()> {
    let mut folders = present();
    folders.extend(remembered(project).into_iter().filter(|it| it.is_dir()));
    folders.retain(|folder| folder.is_absolute() && folder.to_str().is_some());
    store::save(&file(project)?, &folders)
}

/// The folders of that PATH which the present one lacks.
pub(crate) fn remembered(project: &Project) -> Vec<PathBuf> {
    // Without the record, a program that only it leads to is reported as missing.
    let stored = file(project).ok().and_then(|it| store::load(&it).cached());
    let mut folders: Vec<PathBuf> = stored.unwrap_or_default();
    let present = present();
    folders.retain(|folder| !present.contains(folder));
    folders
}

fn present() -> Vec<PathBuf> {
    std::env::split_paths(&env::get_os("PATH").unwrap_or_default()).collect()
}

fn file(project: &Project) -> io::Result<PathBuf> {
    let digest = digest::of(project.identity().as_os_str().as_encoded_bytes());
    Ok(state::SEARCH_PATHS.path()?.join(format!("{digest}.json")))
}
