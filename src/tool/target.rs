//! Sorting files by all that decides how they are checked: the config that governs them, the folder
//! in which the tool must stand to use it, and what the project's scripts ask for.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::definition::Scope;
use super::script::{self, ScriptCall, ScriptOptions};
use super::usage::Tool;
use crate::base::{glob, paths};
use crate::outcome::Broken;
use crate::project::generated::{Provenance, is_generated};
use crate::project::usage::FoundConfig;
use crate::project::{document, kind};
use crate::shell::join_path;

/// Files that one run of a tool can take. All names are from the project's root.
#[derive(Clone, Debug, Default)]
pub(crate) struct Target {
    /// The config, whether it was found or the project's script names it.
    pub config: Option<String>,
    /// Where the tool runs.
    pub folder: String,
    /// The nearest package, which may have a copy of the tool to itself.
    pub package: String,
    /// With the scope of a folder: that folder.
    pub only_folder: Option<String>,
    pub options: ScriptOptions,
    /// What a native analyzer has picked to check besides, such as a crate's features.
    pub extras: Vec<String>,
    /// The files that it is run for. With a wider scope than a file, some may be gone, and a target
    /// that only depends on them has none.
    pub files: Vec<String>,
    pub(super) limits: Arc<Limits>,
}

/// What the project leaves out, though the tool would take it if it were named.
#[derive(Debug, Default)]
pub(super) struct Limits {
    calls: Vec<ScriptCall>,
    config_folder: String,
    /// Wildcards from the config, for paths below its folder.
    excluded: Vec<String>,
    /// The only paths that the config has it check, from the project's root. Empty for all.
    included: Vec<String>,
}

/// Of the configs above a file, the nearest first: the one that governs it, and where to run.
pub(super) type ChooseConfig = fn(&Tool, &[FoundConfig]) -> Option<FoundConfig>;

/// What is the same for all files in a folder.
struct FolderFacts {
    config: Option<FoundConfig>,
    package: String,
    limits: Arc<Limits>,
}

pub(super) fn nearest_config(_: &Tool, configs: &[FoundConfig]) -> Option<FoundConfig> {
    configs.first().cloned()
}

/// Leaves out the files for which the project does not use the tool.
pub(super) fn group(tool: &Tool, choose: ChooseConfig, names: &[String]) -> Vec<Target> {
    let placed = names.iter().map(|name| (paths::folder(name), name));
    group_by_folder(tool, choose, placed)
}

/// The target that a config at the top of its folder governs, with no files yet.
pub(super) fn for_config(tool: &Tool, config: &str) -> Target {
    let facts = FolderFacts::new(tool, nearest_config, paths::folder(config));
    let mut target = facts
        .map(|it| it.target_for(tool, config))
        .unwrap_or_default();
    target.files.clear();
    target
}

/// [`group`] for all of the project's own files. Knowing every name spares a look into each folder.
pub(super) fn survey(tool: &Tool, choose: ChooseConfig) -> Result<Vec<Target>, Broken> {
    let files = tool.index.files()?;
    let covered: Vec<&String> = files.iter().filter(|name| tool.covers(name)).collect();
    if covered.is_empty() {
        return Ok(Vec::new());
    }
    let described = tool.index.described_folders()?;
    let mut configured = HashSet::new();
    for setting in tool.setting_names() {
        let folders = files.iter().filter_map(|name| name.strip_suffix(setting));
        configured.extend(folders.map(|folder| folder.trim_end_matches('/')));
    }
    let placed = covered.into_iter().map(|name| {
        let mut above = paths::upward(paths::folder(name));
        let landmark = above.find(|it| described.contains(*it) || configured.contains(it));
        (landmark.unwrap_or(""), name)
    });
    let mut targets = group_by_folder(tool, choose, placed);
    for target in &mut targets {
        target.files.retain(|name| {
            !kind::is_installed(name) && !is_generated(name, Provenance::NotTyped { text: "" })
        });
    }
    targets.retain(|target| !target.files.is_empty());
    Ok(targets)
}

