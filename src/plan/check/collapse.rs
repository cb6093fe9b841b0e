//! The five ways in which a loop collapses, as far as reading can show them:
//!
//! 1. `undecidable`: no machine can say when the goal is met, so it spins.
//! 2. `self-judging`: the worker is its own judge.
//! 3. `no-boundary`: only "tests pass" is asked, so the tests go.
//! 4. `open-question`: it is trusted to ask, and finishes a wrong answer.
//! 5. `bloat`, `stale`: its instructions are too long to follow, or no longer true.

use std::collections::BTreeSet;

use once_cell::sync::Lazy;
use regex::Regex;

use super::Subject;
use crate::base::text::{self, pattern};
use crate::base::{files, markdown, paths};
use crate::check::gate;
use crate::outcome::{Broken, Finding, Severity};
use crate::plan::task::Task;
use crate::plan::{DOCUMENTS, boundary, roles};
use crate::policy::{Policy, Trust};
use crate::project::kind;

const LONGEST_TASK: usize = 20_000;
/// Lines of instructions that every agent loads: the first earns a warning, and the second an
/// error.
const INSTRUCTION_LINES: (usize, usize) = (300, 1000);
const INSTRUCTIONS: [&str; 3] = ["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"];
const FEWEST_TASKS: usize = 3;

static OPENS: Lazy<Regex> = Lazy::new(|| {
    pattern(r"^[\s#>*|+\[\]\d.-]*(?:(?:OQ|CF)-\d+|(?:QUESTION|질문)\**\s*:|(?i:open question)\**:)")
});
static QUESTIONS_HEADING: Lazy<Regex> =
    Lazy::new(|| pattern(r"(?i)^#+[\s\d.]*(?:(?:open|unresolved) questions?|미결 질문)\s*$"));
static SETTLED: Lazy<Regex> =
    Lazy::new(|| pattern(r"(?i)\b(?:resolved|answered|none)\b|\[x\]|~~|해결됨|없음"));
static UNDECIDED: Lazy<Regex> = Lazy::new(|| pattern(r"\bTBD\b|\?\?\?|NEEDS CLARIFICATION"));
static ITEM: Lazy<Regex> = Lazy::new(|| pattern(r"^\s*(?:[-*+]|\d+[.)])\s+\S"));
static TASTE: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r"(?i)\b(?:nice(?:ly)?|beautiful|elegant|intuitive|user-friendly|properly|appropriate(?:ly)?|as needed|works well|looks good|robust)\b|적절히|예쁘게",
    )
});
static REQUIREMENT: Lazy<Regex> = Lazy::new(|| pattern(r"\bN?FR-\d+"));

fn warning(rule: &str, message: impl Into<String>) -> Finding {
    Finding::new(rule, message).with_severity(Severity::Warning)
}

pub(crate) fn in_task(task: &Task) -> Vec<Finding> {
    let mut found = Vec::new();
    if task.verify.is_empty() {
        found.push(Finding::new(
            "undecidable",
            "nothing decides this task: add a `verify` command that fails until it is done",
        ));
    }
    if task.files.patterns().is_empty() {
        found.push(Finding::new(
            "no-boundary",
            "list the `files` that it may change, or it could pass by changing its checks",
        ));
    } else if task
        .files
        .patterns()
        .iter()
        .any(|pattern| ["*", "**", "**/*"].contains(&pattern.as_str()))
    {
        found.push(warning(
            "no-boundary",
            "its `files` cover everything, so it runs alone and only `weakening` guards the tests",
        ));
    }
    for reserved in task
        .files
        .patterns()
        .iter()
        .filter(|pattern| boundary::is_reserved(pattern))
    {
        found.push(Finding::new(
            "self-judging",
            format!("no task may change `{reserved}`, since that decides what passes"),
        ));
    }
    let criteria: Vec<&str> = prose(&task.body)
        .map(|(_, line)| line)
        .filter(|line| ITEM.is_match(line))
        .collect();
    if criteria.is_empty() {
        found.push(warning(
            "vague",
            "it lists no acceptance criteria, so it is too vague for reviewers to judge",
        ));
    } else if let Some(word) = criteria.iter().find_map(|line| TASTE.find(line)) {
        found.push(warning(
            "vague",
            format!(
                "\"{}\" is too vague for a criterion: say what a reviewer would observe",
                word.as_str()
            ),
        ));
    }
    if task.body.chars().nth(LONGEST_TASK).is_some() {
        found.push(Finding::new(
            "bloat",
            format!(
                "it is over {LONGEST_TASK} characters: split it, or move the background to a \
                 document"
            ),
        ));
    }
    found.extend(open_questions(&task.body, task.body_line));
    found
        .into_iter()
        .map(|finding| finding.in_file(&task.file))
        .collect()
}

