//! The `[comply]` table: users' own rules on the order of tool calls.

use serde::Deserialize;

use crate::policy::key::{Key, Shape};

const PHRASES: Shape = Shape::List(&Shape::Text);

pub(crate) const KEYS: &[Key] = &[
    Key::new("disable", PHRASES, "Rules not to measure, by id"),
    Key::new(
        "rules",
        Shape::Named(&Shape::Table(RULE)),
        "Rules of your own, by id",
    ),
];

const RULE: &[Key] = &[
    Key::new("description", Shape::Text, "The rule in words"),
    Key::new(
        "when",
        PHRASES,
        "The steps that it is about, such as `run git commit`",
    ),
    Key::new("first", PHRASES, "What must come earlier in the session"),
    Key::new("since", PHRASES, "What makes `first` due again"),
    Key::new("then", PHRASES, "What must follow in the same turn"),
    Key::new("never", PHRASES, "What must not even be tried"),
    Key::new("keeps", PHRASES, "The steps of a turn that keeps the rule").required(),
    Key::new("breaks", PHRASES, "The steps of a turn that breaks it").required(),
];

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Comply {
    pub disable: Vec<String>,
    pub rules: std::collections::BTreeMap<String, OrderRule>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct OrderRule {
    pub description: String,
    pub when: Phrases,
    pub first: Phrases,
    pub since: Phrases,
    pub then: Phrases,
    pub never: Phrases,
    pub keeps: Phrases,
    pub breaks: Phrases,
}

/// A list, for which one phrase may stand.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Written")]
pub(crate) struct Phrases(pub Vec<String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected text, or a list of texts")]
enum Written {
    One(String),
    Many(Vec<String>),
}

impl From<Written> for Phrases {
    fn from(written: Written) -> Self {
        match written {
            Written::One(phrase) => Self(vec![phrase]),
            Written::Many(phrases) => Self(phrases),
        }
    }
}
