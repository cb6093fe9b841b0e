//! The hosts as readers of instruction files: which a project uses, and what each one loads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::{SOURCE, Scope};
use crate::base::{dirs, files, paths};
use crate::hosts::{Host, SizeLimit};
use crate::project::{Project, kind};

pub(super) type Hosts = BTreeSet<Host>;

/// The names that hosts look for in subfolders too.
pub(super) const NESTED_NAMES: [&str; 5] = [
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "GEMINI.md",
    "QWEN.md",
];
/// Taken to be in use where nothing shows any host.
const DEFAULT_HOSTS: [Host; 2] = [Host::Claude, Host::Codex];

/// A name that an instruction file can have, and who loads it.
pub(super) struct NamedFile {
    pub name: String,
    pub readers: Hosts,
}

/// Where a project keeps instructions. It goes by the repository alone, so that every clone gets
/// the same answers. Folders are given from the root, which is the empty name.
pub(super) struct Layout<'a> {
    pub project: &'a Project,
    /// The subfolders that have rules of their own.
    subfolders_with_rules: Vec<String>,
    /// The instruction files in subfolders.
    pub nested_files: Vec<String>,
}

impl<'a> Layout<'a> {
    /// The root alone.
    pub(super) fn bare(project: &'a Project) -> Self {
        Self::new(project, &[])
    }

    pub(super) fn load(project: &'a Project) -> Result<Self> {
        match project.git() {
            Some(git) => Ok(Self::new(project, &git.files()?)),
            // Outside git, a subfolder with `.hookd/` is a project of its own.
            None => Ok(Self::bare(project)),
        }
    }

    pub(super) fn new(project: &'a Project, files: &[String]) -> Self {
        let mut folders = BTreeSet::new();
        let mut nested_files = Vec::new();
        for name in files {
            if !name.contains('/') || kind::is_foreign(name) {
                continue;
            }
            folders.extend(name.match_indices('/').map(|(at, _)| &name[..at]));
            if NESTED_NAMES.contains(&paths::name(name)) && project.path(name).exists() {
                nested_files.push(name.clone());
            }
        }
        // The disk is asked, since git may ignore a source.
        folders.retain(|folder| project.path(&paths::join(folder, SOURCE)).exists());
        Self {
            project,
            subfolders_with_rules: folders.into_iter().map(str::to_owned).collect(),
            nested_files,
        }
    }

    /// The root comes first, whether or not it has any.
    pub(super) fn folders_with_rules(&self) -> impl Iterator<Item = &str> {
        let subfolders = self.subfolders_with_rules.iter().map(String::as_str);
        std::iter::once("").chain(subfolders)
    }

    pub(super) fn path(&self, folder: &str, name: &str) -> PathBuf {
        self.project.path(&paths::join(folder, name))
    }

    /// Those that the root shows, and those that the folder itself does.
    pub(super) fn hosts_in_use(&self, folder: &str) -> Hosts {
        let mut hosts = hosts_shown_in(&self.project.root);
        if hosts.is_empty() {
            hosts.extend(DEFAULT_HOSTS);
        }
        hosts.extend(hosts_shown_in(&self.project.path(folder)));
        hosts
    }

    /// The instruction files that a folder can have. Those that the most hosts know come first.
    pub(super) fn named_files(&self, folder: &str) -> Vec<NamedFile> {
        let mut named: Vec<NamedFile> = Vec::new();
        for host in Host::all() {
            let instructions = &host.facts().instructions;
            for name in instructions
                .files
                .iter()
                .chain(&instructions.overriding_file)
            {
                readers_of(&mut named, name).insert(host);
            }
        }
        named.sort_by_key(|file| std::cmp::Reverse(file.readers.len()));
        for host in Host::all() {
            if let Some(names) = self.names_in_place_of_usual(host, folder) {
                for file in &mut named {
                    file.readers.remove(&host);
                }
                for name in names {
                    readers_of(&mut named, &name).insert(host);
                }
            } else if let Some(overriding) = host.facts().instructions.overriding_file {
                readers_of(&mut named, overriding).remove(&host);
            }
            if let Some(fallback) = self.fallback_in_force(host, folder) {
                readers_of(&mut named, fallback).insert(host);
            }
        }
        if !folder.is_empty() {
            let configured = gemini_names(&self.project.root).unwrap_or_default();
            named.retain(|it| NESTED_NAMES.contains(&&*it.name) || configured.contains(&it.name));
        }
        named
    }

