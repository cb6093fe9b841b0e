//! The version of a host's client. One that is too old can ignore hookd while every test of hookd's
//! own passes.

use std::time::Duration;

use crate::hosts::{Host, OldVersion};
use crate::outcome::{Broken, BrokenKind};
use crate::process::{self, Command};

/// A client in JavaScript can take several seconds to start on a busy machine.
const PATIENCE: Duration = Duration::from_secs(30);

/// Whether the client on PATH will do.
pub(crate) enum ClientAge {
    /// It is new enough. So is one that is not on PATH, such as an editor's own copy, for all that
    /// can be told.
    Fit,
    /// It obeys hookd in the main, or does not say how old it is.
    Doubtful(Broken),
    TooOld(Broken),
}

pub(crate) fn client_age(host: Host) -> ClientAge {
    let facts = host.facts();
    if facts.oldest.is_none() && facts.oldest_complete.is_none() {
        return ClientAge::Fit;
    }
    let version = match installed(host) {
        Ok(Some(version)) => version,
        Ok(None) => return ClientAge::Fit,
        Err(broken) => return ClientAge::Doubtful(broken),
    };
    if let Some(broken) = fault_in(host, &version, facts.oldest.as_ref()) {
        return ClientAge::TooOld(broken);
    }
    fault_in(host, &version, facts.oldest_complete.as_ref())
        .map_or(ClientAge::Fit, ClientAge::Doubtful)
}

/// Whether the client on PATH is newer than any that hookd was tried with, and so may have events
/// that hookd has not heard of.
pub(super) fn is_newer_than_known(host: Host) -> bool {
    match (installed(host), host.facts().tried) {
        (Ok(None), _) => false,
        (Ok(Some(version)), Some(tried)) => numbers(&version) > numbers(tried),
        (Ok(Some(_)), None) | (Err(_), _) => true,
    }
}

fn fault_in(host: Host, version: &str, old: Option<&OldVersion>) -> Option<Broken> {
    let OldVersion { mended_in, fault } = old?;
    let title = host.title();
    (numbers(version) < numbers(mended_in)).then(|| {
        Broken::new(
            BrokenKind::Environment,
            format!("{title} {version} {fault}"),
            format!("Update {title} to {mended_in} or later."),
        )
    })
}

/// `None` if the client is not on PATH.
fn installed(host: Host) -> Result<Option<String>, Broken> {
    // Outside the project, so that neither the search nor the client picks up its files.
    let elsewhere = std::env::temp_dir();
    let mut programs = host.facts().programs.iter();
    let Some(program) = programs.find_map(|name| process::find(name, &[], &elsewhere)) else {
        return Ok(None);
    };
    let unknown = |why: String| {
        Broken::new(
            BrokenKind::Environment,
            format!("the version of {} could not be read: {why}", host.title()),
            format!("See that `{} --version` works.", program.display()),
        )
    };
    let output = Command::new(&program)
        .arg("--version")
        .cwd(elsewhere)
        .run(PATIENCE)
        .map_err(|not_run| unknown(Broken::from(not_run).cause))?;
    match version_in(&output.stdout_text()) {
        Some(version) => Ok(Some(version.to_owned())),
        None => Err(unknown("it printed none".to_owned())),
    }
}

fn version_in(output: &str) -> Option<&str> {
    let mut runs = output.split(|c: char| !c.is_ascii_digit() && c != '.');
    runs.find(|run| numbers(run).len() >= 3)
}

/// The leading numbers. What follows them, as in `1.2.3-beta`, is no part of the order.
fn numbers(version: &str) -> Vec<u64> {
    version
        .split('.')
        .map_while(|part| part.parse().ok())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_found_and_compared_by_its_numbers() {
        assert_eq!(version_in("2.1.89 (Claude Code)\n"), Some("2.1.89"));
        assert_eq!(version_in("codex-cli 0.150.0-alpha.2"), Some("0.150.0"));
        assert_eq!(version_in("Usage: tool v2."), None);
        let oldest = Host::Claude.facts().oldest.as_ref();
        for (version, is_too_old) in [
            ("2.0.76", true),
            ("2.1.9", true),
            ("2.1.90", false),
            ("2.1.100", false),
        ] {
            assert_eq!(
                fault_in(Host::Claude, version, oldest).is_some(),
                is_too_old,
                "{version}"
            );
        }
    }
}
