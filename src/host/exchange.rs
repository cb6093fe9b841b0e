//! The two ends of calling a hook as a host would: the tool call that goes in, and what the host
//! makes of the output.

use serde_json::Value;

use crate::base::clock;
use crate::event::{Action, Body, Event, Moment};

/// The exit code with which a hook blocks, on every host that goes by exit codes.
pub(super) const BLOCKING_EXIT: i32 = 2;

/// A tool call, in the forms that every host has a tool for.
#[derive(Clone, Copy)]
pub(super) enum Probe<'a> {
    Write {
        path: &'a str,
        content: &'a str,
    },
    Replace {
        path: &'a str,
        old: &'a str,
        new: &'a str,
    },
    Shell(&'a str),
    Read(&'a str),
}

/// A probe in one host's words.
pub(super) struct ToolCall {
    pub tool: &'static str,
    pub input: Value,
}

impl ToolCall {
    pub(super) fn new(tool: &'static str, input: Value) -> Self {
        Self { tool, input }
    }
}

/// What a hook's command printed, and how it ended.
#[derive(Clone, Debug)]
pub(crate) struct HookOutput {
    pub moment: Moment,
    pub event: String,
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    /// The JSON object on stdout, or null if anything else is there.
    pub reply: Value,
}

impl HookOutput {
    /// A text in the reply. Empty if it has none there.
    pub(super) fn top(&self, key: &str) -> &str {
        self.reply[key].as_str().unwrap_or_default()
    }

    /// A text in `hookSpecificOutput`, which hosts ignore unless it names the event.
    pub(super) fn specific(&self, key: &str) -> &str {
        let specific = &self.reply["hookSpecificOutput"];
        if specific["hookEventName"] != self.event.as_str() {
            return "";
        }
        specific[key].as_str().unwrap_or_default()
    }

    /// Stderr, if the exit code is the one that blocks.
    pub(super) fn blocking_stderr(&self) -> &str {
        if self.code == BLOCKING_EXIT {
            &self.stderr
        } else {
            ""
        }
    }
}

/// What a host would make of a reply.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Heard {
    /// It denied the call, put it to the person, or refused the stop.
    pub blocked: bool,
    /// All that would reach the model.
    pub to_agent: String,
    pub to_user: String,
}

impl Heard {
    pub(super) fn new(blocked: bool, to_agent: &[&str], to_user: &str) -> Self {
        let mut texts = to_agent.to_vec();
        texts.retain(|text| !text.trim().is_empty());
        Self {
            blocked,
            to_agent: texts.join("\n"),
            to_user: to_user.to_owned(),
        }
    }

    pub(super) fn as_by_claude_code(output: &HookOutput) -> Self {
        let denies = matches!(output.specific("permissionDecision"), "deny" | "ask");
        let decides_block = output.top("decision") == "block";
        let halts = output.reply["continue"] == false;
        let to_agent = [
            output.blocking_stderr(),
            if denies {
                output.specific("permissionDecisionReason")
            } else {
                ""
            },
            if decides_block {
                output.top("reason")
            } else {
                ""
            },
            output.specific("additionalContext"),
        ];
        let to_user = if halts {
            output.top("stopReason")
        } else {
            output.top("systemMessage")
        };
        let blocked = output.code == BLOCKING_EXIT || denies || decides_block || halts;
        Self::new(blocked, &to_agent, to_user)
    }
}

/// How a shell command ended, for a payload that tells of it.
pub(super) struct CommandResult<'a> {
    pub output: &'a str,
    pub code: i32,
}

impl<'a> CommandResult<'a> {
    /// `None` unless the event is the end of a shell command.
    pub(super) fn in_event(event: &'a Event) -> Option<Self> {
        let Body::AfterTool(call, finish) = &event.body else {
            return None;
        };
        let failed = finish.succeeded == Some(false);
        matches!(call.action, Action::Shell { .. }).then(|| Self {
            output: &finish.output,
            code: finish.code.unwrap_or(failed.into()),
        })
    }
}

/// The time as hosts write it in a payload.
pub(super) fn timestamp() -> Value {
    clock::format(clock::now()).into()
}
