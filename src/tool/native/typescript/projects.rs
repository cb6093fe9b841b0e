//! Which of a repository's TypeScript projects a change may have broken.

use std::collections::HashSet;

use serde_json::Value;

use super::config::{self, Config, USUAL_NAME};
use super::program::{Interface, Program};
use super::surface;
use crate::base::paths;
use crate::outcome::Broken;
use crate::project::index::Index;
use crate::project::kind;
use crate::tool::dependants::{self, Changes};
use crate::tool::target::{self, Target};
use crate::tool::usage::Tool;

/// With one of these, a config may lead an import to another package's sources.
const REDIRECTING_OPTIONS: [&str; 2] = ["\"references\"", "\"customConditions\""];
/// The keys of a `package.json` that say what an import of the package leads to.
const ENTRY_KEYS: [&str; 5] = ["exports", "types", "typings", "main", "module"];

pub(super) fn affected(tool: &Tool, changes: Changes) -> Result<Vec<Target>, Broken> {
    let index = tool.index;
    let folders = config::folders(index)?;
    let holders = target::group(tool, target::nearest_config, changes.names);
    let mut affected = Vec::new();
    let mut others = Vec::new();
    for folder in tops(index, &folders) {
        // A config that cannot be read is reported by its run.
        let configs = graph(index, folder).unwrap_or_default();
        let is_reached = |it: &&Target| {
            it.folder == *folder
                || configs
                    .iter()
                    .any(|to| paths::folder(&to.name) == it.folder)
        };
        let mut target = target::for_config(tool, &paths::join(folder, USUAL_NAME));
        for holder in holders.iter().filter(is_reached) {
            target.files.extend_from_slice(&holder.files);
        }
        let is_only_for_others = configs.first().is_some_and(|it| it.lists_nothing)
            && !config::folders_below(index, folder)?.is_empty()
            && !target.files.iter().any(|name| tool.covers(name));
        if is_only_for_others {
            continue;
        }
        if target.files.is_empty() {
            others.push(target);
        } else {
            affected.push(target);
        }
    }
    for target in dependants_among(tool, changes, &affected, others)? {
        affected.push(target);
    }
    let mut runs = Vec::new();
    for target in affected {
        runs.extend(split_solution(tool, target)?);
    }
    Ok(runs)
}

fn graph(index: &Index, folder: &str) -> Result<Vec<Config>, Broken> {
    config::graph(&index.project.root, &paths::join(folder, USUAL_NAME))
}

/// A config that another refers to is checked through that one.
fn tops<'a>(index: &Index, folders: &'a [String]) -> Vec<&'a String> {
    let graphs = folders.iter().filter_map(|it| graph(index, it).ok());
    let referenced = graphs.flat_map(|configs| configs.into_iter().skip(1));
    let referenced: HashSet<String> = referenced.map(|config| config.name).collect();
    let is_top = |folder: &&String| !referenced.contains(&paths::join(folder, USUAL_NAME));
    let tops: Vec<&String> = folders.iter().filter(is_top).collect();
    // Configs that refer to each other in a circle have no top.
    if tops.is_empty() {
        folders.iter().collect()
    } else {
        tops
    }
}

/// Those of `others` that may see a change. A package that is imported through its build output looks
/// the same to its dependants until it is built again, and nobody imports its tests.
fn dependants_among(
    tool: &Tool,
    changes: Changes,
    holders: &[Target],
    others: Vec<Target>,
) -> Result<Vec<Target>, Broken> {
    let index = tool.index;
    if others.is_empty() {
        return Ok(others);
    }
    let mut names = Vec::new();
    for name in changes
        .names
        .iter()
        .filter(|name| !kind::is_named_as_test(name))
    {
        // Where no run holds a file, only those that import it can show its errors.
        let is_held = holders.iter().any(|holder| holder.files.contains(name));
        if !is_held || !surface::is_unseen_outside(&index.project, changes, name)? {
            names.push(name.clone());
        }
    }
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let ecosystem = tool.packages().first().map(|(ecosystem, _)| *ecosystem);
    let shared = Changes {
        names: &names,
        ..changes
    };
    let mut selected = dependants::select(tool, ecosystem, shared, holders, others)?;
    let mut built_packages = Vec::new();
    for name in &names {
        match built_package(index, name)? {
            Some(package) if tool.covers(name) => built_packages.push(package),
            _ => return Ok(selected),
        }
    }
    let files = index.files()?;
    selected.retain(|target| {
        let configs = files.iter().filter(|name| {
            paths::name(name).starts_with("tsconfig")
                && paths::is_within(&target.folder, paths::folder(name))
        });
        configs
            .filter_map(|name| index.document(name))
            .any(|config| {
                let text = &config.text;
                REDIRECTING_OPTIONS
                    .iter()
                    .any(|option| text.contains(option))
                    || built_packages.iter().any(|it| it.may_be_named_in(text))
            })
    });
    Ok(selected)
}

/// A package whose entry points are all build output.
struct BuiltPackage {
    name: String,
    folder: String,
}

impl BuiltPackage {
    /// Whether a config's `paths` may lead to it, by its name, its scope or its folder.
    fn may_be_named_in(&self, config: &str) -> bool {
        let scope = self.name.split('/').next().unwrap_or_default();
        let marks = [
            format!("\"{scope}"),
            format!("/{}/", paths::name(&self.folder)),
        ];
        config.contains("\"paths\"") && marks.iter().any(|mark| config.contains(mark))
    }
}

/// The package that holds a file, if it is a built one.
fn built_package(index: &Index, name: &str) -> Result<Option<BuiltPackage>, Broken> {
    let mut above = paths::upward(paths::folder(name));
    let Some(file) = above.find_map(|it| index.document(&paths::join(it, "package.json"))) else {
        return Ok(None);
    };
    // One that cannot be read shows no entry point.
    let manifest: Value = serde_json::from_str(&file.text).unwrap_or_default();
    let folder = paths::folder(&file.name);
    let mut entries = Vec::new();
    for key in ENTRY_KEYS {
        collect_texts(&manifest[key], &mut entries);
    }
    entries.retain(|entry| !entry.ends_with(".json"));
    for entry in &entries {
        let top = entry
            .trim_start_matches("./")
            .split('/')
            .next()
            .unwrap_or_default();
        let top = paths::join(folder, top);
        if top.contains('*') || index.files()?.iter().any(|it| paths::is_within(it, &top)) {
            return Ok(None);
        }
    }
    let name = manifest["name"].as_str().filter(|_| !entries.is_empty());
    Ok(name.map(|name| BuiltPackage {
        name: name.to_owned(),
        folder: folder.to_owned(),
    }))
}

fn collect_texts<'a>(value: &'a Value, texts: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => texts.push(text),
        Value::Array(items) => items.iter().for_each(|it| collect_texts(it, texts)),
        Value::Object(entries) => entries.values().for_each(|it| collect_texts(it, texts)),
        _ => {}
    }
}

/// A config that only lists others, none of which refers to another, takes a run for each.
fn split_solution(tool: &Tool, target: Target) -> Result<Vec<Target>, Broken> {
    // A config that cannot be read is reported by its run.
    let mut configs = graph(tool.index, &target.folder).unwrap_or_default();
    configs.retain(|config| !config.is_solution);
    if configs.is_empty()
        || config::needs_build(&configs)
        || Program::for_folder(tool, &target.folder)?.interface != Interface::Tsc
    {
        return Ok(vec![target]);
    }
    let each = configs.into_iter().map(|config| Target {
        config: Some(config.name),
        ..target.clone()
    });
    Ok(each.collect())
}
