//! The driver's own thread: it hands ready tasks to free slots, takes in answers, and watches the
//! limits.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::Ending;
use super::alerts::Kind;
use super::attempt::Attempt;
use super::shared::{Halt, Shared};
use crate::base::{clock, text};
use crate::outcome::{Broken, BrokenKind};
use crate::plan::git::Merged;
use crate::plan::slot::Slot;
use crate::plan::state::{Busy, Class};
use crate::plan::status::{self, Row, Standing};
use crate::plan::task::Task;
use crate::plan::{Plan, board, check, state_page};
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

struct Scheduler<'a> {
    shared: &'a Shared<'a>,
    plan: Arc<Plan>,
    merged: Arc<Merged>,
    rows: Vec<Row>,
    /// The task in each slot.
    running: Vec<Option<Task>>,
    /// For each open question, when it was first seen and how many reminders it has had.
    asked: BTreeMap<String, (Instant, usize)>,
    parked_alike: usize,
}

/// Gives where each task stands at the end, and the limit that was reached, if one was.
pub(crate) fn run(
    shared: &Shared,
    plan: Plan,
    slots: &[Slot],
    merging: &Mutex<Slot>,
) -> Result<(Vec<Row>, Option<String>), Broken> {
    shared.activity().slots = vec![None; slots.len()];
    let mut scheduler = Scheduler {
        shared,
        plan: plan.into(),
        merged: shared.branch.merged()?,
        rows: Vec::new(),
        running: vec![None; slots.len()],
        asked: BTreeMap::new(),
        parked_alike: 0,
    };
    let (finished, finishing) = mpsc::channel();
    thread::scope(|scope| {
        let mut freed = None;
        loop {
            let starts = scheduler.tick(freed).unwrap_or_else(|broken| {
                shared.halt(Halt::Broken(broken));
                Vec::new()
            });
            for (number, task) in starts {
                let finished = finished.clone();
                let plan = Arc::clone(&scheduler.plan);
                scope.spawn(move || {
                    let attempt = Attempt {
                        shared,
                        plan: &plan,
                        task: &task,
                        slot: &slots[number],
                        number,
                        merging,
                    };
                    let crashed = |_| {
                        Err(Broken::new(
                            BrokenKind::Bug,
                            "hookd crashed",
                            "Please report this. The same command resumes.",
                        ))
                    };
                    if let Err(broken) = panic::catch_unwind(AssertUnwindSafe(|| attempt.carry()))
                        .unwrap_or_else(crashed)
                    {
                        shared.halt(Halt::Broken(broken));
                    }
                    finished.send(number)
                });
            }
            if scheduler.running.iter().all(Option::is_none) {
                break;
            }
            if shared.halted().is_some() {
                // The gate does not watch for a halt, so its steps are ended from here.
                for name in slots
                    .iter()
                    .map(|slot| slot.name.as_str())
                    .chain([super::MERGE_SLOT])
                {
                    sweep::end_marked(&format!("{}/{name}", shared.repository.mark));
                }
            }
            freed = finishing.recv_timeout(TICK).ok();
        }
    });
    match shared.halted().cloned() {
        Some(Halt::Broken(broken)) => Err(broken),
        Some(Halt::Limit(limit)) => Ok((scheduler.rows, Some(limit))),
        None => Ok((scheduler.rows, None)),
    }
}

