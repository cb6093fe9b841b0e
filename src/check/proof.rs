//! When each hook last rejected its canary or failed to, and what that depended on.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::CheckContext;
use crate::base::files::Stamp;
use crate::base::{clock, digest, store};
use crate::outcome::Broken;
use crate::project::Project;
use crate::state;

/// The scope of a proof by `hookd selftest`, which went through the registered command.
pub(crate) const SELFTEST: &str = "selftest";
/// Beyond this many scopes for one hook, the oldest proof is forgotten.
const MOST_SCOPES: usize = 500;

/// By scope: whatever one proof stands for, such as a package or a single path.
type Records = BTreeMap<String, Record>;

#[derive(Serialize, Deserialize)]
struct Record {
    basis: String,
    /// The [`build`] of hookd that made it.
    build: Option<u64>,
    at: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    failure: Option<Broken>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Proven,
    Failed(Broken),
    /// Never, or not since something that it depends on has changed.
    Untried,
}

/// One hook's proofs in one project, as they were when they were read.
pub(crate) struct Proofs<'a> {
    project: &'a Project,
    hook: &'a str,
    records: Records,
}

impl<'a> Proofs<'a> {
    pub(crate) fn of_hook(context: &CheckContext<'a>) -> Self {
        Self::load(context.project, &context.hook.id)
    }

    fn load(project: &'a Project, hook: &'a str) -> Self {
        // What cannot be read is proven again.
        let file = path(project, hook).ok();
        let records = file.and_then(|file| store::load(&file).cached());
        Self {
            project,
            hook,
            records: records.unwrap_or_default(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// `basis` gives a digest of what the proof depends on, such as the tool and its configs.
    pub(crate) fn standing(&self, scope: &str, basis: impl FnOnce() -> String) -> Standing {
        let Some(record) = self.records.get(scope).filter(|it| it.basis == basis()) else {
            return Standing::Untried;
        };
        match &record.failure {
            // A tool that accepted its canary is no better for being started by another hookd.
            Some(failure) => Standing::Failed(failure.clone()),
            None if record.build == build() => Standing::Proven,
            None => Standing::Untried,
        }
    }

    /// Whether this very thing was recorded, by whichever build of hookd.
    pub(crate) fn has(&self, scope: &str, basis: &str) -> bool {
        self.records.get(scope).is_some_and(|it| it.basis == basis)
    }

    pub(crate) fn record(&self, scope: &str, basis: &str, failure: Option<&Broken>) {
        let record = Record {
            basis: basis.to_owned(),
            build: build(),
            at: clock::now(),
            failure: failure.cloned(),
        };
        // Unrecorded, the proof is only made again next time.
        let _ = update(self.project, self.hook, |records| {
            records.insert(scope.into(), record);
            if records.len() > MOST_SCOPES {
                let oldest = records.values().map(|record| record.at).min();
                records.retain(|_, record| Some(record.at) != oldest);
            }
        });
    }
}

pub(crate) fn forget_failures(project: &Project, hook: &str) -> io::Result<()> {
    update(project, hook, |records| {
        records.retain(|_, it| it.failure.is_none())
    })
}

/// When the hook was last proven, in any scope, as milliseconds since the epoch. `None` if a proof has
/// failed since.
pub(crate) fn last(project: &Project, hook: &str) -> Option<u64> {
    let latest = latest(project, hook)?;
    latest.failure.is_none().then_some(latest.at)
}

/// Why the hook's latest proof failed, if it did.
pub(crate) fn last_failure(project: &Project, hook: &str) -> Option<Broken> {
    latest(project, hook)?.failure
}

fn latest(project: &Project, hook: &str) -> Option<Record> {
    let records = Proofs::load(project, hook).records;
    records.into_values().max_by_key(|record| record.at)
}

/// Tells builds of hookd apart, by their size. Its path and time would not do: the selftest is typed
/// to one file, and the hosts often start a copy of it.
fn build() -> Option<u64> {
    // A program that cannot find itself counts as the same each time.
    let program = std::env::current_exe().ok()?;
    Some(Stamp::of(&program)?.size)
}

fn update(project: &Project, hook: &str, change: impl FnOnce(&mut Records)) -> io::Result<()> {
    store::update(&path(project, hook)?, change)
}

fn path(project: &Project, hook: &str) -> io::Result<PathBuf> {
    let folder = project.state(&state::PROOFS)?;
    Ok(folder.join(format!("{}.json", digest::of(hook))))
}
