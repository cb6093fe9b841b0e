//! What a check of a plan looks at, and what it found.

use std::collections::BTreeSet;

use crate::outcome::{Broken, Finding, Severity};
use crate::plan::Plan;
use crate::plan::slot::SlotPool;
use crate::plan::task::Task;

/// The plan, and the repository that it is to run in.
pub(super) struct PlanInPlace<'a> {
    pub pool: &'a SlotPool<'a>,
    pub plan: &'a Plan,
    pub pending: Vec<&'a Task>,
    pub head: String,
    /// The files that a task will find.
    pub committed: BTreeSet<String>,
}

impl PlanInPlace<'_> {
    /// The unmerged tasks that come before this one, and may yet make what its commands need.
    pub(super) fn earlier<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = &'a Task> {
        let predecessors = self.plan.predecessors(task);
        predecessors.filter(|other| self.pending.iter().any(|pending| pending.id == other.id))
    }
}

#[derive(Debug, Default)]
pub(crate) struct PlanReport {
    /// Errors, which keep a loop from starting, and then warnings.
    pub findings: Vec<Finding>,
    /// The checks that could not run.
    pub broken: Vec<Broken>,
    pub tasks: usize,
    pub pending: usize,
    pub phases: usize,
    /// How many tasks can run at once.
    pub width: usize,
    /// The page that draws the plan.
    pub diagram: &'static str,
    /// The `verify` digests that did what they must.
    pub probed: BTreeSet<String>,
}

impl PlanReport {
    pub(crate) fn has_errors(&self) -> bool {
        self.findings.iter().any(is_error)
    }
}

pub(crate) fn is_error(finding: &Finding) -> bool {
    finding.severity != Severity::Warning
}

pub(super) fn warning(rule: &str, message: impl Into<String>) -> Finding {
    Finding::new(rule, message).with_severity(Severity::Warning)
}
