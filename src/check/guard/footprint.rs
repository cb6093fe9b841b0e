//! The files that a command's text shows it to be about, for the history to look at beforehand.

use std::path::{Path, PathBuf};

use super::environment::{self, GuardEnv, Zone};
use super::targets::{self, Verb};
use crate::project::Project;
use crate::shell::Script;

/// Each costs a look at the disk before every command that may write.
const MOST_NAMED: usize = 64;
const MOST_WRITTEN: usize = 1000;

/// Absolute paths, with links resolved.
#[derive(Debug, Default)]
pub(crate) struct Footprint {
    /// Its arguments that are there on the disk, and the folders in which its parts run.
    pub named: Vec<PathBuf>,
    /// What it changes, moves or removes. Temporary files and devices are left out.
    pub writes: Vec<PathBuf>,
}

pub(crate) fn footprint(script: &Script, project: &Project) -> Footprint {
    let mut footprint = Footprint::default();
    let mut words = Vec::new();
    for (index, call) in script.calls.iter().enumerate() {
        if call.remote {
            continue;
        }
        words.push(call.directory.to_string());
        let operands = call.args.iter().filter(|arg| !arg.text.starts_with('-'));
        words.extend(operands.map(|arg| call.path(&arg.text)));
        for effect in targets::effects(call, index) {
            let paths = targets::named(call, &effect.target);
            let paths = paths.iter().filter_map(|path| environment::locate(path));
            // Writing goes through a link, and removing takes the link itself.
            let follows_links = !matches!(effect.verb, Verb::Remove { .. } | Verb::Move);
            for path in paths.take(MOST_WRITTEN.saturating_sub(footprint.writes.len())) {
                let path = if follows_links {
                    crate::base::paths::real(&path)
                } else {
                    path
                };
                if !path.starts_with("/dev") && !is_temporary(&path, project) {
                    footprint.writes.push(path);
                }
            }
        }
    }
    words.sort_unstable();
    words.dedup();
    let is_there = |word: &&String| crate::base::paths::native(word).exists();
    let named = words.iter().take(MOST_NAMED).filter(is_there);
    footprint.named = named.filter_map(|word| environment::locate(word)).collect();
    footprint
}

/// Whether a path lies outside the project, in a folder for temporary files.
pub(crate) fn is_temporary(path: &Path, project: &Project) -> bool {
    project.relative(path).is_none() && GuardEnv::for_project(project).zone(path) == Zone::Temporary
}
