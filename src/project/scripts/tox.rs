//! The environments of tox, from its INI and its TOML form.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use serde_json::Value;

use super::shell_text::{ARGUMENTS, LONGEST_LINE, UNKNOWN_VALUE, quote, without_prefixes};
use super::{NamedScript, ScriptFile};
use crate::project::document::{self, entries, items, strings};
use crate::project::programs::TaskRunner;
use crate::shell::expand_braces;

/// The name of the script for the environments that have no settings of their own.
pub(super) const ANY_NAME: &str = "*";
/// The largest real matrices have some hundreds.
const MOST_ENVIRONMENTS: usize = 2000;
const COMMAND_KEYS: [&str; 3] = ["commands_pre", "commands", "commands_post"];

pub(super) fn ini(text: &str) -> Result<ScriptFile> {
    let config = document::ini(text);
    let list = config["tox"].get("env_list");
    let defaults = listed_names(list.unwrap_or(&config["tox"]["envlist"]));
    let base = &config["testenv"];

    let mut environments: Vec<(String, &Value)> = Vec::new();
    for (section, settings) in entries(&config) {
        if let Some(names) = section.strip_prefix("testenv:") {
            let names = expand_braces(&names.replace(' ', "")).into_iter();
            environments.extend(names.map(|name| (name, settings)));
        }
    }
    // An environment may be no more than a condition on some line of the base.
    let conditions = command_lines(base, base).into_iter();
    let conditions: Vec<String> = conditions
        .filter_map(|line| Some(condition(&line)?.0.to_owned()))
        .collect();
    let factors = conditions
        .iter()
        .flat_map(|it| it.split(|c| !is_in_factor(c)));
    let mut others: BTreeSet<&str> = factors.filter(|it| !it.is_empty()).collect();
    others.extend(defaults.iter().map(String::as_str).chain([ANY_NAME]));
    for (name, _) in &environments {
        others.remove(name.as_str());
    }
    environments.extend(others.into_iter().map(|name| (name.to_owned(), base)));
    if environments.len() > MOST_ENVIRONMENTS {
        bail!("it has over {MOST_ENVIRONMENTS} environments");
    }

    let mut scripts = Vec::new();
    for (name, settings) in environments {
        let text = ini_commands(&config, &name, settings);
        if !text.is_empty() {
            scripts.push(environment(&name, text, &defaults));
        }
    }
    Ok(ScriptFile::closed(scripts))
}

fn environment(name: &str, text: String, defaults: &[String]) -> NamedScript {
    let is_listed = defaults.iter().any(|default| default == name);
    NamedScript {
        is_default: is_listed || (defaults.is_empty() && name == ANY_NAME),
        ..NamedScript::new(TaskRunner::Tox, name, text)
    }
}

/// `py3{11,12}, lint`
fn listed_names(list: &Value) -> Vec<String> {
    let mut is_in_braces = false;
    let pieces = list.as_str().unwrap_or("").split(|c| {
        is_in_braces = (is_in_braces || c == '{') && c != '}';
        !is_in_braces && (c == ',' || c == '\n')
    });
    let pieces = pieces.map(|piece| piece.replace(' ', ""));
    let names = pieces.flat_map(|piece| expand_braces(&piece));
    let names = names.filter(|name| !name.is_empty());
    names.take(MOST_ENVIRONMENTS + 1).collect()
}

fn command_lines(settings: &Value, base: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for key in COMMAND_KEYS {
        let commands = settings.get(key).unwrap_or(&base[key]).as_str();
        let commands = commands.unwrap_or("").replace("\\\n", " ");
        let own = commands.lines().filter(|line| !line.is_empty());
        lines.extend(own.map(str::to_owned));
    }
    lines
}

fn ini_commands(config: &Value, name: &str, settings: &Value) -> String {
    let mut lines = Vec::new();
    for line in command_lines(settings, &config["testenv"]) {
        let line = match condition(&line) {
            Some((factors, command)) if holds(factors, name) => command,
            Some(_) => continue,
            None => &line,
        };
        let line = substitute(&with_references(line, config));
        lines.extend(line.lines().map(without_prefixes));
    }
    lines.join("\n")
}

