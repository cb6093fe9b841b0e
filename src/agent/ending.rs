//! How a run ended and what it used. No failure carries text that a caller could take for an
//! answer.

use std::ops::{AddAssign, SubAssign};
use std::time::Duration;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

use super::Call;
use crate::base::{clock, text};
use crate::outcome::{Broken, BrokenKind};
use crate::process::{NotRun, Output};
use crate::secret;

#[derive(Clone, Debug)]
pub struct AgentRun {
    /// The final text.
    pub answer: Result<String, Failure>,
    pub usage: Usage,
    pub calls: Vec<Call>,
    pub elapsed: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    /// On Unix the process leads a group of its own.
    Started { pid: u32 },
    /// It printed something. These are the totals so far.
    Active { usage: Usage, calls: usize },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// All that the model read, `cached_tokens` included.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
    /// The client's own figure, where it gives one.
    pub cost_usd: Option<f64>,
    /// Tokens of Claude Code's that `cost_usd` leaves out. It gives its cost only when it ends, and
    /// not if it is killed.
    #[serde(default)]
    pub unpriced_tokens: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    NotStarted(String),
    /// A usage limit, or an overloaded service. The same job can work later.
    RateLimited {
        wait: Option<Duration>,
    },
    Login(String),
    Stalled(Duration),
    TimedOut(Duration),
    TurnCap(u32),
    CostCap(f64),
    Cancelled,
    /// Anything else that left no answer.
    Crashed(String),
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// `$3.40`, and what is not known about it. `None` for agents that never report a cost.
    pub fn cost(&self) -> Option<String> {
        match (self.cost_usd, self.unpriced_tokens) {
            (None, 0) => None,
            (None, _) => Some("cost unknown".into()),
            (Some(cost), 0) => Some(format!("${cost:.2}")),
            (Some(cost), _) => Some(format!("${cost:.2}, and more of unknown cost")),
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.unpriced_tokens = self.unpriced_tokens.saturating_add(other.unpriced_tokens);
        if let Some(cost) = other.cost_usd {
            *self.cost_usd.get_or_insert(0.0) += cost;
        }
    }
}

impl SubAssign for Usage {
    fn sub_assign(&mut self, part: Self) {
        self.input_tokens = self.input_tokens.saturating_sub(part.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_sub(part.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_sub(part.output_tokens);
        self.unpriced_tokens = self.unpriced_tokens.saturating_sub(part.unpriced_tokens);
        if let Some(cost) = &mut self.cost_usd {
            *cost -= part.cost_usd.unwrap_or(0.0);
        }
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.tokens() == 0 {
            return f.write_str("no usage reported");
        }
        write!(
            f,
            "{} tokens in, {} out",
            self.input_tokens, self.output_tokens
        )?;
        match self.cost() {
            Some(cost) => write!(f, ", {cost}"),
            None => Ok(()),
        }
    }
}

impl Failure {
    /// A process that exited with no answer. Its last words are from stderr, or else from
    /// `printed`.
    pub(super) fn exited(output: &Output, printed: &str) -> Self {
        let stderr = output.stderr_text();
        let said = if stderr.trim().is_empty() {
            printed.trim()
        } else {
            stderr.trim()
        };
        let separator = if said.is_empty() { "" } else { ": " };
        Self::Crashed(format!(
            "it exited with code {} and no answer{separator}{}",
            output.code,
            brief(said)
        ))
    }

    pub fn remedy(&self) -> Option<&'static str> {
        match self {
            Self::NotStarted(_) => {
                Some("Check that the agent is installed and starts by hand, or name another.")
            }
            Self::RateLimited { .. } => Some("Try again later."),
            Self::Login(_) => Some(
                "Log in with `claude auth login` or `codex login`. Codex must keep its login in a \
                 file, as it does unless `cli_auth_credentials_store` says otherwise.",
            ),
            Self::Stalled(_) | Self::TimedOut(_) | Self::TurnCap(_) | Self::CostCap(_) => {
                Some("Give it a smaller task, or a higher limit.")
            }
            Self::Cancelled | Self::Crashed(_) => None,
        }
    }
}

/// A child's words, fit for one line of a message, and without credentials.
pub(super) fn brief(said: &str) -> String {
    const CHARACTERS: usize = 600;
    text::one_line(&text::cut_middle(&secret::redact(said), CHARACTERS))
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotStarted(why) => write!(f, "the agent did not start: {why}"),
            Self::RateLimited { wait: None } => write!(f, "the agent hit a rate limit"),
            Self::RateLimited { wait: Some(wait) } => {
                write!(
                    f,
                    "the agent hit a rate limit, for {}",
                    clock::duration(*wait)
                )
            }
            Self::Login(why) => write!(f, "the agent is not logged in: {why}"),
            Self::Stalled(limit) => write!(
                f,
                "the agent stalled: it printed nothing for {}",
                clock::duration(*limit)
            ),
            Self::TimedOut(limit) => {
                write!(f, "the agent timed out after {}", clock::duration(*limit))
            }
            Self::TurnCap(turns) => {
                write!(
                    f,
                    "the agent reached its limit of {}",
                    text::count(*turns as usize, "turn")
                )
            }
            Self::CostCap(cost) => write!(f, "the agent reached its limit of ${cost}"),
            Self::Cancelled => write!(f, "the agent was cancelled"),
            Self::Crashed(why) => write!(f, "the agent failed: {why}"),
        }
    }
}

impl std::error::Error for Failure {}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::NotStarted(error.to_string())
    }
}

impl From<NotRun> for Failure {
    fn from(error: NotRun) -> Self {
        Self::NotStarted(error.to_string())
    }
}

impl From<Failure> for Broken {
    fn from(failure: Failure) -> Self {
        let remedy = (failure.remedy()).unwrap_or("Run the agent by hand to see what is wrong.");
        Self::new(BrokenKind::Crashed, failure.to_string(), remedy)
    }
}
