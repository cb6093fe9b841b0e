//! Which of a whole project's findings a turn brought.

use std::collections::BTreeMap;
use std::io;

use super::new_findings::{self, Earlier};
use crate::base::{files, text};
use crate::outcome::{Finding, Severity};
use crate::project::Project;

/// What each changed file held before the turn, or `None` if it did not exist.
pub(crate) type OldContents = crate::tree::Replacements;

#[derive(Default)]
pub(crate) struct Comparison {
    pub new: Vec<Finding>,
    /// Files in which only findings on changed lines were counted, since the old code's are not
    /// known in full.
    pub guessed: Vec<String>,
}

/// A file's two texts, and the findings of each.
#[derive(Default)]
struct File {
    old_text: String,
    text: String,
    old: Vec<Finding>,
    current: Vec<Finding>,
}

/// Unless the `old` findings are complete, one that they lack is new only if its line changed.
pub(crate) fn compare(
    project: &Project,
    contents: &OldContents,
    old: &[Finding],
    current: &[Finding],
    is_complete: bool,
) -> io::Result<Comparison> {
    let mut by_path: BTreeMap<&str, File> = BTreeMap::new();
    // Which errors hide others is settled for the whole project, and is not to be judged again for
    // each file.
    let level = |finding: &Finding| {
        finding
            .clone()
            .with_severity(finding.severity.max(Severity::Error))
    };
    for finding in old {
        by_path
            .entry(finding.path.as_deref().unwrap_or_default())
            .or_default()
            .old
            .push(level(finding));
    }
    for finding in current {
        by_path
            .entry(finding.path.as_deref().unwrap_or_default())
            .or_default()
            .current
            .push(level(finding));
    }
    for (path, file) in &mut by_path {
        let place = project.path(path);
        file.text = if place.is_file() {
            files::read_text(&place)?.unwrap_or_default()
        } else {
            String::new()
        };
        file.old_text = match contents.get(*path) {
            Some(content) => text::decode(content.as_deref().unwrap_or_default()).into_owned(),
            None => file.text.clone(),
        };
    }

    let mut moved = gone_from_changed_files(&by_path);
    let mut comparison = Comparison::default();
    for (path, file) in by_path {
        let mut new = new_findings::select(
            Earlier {
                text: &file.old_text,
                findings: Some(&file.old),
            },
            &file.text,
            file.current,
        )
        .findings;
        new.retain(|finding| {
            let at = moved
                .iter()
                .position(|gone| *gone == identity(finding, &file.text));
            at.map(|at| moved.swap_remove(at)).is_none()
        });
        if !is_complete {
            let on_changed_lines = new_findings::select(
                Earlier {
                    text: &file.old_text,
                    findings: None,
                },
                &file.text,
                new,
            );
            comparison
                .guessed
                .extend(on_changed_lines.guessed.then(|| path.to_owned()));
            new = on_changed_lines.findings;
        }
        comparison.new.extend(new);
    }
    Ok(comparison)
}

/// Whether the turn mended an error that had hidden others. Those now show, and are not its work.
pub(crate) fn was_blinded(old: &[Finding], current: &[Finding], hiding_rules: &[String]) -> bool {
    let hides = |finding: &&Finding| {
        finding.severity == Severity::Fatal || hiding_rules.contains(&finding.rule)
    };
    let remains = |old: &Finding| {
        current
            .iter()
            .any(|now| (&now.path, &now.rule, &now.message) == (&old.path, &old.rule, &old.message))
    };
    !old.iter().filter(hides).all(remains)
}

/// Old findings whose lines left their files. Code that moves to another file takes its errors
/// along.
fn gone_from_changed_files(by_path: &BTreeMap<&str, File>) -> Vec<[String; 3]> {
    let mut gone = Vec::new();
    for file in by_path.values().filter(|file| file.old_text != file.text) {
        let backwards = new_findings::select(
            Earlier {
                text: &file.text,
                findings: Some(&file.current),
            },
            &file.old_text,
            file.old.clone(),
        );
        gone.extend(
            backwards
                .findings
                .iter()
                .map(|finding| identity(finding, &file.old_text)),
        );
    }
    gone
}

fn identity(finding: &Finding, text: &str) -> [String; 3] {
    let line = finding
        .line
        .and_then(|line| text.lines().nth((line as usize).saturating_sub(1)));
    [
        finding.rule.clone(),
        finding.message.clone(),
        line.unwrap_or_default().trim().to_owned(),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(path: &str, line: u32, rule: &str) -> Finding {
        Finding::new(rule, "is wrong").in_file(path).at(line, 1)
    }

    /// The turn moved the line `bad` from `a` to `b` and added a line there. It did not touch `c`.
    fn new_ones(old: &[Finding], current: &[Finding]) -> (Vec<Finding>, Vec<String>) {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [("b", "bad\nadded\n"), ("c", "caller\n")] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let contents = [
            ("a".to_owned(), Some(b"first\nbad\n"[..].into())),
            ("b".to_owned(), None),
        ]
        .into();
        let comparison = compare(
            &Project::of_folder(folder.path()),
            &contents,
            old,
            current,
            !was_blinded(old, current, &[]),
        )
        .unwrap();
        (comparison.new, comparison.guessed)
    }

    #[test]
    fn an_error_that_moved_is_old_and_one_in_an_untouched_caller_is_new() {
        let current = [
            error("b", 1, "E1"),
            error("b", 2, "E1"),
            error("c", 1, "E2"),
        ];
        assert_eq!(
            new_ones(&[error("a", 2, "E1")], &current),
            (current[1..].to_vec(), vec![])
        );
    }

    #[test]
    fn what_a_mended_syntax_error_had_hidden_is_not_new() {
        let current = [error("b", 2, "E1"), error("c", 1, "E2")];
        let syntax = [error("a", 1, "syntax").with_severity(Severity::Fatal)];
        assert_eq!(
            new_ones(&syntax, &current),
            (current[..1].to_vec(), vec!["c".to_owned()])
        );
    }
}
