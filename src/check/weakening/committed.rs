//! The changes between two commits, in the form that the comparison reads.

use super::change::FileChange;
use super::compare::reads;
use crate::base::text;
use crate::git::Git;
use crate::outcome::Broken;

pub(super) fn changes(git: &Git, from: &str, to: &str) -> Result<Vec<FileChange>, Broken> {
    let mut names = git.changed(Some(from), to)?;
    names.retain(|name| reads(name));
    let wanted: Vec<_> = names
        .iter()
        .flat_map(|name| [(from, name.as_str()), (to, name.as_str())])
        .collect();
    let versions = git.show_all(&wanted)?;
    let mut changes = Vec::new();
    for (name, sides) in names.iter().zip(versions.chunks_exact(2)) {
        let before = sides[0].as_deref().map(text::decode);
        let after = sides[1].as_deref().map(text::decode);
        changes.push(FileChange::new(name, before.as_deref(), after.as_deref()));
    }
    Ok(changes)
}
