//! The driver's own thread: it hands ready tasks to free slots, and takes in answers.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::alerts::AlertKind;
use super::attempt::Attempt;
use super::setback::NAMES_LISTED;
use super::shared::{Halt, Shared};
use super::steps;
use crate::base::{clock, text};
use crate::outcome::{Broken, BrokenKind};
use crate::plan::check::{is_error, structure};
use crate::plan::git::Marks;
use crate::plan::slot::Slot;
use crate::plan::state::{BusySlot, SetbackKind};
use crate::plan::status::{self, Row, Standing};
use crate::plan::task::Task;
use crate::plan::{Plan, state_page};
use crate::process::sweep;

const TICK: Duration = Duration::from_millis(500);
/// When an unanswered question is raised again.
const REMINDERS: [Duration; 3] = [
    Duration::from_mins(30),
    Duration::from_hours(2),
    Duration::from_hours(8),
];
/// When this many tasks in a row are parked for what is not their own doing, the rest would only
/// join them.
const MOST_PARKED_ALIKE: usize = 3;

pub(super) struct Scheduler<'a> {
    shared: &'a Shared<'a>,
    pub plan: Arc<Plan>,
    /// Where each task stood at the last look.
    pub rows: Vec<Row>,
    marks: Arc<Marks>,
    /// The task in each slot.
    running: Vec<Option<Task>>,
    open_questions: BTreeMap<String, OpenQuestion>,
    parked_alike: usize,
    /// Why `STATE.md` could not be read, so that this is said only once.
    unreadable_page: Option<String>,
}

struct OpenQuestion {
    since: Instant,
    reminders: usize,
}

struct Assignment {
    slot_index: usize,
    task: Task,
}

impl<'a> Scheduler<'a> {
    pub(super) fn new(shared: &'a Shared<'a>, plan: Plan) -> Result<Self, Broken> {
        Ok(Self {
            shared,
            plan: plan.into(),
            rows: Vec::new(),
            marks: shared.branch.marks()?,
            running: Vec::new(),
            open_questions: BTreeMap::new(),
            parked_alike: 0,
            unreadable_page: None,
        })
    }

    /// Runs tasks in this many slots until none can go on, or the run is halted.
    pub(super) fn run(&mut self, slot_count: usize) -> Result<(), Broken> {
        let shared = self.shared;
        let tip = shared.branch.tip()?;
        let mut slots = Vec::new();
        for number in 1..=slot_count {
            slots.push(shared.pool.lasting(&format!("slot-{number}"), &tip)?);
        }
        let merge_slot = shared.pool.lasting("merge", &tip)?;
        let gates: Vec<_> = slots
            .iter()
            .chain([&merge_slot])
            .map(Slot::gate_mark)
            .collect();
        let merge_slot = &Mutex::new(merge_slot);
        self.running = vec![None; slot_count];
        shared.activity().slots = vec![None; slot_count];
        let (report_free, free_slots) = mpsc::channel();
        thread::scope(|scope| {
            let mut freed = None;
            loop {
                let assignments = self.tick(freed).unwrap_or_else(|broken| {
                    shared.halt(Halt::Broken(broken));
                    Vec::new()
                });
                for Assignment { slot_index, task } in assignments {
                    let report_free = report_free.clone();
                    let plan = Arc::clone(&self.plan);
                    let slot = &slots[slot_index];
                    scope.spawn(move || {
                        run_attempt(&Attempt {
                            shared,
                            plan: &plan,
                            task: &task,
                            slot,
                            slot_index,
                            merge_slot,
                        });
                        report_free.send(slot_index)
                    });
                }
                if self.running.iter().all(Option::is_none) {
                    break;
                }
                if shared.halted().is_some() {
                    // The gate does not watch for a halt, so its steps are ended from here.
                    for gate in &gates {
                        sweep::end_marked(gate);
                    }
                }
                // The only error is that no slot came free in time.
                freed = free_slots.recv_timeout(TICK).ok();
            }
        });
        Ok(())
    }

