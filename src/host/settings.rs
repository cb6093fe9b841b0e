//! A host's settings file, read as strictly as the host reads it: what a host cannot parse, it
//! drops in silence.

use std::path::Path;

use jsonc_parser::ParseOptions;
use serde_json::Value;

use super::launch;
use crate::base::{dirs, files, paths};
use crate::project::Project;

/// What a host's parser takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    Json,
    /// A byte-order mark may come first.
    JsonWithMark,
    JsonWithComments,
}

/// One handler, and where it stands.
pub(crate) struct Handler<'a> {
    pub event: &'a str,
    /// Its group's index in the event's list, and its own in the group.
    pub place: (usize, usize),
    /// The group, or for a host without groups the handler itself.
    pub entry: &'a Value,
    pub value: &'a Value,
}

/// A file's exact text, or `None` if there is no such file. The error reads on from the file's
/// name.
pub(crate) fn text(path: &Path) -> Result<Option<String>, String> {
    let bytes = files::read(path).map_err(|error| format!("cannot be read ({})", error.kind()))?;
    match bytes.map(String::from_utf8).transpose() {
        Ok(text) if text.as_ref().is_none_or(|text| !text.contains('\0')) => Ok(text),
        _ => Err("is not saved as UTF-8".to_owned()),
    }
}

/// The settings that a host would find in this text. The error reads on from the file's name.
pub(crate) fn parse(text: &str, syntax: Syntax) -> Result<Value, String> {
    let text = match text.strip_prefix('\u{feff}') {
        Some(rest) if syntax == Syntax::JsonWithMark => rest,
        Some(_) => return Err("starts with a byte-order mark".to_owned()),
        None => text,
    };
    if text.trim().is_empty() {
        return Ok(Value::Object(serde_json::Map::new()));
    }
    let value = if syntax == Syntax::JsonWithComments {
        jsonc_parser::parse_to_serde_value(text, &ONLY_COMMENTS).map_err(|error| error.to_string())
    } else {
        serde_json::from_str(text).map_err(|error| error.to_string())
    };
    match value {
        Ok(value @ Value::Object(_)) => Ok(value),
        Ok(_) => Err("does not hold a JSON object".to_owned()),
        Err(error) => Err(format!("is not valid JSON ({error})")),
    }
}

/// As much as can be made of a text, for a file that is only consulted. What cannot be read says
/// nothing.
pub(crate) fn parse_loosely(text: &str) -> Value {
    jsonc_parser::parse_to_serde_value(
        text.trim_start_matches('\u{feff}'),
        &ParseOptions::default(),
    )
    .unwrap_or_default()
}

/// [`parse_loosely`] for a file that may not be there.
pub(crate) fn consult(path: &Path) -> Value {
    files::read_text(path)
        .ok()
        .flatten()
        .map_or(Value::Null, |text| parse_loosely(&text))
}

const ONLY_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Every handler in the settings, whether or not the host groups them.
fn handlers(settings: &Value) -> Vec<Handler<'_>> {
    let mut found = Vec::new();
    for (event, list) in settings["hooks"].as_object().into_iter().flatten() {
        for (group, entry) in list.as_array().into_iter().flatten().enumerate() {
            let values = entry["hooks"]
                .as_array()
                .map_or(std::slice::from_ref(entry), Vec::as_slice);
            found.extend(values.iter().enumerate().map(|(at, value)| Handler {
                event,
                place: (group, at),
                entry,
                value,
            }));
        }
    }
    found
}

/// The handlers that start hookd.
pub(crate) fn own_handlers(settings: &Value) -> Vec<Handler<'_>> {
    handlers(settings)
        .into_iter()
        .filter(|handler| launch::is_hookd(handler.value))
        .collect()
}

/// A file as a person would name it: from the project's root, or from their home.
pub(crate) fn name(path: &Path, project: &Project) -> String {
    let from_home = || Some(format!("~/{}", paths::relative(path, &dirs::home()?)?));
    project
        .relative(path)
        .or_else(from_home)
        .unwrap_or_else(|| paths::slashed(path))
}
