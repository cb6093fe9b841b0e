//! Every call to git. Each has `--no-optional-locks`, or hookd's scans would break other people's
//! commands.

mod moves;
mod objects;
mod status;

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::Duration;

pub(crate) use self::moves::{Commit, HeadMove};
pub(crate) use self::objects::{Object, ObjectChange, ObjectKind, Unwatched};
pub(crate) use self::status::{AlsoListed, FileState, StatusEntry};
use crate::base::{paths, text};
use crate::outcome::{Broken, BrokenKind};
use crate::process::{Command, Output};

/// Short enough to fit before a tool call.
const TIMEOUT: Duration = Duration::from_secs(20);

/// git, in one folder. Paths given to it and by it are relative to that folder, with forward
/// slashes.
#[derive(Clone, Debug)]
pub(crate) struct Git {
    folder: PathBuf,
    timeout: Duration,
}

impl Git {
    pub(crate) fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            timeout: TIMEOUT,
        }
    }

    pub(crate) fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The command, for a caller that needs to add input or variables before [`Git::finish`].
    pub(crate) fn command<T: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = T>) -> Command {
        // Inside a git hook these name the repository that is committing, whatever folder is asked
        // about.
        let inherited = [
            "GIT_DIR",
            "GIT_WORK_TREE",
            "GIT_INDEX_FILE",
            "GIT_COMMON_DIR",
            "GIT_PREFIX",
        ];
        let command = Command::new("git")
            .brief()
            .arg("--no-optional-locks")
            .args(args)
            .cwd(&self.folder);
        inherited
            .into_iter()
            .fold(command, Command::env_remove)
            .env("LC_ALL", "C")
            .env("GIT_TERMINAL_PROMPT", "0")
            // In a partial clone git would fetch what it lacks, and hookd opens no connection.
            .env("GIT_NO_LAZY_FETCH", "1")
    }

    /// Runs a [`Git::command`] and gives its stdout. Any exit code but 0 is an error.
    pub(crate) fn finish(&self, command: Command) -> Result<Vec<u8>, Broken> {
        self.expect(command, &[0]).map(|output| output.stdout)
    }

    /// Runs git and gives its stdout. Any exit code but 0 is an error.
    pub(crate) fn run<T: AsRef<OsStr>>(
        &self,
        args: impl IntoIterator<Item = T>,
    ) -> Result<Vec<u8>, Broken> {
        self.finish(self.command(args))
    }

    /// [`Git::run`], as text without the last line break.
    pub(crate) fn text<T: AsRef<OsStr>>(
        &self,
        args: impl IntoIterator<Item = T>,
    ) -> Result<String, Broken> {
        Ok(String::from_utf8_lossy(&self.run(args)?)
            .trim_end()
            .to_owned())
    }

    /// The commit that a revision names, if it names one.
    pub(crate) fn resolve(&self, revision: &str) -> Result<Option<String>, Broken> {
        let command = self.command([
            "rev-parse",
            "-q",
            "--verify",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ]);
        let output = self.expect(command, &[0, 1])?;
        Ok((output.code == 0).then(|| output.stdout_text().trim().to_owned()))
    }

    /// What a file holds in a commit, or `None` if the commit has no such file.
    pub(crate) fn show(&self, commit: &str, path: &str) -> Result<Option<Vec<u8>>, Broken> {
        Ok(self.show_all(&[(commit, path)])?.pop().flatten())
    }

    /// [`Git::show`] for many `(commit, path)` pairs, with one process.
    pub(crate) fn show_all(&self, wanted: &[(&str, &str)]) -> Result<Vec<Option<Vec<u8>>>, Broken> {
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let names: Vec<String> = wanted
            .iter()
            .map(|(commit, path)| format!("{commit}:{path}"))
            .collect();
        // `-z` needs git 2.38, so it is kept for the rare name that cannot do without it.
        let odd = names.iter().any(|name| name.contains(['\n', '\r']));
        let (flag, end) = if odd {
            (Some("-z"), "\0")
        } else {
            (None, "\n")
        };
        let command = self
            .command(["cat-file", "--batch"])
            .args(flag)
            .stdin(names.join(end) + end);
        let stdout = self.finish(command.limit(1 << 30).prints_files())?;
        let mut rest = stdout.as_slice();
        let contents: Option<Vec<_>> = names
            .iter()
            .map(|name| next_object(&mut rest, name))
            .collect();
        let contents = contents.ok_or_else(|| unreadable("cat-file"))?;
        Ok(contents
            .into_iter()
            .map(|(is_file, bytes)| is_file.then(|| bytes.to_vec()))
            .collect())
    }

    /// The files that differ between two commits. With no `from`, all that `to` holds.
    pub(crate) fn changed(&self, from: Option<&str>, to: &str) -> Result<Vec<String>, Broken> {
        Ok(names(&match from {
            Some(from) => self.run([
                "diff-tree",
                "-r",
                "-z",
                "--name-only",
                "--no-renames",
                from,
                to,
            ])?,
            None => self.run(["ls-tree", "-r", "-z", "--name-only", to])?,
        }))
    }

    /// Every file that is tracked or could be. A tracked one may be missing from the disk.
    pub(crate) fn files(&self) -> Result<Vec<String>, Broken> {
        let mut files = names(&self.run([
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
        ])?);
        files.sort_unstable();
        files.dedup();
        Ok(files)
    }

    /// The text files that hold any of `texts`: in a commit, or else among those that are tracked
    /// or could be.
    pub(crate) fn holding(
        &self,
        commit: Option<&str>,
        texts: &[&str],
    ) -> Result<Vec<String>, Broken> {
        let command = self.command([
            "grep",
            "--no-color",
            "--no-recurse-submodules",
            "-lzIF",
            "-f",
            "-",
        ]);
        let command = command
            .args([commit.unwrap_or("--untracked"), "--"])
            .stdin(texts.join("\n"));
        let prefix = commit.map_or_else(String::new, |commit| format!("{commit}:"));
        let found = names(&self.expect(command, &[0, 1])?.stdout);
        Ok(found
            .iter()
            .map(|name| name.strip_prefix(&prefix).unwrap_or(name).to_owned())
            .collect())
    }

    /// Whether a text file of the last commit holds `text`.
    pub(crate) fn head_holds(&self, text: &str) -> Result<bool, Broken> {
        match self.resolve("HEAD")? {
            Some(head) => Ok(!self.holding(Some(&head), &[text])?.is_empty()),
            None => Ok(false),
        }
    }

    /// Those of `paths` that git ignores. They need not exist, and a tracked file is never ignored.
    pub(crate) fn ignored<T: AsRef<str>>(&self, paths: &[T]) -> Result<HashSet<String>, Broken> {
        // `./` keeps a name that starts with a colon from being read as pathspec magic.
        let input: Vec<u8> = paths
            .iter()
            .flat_map(|path| paths::name_to_bytes(&format!("./{}\0", path.as_ref())))
            .collect();
        let output = self.expect(
            self.command(["check-ignore", "-z", "--stdin"]).stdin(input),
            &[0, 1],
        )?;
        Ok(names(&output.stdout)
            .iter()
            .map(|name| name.strip_prefix("./").unwrap_or(name).to_owned())
            .collect())
    }

    fn expect(&self, command: Command, codes: &[i32]) -> Result<Output, Broken> {
        let verb = command
            .arguments()
            .iter()
            .map(|arg| arg.to_string_lossy())
            .find(|arg| !arg.contains('=') && !arg.starts_with('-'));
        let verb = verb.unwrap_or_default().into_owned();
        let output = command.run(self.timeout)?;
        let trouble = match output.code {
            _ if output.truncated => "it printed too much".to_owned(),
            code if codes.contains(&code) => return Ok(output),
            code if output.stderr_text().trim().is_empty() => format!("it exited with {code}"),
            _ => text::cut(&text::one_line(&output.stderr_text()), 400).into_owned(),
        };
        let remedy = format!(
            "Check that `git status` works in `{}`.",
            self.folder.display()
        );
        Err(Broken::new(
            BrokenKind::Git,
            format!("`git {verb}` failed: {trouble}"),
            remedy,
        ))
    }
}

