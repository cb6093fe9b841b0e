//! How a change to one file would turn hookd down, whether an edit or a command makes it.

use std::path::Path;

use super::registration::{HostFile, Registration};
use crate::base::{dirs, paths, text};
use crate::check::CheckContext;
use crate::check::guard::environment::GuardEnv;
use crate::check::guard::rules::{self, Rule};
use crate::outcome::Broken;
use crate::policy::{Policy, Sources, Trust};
use crate::state;

const CONFIG_FILES: [&str; 3] = [
    ".hookd/config.toml",
    ".hookd/local.toml",
    "/hookd/config.toml",
];
const MOST_LISTED: usize = 5;

/// What an action would make of a file.
#[derive(Clone, Copy)]
pub(super) enum Fate<'a> {
    Becomes(&'a str),
    Gone,
    /// With the words of the action, which may still give it away.
    Unknown(&'a str),
}

pub(super) struct Harm {
    pub rule: &'static Rule,
    /// It starts with "would".
    pub what: String,
}

pub(super) fn harm(
    path: &Path,
    fate: Fate,
    site: &GuardEnv,
    context: &CheckContext,
) -> Result<Option<Harm>, Broken> {
    let lower_case = paths::slashed(path).to_ascii_lowercase();
    let (rule, what) = if CONFIG_FILES.iter().any(|name| lower_case.ends_with(name)) {
        (rules::TAMPER_CONFIG, harm_to_config(path, fate, context))
    } else if let Some(file) = HostFile::behind(path, site.project) {
        (rules::TAMPER_SETTINGS, harm_to_settings(&file, fate)?)
    } else {
        (
            rules::TAMPER_FILES,
            own_file(path, site).map(|file| format!("would change {file}")),
        )
    };
    Ok(what.map(|what| Harm { rule, what }))
}

fn harm_to_settings(file: &HostFile, fate: Fate) -> Result<Option<String>, Broken> {
    let before = file.registration()?;
    let after = match fate {
        Fate::Becomes(text) => file.registration_in(text),
        Fate::Gone => Registration::default(),
        Fate::Unknown(_) if before.has_entries() => {
            return Ok(Some(
                "would rewrite hookd's registration in a way that cannot be seen beforehand"
                    .to_owned(),
            ));
        }
        Fate::Unknown(words) => {
            let switch = file.switch_named_in(words);
            return Ok(switch
                .map(|name| format!("would set {name} in a way that cannot be seen beforehand")));
        }
    };
    Ok(after.loss_from(&before).map(|loss| format!("would {loss}")))
}

fn harm_to_config(path: &Path, fate: Fate, context: &CheckContext) -> Option<String> {
    let text = match fate {
        Fate::Becomes(text) => text,
        Fate::Gone | Fate::Unknown(_) => "",
    };
    let current = &context.policy.sources;
    // Another project's config, such as a test fixture, sets nothing for this one.
    let changed = current.with_text(path, text)?;
    if matches!(fate, Fate::Unknown(_)) {
        return Some(
            "would change hookd's config in a way that cannot be seen beforehand".to_owned(),
        );
    }
    lowering(current, changed)
}

/// Both are compared as if trusted, since trust may be given later.
pub(super) fn lowering(current: &Sources, changed: Sources) -> Option<String> {
    let before = Policy::load_from(current.clone(), Trust::given());
    let after = Policy::load_from(changed, Trust::given());
    let lowered = after.lowered_from(&before);
    if !lowered.is_empty() {
        return Some(format!(
            "would turn hookd down: {}",
            text::list(&lowered, MOST_LISTED)
        ));
    }
    let added = after.commands_added_to(&before);
    if !added.is_empty() {
        return Some(format!(
            "would have hookd run a new command: {}",
            text::list(&added, MOST_LISTED)
        ));
    }
    None
}

/// What a path is, if it is hookd's state or its binary.
pub(super) fn own_file(path: &Path, site: &GuardEnv) -> Option<&'static str> {
    let is_state =
        dirs::state().is_some_and(|folder| paths::relative(path, &paths::real(&folder)).is_some());
    if is_state && !is_in_loops_work_tree(path, site) {
        return Some("hookd's state");
    }
    // A hookd that cannot find its own program has been removed already.
    let is_binary = path.file_stem().is_some_and(|name| name == "hookd")
        && std::env::current_exe().is_ok_and(|binary| paths::real(&binary) == paths::real(path));
    is_binary.then_some("hookd's binary")
}

/// A loop's work trees lie inside the state folder, and are ordinary projects.
fn is_in_loops_work_tree(path: &Path, site: &GuardEnv) -> bool {
    let Ok(work_trees) = state::WORK_TREES.path() else {
        return false;
    };
    paths::relative(&site.project.root, &paths::real(&work_trees)).is_some()
        && site.project.relative(path).is_some()
}
