//! Which files get a copy of the rules.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::block;
use super::readers::{self, Reader, Readers};
use crate::base::{dirs, files};
use crate::hosts::FolderUse;

/// What `--all` writes.
const ALL: [&str; 6] = [
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
    ".github/copilot-instructions.md",
    ".cursorrules",
    ".windsurfrules",
];
/// Files that hosts are giving up, and one person's own. They get a copy only on request.
const NOT_BY_DEFAULT: [&str; 3] = [".cursorrules", ".windsurfrules", "CLAUDE.local.md"];

/// The hosts whose machine-wide file is written even before they have a folder.
const ALWAYS_FOR_USER: [Reader; 4] = [
    Reader::Claude,
    Reader::Codex,
    Reader::Gemini,
    Reader::Copilot,
];

const SKILL: &str = "skills/hookd-rules/SKILL.md";
const SKILL_HEADER: &str = "---\nname: hookd-rules\ndescription: The user's working rules. Use \
                            when planning or building a feature or a fix.\n---\n";

#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub path: PathBuf,
    /// The file itself, with links followed.
    pub destination: PathBuf,
    /// What a new file starts with.
    pub header: &'static str,
    pub readers: Readers,
}

impl Target {
    fn new(path: PathBuf, header: &'static str, readers: Readers) -> Self {
        Self {
            destination: readers::destination(&path),
            path,
            header,
            readers,
        }
    }

    /// A file that cannot be read has nothing to show here. Syncing it gives the error.
    fn text(&self) -> String {
        files::read_text(&self.path)
            .ok()
            .flatten()
            .unwrap_or_default()
    }

    fn has_block(&self) -> bool {
        !matches!(block::locate(&self.text()), Ok(None))
    }
}

/// The files that already hold a block, and the fewest more that reach each reader in use.
pub(crate) fn in_project(root: &Path, all: bool) -> Vec<Target> {
    let candidates = candidates(root);
    let is =
        |target: &Target, names: &[&str]| names.iter().any(|name| target.path == root.join(name));
    let (mut chosen, mut spare): (Vec<_>, Vec<_>) = candidates
        .into_iter()
        .partition(|target| target.has_block() || (all && is(target, &ALL)));
    spare.retain(|target| !is(target, &NOT_BY_DEFAULT));

    let mut missing = Reader::in_use(root);
    missing.retain(|reader| !chosen.iter().any(|target| target.readers.contains(reader)));
    // There are about ten at most, so every subset can be tried. Of two as small, the one with fewer new
    // files wins.
    let subsets = (0..1_usize << spare.len()).map(|bits| {
        spare
            .iter()
            .enumerate()
            .filter(|(at, _)| bits >> at & 1 == 1)
            .map(|(_, target)| target)
            .collect::<Vec<_>>()
    });
    let best = subsets.min_by_key(|subset| {
        let unreached = missing
            .iter()
            .filter(|reader| !subset.iter().any(|target| target.readers.contains(reader)));
        let new = subset
            .iter()
            .filter(|target| !target.path.exists() && target.header.is_empty());
        (unreached.count(), subset.len(), new.count())
    });
    chosen.extend(best.into_iter().flatten().cloned());
    merge_links(chosen)
}

/// Every file that could take a copy, with all who would see it: by its name, through a link or
/// through an import.
fn candidates(root: &Path) -> Vec<Target> {
    let named = readers::root_files(root)
        .into_iter()
        .filter(|(name, _)| ALL.contains(name) || root.join(name).exists());
    let mut targets: Vec<Target> = named
        .map(|(name, readers)| Target::new(root.join(name), "", readers))
        .collect();
    for reader in Reader::all() {
        for &(folder, used_for) in reader.facts().instructions.folders {
            // Rules in such a folder are ignored, or loaded only now and then, without front matter.
            if let FolderUse::RulesWithCopy { name, front_matter } = used_for
                && root.join(folder).is_dir()
            {
                targets.push(Target::new(
                    root.join(folder).join(name),
                    front_matter,
                    [reader].into(),
                ));
            }
        }
    }
    // Where git cannot make links, as on Windows, it checks one out as a file that holds its
    // target's name.
    for target in &mut targets {
        let text = target.text();
        if ALL.contains(&text.trim_start_matches("../")) {
            target.destination = readers::destination(&target.path.with_file_name("").join(text));
            target.readers.clear();
        }
    }
    for other in targets.clone() {
        let imports: Vec<PathBuf> = readers::imports(&other.path, &other.text())
            .iter()
            .map(|path| readers::destination(path))
            .collect();
        for target in &mut targets {
            let linked = target.destination == other.destination && !target.readers.is_empty();
            let imported =
                imports.contains(&target.destination) && other.path != root.join("CLAUDE.local.md");
            target.readers.extend(
                other
                    .readers
                    .iter()
                    .filter(|reader| linked || (imported && reader.follows_imports())),
            );
        }
    }
    targets
}

