//! Whether a project uses a tool: a config, a dependency, a script or pre-commit names it. A word
//! in a comment, a description or an `echo` does not.
//!
//! Everything is looked up from a folder upward, so each package of a monorepo gets its own answer.
//! This is asked after every edit, so a file is parsed only if the tool's name is in it.

use std::path::{Path, PathBuf};

use super::ecosystem::Ecosystem;
use super::index::{Document, Index};
use super::manifest::Manifest;
use super::programs::{Purpose, ToolRun};
use super::scripts::{NamedScript, ScriptFile};
use super::{Project, document};
use crate::base::paths;
use crate::shell::{Arg, Call};

/// What shows that a tool is used.
#[derive(Clone, Debug, Default)]
pub(crate) struct ToolSigns {
    /// As a script would spell it.
    pub program: String,
    /// Its config files, the strongest first. `file#a.b` counts only if the file has that key or
    /// section.
    pub configs: Vec<String>,
    /// Its packages. A name may end in `*`.
    pub packages: Vec<(Ecosystem, String)>,
    /// The commands that show the use that is meant, such as `deno lint`. If there are none, any
    /// start of the program does, unless it only formats.
    pub commands: Vec<String>,
}

/// A place where one of the project's scripts starts a tool.
#[derive(Clone, Debug)]
pub(crate) struct Invocation {
    /// Where the tool then runs.
    pub folder: PathBuf,
    /// The words after the tool's name. What is not known shows as a variable.
    pub arguments: Vec<String>,
    pub script: NamedScript,
}

/// A config that was found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FoundConfig {
    pub file: String,
    /// The folder that it governs. The file may lie deeper, as in `.config/`.
    pub folder: String,
}

impl ToolSigns {
    /// Whether the project uses the tool for files in `folder`.
    pub(crate) fn is_used(&self, index: &Index, folder: &str) -> bool {
        !configs_above(index, &self.configs, folder).is_empty() || self.is_asked_for(index, folder)
    }

    /// Whether a dependency or a script shows that, which a config that was left behind does not.
    pub(crate) fn is_asked_for(&self, index: &Index, folder: &str) -> bool {
        for (ecosystem, package) in &self.packages {
            if has_dependency(index, folder, *ecosystem, package) {
                return true;
            }
        }
        for above in paths::upward(folder) {
            for file in self.files_naming_it(index, above) {
                match file.scripts() {
                    Ok(scripts) if self.invocations_in(index, above, scripts).is_empty() => {}
                    // It holds the name. A mistake in it must not switch the tool off.
                    Ok(_) | Err(_) => return true,
                }
            }
        }
        false
    }

    /// Each place where the scripts from `folder` upward start the tool, the nearest first.
    pub(crate) fn invocations(&self, index: &Index, folder: &str) -> Vec<Invocation> {
        let mut found = Vec::new();
        for above in paths::upward(folder) {
            for file in self.files_naming_it(index, above) {
                // A file that its own runner cannot read gives the tool no arguments.
                if let Ok(scripts) = file.scripts() {
                    found.extend(self.invocations_in(index, above, scripts));
                }
            }
        }
        found
    }

    /// Each place where CI starts the tool. That shows how it is run, but not that anybody has it
    /// installed.
    pub(crate) fn invocations_in_ci(&self, index: &Index) -> Vec<Invocation> {
        let mut found = Vec::new();
        for file in index.workflows() {
            // A workflow that cannot be read does not run.
            if file.mentions(&self.program)
                && let Ok(steps) = ScriptFile::parse_workflow(&file.name, &file.text)
            {
                found.extend(self.invocations_in(index, "", &steps));
            }
        }
        found
    }

    fn files_naming_it(&self, index: &Index, folder: &str) -> Vec<std::sync::Arc<Document>> {
        let mut files = index.script_files(folder);
        // pre-commit knows `cargo clippy` as `clippy`.
        let last_words = self.commands.iter().filter_map(|it| it.rsplit(' ').next());
        let names: Vec<&str> = last_words.chain([self.program.as_str()]).collect();
        files.retain(|file| names.iter().any(|name| file.mentions(name)));
        files
    }

