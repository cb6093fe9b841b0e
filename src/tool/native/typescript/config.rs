//! Reads as much of a `tsconfig.json` as decides how it has to be checked.

use std::path::Path;

use serde::Deserialize;

use crate::base::{files, paths};
use crate::outcome::{Broken, BrokenKind};
use crate::project::index::Index;
use crate::project::kind;

pub(super) const USUAL_NAME: &str = "tsconfig.json";

/// One config file.
pub(crate) struct Config {
    /// Relative to the project's root.
    pub name: String,
    /// The configs that it refers to, by name.
    pub references: Vec<String>,
    /// It lists no files of its own: `tsc -p` on it checks nothing, and says nothing.
    pub is_solution: bool,
    /// It lists neither files nor references, as when it only holds options for others to extend.
    pub lists_nothing: bool,
    /// It takes in only the files that it names, and what they import.
    pub names_its_files: bool,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Raw {
    files: Option<Vec<String>>,
    include: Option<Vec<String>>,
    references: Option<Vec<Reference>>,
}

#[derive(Deserialize)]
struct Reference {
    path: String,
}

/// The folders that have a config, each before those inside it.
pub(super) fn folders(index: &Index) -> Result<Vec<String>, Broken> {
    let mut folders = Vec::new();
    for file in index.files()? {
        if paths::name(file) == USUAL_NAME && !kind::is_installed(file) && index.has_file(file) {
            folders.push(paths::folder(file).to_owned());
        }
    }
    folders.sort();
    Ok(folders)
}

/// Those of the [`folders`] that lie inside this one.
pub(super) fn folders_below(index: &Index, folder: &str) -> Result<Vec<String>, Broken> {
    let mut below = folders(index)?;
    below.retain(|other| other != folder && paths::is_within(other, folder));
    Ok(below)
}

/// Whether one of them has sources that import another's built declarations.
pub(super) fn needs_build(configs: &[Config]) -> bool {
    configs
        .iter()
        .any(|it| !it.is_solution && !it.references.is_empty())
}

/// The config `name`, then every one that it reaches through references.
pub(crate) fn graph(root: &Path, name: &str) -> Result<Vec<Config>, Broken> {
    let mut configs: Vec<Config> = Vec::new();
    let mut waiting = vec![name.to_owned()];
    while let Some(name) = waiting.pop() {
        if configs.iter().all(|known| known.name != name) {
            let config = read(root, name)?;
            waiting.extend(config.references.iter().rev().cloned());
            configs.push(config);
        }
    }
    Ok(configs)
}

/// A file that is missing, as a generated one may be, counts as one that lists nothing. The tool
/// reports it.
fn read(root: &Path, name: String) -> Result<Config, Broken> {
    let text = files::read_text(&root.join(&name))?.unwrap_or_default();
    let raw: Option<Raw> =
        jsonc_parser::parse_to_serde_value(&text, &jsonc_parser::ParseOptions::default()).map_err(
            |error| {
                Broken::new(
                    BrokenKind::Config,
                    format!("`{name}` cannot be read: {error}"),
                    "Mend that file.",
                )
            },
        )?;
    let raw = raw.unwrap_or_default();
    let resolve = |reference: &Reference| {
        let path = paths::slashed(&paths::normalize(
            &Path::new(paths::folder(&name)).join(reference.path.replace('\\', "/")),
        ));
        if paths::extension(&path) == "json" {
            path
        } else {
            paths::join(&path, USUAL_NAME)
        }
    };
    let references: Vec<String> = raw.references.iter().flatten().map(resolve).collect();
    let has_lists = raw.files.is_some() || raw.include.is_some();
    let is_empty = raw.files.iter().chain(&raw.include).all(Vec::is_empty);
    Ok(Config {
        is_solution: has_lists && is_empty && !references.is_empty(),
        lists_nothing: !has_lists && references.is_empty(),
        names_its_files: raw.files.is_some()
            && raw
                .include
                .iter()
                .flatten()
                .all(|pattern| pattern.ends_with(".d.ts")),
        name,
        references,
    })
}
