//! What showing a file would give away.

use std::ffi::OsStr;
use std::path::Path;

use super::exposure::{Exposure, Line};
use crate::base::{paths, text};
use crate::check::guard::environment::{GuardEnv, State, Zone};
use crate::check::guard::tracking::is_tracked;
use crate::outcome::Broken;
use crate::secret::{self, Holds};

/// A file whose name says nothing is looked into on every read, so only up to this size. A private
/// key takes 3 KiB.
const LARGEST_UNMARKED: u64 = 32 << 10;
/// Those of the files that people keep settings in, or set a copy aside in.
#[rustfmt::skip]
const DATA_EXTENSIONS: [&str; 16] = [
    "txt", "json", "yaml", "yml", "toml", "ini", "cfg", "conf", "properties", "local", "bak",
    "backup", "old", "orig", "tmp", "copy",
];
const MOST_KEYS_LISTED: usize = 40;
/// A longer line that ends in `=` is base64, and no name that waits for its value.
const LONGEST_BLANK_SETTING: usize = 40;

/// What showing all of a file would give away, if anything.
pub(super) fn exposure(env: &GuardEnv, path: &Path) -> Result<Option<Exposure>, Broken> {
    let mut holds = secret::holds(path);
    if holds == Holds::Nothing && path.is_symlink() {
        holds = secret::holds(&paths::real(path));
    }
    if holds == Holds::Nothing {
        return in_unmarked_file(env, path);
    }
    if path.is_dir() {
        return Ok(None);
    }
    let path = paths::real(path);
    let name = env.name(&path);
    let content = match secret::start_of(&path) {
        Ok(Some(content)) => content,
        Ok(None) if env.zone(&path) != Zone::Outside && !path.exists() => return Ok(None),
        // What hookd cannot read, `sudo` can, so the name decides.
        Ok(None) | Err(_) => return Ok(by_name(holds, &name)),
    };
    let is_harmless = if holds == Holds::Perhaps {
        !secret::may_hold_credential(&content)
    } else if content.lines().all(is_blank) {
        true
    } else {
        secret::find(&content).is_empty()
            && (env.is_scratch(&path, State::Ignored) || is_tracked(&path)?)
    };
    Ok((!is_harmless).then(|| of_settings(&name, &content)))
}

/// For a file that cannot be looked into.
pub(super) fn by_name(holds: Holds, name: &str) -> Option<Exposure> {
    let what = format!("the credentials in {name}");
    (holds == Holds::Credentials).then(|| Exposure::in_file(what, None))
}

/// For a file that is known to keep credentials.
fn of_settings(name: &str, content: &str) -> Exposure {
    let keys = secret::key_names(content);
    let what = if keys.is_empty() {
        format!("the credentials in {name}")
    } else {
        let keys = text::list(&keys, MOST_KEYS_LISTED);
        format!("the values in {name}. Its keys are {keys}")
    };
    Exposure::in_file(what, Some(settings_lines(content)))
}

/// The lines of a credential file, each with the part of it that is secret.
pub(super) fn settings_lines(content: &str) -> Vec<Line> {
    let has_settings = !secret::key_names(content).is_empty();
    let mut lines = Vec::new();
    // The kernel parts the variables of a process with NUL.
    for line in content.lines().flat_map(|line| line.split('\0')) {
        let mut secret = secret::secret_value(line);
        // Among settings, a line of several words is a command, such as `source .env.shared`.
        secret.take_if(|it| has_settings && *it == line.trim() && it.contains(' '));
        lines.push(Line::new(line, secret));
    }
    lines
}

/// A copy of one of the project's credential files, or settings with an issued credential in them.
fn in_unmarked_file(env: &GuardEnv, path: &Path) -> Result<Option<Exposure>, Broken> {
    if !is_small_data_file(path) {
        return Ok(None);
    }
    // What hookd may not read, the agent may not either, and its name speaks of no credential.
    let Ok(Some(content)) = secret::start_of(path) else {
        return Ok(None);
    };
    if !secret::may_hold_credential(&content) {
        return Ok(None);
    }
    let path = paths::real(path);
    let name = env.name(&path);
    let issued = secret::find(&content).into_iter().find(|it| it.is_issued);
    let exposure = match issued {
        _ if is_copy(env, &content)? => of_settings(&name, &content),
        Some(key) if content[key.span.clone()].contains('\n') => of_settings(&name, &content),
        Some(token) => {
            let (line, _) = text::position(&content, token.span.start);
            let what = format!("{} on line {line} of {name}", token.kind);
            Exposure::in_file(what, Some(content.lines().map(line_with_token).collect()))
        }
        None => return Ok(None),
    };
    Ok((!is_tracked(&path)?).then_some(exposure))
}

pub(super) fn is_small_data_file(path: &Path) -> bool {
    let extension = path.extension().and_then(OsStr::to_str);
    // A file that is not there has nothing to show.
    extension.is_none_or(|extension| DATA_EXTENSIONS.contains(&extension))
        && (path.metadata()).is_ok_and(|it| it.is_file() && it.len() <= LARGEST_UNMARKED)
}

fn line_with_token(line: &str) -> Line {
    let token = secret::find(line).into_iter().next();
    Line::new(line, token.map(|token| &line[token.span]))
}

fn is_copy(env: &GuardEnv, content: &str) -> Result<bool, Broken> {
    for original in secret::credential_files_in(&env.project.root) {
        // One that hookd may not read, the agent could not copy.
        if matches!(secret::start_of(&original), Ok(Some(held)) if held == content) {
            return Ok(exposure(env, &original)?.is_some());
        }
    }
    Ok(false)
}

fn is_blank(line: &str) -> bool {
    let line = line.trim();
    let waits_for_value =
        line.ends_with('=') && line.matches('=').count() == 1 && line.len() < LONGEST_BLANK_SETTING;
    let is_comment = line.starts_with('#') && secret::find(line).is_empty();
    line.is_empty() || is_comment || waits_for_value
}
