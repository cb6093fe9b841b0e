//! hookd's own hooks as responses: how often each ran, whether it was heeded, and whether it is
//! still alive.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::alarms::RECHECK;
use crate::base::clock;
use crate::check::proof;
use crate::insight::diagnose::response::Response;
use crate::insight::diagnose::{Issue, Priority, Recommendation};
use crate::journal::Record;
use crate::outcome::Verdict;
use crate::policy::{Hook, Policy};
use crate::project::Project;

/// The journal lists mistakes in the config under this name, as if it were a hook.
const CONFIG: &str = "config";
/// After two weeks of nothing but passes, a dead hook and a clean project look alike.
const PROOF_LASTS_MILLIS: u64 = 14 * 24 * 3_600_000;

#[derive(Debug, Default)]
pub(crate) struct HookHistory {
    /// Checks that were not skipped.
    pub runs: u64,
    pub failed: u64,
    pub broken: u64,
    /// The cause, if its latest check could not run.
    pub broken_by: Option<String>,
    last_broken: Option<u64>,
    /// In milliseconds since the epoch, as the other times are.
    pub last_rejection: Option<u64>,
    /// Its first pass since then.
    passing_since: Option<u64>,
    /// Distinct problems that it raised.
    problems: u64,
    /// Alarms about those problems that came to nothing.
    unheeded: u64,
}

impl HookHistory {
    /// Whether a proof or a rejection at this time still shows that a hook is alive.
    pub(crate) fn is_recent(time: u64) -> bool {
        clock::now().saturating_sub(time) < PROOF_LASTS_MILLIS
    }
}

#[derive(Debug, Default)]
pub(crate) struct Hooks(BTreeMap<String, HookHistory>);

impl Hooks {
    pub(crate) fn get(&self, hook: &str) -> Option<&HookHistory> {
        self.0.get(hook)
    }

    pub(super) fn add(&mut self, record: &Record, time: Option<Timestamp>) {
        let now = time.and_then(|time| time.as_millisecond().try_into().ok());
        for check in &record.checks {
            let history = self.0.entry(check.hook.clone()).or_default();
            history.runs += u64::from(check.outcome != Verdict::Skipped);
            match check.outcome {
                Verdict::Skipped => {}
                Verdict::Pass => {
                    history.passing_since = history.passing_since.or(now);
                    history.broken_by = None;
                }
                Verdict::Fail => {
                    history.failed += 1;
                    history.last_rejection = now;
                    history.passing_since = None;
                    history.broken_by = None;
                }
                Verdict::Broken => {
                    history.broken += 1;
                    history.last_broken = now;
                    history.broken_by = Some(
                        check
                            .detail
                            .iter()
                            .filter_map(|detail| detail.lines().next())
                            .collect(),
                    );
                }
            }
        }
    }

    /// Counts one problem that a hook raised, and how many of its alarms about it came to nothing.
    pub(super) fn credit(&mut self, hook: &str, unheeded: u64) {
        let history = self.0.entry(hook.into()).or_default();
        history.problems += 1;
        history.unheeded += unheeded;
    }

    pub(super) fn responses(&self, policy: &Policy) -> Vec<Response> {
        let spoke = self.0.iter().filter(|(_, history)| history.problems > 0);
        let responses = spoke.map(|(id, history)| Response {
            id: id.clone(),
            before: history.problems as f64,
            after: history.unheeded as f64,
            status: if policy.hook(id).is_some_and(|hook| hook.active) {
                "active"
            } else {
                "retired"
            }
            .into(),
            sample: Some(history.problems),
            ..Response::default()
        });
        responses.collect()
    }

    /// Forgets the trouble of hooks that have since been proven or switched off, and of a config
    /// that has been mended.
    pub(super) fn settle(&mut self, project: &Project, policy: &Policy) {
        for (id, history) in self
            .0
            .iter_mut()
            .filter(|(_, history)| history.broken_by.is_some())
        {
            let lasts = match policy.hook(id) {
                Some(hook) => hook.active && proof::last(project, id) <= history.last_broken,
                None => id == CONFIG && !policy.problems.is_empty(),
            };
            history.broken_by.take_if(|_| !lasts);
        }
        // `recheck` passes on the trouble of the hook that its cause names, so that ends for both
        // at once.
        let origin = self
            .get(RECHECK)
            .and_then(|history| self.get(history.broken_by.as_ref()?.split_once(':')?.0));
        if origin.is_some_and(|history| history.broken_by.is_none())
            && let Some(history) = self.0.get_mut(RECHECK)
        {
            history.broken_by = None;
        }
    }

    /// About the hooks that may be checking nothing. One that is already among the chronic `issues`
    /// is left out.
    pub(crate) fn advice(
        &self,
        project: &Project,
        policy: &Policy,
        issues: &[Issue],
    ) -> Vec<Recommendation> {
        let broken: Vec<_> = self
            .0
            .iter()
            .filter_map(|(id, history)| Some((id, history.broken_by.as_ref()?)))
            .collect();
        let is_told = |id: &str| {
            (id == RECHECK && broken.len() > 1)
                || issues.iter().any(|issue| {
                    issue.is_chronic() && issue.fingerprint == unchecked_fingerprint(id)
                })
        };
        let broken = broken
            .iter()
            .filter(|(id, _)| !is_told(id))
            .map(|(id, cause)| {
                let message = format!(
                    "`{id}` could not run, so work is going unchecked: {cause}. `hookd selftest` \
                     gives the remedy."
                );
                Recommendation::new(Priority::High, "broken_hook", message)
            });
        let is_unproven = |hook: &&Hook| {
            let since = self.get(&hook.id).and_then(|history| history.passing_since);
            since.is_some_and(|since| !HookHistory::is_recent(since))
                && !proof::last(project, &hook.id).is_some_and(HookHistory::is_recent)
        };
        let unproven: Vec<_> = policy
            .hooks
            .iter()
            .filter(|hook| hook.active)
            .filter(is_unproven)
            .collect();
        broken
            .chain((!unproven.is_empty()).then(|| prove_again(&unproven)))
            .collect()
    }
}

fn prove_again(hooks: &[&Hook]) -> Recommendation {
    let names: Vec<_> = hooks.iter().map(|hook| format!("`{}`", hook.id)).collect();
    let lacks_canary = hooks
        .iter()
        .any(|hook| hook.built_in.is_none() && hook.canaries().is_empty());
    let remedy = if lacks_canary {
        "Give each hook of your own a `canary`, then run"
    } else {
        "Run"
    };
    let message = format!(
        "{} passed everything for over two weeks, with no proof in that time. A dead hook would \
         look the same. {remedy} `hookd selftest`.",
        names.join(", "),
    );
    Recommendation::new(Priority::Medium, "unproven_hook", message)
}

pub(super) fn unchecked_fingerprint(hook: &str) -> String {
    format!("unchecked:{hook}")
}
