//! Which files get a copy of the rules, so that each host reads them and all that it read before.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::links;
use super::readers::{self, Hosts, Layout};
use crate::base::{dirs, files};
use crate::hosts::{FolderUse, Host};
use crate::project::rules_block;

/// What `--all` writes.
const ALL: [&str; 6] = [
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
    ".github/copilot-instructions.md",
    ".cursorrules",
    ".windsurfrules",
];
/// One person's own file, which other clones lack.
const PERSONAL: &str = "CLAUDE.local.md";
/// That, and the files that hosts are giving up. They get a copy only on request.
const NOT_BY_DEFAULT: [&str; 3] = [PERSONAL, ".cursorrules", ".windsurfrules"];
/// Every subset of the candidates is tried. The hosts' own names come to fewer than this.
const MOST_CANDIDATES: usize = 14;

/// The hosts whose machine-wide file is written even before they have a folder.
const ALWAYS_FOR_USER: [Host; 4] = [Host::Claude, Host::Codex, Host::Gemini, Host::Copilot];

const SKILL: &str = "skills/hookd-rules/SKILL.md";
const SKILL_HEADER: &str = "---\nname: hookd-rules\ndescription: The user's working rules. Use \
                            when planning or building a feature or a fix.\n---\n";

/// How a file brings the rules to its readers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Delivery {
    Block,
    /// Its header alone, which imports a file that has the block.
    Import,
    /// It should be a link to this name, but git checked it out as text.
    LinkAsText(String),
}

#[derive(Clone, Debug)]
pub(super) struct Target {
    pub path: PathBuf,
    /// The file itself, with links followed.
    pub destination: PathBuf,
    /// What a new file starts with.
    pub header: String,
    pub readers: Hosts,
    pub delivery: Delivery,
}

impl Target {
    fn new(path: PathBuf, header: &str, readers: Hosts) -> Self {
        Self {
            destination: links::destination(&path),
            path,
            header: header.to_owned(),
            readers,
            delivery: Delivery::Block,
        }
    }

    fn text(&self) -> String {
        // A file that cannot be read has nothing to show here. Syncing it gives the error.
        let text = files::read_text(&self.destination).ok().flatten();
        text.unwrap_or_default()
    }

    /// With damaged markers, the whole text stands for the block. Syncing it gives the error.
    pub(super) fn block(&self) -> Option<String> {
        let text = self.text();
        match rules_block::locate(&text) {
            Ok(range) => Some(text[range?].to_owned()),
            Err(_) => Some(text),
        }
    }
}

/// A file that could take a copy.
struct Candidate {
    /// From the folder that has the rules.
    name: String,
    target: Target,
    /// What it holds, if it is a link that was checked out as text.
    link_text: Option<String>,
    is_new_named_file: bool,
    /// Writing it would make a host in use stop reading its fallback.
    ends_a_fallback: bool,
}

/// The files that already hold a block, and the fewest more that reach each host in use.
pub(super) fn in_folder(layout: &Layout, folder: &str, all: bool) -> Vec<Target> {
    let in_use = layout.hosts_in_use(folder);
    let mut candidates = candidates(layout, folder);
    add_indirect_readers(&mut candidates);
    let imports = provide_for_fallbacks(layout, folder, &in_use, &mut candidates);

    let mut chosen: Vec<&Candidate> = Vec::new();
    let mut spare: Vec<&Candidate> = Vec::new();
    for candidate in &candidates {
        let name = candidate.name.as_str();
        if candidate.target.block().is_some() || (all && ALL.contains(&name)) {
            chosen.push(candidate);
        } else if !NOT_BY_DEFAULT.contains(&name) && spare.len() < MOST_CANDIDATES {
            spare.push(candidate);
        }
    }
    let mut unreached = in_use;
    unreached.retain(|&host| !reaches(&chosen, host));
    chosen.extend(fewest_that_reach(&spare, &unreached));

    let mut targets = merge_links(chosen.iter().map(|it| it.target.clone()));
    for import in imports {
        if !targets.iter().any(|target| target.path == import.path) {
            targets.push(import);
        }
    }
    for candidate in &candidates {
        let Some(text) = &candidate.link_text else {
            continue;
        };
        let is_copy = |target: &Target| target.destination == candidate.target.destination;
        if targets.iter().any(is_copy) {
            let mut link = Target::new(layout.path(folder, &candidate.name), "", Hosts::new());
            link.delivery = Delivery::LinkAsText(text.clone());
            targets.push(link);
        }
    }
    targets
}

