//! Before and after a command or a tool call that may write anywhere.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;

use super::History;
use crate::base::files::Stamp;
use crate::base::store;
use crate::outcome::Broken;
use crate::tree::{NotKept, Standing};
use crate::turn::running::{CredentialCopy, Phase, RunningStep, StepId, StepPlan};

/// Each is copied before every step, and a project with more of them has fixtures among them.
const MOST_CREDENTIALS: usize = 32;
/// A step that visibly changes more files outside the project than this is past saving.
const MOST_OUTSIDE: usize = 200;

/// Whether a command goes on after its call has returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Afterlife {
    Ended,
    /// The host runs it in the background.
    Background,
    /// The shell does, and the host does not know.
    Detached,
}

impl History {
    /// Catches up on what others did since the last checkpoint, so that the step is not blamed for
    /// it, and it is saved. That covers the known files and those `named`. Only a step that
    /// `writes` a whole folder is worth a run of git.
    pub(crate) fn look_before_step(
        &mut self,
        named: &[PathBuf],
        writes: &[PathBuf],
    ) -> Result<(), Broken> {
        let project = self.project();
        let is_folder_here = |path: &PathBuf| project.relative(path).is_some() && path.is_dir();
        if !self.has_observed && writes.iter().any(is_folder_here) {
            self.observe()?;
        }
        let project = self.project();
        let names: Vec<String> = named
            .iter()
            .chain(writes)
            .filter_map(|path| project.relative(path))
            .collect();
        self.look_at(&names, true)
    }

    /// Notes that a step begins, and saves what no checkpoint has: the project's credential files,
    /// and the files outside it that the step visibly changes.
    pub(crate) fn start_step(&mut self, plan: &StepPlan) {
        let mut step = RunningStep::new(plan.id, &self.actor.id, &self.actor.turn, plan.label);
        step.new_paths = self.unlisted_among(plan.new_paths);
        let project = self.project().clone();
        for path in plan.writes {
            let name = project.name(path);
            if !self.is_outside(&name) {
                step.writes.push(name);
            } else if self.settings.undo && step.outside.len() < MOST_OUTSIDE && !path.is_dir() {
                let entry = self.copy_entry(&name, Standing::Untracked);
                step.outside.insert(name, entry);
            }
        }
        // Where nothing lists the files, one that a step names is followed from now on.
        let is_listed = self
            .ledger
            .checkpoint
            .as_ref()
            .is_some_and(|it| it.is_complete);
        for name in &step.writes {
            if !is_listed && self.ledger.entry(name).is_none() && !project.path(name).is_dir() {
                let entry = self.copy_entry(name, Standing::Untracked);
                self.set_entry(name, entry);
            }
        }
        let saved = self.save_step(step, |_| true);
        self.note_write(saved);
    }

    /// Saves those of the project's credential files that an edit is about to change.
    pub(super) fn start_edit(&mut self, id: &StepId, names: &[String]) {
        if self.credential_files().any(|name| names.contains(name)) {
            let mut step = RunningStep::new(id, &self.actor.id, &self.actor.turn, "an edit");
            // It is only the holder of the copies, and no change is to be put down to it.
            step.started = Some(u64::MAX);
            let saved = self.save_step(step, |name| names.iter().any(|it| it == name));
            self.note_write(saved);
        }
    }

    /// Forgets a step that will not run, or an edit that has ended, with its copies of credentials.
    pub(crate) fn forget_step(&mut self, id: &StepId) {
        self.end_steps(|step| step.key == id.key);
    }

    /// Whether the step was heard to begin in this work tree.
    pub(crate) fn has_step(&mut self, id: &StepId) -> bool {
        self.step_key(id).is_some()
    }

    /// Takes a checkpoint, and puts down to the step what changed while it ran. Gives those
    /// of the files that it owes.
    pub(crate) fn after_step(
        &mut self,
        id: &StepId,
        label: &str,
        afterlife: Afterlife,
    ) -> Result<Vec<String>, Broken> {
        let end = self.step_end();
        let heard = self.step_key(id);
        if heard.is_none() {
            // Nothing says when it began, so all since the last checkpoint may be its work.
            let step = RunningStep::new(id, &self.actor.id, &self.actor.turn, label);
            self.steps().push(step);
        }
        let key = heard.clone().unwrap_or_else(|| id.key.clone());
        if let Some(step) = self.steps().iter_mut().find(|step| step.key == key) {
            step.phase = Phase::Foreground;
        }
        // If git fails, the step stays, and the next checkpoint puts its changes down to it.
        if !self.has_observed {
            self.observe()?;
        }
        let made = self.confirm(&key);
        if heard.is_none() {
            for name in &made {
                self.ledger
                    .authors
                    .entry(name.clone())
                    .or_default()
                    .with_person = true;
            }
        }
        self.record_outside_files(&key);
        self.record_handiwork(&key, &end);
        match afterlife {
            Afterlife::Ended => self.end_steps(|step| step.key == key),
            Afterlife::Background => self.leave_running(&key, Phase::Background),
            Afterlife::Detached => self.leave_running(&key, Phase::Detached),
        }
        self.prune_if_due();
        Ok(made)
    }

