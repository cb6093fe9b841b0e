//! The commands that pre-commit, prek and lefthook run before a commit.

use anyhow::Result;
use serde_json::Value;

use super::shell_text::command;
use super::{NamedScript, ScriptFile};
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
    let repositories = items(&config["repos"]).iter();
    for hook in repositories.flat_map(|repository| items(&repository["hooks"])) {
        let Some(id) = hook["id"].as_str() else {
            continue;
        };
        let known = KNOWN_HOOKS.iter().find(|(known, _)| *known == id);
        let entry = match hook["language"].as_str() {
            // Their entries are a pattern and a message.
            Some("pygrep" | "fail") => None,
            _ => hook["entry"].as_str().or(known.map(|(_, entry)| *entry)),
        };
        // YAML reads a bare `120` as a number.
        let arguments = items(&hook["args"]).iter();
        let arguments: Vec<String> = arguments
            .map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned))
            .collect();
        let arguments = command(arguments.iter().map(String::as_str));
        let text = format!("{} {arguments}", entry.unwrap_or(id).trim_end());
        scripts.push(NamedScript {
            is_default: runs_before_a_commit(hook, config),
            only: patterns("files", hook, config),
            excluded: patterns("exclude", hook, config),
            ..NamedScript::new(TaskRunner::PreCommit, id, text)
        });
    }
    ScriptFile::closed(scripts)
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
