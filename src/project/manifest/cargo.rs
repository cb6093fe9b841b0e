//! `Cargo.toml`.

use anyhow::Result;

use super::{Dependency, Manifest, Workspace};
use crate::project::document::{self, entries, strings, values};

const GROUPS: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];

pub(super) fn manifest(text: &str) -> Result<Manifest> {
    let cargo = document::toml(text)?;
    let mut manifest = Manifest {
        name: cargo["package"]["name"].as_str().map(str::to_owned),
        ..Manifest::default()
    };
    for holder in [&cargo].into_iter().chain(values(&cargo["target"])) {
        let listed = GROUPS.iter().flat_map(|group| entries(&holder[group]));
        manifest.dependencies.extend(listed.map(dependency));
    }
    for offered in entries(&cargo["workspace"]["dependencies"]) {
        manifest.dependencies.push(Dependency {
            is_for_others: true,
            ..dependency(offered)
        });
    }
    if let Some(workspace) = cargo.get("workspace") {
        manifest.workspace = Some(Workspace {
            members: strings(&workspace["members"]).map(str::to_owned).collect(),
            excluded: strings(&workspace["exclude"]).map(str::to_owned).collect(),
            takes_all_below: true,
        });
    }
    Ok(manifest)
}

fn dependency((key, entry): (&str, &serde_json::Value)) -> Dependency {
    // The key may only be a name of this crate's own choosing.
    Dependency::from_entry(entry["package"].as_str().unwrap_or(key), entry)
}
