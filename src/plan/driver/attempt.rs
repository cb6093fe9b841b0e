//! One task in one slot, from wherever its record says that it stands until it is merged or parked.

use std::sync::Mutex;

use super::alerts::Kind;
use super::setback::{SUMMARY_CHARACTERS, Setback, Stop};
use super::shared::Shared;
use crate::agent::Access;
use crate::base::{clock, files, text};
use crate::insight::diagnose::manual;
use crate::outcome::Broken;
use crate::plan::git::{Work, commit_message};
use crate::plan::prompts::{self, Prompt};
use crate::plan::slot::{Slot, Trouble};
use crate::plan::state::{Bench, Class, Record, Stage};
use crate::plan::task::Task;
use crate::plan::{Plan, roles};
use crate::policy::sources::LOCAL_FILE;
use crate::policy::words;
use crate::secret;

pub(crate) struct Attempt<'a, 'slot> {
    pub shared: &'a Shared<'a>,
    pub plan: &'a Plan,
    pub task: &'a Task,
    pub slot: &'a Slot<'a>,
    /// The slot's place on the board.
    pub number: usize,
    /// Where the merged result is checked, by one task at a time.
    pub merging: &'a Mutex<Slot<'slot>>,
}

impl Attempt<'_, '_> {
    pub(crate) fn carry(&self) -> Result<(), Broken> {
        loop {
            let advanced = self.advance();
            self.slot.sweep();
            match advanced {
                Ok(()) => return self.record_merged(),
                Err(_) if self.shared.halted().is_some() => return Ok(()),
                Err(Stop::Halted) => return Ok(()),
                Err(Stop::Broken(broken)) => return Err(broken),
                Err(Stop::Setback(setback)) if self.absorb(&setback)? => return Ok(()),
                Err(Stop::Setback(_)) => {}
            }
        }
    }

    fn advance(&self) -> Result<(), Stop> {
        let record = self.update(|record| record.clone())?;
        self.shared.activity().slots[self.number]
            .iter_mut()
            .for_each(|busy| busy.attempt = record.attempts.max(1));
        let kept = match &record.work {
            // After a long pause, with its reference deleted, git may have collected it.
            Some(work)
                if self
                    .shared
                    .repository
                    .git()
                    .resolve(&work.commit)?
                    .is_some() =>
            {
                Some(work)
            }
            _ => None,
        };
        let work = match (record.stage, kept) {
            (Stage::Merge, Some(work)) => return self.merge(work, &record),
            (Stage::Check, Some(work)) => {
                self.lay_out(&work.base, Some(work))?;
                work.clone()
            }
            _ => self.implement(&record, kept)?,
        };
        self.check(&work)?;
        self.review(&work)?;
        let record = self.update(|record| {
            record.stage = Stage::Merge;
            record.clone()
        })?;
        self.merge(&work, &record)
    }

    fn implement(&self, record: &Record, kept: Option<&Work>) -> Result<Work, Stop> {
        let shared = self.shared;
        let task = self.task;
        let tree = &self.slot.tree;
        let base = shared.branch.tip()?;
        let is_proven = record.proven == Some(task.verify_digest());
        if !is_proven {
            self.lay_out(&base, None)?;
            self.prove()?;
        }
        let conflicts = if is_proven || kept.is_some() {
            self.lay_out(&base, kept)?
        } else {
            Vec::new()
        };
        let mut litter = tree.dirty()?;
        litter.retain(|path| !task.files.allows(path));
        let record = self.update(|record| {
            record.attempts += 1;
            record.origin.get_or_insert_with(|| base.clone());
            record.conflicts.extend(
                conflicts
                    .iter()
                    .filter(|path| !record.conflicts.contains(path))
                    .cloned()
                    .collect::<Vec<_>>(),
            );
            record.bench = Some(Bench {
                slot: self.slot.name.clone(),
                base: base.clone(),
                litter: litter.clone(),
            });
            record.clone()
        })?;
        shared.log(&format!(
            "{} started attempt {} in {}: {}",
            task.id, record.attempts, self.slot.name, task.title
        ))?;
        shared.activity().slots[self.number]
            .iter_mut()
            .for_each(|busy| busy.attempt = record.attempts);
        self.step("implement")?;

        let prompt = self.prompt(&record, kept.is_some());
        let job = roles::job(
            shared.settings,
            roles::author(shared.settings),
            "implement",
            Access::Write,
            &tree.root,
            prompt,
        );
        let answer = self.run_agent(job);
        self.slot.sweep();
        let commit = shared.repository.commit(
            &tree.snapshot(&base, &litter)?,
            &base,
            &commit_message(task),
            false,
        )?;
        shared.repository.keep(&task.id, &commit)?;
        let work = Work { commit, base };
        let asked = answer.as_deref().ok().and_then(question);
        self.update(|record| {
            record.work = Some(work.clone());
            record.bench = None;
            record.stage = if answer.is_ok() && asked.is_none() {
                Stage::Check
            } else {
                Stage::Implement
            };
        })?;
        answer.map_err(|failure| self.agent_failed(&failure))?;
        asked.map_or(Ok(work), |asked| {
            Err(Stop::mishap(Class::Asked, "implement", asked))
        })
    }

