//! Reads settings as a host would, and names each way in which hookd would be absent with nobody
//! told.

pub(crate) mod coverage;
pub(crate) mod send;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub(crate) use self::send::Heard;
use super::settings::{self, Handler};
use super::{Adapter, Scope, adapter, launch, registrar};
use crate::base::{dirs, files, paths, text};
use crate::event::Host;
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;

/// How one host would find hookd, if it were started in `cwd`.
pub(crate) struct Survey {
    pub host: Host,
    /// Where hookd is registered, as a person would name the files.
    pub registered_in: Vec<String>,
    /// The id of hookd's plugin, if the host would load that.
    pub plugin: Option<String>,
    /// Each of these means that a hook is absent here, and fails the selftest.
    pub faults: Vec<Broken>,
    /// Each of these means that hooks would be absent somewhere else, or that the host still needs
    /// something.
    pub warnings: Vec<Broken>,
    pub(super) project: Project,
    pub(super) cwd: PathBuf,
    /// The files that the host would load here, the one that wins first.
    pub(super) loaded: Vec<Source>,
}

pub(super) struct Source {
    pub scope: Scope,
    pub path: PathBuf,
    pub name: String,
    pub settings: Value,
}

/// One survey for each host whose settings name hookd, or seem meant to. Empty if hookd is
/// registered nowhere.
pub(crate) fn survey(project: &Project, cwd: &Path) -> Vec<Survey> {
    let with_own_files = Host::ALL
        .into_iter()
        .filter(|&host| registrar(host).host() == host);
    with_own_files
        .filter_map(|host| Survey::of(adapter(host), project, &paths::real(cwd)))
        .collect()
}

/// The agents that this project shows signs of and that hookd is not registered with, each with its
/// sign.
pub(crate) fn unregistered(project: &Project, surveys: &[Survey]) -> Vec<(Host, &'static str)> {
    let is_registered = |host| {
        surveys
            .iter()
            .any(|survey| registrar(survey.host).host() == registrar(host).host())
    };
    let sign = |host| {
        adapter(host)
            .signs()
            .iter()
            .copied()
            .find(|name| project.path(name).exists())
    };
    Host::ALL
        .into_iter()
        .filter(|&host| !is_registered(host))
        .filter_map(|host| Some((host, sign(host)?)))
        .collect()
}

impl Survey {
    fn of(adapter: &dyn Adapter, project: &Project, cwd: &Path) -> Option<Self> {
        let mut survey = Self {
            host: adapter.host(),
            registered_in: Vec::new(),
            plugin: None,
            faults: Vec::new(),
            warnings: Vec::new(),
            project: project.clone(),
            cwd: cwd.to_owned(),
            loaded: Vec::new(),
        };
        for (scope, path) in sources(adapter, project, cwd) {
            survey.load(adapter, scope, path);
        }
        if let Some((id, path)) = adapter.plugin(&survey) {
            survey.plugin = Some(id);
            survey.load(adapter, Scope::User, path);
        }
        let named = survey
            .handlers()
            .find_map(|(_, handler)| launch::via(handler.value).map(|(host, _)| host));
        survey.host = named
            .filter(|&host| registrar(host).host() == survey.host)
            .unwrap_or(survey.host);
        survey.check_subfolders(adapter);
        if survey.registered_in.is_empty() {
            return None;
        }
        if survey.handlers().next().is_some() {
            coverage::check(&mut survey);
            survey.check_work_trees(adapter);
        }
        super::adapter(survey.host).inspect(&mut survey);
        Some(survey)
    }

    fn load(&mut self, adapter: &dyn Adapter, scope: Scope, path: PathBuf) {
        let name = settings::name(&path, &self.project);
        let parsed = settings::text(&path)
            .and_then(|text| settings::parse(&text.unwrap_or_default(), adapter.syntax()));
        let usable = parsed.and_then(|settings| match adapter.file_fault(&settings) {
            Some(fault) => Err(format!("has a fault: {fault}")),
            None => Ok(settings),
        });
        match usable {
            Ok(settings) => {
                let own = settings::own_handlers(&settings);
                let scope = own
                    .iter()
                    .find_map(|handler| launch::via(handler.value))
                    .map_or(scope, |(_, scope)| scope);
                self.registered_in
                    .extend((!own.is_empty()).then(|| name.clone()));
                self.loaded.push(Source {
                    scope,
                    path,
                    name,
                    settings,
                });
            }
            Err(fault) if mentions_hookd(&path) || files::read(&path).is_err() => {
                let cause = format!(
                    "`{name}` {fault}, so {} loads none of its hooks",
                    self.host.title()
                );
                self.faults.push(Broken::new(
                    BrokenKind::Config,
                    cause,
                    "Correct the file, then run `hookd selftest`.",
                ));
                self.registered_in.push(name);
            }
            Err(_) => {}
        }
    }

    /// Some files count only when the host is started in the folder that holds them.
    fn check_subfolders(&mut self, adapter: &dyn Adapter) {
        let title = self.host.title();
        let root = &self.project.root;
        let everywhere = Scope::ALL
            .into_iter()
            .find(|&scope| adapter.reaches_subfolders(scope))
            .unwrap_or(Scope::User);
        let remedy = format!(
            "Start it in `{}`, or also run `{}`.",
            root.display(),
            everywhere.init(self.host)
        );
        if self
            .handlers()
            .any(|(source, _)| adapter.reaches_subfolders(source.scope))
        {
            return;
        }
        if let Some(name) = self.registered_in.first() {
            let cause = format!("{title} does not load `{name}` when it is started in a subfolder");
            self.warnings.extend(
                self.faults
                    .is_empty()
                    .then(|| Broken::new(BrokenKind::Config, cause, remedy)),
            );
        } else if let Some((_, path)) = sources(adapter, &self.project, root)
            .iter()
            .find(|(_, path)| registers(adapter, path))
        {
            let name = settings::name(path, &self.project);
            self.faults.push(Broken::new(
                BrokenKind::Config,
                format!("started in this subfolder, {title} does not load `{name}`"),
                remedy,
            ));
            self.registered_in.push(name);
        }
    }

