//! What is known of each agent host: its folders, settings files, off switches, credentials,
//! instruction files and tools.
//!
//! This is the only copy. The guards, the rule files and the headless agents read it, so a host
//! that has a row in [`table`] is known to all of them. How a host talks to a hook is in `host/`.

mod facts;
mod table;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) use self::facts::{
    Facts, FolderUse, Honoured, OffSwitch, OffWhen, OldVersion, ShellKind, SizeLimit, ToolKind,
};
pub(crate) use self::table::hosts_with_hooks;
use crate::base::{dirs, env, paths};

macro_rules! declare_hosts {
    ($($name:ident: $row:ident, $adapter:ident;)+) => {
        /// An agent client.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        pub(crate) enum Host {
            $($name,)+
            /// It reads instruction files, but its hooks cannot refuse a stop.
            Windsurf,
        }

        impl Host {
            /// Those that hookd can register with.
            pub(crate) const WITH_HOOKS: &[Self] = &[$(Self::$name),+];
            pub(crate) const ALL: &[Self] = &[$(Self::$name,)+ Self::Windsurf];

            pub(crate) fn facts(self) -> &'static Facts {
                match self {
                    $(Self::$name => &table::$row,)+
                    Self::Windsurf => &table::WINDSURF,
                }
            }
        }
    };
}
hosts_with_hooks!(declare_hosts);

impl Host {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied()
    }

    pub(crate) fn with_hooks() -> impl Iterator<Item = Self> {
        Self::WITH_HOOKS.iter().copied()
    }

    /// The name in flags and in JSON.
    pub(crate) fn id(self) -> &'static str {
        self.facts().id
    }

    /// The name that people know.
    pub(crate) fn title(self) -> &'static str {
        self.facts().title
    }

    /// The host whose settings register this one's hooks. That is itself, except where it would run
    /// hookd twice if it had a file of its own.
    pub(crate) fn registrar(self) -> Self {
        let id = self.facts().runs_hooks_of;
        Self::with_hooks()
            .find(|host| Some(host.id()) == id)
            .unwrap_or(self)
    }

    /// The folder of its machine-wide settings, or `None` if there is no home folder.
    pub(crate) fn user_folder(self) -> Option<PathBuf> {
        let folder = &self.facts().user_folder;
        for (variable, below) in folder.moved_by {
            if let Some(base) = env::path(variable) {
                return Some(paths::normalize(&base.join(below)));
            }
        }
        Some(dirs::home()?.join(folder.below_home))
    }

    pub(crate) fn tool_kind(self, tool: &str) -> Option<ToolKind> {
        let listed = self.facts().tools.iter().find(|(name, _)| *name == tool);
        listed.map(|&(_, kind)| kind)
    }

    /// The first file or folder in a project which shows that this host is used there.
    pub(crate) fn sign_in(self, root: &Path) -> Option<&'static str> {
        let mut signs = self.facts().signs.iter().copied();
        signs.find(|sign| root.join(sign).symlink_metadata().is_ok())
    }

    /// Where its settings can be, for a project at `root`, the one that wins first. A name that
    /// ends in `*.json` stands for every such file in its folder.
    pub(crate) fn settings_places(self, root: &Path) -> Vec<PathBuf> {
        let settings = &self.facts().settings;
        let mut places: Vec<PathBuf> = settings.managed.iter().map(PathBuf::from).collect();
        places.extend(settings.project.iter().map(|name| root.join(name)));
        if let Some(folder) = self.user_folder() {
            places.extend(settings.user.iter().map(|name| folder.join(name)));
        }
        places
    }

    /// [`Host::settings_places`] with the files that each `*.json` stands for.
    pub(crate) fn settings_files(self, root: &Path) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for place in self.settings_places(root) {
            if place.ends_with(ANY_JSON_FILE) {
                files.extend(json_files_in(&place.with_file_name("")));
            } else {
                files.push(place);
            }
        }
        files
    }

    /// Whether a path is one of its settings files in any project or home folder, by its name.
    pub(crate) fn names_settings_file(self, slashed_path: &str) -> bool {
        let facts = self.facts();
        let path = slashed_path.to_ascii_lowercase();
        let below_home = facts.user_folder.below_home;
        let in_project = facts.settings.project.iter().map(|&name| name.to_owned());
        let in_home = facts
            .settings
            .user
            .iter()
            .map(|name| format!("{below_home}/{name}"));
        in_project.chain(in_home).any(|name| {
            let name = name.to_ascii_lowercase();
            match name.strip_suffix(ANY_JSON_FILE) {
                Some(folder) => {
                    paths::extension(&path) == "json"
                        && paths::folder(&path).ends_with(folder.trim_end_matches('/'))
                }
                None => path.ends_with(&format!("/{name}")),
            }
        })
    }
}

const ANY_JSON_FILE: &str = "*.json";

fn json_files_in(folder: &Path) -> Vec<PathBuf> {
    // What cannot be listed here, the host cannot list either.
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    files.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "json")
    });
    files.sort();
    files
}

/// Whether a text that arrives as a prompt was sent by a host, and not by a person.
pub(crate) fn is_notice(text: &str) -> bool {
    let text = text.trim_start();
    let mut starts = Host::all().flat_map(|host| host.facts().notices);
    starts.any(|start| text.starts_with(start))
}

/// Whether a path, in lower case and with forward slashes, is where a host keeps its login.
pub(crate) fn is_login_file(path: &str) -> bool {
    Host::all().any(|host| {
        let facts = host.facts();
        facts.credentials.iter().any(|name| {
            let is_in_moved_folder = || {
                let moved = host
                    .user_folder()
                    .map(|folder| folder.join(paths::name(name)));
                moved.is_some_and(|moved| path.ends_with(&paths::slashed(&moved).to_lowercase()))
            };
            path.ends_with(paths::name(name)) && (path.ends_with(name) || is_in_moved_folder())
        })
    })
}