fn reaches(candidates: &[&Candidate], host: Host) -> bool {
    candidates
        .iter()
        .any(|it| it.target.readers.contains(&host))
}

/// Of two sets as small, the one with fewer new files wins.
fn fewest_that_reach<'a>(spare: &[&'a Candidate], hosts: &Hosts) -> Vec<&'a Candidate> {
    let subsets = (0..1_usize << spare.len()).map(|bits| {
        let members = (0..spare.len()).filter(|index| bits >> index & 1 == 1);
        members.map(|index| spare[index]).collect::<Vec<_>>()
    });
    let best = subsets.min_by_key(|subset| {
        let unreached = hosts.iter().filter(|&&host| !reaches(subset, host));
        let harmful = subset.iter().filter(|it| it.ends_a_fallback);
        // A file in a host's own folder of rules is no clutter.
        let new = subset.iter().filter(|it| it.is_new_named_file);
        (
            unreached.count(),
            harmful.count(),
            subset.len(),
            new.count(),
        )
    });
    best.unwrap_or_default()
}

fn candidates(layout: &Layout, folder: &str) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for file in layout.named_files(folder) {
        let mut path = layout.path(folder, &file.name);
        let exists = path.exists();
        let is_only_choice = file.readers.contains(&Host::Gemini);
        if !exists && !ALL.contains(&file.name.as_str()) && !is_only_choice {
            continue;
        }
        // It counts as the link that it is in other clones, so that all choose the same files.
        let link_text = links::link_as_text(&path);
        if let Some(text) = &link_text {
            path = links::destination(&path.with_file_name("").join(text));
        }
        candidates.push(Candidate {
            name: file.name,
            target: Target::new(path, "", file.readers),
            link_text,
            is_new_named_file: !exists,
            ends_a_fallback: false,
        });
    }
    for host in Host::all() {
        for &(rules_folder, used_for) in host.facts().instructions.folders {
            if let FolderUse::RulesWithCopy { name, front_matter } = used_for
                && layout.path(folder, rules_folder).is_dir()
            {
                let name = format!("{rules_folder}/{name}");
                candidates.push(Candidate {
                    target: Target::new(layout.path(folder, &name), front_matter, [host].into()),
                    name,
                    link_text: None,
                    is_new_named_file: false,
                    ends_a_fallback: false,
                });
            }
        }
    }
    candidates
}

/// Gives each file the hosts that see it through a link or an import.
fn add_indirect_readers(candidates: &mut [Candidate]) {
    let shared = candidates.iter().filter(|it| it.name != PERSONAL);
    let entries: Vec<Target> = shared.map(|it| it.target.clone()).collect();
    for entry in entries {
        let imports = links::imports(&entry.path);
        let imported: Vec<PathBuf> = imports.iter().map(|it| links::destination(it)).collect();
        for Candidate { target, .. } in &mut *candidates {
            if target.destination == entry.destination {
                target.readers.extend(&entry.readers);
            } else if imported.contains(&target.destination) {
                let following = entry
                    .readers
                    .iter()
                    .filter(|&&it| readers::follows_imports(it));
                target.readers.extend(following);
            }
        }
    }
}

