//! Running an agent for a task: with hookd's hooks, within the run's limits, and through any rate
//! limit.

use std::time::Duration;

use super::alerts::AlertKind;
use super::attempt::Attempt;
use super::limits;
use super::shared::Halt;
use crate::agent::{self, Agent, Failure, Job, Progress, Usage};
use crate::base::clock;
use crate::plan::roles;
use crate::plan::slot::Slot;

/// The waits after rate limits that name no time.
const FIRST_WAITS: [Duration; 2] = [Duration::from_mins(1), Duration::from_mins(5)];
const LATER_WAITS: Duration = Duration::from_mins(15);
/// A limit that has just run out is not asked about in a tight loop.
const SHORTEST_WAIT: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(200);

pub(super) fn run(attempt: &Attempt, slot: &Slot, mut job: Job) -> Result<String, Failure> {
    let shared = attempt.shared;
    job.task = Some(attempt.task.id.clone());
    job.env = slot.env();
    job.cancel = shared.pool.cancel.clone();
    job.log = Some(shared.store.paths.agent_log(&attempt.task.id, &job.role));
    roles::add_hooks(&mut job)?;
    let mut waits = FIRST_WAITS.into_iter();
    loop {
        while shared.halted().is_none() && shared.activity().paused_until > clock::now() {
            std::thread::sleep(POLL);
        }
        limits::check_spending(shared);
        job.limits.cost_usd = limits::dollars_left(shared);
        match run_and_count(attempt, &job) {
            Ok(answer) => return Ok(answer),
            Err(Failure::RateLimited { wait }) => {
                pause(
                    attempt,
                    wait.or_else(|| waits.next()).unwrap_or(LATER_WAITS),
                );
            }
            Err(failure) => {
                escalate(attempt, &failure);
                return Err(failure);
            }
        }
    }
}

fn run_and_count(attempt: &Attempt, job: &Job) -> Result<String, Failure> {
    let shared = attempt.shared;
    let mut counted = Usage::default();
    let mut has_started = false;
    let run = agent::run(job, |progress| match progress {
        Progress::Started { .. } => has_started = true,
        Progress::Active { usage, .. } => {
            recount(attempt, &mut counted, usage);
            limits::check_spending(shared);
        }
    });
    recount(attempt, &mut counted, run.usage);
    let id = &attempt.task.id;
    let unpriced = run.usage.unpriced_tokens;
    let was_ended = matches!(
        run.answer,
        Err(Failure::Stalled(_) | Failure::TimedOut(_) | Failure::Cancelled)
    );
    if unpriced > 0 {
        shared.learnt().never_priced_tokens += unpriced;
        shared.log_or_halt(&format!(
            "{id}'s agent ended without a report, so the cost of {unpriced} tokens is unknown"
        ));
    } else if has_started && was_ended && job.agent == Agent::Codex {
        // It counts its tokens only when its turn is complete.
        shared.log_or_halt(&format!(
            "{id}'s agent was ended, so its tokens and cost are unknown"
        ));
    }
    run.answer
}

/// Puts an agent's latest totals in place of those that were `counted` for it.
fn recount(attempt: &Attempt, counted: &mut Usage, latest: Usage) {
    attempt.show_on_board(|busy| {
        busy.tokens = busy
            .tokens
            .saturating_sub(counted.tokens())
            .saturating_add(latest.tokens());
    });
    let spent = &mut attempt.shared.activity().spent;
    *spent -= *counted;
    *spent += latest;
    *counted = latest;
}

/// Takes up the failures that concern more than this task.
fn escalate(attempt: &Attempt, failure: &Failure) {
    let shared = attempt.shared;
    let id = &attempt.task.id;
    match failure {
        Failure::NotStarted(_) | Failure::Login(_) => {
            shared.halt(Halt::Broken(failure.clone().into()))
        }
        Failure::CostCap(_) => shared.halt(limits::cost_reached(shared.settings)),
        Failure::Stalled(_) | Failure::TimedOut(_) => {
            let message = format!("{id} stalled, and its agent was ended: {failure}");
            shared.alerts.raise(AlertKind::Stall, id, &message);
        }
        _ => {}
    }
}

/// The limit is the account's, so every slot waits.
fn pause(attempt: &Attempt, wait: Duration) {
    let shared = attempt.shared;
    let now = clock::now();
    let wait = wait.max(SHORTEST_WAIT);
    let mut activity = shared.activity();
    let was_paused = activity.paused_until > now;
    activity.paused_until = activity
        .paused_until
        .max(now.saturating_add(wait.as_millis() as u64));
    drop(activity);
    if !was_paused {
        let id = &attempt.task.id;
        let line = format!(
            "{id} met a rate limit, so agents wait for {}",
            clock::duration(wait)
        );
        shared.alerts.raise(AlertKind::RateLimit, id, &line);
        shared.log_or_halt(&line);
    }
}
