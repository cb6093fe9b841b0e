//! One config file, checked against the schema. A mistake is told with its line, and costs only its
//! own key.

use std::fmt;

use serde_json::{Map, Value};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::key::{Key, Shape};
use super::schema::CONFIG;
use super::sources::LARGEST_FILE;
use super::words;
use crate::base::{clock, glob, text};

/// How many values one file may hold. Names are compared with each other and every event reads them
/// all, and a long config has some hundreds.
const MOST_VALUES: usize = 5000;
/// The keys whose mistakes show only in the merged config, so that their lines are kept.
const KEYS_CHECKED_LATER: [&str; 5] = ["timeout", "when", "allow", "run", "report"];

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

/// What is valid in one file.
pub(crate) struct Layer {
    pub source: String,
    pub values: Map<String, Value>,
    /// Where each dotted key was written.
    pub lines: Vec<(String, u32)>,
}

pub(crate) fn parse<'a>(source: &str, text: &'a str) -> Result<DeTable<'a>, Problem> {
    let problem = |line, message| Problem {
        source: source.into(),
        line,
        key: String::new(),
        message,
    };
    // A text that an edit would leave has not come through the limit on reading.
    if text.len() as u64 > LARGEST_FILE {
        let size = text::size(LARGEST_FILE);
        return Err(problem(
            None,
            format!("the file is ignored: it is larger than {size}"),
        ));
    }
    let table = DeTable::parse(text).map_err(|error| {
        let line = error.span().map(|span| text::position(text, span.start).0);
        let what = error.message().trim_end();
        problem(
            line,
            format!("{what}. The whole file is ignored until it parses as TOML"),
        )
    })?;
    if count_values(table.get_ref()) > MOST_VALUES {
        return Err(problem(
            None,
            format!("the file is ignored: it holds over {MOST_VALUES} values"),
        ));
    }
    Ok(table.into_inner())
}

fn count_values(table: &DeTable) -> usize {
    let mut count = 0;
    let mut waiting: Vec<_> = table.values().collect();
    while let Some(value) = waiting.pop() {
        count += 1;
        match value.get_ref() {
            DeValue::Table(inner) => waiting.extend(inner.values()),
            DeValue::Array(items) => waiting.extend(items.iter()),
            _ => {}
        }
    }
    count
}

impl Names {
    /// Adds the profiles, and the hooks with a `run`, that a file defines.
    pub(crate) fn learn(&mut self, file: &DeTable) {
        for (id, hook) in section(file, "hooks").into_iter().flatten() {
            if hook.get_ref().get("run").is_some() {
                self.hooks.push(id.get_ref().to_lowercase());
            }
        }
        for (name, _) in section(file, "profiles").into_iter().flatten() {
            self.profiles.push(name.get_ref().to_lowercase());
        }
    }
}

fn section<'a>(file: &'a DeTable<'a>, name: &str) -> Option<&'a DeTable<'a>> {
    file.get(name)?.get_ref().as_table()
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

/// The message for a name that is not among `names`, which offers the nearest.
pub(super) fn unknown<'a>(kind: &str, word: &str, names: impl Iterator<Item = &'a str>) -> String {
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
        line_ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
        names,
        problems,
        lines: Vec::new(),
    };
    // No key at the top is required, so the table is always there.
    let values = reader.table(table, CONFIG, "", 0).unwrap_or_default();
    Layer {
        source: source.into(),
        values,
        lines: reader.lines,
    }
}

