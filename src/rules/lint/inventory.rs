//! Everything that a host may put in front of its model: instructions, rules, skills, subagents,
//! commands and memory.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::tree::{self, Tree};
use crate::agent;
use crate::base::markdown::{self, FrontMatter, Line};
use crate::base::{dirs, files, paths};
use crate::hosts::FolderUse;
use crate::project::Project;
use crate::project::kind::is_foreign;
use crate::rules::readers::{self, Reader, Readers};
use crate::rules::{SOURCE, block, display};

/// How much of `MEMORY.md` Claude Code loads.
pub(crate) const MEMORY_LINES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Project,
    User,
    /// Notes that the agent keeps about this project.
    Memory,
}

/// How much of an item is sent on every turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Load {
    Whole,
    /// Its name and description. The rest comes when the model asks.
    Description,
    OnDemand,
}

#[derive(Debug)]
pub(crate) struct Item {
    pub name: String,
    pub path: PathBuf,
    pub origin: Origin,
    pub load: Load,
    /// The hosts in use that load it.
    pub readers: Readers,
    /// Instructions and rules, as against skills and the like.
    pub is_instructions: bool,
    /// Its path within the folder of its kind, such as `python/testing.md`. Empty for a file with
    /// a fixed name.
    pub topic: String,
    pub text: String,
    pub header: FrontMatter,
    /// Where hookd's block is.
    pub block: Option<Range<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Always loaded, unless `paths` narrows it.
    ClaudeRule,
    /// Loaded as its front matter says.
    Rule,
    Skill,
    /// A subagent or a command.
    Listed,
}

/// Those that load the skills in `~/.agents`.
const SKILL_READERS: &[Reader] = &[Reader::Codex, Reader::Gemini, Reader::Copilot];
const IN_CLAUDE_HOME: [(&str, Kind); 4] = [
    ("rules", Kind::ClaudeRule),
    ("skills", Kind::Skill),
    ("agents", Kind::Listed),
    ("commands", Kind::Listed),
];

impl Item {
    pub(crate) fn description(&self) -> &str {
        self.header.get("description").unwrap_or("")
    }

    /// An estimate of what it adds to every request: four ASCII characters, or one other, to a
    /// token.
    pub(crate) fn tokens(&self) -> usize {
        let quarters = |text: &str| {
            text.chars()
                .map(|letter| if letter.is_ascii() { 1 } else { 4 })
                .sum::<usize>()
        };
        let most = if self.origin == Origin::Memory {
            MEMORY_LINES
        } else {
            usize::MAX
        };
        match self.load {
            Load::Whole => self
                .text
                .split_inclusive('\n')
                .skip(self.header.lines)
                .take(most)
                .map(quarters)
                .sum::<usize>()
                .div_ceil(4),
            Load::Description => (quarters(&self.topic) + quarters(self.description())).div_ceil(4),
            Load::OnDemand => 0,
        }
    }

    /// Its lines but for the front matter and hookd's block, which is judged once, at its source.
    pub(crate) fn own_lines(&self) -> impl Iterator<Item = Line<'_>> {
        let copied = |line: &Line| {
            self.block
                .as_ref()
                .is_some_and(|block| block.contains(&line.start))
        };
        markdown::lines(&self.text)
            .into_iter()
            .skip(self.header.lines)
            .filter(move |line| !copied(line))
    }
}

/// The items, and the files that could not be read.
pub(crate) fn collect(
    project: &Project,
    tree: &Tree,
    in_use: &Readers,
) -> (Vec<Item>, Vec<String>) {
    let mut found = Inventory {
        project,
        in_use,
        items: Vec::new(),
        unreadable: Vec::new(),
    };
    found.instructions(&project.path(SOURCE), Origin::Project, Load::OnDemand, &[]);
    for (name, readers) in readers::root_files(&project.root) {
        found.instructions(
            &project.path(name),
            Origin::Project,
            Load::Whole,
            &Vec::from_iter(readers),
        );
    }
    for name in tree
        .files()
        .iter()
        .filter(|name| name.contains('/') && !is_foreign(name))
    {
        if ["AGENTS.md", "CLAUDE.md", "GEMINI.md"].contains(&paths::name(name)) {
            found.instructions(&project.path(name), Origin::Project, Load::OnDemand, &[]);
        }
    }
    for (folder, kind, readers) in project_folders() {
        found.folder(&project.path(folder), kind, Origin::Project, &readers);
    }
    found.of_user();
    (found.items, found.unreadable)
}

/// The folders of a project whose files some host loads, each with those hosts.
fn project_folders() -> Vec<(&'static str, Kind, Vec<Reader>)> {
    let mut folders: Vec<(&str, Kind, Vec<Reader>)> = Vec::new();
    for reader in Reader::all() {
        for &(folder, used_for) in reader.facts().instructions.folders {
            let kind = match used_for {
                FolderUse::Rules => Kind::ClaudeRule,
                FolderUse::RulesByFrontMatter | FolderUse::RulesWithCopy { .. } => Kind::Rule,
                FolderUse::Skills => Kind::Skill,
                FolderUse::Listed => Kind::Listed,
            };
            match folders.iter_mut().find(|(known, ..)| *known == folder) {
                Some((.., readers)) => readers.push(reader),
                None => folders.push((folder, kind, vec![reader])),
            }
        }
    }
    folders
}

