//! From the layers' texts to a policy: tables merge by key, lists replace, and switches apply layer
//! by layer.

use serde_json::{Map, Value};

use super::hook::{HOOKS, PROFILES};
use super::layer::{self, Layer, Names, Problem};
use super::{Hook, Policy, Sources, Strength, Trust, define};
use crate::base::env;

const DEFAULT_PROFILE: &str = "standard";

pub(crate) fn policy(sources: Sources, trust: Trust) -> Policy {
    let mut problems = Vec::new();
    let mut names = Names {
        hooks: HOOKS.iter().map(|hook| hook.id.to_owned()).collect(),
        profiles: PROFILES
            .iter()
            .map(|profile| profile.name.to_owned())
            .collect(),
    };
    let mut layers = read_files(&sources, &mut names, &mut problems);
    layers.extend(read_variables(&sources, &names, &mut problems));

    let mut values = Map::new();
    for layer in &layers {
        merge(&mut values, &layer.values);
    }
    let profile = values
        .get("profile")
        .and_then(Value::as_str)
        .unwrap_or(DEFAULT_PROFILE)
        .to_owned();
    let own_profile = values
        .get("profiles")
        .and_then(|profiles| profiles.get(&profile)?.as_object());
    let built_in = PROFILES
        .iter()
        .find(|built_in| built_in.name == profile)
        .map(|built_in| built_in.strength);
    let strength = own_profile
        .and_then(|own| own.get("strength")?.as_str())
        .or(built_in);
    let strength = strength
        .and_then(Strength::named)
        .unwrap_or(Strength::Standard);

    let mut hooks: Vec<Hook> = HOOKS.iter().map(Hook::from).collect();
    for (id, keys) in values
        .get("hooks")
        .and_then(Value::as_object)
        .into_iter()
        .flatten()
    {
        let mut report = |key: &str, message| {
            problems.push(locate(&layers, format!("hooks.{id}.{key}"), message))
        };
        define::apply(&mut hooks, id, keys, &mut report);
    }
    for hook in &mut hooks {
        hook.active = hook.strength <= strength;
    }
    if let Some(own) = own_profile {
        switch(&mut hooks, own, &format!("the profile `{profile}`"));
    }
    for layer in &layers {
        switch(&mut hooks, &layer.values, &layer.source);
    }

    let profile_source = layers
        .iter()
        .rfind(|layer| layer.values.contains_key("profile"))
        .map(|layer| layer.source.clone());
    Policy {
        profile,
        profile_source,
        profiles: names.profiles,
        strength,
        hooks,
        problems,
        sources,
        trust,
        values,
    }
}

/// All files are parsed before any is checked, since one may name a hook or a profile that another
/// defines.
fn read_files(sources: &Sources, names: &mut Names, problems: &mut Vec<Problem>) -> Vec<Layer> {
    let mut parsed = Vec::new();
    for source in &sources.files {
        match &source.text {
            Ok(text) if text.is_empty() => {}
            Ok(text) => match layer::parse(&source.name, text) {
                Ok(table) => parsed.push((&source.name, text, table)),
                Err(problem) => problems.push(problem),
            },
            Err(error) => problems.push(unplaced(
                &source.name,
                "",
                format!("the file is ignored: {error}"),
            )),
        }
    }
    for (_, _, table) in &parsed {
        names.learn(table);
    }
    parsed
        .iter()
        .map(|(name, text, table)| layer::check(name, text, table, names, problems))
        .collect()
}

fn read_variables(sources: &Sources, names: &Names, problems: &mut Vec<Problem>) -> Vec<Layer> {
    let mut known = |variable: &str, kind: &str, word: &str, names: &[String]| {
        let found = layer::known(kind, word, names.iter().map(String::as_str));
        found
            .map(Value::from)
            .map_err(|message| problems.push(unplaced(variable, kind, message)))
            .ok()
    };
    let layer = |variable: &str, key: &str, value: Value| Layer {
        source: variable.into(),
        values: Map::from_iter([(key.to_owned(), value)]),
        lines: Vec::new(),
    };
    let profile = sources
        .profile_variable
        .as_ref()
        .and_then(|name| known(env::HOOKD_PROFILE, "profile", name, &names.profiles));
    let disable = sources.disable_variable.as_ref().map(|ids| {
        let ids = ids.split(',').filter(|id| !id.trim().is_empty());
        ids.filter_map(|id| known(env::HOOKD_DISABLE, "hook", id, &names.hooks))
            .collect()
    });
    let profile = profile.map(|name| layer(env::HOOKD_PROFILE, "profile", name));
    profile
        .into_iter()
        .chain(disable.map(|ids| layer(env::HOOKD_DISABLE, "disable", ids)))
        .collect()
}

fn merge(into: &mut Map<String, Value>, layer: &Map<String, Value>) {
    for (key, value) in layer {
        match (into.get_mut(key), value) {
            (Some(Value::Object(old)), Value::Object(new)) => merge(old, new),
            _ => drop(into.insert(key.clone(), value.clone())),
        }
    }
}

fn switch(hooks: &mut [Hook], table: &Map<String, Value>, source: &str) {
    for (key, active) in [("enable", true), ("disable", false)] {
        for id in table.get(key).into_iter().flat_map(define::strings) {
            if let Some(hook) = hooks.iter_mut().find(|hook| hook.id == id) {
                hook.active = active;
                hook.switched_by = Some(source.to_owned());
            }
        }
    }
}

fn unplaced(source: &str, key: &str, message: String) -> Problem {
    Problem {
        source: source.into(),
        line: None,
        key: key.into(),
        message,
    }
}

/// A problem that shows only in the merged config, placed in the last layer that set its key.
fn locate(layers: &[Layer], key: String, message: String) -> Problem {
    let mut places = layers
        .iter()
        .rev()
        .flat_map(|layer| layer.lines.iter().map(move |place| (layer, place)));
    match places.find(|(_, place)| place.0 == key) {
        Some((layer, &(_, line))) => Problem {
            source: layer.source.clone(),
            line: Some(line),
            key,
            message,
        },
        None => unplaced("the config", &key, message),
    }
}
