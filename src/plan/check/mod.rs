//! `hookd plan check`: whether a loop could run this plan and end with something true.

mod collapse;
mod probe;

use std::collections::BTreeSet;

use super::git::Repository;
use super::task::Task;
use super::{Plan, Tell, settings};
use crate::base::{files, text};
use crate::outcome::{Broken, Finding, Severity};
use crate::policy::sections::loops::Settings;
use crate::project::Project;

pub(crate) const DIAGRAM: &str = "plan/DAG.md";

#[derive(Debug, Default)]
pub(crate) struct Report {
    /// Errors, which keep a loop from starting, and then warnings.
    pub findings: Vec<Finding>,
    /// The checks that could not run.
    pub broken: Vec<Broken>,
    pub tasks: usize,
    pub pending: usize,
    pub phases: usize,
    pub width: usize,
    /// The `verify` digests that did what they must.
    pub(super) probed: BTreeSet<String>,
}

impl Report {
    pub(crate) fn has_errors(&self) -> bool {
        self.findings.iter().any(is_error)
    }
}

pub(super) fn is_error(finding: &Finding) -> bool {
    finding.severity != Severity::Warning
}

pub(crate) fn run(project: &Project, tell: Tell) -> Result<Report, Broken> {
    let plan = Plan::load(&project.root)?;
    check(
        &Repository::open(project)?,
        &plan,
        &settings(project)?,
        &|_| false,
        tell,
    )
}

/// `was_probed` spares a task's commands another run.
pub(super) fn check(
    repository: &Repository,
    plan: &Plan,
    settings: &Settings,
    was_probed: &dyn Fn(&Task) -> bool,
    tell: Tell,
) -> Result<Report, Broken> {
    let head = repository.head_or_empty()?;
    let merged = repository.merged_in(&head)?;
    let pending: Vec<&Task> = plan.tasks().filter(|task| !merged.has(task)).collect();
    let committed = repository.git().changed(None, &head)?.into_iter().collect();
    let mut report = Report {
        findings: structure(plan, &pending),
        tasks: plan.tasks.len(),
        pending: pending.len(),
        phases: plan.phases().len(),
        width: plan.width(),
        ..Report::default()
    };
    let subject = Subject {
        repository,
        plan,
        settings,
        pending,
        head,
        committed,
    };
    if !subject.pending.is_empty() {
        report.findings.extend(collapse::find(&subject)?);
    }
    let flawed: BTreeSet<_> = report
        .findings
        .iter()
        .filter(|finding| is_error(finding))
        .map(|finding| finding.path.clone())
        .collect();
    let unprobed = subject
        .pending
        .iter()
        .copied()
        .filter(|task| !was_probed(task) && !flawed.contains(&Some(task.file.clone())));
    probe::run(&subject, &unprobed.collect::<Vec<_>>(), &mut report, tell)?;
    report.findings.sort_by_key(|finding| finding.severity);

    let path = repository.project.path(DIAGRAM);
    let diagram = plan.diagram();
    if files::read_text(&path)?.as_ref() != Some(&diagram) {
        files::write_atomic(&path, diagram)?;
    }
    Ok(report)
}

/// The plan, and the repository that it is to run in.
struct Subject<'a> {
    repository: &'a Repository,
    plan: &'a Plan,
    settings: &'a Settings,
    pending: Vec<&'a Task>,
    head: String,
    /// The files that a task will find.
    committed: BTreeSet<String>,
}

impl Subject<'_> {
    /// The unmerged tasks that come before this one, and may yet make what its commands need.
    fn earlier<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = &'a Task> {
        self.plan
            .predecessors(task)
            .filter(|other| self.pending.iter().any(|pending| pending.id == other.id))
    }
}

/// The flaws that the task files show by themselves.
pub(super) fn structure(plan: &Plan, pending: &[&Task]) -> Vec<Finding> {
    let mut findings = plan.unreadable.clone();
    for cycle in plan.cycles() {
        let finding = Finding::new(
            "cycle",
            format!("these wait for each other: {}", cycle.join(" -> ")),
        );
        findings.push(Finding {
            path: plan.get(cycle[0]).map(|task| task.file.clone()),
            ..finding
        });
    }
    for task in pending {
        let mut flaw =
            |rule, message: String| findings.push(Finding::new(rule, message).in_file(&task.file));
        for id in &task.needs {
            match plan.get(id) {
                // The task may well be in a file that could not be read.
                None if !plan.unreadable.is_empty() => {}
                None => {
                    let others = plan
                        .tasks()
                        .map(|other| other.id.as_str())
                        .filter(|other| *other != task.id);
                    let nearest = text::nearest(id, others)
                        .map(|nearest| format!("; the nearest is `{nearest}`"));
                    flaw(
                        "unknown-need",
                        format!("there is no task `{id}`{}", nearest.unwrap_or_default()),
                    );
                }
                Some(need) if need.phase > task.phase => {
                    flaw(
                        "later-need",
                        format!(
                            "it is in phase {} but needs `{id}` of phase {}",
                            task.phase, need.phase
                        ),
                    );
                }
                Some(_) => {}
            }
        }
        findings.extend(collapse::in_task(task));
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::testing::plan;

    #[test]
    fn each_flaw_has_its_rule() {
        let sound = "id: a\nfiles: [a]\nverify: [x]";
        let with = |body: &str| format!("{sound}\n---\n1. It prints 3.\n{body}");
        for (task, rules) in [
            (with(""), vec![]),
            (
                with("OQ-1 (resolved): yes. See OQ-2.\n```\nQUESTION: an example\n```"),
                vec![],
            ),
            (format!("needs: [zz]\n{}", with("")), vec!["unknown-need"]),
            (format!("needs: [late]\n{}", with("")), vec!["later-need"]),
            (format!("needs: [a]\n{}", with("")), vec!["cycle"]),
            (
                "id: a\n---\nManage it well.".into(),
                vec!["undecidable", "no-boundary", "vague"],
            ),
            (with("2. It looks nice."), vec!["vague"]),
            (with("- **OQ-001**: which database?"), vec!["open-question"]),
            (with("질문: 어느 것?"), vec!["open-question"]),
            (with("The limit is TBD."), vec!["open-question"]),
            (with(&"word ".repeat(5000)), vec!["bloat"]),
            (
                with("").replace("[a]", "[a, .hookd/config.toml]"),
                vec!["self-judging"],
            ),
        ] {
            let plan = plan(&[&task, "id: late\nphase: 2"]);
            let found = structure(&plan, &[plan.get("a").unwrap()]);
            assert_eq!(
                found
                    .iter()
                    .map(|finding| finding.rule.as_str())
                    .collect::<Vec<_>>(),
                rules,
                "{task}"
            );
        }
    }
}
