//! The programs that read instruction files: which a project uses, and which files each one loads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agent;
use crate::base::markdown;
use crate::base::{dirs, env, files, paths};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reader {
    Claude,
    Codex,
    Gemini,
    Copilot,
    Vscode,
    Cursor,
    Windsurf,
}

pub(crate) type Readers = BTreeSet<Reader>;

/// How much of one file a reader takes. It drops the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    Bytes(usize),
    Characters(usize),
}

impl Reader {
    pub(crate) const ALL: [Self; 7] = [
        Self::Claude,
        Self::Codex,
        Self::Gemini,
        Self::Copilot,
        Self::Vscode,
        Self::Cursor,
        Self::Windsurf,
    ];

    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Copilot => "Copilot CLI",
            Self::Vscode => "VS Code",
            Self::Cursor => "Cursor",
            Self::Windsurf => "Windsurf",
        }
    }

    /// Judged by the repository alone, so that every clone gets the same answer.
    pub(crate) fn in_use(root: &Path) -> Readers {
        let used = |reader: &Self| {
            reader
                .signs()
                .iter()
                .any(|sign| root.join(sign).symlink_metadata().is_ok())
        };
        let found: Readers = Self::ALL.into_iter().filter(used).collect();
        if found.is_empty() {
            [Self::Claude, Self::Codex].into()
        } else {
            found
        }
    }

    fn signs(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &[".claude", "CLAUDE.md", "CLAUDE.local.md"],
            Self::Codex => &[".codex", "AGENTS.md", "AGENTS.override.md"],
            Self::Gemini => &[".gemini", "GEMINI.md"],
            Self::Copilot => &[
                ".github/hooks",
                ".github/copilot-instructions.md",
                ".github/instructions",
            ],
            Self::Vscode => &[".github/copilot-instructions.md", ".github/instructions"],
            Self::Cursor => &[".cursor", ".cursorrules"],
            Self::Windsurf => &[".devin", ".windsurf", ".windsurfrules"],
        }
    }

    /// The folder of its machine-wide settings.
    pub(crate) fn home(self) -> Option<PathBuf> {
        match self {
            Self::Claude => agent::claude_home(),
            Self::Codex => agent::codex_home(),
            Self::Gemini => Some(
                env::path("GEMINI_CLI_HOME")
                    .or_else(dirs::home)?
                    .join(".gemini"),
            ),
            Self::Copilot => {
                env::path("COPILOT_HOME").or_else(|| Some(dirs::home()?.join(".copilot")))
            }
            Self::Windsurf => Some(dirs::home()?.join(".codeium/windsurf")),
            Self::Vscode | Self::Cursor => None,
        }
    }

    /// The instruction file that it loads in every project.
    pub(crate) fn user_file(self) -> Option<PathBuf> {
        let home = self.home()?;
        Some(home.join(match self {
            Self::Claude => "CLAUDE.md",
            Self::Codex if home.join("AGENTS.override.md").exists() => "AGENTS.override.md",
            Self::Codex => "AGENTS.md",
            Self::Gemini => "GEMINI.md",
            Self::Copilot => "copilot-instructions.md",
            Self::Windsurf => "memories/global_rules.md",
            Self::Vscode | Self::Cursor => return None,
        }))
    }

    /// Whether it follows `@path` in an instruction file.
    pub(crate) fn follows_imports(self) -> bool {
        matches!(self, Self::Claude | Self::Gemini)
    }

    /// What it takes of one of a project's files, or of the user's own.
    pub(crate) fn limit(self, in_project: bool) -> Option<Limit> {
        match self {
            Self::Codex if in_project => {
                let config = || {
                    files::read_text(&self.home()?.join("config.toml"))
                        .ok()??
                        .parse::<toml::Table>()
                        .ok()
                };
                let set = config().and_then(|config| {
                    config
                        .get("project_doc_max_bytes")?
                        .as_integer()?
                        .try_into()
                        .ok()
                });
                Some(Limit::Bytes(set.unwrap_or(32 << 10)))
            }
            Self::Windsurf => Some(Limit::Characters(if in_project { 12_000 } else { 6_000 })),
            _ => None,
        }
    }
}

impl Limit {
    /// The byte offset at which `text` is cut, if it is.
    pub(crate) fn cuts(self, text: &str) -> Option<usize> {
        match self {
            Self::Bytes(limit) => (text.len() > limit).then_some(limit),
            Self::Characters(limit) => text.char_indices().nth(limit).map(|(at, _)| at),
        }
    }
}

impl std::fmt::Display for Limit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Bytes(limit) => write!(f, "{limit} bytes"),
            Self::Characters(limit) => write!(f, "{limit} characters"),
        }
    }
}

/// The instruction files that can be at a project's root, and who loads each by its name.
pub(crate) fn root_files(root: &Path) -> Vec<(&'static str, Readers)> {
    use Reader::{Claude, Codex, Copilot, Cursor, Gemini, Vscode, Windsurf};
    let overridden = root.join("AGENTS.override.md").exists();
    let gemini_names = gemini_names(root);
    let table: [(&str, &[Reader]); 9] = [
        (
            "AGENTS.md",
            if overridden {
                &[Copilot, Vscode, Cursor, Windsurf]
            } else {
                &[Codex, Copilot, Vscode, Cursor, Windsurf]
            },
        ),
        ("CLAUDE.md", &[Claude, Copilot]),
        ("GEMINI.md", &[Copilot]),
        (".github/copilot-instructions.md", &[Copilot, Vscode]),
        (".cursorrules", &[Cursor]),
        (".windsurfrules", &[Windsurf]),
        ("AGENTS.override.md", &[Codex]),
        (".claude/CLAUDE.md", &[Claude]),
        ("CLAUDE.local.md", &[Claude]),
    ];
    let gemini = |name: &str| {
        gemini_names
            .iter()
            .any(|listed| listed == name)
            .then_some(Gemini)
    };
    table
        .into_iter()
        .map(|(name, readers)| (name, readers.iter().copied().chain(gemini(name)).collect()))
        .collect()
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
