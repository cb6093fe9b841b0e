//! Writing a work tree's history. An event opens it, tells it what happened, and closes it before
//! any check runs, so that the lock is held only briefly.
//!
//! `prompts`, `edits`, `steps` and `stops` have what each kind of event does. All of them come down
//! to `observe`: take a checkpoint, ask `arrivals` what git merely brought, and have `attribute`
//! and `shelve` write the rest into the ledger.

mod arrivals;
mod attribute;
mod edits;
mod logging;
mod made_commits;
mod maker;
mod merge;
mod observe;
mod prompts;
mod prune;
mod returns;
mod shelve;
mod steps;
mod stops;
mod undoing;
mod unlisted;

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) use self::edits::{FinishedEdit, IntendedEdit};
pub(crate) use self::steps::Afterlife;
pub(crate) use self::stops::Judged;
pub(crate) use self::undoing::{Restore, Restored};
use super::actor::Actor;
use super::ledger::{Account, Ledger, StoredLedger};
use super::running::RunningStep;
use super::settings::HistorySettings;
use super::undo::Loss;
use super::view::{self, Turn};
use crate::base::files;
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;
use crate::tree::{Content, Copier, Store};

/// Another event holds the lock for one checkpoint at most, unless it has been suspended.
const LOCK_PATIENCE: Duration = Duration::from_secs(15);

pub(crate) struct History {
    store: Arc<Store>,
    actor: Actor,
    settings: HistorySettings,
    ledger: Ledger,
    /// An error if state cannot be written. The history then serves this event alone.
    lock: io::Result<File>,
    /// There was no ledger.
    is_new: bool,
    /// Whether the ledger differs from the stored one.
    is_dirty: bool,
    /// Whether this event has taken a checkpoint.
    has_observed: bool,
    /// Whether that checkpoint has another `HEAD` than the one before.
    has_head_moved: bool,
    /// Whether the changes at hand are those of an edit that named what it replaced.
    is_editing_parts: bool,
    steps: Option<Vec<RunningStep>>,
    /// Steps whose files go once the ledger has what they did.
    ended: Vec<RunningStep>,
    also_old: BTreeMap<String, Content>,
    losses: Vec<Loss>,
    /// The first write to state that failed.
    write_error: Option<io::Error>,
}

/// What is left of a [`History`] that has been closed.
pub(crate) struct Closed {
    pub turn: Turn,
    /// What steps were found to have destroyed that was not theirs.
    pub losses: Vec<Loss>,
    pub saved: io::Result<()>,
}

impl History {
    pub(crate) fn open(
        project: &Project,
        actor: &Actor,
        settings: HistorySettings,
    ) -> Result<Self, Broken> {
        let store = Arc::new(Store::new(project));
        let lock = view::ledger_folder(&store, actor).and_then(|folder| {
            files::lock_before(&folder.join("lock"), Some(Instant::now() + LOCK_PATIENCE))
        });
        let lock = lock.transpose().ok_or_else(|| {
            Broken::new(
                BrokenKind::TimedOut,
                "another hookd does not let go of this work tree's history",
                "Resume or end the agent that is suspended here.",
            )
        })?;
        let stored = match view::ledger_path(&store, actor) {
            Ok(path) => Ledger::load(&path)?,
            // The lock has failed for the same reason, which is reported.
            Err(_) => StoredLedger::Missing,
        };
        let is_new = matches!(stored, StoredLedger::Missing);
        let has_gap = matches!(stored, StoredLedger::Damaged);
        let mut ledger = match stored {
            StoredLedger::Found(ledger) => *ledger,
            StoredLedger::Missing | StoredLedger::Damaged => Ledger::default(),
        };
        ledger.has_gap |= has_gap;
        Ok(Self {
            store,
            actor: actor.clone(),
            settings: HistorySettings {
                // The error stays in `lock`, and is reported by whatever must save.
                undo: settings.undo && lock.is_ok(),
                ..settings
            },
            ledger,
            lock,
            is_new,
            is_dirty: has_gap,
            has_observed: false,
            has_head_moved: false,
            is_editing_parts: false,
            steps: None,
            ended: Vec::new(),
            also_old: BTreeMap::new(),
            losses: Vec::new(),
            write_error: None,
        })
    }

    /// Stores what was recorded, and gives the view that the checks get.
    pub(crate) fn close(mut self) -> Closed {
        let saved = self.save();
        let turn = Turn::with_store(self.store, &self.actor, self.settings);
        Closed {
            turn: turn.with_ledger(Ok(self.ledger), self.also_old),
            losses: self.losses,
            saved: self.lock.and(saved),
        }
    }

    /// Says that this work tree should have had a history already. If it had none, that was lost.
    pub(crate) fn expect_earlier_events(&mut self) {
        if self.is_new {
            self.ledger.has_gap = true;
            self.is_dirty = true;
        }
    }

    /// The submodules that are checked out. Each has a history of its own.
    pub(crate) fn submodules(&self) -> Vec<Project> {
        let checkpoint = self.ledger.checkpoint.iter();
        let mut found = Vec::new();
        for name in checkpoint.flat_map(|checkpoint| &checkpoint.git.unwatched.submodules) {
            let root = self.project().path(name);
            found.extend(Project::around(&root).filter(|inner| inner.root == root));
        }
        found
    }

    fn save(&mut self) -> io::Result<()> {
        if self.lock.is_err() {
            return Ok(());
        }
        if self.is_dirty {
            let path = view::ledger_path(&self.store, &self.actor)?;
            self.ledger.save(&path)?;
        }
        for mut step in std::mem::take(&mut self.ended) {
            step.discard_credentials(&self.store)?;
            files::remove(&step.path_in(&self.steps_folder()?))?;
        }
        self.write_error.take().map_or(Ok(()), Err)
    }

    /// Verdicts go on without state that cannot be written, and the error is reported at the close.
    fn note_write(&mut self, written: io::Result<()>) {
        if let Err(error) = written {
            self.write_error.get_or_insert(error);
        }
    }

    fn project(&self) -> &Project {
        self.store.project()
    }

    fn account(&self) -> Option<&Account> {
        self.ledger.accounts.get(&self.actor.id.session)
    }

    fn account_mut(&mut self) -> Option<&mut Account> {
        self.is_dirty = true;
        self.ledger.accounts.get_mut(&self.actor.id.session)
    }

    fn steps_folder(&self) -> io::Result<PathBuf> {
        steps_folder(&self.store, &self.actor)
    }

    fn steps(&mut self) -> &mut Vec<RunningStep> {
        if self.steps.is_none() {
            let listed = self
                .steps_folder()
                .and_then(|folder| RunningStep::all_in(&folder));
            // With no steps known, every change is one that nobody was seen to make: still owed.
            self.steps = Some(listed.unwrap_or_default());
        }
        self.steps.get_or_insert_default()
    }

    /// Runs `work` with a copier, and counts what that adds to the store.
    fn with_copier<T>(&mut self, work: impl FnOnce(&Self, &mut Copier) -> T) -> T {
        let store = Arc::clone(&self.store);
        let mut copier = Copier::new(&store, self.settings.caps);
        let result = work(self, &mut copier);
        self.ledger.added_bytes += copier.read;
        result
    }
}

fn steps_folder(store: &Store, actor: &Actor) -> io::Result<PathBuf> {
    Ok(view::ledger_folder(store, actor)?.join("running"))
}
