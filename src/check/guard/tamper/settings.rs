//! A settings file that has changed on the disk, which Claude Code alone reports and lets a hook
//! refuse. hookd keeps what the person last wanted of each, to compare.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::registration::{HostFile, Registration};
use crate::base::{digest, env, paths, store};
use crate::check::CheckContext;
use crate::check::guard::environment::GuardEnv;
use crate::check::guard::report::GuardReport;
use crate::check::guard::rules;
use crate::hosts::Host;
use crate::outcome::Broken;
use crate::project::Project;
use crate::state;

const REPORTS_CHANGES: Host = Host::Claude;

/// A settings file as the person last wanted it.
#[derive(PartialEq, Serialize, Deserialize)]
struct Accepted {
    registration: Registration,
    /// `hookd uninstall` took entries out from inside an agent's shell, where a script could have
    /// run it.
    from_agent_shell: bool,
}

/// Takes the settings that a session starts with for what the person wants.
pub(crate) fn note_settings(project: &Project) -> Result<(), Broken> {
    accept_all(project, false)
}

/// `init` and `uninstall` call this when they are done, so that their own changes are never
/// refused.
pub(crate) fn accept_settings(project: &Project) -> Result<(), Broken> {
    accept_all(project, env::get("CLAUDECODE").is_some())
}

fn accept_all(project: &Project, in_agent_shell: bool) -> Result<(), Broken> {
    for file in HostFile::of_host(REPORTS_CHANGES, project) {
        accept(&file, in_agent_shell)?;
    }
    Ok(())
}

fn accept(file: &HostFile, in_agent_shell: bool) -> Result<(), Broken> {
    let record = record(&file.path)?;
    let registration = file.registration()?;
    // A record that is lost is written afresh here.
    let before = store::load::<Accepted>(&record).cached();
    let had_entries = before
        .as_ref()
        .is_some_and(|old| old.registration.has_entries());
    let now = Accepted {
        from_agent_shell: in_agent_shell && had_entries && !registration.has_entries(),
        registration,
    };
    if before.as_ref() != Some(&now) {
        store::save(&record, &now)?;
    }
    Ok(())
}

fn record(path: &Path) -> std::io::Result<PathBuf> {
    let digest = digest::of(paths::slashed(&paths::real(path)));
    Ok(state::SETTINGS.path()?.join(format!("{digest}.json")))
}

/// A refusal keeps the old settings in force for this session.
pub(super) fn check_change(
    path: &Path,
    site: &GuardEnv,
    context: &CheckContext,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    let file = HostFile {
        host: REPORTS_CHANGES,
        path: path.to_owned(),
    };
    let now = file.registration()?;
    let name = site.name(path);
    // With no record, any switch counts as new, and hookd must still be registered somewhere.
    let loss = match store::load::<Accepted>(&record(path)?).cached() {
        Some(before) => {
            if before.from_agent_shell {
                context.tell_user(format!(
                    "`hookd uninstall` ran in the agent's shell and took hookd out of {name}. If \
                     that was not you, run `hookd init`."
                ));
            }
            now.loss_from(&before.registration)
        }
        None if is_registered(site.project)? => now.loss_from(&Registration::default()),
        None => Some("remove hookd's entries".to_owned()),
    };
    // Between turns no agent is at work, so the change is the person's.
    let is_mid_turn = context.turn.is_some_and(crate::turn::Turn::is_under_way);
    let (Some(loss), true) = (loss, is_mid_turn) else {
        return accept(&file, false);
    };
    context.tell_user(format!(
        "a change to {name} in mid-turn would {loss}. This session keeps its old settings, but \
         the file stays changed: restore it, or run `hookd init`. To switch hookd off yourself, \
         run `hookd uninstall`."
    ));
    report.add(
        rules::TAMPER_SETTINGS
            .finding(&format!("A change in mid-turn would {loss}"))
            .in_file(name),
    );
    Ok(())
}

fn is_registered(project: &Project) -> Result<bool, Broken> {
    for file in HostFile::of_host(REPORTS_CHANGES, project) {
        if file.registration()?.has_entries() {
            return Ok(true);
        }
    }
    Ok(env::get("CLAUDE_PLUGIN_ROOT").is_some())
}
