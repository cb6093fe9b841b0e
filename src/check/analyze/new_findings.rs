//! Which of a file's findings are new: those that its earlier text did not have.
//!
//! Each old finding excuses at most one current finding, so a second copy is new. Pairs are made in
//! rounds, the surest first, which leaves the copy that was written last as the one to report.

use std::collections::HashMap;
use std::hash::Hash;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use crate::outcome::{Finding, Severity};

/// Past this the diff settles for a coarser answer, which pairing by a line's text makes up for.
const DIFF_TIME: Duration = Duration::from_secs(2);

/// What is known of a file's earlier state.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Earlier<'a> {
    pub text: &'a str,
    /// `None` if the tool could not be run on that text.
    pub findings: Option<&'a [Finding]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct NewFindings {
    pub findings: Vec<Finding>,
    /// Some findings were left out only for being on unchanged lines. The person is to be told:
    /// see [`guess_notice`].
    pub guessed: bool,
}

/// Those of one file's `findings` that are new. Paths are not compared, so a renamed file needs no
/// care.
pub(crate) fn select(earlier: Earlier<'_>, text: &str, findings: Vec<Finding>) -> NewFindings {
    if findings.is_empty() {
        return NewFindings {
            findings,
            guessed: false,
        };
    }
    let (before, after) = align(earlier.text, text);
    let mut old: Vec<_> = earlier
        .findings
        .into_iter()
        .flatten()
        .map(|finding| Placed::new(finding, &before))
        .collect();
    let mut new: Vec<_> = findings
        .iter()
        .map(|finding| Placed::new(finding, &after))
        .collect();

    // The line is the same one; the line moved; the line was edited.
    pair(
        &mut old,
        &mut new,
        |it| {
            it.line
                .is_kept()
                .then_some((it.line.place, it.finding.column))
        },
        |_, _| true,
    );
    pair(
        &mut old,
        &mut new,
        |it| it.line.is_kept().then_some(it.line.place),
        |_, _| true,
    );
    pair(&mut old, &mut new, |it| Some(it.line.text), |_, _| true);
    pair(&mut old, &mut new, |it| Some(it.line.place), |_, _| true);
    // A finding about a whole block or file lands on whichever line comes first or last in it.
    pair(
        &mut old,
        &mut new,
        |_| Some(()),
        |old, new| old.is_kept() || new.is_kept(),
    );

    // A syntax error hides whatever else the old text had.
    let known = earlier.findings.is_some_and(|old| {
        old.iter()
            .all(|finding| finding.severity != Severity::Fatal)
    });
    let doubtful =
        |it: &Placed<'_>| !known && it.line.is_kept() && it.finding.severity != Severity::Fatal;
    let guessed = new.iter().any(|it| !it.paired && doubtful(it));
    let findings = new
        .iter()
        .filter(|it| !it.paired && !doubtful(it))
        .map(|it| it.finding.clone())
        .collect();
    NewFindings { findings, guessed }
}

/// What the person is told when [`NewFindings::guessed`] is set for some files.
pub(crate) fn guess_notice(paths: &[String]) -> String {
    let files = crate::base::text::list(paths, 3);
    format!(
        "the earlier text of {files} could not be checked, so only findings on changed lines \
         count there."
    )
}

/// Where a line stands in the diff. Lines of the two texts that correspond have the same place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Place {
    /// Unchanged: its index in the old text.
    Kept(usize),
    /// In this run of changed lines.
    Changed(usize),
    /// The finding has no line.
    Nowhere,
}

#[derive(Clone, Copy, Debug)]
struct Line<'a> {
    place: Place,
    text: &'a str,
}

impl Line<'_> {
    fn is_kept(self) -> bool {
        !matches!(self.place, Place::Changed(_))
    }
}

struct Placed<'a> {
    finding: &'a Finding,
    /// What it says, wherever it is.
    kind: String,
    line: Line<'a>,
    paired: bool,
}

impl<'a> Placed<'a> {
    fn new(finding: &'a Finding, lines: &[Line<'a>]) -> Self {
        // Tools place "unexpected end of file" past the last line.
        let line = finding.line.and_then(|line| {
            lines
                .get((line as usize).saturating_sub(1))
                .or(lines.last())
        });
        let line = line.copied().unwrap_or(Line {
            place: Place::Nowhere,
            text: "",
        });
        Self {
            finding,
            kind: finding.id().fault,
            line,
            paired: false,
        }
    }
}

/// The lines of both texts, placed. Indentation and line endings do not count as change.
fn align<'a>(old: &'a str, new: &'a str) -> (Vec<Line<'a>>, Vec<Line<'a>>) {
    let split = |text: &'a str| text.lines().map(str::trim).collect::<Vec<_>>();
    let old = split(old);
    let new = split(new);
    let mut before = Vec::new();
    let mut after = Vec::new();
    let mut run = 0;
    for operation in similar::capture_diff_slices_deadline(
        Algorithm::Patience,
        &old,
        &new,
        Some(Instant::now() + DIFF_TIME),
    ) {
        let (tag, in_old, in_new) = operation.as_tag_tuple();
        let start = in_old.start;
        let place = |offset| {
            if tag == DiffTag::Equal {
                Place::Kept(start + offset)
            } else {
                Place::Changed(run)
            }
        };
        before.extend(
            old[in_old.clone()]
                .iter()
                .enumerate()
                .map(|(offset, text)| Line {
                    place: place(offset),
                    text,
                }),
        );
        after.extend(new[in_new].iter().enumerate().map(|(offset, text)| Line {
            place: place(offset),
            text,
        }));
        // A blank line or a lone bracket matches by chance, and does not part two edits.
        run += usize::from(
            tag == DiffTag::Equal
                && old[in_old]
                    .iter()
                    .any(|line| line.contains(char::is_alphanumeric)),
        );
    }
    (before, after)
}

