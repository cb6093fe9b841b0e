//! `git status`: the one place that runs it and reads what it prints.

use super::{Git, Object, names, unreadable};
use crate::outcome::Broken;

/// Enough for the names of a million files.
const OUTPUT_LIMIT: usize = 256 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Status {
    /// `None` before the first commit.
    pub head: Option<String>,
    /// `None` when `HEAD` is detached.
    pub branch: Option<String>,
    /// A file that was taken out of the index but is still on the disk has two.
    pub entries: Vec<StatusEntry>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StatusEntry {
    /// An ignored folder, or a repository nested in this one, is one entry that ends with a slash.
    pub path: String,
    pub state: FileState,
    /// What `HEAD` has under this name.
    pub committed: Option<Object>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileState {
    Untracked,
    Ignored,
    /// git's two letters, such as `M`, `A` or `D`, with `.` for no change.
    Changed {
        staged: char,
        unstaged: char,
    },
    Conflicted,
}

/// Which files a status lists besides the tracked ones that differ from `HEAD`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AlsoListed {
    Nothing,
    Untracked,
    UntrackedAndIgnored,
}

impl Git {
    /// `HEAD`, and every file that differs from it or is untracked.
    pub(crate) fn status(&self) -> Result<Status, Broken> {
        self.status_with(AlsoListed::Untracked)
    }

    /// Submodules are left out: each is a work tree of its own.
    pub(crate) fn status_with(&self, also: AlsoListed) -> Result<Status, Broken> {
        let listed: &[&str] = match also {
            AlsoListed::Nothing => &["--untracked-files=no"],
            AlsoListed::Untracked => &["--untracked-files=all"],
            AlsoListed::UntrackedAndIgnored => &["--untracked-files=all", "--ignored=matching"],
        };
        let command = self
            .command(["status", "--porcelain=v2", "-z", "--branch"])
            .args([
                "--no-ahead-behind",
                "--no-renames",
                "--ignore-submodules=all",
            ])
            .args(listed)
            .limit(OUTPUT_LIMIT);
        Status::parse(&self.finish(command)?).ok_or_else(|| unreadable("status"))
    }
}

impl Status {
    /// `None` for anything but a status, such as no output at all, which must not read as "clean".
    fn parse(stdout: &[u8]) -> Option<Self> {
        let mut status = Self::default();
        let mut has_header = false;
        for line in names(stdout) {
            match line.split_once(' ')? {
                ("#", header) => match header.split_once(' ') {
                    Some(("branch.oid", head)) => {
                        has_header = true;
                        status.head = (head != "(initial)").then(|| head.to_owned());
                    }
                    Some(("branch.head", branch)) if branch != "(detached)" => {
                        status.branch = Some(branch.to_owned());
                    }
                    _ => {}
                },
                (kind, fields) => status.entries.push(StatusEntry::parse(kind, fields)?),
            }
        }
        has_header.then_some(status)
    }
}

impl StatusEntry {
    /// Expects `--no-renames`, under which every entry has one path.
    fn parse(kind: &str, fields: &str) -> Option<Self> {
        let entry = |path: &str, state, committed| Self {
            path: path.to_owned(),
            state,
            committed,
        };
        match kind {
            "?" => Some(entry(fields, FileState::Untracked, None)),
            "!" => Some(entry(fields, FileState::Ignored, None)),
            "1" => {
                let fields: Vec<&str> = fields.splitn(8, ' ').collect();
                let [letters, _, head_mode, _, _, head_id, _, path] = fields[..] else {
                    return None;
                };
                let mut letters = letters.chars();
                let state = FileState::Changed {
                    staged: letters.next()?,
                    unstaged: letters.next()?,
                };
                Some(entry(path, state, Object::parse(head_mode, head_id)))
            }
            "u" => {
                let fields: Vec<&str> = fields.splitn(10, ' ').collect();
                // The second of the three stages is "ours", which is `HEAD`.
                let [_, _, _, our_mode, _, _, _, our_id, _, path] = fields[..] else {
                    return None;
                };
                let ours = Object::parse(our_mode, our_id);
                Some(entry(path, FileState::Conflicted, ours))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn names_keep_their_spaces() {
        let printed = [
            "# branch.oid abc",
            "# branch.head main",
            "1 .M N... 100755 100755 100755 a1 b2 my file",
            "u UU N... 100644 100644 100644 100644 c1 c2 c3 both sides",
            "? 새 파일",
            "! dist/",
        ];
        let status = Status::parse(printed.join("\0").as_bytes()).unwrap();
        assert_eq!(status.head.as_deref(), Some("abc"));
        assert_eq!(status.branch.as_deref(), Some("main"));
        let paths: Vec<&str> = status.entries.iter().map(|it| it.path.as_str()).collect();
        assert_eq!(paths, ["my file", "both sides", "새 파일", "dist/"]);
        assert_eq!(status.entries[0].committed, Object::parse("100755", "a1"));
        assert_eq!(status.entries[1].committed, Object::parse("100644", "c2"));
        assert_eq!(status.entries[3].state, FileState::Ignored);
    }

    #[test]
    fn a_repository_may_have_no_commit() {
        let status = Status::parse(b"# branch.oid (initial)\0").unwrap();
        assert_eq!(status.head, None);
    }

    #[test]
    fn what_is_no_status_is_not_a_clean_tree() {
        for printed in ["", "hello there", "# branch.oid a\x001 .M cut"] {
            assert_eq!(Status::parse(printed.as_bytes()), None, "{printed}");
        }
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn any_name_comes_back_as_it_was(name in "[^\0]{1,30}") {
            let printed = format!("# branch.oid a\0? {name}\x001 A. N... 000000 100644 100644 0 b {name}\0");
            let status = Status::parse(printed.as_bytes()).unwrap();
            prop_assert_eq!(&status.entries[0].path, &name);
            prop_assert_eq!(&status.entries[1].path, &name);
        }
    }
}
