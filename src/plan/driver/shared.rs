//! What the driver's threads share, and how they tell the person what they are doing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::alerts::Alerts;
use crate::agent::Cancel;
use crate::base::{clock, text};
use crate::check::gate;
use crate::outcome::Broken;
use crate::plan::git::{Branch, Repository};
use crate::plan::state::{Activity, Store};
use crate::plan::{Tell, prompts, state_page};
use crate::policy::Policy;
use crate::policy::sections::loops::Settings;

/// How many lines of the log the board shows.
const RECENT: usize = 6;

pub(crate) struct Shared<'a> {
    pub repository: &'a Repository,
    pub store: &'a Store,
    pub settings: &'a Settings,
    pub alerts: &'a Alerts,
    pub tell: Tell<'a>,
    pub branch: Branch,
    /// The branch's tip when the run began.
    pub first_tip: String,
    pub policy: Policy,
    pub lenses: String,
    pub signs: bool,
    pub cancel: Cancel,
    halted: OnceLock<Halt>,
    activity: Mutex<Activity>,
    /// For each commit of the branch on which the gate has run, what was red.
    red_at: Mutex<BTreeMap<String, BTreeSet<String>>>,
    /// The tasks that have passed every check, and that the driver has set about putting on the
    /// branch.
    vouched: Mutex<BTreeSet<String>>,
}

/// Why a run ends with work in hand.
#[derive(Clone, Debug)]
pub(crate) enum Halt {
    Limit(String),
    Broken(Broken),
}

/// A thread that panicked has ended the run, and what it left half done is only for display.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Shared<'a> {
    pub(crate) fn new(
        repository: &'a Repository,
        store: &'a Store,
        settings: &'a Settings,
        alerts: &'a Alerts,
        activity: Activity,
        tell: Tell<'a>,
    ) -> Result<Self, Broken> {
        let branch = repository.branch(&activity.branch);
        let first_tip = branch.tip()?;
        let policy = super::branch_policy(repository, &first_tip, tell)?;
        // A gate that cannot be read should stop the run before any agent is paid.
        gate::plan(&repository.project, &policy)?;
        Ok(Self {
            lenses: prompts::lenses(&repository.project.root, &settings.lenses)?,
            signs: repository.signs_commits()?,
            repository,
            store,
            settings,
            alerts,
            tell,
            branch,
            first_tip,
            policy,
            cancel: Cancel::default(),
            halted: OnceLock::new(),
            activity: Mutex::new(activity),
            red_at: Mutex::default(),
            vouched: Mutex::default(),
        })
    }

    /// Ends every agent and command. The first reason is the one that is told.
    pub(crate) fn halt(&self, why: Halt) {
        self.halted.get_or_init(|| why);
        self.cancel.cancel();
    }

    pub(crate) fn halted(&self) -> Option<&Halt> {
        self.halted.get()
    }

    pub(crate) fn activity(&self) -> MutexGuard<'_, Activity> {
        locked(&self.activity)
    }

    pub(crate) fn red_at(&self) -> MutexGuard<'_, BTreeMap<String, BTreeSet<String>>> {
        locked(&self.red_at)
    }

    pub(crate) fn vouched(&self) -> MutexGuard<'_, BTreeSet<String>> {
        locked(&self.vouched)
    }

    pub(crate) fn save_activity(&self) -> Result<(), Broken> {
        let mut activity = self.activity();
        activity.heartbeat = clock::now();
        Ok(self.store.save_activity(&activity)?)
    }

    /// One line for the terminal, `LOG.md` and the board.
    pub(crate) fn log(&self, line: &str) -> Result<(), Broken> {
        let line = text::one_line(line);
        (self.tell)(&line);
        let mut activity = self.activity();
        state_page::log(&self.repository.project.root, &line)?;
        activity.recent.push((clock::now(), line));
        let excess = activity.recent.len().saturating_sub(RECENT);
        activity.recent.drain(..excess);
        Ok(())
    }
}
