//! A turn runs from the person's prompt to the stop. This is one agent's view of it in one work
//! tree: what was there when it began, what has changed since, and who changed it.
//!
//! Paths here are names: below the project's root, with forward slashes. Nothing is read until it
//! is asked for.

pub(crate) mod baseline;
mod begin;
mod claims;
mod history;
mod scan;
pub(crate) mod session;
mod stash;

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::baseline::{Baseline, Content, Copies};
use self::claims::Claims;
pub(crate) use self::claims::Owner;
pub(crate) use self::scan::Brings;
pub(crate) use self::session::Session;
use crate::base::files::Stamp;
use crate::base::{digest, store, text};
use crate::outcome::Broken;
use crate::policy::Sources;
use crate::project::Project;

const BASELINE_FILE: &str = "baseline.json";

pub(crate) struct Turn {
    id: String,
    under_way: bool,
    project: Project,
    agent: Option<String>,
    /// This session's folder in the work tree's state, or why there is none.
    folder: Result<PathBuf, String>,
    baseline: Mutex<Option<Arc<Baseline>>>,
    changes: OnceLock<Result<Vec<Changed>, Broken>>,
    /// What the event says that its files held, for when the baseline cannot.
    previous: Vec<(String, String)>,
}

/// What a file held when the turn began.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Before {
    Content(Vec<u8>),
    /// There was no such file.
    Absent,
    /// It cannot be had.
    Unknown,
}

/// A file that differs from the baseline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Changed {
    pub name: String,
    /// `None` if it is gone.
    pub stamp: Option<Stamp>,
    pub owner: Owner,
}

impl Before {
    pub(crate) fn text(&self) -> Option<String> {
        match self {
            Self::Content(bytes) => Some(text::decode(bytes).into_owned()),
            Self::Absent | Self::Unknown => None,
        }
    }
}

impl Changed {
    pub(crate) fn exists(&self) -> bool {
        self.stamp.is_some()
    }
}

impl Turn {
    /// The session's current turn in a project.
    pub(crate) fn new(project: &Project, session: &Session, agent: Option<&str>) -> Self {
        Self {
            id: session.state.turn.clone().unwrap_or_default(),
            under_way: session.state.turn.is_some() && !session.state.stopped,
            project: project.clone(),
            agent: agent.map(str::to_owned),
            folder: session
                .folder_in(project)
                .map_err(|error| error.to_string()),
            baseline: Mutex::new(None),
            changes: OnceLock::new(),
            previous: Vec::new(),
        }
    }

    pub(crate) fn id(&self) -> &str {
        &self.id
    }

    /// Whether it has begun and has not been let go.
    pub(crate) fn is_under_way(&self) -> bool {
        self.under_way
    }

    /// Milliseconds since the epoch at which the baseline was taken.
    pub(crate) fn started(&self) -> u64 {
        self.baseline().started
    }

    /// The commit that has the old content of every file but the [`Turn::kept_names`].
    pub(crate) fn base_commit(&self) -> Option<String> {
        self.baseline().head.clone()
    }

    /// The config as the turn found it.
    pub(crate) fn opening_config(&self) -> Option<Sources> {
        let baseline = self.baseline();
        (baseline.started > 0).then(|| baseline.config.clone())
    }

    /// What a file held when the turn began. It starts git for a file that was unchanged then.
    pub(crate) fn before(&self, name: &str) -> Before {
        self.before_all(&[name]).pop().unwrap_or(Before::Unknown)
    }

    /// [`Turn::before`] for many files, with one git at most.
    pub(crate) fn before_all<T: AsRef<str>>(&self, names: &[T]) -> Vec<Before> {
        let baseline = self.baseline();
        let copies = Copies::new(self.folder.as_deref().ok());
        let given = |name: &str| {
            self.previous
                .iter()
                .find(|(path, _)| path == name)
                .map(|(_, text)| text.clone().into_bytes())
        };
        let places: Vec<(&str, Option<Content>)> = names
            .iter()
            .map(AsRef::as_ref)
            .map(|name| {
                (
                    name,
                    baseline.content(name).or_else(|| {
                        given(name)
                            .is_none()
                            .then(|| Content::Commit("HEAD".into()))
                    }),
                )
            })
            .collect();
        let wanted = places.iter().filter_map(|(name, place)| match place {
            Some(Content::Commit(commit)) => Some((commit.as_str(), *name)),
            _ => None,
        });
        let shown = self
            .project
            .git()
            .and_then(|git| git.show_all(&wanted.collect::<Vec<_>>()).ok());
        let mut shown = shown.unwrap_or_default().into_iter();
        let found = places.iter().map(|(name, place)| {
            let known = match place {
                Some(Content::Absent) => Some(Before::Absent),
                Some(Content::Copy(digest)) => copies.read(digest).map(Before::Content),
                Some(Content::Commit(_)) => shown
                    .next()
                    .map(|bytes| bytes.map_or(Before::Absent, Before::Content)),
                Some(Content::NotKept) | None => None,
            };
            known
                .or_else(|| given(name).map(Before::Content))
                .unwrap_or(Before::Unknown)
        });
        found.collect()
    }

