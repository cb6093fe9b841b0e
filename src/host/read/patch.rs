//! The patch text with which Codex, and Copilot under some models, edit many files in one call.

use std::path::Path;

use super::path::absolute;
use crate::event::{Change, Edit, Replacement};

/// One file's part of a patch.
struct Section<'a> {
    verb: Verb,
    path: &'a str,
    moved_to: Option<&'a str>,
    lines: Vec<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Add,
    Update,
    Delete,
}

const HEADERS: [(&str, Verb); 3] = [
    ("*** Add File:", Verb::Add),
    ("*** Update File:", Verb::Update),
    ("*** Delete File:", Verb::Delete),
];

/// The edits in a patch, or `None` if it names no file or has a header with no path.
pub(crate) fn edits(patch: &str, cwd: &Path) -> Option<Vec<Edit>> {
    let mut edits = Vec::new();
    for section in sections(patch) {
        let path = absolute(section.path, cwd)?;
        let change = match section.verb {
            Verb::Add => Change::Write(hunk(&section.lines).new),
            Verb::Update => Change::Replace(hunks(&section.lines)),
            Verb::Delete => Change::Delete,
        };
        match section.moved_to.map(|target| absolute(target, cwd)) {
            Some(None) => return None,
            Some(Some(target)) if target != path => {
                edits.extend([
                    Edit::new(path.clone(), Change::Delete),
                    Edit {
                        from: Some(path),
                        ..Edit::new(target, change)
                    },
                ]);
            }
            _ => edits.push(Edit::new(path, change)),
        }
    }
    (!edits.is_empty()).then_some(edits)
}

fn sections(patch: &str) -> Vec<Section<'_>> {
    let mut sections: Vec<Section> = Vec::new();
    for line in patch.lines() {
        // The client takes a header with spaces around it, except inside an update, where a space
        // marks context.
        let in_update = sections
            .last()
            .is_some_and(|section| section.verb == Verb::Update);
        let marker = if in_update {
            line.trim_end()
        } else {
            line.trim()
        };
        if let Some((path, verb)) = HEADERS
            .iter()
            .find_map(|&(header, verb)| Some((marker.strip_prefix(header)?, verb)))
        {
            sections.push(Section {
                verb,
                path: path.trim(),
                moved_to: None,
                lines: Vec::new(),
            });
        } else if marker == "*** End Patch" {
            break;
        } else if let Some(section) = sections.last_mut() {
            match marker.strip_prefix("*** Move to:") {
                Some(target) => section.moved_to = Some(target.trim()),
                None if marker == "*** End of File" => {}
                None => section.lines.push(line),
            }
        }
    }
    sections
}

fn hunks(lines: &[&str]) -> Vec<Replacement> {
    let mut replacements = Vec::new();
    for lines in lines.chunk_by(|_, next| !next.starts_with("@@")) {
        let mut change = hunk(lines);
        // `@@ def name` says after which line to look. Replacing that line with itself moves the
        // search past it.
        let anchor = lines
            .first()
            .and_then(|line| line.strip_prefix("@@ "))
            .map(str::trim);
        if let Some(anchor) = anchor
            && !anchor.is_empty()
            && !anchor.contains("@@")
            && !change.old.contains(anchor)
        {
            replacements.push(Replacement {
                old: anchor.into(),
                new: anchor.into(),
                all: false,
            });
        }
        // The file's last line may have no line break.
        if change.old.len() > 1 && change.new.ends_with('\n') {
            change.old.pop();
            change.new.pop();
        }
        if change.old != change.new {
            replacements.push(change);
        }
    }
    replacements
}

fn hunk(lines: &[&str]) -> Replacement {
    let mut old = String::new();
    let mut new = String::new();
    for line in lines.iter().filter(|line| !line.starts_with("@@")) {
        let text = line.strip_prefix(['+', '-', ' ']).unwrap_or(line);
        if !line.starts_with('+') {
            old.extend([text, "\n"]);
        }
        if !line.starts_with('-') {
            new.extend([text, "\n"]);
        }
    }
    Replacement {
        old,
        new,
        all: false,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(body: &str) -> Option<Vec<Edit>> {
        edits(
            &format!("*** Begin Patch\n{body}*** End Patch\n"),
            Path::new("/p"),
        )
    }

    fn updated(current: &str, hunks: &str) -> Option<String> {
        read(&format!("*** Update File: a\n{hunks}")).unwrap()[0]
            .change
            .apply(current)
    }

    #[test]
    fn a_patch_is_edits_to_several_files_and_a_move_is_two() {
        let body = "  *** Add File: new dir/b.py \n+y\n*** Update File: a.py\n*** Move to: \
                    ../c.py\n@@\n-1\n+3\n*** Delete File: old.py\n";
        let edits = read(body).unwrap();
        let paths: Vec<_> = edits.iter().map(|edit| edit.path.as_path()).collect();
        assert_eq!(
            paths,
            ["/p/new dir/b.py", "/p/a.py", "/c.py", "/p/old.py"].map(Path::new)
        );
        assert_eq!(edits[0].change, Change::Write("y\n".into()));
        assert_eq!(&edits[1].change, &Change::Delete);
        assert_eq!(&edits[3].change, &Change::Delete);
        assert_eq!(edits[2].from.as_deref(), Some(Path::new("/p/a.py")));
    }

    #[test]
    fn hunks_give_the_text_that_the_client_would_write() {
        for (current, hunks, expected) in [
            ("a\nb\nc\n", " a\n-b\n+B\n c\n", "a\nB\nc\n"),
            ("a\nb", "@@\n-b\n+B\n*** End of File\n", "a\nB"),
            ("a\nb\nc\n", "@@\n-b\n", "a\nc\n"),
            ("a\n", "@@\n+z\n", "a\nz\n"),
            ("a\n\nb\n", "@@\r\n a\r\n\r\n-b\r\n+B\r\n", "a\n\nB\n"),
            (
                "def f\n x\ndef g\n x\n",
                "@@ def g\n- x\n+ y\n",
                "def f\n x\ndef g\n y\n",
            ),
            ("def f\n x\n", "@@ def f\n def f\n- x\n+ y\n", "def f\n y\n"),
            (
                "*** Delete File: x\nb\n",
                "@@\n *** Delete File: x\n-b\n+B\n",
                "*** Delete File: x\nB\n",
            ),
        ] {
            assert_eq!(
                updated(current, hunks).as_deref(),
                Some(expected),
                "{hunks}"
            );
        }
    }

    #[test]
    fn a_patch_with_no_path_is_unreadable() {
        for body in [
            "",
            "+text\n",
            "*** Add File:\n+x\n",
            "*** Update File: a\n*** Move to: \n",
        ] {
            assert_eq!(read(body), None, "{body}");
        }
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn an_added_file_holds_its_lines_whatever_they_say(
            lines in prop::collection::vec(r"(\*\*\* (End Patch|Add File: x)|@@|[-+ ])?\PC{0,6}", 0..6),
        ) {
            let marked = lines.iter().flat_map(|line| ["+", line, "\n"]).collect::<String>();
            let edits = read(&format!("*** Add File: a\n{marked}")).unwrap();
            prop_assert_eq!(edits.len(), 1);
            prop_assert_eq!(&edits[0].change, &Change::Write(lines.iter().flat_map(|line| [line, "\n"]).collect()));
        }
    }
}