    /// Takes in what has happened, and gives the tasks to start.
    fn tick(&mut self, freed: Option<usize>) -> Result<Vec<Assignment>, Broken> {
        let shared = self.shared;
        let mut finished = None;
        if let Some(slot_index) = freed {
            shared.activity().slots[slot_index] = None;
            finished = self.running[slot_index].take();
            self.read_branch()?;
        }
        let before = self.rows.clone();
        self.refresh()?;
        self.announce_phases(&before)?;
        self.remind();
        if let Some(task) = finished {
            self.count_parked(&task);
        }
        if shared.halted().is_some() || self.parked_alike >= MOST_PARKED_ALIKE {
            return Ok(Vec::new());
        }
        let assignments = self.choose();
        for Assignment { slot_index, task } in &assignments {
            shared.activity().slots[*slot_index] = Some(BusySlot {
                task: task.id.clone(),
                step: "start".into(),
                since: clock::now(),
                attempt: 1,
                tokens: 0,
            });
        }
        shared.save_activity()?;
        for Assignment { slot_index, task } in &assignments {
            self.running[*slot_index] = Some(task.clone());
        }
        Ok(assignments)
    }

    /// Takes in what is merged. A person may merge a parked task by hand. Any other mark that the
    /// driver did not make may be an agent's, on work that nothing has checked, so the run does
    /// not build on it.
    fn read_branch(&mut self) -> Result<(), Broken> {
        let marks = self.shared.branch.marks()?;
        let mut unchecked = Vec::new();
        for row in &self.rows {
            if matches!(row.state, Standing::Pending | Standing::Running)
                && let Some(task) = self.plan.get(&row.id)
                && marks.count(task) > self.marks.count(task)
                && !self.shared.learnt().landing.contains(&row.id)
            {
                unchecked.push(&row.id);
            }
        }
        if unchecked.is_empty() {
            self.marks = marks;
            return Ok(());
        }
        let branch = &self.shared.branch.name;
        let ids = text::list(&unchecked, NAMES_LISTED);
        Err(Broken::new(
            BrokenKind::Git,
            format!(
                "a commit on `{branch}` that the loop neither made nor checked marks {ids} as \
                 merged"
            ),
            format!(
                "See `git log --grep Hookd-Task: {branch}`. Unless it is yours, take it off the \
                 branch: the next `hookd loop run` counts it as done if its `verify` passes."
            ),
        ))
    }

    /// Takes in the answers, and works out where each task stands.
    pub(super) fn refresh(&mut self) -> Result<(), Broken> {
        let shared = self.shared;
        let running: BTreeSet<String> = self
            .running
            .iter()
            .flatten()
            .map(|task| task.id.clone())
            .collect();
        let mut locked = shared.store.lock()?;
        let exchange =
            state_page::exchange(&shared.repository.project.root, &mut locked, |state| {
                status::rows(&self.plan, &self.marks, state, &running)
            })?;
        for line in &exchange.log {
            shared.log(line)?;
        }
        if let Some(why) = &exchange.unreadable
            && self.unreadable_page.as_ref() != Some(why)
        {
            shared.log(why)?;
        }
        self.unreadable_page = exchange.unreadable;
        let was_answered = self.open_questions.keys().any(|id| {
            locked
                .state
                .tasks
                .get(id)
                .is_none_or(|record| record.question.is_none())
        });
        // Whoever answers may first have corrected the task, or merged it by hand.
        if was_answered {
            self.parked_alike = 0;
            self.read_branch()?;
            self.reload_plan()?;
        }
        self.rows = status::rows(&self.plan, &self.marks, &locked.state, &running);
        Ok(())
    }

