//! Were the rules followed? Each rule is a check on the order of tool calls, so no model is needed
//! to judge.
//!
//! A rule that never applied is "not measured", which is neither kept nor broken.

mod builtin;
mod custom;
pub(crate) mod draft;
pub(crate) mod drill;
mod journal;
mod judge;
mod pattern;
mod step;
mod transcript;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;

use self::judge::Rule;
pub(crate) use self::judge::{Count, Skipped, Tally, Turn};
use crate::agent::{self, Agent};
use crate::base::text;
use crate::policy::sections::comply::Comply;
use crate::policy::{Policy, Trust};
use crate::project::Project;
use crate::project::environments::user_command;

/// The tally over all that is known of a project: Claude Code's transcripts, which reach back to
/// before hookd was installed, and the journal for every other session.
pub(crate) fn of_project(project: &Project) -> Result<Tally> {
    let (rules, mut tally) = begin(project);
    let mut reader = transcript::Reader {
        rules: &rules,
        root: &project.root,
        counted: Some(HashSet::new()),
    };
    let mut done = HashSet::new();
    for file in &transcript::of_project(project)? {
        match reader.file(file, &mut tally) {
            Ok(true) => drop(done.insert(transcript::session_name(file))),
            Ok(false) => {}
            Err(error) => tally.problems.push(error.to_string()),
        }
    }
    journal::read(project, &rules, &done, &mut tally)?;
    Ok(tally)
}

/// The tally over these transcripts, or folders of them, by the project's rules.
pub(crate) fn of_transcripts(project: &Project, paths: &[PathBuf]) -> Result<Tally> {
    let (rules, mut tally) = begin(project);
    let mut reader = transcript::Reader {
        rules: &rules,
        root: &project.root,
        counted: None,
    };
    for path in paths {
        let files = if path.is_dir() {
            transcript::files_in(path)?
        } else {
            vec![path.clone()]
        };
        let mut any = false;
        for file in files {
            any |= reader.file(&file, &mut tally)?;
        }
        if !any {
            tally.problems.push(format!(
                "`{}` holds no Claude Code conversation",
                path.display()
            ));
        }
    }
    Ok(tally)
}

/// The rules to measure, and an empty tally that names those which cannot be used.
fn begin(project: &Project) -> (Vec<Rule>, Tally) {
    // These rules run nothing, so they need no trust.
    let policy = Policy::load(project, Trust::given());
    let mistakes = || {
        policy
            .problems
            .iter()
            .filter(|problem| problem.key.is_empty() || problem.key.starts_with("comply"))
    };
    let mut problems: Vec<String> = mistakes().map(ToString::to_string).collect();
    let config: Comply = policy.section("comply").unwrap_or_else(|broken| {
        problems.push(broken.cause);
        Comply::default()
    });
    let mut rules = builtin::all();
    for (id, written) in &config.rules {
        rules.retain(|rule| rule.id != *id);
        // With a key lost it would be another rule than the one that was meant.
        if mistakes().any(|problem| problem.key.starts_with(&format!("comply.rules.{id}."))) {
            continue;
        }
        match custom::compile(id, written) {
            Ok(rule) => rules.push(rule),
            Err(why) => problems.push(format!("the rule `{id}` is not measured: {why}")),
        }
    }
    let ids: Vec<String> = rules
        .iter()
        .map(|rule| rule.id.clone())
        .chain(config.rules.into_keys())
        .collect();
    for id in config.disable.iter().map(|id| id.to_lowercase()) {
        rules.retain(|rule| rule.id != id);
        if let Some(nearest) =
            text::nearest(&id, ids.iter().map(String::as_str)).filter(|_| !ids.contains(&id))
        {
            problems.push(format!(
                "`comply.disable`: unknown rule `{id}` (did you mean `{nearest}`?)"
            ));
        }
    }
    let mut tally = Tally {
        problems,
        ..Tally::new(&rules)
    };
    for count in &mut tally.rules {
        count.hook_is_on = count
            .hook
            .and_then(|id| policy.hook(id))
            .is_some_and(|hook| hook.active);
    }
    (rules, tally)
}

/// The agent, with a command's program found from where the person stands, since it will start
/// somewhere else.
fn anchored(agent: &Agent, project: &Project) -> Result<Agent> {
    let Agent::Command(words) = agent else {
        return Ok(agent.clone());
    };
    let here = std::env::current_dir()?;
    let program = user_command(words, &here, &project.root)
        .map_err(agent::Failure::from)?
        .program()
        .to_owned();
    // A script that is given to an interpreter has to be found too.
    let anchor = |word: &String| {
        Some(here.join(word))
            .filter(|path| path.is_file())
            .unwrap_or_else(|| word.into())
    };
    let all = std::iter::once(program).chain(words[1..].iter().map(anchor));
    Ok(Agent::Command(
        all.map(|path| path.to_string_lossy().into_owned())
            .collect(),
    ))
}
