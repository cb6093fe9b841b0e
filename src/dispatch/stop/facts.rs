//! What the decision at a stop rests on.

use super::known_failures::KnownFailures;
use crate::check::{HookResult, Traits};
use crate::outcome::Finding;
use crate::policy::Response;
use crate::turn::{Changed, Consents, Owner};

/// All that is known of one work tree at a stop.
pub(super) struct TreeFacts {
    pub root: String,
    pub is_subagent: bool,
    /// Everybody's, sorted by name.
    pub changes: Vec<Changed>,
    pub results: Vec<StopResult>,
    pub consents: Consents,
    pub known: KnownFailures,
}

pub(super) struct StopResult {
    pub action: Response,
    pub traits: Traits,
    pub result: HookResult,
}

impl TreeFacts {
    /// The changes that this agent's stop answers for.
    pub(super) fn own_changes(&self) -> impl Iterator<Item = &Changed> {
        self.changes.iter().filter(|it| self.answers_for(it.owner))
    }

    /// Takes in a hook's result, less the findings that are another agent's or were agreed to.
    pub(super) fn add(&mut self, mut result: StopResult) {
        let hook = result.result.hook.clone();
        let is_guard = result.traits.is_guard;
        result.result.outcomes.retain_findings(|finding| {
            self.answers_for(self.owner_of(finding)) && !self.is_agreed(&hook, is_guard, finding)
        });
        self.results.push(result);
    }

    fn answers_for(&self, owner: Owner) -> bool {
        owner == Owner::Own || (!self.is_subagent && owner != Owner::Foreign)
    }

    pub(super) fn change_with(&self, finding: &Finding) -> Option<&Changed> {
        let path = finding.path.as_ref()?;
        let index = self.changes.binary_search_by(|it| it.name.cmp(path));
        index.ok().map(|index| &self.changes[index])
    }

    /// A finding in no changed file comes of the changes as a whole.
    pub(super) fn owner_of(&self, finding: &Finding) -> Owner {
        match self.change_with(finding) {
            Some(changed) => changed.owner,
            None if self.own_changes().all(|it| it.owner == Owner::Unclaimed) => Owner::Unclaimed,
            None => Owner::Own,
        }
    }

    /// Agreeing to a command agrees to what it did to files, as far as a guard could have objected.
    fn is_agreed(&self, hook: &str, is_guard: bool, finding: &Finding) -> bool {
        let is_as_agreed =
            |changed: &Changed| self.consents.files.get(&changed.name) == Some(&changed.content);
        self.consents
            .findings
            .contains(&(hook.to_owned(), finding.id()))
            || (is_guard && self.change_with(finding).is_some_and(is_as_agreed))
    }
}
