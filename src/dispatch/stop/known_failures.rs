//! The failures that a turn ended with. The person has been told, so they hold no later turn until
//! they have passed.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::store;
use crate::check::HookResult;
use crate::outcome::{Finding, Outcome, Verdict};
use crate::project::Project;
use crate::state;

/// Hook, path and rule.
pub(crate) type Key = (String, Option<String>, String);

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct KnownFailures(BTreeSet<Key>);

/// One rule can fail on many lines of a file, and only the message tells such failures apart.
pub(crate) fn key(hook: &str, finding: &Finding) -> Key {
    let id = finding.id();
    (
        hook.into(),
        id.path,
        format!("{} {}", finding.rule, id.fault),
    )
}

impl KnownFailures {
    pub(crate) fn has(&self, hook: &str, finding: &Finding) -> bool {
        self.0.contains(&key(hook, finding))
    }

    pub(crate) fn remember(project: &Project, keys: &[Key]) -> io::Result<()> {
        store::update(&path(project)?, |red: &mut Self| {
            red.0.extend(keys.iter().cloned())
        })
    }

    /// Forgets what a hook looked at and no longer finds, and gives what is left.
    pub(crate) fn review(
        project: &Project,
        ran: &HookResult,
        looked_at: impl Fn(&str) -> bool,
    ) -> io::Result<Self> {
        let known: Self = store::load(&path(project)?).cached().unwrap_or_default();
        let is_skipped = ran
            .outcomes
            .iter()
            .all(|outcome| outcome.verdict() == Verdict::Skipped);
        if is_skipped || !known.0.iter().any(|(hook, ..)| *hook == ran.hook) {
            return Ok(known);
        }
        let found: BTreeSet<Key> = ran
            .outcomes
            .iter()
            .flat_map(Outcome::findings)
            .map(|finding| key(&ran.hook, finding))
            .collect();
        // The gate's steps are judged apart: a build can pass in a project that will never have
        // tests.
        let is_judged = |(_, path, rule): &Key| {
            let leaves_open = |outcome: &Outcome| matches!(outcome, Outcome::Broken(trouble) if trouble.part.as_ref().is_none_or(|part| rule.split([':', ' ']).next() == Some(part)));
            path.as_deref().is_none_or(&looked_at) && !ran.outcomes.iter().any(leaves_open)
        };
        store::update(&path(project)?, |red: &mut Self| {
            red.0
                .retain(|key| key.0 != ran.hook || found.contains(key) || !is_judged(key));
            red.clone()
        })
    }
}

fn path(project: &Project) -> io::Result<PathBuf> {
    project.state(&state::KNOWN_FAILURES)
}
