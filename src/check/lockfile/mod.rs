//! `lockfile`: a dependency that was written into a manifest must reach its lock file. Until it
//! does, nobody has installed it, and a clean install fails or gets another version.

mod records;

use super::{Canaries, Canary, CanaryInput, Check, CheckContext, Subject};
use crate::base::{files, paths};
use crate::outcome::{Broken, Evidence, Finding, Outcome, Outcomes, SkipReason};
use crate::project::ecosystem::Ecosystem;
use crate::project::kind;
use crate::project::manifest::{self, Dependency, Manifest};
use crate::project::packages::{LockFile, Packages};
use crate::turn::{Changed, Turn};

const RULE: &str = "stale-lock";
const CANARY_MANIFEST: &str = "hookd-canary/package.json";
const CANARY_LOCK: &str = "hookd-canary/package-lock.json";
/// The tools that list what they need in `pyproject.toml`, and have no part in its lock file.
const UNLOCKED_TOOLS: [&str; 4] = ["hatch", "pixi", "flit", "rye"];

pub(crate) struct Lockfile;

/// A dependency that a manifest did not have, or not in this version.
struct Wanted {
    dependency: Dependency,
    is_new: bool,
}

impl Check for Lockfile {
    fn run(&self, subject: Subject, context: &CheckContext) -> Result<Outcomes, Broken> {
        let (Subject::Turn(changes, _), Some(turn)) = (subject, context.turn) else {
            return Ok(SkipReason::NothingToCheck.into());
        };
        let mut outcomes = Vec::new();
        for Changed { name, .. } in changes.iter().filter(|it| it.exists()) {
            if let Some(ecosystem) = manifest::ecosystem(name)
                && ecosystem.lock_files().next().is_some()
                && !kind::is_foreign(name)
                && context.hook.covers(name)
            {
                match check_manifest(name, ecosystem, turn, context) {
                    Ok(outcome) => outcomes.extend(outcome),
                    Err(broken) => outcomes.push(Outcome::Broken(broken.in_part(name))),
                }
            }
        }
        Ok(Outcomes::or_skipped(outcomes, SkipReason::NothingToCheck))
    }

    fn canaries(&self, context: &CheckContext) -> Canaries {
        if !context.hook.covers(CANARY_MANIFEST) {
            let why = "its `files` and `exclude` leave out its canary";
            return Canaries::NotApplicable(why.into());
        }
        let writing = |text: &str| CanaryInput::Stop {
            file: CANARY_MANIFEST.into(),
            text: text.into(),
        };
        Canaries::Run(vec![Canary {
            setup_files: vec![(CANARY_LOCK.into(), "{}\n".into())],
            ..Canary::new(
                "a dependency that its lock file lacks",
                RULE,
                writing("{\"dependencies\": {\"hookd-canary\": \"1.0.0\"}}\n"),
                writing("{\"dependencies\": {}}\n"),
            )
        }])
    }
}

/// `None` if no dependency changed, or no lock file stands for this manifest.
fn check_manifest(
    name: &str,
    ecosystem: Ecosystem,
    turn: &Turn,
    context: &CheckContext,
) -> Result<Option<Outcome>, Broken> {
    let project = context.project;
    let text = files::read_text(&project.path(name))?.unwrap_or_default();
    let old_text = context.origin(name)?.map(|old| old.text());
    let mut wanted = newly_wanted(name, ecosystem, old_text.as_deref(), &text)?;
    if wanted.is_empty() {
        return Ok(None);
    }
    let mut listed = project.files()?;
    if !listed.iter().any(|it| it == name) {
        listed.push(name.to_owned());
    }
    let packages = Packages::load(project, &listed, ecosystem);
    let package = packages.holding(manifest::package_folder(name));
    let Some(lock) = package.and_then(|it| packages.lock_file(project, it)) else {
        return Ok(None);
    };
    if !is_locked_by(name, &lock) {
        return Ok(None);
    }
    if ecosystem == Ecosystem::Go {
        // A module of the same repository needs no sum.
        let is_local = |name: &str| packages.all().any(|it| it.name.as_deref() == Some(name));
        wanted.retain(|it| it.dependency.folder.is_none() && !is_local(&it.dependency.name));
    }

    let lock_text = files::read_text(&project.path(&lock.path))?.unwrap_or_default();
    // Whether a lock file that git ignores has changed is not known.
    let may_have_changed =
        turn.changes()?.iter().any(|it| it.name == lock.path) || !listed.contains(&lock.path);
    let owner = package.and_then(|it| it.name.as_deref());
    let mut findings = Vec::new();
    for Wanted { dependency, is_new } in &wanted {
        let is_named = records::names(&lock, &lock_text, dependency);
        let is_stale = if dependency.is_for_others {
            // A version that is only offered matters once something uses it.
            !may_have_changed && !is_new && is_named
        } else {
            !may_have_changed || !is_named
        };
        if is_stale && !records::satisfies(&lock, &lock_text, dependency, owner)? {
            findings.push(finding(name, dependency, *is_new, &lock));
        }
    }
    let place = match paths::folder(&lock.path) {
        "" => String::new(),
        folder => format!(" in `{folder}`"),
    };
    let advice = format!(
        "Run `{}`{place}, and do not edit the lock file by hand. If you cannot run it, tell the \
         user that the lock file is out of date.",
        update_command(&lock)
    );
    Ok(Some(Outcome::judged(Evidence::Read, findings, advice)))
}