    /// Says of some steps that their end will not be heard. They count for one more checkpoint.
    pub(super) fn abandon_steps(&mut self, is_over: impl Fn(&RunningStep) -> bool) {
        for step in self.steps().iter_mut().filter(|step| is_over(step)) {
            step.phase = Phase::Abandoned;
        }
    }

    /// Forgets steps, after a checkpoint has taken in what they did.
    pub(super) fn end_steps(&mut self, is_over: impl Fn(&RunningStep) -> bool) {
        let ended: Vec<RunningStep> = self
            .steps()
            .extract_if(.., |step| is_over(step) || step.has_expired())
            .collect();
        self.ended.extend(ended);
        let running: BTreeSet<String> = self.steps().iter().map(|it| it.key.clone()).collect();
        for mut change in std::mem::take(&mut self.ledger.unconfirmed) {
            for (_, agent) in change.steps.extract_if(.., |key, _| !running.contains(key)) {
                self.suspect(&agent.session, &change.name);
            }
            if !change.steps.is_empty() {
                self.ledger.unconfirmed.push(change);
                continue;
            }
            if let Some(authorship) = self.ledger.authors.get_mut(&change.name) {
                authorship.with_person = true;
            }
            self.is_dirty = true;
        }
    }

    fn step_key(&mut self, id: &StepId) -> Option<String> {
        let me = self.actor.id.clone();
        let steps = self.steps();
        let by_key = steps.iter().find(|step| step.key == id.key);
        let by_action = || {
            let mut waited_for = steps.iter().filter(|step| step.phase == Phase::Foreground);
            waited_for.find(|step| step.agent == me && step.action == id.action)
        };
        by_key.or_else(by_action).map(|step| step.key.clone())
    }

    fn confirm(&mut self, key: &str) -> Vec<String> {
        let mut made = BTreeSet::new();
        for mut change in std::mem::take(&mut self.ledger.unconfirmed) {
            let Some(agent) = change.steps.remove(key) else {
                self.ledger.unconfirmed.push(change);
                continue;
            };
            // Nobody can tell which of several commands it was, so each of their agents owes it.
            for agent in change.steps.values().chain([&agent]) {
                self.claim(agent, &change.name);
            }
            made.insert(change.name);
        }
        let owed = self.account().map(|account| &account.debts);
        made.retain(|name| owed.is_some_and(|debts| debts.contains_key(name)));
        self.is_dirty = true;
        made.into_iter().collect()
    }

    fn record_outside_files(&mut self, key: &str) {
        let Some(step) = self.steps().iter_mut().find(|step| step.key == key) else {
            return;
        };
        let outside = std::mem::take(&mut step.outside);
        let label = step.label.clone();
        for (name, saved) in outside {
            self.record_outside(&name, &saved, &self.doer(&label));
        }
    }

    pub(super) fn leave_running(&mut self, key: &str, phase: Phase) {
        let Some(mut step) = self.steps().iter().find(|step| step.key == key).cloned() else {
            return;
        };
        step.phase = phase;
        step.started = step.started.or(Some(crate::base::clock::now() * 1_000_000));
        let saved = self.steps_folder().and_then(|folder| step.save(&folder));
        self.note_write(saved);
        if let Some(known) = self.steps().iter_mut().find(|it| it.key == key) {
            *known = step;
        }
    }

    /// A server may run for a day, so its copies of credentials last only as long as its turn.
    pub(super) fn discard_background_credentials(&mut self) {
        let session = self.actor.id.session.clone();
        let mut steps = std::mem::take(self.steps());
        for step in &mut steps {
            let is_left = matches!(step.phase, Phase::Background | Phase::Detached);
            if is_left && step.agent.session == session && !step.credentials.is_empty() {
                let discarded = step.discard_credentials(&self.store);
                self.note_write(discarded.and_then(|()| step.save(&self.steps_folder()?)));
            }
        }
        *self.steps() = steps;
    }

    fn credential_files(&self) -> impl Iterator<Item = &String> {
        let checkpoint = self.ledger.checkpoint.iter().filter(|_| self.settings.undo);
        checkpoint
            .flat_map(|checkpoint| &checkpoint.files)
            .filter(|(_, entry)| entry.content.why_not_kept() == Some(NotKept::Credential))
            .map(|(name, _)| name)
    }

    fn save_step(
        &mut self,
        mut step: RunningStep,
        at_risk: impl Fn(&str) -> bool,
    ) -> io::Result<()> {
        let folder = self.steps_folder()?;
        // The same call again, after it was denied: it leaves no second copy of a credential.
        if let Some(mut earlier) = store::load::<RunningStep>(&step.path_in(&folder)).cached() {
            earlier.discard_credentials(&self.store)?;
        }
        step.credentials = self.with_copier(|history, copier| {
            let mut copies = BTreeMap::new();
            let names = history.credential_files().filter(|name| at_risk(name));
            for name in names.take(MOST_CREDENTIALS) {
                let stamp = Stamp::of_entry(&history.project().path(name));
                if let Some((content, stamp)) = copier.credential(name)?.zip(stamp) {
                    copies.insert(name.clone(), CredentialCopy { content, stamp });
                }
            }
            io::Result::Ok(copies)
        })?;
        step.save(&folder)
    }
}