/// Makes each file whose existence would end a host's fallback start by leading to the fallback.
///
/// Gives those that are worth writing for that alone. An import serves every version of a host,
/// where a fallback serves only recent ones. But the fallback also finds the files in subfolders,
/// so it is kept where there are any.
fn provide_for_fallbacks(
    layout: &Layout,
    folder: &str,
    in_use: &Hosts,
    candidates: &mut [Candidate],
) -> Vec<Target> {
    let mut imports = Vec::new();
    for host in Host::all() {
        let Some(fallback) = layout.fallback_in_force(host, folder) else {
            continue;
        };
        let own_names = host.facts().instructions.files;
        let Some(own) = candidates
            .iter_mut()
            .find(|it| own_names.contains(&it.name.as_str()))
        else {
            continue;
        };
        own.ends_a_fallback = in_use.contains(&host);
        if !layout.path(folder, fallback).exists() {
            continue;
        }
        if readers::follows_imports(host) {
            own.target.header = format!("# Instructions\n\n@{fallback}\n");
            if own.ends_a_fallback && !layout.has_nested(fallback) {
                let mut import = own.target.clone();
                import.delivery = Delivery::Import;
                imports.push(import);
            }
        } else if own.ends_a_fallback {
            own.target.header = pointer_to(fallback);
        }
    }
    imports
}

/// The best that can be done for a host that has no imports.
pub(super) fn pointer_to(name: &str) -> String {
    format!("# Instructions\n\nRead `{name}` first, and follow it too.\n")
}

/// Each host's machine-wide file, and the skill.
pub(super) fn for_user() -> Result<Vec<Target>> {
    let home = dirs::home().context("there is no home folder: set `HOME`")?;
    let mut targets = Vec::new();
    for host in Host::all() {
        let is_installed = host.user_folder().is_some_and(|folder| folder.is_dir());
        if (is_installed || ALWAYS_FOR_USER.contains(&host))
            && let Some(file) = readers::user_file(host)
        {
            targets.push(Target::new(file, "", [host].into()));
        }
    }
    let skill_homes = [Host::Claude.user_folder(), Some(home.join(".agents"))];
    for folder in skill_homes.into_iter().flatten() {
        targets.push(Target::new(folder.join(SKILL), SKILL_HEADER, Hosts::new()));
    }
    Ok(merge_links(targets))
}

