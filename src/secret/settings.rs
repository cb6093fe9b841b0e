//! The lines of a credential file: which names they set, and which of them give something away.

use super::found::looks_random;
use super::names::{is_open_key, is_suspect_name};
use super::scan::candidates;

const LONGEST_NAME: usize = 64;
/// The name of a model or of a bucket mixes letters and digits too, but in shorter runs.
const SHORTEST_RANDOM_RUN: usize = 16;
const SWITCH_VALUES: [&str; 8] = ["true", "false", "yes", "no", "on", "off", "0", "none"];

/// A `NAME=value` or `name: value` line.
struct Setting<'a> {
    name: &'a str,
    value: &'a str,
}

impl<'a> Setting<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (name, value) = line.split_once(['=', ':'])?;
        let name = name.trim().trim_start_matches("export ").trim_matches('"');
        let is_name = (1..=LONGEST_NAME).contains(&name.len())
            && name.chars().all(is_name_character)
            && !looks_random(name);
        let value = value.trim_matches([' ', '\t', '\r', '"', '\'', ',']);
        is_name.then_some(Self { name, value })
    }
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

/// The names that a file of settings gives a value to.
pub(crate) fn key_names(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut is_in_key = false;
    for line in text.lines() {
        // The last line of a key's base64 ends in `=`, and must not be shown as a name.
        is_in_key = (is_in_key || line.contains("-----BEGIN")) && !line.contains("-----END");
        if let Some(setting) = Setting::parse(line)
            && !is_in_key
            && !setting.value.trim_matches('=').is_empty()
        {
            names.push(setting.name);
        }
    }
    names
}

/// The part of one line of a credential file that must not be shown, if any. The file is known to
/// hold credentials, so what is in doubt counts as one.
pub(crate) fn secret_value(line: &str) -> Option<&str> {
    let is_comment = line.trim_start().starts_with(['#', ';']);
    let bare = line.trim_start_matches(['#', ';', ' ', '\t']).trim_end();
    if let Some(found) = candidates(bare).into_iter().next() {
        let value = &bare[found.span];
        if !is_plain_value(value) {
            return Some(value);
        }
    }
    if let Some(run) = random_run(bare) {
        return Some(run);
    }
    match Setting::parse(bare) {
        Some(setting) => {
            let is_secret = is_suspect_name(setting.name) && !is_plain_value(setting.value);
            // `.pgpass` has `host:port:database:user:password`.
            let is_login_row = !bare.contains('=') && bare.matches(':').count() == 4;
            (is_secret || is_login_row).then_some(setting.value)
        }
        None if is_comment || bare.starts_with(['[', '{', '}', ']']) || bare.is_empty() => None,
        None => Some(bare),
    }
}

/// The values in a credential file that are worth keeping and hiding.
pub(crate) fn secret_values(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter(|line| !is_public_setting(line));
    lines.filter_map(secret_value)
}

/// Whether a line's value only looks generated, as an account's id does, or is made to be handed out.
fn is_public_setting(line: &str) -> bool {
    let Some(setting) = Setting::parse(line) else {
        return false;
    };
    let is_marked = is_suspect_name(setting.name) || !candidates(line).is_empty();
    !is_marked || is_open_key(setting.name)
}

fn random_run(text: &str) -> Option<&str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .find(|run| run.len() >= SHORTEST_RANDOM_RUN && looks_random(run))
}

/// Nothing, a switch, a path, or an address on this machine: no credential, whatever its name.
pub(super) fn is_plain_value(value: &str) -> bool {
    let is_switch = SWITCH_VALUES
        .iter()
        .any(|it| value.eq_ignore_ascii_case(it));
    let is_path = ["/", "./", "~/"].iter().any(|it| value.starts_with(it));
    let is_local = value.contains("://localhost") && !value.contains(['@', '?']);
    value.is_empty() || is_switch || is_local || (is_path && random_run(value).is_none())
}
