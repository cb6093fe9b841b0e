//! Reads a host's hook files as the host would when it starts.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::adapters::adapter;
use super::loaded::{self, Loaded, Plugin, SettingsFile};
use super::scope::Scope;
use super::{handler, settings};
use crate::hosts::Host;
use crate::project::Project;

/// The file that registers hookd with a host, or `None` if that needs a home folder and there is
/// none.
pub(super) fn registration_file(host: Host, scope: Scope, root: &Path) -> Option<PathBuf> {
    let host = host.registrar();
    let folder = match scope {
        Scope::User => host.user_folder()?,
        Scope::Local | Scope::Shared => root.to_owned(),
    };
    Some(adapter(host).file(scope, &folder))
}

/// What a host that is started in `cwd` has in force.
pub(super) fn load(host: Host, project: &Project, cwd: &Path) -> Loaded {
    let mut files_without_hooks = host.settings_files(&project.root);
    files_without_hooks.retain(|path| !adapter(host).takes_hooks_from(path));
    let mut loaded = Loaded {
        host,
        project: project.clone(),
        cwd: cwd.to_owned(),
        files: Vec::new(),
        files_without_hooks,
    };
    for (scope, path) in places(host, project, cwd) {
        let file = read_file(host, project, scope, path, None);
        loaded.files.extend(file);
    }
    for plugin in adapter(host).plugins(&loaded) {
        for path in &plugin.hook_files {
            let file = read_file(host, project, Scope::User, path.clone(), Some(&plugin));
            loaded.files.extend(file);
        }
    }
    loaded
}

/// Where a host started in `cwd` looks for hooks, the place that wins first.
fn places(host: Host, project: &Project, cwd: &Path) -> Vec<(Scope, PathBuf)> {
    let adapter = adapter(host);
    let mut found = Vec::new();
    let mut at_root = Vec::new();
    for scope in Scope::ALL {
        at_root.extend(registration_file(host, scope, &project.root));
        let mut folders = vec![if adapter.reaches_subfolders(scope) {
            project.root.clone()
        } else {
            cwd.to_owned()
        }];
        if scope == Scope::Local && adapter.shares_local_file() {
            let main = loaded::work_trees(project).into_iter().next();
            folders.extend(main.map(|main| main.root));
        }
        for folder in folders {
            found.extend(registration_file(host, scope, &folder).map(|path| (scope, path)));
        }
    }
    for path in host.settings_files(&project.root) {
        if !at_root.contains(&path) && adapter.takes_hooks_from(&path) {
            let is_in_project = path.starts_with(&project.root);
            found.push((
                if is_in_project {
                    Scope::Local
                } else {
                    Scope::User
                },
                path,
            ));
        }
    }
    let mut distinct: Vec<(Scope, PathBuf)> = Vec::new();
    for (scope, path) in found {
        if distinct.iter().all(|(_, earlier)| *earlier != path) {
            distinct.push((scope, path));
        }
    }
    distinct
}

/// `None` if there is no such file.
fn read_file(
    host: Host,
    project: &Project,
    scope: Scope,
    path: PathBuf,
    plugin: Option<&Plugin>,
) -> Option<SettingsFile> {
    let adapter = adapter(host);
    let text = settings::exact_text(&path).transpose()?;
    let parsed = text.and_then(|text| settings::parse(&text, adapter.syntax(&path)));
    let mut file = SettingsFile {
        scope,
        name: settings::name(&path, project),
        settings: Value::Null,
        fault: None,
        plugin: plugin.cloned(),
        path,
    };
    match parsed {
        // A plugin's manifest can hold the whole of a hook file under its `hooks`.
        Ok(mut manifest) if plugin.is_some() && manifest["hooks"]["hooks"].is_object() => {
            file.settings = manifest["hooks"].take();
        }
        Ok(settings) => file.settings = settings,
        Err(fault) => {
            let content = settings::consult(&file.path);
            file.settings = adapter.syntax(&file.path).with_hooks_key(content);
            file.fault = Some(fault);
        }
    }
    if file.fault.is_none() && plugin.is_none() {
        let fault = adapter.file_fault(&file.path, &file.settings);
        file.fault = fault.map(|fault| format!("has a fault: {fault}"));
    }
    // Where one file serves two scopes, hookd's own entries say which it is.
    if let Some(via) = handler::own_in(&file.settings)
        .iter()
        .find_map(handler::Handler::via)
    {
        file.scope = via.scope;
    }
    Some(file)
}
