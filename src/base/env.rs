//! The one place that reads the environment, and the list of hookd's own variables.

use std::ffi::OsString;
use std::path::PathBuf;

/// The folder for all state, in place of the platform's.
pub(crate) const HOOKD_HOME: &str = "HOOKD_HOME";
/// The profile, above every config file.
pub(crate) const HOOKD_PROFILE: &str = "HOOKD_PROFILE";
/// Hook ids to switch off, comma-separated.
pub(crate) const HOOKD_DISABLE: &str = "HOOKD_DISABLE";
/// A file to which a trace of every program that hookd runs is appended.
pub(crate) const HOOKD_LOG: &str = "HOOKD_LOG";
/// The one-time token that marks an event as the selftest's.
pub(crate) const HOOKD_SELFTEST: &str = "HOOKD_SELFTEST";
/// Set for an agent that hookd starts: what it is there for.
pub(crate) const HOOKD_ROLE: &str = "HOOKD_ROLE";
/// Set for an agent that hookd starts: the task's id.
pub(crate) const HOOKD_TASK: &str = "HOOKD_TASK";
/// Set for all that a loop starts, so that it can be found and ended.
pub(crate) const HOOKD_RUN: &str = "HOOKD_RUN";
/// Set for `[loop] notify`: the kind of alert.
pub(crate) const HOOKD_ALERT: &str = "HOOKD_ALERT";
/// Set for `[loop] notify`: the alert's text.
pub(crate) const HOOKD_MESSAGE: &str = "HOOKD_MESSAGE";
/// The folder whose settings the host loaded.
pub(crate) const CLAUDE_PROJECT_DIR: &str = "CLAUDE_PROJECT_DIR";
/// The id of Claude Code's process.
pub(crate) const CLAUDE_PID: &str = "CLAUDE_PID";
/// The folder that `diagnose` reads, under the name that the tool which defined its format uses.
pub(crate) const BOUCLE_IMPROVE_DIR: &str = "BOUCLE_IMPROVE_DIR";
/// Failing that, the folder that holds `improve/`.
pub(crate) const BOUCLE_ROOT: &str = "BOUCLE_ROOT";

/// A variable's value. An empty one counts as unset.
#[expect(clippy::disallowed_methods, reason = "this is the one reader")]
pub fn get_os(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// A variable's value as text.
pub fn get(name: &str) -> Option<String> {
    get_os(name).map(|value| value.to_string_lossy().into_owned())
}

/// A variable's value as a path.
pub fn path(name: &str) -> Option<PathBuf> {
    get_os(name).map(PathBuf::from)
}

/// The names of all variables.
pub(crate) fn names() -> impl Iterator<Item = OsString> {
    std::env::vars_os().map(|(name, _)| name)
}

/// Every variable whose name and value are text.
pub(crate) fn all() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
}
