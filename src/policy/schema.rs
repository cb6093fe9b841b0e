//! Every key of the config, in one table. Validation and the JSON schema both read it.

use serde_json::{Map, Value};

use super::key::{Key, Shape};
use super::sections;

pub const CONFIG: &[Key] = &[
    Key::new(
        "profile",
        Shape::ProfileName,
        "`minimal`, `standard`, `strict`, or a profile of your own",
    ),
    ENABLE,
    DISABLE,
    Key::new(
        "profiles",
        Shape::Named(&Shape::Table(PROFILE)),
        "Profiles of your own, by name",
    ),
    Key::new(
        "hooks",
        Shape::Named(&Shape::Table(sections::hooks::KEYS)),
        "Changes to built-in hooks, and hooks of your own, by id",
    ),
    Key::new(
        "gate",
        Shape::Table(sections::gate::KEYS),
        "What must be green before the agent is done",
    ),
    Key::new(
        "undo",
        Shape::Table(sections::undo::KEYS),
        "How much is saved for `hookd undo`, and for how long",
    ),
    Key::new(
        "loop",
        Shape::Table(sections::loops::KEYS),
        "How plans are made, reviewed and run",
    ),
    Key::new(
        "comply",
        Shape::Table(sections::comply::KEYS),
        "Checks on the order of the agent's tool calls",
    ),
];

const ENABLE: Key = Key::new(
    "enable",
    Shape::List(&Shape::HookId),
    "Hooks to run whatever their strength",
);
const DISABLE: Key = Key::new("disable", Shape::List(&Shape::HookId), "Hooks never to run");

const PROFILE: &[Key] = &[
    Key::new("description", Shape::Text, "What the profile is for"),
    Key::new(
        "strength",
        Shape::Choice(&["minimal", "standard", "strict"]),
        "The strongest hooks that it runs",
    ),
    ENABLE,
    DISABLE,
];

/// Calls `found` with the words of each command in a checked config.
pub(super) fn visit_commands(config: &Map<String, Value>, found: &mut impl FnMut(&[Value])) {
    fn visit(shape: &Shape, value: &Value, found: &mut impl FnMut(&[Value])) {
        match (shape, value) {
            (Shape::Command, Value::Array(words)) => found(words),
            (Shape::List(item), Value::Array(items)) => {
                items.iter().for_each(|value| visit(item, value, found))
            }
            (Shape::Map(item) | Shape::Named(item), Value::Object(table)) => {
                table.values().for_each(|value| visit(item, value, found));
            }
            (Shape::Table(keys) | Shape::ChoiceOrTable(_, keys), Value::Object(table)) => {
                for key in *keys {
                    table
                        .get(key.name)
                        .into_iter()
                        .for_each(|value| visit(&key.shape, value, found));
                }
            }
            _ => {}
        }
    }
    visit(&Shape::Table(CONFIG), &Value::Object(config.clone()), found);
}
