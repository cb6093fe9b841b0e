//! `format`: the project's own formatter, on the agent's own files. It waits for the stop, because
//! a file that is rewritten in mid-turn makes the agent's next edit miss.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use super::formatters::{Formatter, Formatters};
use crate::base::{digest, files, paths, text};
use crate::check::{Canaries, Canary, CanaryInput, CheckContext, Subject};
use crate::outcome::{Broken, Evidence, Outcome, SkipReason};
use crate::project::{ecosystem, kind};
use crate::turn::Owner;

/// Keeps a command line within what Windows takes.
const FILES_PER_RUN: usize = 100;
const REWROTE: &str = "rewrote";

type Groups<'a> = BTreeMap<(Formatter, PathBuf), Vec<&'a str>>;

pub(crate) fn run(subject: Subject, context: &CheckContext) -> Result<Vec<Outcome>, Broken> {
    let Subject::Turn(changes, _) = subject else {
        return Ok(Vec::new());
    };
    let own = changes
        .iter()
        .filter(|changed| changed.owner == Owner::Own)
        .map(|changed| changed.name.as_str());
    let formatters = Formatters::load(context)?;
    // A link may lead to a file that is not the agent's.
    let groups = groups(
        own.filter(|name| {
            context
                .project
                .path(name)
                .symlink_metadata()
                .is_ok_and(|found| found.is_file())
        }),
        &formatters,
        context,
    );
    if groups.is_empty() {
        return Ok(vec![SkipReason::NotUsed.into()]);
    }
    context.require_trust()?;
    let mut outcomes = Vec::new();
    for ((formatter, start), names) in &groups {
        let before = digests(names, context)?;
        for names in names.chunks(FILES_PER_RUN) {
            let paths: Vec<PathBuf> = names
                .iter()
                .map(|name| context.project.path(name))
                .collect();
            outcomes.push(match formatters.rewrite(*formatter, start, &paths) {
                Ok(true) => Outcome::Pass(Evidence::ExitedZero),
                Ok(false) => SkipReason::Excluded.into(),
                Err(broken) => broken.into(),
            });
        }
        // A formatter that fails on one file has still rewritten the others.
        let after = digests(names, context)?;
        let rewritten: Vec<&str> = names
            .iter()
            .zip(before.iter().zip(&after))
            .filter(|(_, (old, new))| old != new)
            .map(|(name, _)| *name)
            .collect();
        if !rewritten.is_empty() {
            let told = format!(
                "`{}` {REWROTE} {}.",
                formatter.name(),
                text::list(&rewritten, 10)
            );
            context.tell_user(&told);
            context.tell_agent(format!("{told} Read a file again before you edit it."));
            if let Some(turn) = context.turn {
                turn.note_rewritten(&rewritten);
            }
        }
    }
    Ok(outcomes)
}

/// One trial for each formatter, beside a file that it formats.
pub(crate) fn canaries(context: &CheckContext) -> Result<Canaries, Broken> {
    let files = context.project.files()?;
    let usual = |name: &&str| kind::is_code(name) && !kind::is_peripheral(name);
    let mut trials = BTreeMap::new();
    for ((formatter, _), names) in groups(
        files.iter().map(String::as_str).filter(usual),
        &Formatters::load(context)?,
        context,
    ) {
        let (ending, bad, good) = formatter.canary();
        let beside = names
            .iter()
            .find(|name| name.contains("src/"))
            .unwrap_or(&names[0]);
        let file = paths::join(paths::folder(beside), &format!("hookd_canary.{ending}"));
        let probe = |text: &str| CanaryInput::Stop {
            file: file.clone(),
            text: text.into(),
        };
        let label = format!("unformatted code, with {}", formatter.name());
        trials.entry(formatter).or_insert_with(|| {
            Canary::new(label, format!("{REWROTE} {file}"), probe(bad), probe(good))
        });
    }
    if trials.is_empty() {
        return Ok(Canaries::NotApplicable(
            "the project has no code that a known formatter looks after".into(),
        ));
    }
    Ok(Canaries::Run(trials.into_values().collect()))
}

/// The files by their formatter, and the folder that it starts in.
fn groups<'a>(
    names: impl Iterator<Item = &'a str>,
    formatters: &Formatters,
    context: &CheckContext,
) -> Groups<'a> {
    let mut known = HashMap::new();
    let mut groups = Groups::new();
    for name in names.filter(|name| context.hook.covers(name) && !ecosystem::is_lock_file(name)) {
        let formatter = known
            .entry((paths::folder(name), paths::extension(name)))
            .or_insert_with_key(|(folder, ending)| {
                formatters.choose(&context.project.path(folder), ending)
            });
        if let Some(formatter) = formatter {
            groups.entry(formatter.clone()).or_default().push(name);
        }
    }
    groups
}

fn digests(names: &[&str], context: &CheckContext) -> Result<Vec<Option<String>>, Broken> {
    names
        .iter()
        .map(|name| Ok(files::read(&context.project.path(name))?.map(digest::of)))
        .collect()
}
