//! Which files hold something that could not be had again.

use std::path::{Path, PathBuf};

use super::Harm;
use super::earlier::{PutAway, Relocation};
use crate::base::files::{self, Stamp};
use crate::base::{paths, text, walk};
use crate::check::guard::environment::{GuardEnv, State};
use crate::check::guard::rules::Rule;
use crate::check::guard::uncommitted;
use crate::outcome::Broken;
use crate::project::Project;
use crate::project::kind::{self, FileKind};
use crate::secret::{self, Holds};

/// How many files and folders are looked through for one that is worth keeping. It takes about a
/// second, and past it the guard says that it cannot tell.
pub(super) const MOST_ENTRIES_WALKED: usize = 500_000;
const MOST_FILES_NAMED: usize = 6;
const DATABASE_EXTENSIONS: [&str; 4] = ["db", "sqlite", "sqlite3", "duckdb"];
/// A tool puts one of these into a folder that it can fill again.
const CACHE_MARKS: [&str; 3] = ["CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"];

/// The files that one action could lose.
pub(super) struct Stakes<'a> {
    pub site: &'a GuardEnv<'a>,
    pub put_away: Option<&'a PutAway>,
    pub relocations: &'a [Relocation],
}

pub(super) struct Unsaved {
    pub path: PathBuf,
    pub state: State,
}

/// How far an action reaches into the repositories inside a work tree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    OneTree,
    Submodules,
    Everything,
}

/// Says whether a file goes, given its name below the path that is asked about.
pub(super) type Takes<'a> = &'a dyn Fn(&str, State) -> bool;

/// One walk through a path and the repositories in it.
struct Search<'a> {
    stakes: &'a Stakes<'a>,
    path: &'a Path,
    reach: Reach,
    takes: Takes<'a>,
    found: Vec<Unsaved>,
}

/// Build output or a temporary file, by a name that may be a file's or a folder's.
pub(super) fn is_disposable(path: &str) -> bool {
    kind::is_disposable_folder(path) || kind::is_disposable(path.trim_end_matches('/'))
}

/// Whether a file that git ignores is to be kept even when undo has a copy.
pub(super) fn is_precious(name: &str) -> bool {
    let is_database = DATABASE_EXTENSIONS.contains(&paths::extension(name).as_str())
        && !name.contains("test")
        && !name.contains("cache");
    is_database
        || secret::holds(Path::new(name)) == Holds::Credentials
        || name.ends_with(".tfstate")
}

impl<'a> Stakes<'a> {
    /// For an action that has no earlier parts.
    pub(super) fn new(site: &'a GuardEnv<'a>) -> Self {
        Self {
            site,
            put_away: None,
            relocations: &[],
        }
    }

    /// The files worth keeping at or below `path` that an action takes, the agent's own included.
    pub(super) fn below(
        &self,
        path: &Path,
        reach: Reach,
        takes: Takes,
    ) -> Result<Vec<Unsaved>, Broken> {
        let mut search = Search {
            stakes: self,
            path,
            reach,
            takes,
            found: Vec::new(),
        };
        match Project::around(path).filter(|tree| tree.git_dir.is_some()) {
            Some(tree) => search.work_tree(&tree)?,
            None => search.unlisted(path, self.site.project, State::Untracked)?,
        }
        Ok(search.found)
    }

    /// Whether one file holds something that is neither the agent's own nor kept elsewhere.
    pub(super) fn others_work_in(&self, file: &Path) -> Result<Vec<Unsaved>, Broken> {
        let mut found = self.below(file, Reach::OneTree, &|_, _| true)?;
        found.retain(|file| !self.site.is_own(&file.path));
        Ok(found)
    }

