//! Reads each config format into one kind of value, and gives lenient access to it.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::base::text::size;
use crate::check::weakening::paths::{self, Grammar};
use crate::project::document::{LARGEST_FILE, ini};

/// The parsers recurse, and no real config comes near this.
const MAX_DEPTH: usize = 48;

pub(crate) fn parse(path: &str, text: &str) -> Result<Value> {
    if text.trim().is_empty() {
        return Ok(Value::Null);
    }
    ensure!(
        text.len() as u64 <= LARGEST_FILE,
        "it is larger than {}",
        size(LARGEST_FILE)
    );
    if let Some(language) = Grammar::from_path(path) {
        return super::script::evaluate(language, text).context("it does not parse");
    }
    ensure!(depth(text) <= MAX_DEPTH, "it is nested too deeply");
    let name = paths::name(path);
    match name.rsplit_once('.').map_or("", |(_, extension)| extension) {
        "toml" => Ok(toml::from_str(text)?),
        "json" | "jsonc" => json(text),
        "yml" | "yaml" => yaml(text),
        "eslintrc" | "nycrc" | "c8rc" => json(text).or_else(|_| yaml(text)),
        _ => Ok(ini(text)),
    }
}

fn depth(text: &str) -> usize {
    let depths = text.bytes().scan(0_usize, |depth, byte| {
        match byte {
            b'[' | b'{' => *depth += 1,
            b']' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

fn json(text: &str) -> Result<Value> {
    Ok(jsonc_parser::parse_to_serde_value(
        text,
        &jsonc_parser::ParseOptions::default(),
    )?)
}

fn yaml(text: &str) -> Result<Value> {
    // GitLab's `!reference` is a tag that no other reader knows.
    Ok(serde_saphyr::from_str(&text.replace("!reference ", ""))?)
}

/// Access that treats what is missing, or of another type, as empty.
pub(crate) trait Document {
    /// The value of a key, with `-` and `_` taken as the same letter.
    fn key(&self, key: &str) -> &Value;
    fn entries(&self) -> impl Iterator<Item = (&str, &Value)>;
    /// The elements of a list, or else the value itself.
    fn items(&self) -> &[Value];
    /// The strings of a list, or the comma- or line-separated parts of a string.
    fn strings(&self) -> Vec<String>;
    fn number(&self) -> Option<f64>;
    fn flag(&self) -> Option<bool>;
    fn spelled(&self) -> String;
}

impl Document for Value {
    fn key(&self, key: &str) -> &Value {
        let other = || {
            self.entries()
                .find(|(name, _)| name.replace('_', "-") == key.replace('_', "-"))
                .map(|(_, value)| value)
        };
        self.get(key).or_else(other).unwrap_or(&Value::Null)
    }

    fn entries(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| (key.as_str(), value))
    }

    fn items(&self) -> &[Value] {
        match self {
            Value::Array(items) => items,
            Value::Null => &[],
            other => std::slice::from_ref(other),
        }
    }

    fn strings(&self) -> Vec<String> {
        match self {
            Value::String(text) => {
                let separators: &[char] = if text.contains('{') {
                    &['\n']
                } else {
                    &['\n', ',']
                };
                text.split(separators)
                    .map(str::trim)
                    .filter(|part| !part.is_empty())
                    .map(str::to_owned)
                    .collect()
            }
            _ => self
                .items()
                .iter()
                .filter_map(Value::as_str)
                .map(str::to_owned)
                .collect(),
        }
    }

    fn number(&self) -> Option<f64> {
        self.as_f64()
            .or_else(|| self.as_str()?.trim_end_matches('%').parse().ok())
    }

    fn flag(&self) -> Option<bool> {
        match self.spelled().to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Some(true),
            "false" | "no" | "off" | "0" => Some(false),
            _ => None,
        }
    }

    fn spelled(&self) -> String {
        self.as_str()
            .map_or_else(|| self.to_string(), str::to_owned)
    }
}