    fn invocations_in(&self, index: &Index, folder: &str, file: &ScriptFile) -> Vec<Invocation> {
        let project = &index.project;
        let mut found = Vec::new();
        for script in &file.scripts {
            for call in script.split(project, folder, &[]).calls {
                if !self.is_started_by(&call) {
                    continue;
                }
                let is_placed = Arg::new(&*call.directory).is_known();
                found.push(Invocation {
                    folder: if is_placed {
                        paths::native(&call.directory).components().collect()
                    } else {
                        project.path(folder)
                    },
                    arguments: call.args.iter().map(Arg::display).collect(),
                    script: script.clone(),
                });
            }
        }
        found
    }

    fn is_started_by(&self, call: &Call) -> bool {
        let run = ToolRun::from_call(call);
        let name = run.as_ref().map_or(&call.program, |run| &run.name);
        let (program, subcommand) = name.split_once(' ').unwrap_or((name, ""));
        if self.commands.is_empty() {
            let only_formats = !subcommand.is_empty()
                && run
                    .as_ref()
                    .is_some_and(|run| run.purpose == Purpose::Format);
            return program == self.program && !only_formats;
        }
        let first_word = call.args.first().map_or("", |word| &word.text);
        let spellings = [program, name, &format!("{program} {first_word}")];
        let mut commands = self.commands.iter();
        commands.any(|command| spellings.contains(&command.as_str()))
    }
}

/// Whether a manifest from `folder` upward depends on a package, whose name may end in `*`.
pub(crate) fn depends_on(
    project: &Project,
    folder: &Path,
    ecosystem: Ecosystem,
    package: &str,
) -> bool {
    let index = Index::new(project);
    has_dependency(&index, &project.name(folder), ecosystem, package)
}

/// [`depends_on`], for one of many questions.
pub(crate) fn has_dependency(
    index: &Index,
    folder: &str,
    ecosystem: Ecosystem,
    package: &str,
) -> bool {
    // The part of the name that is the same in every spelling.
    let stem = match ecosystem {
        Ecosystem::Node => package.trim_end_matches('*'),
        _ => package
            .split(['*', '-', '_', '.'])
            .next()
            .unwrap_or(package),
    };
    let files = paths::upward(folder).flat_map(|above| index.manifests(above, ecosystem));
    files.filter(|file| file.mentions(stem)).any(|file| {
        match Manifest::parse(&file.name, &file.text) {
            Ok(manifest) => manifest.depends_on(ecosystem, package),
            // It holds the name. A mistake in it must not switch the tool off.
            Err(_) => true,
        }
    })
}

/// Each of a tool's [configs](ToolSigns::configs) from `folder` upward, the nearest first, and in
/// one folder the strongest first.
pub(crate) fn configs_above(index: &Index, configs: &[String], folder: &str) -> Vec<FoundConfig> {
    let mut found = Vec::new();
    for above in paths::upward(folder) {
        for config in configs {
            let (name, key) = config.split_once('#').unwrap_or((config, ""));
            let file = paths::join(above, name);
            if index.has_file(&file) && (key.is_empty() || has_key(index, &file, key)) {
                let folder = above.to_owned();
                found.push(FoundConfig { file, folder });
            }
        }
    }
    found
}