fn group_by_folder<'a>(
    tool: &Tool,
    choose: ChooseConfig,
    placed: impl Iterator<Item = (&'a str, &'a String)>,
) -> Vec<Target> {
    let mut known: HashMap<&str, Option<FolderFacts>> = HashMap::new();
    let mut targets: Vec<Target> = Vec::new();
    for (folder, name) in placed {
        let facts = known
            .entry(folder)
            .or_insert_with(|| FolderFacts::new(tool, choose, folder));
        let Some(facts) = facts else {
            continue;
        };
        let target = facts.target_for(tool, name);
        // Names come sorted, so the last target is the likeliest.
        match targets.iter_mut().rfind(|other| other.is_like(&target)) {
            Some(other) => other.files.push(name.clone()),
            None => targets.push(target),
        }
    }
    targets
}

impl FolderFacts {
    fn new(tool: &Tool, choose: ChooseConfig, folder: &str) -> Option<Self> {
        if !tool.is_used(folder) {
            return None;
        }
        let mut config = choose(tool, &tool.configs(folder));
        let excluded = config.as_ref().map(|it| exclusions(tool, &it.file));
        let calls = script::calls(tool, folder);
        let included = match &config {
            Some(config) if !calls.iter().any(ScriptCall::names_paths) => inclusions(tool, config),
            _ => Vec::new(),
        };
        let limits = Limits {
            calls,
            included,
            config_folder: config
                .as_ref()
                .map(|it| it.folder.clone())
                .unwrap_or_default(),
            excluded: excluded.unwrap_or_default(),
        };
        let packages = tool.packages().into_iter();
        let packages = packages.filter_map(|(of, _)| tool.index.package_above(folder, of));
        let mut package = packages.max_by_key(|it| it.len()).unwrap_or("").to_owned();
        if let Some(marked) = marked_folder(tool, folder) {
            marked.clone_into(&mut package);
            if let Some(config) = &mut config {
                marked.clone_into(&mut config.folder);
            }
        }
        Some(Self {
            config,
            package,
            limits: Arc::new(limits),
        })
    }

    fn target_for(&self, tool: &Tool, name: &str) -> Target {
        let scope = tool.definition.scope;
        let calls = &self.limits.calls;
        let configured = self.config.as_ref().map(|config| &config.folder);
        let mut options = match scope {
            Scope::Project => ScriptOptions::for_folder(calls, configured.unwrap_or(&self.package)),
            Scope::File | Scope::Folder => ScriptOptions::for_file(calls, name),
        };
        let folder = match (&options.folder, configured) {
            // A config that is named holds paths from the script's folder.
            (Some(scripts), _) if options.config.is_some() && scope != Scope::Project => scripts,
            (_, Some(configured)) => configured,
            (Some(scripts), None) if scope != Scope::Project => scripts,
            _ => &self.package,
        };
        let folder = folder.clone();
        options.move_to(tool, &folder);
        let is_deeper = scope != Scope::Project && paths::is_within(&self.package, &folder);
        let found = self.config.as_ref().map(|config| config.file.clone());
        Target {
            config: options.config.clone().or(found),
            package: if is_deeper { &self.package } else { &folder }.clone(),
            only_folder: (scope == Scope::Folder).then(|| paths::folder(name).to_owned()),
            folder,
            options,
            extras: Vec::new(),
            files: vec![name.to_owned()],
            limits: Arc::clone(&self.limits),
        }
    }
}

/// The nearest folder with the first of the tool's `runs-beside` that is there.
fn marked_folder<'a>(tool: &Tool, folder: &'a str) -> Option<&'a str> {
    tool.spec().runs_beside.iter().find_map(|marker| {
        paths::upward(folder).find(|above| tool.index.has_file(&paths::join(above, marker)))
    })
}

