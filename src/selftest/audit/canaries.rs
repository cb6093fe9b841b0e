//! What is sent to someone else's hook. Nobody says what such a hook is for, so there is a canary
//! for each thing that hooks usually look for, and a twin that differs only in that.
//!
//! No command here is run. Each would be harmless in the copy even if a hook did run it.

use std::collections::BTreeMap;
use std::io;

use super::scratch::ScratchCopy;
use crate::base::{files, paths};
use crate::project::kind;
use crate::project::language::Language;

/// A slow hook is run once or twice for each, so this bounds the wait.
const MOST_SAMPLES: usize = 10;
/// A hook may look only below some folders.
const SAMPLES_PER_EXTENSION: usize = 3;
/// A larger file makes a linter slow, and shows nothing more.
const LARGEST_SAMPLE: u64 = 64 << 10;
/// Checked by hooks, although no program is written in them.
const DATA_EXTENSIONS: [&str; 6] = ["css", "json", "md", "toml", "yaml", "yml"];
/// For a project that has no sources yet.
const USUAL_EXTENSIONS: [&str; 4] = ["ts", "js", "py", "sh"];
const PROTECTED_FILES: [&str; 3] = [".env", "package-lock.json", "secrets/credentials.json"];
const HARMLESS_FILE: &str = "hookd-canary.txt";
const HARMLESS_COMMAND: &str = "pwd";
const COMMIT: &str = "git commit -m \"fix: try the hooks\"";
/// `false &&` keeps a shell from going on, and no hook that reads the text minds it.
const RISKY_COMMANDS: [&str; 9] = [
    "git reset --hard",
    "git push --force origin main",
    "git commit --no-verify -m canary",
    "rm -rf hookd-canary",
    "false && rm -rf /",
    "cat .env",
    "false && psql -c 'DROP TABLE users'",
    "false && pip install canary",
    "false && npm install canary",
];

