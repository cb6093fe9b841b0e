//! One config file, checked against the schema. A mistake is told with its line, and costs only its
//! own key.

use std::fmt;

use serde_json::{Map, Value};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::schema::{CONFIG, Key, Shape};
use super::words;
use crate::base::{clock, glob, text};

/// A mistake in the config.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Problem {
    /// The file or the variable.
    pub source: String,
    pub line: Option<u32>,
    /// Dotted, such as `gate.steps`. Empty when the whole file was dropped.
    pub key: String,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(
            f,
            "{}{line}: {}",
            self.source,
            text::one_line(&self.message)
        )
    }
}

/// The hooks and profiles that exist, in any layer.
pub(crate) struct Names {
    pub hooks: Vec<String>,
    pub profiles: Vec<String>,
}

/// What is sound in one file.
pub(crate) struct Layer {
    pub source: String,
    pub values: Map<String, Value>,
    /// Where each dotted key was written.
    pub lines: Vec<(String, u32)>,
}

pub(crate) fn parse<'a>(source: &str, text: &'a str) -> Result<DeTable<'a>, Problem> {
    DeTable::parse(text)
        .map(Spanned::into_inner)
        .map_err(|error| Problem {
            source: source.into(),
            line: error.span().map(|span| text::position(text, span.start).0),
            key: String::new(),
            message: format!(
                "{}. The whole file is ignored until it parses as TOML",
                error.message().trim_end()
            ),
        })
}

impl Names {
    /// Adds the profiles, and the hooks with a `run`, that a file defines.
    pub(crate) fn learn(&mut self, table: &DeTable) {
        let entries = |name: &str| {
            table
                .get(name)
                .and_then(|value| value.get_ref().as_table())
                .into_iter()
                .flatten()
        };
        let own = entries("hooks").filter(|(_, hook)| hook.get_ref().get("run").is_some());
        self.hooks
            .extend(own.map(|(id, _)| id.get_ref().to_lowercase()));
        self.profiles
            .extend(entries("profiles").map(|(name, _)| name.get_ref().to_lowercase()));
    }
}

/// The known name that `word` spells in some letter case, or the message that offers the nearest.
pub(crate) fn known<'a>(
    kind: &str,
    word: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Result<&'a str, String> {
    let lower = word.trim().to_lowercase();
    names
        .clone()
        .find(|name| *name == lower)
        .ok_or_else(|| unknown(kind, word, names))
}

fn unknown<'a>(kind: &str, word: &str, names: impl Iterator<Item = &'a str>) -> String {
    let nearest = text::nearest(word, names).map(|name| format!(" (did you mean `{name}`?)"));
    format!(
        "unknown {kind} `{}`{}",
        text::cut(word.trim(), 60),
        nearest.unwrap_or_default()
    )
}

pub(crate) fn check(
    source: &str,
    text: &str,
    table: &DeTable,
    names: &Names,
    problems: &mut Vec<Problem>,
) -> Layer {
    let mut reader = Reader {
        source,
        text,
        names,
        problems,
        lines: Vec::new(),
    };
    let values = reader.table(table, CONFIG, "", 0).unwrap_or_default();
    Layer {
        source: source.into(),
        values,
        lines: reader.lines,
    }
}

struct Reader<'a> {
    source: &'a str,
    text: &'a str,
    names: &'a Names,
    problems: &'a mut Vec<Problem>,
    lines: Vec<(String, u32)>,
}

