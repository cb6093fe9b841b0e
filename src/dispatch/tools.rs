//! Before and after a tool call: turning it into the subjects that hooks judge.

use std::path::PathBuf;

use super::Dispatch;
use super::work_tree::WorkTree;
use crate::base::{files, paths, text};
use crate::check::{Occasion, Planned, ShellCall, Subject};
use crate::event::{Action, Call, Change, Edit, Finish};
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;
use crate::project::programs;
use crate::turn::Brings;

impl Dispatch<'_> {
    pub(super) fn before_tool(&mut self, call: &Call) {
        match &call.action {
            Action::Shell { command, dialect } => {
                let shell = ShellCall::new(command, *dialect, &self.event.cwd);
                self.report.runs_tests = programs::runs_tests(&shell.script);
                let home = self.cwd_project();
                let writes = programs::can_write(&shell.script);
                let tree = if writes {
                    self.load_tree_with_baseline(home).0
                } else {
                    self.load_tree(home)
                };
                self.check(&tree, Subject::Command(&shell));
                self.apply_consent(&tree, &call.action);
                if writes {
                    self.report_state_error(tree.turn.command_starts());
                    for project in other_trees(&shell, &tree.project) {
                        let (other, _) = self.load_tree_with_baseline(project);
                        self.report_state_error(other.turn.command_starts());
                    }
                }
            }
            Action::Read(read) => {
                let path = paths::real(&read.path);
                let tree = self.load_tree(self.project_of(&path));
                self.report
                    .touch(&tree.project, &tree.project.name(&path), false);
                self.check(&tree, Subject::Read(read));
                self.apply_consent(&tree, &call.action);
            }
            Action::Edit(edits) => {
                let mut last = None;
                for (project, edits) in self.by_project(edits) {
                    let (tree, _) = self.load_tree_with_baseline(project);
                    let planned: Vec<Planned> = edits
                        .into_iter()
                        .map(|(path, edit)| plan(&tree.project, path, edit))
                        .collect();
                    for edit in &planned {
                        self.report.touch(&tree.project, &edit.name, true);
                        if tree.project.relative(&edit.path).is_some() {
                            self.report_state_error(tree.turn.keep_before_edit(&edit.name));
                        }
                    }
                    self.check(&tree, Subject::Edits(&planned));
                    last = Some(tree);
                }
                if let Some(tree) = last {
                    self.apply_consent(&tree, &call.action);
                }
            }
            Action::Tool { .. } | Action::Other => drop(self.load_tree(self.cwd_project())),
        }
    }

    pub(super) fn after_tool(&mut self, call: &Call, finish: &Finish) {
        match &call.action {
            Action::Shell { command, dialect } => {
                self.after_command(&ShellCall::new(command, *dialect, &self.event.cwd), finish)
            }
            Action::Edit(edits) if finish.succeeded != Some(false) => {
                for (project, edits) in self.by_project(edits) {
                    self.after_edits(project, &edits);
                }
            }
            Action::Read(read) => {
                let path = paths::real(&read.path);
                let tree = self.load_tree(self.project_of(&path));
                self.report
                    .touch(&tree.project, &tree.project.name(&path), false);
            }
            Action::Edit(_) | Action::Tool { .. } | Action::Other => {
                drop(self.load_tree(self.cwd_project()))
            }
        }
    }

    fn after_edits(&mut self, project: Project, edits: &[(PathBuf, &Edit)]) {
        let (mut tree, baseline_is_late) = self.load_tree_with_baseline(project);
        let mut inside = Vec::new();
        let mut written = Vec::new();
        let mut edited = Vec::new();
        let mut outside = Vec::new();
        for (path, edit) in edits {
            let name = tree.project.name(path);
            let is_inside = tree.project.relative(path).is_some();
            self.report.touch(&tree.project, &name, true);
            if let Some(previous) = &edit.previous {
                tree.turn.offer_previous(&name, previous);
            }
            if is_inside {
                if baseline_is_late {
                    self.report_state_error(
                        tree.turn.exclude_edit(&name, edit.previous.as_deref()),
                    );
                }
                inside.push(name.clone());
            }
            match edit.change {
                Change::Delete => {}
                _ if !path.is_file() => self.report.broken(
                    "hookd",
                    Broken::new(
                        BrokenKind::Missing,
                        format!("the edited file `{name}` is not there"),
                        "If it should be, please report this.",
                    ),
                ),
                _ if !is_inside => outside.push(name),
                Change::Write(_) => written.push(name),
                Change::Replace(_) | Change::Opaque(_) => edited.push(name),
            }
        }
        self.report_state_error(tree.turn.claim(&inside));
        for (names, occasion) in [(written, Occasion::Written), (edited, Occasion::Edited)] {
            self.check(&tree, Subject::Files(&names, occasion));
        }
        // The project's tools have no say over a file outside it.
        if let Some(syntax) = tree
            .policy
            .hook("syntax")
            .filter(|hook| hook.active && hook.built_in.is_some())
            && let Some(ran) = self.run(&tree, syntax, Subject::Files(&outside, Occasion::Written))
        {
            self.report.add(syntax, ran);
        }
    }

    fn after_command(&mut self, shell: &ShellCall, finish: &Finish) {
        self.report.runs_tests = programs::runs_tests(&shell.script);
        let home = self.cwd_project();
        if !programs::can_write(&shell.script) {
            let tree = self.load_tree(home);
            return self.check(&tree, Subject::Ran(shell, finish));
        }
        let (tree, _) = self.load_tree_with_baseline(home);
        self.check(&tree, Subject::Ran(shell, finish));
        self.lint_what_changed(&tree, shell);
        // The command may have ended in another folder than it began in, so its words no longer say
        // where it went.
        for root in self.session.state.roots.clone() {
            let project = Project::of_folder(&root);
            if project.root == root && root != tree.project.root && root.is_dir() {
                let other = self.load_tree(project);
                if other.turn.command_is_running() {
                    self.lint_what_changed(&other, shell);
                }
            }
        }
    }

    fn lint_what_changed(&mut self, tree: &WorkTree, shell: &ShellCall) {
        let stashes = || {
            shell
                .script
                .commands()
                .iter()
                .any(|words| words.iter().any(|word| word == "stash"))
        };
        let brings = match programs::brings_in_changes(&shell.script) {
            false => Brings::Nothing,
            true if stashes() => Brings::Stash,
            true => Brings::Commits,
        };
        let changes = match tree.turn.command_ended(brings) {
            Ok(changes) => changes,
            Err(broken) => return self.report.broken("baseline", broken),
        };
        let mut names: Vec<String> = changes.into_iter().map(|changed| changed.name).collect();
        for name in &names {
            self.report.touch(&tree.project, name, true);
        }
        self.note_consented_changes(tree, shell.text, &names);
        names.retain(|name| {
            tree.project
                .path(name)
                .symlink_metadata()
                .is_ok_and(|found| found.is_file())
        });
        self.check(tree, Subject::Files(&names, Occasion::Command));
    }

    /// Edits with their real paths, grouped by the project that holds each.
    fn by_project<'e>(&self, edits: &'e [Edit]) -> Vec<(Project, Vec<(PathBuf, &'e Edit)>)> {
        let mut groups: Vec<(Project, Vec<_>)> = Vec::new();
        for edit in edits {
            let path = paths::real(&edit.path);
            let project = self.project_of(&path);
            match groups.iter_mut().find(|(known, _)| *known == project) {
                Some((_, group)) => group.push((path, edit)),
                None => groups.push((project, vec![(path, edit)])),
            }
        }
        groups
    }
}