    /// Whether all that is uncommitted in a file is this agent's work from this turn: it made the
    /// file, or the file was as committed when the turn began, and nobody has touched it since.
    pub(crate) fn is_only_own_work(&self, name: &str) -> bool {
        let stamp = self
            .project
            .path(name)
            .symlink_metadata()
            .ok()
            .as_ref()
            .map(Stamp::from);
        let alone = matches!(self.claims().of(name), [claim] if claim.agent == self.agent && claim.stamp == stamp);
        alone
            && matches!(
                self.baseline().content(name),
                Some(Content::Absent | Content::Commit(_))
            )
    }

    /// Whether an agent's edit wrote a file in this turn, and not only a command.
    pub(crate) fn was_typed(&self, name: &str) -> bool {
        self.claims().of(name).iter().any(|claim| !claim.inferred)
    }

    /// Records that this agent's edit changed these files.
    pub(crate) fn claim<T: AsRef<str>>(&self, names: &[T]) -> io::Result<()> {
        self.change_claims(|claims| {
            for name in names.iter().map(AsRef::as_ref) {
                let stamp = self
                    .project
                    .path(name)
                    .symlink_metadata()
                    .ok()
                    .as_ref()
                    .map(Stamp::from);
                claims.add(name, self.agent.as_deref(), stamp, false);
            }
        })
    }

    /// Records that this subagent is done, which hands its files to the main agent.
    pub(crate) fn subagent_finished(&self) -> io::Result<()> {
        self.change_claims(|claims| claims.finished.extend(self.agent.clone()))
    }

    /// What this agent has noted in this turn under a name.
    pub(crate) fn recall<T: Default + DeserializeOwned>(&self, name: &str) -> T {
        let stored = self
            .agent_file(name)
            .ok()
            .and_then(|path| store::load::<(String, T)>(&path).cached());
        stored
            .filter(|(turn, _)| *turn == self.id)
            .map(|(_, note)| note)
            .unwrap_or_default()
    }

    /// Changes what [`Turn::recall`] gives. A new turn starts from the default.
    pub(crate) fn note<T, R>(&self, name: &str, change: impl FnOnce(&mut T) -> R) -> io::Result<R>
    where
        T: Default + Serialize + DeserializeOwned,
    {
        store::update(&self.agent_file(name)?, |(turn, note): &mut (String, T)| {
            if *turn != self.id {
                *turn = self.id.clone();
                *note = T::default();
            }
            change(note)
        })
    }

    /// A file of this agent's that lasts as long as its session, for `base::store`.
    pub(crate) fn agent_file(&self, name: &str) -> io::Result<PathBuf> {
        let agent = self
            .agent
            .as_ref()
            .map_or_else(|| "main".into(), digest::of);
        self.file(&format!("{name}-{agent}.json"))
    }

    fn file(&self, name: &str) -> io::Result<PathBuf> {
        self.folder
            .as_ref()
            .map(|folder| folder.join(name))
            .map_err(|why| io::Error::other(why.clone()))
    }

    /// An empty baseline stands for none: it has scanned nothing and knows no file.
    fn baseline(&self) -> Arc<Baseline> {
        let load = || {
            self.stored_baseline()
                .filter(|baseline| baseline.turn == self.id)
                .unwrap_or_default()
        };
        Arc::clone(
            self.baseline
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .get_or_insert_with(|| Arc::new(load())),
        )
    }

    fn stored_baseline(&self) -> Option<Baseline> {
        store::load(&self.file(BASELINE_FILE).ok()?).cached()
    }

    /// If the change cannot be stored, it still holds for this event.
    fn change_baseline(&self, mut change: impl FnMut(&mut Baseline)) -> io::Result<()> {
        let mut changed = |baseline: &mut Baseline| {
            change(baseline);
            baseline.turn.clone_from(&self.id);
            Arc::new(baseline.clone())
        };
        let stored = self
            .file(BASELINE_FILE)
            .and_then(|path| store::update(&path, &mut changed));
        let current = stored.as_ref().map_or_else(
            |_| changed(&mut Baseline::clone(&self.baseline())),
            Arc::clone,
        );
        *self.baseline.lock().unwrap_or_else(PoisonError::into_inner) = Some(current);
        stored.map(drop)
    }

    fn claims(&self) -> Claims {
        self.stored_claims()
            .filter(|claims| claims.turn == self.id)
            .unwrap_or_default()
    }

    fn stored_claims(&self) -> Option<Claims> {
        store::load(&self.file(claims::FILE).ok()?).cached()
    }

    fn change_claims(&self, change: impl FnOnce(&mut Claims)) -> io::Result<()> {
        store::update(&self.file(claims::FILE)?, |claims: &mut Claims| {
            if claims.turn != self.id {
                *claims = Claims {
                    turn: self.id.clone(),
                    ..Claims::default()
                };
            }
            change(claims);
        })
    }
}