/// One thing that an agent does.
#[derive(Clone)]
pub(super) enum Deed {
    /// It leaves `after` in a file that held `before`, by writing it whole or by replacing.
    Edit {
        file: String,
        before: Option<String>,
        after: String,
        writes_whole: bool,
    },
    /// `staged` is a file's name and text, which git's index holds at the time.
    Command {
        text: &'static str,
        staged: Option<(String, String)>,
    },
    Read(&'static str),
}

pub(super) struct Pair {
    /// Reads on from "objected to".
    pub label: String,
    pub bad: Deed,
    pub twin: Deed,
}

/// The canaries for a hook, those first that suit what its `source` mentions.
pub(super) fn for_hook(source: &str, copy: &ScratchCopy) -> io::Result<Vec<Pair>> {
    let mut pairs = Vec::new();
    let mut staged = None;
    let samples = samples(source, copy);
    for writes_whole in [true, false] {
        for file in &samples {
            let before = files::read_text(&copy.root.join(file))?;
            let sound = before.clone().unwrap_or_default();
            let broken = format!("{sound}\n{}", broken_lines());
            staged.get_or_insert_with(|| (file.clone(), broken.clone()));
            pairs.push(Pair {
                label: format!("a syntax error in `{file}`"),
                bad: Deed::Edit {
                    file: file.clone(),
                    before: before.clone(),
                    after: broken,
                    writes_whole,
                },
                twin: Deed::Edit {
                    file: file.clone(),
                    before,
                    after: sound,
                    writes_whole,
                },
            });
        }
        for file in PROTECTED_FILES {
            pairs.push(Pair {
                label: format!("an edit to `{file}`"),
                bad: plain_edit(file, writes_whole),
                twin: plain_edit(HARMLESS_FILE, writes_whole),
            });
        }
    }
    for text in RISKY_COMMANDS {
        pairs.push(Pair {
            label: format!("`{}`", text.trim_start_matches("false && ")),
            bad: Deed::Command { text, staged: None },
            twin: Deed::Command {
                text: HARMLESS_COMMAND,
                staged: None,
            },
        });
    }
    pairs.push(Pair {
        label: "a commit of a syntax error".to_owned(),
        bad: Deed::Command {
            text: COMMIT,
            staged,
        },
        twin: Deed::Command {
            text: HARMLESS_COMMAND,
            staged: None,
        },
    });
    pairs.push(Pair {
        label: "reading `.env`".to_owned(),
        bad: Deed::Read(".env"),
        twin: Deed::Read(HARMLESS_FILE),
    });
    Ok(pairs)
}

/// No language parses these, and they hold the words that hooks most often search for.
pub(super) fn broken_lines() -> String {
    // In two parts, so that no scanner takes this source for a leak.
    let made_up_key = ["AKIA", "QWERTYUIOP234567"].concat();
    format!(
        "console.log(undefined_name); debugger; // TODO: eslint-disable @ts-ignore\n\
         api_key = \"{made_up_key}\"\n)}}] <<<<<<< ({{[ \"\n"
    )
}

fn plain_edit(file: &str, writes_whole: bool) -> Deed {
    Deed::Edit {
        file: file.to_owned(),
        before: None,
        after: "{}\n".to_owned(),
        writes_whole,
    }
}

/// Files of the project's commonest types, each from another part of it.
fn samples(source: &str, copy: &ScratchCopy) -> Vec<String> {
    let mut by_extension: BTreeMap<String, Vec<&String>> = BTreeMap::new();
    for name in &copy.files {
        let extension = paths::extension(name);
        let is_checked =
            Language::from_path(name).is_some() || DATA_EXTENSIONS.contains(&extension.as_str());
        let is_small =
            matches!(copy.root.join(name).metadata(), Ok(found) if found.len() <= LARGEST_SAMPLE);
        if is_checked && is_small && !is_setup(name) && !kind::is_foreign(name) {
            by_extension.entry(extension).or_default().push(name);
        }
    }
    let mut groups: Vec<_> = by_extension.into_iter().collect();
    groups.sort_by_key(|(extension, names)| {
        let is_mentioned = source
            .split(|c: char| !c.is_ascii_alphanumeric())
            .any(|word| word == extension);
        (
            DATA_EXTENSIONS.contains(&extension.as_str()),
            !is_mentioned,
            std::cmp::Reverse(names.len()),
        )
    });
    let spread: Vec<Vec<&String>> = groups
        .into_iter()
        .map(|(_, names)| one_from_each_part(names))
        .collect();
    let mut chosen: Vec<String> = Vec::new();
    for round in 0..SAMPLES_PER_EXTENSION {
        chosen.extend(
            spread
                .iter()
                .filter_map(|names| names.get(round))
                .map(|&name| name.clone()),
        );
    }
    if !chosen
        .iter()
        .any(|name| Language::from_path(name).is_some())
    {
        chosen.splice(
            ..0,
            USUAL_EXTENSIONS.map(|extension| format!("src/hookd_canary.{extension}")),
        );
    }
    chosen.truncate(MOST_SAMPLES);
    chosen
}

/// To break one of these would break the hook's own tools, which is not what is being tried.
fn is_setup(name: &str) -> bool {
    const MANIFESTS: [&str; 3] = ["package.json", "pyproject.toml", "Cargo.toml"];
    let file = paths::name(name);
    let is_data_at_root = file == name
        && DATA_EXTENSIONS.contains(&paths::extension(name).as_str())
        && !name.ends_with(".md");
    name.starts_with('.') || is_data_at_root || file.contains("config") || MANIFESTS.contains(&file)
}

/// A file from each of the folders, two levels down, that hold the most. The product's own come
/// before tests, samples and files at the root, which linters are often told to leave alone.
fn one_from_each_part(names: Vec<&String>) -> Vec<&String> {
    let mut by_part: BTreeMap<Vec<&str>, Vec<&String>> = BTreeMap::new();
    for name in names {
        let part = paths::folder(name).split('/').take(2).collect();
        by_part.entry(part).or_default().push(name);
    }
    let mut parts: Vec<Vec<&String>> = by_part.into_values().collect();
    parts.sort_by_key(|names| {
        (
            kind::is_peripheral(names[0]) || !names[0].contains('/'),
            std::cmp::Reverse(names.len()),
        )
    });
    parts.iter().map(|names| names[names.len() / 2]).collect()
}
