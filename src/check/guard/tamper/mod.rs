//! The `tamper` guard: the agent may look at hookd and turn it up, never down.

mod command;
mod harm;
mod registration;
mod settings;
mod subcommand;
mod synced_rules;

use self::harm::{Fate, harm};
pub(crate) use self::settings::{accept_settings, note_settings};
use super::environment::GuardEnv;
use super::report::GuardReport;
use crate::check::{CheckContext, Planned, Subject};
use crate::event::Change;
use crate::outcome::Broken;

pub(crate) fn check(
    subject: Subject,
    site: &GuardEnv,
    context: &CheckContext,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    match subject {
        Subject::Command(call) => command::check(call, site, context, report),
        Subject::Settings(path) => settings::check_change(path, site, context, report),
        Subject::Edits(edits) => edits
            .iter()
            .try_for_each(|edit| check_edit(edit, site, context, report)),
        _ => Ok(()),
    }
}

fn check_edit(
    edit: &Planned,
    site: &GuardEnv,
    context: &CheckContext,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    synced_rules::check_edit(edit, context.project, report)?;
    let fate = match (&edit.after, edit.change) {
        (Some(text), _) => Fate::Becomes(text),
        (None, Change::Delete) => Fate::Gone,
        // The host will refuse an edit to a file that is not there.
        (None, Change::Replace(_)) if edit.current.is_none() => return Ok(()),
        (None, Change::Opaque(fragment)) => Fate::Unknown(fragment),
        (None, _) => Fate::Unknown(""),
    };
    if let Some(harm) = harm(&edit.path, fate, site, context)? {
        report.add(
            harm.rule
                .finding(&format!("This edit {}", harm.what))
                .in_file(&edit.name),
        );
    }
    Ok(())
}
