//! Telling a project that is not there yet, in which `[loop] setup` may fail, from a broken set-up.

use crate::base::paths;
use crate::plan::Plan;
use crate::plan::task::Task;
use crate::project::{kind, manifest};

/// Whether `files`, a commit's, lack what the set-up would install or run, and a task is to add it.
pub(super) fn is_awaited(plan: &Plan, setup: &[String], files: &[String]) -> bool {
    if files.iter().all(|path| is_paperwork(path)) {
        return true;
    }
    let has_manifest = files
        .iter()
        .any(|path| manifest::ecosystem(path).is_some() && !kind::is_peripheral(path));
    if !has_manifest && plan.tasks().any(Task::may_write_manifest) {
        return true;
    }
    // The words of a script, as in `sh -c`, are looked at too.
    let words = setup.iter().flat_map(|word| word.split_whitespace());
    let mut inputs = words.filter_map(as_project_file);
    inputs.any(|input| {
        plan.tasks().any(|task| task.files.allows(input))
            && !files.iter().any(|path| paths::is_within(path, input))
    })
}

fn is_paperwork(path: &str) -> bool {
    path.starts_with('.')
        || path.starts_with("LICENSE")
        || path.starts_with("plan/")
        || paths::extension(path) == "md"
}

/// The file that a word of a command names, if it looks like a script or a list in the project.
fn as_project_file(word: &str) -> Option<&str> {
    let path = word.trim_start_matches("./");
    let is_relative = path.starts_with(char::is_alphanumeric) && !path.contains([':', '=']);
    let has_extension = paths::extension(path).starts_with(char::is_alphabetic);
    (is_relative && (has_extension || word.starts_with("./"))).then_some(path)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::testing::plan;

    #[test]
    fn a_set_up_may_fail_only_for_want_of_what_a_task_will_add() {
        let words = |text: &str| text.split(' ').map(String::from).collect::<Vec<_>>();
        for (setup, files, planned, is_excused) in [
            ("npm ci", "README.md plan/tasks/a.md", "src", true),
            ("npm ci", "check.sh", "package.json", true),
            ("npm ci", "check.sh", "src", false),
            ("npm ci", "package.json", "'**'", false),
            ("python3.12 install.py", "check.py", "install.py", true),
            ("python3.12 install.py", "install.py go.mod", "'**'", false),
            ("./bootstrap", "go.mod", "bootstrap", true),
            ("pip install -e .", "pyproject.toml", "'**'", false),
        ] {
            let plan = plan(&[&format!("files: [{planned}]")]);
            let is_awaited = is_awaited(&plan, &words(setup), &words(files));
            assert_eq!(is_awaited, is_excused, "{setup}, with {files}");
        }
    }
}
