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

pub(crate) fn take(project: &Project) -> Result<EventActivity, Broken> {
    let mut pulse = EventActivity::default();
    let mut prompts_since_stop: BTreeMap<Host, usize> = BTreeMap::new();
    journal::read(project, |record| {
        pulse
            .events
            .extend(clock::parse(&record.ts).map(|at| ((record.host, record.event), at)));
        match record.event {
            Moment::Prompt => *prompts_since_stop.entry(record.host).or_default() += 1,
            Moment::Stop => drop(prompts_since_stop.remove(&record.host)),
            _ => {}
        }
        for check in record.checks {
            match check.outcome {
                Verdict::Broken => drop(
                    pulse
                        .broken
                        .insert(check.hook, check.detail.unwrap_or_default()),
                ),
                Verdict::Pass | Verdict::Fail => drop(pulse.broken.remove(&check.hook)),
                Verdict::Skipped => {}
            }
        }
    })?;

    for (host, prompts) in prompts_since_stop
        .into_iter()
        .filter(|&(_, prompts)| prompts >= UNANSWERED_PROMPTS)
    {
        pulse.warnings.push(Broken::new(
            BrokenKind::Config,
            format!(
                "{} has sent {prompts} prompts since hookd last heard a turn end, so nothing is \
                 checked at the stop",
                host.title()
            ),
            "Run `hookd selftest`. If it passes, the agent is not sending its end-of-turn event.",
        ));
    }
    if let Some(since) = pulse
        .events
        .values()
        .max()
        .copied()
        .or_else(|| trust::since(project))
    {
        let commits = commits_since(project, since)?;
        if commits >= SILENT_COMMITS {
            let heard = if pulse.events.is_empty() {
                "was set up"
            } else {
                "last heard from an agent"
            };
            pulse.warnings.push(Broken::new(
                BrokenKind::Config,
                format!(
                    "{} made here since hookd {heard} ({})",
                    text::count(commits, "commit"),
                    clock::ago(since)
                ),
                "If an agent did that work, it ran without hookd. Run `hookd selftest` in the \
                 folder where you start it.",
            ));
        }
    }
    Ok(pulse)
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
    let commits = log
        .lines()
        .filter_map(|line| line.split_once(' '))
        .filter(|(_, reason)| reason.starts_with("commit"));
    Ok(commits
        .filter(|(time, _)| {
            time.parse()
                .is_ok_and(|seconds: u64| seconds * 1000 > since)
        })
        .count())
}
