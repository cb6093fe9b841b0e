//! The plugin file for a host that has no command hooks. It is `install/opencode/hookd.js` with the
//! registered command filled in, and it reads back as if it were settings.

use jsonc_parser::ParseOptions;
use serde_json::{Map, Value, json};

use crate::base::digest;
use crate::event::Moment;

const SOURCE: &str = include_str!("../../install/opencode/hookd.js");
const REGISTRATION_START: &str = "const registration =";
/// The comment that follows the registration. The code comes after it.
const REGISTRATION_END: &str = "// The registration ends here.";

/// The events that the shim sends.
pub(super) const EVENTS: &[(&str, Moment)] = &[
    ("SessionStart", Moment::SessionStart),
    ("UserPromptSubmit", Moment::Prompt),
    ("PreToolUse", Moment::BeforeTool),
    ("PostToolUse", Moment::AfterTool),
    ("Stop", Moment::Stop),
    ("SubagentStop", Moment::SubagentStop),
];

/// The shim's text in three parts.
struct Parts<'a> {
    head: &'a str,
    registration: &'a str,
    code: &'a str,
}

impl<'a> Parts<'a> {
    fn split(text: &'a str) -> Option<Self> {
        let (head, rest) = text.split_once(REGISTRATION_START)?;
        let (registration, code) = rest.split_once(REGISTRATION_END)?;
        Some(Self {
            head,
            registration: registration.trim().trim_end_matches(';'),
            code,
        })
    }

    /// Of the letters and digits alone, so that it outlasts a project's formatter.
    fn code_digest(&self) -> String {
        digest::of(self.code.replace(|c: char| !c.is_alphanumeric(), ""))
    }
}

/// The file for these entries. Each has the same `command` and `args`, and may have a reply to give
/// `ifMissing`.
pub(super) fn text(entries: &[(&str, Value)]) -> String {
    let parts = Parts::split(SOURCE).expect("the shim has a registration");
    let mut registration = json!({"command": "", "args": [], "ifMissing": {}});
    for (event, entry) in entries {
        registration["command"] = entry["command"].clone();
        registration["args"] = entry["args"].clone();
        if let Some(reply) = entry.get("ifMissing") {
            registration["ifMissing"][event] = reply.clone();
        }
    }
    registration["digest"] = parts.code_digest().into();
    let Parts { head, code, .. } = parts;
    // The project's linters have no say over a file that `init` replaces.
    let text = format!(
        "/* eslint-disable */\n{head}{REGISTRATION_START} \
         {registration:#};\n{REGISTRATION_END}{code}"
    );
    text.replace("\r\n", "\n")
}

/// The settings that would do what the shim does. The error reads on from the file's name.
pub(super) fn as_settings(text: &str) -> Result<Value, String> {
    let foreign = || "is not the plugin that `hookd init` writes".to_owned();
    let parts = Parts::split(text).ok_or_else(foreign)?;
    let registration: Value =
        jsonc_parser::parse_to_serde_value(parts.registration, &ParseOptions::default())
            .map_err(|_| foreign())?;
    let handler = json!({"command": registration["command"], "args": registration["args"]});
    let mut hooks = Map::new();
    for &(event, _) in EVENTS {
        hooks.insert(event.to_owned(), json!([handler]));
    }
    let current = Parts::split(SOURCE).map(|shipped| shipped.code_digest());
    Ok(json!({
        "hooks": hooks,
        "edited": registration["digest"] != parts.code_digest(),
        "outdated": registration["digest"].as_str() != current.as_deref(),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written() -> String {
        text(&[("Stop", json!({"command": "/it's/hookd", "args": ["run"]}))])
    }

    #[test]
    fn it_reads_back_with_its_command_even_after_a_formatter() {
        let formatted = written()
            .replace("\"command\":", "command:")
            .replace(";\n", "\r\n");
        let settings = as_settings(&formatted).unwrap();
        assert_eq!(settings["hooks"]["PreToolUse"][0]["command"], "/it's/hookd");
        assert_eq!(settings["edited"], false);
        assert_eq!(settings["outdated"], false);
    }

    #[test]
    fn a_change_to_its_code_shows_and_another_plugin_is_not_taken_for_it() {
        let edited = written().replace("throw new Error", "void");
        assert_eq!(as_settings(&edited).unwrap()["edited"], true);
        assert!(as_settings("export default {}").is_err());
    }
}
