//! The after-edit hooks on files that a person or a CI job names. There is no turn, so every
//! finding counts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{HookRunner, Occasion, Subject};
use crate::base::{files, paths};
use crate::outcome::{Broken, Finding, Outcome, SkipReason, Verdict};
use crate::policy::{Hook, Policy, Response, When};
use crate::project::language::Language;
use crate::project::{Project, kind};

/// Few enough for the progress to move, and enough that a linter's start is a small part of its
/// run.
const BATCH: usize = 500;

/// What one hook made of the files.
pub(crate) struct Summary {
    pub hook: String,
    pub findings: Vec<Finding>,
    /// Its `action` is to warn, so its findings fail nothing.
    pub warns_only: bool,
    pub broken: Vec<Broken>,
    /// Whether it gave a verdict on any file.
    pub looked: bool,
    pub skipped: Vec<SkipReason>,
}

/// The names of the files at or under `wanted`, which start from `cwd`. A folder leaves out what
/// git ignores.
pub(crate) fn names(
    project: &Project,
    cwd: &Path,
    wanted: &[PathBuf],
) -> Result<Vec<String>, String> {
    let mut names = BTreeSet::new();
    let mut folders = Vec::new();
    for given in wanted {
        let path = paths::real(&cwd.join(given));
        let outside = || {
            format!(
                "`{}` is outside the project, `{}`",
                given.display(),
                project.root.display()
            )
        };
        match (path.metadata(), project.relative(&path)) {
            (Err(error), _) => return Err(format!("cannot check `{}`: {error}", given.display())),
            (_, None) => return Err(outside()),
            (Ok(metadata), Some(name)) if metadata.is_dir() => folders.push(name),
            (Ok(_), Some(name)) => drop(names.insert(name)),
        }
    }
    if !folders.is_empty() {
        let all = project
            .files()
            .map_err(|broken| broken.to_string())?
            .into_iter();
        let within = all.filter(|name| folders.iter().any(|folder| paths::is_within(name, folder)));
        names.extend(within.filter(|name| files::may_be_file(&project.path(name))));
    }
    Ok(names.into_iter().collect())
}

/// Runs each hook. `progress` hears the hook that is about to run, how many checks of a file are
/// done, and of how many.
pub(crate) fn run(
    runner: &HookRunner,
    names: &[String],
    mut progress: impl FnMut(&str, usize, usize),
) -> Vec<Summary> {
    let covered = |hook| {
        (
            hook,
            names
                .iter()
                .filter(|name| Hook::takes(hook, runner.project, name))
                .cloned()
                .collect::<Vec<_>>(),
        )
    };
    let work: Vec<_> = runner.policy.active(When::AfterEdit).map(covered).collect();
    let mut done = 0;
    let total = work.iter().map(|(_, names)| names.len()).sum();
    let each = work.into_iter().map(|(hook, names)| {
        let mut summary = Summary::new(hook);
        for batch in names.chunks(BATCH) {
            progress(&hook.id, done, total);
            for outcome in super::run(hook, Subject::Files(batch, Occasion::Typed), runner).outcomes
            {
                summary.add(outcome);
            }
            done += batch.len();
        }
        summary
            .findings
            .sort_by(|a, b| (&a.path, a.line, a.column).cmp(&(&b.path, b.line, b.column)));
        summary
    });
    each.collect()
}

/// How many of the files in each language no linter gave a verdict on. A pass of `syntax`, or of a
/// spell checker, says nothing about their code.
pub(crate) fn unlinted(
    policy: &Policy,
    names: &[String],
    summaries: &[Summary],
) -> BTreeMap<Language, usize> {
    let has_spoken = |hook: &&Hook| {
        let summary = summaries.iter().find(|it| it.hook == hook.id);
        summary.is_some_and(|it| it.looked || !it.broken.is_empty())
    };
    let mut linters: Vec<&Hook> = policy.active(When::AfterEdit).filter(has_spoken).collect();
    linters.retain(|hook| hook.built_in.is_none() || !hook.files.is_empty());
    let mut counts = BTreeMap::new();
    for name in names.iter().filter(|name| !kind::is_foreign(name)) {
        if let Some(language) = Language::from_path(name)
            && !linters.iter().any(|hook| hook.covers(name))
        {
            *counts.entry(language).or_default() += 1;
        }
    }
    counts
}

/// The gravest verdict of all. `Skipped` means that nothing was checked.
pub(crate) fn verdict(summaries: &[Summary]) -> Verdict {
    let of = |summary: &Summary| match summary {
        Summary {
            findings,
            warns_only: false,
            ..
        } if !findings.is_empty() => Verdict::Fail,
        Summary { broken, .. } if !broken.is_empty() => Verdict::Broken,
        Summary { looked: true, .. } => Verdict::Pass,
        _ => Verdict::Skipped,
    };
    summaries.iter().map(of).max().unwrap_or(Verdict::Skipped)
}

impl Summary {
    pub(super) fn new(hook: &Hook) -> Self {
        Self {
            hook: hook.id.clone(),
            findings: Vec::new(),
            warns_only: hook.action == Response::Warn,
            broken: Vec::new(),
            looked: false,
            skipped: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, outcome: Outcome) {
        self.looked |= matches!(outcome, Outcome::Pass(_) | Outcome::Fail(_));
        match outcome {
            Outcome::Fail(failure) => self.findings.extend(failure.findings),
            Outcome::Broken(broken) if !self.broken.contains(&broken) => self.broken.push(broken),
            Outcome::Skipped(SkipReason::NothingToCheck) => {}
            Outcome::Skipped(reason) if !self.skipped.contains(&reason) => {
                self.skipped.push(reason)
            }
            _ => {}
        }
    }
}
