//! Opt-in hooks about how the work is done: formatted, planned first, tested first.

mod format;
mod plan_first;
mod test_first;

use crate::base::paths;
use crate::check::{Canaries, Check, CheckContext, Subject, runs};
use crate::outcome::{Broken, Outcomes, SkipReason};
use crate::project::kind;

pub(crate) struct Workflow;

impl Check for Workflow {
    fn run(&self, subject: Subject, context: &CheckContext) -> Result<Outcomes, Broken> {
        let outcomes = match context.hook.id.as_str() {
            "format" => format::run(subject, context),
            "plan-first" => plan_first::run(subject, context),
            "test-first" => test_first::run(subject, context),
            other => Err(unknown(other)),
        };
        Ok(Outcomes::or_skipped(outcomes?, SkipReason::NothingToCheck))
    }

    fn canaries(&self, context: &CheckContext) -> Canaries {
        let trials = match context.hook.id.as_str() {
            "format" => format::canaries(context),
            "plan-first" => plan_first::canaries(context),
            "test-first" => test_first::canaries(context),
            other => Err(unknown(other)),
        };
        trials.into()
    }
}

fn unknown(id: &str) -> Broken {
    Broken::bug(format!("there is no workflow hook named `{id}`"))
}

/// Whether a file is the project's code, and one that the hook covers. A tool's settings are not,
/// though they be code.
fn is_code(name: &str, context: &CheckContext) -> bool {
    let is_setting =
        name.split('/').any(|part| part.starts_with('.')) || paths::name(name).contains(".config.");
    kind::is_code(name) && !is_setting && context.hook.covers(name)
}

/// A name for a canary that counts as source: beside one of the project's own files, or else at the
/// top.
pub(super) fn source_canary(context: &CheckContext) -> Result<Option<String>, Broken> {
    let files = context.project.files()?;
    let beside = |file: &String| {
        paths::join(
            paths::folder(file),
            &format!("hookd_canary.{}", paths::extension(file)),
        )
    };
    let mut names = files
        .iter()
        .filter(|file| is_code(file, context))
        .map(beside)
        .chain(["hookd_canary.py".to_owned()]);
    Ok(names.find(|name| {
        is_code(name, context) && !kind::is_for_tests(name) && runs::is_tested_code(name)
    }))
}
