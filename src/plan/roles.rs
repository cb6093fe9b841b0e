//! Who does the work: from `[loop]` to jobs for agents.

use std::path::Path;

use crate::agent::{Access, Agent, Failure, Job, Limits};
use crate::event::Host;
use crate::host::register;
use crate::policy::sections::loops::Settings;

/// The config holds every agent as a command, so a client is a command of one word.
fn agent(words: &[String]) -> Agent {
    match words {
        [name] if name.eq_ignore_ascii_case("claude") => Agent::Claude,
        [name] if name.eq_ignore_ascii_case("codex") => Agent::Codex,
        _ => Agent::Command(words.to_vec()),
    }
}

pub(crate) fn author(settings: &Settings) -> Agent {
    agent(&settings.agent)
}

/// One agent for each reviewer. Every agent that is listed gets a seat.
pub(crate) fn reviewers(settings: &Settings) -> Vec<Agent> {
    let listed = if settings.review_with.is_empty() {
        std::slice::from_ref(&settings.agent)
    } else {
        &settings.review_with
    };
    let seats = if settings.reviewers == 0 {
        0
    } else {
        settings.reviewers.max(listed.len())
    };
    listed
        .iter()
        .cycle()
        .take(seats)
        .map(|words| agent(words))
        .collect()
}

pub(crate) fn job(
    settings: &Settings,
    agent: Agent,
    role: &str,
    access: Access,
    folder: &Path,
    prompt: String,
) -> Job {
    // One vendor's model means nothing to another's client.
    let model = settings.model.clone().filter(|_| agent == author(settings));
    let limits = Limits {
        time: settings.timeout,
        silence: Some(settings.stall),
        ..Limits::default()
    };
    Job {
        model,
        access,
        limits,
        ..Job::new(agent, role, folder, prompt)
    }
}

/// Registers hookd with a client that has a shell: a planner or a reviewer needs the guards as much
/// as an implementer does. A command must bring its own.
pub(crate) fn add_hooks(job: &mut Job) -> Result<(), Failure> {
    let host = match job.agent {
        _ if job.access == Access::Read => return Ok(()),
        Agent::Claude => Host::Claude,
        Agent::Codex => Host::Codex,
        Agent::Command(_) => return Ok(()),
    };
    let unregistered =
        |error| Failure::NotStarted(format!("its hooks could not be registered: {error}"));
    job.hooks =
        Some(register::settings_for(host, &std::env::current_exe()?).map_err(unregistered)?);
    Ok(())
}