fn is_in_factor(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '.'
}

/// `lint,py3{11,12}-!cov: command`
fn condition(line: &str) -> Option<(&str, &str)> {
    let (factors, command) = line.split_once(": ")?;
    let is_condition = factors
        .chars()
        .all(|c| is_in_factor(c) || "-!,{}".contains(c));
    is_condition.then_some((factors, command))
}

fn holds(condition: &str, environment: &str) -> bool {
    let own: Vec<&str> = environment.split('-').collect();
    listed_names(&condition.into()).iter().any(|alternative| {
        alternative
            .split('-')
            .all(|factor| match factor.strip_prefix('!') {
                Some(unwanted) => !own.contains(&unwanted),
                None => own.contains(&factor),
            })
    })
}

/// Fills in each `{[section]key}`, one level deep.
fn with_references(line: &str, config: &Value) -> String {
    let mut filled = String::new();
    let mut rest = line;
    while let Some((before, reference)) = rest.split_once("{[")
        && let Some((reference, after)) = reference.split_once('}')
        && filled.len() < LONGEST_LINE
    {
        let (section, key) = reference.split_once(']').unwrap_or_default();
        filled.extend([
            before,
            config[section][key].as_str().unwrap_or(UNKNOWN_VALUE),
        ]);
        rest = after;
    }
    filled.replace("\\\n", " ") + rest
}

/// Rewrites tox's `{…}` as the shell's.
fn substitute(line: &str) -> String {
    let mut text = String::new();
    let mut rest = line;
    while let Some((before, inside)) = rest.split_once('{') {
        text.push_str(before);
        // Its default may hold further substitutions, and its closing brace stays.
        if let Some(default) = inside.strip_prefix("posargs:") {
            text.push_str("${@:-");
            rest = default;
            continue;
        }
        let (name, after) = inside.split_once('}').unwrap_or((inside, ""));
        text.push_str(match name {
            "posargs" => ARGUMENTS,
            "envpython" | "env_python" => "python",
            "toxinidir" | "tox_root" => ".",
            "/" => "/",
            _ => UNKNOWN_VALUE,
        });
        rest = after;
    }
    text + rest
}

pub(super) fn toml(text: &str) -> Result<ScriptFile> {
    Ok(ScriptFile::closed(from_table(&document::toml(text)?)))
}

/// `[tool.tox]`, which may hold the INI form as one string.
pub(super) fn in_pyproject(table: &Value) -> Result<Vec<NamedScript>> {
    match table["legacy_tox_ini"].as_str() {
        Some(text) => Ok(ini(text)?.scripts),
        None => Ok(from_table(table)),
    }
}

fn from_table(config: &Value) -> Vec<NamedScript> {
    let listed = strings(&config["env_list"]).take(MOST_ENVIRONMENTS);
    let defaults: Vec<String> = listed.map(str::to_owned).collect();
    let base = &config["env_run_base"];
    let mut names: BTreeSet<&str> = entries(&config["env"]).map(|(name, _)| name).collect();
    names.extend(defaults.iter().map(String::as_str).chain([ANY_NAME]));

    let mut scripts = Vec::new();
    for name in names.into_iter().take(MOST_ENVIRONMENTS) {
        let mut lines = Vec::new();
        for key in COMMAND_KEYS {
            let commands = config["env"][name].get(key).unwrap_or(&base[key]);
            for words in items(commands) {
                let words: Vec<String> = items(words).iter().map(table_word).collect();
                lines.push(words.join(" "));
            }
        }
        if !lines.is_empty() {
            scripts.push(environment(name, lines.join("\n"), &defaults));
        }
    }
    scripts
}

fn table_word(word: &Value) -> String {
    match word.as_str() {
        Some(word) if word.contains('{') => substitute(word),
        Some(word) => quote(word),
        None if word["replace"] == "posargs" => {
            let default: Vec<String> = strings(&word["default"]).map(substitute).collect();
            format!("${{@:-{}}}", default.join(" "))
        }
        None => UNKNOWN_VALUE.to_owned(),
    }
}
