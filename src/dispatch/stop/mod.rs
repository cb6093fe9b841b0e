//! The end of a turn: what it changed is checked, in every work tree that it touched.

mod budget;
mod known_failures;

use std::collections::HashMap;

use self::budget::RefusalBudget;
use self::known_failures::KnownFailures;
use super::consent::Consented;
use super::work_tree::WorkTree;
use super::{Dispatch, wording};
use crate::check::{HookResult, Subject};
use crate::event::Moment;
use crate::outcome::{Finding, Outcome};
use crate::policy::{Hook, Policy, Response, When};
use crate::project::Project;
use crate::turn::{Changed, Owner};

/// One work tree's part in a stop.
struct TreeResult {
    tree: WorkTree,
    /// What the agent itself, or a subagent that has finished, changed.
    worked_on: Vec<String>,
    /// The failures that would hold the turn.
    red: Vec<known_failures::Key>,
    /// The changed files that some of them are about, though nobody is known to have changed them.
    unclaimed: Vec<String>,
}

impl Dispatch<'_> {
    pub(super) fn stop(&mut self) {
        let home = self.cwd_project();
        let mut trees = vec![self.load_tree_with_baseline(home.clone()).0];
        for root in self.session.state.roots.clone() {
            let project = Project::of_folder(&root);
            if root != home.root && project.root == root && root.is_dir() {
                trees.push(self.load_tree(project));
            }
        }
        // The turn's first work tree keeps the count, wherever the agent stands by now.
        let first = self
            .session
            .state
            .roots
            .iter()
            .find_map(|root| trees.iter().position(|tree| tree.project.root == *root));
        let first = first.unwrap_or(0);
        let attempts = RefusalBudget::of(&trees[first]);
        let parts: Vec<TreeResult> = trees
            .into_iter()
            .map(|tree| self.check_tree(tree, &attempts))
            .collect();

        let refused = self.spend_or_let_go(attempts, &parts, first);
        if self.event.origin.moment == Moment::Stop {
            let stored = self
                .session
                .update(|state| (state.stopped, state.refused) = (!refused, refused));
            self.report_state_error(stored);
        } else if !refused {
            for part in parts.iter().filter(|part| !part.worked_on.is_empty()) {
                self.report_state_error(part.tree.turn.subagent_finished());
            }
        }
    }

    fn check_tree(&mut self, mut tree: WorkTree, attempts: &RefusalBudget) -> TreeResult {
        self.report.enter(&tree.project);
        let consented = Consented::of(&tree);
        if !consented.overruled("tamper") {
            self.hold_to_opening_policy(&mut tree);
        }
        let is_subagent = self.event.origin.moment == Moment::SubagentStop;
        let hooks: Vec<&Hook> = tree
            .policy
            .active(When::Stop)
            .filter(|hook| !(is_subagent && is_project_wide(hook)))
            .collect();
        let all = match tree.turn.changes() {
            Ok(changes) => changes,
            Err(broken) => {
                hooks
                    .iter()
                    .for_each(|hook| self.report.broken(&hook.id, broken.clone()));
                &[]
            }
        };
        let concerns = |owner| owner == Owner::Own || (!is_subagent && owner != Owner::Foreign);
        let changes: Vec<Changed> = all
            .iter()
            .filter(|changed| concerns(changed.owner))
            .cloned()
            .collect();
        let worked_on: Vec<String> = changes
            .iter()
            .filter(|changed| changed.owner != Owner::Unclaimed)
            .map(|changed| changed.name.clone())
            .collect();
        for name in &worked_on {
            self.report.touch(&tree.project, name, true);
        }

        let mut red = Vec::new();
        let mut unclaimed = Vec::new();
        let owners: HashMap<&str, Owner> = all
            .iter()
            .map(|changed| (changed.name.as_str(), changed.owner))
            .collect();
        // A finding in no changed file comes of the changes as a whole.
        let whole = if worked_on.is_empty() {
            Owner::Unclaimed
        } else {
            Owner::Own
        };
        let owner = |finding: &Finding| {
            finding
                .path
                .as_deref()
                .and_then(|path| owners.get(path))
                .copied()
                .unwrap_or(whole)
        };
        for hook in hooks.into_iter().filter(|_| !changes.is_empty()) {
            let Some(mut ran) = self.run(&tree, hook, Subject::Turn(&changes)) else {
                continue;
            };
            ran.outcomes.retain_findings(|finding| {
                let answered_for = owner(finding) == Owner::Delegated && !is_project_wide(hook);
                concerns(owner(finding))
                    && !answered_for
                    && !consented.covers(&hook.id, hook.when.len() > 1, finding)
            });
            let mut holding = ran.clone();
            if self.trace.is_none() {
                let known = KnownFailures::review(&tree.project, &ran, |path| {
                    is_project_wide(hook) || owners.contains_key(path)
                });
                let known = self.report_state_error(known).unwrap_or_default();
                self.release(
                    &mut holding,
                    "is still red from an earlier turn",
                    |finding| known.has(&hook.id, finding),
                );
            }
            if attempts.held_for_unclaimed {
                let reason = "found this in changes that are not known to be the agent's";
                self.release(&mut holding, reason, |finding| {
                    owner(finding) == Owner::Unclaimed
                });
            }
            for finding in holding
                .outcomes
                .iter()
                .flat_map(Outcome::findings)
                .filter(|_| hook.action != Response::Warn)
            {
                red.push(known_failures::key(&hook.id, finding));
                if owner(finding) == Owner::Unclaimed {
                    let own_file = finding
                        .path
                        .as_ref()
                        .filter(|path| owners.contains_key(path.as_str()));
                    unclaimed.push(own_file.unwrap_or(&changes[0].name).clone());
                }
            }
            self.report.object(hook, &holding);
            self.report.record(ran);
        }
        TreeResult {
            tree,
            worked_on,
            red,
            unclaimed,
        }
    }

    /// Takes findings out of those that hold the turn, and tells the person of them instead.
    fn release(
        &mut self,
        holding: &mut HookResult,
        reason: &str,
        is_released: impl Fn(&Finding) -> bool,
    ) {
        let released: Vec<Finding> = holding
            .outcomes
            .iter()
            .flat_map(Outcome::findings)
            .filter(|finding| is_released(finding))
            .map(headline)
            .collect();
        if !released.is_empty() {
            holding
                .outcomes
                .retain_findings(|finding| !is_released(finding));
            self.report.notes.to_user.push(format!(
                "{} {reason}:\n{}",
                holding.hook,
                wording::findings(&released, 500)
            ));
            self.report.released = Some(crate::journal::Held::LetGo);
        }
    }

    /// An agent, or a script that it ran, must not pass the stop by lowering the bar first.
    fn hold_to_opening_policy(&mut self, tree: &mut WorkTree) {
        let Some(sources) = tree
            .turn
            .opening_config()
            .filter(|sources| *sources != tree.policy.sources)
        else {
            return;
        };
        let opening = Policy::load_from(sources, tree.policy.trust.clone());
        let lowered = tree.policy.lowered_from(&opening);
        if !lowered.is_empty() {
            self.report.notes.to_user.push(format!(
                "the config was lowered during this turn: {}. This stop still uses the earlier \
                 one. If that was not you, undo it in `.hookd/` before your next prompt.",
                lowered.join("; ")
            ));
            tree.policy = tree.policy.clone().at_least(&opening);
        }
    }
}

/// Whether a hook judges the project as a whole. That waits for the main agent: others may still be
/// at work.
fn is_project_wide(hook: &Hook) -> bool {
    hook.built_in
        .is_none_or(|built_in| matches!(built_in.check, "types" | "gate"))
}

/// A finding with only the first line of its message.
fn headline(finding: &Finding) -> Finding {
    Finding {
        message: finding.message.lines().next().unwrap_or_default().into(),
        ..finding.clone()
    }
}
