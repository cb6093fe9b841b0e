//! The handlers in a host's settings, and which of them are hookd's.

use serde_json::Value;

use super::scope::Via;

/// The keys under which hosts keep a handler's command.
const COMMAND_KEYS: [&str; 4] = ["command", "bash", "powershell", "commandWindows"];
/// What `init` may put before the program, in this order.
const PREAMBLES: [&str; 5] = [
    "echo `# <#`; ",
    "command -v hookd >/dev/null && ",
    "exec ",
    "try { ",
    "& ",
];

/// One handler, and where it stands.
#[derive(Clone, Copy)]
pub(super) struct Handler<'a> {
    pub event: &'a str,
    /// Its group's index in the event's list.
    pub group_index: usize,
    /// Its own index in the group.
    pub index: usize,
    /// The group, or for a host without groups the handler itself.
    pub entry: &'a Value,
    pub value: &'a Value,
}

impl Handler<'_> {
    /// Empty if it has none.
    pub(super) fn matcher(&self) -> &str {
        self.entry["matcher"].as_str().unwrap_or_default()
    }

    pub(super) fn is_hookd(&self) -> bool {
        hookd_path(self.value).is_some()
    }

    /// Whether the host goes on without waiting for its answer.
    pub(super) fn runs_in_background(&self) -> bool {
        self.value["async"] == true || self.value["asyncRewake"] == true
    }

    /// The registration that its `--via` names.
    pub(super) fn via(&self) -> Option<Via> {
        if let Some(argument) = self.value["args"][2].as_str() {
            return Via::parse(argument);
        }
        let (_, rest) = commands(self.value).find_map(|command| command.split_once(" --via "))?;
        Via::parse(rest.split(' ').next()?)
    }
}

/// Every handler in the settings, whether or not the host groups them.
pub(super) fn all_in(settings: &Value) -> Vec<Handler<'_>> {
    let mut found = Vec::new();
    for (event, list) in settings["hooks"].as_object().into_iter().flatten() {
        for (group_index, entry) in list.as_array().into_iter().flatten().enumerate() {
            let values = match entry["hooks"].as_array() {
                Some(group) => group.as_slice(),
                None => std::slice::from_ref(entry),
            };
            for (index, value) in values.iter().enumerate() {
                found.push(Handler {
                    event,
                    group_index,
                    index,
                    entry,
                    value,
                });
            }
        }
    }
    found
}

/// The handlers that start hookd.
pub(super) fn own_in(settings: &Value) -> Vec<Handler<'_>> {
    let mut handlers = all_in(settings);
    handlers.retain(Handler::is_hookd);
    handlers
}

/// The path by which a handler names hookd, if it starts the dispatcher and nothing else: one that
/// `init` wrote, or the plain form by hand.
pub(super) fn hookd_path(handler: &Value) -> Option<String> {
    if let (Some(program), Some(args)) = (handler["command"].as_str(), handler["args"].as_array()) {
        let dispatches = args.first().is_none_or(|verb| verb == "run");
        return (dispatches && names_hookd(program)).then(|| program.to_owned());
    }
    commands(handler)
        .filter_map(program_in)
        .find(|path| names_hookd(path))
}

fn names_hookd(path: &str) -> bool {
    matches!(path.rsplit(['/', '\\']).next(), Some("hookd" | "hookd.exe"))
}

/// The one word that a command starts, once what `init` puts around it is taken away.
fn program_in(command: &str) -> Option<String> {
    let call = match command.split_once(" run --via ") {
        Some((call, _)) => call,
        None => command.trim().trim_end_matches(" run"),
    };
    let mut word = call;
    for preamble in PREAMBLES {
        word = word.strip_prefix(preamble).unwrap_or(word);
    }
    if let Some(quoted) = word
        .strip_prefix('\'')
        .and_then(|rest| rest.strip_suffix('\''))
    {
        let is_powershell = call.contains("& '");
        return Some(if is_powershell {
            quoted.replace("''", "'").replace("’’", "’")
        } else {
            quoted.replace(r"'\''", "'")
        });
    }
    let is_quoted = word.starts_with('"') && word.ends_with('"') && word.matches('"').count() == 2;
    let is_one_word = is_quoted || !word.contains([' ', ';', '&', '|']);
    is_one_word.then(|| word.replace('"', ""))
}

fn commands(handler: &Value) -> impl Iterator<Item = &str> {
    COMMAND_KEYS.iter().filter_map(|key| handler[key].as_str())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn other_uses_of_the_name_are_not_hookds_entries() {
        for command in [
            "hookd gate",
            "./not-hookd run",
            "echo hookd",
            "mine && /bin/hookd",
            "tool run --via local",
            "/opt/hookd/notify",
        ] {
            assert_eq!(hookd_path(&json!({"command": command})), None, "{command}");
        }
        assert_eq!(
            hookd_path(&json!({"command": "hookd", "args": ["check"]})),
            None
        );
        let by_hand = json!({"command": "/usr/bin/hookd run"});
        assert_eq!(hookd_path(&by_hand).as_deref(), Some("/usr/bin/hookd"));
    }
}