/// Each host's machine-wide file, and the skill.
pub(crate) fn of_user() -> Result<Vec<Target>> {
    let home = dirs::home().context("there is no home folder: set `HOME`")?;
    let wanted = |reader: &Reader| {
        ALWAYS_FOR_USER.contains(reader) || reader.user_folder().is_some_and(|home| home.is_dir())
    };
    let file = |reader: Reader| Some(Target::new(reader.user_file()?, "", [reader].into()));
    let mut targets: Vec<Target> = Reader::all().filter(wanted).filter_map(file).collect();
    let folders = Reader::Claude
        .user_folder()
        .into_iter()
        .chain([home.join(".agents")]);
    targets.extend(
        folders.map(|folder| Target::new(folder.join(SKILL), SKILL_HEADER, Readers::new())),
    );
    Ok(merge_links(targets))
}

/// One target for each file, under the file's own name if that is among them.
fn merge_links(targets: Vec<Target>) -> Vec<Target> {
    let mut merged: Vec<Target> = Vec::new();
    for target in targets {
        let Some(same) = merged
            .iter_mut()
            .find(|other| other.destination == target.destination)
        else {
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

    #[test]
    fn the_fewest_files_reach_the_hosts_in_use() {
        let block = "<!-- hookd:begin -->\n<!-- hookd:end -->\n";
        let table: &[(&[(&str, &str)], &str)] = &[
            (&[], "AGENTS.md CLAUDE.md"),
            (&[(".claude/settings.json", "")], "CLAUDE.md"),
            (&[(".claude/CLAUDE.md", "")], ".claude/CLAUDE.md"),
            (
                &[(".claude/settings.json", ""), (".github/hooks/a.json", "")],
                "CLAUDE.md",
            ),
            (
                &[
                    (".codex/hooks.json", ""),
                    (".cursor/rules/a.mdc", ""),
                    (".github/instructions/a.md", ""),
                ],
                "AGENTS.md",
            ),
            (
                &[(".github/copilot-instructions.md", "")],
                ".github/copilot-instructions.md",
            ),
            (&[(".cursor/rules/a.mdc", "")], ".cursor/rules/hookd.mdc"),
            (&[(".cursorrules", "")], "AGENTS.md"),
            (
                &[(".gemini/settings.json", "{}"), ("AGENTS.md", "")],
                "AGENTS.md GEMINI.md",
            ),
            (
                &[
                    (
                        ".gemini/settings.json",
                        r#"{"context": {"fileName": ["AGENTS.md"]}} // mine"#,
                    ),
                    ("AGENTS.md", ""),
                ],
                "AGENTS.md",
            ),
            (
                &[("CLAUDE.md", "See @AGENTS.md."), ("AGENTS.md", "")],
                "AGENTS.md",
            ),
            (
                &[("CLAUDE.md", "See `@AGENTS.md`."), ("AGENTS.md", "")],
                "AGENTS.md CLAUDE.md",
            ),
            (
                &[("CLAUDE.md", "AGENTS.md"), ("AGENTS.md", "")],
                "AGENTS.md",
            ),
            (
                &[("AGENTS.override.md", ""), ("AGENTS.md", "")],
                "AGENTS.override.md",
            ),
            (
                &[(".windsurfrules", block), ("CLAUDE.md", "")],
                ".windsurfrules CLAUDE.md",
            ),
        ];
        for (present, expected) in table {
            let folder = tempfile::tempdir().unwrap();
            let root = paths::real(folder.path());
            for (name, text) in *present {
                files::write_private(&root.join(name), text).unwrap();
            }
            let names: Vec<String> = in_project(&root, false)
                .iter()
                .map(|target| paths::relative(&target.path, &root).unwrap())
                .collect();
            assert_eq!(names.join(" "), *expected, "{present:?}");
        }
    }
}
