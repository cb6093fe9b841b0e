//! Reports in JSON, read by paths.
//!
//! A path is keys and indices between slashes. `*` stands for each item of a list or each value of an
//! object, `..` goes up one step, and a last `#` is the key under which a value stands.

use serde_json::Value;

use super::lines;
use super::printed::{Printed, PrintedFinding};
use crate::outcome::Broken;
use crate::tool::definition::ReportSpec;
use crate::tool::usage::Tool;

/// A value, with all that leads to it: each step's key and value, from the top.
type Trail<'a> = Vec<(&'a str, &'a Value)>;

/// How many lines that merely look like the start of JSON are tried. Each try may read all the rest.
const MOST_FALSE_STARTS: usize = 100;

/// The JSON values that start lines. Prose may come before, between and after them.
pub(super) fn documents(text: &str) -> Vec<Value> {
    let mut found = Vec::new();
    let mut false_starts = 0;
    let mut rest = text;
    while !rest.is_empty() && false_starts < MOST_FALSE_STARTS {
        if rest.starts_with(['{', '[']) {
            let mut stream = serde_json::Deserializer::from_str(rest).into_iter();
            match stream.next() {
                Some(Ok(value)) => {
                    found.push(value);
                    rest = &rest[stream.byte_offset()..];
                }
                // What was cut off may have held anything.
                Some(Err(error)) if error.is_eof() => return Vec::new(),
                _ => false_starts += 1,
            }
        }
        rest = rest.split_once('\n').map_or("", |(_, next)| next);
    }
    found
}

/// `None` if the text holds no JSON of the shape that the paths expect.
pub(super) fn read(spec: &ReportSpec, text: &str) -> Option<Printed> {
    let mut documents = documents(text);
    documents.retain(|it| spec.findings.iter().any(|path| has_shape(it, path)));
    if documents.is_empty() {
        return None;
    }
    let mut printed = Printed {
        findings: findings(spec, &documents),
        ..Printed::default()
    };
    if let Some(path) = &spec.files {
        printed.files = Some(texts_at(&documents, path));
    }
    if let Some(path) = &spec.ignored_files {
        printed.ignored_files = texts_at(&documents, path);
    }
    if let Some(path) = &spec.count {
        // What is no number counts nothing, which leaves the proof to a canary.
        printed.count = texts_at(&documents, path)
            .last()
            .and_then(|it| it.parse().ok());
    }
    Some(printed)
}

/// For JSON behind a prefix on each line. The rest of the report is then text.
pub(super) fn read_lines(
    tool: &Tool,
    spec: &ReportSpec,
    text: &str,
) -> Result<Option<Printed>, Broken> {
    let prefix = tool.pattern(&format!(
        "^(?:{})",
        spec.prefix.as_deref().unwrap_or_default()
    ))?;
    let documents = documents(&prefix.replace_all(text, ""));
    Ok(Some(Printed {
        findings: findings(spec, &documents),
        ..lines::coverage(tool, spec, text)?
    }))
}

/// Whether a path leads as far as its first `*`, and there to something that has items. Go writes
/// `null` for an empty list.
fn has_shape(document: &Value, path: &str) -> bool {
    let Some((start, _)) = path.split_once('*') else {
        return true;
    };
    match start.trim_end_matches('/') {
        "" => document.is_array() || path != "/*",
        start => document.pointer(start).is_some(),
    }
}

fn findings(spec: &ReportSpec, documents: &[Value]) -> Vec<PrintedFinding> {
    let mut findings = Vec::new();
    for document in documents {
        for path in spec.findings.iter().filter(|it| has_shape(document, it)) {
            for trail in follow(&vec![("", document)], path) {
                findings.push(PrintedFinding::from_fields(|name| {
                    let mut paths = paths_of(spec, name).iter();
                    paths.find_map(|it| field(&trail, it)).unwrap_or_default()
                }));
            }
        }
    }
    findings
}

fn paths_of<'a>(spec: &'a ReportSpec, field: &str) -> &'a [String] {
    match field {
        "path" => &spec.path,
        "line" => &spec.line,
        "column" => &spec.column,
        "offset" => &spec.offset,
        "cell" => &spec.cell,
        "severity" => &spec.severity,
        "rule" => &spec.rule,
        _ => &spec.message,
    }
}

/// What a path leads to, or a text with paths in braces, if each of those leads to something.
fn field(trail: &Trail, path: &str) -> Option<String> {
    if !path.contains('{') {
        return texts(trail, path).into_iter().next();
    }
    let mut text = String::new();
    let mut rest = path;
    while let Some((before, inside)) = rest.split_once('{') {
        let (path, after) = inside.split_once('}')?;
        text += before;
        text += &field(trail, path)?;
        rest = after;
    }
    Some(text + rest)
}

fn texts_at(documents: &[Value], path: &str) -> Vec<String> {
    let each = documents.iter();
    each.flat_map(|it| texts(&vec![("", it)], path)).collect()
}

fn texts(from: &Trail, path: &str) -> Vec<String> {
    let wants_keys = path.ends_with('#');
    let mut found = Vec::new();
    for trail in follow(from, path.trim_end_matches('#')) {
        match trail.last() {
            Some((key, _)) if wants_keys => found.push((*key).to_owned()),
            Some((_, Value::String(text))) => found.push(text.clone()),
            Some((_, value @ (Value::Number(_) | Value::Bool(_)))) => found.push(value.to_string()),
            _ => {}
        }
    }
    found
}

fn follow<'a>(from: &Trail<'a>, path: &str) -> Vec<Trail<'a>> {
    let mut trails = vec![from.clone()];
    for step in path.split('/').filter(|step| !step.is_empty()) {
        let mut next = Vec::new();
        for mut trail in trails {
            if step == ".." {
                trail.pop();
                next.push(trail);
            } else if let Some((_, value)) = trail.last() {
                let longer = |child| [&trail[..], &[child]].concat();
                next.extend(children(value, step).into_iter().map(longer));
            }
        }
        trails = next;
    }
    trails
}

fn children<'a>(value: &'a Value, step: &str) -> Vec<(&'a str, &'a Value)> {
    match (value, step) {
        (Value::Array(items), "*") => items.iter().map(|item| ("", item)).collect(),
        (Value::Object(entries), "*") => {
            entries.iter().map(|(key, it)| (key.as_str(), it)).collect()
        }
        (Value::Array(items), _) => {
            // A key does not lead into a list.
            let item = step.parse().ok().and_then(|index: usize| items.get(index));
            item.map(|item| ("", item)).into_iter().collect()
        }
        (Value::Object(entries), _) => {
            let entry = entries.get_key_value(step);
            entry
                .map(|(key, it)| (key.as_str(), it))
                .into_iter()
                .collect()
        }
        _ => Vec::new(),
    }
}