struct Reader<'a> {
    source: &'a str,
    /// The offset of each line break.
    line_ends: Vec<usize>,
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
            if KEYS_CHECKED_LATER.contains(&name) {
                self.lines.push((inner.clone(), self.line_of(start)));
            }
            if let Some(value) = self.value(value, &key.shape, &inner) {
                values.insert(name.to_owned(), value);
            }
        }
        let mut required = keys.iter().filter(|key| key.required);
        let Some(missing) = required.find(|key| !values.contains_key(key.name)) else {
            return Some(values);
        };
        // If the key is there, its mistake has been reported.
        if !table.contains_key(missing.name) {
            self.report(path, at, &format!("`{path}` needs `{}`", missing.name));
        }
        None
    }

    fn value(&mut self, value: &Spanned<DeValue>, shape: &Shape, path: &str) -> Option<Value> {
        let at = value.span().start;
        let read = match (shape, value.get_ref()) {
            (Shape::Table(keys) | Shape::ChoiceOrTable(_, keys), DeValue::Table(table)) => {
                return self.table(table, keys, path, at).map(Value::Object);
            }
            (Shape::Map(item) | Shape::Named(item), DeValue::Table(table)) => {
                Ok(self.entries(table, item, matches!(shape, Shape::Named(_)), path))
            }
            (Shape::List(item), DeValue::Array(items)) => {
                let valid: Vec<Value> = items
                    .iter()
                    .filter_map(|value| self.value(value, item, path))
                    .collect();
                // An empty list can mean "all", which is not what a list of mistakes meant.
                return (items.is_empty() || !valid.is_empty()).then_some(Value::Array(valid));
            }
            (Shape::List(item), _) => {
                return self
                    .value(value, item, path)
                    .map(|value| vec![value].into());
            }
            (shape, value) => self.scalar(value, shape, path),
        };
        match read {
            Ok(value) => Some(value),
            Err(message) => {
                self.report(path, at, &message);
                None
            }
        }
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
            } else if let Some(value) = self.value(value, item, &inner) {
                values.insert(name, value);
            }
        }
        Value::Object(values)
    }

    fn scalar(&self, value: &DeValue, shape: &Shape, path: &str) -> Result<Value, String> {
        let wrong = || format!("`{path}` should be {}", expected(shape));
        let about = |message: String| format!("`{path}`: {message}");
        let among = |kind, word, names: &[String]| {
            known(kind, word, names.iter().map(String::as_str)).map(Value::from)
        };
        match (shape, value) {
            (Shape::Text, DeValue::String(text)) => Ok(text.as_ref().into()),
            (Shape::Choice(choices) | Shape::ChoiceOrTable(choices, _), DeValue::String(word)) => {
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
            (Shape::Command, DeValue::Array(items)) => command(items).ok_or_else(wrong),
            (Shape::Bool, DeValue::Boolean(flag)) => Ok((*flag).into()),
            (Shape::Integer(low, high), _) => match integer(value) {
                Some(number) if (*low..=*high).contains(&number) => Ok(number.into()),
                _ => Err(wrong()),
            },
            (Shape::Number, _) => match number(value) {
                Some(number) if number.is_finite() && number >= 0.0 => Ok(number.into()),
                _ => Err(wrong()),
            },
            _ => Err(wrong()),
        }
    }

    fn line_of(&self, offset: usize) -> u32 {
        self.line_ends.partition_point(|end| *end < offset) as u32 + 1
    }

    fn report(&mut self, key: &str, offset: usize, message: &str) {
        let line = Some(self.line_of(offset));
        self.problems.push(Problem {
            source: self.source.into(),
            line,
            key: key.into(),
            message: message.into(),
        });
    }
}

/// A list of words, the first of which names a program.
fn command(items: &[Spanned<DeValue>]) -> Option<Value> {
    let words = items.iter().map(|item| item.get_ref().as_str());
    let words: Vec<&str> = words.collect::<Option<_>>()?;
    if words.first()?.is_empty() {
        return None;
    }
    Some(words.into())
}

/// `None` for anything else, and for a number that is too large: the caller reports both.
fn integer(value: &DeValue) -> Option<i64> {
    let number = value.as_integer()?;
    i64::from_str_radix(number.as_str(), number.radix()).ok()
}

/// See [`integer`].
fn number(value: &DeValue) -> Option<f64> {
    match value.as_float() {
        Some(number) => number.as_str().parse().ok(),
        None => Some(integer(value)? as f64),
    }
}

fn expected(shape: &Shape) -> String {
    match shape {
        Shape::Text | Shape::Glob | Shape::HookId | Shape::ProfileName => "text in quotes".into(),
        Shape::Choice(choices) => format!("one of \"{}\"", choices.join("\", \"")),
        Shape::ChoiceOrTable(choices, _) => {
            format!("a table, or one of \"{}\"", choices.join("\", \""))
        }
        Shape::Bool => "`true` or `false`".into(),
        Shape::Integer(low, high) => format!("a whole number from {low} to {high}"),
        Shape::Number => "a number that is not negative".into(),
        Shape::Duration => "a time with its unit, in quotes, such as \"20s\" or \"5m\"".into(),
        Shape::Command => "a command: text in quotes, or a list of its words".into(),
        Shape::List(_) => "a list".into(),
        Shape::Table(_) | Shape::Map(_) | Shape::Named(_) => "a table".into(),
    }
}
