//! The `secrets` guard: credentials stay out of the agent's context, and out of what git tracks.

mod command;
mod exposure;
mod files;
mod filters;
mod output;
mod pattern;
mod search;
mod sed;
mod staging;
#[cfg(test)]
mod tests;
mod variables;
mod writing;

pub(crate) use self::command::check_command;
pub(crate) use self::output::report_output;
use self::search::Reach;
pub(crate) use self::writing::check_edit;
use super::environment::GuardEnv;
use super::report::GuardReport;
use crate::event::Read;
use crate::outcome::Broken;

/// For a host's own tools that read and search.
pub(crate) fn check_read(
    env: &GuardEnv,
    read: &Read,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    let exposures = match &read.search {
        None => Vec::from_iter(files::exposure(env, &read.path)?),
        Some(search) if !search.shows_lines => Vec::new(),
        Some(search) => {
            let filter = || pattern::LineSearch::of_host_tool(&search.pattern);
            if read.path.is_dir() {
                let reach = Reach::of_host_tool(search.glob.as_deref());
                search::below(env, &read.path, &reach, filter)?
            } else {
                let whole = files::exposure(env, &read.path)?;
                Vec::from_iter(whole.and_then(|whole| filter().apply(whole)))
            }
        }
    };
    for exposure in exposures {
        let harm = format!("This would show {}", exposure.what());
        report.add(exposure.rule.finding(&harm));
    }
    Ok(())
}
