//! Reports in SARIF 2.1.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::json;
use super::printed::{Printed, PrintedFinding};

/// `None` if the text holds no such report, or one that says that its run failed.
pub(super) fn read(text: &str) -> Option<Printed> {
    let documents = json::documents(text);
    let runs = documents.iter().find_map(|it| it["runs"].as_array())?;
    let mut printed = Printed::default();
    for run in runs {
        // The standard has `null` for a tool that did not start.
        let results = run["results"].as_array()?;
        let has_failed = items(&run["invocations"]).any(|it| it["executionSuccessful"] == false);
        if has_failed && results.is_empty() {
            return None;
        }
        let standing = results.iter().filter(|result| stands(result));
        printed.findings.extend(standing.map(|it| finding(it, run)));
    }
    Some(printed)
}

/// Whether a result is a fault that nobody has suppressed.
fn stands(result: &Value) -> bool {
    let is_fault = result["kind"].as_str().is_none_or(|kind| kind == "fail");
    let mut suppressions = items(&result["suppressions"]);
    is_fault && suppressions.all(|it| it["status"] == "rejected")
}

fn finding(result: &Value, run: &Value) -> PrintedFinding {
    let place = &result["locations"][0]["physicalLocation"];
    let id = result["ruleId"].as_str().or(result["rule"]["id"].as_str());
    let rules = &run["tool"]["driver"]["rules"];
    let rule = match result["ruleIndex"].as_u64() {
        Some(index) => rules.get(index as usize),
        None => items(rules).find(|rule| rule["id"].as_str() == id),
    };
    let rule = rule.unwrap_or(&Value::Null);
    let level = result["level"].as_str();
    let level = level.or(rule["defaultConfiguration"]["level"].as_str());
    let message = result["message"]["text"].as_str();
    let message = message.or(rule["shortDescription"]["text"].as_str());
    PrintedFinding {
        path: path(&place["artifactLocation"], run),
        line: number(&place["region"]["startLine"]),
        column: number(&place["region"]["startColumn"]),
        severity: level.unwrap_or("warning").to_owned(),
        rule: id.or(rule["id"].as_str()).unwrap_or_default().to_owned(),
        message: message.unwrap_or_default().to_owned(),
        ..PrintedFinding::default()
    }
}

/// A file URL, or a path.
fn path(location: &Value, run: &Value) -> String {
    let location = match location["index"].as_u64() {
        Some(index) if location["uri"].is_null() => &run["artifacts"][index as usize]["location"],
        _ => location,
    };
    let uri = location["uri"].as_str().unwrap_or_default();
    let base = location["uriBaseId"].as_str().unwrap_or_default();
    let base = run["originalUriBaseIds"][base]["uri"].as_str();
    let uri = match base {
        Some(base) if !uri.starts_with("file:") => format!("{base}{uri}"),
        _ => uri.to_owned(),
    };
    if uri.starts_with("file://") {
        return uri;
    }
    let path = uri.strip_prefix("file:").unwrap_or(&uri);
    percent_decode_str(path).decode_utf8_lossy().into_owned()
}

fn number(value: &Value) -> String {
    value.as_u64().map(|it| it.to_string()).unwrap_or_default()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
