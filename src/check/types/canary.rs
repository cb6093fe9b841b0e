//! A type checker's proof: a file with a type error, put where the project keeps most of its
//! sources.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::judge::Bench;
use super::unit::{Checker, Survey, nearest};
use crate::base::{files, glob, paths};
use crate::check::{Canaries, Canary, CanaryInput, CheckContext, proof};
use crate::outcome::{Broken, BrokenKind, Evidence, Outcome};
use crate::project::Project;
use crate::project::ecosystem::is_lock_file;
use crate::project::kind::{is_for_tests, is_peripheral};

/// Beyond this many sources, or this many configs, a proof is no longer quick.
const QUICK_SOURCES: usize = 300;
const QUICK_SCOPES: usize = 3;
/// The scope under which the automatic proof is recorded.
const MIRROR: &str = "mirror";

/// The private keys of a type checker's file.
#[derive(Deserialize)]
struct Definition {
    /// It compiles the project, however small that is.
    #[serde(default)]
    slow: bool,
    /// For each scope, the first that fits is used.
    canaries: Vec<CanarySpec>,
}

#[derive(Deserialize)]
struct CanarySpec {
    /// Patterns for the sources that it can stand beside.
    beside: Vec<String>,
    /// From that source's folder.
    file: String,
    reason: String,
    /// `{package}` stands for that source's `package` line.
    bad: String,
    good: String,
}

pub(crate) fn canaries(checker: &Checker, context: &CheckContext) -> Result<Canaries, Broken> {
    let files = context.project.files()?;
    let trials = for_scopes(checker, context, &files)?;
    Ok(match trials.is_empty() {
        false => Canaries::Run(trials),
        true if (checker.scopes)(&Survey {
            project: context.project,
            files: &files,
            changed: &[],
        })
        .is_empty() =>
        {
            Canaries::Unused
        }
        true => Canaries::NotApplicable(
            "it is on, but no source has a place beside it where a canary would be checked".into(),
        ),
    })
}

fn for_scopes(
    checker: &Checker,
    context: &CheckContext,
    files: &[String],
) -> Result<Vec<Canary>, Broken> {
    let definition: Definition = context.hook.private()?;
    let scopes = (checker.scopes)(&Survey {
        project: context.project,
        files,
        changed: &[],
    });
    let folders: Vec<String> = scopes.iter().map(|scope| scope.folder.clone()).collect();
    let is_source = |file: &&String| {
        checker.endings.contains(&paths::extension(file).as_str()) && context.hook.covers(file)
    };
    let sources: Vec<&String> = files.iter().filter(is_source).collect();
    let is_slow = definition.slow || sources.len() > QUICK_SOURCES;

    let mut trials = Vec::new();
    for scope in scopes.iter().filter(|scope| scope.takes_new_files) {
        let is_own = |file: &&str| {
            let is_usual = !is_for_tests(file)
                && !is_peripheral(file)
                && !file.contains(".config.")
                && !file.ends_with(".d.ts");
            is_usual
                && scope.endings.contains(&paths::extension(file).as_str())
                && nearest(file, &folders) == Some(&scope.folder)
        };
        let own: Vec<&str> = sources
            .iter()
            .map(|file| file.as_str())
            .filter(is_own)
            .collect();
        let fitting = definition
            .canaries
            .iter()
            .find_map(|canary| Some((canary, in_fullest_folder(&own, &canary.beside)?)));
        let Some((canary, neighbour)) = fitting else {
            continue;
        };
        let text = files::read_text(&context.project.path(neighbour))?.unwrap_or_default();
        let package = text
            .lines()
            .find(|line| line.starts_with("package "))
            .unwrap_or_default();
        let file = paths::slashed(&paths::normalize(
            &Path::new(paths::folder(neighbour)).join(&canary.file),
        ));
        let probe = |text: &str| CanaryInput::Stop {
            file: file.clone(),
            text: text.replace("{package}", package),
        };
        let trial = Canary::new(
            format!("an error in {file}"),
            &canary.reason,
            probe(&canary.bad),
            probe(&canary.good),
        );
        trials.push(Canary {
            slow: is_slow || trials.len() >= QUICK_SCOPES,
            ..trial
        });
    }
    Ok(trials)
}

