//! The end of a turn: all that is owed is checked, in every work tree that the session touched.
//!
//! This file gathers the facts and carries out the decision. The decision itself is
//! [`decide::decide`], a pure function.

mod budget;
mod decide;
mod facts;
mod known_failures;
mod wording;

use std::io;

use self::budget::RefusalBudget;
use self::decide::{Ending, StopDecision};
use self::facts::{StopResult, TreeFacts};
use self::known_failures::KnownFailures;
use super::opening_policy;
use super::report::EventReport;
use super::request::Request;
use super::work_tree::{HISTORY, WorkTree};
use crate::base::paths;
use crate::check::{self, HookResult, Stage, Subject};
use crate::event::Stopping;
use crate::journal::Held;
use crate::outcome::{Broken, BrokenKind, SkipReason};
use crate::policy::When;
use crate::turn::{Changed, Consents, Judged, Owner, Session};

const BUDGET_NOTE: &str = "refusals";

/// One work tree's part in a stop.
struct StoppingTree<'r> {
    tree: WorkTree<'r>,
    /// `None` if the history could not say what is owed.
    judged: Option<Judged>,
    facts: TreeFacts,
}

pub(super) fn handle(
    request: &Request,
    session: &mut Session,
    report: &mut EventReport,
    stopping: &Stopping,
) {
    let mut trees = gather(request, session, report, stopping);
    // The turn's first work tree keeps the count, wherever the agent stands by now.
    let Some(first) = trees.first() else {
        return;
    };
    let budget = first.tree.turn.recall(BUDGET_NOTE).unwrap_or_else(|error| {
        report.state_error(Err(error));
        RefusalBudget::default()
    });

    // While the agent has something to mend, the tests wait, and so does the receipt.
    let mut is_refused = false;
    for stage in [Stage::Cheap, Stage::Slow, Stage::Last] {
        for tree in &mut trees {
            tree.run_stage(stage, is_refused, &budget, report, stopping);
        }
        is_refused = decide_for(&trees, &budget).is_refused();
    }
    let mut decision = decide_for(&trees, &budget);
    if decision.budget != budget {
        let turn = &trees[0].tree.turn;
        let stored = turn.note(BUDGET_NOTE, |stored| *stored = decision.budget.clone());
        // A refusal that cannot be counted could go on for ever.
        if stored.is_err() {
            decision = decide_for(&trees, &RefusalBudget::that_cannot_count());
        }
        report.state_error(stored);
    }
    carry_out(decision, trees, session, report);
}

/// Takes a checkpoint of each work tree, in the order in which the turn came to them.
fn gather<'r>(
    request: &'r Request,
    session: &mut Session,
    report: &mut EventReport,
    stopping: &Stopping,
) -> Vec<StoppingTree<'r>> {
    let here = request.cwd_project();
    report.visit(&here);
    if session.state.was_damaged {
        report.broken(&here, HISTORY, damaged_session());
    }
    let mut projects = session.work_trees();
    // A work tree that the agent has only walked into has nothing of its.
    if projects.is_empty() {
        projects.push(here);
    }
    let mut trees = Vec::new();
    for project in projects {
        let (mut tree, judged) = WorkTree::enter(request, session, project, report, |history| {
            history.before_stop(stopping.background_work)
        });
        for gap in judged.iter().flat_map(|judged| &judged.gaps) {
            report.broken(&tree.project, HISTORY, gap.clone());
        }
        opening_policy::enforce(&mut tree, report);
        let facts = TreeFacts {
            root: paths::slashed(&tree.project.root),
            is_subagent: request.event.agent.is_some(),
            // If the history gave no answer, that has been reported.
            changes: tree.turn.changes().unwrap_or_default().to_vec(),
            results: Vec::new(),
            consents: session.state.consents.clone(),
            known: KnownFailures::default(),
        };
        trees.push(StoppingTree {
            tree,
            judged,
            facts,
        });
    }
    trees
}

fn decide_for(trees: &[StoppingTree], budget: &RefusalBudget) -> StopDecision {
    let facts: Vec<&TreeFacts> = trees.iter().map(|tree| &tree.facts).collect();
    decide::decide(&facts, budget)
}

