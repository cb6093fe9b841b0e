//! Which files are kept from reviewers, from prompts and from git's objects.

use std::path::Path;

use crate::base::{files, paths, text};
use crate::git::Git;
use crate::outcome::{Broken, BrokenKind};
use crate::secret::{self, Holds};

/// A file that may hold credentials and is larger than this is taken to hold some, unread.
const LARGEST_READ: u64 = 4 << 20;

/// How a file came to be in a work tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// It is committed, or was written in order to be. Such an `.env` may hold only defaults.
    ForGit,
    /// It is the person's own, or a set-up made it.
    Local,
}

/// Whether the file of this name below `root` holds credentials. If it cannot be read, it may.
pub(crate) fn in_file(root: &Path, name: &str, origin: Origin) -> bool {
    if !secret::is_credential_path(Path::new(name)) {
        return false;
    }
    match files::read_within(&root.join(paths::from_slashed(name)), LARGEST_READ) {
        Ok(Some(content)) => in_content(name, &content, origin),
        Ok(None) => false,
        Err(_) => true,
    }
}

/// Whether the file holds what looks like an issued key, and not like a password for development.
pub(crate) fn has_real_key(path: &Path) -> bool {
    match files::read_within(path, LARGEST_READ) {
        Ok(content) => !secret::find(&text::decode(&content.unwrap_or_default())).is_empty(),
        Err(_) => true,
    }
}

/// Those of `names` that hold credentials in a commit.
pub(crate) fn in_commit(git: &Git, commit: &str, names: &[String]) -> Result<Vec<String>, Broken> {
    let suspects: Vec<_> = (names.iter())
        .filter(|name| secret::is_credential_path(Path::new(name)))
        .map(|name| (commit, name.as_str()))
        .collect();
    let mut found = Vec::new();
    for ((_, name), content) in suspects.iter().zip(git.show_all(&suspects)?) {
        if content.is_some_and(|content| in_content(name, &content, Origin::ForGit)) {
            found.push((*name).to_owned());
        }
    }
    Ok(found)
}

fn in_content(name: &str, content: &[u8], origin: Origin) -> bool {
    let content = text::decode(content);
    let shows_one = secret::may_hold_credential(&content);
    match secret::holds(Path::new(name)) {
        Holds::Nothing => false,
        Holds::Perhaps => shows_one,
        Holds::Credentials if content.trim().is_empty() => false,
        Holds::Credentials => origin == Origin::Local || shows_one || !is_settings(&content),
    }
}

/// Whether each line is `NAME=value` or a comment, so that a credential would show by its name.
fn is_settings(content: &str) -> bool {
    let mut lines = content.lines().map(str::trim);
    lines.all(|line| {
        let is_setting = line.contains('=') && !secret::key_names(line).is_empty();
        let is_unset = line.ends_with('=') && !line.contains(char::is_lowercase);
        line.is_empty() || line.starts_with('#') || is_setting || is_unset
    })
}

/// The text of a file that a person named for a prompt, or `None` if there is no such file.
pub(crate) fn read_for_prompt(path: &Path) -> Result<Option<String>, Broken> {
    // Under either of its names, if it is a link.
    let path = std::path::absolute(path)?;
    for name in [paths::real(&path), path.clone()] {
        if in_file(Path::new(""), &paths::slashed(&name), Origin::Local) {
            return Err(Broken::new(
                BrokenKind::Input,
                format!(
                    "`{}` holds credentials, which no model is sent",
                    name.display()
                ),
                "Name another file.",
            ));
        }
    }
    Ok(files::read_text_strictly(&path)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_committed_settings_with_no_secret_in_them_are_let_through() {
        for (name, content, when_local, when_for_git) in [
            (".env.local", "DB_PASSWORD=hunter2\n", true, true),
            (
                ".env.development",
                "# Shown\nTITLE=Shop\nAPI_KEY=\n",
                true,
                false,
            ),
            ("config/master.key", "5d1c0a4e9b7f\n", true, true),
            (".netrc", "machine a login b password c\n", true, true),
            (".pgpass", "db:5432:shop:me:pw\n", true, true),
            (".env", "\n", false, false),
            (".env.example", "DB_PASSWORD=hunter2\n", false, false),
            (".npmrc", "save-exact=true\n", false, false),
            (
                ".npmrc",
                "//host/:_authToken=a8Fk20dLq93mZx71\n",
                true,
                true,
            ),
        ] {
            let holds = |origin| in_content(name, content.as_bytes(), origin);
            assert_eq!(holds(Origin::Local), when_local, "{name} {content}");
            assert_eq!(holds(Origin::ForGit), when_for_git, "{name} {content}");
        }
    }
}
