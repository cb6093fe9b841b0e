//! Reading `git status --porcelain=v2 -z`.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Status {
    /// `None` before the first commit.
    pub head: Option<String>,
    /// `None` when `HEAD` is detached.
    pub branch: Option<String>,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    /// A repository nested in this one is a single entry that ends with a slash.
    pub path: String,
    pub state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Untracked,
    /// git's two letters, such as `M`, `A` or `D`, with `.` for no change.
    Changed {
        staged: char,
        unstaged: char,
    },
    Conflicted,
}

impl Status {
    /// Expects `--no-renames`, under which every entry has one path.
    pub(super) fn parse(stdout: &[u8]) -> Self {
        let mut status = Self::default();
        for line in super::names(stdout) {
            let field = |index| {
                line.splitn(index + 1, ' ')
                    .nth(index)
                    .unwrap_or_default()
                    .to_owned()
            };
            let letter = |index| line.chars().nth(index).unwrap_or('.');
            let (path, state) = match letter(0) {
                '?' => (field(1), State::Untracked),
                '1' => (
                    field(8),
                    State::Changed {
                        staged: letter(2),
                        unstaged: letter(3),
                    },
                ),
                'u' => (field(10), State::Conflicted),
                _ => {
                    match line.rsplit_once(' ') {
                        Some(("# branch.oid", head)) if head != "(initial)" => {
                            status.head = Some(head.into())
                        }
                        Some(("# branch.head", branch)) if branch != "(detached)" => {
                            status.branch = Some(branch.into())
                        }
                        _ => {}
                    }
                    continue;
                }
            };
            status.entries.push(Entry { path, state });
        }
        status
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_keep_their_spaces() {
        let status = Status::parse(
            "# branch.oid abc\0# branch.head main\x001 .M N... 100644 100644 100644 a b my \
             file\0? 새 파일\0"
                .as_bytes(),
        );
        assert_eq!(status.head.as_deref(), Some("abc"));
        assert_eq!(status.branch.as_deref(), Some("main"));
        let changed = Entry {
            path: "my file".into(),
            state: State::Changed {
                staged: '.',
                unstaged: 'M',
            },
        };
        assert_eq!(
            status.entries,
            [
                changed,
                Entry {
                    path: "새 파일".into(),
                    state: State::Untracked
                }
            ]
        );
    }

    #[test]
    fn a_repository_may_have_no_commit() {
        assert_eq!(Status::parse(b"# branch.oid (initial)\0").head, None);
    }
}
