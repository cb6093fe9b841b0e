//! What the driver's threads share, and how they tell the person what they are doing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::alerts::Alerts;
use crate::base::{clock, text};
use crate::outcome::Broken;
use crate::plan::git::{Branch, Repository};
use crate::plan::slot::SlotPool;
use crate::plan::state::{Activity, LogLine, LoopStore};
use crate::plan::{Printer, pages};
use crate::policy::Policy;
use crate::policy::sections::loops::LoopSettings;
use crate::process::interrupt;

/// How many lines of the log the board shows.
const RECENT_LINES: usize = 6;

pub(super) struct Shared<'a> {
    pub repository: &'a Repository,
    pub settings: &'a LoopSettings,
    pub store: &'a LoopStore,
    pub pool: SlotPool<'a>,
    pub alerts: &'a Alerts,
    pub print: Printer<'a>,
    pub branch: Branch,
    /// The branch's tip when the run began.
    pub first_tip: String,
    /// The hooks and the gate as the branch had them then, which no task can have touched.
    pub policy: Policy,
    pub lenses: String,
    pub halt: OnceLock<Halt>,
    pub activity: Mutex<Activity>,
    pub learnt: Mutex<Learnt>,
}

/// What one task finds out in a run and others can use.
#[derive(Default)]
pub(super) struct Learnt {
    /// For each commit of the branch on which the gate has run, what was red.
    pub red_at: BTreeMap<String, BTreeSet<String>>,
    /// For each commit of the branch on which the app was tried, whether it started.
    pub serves_at: BTreeMap<String, bool>,
    /// The tasks that have passed every check, and that the driver has set about putting on the
    /// branch.
    pub landing: BTreeSet<String>,
    /// The tokens of agents that ended without reporting their cost.
    pub never_priced_tokens: u64,
}

/// Why a run ends with work in hand.
#[derive(Clone, Debug)]
pub(super) enum Halt {
    Limit(String),
    Interrupted,
    Broken(Broken),
}

/// A thread that panicked has ended the run, and what it left half done is only for display.
pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared<'_> {
    /// Ends every agent and command. The first reason is the one that is reported.
    pub(super) fn halt(&self, why: Halt) {
        if self.halted().is_none() {
            self.halt.get_or_init(|| why);
        }
        self.pool.cancel.cancel();
    }

    pub(super) fn halted(&self) -> Option<&Halt> {
        if interrupt::is_pending() {
            self.halt.get_or_init(|| Halt::Interrupted);
        }
        self.halt.get()
    }

    pub(super) fn activity(&self) -> MutexGuard<'_, Activity> {
        locked(&self.activity)
    }

    pub(super) fn learnt(&self) -> MutexGuard<'_, Learnt> {
        locked(&self.learnt)
    }

    pub(super) fn save_activity(&self) -> Result<(), Broken> {
        let mut activity = self.activity();
        activity.heartbeat = clock::now();
        Ok(self.store.save_activity(&activity)?)
    }

    /// One line for the terminal, `LOG.md` and the board.
    pub(super) fn log(&self, line: &str) -> Result<(), Broken> {
        let text = text::one_line(line);
        (self.print)(&text);
        let mut activity = self.activity();
        pages::log(&self.repository.project.root, &text)?;
        let time = clock::now();
        activity.recent.push(LogLine { time, text });
        let excess = activity.recent.len().saturating_sub(RECENT_LINES);
        activity.recent.drain(..excess);
        Ok(())
    }

    /// [`Shared::log`], for a caller that cannot pass an error on.
    pub(super) fn log_or_halt(&self, line: &str) {
        if let Err(broken) = self.log(line) {
            self.halt(Halt::Broken(broken));
        }
    }
}