    /// Makes the slot hold `base` with the work on top, less what the work changed outside its
    /// boundary. Gives the files that conflict.
    pub(super) fn lay_out(&self, base: &str, work: Option<&Work>) -> Result<Vec<String>, Stop> {
        self.step("set up")?;
        let tree = &self.slot.tree;
        tree.reset(base)?;
        let mut conflicts = Vec::new();
        if let Some(work) = work {
            conflicts = tree.apply(work)?;
            let strays = self.strays(base, tree.dirty()?)?;
            tree.restore(base, &strays)?;
            conflicts.retain(|path| !strays.contains(path));
        }
        // It is ignored by git, and part of the policy that the agent's hooks must follow.
        if let Some(local) = files::read(&self.shared.repository.project.path(LOCAL_FILE))? {
            files::write_private(&tree.root.join(LOCAL_FILE), local)?;
        }
        match self.slot.set_up(base) {
            // The work may be what broke it, and the checks will say so to the agent.
            Err(Trouble::Failed(_)) if work.is_some() => Ok(conflicts),
            Err(trouble) => Err(Stop::mishap(
                Class::Environment,
                "setup",
                format!("the set-up failed: {}", trouble.text()),
            )),
            Ok(()) => Ok(conflicts),
        }
    }

    /// Sees `verify` fail on the very commit that the work starts from, or for a refactoring sees
    /// it pass.
    fn prove(&self) -> Result<(), Stop> {
        let task = self.task;
        let failure = task
            .verify
            .iter()
            .find_map(|command| Some((command, self.slot.verify(&task.id, command).err()?)));
        self.go_on()?;
        let doubt = match failure {
            Some((command, Trouble::NotStarted(why)))
                if !task.makes_program(command) && !task.may_install() =>
            {
                return Err(Stop::mishap(
                    Class::Environment,
                    "verify",
                    format!("`verify` cannot run: {why}"),
                ));
            }
            Some((_, trouble)) if task.refactor => Some(format!(
                "a refactoring must start green, but {}",
                trouble.text()
            )),
            None if !task.refactor => {
                let commands: Vec<_> = task
                    .verify
                    .iter()
                    .map(|command| words::join(command))
                    .collect();
                Some(format!(
                    "`{}` passes before any work is done. Tighten it, or continue on the reviews \
                     alone",
                    commands.join("`, `")
                ))
            }
            _ => None,
        };
        // One write, so that a kill cannot leave the doubt marked as settled without its question.
        let setback = doubt.map(|detail| Setback {
            class: Class::Undecidable,
            check: "verify",
            detail,
            rework: false,
        });
        self.update(|record| {
            record.proven = Some(task.verify_digest());
            setback.iter().for_each(|setback| setback.enter(record));
        })?;
        setback.map_or(Ok(()), |setback| Err(Stop::Setback(setback)))
    }

    fn prompt(&self, record: &Record, has_work: bool) -> String {
        let earlier = "An earlier attempt's changes are in the work tree: `git diff HEAD` shows \
                       them. Go on from there.";
        let prompt = Prompt::new("implement-task")
            .task(self.task)
            .section("Work so far", if has_work { earlier } else { "" })
            .section(
                "Other work was merged meanwhile. Resolve the conflicts in these files, keeping \
                 both sides' intent",
                prompts::bullets(&record.conflicts),
            )
            .section("From the person in charge", prompts::bullets(&record.hints));
        match &record.feedback {
            Some(feedback) => {
                prompt
                    .quoting("Why the last attempt was not accepted", feedback)
                    .0
            }
            None => prompt.0,
        }
    }

