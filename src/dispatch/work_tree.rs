//! One work tree as an event meets it: its policy, its turn, and the running of its hooks.

use std::path::Path;

use super::Dispatch;
use crate::base::{clock, digest, env};
use crate::check::{self, HookResult, HookRunner, Subject};
use crate::policy::{Hook, Policy, Trust};
use crate::project::Project;
use crate::turn::Turn;

pub(crate) struct WorkTree {
    pub project: Project,
    pub policy: Policy,
    pub turn: Turn,
}

impl Dispatch<'_> {
    /// The project in which the agent stands.
    pub(super) fn cwd_project(&self) -> Project {
        Project::of_folder(&self.event.cwd)
    }

    /// The project of a path whose links are resolved.
    pub(super) fn project_of(&self, path: &Path) -> Project {
        Project::around(path).unwrap_or_else(|| self.cwd_project())
    }

    /// A site for an event that changes nothing.
    pub(super) fn load_tree(&mut self, project: Project) -> WorkTree {
        let policy = Policy::load(&project, self.trust(&project));
        for problem in &policy.problems {
            self.report.mistake(problem.to_string());
        }
        self.report.enter(&project);
        WorkTree {
            turn: Turn::new(&project, &self.session, self.event.agent.as_deref()),
            project,
            policy,
        }
    }

    /// A site with a baseline, and whether that had to be taken just now: the prompt went unheard,
    /// or the agent has moved to another work tree.
    pub(super) fn load_tree_with_baseline(&mut self, project: Project) -> (WorkTree, bool) {
        if self.session.state.turn.is_none() {
            let id = new_turn_id();
            let stored = self.session.update(|state| {
                state.turn.get_or_insert_with(|| id.clone());
            });
            self.report_state_error(stored);
        }
        let tree = self.load_tree(project);
        let root = &tree.project.root;
        if self.session.state.roots.contains(root) {
            return (tree, false);
        }
        let stored = self.session.update(|state| {
            state.roots.retain(|known| known != root);
            state.roots.push(root.clone());
        });
        let can_store = self.report_state_error(stored).is_some();
        self.take_baseline(&tree, can_store);
        (tree, true)
    }

    /// Without `can_store`, the trouble with state has been told already.
    pub(super) fn take_baseline(&mut self, tree: &WorkTree, can_store: bool) {
        match tree.turn.begin(
            &tree.policy.sources,
            self.session.state.unfinished.as_deref(),
        ) {
            Ok(cap) => self.report.notes.to_user.extend(cap),
            Err(broken) if can_store => self.report.broken("baseline", broken),
            Err(_) => {}
        }
    }

    /// Runs each hook that is due, and reports it.
    pub(super) fn check(&mut self, tree: &WorkTree, subject: Subject) {
        for hook in tree.policy.active(subject.when()) {
            if let Some(ran) = self.run(tree, hook, subject) {
                self.report.add(hook, ran);
            }
        }
    }

    /// Runs one hook, unless the selftest is trying another.
    pub(super) fn run(
        &mut self,
        tree: &WorkTree,
        hook: &Hook,
        subject: Subject,
    ) -> Option<HookResult> {
        let wanted = self
            .trace
            .as_ref()
            .is_none_or(|trace| trace.hook == hook.id);
        wanted.then(|| self.with_runner(tree, |runner| check::run(hook, subject, runner)))
    }

    pub(super) fn with_runner<T>(
        &mut self,
        tree: &WorkTree,
        work: impl FnOnce(&HookRunner) -> T,
    ) -> T {
        let runner = HookRunner::new(
            &tree.project,
            &tree.policy,
            Some(&tree.turn),
            self.deadline(),
        );
        let result = work(&runner);
        self.report.add_notes(runner.take_notes());
        result
    }

    /// A host that loaded a project's committed settings already runs that project's code.
    fn trust(&self, project: &Project) -> Trust {
        let committed = self.via.is_some_and(|via| via.ends_with("shared"));
        let loaded = || env::path(env::CLAUDE_PROJECT_DIR).or_else(|| std::env::current_dir().ok());
        match committed.then(loaded).flatten() {
            Some(folder) if Project::of_folder(&folder).identity() == project.identity() => {
                Trust::given()
            }
            _ => Trust::recorded(project),
        }
    }
}

/// Sorts by time, and differs between sessions that start together.
pub(crate) fn new_turn_id() -> String {
    let unique = digest::of(format!(
        "{:?}{}",
        std::time::SystemTime::now(),
        std::process::id()
    ));
    format!("{:x}{}", clock::now(), &unique[..4])
}
