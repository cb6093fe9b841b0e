//! What `init` and `uninstall` do to a host's settings. Every change is worked out before any is
//! written.

mod change;
mod edit;
pub(crate) mod exclude;
mod original;
mod program;

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use self::change::Purpose;
pub(crate) use self::change::{InGit, SettingsChange};
use self::original::Original;
pub(crate) use self::program::Program;
use super::adapters::adapter;
use super::launch::{self, Launch};
use super::load::registration_file;
use super::scope::{Scope, Via};
use super::settings::{self, Syntax};
use super::{handler, shim};
use crate::base::{files, paths};
use crate::event::Origin;
use crate::hosts::Host;
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;

/// The changes that register hookd with these hosts.
pub(crate) fn add(
    project: &Project,
    hosts: &[Host],
    scope: Scope,
    program: &Program,
) -> Result<Vec<SettingsChange>> {
    distinct(hosts)
        .into_iter()
        .map(|host| add_to(project, host, scope, program))
        .collect()
}

fn add_to(
    project: &Project,
    host: Host,
    asked: Scope,
    program: &Program,
) -> Result<SettingsChange> {
    let Some(path) = registration_file(host, asked, &project.root) else {
        let remedy = "Set `HOME`, or leave out `--user`.";
        return Err(Broken::new(
            BrokenKind::Environment,
            "there is no home folder to register in",
            remedy,
        )
        .into());
    };
    let name = settings::name(&path, project);
    let refusal = |fault: String| {
        Broken::new(
            BrokenKind::Config,
            format!("`{name}` {fault}; nothing was changed"),
            format!(
                "{} cannot use the file as it is. Correct it, then run this again.",
                host.title()
            ),
        )
    };
    let before = settings::exact_text(&path).map_err(refusal)?;
    let text = before.as_deref().unwrap_or_default();
    let syntax = adapter(host.registrar()).syntax(&path);
    let current = settings::parse(text, syntax).map_err(refusal)?;

    // Where one file serves both scopes and is the team's, a path on this machine must stay out of
    // it.
    let is_teams = asked == Scope::Local
        && has_one_file(host, &project.root)
        && (holds_shared(&current) || change::in_git(project, &path)? == InGit::Tracked);
    let scope = if is_teams { Scope::Shared } else { asked };
    let program = match scope {
        Scope::Shared => "hookd".to_owned(),
        Scope::Local | Scope::User => paths::slashed(&program.path),
    };
    let after = with_hookd(text, syntax, Via { host, scope }, &program).map_err(refusal)?;
    let mut original = None;
    if handler::own_in(&current).is_empty() {
        let left = without_hookd(&after, syntax).map_err(refusal)?;
        original = Some(Original::new(&path, before.as_deref(), &left));
    }
    Ok(SettingsChange {
        host,
        scope,
        name,
        path,
        before,
        after: Some(after),
        purpose: Purpose::Register(original),
    })
}

/// Settings that hold only hookd's entries, for a client that hookd starts itself.
pub(crate) fn settings_for(host: Host, program: &Path) -> Result<String> {
    let via = Via {
        host,
        scope: Scope::Local,
    };
    with_hookd("", Syntax::Json, via, &paths::slashed(program)).map_err(anyhow::Error::msg)
}

/// hookd's entry for each of a host's events.
pub(super) fn entries(via: Via, program: &str) -> Vec<(&'static str, Value)> {
    let host = via.host.registrar();
    let adapter = adapter(host);
    let mut entries = Vec::new();
    for &(event, moment) in adapter.events() {
        let origin = Origin {
            host,
            moment,
            name: event.to_owned(),
        };
        let fallback_reply = launch::if_missing(via.scope, moment).map(|decision| {
            adapter
                .reply(&origin, &decision)
                .stdout
                .trim_end()
                .to_owned()
        });
        entries.push((
            event,
            adapter.entry(&Launch {
                via,
                program,
                moment,
                fallback_reply,
            }),
        ));
    }
    entries
}