    fn names_in_place_of_usual(&self, host: Host, folder: &str) -> Option<Vec<String>> {
        if host == Host::Gemini {
            return gemini_names(&self.project.root);
        }
        let overriding = host.facts().instructions.overriding_file?;
        let exists = self.path(folder, overriding).exists();
        exists.then(|| vec![overriding.to_owned()])
    }

    /// The name that a host loads for as long as it finds none of its own files.
    pub(super) fn fallback_in_force(&self, host: Host, folder: &str) -> Option<&'static str> {
        let instructions = &host.facts().instructions;
        let fallback = instructions.fallback_file?;
        for name in instructions.files {
            if self.path("", name).exists() || self.path(folder, name).exists() {
                return None;
            }
        }
        let is_there = self.path("", fallback).exists() || self.has_nested(fallback);
        is_there.then_some(fallback)
    }

    pub(super) fn has_nested(&self, name: &str) -> bool {
        self.nested_files.iter().any(|it| paths::name(it) == name)
    }
}

fn hosts_shown_in(folder: &Path) -> Hosts {
    let shown = Host::all().filter(|host| host.sign_in(folder).is_some());
    shown.collect()
}

fn readers_of<'a>(named: &'a mut Vec<NamedFile>, name: &str) -> &'a mut Hosts {
    let known = named.iter().position(|file| file.name == name);
    let index = known.unwrap_or(named.len());
    if known.is_none() {
        named.push(NamedFile {
            name: name.to_owned(),
            readers: Hosts::new(),
        });
    }
    &mut named[index].readers
}

/// Gemini CLI's `context.fileName`, if it is set.
fn gemini_names(root: &Path) -> Option<Vec<String>> {
    // Gemini CLI itself complains of settings that it cannot read.
    let text = files::read_text(&root.join(".gemini/settings.json")).ok()??;
    let options = jsonc_parser::ParseOptions::default();
    // The same goes for settings that do not parse.
    let settings: Value = jsonc_parser::parse_to_serde_value(&text, &options).ok()?;
    let listed = match settings.pointer("/context/fileName")? {
        Value::Array(names) => names.as_slice(),
        name => std::slice::from_ref(name),
    };
    // The setting must not turn a file of another kind into a copy of the rules.
    let is_document = |name: &&str| name.ends_with(".md") && paths::is_plainly_relative(name);
    let names = listed.iter().filter_map(Value::as_str).filter(is_document);
    Some(names.map(str::to_owned).collect())
}

/// The instruction file that a host loads in every project.
pub(super) fn user_file(host: Host) -> Option<PathBuf> {
    let instructions = &host.facts().instructions;
    let folder = host.user_folder()?;
    if let Some(name) = instructions.overriding_file
        && folder.join(name).exists()
    {
        return Some(folder.join(name));
    }
    let own = folder.join(instructions.user_file?);
    // OpenCode falls back on Claude Code's file here as it does in a project.
    if host == Host::Opencode
        && !own.exists()
        && let Some(fallback) = dirs::home().map(|it| it.join(".claude/CLAUDE.md"))
        && fallback.exists()
    {
        return Some(fallback);
    }
    Some(own)
}

/// Whether a host follows `@path` in an instruction file.
pub(super) fn follows_imports(host: Host) -> bool {
    host.facts().instructions.follows_imports
}

/// What a host takes of one instruction file.
pub(super) fn size_limit(host: Host, scope: Scope) -> Option<SizeLimit> {
    let instructions = &host.facts().instructions;
    match (scope, host) {
        (Scope::User, _) => instructions.user_limit,
        (Scope::Project, Host::Codex) => codex_limit().or(instructions.project_limit),
        (Scope::Project, _) => instructions.project_limit,
    }
}

/// Codex's `project_doc_max_bytes`.
fn codex_limit() -> Option<SizeLimit> {
    // With a config that it cannot read or parse, Codex keeps to its default.
    let text = files::read_text(&Host::Codex.user_folder()?.join("config.toml")).ok()??;
    let config: toml::Table = text.parse().ok()?;
    let bytes = config.get("project_doc_max_bytes")?.as_integer()?;
    Some(SizeLimit::Bytes(bytes.try_into().ok()?))
}
