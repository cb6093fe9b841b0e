//! Steps from the scripts of `package.json`.

use super::{Kind, Search};
use crate::base::paths;
use crate::event::Dialect;
use crate::outcome::Broken;
use crate::project::ecosystem::{Ecosystem, PackageManager};
use crate::project::packages::Packages;
use crate::project::programs::{self, Hazard};
use crate::project::scripts::{Expander, ScriptFile};
use crate::shell::Nowhere;

/// The usual names for each kind of step, the best first.
const NAMES: [(Kind, &[&str]); 4] = [
    (
        Kind::Lint,
        &[
            "lint:check",
            "lint:ci",
            "check:lint",
            "lint",
            "test:lint",
            "eslint",
        ],
    ),
    (
        Kind::Types,
        &[
            "typecheck",
            "type-check",
            "check-types",
            "check:types",
            "types:check",
            "test:types",
            "lint:types",
            "tsc",
            "check",
        ],
    ),
    (
        Kind::Test,
        &["test", "test:run", "test:ci", "test:unit", "unit"],
    ),
    (Kind::Build, &["build"]),
];

/// A workspace's own script stands for its members'. Where it has none of a kind, theirs run.
pub(crate) fn find(search: &mut Search) -> Result<(), Broken> {
    let project = search.project;
    let packages = Packages::load(project, search.files, Ecosystem::Node);
    let mut expander = Expander::new(project);
    let mut covered: Vec<(String, Kind)> = Vec::new();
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

        for (kind, names) in NAMES {
            if covered
                .iter()
                .any(|(above, done)| *done == kind && paths::is_within(&folder, above))
            {
                continue;
            }
            let mut objection = None;
            for script in names.iter().filter_map(|name| scripts.get(name)) {
                let name = script.name.as_str();
                if is_placeholder(&script.text) {
                    continue;
                }
                if let Some(hazard) = hazard(&mut expander, &folder, name)? {
                    objection.get_or_insert_with(|| {
                        format!("the script `{name}` of `{path}` is left out: {hazard}")
                    });
                    continue;
                }
                search.add(kind, &folder, &[manager.program, "run", name]);
                covered.extend(is_workspace.then(|| (folder.clone(), kind)));
                objection = None;
                break;
            }
            search
                .plan
                .left_out
                .extend(objection.map(|why| (kind, why)));
        }
    }
    Ok(())
}

/// Why a script must not be run unasked, if it or any script that it starts has a reason.
fn hazard(expander: &mut Expander, folder: &str, name: &str) -> Result<Option<Hazard>, Broken> {
    let mut calls = programs::parse(&format!("npm run {name}"), Dialect::Posix).calls;
    for call in &mut calls {
        call.directory = folder.into();
    }
    let expansion = expander.expand(&calls)?;
    let mut all = expansion.calls.iter().chain(&expansion.followed);
    Ok(all.find_map(Hazard::from_call))
}

/// What `npm init` writes, and other scripts that only say something. They would be green without
/// checking anything.
fn is_placeholder(script: &str) -> bool {
    let calls = programs::parse_script(script, &Nowhere).calls;
    let mut programs = calls.iter().map(|call| call.program.as_str());
    programs.all(|program| matches!(program, "echo" | "exit" | "true"))
}
