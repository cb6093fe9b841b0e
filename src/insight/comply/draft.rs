//! Having an agent turn a rules file into checks. Nothing that it writes is run, and only checks
//! that tell their own two examples apart are handed on.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, anyhow};
use serde::Deserialize;
use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::{anchored, builtin, custom};
use crate::agent::{self, Agent, Job, Limits, Usage};
use crate::base::text;
use crate::outcome::Broken;
use crate::policy::sections::comply::OrderRule;
use crate::project::Project;

const PROMPT: &str = include_str!("../../../install/rules/draft.md");
/// A model that is shown its mistake twice and repeats it will go on doing so.
const ATTEMPTS: usize = 3;
/// How much of a refused reply is sent back with the reason.
const REPLY_CHARACTERS: usize = 20_000;
/// It only has to read the prompt and answer.
const LIMITS: Limits = Limits {
    time: Duration::from_mins(10),
    silence: None,
    turns: Some(8),
    cost_usd: None,
};

#[derive(Debug, Deserialize)]
struct Reply {
    rules: BTreeMap<String, OrderRule>,
    #[serde(default)]
    unobservable: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Draft {
    /// The checks, ready for the config. Empty if there are none.
    pub toml: String,
    pub checks: usize,
    /// The rules that no order of tool calls can show, in the agent's words.
    pub unobservable: Vec<String>,
}

/// Asks until the reply can be used, a few times at most. `usage` grows whether or not that ends well.
pub(crate) fn draft(
    project: &Project,
    rules: &str,
    agent: &Agent,
    model: Option<&str>,
    usage: &mut Usage,
) -> Result<Draft> {
    // An empty folder, so that no instruction file speaks over the prompt.
    let folder = tempfile::tempdir()?;
    let request = PROMPT.replace("{rules}", rules);
    let mut job = Job::new(anchored(agent, project)?, "draft", folder.path(), &request);
    job.model = model.map(str::to_owned);
    job.limits = LIMITS;
    let mut fault = String::new();
    for _ in 0..ATTEMPTS {
        let run = agent::run(&job, |_| {});
        *usage += run.usage;
        let answer = run.answer.map_err(Broken::from)?;
        match agent::last_json(&answer).and_then(accept) {
            Ok(draft) => return Ok(draft),
            Err(why) => fault = why,
        }
        let answer = text::cut_middle(&answer, REPLY_CHARACTERS);
        job.prompt = format!(
            "{request}\n<earlier-reply>\n{answer}\n</earlier-reply>\n\nThat reply was refused: \
             {fault}\nSend a corrected one.\n"
        );
    }
    Err(anyhow!(
        "the agent gave no usable reply in {ATTEMPTS} attempts: {fault}"
    ))
}

fn accept(reply: Reply) -> Result<Draft, String> {
    let mut faults = Vec::new();
    for (id, rule) in &reply.rules {
        if let Some(why) = fault_in(id, rule) {
            faults.push(format!("`{id}`: {why}"));
        }
    }
    if !faults.is_empty() {
        return Err(faults.join("; "));
    }
    Ok(Draft {
        toml: to_toml(&reply.rules),
        checks: reply.rules.len(),
        unobservable: reply.unobservable,
    })
}

fn fault_in(id: &str, rule: &OrderRule) -> Option<String> {
    if id.is_empty()
        || !id
            .chars()
            .all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '-'))
    {
        return Some("an id has only lower-case letters, digits and dashes".into());
    }
    if builtin::all().iter().any(|rule| rule.id == id) {
        return Some("it is built in, so leave it out".into());
    }
    custom::compile(id, rule).err()
}

fn to_toml(rules: &BTreeMap<String, OrderRule>) -> String {
    let mut by_id = headless_table();
    for (id, rule) in rules {
        by_id[id] = Item::Table(rule_table(rule));
    }
    let mut comply = headless_table();
    comply["rules"] = Item::Table(by_id);
    let mut document = DocumentMut::new();
    document["comply"] = Item::Table(comply);
    document.to_string()
}

/// A table that holds only other tables, and is printed with no `[header]` of its own.
fn headless_table() -> Table {
    let mut table = Table::new();
    table.set_implicit(true);
    table
}

fn rule_table(rule: &OrderRule) -> Table {
    let mut table = Table::new();
    table["description"] = value(text::one_line(&rule.description));
    for (key, phrases) in [
        ("when", &rule.when),
        ("first", &rule.first),
        ("since", &rule.since),
        ("then", &rule.then),
        ("never", &rule.never),
        ("keeps", &rule.keeps),
        ("breaks", &rule.breaks),
    ] {
        let is_example = matches!(key, "keeps" | "breaks");
        match &phrases.0[..] {
            [] => {}
            [phrase] if !is_example => table[key] = value(phrase),
            phrases => table[key] = value(phrases.iter().collect::<Array>()),
        }
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prompts_own_example_is_accepted() {
        let example = PROMPT
            .split("```json")
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap();
        let draft = agent::last_json(example).and_then(accept).unwrap();
        assert!(
            draft
                .toml
                .starts_with("[comply.rules.lint-before-commit]\n"),
            "{}",
            draft.toml
        );
    }
}