    fn reload_plan(&mut self) -> Result<(), Broken> {
        let plan = Plan::load(&self.shared.repository.project.root)?;
        let pending: Vec<_> = plan.tasks().filter(|task| !self.marks.has(task)).collect();
        if let Some(flaw) = structure::flaws(&plan, &pending).into_iter().find(is_error) {
            let line =
                format!("The plan's files have a flaw, so the run keeps the plan it had: {flaw}");
            return self.shared.log(&line);
        }
        self.plan = plan.into();
        Ok(())
    }

    fn announce_phases(&self, before: &[Row]) -> Result<(), Broken> {
        for phase in self.plan.phases() {
            if !is_complete(before, phase) && is_complete(&self.rows, phase) {
                let line = format!("Phase {phase} is complete");
                self.shared.log(&line)?;
                self.shared.alerts.raise(AlertKind::Phase, "", &line);
            }
        }
        Ok(())
    }

    fn remind(&mut self) {
        let mut still_open = BTreeMap::new();
        for Row { id, question, .. } in &self.rows {
            let Some(question) = question else {
                continue;
            };
            let mut open = self.open_questions.remove(id).unwrap_or(OpenQuestion {
                since: Instant::now(),
                reminders: 0,
            });
            if REMINDERS
                .get(open.reminders)
                .is_some_and(|&after| open.since.elapsed() >= after)
            {
                open.reminders += 1;
                let message = format!("{id} still waits: {}", question.text);
                self.shared.alerts.raise(AlertKind::Question, id, &message);
            }
            still_open.insert(id.clone(), open);
        }
        self.open_questions = still_open;
    }

    fn count_parked(&mut self, finished: &Task) {
        use SetbackKind::{Agent, AlreadyRed, Environment, Stall};
        let Some(row) = self.rows.iter().find(|row| row.id == finished.id) else {
            return;
        };
        match row.question.as_ref().map(|question| question.kind) {
            Some(Environment | Agent | Stall | AlreadyRed) => self.parked_alike += 1,
            None if row.state == Standing::Done => self.parked_alike = 0,
            _ => {}
        }
    }

    /// A task is ready when its phase is open, its needs are merged, and no running task may change
    /// the same file.
    fn choose(&self) -> Vec<Assignment> {
        let mut assignments: Vec<Assignment> = Vec::new();
        let mut rows = self.rows.iter();
        let Some(first_open) =
            rows.find(|row| !matches!(row.state, Standing::Done | Standing::Skipped))
        else {
            return assignments;
        };
        let done: BTreeSet<_> = status::ids(&self.rows, Standing::Done)
            .into_iter()
            .collect();
        let mut free_slots = (0..self.running.len()).filter(|&index| self.running[index].is_none());
        for row in &self.rows {
            if row.phase != first_open.phase || row.state != Standing::Pending {
                continue;
            }
            let Some(task) = self.plan.get(&row.id) else {
                continue;
            };
            let assigned = assignments.iter().map(|assignment| &assignment.task);
            let mut others = self.running.iter().flatten().chain(assigned);
            if task.needs.iter().all(|id| done.contains(id.as_str()))
                && !others.any(|other| other.id == task.id || other.files.overlaps(&task.files))
            {
                let Some(slot_index) = free_slots.next() else {
                    break;
                };
                let task = task.clone();
                assignments.push(Assignment { slot_index, task });
            }
        }
        assignments
    }
}

fn is_complete(rows: &[Row], phase: u32) -> bool {
    rows.iter()
        .all(|row| row.phase != phase || row.state == Standing::Done)
}

fn run_attempt(attempt: &Attempt) {
    let broken = match panic::catch_unwind(AssertUnwindSafe(|| steps::run(attempt))) {
        Ok(Ok(())) => return,
        Ok(Err(broken)) => broken,
        Err(_) => {
            let remedy = "Please report this. The same command resumes.";
            Broken::new(BrokenKind::Bug, "hookd crashed", remedy)
        }
    };
    attempt.shared.halt(Halt::Broken(broken));
}
