//! One task in one slot: what each of its steps has to work with.

use std::sync::Mutex;

use super::setback::{Setback, StepError};
use super::shared::Shared;
use crate::base::{clock, files};
use crate::outcome::Broken;
use crate::plan::Plan;
use crate::plan::git::{Work, commit_message};
use crate::plan::slot::{CommandFailure, FailureKind, Slot};
use crate::plan::state::{BusySlot, Hurdle, SetbackKind, TaskRecord};
use crate::plan::task::Task;
use crate::policy::sources::LOCAL_FILE;

pub(super) struct Attempt<'a, 'slot> {
    pub shared: &'a Shared<'a>,
    pub plan: &'a Plan,
    pub task: &'a Task,
    pub slot: &'a Slot<'a>,
    /// The slot's place on the board.
    pub slot_index: usize,
    /// Where the merged result is checked, by one task at a time.
    pub merge_slot: &'a Mutex<Slot<'slot>>,
}

impl Attempt<'_, '_> {
    pub(super) fn record(&self) -> Result<TaskRecord, Broken> {
        self.update(|record| record.clone())
    }

    pub(super) fn update<R>(&self, change: impl FnOnce(&mut TaskRecord) -> R) -> Result<R, Broken> {
        self.shared
            .store
            .update(|state| change(state.record_mut(self.task)))
    }

    pub(super) fn show_on_board(&self, change: impl FnOnce(&mut BusySlot)) {
        if let Some(busy) = &mut self.shared.activity().slots[self.slot_index] {
            change(busy);
        }
    }

    /// Shows the step on the board, and fails if the run is ending.
    pub(super) fn begin_step(&self, name: &str) -> Result<(), StepError> {
        self.show_on_board(|busy| {
            busy.step = name.into();
            busy.since = clock::now();
        });
        self.unless_halted()
    }

    pub(super) fn unless_halted(&self) -> Result<(), StepError> {
        match self.shared.halted() {
            Some(_) => Err(StepError::Halted),
            None => Ok(()),
        }
    }

    /// Logs a line that opens with the task's id.
    pub(super) fn log(&self, line: &str) -> Result<(), Broken> {
        self.shared.log(&format!("{} {line}", self.task.id))
    }

    pub(super) fn commit_message(&self) -> String {
        commit_message(self.task, &self.shared.settings.commit_subject)
    }

    /// Records `tree`, on top of `base`, as the task's work so far.
    pub(super) fn keep(&self, tree: &str, base: &str) -> Result<Work, Broken> {
        self.shared
            .repository
            .keep(&self.task.id, tree, base, &self.commit_message())
    }

    /// Makes the slot hold `commit` of the branch, set up.
    pub(super) fn lay_out_branch(&self, slot: &Slot, commit: &str) -> Result<(), StepError> {
        self.begin_step("set up")?;
        slot.tree.reset(commit)?;
        match self.set_up(slot, commit)? {
            Some(failure) => Err(setup_mishap(&failure).into()),
            None => Ok(()),
        }
    }

    /// Makes the slot hold the work as staged changes. It is set up for the work, whatever it was
    /// set up for before, since any file may be one that the set-up reads.
    pub(super) fn lay_out_work(&self, slot: &Slot, work: &Work) -> Result<(), StepError> {
        slot.tree.reset(&work.base)?;
        slot.tree.apply(work)?;
        self.set_up_for_work(slot, &work.commit, "")
    }

    /// `context` opens any message.
    pub(super) fn set_up_for_work(
        &self,
        slot: &Slot,
        commit: &str,
        context: &str,
    ) -> Result<(), StepError> {
        match self.set_up(slot, commit)? {
            None => Ok(()),
            Some(failure) if failure.kind == FailureKind::Failed => {
                let detail = format!("{context}the set-up fails with this work: {failure}");
                Err(Setback::defect(Hurdle::Setup, detail).into())
            }
            Some(failure) => Err(setup_mishap(&failure).into()),
        }
    }

    pub(super) fn set_up(
        &self,
        slot: &Slot,
        commit: &str,
    ) -> Result<Option<CommandFailure>, Broken> {
        // It is ignored by git, and part of the policy that the agent's hooks must follow.
        if let Some(local) = files::read(&self.shared.repository.project.path(LOCAL_FILE))? {
            files::write_private(&slot.tree.root.join(LOCAL_FILE), local)?;
        }
        slot.set_up(self.plan, commit)
    }

    /// Those of the changed paths that are not the task's to change. No wildcard in its `files`
    /// lets it rewrite a script that decides it and that `base` has.
    pub(super) fn strays(
        &self,
        base: &str,
        mut changed: Vec<String>,
    ) -> Result<Vec<String>, Broken> {
        let mut protected = Vec::new();
        for script in self.task.deciding_scripts() {
            if changed.iter().any(|path| path == script)
                && self.shared.repository.git().show(base, script)?.is_some()
            {
                protected.push(script);
            }
        }
        changed.retain(|path| !self.task.files.allows(path) || protected.contains(&path.as_str()));
        Ok(changed)
    }

    /// Runs a task's `verify`, which must pass. `context` opens any message.
    pub(super) fn verify(&self, slot: &Slot, task: &Task, context: &str) -> Result<(), StepError> {
        let flakes = slot.verify_all(task).map_err(|failure| {
            let detail = format!("{context}{failure}");
            let environment = SetbackKind::Environment;
            match failure.kind {
                FailureKind::NotStarted => Setback::mishap(environment, Hurdle::Verify, detail),
                // The agent may only have to install something.
                FailureKind::Environment => Setback::rework(environment, Hurdle::Verify, detail),
                _ => Setback::defect(Hurdle::Verify, detail),
            }
        })?;
        for flake in flakes {
            let headline = flake.text.lines().next().unwrap_or_default();
            self.shared.log(&format!(
                "{} has a flaky check: {headline}, then passed",
                task.id
            ))?;
        }
        Ok(())
    }
}

pub(super) fn setup_mishap(failure: &CommandFailure) -> Setback {
    let detail = format!("the set-up failed: {failure}");
    Setback::mishap(SetbackKind::Environment, Hurdle::Setup, detail)
}