/// The error reads on from the file's name.
fn with_hookd(text: &str, syntax: Syntax, via: Via, program: &str) -> Result<String, String> {
    let entries = entries(via, program);
    if syntax == Syntax::Shim {
        return Ok(shim::text(&entries));
    }
    let required = adapter(via.host.registrar()).required_keys();
    edit::with_entries(text, syntax, &required, &entries).map_err(|fault| fault.to_string())
}

/// The error reads on from the file's name.
fn without_hookd(text: &str, syntax: Syntax) -> Result<String, String> {
    if syntax == Syntax::Shim {
        return shim::as_settings(text).map(|_| String::new());
    }
    edit::with_entries(text, syntax, &[], &[]).map_err(|fault| fault.to_string())
}

/// The changes that take hookd's entries of one scope away: from these hosts, or with none named
/// from all.
pub(crate) fn remove(
    project: &Project,
    hosts: &[Host],
    scope: Scope,
) -> Vec<Result<SettingsChange>> {
    let is_named = !hosts.is_empty();
    let hosts = distinct(if is_named { hosts } else { Host::WITH_HOOKS });
    hosts
        .into_iter()
        .filter_map(|host| remove_from(project, host, scope, is_named).transpose())
        .collect()
}

fn remove_from(
    project: &Project,
    host: Host,
    scope: Scope,
    is_named: bool,
) -> Result<Option<SettingsChange>> {
    let Some(path) = registration_file(host, scope, &project.root) else {
        return Ok(None);
    };
    // An `init` that was killed can have left a draft of the file, and no file.
    files::remove_drafts_of(&path);
    if !files::read_text(&path)?.is_some_and(|text| text.contains("hookd")) {
        return Ok(None);
    }
    let name = settings::name(&path, project);
    let refusal = |fault: String| {
        let cause = format!("`{name}` {fault}; it was left as it is");
        Broken::new(
            BrokenKind::Config,
            cause,
            "Correct it, then run this again.",
        )
    };
    let adapter = adapter(host.registrar());
    let before = settings::exact_text(&path)
        .map_err(refusal)?
        .unwrap_or_default();
    let syntax = adapter.syntax(&path);
    let left = without_hookd(&before, syntax).map_err(refusal)?;
    let is_other_scopes = !is_named
        && scope != Scope::User
        && has_one_file(host, &project.root)
        && holds_shared(&syntax.with_hooks_key(settings::parse_loosely(&before)))
            != (scope == Scope::Shared);
    if left == before || is_other_scopes {
        return Ok(None);
    }

    let original = Original::load(&path);
    let must_stay = path.is_symlink() || original.as_ref().is_some_and(|original| original.existed);
    let after = if must_stay {
        Some(
            original
                .as_ref()
                .and_then(|original| original.restore(&left))
                .unwrap_or(left),
        )
    } else if edit::is_empty(&left, &adapter.required_keys()) {
        None
    } else {
        Some(left)
    };
    let first_old_folder = match original {
        Some(original) => original.first_old_folder,
        None if scope == Scope::User => path.clone(),
        None => project.root.clone(),
    };
    Ok(Some(SettingsChange {
        host,
        scope,
        name,
        path,
        before: Some(before),
        after,
        purpose: Purpose::Remove { first_old_folder },
    }))
}

/// Whether a project has no files of its own yet. Scaffolders refuse a folder with files in it, or
/// wipe it.
pub(crate) fn is_empty_folder(project: &Project) -> Result<bool> {
    for entry in fs_err::read_dir(&project.root)? {
        let name = entry?.file_name();
        if name != ".git" && name != ".DS_Store" {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The hosts in their order, without those whose file an earlier one has.
fn distinct(hosts: &[Host]) -> Vec<Host> {
    let mut kept: Vec<Host> = Vec::new();
    for &host in hosts {
        if kept
            .iter()
            .all(|earlier| earlier.registrar() != host.registrar())
        {
            kept.push(host);
        }
    }
    kept
}

/// Whether hookd's entries in these settings are those that a team commits.
fn holds_shared(settings: &Value) -> bool {
    let own = handler::own_in(settings);
    own.iter()
        .any(|handler| handler.via().is_some_and(|via| via.scope == Scope::Shared))
}

fn has_one_file(host: Host, root: &Path) -> bool {
    registration_file(host, Scope::Local, root) == registration_file(host, Scope::Shared, root)
}
