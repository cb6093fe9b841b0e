//! The flaws that show only beside the documents, the config and the repository.

use std::collections::BTreeSet;

use once_cell::sync::Lazy;
use regex::Regex;

use super::open_questions;
use super::report::{PlanInPlace, warning};
use crate::base::text::{self, pattern};
use crate::base::{files, paths};
use crate::check::gate;
use crate::outcome::{Broken, Finding};
use crate::plan::task::Task;
use crate::plan::{DOCUMENTS, REQUIREMENTS};
use crate::policy::{Policy, Trust};
use crate::project::{Project, kind};

/// The instructions that every agent loads.
const INSTRUCTIONS: [&str; 3] = ["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"];
/// Longer instructions earn a warning, since agents begin to miss parts of them.
const LONG_INSTRUCTION_LINES: usize = 300;
const MOST_INSTRUCTION_LINES: usize = 1000;
/// Below this the planning and the reviews cost more than they save.
const FEWEST_TASKS: usize = 3;
const REQUIREMENTS_LISTED: usize = 8;

static REQUIREMENT: Lazy<Regex> = Lazy::new(|| pattern(r"\bN?FR-\d+"));

pub(super) fn flaws(subject: &PlanInPlace) -> Result<Vec<Finding>, Broken> {
    let project = &subject.pool.repository.project;
    let mut found = Vec::new();
    for task in &subject.pending {
        let mut in_task = missing_scripts(subject, task);
        in_task.extend(self_judging(subject, task));
        found.extend(
            in_task
                .into_iter()
                .map(|finding| finding.in_file(&task.file)),
        );
    }
    if subject.pool.settings.reviewers == 0 {
        let message = "`[loop] reviewers` is 0, so nobody checks the acceptance criteria";
        found.push(warning("self-judging", message));
    }
    let policy = Policy::load(project, Trust::given());
    if gate::plan(project, &policy)?.steps.is_empty() {
        let message =
            "no gate was found, so only `verify` and the reviews decide; `[gate]` can name steps";
        found.push(warning("no-gate", message));
    }
    found.extend(in_documents(subject)?);
    found.extend(in_instructions(project)?);
    if subject.plan.tasks.len() < FEWEST_TASKS {
        let tasks = text::count(subject.plan.tasks.len(), "task");
        let message = format!(
            "a job of {tasks} is too small for a loop to pay: one agent and `hookd review` cost \
             less"
        );
        found.push(warning("too-small", message));
    }
    Ok(found)
}

fn missing_scripts(subject: &PlanInPlace, task: &Task) -> Vec<Finding> {
    let mut found = Vec::new();
    if subject.pool.settings.setup.is_some() {
        // It may make any of them.
        return found;
    }
    for script in task.scripts() {
        let will_exist = subject.committed.contains(script)
            || task.files.allows(script)
            || subject
                .earlier(task)
                .any(|earlier| earlier.files.allows(script));
        // A program that is a path may be built or installed. Whether it starts is seen by starting
        // it.
        let is_program = task
            .verify
            .iter()
            .any(|command| command[0].ends_with(script));
        if !will_exist && !is_program {
            let message = format!(
                "`verify` runs `{script}`, which is not committed and which no task makes, so it \
                 can never pass"
            );
            found.push(Finding::new("undecidable", message));
        }
    }
    found
}

fn self_judging(subject: &PlanInPlace, task: &Task) -> Vec<Finding> {
    let mut found = Vec::new();
    for script in task.deciding_scripts() {
        if task.files.names(script) && subject.committed.contains(script) {
            let message =
                format!("it may rewrite `{script}`, which decides it: take that out of `files`");
            found.push(Finding::new("self-judging", message));
        }
    }
    let words = task.verify.iter().flatten().map(String::as_str);
    let mut checks = task
        .deciding_scripts()
        .chain(words.filter(|word| kind::is_test_code(word)));
    if subject.pool.settings.reviewers == 0
        && let Some(own) =
            checks.find(|check| task.files.allows(check) && !subject.committed.contains(*check))
    {
        let message = format!(
            "it writes `{}`, its own check, and has no reviewer: raise `[loop] reviewers`",
            paths::name(own)
        );
        found.push(Finding::new("self-judging", message));
    }
    found
}

fn in_documents(subject: &PlanInPlace) -> Result<Vec<Finding>, Broken> {
    let mut found = Vec::new();
    let mut uncommitted = Vec::new();
    for name in DOCUMENTS {
        let Some(document) = files::read_text(&subject.pool.repository.project.path(name))? else {
            continue;
        };
        for question in open_questions::find(&document, 1) {
            found.push(question.in_file(name));
        }
        if name == REQUIREMENTS {
            found.extend(untraced_requirements(subject, &document));
        }
        if !subject.committed.contains(name) {
            uncommitted.push(name);
        }
    }
    if !uncommitted.is_empty() {
        let names = uncommitted.join(", ");
        let message = format!("agents see only what is committed, so commit {names}");
        found.push(warning("uncommitted", message));
    }
    Ok(found)
}

fn in_instructions(project: &Project) -> Result<Vec<Finding>, Broken> {
    let mut found = Vec::new();
    for name in INSTRUCTIONS {
        let lines = files::read_text(&project.path(name))?.map_or(0, |text| text.lines().count());
        let message =
            format!("every agent loads its {lines} lines; `hookd rules lint` shows what could go");
        if lines > MOST_INSTRUCTION_LINES {
            found.push(Finding::new("bloat", message).in_file(name));
        } else if lines > LONG_INSTRUCTION_LINES {
            found.push(warning("bloat", message).in_file(name));
        }
    }
    Ok(found)
}

/// Requirements that tasks cite and the document lacks, and the other way round.
fn untraced_requirements(subject: &PlanInPlace, document: &str) -> Vec<Finding> {
    let required = requirement_ids(document);
    let mut found = Vec::new();
    for task in &subject.pending {
        for id in requirement_ids(&task.body).difference(&required) {
            let message = format!("it cites {id}, which `{REQUIREMENTS}` does not have");
            found.push(Finding::new("stale", message).in_file(&task.file));
        }
    }
    let cited = subject
        .plan
        .tasks()
        .flat_map(|task| requirement_ids(&task.body))
        .collect();
    let uncovered: Vec<_> = required.difference(&cited).collect();
    if !uncovered.is_empty() {
        let message = format!(
            "no task cites {}",
            text::list(&uncovered, REQUIREMENTS_LISTED)
        );
        found.push(warning("uncovered", message).in_file(REQUIREMENTS));
    }
    found
}

fn requirement_ids(text: &str) -> BTreeSet<&str> {
    REQUIREMENT.find_iter(text).map(|id| id.as_str()).collect()
}
