//! Calls to the tools of MCP servers. Nothing is known of such a tool but its name and its input.

use std::path::PathBuf;

use serde_json::Value;

use super::tool;
use crate::base::text;
use crate::event::{Action, Read};
use crate::host::fields::Fields;
use crate::hosts::ShellKind;

/// Words in a tool's name which say that it is a shell.
const SHELL_WORDS: [&str; 7] = [
    "bash",
    "powershell",
    "pwsh",
    "sh",
    "shell",
    "terminal",
    "zsh",
];
/// Words which say that it runs something. A `script` given to such a tool is as often JavaScript.
const RUNNING_WORDS: [&str; 7] = [
    "cmd", "command", "commands", "exec", "execute", "process", "run",
];
/// Words which say that what it runs is in another language than a shell's.
const OTHER_LANGUAGES: [&str; 14] = [
    "applescript",
    "browser",
    "javascript",
    "js",
    "mongo",
    "mongodb",
    "mysql",
    "postgres",
    "postgresql",
    "python",
    "query",
    "redis",
    "sql",
    "sqlite",
];

/// Words which say that it shows what a file holds.
const READING_WORDS: [&str; 5] = ["cat", "content", "contents", "read", "view"];
/// Words which say that it changes the file, as in `replace_content`.
#[rustfmt::skip]
const WRITING_WORDS: [&str; 14] = [
    "add", "append", "clear", "create", "delete", "edit", "insert", "patch", "put", "replace",
    "save", "set", "update", "write",
];

/// A shell command if the tool runs one, a read if it shows a file on this machine, and otherwise
/// the call as it is.
pub(super) fn action(name: &str, input_json: &str, cwd: &mut PathBuf) -> Action {
    let input = Fields::parse(input_json).0;
    let words = text::words_in_name(name);
    let has_any = |listed: &[&str]| words.iter().any(|word| listed.contains(&word.as_str()));

    let is_get_file = words.ends_with(&["get".into(), "file".into()]);
    // A tool for a hosted repository names a path in that repository.
    if (has_any(&READING_WORDS) || is_get_file)
        && !has_any(&WRITING_WORDS)
        && input.text("repo").is_none()
        && let Some(path) = tool::path_read(&input, cwd).filter(|path| path.is_file())
    {
        return Action::Read(Read { path, search: None });
    }
    let keys: &[&str] = if has_any(&SHELL_WORDS) {
        &["command", "cmd", "script"]
    } else if has_any(&RUNNING_WORDS) && !has_any(&OTHER_LANGUAGES) {
        &["command", "cmd"]
    } else {
        &[]
    };
    let shell = if has_any(&["powershell", "pwsh"]) {
        ShellKind::PowerShell
    } else if has_any(&["bash", "sh", "zsh"]) {
        ShellKind::Posix
    } else {
        ShellKind::PowerShellOnWindows
    };
    tool::command_with_arguments(keys, &input, shell, cwd).unwrap_or_else(|| Action::Tool {
        name: name.to_owned(),
        input: input_json.to_owned(),
    })
}

/// What such a tool printed. Each host wraps it in its own way, and none has an exit code for it.
pub(super) fn output(payload: &Fields) -> String {
    let mut texts = Vec::new();
    for key in ["tool_response", "tool_result", "toolResult", "tool_output"] {
        // A result that cannot be read has no output to show.
        if let Ok(result) = serde_json::from_str(&payload.json(key)) {
            collect_texts(&result, &mut texts);
        }
    }
    texts.join("\n")
}

fn collect_texts(result: &Value, texts: &mut Vec<String>) {
    const LABELS: [&str; 4] = ["type", "result_type", "resultType", "returnDisplay"];
    match result {
        Value::String(text) => texts.push(text.clone()),
        Value::Array(items) => {
            for item in items {
                collect_texts(item, texts);
            }
        }
        Value::Object(fields) => {
            for (key, value) in fields {
                if !LABELS.contains(&key.as_str()) {
                    collect_texts(value, texts);
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn command_of(name: &str, input: &Value) -> Option<String> {
        match action(name, &input.to_string(), &mut PathBuf::from("/p")) {
            Action::Shell { command, .. } => Some(command),
            Action::Tool { input: text, .. } => {
                assert_eq!(text, input.to_string());
                None
            }
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_tool_that_runs_commands_is_a_shell() {
        for (name, input) in [
            (
                "mcp__bench__execute_shell_command",
                json!({"command": "ls -l"}),
            ),
            ("mcp__desk__start_process", json!({"command": "ls -l"})),
            ("MCP:runCommand", json!({"cmd": "ls -l"})),
            ("tools-bash", json!({"script": "ls -l"})),
            ("mcp_box_exec", json!({"command": "ls", "args": ["-l"]})),
            ("mcp_box_exec", json!({"command": ["ls", "-l"]})),
        ] {
            assert_eq!(command_of(name, &input).as_deref(), Some("ls -l"), "{name}");
        }
    }

    #[test]
    fn any_other_tool_is_passed_on_as_it_is() {
        for (name, input) in [
            ("mcp__db__execute_sql", json!({"command": "DROP TABLE a"})),
            ("mcp__redis__run_command", json!({"command": "FLUSHALL"})),
            ("mcp__page__execute_script", json!({"script": "a > b"})),
            ("mcp__notes__save", json!({"command": "rm -rf src"})),
            ("mcp__bench__shell", json!({"session": 1})),
        ] {
            assert_eq!(command_of(name, &input), None, "{name}");
        }
    }
}
