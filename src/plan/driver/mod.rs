//! `hookd loop run`: starting, resuming and ending a run.

mod agent_runs;
mod alerts;
mod attempt;
mod audit;
mod limits;
mod preflight;
mod put_away;
mod schedule;
mod setback;
mod shared;
mod steps;
mod summary;
mod watchdog;

use std::collections::BTreeSet;
use std::fs::File;
use std::sync::{Mutex, OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use self::alerts::{AlertKind, Alerts};
use self::put_away::put_away;
use self::schedule::Scheduler;
use self::shared::{Halt, Shared};
pub(crate) use self::watchdog::watch;
use super::check::{self, PlanReport};
use super::git::Repository;
use super::slot::SlotPool;
use super::state::{Activity, LoopStore, SetbackKind};
use super::status::{Row, Standing};
use super::task::Task;
use super::{Plan, Printer, prompts, settings};
use crate::base::{clock, files};
use crate::outcome::{Broken, BrokenKind};
use crate::process::{interrupt, sweep};
use crate::project::Project;

const LOGS_KEPT: Duration = Duration::from_hours(30 * 24);
/// A child of a killed driver holds its lock for the instant before it becomes another program.
const LOCK_FREE_WITHIN: Duration = Duration::from_millis(500);

pub(crate) enum RunEnd {
    /// The plan's check failed, and nothing was started.
    Unfit(Box<PlanReport>),
    AllMerged,
    /// A question, a skipped task, a limit or Ctrl-C has left work undone. This says which.
    Unfinished(String),
}

pub(crate) fn run(
    project: &Project,
    jobs: Option<usize>,
    print: Printer,
) -> Result<RunEnd, Broken> {
    let repository = Repository::open(project)?;
    let store = LoopStore::new(project)?;
    let mut settings = settings(project)?;
    settings.jobs = jobs.unwrap_or(settings.jobs);
    let plan = Plan::load(&project.root)?;
    let branch = repository.branch(&preflight::branch_name(&repository)?);
    let _alone = take_over(&store)?;
    let last_run = store.activity().unwrap_or_default();
    let first_tip = branch.tip()?;
    let alerts = Alerts::new(project, &settings);
    let shared = Shared {
        repository: &repository,
        settings: &settings,
        store: &store,
        pool: SlotPool::new(&repository, &settings),
        alerts: &alerts,
        print,
        policy: preflight::branch_policy(&repository, &first_tip, print)?,
        lenses: prompts::lenses(&project.root, &settings.lenses)?,
        halt: OnceLock::new(),
        activity: Mutex::new(first_activity(&last_run, &branch.name)),
        learnt: Mutex::default(),
        branch,
        first_tip,
    };
    preflight::warn_of_redoing(&shared, &plan, &last_run.branch)?;
    let _alive = begin(&shared)?;
    let end = thread::scope(|scope| {
        let (_while_running, run_is_over) = mpsc::channel();
        let shared = &shared;
        scope.spawn(move || limits::watch_the_clock(shared, &run_is_over));
        check_and_drive(shared, plan)
    });
    finish(&shared, &end)?;
    drop(shared);
    for warning in alerts.finish() {
        print(&warning);
    }
    files::remove(&store.paths.liveness_lock(&repository.mark))?;
    interrupt::obey();
    end
}

/// Becomes the only driver, and ends whatever the last one left running.
fn take_over(store: &LoopStore) -> Result<File, Broken> {
    let deadline = Instant::now() + LOCK_FREE_WITHIN;
    let Some(lock) = files::lock_before(&store.paths.driver_lock(), Some(deadline))? else {
        return Err(Broken::new(
            BrokenKind::Environment,
            "a loop is already running in this work tree",
            "Watch it with `hookd loop status`.",
        ));
    };
    if let Some(last) = store.read()?.mark {
        files::remove(&store.paths.liveness_lock(&last))?;
        sweep::end_marked(&last);
    }
    files::expire(&store.paths.agent_logs(), LOGS_KEPT);
    Ok(lock)
}

fn first_activity(last_run: &Activity, branch: &str) -> Activity {
    let mut spent_before = last_run.spent_before;
    spent_before += last_run.spent;
    Activity {
        branch: branch.into(),
        started: clock::now(),
        spent_before,
        recent: last_run.recent.clone(),
        ..Activity::default()
    }
}

/// Makes this run known, and sees to it that nothing it starts from here on outlives it. Gives the
/// lock by which others know that it lives.
fn begin(shared: &Shared) -> Result<File, Broken> {
    let mark = &shared.repository.mark;
    interrupt::catch();
    let alive = files::lock(&shared.store.paths.liveness_lock(mark))?;
    watchdog::start(shared.repository)?;
    sweep::end_children_with_us()?;
    shared
        .store
        .update(|state| state.mark = Some(mark.clone()))?;
    shared.save_activity()?;
    Ok(alive)
}

fn check_and_drive(shared: &Shared, plan: Plan) -> Result<RunEnd, Broken> {
    put_away(shared, &plan)?;
    let marks = shared.branch.marks()?;
    let state = shared.store.read()?;
    let pending: Vec<&Task> = plan
        .tasks()
        .filter(|task| !state.is_merged(task, &marks))
        .collect();
    if !pending.is_empty() {
        preflight::require_ready(shared, &pending)?;
    }
    (shared.print)(&limits::describe(shared.settings));
    let report = check::pending_tasks(&shared.pool, &plan, &state.probed, shared.print)?;
    if shared.halted().is_none() {
        remember_check(shared, &plan, &report)?;
        if report.has_errors() || !report.broken.is_empty() {
            return Ok(RunEnd::Unfit(Box::new(report)));
        }
        for finding in &report.findings {
            (shared.print)(&format!("warning: {finding}"));
        }
    }
    let is_audited = audit::at_start(shared, &plan)? && pending.is_empty();
    let slot_count = shared.settings.jobs.min(pending.len().max(1));

    let mut scheduler = Scheduler::new(shared, plan)?;
    let driven = scheduler.run(slot_count);
    sweep::end_marked(&shared.repository.mark);
    let tidied = put_away(shared, &scheduler.plan);
    if let Some(Halt::Broken(broken)) = shared.halted() {
        return Err(broken.clone());
    }
    driven?;
    tidied?;
    if is_all_merged(&scheduler.rows) && !is_audited && shared.halted().is_none() {
        let tasks: Vec<&Task> = scheduler.plan.tasks().collect();
        audit::run(shared, &scheduler.plan, &tasks)?;
        scheduler.refresh()?;
    }
    conclude(shared, &scheduler.rows)
}

fn remember_check(shared: &Shared, plan: &Plan, report: &PlanReport) -> Result<(), Broken> {
    let current: BTreeSet<String> = plan.tasks().map(Task::verify_digest).collect();
    shared.store.update(|state| {
        state.probed.retain(|digest| current.contains(digest));
        state.probed.extend(report.probed.iter().cloned());
        // Trying again costs nothing, and the person may have cleared the way since.
        for record in state.tasks.values_mut() {
            record
                .question
                .take_if(|question| question.kind == SetbackKind::Refused);
        }
    })
}

fn is_all_merged(rows: &[Row]) -> bool {
    rows.iter().all(|row| row.state == Standing::Done)
}

fn conclude(shared: &Shared, rows: &[Row]) -> Result<RunEnd, Broken> {
    let halted_by = match shared.halted() {
        Some(Halt::Broken(broken)) => return Err(broken.clone()),
        Some(Halt::Limit(limit)) => Some(limit.clone()),
        Some(Halt::Interrupted) => Some(limits::INTERRUPTED.to_owned()),
        None => None,
    };
    summary::print_totals(shared, rows);
    // A run that was halted has not seen every `verify` pass on the tip.
    if is_all_merged(rows) && halted_by.is_none() {
        return Ok(RunEnd::AllMerged);
    }
    let open_work = summary::print_open_work(shared, rows)?;
    let reason = halted_by.unwrap_or(open_work);
    (shared.print)(&format!("Stopped: {reason}. `hookd loop run` resumes."));
    Ok(RunEnd::Unfinished(reason))
}

/// Tells the board and the person's desktop how the run ended.
fn finish(shared: &Shared, end: &Result<RunEnd, Broken>) -> Result<(), Broken> {
    let reason = match end {
        Ok(RunEnd::AllMerged) => "every task is merged",
        Ok(RunEnd::Unfit(_)) => "the plan has flaws; see `hookd plan check`",
        Ok(RunEnd::Unfinished(reason)) => reason,
        Err(_) if interrupt::is_pending() => limits::INTERRUPTED,
        Err(broken) => &broken.cause,
    };
    shared.alerts.raise(
        AlertKind::Stopped,
        "",
        &format!("The loop stopped: {reason}"),
    );
    let mut activity = shared.activity();
    activity.ended = Some(reason.to_owned());
    activity.slots.clear();
    drop(activity);
    shared.save_activity()
}