    /// Records a failure, and gives whether the task now waits for a person.
    fn absorb(&self, setback: &Setback) -> Result<bool, Broken> {
        let shared = self.shared;
        let id = &self.task.id;
        let question = self.update(|record| {
            if record.question.is_none() {
                setback.enter(record);
            }
            record.question.clone()
        })?;
        if setback.class != Class::Asked {
            shared.log(&format!(
                "{id} failed {} ({}): {}",
                setback.check,
                setback.class.name(),
                setback.summary()
            ))?;
        }
        self.signal(Some(setback))?;
        let Some(question) = question else {
            return Ok(false);
        };
        shared.log(&format!("{id} waits for an answer: {}", question.text))?;
        shared.alerts.raise(
            Kind::Question,
            id,
            &format!("{id} needs you: {}", question.text),
        );
        Ok(true)
    }

    fn record_merged(&self) -> Result<(), Broken> {
        let shared = self.shared;
        let task = self.task;
        shared.store.update(|state| state.tasks.remove(&task.id))?;
        let line = format!("{} merged: {}", task.id, task.title);
        shared.alerts.raise(Kind::Task, &task.id, &line);
        shared.log(&line)?;
        self.signal(None)
    }

    /// Tells `hookd diagnose` how an attempt ended.
    fn signal(&self, setback: Option<&Setback>) -> Result<(), Broken> {
        let id = &self.task.id;
        let (kind, name, summary) = match setback {
            None => (
                manual::CLEAN,
                "loop:merged".to_owned(),
                format!("{id} was merged"),
            ),
            Some(setback @ Setback { class, check, .. }) => {
                let (kind, subject) = match class {
                    Class::Defect | Class::StaleSpec => ("failure", id.as_str()),
                    Class::Stall => ("stagnation", class.name()),
                    Class::Agent | Class::Conflict | Class::AlreadyRed => ("waste", class.name()),
                    Class::Environment | Class::Undecidable | Class::Asked | Class::Refused => {
                        ("friction", class.name())
                    }
                };
                (
                    kind,
                    format!("loop:{check}:{}", subject.replace(' ', "-")),
                    format!("{id}: {}", setback.summary()),
                )
            }
        };
        Ok(manual::record_attempt(
            &self.shared.repository.project,
            kind,
            &summary,
            &name,
        )?)
    }

    pub(super) fn update<R>(&self, change: impl FnOnce(&mut Record) -> R) -> Result<R, Broken> {
        self.shared
            .store
            .update(|state| change(state.record_mut(self.task)))
    }

    /// Shows the step on the board, unless the run is ending.
    pub(super) fn step(&self, name: &str) -> Result<(), Stop> {
        if let Some(busy) = &mut self.shared.activity().slots[self.number] {
            busy.step = name.into();
            busy.since = clock::now();
        }
        self.go_on()
    }

    pub(super) fn go_on(&self) -> Result<(), Stop> {
        if self.shared.halted().is_some() {
            Err(Stop::Halted)
        } else {
            Ok(())
        }
    }
}

/// The question in the last paragraph of an agent's reply, on one line.
fn question(reply: &str) -> Option<String> {
    let lines: Vec<&str> = reply.trim_end().lines().collect();
    let near_end = lines.iter().enumerate().rev().take(12);
    let (index, first) = near_end.into_iter().find_map(|(index, line)| {
        let line = line.trim_start_matches([' ', '*', '`', '#']);
        Some((
            index,
            line.strip_prefix("QUESTION:")
                .or_else(|| line.strip_prefix("질문:"))?,
        ))
    })?;
    let whole = text::one_line(&format!(
        "{} {}",
        first.trim_start_matches('*'),
        lines[index + 1..].join(" ")
    ));
    let is_none = ["", "none"].contains(&whole.trim_end_matches('.').to_lowercase().as_str());
    // The reply goes below the question, unless it would only repeat it.
    let context = if lines.len() > 1 || whole.chars().count() > SUMMARY_CHARACTERS {
        reply.trim()
    } else {
        ""
    };
    (!is_none).then(|| {
        format!(
            "{0}\n{1}",
            secret::redact(&whole),
            secret::redact(&text::cut_middle(context, 3000))
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_is_found_with_its_options() {
        for (reply, expected) in [
            (
                "I stopped.\n**QUESTION:** Which zone?\n- UTC\n- local\n",
                Some("Which zone? - UTC - local"),
            ),
            ("질문: 어느 것?", Some("어느 것?")),
            ("Done. No QUESTION: came up.", None),
            ("QUESTION: none.", None),
        ] {
            assert_eq!(
                question(reply)
                    .as_deref()
                    .and_then(|text| text.lines().next()),
                expected,
                "{reply}"
            );
        }
    }
}
