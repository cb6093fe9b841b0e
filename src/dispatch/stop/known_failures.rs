//! The failures that a turn ended with, of checks that cannot tell old from new. The person has been
//! told, so each blocks no later turn until it has passed once.

use std::collections::BTreeSet;
use std::io;

use serde::{Deserialize, Serialize};

use crate::base::store;
use crate::check::{HookResult, Traits};
use crate::outcome::{Finding, FindingId, Outcome};
use crate::project::Project;
use crate::state;
use crate::turn::Changed;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct KnownFailures(BTreeSet<KnownFailure>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct KnownFailure {
    hook: String,
    finding: FindingId,
    /// See [`Finding::part`].
    part: Option<String>,
}

impl KnownFailure {
    pub(super) fn new(hook: &str, finding: &Finding) -> Self {
        Self {
            hook: hook.to_owned(),
            finding: finding.id(),
            part: finding.part.clone(),
        }
    }
}

impl KnownFailures {
    /// If they are lost, each blocks one more turn, which errs on the strict side.
    pub(super) fn load(project: &Project) -> Self {
        let stored = project.state(&state::KNOWN_FAILURES).ok();
        let stored = stored.and_then(|path| store::load(&path).cached());
        stored.unwrap_or_default()
    }

    pub(super) fn update(project: &Project, change: impl FnOnce(&mut Self)) -> io::Result<()> {
        store::update(&project.state(&state::KNOWN_FAILURES)?, change)
    }

    pub(super) fn has(&self, hook: &str, finding: &Finding) -> bool {
        self.0.contains(&KnownFailure::new(hook, finding))
    }

    pub(super) fn extend(&mut self, failures: impl IntoIterator<Item = KnownFailure>) {
        self.0.extend(failures);
    }

    /// Forgets what a hook looked at and no longer finds.
    pub(super) fn forget_what_passed(
        &mut self,
        result: &HookResult,
        traits: Traits,
        changes: &[Changed],
    ) {
        let hook = &result.hook;
        let outcomes = &result.outcomes;
        if matches!(outcomes.gravest(), Outcome::Skipped(_)) || outcomes.has_waiting_part() {
            return;
        }
        let found: BTreeSet<KnownFailure> = outcomes
            .findings()
            .map(|finding| KnownFailure::new(hook, finding))
            .collect();
        let was_looked_at = |known: &KnownFailure| {
            let is_changed = |path: &String| changes.iter().any(|it| it.name == *path);
            let mut unchecked_parts = outcomes.broken().map(|broken| &broken.part);
            (traits.is_project_wide || known.finding.path.as_ref().is_none_or(is_changed))
                && !unchecked_parts.any(|part| part.is_none() || *part == known.part)
        };
        self.0
            .retain(|known| known.hook != *hook || found.contains(known) || !was_looked_at(known));
    }
}
