//! Steps from a project's task runner. A task has the flags and variables that the project means its
//! tools to have, so it replaces the step that was guessed from a manifest.

use std::collections::BTreeSet;

use super::scripts::{FoundScript, KINDS, first_safe, usual_names};
use super::{GateStep, Search, StepKind};
use crate::base::paths;
use crate::outcome::Broken;
use crate::process;
use crate::project::environments;
use crate::project::programs::{self, TaskRunner};
use crate::project::scripts::ScriptFile;

/// Each runner with the words before a task's name. The first that has a task of a kind wins.
const RUNNERS: [(TaskRunner, &[&str]); 9] = [
    (TaskRunner::Just, &["just"]),
    (TaskRunner::Mise, &["mise", "run"]),
    (TaskRunner::Make, &["make"]),
    (TaskRunner::Task, &["task"]),
    (TaskRunner::Poe, &["poe"]),
    (TaskRunner::Pdm, &["pdm", "run"]),
    (TaskRunner::Deno, &["deno", "task"]),
    (TaskRunner::Tox, &["tox", "-e"]),
    (TaskRunner::Nox, &["nox", "-s"]),
];
/// A task of such a name may be for anything, so it counts only if it is seen to run tests.
const VAGUE_NAMES: [&str; 3] = ["check", "verify", "ci"];

pub(super) fn find(search: &mut Search) -> Result<(), Broken> {
    let packages = search.plan.steps.iter().map(|step| step.folder.clone());
    let folders: BTreeSet<String> = packages.chain([String::new()]).collect();
    let mut covered: Vec<(String, StepKind)> = Vec::new();
    for folder in folders {
        let files = task_files(search, &folder);
        // What `make build` leaves behind, and how long it takes, is anybody's guess.
        for kind in KINDS.into_iter().filter(|kind| *kind != StepKind::Build) {
            if !covered.contains(&(folder.clone(), kind)) {
                let replaced = add_task(search, kind, &folder, &files)?;
                covered.extend(replaced.into_iter().map(|step| (step.folder, kind)));
            }
        }
    }
    Ok(())
}

struct TaskFile {
    runner: TaskRunner,
    starter: &'static [&'static str],
    tasks: ScriptFile,
}

fn task_files(search: &mut Search, folder: &str) -> Vec<TaskFile> {
    let mut files = Vec::new();
    for (runner, starter) in RUNNERS {
        match ScriptFile::in_folder(search.project, folder, runner) {
            Ok(None) => {}
            Ok(Some(tasks)) => files.push(TaskFile {
                runner,
                starter,
                tasks,
            }),
            Err(broken) => {
                let note = (
                    StepKind::Test,
                    format!("no task is taken: {}", broken.cause),
                );
                if !search.plan.left_out.contains(&note) {
                    search.plan.left_out.push(note);
                }
            }
        }
    }
    files
}

/// Adds the folder's task of one kind, and gives the steps that it replaces.
fn add_task(
    search: &mut Search,
    kind: StepKind,
    folder: &str,
    files: &[TaskFile],
) -> Result<Vec<GateStep>, Broken> {
    let mut last_resort = None;
    for file in files {
        let names = task_names(search, kind, folder, file)?;
        let Some(task) = first_safe(search, kind, folder, file.starter, &names)? else {
            continue;
        };
        if !is_better_than_a_guess(search, file.runner, &task) {
            last_resort.get_or_insert(task.step);
            continue;
        }
        let project = search.project;
        let is_replaced = |step: &mut GateStep| stands_for(project, &task, step);
        let replaced = search.plan.steps.extract_if(.., is_replaced).collect();
        search.plan.steps.push(task.step);
        return Ok(replaced);
    }
    let mut steps = search.plan.steps.iter();
    let has_tests = steps.any(|it| it.kind == Some(kind) && paths::is_within(&it.folder, folder));
    if kind == StepKind::Test && !has_tests {
        search.plan.steps.extend(last_resort);
    }
    Ok(Vec::new())
}

fn task_names(
    search: &mut Search,
    kind: StepKind,
    folder: &str,
    file: &TaskFile,
) -> Result<Vec<&'static str>, Broken> {
    let mut names = usual_names(kind).to_vec();
    names.retain(|name| file.tasks.get(name).is_some());
    if kind != StepKind::Test || !names.is_empty() {
        return Ok(names);
    }
    // With the Python at hand, and not the whole matrix.
    if file.runner == TaskRunner::Tox && file.tasks.get("*").is_some() {
        return Ok(vec!["py"]);
    }
    for name in VAGUE_NAMES {
        if file.tasks.get(name).is_none() {
            continue;
        }
        let step = GateStep::found(kind, folder, &[file.starter, &[name]].concat());
        // Automake and GNU's conventions give `check` no other meaning.
        let is_conventional = file.runner == TaskRunner::Make && search.plan.steps.is_empty();
        if is_conventional
            || search
                .contents(&step)?
                .calls
                .iter()
                .any(programs::is_test_run)
        {
            names.push(name);
        }
    }
    Ok(names)
}

/// Not if its runner is missing, if it does nothing, or if it would install packages, start
/// containers or build a second environment at every stop.
fn is_better_than_a_guess(search: &Search, runner: TaskRunner, task: &FoundScript) -> bool {
    let root = &search.project.root;
    let folder = search.project.path(&task.step.folder);
    let programs = environments::program_folders(&folder, root);
    let has_environment = environments::python_program("python", &folder, root).is_some();
    let builds_another = has_environment && matches!(runner, TaskRunner::Tox | TaskRunner::Nox);
    process::find(&task.step.words[0], &programs, &folder).is_some()
        && !task.contents.is_placeholder()
        && !task.contents.reaches_outside()
        && !builds_another
}

/// Whether a task does the job of a guessed step: it works in that step's folder, with no sign of
/// being for another language only.
fn stands_for(project: &crate::project::Project, task: &FoundScript, step: &GateStep) -> bool {
    if step.kind != task.step.kind {
        return false;
    }
    let folder = project.path(&step.folder);
    let calls = task.contents.calls.iter().chain(&task.contents.scripts);
    let there: Vec<_> = calls
        .filter(|call| paths::native(&call.directory) == folder)
        .collect();
    let started = there.iter().flat_map(|call| call.wrappers().chain([*call]));
    let ecosystems: Vec<_> = started
        .filter_map(|it| programs::ecosystem(&it.program))
        .collect();
    match programs::ecosystem(paths::name(&step.words[0])) {
        Some(own) if !ecosystems.is_empty() => ecosystems.contains(&own),
        _ => step.folder == task.step.folder,
    }
}
