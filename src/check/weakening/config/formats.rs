//! Which files are configs, and which reader each one goes to.

use anyhow::Result;

use super::gates::Gate;
use super::reading::Reading;
use super::settings::ListKind::ExcludedPaths;
use super::{document, javascript, other_tools, pipelines, python};
use crate::base::paths;
use crate::check::weakening::lang;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ConfigFormat {
    /// ESLint, and the linters that share its format.
    Eslint(&'static str),
    Biome,
    TypeScript,
    Jest,
    Vitest,
    Nyc,
    Next,
    Runner(&'static str),
    Package,
    IgnoreFile(&'static str),
    Pyproject,
    Ruff,
    Pyright,
    Pytest,
    Ini,
    Conftest,
    Cargo,
    Clippy,
    Golangci,
    Rubocop,
    Codecov,
    Github,
    Gitlab,
    OtherPipeline,
    PreCommit,
    Recipes,
    /// Another file of named scripts.
    Tasks,
    GitHook,
}

impl ConfigFormat {
    pub(super) fn from_path(path: &str) -> Option<Self> {
        let folder = paths::folder(path);
        let name = paths::name(path).to_ascii_lowercase();
        let (base, extension) = name
            .rsplit_once('.')
            .filter(|(base, _)| !base.is_empty())
            .unwrap_or((&name, ""));
        let is_yaml = matches!(extension, "yml" | "yaml");
        let is_known = is_yaml
            || matches!(extension, "" | "json" | "jsonc" | "toml")
            || lang::is_script(&name);
        Some(match (base, extension) {
            ("setup", "cfg")
            | ("tox" | "pytest" | ".pytest" | "mypy" | ".mypy", "ini")
            | (".flake8" | ".coveragerc" | ".pylintrc" | "pylintrc", "") => Self::Ini,
            ("conftest", "py") => Self::Conftest,
            _ if !is_known => return None,
            ("eslint.config" | ".eslintrc", _) => Self::Eslint("eslint"),
            (".oxlintrc" | "oxlint.config", _) => Self::Eslint("oxlint"),
            (".stylelintrc" | "stylelint.config", _) => Self::Eslint("stylelint"),
            ("biome", "json" | "jsonc") => Self::Biome,
            (_, "json") if base.starts_with("tsconfig") || base == "jsconfig" => Self::TypeScript,
            ("jest.config", _) => Self::Jest,
            ("vitest.config" | "vite.config" | "vitest.workspace", _) => Self::Vitest,
            (".nycrc" | ".c8rc" | "nyc.config", _) => Self::Nyc,
            ("next.config", _) => Self::Next,
            (".rubocop" | ".rubocop_todo", _) if is_yaml => Self::Rubocop,
            ("mise" | ".mise", "toml") | ("composer" | "deno", "json" | "jsonc") => Self::Tasks,
            ("taskfile", _) if is_yaml => Self::Tasks,
            (".mocharc", _) => Self::Runner("mocha"),
            ("playwright.config", _) => Self::Runner("playwright"),
            ("package", "json") => Self::Package,
            (".eslintignore", "") => Self::IgnoreFile("eslint"),
            (".stylelintignore", "") => Self::IgnoreFile("stylelint"),
            ("pyproject", "toml") => Self::Pyproject,
            ("ruff" | ".ruff", "toml") => Self::Ruff,
            ("pyrightconfig", "json") => Self::Pyright,
            ("pytest" | ".pytest", "toml") => Self::Pytest,
            ("cargo", "toml") => Self::Cargo,
            ("clippy" | ".clippy", "toml") => Self::Clippy,
            (".golangci", _) => Self::Golangci,
            ("codecov" | ".codecov", _) if is_yaml => Self::Codecov,
            _ if is_yaml
                && (folder.ends_with(".github/workflows")
                    || folder.contains(".github/actions")) =>
            {
                Self::Github
            }
            (".gitlab-ci", _) => Self::Gitlab,
            ("azure-pipelines" | ".travis" | "lefthook" | ".lefthook", _) if is_yaml => {
                Self::OtherPipeline
            }
            ("config", _) if is_yaml && folder == ".circleci" => Self::OtherPipeline,
            (".pre-commit-config", _) => Self::PreCommit,
            ("makefile" | "gnumakefile" | "justfile" | ".justfile", "") => Self::Recipes,
            ("pre-commit" | "pre-push", "")
                if folder.ends_with(".husky") || folder.ends_with("hooks") =>
            {
                Self::GitHook
            }
            _ => return None,
        })
    }

    /// CI can move between services, so all of it counts as lying in one place.
    pub(super) fn home(self, path: &str) -> &str {
        match self {
            Self::Github | Self::Gitlab | Self::OtherPipeline | Self::GitHook => "",
            _ => paths::folder(path),
        }
    }

    pub(super) fn read(self, path: &str, text: &str) -> Result<Reading> {
        let mut reading = Reading::default();
        let is_plain = matches!(
            self,
            Self::IgnoreFile(_) | Self::Conftest | Self::Recipes | Self::Tasks | Self::GitHook
        );
        let config = &if is_plain {
            serde_json::Value::Null
        } else {
            document::parse(path, text)?
        };
        match self {
            Self::Eslint(tool) => javascript::eslint(reading.tool(tool), config),
            Self::Biome => javascript::biome(reading.tool("biome"), config),
            Self::TypeScript => javascript::typescript(
                reading.tool("tsc"),
                config,
                !path.ends_with("config.json") && !path.contains(".app."),
            ),
            Self::Jest => javascript::jest(&mut reading, config),
            Self::Vitest => javascript::vitest(&mut reading, config),
            Self::Nyc => javascript::nyc(reading.tool("coverage"), config),
            Self::Runner(tool) => javascript::runner(reading.tool(tool), config),
            Self::Next => javascript::next(reading.tool("Next.js"), config),
            Self::Rubocop => other_tools::rubocop(reading.tool("rubocop"), config),
            Self::Tasks => reading
                .gates
                .extend(pipelines::tasks("task", paths::name(path), text)?),
            Self::Package => javascript::package(&mut reading, config),
            Self::IgnoreFile(tool) => {
                let patterns = text
                    .lines()
                    .map(str::trim)
                    .filter(|line| !line.is_empty() && !line.starts_with('#'));
                reading.tool(tool).items(
                    ExcludedPaths,
                    paths::name(path),
                    patterns.map(str::to_owned).collect(),
                );
            }
            Self::Pyproject => python::pyproject(&mut reading, config),
            Self::Ruff => python::ruff(reading.tool("ruff"), config),
            Self::Pyright => python::pyright(reading.tool("pyright"), config),
            Self::Pytest => python::pytest(&mut reading, &config["pytest"]),
            Self::Ini => python::sections(&mut reading, paths::name(path), config),
            Self::Conftest => python::conftest(reading.tool("pytest"), text),
            Self::Cargo => other_tools::cargo(reading.tool("cargo"), config),
            Self::Clippy => other_tools::clippy(reading.tool("clippy"), config),
            Self::Golangci => other_tools::golangci(reading.tool("golangci-lint"), config),
            Self::Codecov => other_tools::codecov(reading.tool("coverage"), config),
            Self::Github => reading.gates.push(pipelines::github(config)),
            Self::Gitlab => reading.gates.push(pipelines::gitlab(config)),
            Self::OtherPipeline => reading.gates.push(pipelines::any_commands(config)),
            Self::PreCommit => pipelines::pre_commit(&mut reading, config),
            Self::Recipes => reading.gates.extend(pipelines::recipes(path, text)?),
            Self::GitHook => reading.gates.push(Gate::new("the git hook", text)),
        }
        for gate in &mut reading.gates {
            path.clone_into(&mut gate.path);
        }
        Ok(reading)
    }
}

/// Where a tool looks for its configuration in each folder.
pub(super) fn files_of(tool: &str) -> &'static [&'static str] {
    match tool {
        "eslint" => &[
            "eslint.config.js",
            "eslint.config.mjs",
            "eslint.config.cjs",
            "eslint.config.ts",
            ".eslintrc.json",
            ".eslintrc.js",
            ".eslintrc.cjs",
            ".eslintrc.yml",
            ".eslintrc",
            "package.json",
        ],
        "oxlint" => &[".oxlintrc.json"],
        "biome" => &["biome.json", "biome.jsonc"],
        "tsc" => &["tsconfig.json"],
        "ruff" => &[".ruff.toml", "ruff.toml", "pyproject.toml"],
        "flake8" => &[".flake8", "setup.cfg", "tox.ini"],
        "mypy" => &["mypy.ini", "pyproject.toml", "setup.cfg"],
        "pyright" => &["pyrightconfig.json", "pyproject.toml"],
        "coverage" => &[".coveragerc", "pyproject.toml", "setup.cfg"],
        _ => &[],
    }
}

/// Whether one tool can take over from the other.
pub(super) fn are_rivals(one: &str, other: &str) -> bool {
    const FAMILIES: &[&[&str]] = &[
        &["eslint", "oxlint", "biome"],
        &["ruff", "flake8", "pylint"],
        &["mypy", "pyright"],
        &["jest", "vitest", "mocha"],
    ];
    FAMILIES
        .iter()
        .any(|family| family.contains(&one) && family.contains(&other))
}