/// One target for each file, under the file's own name if that is among them.
fn merge_links(targets: impl IntoIterator<Item = Target>) -> Vec<Target> {
    let mut merged: Vec<Target> = Vec::new();
    for target in targets {
        let mut known = merged.iter_mut();
        let Some(same) = known.find(|other| other.destination == target.destination) else {
            merged.push(target);
            continue;
        };
        if target.path == target.destination {
            same.path = target.path;
        }
        same.readers.extend(target.readers);
    }
    merged
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::paths;
    use crate::project::Project;

    const BLOCK: &str = "<!-- hookd:begin -->\n<!-- hookd:end -->\n";
    const CLAUDE: (&str, &str) = (".claude/settings.json", "");
    const AGENTS: (&str, &str) = ("AGENTS.md", "");
    const GEMINI_SETTINGS: &str = ".gemini/settings.json";

    fn chosen(present: &[(&str, &str)], folder: &str) -> String {
        let scratch = tempfile::tempdir().unwrap();
        let root = paths::real(scratch.path());
        for (name, text) in present {
            files::write_private(&root.join(name), text).unwrap();
        }
        let project = Project {
            root,
            git_dir: None,
        };
        let files: Vec<String> = present.iter().map(|(name, _)| (*name).to_owned()).collect();
        let mut names = Vec::new();
        for target in in_folder(&Layout::new(&project, &files), folder, false) {
            let name = project.name(&target.path);
            names.push(match target.delivery {
                Delivery::Block => name,
                Delivery::Import => format!("import:{name}"),
                Delivery::LinkAsText(_) => format!("text:{name}"),
            });
        }
        names.join(" ")
    }

    #[test]
    fn the_fewest_files_reach_the_hosts_in_use() {
        #[rustfmt::skip]
        let table: &[(&[(&str, &str)], &str)] = &[
            (&[], "AGENTS.md CLAUDE.md"),
            (&[CLAUDE], "CLAUDE.md"),
            (&[(".claude/CLAUDE.md", "")], ".claude/CLAUDE.md"),
            (&[CLAUDE, (".github/hooks/a.json", "")], "CLAUDE.md"),
            (&[(".codex/hooks.json", ""), (".cursor/rules/a.mdc", "")], "AGENTS.md"),
            (&[(".github/copilot-instructions.md", "")], ".github/copilot-instructions.md"),
            (&[(".cursor/rules/a.mdc", "")], ".cursor/rules/hookd.mdc"),
            (&[(".cursorrules", "")], "AGENTS.md"),
            (&[(GEMINI_SETTINGS, "{}"), AGENTS], "AGENTS.md GEMINI.md"),
            (&[(GEMINI_SETTINGS, r#"{"context": {"fileName": ["AGENTS.md"]}} // mine"#), AGENTS],
                "AGENTS.md"),
            (&[(GEMINI_SETTINGS, r#"{"context": {"fileName": "TEAM.md"}}"#)], "TEAM.md"),
            (&[("AGENTS.override.md", ""), AGENTS], "AGENTS.override.md"),
            (&[(".windsurfrules", BLOCK), ("CLAUDE.md", "")], ".windsurfrules CLAUDE.md"),
            (&[("CLAUDE.md", "AGENTS.md"), AGENTS], "AGENTS.md text:CLAUDE.md"),
            (&[("CLAUDE.md", "docs/ai.md"), ("docs/ai.md", "")], "docs/ai.md text:CLAUDE.md"),
            // Imports.
            (&[("CLAUDE.md", "See @AGENTS.md first."), AGENTS], "AGENTS.md"),
            (&[("CLAUDE.md", "@docs/a.md"), ("docs/a.md", "@../AGENTS.md"), AGENTS], "AGENTS.md"),
            (&[("CLAUDE.md", "See `@AGENTS.md`."), AGENTS], "AGENTS.md CLAUDE.md"),
            (&[("CLAUDE.md", "<!-- @AGENTS.md -->"), AGENTS], "AGENTS.md CLAUDE.md"),
            (&[("GEMINI.md", "See @AGENTS.md."), AGENTS], "AGENTS.md GEMINI.md"),
            // Fallbacks.
            (&[CLAUDE, AGENTS], "AGENTS.md import:CLAUDE.md"),
            (&[CLAUDE, AGENTS, ("web/AGENTS.md", "")], "AGENTS.md"),
            (&[CLAUDE, ("web/AGENTS.md", "")], "AGENTS.md"),
            (&[("opencode.json", ""), ("CLAUDE.md", "")], "CLAUDE.md"),
        ];
        for (present, expected) in table {
            assert_eq!(chosen(present, ""), *expected, "{present:?}");
        }
    }

    #[test]
    fn a_subfolder_gets_the_names_that_hosts_look_for_there() {
        #[rustfmt::skip]
        let table: &[(&[(&str, &str)], &str)] = &[
            (&[], "web/AGENTS.md web/CLAUDE.md"),
            (&[("CLAUDE.md", "")], "web/CLAUDE.md"),
            (&[(".github/copilot-instructions.md", "")], "web/AGENTS.md"),
            (&[("CLAUDE.md", ""), ("web/GEMINI.md", "")], "web/CLAUDE.md web/GEMINI.md"),
            (&[CLAUDE, AGENTS, ("web/AGENTS.md", "")], "web/AGENTS.md"),
        ];
        for (present, expected) in table {
            assert_eq!(chosen(present, "web"), *expected, "{present:?}");
        }
    }
}
