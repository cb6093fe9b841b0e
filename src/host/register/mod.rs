//! What `init` and `uninstall` do to a host's settings. Every change is worked out before any is
//! written.

mod edit;
pub(crate) mod exclude;
mod program;

use std::path::{Path, PathBuf};

use anyhow::Result;

pub(crate) use self::program::Program;
use super::{Adapter, Launch, Scope, launch, registrar, settings};
use crate::base::{files, paths};
use crate::event::Host;
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;

/// A change to one settings file.
pub(crate) struct Change {
    pub host: Host,
    /// The scope that is written, which for a file in git is shared even if local was asked for.
    pub scope: Scope,
    /// The file as a person would name it.
    pub name: String,
    /// Whether git tracks a file that was asked for as a local one.
    pub is_tracked: bool,
    path: PathBuf,
    /// `None` where there is no file.
    before: Option<String>,
    after: Option<String>,
    /// Whether git is to overlook the file from now on, if that is hookd's to say.
    excluded: Option<bool>,
}

/// The changes that register hookd with these hosts.
pub(crate) fn add(
    project: &Project,
    hosts: &[Host],
    scope: Scope,
    program: &Program,
) -> Result<Vec<Change>> {
    distinct(hosts)
        .into_iter()
        .map(|host| add_to(project, host, scope, program))
        .collect()
}

fn add_to(project: &Project, host: Host, scope: Scope, program: &Program) -> Result<Change> {
    let adapter = registrar(host);
    let homeless = || {
        Broken::new(
            BrokenKind::Environment,
            "there is no home folder to register in",
            "Set `HOME`, or leave out `--user`.",
        )
    };
    let path = adapter.file(scope, &project.root).ok_or_else(homeless)?;
    let name = settings::name(&path, project);
    let refuse = |fault: String| {
        let remedy = format!(
            "{} cannot use the file as it is. Correct it, then run this again.",
            host.title()
        );
        Broken::new(
            BrokenKind::Config,
            format!("`{name}` {fault}; nothing was changed"),
            remedy,
        )
    };
    let before = settings::text(&path).map_err(refuse)?;
    let text = before.as_deref().unwrap_or_default();
    settings::parse(text, adapter.syntax()).map_err(refuse)?;

    // Where one file serves both scopes and is the team's, a path on this machine must stay out of
    // it.
    let one_file = has_one_file(adapter, &project.root);
    let is_shared = holds_shared(text);
    let is_tracked = scope == Scope::Local && is_tracked(project, &path)?;
    let is_teams = scope == Scope::Local && one_file && (is_shared || is_tracked);
    let scope = if is_teams { Scope::Shared } else { scope };

    let program = if scope == Scope::Shared {
        "hookd".to_owned()
    } else {
        paths::slashed(&program.path)
    };
    let entry = |&(event, moment)| {
        (
            event,
            adapter.entry(&Launch {
                adapter,
                host,
                scope,
                program: &program,
                event,
                moment,
            }),
        )
    };
    let entries: Vec<_> = adapter.events().iter().map(entry).collect();
    let after = edit::with_entries(text, &adapter.required(), &entries)
        .map_err(|fault| refuse(fault.to_string()))?;
    let excluded = (scope != Scope::User).then_some(scope == Scope::Local);
    Ok(Change {
        host,
        scope,
        name,
        path,
        before,
        after: Some(after),
        excluded,
        is_tracked,
    })
}

/// Settings that hold only hookd's entries, for a client that hookd starts itself.
pub(crate) fn settings_for(host: Host, program: &std::path::Path) -> Result<String> {
    let adapter = registrar(host);
    let program = &paths::slashed(program);
    let entry = |&(event, moment)| {
        (
            event,
            adapter.entry(&Launch {
                host,
                adapter,
                scope: Scope::Local,
                program,
                event,
                moment,
            }),
        )
    };
    let entries: Vec<_> = adapter.events().iter().map(entry).collect();
    edit::with_entries("", &adapter.required(), &entries)
        .map_err(|fault| anyhow::anyhow!("{fault}"))
}

/// The changes that take hookd's entries of one scope away: from these hosts, or with none named
/// from all.
pub(crate) fn remove(project: &Project, hosts: &[Host], scope: Scope) -> Vec<Result<Change>> {
    let named = !hosts.is_empty();
    let hosts = distinct(if named { hosts } else { &Host::ALL });
    hosts
        .into_iter()
        .filter_map(|host| remove_from(project, host, scope, named).transpose())
        .collect()
}

