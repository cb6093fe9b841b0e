//! The `bypass` guard: the everyday ways to get a commit or a push past git's hooks.

mod hook_files;
mod words;

use std::path::PathBuf;

pub(crate) use self::hook_files::check_edit;
pub(crate) use self::words::skips_hooks;
use super::environment::{self, GuardEnv, Zone};
use super::report::GuardReport;
use super::rules;
use crate::base::paths;
use crate::outcome::Broken;
use crate::project::Project;
use crate::project::programs::GitCall;
use crate::shell::{Call, Script};

pub(crate) fn check_command(
    env: &GuardEnv,
    script: &Script,
    report: &mut GuardReport,
) -> Result<(), Broken> {
    for (index, call) in script.calls.iter().enumerate() {
        env.in_time()?;
        if let Some(bypass) = skips_hooks(call)
            && !is_in_scratch_repository(env, call)
            && !unsets_idle_hooks_path(env, call)?
        {
            report.block(bypass.rule, call, &bypass.harm);
        }
        if !call.remote {
            hook_files::check_call(env, script, index, report)?;
        }
    }
    // Some hosts keep one shell for the session, so a variable that is left exported reaches later
    // commits.
    if let Some(last) = script.calls.last()
        && last.program == "export"
    {
        let assignments = last.args.iter().filter_map(|arg| arg.text.split_once('='));
        if let Some(name) = words::first_switch(assignments) {
            let harm = format!("would have later commits skip git hooks by way of {name}");
            report.block(rules::SKIP_VARIABLE, last, &harm);
        }
    }
    Ok(())
}

/// Where a call to git runs, if that is known and on this machine.
fn git_folder(call: &Call) -> Option<PathBuf> {
    let (_, verb, _) = call.git().filter(|_| !call.remote)?;
    environment::locate(&GitCall::parse(call, &[verb])?.folder())
}

/// A repository that was made in a temp folder to try something has none of the user's hooks.
fn is_in_scratch_repository(env: &GuardEnv, call: &Call) -> bool {
    let Some(folder) = git_folder(call) else {
        return false;
    };
    let is_elsewhere = env.project.relative(&folder).is_none();
    if !is_elsewhere || env.zone(&folder) != Zone::Temporary || call.has("--global --system") {
        return false;
    }
    // A work tree shares the project's hooks, and a clone has somewhere to push to.
    Project::around(&folder).is_some_and(|other| {
        other.identity() != env.project.identity()
            && !other.identity().join("refs/remotes").exists()
    })
}

/// Unsetting `core.hooksPath` skips nothing if it is not set, names git's own folder, or names one
/// with no hooks.
fn unsets_idle_hooks_path(env: &GuardEnv, call: &Call) -> Result<bool, Broken> {
    let Some(folder) = git_folder(call).filter(|_| words::unsets_hooks_path(call)) else {
        return Ok(false);
    };
    let Some(repository) = Project::around(&folder) else {
        return Ok(false);
    };
    let Some(shared) = repository.common_dir() else {
        return Ok(false);
    };
    let in_use = hook_files::folder_in_use(env, &repository)?;
    Ok(in_use == paths::real(&shared.join("hooks")) || !hook_files::has_hooks(&in_use))
}
