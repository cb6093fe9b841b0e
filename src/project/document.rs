//! A project's manifests and task files, in whichever format, as one kind of value.

use std::fmt::Display;

use serde_json::{Map, Value};

use super::Project;
use crate::base::{files, text};
use crate::outcome::{Broken, BrokenKind};

/// The largest manifest or task file that is read. People's are under a tenth of this, and parsing
/// takes up to 300 times a file's size in memory.
pub(crate) const LARGEST_FILE: u64 = 2 << 20;

/// The text of one of the project's files, or `None` if there is no such file.
pub(super) fn read(project: &Project, name: &str) -> Result<Option<String>, Broken> {
    let path = project.path(name);
    // A folder may have a manifest's name.
    if !path.is_file() {
        return Ok(None);
    }
    let bytes = files::read_within(&path, LARGEST_FILE).map_err(|error| Broken {
        remedy: format!("Check that `{name}` can be read, and is what its name says."),
        ..error.into()
    })?;
    Ok(bytes.map(|bytes| text::decode(&bytes).into_owned()))
}

pub(super) fn unreadable(name: &str, why: impl Display) -> Broken {
    let why = why.to_string();
    let why = text::cut(why.lines().next().unwrap_or(""), 200);
    let cause = format!("`{name}` cannot be read: {why}");
    Broken::new(BrokenKind::Config, cause, "Correct that file's syntax.")
}

pub(super) fn json(text: &str) -> anyhow::Result<Value> {
    Ok(serde_json::from_str(text)?)
}

/// JSON that may have comments and trailing commas.
pub(crate) fn jsonc(text: &str) -> anyhow::Result<Value> {
    let options = jsonc_parser::ParseOptions::default();
    Ok(jsonc_parser::parse_to_serde_value(text, &options)?)
}

pub(crate) fn toml(text: &str) -> anyhow::Result<Value> {
    Ok(toml::from_str(text)?)
}

pub(crate) fn yaml(text: &str) -> anyhow::Result<Value> {
    Ok(serde_saphyr::from_str(text)?)
}

/// Sections of keys, where an indented line continues the value above.
pub(crate) fn ini(text: &str) -> Value {
    let mut sections = Map::new();
    let mut section = String::new();
    let mut key = None;
    for line in text.lines() {
        let content = line.split(" #").next().unwrap_or(line).trim();
        if content.is_empty() || content.starts_with(['#', ';']) {
            continue;
        }
        if line.starts_with([' ', '\t'])
            && let Some(key) = &key
            && let Value::String(value) = &mut sections[&section][key]
        {
            value.push('\n');
            value.push_str(content);
        } else if let Some(name) = content
            .strip_prefix('[')
            .and_then(|it| it.strip_suffix(']'))
        {
            name.clone_into(&mut section);
            key = None;
            sections.entry(name).or_insert_with(|| Map::new().into());
        } else if let Some((name, value)) = content.split_once(['=', ':']) {
            let name = name.trim().to_owned();
            let table = sections.entry(&section).or_insert(Value::Null);
            table[&name] = value.trim().into();
            key = Some(name);
        }
    }
    sections.into()
}

/// The keys and values of a table. Anything else has none.
pub(super) fn entries(table: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let pairs = table.as_object().into_iter().flatten();
    pairs.map(|(key, value)| (key.as_str(), value))
}

/// The values of a table.
pub(super) fn values(table: &Value) -> impl Iterator<Item = &Value> {
    entries(table).map(|(_, value)| value)
}

/// The items of a list. One value by itself stands for a list of it, as most tools allow.
pub(super) fn items(list: &Value) -> &[Value] {
    match list {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

/// Those [`items`] that are strings.
pub(super) fn strings(list: &Value) -> impl Iterator<Item = &str> {
    items(list).iter().filter_map(Value::as_str)
}

/// The texts between quotes in a line of code, such as a Gemfile's or a Gradle build's.
pub(super) fn quoted(code: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut rest = code;
    while let Some(start) = rest.find(['"', '\'']) {
        let quote = &rest[start..=start];
        let Some((inside, after)) = rest[start + 1..].split_once(quote) else {
            break;
        };
        found.push(inside);
        rest = after;
    }
    found
}
