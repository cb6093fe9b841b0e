//! Three refusals a turn, and then a person decides. hookd counts them itself: some hosts set no
//! limit, and the others start counting again after every tool call.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::facts::TreeFacts;
use crate::outcome::{FindingId, Outcome, Outcomes};
use crate::tree::Content;
use crate::turn::Owner;

pub(super) const MOST_REFUSALS: usize = 3;

/// One agent's stops in one turn.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct RefusalBudget {
    pub refusals: usize,
    /// Whether a stop has been refused for changes that are not known to be the agent's.
    pub has_raised_unclaimed: bool,
    /// Every finding that a stop has been refused for, with its hook.
    pub raised: BTreeSet<(String, FindingId)>,
    /// The files that each fix changed.
    pub fixes: Vec<Vec<String>>,
    /// By the work tree's root. Empty unless the last stop was refused.
    pub last_refusal: BTreeMap<String, RefusedTree>,
    /// The count cannot be stored.
    #[serde(skip)]
    pub cannot_count: bool,
}

/// A work tree as it was when a stop was refused.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct RefusedTree {
    /// The agent's changed files.
    own: BTreeMap<String, Content>,
    /// Everybody else's.
    others: BTreeMap<String, Content>,
    /// By hook.
    outcomes: BTreeMap<String, Outcomes>,
}

impl RefusalBudget {
    pub(super) fn that_cannot_count() -> Self {
        Self {
            cannot_count: true,
            ..Self::default()
        }
    }

    /// The agent's files that differ from the last refusal's.
    pub(super) fn changed_since_refusal(&self, trees: &[&TreeFacts]) -> Vec<String> {
        let mut changed = BTreeSet::new();
        for tree in trees {
            let now = RefusedTree::files_of(tree).own;
            let then = self
                .last_refusal
                .get(&tree.root)
                .cloned()
                .unwrap_or_default()
                .own;
            let names = now.keys().chain(then.keys());
            changed.extend(
                names
                    .filter(|name| now.get(*name) != then.get(*name))
                    .cloned(),
            );
        }
        changed.into_iter().collect()
    }

    /// What a hook said at the last refusal, if no file has changed since and it need not be asked
    /// again.
    pub(super) fn earlier_outcomes(&self, tree: &TreeFacts, hook: &str) -> Option<&Outcomes> {
        let then = self.last_refusal.get(&tree.root)?;
        let now = RefusedTree::files_of(tree);
        if then.own != now.own || then.others != now.others {
            return None;
        }
        // One that could not run, or was waiting, gets its turn.
        then.outcomes.get(hook).filter(|outcomes| {
            !matches!(outcomes.gravest(), Outcome::Broken(_)) && !outcomes.has_waiting_part()
        })
    }
}

impl RefusedTree {
    pub(super) fn new(tree: &TreeFacts) -> Self {
        let results = tree.results.iter().map(|it| &it.result);
        Self {
            outcomes: results
                .map(|it| (it.hook.clone(), it.outcomes.clone()))
                .collect(),
            ..Self::files_of(tree)
        }
    }

    fn files_of(tree: &TreeFacts) -> Self {
        let mut files = Self::default();
        for changed in &tree.changes {
            let group = match changed.owner {
                Owner::Own | Owner::Delegated => &mut files.own,
                Owner::Foreign | Owner::Unclaimed => &mut files.others,
            };
            group.insert(changed.name.clone(), changed.content.clone());
        }
        files
    }
}
