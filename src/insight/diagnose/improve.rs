//! Reads an improve folder: `signals.jsonl`, `patterns.json` and `scoreboard.json`.

use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value};

use super::Input;
use super::issue::{CLOSED, Pattern};
use super::response::{RETIRED, Response};
use super::signal_file::{self, KINDS, keyword, parse_time};
use super::skipped::Skipped;
use crate::base::{self, files};

const PATTERNS: &str = "patterns.json";
const SCOREBOARD: &str = "scoreboard.json";

type Fields = Map<String, Value>;

pub(crate) fn read(folder: &Path) -> Result<Input> {
    let mut input = Input::default();
    let mut strangers = 0;
    let mut example = None;
    signal_file::read(
        &folder.join(signal_file::NAME),
        &mut input.skipped,
        |signal| {
            if !KINDS.contains(&signal.kind) {
                strangers += 1;
                example.get_or_insert_with(|| signal.kind.to_owned());
            }
            input.log.add(signal);
        },
    )?;
    if let Some(kind) = example {
        let file = signal_file::NAME;
        let signals = base::text::count(strangers, "signal");
        input.skipped.remark(format!(
            "{file}: {signals} of a `type` that counts as no trouble, such as `{kind}`"
        ));
    }
    let skipped = &mut input.skipped;
    input.patterns = entries(folder, PATTERNS, "fingerprint", skipped, pattern)?;
    input.responses = entries(folder, SCOREBOARD, "response_id", skipped, response)?;
    link(&mut input.patterns, &input.responses);
    Ok(input)
}

/// The entries of a file that is an object by name, or an array of objects that hold their name in
/// `name_key`.
fn entries<T>(
    folder: &Path,
    file: &'static str,
    name_key: &str,
    skipped: &mut Skipped,
    parse: fn(&str, &Fields) -> Result<T, &'static str>,
) -> Result<Vec<T>> {
    let Some(json) = files::read_text(&folder.join(file))? else {
        return Ok(Vec::new());
    };
    let named: Vec<_> = match serde_json::from_str(&json) {
        Ok(Value::Object(entries)) => entries
            .into_iter()
            .map(|(name, entry)| (Some(name), entry))
            .collect(),
        Ok(Value::Array(entries)) => entries
            .into_iter()
            .map(|entry| (text(entry.get(name_key)), entry))
            .collect(),
        other => {
            let cause = other.map_or_else(
                |error| error.to_string(),
                |_| "not a JSON object or array".into(),
            );
            skipped.remark(format!("{file}: skipped the whole file: {cause}"));
            Vec::new()
        }
    };
    let mut parsed = Vec::new();
    for (index, (name, entry)) in named.iter().enumerate() {
        let result = match (name, entry) {
            (Some(name), Value::Object(fields)) => parse(name, fields),
            // `_version` and `$schema` describe the file.
            (Some(name), _) if name.starts_with(['_', '$']) => continue,
            (None, Value::Object(_)) => Err("it has no name"),
            _ => Err("not a JSON object"),
        };
        match result {
            Ok(entry) => parsed.push(entry),
            Err(reason) => skipped.record(file, reason, || {
                name.as_ref()
                    .map_or(format!("entry {}", index + 1), |name| format!("`{name}`"))
            }),
        }
    }
    Ok(parsed)
}

fn pattern(fingerprint: &str, fields: &Fields) -> Result<Pattern, &'static str> {
    let known = [
        "type",
        "count",
        "first_seen",
        "last_seen",
        "status",
        "response_id",
    ];
    if !fields.is_empty() && !known.iter().any(|key| fields.contains_key(*key)) {
        return Err("it has none of a pattern's fields");
    }
    let default = Pattern::named(fingerprint);
    let count = fields
        .get("count")
        .map_or(Some(0), Value::as_u64)
        .ok_or("`count` is not a whole number")?;
    Ok(Pattern {
        kind: text(fields.get("type")).unwrap_or(default.kind),
        count,
        first_seen: text(fields.get("first_seen")).unwrap_or(default.first_seen),
        last_seen: text(fields.get("last_seen")).unwrap_or(default.last_seen),
        status: status(fields),
        response: text(fields.get("response_id")),
        ..default
    })
}

fn response(id: &str, fields: &Fields) -> Result<Response, &'static str> {
    let number = |value: &Value| value.as_f64().filter(|number| *number >= 0.0);
    let field = |rate: &str, count: &str| fields.get(rate).or(fields.get(count));
    let before = field("signal_rate_before", "signals_before").map_or(Some(0.0), number);
    // No figure is not a figure of zero: that would score as a complete cure.
    let after = field("signal_rate_after", "signals_after").filter(|value| !value.is_null());
    let after = number(after.ok_or("it has no `signal_rate_after` or `signals_after` yet")?);
    let (before, after) = before
        .zip(after)
        .ok_or("a rate is not a number of zero or more")?;
    let count = |key| fields.get(key).and_then(Value::as_u64);
    Ok(Response {
        id: id.into(),
        before,
        after,
        status: status(fields),
        pattern: text(fields.get("pattern")),
        deployed: text(fields.get("deployed_at")).and_then(|time| parse_time(&time)),
        sample: count("signals_before")
            .zip(count("signals_after"))
            .map(|(a, b)| a.saturating_add(b)),
    })
}

/// The producer's scoreboard names each response's pattern, which need not name the response back.
fn link(patterns: &mut [Pattern], responses: &[Response]) {
    for pattern in patterns
        .iter_mut()
        .filter(|pattern| pattern.response.is_none())
    {
        let aimed = responses
            .iter()
            .rfind(|response| response.pattern.as_ref() == Some(&pattern.fingerprint));
        pattern.response = aimed.map(|response| response.id.clone());
    }
}

/// A response can name a pattern that `patterns.json` lacks. The corrected rules still follow it to
/// its signals.
pub(crate) fn add_unlisted_patterns(input: &mut Input) {
    for response in &input.responses {
        let is_unlisted = |name: &&String| {
            !input
                .patterns
                .iter()
                .any(|pattern| pattern.fingerprint == **name)
        };
        if let Some(name) = response.pattern.as_ref().filter(is_unlisted) {
            input.patterns.push(Pattern {
                status: "open".into(),
                response: Some(response.id.clone()),
                ..Pattern::named(name)
            });
        }
    }
}

fn status(fields: &Fields) -> String {
    keyword(
        text(fields.get("status")).as_deref().unwrap_or("unknown"),
        &[&CLOSED[..], &RETIRED].concat(),
    )
    .into()
}

fn text(value: Option<&Value>) -> Option<String> {
    match value? {
        Value::Null => None,
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        other => Some(other.to_string()),
    }
}
