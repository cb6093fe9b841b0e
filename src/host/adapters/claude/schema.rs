//! The faults for which Claude Code drops a handler, or a whole settings file with every hook in
//! it.
//!
//! Only what the client was seen to refuse is here. It tolerates keys that it does not know, and so
//! does this.

use serde_json::Value;

/// What a value has to be.
#[derive(Clone, Copy)]
enum Shape {
    Text,
    Flag,
    List,
    Object,
    Number,
    Seconds,
    OneOf(&'static [&'static str]),
}

impl Shape {
    fn fits(self, value: &Value) -> bool {
        match self {
            Self::Text => value.is_string(),
            Self::Flag => value.is_boolean(),
            Self::List => value.is_array(),
            Self::Object => value.is_object(),
            Self::Number => value.is_number(),
            Self::Seconds => value.as_f64().is_some_and(|seconds| seconds > 0.0),
            Self::OneOf(words) => words.iter().any(|word| value == word),
        }
    }

    fn description(self) -> String {
        match self {
            Self::Text => "text".to_owned(),
            Self::Flag => "`true` or `false`".to_owned(),
            Self::List => "a list".to_owned(),
            Self::Object => "an object".to_owned(),
            Self::Number => "a number".to_owned(),
            Self::Seconds => "a number above 0".to_owned(),
            Self::OneOf(words) => format!("one of {}", words.join(", ")),
        }
    }
}

/// The keys that must have each shape.
type Shapes = &'static [(Shape, &'static [&'static str])];

const SETTINGS: Shapes = &[
    (
        Shape::Text,
        &[
            "agent",
            "apiKeyHelper",
            "autoUpdatesChannel",
            "awsAuthRefresh",
            "awsCredentialExport",
            "language",
            "model",
            "otelHeadersHelper",
            "outputStyle",
            "plansDirectory",
        ],
    ),
    (
        Shape::Flag,
        &[
            "alwaysThinkingEnabled",
            "autoMemoryEnabled",
            "disableAllHooks",
            "enableAllProjectMcpServers",
            "includeCoAuthoredBy",
            "includeGitInstructions",
            "respectGitignore",
            "skipDangerousModePermissionPrompt",
            "spinnerTipsEnabled",
        ],
    ),
    (
        Shape::List,
        &[
            "availableModels",
            "claudeMdExcludes",
            "companyAnnouncements",
        ],
    ),
    (
        Shape::Object,
        &[
            "enabledPlugins",
            "env",
            "fileSuggestion",
            "permissions",
            "sandbox",
            "statusLine",
            "worktree",
        ],
    ),
    (Shape::Number, &["cleanupPeriodDays"]),
];
const PERMISSION_MODES: &[&str] = &[
    "acceptEdits",
    "auto",
    "bypassPermissions",
    "default",
    "dontAsk",
    "manual",
    "plan",
];
const PERMISSIONS: Shapes = &[
    (
        Shape::List,
        &["additionalDirectories", "allow", "ask", "deny"],
    ),
    (Shape::OneOf(PERMISSION_MODES), &["defaultMode"]),
];
const GROUP: Shapes = &[(Shape::Text, &["matcher"])];
const HANDLER: Shapes = &[
    (Shape::Seconds, &["timeout"]),
    (Shape::List, &["args"]),
    (Shape::Text, &["if", "statusMessage"]),
    (Shape::Flag, &["async", "asyncRewake", "once"]),
    (Shape::OneOf(&["bash", "powershell"]), &["shell"]),
];

/// A hook on these may be guarding the file's permissions, so one that cannot be loaded takes the
/// file with it.
const GUARDING_EVENTS: [&str; 2] = ["PreToolUse", "PermissionRequest"];

/// Why the client would drop this whole file.
pub(super) fn file_fault(settings: &Value) -> Option<String> {
    misshapen(settings, "", SETTINGS)
        .or_else(|| misshapen(&settings["permissions"], "permissions.", PERMISSIONS))
        .or_else(|| {
            GUARDING_EVENTS
                .into_iter()
                .find_map(|event| event_fault(settings, event))
        })
}

fn event_fault(settings: &Value, event: &str) -> Option<String> {
    let Some(groups) = settings["hooks"].get(event)?.as_array() else {
        return Some(format!("`hooks.{event}` is not a list"));
    };
    for (index, group) in groups.iter().enumerate() {
        let mut handlers = group["hooks"].as_array().into_iter().flatten();
        if let Some(fault) = group_fault(group).or_else(|| handlers.find_map(handler_fault)) {
            return Some(format!(
                "in entry {} of `hooks.{event}`, {fault}",
                index + 1
            ));
        }
    }
    None
}

pub(super) fn group_fault(group: &Value) -> Option<String> {
    if !group["hooks"].is_array() {
        return Some("there is no `hooks` list".to_owned());
    }
    misshapen(group, "", GROUP)
}

pub(super) fn handler_fault(handler: &Value) -> Option<String> {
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
    misshapen(handler, "", HANDLER)
}

fn misshapen(object: &Value, prefix: &str, shapes: Shapes) -> Option<String> {
    for &(shape, keys) in shapes {
        for key in keys {
            if object.get(key).is_some_and(|value| !shape.fits(value)) {
                return Some(format!("`{prefix}{key}` is not {}", shape.description()));
            }
        }
    }
    None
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
