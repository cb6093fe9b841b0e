//! What git shows was once there: deleted files and scripts, and what the instructions said then.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use anyhow::Result;

use super::checkout::{self, Checkout};
use crate::base::{paths, text};
use crate::git::{self, Git};
use crate::project::kind;
use crate::project::programs::TaskRunner;
use crate::project::scripts::{self, ScriptFile};

/// Going through a long history takes more than git's usual limit.
const TIMEOUT: Duration = Duration::from_mins(5);
/// In bytes. A long history has deleted millions of files.
const LARGEST_LOG: usize = 1 << 30;
/// How many of the latest changes to a script's name are searched for the one that removed it.
const MOST_SCRIPT_CHANGES: &str = "--max-count=20";
/// Starts the line of a commit in a log, and no file's name.
const COMMIT_MARK: char = '\u{1}';

/// How something left the project.
#[derive(Clone, Debug)]
pub(super) struct Removal {
    /// The file or folder that went, or the file that had the script.
    pub path: String,
    /// Abbreviated. `None` if the removal is not committed yet.
    pub commit: Option<String>,
}

impl Removal {
    /// The last revision that had it.
    fn before(&self) -> String {
        match &self.commit {
            Some(commit) => format!("{commit}^"),
            None => "HEAD".to_owned(),
        }
    }
}

pub(super) struct History {
    git: Git,
    pub is_shallow: bool,
    /// The latest removal of each file, and of a file in each folder, by the stem of its name. The
    /// newest come first.
    removals: HashMap<String, Vec<Removal>>,
}

impl History {
    /// `None` outside git, and before the first commit.
    pub(super) fn load(checkout: &Checkout) -> Result<Option<Self>> {
        let Some(git) = checkout.project.git() else {
            return Ok(None);
        };
        if git.resolve("HEAD")?.is_none() {
            return Ok(None);
        }
        let mut history = Self {
            is_shallow: git.text(["rev-parse", "--is-shallow-repository"])? == "true",
            git: git.with_timeout(TIMEOUT),
            removals: HashMap::new(),
        };
        let mut uncommitted = history.git.changed(None, "HEAD")?;
        uncommitted.retain(|name| checkout.files().binary_search(name).is_err());
        let mut deleted: Vec<_> = uncommitted
            .into_iter()
            .map(|path| Removal { path, commit: None })
            .collect();
        deleted.extend(history.log(&["--diff-filter=D", "HEAD", "--"])?);

        let mut seen = HashSet::new();
        for file in &deleted {
            for path in checkout::with_folders(&file.path) {
                if seen.insert(path) {
                    let removal = Removal {
                        path: path.to_owned(),
                        commit: file.commit.clone(),
                    };
                    history
                        .removals
                        .entry(checkout::stem(path).to_owned())
                        .or_default()
                        .push(removal);
                }
            }
        }
        Ok(Some(history))
    }

    /// Each file that `git log` lists, with its commit, the newest first.
    fn log(&self, arguments: &[&str]) -> Result<Vec<Removal>> {
        let format = format!("--format={COMMIT_MARK}%h");
        let plain = [
            "log",
            "-z",
            "--name-only",
            "--no-renames",
            "--no-show-signature",
            "--no-follow",
        ];
        let command = self.git.command(plain).arg(format).args(arguments);
        let output = self.git.finish(command.limit(LARGEST_LOG))?;
        let mut commit = None;
        let mut listed = Vec::new();
        for entry in git::names(&output) {
            let entry = entry.trim_start_matches('\n');
            match entry.strip_prefix(COMMIT_MARK) {
                Some(id) => commit = Some(id.to_owned()),
                None => listed.push(Removal {
                    path: entry.to_owned(),
                    commit: commit.clone(),
                }),
            }
        }
        Ok(listed)
    }

    /// The removals of whatever had a name like the last part of `path`, the newest first.
    pub(super) fn removals_like(&self, path: &str) -> &[Removal] {
        self.removals
            .get(checkout::stem(path))
            .map_or(&[], Vec::as_slice)
    }

    /// How often a commit has left no file in a folder. For a file's name, never.
    pub(super) fn times_emptied(&self, folder: &str) -> Result<usize> {
        let pathspec = format!(":(literal){folder}/");
        let log = [
            "log",
            "--reverse",
            "--first-parent",
            "--name-status",
            "--no-renames",
            "--no-show-signature",
            "--diff-filter=AD",
            "--format=",
            "HEAD",
            "--",
            &pathspec,
        ];
        let mut files = 0_usize;
        let mut times = 0;
        let listing = self.git.text(log)?;
        for change in listing.lines().filter(|line| !line.is_empty()) {
            if change.starts_with('A') {
                files += 1;
            } else {
                files = files.saturating_sub(1);
                times += usize::from(files == 0);
            }
        }
        Ok(times)
    }

    /// How a script that no file defines today was removed, if one ever did.
    pub(super) fn script_removal(&self, runner: TaskRunner, name: &str) -> Result<Option<Removal>> {
        let file_names: Vec<&str> = scripts::file_names(runner).collect();
        let mut suspects = Vec::new();
        for path in self.git.changed(None, "HEAD")? {
            if file_names.contains(&paths::name(&path)) {
                suspects.push(Removal { path, commit: None });
            }
        }
        let search = format!("-S{name}");
        let patterns: Vec<String> = file_names
            .iter()
            .map(|it| format!(":(glob)**/{it}"))
            .collect();
        let mut arguments = vec![MOST_SCRIPT_CHANGES, "--no-textconv", &search, "HEAD", "--"];
        arguments.extend(patterns.iter().map(String::as_str));
        suspects.extend(self.log(&arguments)?);
        suspects.retain(|suspect| !kind::is_foreign(&suspect.path));

        let revisions: Vec<String> = suspects.iter().map(Removal::before).collect();
        let wanted = revisions.iter().zip(&suspects);
        let wanted: Vec<(&str, &str)> = wanted
            .map(|(at, it)| (at.as_str(), it.path.as_str()))
            .collect();
        for (suspect, bytes) in suspects.iter().zip(self.git.show_all(&wanted)?) {
            // An old file that does not parse shows nothing.
            if let Some(bytes) = bytes
                && let Ok(file) = ScriptFile::parse(&suspect.path, &text::decode(&bytes))
                && file.scripts.iter().any(|script| script.name == name)
            {
                return Ok(Some(suspect.clone()));
            }
        }
        Ok(None)
    }

    pub(super) fn is_committed(&self, file: &str) -> Result<bool> {
        Ok(self.git.show("HEAD", file)?.is_some())
    }

    /// Whether one of `files` had this line, apart from its spacing, just before a removal.
    pub(super) fn had_line(&self, removal: &Removal, files: &[&str], line: &str) -> Result<bool> {
        let revision = removal.before();
        let wanted: Vec<(&str, &str)> = files
            .iter()
            .map(|file| (revision.as_str(), *file))
            .collect();
        let line = without_spacing(line);
        let mut texts = self.git.show_all(&wanted)?.into_iter().flatten();
        Ok(texts.any(|bytes| without_spacing(&text::decode(&bytes)).contains(&line)))
    }
}

/// A formatter may since have wrapped the text anew, aligned a table or changed a list's marker.
fn without_spacing(text: &str) -> String {
    text.replace(|it: char| it.is_whitespace() || "-*_\\".contains(it), "")
}
