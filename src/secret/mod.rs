//! The one detector of credentials: which files hold them, and what they look like in text.
//!
//! It runs on every journalled command, so it scans by hand and compiles no pattern.

mod found;
mod issued;
mod known;
mod marked;
mod names;
mod paths;
mod redact;
mod scan;
mod settings;
#[cfg(test)]
mod tests;
mod variables;

pub(crate) use found::{Found, is_placeholder, looks_random};
pub(crate) use known::{credential_files_in, project_values_in, start_of};
pub(crate) use names::is_secret_name;
pub(crate) use paths::{Holds, holds, is_credential_path};
pub(crate) use redact::{redact, redact_command, redact_real};
pub(crate) use scan::{find, may_hold_credential};
pub(crate) use settings::{key_names, secret_value, secret_values};
pub(crate) use variables::{is_secret_variable, secret_variables};
