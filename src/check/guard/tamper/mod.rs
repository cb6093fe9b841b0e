//! The `tamper` guard: the agent may look at hookd and turn it up, never down.

mod command;
mod settings;

use std::path::Path;

pub(crate) use self::settings::{accept_settings, note_settings};
use super::environment::GuardEnv;
use super::report::GuardReport;
use super::rules::{self, Rule};
use crate::base::{dirs, files, paths, text};
use crate::check::{CheckContext, Subject};
use crate::event::Change;
use crate::outcome::Broken;
use crate::policy::{Policy, Sources, Trust};

pub(crate) fn judge(
    subject: Subject,
    site: &GuardEnv,
    context: &CheckContext,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    match subject {
        Subject::Command(call) => command::judge(&call.script, site, context, report),
        Subject::Settings(path) => settings::changed(path, site, context, report),
        Subject::Edits(edits) => edits.iter().try_for_each(|edit| {
            let fate = match (&edit.after, edit.change) {
                (Some(text), _) => Fate::Becomes(text),
                (None, Change::Delete) => Fate::Gone,
                // The host will refuse an edit whose old text is not there.
                (None, Change::Replace(_)) if edit.current.is_none() => return Ok(()),
                (None, _) => Fate::Unknown,
            };
            if let Some((rule, harm)) = harm(&edit.path, fate, site, context)? {
                report.add(
                    rule.finding(&format!("This edit {harm}"))
                        .in_file(&edit.name),
                );
            }
            Ok(())
        }),
        _ => Ok(()),
    }
}

/// What an action would make of a file.
#[derive(Clone, Copy)]
enum Fate<'a> {
    Becomes(&'a str),
    Gone,
    Unknown,
}

/// How that would turn hookd down, if it would. `path` has its links resolved.
fn harm(
    path: &Path,
    fate: Fate,
    site: &GuardEnv,
    context: &CheckContext,
) -> Result<Option<(&'static Rule, String)>, Broken> {
    let slashed = paths::slashed(path);
    let (harm, rule) = if is_config(&slashed) {
        (lowers_config(path, fate, context), rules::TAMPER_CONFIG)
    } else if settings::is_settings(&slashed) {
        let current = files::read_text(path)?.unwrap_or_default();
        (
            settings::harm(&slashed, &current, fate),
            rules::TAMPER_SETTINGS,
        )
    } else {
        (
            own_file(path, site).map(|what| format!("would change {what}")),
            rules::TAMPER_FILES,
        )
    };
    Ok(harm.map(|harm| (rule, harm)))
}

fn is_config(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    [
        ".hookd/config.toml",
        ".hookd/local.toml",
        "/hookd/config.toml",
    ]
    .iter()
    .any(|ending| path.ends_with(ending))
}

fn lowers_config(path: &Path, fate: Fate, context: &CheckContext) -> Option<String> {
    let text = match fate {
        Fate::Becomes(text) => text,
        Fate::Gone | Fate::Unknown => "",
    };
    let current = &context.policy.sources;
    // Another project's config, such as a test fixture, sets nothing for this one.
    let changed = current.with_text(path, text)?;
    if matches!(fate, Fate::Unknown) {
        return Some(
            "would change hookd's config in a way that cannot be seen beforehand".to_owned(),
        );
    }
    lowering(current, changed)
}

/// Both are compared as if trusted, since trust may be given later.
fn lowering(current: &Sources, changed: Sources) -> Option<String> {
    let before = Policy::load_from(current.clone(), Trust::given());
    let after = Policy::load_from(changed, Trust::given());
    let lowered = after.lowered_from(&before);
    let added = after.commands_added_to(&before);
    if lowered.is_empty() {
        (!added.is_empty()).then(|| {
            format!(
                "would have hookd run a new command: {}",
                text::list(&added, 3)
            )
        })
    } else {
        Some(format!(
            "would turn hookd down: {}",
            text::list(&lowered, 5)
        ))
    }
}

fn own_file(path: &Path, site: &GuardEnv) -> Option<&'static str> {
    let state = dirs::state().map(|state| paths::real(&state));
    // A loop's work trees lie inside the state folder, and are ordinary projects.
    let is_own_tree = crate::state::WORK_TREES
        .path()
        .is_ok_and(|folder| paths::relative(&site.project.root, &paths::real(&folder)).is_some());
    if state.is_some_and(|state| {
        paths::relative(path, &state).is_some()
            && !(is_own_tree && site.project.relative(path).is_some())
    }) {
        return Some("hookd's state");
    }
    let is_binary = path.file_stem().is_some_and(|name| name == "hookd")
        && std::env::current_exe().is_ok_and(|binary| paths::real(&binary) == paths::real(path));
    is_binary.then_some("hookd's binary")
}
