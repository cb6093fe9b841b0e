//! Codex, headless. No flag leaves out the user's global `AGENTS.md`, so the child gets a home of
//! its own that holds only the login, the settings that choose the model, and the job's hooks.

use std::io;
use std::path::Path;

use serde_json::Value;
use toml::Table;

use super::ending::brief;
use super::login_file::{self, LoginFile};
use super::watch::{Observed, Stream};
use super::{Access, Action, Call, Failure, Job, Limits, Usage};
use crate::base::{clock, files};
use crate::hosts::Host;
use crate::process::{Command, Output};

/// The user's settings that decide who is logged in, to which service and model, and what commands
/// may see.
const LOGIN: [&str; 13] = [
    "chatgpt_base_url",
    "forced_chatgpt_workspace_id",
    "forced_login_method",
    "model",
    "model_catalog_json",
    "model_context_window",
    "model_provider",
    "model_providers",
    "model_reasoning_effort",
    "openai_base_url",
    "oss_provider",
    "shell_environment_policy",
    "windows",
];

const NO_SANDBOX: &str = "danger-full-access";

pub(super) fn command(job: &Job, private: &Path) -> Result<Command, Failure> {
    let user = user_config()?;
    // Someone who switched the sandbox off has a machine where it cannot work, such as a container.
    let is_unconfined = user.get("sandbox_mode").and_then(toml::Value::as_str) == Some(NO_SANDBOX);
    let sandbox = match job.access {
        Access::Read => "read-only",
        _ if is_unconfined => NO_SANDBOX,
        // The read-only sandbox has no network, so it cannot reach a running app.
        Access::Operate | Access::Write => "workspace-write",
    };
    files::write_private(&private.join("config.toml"), config(job, user).to_string())?;
    let mut command = Command::new("codex")
        .args(["exec", "--json", "--ephemeral", "--skip-git-repo-check"])
        .args(["--sandbox", sandbox]);
    if let Some(hooks) = &job.hooks {
        files::write_private(&private.join("hooks.json"), hooks)?;
        // Codex skips a hook that no person has approved, and says nothing. These are hookd's own.
        command = command.arg("--dangerously-bypass-hook-trust");
    }
    if let Some(model) = &job.model {
        command = command.arg(format!("--model={model}"));
    }
    Ok(command.arg("-").env("CODEX_HOME", private))
}

fn user_config() -> Result<Table, Failure> {
    let Some(home) = Host::Codex.user_folder() else {
        return Ok(Table::new());
    };
    let file = home.join("config.toml");
    let text = files::read_text(&file)?.unwrap_or_default();
    text.parse().map_err(|error: toml::de::Error| {
        Failure::NotStarted(format!("`{}`: {}", file.display(), error.message()))
    })
}

/// The child's config: the user's login, and what a run with nobody at hand needs.
fn config(job: &Job, mut config: Table) -> Table {
    config.retain(|key, _| LOGIN.contains(&key));
    // The sandbox keeps `.git` read-only, and Codex reports no command that it refused. Only a
    // scratch repository has that folder here: work on the user's own is done in linked work
    // trees, and hookd commits it.
    let git_folder = job.directory.join(".git");
    let mut writable = Vec::new();
    if job.access == Access::Write && git_folder.is_dir() {
        writable.push(git_folder.display().to_string());
    }
    config.extend(toml::toml! {
        approval_policy = "never"
        sandbox_workspace_write = { network_access = true, writable_roots = writable }
        skills = { include_instructions = false }
    });
    config
}

/// Lends the user's login to the child's home, for as long as the result is kept.
pub(super) fn lend_login(private: &Path) -> io::Result<Vec<LoginFile>> {
    let mut lent = Vec::new();
    let Some(home) = Host::Codex.user_folder() else {
        return Ok(lent);
    };
    for name in ["auth.json", ".env"] {
        if home.join(name).is_file() {
            lent.extend(login_file::lend(&home.join(name), &private.join(name))?);
        }
    }
    Ok(lent)
}

/// The events of `codex exec --json`.
#[derive(Default)]
pub(super) struct Events {
    limits: Limits,
    tool_calls: u32,
    message: Option<String>,
    completed: bool,
    error: Option<String>,
}

impl Events {
    pub(crate) fn new(limits: Limits) -> Self {
        Self {
            limits,
            ..Self::default()
        }
    }

    fn read_item(&mut self, item: &Value, seen: &mut Observed) {
        let kind = match item["type"].as_str() {
            Some("agent_message") => {
                self.message = Some(text_of(&item["text"]));
                return;
            }
            None | Some("reasoning" | "error") => return,
            Some(kind) => kind,
        };
        let failed = matches!(item["status"].as_str(), Some("failed" | "declined"));
        for action in actions(kind, item) {
            seen.calls.push(Call { action, failed });
        }
        self.tool_calls += 1;
        if kind != "todo_list" {
            // What it said before this call was a remark along the way.
            self.message = None;
        }
    }

    fn turn_cap(&self) -> Option<Failure> {
        match self.limits.turns {
            Some(limit) if self.tool_calls > limit => Some(Failure::TurnCap(limit)),
            _ => None,
        }
    }
}

