//! Which files hold something that could not be had again.

use std::path::{Path, PathBuf};

use super::Step;
use crate::base::{paths, text, walk};
use crate::check::guard::environment::State;
use crate::check::guard::report::GuardReport;
use crate::check::guard::rules::Rule;
use crate::outcome::Broken;
use crate::project::{Project, kind};
use crate::secret::{self, Holds};
use crate::shell::{Call, Link, Options, listed};

/// How many files and folders are looked through for one that is worth keeping. It takes about a
/// second, and past it the guard says that it cannot tell.
const MOST_ENTRIES_WALKED: usize = 500_000;

/// Build output or a temporary file, by a name that may be a file's or a folder's.
pub(crate) fn is_disposable(path: &str) -> bool {
    kind::is_disposable_folder(path) || kind::is_disposable(path.trim_end_matches('/'))
}

/// Whether a file that git ignores is worth keeping all the same.
fn is_precious(path: &str) -> bool {
    let is_database = listed("db sqlite sqlite3 duckdb", &paths::extension(path))
        && !path.contains("test")
        && !path.contains("cache");
    is_database
        || secret::holds(Path::new(path)) == Holds::Credentials
        || path.ends_with(".tfstate")
}

/// What earlier parts of the same command have stashed or committed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Saved {
    changes: bool,
    untracked: bool,
    all_staged: bool,
    /// A hook may refuse a commit, so only what follows `&&` can count on it.
    needs_success: bool,
    pub stashed: bool,
    pub applied: bool,
}

impl Saved {
    pub(crate) fn note(&mut self, call: &Call) {
        let Some((_, verb, args)) = call.git() else {
            return;
        };
        let options = Options::posix(args, "-m --message -F");
        match (verb, options.operand(0)) {
            ("stash", "pop") => *self = Self::default(),
            ("stash", "apply") => {
                *self = Self {
                    applied: true,
                    ..Self::default()
                }
            }
            ("stash", action @ ("" | "push" | "save")) => {
                let whole = (action == "save" || options.operands.len() <= 1)
                    && !options.has("-k --keep-index -p -S --staged");
                self.changes |= whole;
                self.untracked |=
                    whole && (self.all_staged || options.has("-u --include-untracked -a --all"));
                self.stashed = true;
                self.applied = false;
            }
            ("add", path) => {
                self.all_staged |= path == "." || (path.is_empty() && options.has("-A --all"))
            }
            ("commit", "") if self.all_staged || options.has("-a --all") => {
                self.changes = true;
                self.needs_success = true;
                self.untracked |= self.all_staged;
            }
            _ => {}
        }
    }

    pub(crate) fn for_call(self, call: &Call) -> Self {
        let holds = call.link == Link::IfOk || (call.link == Link::Always && !self.needs_success);
        if holds {
            self
        } else {
            Self {
                stashed: self.stashed,
                ..Self::default()
            }
        }
    }
}

pub(crate) struct Unsaved {
    pub path: PathBuf,
    pub state: State,
}

impl Step<'_> {
    /// The files worth keeping at or below `path`, for which `goes` is true given their name below
    /// it.
    pub(crate) fn unsaved(
        &self,
        path: &Path,
        goes: &dyn Fn(&str, State) -> bool,
    ) -> Result<Vec<Unsaved>, Broken> {
        let mut found = Vec::new();
        let mut consider = |file: PathBuf, name: &str, state| {
            let matters = match state {
                State::Changed { .. } => !self.saved.changes,
                State::Untracked => !self.saved.untracked && !kind::is_disposable(name),
                State::Ignored => is_precious(name) && !kind::is_disposable(name),
            };
            if matters && paths::relative(&file, path).is_some_and(|below| goes(&below, state)) {
                found.push(Unsaved { path: file, state });
            }
        };
        let Some(tree) = Project::around(path).filter(|tree| tree.git_dir.is_some()) else {
            for file in files_below(path, self.site.project)? {
                consider(
                    file.clone(),
                    &self.site.project.name(&file),
                    State::Untracked,
                );
            }
            return Ok(found);
        };
        for entry in self.site.status(&tree.root)?.iter() {
            let file = tree.path(&entry.path);
            if entry.state == State::Ignored
                && entry.path.ends_with('/')
                && !is_disposable(&entry.path)
            {
                let shared = if file.starts_with(path) {
                    Some(&*file)
                } else {
                    path.starts_with(&file).then_some(path)
                };
                let Some(shared) = shared else { continue };
                for file in files_below(shared, &tree)? {
                    consider(file.clone(), &tree.name(&file), State::Ignored);
                }
            } else {
                consider(file, &entry.path, entry.state);
            }
        }
        Ok(found)
    }

    /// Blocks the call if it would lose any of `files`.
    pub(crate) fn block_loss(&self, rule: &Rule, files: &[Unsaved], report: &mut GuardReport) {
        let Some(what) = self.describe(files) else {
            return;
        };
        let instead = if files.iter().any(|file| file.state == State::Ignored) {
            "No commit or plain stash keeps an ignored file. Remove other files by name, or ask \
             the user."
        } else {
            rule.instead
        };
        report.block(
            &Rule { instead, ..*rule },
            self.call,
            &format!("would lose {what}"),
        );
    }

    /// "uncommitted changes in a, b; untracked c", or `None` if there is nothing.
    fn describe(&self, files: &[Unsaved]) -> Option<String> {
        let labels = ["uncommitted changes in", "untracked", "git-ignored"];
        let label_of = |file: &Unsaved| match file.state {
            State::Changed { .. } => labels[0],
            State::Untracked => labels[1],
            State::Ignored => labels[2],
        };
        let parts = labels.into_iter().filter_map(|label| {
            let of_kind = files.iter().filter(|file| label_of(file) == label);
            let names: Vec<String> = of_kind.map(|file| self.site.name(&file.path)).collect();
            (!names.is_empty()).then(|| format!("{label} {}", text::list(&names, 6)))
        });
        Some(parts.collect::<Vec<_>>().join("; ")).filter(|all| !all.is_empty())
    }
}

/// The files at or below a path, without build folders or links.
fn files_below(path: &Path, project: &Project) -> Result<Vec<PathBuf>, Broken> {
    if path.is_symlink() || !path.exists() {
        return Ok(Vec::new());
    }
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let is_worth_a_look = |entry: &walk::DirEntry| {
        !entry.file_type().is_dir() || !kind::is_disposable_folder(&project.name(entry.path()))
    };
    let mut files = Vec::new();
    for entry in walk::below(path, MOST_ENTRIES_WALKED, is_worth_a_look) {
        let entry = entry.map_err(|error| Broken {
            remedy: "Look at what the folder holds before you delete it.".into(),
            ..error.into()
        })?;
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}
