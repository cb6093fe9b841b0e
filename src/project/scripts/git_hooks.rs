//! The commands that pre-commit, prek and lefthook run before a commit, and CI after it.

use anyhow::Result;
use serde_json::Value;

use super::shell_text::command;
use super::{HookSource, NamedScript, ScriptFile};
use crate::project::document::{self, entries, items, strings, values};
use crate::project::programs::TaskRunner;

/// A hook from another repository has its command there. Usually that is its id, and these are the
/// exceptions.
const KNOWN_HOOKS: [(&str, &str); 14] = [
    ("ruff", "ruff check"),
    ("ruff-check", "ruff check"),
    ("ruff-format", "ruff format"),
    ("black-jupyter", "black"),
    ("prettier", "prettier --write"),
    ("biome-check", "biome check --write"),
    ("biome-lint", "biome lint --write"),
    ("biome-format", "biome format --write"),
    ("biome-ci", "biome ci"),
    ("golangci-lint", "golangci-lint run --fix"),
    ("golangci-lint-full", "golangci-lint run --fix"),
    ("sqlfluff-lint", "sqlfluff lint"),
    ("clippy", "cargo clippy"),
    ("go-vet", "go vet"),
];

pub(super) fn pre_commit(text: &str) -> Result<ScriptFile> {
    Ok(hooks(&document::yaml(text)?))
}

pub(super) fn prek(text: &str) -> Result<ScriptFile> {
    Ok(hooks(&document::toml(text)?))
}

fn hooks(config: &Value) -> ScriptFile {
    let mut scripts = Vec::new();
    for repository in items(&config["repos"]) {
        for hook in items(&repository["hooks"]) {
            scripts.extend(script(hook, repository, config));
        }
    }
    ScriptFile::closed(scripts)
}

fn script(hook: &Value, repository: &Value, config: &Value) -> Option<NamedScript> {
    let id = hook["id"].as_str()?;
    let known = KNOWN_HOOKS.iter().find(|(known, _)| *known == id);
    let entry = match hook["language"].as_str() {
        // Their entries are a pattern and a message.
        Some("pygrep" | "fail") => None,
        _ => hook["entry"].as_str().or(known.map(|(_, entry)| *entry)),
    };
    let source = HookSource {
        repository: as_text(&repository["repo"]),
        revision: as_text(&repository["rev"]),
        extras: items(&hook["additional_dependencies"])
            .iter()
            .map(as_text)
            .collect(),
    };
    let mut arguments: Vec<String> = items(&hook["args"]).iter().map(as_text).collect();
    // That repository's default, since its environment lacks the project's packages.
    if source.repository.contains("mirrors-mypy") && hook.get("args").is_none() {
        arguments.push("--ignore-missing-imports".to_owned());
    }
    let arguments = command(arguments.iter().map(String::as_str));
    let text = format!("{} {arguments}", entry.unwrap_or(id).trim_end());
    let mut script = NamedScript {
        is_default: runs_before_a_commit(hook, config),
        source: Some(source),
        ..NamedScript::new(TaskRunner::PreCommit, id, text)
    };
    // Where it is given no files, the patterns only say when it runs.
    if hook["pass_filenames"] != false {
        script.only = patterns("files", hook, config);
        script.excluded = patterns("exclude", hook, config);
    }
    Some(script)
}

/// YAML reads a bare `120` as a number.
fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

fn runs_before_a_commit(hook: &Value, config: &Value) -> bool {
    let Some(stages) = hook.get("stages").or(config.get("default_stages")) else {
        return true;
    };
    strings(stages).any(|stage| stage == "pre-commit" || stage == "commit")
}

/// The config's pattern holds as well as the hook's own.
fn patterns(key: &str, hook: &Value, config: &Value) -> Vec<String> {
    let both = strings(&config[key]).chain(strings(&hook[key]));
    both.map(str::to_owned).collect()
}

pub(super) fn lefthook(text: &str) -> Result<ScriptFile> {
    let config = document::yaml(text)?;
    let mut scripts = Vec::new();
    for (name, hook) in entries(&config) {
        let jobs = values(&hook["commands"]).chain(items(&hook["jobs"]));
        let mut lines = Vec::new();
        for job in jobs {
            let grouped = items(&job["group"]["jobs"]).iter();
            lines.extend(grouped.chain([job]).filter_map(|job| job["run"].as_str()));
        }
        if !lines.is_empty() {
            scripts.push(NamedScript::new(
                TaskRunner::Lefthook,
                name,
                lines.join("\n"),
            ));
        }
    }
    Ok(ScriptFile::closed(scripts))
}

/// The `run` steps of a GitHub workflow, each as a script named after its job.
pub(super) fn workflow(text: &str) -> Result<ScriptFile> {
    let workflow = document::yaml(text)?;
    let mut scripts = Vec::new();
    for (name, job) in entries(&workflow["jobs"]) {
        for step in items(&job["steps"]) {
            let Some(run) = step["run"].as_str() else {
                continue;
            };
            let levels = [step, &job["defaults"]["run"], &workflow["defaults"]["run"]];
            let folder = levels
                .iter()
                .find_map(|it| it["working-directory"].as_str());
            let text = format!("{}\n{run}", command(["cd", folder.unwrap_or(".")]));
            // Its steps are plain shell, as lefthook's are.
            scripts.push(NamedScript::new(TaskRunner::Lefthook, name, text));
        }
    }
    Ok(ScriptFile::closed(scripts))
}
