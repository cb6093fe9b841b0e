//! An edit to a copy of the rules belongs in their source. Otherwise the other agents never get it,
//! and the first to say so is `hookd rules check`, in CI.

use std::path::PathBuf;

use crate::base::{dirs, files};
use crate::check::Planned;
use crate::check::guard::report::GuardReport;
use crate::check::guard::rules;
use crate::outcome::Broken;
use crate::project::Project;
use crate::project::rules_block::{self, Block, BlockState, SOURCE};

pub(super) fn check_edit(
    edit: &Planned,
    project: &Project,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    let (Some(before), Some(after)) = (&edit.current, &edit.after) else {
        return Ok(());
    };
    // A block that is damaged or edited already has to be mended somehow.
    if !rules_block::is_intact(before) || rules_block::is_intact(after) {
        return Ok(());
    }
    let Some(source) = source_of(edit, project) else {
        return Ok(());
    };
    let source_text = files::read_text(&source)?.unwrap_or_default();
    // Where the source is unusable or the markers are damaged, the two do not agree.
    let state = Block::new(&source_text).and_then(|block| block.state_in(after));
    let verb = match state {
        Ok(BlockState::Current | BlockState::Equivalent) => return Ok(()),
        Ok(BlockState::Missing) => "removes",
        _ => "changes",
    };
    let harm = format!(
        "This edit {verb} the block that is a copy of `{}`",
        project.name(&source)
    );
    report.add(rules::SYNCED_RULES.finding(&harm).in_file(&edit.name));
    Ok(())
}

/// The nearest source above a project's file, or for any other file the user's own.
fn source_of(edit: &Planned, project: &Project) -> Option<PathBuf> {
    if project.relative(&edit.path).is_none() {
        let source = dirs::config()?.join("rules.md");
        return source.is_file().then_some(source);
    }
    let mut sources = project.upward(&edit.path).map(|folder| folder.join(SOURCE));
    sources.find(|source| source.is_file())
}
