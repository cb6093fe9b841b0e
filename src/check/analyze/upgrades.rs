//! Errors that a changed dependency may have brought. The run on the old code sees the packages as
//! they are installed now, so to it those errors look old.

use std::collections::BTreeSet;

use crate::base::{files, text};
use crate::check::CheckContext;
use crate::outcome::{Broken, Finding};
use crate::project::ecosystem::Ecosystem;
use crate::project::manifest::{self, Manifest};
use crate::turn::Turn;

const MOST_NAMED: usize = 3;
const LONGEST_QUOTE: usize = 200;

/// Tells the person of those `old_looking` findings whose file names a dependency that changed.
pub(super) fn report(
    context: &CheckContext,
    turn: &Turn,
    old_looking: &[&Finding],
) -> Result<(), Broken> {
    if old_looking.is_empty() {
        return Ok(());
    }
    let changed = changed_dependencies(context, turn)?;
    if changed.is_empty() {
        return Ok(());
    }
    let paths: BTreeSet<&String> = old_looking.iter().flat_map(|it| &it.path).collect();
    let mut packages = BTreeSet::new();
    let mut suspects = Vec::new();
    for path in paths {
        let source = files::read_text(&context.project.path(path))?.unwrap_or_default();
        let named: Vec<_> = changed.iter().filter(|it| names(&source, it)).collect();
        if named.is_empty() {
            continue;
        }
        packages.extend(named.iter().map(|name| format!("`{name}`")));
        let in_file = old_looking
            .iter()
            .filter(|it| it.path.as_ref() == Some(path));
        for finding in in_file {
            let line = text::one_line(&finding.to_string());
            suspects.push(text::cut(&line, LONGEST_QUOTE).into_owned());
        }
    }
    if !suspects.is_empty() {
        let packages: Vec<_> = packages.into_iter().collect();
        context.tell_user(format!(
            "the change to {} may have brought these errors, or they may be old: {}",
            text::list(&packages, MOST_NAMED),
            text::list(&suspects, MOST_NAMED)
        ));
    }
    Ok(())
}

/// Those that the turn removed, or asks for in another version.
fn changed_dependencies(context: &CheckContext, turn: &Turn) -> Result<BTreeSet<String>, Broken> {
    let mut found = BTreeSet::new();
    for changed in turn.changes()? {
        let name = &changed.name;
        // Cargo and Go build the old code with what its own manifest asks for.
        if !matches!(
            manifest::ecosystem(name),
            Some(Ecosystem::Node | Ecosystem::Python)
        ) {
            continue;
        }
        let old_text = context.old_text(name)?;
        let new_text = files::read_text(&context.project.path(name))?;
        let (Some(old_text), Some(new_text)) = (old_text, new_text) else {
            continue;
        };
        // Nothing is installed from a manifest that does not parse, which `syntax` reports.
        let (Ok(old), Ok(new)) = (
            Manifest::parse(name, &old_text),
            Manifest::parse(name, &new_text),
        ) else {
            continue;
        };
        for dependency in old.dependencies {
            if !new.dependencies.contains(&dependency) {
                found.insert(dependency.name);
            }
        }
    }
    Ok(found)
}

/// Whether a source file may import a package, or the one whose types it holds.
fn names(source: &str, package: &str) -> bool {
    let package = package.trim_start_matches("@types/");
    let module = package.replace('-', "_").to_lowercase();
    source.contains(package) || source.contains(&module)
}