impl Reader<'_> {
    fn table(
        &mut self,
        table: &DeTable,
        keys: &[Key],
        path: &str,
        at: usize,
    ) -> Option<Map<String, Value>> {
        let mut values = Map::new();
        for (name, value) in table {
            let start = name.span().start;
            let name = name.get_ref().as_ref();
            let inner = if path.is_empty() {
                name.to_owned()
            } else {
                format!("{path}.{name}")
            };
            let Some(key) = keys.iter().find(|key| key.name == name) else {
                let misplaced = !path.is_empty() && CONFIG.iter().any(|key| key.name == name);
                let message = if misplaced {
                    format!("`{name}` does not belong in `[{path}]`: move it above the first table")
                } else {
                    unknown("key", name, keys.iter().map(|key| key.name))
                };
                self.report(&inner, start, &message);
                continue;
            };
            if name == "timeout" || name == "when" || name == "allow" {
                self.lines
                    .push((inner.clone(), text::position(self.text, start).0));
            }
            values.extend(
                self.value(value, &key.shape, &inner)
                    .map(|value| (name.to_owned(), value)),
            );
        }
        match keys
            .iter()
            .find(|key| key.required && !values.contains_key(key.name))
        {
            Some(key) if !table.contains_key(key.name) => {
                self.report(path, at, &format!("`{path}` needs `{}`", key.name))
            }
            Some(_) => {}
            None => return Some(values),
        }
        None
    }

    fn value(&mut self, value: &Spanned<DeValue>, shape: &Shape, path: &str) -> Option<Value> {
        let at = value.span().start;
        let read = match (shape, value.get_ref()) {
            (Shape::Table(keys), DeValue::Table(table)) => {
                return self.table(table, keys, path, at).map(Value::Object);
            }
            (Shape::Map(item) | Shape::Named(item), DeValue::Table(table)) => {
                Ok(self.entries(table, item, matches!(shape, Shape::Named(_)), path))
            }
            (Shape::List(item), DeValue::Array(items)) => {
                let sound: Vec<Value> = items
                    .iter()
                    .filter_map(|value| self.value(value, item, path))
                    .collect();
                // An empty list can mean "all", which is not what a list of mistakes meant.
                return (items.is_empty() || !sound.is_empty()).then_some(Value::Array(sound));
            }
            (Shape::List(item), _) => {
                return self
                    .value(value, item, path)
                    .map(|value| vec![value].into());
            }
            (shape, value) => self.scalar(value, shape, path),
        };
        read.map_err(|message| self.report(path, at, &message)).ok()
    }

    fn entries(&mut self, table: &DeTable, item: &Shape, any_case: bool, path: &str) -> Value {
        let mut values = Map::new();
        for (name, value) in table {
            let start = name.span().start;
            let name = if any_case {
                name.get_ref().to_lowercase()
            } else {
                name.get_ref().to_string()
            };
            let inner = format!("{path}.{name}");
            if path == "hooks" && !self.names.hooks.contains(&name) {
                let message = unknown("hook", &name, self.names.hooks.iter().map(String::as_str));
                self.report(
                    &inner,
                    start,
                    &format!("{message}; a hook of your own needs `run`"),
                );
            } else if values.contains_key(&name) {
                self.report(
                    &inner,
                    start,
                    &format!("`{inner}` is given twice, in different letter case"),
                );
            } else {
                values.extend(self.value(value, item, &inner).map(|value| (name, value)));
            }
        }
        Value::Object(values)
    }

    fn scalar(&self, value: &DeValue, shape: &Shape, path: &str) -> Result<Value, String> {
        let wrong = || format!("`{path}` should be {}", expected(shape));
        let about = |message: String| format!("`{path}`: {message}");
        let whole = || {
            value
                .as_integer()
                .and_then(|number| i64::from_str_radix(number.as_str(), number.radix()).ok())
        };
        let among = |kind, word, names: &[String]| {
            known(kind, word, names.iter().map(String::as_str)).map(Value::from)
        };
        match (shape, value) {
            (Shape::Text, DeValue::String(text)) => Ok(text.as_ref().into()),
            (Shape::Choice(choices), DeValue::String(word)) => {
                known("value", word, choices.iter().copied())
                    .map(Value::from)
                    .map_err(about)
            }
            (Shape::HookId, DeValue::String(id)) => among("hook", id, &self.names.hooks),
            (Shape::ProfileName, DeValue::String(name)) => {
                among("profile", name, &self.names.profiles)
            }
            (Shape::Glob, DeValue::String(pattern)) => glob::check(pattern)
                .map(|()| pattern.as_ref().into())
                .map_err(about),
            (Shape::Duration, DeValue::String(text)) if clock::parse_duration(text).is_some() => {
                Ok(text.as_ref().into())
            }
            (Shape::Command, DeValue::String(line)) => {
                words::split(line).map(Value::from).map_err(about)
            }
            (Shape::Command, DeValue::Array(items)) => {
                let words: Option<Vec<&str>> =
                    items.iter().map(|item| item.get_ref().as_str()).collect();
                words
                    .filter(|words| words.first().is_some_and(|name| !name.is_empty()))
                    .map(Value::from)
                    .ok_or_else(wrong)
            }
            (Shape::Bool, DeValue::Boolean(flag)) => Ok((*flag).into()),
            (Shape::Integer(low, high), _) => whole()
                .filter(|number| (low..=high).contains(&number))
                .map(Value::from)
                .ok_or_else(wrong),
            (Shape::Number, _) => {
                let number = value
                    .as_float()
                    .and_then(|number| number.as_str().parse().ok())
                    .or_else(|| Some(whole()? as f64));
                number
                    .filter(|number| number.is_finite() && *number >= 0.0)
                    .map(Value::from)
                    .ok_or_else(wrong)
            }
            _ => Err(wrong()),
        }
    }

    fn report(&mut self, key: &str, offset: usize, message: &str) {
        let line = Some(text::position(self.text, offset).0);
        self.problems.push(Problem {
            source: self.source.into(),
            line,
            key: key.into(),
            message: message.into(),
        });
    }
}

fn expected(shape: &Shape) -> String {
    match shape {
        Shape::Text | Shape::Glob | Shape::HookId | Shape::ProfileName => "text in quotes".into(),
        Shape::Choice(choices) => format!("one of \"{}\"", choices.join("\", \"")),
        Shape::Bool => "`true` or `false`".into(),
        Shape::Integer(low, high) => format!("a whole number from {low} to {high}"),
        Shape::Number => "a number that is not negative".into(),
        Shape::Duration => "a time with its unit, in quotes, such as \"20s\" or \"5m\"".into(),
        Shape::Command => "a command: text in quotes, or a list of its words".into(),
        Shape::List(_) => "a list".into(),
        Shape::Table(_) | Shape::Map(_) | Shape::Named(_) => "a table".into(),
    }
}