impl Scheduler<'_> {
    /// Takes in what has happened, and gives the tasks to start, each with its slot.
    fn tick(&mut self, freed: Option<usize>) -> Result<Vec<(usize, Task)>, Broken> {
        let shared = self.shared;
        let left = freed.and_then(|number| {
            shared.activity().slots[number] = None;
            self.running[number].take()
        });
        if left.is_some() {
            self.read_branch()?;
        }
        let before = self.rows.clone();
        self.exchange()?;
        self.notice(&before, left.as_ref())?;
        let elapsed = Duration::from_millis(clock::now().saturating_sub(shared.activity().started));
        if let Some(most) = shared.settings.max_time.filter(|&most| elapsed >= most) {
            shared.halt(Halt::Limit(format!(
                "the time limit of {} was reached",
                clock::duration(most)
            )));
        }
        let starts = if shared.halted().is_some() {
            Vec::new()
        } else {
            self.choose()
        };
        for (number, task) in &starts {
            let busy = Busy {
                task: task.id.clone(),
                step: "start".into(),
                since: clock::now(),
                attempt: 1,
                tokens: 0,
            };
            shared.activity().slots[*number] = Some(busy);
        }
        shared.save_activity()?;
        for (number, task) in &starts {
            self.running[*number] = Some(task.clone());
        }
        Ok(starts)
    }

    /// Takes in what is merged. A person may merge a parked task by hand. Any other mark that the
    /// driver did not make may be an agent's, on work that nothing has checked, so the run does
    /// not build on it.
    fn read_branch(&mut self) -> Result<(), Broken> {
        let branch = &self.shared.branch;
        let merged = self.shared.branch.merged()?;
        let unchecked: Vec<&str> = (self.rows.iter())
            .filter(|row| {
                !matches!(
                    row.state,
                    Standing::Done | Standing::Waiting | Standing::Skipped
                )
            })
            .filter(|row| self.plan.get(&row.id).is_some_and(|task| merged.has(task)))
            .map(|row| row.id.as_str())
            .filter(|id| !self.shared.vouched().contains(*id))
            .collect();
        if !unchecked.is_empty() {
            let name = &branch.name;
            let ids = text::list(&unchecked, 5);
            return Err(Broken::new(
                BrokenKind::Git,
                format!(
                    "a commit on `{name}` that the loop neither made nor checked marks {ids} as \
                     merged"
                ),
                format!(
                    "See `git log --grep Hookd-Task: {name}`. Unless it is yours, take it off the \
                     branch: the next `hookd loop run` counts it as done."
                ),
            ));
        }
        self.merged = merged;
        Ok(())
    }

    fn exchange(&mut self) -> Result<(), Broken> {
        let shared = self.shared;
        let running: BTreeSet<String> = self
            .running
            .iter()
            .flatten()
            .map(|task| task.id.clone())
            .collect();
        let mut locked = shared.store.lock()?;
        let rows = |state: &_| status::rows(&self.plan, &self.merged, state, &running);
        for line in state_page::exchange(&shared.repository.project.root, &mut locked, rows)? {
            shared.log(&line)?;
        }
        // Whoever answers may first have corrected the task, or merged it by hand.
        if self.asked.keys().any(|id| {
            locked
                .state
                .tasks
                .get(id)
                .is_none_or(|record| record.question.is_none())
        }) {
            self.parked_alike = 0;
            self.read_branch()?;
            let plan = Plan::load(&shared.repository.project.root)?;
            let pending: Vec<_> = plan.tasks().filter(|task| !self.merged.has(task)).collect();
            match check::structure(&plan, &pending)
                .into_iter()
                .find(check::is_error)
            {
                Some(flaw) => shared.log(&format!(
                    "The plan's files have a flaw, so the run keeps the plan it had: {flaw}"
                ))?,
                None => self.plan = plan.into(),
            }
        }
        self.rows = status::rows(&self.plan, &self.merged, &locked.state, &running);
        Ok(())
    }

    /// Raises what the person should hear of since the rows were `before`.
    fn notice(&mut self, before: &[Row], left: Option<&Task>) -> Result<(), Broken> {
        let shared = self.shared;
        let is_complete = |rows: &[Row], phase| {
            rows.iter()
                .filter(|row| row.phase == phase)
                .all(|row| row.state == Standing::Done)
        };
        for phase in self
            .plan
            .phases()
            .into_iter()
            .filter(|&phase| !is_complete(before, phase) && is_complete(&self.rows, phase))
        {
            let line = format!("Phase {phase} is complete");
            shared.log(&line)?;
            shared.alerts.raise(Kind::Phase, "", &line);
        }
        self.asked.retain(|id, _| {
            self.rows
                .iter()
                .any(|row| row.id == *id && row.question.is_some())
        });
        for (id, question) in self
            .rows
            .iter()
            .filter_map(|row| Some((&row.id, row.question.as_ref()?)))
        {
            let (since, reminded) = self.asked.entry(id.clone()).or_insert((Instant::now(), 0));
            if REMINDERS
                .get(*reminded)
                .is_some_and(|&after| since.elapsed() >= after)
            {
                *reminded += 1;
                shared.alerts.raise(
                    Kind::Question,
                    id,
                    &format!("{id} still waits: {}", question.text),
                );
            }
        }
        let Some(row) = left.and_then(|task| self.rows.iter().find(|row| row.id == task.id)) else {
            return Ok(());
        };
        match &row.question {
            Some(question)
                if matches!(
                    question.class,
                    Class::Environment | Class::Agent | Class::Stall | Class::AlreadyRed
                ) =>
            {
                self.parked_alike += 1;
            }
            None if row.state == Standing::Done => self.parked_alike = 0,
            _ => {}
        }
        Ok(())
    }

    /// A task is ready when its phase is open, its needs are merged, and no running task may change
    /// the same file.
    fn choose(&self) -> Vec<(usize, Task)> {
        let is_open = |row: &&Row| !matches!(row.state, Standing::Done | Standing::Skipped);
        let Some(phase) = self
            .rows
            .iter()
            .find(is_open)
            .map(|row| row.phase)
            .filter(|_| self.parked_alike < MOST_PARKED_ALIKE)
        else {
            return Vec::new();
        };
        let mut free = self
            .running
            .iter()
            .enumerate()
            .filter(|(_, task)| task.is_none())
            .map(|(number, _)| number)
            .peekable();
        let mut starts: Vec<(usize, Task)> = Vec::new();
        let pending = self
            .rows
            .iter()
            .filter(|row| row.phase == phase && row.state == Standing::Pending);
        for task in pending.filter_map(|row| self.plan.get(&row.id)) {
            let has_needs = task
                .needs
                .iter()
                .all(|id| self.plan.get(id).is_some_and(|need| self.merged.has(need)));
            let mut others = self
                .running
                .iter()
                .flatten()
                .chain(starts.iter().map(|(_, task)| task));
            if free.peek().is_some()
                && has_needs
                && !others.any(|other| other.files.overlaps(&task.files))
            {
                starts.extend(free.next().map(|number| (number, task.clone())));
            }
        }
        starts
    }
}

