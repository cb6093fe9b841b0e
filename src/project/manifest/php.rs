//! `composer.json`.

use anyhow::Result;

use super::{Dependency, Manifest};
use crate::project::document::{self, entries};

pub(super) fn composer(text: &str) -> Result<Manifest> {
    let package = document::json(text)?;
    let required = entries(&package["require"]).chain(entries(&package["require-dev"]));
    Ok(Manifest {
        name: package["name"].as_str().map(str::to_owned),
        dependencies: required
            .map(|(name, entry)| Dependency::from_entry(name, entry))
            .collect(),
        workspace: None,
    })
}
