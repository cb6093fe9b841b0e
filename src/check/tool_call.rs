//! A call to a tool of an MCP server. Nothing is known of such a tool but its name and its input.

use std::path::Path;

use serde_json::Value;

use crate::base::text;

pub(crate) struct ToolCall<'a> {
    pub name: &'a str,
    /// The words of its name, the server's included.
    pub words: Vec<String>,
    pub input: Value,
    pub cwd: &'a Path,
}

impl<'a> ToolCall<'a> {
    pub(crate) fn new(name: &'a str, input_json: &str, cwd: &'a Path) -> Self {
        Self {
            name,
            words: text::words_in_name(name),
            // A server refuses input that is not JSON, so only the name is left to judge.
            input: serde_json::from_str(input_json).unwrap_or_default(),
            cwd,
        }
    }

    /// Whether its name has one of these words.
    pub(crate) fn is_named(&self, words: &[&str]) -> bool {
        self.words.iter().any(|word| words.contains(&word.as_str()))
    }

    /// The strings that it is given under these keys, singly or in a list.
    pub(crate) fn texts(&self, keys: &[&str]) -> Vec<&str> {
        let mut texts = Vec::new();
        for key in keys {
            match &self.input[key] {
                Value::String(text) => texts.push(text.as_str()),
                Value::Array(items) => texts.extend(items.iter().filter_map(Value::as_str)),
                _ => {}
            }
        }
        texts
    }
}
