//! JSON, TOML and YAML that no longer parse, and conflict markers. It needs no tool, so hookd works
//! with nothing installed. Code that no linter covers also goes to its language's own parser.

mod compare;
mod conflicts;
mod fault;
mod format;
mod json;
mod strings;
mod template;
#[cfg(test)]
mod tests;
mod toml;
mod yaml;

use self::compare::Revision;
pub(crate) use self::conflicts::has_conflict_markers;
use self::fault::OverLimit;
use self::format::{EXTENSIONS, Format};
use super::{Canaries, CanaryInput, Check, CheckContext, Occasion, Subject, analyze, canary};
use crate::base::{files, text};
use crate::outcome::{Broken, BrokenKind, Outcome, Outcomes, SkipReason};

/// How much of a file shows whether it is binary. git looks at as much.
const START_LENGTH: u64 = 8000;

pub(crate) struct Syntax;

impl Check for Syntax {
    fn run(&self, subject: Subject, context: &CheckContext) -> Result<Outcomes, Broken> {
        let Subject::Files(names, occasion) = subject else {
            return Ok(SkipReason::NothingToCheck.into());
        };
        let mut outcomes = Vec::new();
        for (done, name) in names.iter().enumerate() {
            if context.time_left().is_zero() {
                outcomes.push(out_of_time(names.len() - done, occasion));
                break;
            }
            outcomes.push(check(name, occasion, context).unwrap_or_else(Outcome::from));
        }
        outcomes.extend(analyze::parsers::check(context, names, occasion));
        Ok(Outcomes::or_skipped(outcomes, SkipReason::NothingToCheck))
    }

    fn canaries(&self, context: &CheckContext) -> Canaries {
        canary::from_canaries(context, |file, text| CanaryInput::Written { file, text })
    }

    fn coverage(&self, _: &CheckContext, _: &[String]) -> Vec<String> {
        EXTENSIONS.map(|(extension, _)| extension.to_owned()).into()
    }
}

fn out_of_time(files_left: usize, occasion: Occasion) -> Outcome {
    if occasion == Occasion::Command {
        return SkipReason::Deferred.into();
    }
    let cause = format!("time ran out with {} left", text::count(files_left, "file"));
    let remedy = "Raise its `timeout` in the config.";
    Broken::new(BrokenKind::TimedOut, cause, remedy).into()
}

fn check(name: &str, occasion: Occasion, context: &CheckContext) -> Result<Outcome, Broken> {
    let path = context.project.path(name);
    let format = Format::from_path(name);
    if format.is_none()
        && files::read_start(&path, START_LENGTH)?.is_some_and(|it| text::is_binary(&it))
    {
        return Ok(SkipReason::NotText.into());
    }
    let limit = format.map_or(files::READ_LIMIT, Format::largest);
    let bytes = match files::read_within(&path, limit) {
        Ok(Some(bytes)) => bytes,
        Ok(None) => return Ok(SkipReason::NothingToCheck.into()),
        Err(error) if error.kind() == std::io::ErrorKind::FileTooLarge => {
            return Err(OverLimit::size(limit).about(name));
        }
        Err(error) => return Err(error.into()),
    };
    let revision = Revision {
        path: name,
        bytes: &bytes,
        is_merging: context.project.is_merging(),
    };
    // With its old text lost, whatever is wrong with it counts.
    let old_bytes = || Some(context.origin(name).ok()??.bytes.to_vec());
    match compare::outcome(&revision, old_bytes) {
        // `hookd check` would count the file as checked.
        Ok(Outcome::Pass(_)) if occasion == Occasion::Typed && format.is_none() => {
            Ok(SkipReason::OtherLanguage.into())
        }
        Ok(outcome) => Ok(outcome),
        Err(limit) => Err(limit.about(name)),
    }
}
