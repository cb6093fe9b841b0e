//! Reads an improve folder: `signals.jsonl`, `patterns.json` and `scoreboard.json`.

use std::collections::{HashMap, HashSet};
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
    let mut of_unknown_type = 0;
    let mut example = None;
    signal_file::read(
        &folder.join(signal_file::NAME),
        &mut input.skipped,
        |signal| {
            if !KINDS.contains(&signal.kind) {
                of_unknown_type += 1;
                example.get_or_insert_with(|| signal.kind.to_owned());
            }
            input.log.add(signal);
        },
    )?;
    if let Some(kind) = example {
        let file = signal_file::NAME;
        let signals = base::text::count(of_unknown_type, "signal");
        input.skipped.remark(format!(
            "{file}: {signals} of a `type` that counts as no trouble, such as `{kind}`"
        ));
    }
    let skipped = &mut input.skipped;
    input.patterns = entries(folder, PATTERNS, "fingerprint", skipped, pattern)?;
    input.responses = entries(folder, SCOREBOARD, "response_id", skipped, response)?;
    for response in &input.responses {
        if let Some(stated) = &response.unreadable_time {
            skipped.remark(format!(
                "{SCOREBOARD}: the `deployed_at` of `{}`, `{stated}`, is not a time like \
                 2026-03-08T06:00:00Z, so its rates are taken as stated",
                response.id
            ));
        }
    }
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
    let before = fields
        .get("signal_rate_before")
        .or(fields.get("signals_before"));
    let after = match fields
        .get("signal_rate_after")
        .or(fields.get("signals_after"))
    {
        // No figure is not a figure of zero: that would score as a complete cure.
        None | Some(Value::Null) => {
            return Err("it has no `signal_rate_after` or `signals_after` yet");
        }
        Some(after) => after,
    };
    let mut response = Response {
        id: id.into(),
        before: before.map_or(Ok(0.0), rate)?,
        after: rate(after)?,
        status: status(fields),
        pattern: text(fields.get("pattern")),
        ..Response::default()
    };
    if let Some(stated) = text(fields.get("deployed_at")) {
        match parse_time(&stated) {
            Some(time) => response.deployed = Some(time),
            None => response.unreadable_time = Some(stated),
        }
    }
    if let Some(before) = fields.get("signals_before").and_then(Value::as_u64)
        && let Some(after) = fields.get("signals_after").and_then(Value::as_u64)
    {
        response.sample = Some(before.saturating_add(after));
    }
    Ok(response)
}

fn rate(value: &Value) -> Result<f64, &'static str> {
    match value.as_f64() {
        Some(rate) if rate >= 0.0 => Ok(rate),
        _ => Err("a rate is not a number of zero or more"),
    }
}

/// The producer's scoreboard names each response's pattern, which need not name the response back.
fn link(patterns: &mut [Pattern], responses: &[Response]) {
    let mut aimed_at = HashMap::new();
    for response in responses {
        aimed_at.insert(response.pattern.as_deref(), &response.id);
    }
    for pattern in patterns {
        if pattern.response.is_none()
            && let Some(&id) = aimed_at.get(&Some(pattern.fingerprint.as_str()))
        {
            pattern.response = Some(id.clone());
        }
    }
}

/// A response can name a pattern that `patterns.json` lacks. The corrected rules still follow it to
/// its signals.
pub(crate) fn add_unlisted_patterns(input: &mut Input) {
    let patterns = input.patterns.iter();
    let mut listed: HashSet<String> = patterns
        .map(|pattern| pattern.fingerprint.clone())
        .collect();
    for response in &input.responses {
        if let Some(name) = &response.pattern
            && listed.insert(name.clone())
        {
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
        Value::String(text) if text.trim().is_empty() => None,
        Value::String(text) => Some(text.trim().to_owned()),
        other => Some(other.to_string()),
    }
}
