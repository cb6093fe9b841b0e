//! The `[loop]` table.

use std::time::Duration;

use serde::{Deserialize, Deserializer};

use crate::base::clock;
use crate::policy::key::{Key, Shape};

/// The most tasks that run at once.
pub(crate) const MOST_JOBS: u8 = 32;

pub(crate) const KEYS: &[Key] = &[
    Key::new(
        "agent",
        Shape::Command,
        "`claude`, `codex`, or a command that reads its prompt on stdin",
    ),
    Key::new(
        "model",
        Shape::Text,
        "The model for `agent`. The client's own default unless given",
    ),
    Key::new(
        "reviewers",
        Shape::Integer(0, 8),
        "How many reviewers must pass the work. 2 unless given",
    ),
    Key::new(
        "review-with",
        Shape::List(&Shape::Command),
        "The agents that review, taken in turn. `agent` unless given",
    ),
    Key::new(
        "lenses",
        Shape::List(&Shape::Text),
        "What every review also looks for: a lens's name or its file",
    ),
    Key::new(
        "jobs",
        Shape::Integer(1, MOST_JOBS as i64),
        "How many tasks run at once. 3 unless given",
    ),
    Key::new(
        "setup",
        Shape::Command,
        "Prepares a fresh work tree, as `npm ci` does",
    ),
    Key::new(
        "serve",
        Shape::Command,
        "Starts the app for the reviewers, on the port in `PORT` or `{port}`",
    ),
    Key::new("ready", Shape::Command, "Exits 0 once the app is up"),
    Key::new(
        "commit-subject",
        Shape::Text,
        "The first line of each task's commit. `{id}: {title}` unless given",
    ),
    Key::new(
        "stall",
        Shape::Duration,
        "How long an agent or a command may print nothing. `20m` unless given",
    ),
    Key::new(
        "timeout",
        Shape::Duration,
        "How long one run of an agent or a command may take. `2h` unless given",
    ),
    Key::new(
        "max-time",
        Shape::Duration,
        "Stops `loop run` after this long. `8h` if no limit at all is given",
    ),
    Key::new(
        "max-cost",
        Shape::Number,
        "Stops `loop run` after this many US dollars, as Claude Code counts them",
    ),
    Key::new(
        "max-tokens",
        Shape::Integer(1, i64::MAX),
        "Stops `loop run` after this many tokens",
    ),
    Key::new(
        "notify",
        Shape::Command,
        "Runs for each alert, in place of the desktop notification",
    ),
    Key::new(
        "desktop",
        Shape::Bool,
        "Whether alerts appear on the desktop. `true` unless given",
    ),
];

#[derive(Clone, Debug, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct LoopSettings {
    pub agent: Vec<String>,
    pub model: Option<String>,
    pub reviewers: usize,
    pub review_with: Vec<Vec<String>>,
    pub lenses: Vec<String>,
    pub jobs: usize,
    pub setup: Option<Vec<String>>,
    pub serve: Option<Vec<String>>,
    pub ready: Option<Vec<String>>,
    pub commit_subject: String,
    #[serde(deserialize_with = "duration")]
    pub stall: Duration,
    #[serde(deserialize_with = "duration")]
    pub timeout: Duration,
    #[serde(deserialize_with = "duration")]
    pub max_time: Option<Duration>,
    pub max_cost: Option<f64>,
    pub max_tokens: Option<u64>,
    pub notify: Option<Vec<String>>,
    pub desktop: bool,
}

impl Default for LoopSettings {
    fn default() -> Self {
        Self {
            agent: vec!["claude".into()],
            model: None,
            reviewers: 2,
            review_with: Vec::new(),
            lenses: Vec::new(),
            jobs: 3,
            setup: None,
            serve: None,
            ready: None,
            commit_subject: "{id}: {title}".into(),
            stall: Duration::from_mins(20),
            timeout: Duration::from_hours(2),
            max_time: None,
            max_cost: None,
            max_tokens: None,
            notify: None,
            desktop: true,
        }
    }
}

fn duration<'de, D: Deserializer<'de>, T: From<Duration>>(deserializer: D) -> Result<T, D::Error> {
    let text = String::deserialize(deserializer)?;
    clock::parse_duration(&text)
        .map(T::from)
        .ok_or_else(|| serde::de::Error::custom(format!("`{text}` is not a duration")))
}
