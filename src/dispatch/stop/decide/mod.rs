//! Whether a stop is refused. This reads no file and no clock, so a table can test it.

use std::collections::BTreeSet;

use super::budget::{MOST_REFUSALS, RefusalBudget, RefusedTree};
use super::facts::{StopResult, TreeFacts};
use super::known_failures::KnownFailure;
use crate::dispatch::objection::Objection;
use crate::outcome::{Age, Failure, Finding, Outcome};
use crate::policy::Response;
use crate::turn::Owner;

#[derive(Debug)]
pub(super) struct StopDecision {
    pub ending: Ending,
    /// What the stop is refused for, or would be.
    pub blocking: Vec<Objection>,
    pub warnings: Vec<Objection>,
    /// What only the person hears of.
    pub released: Vec<Released>,
    /// As it is after this stop.
    pub budget: RefusalBudget,
    /// With the root of each one's work tree.
    pub to_remember: Vec<(String, KnownFailure)>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Clear,
    /// `unclaimed` are the files at fault that nobody was seen to change.
    Refused {
        unclaimed: Vec<String>,
    },
    /// `fixes` are the files that each fix changed.
    StillRed {
        why: WhyStillRed,
        fixes: Vec<Vec<String>>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WhyStillRed {
    /// The agent stopped again with nothing changed.
    NothingChanged,
    BudgetSpent,
    CannotCount,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Released {
    pub hook: String,
    pub why: WhyReleased,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WhyReleased {
    /// An earlier turn ended with it.
    KnownFailure,
    /// It failed before the turn too, and has refused its one stop.
    Old,
    /// It is in changes that are not known to be the agent's, which have refused their one stop.
    Unclaimed,
}

/// A finding that blocks, and where it is from.
struct Blocker<'a> {
    tree: &'a TreeFacts,
    result: &'a StopResult,
    finding: &'a Finding,
}

impl StopDecision {
    pub(super) fn is_refused(&self) -> bool {
        matches!(self.ending, Ending::Refused { .. })
    }

    fn release(&mut self, hook: &str, why: WhyReleased, finding: &Finding) {
        let mut all = self.released.iter_mut();
        match all.find(|it| it.hook == hook && it.why == why) {
            Some(released) => released.findings.push(finding.clone()),
            None => self.released.push(Released {
                hook: hook.to_owned(),
                why,
                findings: vec![finding.clone()],
            }),
        }
    }

    /// A new finding is in the next turn's baseline. Most checks then leave it out.
    fn remember(&mut self, blocker: &Blocker) {
        let traits = blocker.result.traits;
        if (blocker.finding.age != Age::New || traits.reports_old) && !traits.is_afresh {
            let failure = KnownFailure::new(&blocker.result.result.hook, blocker.finding);
            self.to_remember.push((blocker.tree.root.clone(), failure));
        }
    }
}

pub(super) fn decide(trees: &[&TreeFacts], budget: &RefusalBudget) -> StopDecision {
    let mut decision = StopDecision {
        ending: Ending::Clear,
        blocking: Vec::new(),
        warnings: Vec::new(),
        released: Vec::new(),
        budget: budget.clone(),
        to_remember: Vec::new(),
    };
    decision.budget.last_refusal.clear();
    let mut blockers = Vec::new();
    for tree in trees {
        for result in &tree.results {
            blockers.extend(sort_findings(tree, result, budget, &mut decision));
        }
    }
    if blockers.is_empty() {
        return decision;
    }

    let was_refused = !budget.last_refusal.is_empty();
    let fix = budget.changed_since_refusal(trees);
    let has_heard_all = blockers.iter().all(|it| budget.raised.contains(&it.key()));
    let why_still_red = if budget.cannot_count {
        Some(WhyStillRed::CannotCount)
    } else if was_refused && fix.is_empty() && has_heard_all {
        Some(WhyStillRed::NothingChanged)
    } else if budget.refusals >= MOST_REFUSALS {
        Some(WhyStillRed::BudgetSpent)
    } else {
        None
    };
    if was_refused && !fix.is_empty() {
        decision.budget.fixes.push(fix);
    }
    match why_still_red {
        Some(why) => {
            for blocker in &blockers {
                decision.remember(blocker);
            }
            let fixes = std::mem::take(&mut decision.budget.fixes);
            decision.ending = Ending::StillRed { why, fixes };
        }
        None => refuse(trees, &blockers, &mut decision),
    }
    decision
}

/// Parts one hook's findings into warnings, those that are released, and those that block.
fn sort_findings<'a>(
    tree: &'a TreeFacts,
    result: &'a StopResult,
    budget: &RefusalBudget,
    decision: &mut StopDecision,
) -> Vec<Blocker<'a>> {
    let hook = &result.result.hook;
    let mut blockers = Vec::new();
    for outcome in &result.result.outcomes {
        let Outcome::Fail(failure) = outcome else {
            continue;
        };
        if result.action == Response::Warn {
            Objection::add_to(&mut decision.warnings, hook, result.action, failure);
            continue;
        }
        let mut findings = Vec::new();
        for finding in &failure.findings {
            let blocker = Blocker {
                tree,
                result,
                finding,
            };
            match blocker.why_released(budget) {
                Some(why) => {
                    decision.release(hook, why, finding);
                    if why == WhyReleased::Old {
                        decision.remember(&blocker);
                    }
                }
                None => {
                    findings.push(finding.clone());
                    blockers.push(blocker);
                }
            }
        }
        if !findings.is_empty() {
            let advice = failure.advice.clone();
            let failure = Failure { findings, advice };
            Objection::add_to(&mut decision.blocking, hook, result.action, &failure);
        }
    }
    blockers
}

fn refuse(trees: &[&TreeFacts], blockers: &[Blocker], decision: &mut StopDecision) {
    let mut unclaimed = BTreeSet::new();
    for Blocker { tree, finding, .. } in blockers {
        if tree.owner_of(finding) != Owner::Unclaimed {
            continue;
        }
        match tree.change_with(finding) {
            Some(changed) => drop(unclaimed.insert(changed.name.clone())),
            None => unclaimed.extend(tree.own_changes().map(|it| it.name.clone())),
        }
    }
    let budget = &mut decision.budget;
    budget.refusals += 1;
    budget.has_raised_unclaimed |= !unclaimed.is_empty();
    budget.raised.extend(blockers.iter().map(Blocker::key));
    for tree in trees {
        budget
            .last_refusal
            .insert(tree.root.clone(), RefusedTree::new(tree));
    }
    decision.ending = Ending::Refused {
        unclaimed: unclaimed.into_iter().collect(),
    };
}

impl Blocker<'_> {
    fn key(&self) -> (String, crate::outcome::FindingId) {
        (self.result.result.hook.clone(), self.finding.id())
    }

    fn why_released(&self, budget: &RefusalBudget) -> Option<WhyReleased> {
        let finding = self.finding;
        if finding.age != Age::New && self.tree.known.has(&self.result.result.hook, finding) {
            Some(WhyReleased::KnownFailure)
        } else if finding.age == Age::Old && budget.raised.contains(&self.key()) {
            Some(WhyReleased::Old)
        } else if budget.has_raised_unclaimed && self.tree.owner_of(finding) == Owner::Unclaimed {
            Some(WhyReleased::Unclaimed)
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests;
