//! Whether a project uses a tool: a config, a dependency, a script or pre-commit names it.

use std::path::{Path, PathBuf};

use super::{Manifest, OnPath, Tool, upward};
use crate::base::files;
use crate::project::Project;

/// Files that list the commands a project runs.
const RUNNERS: [&str; 8] = [
    ".pre-commit-config.yaml",
    "prek.toml",
    "lefthook.yml",
    "Makefile",
    "justfile",
    "Taskfile.yml",
    "tox.ini",
    "noxfile.py",
];
/// Files that list Python dependencies, besides those named after requirements.
const PYTHON_MANIFESTS: [&str; 5] = [
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
    "Pipfile",
    "environment.yml",
];

impl Tool {
    /// Whether the project uses the tool for files in `folder`.
    pub(crate) fn is_used(&self, project: &Project, folder: &Path) -> bool {
        self.config(project, folder).is_some()
            || self.is_npm_dependency(project, folder)
            || (self.path == OnPath::Enough && self.on_path().is_some())
            || !self.invocations(project, folder).is_empty()
            || upward(project, folder).any(|above| self.is_python_dependency_in(above))
    }

    /// The nearest config file, from `folder` upward.
    pub(crate) fn config(&self, project: &Project, folder: &Path) -> Option<PathBuf> {
        upward(project, folder).find_map(|above| self.configs_in(above).next())
    }

    /// Every config file from `folder` upward, the nearest first.
    pub(crate) fn all_configs(&self, project: &Project, folder: &Path) -> Vec<PathBuf> {
        upward(project, folder)
            .flat_map(|above| self.configs_in(above))
            .collect()
    }

    /// The config files in `folder` itself, the strongest first.
    pub(crate) fn configs_in<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = PathBuf> + 'a {
        self.configs
            .iter()
            .filter_map(|config| match config.split_once('#') {
                None => Some(folder.join(config)).filter(|file| file.is_file()),
                Some((name, key)) => Some(folder.join(name)).filter(|file| has_key(file, key)),
            })
    }

    /// Each place where the project's own scripts start the tool: the script's folder, and the
    /// words after the tool's name.
    pub(crate) fn invocations(
        &self,
        project: &Project,
        folder: &Path,
    ) -> Vec<(PathBuf, Vec<String>)> {
        let mut found = Vec::new();
        for above in upward(project, folder) {
            let scripts = Manifest::read(above)
                .into_iter()
                .flat_map(|manifest| manifest.scripts());
            for text in scripts.chain(RUNNERS.iter().filter_map(|name| read(&above.join(name)))) {
                let commands = code_lines(&text).flat_map(|line| line.split(['&', '|', ';']));
                found.extend(
                    commands.filter_map(|command| {
                        Some((above.to_owned(), self.arguments_in(command)?))
                    }),
                );
            }
        }
        found
    }

    /// Whether a file of this name, without its folder, could show use of the tool or configure it.
    pub(crate) fn may_be_named_in(&self, name: &str) -> bool {
        let is_config = self
            .configs
            .iter()
            .any(|config| config.split('#').next() == Some(name));
        is_config
            || name == "package.json"
            || RUNNERS.contains(&name)
            || PYTHON_MANIFESTS.contains(&name)
            || name.contains("requirements")
    }

    pub(super) fn is_npm_dependency(&self, project: &Project, folder: &Path) -> bool {
        let Some(package) = &self.npm else {
            return false;
        };
        upward(project, folder)
            .filter_map(Manifest::read)
            .any(|manifest| manifest.depends_on(package))
    }

    pub(super) fn is_python_dependency_in(&self, folder: &Path) -> bool {
        let Some(package) = &self.pypi else {
            return false;
        };
        let has_project = ["pyproject.toml", "setup.py", "requirements.txt"]
            .iter()
            .any(|name| folder.join(name).is_file());
        let usual = [
            "requirements-dev.txt",
            "requirements_dev.txt",
            "dev-requirements.txt",
        ]
        .map(|name| folder.join(name));
        // A folder of sources may be huge, so only one that looks like a project's top is listed.
        let listed = has_project
            .then(|| folder.to_owned())
            .into_iter()
            .chain([folder.join("requirements")]);
        let requirements = listed
            .flat_map(|folder| std::fs::read_dir(folder).into_iter().flatten().flatten())
            .map(|entry| entry.path());
        let requirements = requirements.filter(|file| {
            let name = file.strip_prefix(folder).unwrap_or(file).to_string_lossy();
            name.contains("requirements")
                && file
                    .extension()
                    .is_some_and(|ending| ending == "txt" || ending == "in")
        });
        let names_it = |text: String| {
            let lines = code_lines(&text)
                .filter(|line| !line.starts_with("description") && !line.starts_with("keywords"));
            lines
                .flat_map(|line| {
                    line.split(|letter: char| !letter.is_alphanumeric() && !"-_./".contains(letter))
                })
                .any(|word| word == package)
        };
        let mut candidates = PYTHON_MANIFESTS
            .iter()
            .map(|name| folder.join(name))
            .chain(usual)
            .chain(requirements);
        candidates.any(|file| read(&file).is_some_and(names_it))
    }

    fn arguments_in(&self, command: &str) -> Option<Vec<String>> {
        let mut words = command
            .split(|letter: char| letter.is_whitespace() || letter == '"' || letter == '\'')
            .map(|word| word.trim_matches([',', '(', ')', '[', ']']))
            .filter(|word| !word.is_empty());
        words.find(|word| {
            let name = word
                .trim_start_matches('@')
                .rsplit_once("bin/")
                .map_or(word.trim_start_matches('@'), |(_, name)| name);
            name == self.program || self.aliases.iter().any(|alias| alias == name)
        })?;
        Some(words.map(str::to_owned).collect())
    }
}

/// A file that cannot be read names nothing. If it is the tool's own config, the tool will say so.
fn read(file: &Path) -> Option<String> {
    files::read_text(file).ok().flatten()
}

/// The lines without their comments.
fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .map(|line| line.split(" #").next().unwrap_or(line).trim())
        .filter(|line| !line.starts_with('#'))
}

/// Goes by the text, so that a config with a mistake in it still counts and the tool gets to report
/// it.
fn has_key(file: &Path, key: &str) -> bool {
    let Some(text) = read(file) else { return false };
    if file.extension().is_some_and(|ending| ending == "json") {
        let parsed = serde_json::from_str::<serde_json::Value>(&text);
        return parsed.map_or_else(
            |_| text.contains(&format!("\"{key}\"")),
            |value| value.get(key).is_some(),
        );
    }
    code_lines(&text).any(|line| {
        let rest = line
            .strip_prefix('[')
            .and_then(|header| header.trim_start_matches(['[', ' ']).strip_prefix(key));
        rest.is_some_and(|rest| rest.starts_with([']', '.', '-', ' ']))
    })
}
