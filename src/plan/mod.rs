//! From an idea to merged work: plans, independent review, and the loop that runs a plan.
//!
//! Models write the documents, the code and the verdicts. All the bookkeeping is code here, and
//! costs no tokens.

pub(crate) mod answer;
pub(crate) mod board;
mod boundary;
pub(crate) mod check;
mod credentials;
pub(crate) mod driver;
mod git;
mod graph;
mod pages;
pub(crate) mod planner;
mod prompts;
pub(crate) mod reply;
pub(crate) mod review;
mod roles;
mod slot;
pub(crate) mod stages;
mod state;
mod state_page;
mod state_paths;
pub(crate) mod status;
mod task;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use self::task::Task;
use crate::base::{files, paths, text, walk};
use crate::outcome::{Broken, BrokenKind, Finding};
use crate::policy::sections::loops::LoopSettings;
use crate::policy::{Policy, Trust};
use crate::project::Project;

const TASKS: &str = "plan/tasks";
const INTAKE: &str = "plan/INTAKE.md";
const REQUIREMENTS: &str = "plan/PRD.md";
const TECHNOLOGY: &str = "plan/TRD.md";
const ARCHITECTURE: &str = "plan/ARCHITECTURE.md";
/// The planning documents, in the order in which they are written.
const DOCUMENTS: [&str; 4] = [INTAKE, REQUIREMENTS, TECHNOLOGY, ARCHITECTURE];
/// A file with one of these extensions may have been meant as a task, though only `.md` is one.
const TASK_EXTENSIONS: [&str; 7] = ["md", "markdown", "mdx", "txt", "yaml", "yml", ""];
/// A hundred times the tasks of a large project.
const MOST_TASK_FILES: usize = 10_000;

/// Prints a line of progress for the person, from any thread.
pub(crate) type Printer<'a> = &'a (dyn Fn(&str) + Sync);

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
        for file in task_files(root)? {
            let path = root.join(&file);
            if paths::extension(&file) == "md" {
                match files::read_text_strictly(&path) {
                    Ok(Some(text)) => plan.add(&file, &text),
                    Ok(None) => plan.reject(&file, "is a link to nothing"),
                    Err(error) => plan.reject(&file, &error.to_string()),
                }
            } else if let Some(text) = files::read_text(&path)?
                && text.lines().any(|line| line.starts_with("verify:"))
            {
                plan.reject(&file, "is not read as a task: end its name in `.md`");
            }
        }
        if plan.tasks.is_empty() && plan.unreadable.is_empty() {
            let cause = format!("there are no tasks in `{TASKS}/`");
            let remedy = "Start with `hookd plan new \"your idea\"`, or write a task file there.";
            return Err(Broken::new(BrokenKind::Missing, cause, remedy));
        }
        Ok(plan)
    }

    fn add(&mut self, file: &str, text: &str) {
        let task = match Task::parse(file, text) {
            Ok(task) => task,
            Err(why) => return self.reject(file, &why),
        };
        // Ids name files and git references, which ignore letter case on Windows and macOS.
        let id = task.id.to_lowercase();
        let twin = self.tasks().find(|other| other.id.to_lowercase() == id);
        if let Some(Task {
            file: other, id, ..
        }) = twin
        {
            return self.reject(file, &format!("`{other}` already has the id `{id}`"));
        }
        self.tasks.insert(task.id.clone(), task);
    }

    fn reject(&mut self, file: &str, why: &str) {
        self.unreadable
            .push(Finding::new("task", text::one_line(why)).in_file(file));
    }

    fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.tasks.values()
    }

    fn get(&self, id: &str) -> Option<&Task> {
        self.tasks.get(id)
    }
}

/// The files that may be meant as tasks, less editors' hidden files and a README.
fn task_files(root: &Path) -> io::Result<Vec<String>> {
    let folder = root.join(TASKS);
    let entries = walk::below(&folder, MOST_TASK_FILES, |entry| {
        let name = entry.file_name().to_string_lossy();
        !name.starts_with('.') && !name.eq_ignore_ascii_case("README.md")
    });
    let mut found = Vec::new();
    for entry in entries {
        let entry = entry?;
        let name = paths::slashed(entry.path().strip_prefix(root).unwrap_or(entry.path()));
        if !entry.file_type().is_dir()
            && TASK_EXTENSIONS.contains(&paths::extension(&name).as_str())
        {
            found.push(name);
        }
    }
    found.sort();
    Ok(found)
}

/// `[loop]` as the person has it now. A mistake in it stops the command: a dropped key could be a
/// limit or a reviewer.
fn settings(project: &Project) -> Result<LoopSettings, Broken> {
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
