//! `hookd plan check`: whether a loop could run this plan and end with something true.
//!
//! It looks for the five ways in which a loop goes wrong:
//!
//! 1. `undecidable`: no machine can say when the goal is met, so it spins.
//! 2. `self-judging`: the worker is its own judge.
//! 3. `no-boundary`: only "tests pass" is asked, so the tests go.
//! 4. `open-question`: it is trusted to ask, and finishes a wrong answer.
//! 5. `bloat`, `stale`: its instructions are too long to follow, or no longer true.

pub(super) mod open_questions;
pub(super) mod probe;
mod report;
pub(super) mod structure;
mod surroundings;

use std::collections::BTreeSet;

pub(crate) use self::report::PlanReport;
pub(super) use self::report::is_error;
use self::report::{PlanInPlace, warning};
use super::git::Repository;
use super::slot::SlotPool;
use super::task::Task;
use super::{Plan, Printer, pages, settings};
use crate::outcome::Broken;
use crate::project::Project;

/// Checks the pending tasks, and that the merged ones still pass.
pub(crate) fn run(project: &Project, print: Printer) -> Result<PlanReport, Broken> {
    let plan = Plan::load(&project.root)?;
    let repository = Repository::open(project)?;
    let settings = settings(project)?;
    let pool = SlotPool::new(&repository, &settings);
    let mut report = pending_tasks(&pool, &plan, &BTreeSet::new(), print)?;
    if !report.broken.is_empty() {
        return Ok(report);
    }
    let head = repository.head_or_empty()?;
    let marks = repository.marks_in(&head)?;
    let merged: Vec<&Task> = plan.tasks().filter(|task| marks.has(task)).collect();
    for regression in probe::merged_tasks(&pool, &plan, &head, &merged, print)? {
        let message = format!(
            "a commit marks it as merged, but {}; `hookd loop run` asks what to do",
            regression.failure.summary()
        );
        let finding = warning("regressed", message).in_file(&regression.task.file);
        report.findings.push(finding);
        report.pending += 1;
    }
    Ok(report)
}

/// `probed` holds the `verify` digests that need not be run again.
pub(super) fn pending_tasks(
    pool: &SlotPool,
    plan: &Plan,
    probed: &BTreeSet<String>,
    print: Printer,
) -> Result<PlanReport, Broken> {
    let repository = pool.repository;
    let head = repository.head_or_empty()?;
    let marks = repository.marks_in(&head)?;
    let subject = PlanInPlace {
        pool,
        plan,
        pending: plan.tasks().filter(|task| !marks.has(task)).collect(),
        committed: repository.git().changed(None, &head)?.into_iter().collect(),
        head,
    };
    let mut report = PlanReport {
        findings: structure::flaws(plan, &subject.pending),
        tasks: plan.tasks.len(),
        pending: subject.pending.len(),
        phases: plan.phases().len(),
        width: plan.width(),
        diagram: pages::DIAGRAM.write(&repository.project.root, &plan.diagram())?,
        ..PlanReport::default()
    };
    if !subject.pending.is_empty() {
        report.findings.extend(surroundings::flaws(&subject)?);
    }
    let errors = report.findings.iter().filter(|finding| is_error(finding));
    let flawed: BTreeSet<_> = errors.filter_map(|error| error.path.as_ref()).collect();
    let mut unprobed = subject.pending.clone();
    unprobed.retain(|task| !probed.contains(&task.verify_digest()) && !flawed.contains(&task.file));
    probe::pending_tasks(&subject, &unprobed, &mut report, print)?;
    report.findings.sort_by_key(|finding| finding.severity);
    Ok(report)
}
