//! The faults for which Claude Code drops a handler, or a whole settings file with every hook in
//! it.
//!
//! Only what the client was seen to refuse is here. It tolerates keys that it does not know, and so
//! does this.

use serde_json::Value;

type Shape = (&'static str, fn(&Value) -> bool);

const TEXT: Shape = ("text", Value::is_string);
const FLAG: Shape = ("`true` or `false`", Value::is_boolean);
const LIST: Shape = ("a list", Value::is_array);
const OBJECT: Shape = ("an object", Value::is_object);
const NUMBER: Shape = ("a number", Value::is_number);
const SECONDS: Shape = ("a number above 0", |value| {
    value.as_f64().is_some_and(|seconds| seconds > 0.0)
});
const SHELL: Shape = ("`bash` or `powershell`", |value| {
    value == "bash" || value == "powershell"
});
const MODE: Shape = ("a permission mode", |value| {
    [
        "acceptEdits",
        "auto",
        "bypassPermissions",
        "default",
        "dontAsk",
        "manual",
        "plan",
    ]
    .iter()
    .any(|mode| value == mode)
});

const SETTINGS: [(Shape, &str); 6] = [
    (
        TEXT,
        "agent apiKeyHelper autoUpdatesChannel awsAuthRefresh awsCredentialExport language model",
    ),
    (TEXT, "otelHeadersHelper outputStyle plansDirectory"),
    (
        FLAG,
        "alwaysThinkingEnabled autoMemoryEnabled disableAllHooks enableAllProjectMcpServers \
         includeCoAuthoredBy includeGitInstructions respectGitignore \
         skipDangerousModePermissionPrompt spinnerTipsEnabled",
    ),
    (
        LIST,
        "availableModels claudeMdExcludes companyAnnouncements",
    ),
    (
        OBJECT,
        "enabledPlugins env fileSuggestion permissions sandbox statusLine worktree",
    ),
    (NUMBER, "cleanupPeriodDays"),
];
const PERMISSIONS: [(Shape, &str); 2] = [
    (LIST, "additionalDirectories allow ask deny"),
    (MODE, "defaultMode"),
];
const HANDLER: [(Shape, &str); 5] = [
    (SECONDS, "timeout"),
    (LIST, "args"),
    (TEXT, "if statusMessage"),
    (FLAG, "async asyncRewake once"),
    (SHELL, "shell"),
];

/// A hook on these may be guarding the file's permissions, so one that cannot be loaded takes the
/// file with it.
const GUARDING_EVENTS: [&str; 2] = ["PreToolUse", "PermissionRequest"];

/// Why the client would drop this whole file.
pub(crate) fn file_fault(settings: &Value) -> Option<String> {
    let in_events = || {
        GUARDING_EVENTS.into_iter().find_map(|event| {
            let list = settings["hooks"].get(event)?;
            let Some(groups) = list.as_array() else {
                return Some(format!("`hooks.{event}` is not a list"));
            };
            let (at, fault) = groups.iter().enumerate().find_map(|(at, group)| {
                let mut handlers = group["hooks"].as_array().into_iter().flatten();
                Some((
                    at,
                    group_fault(group).or_else(|| handlers.find_map(handler_fault))?,
                ))
            })?;
            Some(format!("in entry {} of `hooks.{event}`, {fault}", at + 1))
        })
    };
    misshapen(settings, "", &SETTINGS)
        .or_else(|| misshapen(&settings["permissions"], "permissions.", &PERMISSIONS))
        .or_else(in_events)
}

pub(crate) fn group_fault(group: &Value) -> Option<String> {
    misshapen(group, "", &[(TEXT, "matcher")])
        .or_else(|| (!group["hooks"].is_array()).then(|| "there is no `hooks` list".to_owned()))
}

pub(crate) fn handler_fault(handler: &Value) -> Option<String> {
    let needed = match handler["type"].as_str() {
        Some("command") => "command",
        Some("prompt" | "agent") => "prompt",
        Some("http") => "url",
        Some("mcp_tool") => "tool",
        _ => return Some("`type` is missing or unknown".to_owned()),
    };
    if !handler[needed].is_string() {
        return Some(format!("`{needed}` is missing or is not text"));
    }
    misshapen(handler, "", &HANDLER)
}

fn misshapen(object: &Value, prefix: &str, shapes: &[(Shape, &str)]) -> Option<String> {
    shapes.iter().find_map(|((expected, fits), keys)| {
        let key = keys
            .split(' ')
            .find(|key| object.get(key).is_some_and(|value| !fits(value)))?;
        Some(format!("`{prefix}{key}` is not {expected}"))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn on(event: &str, group: &Value) -> Value {
        json!({"hooks": {event: [group]}})
    }

    #[test]
    fn one_fault_voids_the_file_and_is_named() {
        for (settings, named) in [
            (json!({"model": null}), "`model`"),
            (json!({"disableAllHooks": "false"}), "`disableAllHooks`"),
            (
                json!({"permissions": {"allow": "Bash"}}),
                "`permissions.allow`",
            ),
            (
                json!({"permissions": {"defaultMode": "yolo"}}),
                "`permissions.defaultMode`",
            ),
            (json!({"hooks": {"PreToolUse": {}}}), "not a list"),
            (
                on("PreToolUse", &json!({"matcher": {}, "hooks": []})),
                "`matcher`",
            ),
            (
                on(
                    "PermissionRequest",
                    &json!({"type": "command", "command": "x"}),
                ),
                "no `hooks`",
            ),
            (
                on(
                    "PreToolUse",
                    &json!({"hooks": [{"type": "command", "command": "x", "timeout": 0}]}),
                ),
                "`timeout`",
            ),
            (
                on("PreToolUse", &json!({"hooks": [{"type": "script"}]})),
                "`type`",
            ),
        ] {
            assert!(
                file_fault(&settings).is_some_and(|fault| fault.contains(named)),
                "{settings}"
            );
        }
    }

    #[test]
    fn what_the_client_tolerates_is_no_fault() {
        for settings in [
            json!({"newKey": 1, "env": {"A": 1}, "permissions": {"allow": [1]}}),
            on("PostToolUse", &json!({"matcher": {}, "hooks": []})),
            on(
                "PreToolUse",
                &json!({"hooks": [{"type": "command", "command": "", "newField": 1}]}),
            ),
        ] {
            assert_eq!(file_fault(&settings), None, "{settings}");
        }
    }
}
