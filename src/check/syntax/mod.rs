//! JSON, TOML and YAML that no longer parse, and conflict markers. It needs no tool, so hookd works
//! with nothing installed.

mod formats;

use std::io::Read;

use self::formats::Parsed;
use super::{Canaries, CanaryInput, Check, CheckContext, Occasion, Subject, canary};
use crate::base::{paths, text};
use crate::outcome::{
    Broken, BrokenKind, Evidence, Finding, Outcome, Outcomes, Severity, SkipReason,
};

/// A larger file is data that nobody edits by hand.
const LARGEST: u64 = 64 << 20;

pub(crate) struct Syntax;

impl Check for Syntax {
    fn run(&self, subject: Subject, context: &CheckContext) -> Result<Outcomes, Broken> {
        let Subject::Files(names, occasion) = subject else {
            return Ok(SkipReason::NothingToCheck.into());
        };
        let mut outcomes = Vec::new();
        for (done, name) in names.iter().enumerate() {
            if context.time_left().is_zero() {
                let left = text::count(names.len() - done, "file");
                outcomes.push(match occasion {
                    Occasion::Command => SkipReason::Deferred.into(),
                    _ => Broken::new(
                        BrokenKind::TimedOut,
                        format!("time ran out with {left} left"),
                        "Raise its `timeout` in the config.",
                    )
                    .into(),
                });
                break;
            }
            outcomes.push(check(name, occasion, context).unwrap_or_else(Outcome::from));
        }
        Ok(Outcomes::or_skipped(outcomes, SkipReason::NothingToCheck))
    }

    fn canaries(&self, context: &CheckContext) -> Canaries {
        canary::from_canaries(context, |file, text| CanaryInput::Written { file, text })
    }

    fn coverage(&self, _: &CheckContext, _: &[String]) -> Vec<String> {
        ["json", "jsonc", "toml", "yaml", "yml"]
            .map(str::to_owned)
            .into()
    }
}

fn check(name: &str, occasion: Occasion, context: &CheckContext) -> Result<Outcome, Broken> {
    let mut file = fs_err::File::open(context.project.path(name))?;
    if file.metadata()?.len() > LARGEST {
        return Err(Broken::new(
            BrokenKind::OverLimit,
            format!("`{name}` is larger than 64 MiB"),
            "List it under the hook's `exclude`.",
        ));
    }
    let mut bytes = Vec::new();
    file.by_ref().take(8000).read_to_end(&mut bytes)?;
    if text::is_binary(&bytes) && !formats::is_known(name) {
        return Ok(SkipReason::NotText.into());
    }
    file.read_to_end(&mut bytes)?;
    let now = text::decode(&bytes);
    // With its old text lost, whatever is wrong with it counts.
    let before = || context.origin(name).ok().flatten().map(|old| old.text());

    let markers = conflicts(name, &now);
    // Outside a merge, markers that were already there are a fixture or an example.
    let all_old = || {
        !context.project.is_merging()
            && before().is_some_and(|old| conflicts(name, &old).len() >= markers.len())
    };
    if !markers.is_empty() && !all_old() {
        let finding = |&line| {
            Finding::new("conflict-marker", "unresolved merge conflict")
                .in_file(name)
                .at(line, 1)
        };
        let findings = markers
            .iter()
            .map(finding)
            .map(|finding| finding.with_severity(Severity::Fatal));
        return Ok(Outcome::judged(
            Evidence::Read,
            findings.collect(),
            "Resolve each conflict, and remove its marker lines.",
        ));
    }

    let finding = match formats::parse(name, &now, false) {
        // A person would take "passed syntax" to mean that their code parses.
        Parsed::Fine if occasion == Occasion::Typed && !formats::is_known(name) => {
            return Ok(SkipReason::OtherLanguage.into());
        }
        Parsed::Fine => return Ok(Outcome::Pass(Evidence::Read)),
        Parsed::Template => return Ok(SkipReason::Template.into()),
        Parsed::Fault(finding) => finding,
    };
    let parses =
        |text: &str, comments| !matches!(formats::parse(name, text, comments), Parsed::Fault(_));
    let is_new = match before().filter(|old| !old.trim().is_empty()) {
        None if now.trim().is_empty() => return Ok(SkipReason::Empty.into()),
        None => true,
        // Comments that were there before show that the file's reader takes them.
        Some(old) => {
            parses(&old, false)
                || has_conflict_markers(&old)
                || (parses(&old, true) && !parses(&now, true))
        }
    };
    if !is_new {
        return Ok(SkipReason::AlreadyInvalid.into());
    }
    Ok(Outcome::failed(
        finding.in_file(name).with_severity(Severity::Fatal),
        "The file does not parse as it is. Fix it.",
    ))
}

/// Whether the text holds an unresolved merge conflict.
pub(crate) fn has_conflict_markers(text: &str) -> bool {
    !conflicts("", text).is_empty()
}

/// The line of each conflict, and of each opening or closing marker that a resolution left behind.
/// A row of `=` alone is a heading's underline, and a fenced block in Markdown is an example.
fn conflicts(name: &str, text: &str) -> Vec<u32> {
    if !text.contains("<<<<<<<") && !text.contains(">>>>>>>") {
        return Vec::new();
    }
    let markdown = ["md", "mdx", "markdown"].contains(&paths::extension(name).as_str());
    let mut found = Vec::new();
    let mut open = false;
    let mut fenced = false;
    for (number, line) in (1..).zip(text.lines()) {
        let is = |marker| {
            line.strip_prefix(marker)
                .is_some_and(|label: &str| label.starts_with(' ') && label.len() > 1)
        };
        if markdown
            && !open
            && (line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~"))
        {
            fenced = !fenced;
        } else if !fenced && is("<<<<<<<") {
            found.push(number);
            open = true;
        } else if !fenced
            && is(">>>>>>>")
            && !std::mem::take(&mut open)
            && line.split_whitespace().count() == 2
        {
            found.push(number);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_are_told_from_headings_quotes_and_examples() {
        let conflict = "a\r\n<<<<<<< HEAD\r\nb\r\n=======\r\nc\r\n>>>>>>> other\r\n";
        assert_eq!(conflicts("a.c", conflict), [2]);
        assert_eq!(conflicts("a.md", conflict), [2]);
        assert_eq!(conflicts("a.c", "b\n>>>>>>> other\n"), [2]);
        for (name, text) in [
            ("a.md", format!("```\n{conflict}```\n").as_str()),
            ("a.rst", "Title\n=======\n"),
            (
                "a.txt",
                ">>>>>>> quoted seven times over\n<<<<<<<<<<<< a rule\n",
            ),
        ] {
            assert!(conflicts(name, text).is_empty(), "{text}");
        }
    }
}
