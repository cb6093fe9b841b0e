//! The person's files that a turn destroyed and did not bring back. Each loss was reported when it
//! happened, which may be hours up the screen.

use std::collections::BTreeMap;
use std::io;

use serde::{Deserialize, Serialize};

use super::lines::{Line, Topic};
use crate::base::{store, text};
use crate::check::CheckContext;
use crate::outcome::Broken;
use crate::turn::Turn;
use crate::turn::undo::{Loss, LossKind};

const NOTE: &str = "lost-files";
const MOST_NAMED: usize = 5;

/// Shared by all agents of a session.
#[derive(Default, Serialize, Deserialize)]
struct LostFiles {
    turn: String,
    files: BTreeMap<String, LostFile>,
}

#[derive(Serialize, Deserialize)]
struct LostFile {
    was_deleted: bool,
    is_saved: bool,
}

/// Keeps these for the turn's receipt.
pub(crate) fn remember(turn: &Turn, losses: &[&Loss]) -> io::Result<()> {
    store::update(&turn.session_file(NOTE)?, |lost: &mut LostFiles| {
        if lost.turn != turn.id() {
            turn.id().clone_into(&mut lost.turn);
            lost.files.clear();
        }
        for loss in losses {
            let file = LostFile {
                was_deleted: loss.kind == LossKind::Deleted,
                is_saved: loss.not_saved.is_none(),
            };
            lost.files.insert(loss.name.clone(), file);
        }
    })
}

pub(super) fn lines(turn: &Turn, context: &CheckContext) -> Result<Vec<Line>, Broken> {
    if !turn.is_under_way() {
        return Ok(Vec::new());
    }
    let stored: Option<LostFiles> = store::load(&turn.session_file(NOTE)?).intact()?;
    let Some(lost) = stored.filter(|lost| lost.turn == turn.id()) else {
        return Ok(Vec::new());
    };
    let changes = turn.changes()?;
    let mut saved = Vec::new();
    let mut not_saved = Vec::new();
    for (name, file) in &lost.files {
        let is_still_changed = changes.iter().any(|changed| changed.name == *name);
        let is_still_gone = file.was_deleted && !context.project.path(name).exists();
        if !file.is_saved {
            not_saved.push(text::one_line(name));
        } else if is_still_changed || is_still_gone {
            saved.push(text::one_line(name));
        }
    }
    let mut lines = Vec::new();
    for (names, remedy) in [
        (not_saved, "hookd has no copy"),
        (saved, "`hookd undo PATH` brings it back"),
    ] {
        if !names.is_empty() {
            let names = text::list(&names, MOST_NAMED);
            lines.push(Line::new(
                Topic::LostFiles,
                format!("uncommitted work was lost in {names}: {remedy}"),
            ));
        }
    }
    Ok(lines)
}
