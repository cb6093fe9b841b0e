//! Other text under a file's own name, for linters that read only from the disk: a copy of the
//! configs in a scratch folder, with the text at the same relative path, so that overrides and
//! ignores apply as they do in the project.

use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::setup::Setup;
use super::source::Source;
use crate::base::{files, paths};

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
    _scratch: TempDir,
    /// What stands for the folder in which the linter runs.
    pub folder: PathBuf,
    pub sources: Vec<Source>,
}

impl Mirror {
    pub(crate) fn new(setup: &Setup, texts: &[(&Source, &str)]) -> io::Result<Self> {
        let scratch = scratch()?;
        let project = setup.context.project;
        let root = paths::real(scratch.path());
        let mirrored = |path: &Path| {
            path.strip_prefix(&project.root)
                .ok()
                .map(|rest| root.join(rest))
        };
        // Ends the search for ignore files, which would go on into the user's home.
        files::create_private_dir(&root.join(".git"))?;
        let mut folders: Vec<&Path> = texts
            .iter()
            .filter_map(|(source, _)| source.path.parent())
            .flat_map(|folder| project.upward(folder))
            .collect();
        folders.sort_unstable();
        folders.dedup();
        for folder in folders {
            let wanted = setup
                .inputs(folder)
                .into_iter()
                .chain(SURROUNDINGS.map(|name| folder.join(name)));
            for (file, copy) in wanted
                .filter(|file| file.is_file())
                .filter_map(|file| mirrored(&file).map(|copy| (file, copy)))
            {
                if !copy.exists()
                    && !file
                        .components()
                        .any(|part| part.as_os_str() == "node_modules")
                {
                    files::write_private(&copy, fs_err::read(&file)?)?;
                }
            }
            let packages = folder.join("node_modules");
            if let Some(link) = mirrored(&packages).filter(|_| packages.is_dir()) {
                files::create_private_dir(&link.with_file_name(""))?;
                // Only a config that extends a package needs the link. It then fails, which the
                // caller hears of.
                let _ = files::link_folder(&packages, &link);
            }
        }
        let mut sources = Vec::new();
        for (source, text) in texts {
            let path: PathBuf = root.join(&source.name).components().collect();
            files::write_private(&path, text)?;
            sources.push(Source {
                name: source.name.clone(),
                path,
                text: (*text).into(),
            });
        }
        Ok(Self {
            folder: mirrored(&setup.site.folder).unwrap_or_else(|| root.clone()),
            sources,
            _scratch: scratch,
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