impl StoppingTree<'_> {
    fn run_stage(
        &mut self,
        stage: Stage,
        must_wait: bool,
        budget: &RefusalBudget,
        report: &mut EventReport,
        stopping: &Stopping,
    ) {
        let changes: Vec<Changed> = self.facts.own_changes().cloned().collect();
        // A turn that changed nothing runs no hook.
        if changes.is_empty() {
            return;
        }
        if stage == Stage::Cheap && self.tree.request.selftest.is_none() {
            self.facts.known = KnownFailures::load(&self.tree.project);
        }
        let subject = Subject::Turn(&changes, stopping);
        for hook in self.tree.policy.active(When::Stop) {
            let traits = check::traits(hook);
            // The project as a whole waits for the main agent: others may still be at work.
            if traits.stage != stage || (self.facts.is_subagent && traits.is_project_wide) {
                continue;
            }
            let earlier = budget.earlier_outcomes(&self.facts, &hook.id);
            let result = match earlier {
                Some(outcomes) if !traits.is_afresh => HookResult::instant(hook, outcomes.clone()),
                _ if must_wait => HookResult::instant(hook, SkipReason::Waiting.into()),
                _ => match self.tree.run(hook, subject, report) {
                    Some(result) => result,
                    None => continue,
                },
            };
            self.facts.add(StopResult {
                action: hook.action,
                traits,
                result,
            });
        }
        self.adopt_rewritten(report);
    }

    fn adopt_rewritten(&mut self, report: &mut EventReport) {
        let rewritten = self.tree.turn.take_rewritten();
        if rewritten.is_empty() {
            return;
        }
        self.tree.with_history(report, |history| {
            history.adopt_rewritten(&rewritten);
            Ok(())
        });
        // With no answer from the history, the files only look changed at the next stop.
        for now in self.tree.turn.changes().unwrap_or_default() {
            let mut changes = self.facts.changes.iter_mut();
            if let Some(changed) = changes.find(|it| it.name == now.name)
                && rewritten.contains(&now.name)
            {
                changed.content = now.content.clone();
            }
        }
    }

    fn store_known_failures(&self, decision: &StopDecision) -> io::Result<()> {
        if self.facts.results.is_empty() || self.tree.request.selftest.is_some() {
            return Ok(());
        }
        let learnt = decision.to_remember.iter();
        let learnt = learnt.filter(|(root, _)| *root == self.facts.root);
        KnownFailures::update(&self.tree.project, |known| {
            for result in &self.facts.results {
                known.forget_what_passed(&result.result, result.traits, &self.facts.changes);
            }
            known.extend(learnt.map(|(_, failure)| failure.clone()));
        })
    }
}

fn carry_out(
    decision: StopDecision,
    trees: Vec<StoppingTree>,
    session: &mut Session,
    report: &mut EventReport,
) {
    let is_refused = decision.is_refused();
    let is_main = trees.iter().all(|it| !it.facts.is_subagent);
    for mut stopping in trees {
        report.state_error(stopping.store_known_failures(&decision));
        let project = stopping.tree.project.clone();
        for changed in stopping.facts.own_changes() {
            if changed.owner != Owner::Unclaimed {
                report.list_path_with_digest(&project, &changed.name);
            }
        }
        let mut is_incomplete = false;
        for result in stopping.facts.results {
            is_incomplete |= result.result.outcomes.broken().next().is_some();
            report.record(&project, result.result);
        }
        if let Some(mut judged) = stopping.judged
            && !is_refused
        {
            // A turn that ends red must not block the next one for the same.
            judged.is_incomplete = is_incomplete && decision.ending == Ending::Clear;
            stopping.tree.with_history(report, |history| {
                history.settle(&judged, &stopping.facts.changes);
                Ok(())
            });
        }
    }

    for released in &decision.released {
        report.tell_user(wording::released(released));
        report.released = Some(Held::LetGo);
    }
    report.objections.extend(decision.warnings);
    match decision.ending {
        Ending::Clear => {}
        Ending::Refused { unclaimed } => {
            report.closing = Some(wording::refusal(decision.budget.refusals, &unclaimed));
            report.objections.extend(decision.blocking);
        }
        Ending::StillRed { why, fixes } => {
            report.tell_user(wording::still_red(why, &decision.blocking, &fixes));
            report.released = Some(Held::LetGo);
        }
    }
    if is_main {
        let stored = session.update(|state| {
            state.stopped = !is_refused;
            state.refused = is_refused;
            if !is_refused {
                state.was_damaged = false;
                state.consents = Consents::default();
            }
        });
        report.state_error(stored);
    }
}

fn damaged_session() -> Broken {
    Broken::new(
        BrokenKind::State,
        "its notes on this session were damaged, so it may have missed changes in other work trees",
        "Review any work that the agent did outside this one.",
    )
}
