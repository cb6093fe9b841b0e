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
const ATTEMPTS: usize = 3;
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

/// Asks until the reply is sound, a few times at most. `usage` grows whether or not that ends well.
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
        let answer = text::cut_middle(&answer, 20_000);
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
    let built_in = builtin::all();
    let fault = |(id, rule): (&String, &OrderRule)| {
        let why = if id.is_empty()
            || !id
                .chars()
                .all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '-'))
        {
            "an id has only lower-case letters, digits and dashes".into()
        } else if built_in.iter().any(|rule| rule.id == *id) {
            "it is built in, so leave it out".into()
        } else {
            custom::compile(id, rule).err()?
        };
        Some(format!("`{id}`: {why}"))
    };
    let faults: Vec<String> = reply.rules.iter().filter_map(fault).collect();
    if !faults.is_empty() {
        return Err(faults.join("; "));
    }
    Ok(Draft {
        toml: to_toml(&reply.rules),
        checks: reply.rules.len(),
        unobservable: reply.unobservable,
    })
}

fn to_toml(rules: &BTreeMap<String, OrderRule>) -> String {
    let parent = |entries: Vec<(&str, Table)>| {
        let mut table: Table = entries
            .into_iter()
            .map(|(key, inner)| (key, Item::Table(inner)))
            .collect();
        table.set_implicit(true);
        table
    };
    let table = |rule: &OrderRule| {
        let OrderRule {
            description,
            when,
            first,
            since,
            then,
            never,
            keeps,
            breaks,
        } = rule;
        let mut table = Table::new();
        table["description"] = value(text::one_line(description));
        let lists = [
            ("when", when),
            ("first", first),
            ("since", since),
            ("then", then),
            ("never", never),
            ("keeps", keeps),
            ("breaks", breaks),
        ];
        for (key, phrases) in lists {
            match &phrases.0[..] {
                [] => {}
                [phrase] if !matches!(key, "keeps" | "breaks") => table[key] = value(phrase),
                phrases => table[key] = value(phrases.iter().collect::<Array>()),
            }
        }
        table
    };
    let rules = parent(
        rules
            .iter()
            .map(|(id, rule)| (id.as_str(), table(rule)))
            .collect(),
    );
    DocumentMut::from(parent(vec![("comply", parent(vec![("rules", rules)]))])).to_string()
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
