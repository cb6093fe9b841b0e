//! What to run, with which rights and within which limits.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::event::Host;
use crate::policy::words;
use crate::process::interrupt;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Agent {
    #[default]
    Claude,
    Codex,
    /// A program and its arguments.
    Command(Vec<String>),
}

impl Agent {
    /// A client is named by a command of one word.
    pub(crate) fn from_words(words: &[String]) -> Self {
        match words {
            [name] if name.eq_ignore_ascii_case("claude") => Self::Claude,
            [name] if name.eq_ignore_ascii_case("codex") => Self::Codex,
            _ => Self::Command(words.to_vec()),
        }
    }

    /// The program and its arguments, as a person names them.
    pub(crate) fn words(&self) -> Vec<String> {
        match self {
            Self::Claude => vec!["claude".into()],
            Self::Codex => vec!["codex".into()],
            Self::Command(words) => words.clone(),
        }
    }

    /// The host as which it calls hooks. A command must bring its own.
    pub(crate) fn host(&self) -> Option<Host> {
        match self {
            Self::Claude => Some(Host::Claude),
            Self::Codex => Some(Host::Codex),
            Self::Command(_) => None,
        }
    }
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

/// Ends, from any thread, every run that was given a clone of it. A Ctrl-C that hookd has
/// [caught](interrupt::catch) does the same.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::SeqCst) || interrupt::is_pending()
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
    /// A file to which the child's output is added, less credentials.
    pub log: Option<PathBuf>,
    pub cancel: Cancel,
    /// Whether an answer is the agent's last word, as a question or a verdict is. Then its
    /// background commands are not waited for, and what it says when they end does not count.
    pub is_final: fn(&str) -> bool,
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
            is_final: |_| false,
        }
    }
}

impl FromStr for Agent {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Self::from_words(&words::split(text)?))
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&words::join(&self.words()))
    }
}
