//! The flaws that the task files show by themselves.

use once_cell::sync::Lazy;
use regex::Regex;

use super::open_questions::{self, LIST_ITEM};
use super::report::warning;
use crate::base::markdown;
use crate::base::text::{self, pattern};
use crate::outcome::Finding;
use crate::plan::task::Task;
use crate::plan::{Plan, boundary};

/// In characters. A longer task is more than an agent keeps to.
const LONGEST_TASK: usize = 20_000;
const EVERYTHING: [&str; 3] = ["*", "**", "**/*"];
const MATTERS_OF_TASTE: &str = "(?i)\\b(?:nice(?:ly)?|beautiful|elegant|intuitive|user-friendly|\
                                properly|appropriate(?:ly)?|as needed|works well|looks good|\
                                robust)\\b|적절히|예쁘게";

static TASTE: Lazy<Regex> = Lazy::new(|| pattern(MATTERS_OF_TASTE));

pub(crate) fn flaws(plan: &Plan, pending: &[&Task]) -> Vec<Finding> {
    let mut findings = plan.unreadable.clone();
    for cycle in plan.cycles() {
        let message = format!("these wait for each other: {}", cycle.join(" -> "));
        findings.push(Finding {
            path: plan.get(cycle[0]).map(|task| task.file.clone()),
            ..Finding::new("cycle", message)
        });
    }
    for task in pending {
        let mut found = in_needs(plan, task);
        found.extend(in_checks(task));
        found.extend(in_body(task));
        findings.extend(found.into_iter().map(|finding| finding.in_file(&task.file)));
    }
    findings
}

fn in_needs(plan: &Plan, task: &Task) -> Vec<Finding> {
    let mut found = Vec::new();
    for id in &task.needs {
        match plan.get(id) {
            // The task may well be in a file that could not be read.
            None if !plan.unreadable.is_empty() => {}
            None => {
                let ids = plan.tasks().map(|other| other.id.as_str());
                let message = match text::nearest(id, ids.filter(|other| *other != task.id)) {
                    Some(nearest) => format!("there is no task `{id}`; the nearest is `{nearest}`"),
                    None => format!("there is no task `{id}`"),
                };
                found.push(Finding::new("unknown-need", message));
            }
            Some(need) if need.phase > task.phase => {
                let message = format!(
                    "it is in phase {} but needs `{id}` of phase {}",
                    task.phase, need.phase
                );
                found.push(Finding::new("later-need", message));
            }
            Some(_) => {}
        }
    }
    found
}

/// Whether something decides the task, and is out of its reach.
fn in_checks(task: &Task) -> Vec<Finding> {
    let mut found = Vec::new();
    if task.verify.is_empty() {
        let message =
            "nothing decides this task: add a `verify` command that fails until it is done";
        found.push(Finding::new("undecidable", message));
    }
    let patterns = task.files.patterns();
    if patterns.is_empty() {
        let message =
            "list the `files` that it may change, or it could pass by changing its checks";
        found.push(Finding::new("no-boundary", message));
    } else if patterns
        .iter()
        .any(|pattern| EVERYTHING.contains(&pattern.as_str()))
    {
        let message =
            "its `files` cover everything, so it runs alone and only `weakening` guards the tests";
        found.push(warning("no-boundary", message));
    }
    for pattern in patterns {
        if boundary::is_reserved(pattern) {
            let message = format!("no task may change `{pattern}`, since that decides what passes");
            found.push(Finding::new("self-judging", message));
        }
    }
    found
}

fn in_body(task: &Task) -> Vec<Finding> {
    let mut found = Vec::new();
    let criteria: Vec<&str> = markdown::prose(&task.body)
        .map(|line| line.text)
        .filter(|line| LIST_ITEM.is_match(line))
        .collect();
    if criteria.is_empty() {
        let message = "it lists no acceptance criteria, so it is too vague for reviewers to judge";
        found.push(warning("vague", message));
    } else if let Some(word) = criteria.iter().find_map(|line| TASTE.find(line)) {
        let word = word.as_str();
        let message =
            format!("\"{word}\" is too vague for a criterion: say what a reviewer would observe");
        found.push(warning("vague", message));
    }
    if task.body.chars().count() > LONGEST_TASK {
        let message = format!(
            "it is over {LONGEST_TASK} characters: split it, or move the background to a document"
        );
        found.push(Finding::new("bloat", message));
    }
    found.extend(open_questions::find(&task.body, task.body_line));
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::testing::plan;

    fn task(front: &str, body: &str) -> String {
        format!("{front}id: a\nfiles: [a]\nverify: [x]\n---\n1. It prints 3.\n{body}")
    }

    #[test]
    fn each_flaw_has_its_rule() {
        let reserved = task("", "").replace("[a]", "[a, .hookd/config.toml]");
        let bare = "id: a\n---\nManage it well.".to_owned();
        for (task, rules) in [
            (task("", ""), vec![]),
            (task("needs: [zz]\n", ""), vec!["unknown-need"]),
            (task("needs: [late]\n", ""), vec!["later-need"]),
            (task("needs: [a]\n", ""), vec!["cycle"]),
            (bare, vec!["undecidable", "no-boundary", "vague"]),
            (task("", "2. It looks nice."), vec!["vague"]),
            (task("", "The limit is TBD."), vec!["open-question"]),
            (task("", &"word ".repeat(5000)), vec!["bloat"]),
            (reserved, vec!["self-judging"]),
        ] {
            let plan = plan(&[&task, "id: late\nphase: 2"]);
            let found = flaws(&plan, &[plan.get("a").unwrap()]);
            let found: Vec<_> = found.iter().map(|finding| finding.rule.as_str()).collect();
            assert_eq!(found, rules, "{task}");
        }
    }
}