/// Tells the person how the run ended, and gives that with its reason in a few words.
pub(crate) fn conclude(shared: &Shared, rows: &[Row], limit: Option<String>) -> (Ending, String) {
    let ids = |standing| {
        rows.iter()
            .filter(|row| row.state == standing)
            .map(|row| row.id.as_str())
            .collect::<Vec<_>>()
    };
    let done = ids(Standing::Done).len();
    let waiting = ids(Standing::Waiting);
    let skipped = ids(Standing::Skipped);
    let spent = shared.activity().spent;
    let spent = if spent.tokens() == 0 {
        String::new()
    } else {
        format!(", for {}", board::spending(spent))
    };
    let tell = shared.tell;
    tell(&format!(
        "\n{done} of {} merged into {}{spent}",
        text::count(rows.len(), "task"),
        shared.branch.name
    ));
    if done == rows.len() {
        return (Ending::Merged, "every task is merged".into());
    }
    for (row, question) in rows
        .iter()
        .filter_map(|row| Some((row, row.question.as_ref()?)))
    {
        tell(&format!("QUESTION: {} {}", row.id, question.text));
    }
    if let Some(id) = waiting.first() {
        tell(&format!(
            "plan/STATE.md has the details. Answer there, or with `hookd loop answer {id} \
             \"continue [hint]\"` or `skip`."
        ));
    }
    if !skipped.is_empty() {
        tell(&format!(
            "Skipped: {}. Answering `continue` brings a task back; deleting its file drops it.",
            text::list(&skipped, 8)
        ));
    }
    let reason = match limit {
        Some(limit) => limit,
        None if waiting.is_empty() => format!(
            "all is merged but {}",
            text::count(skipped.len(), "skipped task")
        ),
        None => format!("waiting for an answer to {}", text::list(&waiting, 3)),
    };
    tell(&format!("Stopped: {reason}. `hookd loop run` resumes."));
    (Ending::Waiting, reason)
}
