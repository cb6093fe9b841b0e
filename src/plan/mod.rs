//! From an idea to merged work: plans, independent review, and the loop that runs a plan.
//!
//! Models write the documents, the code and the verdicts. All the bookkeeping is code here, and
//! costs no tokens.

pub(crate) mod answer;
pub(crate) mod board;
mod boundary;
pub(crate) mod check;
pub(crate) mod driver;
mod git;
mod graph;
mod prompts;
pub(crate) mod review;
mod roles;
mod slot;
pub(crate) mod stages;
mod state;
mod state_page;
pub(crate) mod status;
mod task;

use std::collections::BTreeMap;
use std::path::Path;

use self::task::Task;
use crate::base::{files, paths, text};
use crate::outcome::{Broken, BrokenKind, Finding};
use crate::policy::sections::loops::Settings;
use crate::policy::{Policy, Trust};
use crate::project::Project;

const TASKS: &str = "plan/tasks";
/// The planning documents, in the order in which they are written.
const DOCUMENTS: [&str; 4] = [
    "plan/INTAKE.md",
    "plan/PRD.md",
    "plan/TRD.md",
    "plan/ARCHITECTURE.md",
];
/// The pages that hookd writes for a person.
const VIEWS: [&str; 3] = [state_page::PAGE, state_page::LOG, check::DIAGRAM];

/// Takes a line of progress for the person, from any thread.
pub(crate) type Tell<'a> = &'a (dyn Fn(&str) + Sync);

/// The tasks as they are in the person's work tree, committed or not.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    tasks: BTreeMap<String, Task>,
    /// One for each file that is not a task.
    unreadable: Vec<Finding>,
}

impl Plan {
    fn load(root: &Path) -> Result<Self, Broken> {
        let mut plan = Self::default();
        for file in task_files(root, TASKS)? {
            let Some(text) = files::read_text(&root.join(&file))? else {
                plan.unreadable
                    .push(Finding::new("task", "is a link to nothing").in_file(file));
                continue;
            };
            if paths::extension(&file) == "md" {
                plan.add(&file, &text);
            } else if text.lines().any(|line| line.starts_with("verify:")) {
                plan.unreadable.push(
                    Finding::new("task", "is not read as a task: end its name in `.md`")
                        .in_file(file),
                );
            }
        }
        if plan.tasks.is_empty() && plan.unreadable.is_empty() {
            let remedy = "Start with `hookd plan new \"your idea\"`, or write a task file there.";
            return Err(Broken::new(
                BrokenKind::Missing,
                format!("there are no tasks in `{TASKS}/`"),
                remedy,
            ));
        }
        Ok(plan)
    }

    fn add(&mut self, file: &str, text: &str) {
        // Ids name files and git references, which ignore letter case on Windows and macOS.
        let task = Task::parse(file, text).and_then(|task| {
            match self
                .tasks()
                .find(|other| other.id.to_lowercase() == task.id.to_lowercase())
            {
                Some(other) => Err(format!(
                    "`{}` already has the id `{}`",
                    other.file, other.id
                )),
                None => Ok(task),
            }
        });
        match task {
            Ok(task) => drop(self.tasks.insert(task.id.clone(), task)),
            Err(why) => self
                .unreadable
                .push(Finding::new("task", text::one_line(&why)).in_file(file)),
        }
    }

    fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.tasks.values()
    }

    fn get(&self, id: &str) -> Option<&Task> {
        self.tasks.get(id)
    }
}

/// The files in a folder and below it that may be meant as tasks, less editors' hidden files and a
/// README.
fn task_files(root: &Path, folder: &str) -> std::io::Result<Vec<String>> {
    let entries = match fs_err::read_dir(root.join(folder)) {
        Err(error) if files::is_absent(&error) => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut found = Vec::new();
    for entry in entries {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') || name.eq_ignore_ascii_case("README.md") {
            continue;
        }
        if entry.file_type()?.is_dir() {
            found.extend(task_files(root, &format!("{folder}/{name}"))?);
        } else if ["md", "markdown", "mdx", "txt", "yaml", "yml", ""]
            .contains(&paths::extension(&name).as_str())
        {
            found.push(format!("{folder}/{name}"));
        }
    }
    found.sort();
    Ok(found)
}

/// `[loop]` as the person has it now. A mistake in it stops the command: a dropped key could be a
/// limit or a reviewer.
fn settings(project: &Project) -> Result<Settings, Broken> {
    Policy::load(project, Trust::given()).whole_section("loop")
}

#[cfg(test)]
mod testing {
    use super::Plan;

    /// A plan from front matter alone, or from front matter, `---` and a body.
    pub(crate) fn plan(tasks: &[&str]) -> Plan {
        let mut plan = Plan::default();
        for (number, task) in tasks.iter().enumerate() {
            let end = if task.contains("\n---\n") {
                ""
            } else {
                "\n---\n"
            };
            plan.add(
                &format!("plan/tasks/{number}.md"),
                &format!("---\n{task}{end}"),
            );
        }
        assert_eq!(plan.unreadable, []);
        plan
    }
}