fn unreadable(verb: &str) -> Broken {
    Broken::new(
        BrokenKind::Git,
        format!("`git {verb}` gave an unreadable answer"),
        "Check that the `git` on PATH works, and run `git fsck`.",
    )
}

/// The names in output that `-z` shaped.
pub(crate) fn names(stdout: &[u8]) -> Vec<String> {
    stdout
        .split(|&byte| byte == 0)
        .filter(|name| !name.is_empty())
        .map(paths::name_from_bytes)
        .collect()
}

/// Takes one answer of `cat-file --batch`: whether it is a file, and its bytes.
fn next_object<'a>(rest: &mut &'a [u8], name: &str) -> Option<(bool, &'a [u8])> {
    if let Some(after) = rest.strip_prefix(format!("{name} missing\n").as_bytes()) {
        *rest = after;
        return Some((false, &[]));
    }
    let (header, body) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
    // A header that does not parse gives `None`, which the caller reports.
    let mut fields = str::from_utf8(header).ok()?.split_whitespace().skip(1);
    let kind = fields.next()?;
    let size = fields.next();
    let Some(size) = size else {
        *rest = body;
        return Some((false, &[]));
    };
    let (bytes, after) = body.split_at_checked(size.parse().ok()?)?;
    *rest = after.get(1..)?;
    Some((kind == "blob", bytes))
}