/// What shows only beside the documents, the config and the repository.
pub(crate) fn find(subject: &Subject) -> Result<Vec<Finding>, Broken> {
    let project = &subject.repository.project;
    let mut found = Vec::new();
    for task in &subject.pending {
        found.extend(
            judges(subject, task)
                .into_iter()
                .map(|finding| finding.in_file(&task.file)),
        );
    }
    if roles::reviewers(subject.settings).is_empty() {
        found.push(warning(
            "self-judging",
            "`[loop] reviewers` is 0, so nobody checks the acceptance criteria",
        ));
    }
    if gate::plan(project, &Policy::load(project, Trust::given()))?
        .steps
        .is_empty()
    {
        found.push(warning(
            "no-gate",
            "no gate was found, so only `verify` and the reviews decide; `[gate]` can name steps",
        ));
    }
    let mut uncommitted = Vec::new();
    for name in DOCUMENTS {
        let Some(document) = files::read_text(&project.path(name))? else {
            continue;
        };
        found.extend(
            open_questions(&document, 1)
                .into_iter()
                .map(|finding| finding.in_file(name)),
        );
        if name == DOCUMENTS[1] {
            found.extend(trace(subject, name, &document));
        }
        uncommitted.extend((!subject.committed.contains(name)).then_some(name));
    }
    if !uncommitted.is_empty() {
        found.push(warning(
            "uncommitted",
            format!(
                "agents see only what is committed, so commit {}",
                uncommitted.join(", ")
            ),
        ));
    }
    for name in INSTRUCTIONS {
        let lines = files::read_text(&project.path(name))?.map_or(0, |text| text.lines().count());
        if lines > INSTRUCTION_LINES.0 {
            let message = format!(
                "every agent loads its {lines} lines; `hookd rules lint` shows what could go"
            );
            let severity = if lines > INSTRUCTION_LINES.1 {
                Severity::Error
            } else {
                Severity::Warning
            };
            found.push(
                Finding::new("bloat", message)
                    .in_file(name)
                    .with_severity(severity),
            );
        }
    }
    if subject.plan.tasks.len() < FEWEST_TASKS {
        let tasks = text::count(subject.plan.tasks.len(), "task");
        found.push(warning(
            "too-small",
            format!(
                "a job of {tasks} is too small for a loop to pay: one agent and `hookd review` \
                 cost less"
            ),
        ));
    }
    Ok(found)
}

/// Whether what decides the task will be there, and is out of its reach.
fn judges(subject: &Subject, task: &Task) -> Vec<Finding> {
    let mut found = Vec::new();
    for script in task
        .scripts()
        .filter(|script| !subject.committed.contains(*script))
    {
        let is_made = task.files.allows(script)
            || subject
                .earlier(task)
                .any(|earlier| earlier.files.allows(script));
        // A program that is a path may be built or installed. Whether it starts is seen by starting
        // it.
        let is_input = !task
            .verify
            .iter()
            .any(|command| command[0].ends_with(script));
        if !is_made && is_input && subject.settings.setup.is_none() {
            let message = format!(
                "`verify` runs `{script}`, which is not committed and which no task makes, so it \
                 can never pass"
            );
            found.push(Finding::new("undecidable", message));
        }
    }
    for judge in task
        .judges()
        .filter(|judge| task.files.names(judge) && subject.committed.contains(*judge))
    {
        found.push(Finding::new(
            "self-judging",
            format!("it may rewrite `{judge}`, which decides it: take that out of `files`"),
        ));
    }
    let own_check = |word: &str| task.files.allows(word) && !subject.committed.contains(word);
    let tests = task
        .verify
        .iter()
        .flatten()
        .map(String::as_str)
        .filter(|word| kind::is_test_code(word));
    if subject.settings.reviewers == 0
        && let Some(own) = task.judges().chain(tests).find(|word| own_check(word))
    {
        let message = format!(
            "it writes `{}`, its own check, and has no reviewer: raise `[loop] reviewers`",
            paths::name(own)
        );
        found.push(Finding::new("self-judging", message));
    }
    found
}

/// Requirements that tasks cite and the document lacks, and the other way round.
fn trace(subject: &Subject, name: &str, document: &str) -> Vec<Finding> {
    let ids = |text: &str| {
        REQUIREMENT
            .find_iter(text)
            .map(|id| id.as_str().to_owned())
            .collect::<BTreeSet<_>>()
    };
    let required = ids(document);
    let mut found = Vec::new();
    for task in &subject.pending {
        for id in ids(&task.body).difference(&required) {
            found.push(
                Finding::new(
                    "stale",
                    format!("it cites {id}, which `{name}` does not have"),
                )
                .in_file(&task.file),
            );
        }
    }
    let cited: BTreeSet<_> = subject
        .plan
        .tasks()
        .flat_map(|task| ids(&task.body))
        .collect();
    let uncovered: Vec<_> = required.difference(&cited).collect();
    if !uncovered.is_empty() {
        found.push(
            warning(
                "uncovered",
                format!("no task cites {}", text::list(&uncovered, 8)),
            )
            .in_file(name),
        );
    }
    found
}

fn open_questions(text: &str, first_line: u32) -> Vec<Finding> {
    let mut listing = false;
    let mut found = Vec::new();
    for (index, line) in prose(text) {
        if line.starts_with('#') && !OPENS.is_match(line) {
            listing = QUESTIONS_HEADING.is_match(line);
        }
        let is_listed = listing && ITEM.is_match(line) && !line.starts_with([' ', '\t']);
        let outside_code = line.split('`').step_by(2);
        if (is_listed
            || OPENS.is_match(line)
            || outside_code
                .into_iter()
                .any(|part| UNDECIDED.is_match(part)))
            && !SETTLED.is_match(line)
        {
            let message = format!(
                "settle this, then remove it or mark it `(resolved)`: {}",
                text::cut(&text::one_line(line), 100)
            );
            found.push(Finding {
                line: Some(first_line + index),
                ..Finding::new("open-question", message)
            });
        }
    }
    found
}

/// The lines outside code fences, each with its index.
fn prose(text: &str) -> impl Iterator<Item = (u32, &str)> {
    markdown::prose(text).map(|line| (line.number as u32 - 1, line.text))
}
