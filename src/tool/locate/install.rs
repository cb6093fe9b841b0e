//! What to tell a person whose project uses a tool that is not installed: the command for their
//! package manager.

use super::pre_commit;
use crate::outcome::{Broken, BrokenKind};
use crate::project::ecosystem::{Ecosystem, PackageManager};
use crate::tool::usage::Tool;

pub(super) fn missing(tool: &Tool, folder: &str) -> Broken {
    let program = tool.program();
    let cause = format!("this project uses `{program}`, but it is not installed");
    Broken::new(BrokenKind::Missing, cause, remedy(tool, folder))
}

fn remedy(tool: &Tool, folder: &str) -> String {
    let packages = tool.packages();
    for (ecosystem, _) in &packages {
        if tool.is_dependency(folder, *ecosystem)
            && let Some((manager, place)) = manager(tool, folder, *ecosystem)
        {
            return run_in(manager.install, &place);
        }
    }
    if !pre_commit::sources(tool, folder).is_empty() {
        return run_in("pre-commit install-hooks", "");
    }
    if let Some(sentence) = &tool.spec().install {
        return sentence.clone();
    }
    for (ecosystem, package) in &packages {
        if let Some((manager, place)) = manager(tool, folder, *ecosystem) {
            return run_in(&format!("{} {package}", manager.add), &place);
        }
    }
    let program = tool.program();
    match &tool.spec().pypi {
        Some(package) => format!(
            "Run `pip install {package}` in the project's `.venv`, or put `{program}` on PATH."
        ),
        None => format!("Install `{program}`, then run `hookd init` with it on PATH."),
    }
}

/// The project's manager of an ecosystem, and the folder in which to run it.
fn manager(
    tool: &Tool,
    folder: &str,
    ecosystem: Ecosystem,
) -> Option<(&'static PackageManager, String)> {
    let project = &tool.index.project;
    if let Some((manager, place)) =
        PackageManager::nearest(project, &project.path(folder), ecosystem)
    {
        return Some((manager, project.name(place)));
    }
    let manager = match ecosystem {
        // Python has no usual one, and the message for pip says more.
        Ecosystem::Python => return None,
        Ecosystem::Node if tool.spec().pypi.is_some() && !tool.is_dependency(folder, ecosystem) => {
            return None;
        }
        Ecosystem::Node => PackageManager::npm(),
        _ => ecosystem.managers().next()?,
    };
    let place = tool.index.package_above(folder, ecosystem).unwrap_or("");
    Some((manager, place.to_owned()))
}

fn run_in(command: &str, folder: &str) -> String {
    if folder.is_empty() {
        return format!("Run `{command}`.");
    }
    format!("Run `{command}` in `{folder}`.")
}
