//! Which scripts of a file, and which members of a workspace, a runner picks for a request.

use super::tox::ANY_NAME;
use super::{NamedScript, ScriptFile};
use crate::base::{glob, paths};
use crate::project::packages::Package;
use crate::project::programs::{PackageChoice, TaskRequest, TaskRunner};
use crate::shell::Arg;

/// The scripts that would run, in order, each with the arguments that it would get.
pub(super) fn scripts<'a>(
    file: &'a ScriptFile,
    request: &'a TaskRequest,
) -> Vec<(&'a NamedScript, &'a [Arg])> {
    let arguments = request.arguments.as_slice();
    if request.names.is_empty() {
        let defaults = file.scripts.iter().filter(|script| script.is_default);
        return defaults.map(|script| (script, arguments)).collect();
    }
    let mut chosen = Vec::new();
    for name in &request.names {
        for script in named(file, name) {
            chosen.extend(companion(file, "pre", script).map(|it| (it, &[][..])));
            chosen.push((script, arguments));
            chosen.extend(companion(file, "post", script).map(|it| (it, &[][..])));
            // The words after a recipe that takes arguments name no more recipes.
            if request.runner == TaskRunner::Just && script.places_arguments() {
                return chosen;
            }
        }
    }
    chosen
}

fn named<'a>(file: &'a ScriptFile, name: &str) -> Vec<&'a NamedScript> {
    let all = file.scripts.iter();
    let mut found: Vec<_> = all
        .filter(|it| glob::wildcard_matches(name, &it.name))
        .collect();
    if found.is_empty() {
        // nox adds a session's Python and parameters to its name.
        let bare = name.split(['(', '-']).next().unwrap_or(name);
        let session = file.get(bare).filter(|it| it.runner == TaskRunner::Nox);
        found.extend(session.or(file.get(ANY_NAME)));
    }
    found
}

/// npm runs `pretest` before `test`, and `posttest` after it.
fn companion<'a>(file: &'a ScriptFile, prefix: &str, of: &NamedScript) -> Option<&'a NamedScript> {
    if of.runner != TaskRunner::Package {
        return None;
    }
    file.get(&format!("{prefix}{}", of.name))
}

pub(super) fn takes_member(choice: &PackageChoice, member: &Package) -> bool {
    let PackageChoice::Matching(filters) = choice else {
        return true;
    };
    let (excluding, including): (Vec<_>, Vec<_>) =
        filters.iter().partition(|filter| filter.starts_with('!'));
    let is_included = including.is_empty() || including.iter().any(|it| filter_fits(it, member));
    is_included && !excluding.iter().any(|it| filter_fits(&it[1..], member))
}

fn filter_fits(filter: &str, member: &Package) -> bool {
    // Dots and a caret add what it needs or what needs it, and braces mark a folder.
    let filter = filter.trim_matches(['.', '^', '{', '}', '/']);
    let name = member.name.as_deref().unwrap_or("");
    let without_scope = paths::name(name);
    let spellings = [name, without_scope, &member.folder];
    spellings
        .iter()
        .any(|it| glob::wildcard_matches(filter, it))
        || paths::is_within(&member.folder, filter)
}
