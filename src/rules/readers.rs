//! The programs that read instruction files: which a project uses, and which files each one loads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::markdown;
use crate::base::{dirs, files, paths};
pub(crate) use crate::hosts::{Host as Reader, SizeLimit as Limit};

pub(crate) type Readers = BTreeSet<Reader>;

impl Reader {
    /// Judged by the repository alone, so that every clone gets the same answer.
    pub(crate) fn in_use(root: &Path) -> Readers {
        let found: Readers = Self::all()
            .filter(|reader| reader.sign_in(root).is_some())
            .collect();
        if found.is_empty() {
            [Self::Claude, Self::Codex].into()
        } else {
            found
        }
    }

    /// The instruction file that it loads in every project.
    pub(crate) fn user_file(self) -> Option<PathBuf> {
        let instructions = &self.facts().instructions;
        let folder = self.user_folder()?;
        match instructions.overriding_file {
            Some(name) if folder.join(name).exists() => Some(folder.join(name)),
            _ => Some(folder.join(instructions.user_file?)),
        }
    }

    /// Whether it follows `@path` in an instruction file.
    pub(crate) fn follows_imports(self) -> bool {
        self.facts().instructions.follows_imports
    }

    /// What it takes of one of a project's files, or of the user's own.
    pub(crate) fn limit(self, in_project: bool) -> Option<Limit> {
        let instructions = &self.facts().instructions;
        match self {
            _ if !in_project => instructions.user_limit,
            Self::Codex => codex_limit().or(instructions.project_limit),
            _ => instructions.project_limit,
        }
    }
}

/// Codex's `project_doc_max_bytes`. With a config that it cannot read, it keeps to its default.
fn codex_limit() -> Option<Limit> {
    let text = files::read_text(&Reader::Codex.user_folder()?.join("config.toml")).ok()??;
    let config: toml::Table = text.parse().ok()?;
    let bytes = config.get("project_doc_max_bytes")?.as_integer()?;
    Some(Limit::Bytes(bytes.try_into().ok()?))
}

/// The instruction files that can be at a project's root, and who loads each by its name. Those
/// that the most hosts know come first.
pub(crate) fn root_files(root: &Path) -> Vec<(&'static str, Readers)> {
    let mut table: Vec<(&'static str, Readers)> = Vec::new();
    for reader in Reader::all() {
        let instructions = &reader.facts().instructions;
        for &name in instructions
            .files
            .iter()
            .chain(&instructions.overriding_file)
        {
            match table.iter_mut().find(|(known, _)| *known == name) {
                Some((_, readers)) => readers.extend([reader]),
                None => table.push((name, [reader].into())),
            }
        }
    }
    table.sort_by_key(|(_, readers)| std::cmp::Reverse(readers.len()));
    let gemini_names = gemini_names(root);
    for (name, readers) in &mut table {
        readers.retain(|reader| match reader.facts().instructions.overriding_file {
            Some(overriding) if root.join(overriding).exists() => overriding == *name,
            _ => *reader != Reader::Gemini,
        });
        if gemini_names.iter().any(|listed| listed == name) {
            readers.insert(Reader::Gemini);
        }
    }
    table
}

/// Gemini CLI's `context.fileName`.
fn gemini_names(root: &Path) -> Vec<String> {
    let text = files::read_text(&root.join(".gemini/settings.json"))
        .ok()
        .flatten()
        .unwrap_or_default();
    let settings =
        jsonc_parser::parse_to_serde_value::<Value>(&text, &jsonc_parser::ParseOptions::default());
    match settings
        .as_ref()
        .ok()
        .and_then(|settings| settings.pointer("/context/fileName"))
    {
        Some(Value::String(name)) => vec![name.clone()],
        Some(Value::Array(names)) => names
            .iter()
            .filter_map(Value::as_str)
            .map(str::to_owned)
            .collect(),
        _ => vec!["GEMINI.md".into()],
    }
}

/// The existing files that `file` pulls in with `@path`.
pub(crate) fn imports(file: &Path, text: &str) -> Vec<PathBuf> {
    let prose = markdown::lines(text)
        .into_iter()
        .filter(|line| !line.fenced)
        .flat_map(|line| line.text.split('`').step_by(2));
    let named = prose
        .flat_map(str::split_whitespace)
        .filter_map(|word| word.strip_prefix('@'));
    let resolve = |name: &str| match name.strip_prefix("~/") {
        Some(rest) => Some(dirs::home()?.join(rest)),
        None => Some(paths::normalize(&file.with_file_name("").join(name))),
    };
    named
        .filter_map(|name| resolve(name.trim_end_matches(['.', ',', ';', ':', ')'])))
        .filter(|path| path.is_file())
        .collect()
}

/// The file that a write to `path` lands in, even through a link whose target does not exist yet.
pub(crate) fn destination(path: &Path) -> PathBuf {
    let follow =
        |link: &PathBuf| Some(link.with_file_name("").join(std::fs::read_link(link).ok()?));
    let last = std::iter::successors(Some(path.to_owned()), follow)
        .take(16)
        .last();
    paths::real(last.as_deref().unwrap_or(path))
}