/// Pairs findings that are still single, of one kind and with one `key`, where their lines `fit`.
fn pair<'a, Key: Eq + Hash>(
    old: &mut [Placed<'a>],
    new: &mut [Placed<'a>],
    key: impl Fn(&Placed<'a>) -> Option<Key>,
    fit: impl Fn(Line<'a>, Line<'a>) -> bool,
) {
    let mut single: HashMap<_, Vec<&mut Placed<'a>>> = HashMap::new();
    for placed in old.iter_mut().filter(|placed| !placed.paired) {
        if let Some(key) = key(placed) {
            single
                .entry((placed.kind.clone(), key))
                .or_default()
                .push(placed);
        }
    }
    for placed in new.iter_mut().filter(|placed| !placed.paired) {
        let Some(candidates) =
            key(placed).and_then(|key| single.get_mut(&(placed.kind.clone(), key)))
        else {
            continue;
        };
        if let Some(at) = candidates
            .iter()
            .position(|candidate| fit(candidate.line, placed.line))
        {
            candidates.swap_remove(at).paired = true;
            placed.paired = true;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// A linter that objects to each word that starts with `bad`, and cannot parse `(`.
    fn lint(text: &str) -> Vec<Finding> {
        let words = text
            .lines()
            .zip(1..)
            .flat_map(|(line, number)| line.split(' ').zip(1..).map(move |word| (word, number)));
        let findings: Vec<_> = words
            .filter(|((word, _), _)| word.starts_with("bad") || *word == "(")
            .map(|((word, column), line)| {
                Finding::new("rule", format!("{word} on line {line}")).at(line, column)
            })
            .collect();
        match findings
            .iter()
            .find(|finding| finding.message.starts_with('('))
        {
            Some(syntax) => vec![syntax.clone().with_severity(Severity::Fatal)],
            None => findings,
        }
    }

    fn lines(fresh: &NewFindings) -> Vec<u32> {
        fresh
            .findings
            .iter()
            .filter_map(|finding| finding.line)
            .collect()
    }

    fn compare(old: &str, new: &str) -> NewFindings {
        select(
            Earlier {
                text: old,
                findings: Some(&lint(old)),
            },
            new,
            lint(new),
        )
    }

    #[test]
    fn only_what_the_edit_brought_is_new() {
        let cases: [(&str, &str, &str, &[u32]); 11] = [
            ("pushed down", "bad\n", "a\nb\nbad\n", &[]),
            ("moved", "bad\na\nb\nc\n", "a\nb\nc\nbad\n", &[]),
            ("other line endings", "a\r\nbad\r\n", "a\nbad\n", &[]),
            ("indented", "bad\n", "if\n  bad\nend\n", &[]),
            ("its line edited", "a\nx bad\nb\n", "a\ny z bad\nb\n", &[]),
            ("a second copy below", "bad\na\n", "bad\na\nbad\n", &[3]),
            ("a second copy above", "a\nbad\n", "bad\na\nbad\n", &[1]),
            ("a second copy on its line", "bad\n", "bad bad\n", &[1]),
            ("a name that differs by a digit", "bad1\n", "bad2\n", &[1]),
            (
                "one fixed and another written",
                "x bad\na\nb\n",
                "x\na\nb\ny bad\n",
                &[4],
            ),
            ("a new syntax error", "bad\n", "bad\n(\n", &[2]),
        ];
        for (name, old, new, expected) in cases {
            let fresh = compare(old, new);
            assert_eq!(lines(&fresh).as_slice(), expected, "{name}");
            assert!(!fresh.guessed, "{name}");
        }
    }

    #[test]
    fn a_finding_about_the_whole_file_may_drift() {
        let too_long =
            |count: u32| vec![Finding::new("max-lines", format!("has {count} lines")).at(3, 1)];
        let earlier = Earlier {
            text: "a\nb\nc\n",
            findings: Some(&too_long(3)),
        };
        assert_eq!(select(earlier, "new\na\nb\nc\n", too_long(4)).findings, []);
    }

    #[test]
    fn without_the_old_findings_changed_lines_and_syntax_errors_count() {
        let unknown = |old, new| {
            select(
                Earlier {
                    text: old,
                    findings: None,
                },
                new,
                lint(new),
            )
        };
        let fresh = unknown("bad1\n", "bad1\nbad2\n");
        assert_eq!(lines(&fresh), vec![2]);
        assert!(fresh.guessed);
        assert!(!unknown("a\n", "a\nbad\n").guessed);
        assert_eq!(lines(&unknown("(\n)\n", "(\n")), [1]);
    }

    #[test]
    fn old_text_that_does_not_parse_tells_nothing_of_its_findings() {
        let fresh = compare("bad1\n(\n", "bad1\nbad2\n");
        assert_eq!(lines(&fresh), vec![2]);
        assert!(fresh.guessed);
    }

    fn text() -> impl Strategy<Value = Vec<&'static str>> {
        prop::collection::vec(
            prop::sample::select(vec!["a", "b", "", "bad", "bad1", "x bad", "bad bad"]),
            0..30,
        )
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn shuffling_lines_brings_nothing_and_one_more_brings_one((old, mut new) in text().prop_flat_map(|old| (Just(old.clone()), Just(old).prop_shuffle()))) {
            prop_assert_eq!(compare(&old.join("\n"), &new.join("\r\n")).findings, []);
            new.insert(new.len() / 2, "bad");
            prop_assert_eq!(compare(&old.join("\n"), &new.join("\n")).findings.len(), 1);
        }
    }
}
