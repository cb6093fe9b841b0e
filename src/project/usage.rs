//! Whether a project uses a tool: a config, a dependency, a script or pre-commit names it. A word
//! in a comment, a description or an `echo` does not.
//!
//! Everything is looked up from a folder upward, so each package of a monorepo gets its own answer.
//! This is asked after every edit, so a file is parsed only if the tool's name is in it.

use std::path::{Path, PathBuf};

use super::ecosystem::Ecosystem;
use super::manifest::{self, Manifest};
use super::programs::{Purpose, ToolRun};
use super::scripts::{self, NamedScript, ScriptFile};
use super::{Project, document};
use crate::base::{files, paths};
use crate::outcome::Broken;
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
    /// Whether a subcommand that only formats, as in `ruff format`, shows the use that is meant.
    pub counts_formatting: bool,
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

impl ToolSigns {
    /// Whether the project uses the tool for files in `folder`.
    pub(crate) fn is_used(&self, project: &Project, folder: &Path) -> bool {
        self.configs(project, folder).next().is_some()
            || self.is_dependency(project, folder)
            || project
                .upward(folder)
                .any(|above| self.is_in_a_script(project, above))
    }

    /// Every config file from `folder` upward, the nearest first.
    pub(crate) fn configs<'a>(
        &'a self,
        project: &'a Project,
        folder: &'a Path,
    ) -> impl Iterator<Item = PathBuf> + 'a {
        project
            .upward(folder)
            .flat_map(|above| configs_in(&self.configs, above))
    }

    fn is_dependency(&self, project: &Project, folder: &Path) -> bool {
        let mut packages = self.packages.iter();
        packages.any(|(ecosystem, package)| depends_on(project, folder, *ecosystem, package))
    }

    /// Each place where the scripts from `folder` upward start the tool, the nearest first.
    pub(crate) fn invocations(&self, project: &Project, folder: &Path) -> Vec<Invocation> {
        let mut found = Vec::new();
        for above in project.upward(folder) {
            let above = project.name(above);
            for file in scripts::files_in(project, &above) {
                // A file that its own runner cannot read gives the tool no arguments.
                found.extend(
                    self.invocations_in(project, &above, &file)
                        .unwrap_or_default(),
                );
            }
        }
        found
    }

    fn is_in_a_script(&self, project: &Project, folder: &Path) -> bool {
        let folder = project.name(folder);
        scripts::files_in(project, &folder).iter().any(|file| {
            match self.invocations_in(project, &folder, file) {
                Ok(found) => !found.is_empty(),
                // It holds the name. A mistake in it must not switch the tool off.
                Err(_) => true,
            }
        })
    }

    fn invocations_in(
        &self,
        project: &Project,
        folder: &str,
        file: &str,
    ) -> Result<Vec<Invocation>, Broken> {
        let mut found = Vec::new();
        let Some(text) = text_naming(project, file, &self.program) else {
            return Ok(found);
        };
        for script in ScriptFile::parse(file, &text)?.scripts {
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
        Ok(found)
    }

    fn is_started_by(&self, call: &Call) -> bool {
        let Some(run) = ToolRun::from_call(call) else {
            return call.program == self.program;
        };
        let (program, subcommand) = run.name.split_once(' ').unwrap_or((&run.name, ""));
        let only_formats = run.purpose == Purpose::Format && !subcommand.is_empty();
        program == self.program && (self.counts_formatting || !only_formats)
    }

    /// Whether a file of this name could show use of the tool, or configure it.
    pub(crate) fn may_show_in(&self, path: &str) -> bool {
        let mut configs = self.configs.iter();
        configs.any(|config| config.split('#').next() == Some(paths::name(path)))
            || scripts::is_script_file(path)
            || manifest::ecosystem(path).is_some()
    }
}

/// Whether a manifest from `folder` upward depends on a package, whose name may end in `*`.
pub(crate) fn depends_on(
    project: &Project,
    folder: &Path,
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
    let above = project.upward(folder);
    let mut names = above.flat_map(|above| manifest::names_in(project, above, ecosystem));
    names.any(|name| {
        let Some(text) = text_naming(project, &name, stem) else {
            return false;
        };
        match Manifest::parse(&name, &text) {
            Ok(manifest) => manifest.depends_on(ecosystem, package),
            // It holds the name. A mistake in it must not switch the tool off.
            Err(_) => true,
        }
    })
}

/// A file's text, if it holds a name in any letter case.
fn text_naming(project: &Project, file: &str, name: &str) -> Option<String> {
    // What cannot be read at all, the project's own tools cannot be started from either.
    let text = document::read(project, file).ok()??;
    let holds_it = text.to_lowercase().contains(&name.to_lowercase());
    holds_it.then_some(text)
}

/// Those of a tool's [configs](ToolSigns::configs) that `folder` itself has, the strongest first.
pub(crate) fn configs_in<'a>(
    configs: &'a [String],
    folder: &'a Path,
) -> impl Iterator<Item = PathBuf> + 'a {
    configs.iter().filter_map(|config| {
        let (name, key) = config.split_once('#').unwrap_or((config, ""));
        let file = folder.join(name);
        (file.is_file() && (key.is_empty() || has_key(&file, key))).then_some(file)
    })
}

/// Goes by the text, so that a config with a mistake in it still counts and the tool gets to report
/// it.
fn has_key(file: &Path, key: &str) -> bool {
    // The tool cannot read it either, and goes on to its next config.
    let Ok(Some(text)) = files::read_text(file) else {
        return false;
    };
    if file.extension().is_some_and(|it| it == "json") {
        let is_mentioned = text.contains(&format!("\"{key}\""));
        return is_mentioned && document::json(&text).map_or(true, |it| it.get(key).is_some());
    }
    text.lines().any(|line| {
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
            counts_formatting: false,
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
        ruff().is_used(&project, &project.path("web/src"))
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
        let found = ruff().invocations(&project, &project.root);
        assert_eq!(found[0].folder, project.path("api"));
        assert_eq!(found[0].arguments, ["check", "--config", "a b", "$MORE"]);
        assert_eq!(found[1].arguments, ["check", "-n"]);
        assert_eq!(found[1].script.excluded, ["^old/", "^b"]);
    }
}
