//! Generates the config's JSON schema from the table that validates the config, and holds the
//! shipped file to it.

use hookd::testing::policy::{CONFIG, Key, Shape};
use hookd::testing::policy::{HOOKS, PROFILES};
use serde_json::{Map, Value, json};

use crate::common::{Sandbox, tools};

const SHIPPED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/install/hookd.schema.json");

fn generated() -> Value {
    let head = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "hookd's configuration",
        "definitions": {
            "hook": open_choice(HOOKS.iter().map(|hook| hook.id).collect()),
            "profile": open_choice(PROFILES.iter().map(|profile| profile.name).collect()),
        },
    });
    joined(head, &of(&Shape::Table(CONFIG)))
}

/// Editors offer the built-in names. A user's own may be defined in another file, so any other is
/// valid too.
fn open_choice(names: Vec<&str>) -> Value {
    json!({"anyOf": [{"enum": Value::from(names)}, {"type": "string"}]})
}

fn of(shape: &Shape) -> Value {
    match shape {
        Shape::Text | Shape::Glob => json!({"type": "string"}),
        Shape::Choice(words) => json!({"enum": words}),
        Shape::ChoiceOrTable(words, keys) => {
            json!({"anyOf": [of(&Shape::Choice(words)), of(&Shape::Table(keys))]})
        }
        Shape::Bool => json!({"type": "boolean"}),
        Shape::Integer(low, high) => json!({"type": "integer", "minimum": low, "maximum": high}),
        Shape::Number => json!({"type": "number", "minimum": 0}),
        Shape::Duration => json!({"type": "string", "pattern": "[0-9] *[A-Za-z]|[0-9]:[0-9]"}),
        Shape::Command => {
            json!({"type": ["string", "array"], "minLength": 1, "minItems": 1, "items": {"type": "string"}})
        }
        Shape::HookId => json!({"allOf": [{"$ref": "#/definitions/hook"}]}),
        Shape::ProfileName => json!({"allOf": [{"$ref": "#/definitions/profile"}]}),
        Shape::List(item) => json!({"anyOf": [{"type": "array", "items": of(item)}, of(item)]}),
        Shape::Map(item) | Shape::Named(item) => {
            json!({"type": "object", "additionalProperties": of(item)})
        }
        Shape::Table(keys) => {
            let described = |key: &Key| {
                (
                    key.name.into(),
                    joined(json!({"description": key.about}), &of(&key.shape)),
                )
            };
            let properties: Map<_, _> = keys.iter().map(described).collect();
            let mut table =
                json!({"type": "object", "additionalProperties": false, "properties": properties});
            if keys.iter().any(|key| key.required) {
                table["required"] = keys
                    .iter()
                    .filter(|key| key.required)
                    .map(|key| key.name)
                    .collect();
            }
            table
        }
    }
}

fn joined(mut first: Value, second: &Value) -> Value {
    first
        .as_object_mut()
        .unwrap()
        .extend(second.as_object().unwrap().clone());
    first
}

#[test]
fn the_shipped_schema_is_the_generated_one() {
    let fresh = concat!(env!("CARGO_TARGET_TMPDIR"), "/hookd.schema.json");
    let schema = generated();
    fs_err::write(fresh, format!("{schema:#}\n")).unwrap();
    let shipped: Value = serde_json::from_slice(&fs_err::read(SHIPPED).unwrap()).unwrap();
    assert!(
        shipped == schema,
        "the config's keys have changed: run `cp {fresh} {SHIPPED}`"
    );
}

#[test]
fn a_real_validator_and_hookd_agree_on_what_is_a_mistake() {
    const VALIDATE: &str = "import json, sys, jsonschema
schema, configs = json.load(sys.stdin)
jsonschema.Draft7Validator.check_schema(schema)
print(json.dumps([jsonschema.Draft7Validator(schema).is_valid(config) for config in configs]))";
    let cases = [
        (
            "profile = 'release'\nenable = 'format'\n[profiles.release]\nstrength = 'strict'",
            true,
        ),
        (
            "[hooks.eslint]\ntimeout = '1m 30s'\nexclude = ['vendor/**']",
            true,
        ),
        (
            "[hooks.mine]\nwhen = 'after-edit'\nrun = ['a', '{file}']\ncanary = {file = 'a', bad \
             = 'b', good = ''}",
            true,
        ),
        (
            "[gate]\nsteps = [{name = 'test', run = 'npm test', env = {A = '1'}}]",
            true,
        ),
        ("profil = 'strict'", false),
        ("disable = [1]", false),
        ("[hooks.eslint]\nstrength = 'max'", false),
        ("[hooks.eslint]\ntimeout = '20'", false),
        ("[hooks.mine]\nrun = []", false),
        ("[gate]\nsteps = [{name = 'test'}]", false),
    ];
    let sandbox = Sandbox::new();
    let configs = cases.map(|(config, _)| toml::from_str::<Value>(config).unwrap());
    let input = json!([generated(), configs]).to_string();
    let verdicts = sandbox
        .run(
            tools::set("packaging").join("bin/python"),
            &["-c", VALIDATE],
            input,
        )
        .exits(0)
        .json();
    for (at, (config, is_sound)) in cases.into_iter().enumerate() {
        let checked = sandbox.configure(config).hookd(&["check", ".gitignore"]);
        assert_eq!(verdicts[at], is_sound, "{config}");
        assert_eq!(
            !checked.stderr.contains("config.toml:"),
            is_sound,
            "{config}\n{checked:?}"
        );
    }
}
