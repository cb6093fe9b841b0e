//! `package.json`, and pnpm's list of a workspace's members.

use anyhow::Result;

use super::{Dependency, Manifest, Workspace};
use crate::project::document::{self, entries, strings, values};

const GROUPS: [&str; 4] = [
    "dependencies",
    "devDependencies",
    "optionalDependencies",
    "peerDependencies",
];
/// What a requirement starts with when it is a folder.
const PATH_PROTOCOLS: [&str; 3] = ["file:", "link:", "portal:"];

pub(super) fn package(text: &str) -> Result<Manifest> {
    let package = document::json(text)?;
    let mut manifest = Manifest {
        name: package["name"].as_str().map(str::to_owned),
        ..Manifest::default()
    };
    for group in GROUPS {
        for (name, requirement) in entries(&package[group]) {
            let requirement = requirement.as_str().unwrap_or("");
            let mut protocols = PATH_PROTOCOLS.iter();
            let folder = protocols.find_map(|protocol| requirement.strip_prefix(protocol));
            manifest.dependencies.push(Dependency {
                folder: folder.map(str::to_owned),
                is_for_others: group == "peerDependencies",
                ..Dependency::new(name, requirement)
            });
        }
    }
    if let Some(workspaces) = package.get("workspaces") {
        // Yarn and Bun may have the list inside a table.
        let members = workspaces.get("packages").unwrap_or(workspaces);
        manifest.workspace = Some(Workspace::from_patterns(strings(members)));
    }
    Ok(manifest)
}

/// Its catalogs hold the versions that the members' `catalog:` stands for.
pub(super) fn pnpm_workspace(text: &str) -> Result<Manifest> {
    let settings = document::yaml(text)?;
    let catalogs = values(&settings["catalogs"]).chain([&settings["catalog"]]);
    let mut dependencies = Vec::new();
    for (name, version) in catalogs.flat_map(entries) {
        // YAML reads a bare `5` as a number.
        let version = version
            .as_str()
            .map_or_else(|| version.to_string(), str::to_owned);
        dependencies.push(Dependency {
            is_for_others: true,
            ..Dependency::new(name, &version)
        });
    }
    Ok(Manifest {
        name: None,
        dependencies,
        workspace: Some(Workspace::from_patterns(strings(&settings["packages"]))),
    })
}
