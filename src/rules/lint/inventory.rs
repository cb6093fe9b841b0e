//! Everything that a host may put in front of its model: instructions, rules, skills, subagents,
//! commands and memory.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::agent;
use crate::base::markdown::{self, FrontMatter, Line};
use crate::base::{dirs, files, paths, walk};
use crate::hosts::{FolderUse, Host, SizeLimit};
use crate::project::{kind, rules_block};
use crate::rules::readers::{self, Hosts, Layout};
use crate::rules::{SOURCE, display, links};

/// Claude Code loads the whole lines of `MEMORY.md` that are within both of these.
pub(super) const MEMORY_LINES: usize = 200;
pub(super) const MEMORY_SIZE: SizeLimit = SizeLimit::Characters(25_000);
/// Bounds a walk, which a link may lead into a huge folder.
const WALK_LIMIT: usize = 100_000;
/// About so many ASCII characters make a token. Any other character is one by itself.
const ASCII_PER_TOKEN: usize = 4;

/// Those that load the skills in `~/.agents`.
const SKILL_READERS: [Host; 3] = [Host::Codex, Host::Gemini, Host::Copilot];
const IN_CLAUDE_HOME: [(&str, FolderUse); 3] = [
    ("rules", FolderUse::Rules),
    ("agents", FolderUse::Listed),
    ("commands", FolderUse::Listed),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Project,
    User,
    /// Notes that the agent keeps about this project.
    Memory,
}

/// How much of an item is sent on every turn, the most first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Load {
    Whole,
    /// Its name and description. The rest comes when the model asks.
    Description,
    OnDemand,
}

#[derive(Debug)]
pub(super) struct Item {
    pub name: String,
    /// With links followed.
    pub path: PathBuf,
    pub origin: Origin,
    pub load: Load,
    /// The hosts in use that load it.
    pub readers: Hosts,
    /// Instructions and rules, as against skills and the like.
    pub is_instructions: bool,
    /// Some host that loads it takes `@path` for an import.
    pub has_imports: bool,
    /// Its path within the folder of its kind, such as `python/testing`. Empty for a file with a
    /// fixed name.
    pub topic: String,
    pub text: String,
    pub header: FrontMatter,
    /// Where hookd's block is.
    pub block: Option<Range<usize>>,
}

impl Item {
    pub(super) fn description(&self) -> &str {
        self.header.get("description").unwrap_or("")
    }

    pub(super) fn is_source(&self) -> bool {
        self.path.ends_with(SOURCE)
    }

    /// Its text, less what is cut from a memory index.
    pub(super) fn loaded_text(&self) -> &str {
        if self.origin != Origin::Memory {
            return &self.text;
        }
        let most = MEMORY_SIZE.cuts(&self.text).unwrap_or(self.text.len());
        let mut end = 0;
        for line in self.text.split_inclusive('\n').take(MEMORY_LINES) {
            if end + line.len() > most {
                break;
            }
            end += line.len();
        }
        &self.text[..end]
    }

    /// An estimate of what it adds to every request.
    pub(super) fn tokens(&self) -> usize {
        let weight = match self.load {
            Load::Whole => {
                let lines = self.loaded_text().split_inclusive('\n');
                lines.skip(self.header.lines).map(weight).sum()
            }
            Load::Description => weight(&self.topic) + weight(self.description()),
            Load::OnDemand => 0,
        };
        weight.div_ceil(ASCII_PER_TOKEN)
    }

    /// Whether a line is neither front matter nor in hookd's block, which is checked once, at its
    /// source.
    pub(super) fn owns(&self, line: &Line) -> bool {
        let is_copied = self
            .block
            .as_ref()
            .is_some_and(|it| it.contains(&line.start));
        line.number > self.header.lines && !is_copied
    }

    pub(super) fn own_lines(&self) -> impl Iterator<Item = Line<'_>> {
        let lines = markdown::lines(&self.text).into_iter();
        lines.filter(|line| self.owns(line))
    }
}

