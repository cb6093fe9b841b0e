//! What a guard may look up around a command: the project, home, the temp folders, and what git has
//! not saved.
//!
//! Each look-up is made on first use, so a harmless command costs none.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Instant;

use crate::base::{dirs, env, paths};
use crate::check::CheckContext;
use crate::git::{self, Git};
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;
use crate::secret;
use crate::shell::{self, Surroundings};
use crate::turn::Turn;

pub(crate) struct GuardEnv<'a> {
    pub project: &'a Project,
    turn: Option<&'a Turn>,
    deadline: Instant,
    home: OnceCell<Option<PathBuf>>,
    temp_folders: OnceCell<Vec<PathBuf>>,
    statuses: RefCell<Vec<(PathBuf, Rc<[Entry]>)>>,
}

/// A line of `git status`.
pub(crate) struct Entry {
    /// An ignored folder or a nested repository ends with a slash.
    pub path: String,
    pub state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    /// With content in the index or the work tree that no commit has. A deletion has none.
    Changed {
        unstaged: bool,
    },
    Untracked,
    Ignored,
}

/// Where a path lies, by how freely it may be deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Zone {
    /// With what to call it.
    Protected(&'static str),
    Project,
    Temporary,
    Outside,
}

impl<'a> GuardEnv<'a> {
    pub(crate) fn new(context: &CheckContext<'a>) -> Self {
        let project = context.project;
        let turn = context.turn;
        let deadline = Instant::now() + context.time_left();
        Self {
            project,
            turn,
            deadline,
            home: OnceCell::new(),
            temp_folders: OnceCell::new(),
            statuses: RefCell::default(),
        }
    }

    /// For a question about places alone, which takes no time and needs no history.
    pub(crate) fn for_project(project: &'a Project) -> Self {
        Self {
            project,
            turn: None,
            deadline: Instant::now(),
            home: OnceCell::new(),
            temp_folders: OnceCell::new(),
            statuses: RefCell::default(),
        }
    }

    /// To be asked in every loop over a command's parts: a host that ends a slow hook lets the
    /// command run.
    pub(crate) fn in_time(&self) -> Result<(), Broken> {
        if Instant::now() < self.deadline {
            return Ok(());
        }
        Err(Broken::new(
            BrokenKind::TimedOut,
            "its time ran out before the whole command was judged",
            "Split the command into shorter ones.",
        ))
    }

    pub(crate) fn git(&self, root: &Path) -> Git {
        Git::new(root).with_timeout(self.deadline.saturating_duration_since(Instant::now()))
    }

    pub(crate) fn temp_folders(&self) -> &[PathBuf] {
        self.temp_folders.get_or_init(|| temp_folders().collect())
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        self.home
            .get_or_init(|| dirs::home().map(|home| paths::real(&home)))
            .as_deref()
    }

    /// Whether all that would go with a file is the agent's own work.
    pub(crate) fn is_scratch(&self, path: &Path, _: State) -> bool {
        let Some((turn, name)) = self.turn.zip(self.project.relative(path)) else {
            return false;
        };
        turn.is_only_own_work(&name)
    }

    /// For a path from [`locate`].
    pub(crate) fn zone(&self, path: &Path) -> Zone {
        let below = |path: &Path, folder: &Path| paths::relative(path, folder);
        let in_home = self.home().and_then(|home| below(path, home));
        if path.parent().is_none() {
            return Zone::Protected("the root folder");
        } else if in_home.as_deref() == Some("") {
            return Zone::Protected("the home folder");
        } else if self.home().is_some_and(|home| below(home, path).is_some()) {
            return Zone::Protected("a folder that holds the home folder");
        }
        // Home may lie inside a temp folder, and on Windows the temp folder lies inside home.
        let is_temporary = self.temp_folders().iter().any(|temp| {
            below(path, temp).is_some()
                && (in_home.is_none()
                    || self.home().is_some_and(|home| below(temp, home).is_some()))
        });
        let root = &self.project.root;
        // The project follows the agent's `cd`: a plain folder under temp is still only that.
        if is_temporary && self.project.git_dir.is_none() && !root.join(".hookd").exists() {
            return Zone::Temporary;
        }
        match self.project.relative(path).as_deref() {
            Some("") => Zone::Protected("the project's root"),
            Some(name) if name == ".git" || name.starts_with(".git/") => {
                Zone::Protected("the project's history")
            }
            // Standing in home does not make a project of it.
            Some(_)
                if !is_temporary && self.home().is_some_and(|home| below(home, root).is_some()) =>
            {
                Zone::Outside
            }
            Some(_) => Zone::Project,
            None if below(root, path).is_some() => {
                Zone::Protected("a folder that holds the project")
            }
            None if self
                .project
                .common_dir()
                .is_some_and(|shared| below(&shared, path).or(below(path, &shared)).is_some()) =>
            {
                Zone::Protected("the project's history")
            }
            None if is_temporary => Zone::Temporary,
            None => Zone::Outside,
        }
    }

