//! One work tree as an event meets it: its policy, its history, and the running of its hooks.

use std::sync::Arc;

use super::report::EventReport;
use super::request::Request;
use crate::base::files::Stamp;
use crate::base::text;
use crate::base::{clock, store};
use crate::check::{self, HookResult, HookRunner, Subject};
use crate::outcome::{Broken, BrokenKind};
use crate::policy::{Hook, Policy, Sources};
use crate::project::Project;
use crate::project::index::Index;
use crate::turn::{Actor, History, HistorySettings, Session, Turn};

/// What the journal and the messages call the history when it gives no answer.
pub(super) const HISTORY: &str = "history";
/// The session's note of the config as the turn found it.
pub(super) const OPENING_CONFIG: &str = "opening-config";
/// That note is written again after this long, so that it never expires under a session.
const NOTE_RENEWED_MILLIS: u64 = 60 * 60 * 1000;
/// Each is a run of git after every command.
const MOST_SUBMODULES: usize = 100;

pub(super) struct WorkTree<'r> {
    pub request: &'r Request<'r>,
    pub project: Project,
    pub policy: Policy,
    pub turn: Turn,
    actor: Actor,
    index: Arc<Index>,
    /// Those that the history last listed.
    submodules: Vec<Project>,
}

impl<'r> WorkTree<'r> {
    /// For an event that changes nothing in the history.
    pub(super) fn load(
        request: &'r Request,
        session: &Session,
        project: Project,
        report: &mut EventReport,
    ) -> Self {
        let policy = Policy::load(&project, request.trust(&project));
        for problem in &policy.problems {
            report.mistake(problem.to_string());
        }
        report.visit(&project);
        let actor = request.actor(session);
        Self {
            request,
            turn: Turn::new(&project, &actor, HistorySettings::new(&project, &policy)),
            index: Arc::new(Index::new(&project)),
            project,
            policy,
            actor,
            submodules: Vec::new(),
        }
    }

    /// Brings the session's turn to this work tree if it is not there yet, and then has `work` tell
    /// the history of the event. The result is `None` if that failed, which is reported.
    pub(super) fn enter<T>(
        request: &'r Request,
        session: &mut Session,
        project: Project,
        report: &mut EventReport,
        work: impl FnOnce(&mut History) -> Result<T, Broken>,
    ) -> (Self, Option<T>) {
        // A session that hookd did not hear begin has done things that it did not hear either.
        let should_have_history = session.has_visited(&project)
            || (!session.state.was_opened && request.selftest.is_none());
        if !session.has_visited(&project) || session.state.stopped {
            let stored = session.update(|state| {
                if state.turn.is_none() {
                    state.begin_turn();
                }
                state.stopped = false;
                state.visit(&project);
            });
            report.state_error(stored);
        }
        let mut tree = Self::load(request, session, project, report);
        let mut joined = Ok(false);
        let result = tree.with_history(report, |history| {
            if should_have_history {
                history.expect_earlier_events();
            }
            joined = history.join_turn();
            work(history)
        });
        if joined != Ok(false) {
            let remembered = tree.remember_config();
            report.state_error(remembered);
        }
        if let Err(broken) = joined {
            report.broken(&tree.project, HISTORY, broken);
        }
        (tree, result)
    }

    /// Takes the config as it is now for the turn's own.
    pub(super) fn remember_config(&self) -> std::io::Result<()> {
        let path = self.turn.session_file(OPENING_CONFIG)?;
        // It is nearly always the last turn's, and reading costs less than writing.
        let is_recent =
            Stamp::of(&path).is_some_and(|it| it.millis() + NOTE_RENEWED_MILLIS > clock::now());
        if is_recent
            && store::load::<Sources>(&path).cached().as_ref() == Some(&self.policy.sources)
        {
            return Ok(());
        }
        store::save(&path, &self.policy.sources)
    }

    /// [`WorkTree::enter`] for these projects and all their submodules.
    pub(super) fn enter_all(
        request: &'r Request,
        session: &mut Session,
        mut projects: Vec<Project>,
        report: &mut EventReport,
        mut work: impl FnMut(&Project, &mut History) -> Result<(), Broken>,
    ) -> Vec<Self> {
        let most = projects.len() + MOST_SUBMODULES;
        let mut trees: Vec<Self> = Vec::new();
        while let Some(project) = projects.get(trees.len()).cloned() {
            if trees.len() == most {
                report.broken(&projects[0], HISTORY, too_many_submodules(&project));
                break;
            }
            let tell_history = |history: &mut History| work(&project, history);
            let (tree, _) = Self::enter(request, session, project.clone(), report, tell_history);
            for submodule in &tree.submodules {
                if !projects.contains(submodule) {
                    projects.push(submodule.clone());
                }
            }
            trees.push(tree);
        }
        trees
    }

    /// Opens the history for `work`, and leaves the view of it that results in `self.turn`.
    pub(super) fn with_history<T>(
        &mut self,
        report: &mut EventReport,
        work: impl FnOnce(&mut History) -> Result<T, Broken>,
    ) -> Option<T> {
        let settings = HistorySettings::new(&self.project, &self.policy);
        let result = History::open(&self.project, &self.actor, settings).and_then(|mut history| {
            let result = work(&mut history);
            self.submodules = history.submodules();
            let closed = history.close();
            self.turn = closed.turn;
            report.state_error(closed.saved);
            if !closed.losses.is_empty() {
                self.check_with("undo", Subject::Losses(&closed.losses), report);
            }
            result
        });
        match result {
            Ok(value) => Some(value),
            Err(broken) => {
                report.broken(&self.project, HISTORY, broken.clone());
                self.turn = Turn::new(&self.project, &self.actor, settings).unknown(broken);
                None
            }
        }
    }

    /// Runs each hook that is due, and reports it.
    pub(super) fn check(&self, subject: Subject, report: &mut EventReport) {
        for hook in self.policy.active(subject.when()) {
            if let Some(result) = self.run(hook, subject, report) {
                report.add(&self.project, hook, result);
            }
        }
    }

    /// [`WorkTree::check`] with one built-in hook alone.
    pub(super) fn check_with(&self, id: &str, subject: Subject, report: &mut EventReport) {
        if let Some(hook) = self.policy.hook(id)
            && self.policy.is_built_in_active(id)
            && let Some(result) = self.run(hook, subject, report)
        {
            report.add(&self.project, hook, result);
        }
    }

    /// Runs one hook, unless the selftest is trying another. Only its notes are reported.
    pub(super) fn run(
        &self,
        hook: &Hook,
        subject: Subject,
        report: &mut EventReport,
    ) -> Option<HookResult> {
        let selftest = self.request.selftest.as_ref();
        if selftest.is_some_and(|channel| channel.hook != hook.id) {
            return None;
        }
        Some(self.with_runner(report, |runner| check::run(hook, subject, runner)))
    }

    pub(super) fn with_runner<T>(
        &self,
        report: &mut EventReport,
        work: impl FnOnce(&HookRunner) -> T,
    ) -> T {
        let deadline = self.request.deadline();
        let runner = HookRunner::new(&self.project, &self.policy, Some(&self.turn), deadline)
            .sharing(&self.index);
        let result = work(&runner);
        report.add_notes(runner.take_notes());
        result
    }
}

fn too_many_submodules(first_left_out: &Project) -> Broken {
    Broken::new(
        BrokenKind::OverLimit,
        format!(
            "it follows {} at most, and not `{}`",
            text::count(MOST_SUBMODULES, "submodule"),
            first_left_out.root.display()
        ),
        "Start the agent in the submodule that it is to work on.",
    )
}
