//! Reading what a tool printed. No exit code is believed: every one of them means several things.
//!
//! A reader for each format gives [`Printed`], in the tool's own words. [`interpret`] makes findings
//! of those, or finds that the run gave no verdict.

mod checkstyle;
mod interpret;
mod json;
mod lines;
mod printed;
mod sarif;
#[cfg(test)]
mod tests;

pub(super) use self::interpret::{Reading, interpret};
use self::printed::Printed;
use super::definition::{ReportFormat, ReportSpec};
use super::usage::Tool;
use crate::outcome::Broken;
use crate::process::Output;

/// What an interpreter prints when a program dies of an error that it did not expect.
const CRASH_MARKS: [&str; 7] = [
    "Traceback (most recent call last):",
    "' panicked at ",
    ") panicked at ",
    "\ngoroutine 1 [",
    "Exception in thread \"",
    "PHP Fatal error:",
    "\nNode.js v",
];

/// The report in a run's output, or in the file that it wrote. `Err` within says why there is none.
pub(super) fn read(
    tool: &Tool,
    spec: &ReportSpec,
    output: &Output,
    written: Option<&str>,
) -> Result<Result<Printed, &'static str>, Broken> {
    let all = output.text();
    for pattern in &spec.broken_if {
        if tool.pattern(pattern)?.is_match(&all) {
            return Ok(Err("could not do its work"));
        }
    }
    let codes = &tool.definition.exit_codes;
    let stderr = output.stderr_text();
    let has_crashed = output.code != 0 && CRASH_MARKS.iter().any(|mark| stderr.contains(mark));
    if has_crashed || !(codes.is_empty() || codes.contains(&output.code)) {
        return Ok(Err("failed"));
    }
    if let Some(pattern) = &spec.finished_if
        && !tool.pattern(pattern)?.is_match(&all)
    {
        return Ok(Err("gave no report"));
    }

    let stdout = output.stdout_text();
    let texts = match written {
        Some(text) => vec![text],
        None => vec![&*stdout, &*stderr],
    };
    let whole = written.unwrap_or(&all);
    let by_pattern = lines::by_patterns(tool, spec, whole)?;
    let mut printed = match in_format(tool, spec, &texts, whole)? {
        Some(printed) => printed,
        None if !by_pattern.is_empty() => Printed {
            is_cut_short: true,
            ..Printed::default()
        },
        // Many print nothing when they are left with no file. That proves nothing either.
        None if output.code == 0 && texts[0].trim().is_empty() => Printed::default(),
        None => return Ok(Err("gave no report")),
    };
    printed.findings.extend(by_pattern);
    if output.code != 0 && printed.findings.is_empty() && !printed.shows_that_nothing_was_read() {
        return Ok(Err("gave no report"));
    }
    Ok(Ok(printed))
}

/// `texts` are the places where a document may be, and `whole` is all of them.
fn in_format(
    tool: &Tool,
    spec: &ReportSpec,
    texts: &[&str],
    whole: &str,
) -> Result<Option<Printed>, Broken> {
    let mut texts = texts.iter();
    Ok(match spec.format() {
        ReportFormat::Pattern => Some(lines::coverage(tool, spec, whole)?),
        ReportFormat::Lines => Some(Printed {
            findings: lines::usual(whole),
            ..lines::coverage(tool, spec, whole)?
        }),
        ReportFormat::Json if spec.prefix.is_some() => json::read_lines(tool, spec, whole)?,
        ReportFormat::Json => texts.find_map(|text| json::read(spec, text)),
        ReportFormat::Sarif => texts.find_map(|text| sarif::read(text)),
        ReportFormat::Checkstyle => texts.find_map(|text| checkstyle::read(spec, text)),
    })
}
