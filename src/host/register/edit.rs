//! Puts hookd's entries into the text of a settings file, and takes them out again.
//!
//! The file is the user's. Everything that is not hookd's keeps its bytes and its place: Codex
//! ties each approval to an entry's index.

use anyhow::{Context, Result, anyhow, bail};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use crate::host::handler;
use crate::host::settings::{self, BYTE_ORDER_MARK, Syntax};

/// The exact text with `entries`, each under its event, as hookd's whole part of it.
///
/// `required` are top-level keys that the host wants, added where they are absent. An error reads
/// on from the file's name.
pub(super) fn with_entries(
    text: &str,
    syntax: Syntax,
    required: &[(&str, Value)],
    entries: &[(&str, Value)],
) -> Result<String> {
    let body = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    let mark = &text[..text.len() - body.len()];
    let body = if body.trim().is_empty() { "{}\n" } else { body };
    let root = CstRootNode::parse(body, &ParseOptions::default())
        .map_err(|error| anyhow!("is not valid JSON ({error})"))?;
    let top = root
        .object_value_or_create()
        .context("does not hold a JSON object")?;
    for (key, value) in required {
        if top.get(key).is_none() {
            top.append(key, input(value));
        }
    }
    if syntax == Syntax::JsonOfEvents {
        set_entries(&top, entries)?;
        return Ok(format!("{mark}{root}"));
    }
    refuse_twice(&top, "hooks")?;
    if entries.is_empty() && top.object_value("hooks").is_none() {
        return Ok(text.to_owned());
    }
    let hooks = top
        .object_value_or_create("hooks")
        .context("has a `hooks` that is not an object")?;
    let removed_an_event = set_entries(&hooks, entries)?;
    if removed_an_event
        && is_hollow(&hooks.children())
        && let Some(property) = top.get("hooks")
    {
        property.remove();
    }
    Ok(format!("{mark}{root}"))
}

/// Says whether an event went because hookd's entry was all that it had.
fn set_entries(events: &CstObject, entries: &[(&str, Value)]) -> Result<bool> {
    for (event, entry) in entries {
        refuse_twice(events, event)?;
        let list = events
            .array_value_or_create(event)
            .with_context(|| format!("has a `hooks.{event}` that is not a list"))?;
        keep_only(&list, Some(entry));
    }
    let mut removed_an_event = false;
    for property in events.properties() {
        let name = property.decoded_name();
        if entries
            .iter()
            .any(|(event, _)| name.as_deref() == Some(event))
        {
            continue;
        }
        if let Some(list) = property.array_value()
            && keep_only(&list, None)
            && is_hollow(&list.children())
        {
            property.remove();
            removed_an_event = true;
        }
    }
    Ok(removed_an_event)
}

/// Whether nothing is left in `text` that a user could have put there, not even a comment.
pub(super) fn is_empty(text: &str, required: &[(&str, Value)]) -> bool {
    let Ok(Value::Object(top)) = settings::parse(text, Syntax::JsonWithMark) else {
        return false;
    };
    top.keys()
        .all(|key| required.iter().any(|(name, _)| name == key))
}

/// Of two equal keys a host takes the last, and an edit to the other would change nothing.
fn refuse_twice(object: &CstObject, key: &str) -> Result<()> {
    let mut properties = object.properties();
    properties.retain(|property| property.decoded_name().as_deref() == Some(key));
    if properties.len() > 1 {
        bail!("has the key `{key}` twice");
    }
    Ok(())
}

/// Leaves `wanted` as hookd's one entry in an event's list. Says whether it removed any.
fn keep_only(list: &CstArray, mut wanted: Option<&Value>) -> bool {
    let mut removed = false;
    for element in list.elements() {
        let Some(entry) = element.as_object() else {
            continue;
        };
        let handlers = match entry.array_value("hooks") {
            Some(group) => group.elements(),
            None => vec![element.clone()],
        };
        let (own, foreign): (Vec<_>, Vec<_>) = handlers
            .into_iter()
            .partition(|node| handler::hookd_path(&value(node)).is_some());
        if own.is_empty() {
            continue;
        }
        if !foreign.is_empty() {
            own.into_iter().for_each(CstNode::remove);
        } else if let Some(wanted) = wanted.take() {
            if value(&element) != *wanted {
                entry.replace_with(input(wanted));
            }
        } else {
            element.remove();
            removed = true;
        }
    }
    if let Some(wanted) = wanted {
        // A list on one line stays on one. The parser would unfold it for an object, but writes a
        // number's text as it is.
        let is_one_line =
            !list.elements().is_empty() && !list.children().iter().any(CstNode::is_newline);
        list.append(if is_one_line {
            CstInputValue::Number(wanted.to_string())
        } else {
            input(wanted)
        });
    }
    removed
}

/// Whether a list or object holds neither a value nor a comment.
fn is_hollow(children: &[CstNode]) -> bool {
    children
        .iter()
        .all(|node| node.is_token() || node.is_whitespace() || node.is_newline())
}

