//! Claude Code, headless: its command line, and the settings that keep it apart from the user's.

mod events;

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

pub(super) use self::events::Events;
use super::{Access, Action, Failure, Job};
use crate::base::{files, paths};
use crate::hosts::{Host, ToolKind};
use crate::process::Command;

/// What the client loads from each folder above the one that it starts in.
const INSTRUCTIONS: [&str; 5] = [
    "CLAUDE.md",
    "CLAUDE.local.md",
    "AGENTS.md",
    ".claude/CLAUDE.md",
    ".claude/rules/**",
];
const READING_TOOLS: &str = "Read,Grep,Glob";
const SHELL_TOOLS: &str = "Bash,PowerShell";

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
    Some(Host::Claude.user_folder()?.join("projects").join(name))
}

pub(super) fn command(job: &Job, private: &Path) -> Result<Command, Failure> {
    let file = private.join("settings.json");
    files::write_private(&file, settings(job, &user_settings()?)?.to_string())?;
    // `--bare` would isolate it too, but switches off hooks and the usual login.
    let mut command = Command::new("claude")
        .args(["-p", "--output-format", "stream-json", "--verbose"])
        .args(["--no-session-persistence", "--strict-mcp-config"])
        .args(["--setting-sources", "project", "--settings"])
        .arg(file);
    if let Some(model) = &job.model {
        command = command.arg(format!("--model={model}"));
    }
    if let Some(turns) = job.limits.turns {
        command = command.arg(format!("--max-turns={turns}"));
    }
    if let Some(dollars) = job.limits.cost_usd {
        command = command.arg(format!("--max-budget-usd={dollars}"));
    }
    Ok(match job.access {
        Access::Read => command.args(["--permission-mode", "dontAsk", "--tools", READING_TOOLS]),
        Access::Operate => command
            .args(["--permission-mode", "dontAsk", "--tools"])
            .arg(format!("{READING_TOOLS},{SHELL_TOOLS}"))
            .args(["--allowedTools", SHELL_TOOLS]),
        Access::Write => command
            .args(["--permission-mode", "acceptEdits"])
            .args(["--allowedTools", SHELL_TOOLS]),
    })
}

fn user_settings() -> Result<Value, Failure> {
    let Some(home) = Host::Claude.user_folder() else {
        return Ok(Value::Null);
    };
    let text = files::read_text(&home.join("settings.json"))?.unwrap_or_default();
    // The client ignores settings that do not parse, so there is then no login in them to keep.
    Ok(serde_json::from_str(&text).unwrap_or(Value::Null))
}

/// The child's settings: the user's login and prohibitions, the job's hooks, and no instructions
/// from above.
fn settings(job: &Job, user: &Value) -> Result<Value, Failure> {
    let mut settings = Map::new();
    for key in LOGIN {
        if let Some(value) = user.get(key) {
            settings.insert(key.into(), value.clone());
        }
    }
    if let Some(denied) = user.pointer("/permissions/deny") {
        settings.insert("permissions".into(), json!({ "deny": denied }));
    }
    if let Some(hooks) = &job.hooks {
        let hooks: Map<String, Value> = serde_json::from_str(hooks).map_err(|error| {
            Failure::NotStarted(format!("its hook settings are not a JSON object: {error}"))
        })?;
        settings.extend(hooks);
        settings.insert("disableAllHooks".into(), false.into());
    }
    let directory = paths::real(&std::path::absolute(&job.directory)?);
    settings.insert(
        "claudeMdExcludes".into(),
        instructions_above(&directory).into(),
    );
    settings.insert("autoMemoryEnabled".into(), false.into());
    Ok(settings.into())
}

/// Globs for the instructions in the folders above. With user settings off, `~/.claude/CLAUDE.md`
/// is still loaded below home, as a parent folder's file.
fn instructions_above(directory: &Path) -> Vec<String> {
    const GLOB_SYNTAX: [char; 9] = ['*', '[', ']', '{', '}', '(', ')', '!', '\\'];
    let mut globs = Vec::new();
    for folder in directory.ancestors().skip(1) {
        let folder = paths::slashed(folder).replace(GLOB_SYNTAX, "?");
        for name in INSTRUCTIONS {
            globs.push(format!("{}/{name}", folder.trim_end_matches('/')));
        }
    }
    globs
}

/// What a call to one of Claude Code's tools does, given the path or command in its input.
pub(crate) fn action(tool: &str, path: Option<&str>, command: Option<&str>) -> Action {
    match (Host::Claude.tool_kind(tool), path, command) {
        (Some(ToolKind::Read), Some(path), _) => Action::Read(path.into()),
        (Some(ToolKind::Edit), Some(path), _) if tool == "Write" => Action::Create(path.into()),
        (Some(ToolKind::Edit), Some(path), _) => Action::Edit(path.into()),
        (Some(ToolKind::Shell(_)), _, Some(command)) => Action::Shell(command.into()),
        _ => Action::Other(tool.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::Agent;

    #[test]
    fn the_login_and_the_prohibitions_are_all_that_is_inherited() {
        let permissions = json!({"allow": ["Bash"], "deny": ["Read(.env)"]});
        let user = json!({"apiKeyHelper": "key", "hooks": {}, "permissions": permissions});
        let settings = settings(&Job::new(Agent::Claude, "review", ".", ""), &user).unwrap();
        assert_eq!(settings["apiKeyHelper"], "key");
        assert_eq!(settings["permissions"], json!({"deny": ["Read(.env)"]}));
        assert_eq!(settings.get("hooks"), None);
    }
}
