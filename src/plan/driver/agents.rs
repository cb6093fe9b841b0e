//! Running an agent for a task: with hookd's hooks, within the run's limits, and through any rate
//! limit.

use std::time::Duration;

use super::alerts::Kind;
use super::attempt::Attempt;
use super::setback::Stop;
use super::shared::Halt;
use crate::agent::{self, Failure, Job, Progress, Usage};
use crate::base::clock;
use crate::plan::roles;
use crate::plan::state::Class;

/// The waits after rate limits that name no time, the last of them over and over.
const BACK_OFF: [Duration; 3] = [
    Duration::from_mins(1),
    Duration::from_mins(5),
    Duration::from_mins(15),
];

impl Attempt<'_, '_> {
    pub(super) fn run_agent(&self, mut job: Job) -> Result<String, Failure> {
        let shared = self.shared;
        let id = &self.task.id;
        job.task = Some(id.clone());
        job.env = self.slot.env();
        job.cancel = shared.cancel.clone();
        job.log = Some(
            shared
                .store
                .folder
                .join(format!("logs/{id}-{}.log", job.role)),
        );
        roles::add_hooks(&mut job)?;
        let mut waits = BACK_OFF.into_iter();
        loop {
            while shared.activity().paused_until > clock::now() && shared.halted().is_none() {
                std::thread::sleep(Duration::from_millis(200));
            }
            self.keep_limits();
            job.limits.cost_usd = shared
                .settings
                .max_cost
                .map(|most| most - shared.activity().spent.cost_usd.unwrap_or(0.0));
            let mut counted = Usage::default();
            let run = agent::run(&job, |progress| {
                if let Progress::Active { usage, .. } = progress {
                    self.count(&mut counted, usage);
                    self.keep_limits();
                }
            });
            self.count(&mut counted, run.usage);
            match &run.answer {
                Err(Failure::RateLimited { wait }) => {
                    self.pause(wait.or_else(|| waits.next()).unwrap_or(BACK_OFF[2]))
                }
                Err(failure) => {
                    self.escalate(failure);
                    return run.answer;
                }
                Ok(_) => return run.answer,
            }
        }
    }

    /// Takes up the failures that concern more than this task.
    fn escalate(&self, failure: &Failure) {
        let shared = self.shared;
        let id = &self.task.id;
        match failure {
            Failure::NotStarted(_) | Failure::Login(_) => {
                shared.halt(Halt::Broken(failure.clone().into()))
            }
            Failure::CostCap(_) => {
                shared.halt(cost_limit(shared.settings.max_cost.unwrap_or_default()))
            }
            Failure::Stalled(_) | Failure::TimedOut(_) => {
                shared.alerts.raise(
                    Kind::Stall,
                    id,
                    &format!("{id} stalled, and its agent was ended: {failure}"),
                );
            }
            _ => {}
        }
    }

    pub(super) fn agent_failed(&self, failure: &Failure) -> Stop {
        let class = if matches!(failure, Failure::Stalled(_) | Failure::TimedOut(_)) {
            Class::Stall
        } else {
            Class::Agent
        };
        let log = self
            .shared
            .store
            .folder
            .join(format!("logs/{}-implement.log", self.task.id));
        Stop::mishap(
            class,
            "implement",
            format!("{failure}\nIts output is in {}", log.display()),
        )
    }

    /// Adds what an agent has used since it was last counted.
    fn count(&self, counted: &mut Usage, total: Usage) {
        let fresh = Usage {
            input_tokens: total.input_tokens.saturating_sub(counted.input_tokens),
            cached_tokens: total.cached_tokens.saturating_sub(counted.cached_tokens),
            output_tokens: total.output_tokens.saturating_sub(counted.output_tokens),
            cost_usd: total
                .cost_usd
                .map(|cost| (cost - counted.cost_usd.unwrap_or(0.0)).max(0.0)),
            unpriced_tokens: 0,
        };
        *counted += fresh;
        let mut activity = self.shared.activity();
        activity.spent += fresh;
        activity.slots[self.number]
            .iter_mut()
            .for_each(|busy| busy.tokens += fresh.tokens());
    }

    fn keep_limits(&self) {
        let shared = self.shared;
        let spent = self.shared.activity().spent;
        if let Some(most) = shared
            .settings
            .max_cost
            .filter(|&most| spent.cost_usd.unwrap_or(0.0) >= most)
        {
            shared.halt(cost_limit(most));
        }
        if let Some(most) = shared
            .settings
            .max_tokens
            .filter(|&most| spent.tokens() >= most)
        {
            shared.halt(Halt::Limit(format!(
                "the limit of {most} tokens was reached"
            )));
        }
    }

    /// The limit is the account's, so every slot waits.
    fn pause(&self, wait: Duration) {
        let shared = self.shared;
        let now = clock::now();
        let wait = wait.max(Duration::from_secs(1));
        let was_paused = {
            let mut activity = shared.activity();
            let until = activity
                .paused_until
                .max(now.saturating_add(wait.as_millis() as u64));
            std::mem::replace(&mut activity.paused_until, until) > now
        };
        if !was_paused {
            let line = format!(
                "{} met a rate limit, so agents wait for {}",
                self.task.id,
                clock::duration(wait)
            );
            shared.alerts.raise(Kind::RateLimit, &self.task.id, &line);
            shared
                .log(&line)
                .unwrap_or_else(|broken| shared.halt(Halt::Broken(broken)));
        }
    }
}

fn cost_limit(dollars: f64) -> Halt {
    Halt::Limit(format!("the cost limit of ${dollars:.2} was reached"))
}
