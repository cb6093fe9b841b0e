//! The texts that a policy is made from. Kept apart from it, so that a policy can be had for the
//! config as it was when the turn began, as an edit would leave it, or as another branch has it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::{dirs, env, files, paths, text};
use crate::project::Project;

/// The project's committed config.
pub(crate) const PROJECT_FILE: &str = ".hookd/config.toml";
/// The project's git-ignored config.
pub(crate) const LOCAL_FILE: &str = ".hookd/local.toml";
/// Every event reads the config, and a long one is a hundredth of this.
pub(super) const LARGEST_FILE: u64 = 1 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Sources {
    /// Later wins.
    pub files: Vec<ConfigFile>,
    pub profile_variable: Option<String>,
    pub disable_variable: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ConfigFile {
    pub path: PathBuf,
    /// How messages name it.
    pub name: String,
    /// Whether it comes with the repository, rather than from the user's own folder.
    pub in_project: bool,
    /// Empty if there is no such file, and an error if it could not be read.
    pub text: Result<String, String>,
}

impl Sources {
    pub(crate) fn read(project: &Project) -> Self {
        let user = dirs::config().map(|folder| folder.join("config.toml"));
        let user = user.map(|path| ConfigFile::read(paths::slashed(&path), path, false));
        let own = [PROJECT_FILE, LOCAL_FILE]
            .map(|name| ConfigFile::read(name.into(), project.path(name), true));
        Self {
            files: user.into_iter().chain(own).collect(),
            profile_variable: env::get(env::HOOKD_PROFILE),
            disable_variable: env::get(env::HOOKD_DISABLE),
        }
    }

    /// These sources with other text in one file, or `None` if `path` is not one of them.
    pub(crate) fn with_text(&self, path: &Path, text: &str) -> Option<Self> {
        let mut changed = self.clone();
        let path = paths::real(path);
        let source = changed
            .files
            .iter_mut()
            .find(|source| paths::real(&source.path) == path)?;
        source.text = Ok(text.into());
        Some(changed)
    }

    /// These sources less what came with the repository, or `None` if nothing did.
    pub(super) fn without_project(&self) -> Option<Self> {
        let mut files = self.files.iter();
        if !files.any(|file| file.in_project && file.text.as_deref() != Ok("")) {
            return None;
        }
        let mut rest = self.clone();
        rest.files.retain(|file| !file.in_project);
        Some(rest)
    }
}

impl ConfigFile {
    fn read(name: String, path: PathBuf, in_project: bool) -> Self {
        let text = match files::read_within(&path, LARGEST_FILE) {
            Ok(Some(bytes)) => Ok(text::decode(&bytes).into_owned()),
            Ok(None) if path.is_symlink() => Err("it is a link to nothing".into()),
            Ok(None) => Ok(String::new()),
            Err(error) => Err(error.to_string()),
        };
        Self {
            path,
            name,
            in_project,
            text,
        }
    }
}
