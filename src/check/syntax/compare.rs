//! From a file's bytes, and its old ones, to an outcome. The old ones are asked for only when the
//! new have something wrong.

use std::cell::LazyCell;
use std::collections::HashMap;

use super::conflicts::{self, Markers};
use super::fault::{Fault, FaultKind, OverLimit};
use super::format::{self, Format};
use super::template::{self, Template};
use crate::base::{paths, text};
use crate::outcome::{Evidence, Finding, Outcome, Severity, SkipReason};
use crate::project::kind::{self, FileKind};
use crate::project::{manifest, rules_block, scripts};

pub(super) const CONFLICT_RULE: &str = "conflict-marker";
/// More would tell the agent nothing.
const MOST_FINDINGS: usize = 100;
/// Words in a test's input that say that it is broken on purpose.
#[rustfmt::skip]
const BROKEN_ON_PURPOSE: [&str; 8] =
    ["invalid", "broken", "malformed", "bad", "corrupt", "corrupted", "truncated", "unparsable"];

/// A file that has changed.
pub(super) struct Revision<'a> {
    pub path: &'a str,
    pub bytes: &'a [u8],
    /// Whether a merge has stopped half-way in its work tree.
    pub is_merging: bool,
}

/// How far a text can be judged.
enum Reading {
    Faults(Vec<Fault>),
    Template,
}

/// `old_bytes` gives `None` for a file that is new, or whose past is not known.
pub(super) fn outcome(
    revision: &Revision,
    old_bytes: impl FnOnce() -> Option<Vec<u8>>,
) -> Result<Outcome, OverLimit> {
    let Revision { path, bytes, .. } = *revision;
    let old_bytes = LazyCell::new(old_bytes);
    let text = text::decode(bytes);

    let markers = conflicts::find(path, &text)?;
    if !markers.plain.is_empty() || (revision.is_merging && !markers.examples.is_empty()) {
        let old_text = text::decode(old_bytes.as_deref().unwrap_or_default());
        let old_markers = conflicts::find(path, &old_text)?;
        let lines = unresolved(markers, &old_markers, revision.is_merging);
        if !lines.is_empty() {
            return Ok(conflict(path, &lines));
        }
    }

    // The `tamper` guard stops such an edit beforehand, but cannot foresee a command's.
    if let Some(line) = rules_block::hand_edited_at(&text)
        && rules_block::is_intact(&text::decode(old_bytes.as_deref().unwrap_or_default()))
    {
        return Ok(edited_copy_of_rules(path, line));
    }

    let Some(format) = Format::from_path(path) else {
        // Markers are all that can be wrong with prose. For code, a pass would say that it parses.
        let is_prose =
            FileKind::from_path(path) == FileKind::Docs || paths::extension(path) == "txt";
        return Ok(if is_prose {
            Outcome::Pass(Evidence::Read)
        } else {
            SkipReason::OtherLanguage.into()
        });
    };
    match read(format, path, bytes, &text)? {
        Reading::Template => Ok(SkipReason::Template.into()),
        Reading::Faults(faults) if faults.is_empty() => Ok(Outcome::Pass(Evidence::Read)),
        Reading::Faults(faults) => {
            let old_bytes = old_bytes
                .as_deref()
                .filter(|it| !it.trim_ascii().is_empty());
            if old_bytes.is_none() && text.trim().is_empty() {
                return Ok(SkipReason::Empty.into());
            }
            Ok(with_faults(format, path, faults, old_bytes))
        }
    }
}

/// The lines of the markers that are to be resolved.
fn unresolved(markers: Markers, old: &Markers, is_merging: bool) -> Vec<u32> {
    let mut lines = Vec::new();
    // Outside a merge, markers that were already there are meant to be.
    if is_merging || markers.plain.len() > old.plain.len() {
        lines.extend(markers.plain);
    }
    // git puts its markers inside strings and fences too.
    if is_merging && markers.examples.len() > old.examples.len() {
        lines.extend(markers.examples);
    }
    lines
}

fn conflict(path: &str, lines: &[u32]) -> Outcome {
    let findings = lines.iter().take(MOST_FINDINGS).map(|line| {
        Finding::new(CONFLICT_RULE, "unresolved merge conflict")
            .in_file(path)
            .at(*line, 1)
            .with_severity(Severity::Fatal)
    });
    let advice = "Resolve each conflict, and remove its marker lines.";
    Outcome::judged(Evidence::Read, findings.collect(), advice)
}

