//! Compares what two runs of a command reported, where no test can be named: a linter's findings, a
//! compiler's errors, or the output of a runner that hookd does not know.

use std::collections::HashMap;

use once_cell::sync::Lazy;
use regex::Regex;

use super::{excerpt, pattern};
use crate::base::digest;

/// Far more than a project's lint debt. Longer output is only known as a whole.
const MOST_LINES: usize = 20_000;

/// A line that may tell of a fault: it names a file or a place, or has a word for one.
static FAULT: Lazy<Regex> = Lazy::new(|| {
    pattern(concat!(
        r"(?i)error|fail|warn|panic|assert|exception|cannot|undefined|not ok|[✖×✗]",
        r"|\w\.[a-z]\w{0,9}\b|^\s*\d+:\d+\s",
    ))
});
/// Quoted source, and what a tool adds below a finding.
static CONTEXT: Lazy<Regex> = Lazy::new(|| {
    pattern(r"^[\s>]*\d*\s*[|│]|^\s*= (?:note|help)|^\s*at |fixable|(?i:log of this run)")
});
/// A count of faults, which falls when some are mended.
static TALLY: Lazy<Regex> = Lazy::new(|| {
    pattern(concat!(
        r"(?i)(?:^|\s|\()(\d+) (?:previous )?(?:failed|failing|failures?|errors?|problems?|warnings?|issues?|offenses?|files?)\b",
        r"|\b(?:failures|errors|failed): (\d+)",
    ))
});
static PLACE: Lazy<Regex> = Lazy::new(|| pattern(r"\.\w+[:(]\d+|^\s*\d+:\d+\s"));
/// Line numbers, times, addresses and process ids. A rule's number, as in `E402`, is part of a word.
static DRIFTING: Lazy<Regex> =
    Lazy::new(|| pattern(r"\b(?:0x[0-9a-fA-F]+|[0-9a-f]{12,}|\d[\d.]*(?: ?[mµn]?s)?)\b|\s+"));

/// The lines of a failed command's output that tell of its faults. All, if none stands out.
pub(crate) fn lines(output: &str) -> Vec<String> {
    let said = || output.lines().filter(|line| !excerpt::is_noise(line));
    let is_fault = |line: &&str| FAULT.is_match(line) || TALLY.is_match(line);
    let faults = said().filter(is_fault);
    let mut lines: Vec<&str> = faults.filter(|line| !CONTEXT.is_match(line)).collect();
    if lines.is_empty() {
        lines = said().collect();
    }
    if lines.len() > MOST_LINES {
        let whole = digest::of_all(lines.iter().map(|line| shape(line)));
        return vec![format!("over {MOST_LINES} lines of faults (x{whole})")];
    }
    lines.into_iter().map(str::to_owned).collect()
}

/// A line without what differs from one run to the next.
fn shape(line: &str) -> String {
    DRIFTING.replace_all(line, "").into_owned()
}

/// How many faults a line counts, if it is a tally.
fn counted(line: &str) -> Option<u64> {
    if PLACE.is_match(line) || !TALLY.is_match(line) {
        return None;
    }
    let tallies = TALLY.captures_iter(line);
    let numbers = tallies.filter_map(|tally| tally.get(1).or(tally.get(2)));
    // A number too long for that counts no faults.
    let numbers = numbers.filter_map(|number| number.as_str().parse::<u32>().ok());
    Some(numbers.map(u64::from).sum())
}

/// The lines of `now` that `before` lacks, or has less often. If there are none and the tool still
/// counts more failures, its tallies.
pub(crate) fn added(before: &[String], now: &[String]) -> Vec<String> {
    let mut left: HashMap<String, usize> = HashMap::new();
    for line in before {
        *left.entry(shape(line)).or_default() += 1;
    }
    let mut added = Vec::new();
    for line in now.iter().filter(|line| counted(line).is_none()) {
        match left.get_mut(&shape(line)) {
            Some(count) if *count > 0 => *count -= 1,
            _ => added.push(line.clone()),
        }
    }
    // A tool also counts the files that it looked at, of which there may well be more.
    let is_tally = |line: &&String| counted(line).is_some() && !line.contains(" file");
    let total = |lines: &[String]| -> u64 {
        let tallies = lines.iter().filter(is_tally);
        tallies.filter_map(|line| counted(line)).sum()
    };
    if added.is_empty() && total(now) > total(before) {
        added.extend(now.iter().filter(is_tally).cloned());
    }
    added
}

/// Whether two runs have nothing in common but their tallies.
pub(crate) fn are_all_added(added: &[String], now: &[String]) -> bool {
    let mut faults = now.iter().filter(|line| counted(line).is_none());
    faults.all(|line| added.contains(line))
}

pub(crate) fn describe_added(added: &[String]) -> String {
    let lines: Vec<&str> = added.iter().map(String::as_str).collect();
    format!(
        "It was red before this turn too. These are new:\n{}",
        excerpt::of_step(&lines)
    )
}

/// Whether a test failed in the same way both times. One excerpt may be longer than the other.
pub(crate) fn are_alike(one: &str, other: &str) -> bool {
    let shapes = |detail: &str| -> Vec<String> { detail.lines().map(shape).collect() };
    let (one, other) = (shapes(one), shapes(other));
    let is_part = |part: &[String], whole: &[String]| {
        !part.is_empty() && part.iter().all(|line| whole.contains(line))
    };
    one == other || is_part(&one, &other) || is_part(&other, &one)
}

/// What two runs share if they report the very same faults.
pub(crate) fn fingerprint(lines: &[String]) -> String {
    let mut shapes: Vec<String> = lines.iter().map(|line| shape(line)).collect();
    shapes.sort();
    digest::of_all(shapes)
}
