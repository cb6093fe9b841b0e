//! Text that would put a credential into a file that git would track.

use std::path::Path;

use crate::base::paths;
use crate::check::Planned;
use crate::check::guard::report::GuardReport;
use crate::check::guard::rules;
use crate::check::guard::tracking::trackable_name;
use crate::event::Change;
use crate::outcome::Broken;
use crate::project::Project;
use crate::secret::{self, Found};

pub(crate) fn check_edit(edit: &Planned, report: &mut GuardReport) -> Result<(), Broken> {
    match edit.change {
        Change::Write(text) | Change::Opaque(text) => check_text(&edit.path, text, report),
        Change::Replace(replacements) => replacements
            .iter()
            .try_for_each(|replacement| check_text(&edit.path, &replacement.new, report)),
        Change::Delete => Ok(()),
    }
}

/// Blocks `text` if it brings the file a credential that it does not have yet.
pub(super) fn check_text(path: &Path, text: &str, report: &mut GuardReport) -> Result<(), Broken> {
    let mut own_values: Vec<&str> = secret::project_values_in(text).collect();
    if own_values.is_empty() && secret::find(text).is_empty() {
        return Ok(());
    }
    let path = paths::real(path);
    let before = secret::start_of(&path)?.unwrap_or_default();
    own_values.retain(|value| !before.contains(value));
    let what = match new_credential(text, &before) {
        Some(new) => format!("what looks like {}", new.kind),
        None if any_is_uncommitted(&own_values, &path)? => {
            "a value from one of the project's credential files".to_owned()
        }
        None => return Ok(()),
    };
    if let Some(name) = trackable_name(&path)? {
        let harm = format!("This would write {what} where git would track it");
        report.add(rules::WRITE.finding(&harm).in_file(name));
    }
    Ok(())
}

/// A value that a commit has, such as the password of a local database, is no secret.
fn any_is_uncommitted(values: &[&str], near: &Path) -> Result<bool, Broken> {
    let Some(git) = Project::around(near).and_then(|project| project.git()) else {
        return Ok(false);
    };
    for value in values {
        if !git.head_holds(value)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The first real-looking credential in `text` that `before` lacks.
pub(super) fn new_credential(text: &str, before: &str) -> Option<Found> {
    let mut found = secret::find(text).into_iter();
    found.find(|found| !before.contains(&text[found.span.clone()]))
}
