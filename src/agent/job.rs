//! What to run, with which rights and within which limits.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::de::{Deserialize, Deserializer, Error};

use crate::policy::words;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Agent {
    #[default]
    Claude,
    Codex,
    /// A program and its arguments.
    Command(Vec<String>),
}

/// Which tools a client gets. A command is not confined, and a shell can always write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    /// Look at files.
    #[default]
    Read,
    /// Also use a shell and reach a running app, but no edit tool.
    Operate,
    /// Edit files and use a shell.
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    pub time: Duration,
    /// How long it may print nothing. A client is silent for as long as one of its commands runs.
    pub silence: Option<Duration>,
    /// Model turns for Claude Code, tool calls for Codex. A command has neither.
    pub turns: Option<u32>,
    /// Only Claude Code knows its cost.
    pub cost_usd: Option<f64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_mins(30),
            silence: None,
            turns: None,
            cost_usd: None,
        }
    }
}

/// Ends, from any thread, every run that was given a clone of it.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

#[derive(Clone, Debug)]
pub struct Job {
    pub agent: Agent,
    /// Given as `HOOKD_ROLE`.
    pub role: String,
    /// The root of the work tree. Instructions in the folders above it are left out.
    pub directory: PathBuf,
    /// Sent on stdin: Windows launchers cut an argument at its first line break.
    pub prompt: String,
    /// Given as `HOOKD_TASK`.
    pub task: Option<String>,
    pub model: Option<String>,
    pub access: Access,
    pub env: Vec<(String, String)>,
    /// Hooks for a client, as JSON in its own form: Claude Code's settings or Codex's
    /// `hooks.json`.
    pub hooks: Option<String>,
    pub limits: Limits,
    /// A file to which the child's raw output is added.
    pub log: Option<PathBuf>,
    pub cancel: Cancel,
}

impl Job {
    /// A read-only job with the default limits.
    pub fn new(
        agent: Agent,
        role: impl Into<String>,
        directory: impl Into<PathBuf>,
        prompt: impl Into<String>,
    ) -> Self {
        Self {
            agent,
            role: role.into(),
            directory: directory.into(),
            prompt: prompt.into(),
            task: None,
            model: None,
            access: Access::default(),
            env: Vec::new(),
            hooks: None,
            limits: Limits::default(),
            log: None,
            cancel: Cancel::default(),
        }
    }
}

impl FromStr for Agent {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_ascii_lowercase().as_str() {
            "claude" => Ok(Self::Claude),
            "codex" => Ok(Self::Codex),
            _ => words::split(text).map(Self::Command),
        }
    }
}

impl<'de> Deserialize<'de> for Agent {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(serde::Deserialize)]
        #[serde(untagged, expecting = r#"expected "claude", "codex" or a command"#)]
        enum Written {
            Text(String),
            Words(Vec<String>),
        }
        match Written::deserialize(deserializer)? {
            Written::Text(text) => text.parse().map_err(D::Error::custom),
            Written::Words(words) if words.is_empty() => {
                Err(D::Error::custom("the command is empty"))
            }
            Written::Words(words) => Ok(Self::Command(words)),
        }
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Claude => f.write_str("claude"),
            Self::Codex => f.write_str("codex"),
            Self::Command(words) => f.write_str(&words::join(words)),
        }
    }
}
