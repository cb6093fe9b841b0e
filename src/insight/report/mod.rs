//! One HTML page of what hookd has seen. It has no script and loads nothing, so it can be mailed or
//! attached anywhere.

mod activity;
mod page;
mod parts;

use anyhow::Result;

use self::activity::Activity;
use super::comply::{self, Tally};
use super::diagnose::{Diagnosis, HookHistory};
use crate::base::clock;
use crate::check::proof;
use crate::journal;
use crate::policy::{Hook, Policy};
use crate::project::Project;

pub(crate) struct Report {
    project: String,
    profile: String,
    diagnosis: Diagnosis,
    activity: Activity,
    /// The active ones, those in trouble first.
    hooks: Vec<(Hook, Life)>,
    compliance: Tally,
    /// What could not be read.
    warnings: Vec<String>,
}

/// The evidence that a hook works. Times are milliseconds since the epoch.
#[derive(Debug, PartialEq, Eq)]
enum Life {
    /// Its latest check could not run, for this cause.
    Broken(String),
    /// It runs, but has neither rejected its canary nor anything else lately. It was last proven
    /// then.
    Unproven(Option<u64>),
    Proven(u64),
    /// It has no current proof, but rejected real work then.
    Rejecting(u64),
    /// It has had nothing to check.
    Unused,
}

impl Report {
    pub(crate) fn gather(project: &Project, policy: &Policy) -> Result<Self> {
        let diagnosis = Diagnosis::of_journal(project, policy)?;
        let mut activity = Activity::default();
        // The diagnosis has already counted the lines that cannot be read.
        journal::read(project, |record| activity.add(&record))?;
        let life = |hook: &Hook| {
            Life::of(
                diagnosis.hooks.get(&hook.id),
                proof::last(project, &hook.id),
            )
        };
        let mut hooks: Vec<_> = policy
            .hooks
            .iter()
            .filter(|hook| hook.active)
            .map(|hook| (hook.clone(), life(hook)))
            .collect();
        hooks.sort_by_key(|(_, life)| (life.is_alive(), !matches!(life, Life::Broken(_))));
        let compliance = comply::of_project(project)?;
        let problems = policy
            .problems
            .iter()
            .map(ToString::to_string)
            .chain(compliance.problems.clone());
        Ok(Self {
            project: project
                .root
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            profile: policy.profile.clone(),
            warnings: diagnosis.warnings.iter().cloned().chain(problems).collect(),
            diagnosis,
            activity,
            hooks,
            compliance,
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.diagnosis.lack_of_data().is_some()
    }

    pub(crate) fn page(&self) -> String {
        page::render(self).into_string()
    }
}

impl Life {
    fn of(history: Option<&HookHistory>, last_proof: Option<u64>) -> Self {
        let is_recent = |time: &u64| HookHistory::is_recent(*time);
        let rejected = history
            .and_then(|history| history.last_rejection)
            .filter(is_recent);
        match (
            history.and_then(|history| history.broken_by.clone()),
            last_proof.filter(is_recent),
            rejected,
        ) {
            (Some(cause), ..) => Self::Broken(cause),
            (_, Some(time), _) => Self::Proven(time),
            (_, _, Some(time)) => Self::Rejecting(time),
            _ if last_proof.is_some() || history.is_some_and(|history| history.runs > 0) => {
                Self::Unproven(last_proof)
            }
            _ => Self::Unused,
        }
    }

    fn is_alive(&self) -> bool {
        matches!(self, Self::Proven(_) | Self::Rejecting(_))
    }

    /// Its tone on the page, its name, and the evidence.
    fn describe(&self) -> (&'static str, &'static str, String) {
        match self {
            Self::Broken(cause) => ("bad", "could not run", cause.clone()),
            Self::Unproven(None) => ("doubt", "unproven", "run `hookd selftest`".into()),
            Self::Unproven(Some(time)) => (
                "doubt",
                "unproven",
                format!("last proven {}", clock::ago(*time)),
            ),
            Self::Proven(time) => ("good", "alive", format!("proven {}", clock::ago(*time))),
            Self::Rejecting(time) => (
                "good",
                "alive",
                format!("rejected something {}", clock::ago(*time)),
            ),
            Self::Unused => ("quiet", "unused", String::new()),
        }
    }
}
