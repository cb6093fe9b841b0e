//! Other text under a file's own name, for linters that read only from the disk: a copy of the
//! configs in a scratch folder, with the text at the same relative path, so that overrides and
//! ignores apply as they do in the project.

use std::io;
use std::path::PathBuf;

use tempfile::TempDir;

use super::setup::Setup;
use super::source::Source;
use crate::base::{files, paths};
use crate::outcome::Broken;
use crate::tree::{Checkout, CheckoutPlan, Selection};

/// Besides its configs, what a linter reads from the folders above a file.
const SURROUNDINGS: [&str; 6] = [
    "package.json",
    "tsconfig.json",
    ".gitignore",
    ".ignore",
    ".eslintignore",
    ".editorconfig",
];
const MOST_REFERENCES: usize = 50;

pub(crate) struct Mirror {
    _checkout: Checkout,
    /// What stands for the folder in which the linter runs.
    pub folder: PathBuf,
    pub sources: Vec<Source>,
}

impl Mirror {
    pub(crate) fn new(setup: &Setup, texts: &[(&Source, &str)]) -> Result<Self, Broken> {
        let project = setup.context.project;
        let mut configs = Vec::new();
        for folder in texts
            .iter()
            .flat_map(|(source, _)| project.upward(source.folder()))
        {
            let files = setup
                .inputs(folder)
                .into_iter()
                .chain(SURROUNDINGS.map(|name| folder.join(name)));
            configs.extend(files.filter_map(|file| project.relative(&file)));
        }
        let replaced = texts
            .iter()
            .map(|(source, text)| (source.name.clone(), Some(text.as_bytes().into())));
        let plan = CheckoutPlan {
            key: &setup.context.hook.id,
            selection: Selection::Only(&configs),
            replaced: &replaced.collect(),
            deadline: std::time::Instant::now() + setup.context.time_left(),
        };
        let checkout = Checkout::update(project, &plan)?;
        let sources = texts.iter().map(|(source, text)| Source {
            name: source.name.clone(),
            path: checkout.path(&source.name),
            text: (*text).into(),
        });
        Ok(Self {
            sources: sources.collect(),
            folder: checkout.path(&project.relative(&setup.site.folder).unwrap_or_default()),
            _checkout: checkout,
        })
    }
}

/// A private folder outside the work tree, removed when it is dropped. A verdict must not depend on
/// writable state.
pub(crate) fn scratch() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("hookd-");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let in_state = crate::state::SCRATCH.path().and_then(|folder| {
        files::create_private_dir(&folder)?;
        files::expire(&folder, std::time::Duration::from_hours(24));
        builder.tempdir_in(folder)
    });
    in_state.or_else(|_| builder.tempdir())
}

/// The configs, and the files that they name in quotes, and so on: what they extend, import or load
/// as a plugin.
pub(crate) fn with_references(mut configs: Vec<PathBuf>) -> Vec<PathBuf> {
    const ENDINGS: [&str; 9] = [
        "json", "jsonc", "toml", "grit", "js", "mjs", "cjs", "ts", "mts",
    ];
    let mut next = 0;
    while next < configs.len().min(MOST_REFERENCES) {
        let config = configs[next].clone();
        next += 1;
        let Ok(Some(text)) = files::read_text(&config) else {
            continue;
        };
        for quoted in text.split(['"', '\'']).filter(|quoted| {
            !quoted.contains(['\n', '*']) && ENDINGS.contains(&paths::extension(quoted).as_str())
        }) {
            let file = paths::normalize(&config.with_file_name("").join(quoted));
            if !configs.contains(&file) && file.is_file() {
                configs.push(file);
            }
        }
    }
    configs
}