/// As so many ASCII characters.
fn weight(text: &str) -> usize {
    let weights = text
        .chars()
        .map(|it| if it.is_ascii() { 1 } else { ASCII_PER_TOKEN });
    weights.sum()
}

pub(super) struct Inventory<'a> {
    layout: &'a Layout<'a>,
    in_use: Hosts,
    pub items: Vec<Item>,
    /// The files that could not be read, each with the reason.
    pub unreadable: Vec<String>,
    /// The instruction files that are links to nothing.
    pub dangling: Vec<PathBuf>,
}

pub(super) fn collect<'a>(layout: &'a Layout) -> Inventory<'a> {
    let mut inventory = Inventory {
        layout,
        in_use: layout.hosts_in_use(""),
        items: Vec::new(),
        unreadable: Vec::new(),
        dangling: Vec::new(),
    };
    inventory.add_projects_files();
    inventory.add_users_files();
    inventory.add_memory();
    inventory
}

impl Inventory<'_> {
    fn add_projects_files(&mut self) {
        let layout = self.layout;
        let project = layout.project;
        for folder in layout.folders_with_rules() {
            if let Some(source) = self.add(&layout.path(folder, SOURCE), Origin::Project, &[]) {
                source.is_instructions = true;
            }
        }
        for file in layout.named_files("") {
            let hosts = Vec::from_iter(file.readers);
            self.add_instructions(
                &project.path(&file.name),
                Origin::Project,
                Load::Whole,
                &hosts,
            );
        }
        for name in &layout.nested_files {
            let mut hosts: Vec<_> = Host::all().collect();
            hosts.retain(|host| host.facts().instructions.files.contains(&paths::name(name)));
            self.add_instructions(&project.path(name), Origin::Project, Load::OnDemand, &hosts);
        }
        for host in Host::all() {
            for &(folder, used_for) in host.facts().instructions.folders {
                self.add_folder(&project.path(folder), used_for, Origin::Project, &[host]);
            }
        }
    }

    fn add_users_files(&mut self) {
        for host in self.in_use.clone() {
            if let Some(file) = readers::user_file(host) {
                self.add_instructions(&file, Origin::User, Load::Whole, &[host]);
            }
            let Some(home) = host.user_folder() else {
                continue;
            };
            self.add_folder(
                &home.join("skills"),
                FolderUse::Skills,
                Origin::User,
                &[host],
            );
            if host == Host::Claude {
                for (folder, used_for) in IN_CLAUDE_HOME {
                    self.add_folder(&home.join(folder), used_for, Origin::User, &[host]);
                }
            }
        }
        if SKILL_READERS.iter().any(|host| self.in_use.contains(host))
            && let Some(home) = dirs::home()
        {
            let folder = home.join(".agents/skills");
            self.add_folder(&folder, FolderUse::Skills, Origin::User, &SKILL_READERS);
        }
    }

    fn add_memory(&mut self) {
        let Some(history) = agent::claude_history(&self.layout.project.root) else {
            return;
        };
        let memory = history.join("memory");
        for name in self.files_below(&memory) {
            if paths::extension(&name) == "md"
                && let Some(item) = self.add(&memory.join(&name), Origin::Memory, &[Host::Claude])
                && name == "MEMORY.md"
            {
                item.load = Load::Whole;
            }
        }
    }

    /// A file of instructions, and those that it imports.
    fn add_instructions(&mut self, path: &Path, origin: Origin, load: Load, hosts: &[Host]) {
        if path.is_symlink() && !path.exists() {
            self.dangling.push(path.to_owned());
            return;
        }
        let mut following = hosts.to_vec();
        following.retain(|&host| readers::follows_imports(host) && self.in_use.contains(&host));
        let Some(item) = self.add(path, origin, hosts) else {
            return;
        };
        item.load = item.load.min(load);
        item.is_instructions = true;
        if following.is_empty() {
            return;
        }
        item.has_imports = true;
        for import in links::imports(path) {
            if import.is_file()
                && let Some(item) = self.add(&import, origin, &following)
            {
                item.load = item.load.min(load);
                // Code and data can be imported too, and name paths in ways of their own.
                item.is_instructions |= paths::extension(&item.name) == "md";
                item.has_imports = item.is_instructions;
            }
        }
    }

    fn add_folder(&mut self, folder: &Path, used_for: FolderUse, origin: Origin, hosts: &[Host]) {
        for name in self.files_below(folder) {
            let topic = match used_for {
                FolderUse::Skills => name.strip_suffix("/SKILL.md"),
                _ => name.strip_suffix(".md").or(name.strip_suffix(".mdc")),
            };
            // A folder such as `.system` holds what the host itself ships.
            if let Some(topic) = topic
                && !topic.starts_with('.')
                && let Some(item) = self.add(&folder.join(&name), origin, hosts)
            {
                item.topic = topic.to_owned();
                item.load = item.load.min(load(used_for, &item.header));
                item.is_instructions |= !matches!(used_for, FolderUse::Skills | FolderUse::Listed);
            }
        }
    }

    fn files_below(&mut self, folder: &Path) -> Vec<String> {
        files_below(folder).unwrap_or_else(|error| {
            self.note_unreadable(&error);
            Vec::new()
        })
    }

    fn note_unreadable(&mut self, error: &io::Error) {
        let reason = error.to_string();
        if !self.unreadable.contains(&reason) {
            self.unreadable.push(reason);
        }
    }

    /// The item for a file, if that exists, with these hosts among its readers.
    fn add(&mut self, path: &Path, origin: Origin, hosts: &[Host]) -> Option<&mut Item> {
        let real = paths::real(path);
        let known = self.items.iter().position(|item| item.path == real);
        let index = known.unwrap_or(self.items.len());
        if known.is_none() {
            let text = match files::read_text(path) {
                Ok(text) => text?,
                Err(error) => {
                    self.note_unreadable(&error);
                    return None;
                }
            };
            self.items.push(Item {
                name: display(self.layout.project, path),
                path: real,
                origin,
                load: Load::OnDemand,
                readers: Hosts::new(),
                is_instructions: false,
                has_imports: false,
                topic: String::new(),
                header: FrontMatter::of(&text),
                // Damaged markers are for `rules check` to report. Here the text then counts as
                // the user's own.
                block: rules_block::locate(&text).ok().flatten(),
                text,
            });
        }
        let item = &mut self.items[index];
        let in_use = hosts.iter().filter(|host| self.in_use.contains(host));
        item.readers.extend(in_use);
        Some(item)
    }
}

fn load(used_for: FolderUse, header: &FrontMatter) -> Load {
    let always_applies = header.get("alwaysApply") == Some("true")
        || header.get("trigger") == Some("always_on")
        || matches!(header.get("applyTo"), Some("**" | "**/*"));
    let is_listed = header.get("disable-model-invocation") != Some("true");
    match used_for {
        FolderUse::Rules if header.get("paths").is_none() => Load::Whole,
        FolderUse::RulesByFrontMatter | FolderUse::RulesWithCopy { .. } if always_applies => {
            Load::Whole
        }
        FolderUse::Skills | FolderUse::Listed if is_listed => Load::Description,
        _ => Load::OnDemand,
    }
}

/// In order, by their paths from the folder. Links are followed, as the hosts do.
fn files_below(folder: &Path) -> io::Result<Vec<String>> {
    let mut found = Vec::new();
    for entry in walk::through_links(folder, WALK_LIMIT, is_own) {
        let entry = entry?;
        if entry.file_type().is_file() {
            found.extend(paths::relative(entry.path(), folder));
        }
    }
    found.sort();
    Ok(found)
}

fn is_own(entry: &walk::DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    name != ".git" && !kind::is_foreign(&format!("{name}/"))
}