fn newly_wanted(
    name: &str,
    ecosystem: Ecosystem,
    old_text: Option<&str>,
    text: &str,
) -> Result<Vec<Wanted>, Broken> {
    let old = match old_text.map(|old| locked_dependencies(name, old)) {
        Some(Ok(old)) => old,
        // What a manifest that did not parse asked for is unknown, so nothing in it counts as new.
        Some(Err(_)) => return Ok(Vec::new()),
        None => Vec::new(),
    };
    let without_blanks = |text: &str| text.replace(' ', "");
    let mut wanted: Vec<Wanted> = Vec::new();
    for dependency in locked_dependencies(name, text)? {
        let package = ecosystem.normalize(&dependency.name);
        let is_namesake = |it: &Dependency| ecosystem.normalize(&it.name) == package;
        let is_same = |it: &Dependency| {
            is_namesake(it)
                && without_blanks(&it.requirement) == without_blanks(&dependency.requirement)
        };
        if !old.iter().any(is_same) && !wanted.iter().any(|it| is_same(&it.dependency)) {
            let is_new = !old.iter().any(is_namesake);
            wanted.push(Wanted { dependency, is_new });
        }
    }
    Ok(wanted)
}

fn locked_dependencies(name: &str, text: &str) -> Result<Vec<Dependency>, Broken> {
    let mut dependencies = Manifest::parse(name, text)?.dependencies;
    match paths::name(name) {
        // Peer dependencies are for whoever installs the package.
        "package.json" => dependencies.retain(|it| !it.is_for_others),
        "pyproject.toml" => {
            // It has just been parsed, so neither step fails.
            if let Ok(mut document) = text.parse::<toml_edit::DocumentMut>()
                && let Some(tools) = document["tool"].as_table_like_mut()
            {
                for tool in UNLOCKED_TOOLS {
                    tools.remove(tool);
                }
                dependencies = Manifest::parse(name, &document.to_string())?.dependencies;
            }
        }
        _ => {}
    }
    Ok(dependencies)
}

/// Python has many manifests, and each manager locks only one.
fn is_locked_by(manifest: &str, lock: &LockFile) -> bool {
    match lock.manager.program {
        "uv" | "poetry" | "pdm" => paths::name(manifest) == "pyproject.toml",
        "pipenv" => paths::name(manifest) == "Pipfile",
        _ => true,
    }
}

/// Some managers refuse to install while the lock file is out of date.
fn update_command(lock: &LockFile) -> &'static str {
    match lock.manager.program {
        "poetry" => "poetry lock",
        "composer" => "composer update --minimal-changes",
        _ => lock.manager.install,
    }
}

fn finding(manifest: &str, dependency: &Dependency, is_new: bool, lock: &LockFile) -> Finding {
    let Dependency { name, .. } = dependency;
    // A requirement may be an address with a token in it.
    let requirement = crate::journal::storable(&dependency.requirement);
    let change = match (is_new, requirement.as_str()) {
        (true, _) => "was added".to_owned(),
        (false, "") => "was changed to any version".to_owned(),
        (false, _) => format!("was changed to `{requirement}`"),
    };
    let message = format!("`{name}` {change}, and `{}` does not have that", lock.path);
    Finding::new(RULE, message).in_file(manifest)
}
