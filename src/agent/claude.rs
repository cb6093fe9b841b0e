//! Claude Code, headless. Its exit code and `subtype` both say "success" for runs that were cut
//! short, so the ending is read from the last record's other fields.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::ending::brief;
use super::{Access, Action, Call, Failure, Job, Limits, Record, Stream, Usage};
use crate::base::{clock, dirs, env, files, paths};
use crate::process::{Command, Output};

/// The user's settings that decide who is logged in, and to which service and model.
const LOGIN: [&str; 10] = [
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "env",
    "forceLoginMethod",
    "forceLoginOrgUUID",
    "gcpAuthRefresh",
    "model",
    "modelOverrides",
    "sandbox",
];

/// The folder of the user's own settings, instructions and transcripts.
pub(crate) fn home() -> Option<PathBuf> {
    env::path("CLAUDE_CONFIG_DIR").or_else(|| Some(dirs::home()?.join(".claude")))
}

/// The folder of the transcripts and the memory of the sessions that were started in `directory`.
pub(crate) fn history(directory: &Path) -> Option<PathBuf> {
    // The client replaces each UTF-16 unit, so an emoji becomes two dashes.
    let plain = |unit: u16| {
        u8::try_from(unit)
            .ok()
            .filter(u8::is_ascii_alphanumeric)
            .map_or('-', char::from)
    };
    let name: String = directory
        .to_string_lossy()
        .encode_utf16()
        .map(plain)
        .collect();
    Some(home()?.join("projects").join(name))
}

pub(super) fn command(job: &Job, private: &Path) -> Result<Command, Failure> {
    let own = home()
        .map(|home| files::read_text(&home.join("settings.json")))
        .transpose()?
        .flatten();
    // The client ignores settings that do not parse, so there is then no login in them to keep.
    let own = own
        .and_then(|text| serde_json::from_str(&text).ok())
        .unwrap_or(Value::Null);
    let file = private.join("settings.json");
    files::write_private(&file, settings(job, &own)?.to_string())?;

    let looking = "Read,Grep,Glob";
    let operating = "Read,Grep,Glob,Bash,PowerShell";
    let access: &[&str] = match job.access {
        Access::Read => &["dontAsk", "--tools", looking],
        Access::Operate => &[
            "dontAsk",
            "--tools",
            operating,
            "--allowedTools",
            "Bash,PowerShell",
        ],
        Access::Write => &["acceptEdits", "--allowedTools", "Bash,PowerShell"],
    };
    let option = |flag: &str, value: Option<String>| value.map(|value| format!("{flag}={value}"));
    // `--bare` would isolate it too, but switches off hooks and the usual login.
    Ok(Command::new("claude")
        .args([
            "-p",
            "--output-format",
            "stream-json",
            "--verbose",
            "--no-session-persistence",
        ])
        .args([
            "--strict-mcp-config",
            "--setting-sources",
            "project",
            "--settings",
        ])
        .arg(file)
        .args(option("--model", job.model.clone()))
        .args(option(
            "--max-turns",
            job.limits.turns.map(|turns| turns.to_string()),
        ))
        .args(option(
            "--max-budget-usd",
            job.limits.cost_usd.map(|cost| cost.to_string()),
        ))
        .arg("--permission-mode")
        .args(access))
}

/// The child's settings: the user's login and prohibitions, the job's hooks, and no instructions
/// from above.
fn settings(job: &Job, own: &Value) -> Result<Value, Failure> {
    let mut settings: Map<String, Value> = LOGIN
        .iter()
        .filter_map(|&key| Some((key.into(), own.get(key)?.clone())))
        .collect();
    if let Some(denied) = own.pointer("/permissions/deny") {
        settings.insert("permissions".into(), json!({ "deny": denied }));
    }
    if let Some(hooks) = &job.hooks {
        let unreadable = |error| {
            Failure::NotStarted(format!("its hook settings are not a JSON object: {error}"))
        };
        settings.extend(serde_json::from_str::<Map<String, Value>>(hooks).map_err(unreadable)?);
        settings.insert("disableAllHooks".into(), false.into());
    }
    // With user settings off, `~/.claude/CLAUDE.md` is still loaded below home, as a parent
    // folder's file.
    let directory = paths::real(&std::path::absolute(&job.directory)?);
    let above = directory.ancestors().skip(1).flat_map(|folder| {
        let folder =
            paths::slashed(folder).replace(['*', '[', ']', '{', '}', '(', ')', '!', '\\'], "?");
        [
            "CLAUDE.md",
            "CLAUDE.local.md",
            "AGENTS.md",
            ".claude/CLAUDE.md",
            ".claude/rules/**",
        ]
        .map(|name| format!("{}/{name}", folder.trim_end_matches('/')))
    });
    settings.insert("claudeMdExcludes".into(), above.collect());
    settings.insert("autoMemoryEnabled".into(), false.into());
    Ok(settings.into())
}

