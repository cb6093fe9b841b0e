//! Which other parts of a project a change may have broken.

use super::target::Target;
use super::usage::Tool;
use crate::base::paths;
use crate::outcome::Broken;
use crate::project::ecosystem::Ecosystem;
use crate::tree::Diff;

/// Up to this many parts, those that no workspace ties together are all checked: they may find each
/// other through a search path, which no manifest shows.
pub(super) const FEW: usize = 6;

/// What changed, of the files that concern a tool.
#[derive(Clone, Copy)]
pub(crate) struct Changes<'a> {
    /// Some may be gone.
    pub names: &'a [String],
    /// `None` where there is no earlier state.
    pub diff: Option<&'a Diff>,
}

impl Changes<'_> {
    /// What a file held before. `None` if it is new, and if that is not known: either way all of it
    /// is to be taken as changed.
    pub(super) fn old_text(&self, name: &str) -> Option<String> {
        self.diff?.old_text(name).ok()?
    }
}

/// Those of `all` the targets that hold no change, and may use one. Examples are left out.
pub(super) fn select(
    tool: &Tool,
    ecosystem: Option<Ecosystem>,
    changes: Changes,
    holders: &[Target],
    mut all: Vec<Target>,
) -> Result<Vec<Target>, Broken> {
    all.retain(|target| !target.is_peripheral());
    let others = all
        .iter()
        .filter(|it| !holders.iter().any(|held| held.folder == it.folder));
    let is_few = others.count() + holders.len() <= FEW;
    all.retain(|target| !holders.iter().any(|it| it.folder == target.folder));
    for target in &mut all {
        target.files.clear();
    }
    if all.is_empty() {
        return Ok(all);
    }
    let Some(ecosystem) = ecosystem else {
        all.retain(|_| is_few);
        return Ok(all);
    };
    let packages = tool.index.packages(ecosystem)?;
    let dependants = packages.dependants(changes.names);
    all.retain(|target| {
        let package = packages.holding(&target.folder);
        let is_member = package.is_some_and(|it| packages.workspace_of(it).is_some());
        (is_few && !is_member)
            || dependants
                .iter()
                .any(|it| paths::is_within(&it.folder, &target.folder))
    });
    Ok(all)
}
