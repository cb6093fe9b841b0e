//! What a guard may look up around a command: the project, home, the temp folders, and what git has
//! not saved.
//!
//! Each look-up is made on first use, so a harmless command costs none.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Instant;

pub(crate) use super::uncommitted::State;
use super::uncommitted::{self, Entry};
use crate::base::{dirs, env, paths};
use crate::check::CheckContext;
use crate::git::{Git, Unwatched};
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
    statuses: RefCell<HashMap<PathBuf, Rc<[Entry]>>>,
    unwatched: RefCell<HashMap<PathBuf, Rc<Unwatched>>>,
    other_turns: RefCell<HashMap<PathBuf, Rc<Turn>>>,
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
        Self {
            turn: context.turn,
            deadline: Instant::now() + context.time_left(),
            ..Self::for_project(context.project)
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
            unwatched: RefCell::default(),
            other_turns: RefCell::default(),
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
    pub(crate) fn is_own(&self, path: &Path) -> bool {
        let is_own_there = self.ask_history(path, |turn, tree| {
            tree.relative(path)
                .is_some_and(|name| turn.is_only_own_work(&name))
                || turn.is_own_unlisted(path)
        });
        is_own_there == Some(true) || self.turn.is_some_and(|turn| turn.is_own_unlisted(path))
    }

    pub(crate) fn is_scratch(&self, path: &Path, _: State) -> bool {
        self.is_own(path)
    }

    /// Whether undo could bring a file back. A typed command knows no history, and assumes so.
    pub(crate) fn is_saved(&self, path: &Path) -> bool {
        self.ask_history(path, |turn, _| turn.is_saved(path)) != Some(false)
    }

    pub(crate) fn is_past_saving(&self, path: &Path) -> bool {
        self.ask_history(path, |turn, _| turn.is_past_saving(path)) == Some(true)
    }

    /// Whether the agent ran a step in a work tree at some time in a range of milliseconds.
    pub(crate) fn was_at_work(&self, tree: &Project, millis: &RangeInclusive<u64>) -> bool {
        self.ask_history(&tree.root, |turn, _| turn.was_at_work(millis)) == Some(true)
    }

    /// Asks the history of the work tree that holds a path, or else the project's. `None` for a
    /// typed command.
    pub(crate) fn ask_history<T>(
        &self,
        path: &Path,
        question: impl FnOnce(&Turn, &Project) -> T,
    ) -> Option<T> {
        let turn = self.turn?;
        let tree = Project::around(path).filter(|it| it != self.project && it.git_dir.is_some());
        let Some(tree) = tree else {
            return Some(question(turn, self.project));
        };
        let mut known = self.other_turns.borrow_mut();
        let entry = known.entry(tree.root.clone());
        let other = Rc::clone(entry.or_insert_with(|| Rc::new(turn.in_work_tree(&tree))));
        drop(known);
        Some(question(&other, &tree))
    }

    /// Whether a work tree is the project's or another of its repository's.
    pub(crate) fn is_same_repository(&self, tree: &Project) -> bool {
        tree.git_dir.is_some() && tree.identity() == self.project.identity()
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
        if let Some(entries) = self.statuses.borrow().get(root) {
            return Ok(Rc::clone(entries));
        }
        let entries: Rc<[Entry]> =
            uncommitted::list(&Project::of_folder(root), &self.git(root))?.into();
        let mut known = self.statuses.borrow_mut();
        known.insert(root.to_owned(), Rc::clone(&entries));
        Ok(entries)
    }

    /// What `git status` does not look at in a work tree.
    pub(crate) fn unwatched(&self, root: &Path) -> Result<Rc<Unwatched>, Broken> {
        if let Some(unwatched) = self.unwatched.borrow().get(root) {
            return Ok(Rc::clone(unwatched));
        }
        let unwatched = Rc::new(self.git(root).unwatched()?);
        let mut known = self.unwatched.borrow_mut();
        known.insert(root.to_owned(), Rc::clone(&unwatched));
        Ok(unwatched)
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
        (_, Some(value))
            if secret::is_secret_name(name) || secret::is_secret_variable(name, &value) =>
        {
            Some(shell::PRESENT.into())
        }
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

    fn submodules(&self, folder: &str) -> Vec<String> {
        let tree = Project::of_folder(&paths::native(folder));
        // Where git fails, so does the command that asks for them.
        let Some(Ok(unwatched)) = tree.git().map(|git| git.unwatched()) else {
            return Vec::new();
        };
        let folders = unwatched.submodules.iter().map(|name| tree.path(name));
        let checked_out = folders.filter(|folder| folder.join(".git").exists());
        checked_out.map(|folder| paths::slashed(&folder)).collect()
    }
}
