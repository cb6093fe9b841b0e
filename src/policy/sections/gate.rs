//! The `[gate]` table.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::policy::key::{Key, Shape};

pub(crate) const KEYS: &[Key] = &[Key::new(
    "steps",
    Shape::List(&Shape::Table(STEP)),
    "The commands that must all succeed. Found from the project's manifests when absent",
)];

const STEP: &[Key] = &[
    Key::new("name", Shape::Text, "What messages call the step").required(),
    Key::new("run", Shape::Command, "Its command: exit 0 is green").required(),
    Key::new(
        "timeout",
        Shape::Duration,
        "How long one run may take. `10m` unless given",
    ),
    Key::new(
        "cwd",
        Shape::Text,
        "The folder that it runs in, from the project's root",
    ),
    Key::new(
        "env",
        Shape::Map(&Shape::Text),
        "Variables to add to its environment",
    ),
];

#[derive(Debug, Deserialize)]
pub(crate) struct Section {
    pub steps: Option<Vec<Step>>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Step {
    pub name: String,
    pub run: Vec<String>,
    pub timeout: Option<String>,
    #[serde(default)]
    pub cwd: String,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}
