//! Reads each config format into one kind of value, and gives lenient access to it.

use anyhow::{Context, Result};
use serde_json::Value;
use serde_saphyr::options::DuplicateKeyPolicy;

use crate::base::paths;
use crate::check::weakening::lang;
use crate::project::document::{ini, jsonc};

/// The parser recurses, and no real config comes near this.
const DEEPEST_YAML: usize = 48;

pub(super) fn parse(path: &str, text: &str) -> Result<Value> {
    if text.trim().is_empty() {
        return Ok(Value::Null);
    }
    if let Some(grammar) = lang::grammar(path) {
        return super::script::evaluate(grammar, text).context("it does not parse");
    }
    let name = paths::name(path);
    match name.rsplit_once('.').map_or("", |(_, extension)| extension) {
        "toml" => Ok(toml::from_str(text)?),
        "json" | "jsonc" => jsonc(text),
        "yml" | "yaml" => yaml(text),
        "eslintrc" | "nycrc" | "c8rc" => jsonc(text).or_else(|_| yaml(text)),
        _ => Ok(ini(text)),
    }
}

/// As lenient as the CI services are. The last document counts, since GitLab allows a header.
fn yaml(text: &str) -> Result<Value> {
    let options = serde_saphyr::options! {
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        budget: serde_saphyr::budget! {
            max_depth: DEEPEST_YAML,
            enforce_alias_anchor_ratio: false,
        },
    };
    let mut documents: Vec<Value> = serde_saphyr::from_multiple_with_options(text, options)?;
    Ok(documents.pop().unwrap_or(Value::Null))
}

/// Access that treats what is missing, or of another type, as empty.
pub(super) trait Document {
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
        if let Some(value) = self.get(key) {
            return value;
        }
        let dashed = key.replace('_', "-");
        let found = self
            .entries()
            .find(|(name, _)| name.replace('_', "-") == dashed);
        found.map_or(&Value::Null, |(_, value)| value)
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
        // A text that does not parse is no number.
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