    fn check_work_trees(&mut self, adapter: &dyn Adapter) {
        if self.plugin.is_some() {
            return;
        }
        let is_bare = |tree: &Project| {
            !sources(adapter, tree, &tree.root)
                .iter()
                .any(|(_, path)| registers(adapter, path))
        };
        // hookd registers itself in the work trees that it makes for a loop.
        let is_loops =
            |tree: &Project| dirs::state().is_some_and(|state| tree.root.starts_with(state));
        let trees = work_trees(&self.project)
            .into_iter()
            .filter(|tree| *tree != self.project && !is_loops(tree));
        let bare: Vec<_> = trees
            .filter(is_bare)
            .map(|tree| format!("`{}`", tree.root.display()))
            .collect();
        if !bare.is_empty() {
            let count = text::count(bare.len(), "other worktree");
            let there = Scope::Local.init(self.host);
            let everywhere = Scope::User.init(self.host);
            self.warnings.push(Broken::new(
                BrokenKind::Config,
                format!(
                    "{} runs without hookd in {count}: {}",
                    self.host.title(),
                    text::list(&bare, 5)
                ),
                format!("Run `{there}` in each, or `{everywhere}` once."),
            ));
        }
    }

    /// Whether the host would load hookd from settings that the repository commits.
    pub(crate) fn is_committed(&self) -> bool {
        self.handlers()
            .any(|(source, _)| source.scope == Scope::Shared)
    }

    /// hookd's handlers in the files that the host would load.
    pub(super) fn handlers(&self) -> impl Iterator<Item = (&Source, Handler<'_>)> {
        self.loaded.iter().flat_map(|source| {
            settings::own_handlers(&source.settings)
                .into_iter()
                .map(move |own| (source, own))
        })
    }

    /// The value at a JSON pointer in the file that wins, with that file's name.
    pub(super) fn setting(&self, pointer: &str) -> Option<(String, Value)> {
        self.loaded.iter().find_map(|source| {
            Some((
                source.name.clone(),
                source.settings.pointer(pointer)?.clone(),
            ))
        })
    }

    /// Whether all of hookd's entries are the project's, which a host loads only in a folder that
    /// it trusts.
    pub(super) fn needs_folder_trust(&self) -> bool {
        self.handlers().next().is_some()
            && self
                .handlers()
                .all(|(source, _)| source.scope != Scope::User)
    }

    pub(super) fn switched_off(&mut self, setting: &str, file: &str) {
        let cause = format!(
            "`{setting}` in `{file}` keeps {} from running hookd",
            self.host.title()
        );
        self.faults.push(Broken::new(
            BrokenKind::Config,
            cause,
            "Remove that setting, or ask whoever manages the file.",
        ));
    }
}

/// The files that a host started in `cwd` reads, the one that wins first.
fn sources(adapter: &dyn Adapter, project: &Project, cwd: &Path) -> Vec<(Scope, PathBuf)> {
    let main = work_trees(project)
        .into_iter()
        .next()
        .filter(|_| adapter.shares_local_file());
    let mut found: Vec<(Scope, PathBuf)> = Vec::new();
    for scope in Scope::ALL {
        let folder = if adapter.reaches_subfolders(scope) {
            &project.root
        } else {
            cwd
        };
        let inherited = main
            .iter()
            .filter(|_| scope == Scope::Local)
            .map(|main| main.root.as_path());
        for path in [folder]
            .into_iter()
            .chain(inherited)
            .filter_map(|folder| adapter.file(scope, folder))
        {
            if found.iter().all(|(_, earlier)| *earlier != path) {
                found.push((scope, path));
            }
        }
    }
    found
}

/// The work trees of a repository that has several, the main one first.
pub(super) fn work_trees(project: &Project) -> Vec<Project> {
    let Some(common) = project.common_dir() else {
        return Vec::new();
    };
    let Ok(entries) = fs_err::read_dir(common.join("worktrees")) else {
        return Vec::new();
    };
    let pointer = |folder: PathBuf| {
        Some(folder.join(files::read_text(&folder.join("gitdir")).ok()??.trim_end()))
    };
    let mut linked: Vec<_> = entries
        .flatten()
        .filter_map(|entry| pointer(entry.path()))
        .collect();
    linked.sort();
    let dot_gits = [common]
        .into_iter()
        .chain(linked)
        .filter(|path| path.ends_with(".git") && path.exists());
    dot_gits
        .filter_map(|path| path.parent().map(Project::of_folder))
        .collect()
}

fn registers(adapter: &dyn Adapter, path: &Path) -> bool {
    let settings = settings::text(path)
        .and_then(|text| settings::parse(&text.unwrap_or_default(), adapter.syntax()));
    settings.is_ok_and(|settings| !settings::own_handlers(&settings).is_empty())
}

fn mentions_hookd(path: &Path) -> bool {
    files::read_text(path).is_ok_and(|text| text.is_some_and(|text| text.contains("hookd")))
}
