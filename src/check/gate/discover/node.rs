//! Steps from the scripts of `package.json`.

use super::scripts::{KINDS, first_safe, usual_names};
use super::{Search, StepKind};
use crate::base::paths;
use crate::outcome::Broken;
use crate::project::ecosystem::{Ecosystem, PackageManager};
use crate::project::packages::Packages;
use crate::project::scripts::ScriptFile;

/// A workspace's own script stands for its members'. Where it has none of a kind, theirs run.
pub(crate) fn find(search: &mut Search) -> Result<(), Broken> {
    let project = search.project;
    let packages = Packages::load(project, search.files, Ecosystem::Node);
    let mut covered: Vec<(String, StepKind)> = Vec::new();
    for folder in search.folders(&["package.json"]) {
        let path = paths::join(&folder, "package.json");
        let scripts = ScriptFile::read(project, &path).map_err(|broken| Broken {
            remedy: "Repair it, or name the steps under `[gate]`.".into(),
            ..broken
        })?;
        let scripts = scripts.unwrap_or_default();
        let manager = PackageManager::nearest(project, &project.path(&folder), Ecosystem::Node)
            .map_or(PackageManager::npm(), |(manager, _)| manager);
        let package = packages.holding(&folder);
        let is_workspace = package.is_some_and(|package| package.workspace.is_some());

        for kind in KINDS {
            let mut above = covered.iter().filter(|(_, done)| *done == kind);
            if above.any(|(above, _)| paths::is_within(&folder, above)) {
                continue;
            }
            let mut names = usual_names(kind).to_vec();
            // Svelte and Astro check types under this name.
            if kind == StepKind::Types {
                names.push("check");
            }
            names.retain(|name| scripts.get(name).is_some());
            let starter = [manager.program, "run"];
            if let Some(script) = first_safe(search, kind, &folder, &starter, &names)?
                && !script.contents.is_placeholder()
            {
                search.plan.steps.push(script.step);
                if is_workspace {
                    covered.push((folder.clone(), kind));
                }
            }
        }
    }
    Ok(())
}
