//! What a `[hooks.ID]` table does: it adjusts the built-in hook of that id, or with a `run` puts a
//! user's hook in its place.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::hook::HOOKS;
use super::sections::hooks::COMMON_KEY_COUNT;
use super::{Hook, Response, Strength, When, layer, sections};
use crate::base::clock;
use crate::tool::definition::Definition;

/// Takes a key of the table, and what is wrong with it.
type Complain<'a> = &'a mut dyn FnMut(&str, String);

pub(super) fn apply(hooks: &mut Vec<Hook>, id: &str, table: &Value, complain: Complain) {
    let definition = definition_keys(table);
    if definition.contains_key("run") {
        match serde_json::from_value::<Definition>(Value::Object(definition)) {
            Ok(definition) => {
                hooks.retain(|hook| hook.id != id);
                hooks.push(Hook {
                    own: Some(Arc::new(definition)),
                    ..Hook::blank(id)
                });
            }
            Err(error) => complain("run", format!("`{id}` cannot be used: {error}")),
        }
    } else if let Some(key) = definition.keys().next() {
        complain(
            key,
            format!("`{key}` is for a hook of your own, which needs `run`"),
        );
    }
    // With no hook here its `run` was a mistake, and that has been reported.
    let Some(hook) = hooks.iter_mut().find(|hook| hook.id == id) else {
        return;
    };
    set_when(hook, table, complain);
    set_timeout(hook, table, complain);
    if let Some(description) = table["description"].as_str() {
        hook.description = description.to_owned();
    }
    if let Some(strength) = table["strength"].as_str().and_then(Strength::named) {
        hook.strength = strength;
    }
    if let Some(action) = table["action"].as_str().and_then(Response::named) {
        hook.action = action;
    }
    if let Some(files) = list(table, "files") {
        hook.files = files;
    }
    if let Some(exclude) = list(table, "exclude") {
        hook.exclude = exclude;
    }
    hook.allow = list(table, "allow").unwrap_or_default();
    for rule in &hook.allow {
        if let Some(message) = unknown_rule(hook, rule) {
            complain("allow", message);
        }
    }
    hook.branches = list(table, "branches").unwrap_or_default();
    hook.commands = list(table, "commands").unwrap_or_default();
    for key in ["branches", "commands"] {
        if table.get(key).is_some() && !hook.is_protect() {
            complain(key, format!("`{key}` belongs under `[hooks.protect]`"));
        }
    }
    // The table has been checked against the same keys, so this fails only where there is none.
    hook.canary = serde_json::from_value(table["canary"].clone()).ok();
}

/// Those keys of the table that say what a user's hook runs.
fn definition_keys(table: &Value) -> Map<String, Value> {
    let mut found = Map::new();
    for key in &sections::hooks::KEYS[COMMON_KEY_COUNT..] {
        if let Some(value) = table.get(key.name) {
            found.insert(key.name.to_owned(), value.clone());
        }
    }
    found
}

fn set_when(hook: &mut Hook, table: &Value, complain: Complain) {
    let Some(names) = table.get("when") else {
        return;
    };
    let when: Vec<When> = strings(names).filter_map(When::named).collect();
    let id = &hook.id;
    let has_report = hook.built_in.is_none() && hook.has_report();
    if when.is_empty() {
        let message = format!("`when` is empty: to switch `{id}` off, use `disable`");
        complain("when", message);
    } else if hook.built_in.is_some() && when.iter().any(|it| !hook.when.contains(it)) {
        let names: Vec<_> = hook.when.iter().map(|when| when.name()).collect();
        let names = names.join(", ");
        complain(
            "when",
            format!("the built-in hook `{id}` can run only at: {names}"),
        );
    } else if has_report
        && when
            .iter()
            .any(|it| !matches!(it, When::AfterEdit | When::Stop))
    {
        let message = format!("`{id}` has a `report`, so it can run only at: after-edit, stop");
        complain("when", message);
    } else {
        hook.when = when;
    }
}

fn set_timeout(hook: &mut Hook, table: &Value, complain: Complain) {
    let Some(timeout) = table["timeout"].as_str().and_then(clock::parse_duration) else {
        return;
    };
    let deadlines = hook.when.iter().map(|when| when.moment().deadline());
    match deadlines.max() {
        Some(most) if timeout > most => {
            let message = format!(
                "the timeout of `{}` does not fit in the host's: the most is \"{}\"",
                hook.id,
                clock::duration(most)
            );
            complain("timeout", message);
        }
        _ => hook.timeout = Some(timeout),
    }
}

/// The message for a rule id that a hook does not have. A linter's rules are its own, so any id
/// may be one.
fn unknown_rule(hook: &Hook, rule: &str) -> Option<String> {
    let rules = hook.built_in?.rules;
    if rules.is_empty() || rules.contains(&rule) {
        return None;
    }
    Some(
        match HOOKS.iter().find(|other| other.rules.contains(&rule)) {
            Some(owner) => format!("the rule `{rule}` belongs under `[hooks.{}]`", owner.id),
            None => layer::unknown("rule", rule, rules.iter().copied()),
        },
    )
}

fn list(table: &Value, key: &str) -> Option<Vec<String>> {
    Some(strings(table.get(key)?).map(str::to_owned).collect())
}

pub(super) fn strings(list: &Value) -> impl Iterator<Item = &str> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(Value::as_str)
}
