//! Reports that are plain text.

use regex::Captures;

use super::printed::{Printed, PrintedFinding};
use crate::base::text::pattern;
use crate::outcome::Broken;
use crate::tool::definition::ReportSpec;
use crate::tool::usage::Tool;

/// `path:line[:column]: message`, as compilers print it. A severity may follow the place, and a rule
/// may open the message as `E501` does, or close it in brackets.
pub(super) fn usual(text: &str) -> Vec<PrintedFinding> {
    let line = pattern(concat!(
        r"(?m)^(?<path>(?:[A-Za-z]:)?[^\s:][^:\n]*):(?<line>[0-9]+)(?::(?<column>[0-9]+))?(?::[ \t]*|[ \t]+)",
        r"(?:\[?(?<severity>(?i-u:error|warning|note|info))[\]:]+ +)?",
        r"(?:(?<code>[A-Z]+[0-9]+):? +)?",
        r"(?<message>[^\s0-9].*?|[0-9]+ .*?)(?: +\[(?<rule>[^\]\s]+)\])?$",
    ));
    let mut findings = Vec::new();
    for found in line.captures_iter(text) {
        let mut finding = from_groups(&found);
        if let Some(code) = found.name("code") {
            code.as_str().clone_into(&mut finding.rule);
        }
        // A line of a log begins with the time.
        let is_time = finding.path.ends_with(|c: char| c.is_ascii_digit())
            && finding.path.chars().all(|c| !c.is_alphabetic() || c == 'T');
        if !is_time {
            findings.push(finding);
        }
    }
    findings
}

pub(super) fn by_patterns(
    tool: &Tool,
    spec: &ReportSpec,
    text: &str,
) -> Result<Vec<PrintedFinding>, Broken> {
    let mut findings = Vec::new();
    // A clean run compiles nothing.
    if text.is_empty() {
        return Ok(findings);
    }
    for source in &spec.pattern {
        let pattern = tool.pattern(source)?;
        findings.extend(pattern.captures_iter(text).map(|found| from_groups(&found)));
    }
    Ok(findings)
}

/// What the text says of the files that were read.
pub(super) fn coverage(tool: &Tool, spec: &ReportSpec, text: &str) -> Result<Printed, Broken> {
    let mut printed = Printed::default();
    if let Some(source) = &spec.files {
        // With no file at all, the tool may as well have said nothing.
        printed.files = Some(captured(tool, source, text)?).filter(|files| !files.is_empty());
    }
    if let Some(source) = &spec.ignored_files {
        printed.ignored_files = captured(tool, source, text)?;
    }
    if let Some(source) = &spec.count {
        let counts = captured(tool, source, text)?;
        // What is no number counts nothing, which leaves the proof to a canary.
        printed.count = counts.last().and_then(|count| count.parse().ok());
    }
    Ok(printed)
}

/// For each match, the first group that took part in it.
fn captured(tool: &Tool, source: &str, text: &str) -> Result<Vec<String>, Broken> {
    let mut texts = Vec::new();
    for found in tool.pattern(source)?.captures_iter(text) {
        let first = found.iter().skip(1).flatten().next();
        texts.extend(first.map(|group| group.as_str().to_owned()));
    }
    Ok(texts)
}

fn from_groups(found: &Captures) -> PrintedFinding {
    PrintedFinding::from_fields(|name| found.name(name).map_or("", |it| it.as_str()).to_owned())
}