/// What a call to one of Claude Code's tools does, given the path or command in its input.
pub(crate) fn action(tool: &str, path: Option<&str>, command: Option<&str>) -> Action {
    match (tool, path, command) {
        ("Read" | "NotebookRead", Some(path), _) => Action::Read(path.into()),
        ("Edit" | "MultiEdit" | "NotebookEdit", Some(path), _) => Action::Edit(path.into()),
        ("Write", Some(path), _) => Action::Create(path.into()),
        ("Bash" | "PowerShell", _, Some(command)) => Action::Shell(command.into()),
        _ => Action::Other(tool.into()),
    }
}

/// The records of `--output-format stream-json`.
#[derive(Default)]
pub(super) struct Events {
    limits: Limits,
    /// The calls with no result yet, and their places in the record.
    open: Vec<(Value, usize)>,
    /// Each block of a message repeats its usage.
    counted: Value,
    wait: Option<Duration>,
    login_failed: bool,
    result: Option<Value>,
}

impl Events {
    pub(crate) fn new(limits: Limits) -> Self {
        Self {
            limits,
            ..Self::default()
        }
    }

    fn assistant(&mut self, event: &Value, run: &mut Record) {
        let message = &event["message"];
        self.login_failed = event["error"] == "authentication_failed";
        if message["id"] != self.counted {
            self.counted = message["id"].clone();
            run.usage += usage(
                &message["usage"],
                [
                    "input_tokens",
                    "cache_creation_input_tokens",
                    "cache_read_input_tokens",
                    "output_tokens",
                ],
            );
        }
        for block in blocks(event, "tool_use") {
            let input = &block["input"];
            let path = input["file_path"]
                .as_str()
                .or(input["notebook_path"].as_str());
            self.open.push((block["id"].clone(), run.calls.len()));
            run.calls.push(Call {
                action: action(
                    block["name"].as_str().unwrap_or(""),
                    path,
                    input["command"].as_str(),
                ),
                failed: false,
            });
        }
    }

    fn tool_results(&mut self, event: &Value, run: &mut Record) {
        for block in blocks(event, "tool_result") {
            let Some(at) = self
                .open
                .iter()
                .position(|(id, _)| *id == block["tool_use_id"])
            else {
                continue;
            };
            let call = &mut run.calls[self.open.swap_remove(at).1];
            call.failed = block["is_error"] == true;
            if let Action::Create(path) = &call.action
                && event["tool_use_result"]["type"] == "update"
            {
                call.action = Action::Edit(path.clone());
            }
        }
    }
}

fn blocks<'a>(event: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    event["message"]["content"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(move |block| block["type"] == kind)
}

fn usage(counts: &Value, keys: [&str; 4]) -> Usage {
    let [fresh, written, cached, output] = keys.map(|key| counts[key].as_u64().unwrap_or(0));
    let input_tokens = fresh.saturating_add(written).saturating_add(cached);
    Usage {
        input_tokens,
        cached_tokens: cached,
        output_tokens: output,
        cost_usd: None,
    }
}

impl Stream for Events {
    fn read(&mut self, line: &[u8], run: &mut Record) {
        let Ok(event) = serde_json::from_slice::<Value>(line) else {
            return;
        };
        match event["type"].as_str() {
            Some("assistant") => self.assistant(&event, run),
            Some("user") => self.tool_results(&event, run),
            Some("rate_limit_event") => {
                let limit = &event["rate_limit_info"];
                let resets = limit["resetsAt"]
                    .as_u64()
                    .filter(|_| limit["status"] == "rejected");
                self.wait = resets.map(|seconds| {
                    Duration::from_secs(seconds.saturating_sub(clock::now() / 1000))
                });
            }
            Some("result") => {
                // These totals include subagents and side requests, which the messages do not.
                if let Some(models) = event["modelUsage"]
                    .as_object()
                    .filter(|models| !models.is_empty())
                {
                    run.usage = Usage::default();
                    for counts in models.values() {
                        run.usage += usage(
                            counts,
                            [
                                "inputTokens",
                                "cacheCreationInputTokens",
                                "cacheReadInputTokens",
                                "outputTokens",
                            ],
                        );
                    }
                }
                run.usage.cost_usd = event["total_cost_usd"].as_f64();
                self.result = Some(event);
            }
            _ => {}
        }
    }

