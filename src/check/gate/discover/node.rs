//! Steps from the scripts of `package.json`.

use serde::Deserialize;

use super::script::{self, Scripts};
use super::{Kind, Search};
use crate::base::paths;
use crate::outcome::{Broken, BrokenKind};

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

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Manifest {
    /// Not all are text: people keep comments here, as lists.
    #[serde(default)]
    scripts: serde_json::Map<String, serde_json::Value>,
    package_manager: Option<String>,
    workspaces: Option<serde_json::Value>,
}

/// A workspace's own script stands for its members'. Where it has none of a kind, theirs run.
pub(crate) fn find(search: &mut Search) -> Result<(), Broken> {
    let mut covered: Vec<(String, Kind)> = Vec::new();
    let mut managers: Vec<(String, &str)> = Vec::new();
    for folder in search.folders(&["package.json"]) {
        let manifest: Manifest = serde_json::from_str(&search.read(&folder, "package.json")?)
            .map_err(|error| {
                let path = paths::join(&folder, "package.json");
                Broken::new(
                    BrokenKind::Config,
                    format!("`{path}` cannot be read: {error}"),
                    "Repair it, or name the steps under `[gate]`.",
                )
            })?;
        managers
            .extend(manager(search, &folder, &manifest).map(|manager| (folder.clone(), manager)));
        let nearest = managers
            .iter()
            .rfind(|(above, _)| paths::is_within(&folder, above));
        let manager = nearest.map_or("npm", |(_, manager)| manager);
        let is_workspace =
            manifest.workspaces.is_some() || search.has(&folder, "pnpm-workspace.yaml");
        let scripts: Scripts = manifest
            .scripts
            .into_iter()
            .filter_map(|(name, text)| Some((name, text.as_str()?.to_owned())))
            .collect();

        for (kind, names) in NAMES {
            if covered
                .iter()
                .any(|(above, done)| *done == kind && paths::is_within(&folder, above))
            {
                continue;
            }
            let mut present = names.iter().filter(|name| {
                scripts
                    .get(**name)
                    .is_some_and(|text| !is_placeholder(text))
            });
            if let Some(name) = present
                .clone()
                .find(|name| script::objection(&scripts, name).is_none())
            {
                search.add(kind, &folder, &[manager, "run", name]);
                covered.extend(is_workspace.then(|| (folder.clone(), kind)));
            } else if let Some((name, reason)) =
                present.find_map(|name| Some((name, script::objection(&scripts, name)?)))
            {
                let path = paths::join(&folder, "package.json");
                search.plan.left_out.push((
                    kind,
                    format!("the script `{name}` of `{path}` is left out: {reason}"),
                ));
            }
        }
    }
    Ok(())
}

fn manager(search: &Search, folder: &str, manifest: &Manifest) -> Option<&'static str> {
    let signs = [
        ("pnpm", ["pnpm-lock.yaml", "pnpm-workspace.yaml"]),
        ("yarn", ["yarn.lock", ".yarnrc.yml"]),
        ("bun", ["bun.lock", "bun.lockb"]),
        ("npm", ["package-lock.json", "npm-shrinkwrap.json"]),
    ];
    let named = manifest
        .package_manager
        .as_deref()
        .and_then(|named| named.split('@').next());
    let by_name = signs.iter().find(|(name, _)| Some(*name) == named);
    let by_file = || {
        signs
            .iter()
            .find(|(_, files)| files.iter().any(|file| search.has(folder, file)))
    };
    by_name.or_else(by_file).map(|(name, _)| *name)
}

/// What `npm init` writes, and other scripts that only say something. They would be green without
/// checking anything.
fn is_placeholder(script: &str) -> bool {
    script.split(['&', ';']).all(|command| {
        matches!(
            command.split_whitespace().next(),
            None | Some("echo" | "exit" | "true")
        )
    })
}
