//! The settings that one host has in force, when it is started in one folder.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::handler::{self, Handler};
use super::scope::Scope;
use super::settings;
use crate::base::files;
use crate::hosts::{Honoured, Host, OffSwitch};
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;

pub(super) struct Loaded {
    pub host: Host,
    pub project: Project,
    pub cwd: PathBuf,
    /// The files that the host reads hooks from, the one that wins first.
    pub files: Vec<SettingsFile>,
    /// Those that hold no hooks, but can switch them off.
    pub files_without_hooks: Vec<PathBuf>,
}

pub(super) struct SettingsFile {
    pub scope: Scope,
    pub path: PathBuf,
    /// As a person would name it.
    pub name: String,
    /// For a file that the host drops, as much as can be made of it.
    pub settings: Value,
    /// Why the host drops the whole file. It reads on from the file's name.
    pub fault: Option<String>,
    /// The plugin that it belongs to.
    pub plugin: Option<Plugin>,
}

#[derive(Clone)]
pub(super) struct Plugin {
    pub id: String,
    /// Where it is installed, and the variable by which its hooks know that.
    pub root: PathBuf,
    pub root_variable: &'static str,
    pub hook_files: Vec<PathBuf>,
}

/// An off switch that is in force.
pub(super) struct SwitchedOff {
    pub switch: &'static OffSwitch,
    pub file: String,
}

/// What is amiss with a registration.
#[derive(Default)]
pub(super) struct Troubles {
    /// Each means that a hook is absent here.
    pub faults: Vec<Broken>,
    /// Each means that hooks would be absent somewhere else, or that the host still needs
    /// something.
    pub warnings: Vec<Broken>,
}

impl Troubles {
    pub(super) fn fault(&mut self, cause: impl Into<String>, remedy: impl Into<String>) {
        self.faults
            .push(Broken::new(BrokenKind::Config, cause, remedy));
    }

    pub(super) fn warn(&mut self, cause: impl Into<String>, remedy: impl Into<String>) {
        self.warnings
            .push(Broken::new(BrokenKind::Config, cause, remedy));
    }
}

impl Loaded {
    /// The files that the host does not drop.
    pub(super) fn usable_files(&self) -> impl Iterator<Item = &SettingsFile> {
        self.files.iter().filter(|file| file.fault.is_none())
    }

    /// hookd's handlers, each with its file.
    pub(super) fn own_handlers(&self) -> Vec<(&SettingsFile, Handler<'_>)> {
        let mut found = Vec::new();
        for file in self.usable_files() {
            found.extend(
                handler::own_in(&file.settings)
                    .into_iter()
                    .map(|own| (file, own)),
            );
        }
        found
    }

    /// The value at a JSON pointer, in the file that wins.
    pub(super) fn setting(&self, pointer: &str) -> Option<&Value> {
        self.usable_files()
            .find_map(|file| file.settings.pointer(pointer))
    }

    /// Whether all of hookd's entries are the project's, which a host loads only in a folder that
    /// it trusts.
    pub(super) fn needs_folder_trust(&self) -> bool {
        let own = self.own_handlers();
        !own.is_empty() && own.iter().all(|(file, _)| file.scope != Scope::User)
    }

    /// The switches that keep the host from running the hooks in one of its files.
    pub(super) fn switches_against(&self, hook_file: &Path) -> Vec<SwitchedOff> {
        let facts = self.host.facts();
        let is_managed = |path: &Path| {
            facts
                .settings
                .managed
                .iter()
                .any(|name| path == Path::new(name))
        };
        let mut found = Vec::new();
        for switch in facts.off_switches {
            let mut deciding = self.deciding_files(hook_file);
            match switch.honoured {
                Honoured::Always => {}
                Honoured::InManagedSettings if !is_managed(hook_file) => {
                    deciding.retain(|path| is_managed(path))
                }
                Honoured::InManagedSettings | Honoured::Sometimes => continue,
            }
            let decision = deciding
                .iter()
                .find_map(|path| Some((switch.is_off_in(&settings::consult(path))?, path)));
            if let Some((true, path)) = decision {
                found.push(SwitchedOff {
                    switch,
                    file: settings::name(path, &self.project),
                });
            }
        }
        found
    }

    /// The files whose switches count for the hooks in one file, the one that wins first. In a
    /// folder of hook files, each speaks only for itself.
    fn deciding_files(&self, hook_file: &Path) -> Vec<PathBuf> {
        let places = self.host.settings_places(&self.project.root);
        let is_in_hook_folder = |path: &Path| places.contains(&path.with_file_name("*.json"));
        let managed = self.host.facts().settings.managed.iter();
        let mut deciding: Vec<PathBuf> = managed.map(PathBuf::from).collect();
        if is_in_hook_folder(hook_file) {
            deciding.push(hook_file.to_owned());
        }
        for file in self.usable_files() {
            if file.plugin.is_none() && !is_in_hook_folder(&file.path) {
                deciding.push(file.path.clone());
            }
        }
        deciding.extend(self.files_without_hooks.iter().cloned());
        deciding
    }
}

/// The work trees of a repository that has several, the main one first.
pub(super) fn work_trees(project: &Project) -> Vec<Project> {
    let Some(common) = project.common_dir() else {
        return Vec::new();
    };
    let Ok(entries) = fs_err::read_dir(common.join("worktrees")) else {
        return Vec::new();
    };
    let mut dot_gits = Vec::new();
    // A record that cannot be read is of a work tree that git would prune.
    for folder in entries.flatten().map(|entry| entry.path()) {
        if let Ok(Some(pointer)) = files::read_text(&folder.join("gitdir")) {
            dot_gits.push(folder.join(pointer.trim_end()));
        }
    }
    dot_gits.sort();
    dot_gits.insert(0, common);
    dot_gits.retain(|path| path.ends_with(".git") && path.exists());
    dot_gits
        .iter()
        .filter_map(|path| path.parent())
        .map(Project::of_folder)
        .collect()
}
