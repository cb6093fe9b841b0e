//! Who does the work: from `[loop]` to jobs for agents.

use std::path::Path;

use super::prompts::Prompt;
use crate::agent::{Access, Agent, Failure, Job, Limits};
use crate::host::register;
use crate::policy::sections::loops::LoopSettings;

pub(crate) fn author(settings: &LoopSettings) -> Agent {
    Agent::from_words(&settings.agent)
}

/// One agent for each reviewer. Every agent that is listed gets a seat.
pub(crate) fn reviewers(settings: &LoopSettings) -> Vec<Agent> {
    if settings.reviewers == 0 {
        return Vec::new();
    }
    if settings.review_with.is_empty() {
        return vec![author(settings); settings.reviewers];
    }
    let seats = settings.reviewers.max(settings.review_with.len());
    let in_turn = settings.review_with.iter().cycle().take(seats);
    in_turn.map(|words| Agent::from_words(words)).collect()
}

/// A job that may write.
pub(crate) fn job(
    settings: &LoopSettings,
    agent: Agent,
    role: &str,
    folder: &Path,
    prompt: Prompt,
) -> Job {
    let mut job = Job::new(agent, role, folder, prompt.into_text());
    // One vendor's model means nothing to another's client.
    if job.agent == author(settings) {
        job.model = settings.model.clone();
    }
    job.access = Access::Write;
    job.limits = Limits {
        time: settings.timeout,
        silence: Some(settings.stall),
        ..Limits::default()
    };
    job
}

/// Registers hookd with a client that has a shell: a planner or a reviewer needs the guards as much
/// as an implementer does.
pub(crate) fn add_hooks(job: &mut Job) -> Result<(), Failure> {
    if job.access != Access::Read
        && let Some(host) = job.agent.host()
    {
        let hooks = register::settings_for(host, &std::env::current_exe()?).map_err(|error| {
            Failure::NotStarted(format!("its hooks could not be registered: {error}"))
        })?;
        job.hooks = Some(hooks);
    }
    Ok(())
}
