//! The events around the work: a session's start, and whatever arrives as a prompt.

use super::report::EventReport;
use super::request::Request;
use super::work_tree::WorkTree;
use super::{consent, wording};
use crate::event::SessionOrigin;
use crate::project::Project;
use crate::turn::Session;
use crate::{check, state};

/// Proves again whatever has lost its proof, and speaks only if that fails.
pub(super) fn session_start(
    request: &Request,
    session: &mut Session,
    report: &mut EventReport,
    origin: SessionOrigin,
) {
    let mut tree = WorkTree::load(request, session, request.cwd_project(), report);
    let mut carried_on = None;
    if origin == SessionOrigin::Continued {
        carried_on = tree
            .with_history(report, |history| Ok(history.carry_on_latest_session()))
            .flatten();
    }
    // The work trees in which the earlier session left something to judge.
    let earlier = carried_on.map(Session::with_key);
    let inherited = earlier.iter().flat_map(Session::work_trees);
    let inherited: Vec<Project> = inherited.filter(|it| *it != tree.project).collect();
    for project in &inherited {
        let mut other = WorkTree::load(request, session, project.clone(), report);
        other.with_history(report, |history| Ok(history.carry_on_latest_session()));
    }
    let stored = session.update(|state| {
        state.was_opened = true;
        for project in &inherited {
            state.visit(project);
        }
    });
    report.state_error(stored);

    for hook in tree.policy.hooks.iter().filter(|hook| hook.active) {
        let result = tree.with_runner(report, |runner| check::start_session(hook, runner));
        for broken in result.outcomes.broken() {
            report.broken(&tree.project, &hook.id, broken.clone());
        }
    }
    for (hook, failures) in tree.with_runner(report, check::prover::start) {
        for broken in failures {
            report.broken(&tree.project, &hook, broken);
        }
    }
    state::expire();
}

pub(super) fn prompt(
    request: &Request,
    session: &mut Session,
    report: &mut EventReport,
    text: &str,
) {
    // Some hosts hand a refusal back as if the person had typed it.
    if session.state.refused && text.contains(wording::REFUSAL) {
        return continue_turn(request, session, report);
    }
    let here = request.cwd_project();
    report.visit(&here);
    let has_stopped = session.state.stopped;
    let mut projects = vec![here.clone()];
    for project in session.work_trees() {
        if project != here && has_unjudged_work(request, session, project.clone(), report) {
            projects.push(project);
        }
    }
    let was_here = session.has_visited(&here);
    let stored = session.update(|state| {
        state.begin_turn();
        state.was_opened = true;
        state.roots.clear();
        // A turn that was cut short leaves its history behind. If that is gone now, it was lost.
        if was_here && !has_stopped {
            state.visit(&here);
        }
    });
    report.state_error(stored);
    WorkTree::enter_all(request, session, projects, report, |_, _| Ok(()));
    consent::read_prompt(text, report);
    state::expire_daily();
}

/// For a text that is no person's. It begins no turn, and takes up the last one if that has ended.
pub(super) fn continue_turn(request: &Request, session: &mut Session, report: &mut EventReport) {
    WorkTree::enter(request, session, request.cwd_project(), report, |_| Ok(()));
}

fn has_unjudged_work(
    request: &Request,
    session: &Session,
    project: Project,
    report: &mut EventReport,
) -> bool {
    let mut tree = WorkTree::load(request, session, project, report);
    let answer = tree.with_history(report, |history| {
        if !session.state.stopped {
            history.expect_earlier_events();
        }
        Ok(history.has_unjudged_work())
    });
    answer != Some(false)
}