    /// What to say if `lost` is not empty.
    pub(super) fn harm(&self, rule: &Rule, lost: &[Unsaved]) -> Option<Harm> {
        let mut parts = Vec::new();
        let mut labels: Vec<&str> = lost.iter().map(|file| label(file.state)).collect();
        labels.sort_unstable_by_key(|label| (label.starts_with("git"), *label));
        labels.dedup();
        for wanted in labels {
            let files = lost.iter().filter(|file| label(file.state) == wanted);
            let names: Vec<String> = files.map(|file| self.site.name(&file.path)).collect();
            parts.push(format!("{wanted} {}", text::list(&names, MOST_FILES_NAMED)));
        }
        if parts.is_empty() {
            return None;
        }
        let mut harm = Harm::new(rule, format!("would lose {}", parts.join("; ")));
        if lost
            .iter()
            .any(|file| matches!(file.state, State::Ignored | State::Hidden))
        {
            harm.rule.instead = "No commit or plain stash keeps an ignored file. Remove other \
                                 files by name, or ask the user.";
        } else if lost.iter().any(|file| file.state == State::Resolved) {
            harm.rule.instead = "Finish the merge, or ask the user.";
        }
        Some(harm)
    }

    /// Whether an earlier part has copied or moved a file to somewhere outside `doomed`.
    pub(super) fn is_relocated(&self, file: &Path, doomed: impl Fn(&Path) -> bool) -> bool {
        let mut all = self.relocations.iter();
        all.any(|relocation| file.starts_with(&relocation.from) && !doomed(&relocation.to))
    }

    fn is_worth_keeping(&self, tree: &Project, name: &str, state: State) -> bool {
        let put_away = self.put_away.filter(|it| it.changes && it.is_for(tree));
        let path = tree.path(name);
        match state {
            State::Changed { .. } => put_away.is_none(),
            State::Resolved => put_away.is_none() && !self.site.is_own(&path),
            State::Hidden => true,
            _ if kind::is_disposable(name) => false,
            State::Untracked => !put_away.is_some_and(|it| it.untracked),
            State::Ignored if is_precious(name) => !self.is_copy_of_projects(&path, name),
            State::Ignored => {
                FileKind::from_path(name) != FileKind::Generated
                    && !self.site.is_saved(&path)
                    && !self.site.is_own(&path)
                    && !is_program(&path)
            }
        }
    }

    /// Work trees are commonly given a copy of the project's `.env`.
    fn is_copy_of_projects(&self, path: &Path, name: &str) -> bool {
        let original = self.site.project.path(name);
        // What cannot be read is not known to be a copy.
        original != path
            && matches!((files::read(path), files::read(&original)), (Ok(a), Ok(b)) if a == b)
    }
}

fn label(state: State) -> &'static str {
    match state {
        State::Changed { .. } | State::Hidden => "uncommitted changes in",
        State::Resolved => "conflicts resolved by hand in",
        State::Untracked => "untracked",
        State::Ignored => "git-ignored",
    }
}

/// A compiled program, which a build makes again.
fn is_program(path: &Path) -> bool {
    const STARTS: [&[u8]; 4] = [
        b"\x7fELF",
        b"MZ\x90\0",
        b"\xcf\xfa\xed\xfe",
        b"\xca\xfe\xba\xbe",
    ];
    // What cannot be read is not known to be one.
    matches!(files::read_start(path, 4), Ok(Some(start)) if STARTS.contains(&start.as_slice()))
}

