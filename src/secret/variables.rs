//! The credentials in hookd's own environment, which the agent's shell has too.

use std::sync::OnceLock;

use super::found::looks_random;
use super::names::{is_secret_name, is_some_key};
use super::scan::find;
use super::settings::is_plain_value;
use crate::base::env;

/// A shorter value is a switch, as in `USE_AUTH=1`.
const SHORTEST_NAMED: usize = 4;
/// No token is shorter, and every variable is looked at in every event.
const SHORTEST_UNNAMED: usize = 20;

pub(crate) struct SecretVariable {
    pub name: String,
    pub value: String,
}

/// Whether a variable holds a credential, by its name or by its value.
pub(crate) fn is_secret_variable(name: &str, value: &str) -> bool {
    if is_secret_name(name) {
        return value.len() >= SHORTEST_NAMED && !is_plain_value(value);
    }
    if is_some_key(name) && looks_random(value) && !is_plain_value(value) {
        return true;
    }
    // Only a URL or a single word can be one, which spares a scan of every list of folders.
    let may_be_one = value.contains("://") || !value.contains(['/', '\\', ':', ' ']);
    value.len() >= SHORTEST_UNNAMED && may_be_one && !find(value).is_empty()
}

pub(crate) fn secret_variables() -> &'static [SecretVariable] {
    static FOUND: OnceLock<Vec<SecretVariable>> = OnceLock::new();
    FOUND.get_or_init(|| {
        env::all()
            .filter(|(name, value)| is_secret_variable(name, value))
            .map(|(name, value)| SecretVariable { name, value })
            .collect()
    })
}
