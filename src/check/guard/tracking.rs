//! What git makes of one file, in whichever repository holds it. Paths have their links resolved.

use std::path::Path;

use crate::outcome::Broken;
use crate::project::Project;

pub(super) fn is_tracked(path: &Path) -> Result<bool, Broken> {
    let Some(project) = Project::around(path) else {
        return Ok(false);
    };
    let Some(git) = project.git() else {
        return Ok(false);
    };
    let listed = git.run(["--literal-pathspecs", "ls-files", "--", &project.name(path)])?;
    Ok(!listed.is_empty())
}

/// The file's name in its repository, unless it is in none or git ignores it. It need not exist.
pub(super) fn trackable_name(path: &Path) -> Result<Option<String>, Broken> {
    let Some(project) = Project::around(path) else {
        return Ok(None);
    };
    let Some(git) = project.git() else {
        return Ok(None);
    };
    let name = project.name(path);
    let is_trackable = !name.starts_with(".git/") && git.ignored(&[&name])?.is_empty();
    Ok(is_trackable.then_some(name))
}
