//! The gate runs on the whole work tree, in which another agent may be half-way through a change of
//! its own.

use std::collections::BTreeSet;

use crate::base::text::{self, pattern};
use crate::outcome::{Finding, Outcome};
use crate::turn::{Changed, Owner};

/// A failure that names another agent's file, and none of this one's, becomes that file's. Of the
/// rest nobody can say whose it is, so the agent is told who else is at work. Gives the files whose
/// failures will hold nobody here.
pub(crate) fn set_apart(outcomes: &mut [Outcome], changes: &[Changed]) -> BTreeSet<String> {
    let mut red = BTreeSet::new();
    let (theirs, ours): (Vec<&Changed>, Vec<&Changed>) = changes
        .iter()
        .partition(|changed| changed.owner == Owner::Foreign);
    for outcome in outcomes.iter_mut().filter(|_| !theirs.is_empty()) {
        let Outcome::Fail(failure) = outcome else {
            continue;
        };
        for finding in &mut failure.findings {
            if let Some(foreign) =
                named(finding, &theirs).filter(|_| named(finding, &ours).is_none())
            {
                finding.path = Some(foreign.to_owned());
            }
            red.extend(
                finding
                    .path
                    .clone()
                    .filter(|path| theirs.iter().any(|changed| changed.name == *path)),
            );
        }
        let names: Vec<&String> = theirs.iter().map(|changed| &changed.name).collect();
        failure.advice = format!(
            "{} Another agent is changing {}: if a failure comes from there, leave it and stop \
             again.",
            failure.advice,
            text::list(&names, 3)
        );
    }
    red
}

/// One of the files that a finding speaks of. A tool prints paths in full, or from the folder that
/// it ran in.
fn named<'a>(finding: &Finding, files: &[&'a Changed]) -> Option<&'a str> {
    let said = format!(
        "{}\n{}",
        finding.path.as_deref().unwrap_or_default(),
        finding.message
    )
    .replace('\\', "/");
    let printed: Vec<String> = pattern(r"[\w./@+\[\]-]+\.\w+")
        .find_iter(&said)
        .map(|path| format!("/{}", path.as_str().trim_start_matches("./")))
        .collect();
    files
        .iter()
        .map(|changed| changed.name.as_str())
        .find(|name| {
            let name = format!("/{name}");
            printed
                .iter()
                .any(|path| path.ends_with(&name) || name.ends_with(path))
        })
}