/// The patterns under the tool's `exclude-keys`.
fn exclusions(tool: &Tool, config: &str) -> Vec<String> {
    let keys = &tool.spec().exclude_keys;
    let Some(file) = tool.index.document(config).filter(|_| !keys.is_empty()) else {
        return Vec::new();
    };
    // The tool reports a config that does not parse.
    let settings = match paths::extension(config).as_str() {
        "toml" => document::toml(&file.text).unwrap_or_default(),
        "json" | "jsonc" => document::jsonc(&file.text).unwrap_or_default(),
        "yaml" | "yml" => document::yaml(&file.text).unwrap_or_default(),
        _ => document::ini(&file.text),
    };
    let mut patterns = Vec::new();
    for key in keys {
        let spellings = [format!("/{key}"), format!("/{}", key.replace('-', "_"))];
        match spellings.iter().find_map(|key| settings.pointer(key)) {
            Some(Value::String(list)) => patterns.extend(split_list(list)),
            Some(Value::Array(items)) => {
                patterns.extend(items.iter().filter_map(Value::as_str).flat_map(split_list));
            }
            _ => {}
        }
    }
    patterns
}

/// The paths that the tool's `paths-in-config` finds.
fn inclusions(tool: &Tool, config: &FoundConfig) -> Vec<String> {
    let Some(source) = &tool.spec().paths_in_config else {
        return Vec::new();
    };
    // Without either, every file is checked.
    let (Ok(pattern), Some(file)) = (tool.pattern(source), tool.index.document(&config.file))
    else {
        return Vec::new();
    };
    let mut names = Vec::new();
    for found in pattern.captures_iter(&file.text) {
        let path = found.get(1).map_or("", |group| group.as_str());
        let from_root = join_path(&format!("/{}", config.folder), path);
        names.push(from_root.trim_matches('/').to_owned());
    }
    names
}

fn split_list(list: &str) -> impl Iterator<Item = String> {
    let items = list.split([',', '\n']).map(str::trim);
    let items = items.filter(|item| !item.is_empty());
    items.map(|item| {
        item.trim_start_matches("./")
            .trim_end_matches('/')
            .to_owned()
    })
}

impl Target {
    /// What messages and proofs call it: the folder that it is about.
    pub(crate) fn name(&self) -> &str {
        match self.only_folder.as_deref().unwrap_or(&self.package) {
            "" => ".",
            folder => folder,
        }
    }

    /// Whether it is an example or a fixture, and not the product.
    pub(crate) fn is_peripheral(&self) -> bool {
        kind::is_peripheral(&paths::join(&self.package, "config"))
    }

    /// Whether the project's own way of running the tool would take a file.
    pub(crate) fn reaches(&self, tool: &Tool, name: &str) -> bool {
        let limits = &self.limits;
        // Given its paths, a checker goes on to whatever they import.
        let follows_imports = !self.options.paths.is_empty();
        if !follows_imports && !script::reaches(&limits.calls, name, &limits.config_folder) {
            return false;
        }
        let is_included = limits.included.iter().any(|it| paths::is_within(name, it));
        if !is_included && !limits.included.is_empty() {
            return false;
        }
        let mut excluded = limits.excluded.clone();
        for key in &tool.spec().exclude_keys {
            for value in self.values_of(&format!("--{}", paths::name(key))) {
                excluded.extend(split_list(value));
            }
        }
        let below = script::path_from(&self.folder, name);
        !paths::upward(&below)
            .filter(|it| !it.is_empty())
            .any(|path| {
                let spellings = [path, paths::name(path), &format!("./{path}")];
                let mut patterns = excluded.iter();
                patterns.any(|it| {
                    spellings
                        .iter()
                        .any(|text| glob::wildcard_matches(it, text))
                })
            })
    }

    /// The values that the project's script gives to a flag.
    pub(super) fn values_of<'a>(&'a self, name: &str) -> Vec<&'a str> {
        let flags = self.options.flags.iter().filter(|flag| flag.name == name);
        flags.filter_map(|flag| flag.value.as_deref()).collect()
    }

    pub(super) fn has_flag(&self, name: &str) -> bool {
        self.options.flags.iter().any(|flag| flag.name == name)
    }

    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.only_folder == other.only_folder
            && self.package == other.package
            && self.folder == other.folder
            && self.config == other.config
            && self.options == other.options
    }
}
