//! Codex, headless. No flag leaves out the user's global `AGENTS.md`, so the child gets a home of
//! its own that holds only the login, the settings that choose the model, and the job's hooks.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use toml::Table;

use super::ending::brief;
use super::login_file::{self, LoginFile};
use super::{Access, Action, Call, Failure, Job, Limits, Record, Stream, Usage};
use crate::base::{clock, dirs, env, files};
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

/// The folder of the user's own settings and instructions.
pub(crate) fn home() -> Option<PathBuf> {
    env::path("CODEX_HOME").or_else(|| Some(dirs::home()?.join(".codex")))
}

pub(super) fn command(job: &Job, private: &Path) -> Result<Command, Failure> {
    let mut own = Table::new();
    if let Some(home) = home() {
        let file = home.join("config.toml");
        let unreadable = |error: toml::de::Error| {
            Failure::NotStarted(format!("`{}`: {}", file.display(), error.message()))
        };
        own = files::read_text(&file)?
            .unwrap_or_default()
            .parse()
            .map_err(unreadable)?;
    }
    // Someone who switched the sandbox off has a machine where it cannot work, such as a container.
    let unconfined =
        own.get("sandbox_mode").and_then(toml::Value::as_str) == Some("danger-full-access");
    let sandbox = match job.access {
        Access::Read => "read-only",
        _ if unconfined => "danger-full-access",
        // The read-only sandbox has no network, so it cannot reach a running app.
        Access::Operate | Access::Write => "workspace-write",
    };
    own.retain(|key, _| LOGIN.contains(&key));
    // The sandbox keeps `.git` read-only, and Codex reports no command that it refused. Only a
    // scratch repository has that folder here: work on the user's own is done in linked work
    // trees, and hookd commits it.
    let scratch =
        Some(job.directory.join(".git")).filter(|git| job.access == Access::Write && git.is_dir());
    let writable: Vec<String> = scratch
        .iter()
        .map(|git| git.display().to_string())
        .collect();
    own.extend(toml::toml! {
        approval_policy = "never"
        sandbox_workspace_write = { network_access = true, writable_roots = writable }
        skills = { include_instructions = false }
    });
    files::write_private(&private.join("config.toml"), own.to_string())?;
    if let Some(hooks) = &job.hooks {
        files::write_private(&private.join("hooks.json"), hooks)?;
    }
    Ok(Command::new("codex")
        .args([
            "exec",
            "--json",
            "--ephemeral",
            "--skip-git-repo-check",
            "--sandbox",
            sandbox,
        ])
        // Codex skips a hook that no person has approved, and says nothing. These are hookd's own.
        .args(
            job.hooks
                .as_ref()
                .map(|_| "--dangerously-bypass-hook-trust"),
        )
        .args(job.model.as_ref().map(|model| format!("--model={model}")))
        .arg("-")
        .env("CODEX_HOME", private))
}

/// Lends the user's login to the child's home, for as long as the loans are held.
pub(super) fn lend_login(private: &Path) -> io::Result<Vec<LoginFile>> {
    let Some(home) = home() else {
        return Ok(Vec::new());
    };
    let present = ["auth.json", ".env"]
        .into_iter()
        .filter(|name| home.join(name).is_file());
    present
        .filter_map(|name| login_file::lend(&home.join(name), &private.join(name)).transpose())
        .collect()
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

    fn item(&mut self, item: &Value, run: &mut Record) {
        let text = |value: &Value| value.as_str().unwrap_or("").to_owned();
        let actions = match item["type"].as_str() {
            Some("agent_message") => return self.message = Some(text(&item["text"])),
            None | Some("reasoning" | "error") => return,
            Some("command_execution") => vec![Action::Shell(text(&item["command"]))],
            Some("file_change") => {
                let changes = item["changes"].as_array().into_iter().flatten();
                let action = |change: &Value| {
                    if change["kind"] == "add" {
                        Action::Create
                    } else {
                        Action::Edit
                    }
                };
                changes
                    .map(|change| action(change)(text(&change["path"])))
                    .collect()
            }
            Some("mcp_tool_call") => {
                vec![Action::Other(format!(
                    "mcp__{}__{}",
                    text(&item["server"]),
                    text(&item["tool"])
                ))]
            }
            Some(other) => vec![Action::Other(other.into())],
        };
        let failed = matches!(item["status"].as_str(), Some("failed" | "declined"));
        run.calls
            .extend(actions.into_iter().map(|action| Call { action, failed }));
        self.tool_calls += 1;
        // What it said before this call was a remark along the way.
        self.message.take_if(|_| item["type"] != "todo_list");
    }

    fn turn_cap(&self) -> Option<Failure> {
        self.limits
            .turns
            .filter(|&limit| self.tool_calls > limit)
            .map(Failure::TurnCap)
    }
}

impl Stream for Events {
    fn read(&mut self, line: &[u8], run: &mut Record) {
        let Ok(event) = serde_json::from_slice::<Value>(line) else {
            return;
        };
        // A plan is completed only with the turn, long after it was made.
        let is_plan = event["item"]["type"] == "todo_list";
        match event["type"].as_str() {
            Some("item.started") if is_plan => self.item(&event["item"], run),
            Some("item.completed") if !is_plan => self.item(&event["item"], run),
            Some("turn.completed") => {
                let [input_tokens, cached_tokens, output_tokens] =
                    ["input_tokens", "cached_input_tokens", "output_tokens"]
                        .map(|key| event["usage"][key].as_u64().unwrap_or(0));
                run.usage += Usage {
                    input_tokens,
                    cached_tokens,
                    output_tokens,
                    cost_usd: None,
                };
                self.completed = true;
            }
            Some("turn.failed") => {
                self.error = Some(brief(
                    event["error"]["message"]
                        .as_str()
                        .unwrap_or("no reason given"),
                ))
            }
            _ => {}
        }
    }

    fn answer(&mut self, output: &Output) -> Result<String, Failure> {
        if let Some(failure) = self.error.take().map(classify).or_else(|| self.turn_cap()) {
            return Err(failure);
        }
        self.message
            .take()
            .filter(|_| self.completed && output.code == 0)
            .ok_or_else(|| Failure::exited(output, ""))
    }

    fn over_limit(&self) -> Option<Failure> {
        self.turn_cap()
    }
}

/// Codex gives the cause of a failed turn in words only.
fn classify(message: String) -> Failure {
    let lower = message.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
    if says(&[
        "usage limit",
        "rate limit",
        "too many requests",
        "at capacity",
        "overloaded",
        "high demand",
    ]) {
        let after = lower
            .split_once("try again in ")
            .and_then(|(_, rest)| rest.split(". ").next());
        let wait: Option<Duration> =
            after.and_then(|wait| clock::parse_duration(wait.trim_end_matches('.')));
        Failure::RateLimited { wait }
    } else if says(&[
        "401 unauthorized",
        "403 forbidden",
        "sign in again",
        "not logged in",
        "missing environment variable",
    ]) {
        Failure::Login(message)
    } else {
        Failure::Crashed(message)
    }
}

#[cfg(test)]
mod tests {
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
            r#"{"type":"item.completed","item":{"type":"command_execution","command":"ls","status":"completed"}}"#,
            r#"{"type":"turn.completed","usage":{}}"#,
        ] {
            stream.read(line.as_bytes(), &mut Record::default());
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
