//! The files that a command's text shows it to be about, for the history to look at beforehand.

use std::path::{Path, PathBuf};

use super::environment::{self, GuardEnv, Zone};
use super::targets;
use crate::base::paths;
use crate::project::Project;
use crate::project::programs::{self, FileEffect, Transfer};
use crate::shell::{Call, Script};
use crate::turn::{MovedPath, NewPaths, topmost_absent};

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
    pub new_paths: NewPaths,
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
            footprint.add_writes(call, &effect, project);
        }
        footprint.add_moves(call);
        if !programs::is_read_only(call) {
            footprint.add_absent_operands(call, project);
        }
    }
    words.sort_unstable();
    words.dedup();
    for word in words.iter().take(MOST_NAMED) {
        if paths::native(word).exists() {
            footprint.named.extend(environment::locate(word));
        }
    }
    for path in footprint.writes.clone() {
        footprint.add_if_absent(&path);
    }
    footprint
}

impl Footprint {
    fn add_writes(&mut self, call: &Call, effect: &FileEffect, project: &Project) {
        let room = MOST_WRITTEN.saturating_sub(self.writes.len());
        let named = targets::named(call, &effect.target);
        let located = named.iter().filter_map(|path| environment::locate(path));
        for mut path in located.take(room) {
            if effect.action.follows_links() {
                path = paths::real(&path);
            }
            if !path.starts_with("/dev") && !is_temporary(&path, project) {
                self.writes.push(path);
            }
        }
    }

    fn add_moves(&mut self, call: &Call) {
        let Some(transfer) = Transfer::from_call(call).filter(|it| it.moves) else {
            return;
        };
        let Some(destination) = environment::locate(&call.path(&transfer.destination.text)) else {
            return;
        };
        for landing in targets::landings(call, &transfer) {
            let from = environment::locate(&call.path(&landing.source.text));
            // What a wildcard or a listing moves may be anywhere in the destination.
            let to = environment::locate(&call.path(&landing.target.text))
                .filter(|_| !landing.source.glob);
            self.new_paths.moves.push(MovedPath {
                from: from.unwrap_or_default(),
                to: to.unwrap_or_else(|| destination.clone()),
            });
        }
    }

    /// Whatever a program makes outside the project, it is usually given by name.
    fn add_absent_operands(&mut self, call: &Call, project: &Project) {
        for arg in call.args.iter().take(MOST_NAMED) {
            let word = arg.text.rsplit('=').next().unwrap_or_default();
            let path = call.path(word);
            if paths::native(&path).starts_with(&project.root) || word.contains('\n') {
                continue;
            }
            if let Some(path) = environment::locate(&path)
                && !is_temporary(&path, project)
            {
                self.add_if_absent(&path);
            }
        }
    }

    fn add_if_absent(&mut self, path: &Path) {
        let known = &mut self.new_paths.absent;
        if let Some(absent) = topmost_absent(path)
            && !known.iter().any(|it| it == absent)
        {
            known.push(absent.to_owned());
        }
    }
}

/// Whether a path lies outside the project, in a folder for temporary files.
pub(crate) fn is_temporary(path: &Path, project: &Project) -> bool {
    project.relative(path).is_none() && GuardEnv::for_project(project).zone(path) == Zone::Temporary
}