    /// All that a work tree holds and no commit does. One `git status` serves the whole command.
    pub(crate) fn status(&self, root: &Path) -> Result<Rc<[Entry]>, Broken> {
        if let Some((_, entries)) = self
            .statuses
            .borrow()
            .iter()
            .find(|(known, _)| known == root)
        {
            return Ok(Rc::clone(entries));
        }
        let flags = [
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=all",
            "--ignored=matching",
        ];
        let stdout = self
            .git(root)
            .run([&["status", "--ignore-submodules=all"][..], &flags].concat())?;
        let entries: Rc<[Entry]> = git::names(&stdout)
            .iter()
            .filter_map(|line| entry(line))
            .collect();
        self.statuses
            .borrow_mut()
            .push((root.to_owned(), Rc::clone(&entries)));
        Ok(entries)
    }

    /// A path as a message names it.
    pub(crate) fn name(&self, path: &Path) -> String {
        let in_home = self.home().and_then(|home| paths::relative(path, home));
        match (self.project.relative(path), in_home) {
            (Some(name), _) if !name.is_empty() => name,
            (_, Some(name)) if !name.is_empty() => format!("~/{name}"),
            _ => paths::slashed(path),
        }
    }
}

fn entry(line: &str) -> Option<Entry> {
    let state = match line.as_bytes() {
        [b'?', ..] => State::Untracked,
        [b'!', ..] => State::Ignored,
        // Both sides of a conflict are in commits, and taking one is how it is resolved.
        [b'U', ..] | [_, b'U', ..] | [b'A', b'A', ..] | [b' ' | b'D', b' ' | b'D', ..] => {
            return None;
        }
        [_, unstaged, ..] => State::Changed {
            unstaged: !matches!(unstaged, b' ' | b'D'),
        },
        _ => return None,
    };
    Some(Entry {
        path: line.get(3..)?.to_owned(),
        state,
    })
}

/// The entry that a path names: links are resolved, but for the last part, since deleting a link
/// spares its target. `None` if it cannot be looked up here.
pub(crate) fn locate(path: &str) -> Option<PathBuf> {
    let found = paths::native(path);
    if !found.has_root() || !shell::Arg::new(path).is_known() {
        return None;
    }
    Some(match (found.parent(), found.file_name()) {
        (Some(folder), Some(name)) if found.is_symlink() => paths::real(folder).join(name),
        _ => paths::real(&found),
    })
}

fn temp_folders() -> impl Iterator<Item = PathBuf> {
    let named = ["TMPDIR", "TEMP", "TMP"].into_iter().filter_map(variable);
    let usual = ["/tmp", "/var/tmp", "/dev/shm", "/var/folders"].map(String::from);
    let windows = variable("LOCALAPPDATA").map(|folder| format!("{folder}/Temp"));
    let folders = usual
        .into_iter()
        .chain(named)
        .chain(windows)
        .map(|folder| paths::native(&folder));
    folders
        .filter(|folder| folder.is_absolute())
        .map(|folder| paths::real(&folder))
}

/// Each system's names for home and temp are known on the others, so a command is judged the same
/// everywhere.
fn variable(name: &str) -> Option<String> {
    let home = || dirs::home().map(|home| paths::slashed(&home));
    match (name, env::get(name)) {
        ("HOME" | "USERPROFILE", _) => home(),
        // A secret's value is never taken in, so no message can repeat it.
        (_, Some(_)) if secret::is_secret_name(name) => Some(shell::PRESENT.into()),
        (_, Some(value)) => Some(value),
        ("TEMP", None) => Some("/tmp".to_owned()),
        ("LOCALAPPDATA", None) => Some(format!("{}/AppData/Local", home()?)),
        ("APPDATA", None) => Some(format!("{}/AppData/Roaming", home()?)),
        ("SYSTEMROOT" | "WINDIR", None) => Some("C:/Windows".to_owned()),
        _ => None,
    }
}

/// The agent's shell: it starts in this folder, with the environment that hookd has.
pub(crate) struct AgentShell<'a>(pub &'a Path);

impl Surroundings for AgentShell<'_> {
    fn directory(&self) -> String {
        paths::slashed(self.0)
    }

    fn root(&self) -> String {
        paths::slashed(&Project::of_folder(self.0).root)
    }

    fn variable(&self, name: &str) -> Option<String> {
        variable(name)
    }

    fn is_directory(&self, path: &str) -> bool {
        paths::native(path).is_dir()
    }
}