fn actions(kind: &str, item: &Value) -> Vec<Action> {
    match kind {
        "command_execution" => vec![Action::Shell(text_of(&item["command"]))],
        "file_change" => {
            let changes = item["changes"].as_array().into_iter().flatten();
            changes.map(file_change).collect()
        }
        "mcp_tool_call" => {
            let server = text_of(&item["server"]);
            let tool = text_of(&item["tool"]);
            vec![Action::Other(format!("mcp__{server}__{tool}"))]
        }
        other => vec![Action::Other(other.into())],
    }
}

fn file_change(change: &Value) -> Action {
    let path = text_of(&change["path"]);
    if change["kind"] == "add" {
        Action::Create(path)
    } else {
        Action::Edit(path)
    }
}

fn text_of(value: &Value) -> String {
    value.as_str().unwrap_or("").to_owned()
}

impl Stream for Events {
    fn read(&mut self, line: &[u8], seen: &mut Observed) {
        // A line that is no event is noise. Without a completed turn there is no answer.
        let Ok(event) = serde_json::from_slice::<Value>(line) else {
            return;
        };
        // A plan is completed only with the turn, long after it was made.
        let is_plan = event["item"]["type"] == "todo_list";
        match event["type"].as_str() {
            Some("item.started") if is_plan => self.read_item(&event["item"], seen),
            Some("item.completed") if !is_plan => self.read_item(&event["item"], seen),
            Some("turn.completed") => {
                let counts = &event["usage"];
                seen.usage += Usage {
                    input_tokens: counts["input_tokens"].as_u64().unwrap_or(0),
                    cached_tokens: counts["cached_input_tokens"].as_u64().unwrap_or(0),
                    output_tokens: counts["output_tokens"].as_u64().unwrap_or(0),
                    ..Usage::default()
                };
                self.completed = true;
            }
            Some("turn.failed") => {
                let message = event["error"]["message"].as_str();
                self.error = Some(brief(message.unwrap_or("no reason given")));
            }
            _ => {}
        }
    }

    fn answer(&mut self, output: &Output) -> Result<String, Failure> {
        if let Some(error) = self.error.take() {
            return Err(classify(error));
        }
        if let Some(failure) = self.turn_cap() {
            return Err(failure);
        }
        match self.message.take() {
            Some(message) if self.completed && output.code == 0 => Ok(message),
            _ => Err(Failure::exited(output, "")),
        }
    }

    /// Codex cannot keep a limit of turns itself.
    fn early_answer(&mut self) -> Option<Result<String, Failure>> {
        self.turn_cap().map(Err)
    }
}

const RATE_LIMIT_PHRASES: [&str; 6] = [
    "usage limit",
    "rate limit",
    "too many requests",
    "at capacity",
    "overloaded",
    "high demand",
];
const LOGIN_PHRASES: [&str; 5] = [
    "401 unauthorized",
    "403 forbidden",
    "sign in again",
    "not logged in",
    "missing environment variable",
];

/// Codex gives the cause of a failed turn in words only.
fn classify(message: String) -> Failure {
    let lower = message.to_lowercase();
    if RATE_LIMIT_PHRASES
        .iter()
        .any(|phrase| lower.contains(phrase))
    {
        let wait = lower
            .split_once("try again in ")
            .and_then(|(_, rest)| rest.split(". ").next())
            .and_then(|wait| clock::parse_duration(wait.trim_end_matches('.')));
        Failure::RateLimited { wait }
    } else if LOGIN_PHRASES.iter().any(|phrase| lower.contains(phrase)) {
        Failure::Login(message)
    } else {
        Failure::Crashed(message)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn failed_turns_are_told_apart() {
        let limited = |seconds: Option<u64>| Failure::RateLimited {
            wait: seconds.map(Duration::from_secs),
        };
        for (message, expected) in [
            (
                "You’ve hit your usage limit. Try again at 11:59 AM.",
                limited(None),
            ),
            (
                "exceeded retry limit, last status: 429 Too Many Requests",
                limited(None),
            ),
            (
                "Rate limit reached. Please try again in 20s. Visit the docs.",
                limited(Some(20)),
            ),
            (
                "unexpected status 401 Unauthorized",
                Failure::Login("unexpected status 401 Unauthorized".into()),
            ),
            (
                "stream disconnected",
                Failure::Crashed("stream disconnected".into()),
            ),
        ] {
            assert_eq!(classify(message.into()), expected);
        }
    }

    #[test]
    fn a_remark_before_a_tool_call_is_not_the_answer() {
        let mut stream = Events::default();
        for line in [
            r#"{"type":"item.completed","item":{"type":"agent_message","text":"Let me look."}}"#,
            r#"{"type":"item.completed","item":{"type":"command_execution","command":"ls"}}"#,
            r#"{"type":"turn.completed","usage":{}}"#,
        ] {
            stream.read(line.as_bytes(), &mut Observed::default());
        }
        let output = Output {
            code: 0,
            stdout: Vec::new(),
            stderr: Vec::new(),
            truncated: false,
        };
        assert!(matches!(stream.answer(&output), Err(Failure::Crashed(_))));
    }
}
