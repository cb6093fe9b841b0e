//! Edit tools and patches that destroy what a shell command may not.

use super::deletion::{Deletion, Losses};
use super::overwrite;
use super::stakes::Stakes;
use crate::check::Planned;
use crate::check::guard::environment::{GuardEnv, Zone};
use crate::check::guard::report::GuardReport;
use crate::check::guard::targets::Filter;
use crate::event::Change;
use crate::outcome::Broken;

/// Most edits only change a part of a file or make a new one, and need no look.
pub(crate) fn can_destroy(edit: &Planned) -> bool {
    match edit.change {
        Change::Delete => true,
        Change::Write(_) => overwrite::has_content(&edit.path),
        Change::Replace(_) | Change::Opaque(_) => {
            edit.from.is_some() && overwrite::has_content(&edit.path)
        }
    }
}

pub(crate) fn check_edits(
    site: &GuardEnv,
    edits: &[Planned],
    report: &mut GuardReport,
) -> Result<(), Broken> {
    let stakes = Stakes::new(site);
    for edit in edits.iter().filter(|edit| can_destroy(edit)) {
        site.in_time()?;
        let mut losses = Losses::default();
        if is_deletion(edit, edits) {
            let deletion = Deletion {
                path: &edit.path,
                filter: &Filter::Whole,
                recursive: true,
            };
            deletion.add_to(&mut losses, &stakes)?;
        } else if *edit.change == Change::Delete {
            continue;
        } else if edit.from.is_some() && site.zone(&edit.path) == Zone::Project {
            losses.files = stakes.others_work_in(&edit.path)?;
        } else if !keeps_every_line(edit) {
            losses
                .harms
                .extend(overwrite::by_any_tool(&stakes, &edit.path)?);
        }
        for harm in losses.into_harms(&stakes) {
            let finding = harm.rule.finding(&format!("This edit {}", harm.what));
            report.add(finding.in_file(&edit.name));
        }
    }
    Ok(())
}

/// A patch also deletes a file to move it, or to write it anew.
fn is_deletion(edit: &Planned, all: &[Planned]) -> bool {
    match edit.change {
        Change::Delete => !all.iter().any(|other| {
            other.from.as_ref() == Some(&edit.name)
                || (other.path == edit.path && *other.change != Change::Delete)
        }),
        Change::Write(text) => text.trim().is_empty(),
        Change::Replace(_) | Change::Opaque(_) => false,
    }
}

fn keeps_every_line(edit: &Planned) -> bool {
    let (Some(current), Some(after), None) = (&edit.current, &edit.after, &edit.from) else {
        return false;
    };
    let kept: std::collections::HashSet<&str> = after.lines().map(str::trim).collect();
    let mut lines = current.lines().map(str::trim);
    lines.all(|line| line.is_empty() || kept.contains(line))
}
