//! When each hook last rejected its canary, and what that proof depended on.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::files::Stamp;
use crate::base::{clock, digest, store};
use crate::project::Project;
use crate::state;

/// The scope of a proof by `hookd selftest`, which went through the registered command.
pub(crate) const SELFTEST: &str = "selftest";
/// Beyond this many scopes for one hook, the oldest proof is forgotten.
const MOST: usize = 500;

/// By scope: whatever one proof stands for, such as a config's folder or a single path.
type Proofs = BTreeMap<String, Proof>;

#[derive(Serialize, Deserialize)]
struct Proof {
    basis: String,
    at: u64,
}

/// A digest of what a proof depends on: hookd itself, and these files, such as the tool, its
/// runtime and its configs. A file that does not exist counts too, as absent.
pub(crate) fn basis<T: AsRef<Path>>(files: impl IntoIterator<Item = T>) -> String {
    let describe = |path: &Path| format!("{}{:?}", path.display(), Stamp::of(path));
    let hookd = std::env::current_exe()
        .ok()
        .and_then(|path| Stamp::of(&path));
    digest::of_all(
        files
            .into_iter()
            .map(|path| describe(path.as_ref()))
            .chain([format!("{hookd:?}")]),
    )
}

pub(crate) fn is_current(project: &Project, hook: &str, scope: &str, basis: &str) -> bool {
    load(project, hook)
        .get(scope)
        .is_some_and(|proof| proof.basis == basis)
}

pub(crate) fn record(project: &Project, hook: &str, scope: &str, basis: &str) -> io::Result<()> {
    store::update(&path(project, hook)?, |proofs: &mut Proofs| {
        proofs.insert(
            scope.into(),
            Proof {
                basis: basis.into(),
                at: clock::now(),
            },
        );
        if proofs.len() > MOST {
            let oldest = proofs.values().map(|proof| proof.at).min();
            proofs.retain(|_, proof| Some(proof.at) != oldest);
        }
    })
}

/// Forgets all of a hook's proofs, after one has failed.
pub(crate) fn forget(project: &Project, hook: &str) -> io::Result<()> {
    store::update(&path(project, hook)?, Proofs::clear)
}

/// When the hook was last proven, in any scope, as milliseconds since the epoch.
pub(crate) fn last(project: &Project, hook: &str) -> Option<u64> {
    load(project, hook).values().map(|proof| proof.at).max()
}

fn load(project: &Project, hook: &str) -> Proofs {
    path(project, hook)
        .ok()
        .and_then(|path| store::load(&path).cached())
        .unwrap_or_default()
}

fn path(project: &Project, hook: &str) -> io::Result<PathBuf> {
    Ok(project
        .state(&state::PROOFS)?
        .join(format!("{}.json", digest::of(hook))))
}