/// Goes by the text, so that a config with a mistake in it still counts and the tool gets to report
/// it.
fn has_key(index: &Index, name: &str, key: &str) -> bool {
    // The tool cannot read it either, and goes on to its next config.
    let Some(file) = index.document(name) else {
        return false;
    };
    if paths::extension(name) == "json" {
        let is_mentioned = file.text.contains(&format!("\"{key}\""));
        return is_mentioned && document::json(&file.text).map_or(true, |it| it.get(key).is_some());
    }
    file.text.lines().any(|line| {
        let header = line.trim_start().strip_prefix('[');
        let rest = header.and_then(|it| it.trim_start_matches(['[', ' ']).strip_prefix(key));
        rest.is_some_and(|rest| rest.starts_with([']', '.', '-', ' ']))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::scratch;

    fn ruff() -> ToolSigns {
        ToolSigns {
            program: "ruff".into(),
            configs: vec!["ruff.toml".into(), "pyproject.toml#tool.ruff".into()],
            packages: vec![(Ecosystem::Python, "ruff".into())],
            commands: Vec::new(),
        }
    }

    fn script(text: &str) -> String {
        serde_json::json!({"scripts": {"a": text}}).to_string()
    }

    fn hook(hook: &str) -> String {
        format!("exclude: ^old/\nrepos:\n- repo: x\n  hooks:\n  - {hook}\n")
    }

    fn is_used(name: &str, text: &str) -> bool {
        let (_folder, project) = scratch(&[(name, text)]);
        ruff().is_used(&Index::new(&project), "web/src")
    }

    #[test]
    fn a_config_a_dependency_a_script_or_pre_commit_shows_use() {
        for (name, text) in [
            ("web/ruff.toml", ""),
            ("pyproject.toml", "\u{feff}[tool.ruff.lint]\r\n"),
            ("pyproject.toml", "[dependency-groups]\ndev = ['Ruff>=1']"),
            ("pyproject.toml", "[dependency-groups]\ndev = ['ruff>=1'"),
            ("requirements/lint.txt", "ruff==1"),
            ("package.json", &script("tsc&&uvx ruff@0.5 check")),
            (".pre-commit-config.yaml", &hook("id: ruff-check")),
            ("Makefile", "BIN = .venv/bin\nlint:\n\t@$(BIN)/ruff check"),
            (
                "tox.ini",
                "[testenv]\ncommands =\n  lint: python -m ruff check",
            ),
            (
                "noxfile.py",
                "@nox.session\ndef a(s):\n    s.run('ruff', 'check')",
            ),
            (".config/mise.toml", "tasks.lint = 'ruff check'"),
        ] {
            assert!(is_used(name, text), "{name}: {text}");
        }
    }

    #[test]
    fn a_mere_mention_is_no_use() {
        for (name, text) in [
            ("api/ruff.toml", ""),
            (
                "pyproject.toml",
                "[tool.ruffle]\n# ruff\n[project]\nkeywords = ['ruff']",
            ),
            ("pyproject.toml", "[project]\ndependencies = ['ruff-lsp']"),
            ("requirements-dev.txt", "other  # via ruff"),
            ("package.json", &script("echo 'move to ruff one day'")),
            (
                "package.json",
                &script("rm -r .ruff_cache; git commit -m ruff"),
            ),
            (".pre-commit-config.yaml", &hook("id: ruff-format")),
            (
                "Makefile",
                "ruff:\n\t@echo \"run ruff; ruff is fast\" # ruff\n",
            ),
            ("justfile", "# ruff\nhelp:\n  echo ruff\n"),
        ] {
            assert!(!is_used(name, text), "{name}: {text}");
        }
    }

    #[test]
    fn an_invocation_has_its_folder_its_words_and_its_excludes() {
        let (_folder, project) = scratch(&[
            (
                "Makefile",
                "a:\n\tcd api && ruff check --config 'a b' $(MORE)",
            ),
            (
                ".pre-commit-config.yaml",
                &hook("{id: ruff, args: [-n], exclude: ^b}"),
            ),
        ]);
        let found = ruff().invocations(&Index::new(&project), "");
        assert_eq!(found[0].folder, project.path("api"));
        assert_eq!(found[0].arguments, ["check", "--config", "a b", "$MORE"]);
        assert_eq!(found[1].arguments, ["check", "-n"]);
        assert_eq!(found[1].script.excluded, ["^old/", "^b"]);
    }
}
