//! Putting passed work on the branch. It is applied to the tip in a work tree that no agent has
//! touched, checked again there, and only that very commit is fast-forwarded to.

use super::attempt::Attempt;
use super::setback::Stop;
use super::shared::locked;
use crate::base::text;
use crate::check::gate::{self, Kind, Rewrite};
use crate::outcome::Broken;
use crate::plan::git::{Landing, Work, commit_message};
use crate::plan::slot::{Slot, Trouble};
use crate::plan::state::{Class, Record};
use crate::plan::task::Task;

const ON_MERGE: &str = "merged with the branch in a clean checkout, ";

impl Attempt<'_, '_> {
    pub(super) fn merge(&self, work: &Work, record: &Record) -> Result<(), Stop> {
        let branch = &self.shared.branch;
        let task = self.task;
        self.step("queued")?;
        let slot = locked(self.merging);
        let mut landing = match &record.landing {
            Some(checked) => {
                self.shared.vouched().insert(task.id.clone());
                branch.land_again(task, &checked.base, &checked.commit)?
            }
            None => Landing::Moved,
        };
        loop {
            if let Landing::Landed = landing {
                return Ok(());
            }
            self.update(|record| record.landing = None)?;
            if let Landing::Refused(why) = landing {
                let remedy = "The work has passed. Commit or move what is in the way, or end your \
                              merge or rebase, then continue";
                return Err(Stop::mishap(
                    Class::Refused,
                    "merge",
                    format!("`{}` was not moved. {remedy}: {why}", branch.name),
                ));
            }
            // Someone else has marked it as merged, and the scheduler judges whether that can
            // stand.
            if branch.merged()?.has(task) {
                return Err(Stop::Halted);
            }
            self.step("merge")?;
            let tip = branch.tip()?;
            let checked = self.merge_onto(&slot, &tip, work, record);
            slot.sweep();
            let commit = checked?;
            self.go_on()?;
            self.shared.red_at().entry(commit.clone()).or_default();
            self.update(|record| {
                record.landing = Some(Work {
                    commit: commit.clone(),
                    base: tip.clone(),
                })
            })?;
            self.shared.vouched().insert(task.id.clone());
            landing = branch.land(task, &tip, &commit)?;
        }
    }

    /// The commit that puts the work on `tip`, once it has passed.
    fn merge_onto(
        &self,
        slot: &Slot,
        tip: &str,
        work: &Work,
        record: &Record,
    ) -> Result<String, Stop> {
        let shared = self.shared;
        let task = self.task;
        slot.tree.reset(tip)?;
        let had_tests = self.gate_has_tests(slot)?;
        let conflicts = slot.tree.apply(work)?;
        if !conflicts.is_empty() {
            let detail = format!(
                "it conflicts with `{}` in {}",
                shared.branch.name,
                text::list(&conflicts, 10)
            );
            return Err(Stop::rework(Class::Conflict, "merge", detail));
        }
        if had_tests && !self.gate_has_tests(slot)? {
            return Err(Stop::rework(
                Class::Defect,
                "gate",
                "it leaves the gate without a step that runs tests",
            ));
        }
        // Made before anything runs here, so that nothing a check writes can get into it.
        let commit = shared.repository.commit(
            &slot.tree.staged_tree()?,
            tip,
            &commit_message(task),
            shared.signs,
        )?;
        slot.set_up(&commit).map_err(|trouble| {
            let detail = format!("{ON_MERGE}the set-up failed: {}", trouble.text());
            if let Trouble::Failed(_) = trouble {
                Stop::rework(Class::Defect, "setup", detail)
            } else {
                Stop::mishap(Class::Environment, "setup", detail)
            }
        })?;
        self.verify(slot, task, ON_MERGE)?;
        if let Some(revised) = self.revised_on(tip)? {
            self.verify(
                slot,
                &revised,
                &format!("`{}` has a new `verify` on the branch, and ", task.file),
            )?;
        }
        // Tasks that were built beside this one can break it, or be broken by it, without a
        // conflict.
        if let Some(origin) = record.origin.as_ref().filter(|origin| *origin != tip) {
            let beside = match shared.repository.git().resolve(origin)? {
                Some(origin) => shared.repository.merged_in(&format!("{origin}..{tip}"))?,
                None => shared
                    .repository
                    .merged_in(&format!("{}..{tip}", work.base))?,
            };
            for other in self.plan.tasks().filter(|other| beside.has(other)) {
                self.verify(
                    slot,
                    other,
                    &format!("{ON_MERGE}it breaks the task `{}`: ", other.id),
                )?;
            }
        }
        match self.gate(slot, Rewrite::default())? {
            Some(red) => Err(self.classify(&red, tip, ON_MERGE)?),
            None => Ok(commit),
        }
    }

    /// The task as `tip` has it, if another `verify` was committed during the run. The merge will
    /// mark that as done too.
    fn revised_on(&self, tip: &str) -> Result<Option<Task>, Broken> {
        let shared = self.shared;
        let task = self.task;
        let file = task.file.as_str();
        let versions = shared
            .repository
            .git()
            .show_all(&[(shared.first_tip.as_str(), file), (tip, file)])?;
        let changed = versions[1].as_ref().filter(|_| versions[0] != versions[1]);
        let revised = changed.and_then(|bytes| Task::parse(file, &text::decode(bytes)).ok());
        Ok(revised.filter(|revised| revised.verify != task.verify))
    }

    fn gate_has_tests(&self, slot: &Slot) -> Result<bool, Broken> {
        Ok(gate::plan(&slot.tree.project(), &self.shared.policy)?
            .steps
            .iter()
            .any(|step| step.kind == Some(Kind::Test)))
    }
}