/// What cannot be read is nobody's entry, and so is left alone.
fn value(node: &CstNode) -> Value {
    settings::parse_loosely(&node.to_string())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(key, value)| (key.clone(), input(value)))
                .collect(),
        ),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn entry(program: &str) -> Value {
        let args = ["run", "--via", "local"];
        json!({"hooks": [{"type": "command", "command": program, "args": args}]})
    }

    fn add(text: &str) -> String {
        with_entries(text, Syntax::Json, &[], &[("Stop", entry("/bin/hookd"))]).unwrap()
    }

    fn remove(text: &str) -> String {
        with_entries(text, Syntax::Json, &[], &[]).unwrap()
    }

    #[test]
    fn adding_then_removing_gives_back_every_byte() {
        for text in [
            "{\n  \"model\": \"x\"\n}\n",
            "\u{feff}{\r\n\t\"env\": {\"NAME\": \"한글\"}\r\n}",
            "// why\n{\n    \"hooks\": {\n        // mine\n        \"Other\": []\n    }\n}\n",
            "{\n  \"hooks\": {\n    \"Stop\": [\n      {\"hooks\": [{\"command\": \
                 \"./mine\"}]}\n    ]\n  }\n}\n",
            "{\n  \"hooks\": {\n    \"Stop\": [{ \"hooks\": [{ \"command\": \"./mine\" }] \
                 }]\n  }\n}\n",
        ] {
            let added = add(text);
            assert!(added.contains("/bin/hookd"), "{added}");
            assert_eq!(add(&added), added);
            assert_eq!(remove(&added), text);
        }
    }

    #[test]
    fn a_file_of_events_gets_no_hooks_key() {
        let text = "{\n  \"Other\": []\n}\n";
        let entries = [("Stop", entry("/bin/hookd"))];
        let added = with_entries(text, Syntax::JsonOfEvents, &[], &entries).unwrap();
        let read = settings::parse(&added, Syntax::JsonOfEvents).unwrap();
        assert_eq!(
            read,
            json!({"hooks": {"Other": [], "Stop": [entry("/bin/hookd")]}})
        );
        assert_eq!(
            with_entries(&added, Syntax::JsonOfEvents, &[], &[]).unwrap(),
            text
        );
    }

    #[test]
    fn new_lines_follow_the_files_own_endings_and_indentation() {
        let added = add("{\r\n\t\"a\": 1\r\n}\r\n");
        assert!(added.contains("\r\n\t\t\"Stop\""), "{added:?}");
        assert!(!added.replace("\r\n", "").contains('\n'), "{added:?}");
    }

    #[test]
    fn an_old_entry_is_replaced_in_its_place_and_duplicates_go() {
        let mine = json!({"hooks": [{"command": "./mine"}]});
        let old = json!({"hooks": {"Stop": [entry("/old/hookd"), mine, entry("/older/hookd")]}});
        let new: Value = serde_json::from_str(&add(&old.to_string())).unwrap();
        assert_eq!(new, json!({"hooks": {"Stop": [entry("/bin/hookd"), mine]}}));
    }

    #[test]
    fn a_handler_that_shares_a_group_with_hookd_stays() {
        let group = json!({"hooks": [{"command": "hookd run"}, {"command": "./mine"}]});
        let left = remove(&json!({"hooks": {"Stop": [group]}}).to_string());
        let left: Value = serde_json::from_str(&left).unwrap();
        assert_eq!(
            left,
            json!({"hooks": {"Stop": [{"hooks": [{"command": "./mine"}]}]}})
        );
    }

    #[test]
    fn a_shape_that_cannot_take_an_entry_is_refused() {
        for (text, cause) in [
            ("[]", "JSON object"),
            (r#"{"hooks": []}"#, "not an object"),
            (r#"{"hooks": {"Stop": {}}}"#, "not a list"),
            (r#"{"hooks": {}, "hooks": {}}"#, "twice"),
            (r#"{"hooks": {"Stop": [], "Stop": []}}"#, "twice"),
        ] {
            let error =
                with_entries(text, Syntax::Json, &[], &[("Stop", entry("hookd"))]).unwrap_err();
            assert!(error.to_string().contains(cause), "{text}: {error}");
        }
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn any_path_and_any_other_setting_survive(folder in ".{0,12}", other in ".{0,12}") {
            let wanted = entry(&format!("/{folder}/hookd"));
            let before = json!({"other": other});
            let entries = [("Stop", wanted.clone())];
            let added = with_entries(&before.to_string(), Syntax::Json, &[], &entries).unwrap();
            let read = |text: &str| serde_json::from_str::<Value>(text).unwrap();
            prop_assert_eq!(read(&added), json!({"other": other, "hooks": {"Stop": [wanted]}}));
            prop_assert_eq!(read(&remove(&added)), before);
        }
    }
}
