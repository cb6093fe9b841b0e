//! Showing a tool other content than the work tree has, with nothing written there: on stdin, or in
//! a copy that holds what the tool needs.

use std::collections::BTreeSet;

use super::engine::Engine;
use crate::base::{glob, paths};
use crate::outcome::Broken;
use crate::tool::definition::Scope;
use crate::tool::{Analysis, FileText, Place, Setup};
use crate::tree::{Checkout, CheckoutPlan, Replacements, Selection};

/// Besides its configs, what a linter reads from the folders above a file.
const SURROUNDINGS: [&str; 6] = [
    "package.json",
    "tsconfig.json",
    "pyproject.toml",
    ".gitignore",
    ".ignore",
    ".editorconfig",
];

// The names of a hook's copies.
pub(super) const BEFORE: &str = "before";
pub(super) const NOW: &str = "now";
const ALONE: &str = "alone";

/// A copy of the project as the tool needs it, but for the `replaced` files.
pub(super) fn of_project<'a>(
    engine: &Engine<'a>,
    setups: &[&Setup],
    role: &'static str,
    replaced: &Replacements,
) -> Result<Place<'a>, Broken> {
    let tool = &engine.tool;
    let mut steering = BTreeSet::new();
    for setup in setups {
        let folders = replaced.keys().map(|name| paths::folder(name));
        let folders: BTreeSet<&str> = folders.chain([setup.target.folder.as_str()]).collect();
        for folder in folders {
            steering.extend(setup.inputs(folder));
            for above in paths::upward(folder) {
                steering.extend(SURROUNDINGS.map(|name| paths::join(above, name)));
            }
        }
    }
    let definition = tool.definition;
    let reads_files_alone =
        definition.scope == Scope::File && definition.needs.is_none() && !tool.is_bare_command();
    if reads_files_alone {
        let names: Vec<String> = steering.into_iter().collect();
        return update(engine, role, Selection::Only(&names), replaced);
    }
    let selection = Selection::Matching {
        known: tool.index.files()?,
        takes_known: &|name| is_needed(engine, name) || steering.contains(name),
        takes_ignored: &|name| {
            (!tool.files.is_empty() && tool.covers(name))
                || tool.is_setting(name)
                || steering.contains(name)
        },
    };
    update(engine, role, selection, replaced)
}

/// Whether a whole copy holds this file of the project's.
pub(super) fn is_needed(engine: &Engine, name: &str) -> bool {
    let tool = &engine.tool;
    let needs = tool.definition.needs.as_ref();
    needs.is_none_or(|patterns| glob::any(patterns, name))
        || glob::any(tool.files, name)
        || tool.is_setting(name)
}

/// A folder with these files and none of the project's.
pub(super) fn of_only<'a>(engine: &Engine<'a>, files: &[FileText]) -> Result<Place<'a>, Broken> {
    update(engine, ALONE, Selection::Only(&[]), &replacements(files))
}

pub(super) fn replacements(texts: &[FileText]) -> Replacements {
    let pairs = texts
        .iter()
        .map(|it| (it.name.clone(), Some(it.bytes.clone())));
    pairs.collect()
}

/// Checks each text in a copy, under its file's name.
pub(super) fn run(engine: &Engine, setup: &Setup, texts: &[FileText]) -> Result<Analysis, Broken> {
    let place = of_project(engine, &[setup], BEFORE, &replacements(texts))?;
    let names: Vec<String> = texts.iter().map(|text| text.name.clone()).collect();
    engine.analyzer.run(setup, &place, &names)
}

/// Checks each text under its file's name, in the quicker way.
pub(super) fn run_on_texts(
    engine: &Engine,
    setup: &Setup,
    texts: &[FileText],
) -> Result<Analysis, Broken> {
    if texts.len() <= engine.analyzer.most_texts(&engine.tool) {
        return engine.analyzer.run_on_texts(setup, texts);
    }
    run(engine, setup, texts)
}

fn update<'a>(
    engine: &Engine<'a>,
    role: &'static str,
    selection: Selection,
    replaced: &Replacements,
) -> Result<Place<'a>, Broken> {
    let project = engine.context.project;
    let plan = CheckoutPlan {
        key: &format!("{}-{role}", engine.tool.id),
        selection,
        replaced,
        deadline: engine.context.deadline(),
    };
    Ok(Place::copy(
        project,
        Checkout::update(project, &plan)?,
        role,
    ))
}
