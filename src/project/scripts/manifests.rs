//! The scripts that manifests keep: those of npm, Deno, Composer and Python's project managers.

use anyhow::Result;
use serde_json::Value;

use super::shell_text::{ARGUMENTS, command};
use super::{NamedScript, ScriptFile, tox};
use crate::project::document::{self, entries, items, strings};
use crate::project::programs::TaskRunner;

pub(super) fn package(text: &str) -> Result<ScriptFile> {
    let package = document::json(text)?;
    let mut scripts = Vec::new();
    for (name, script) in entries(&package["scripts"]) {
        // Not all are text: people keep comments here, as lists.
        if let Some(text) = script.as_str() {
            scripts.push(NamedScript::new(TaskRunner::Package, name, text));
        }
    }
    Ok(ScriptFile::closed(scripts))
}

pub(super) fn deno(text: &str) -> Result<ScriptFile> {
    let config = document::jsonc(text)?;
    let mut scripts = Vec::new();
    for (name, task) in entries(&config["tasks"]) {
        let needs = strings(&task["dependencies"]);
        let mut lines: Vec<String> = needs.map(|it| command(["deno", "task", it])).collect();
        lines.extend(strings(task.get("command").unwrap_or(task)).map(str::to_owned));
        scripts.push(NamedScript::new(TaskRunner::Deno, name, lines.join("\n")));
    }
    Ok(ScriptFile::closed(scripts))
}

pub(super) fn composer(text: &str) -> Result<ScriptFile> {
    let package = document::json(text)?;
    let mut scripts = Vec::new();
    for (name, script) in entries(&package["scripts"]) {
        let lines: Vec<String> = strings(script).map(composer_line).collect();
        scripts.push(NamedScript::new(
            TaskRunner::Composer,
            name,
            lines.join("\n"),
        ));
    }
    Ok(ScriptFile::closed(scripts))
}

/// After `@` comes one of Composer's own words, or another script.
fn composer_line(line: &str) -> String {
    let Some(reference) = line.strip_prefix('@') else {
        return line.to_owned();
    };
    match reference.split_once(' ') {
        Some(("php" | "composer", _)) => reference.to_owned(),
        Some(("putenv", setting)) => format!("export {setting}"),
        _ => format!("composer run {reference}"),
    }
}

pub(super) fn pyproject(text: &str) -> Result<ScriptFile> {
    let pyproject = document::toml(text)?;
    let tool = &pyproject["tool"];
    let mut scripts = tox::in_pyproject(&tool["tox"])?;
    let tables = [
        (TaskRunner::Poe, &tool["poe"]["tasks"]),
        (TaskRunner::Pdm, &tool["pdm"]["scripts"]),
        (TaskRunner::Task, &tool["taskipy"]["tasks"]),
    ];
    for (runner, table) in tables {
        for (name, task) in entries(table) {
            let lines = python_task(runner, task, table);
            scripts.push(NamedScript::new(runner, name, with_arguments(&lines)));
        }
    }
    for (environment, settings) in entries(&tool["hatch"]["envs"]) {
        let prefix = match environment {
            "default" => String::new(),
            other => format!("{other}:"),
        };
        let table = &settings["scripts"];
        for (name, script) in entries(table) {
            let runner = format!("hatch run {prefix}");
            let lines = strings(script).map(|line| referring(line, table, &runner));
            let text = with_arguments(&lines.collect::<Vec<_>>());
            let name = format!("{prefix}{name}");
            scripts.push(NamedScript::new(TaskRunner::Hatch, &name, text));
        }
    }
    Ok(ScriptFile::closed(scripts))
}

/// The lines of a task of Poe, PDM or taskipy. `table` holds it and the others.
fn python_task(runner: TaskRunner, task: &Value, table: &Value) -> Vec<String> {
    if let Some(line) = task.as_str() {
        return vec![line.to_owned()];
    }
    if let Some(line) = task.get("cmd").or(task.get("shell")) {
        return vec![match line.as_str() {
            Some(line) => line.to_owned(),
            None => command(strings(line)),
        }];
    }
    let start = if runner == TaskRunner::Pdm {
        "pdm run "
    } else {
        "poe "
    };
    let steps = task
        .get("sequence")
        .or(task.get("composite"))
        .unwrap_or(task);
    let mut lines = Vec::new();
    for step in items(steps) {
        let line = step.get("ref").or(step.get("cmd")).unwrap_or(step);
        lines.extend(strings(line).map(|line| referring(line, table, start)));
    }
    lines
}

/// A line that opens with the name of another script in `table` starts that one.
fn referring(line: &str, table: &Value, runner: &str) -> String {
    let first_word = line.split(' ').next().unwrap_or(line);
    if table.get(first_word).is_some() {
        return format!("{runner}{line}");
    }
    line.to_owned()
}

/// PDM and Hatch write `{args}` or `{args:default}`.
fn with_arguments(lines: &[String]) -> String {
    let text = lines.join("\n");
    text.replace("{args}", ARGUMENTS).replace("{args:", "${@:-")
}
