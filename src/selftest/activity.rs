//! Whether hookd really hears from the agent. A selftest shows that it would answer; only the
//! journal shows that it is asked.

use std::collections::BTreeMap;

use crate::base::{clock, text};
use crate::event::{Host, Moment};
use crate::journal;
use crate::outcome::{Broken, BrokenKind, Verdict};
use crate::policy::trust;
use crate::project::Project;

/// This many commits in silence are more than a person's quick fix.
const SILENT_COMMITS: usize = 3;
/// This many prompts without a stop are more than a few interruptions.
const UNANSWERED_PROMPTS: usize = 5;

#[derive(Default)]
pub(crate) struct EventActivity {
    /// When each host last sent each event, as milliseconds since the epoch.
    pub events: BTreeMap<(Host, Moment), u64>,
    /// Why a hook could not run, if that is the last that the journal has of it.
    pub broken: BTreeMap<String, String>,
    pub warnings: Vec<Broken>,
}

pub(crate) fn read(project: &Project) -> Result<EventActivity, Broken> {
    let mut activity = EventActivity::default();
    let mut prompts_since_stop: BTreeMap<Host, usize> = BTreeMap::new();
    journal::read(project, |record| {
        if let Some(time) = clock::parse(&record.ts) {
            activity.events.insert((record.host, record.event), time);
        }
        if record.event == Moment::Prompt {
            *prompts_since_stop.entry(record.host).or_default() += 1;
        } else if record.event == Moment::Stop {
            prompts_since_stop.remove(&record.host);
        }
        for check in record.checks {
            if check.outcome == Verdict::Broken {
                activity
                    .broken
                    .insert(check.hook, check.detail.unwrap_or_default());
            } else if check.outcome != Verdict::Skipped {
                activity.broken.remove(&check.hook);
            }
        }
    })?;

    for (host, prompts) in prompts_since_stop {
        if prompts >= UNANSWERED_PROMPTS {
            activity.warnings.push(no_stop_heard(host, prompts));
        }
    }
    let last_event = activity.events.values().max().copied();
    activity.warnings.extend(work_unheard(project, last_event)?);
    Ok(activity)
}

fn no_stop_heard(host: Host, prompts: usize) -> Broken {
    Broken::new(
        BrokenKind::Config,
        format!(
            "{} has sent {prompts} prompts since hookd last heard a turn end, so nothing is \
             checked at the stop",
            host.title()
        ),
        "Run `hookd selftest`. If it passes, the agent is not sending its end-of-turn event.",
    )
}

/// The warning for commits that were made while hookd heard nothing.
fn work_unheard(project: &Project, last_event: Option<u64>) -> Result<Option<Broken>, Broken> {
    let Some(since) = last_event.or_else(|| trust::since(project)) else {
        return Ok(None);
    };
    let commits = commits_since(project, since)?;
    if commits < SILENT_COMMITS {
        return Ok(None);
    }
    let what = if last_event.is_some() {
        "last heard from an agent"
    } else {
        "was set up"
    };
    Ok(Some(Broken::new(
        BrokenKind::Config,
        format!(
            "{} made here since hookd {what} ({})",
            text::count(commits, "commit"),
            clock::ago(since)
        ),
        "If an agent did that work, it ran without hookd. Run `hookd selftest` in the folder where \
         you start it.",
    )))
}

/// The reflog has only what was committed in this work tree, and not what a pull brought.
fn commits_since(project: &Project, since: u64) -> Result<usize, Broken> {
    let Some(git) = project.git() else {
        return Ok(0);
    };
    if git.resolve("HEAD")?.is_none() {
        return Ok(0);
    }
    let log = git.text([
        "log",
        "--walk-reflogs",
        "--no-show-signature",
        "--format=%ct %gs",
        "-n500",
        "HEAD",
        "--",
    ])?;
    let mut commits = 0;
    for (seconds, reason) in log.lines().filter_map(|line| line.split_once(' ')) {
        let is_later = matches!(seconds.parse::<u64>(), Ok(seconds) if seconds * 1000 > since);
        if is_later && reason.starts_with("commit") {
            commits += 1;
        }
    }
    Ok(commits)
}
