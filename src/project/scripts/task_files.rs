//! The tasks of mise and of a Taskfile.

use anyhow::Result;
use serde_json::Value;

use super::shell_text::{ARGUMENTS, UNKNOWN_VALUE, command, fill_templates, separate_lines};
use super::{NamedScript, ScriptFile};
use crate::base::{paths, walk};
use crate::outcome::Broken;
use crate::project::Project;
use crate::project::document::{self, entries, items, strings};
use crate::project::programs::TaskRunner;

/// Every program in one of these is a task of mise, named after its path.
const MISE_FOLDERS: [&str; 5] = [
    "mise-tasks",
    ".mise-tasks",
    "mise/tasks",
    ".mise/tasks",
    ".config/mise/tasks",
];
/// Projects have some dozens.
const MOST_FILE_TASKS: usize = 10_000;

pub(super) fn mise(text: &str) -> Result<ScriptFile> {
    let config = document::toml(text)?;
    let mut file = ScriptFile {
        scripts: Vec::new(),
        is_open_ended: config["task_config"].get("includes").is_some(),
    };
    for (name, task) in entries(&config["tasks"]) {
        let mut lines = mise_needs(task);
        if let Some(folder) = task["dir"].as_str() {
            lines.push(format!("cd \"{folder}\""));
        }
        lines.extend(strings(&task["file"]).map(|file| format!("./{}", command([file]))));
        for step in items(task.get("run").unwrap_or(task)) {
            lines.extend(step.as_str().map(str::to_owned));
            let others = strings(&step["task"]).chain(strings(&step["tasks"]));
            lines.extend(others.map(mise_run));
        }
        let text = fill_templates(&lines.join("\n"), |inside| match inside {
            "config_root" => ".".to_owned(),
            _ if inside.starts_with("arg(") => ARGUMENTS.to_owned(),
            _ => UNKNOWN_VALUE.to_owned(),
        });
        file.scripts
            .push(NamedScript::new(TaskRunner::Mise, name, text));
        for alias in strings(&task["alias"]) {
            let script = NamedScript::new(TaskRunner::Mise, alias, mise_run(name));
            file.scripts.push(script);
        }
    }
    Ok(file)
}

fn mise_needs(task: &Value) -> Vec<String> {
    let needs = items(&task["depends"])
        .iter()
        .chain(items(&task["depends_post"]));
    let names = needs.filter_map(|need| need.get("task").unwrap_or(need).as_str());
    names.map(mise_run).collect()
}

/// The task's name may be followed by arguments.
fn mise_run(task: &str) -> String {
    format!("mise run {}", command(task.split_whitespace()))
}

/// The tasks that are files of their own. Each becomes a call of its file, after what it needs.
pub(super) fn mise_file_tasks(project: &Project, folder: &str) -> Result<Vec<NamedScript>, Broken> {
    let mut scripts = Vec::new();
    for tasks in MISE_FOLDERS {
        let top = project.path(&paths::join(folder, tasks));
        if !top.is_dir() {
            continue;
        }
        for entry in walk::below(&top, MOST_FILE_TASKS, |_| true) {
            let path = entry?.into_path();
            let Some(below) = paths::relative(&path, &top) else {
                continue;
            };
            let Some(text) = document::read(project, &project.name(&path))? else {
                continue;
            };
            let mut lines = mise_needs(&file_task_settings(&text));
            lines.push(command([format!("./{tasks}/{below}").as_str()]));
            let name = below.trim_end_matches(".sh").trim_end_matches("/_default");
            let name = name.replace('/', ":");
            scripts.push(NamedScript::new(TaskRunner::Mise, &name, lines.join("\n")));
        }
    }
    Ok(scripts)
}

/// A file task has its settings in comments: `#MISE depends=["build"]`.
fn file_task_settings(text: &str) -> Value {
    let marks = ["#MISE ", "# [MISE] ", "#[MISE] "];
    let lines = text.lines();
    let lines = lines.filter_map(|line| marks.iter().find_map(|mark| line.strip_prefix(mark)));
    // mise, too, passes over settings that do not parse.
    document::toml(&lines.collect::<Vec<_>>().join("\n")).unwrap_or_default()
}

pub(super) fn taskfile(text: &str) -> Result<ScriptFile> {
    let config = document::yaml(text)?;
    let mut file = ScriptFile {
        scripts: Vec::new(),
        is_open_ended: config.get("includes").is_some(),
    };
    for (name, task) in entries(&config["tasks"]) {
        let mut lines = Vec::new();
        for need in items(&task["deps"]) {
            let names = strings(need.get("task").unwrap_or(need));
            lines.extend(names.map(|name| command(["task", name])));
        }
        let start = task["dir"].as_str().map(|it| format!("cd \"{it}\" && "));
        let start = start.unwrap_or_default();
        for step in items(task.get("cmds").unwrap_or(task)) {
            let own = strings(step.get("cmd").unwrap_or(step));
            lines.extend(own.map(|line| format!("{start}{line}")));
            lines.extend(strings(&step["task"]).map(|name| command(["task", name])));
        }
        let text = fill_templates(&separate_lines(&lines), |inside| {
            let variable = &config["vars"][inside.trim_start_matches('.')];
            match inside {
                ".CLI_ARGS" => ARGUMENTS.to_owned(),
                _ => variable.as_str().unwrap_or(UNKNOWN_VALUE).to_owned(),
            }
        });
        file.scripts.push(NamedScript {
            is_default: name == "default",
            ..NamedScript::new(TaskRunner::Task, name, text)
        });
    }
    Ok(file)
}
