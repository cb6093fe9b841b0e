//! The files that commits and the index hold.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Git, names, unreadable};
use crate::base::{digest, paths};
use crate::outcome::Broken;

/// The most that one reading of files may come to.
const CONTENT_LIMIT: usize = 512 << 20;
/// Enough for a line about each of a million files.
const LISTING_LIMIT: usize = 256 << 20;
/// So many paths fit on a command line, on Windows too.
const PATHS_PER_CALL: usize = 100;
const SUBMODULE_MODE: &str = "160000";

/// One version of a file, as git stores it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Object {
    pub id: String,
    pub kind: ObjectKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ObjectKind {
    File,
    Executable,
    Link,
}

/// One path's versions in two commits. `None` where a commit has no such file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ObjectChange {
    pub old: Option<Object>,
    pub new: Option<Object>,
}

/// What the index holds that `git status` does not look at.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Unwatched {
    /// Marked `skip-worktree` or `assume-unchanged`.
    pub files: BTreeMap<String, Object>,
    pub submodules: Vec<String>,
}

impl Object {
    /// `None` for what is no file: nothing at all, a folder or a submodule.
    pub(super) fn parse(mode: &str, id: &str) -> Option<Self> {
        let kind = match mode {
            "100644" | "100664" => ObjectKind::File,
            "100755" => ObjectKind::Executable,
            "120000" => ObjectKind::Link,
            _ => return None,
        };
        Some(Self {
            id: id.to_owned(),
            kind,
        })
    }
}

impl Git {
    /// What each object is once it is checked out under its path: with the line endings and
    /// through the filters that git would use there.
    pub(crate) fn checked_out(&self, wanted: &[(&Object, &str)]) -> Result<Vec<Vec<u8>>, Broken> {
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        // With `--filters` git gives each size as it was before the filter. So the contents are
        // told apart by a heading that none of them can hold.
        let heading = digest::random(16)?;
        let mut input = Vec::new();
        for (object, path) in wanted {
            // No filter applies to a link's target, and a line of input cannot hold a line break.
            let takes_filters = object.kind != ObjectKind::Link && !path.contains(['\n', '\r']);
            let path = if takes_filters { path } else { ".git/raw" };
            input.extend(format!("{} ", object.id).bytes());
            input.extend(paths::name_to_bytes(path));
            input.push(b'\n');
        }
        let command = self
            .command(["cat-file", "--filters", &format!("--batch={heading}")])
            .stdin(input)
            .limit(CONTENT_LIMIT)
            .prints_files();
        let stdout = self.finish(command)?;
        split_contents(&stdout, &format!("{heading}\n"), wanted.len())
            .ok_or_else(|| unreadable("cat-file"))
    }

    /// The files that differ between two commits. With no `from`, all that `to` holds.
    pub(crate) fn differences(
        &self,
        from: Option<&str>,
        to: &str,
    ) -> Result<BTreeMap<String, ObjectChange>, Broken> {
        let Some(from) = from else {
            let added = self.list_tree(to, &[])?.into_iter().map(|(path, object)| {
                let new = Some(object);
                (path, ObjectChange { old: None, new })
            });
            return Ok(added.collect());
        };
        let command = self.command(["diff-tree", "-r", "-z", "--no-renames", from, to]);
        let listed = names(&self.finish(command.limit(LISTING_LIMIT))?);
        let mut differences = BTreeMap::new();
        for pair in listed.chunks(2) {
            let [description, path] = pair else {
                return Err(unreadable("diff-tree"));
            };
            let fields: Vec<&str> = description.trim_start_matches(':').split(' ').collect();
            let [old_mode, new_mode, old_id, new_id, _] = fields[..] else {
                return Err(unreadable("diff-tree"));
            };
            let change = ObjectChange {
                old: Object::parse(old_mode, old_id),
                new: Object::parse(new_mode, new_id),
            };
            if change.old != change.new {
                differences.insert(path.clone(), change);
            }
        }
        Ok(differences)
    }

    /// What a commit has under each of these paths, where it has a file.
    pub(crate) fn objects_in(
        &self,
        commit: &str,
        paths: &[&str],
    ) -> Result<BTreeMap<String, Object>, Broken> {
        let mut found = BTreeMap::new();
        for some in paths.chunks(PATHS_PER_CALL) {
            found.extend(self.list_tree(commit, some)?);
        }
        Ok(found)
    }

    pub(crate) fn unwatched(&self) -> Result<Unwatched, Broken> {
        let command = self.command(["ls-files", "-z", "-v", "--stage"]);
        let stdout = self.finish(command.limit(LISTING_LIMIT))?;
        let mut unwatched = Unwatched::default();
        for line in stdout.split(|&byte| byte == 0) {
            // Nearly every line is an ordinary file's.
            if line.is_empty() || line.starts_with(b"H 10") || line.starts_with(b"H 12") {
                continue;
            }
            let line = paths::name_from_bytes(line);
            let (fields, path) = fields_and_path(&line).ok_or_else(|| unreadable("ls-files"))?;
            match fields[..] {
                [_, SUBMODULE_MODE, ..] => unwatched.submodules.push(path.to_owned()),
                // `S` is `skip-worktree`, and `assume-unchanged` makes the letter a small one.
                ["S" | "s" | "h", mode, id, _] => {
                    if let Some(object) = Object::parse(mode, id) {
                        unwatched.files.insert(path.to_owned(), object);
                    }
                }
                _ => {}
            }
        }
        Ok(unwatched)
    }

    /// With no `paths`, every file of the commit.
    fn list_tree(&self, commit: &str, paths: &[&str]) -> Result<BTreeMap<String, Object>, Broken> {
        let command = self
            .command(["--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--"])
            .args(paths.iter().map(|path| paths::from_slashed(path)));
        let mut found = BTreeMap::new();
        for line in names(&self.finish(command.limit(LISTING_LIMIT))?) {
            let (fields, path) = fields_and_path(&line).ok_or_else(|| unreadable("ls-tree"))?;
            if let [mode, _, id] = fields[..]
                && let Some(object) = Object::parse(mode, id)
            {
                found.insert(path.to_owned(), object);
            }
        }
        Ok(found)
    }
}

fn fields_and_path(line: &str) -> Option<(Vec<&str>, &str)> {
    let (fields, path) = line.split_once('\t')?;
    Some((fields.split(' ').collect(), path))
}

/// Each content follows a heading, and git adds a line break to it. An object that is gone has no
/// heading, which leaves the count short.
fn split_contents(stdout: &[u8], heading: &str, count: usize) -> Option<Vec<Vec<u8>>> {
    let starts: Vec<usize> = memchr::memmem::find_iter(stdout, heading).collect();
    if starts.len() != count {
        return None;
    }
    let ends = starts.iter().skip(1).copied().chain([stdout.len()]);
    starts
        .iter()
        .zip(ends)
        .map(|(start, end)| {
            let content = stdout[start + heading.len()..end].strip_suffix(b"\n")?;
            Some(content.to_vec())
        })
        .collect()
}