    fn answer(&mut self, output: &Output) -> Result<String, Failure> {
        let result = self
            .result
            .take()
            .ok_or_else(|| Failure::exited(output, ""))?;
        let text = result["result"].as_str();
        let said = || brief(text.unwrap_or(&result["errors"].to_string()));
        let status = result["api_error_status"].as_u64();
        match (
            result["subtype"].as_str(),
            result["terminal_reason"].as_str(),
        ) {
            (Some("error_max_turns"), _) => Err(Failure::TurnCap(self.limits.turns.unwrap_or(0))),
            (Some("error_max_budget_usd"), _) => {
                Err(Failure::CostCap(self.limits.cost_usd.unwrap_or(0.0)))
            }
            _ if matches!(status, Some(429 | 529)) => Err(Failure::RateLimited { wait: self.wait }),
            _ if self.login_failed || matches!(status, Some(401 | 403)) => {
                Err(Failure::Login(said()))
            }
            _ if result["is_error"] != false => Err(Failure::Crashed(said())),
            (_, Some(reason)) if reason != "completed" => Err(Failure::Crashed(format!(
                "it was halted ({})",
                brief(reason)
            ))),
            _ if result["num_turns"] == 0 => Err(Failure::Crashed(
                "its prompt was dropped before the model saw it".into(),
            )),
            _ => text
                .filter(|_| output.code == 0)
                .map(str::to_owned)
                .ok_or_else(|| Failure::exited(output, "")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::Agent;

    fn ending(events: &[Value]) -> Result<String, Failure> {
        let mut stream = Events::default();
        for event in events {
            stream.read(event.to_string().as_bytes(), &mut Record::default());
        }
        stream.answer(&Output {
            code: 0,
            stdout: Vec::new(),
            stderr: Vec::new(),
            truncated: false,
        })
    }

    fn result(fields: &Value) -> Value {
        let mut record = json!({"type": "result", "subtype": "success", "is_error": false, "result": "fine", "num_turns": 1});
        record
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        record
    }

    #[test]
    fn a_run_that_calls_itself_a_success_may_not_be_one() {
        assert_eq!(
            ending(&[result(&json!({"terminal_reason": "completed"}))]).unwrap(),
            "fine"
        );
        for fields in [
            json!({"terminal_reason": "hook_stopped"}),
            json!({"terminal_reason": "stop_hook_prevented"}),
            json!({"num_turns": 0}),
            json!({"is_error": true, "api_error_status": 500}),
            json!({"result": null}),
        ] {
            assert!(
                matches!(ending(&[result(&fields)]), Err(Failure::Crashed(_))),
                "{fields}"
            );
        }
        assert!(matches!(
            ending(&[json!({"type": "system"})]),
            Err(Failure::Crashed(_))
        ));
    }

    #[test]
    fn a_usage_limit_says_how_long_to_wait() {
        let limit = json!({"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": clock::now() / 1000 + 7200}});
        let ending = ending(&[
            limit,
            result(&json!({"is_error": true, "api_error_status": 429})),
        ]);
        assert!(
            matches!(ending, Err(Failure::RateLimited { wait: Some(wait) }) if wait.as_secs() > 3600),
            "{ending:?}"
        );
    }

    #[test]
    fn the_login_and_the_prohibitions_are_all_that_is_inherited() {
        let own = json!({"apiKeyHelper": "key", "hooks": {}, "permissions": {"allow": ["Bash"], "deny": ["Read(.env)"]}});
        let settings = settings(&Job::new(Agent::Claude, "review", ".", ""), &own).unwrap();
        assert_eq!(settings["apiKeyHelper"], "key");
        assert_eq!(settings["permissions"], json!({"deny": ["Read(.env)"]}));
        assert_eq!(settings.get("hooks"), None);
    }
}