fn edited_copy_of_rules(path: &str, line: u32) -> Outcome {
    let message = "this block is a copy of the rules, and was changed here";
    let finding = Finding::new("synced-rules", message)
        .in_file(path)
        .at(line, 1);
    let advice = "Make the change in `.hookd/rules.md`, then run `hookd rules sync`.";
    Outcome::judged(Evidence::Read, vec![finding], advice)
}

fn read(format: Format, path: &str, bytes: &[u8], text: &str) -> Result<Reading, OverLimit> {
    if bytes.len() as u64 > format.largest() {
        return Err(OverLimit::size(format.largest()));
    }
    let faults = format.faults(path, bytes, text)?;
    if faults.iter().all(|fault| fault.kind == FaultKind::Encoding) {
        return Ok(Reading::Faults(faults));
    }
    Ok(match template::read(format, path, text) {
        Some(Template::Logic) => Reading::Template,
        Some(Template::Values(filled)) if faults.iter().any(is_grammar) => {
            // Keys that were tags are now all alike.
            let mut faults = format.faults(path, filled.as_bytes(), &filled)?;
            faults.retain(is_grammar);
            if faults.is_empty() {
                return Ok(Reading::Template);
            }
            Reading::Faults(faults)
        }
        _ => Reading::Faults(faults),
    })
}

fn is_grammar(fault: &Fault) -> bool {
    fault.kind == FaultKind::Grammar
}

fn with_faults(
    format: Format,
    path: &str,
    faults: Vec<Fault>,
    old_bytes: Option<&[u8]>,
) -> Outcome {
    if kind::is_installed(path) {
        return SkipReason::Generated.into();
    }
    if is_test_input(path, old_bytes.is_none()) {
        return SkipReason::Fixture.into();
    }
    let old_faults = old_bytes.map_or_else(Vec::new, |bytes| old_faults(format, path, bytes));
    if old_faults.iter().any(is_grammar) {
        return SkipReason::AlreadyInvalid.into();
    }
    let mut excused: HashMap<FaultKind, usize> = HashMap::new();
    for fault in old_faults {
        *excused.entry(fault.kind).or_default() += 1;
    }
    let mut findings = Vec::new();
    for fault in faults {
        match excused.get_mut(&fault.kind) {
            Some(count @ 1..) => *count -= 1,
            _ => findings.push(
                Finding::new(format.rule(), fault.message)
                    .in_file(path)
                    .at(fault.line, fault.column)
                    .with_severity(Severity::Fatal),
            ),
        }
    }
    if findings.is_empty() {
        return SkipReason::AlreadyInvalid.into();
    }
    findings.truncate(MOST_FINDINGS);
    let advice = "The file does not parse as it is. Fix it.";
    Outcome::judged(Evidence::Read, findings, advice)
}

fn old_faults(format: Format, path: &str, bytes: &[u8]) -> Vec<Fault> {
    let text = text::decode(bytes);
    // Whoever resolves a conflict answers for the result.
    if conflicts::has_conflict_markers(path, &text) {
        return Vec::new();
    }
    match read(format, path, bytes, &text) {
        Ok(Reading::Faults(faults)) => faults,
        // What could not be judged excuses nothing.
        Ok(Reading::Template) | Err(_) => Vec::new(),
    }
}

/// Whether a file may be broken on purpose. One that was there before, and whose name does not say
/// so, has more likely had an accident.
fn is_test_input(path: &str, is_new: bool) -> bool {
    use kind::FolderKind::{Fixtures, LikelyTests, Tests};
    let folders: Vec<_> = kind::folder_kinds(paths::folder(path)).collect();
    if !folders
        .iter()
        .any(|it| matches!(it, Fixtures | Tests | LikelyTests))
    {
        return false;
    }
    let lower = path.to_lowercase();
    let mut words = lower.split(|c: char| !c.is_alphabetic());
    if words.any(|word| BROKEN_ON_PURPOSE.contains(&word)) {
        return true;
    }
    // Tests have settings of their own beside them.
    let is_settings = format::is_settings(path)
        || manifest::ecosystem(path).is_some()
        || scripts::is_script_file(path)
        || paths::name(path).contains("compose");
    is_new && (folders.contains(&Fixtures) || (folders.contains(&Tests) && !is_settings))
}
