//! The limits on a run: time, dollars and tokens.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::shared::{Halt, Shared};
use crate::agent::Agent;
use crate::base::clock;
use crate::outcome::{Broken, BrokenKind};
use crate::plan::roles;
use crate::policy::sections::loops::LoopSettings;

/// For a run with no limit of the person's: a night's work, after which they should take a look.
const DEFAULT_TIME: Duration = Duration::from_hours(8);
const HEARTBEAT: Duration = Duration::from_millis(500);

/// What the board says of a run that the person stopped.
pub(super) const INTERRUPTED: &str = "it was interrupted";

fn has_own_limit(settings: &LoopSettings) -> bool {
    settings.max_time.is_some() || settings.max_cost.is_some() || settings.max_tokens.is_some()
}

fn time_limit(settings: &LoopSettings) -> Option<Duration> {
    if has_own_limit(settings) {
        settings.max_time
    } else {
        Some(DEFAULT_TIME)
    }
}

pub(super) fn describe(settings: &LoopSettings) -> String {
    let mut limits = Vec::new();
    limits.extend(time_limit(settings).map(clock::duration));
    limits.extend(settings.max_cost.map(|dollars| format!("${dollars}")));
    limits.extend(settings.max_tokens.map(|tokens| format!("{tokens} tokens")));
    let limits = limits.join(" or ");
    if has_own_limit(settings) {
        format!("This run's limit is {limits}")
    } else {
        format!(
            "This run's limit is {limits}, since `[loop]` sets no `max-time`, `max-cost` or \
             `max-tokens`"
        )
    }
}

/// A limit that nothing counts towards would never stop the run.
pub(super) fn require_countable(settings: &LoopSettings) -> Result<(), Broken> {
    let (key, why) = match roles::author(settings) {
        Agent::Codex | Agent::Command(_) if settings.max_cost.is_some() => {
            ("max-cost", "Only Claude Code reports a cost.")
        }
        Agent::Command(_) if settings.max_tokens.is_some() => {
            ("max-tokens", "Only Claude Code and Codex report tokens.")
        }
        _ => return Ok(()),
    };
    let cause = format!("`[loop] {key}` cannot be kept with this agent");
    Err(Broken::new(
        BrokenKind::Config,
        cause,
        format!("{why} Use `max-time`."),
    ))
}

/// Keeps the time limit and the heartbeat, until the sender of `run_is_over` is dropped.
pub(super) fn watch_the_clock(shared: &Shared, run_is_over: &Receiver<()>) {
    let started = Instant::now();
    while run_is_over.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
        if let Some(limit) = time_limit(shared.settings)
            && started.elapsed() >= limit
        {
            let limit = clock::duration(limit);
            shared.halt(Halt::Limit(format!(
                "the time limit of {limit} was reached"
            )));
        }
        // Noted at once, since a second Ctrl-C leaves no time for it.
        if let Some(Halt::Interrupted) = shared.halted() {
            shared.activity().ended = Some(INTERRUPTED.into());
        }
        if let Err(broken) = shared.save_activity() {
            shared.halt(Halt::Broken(broken));
        }
    }
}

/// Halts the run if it has spent what it may.
pub(super) fn check_spending(shared: &Shared) {
    if dollars_left(shared).is_some_and(|dollars| dollars <= 0.0) {
        shared.halt(cost_reached(shared.settings));
    }
    let tokens = shared.activity().spent.tokens();
    if let Some(limit) = shared.settings.max_tokens
        && tokens >= limit
    {
        shared.halt(Halt::Limit(format!(
            "the limit of {limit} tokens was reached"
        )));
    }
}

/// An agent that never reported its cost is charged the run's average price for its tokens.
pub(super) fn dollars_left(shared: &Shared) -> Option<f64> {
    let limit = shared.settings.max_cost?;
    let spent = shared.activity().spent;
    let reported = spent.cost_usd.unwrap_or(0.0);
    let priced_tokens = spent.tokens().saturating_sub(spent.unpriced_tokens).max(1);
    let estimated = shared.learnt().never_priced_tokens as f64 * reported / priced_tokens as f64;
    Some(limit - reported - estimated)
}

pub(super) fn cost_reached(settings: &LoopSettings) -> Halt {
    let limit = settings.max_cost.unwrap_or_default();
    Halt::Limit(format!("the cost limit of ${limit} was reached"))
}