struct Inventory<'a> {
    project: &'a Project,
    in_use: &'a Readers,
    items: Vec<Item>,
    unreadable: Vec<String>,
}

impl Inventory<'_> {
    fn of_user(&mut self) {
        for &reader in self.in_use {
            if let Some(file) = reader.user_file() {
                self.instructions(&file, Origin::User, Load::Whole, &[reader]);
            }
            match (reader, reader.user_folder()) {
                (Reader::Claude, Some(home)) => {
                    for (folder, kind) in IN_CLAUDE_HOME {
                        self.folder(&home.join(folder), kind, Origin::User, &[reader]);
                    }
                }
                (_, Some(home)) => {
                    self.folder(&home.join("skills"), Kind::Skill, Origin::User, &[reader])
                }
                (_, None) => {}
            }
        }
        if let Some(home) = dirs::home().filter(|_| {
            SKILL_READERS
                .iter()
                .any(|reader| self.in_use.contains(reader))
        }) {
            self.folder(
                &home.join(".agents/skills"),
                Kind::Skill,
                Origin::User,
                SKILL_READERS,
            );
        }
        let Some(memory) =
            agent::claude_history(&self.project.root).map(|folder| folder.join("memory"))
        else {
            return;
        };
        for name in self
            .walk(&memory)
            .iter()
            .filter(|name| paths::extension(name) == "md")
        {
            let load = if name == "MEMORY.md" {
                Load::Whole
            } else {
                Load::OnDemand
            };
            self.add(
                &memory.join(name),
                Origin::Memory,
                &[Reader::Claude],
                |item| item.load = load,
            );
        }
    }

    /// A file of instructions, and those that it imports.
    fn instructions(&mut self, path: &Path, origin: Origin, load: Load, readers: &[Reader]) {
        let mut imports = Vec::new();
        self.add(path, origin, readers, |item| {
            item.load = load;
            item.is_instructions = true;
            imports = readers::imports(path, &item.text);
        });
        let following: Vec<Reader> = readers
            .iter()
            .copied()
            .filter(|reader| reader.follows_imports())
            .collect();
        for import in imports.iter().filter(|_| !following.is_empty()) {
            self.instructions(import, origin, load, &following);
        }
    }

    fn walk(&mut self, folder: &Path) -> Vec<String> {
        tree::walk(folder).unwrap_or_else(|error| {
            self.unreadable.push(error.to_string());
            Vec::new()
        })
    }

    fn folder(&mut self, folder: &Path, kind: Kind, origin: Origin, readers: &[Reader]) {
        for name in self.walk(folder) {
            let topic = match kind {
                Kind::Skill => name.strip_suffix("/SKILL.md"),
                _ => name.strip_suffix(".md").or(name.strip_suffix(".mdc")),
            };
            // A folder such as `.system` holds what the host itself ships.
            let Some(topic) = topic.filter(|topic| !topic.starts_with('.')) else {
                continue;
            };
            self.add(&folder.join(&name), origin, readers, |item| {
                item.topic = topic.to_owned();
                item.load = load(kind, &item.header);
                item.is_instructions = matches!(kind, Kind::ClaudeRule | Kind::Rule);
            });
        }
    }

    /// Adds the file if it exists. `describe` is not called for one that these readers were already
    /// known to load.
    fn add(
        &mut self,
        path: &Path,
        origin: Origin,
        readers: &[Reader],
        describe: impl FnOnce(&mut Item),
    ) {
        let readers: Readers = readers
            .iter()
            .copied()
            .filter(|reader| self.in_use.contains(reader))
            .collect();
        let real = paths::real(path);
        if let Some(known) = self.items.iter_mut().find(|item| item.path == real) {
            if !readers.is_subset(&known.readers) {
                known.readers.extend(readers);
                describe(known);
            }
            return;
        }
        let text = match files::read_text(path) {
            Ok(Some(text)) => text,
            Ok(None) => return,
            Err(error) => return self.unreadable.push(error.to_string()),
        };
        let mut item = Item {
            name: display(self.project, path),
            path: real,
            origin,
            load: Load::OnDemand,
            readers,
            is_instructions: false,
            topic: String::new(),
            header: FrontMatter::of(&text),
            // Damaged markers are for `rules check` to tell. Here the text then counts as the
            // user's own.
            block: block::locate(&text).ok().flatten(),
            text,
        };
        describe(&mut item);
        self.items.push(item);
    }
}

fn load(kind: Kind, header: &FrontMatter) -> Load {
    let is =
        |key: &str, values: &[&str]| header.get(key).is_some_and(|value| values.contains(&value));
    match kind {
        Kind::ClaudeRule if header.get("paths").is_none() => Load::Whole,
        Kind::Rule
            if is("alwaysApply", &["true"])
                || is("trigger", &["always_on"])
                || is("applyTo", &["**", "**/*"]) =>
        {
            Load::Whole
        }
        Kind::Skill | Kind::Listed if !is("disable-model-invocation", &["true"]) => {
            Load::Description
        }
        _ => Load::OnDemand,
    }
}
