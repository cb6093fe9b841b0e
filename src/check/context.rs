//! What a check may look at, how long it has, and how it passes a word to the person or the agent.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::base::clock;
use crate::outcome::{Broken, BrokenKind};
use crate::policy::{Hook, Policy, When};
use crate::project::Project;
use crate::project::index::Index;
use crate::tree::OldFile;
use crate::turn::Turn;

/// What all the checks of one event, or one typed command, share.
pub(crate) struct HookRunner<'a> {
    pub project: &'a Project,
    pub policy: &'a Policy,
    /// `None` for a typed command such as `hookd check`, where every finding counts.
    pub turn: Option<&'a Turn>,
    /// When the whole event must be answered.
    pub deadline: Instant,
    pub index: Arc<Index>,
    notes: Mutex<Notes>,
}

/// What is worth saying though it is no verdict: that a step was flaky, that a file was rewritten.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Notes {
    pub to_user: Vec<String>,
    pub to_agent: Vec<String>,
}

/// One hook's view of a [`HookRunner`].
#[derive(Clone, Copy)]
pub(crate) struct CheckContext<'a> {
    pub hook: &'a Hook,
    pub project: &'a Project,
    pub policy: &'a Policy,
    pub turn: Option<&'a Turn>,
    pub runner: &'a HookRunner<'a>,
    deadline: Instant,
}

impl<'a> HookRunner<'a> {
    pub(crate) fn new(
        project: &'a Project,
        policy: &'a Policy,
        turn: Option<&'a Turn>,
        deadline: Instant,
    ) -> Self {
        Self {
            project,
            policy,
            turn,
            deadline,
            index: Arc::new(Index::new(project)),
            notes: Mutex::default(),
        }
    }

    /// Has it start from what the event's earlier hooks have learnt of the project.
    pub(crate) fn sharing(self, index: &Arc<Index>) -> Self {
        Self {
            index: Arc::clone(index),
            ..self
        }
    }

    /// For a typed command: there is no turn, and only each hook's own timeout limits it.
    pub(crate) fn typed(project: &'a Project, policy: &'a Policy) -> Self {
        Self::new(
            project,
            policy,
            None,
            Instant::now() + Duration::from_hours(24),
        )
    }

    /// Starts the clock for one hook.
    pub(crate) fn context(&'a self, hook: &'a Hook, when: When) -> CheckContext<'a> {
        let deadline = self.deadline.min(Instant::now() + hook.time_limit(when));
        CheckContext {
            hook,
            project: self.project,
            policy: self.policy,
            turn: self.turn,
            runner: self,
            deadline,
        }
    }

    pub(crate) fn take_notes(&self) -> Notes {
        std::mem::take(&mut self.notes())
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl CheckContext<'_> {
    /// What is left of this hook's time: the timeout for the next program that it starts.
    pub(crate) fn time_left(&self) -> Duration {
        clock::left_until(self.deadline)
    }

    /// When this hook's time is up.
    pub(crate) fn deadline(&self) -> Instant {
        self.deadline
    }

    /// To be asked before any of the repository's code runs: a linter with its config, a user's
    /// hook, a gate step.
    pub(crate) fn require_trust(&self) -> Result<(), Broken> {
        if self.policy.trust.holds() {
            return Ok(());
        }
        let root = self.project.root.display();
        Err(Broken::new(
            BrokenKind::Untrusted,
            format!("it would run code from `{root}`, which you have not trusted"),
            "If that repository is yours to run, type `hookd trust` in it.",
        ))
    }

    /// What a file held before the agent's changes, under this or a former name. `None` if it is new,
    /// as every file is to a typed command.
    pub(crate) fn origin(&self, name: &str) -> Result<Option<OldFile>, Broken> {
        match self.turn {
            Some(turn) => turn.diff()?.origin(name),
            None => Ok(None),
        }
    }

    /// [`CheckContext::origin`] as text, and under this very name.
    pub(crate) fn old_text(&self, name: &str) -> Result<Option<String>, Broken> {
        match self.turn {
            Some(turn) => turn.diff()?.old_text(name),
            None => Ok(None),
        }
    }

    pub(crate) fn tell_user(&self, text: impl AsRef<str>) {
        self.tell(text.as_ref(), |notes| &mut notes.to_user);
    }

    /// At a stop the agent hears this only along with a refusal.
    pub(crate) fn tell_agent(&self, text: impl AsRef<str>) {
        self.tell(text.as_ref(), |notes| &mut notes.to_agent);
    }

    fn tell(&self, text: &str, whom: fn(&mut Notes) -> &mut Vec<String>) {
        let mut notes = self.runner.notes();
        let note = format!("{}: {text}", self.hook.id);
        if !whom(&mut notes).contains(&note) {
            whom(&mut notes).push(note);
        }
    }
}