fn plan<'e>(project: &Project, path: PathBuf, edit: &'e Edit) -> Planned<'e> {
    let from = edit.from.as_deref().map(paths::real);
    let source = from.as_ref().unwrap_or(&path);
    let readable = source
        .metadata()
        .is_ok_and(|found| found.is_file() && found.len() <= super::INPUT_LIMIT as u64);
    let current = readable
        .then(|| files::read(source).ok().flatten())
        .flatten()
        .map(|bytes| text::decode(&bytes).into_owned());
    Planned {
        name: project.name(&path),
        from: from.map(|from| project.name(&from)),
        after: edit.change.apply(current.as_deref().unwrap_or_default()),
        change: &edit.change,
        current,
        path,
    }
}

/// The other work trees of this repository, and the repositories nested in it, that a command's
/// words lead into.
fn other_trees(shell: &ShellCall, home: &Project) -> Vec<Project> {
    let commands = shell.script.commands();
    let arguments = commands
        .iter()
        .flat_map(|words| words.iter().zip(words.iter().skip(1)));
    let places = arguments.filter(|(before, word)| {
        word.contains(['/', '\\']) || ["cd", "pushd", "-C"].contains(&before.as_str())
    });
    let mut found = Vec::new();
    for project in places
        .take(8)
        .filter_map(|(_, word)| Project::around(&paths::real(&shell.cwd.join(paths::native(word)))))
    {
        let related =
            || project.root.starts_with(&home.root) || project.identity() == home.identity();
        if project != *home && project.git_dir.is_some() && !found.contains(&project) && related() {
            found.push(project);
        }
    }
    found
}