/// One of the matching files, from the folder that has most. The top often holds only scripts,
/// which no config takes in.
fn in_fullest_folder<'a>(files: &[&'a str], patterns: &[String]) -> Option<&'a str> {
    let mut folders: BTreeMap<&str, (usize, &str)> = BTreeMap::new();
    for file in files.iter().filter(|file| glob::any(patterns, file)) {
        folders.entry(paths::folder(file)).or_insert((0, file)).0 += 1;
    }
    let rank = |folder: &str| {
        (
            folder.split('/').any(|part| part == "src"),
            !folder.is_empty() && paths::name(folder) != "scripts",
        )
    };
    folders
        .into_iter()
        .max_by_key(|(folder, (count, _))| (rank(folder), *count))
        .map(|(_, (_, file))| file)
}

/// Ties a proof that was just made to the configs and lock files as they are.
pub(crate) fn record(checker: &Checker, context: &CheckContext) -> Result<(), Broken> {
    let project = context.project;
    Ok(proof::record(
        project,
        &context.hook.id,
        MIRROR,
        &basis(checker, project, &project.files()?),
    )?)
}

fn basis(checker: &Checker, project: &Project, files: &[String]) -> String {
    let settings = files
        .iter()
        // An upgrade of the tool shows in what pins it.
        .filter(|file| {
            (checker.is_setting)(file)
                || is_lock_file(file)
                || paths::name(file) == "requirements.txt"
        });
    proof::basis(settings.map(|file| project.path(file)))
}

/// Repeats an earlier proof in a mirror if a config or a lock file has changed since, and if it is
/// quick.
pub(crate) fn prove_again(
    checker: &Checker,
    context: &CheckContext,
) -> Result<Vec<Outcome>, Broken> {
    let project = context.project;
    let hook = &context.hook.id;
    if proof::last(project, hook).is_none() || !context.policy.trust.holds() {
        return Ok(Vec::new());
    }
    let files = project.files()?;
    let basis = basis(checker, project, &files);
    if proof::is_current(project, hook, MIRROR, &basis) {
        return Ok(Vec::new());
    }
    let trials = for_scopes(checker, context, &files)?;
    let bench = Bench::new(checker, context, &files)?;
    let mut outcomes = Vec::new();
    for trial in trials.iter().filter(|trial| !trial.slow) {
        let CanaryInput::Stop { file, text } = &trial.bad else {
            continue;
        };
        let tree = bench.mirror(
            "before",
            &[(file.clone(), Some(text.as_bytes().into()))].into(),
        )?;
        let mut is_rejected = false;
        let units = (checker.units)(&Survey {
            project,
            files: &files,
            changed: std::slice::from_ref(file),
        });
        for unit in units
            .into_iter()
            .filter(|unit| unit.is_affected)
            .map(|unit| unit.found)
        {
            is_rejected = is_rejected
                || unit?
                    .check(&tree)?
                    .findings
                    .iter()
                    .any(|finding| finding.path.as_ref() == Some(file));
        }
        if !is_rejected {
            let cause = format!(
                "it accepts a type error in `{}/`",
                if file.contains('/') {
                    paths::folder(file)
                } else {
                    "."
                }
            );
            return Err(Broken::new(
                BrokenKind::Unproven,
                cause,
                "See what its config leaves out or turns off, then run `hookd selftest`.",
            ));
        }
        outcomes.push(Outcome::Pass(Evidence::Proven));
    }
    if !outcomes.is_empty() {
        proof::record(project, hook, MIRROR, &basis)?;
    }
    Ok(outcomes)
}