fn remove_from(project: &Project, host: Host, scope: Scope, named: bool) -> Result<Option<Change>> {
    let adapter = registrar(host);
    let Some(path) = adapter.file(scope, &project.root) else {
        return Ok(None);
    };
    if !files::read_text(&path)?.is_some_and(|text| text.contains("hookd")) {
        return Ok(None);
    }
    let name = settings::name(&path, project);
    let refuse = |fault: String| {
        Broken::new(
            BrokenKind::Config,
            format!("`{name}` {fault}; it was left as it is"),
            "Correct it, then run this again.",
        )
    };
    let before = settings::text(&path).map_err(refuse)?.unwrap_or_default();
    let after = edit::with_entries(&before, &[], &[]).map_err(|fault| refuse(fault.to_string()))?;
    let one_file = scope != Scope::User && has_one_file(adapter, &project.root);
    let is_other_scopes = one_file && !named && holds_shared(&before) != (scope == Scope::Shared);
    if after == before || is_other_scopes {
        return Ok(None);
    }
    let goes = edit::is_empty(&after, &adapter.required()) && !path.is_symlink();
    // A file that only ever holds local settings stays out of git: other work trees share the list.
    let excluded = one_file.then_some(false);
    Ok(Some(Change {
        host,
        scope,
        name,
        path,
        before: Some(before),
        after: (!goes).then_some(after),
        excluded,
        is_tracked: false,
    }))
}

/// Whether a project has no files of its own yet. Scaffolders refuse a folder with files in it, or
/// wipe it.
pub(crate) fn is_empty_folder(project: &Project) -> Result<bool> {
    let names = fs_err::read_dir(&project.root)?.map(|entry| entry.map(|entry| entry.file_name()));
    Ok(names
        .collect::<Result<Vec<_>, _>>()?
        .iter()
        .all(|name| name == ".git" || name == ".DS_Store"))
}

impl Change {
    pub(crate) fn changes_nothing(&self) -> bool {
        self.before == self.after
    }

    /// The change as a unified diff.
    pub(crate) fn diff(&self) -> String {
        let [before, after] =
            [&self.before, &self.after].map(|text| text.as_deref().unwrap_or_default());
        similar::TextDiff::from_lines(before, after)
            .unified_diff()
            .header(&self.name, &self.name)
            .to_string()
    }

    /// Writes the change, and says whether the file was newly put out of git's sight.
    pub(crate) fn apply(&self, project: &Project) -> Result<bool> {
        match &self.after {
            _ if self.changes_nothing() => {}
            Some(text) => files::write_atomic(&self.path, text)?,
            None => {
                files::remove(&self.path)?;
                // Only a folder that is empty goes, and the first that is not ends the climb.
                let folders = self
                    .path
                    .ancestors()
                    .skip(1)
                    .take_while(|folder| *folder != project.root);
                folders
                    .take(if self.scope == Scope::User { 0 } else { 2 })
                    .all(|folder| fs_err::remove_dir(folder).is_ok());
            }
        }
        match (self.excluded, project.relative(&self.path)) {
            (Some(excluded), Some(name)) => Ok(exclude::set(project, &name, excluded)? && excluded),
            _ => Ok(false),
        }
    }
}

/// The hosts in their order, without those whose file an earlier one has.
fn distinct(hosts: &[Host]) -> Vec<Host> {
    let mut kept: Vec<Host> = Vec::new();
    for &host in hosts {
        if kept
            .iter()
            .all(|&earlier| registrar(earlier).host() != registrar(host).host())
        {
            kept.push(host);
        }
    }
    kept
}

/// Whether hookd's entries in a file's text are those that a team commits.
fn holds_shared(text: &str) -> bool {
    let settings = settings::parse_loosely(text);
    let scope = |handler: &settings::Handler| launch::via(handler.value).map(|(_, scope)| scope);
    settings::own_handlers(&settings)
        .iter()
        .any(|handler| scope(handler) == Some(Scope::Shared))
}

fn has_one_file(adapter: &dyn Adapter, root: &Path) -> bool {
    adapter.file(Scope::Local, root) == adapter.file(Scope::Shared, root)
}

fn is_tracked(project: &Project, path: &Path) -> Result<bool, Broken> {
    let (Some(git), Some(name), true) = (project.git(), project.relative(path), path.exists())
    else {
        return Ok(false);
    };
    Ok(!git.run(["ls-files", "--", &name])?.is_empty())
}
