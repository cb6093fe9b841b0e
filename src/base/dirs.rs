//! The platform's folders, read from variables alone: looking a user up can crash a static glibc
//! build.

use std::path::PathBuf;

use super::env;

/// The user's home folder.
pub(crate) fn home() -> Option<PathBuf> {
    let profile = cfg!(windows).then(|| env::path("USERPROFILE")).flatten();
    profile.or_else(|| env::path("HOME"))
}

/// The folder of the user's own `config.toml`.
pub(crate) fn config() -> Option<PathBuf> {
    platform("APPDATA", "XDG_CONFIG_HOME", ".config")
}

/// The folder for all state. With no home there is none.
pub(crate) fn state() -> Option<PathBuf> {
    match env::path(env::HOOKD_HOME) {
        Some(folder) => std::path::absolute(folder).ok(),
        None => platform("LOCALAPPDATA", "XDG_STATE_HOME", ".local/state"),
    }
}

fn platform(windows: &str, xdg: &str, under_home: &str) -> Option<PathBuf> {
    let named =
        env::path(if cfg!(windows) { windows } else { xdg }).filter(|folder| folder.is_absolute());
    let base = named.or_else(|| Some(home()?.join(under_home)))?;
    Some(base.join("hookd"))
}