impl Search<'_> {
    fn work_tree(&mut self, tree: &Project) -> Result<(), Broken> {
        let site = self.stakes.site;
        site.in_time()?;
        for entry in site.status(&tree.root)?.iter() {
            let file = tree.path(&entry.path);
            if !entry.path.ends_with('/') {
                self.consider(tree, &entry.path, entry.state);
                continue;
            }
            if is_disposable(&entry.path) {
                continue;
            }
            if file.starts_with(self.path) {
                self.unlisted(&file, tree, entry.state)?;
            } else if self.path.starts_with(&file) {
                self.unlisted(self.path, tree, entry.state)?;
            }
        }
        if self.reach == Reach::OneTree {
            return Ok(());
        }
        let unwatched = site.unwatched(&tree.root)?;
        for (name, object) in &unwatched.files {
            if self.is_taken(&tree.path(name), State::Hidden)
                && tree.has_file(name)
                && uncommitted::blob_id(&site.git(&tree.root), name)? != object.id
            {
                self.consider(tree, name, State::Hidden);
            }
        }
        for name in &unwatched.submodules {
            self.nested(&tree.path(name))?;
        }
        self.own_commits(tree)
    }

    fn nested(&mut self, root: &Path) -> Result<(), Broken> {
        match Project::around(root) {
            Some(tree) if tree.root == root && root.starts_with(self.path) => self.work_tree(&tree),
            _ => Ok(()),
        }
    }

    /// A repository of its own may hold commits that are nowhere else.
    fn own_commits(&mut self, tree: &Project) -> Result<(), Broken> {
        let site = self.stakes.site;
        let data = tree.root.join(".git");
        if tree == site.project
            || !data.is_dir()
            || !self.is_taken(&data.join("HEAD"), State::Untracked)
        {
            return Ok(());
        }
        // git writes the first only when it makes a repository, and the second at each commit.
        let is_agents = ["description", "logs/HEAD"].iter().all(|name| {
            let time = Stamp::of(&data.join(name)).map(Stamp::millis);
            time.is_none_or(|time| site.was_at_work(site.project, &(time..=time)))
        });
        let unpushed = [
            "rev-list",
            "-1",
            "--branches",
            "--glob=refs/stash*",
            "--not",
            "--remotes",
        ];
        if !is_agents && !site.git(&tree.root).text(unpushed)?.is_empty() {
            self.found.push(Unsaved {
                path: data,
                state: State::Untracked,
            });
        }
        Ok(())
    }

    /// A file or folder whose content git does not list.
    fn unlisted(&mut self, start: &Path, tree: &Project, state: State) -> Result<(), Broken> {
        if start.is_symlink() || !start.exists() || is_cache(start) {
            return Ok(());
        }
        if !start.is_dir() {
            self.consider(tree, &tree.name(start), state);
            return Ok(());
        }
        if is_repository(start) {
            if self.reach == Reach::Everything {
                self.nested(start)?;
            }
            return Ok(());
        }
        // A nested repository is entered only as far as its `.git`, which stands for all of it.
        let is_worth_a_look = |entry: &walk::DirEntry| {
            let path = entry.path();
            if path.parent().is_some_and(|folder| folder.ends_with(".git")) {
                return false;
            }
            !entry.file_type().is_dir()
                || !(kind::is_disposable_folder(&tree.name(path)) || is_cache(path))
        };
        let mut files = Vec::new();
        let mut repositories = Vec::new();
        for entry in walk::below(start, MOST_ENTRIES_WALKED, is_worth_a_look) {
            let entry = entry.map_err(cannot_walk)?;
            if entry.file_name() == ".git" {
                repositories.extend(entry.path().parent().map(Path::to_owned));
            } else if entry.file_type().is_file() {
                files.push(entry.into_path());
            }
        }
        for file in files {
            if !repositories.iter().any(|root| file.starts_with(root)) {
                self.consider(tree, &tree.name(&file), state);
            }
        }
        if self.reach == Reach::Everything {
            for root in repositories {
                self.nested(&root)?;
            }
        }
        Ok(())
    }

    fn consider(&mut self, tree: &Project, name: &str, state: State) {
        let path = tree.path(name);
        let is_doomed = |copy: &Path| self.is_taken(copy, State::Untracked);
        if self.is_taken(&path, state)
            && self.stakes.is_worth_keeping(tree, name, state)
            && !self.stakes.is_relocated(&path, is_doomed)
        {
            self.found.push(Unsaved { path, state });
        }
    }

    fn is_taken(&self, file: &Path, state: State) -> bool {
        paths::relative(file, self.path).is_some_and(|below| (self.takes)(&below, state))
    }
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

fn is_cache(folder: &Path) -> bool {
    CACHE_MARKS.iter().any(|mark| folder.join(mark).is_file())
}

pub(super) fn cannot_walk(error: impl Into<Broken>) -> Broken {
    Broken {
        remedy: "Look at what the folder holds before you delete it.".into(),
        ..error.into()
    }
}
