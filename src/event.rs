//! What happened, in words that are the same for every host.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub(crate) use crate::hosts::Host;

/// When in a session an event falls. The journal stores these under Claude Code's names, whatever
/// the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Moment {
    SessionStart,
    #[serde(rename = "UserPromptSubmit")]
    Prompt,
    #[serde(rename = "PreToolUse")]
    BeforeTool,
    #[serde(rename = "PostToolUse")]
    AfterTool,
    #[serde(rename = "PostToolUseFailure")]
    AfterFailedTool,
    Stop,
    SubagentStop,
    #[serde(rename = "ConfigChange")]
    SettingsChange,
    #[serde(other)]
    Other,
}

impl Moment {
    /// Those that hookd registers for.
    pub(crate) const USED: [Self; 8] = [
        Self::SessionStart,
        Self::Prompt,
        Self::BeforeTool,
        Self::AfterTool,
        Self::AfterFailedTool,
        Self::Stop,
        Self::SubagentStop,
        Self::SettingsChange,
    ];

    /// Claude Code's name for it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::SessionStart => "SessionStart",
            Self::Prompt => "UserPromptSubmit",
            Self::BeforeTool => "PreToolUse",
            Self::AfterTool => "PostToolUse",
            Self::AfterFailedTool => "PostToolUseFailure",
            Self::Stop => "Stop",
            Self::SubagentStop => "SubagentStop",
            Self::SettingsChange => "ConfigChange",
            Self::Other => "Other",
        }
    }

    pub(crate) fn is_stop(self) -> bool {
        matches!(self, Self::Stop | Self::SubagentStop)
    }

    /// The timeout written into the host's settings. It never varies, so a config change needs no
    /// new `init`.
    pub(crate) fn registered_timeout(self) -> Duration {
        Duration::from_secs(match self {
            Self::Prompt | Self::BeforeTool | Self::SettingsChange | Self::Other => 30,
            Self::SessionStart | Self::AfterTool | Self::AfterFailedTool => 120,
            Self::Stop | Self::SubagentStop => 3600,
        })
    }

    /// hookd's own limit. It comes first, because a host that ends a hook tells nobody.
    pub(crate) fn deadline(self) -> Duration {
        let registered = self.registered_timeout();
        registered
            .saturating_sub((registered / 12).clamp(Duration::from_secs(5), Duration::from_mins(1)))
    }
}

/// Who is asking, and so which form the reply must take.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    pub host: Host,
    pub moment: Moment,
    /// The event's name as the host spelt it.
    pub name: String,
}

/// One call from a host. Every path in it is absolute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Event {
    pub origin: Origin,
    pub session: String,
    /// The subagent, if it is not the main agent.
    pub agent: Option<String>,
    pub cwd: PathBuf,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Body {
    SessionStart(SessionOrigin),
    /// What a person sent.
    Prompt(String),
    /// A text that arrives as a prompt although no person sent it, such as the news that a
    /// background task has ended. Its moment is a prompt's.
    Notice(String),
    BeforeTool(Call),
    AfterTool(Call, Finish),
    /// The agent, or a subagent, wants to end its turn.
    Stop(Stopping),
    /// One of the host's settings files changed in mid-session.
    SettingsChange(PathBuf),
    /// Nothing that hookd acts on, such as a stop that the person forced.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SessionOrigin {
    New,
    /// It follows a `/clear`, a resume or a compaction, perhaps under a new id.
    Continued,
}

/// What a host tells of an agent that wants to end its turn.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stopping {
    /// The agent's final text, where the host gives it.
    pub last_message: Option<String>,
    /// Whether commands or subagents still run, if the host says.
    pub background_work: Option<bool>,
}

/// A tool call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Call {
    /// The tool's name as the host spelt it.
    pub tool: String,
    /// The host's id for the call, where it gives one.
    pub id: Option<String>,
    pub action: Action,
    /// Whether the call returns while its command goes on. Before the call this is what the agent
    /// asked for. After it, it also covers a command that the host moved to the background.
    pub background: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Action {
    Edit(Vec<Edit>),
    Shell {
        command: String,
        dialect: Dialect,
    },
    Read(Read),
    /// A tool of an MCP server that is no shell. `name` is as the host spelt it, and `input` is
    /// JSON.
    Tool {
        name: String,
        input: String,
    },
    Other,
}

/// The language of a shell command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Dialect {
    Posix,
    PowerShell,
    Cmd,
}

/// A tool that shows the agent what files hold.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Read {
    /// A file, or for a search also a folder.
    pub path: PathBuf,
    pub search: Option<Search>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Search {
    pub pattern: String,
    /// Narrows the search to some files.
    pub glob: Option<String>,
    /// Whether matching lines are shown, rather than names or counts.
    pub shows_lines: bool,
}

/// A change to one file. A move is a [`Change::Delete`] and an edit that names it in `from`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Edit {
    pub path: PathBuf,
    pub from: Option<PathBuf>,
    pub change: Change,
    /// After the tool: what the file held before, where the host says.
    pub previous: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Change {
    /// The whole new text.
    Write(String),
    /// Parts of the text, in order. A patch's hunks are these too, with their context on both
    /// sides.
    Replace(Vec<Replacement>),
    Delete,
    /// The result cannot be worked out beforehand, as with a notebook's cell. This is the text that
    /// goes in.
    Opaque(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Replacement {
    /// Empty to append.
    pub old: String,
    pub new: String,
    pub all: bool,
}

/// How a tool call ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Finish {
    /// `None` where the host does not say.
    pub succeeded: Option<bool>,
    pub code: Option<i32>,
    /// What a shell command printed, or a failed tool's error.
    pub output: String,
}

impl Finish {
    /// A tool other than a shell did what it was asked.
    pub(crate) const DONE: Self = Self {
        succeeded: Some(true),
        code: None,
        output: String::new(),
    };

    pub(crate) fn failed(error: String) -> Self {
        Self {
            succeeded: Some(false),
            code: None,
            output: error,
        }
    }

    pub(crate) fn exited(code: i32, output: String) -> Self {
        Self {
            succeeded: Some(code == 0),
            code: Some(code),
            output,
        }
    }

    /// The host does not say how it ended, or it has not.
    pub(crate) fn unknown(output: String) -> Self {
        Self {
            succeeded: None,
            code: None,
            output,
        }
    }
}

impl Event {
    pub(crate) fn call(&self) -> Option<&Call> {
        match &self.body {
            Body::BeforeTool(call) | Body::AfterTool(call, _) => Some(call),
            _ => None,
        }
    }
}

impl Edit {
    pub(crate) fn new(path: PathBuf, change: Change) -> Self {
        Self {
            path,
            from: None,
            change,
            previous: None,
        }
    }
}

impl Change {
    /// The text that this change would make of `current`, or `None` if there would be none or it
    /// cannot be told.
    pub(crate) fn apply(&self, current: &str) -> Option<String> {
        let replacements = match self {
            Self::Write(text) => return Some(text.clone()),
            Self::Replace(replacements) => replacements,
            Self::Delete | Self::Opaque(_) => return None,
        };
        let mut text = with_unix_line_ends(current);
        let mut from = 0;
        for replacement in replacements {
            let old = with_unix_line_ends(&replacement.old);
            let new = with_unix_line_ends(&replacement.new);
            if old.is_empty() {
                text.push_str(&new);
            } else if replacement.all && text.contains(&old) {
                text = text.replace(&old, &new);
                from = 0;
            } else {
                let at = text[from..]
                    .find(&old)
                    .map(|at| from + at)
                    .or_else(|| text.find(&old))?;
                text.replace_range(at..at + old.len(), &new);
                from = at + new.len();
            }
        }
        Some(text)
    }
}

/// Hosts match an edit whatever the file's line endings.
pub(crate) fn with_unix_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replace(pairs: &[(&str, &str)]) -> Change {
        let each = pairs.iter().map(|&(old, new)| Replacement {
            old: old.into(),
            new: new.into(),
            all: false,
        });
        Change::Replace(each.collect())
    }

    #[test]
    fn replacements_apply_in_order_whatever_the_line_endings() {
        let change = replace(&[("b\nc", "B"), ("a", "A"), ("", "!")]);
        assert_eq!(
            change.apply("a\r\nb\r\nc\r\na").as_deref(),
            Some("a\nB\nA!")
        );
        assert_eq!(replace(&[("missing", "x")]).apply("a"), None);
    }

    #[test]
    fn hookd_gives_up_before_the_host_does() {
        for moment in Moment::USED {
            assert!(moment.deadline() < moment.registered_timeout());
            assert_eq!(serde_json::to_value(moment).unwrap(), moment.name());
        }
    }
}
