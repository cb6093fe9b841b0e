//! Before and after an edit tool: turning its call into the subjects that hooks judge.

use std::path::PathBuf;

use super::consent;
use super::report::EventReport;
use super::request::Request;
use super::work_tree::WorkTree;
use crate::base::{files, paths};
use crate::check::{Occasion, Planned, Subject, guard};
use crate::event::{Call, Change, Edit, Finish};
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;
use crate::turn::{FinishedEdit, IntendedEdit, Session, StepId};

/// The edits of one call that fall to one project.
struct ProjectEdits<'e> {
    project: Project,
    edits: Vec<PlacedEdit<'e>>,
}

struct PlacedEdit<'e> {
    /// With links resolved.
    path: PathBuf,
    name: String,
    edit: &'e Edit,
}

pub(super) fn before(
    request: &Request,
    session: &mut Session,
    report: &mut EventReport,
    call: &Call,
    edits: &[Edit],
) {
    let id = step_id(request, session, call);
    let mut last_tree = None;
    for ProjectEdits { project, edits } in by_project(request, edits) {
        let mut planned = Vec::new();
        for edit in edits {
            report.list_path_with_digest(&project, &edit.name);
            match plan(&project, edit) {
                Ok(edit) => planned.push(edit),
                Err(broken) => report.broken(&project, "hookd", broken),
            }
        }
        let intended: Vec<IntendedEdit> = planned
            .iter()
            .filter(|edit| !guard::is_temporary(&edit.path, &project))
            .map(|edit| IntendedEdit {
                name: &edit.name,
                result: edit.after.as_deref(),
            })
            .collect();
        let (tree, _) = WorkTree::enter(request, session, project, report, |history| {
            history.before_edits(&id, &intended)
        });
        tree.check(Subject::Edits(&planned), report);
        last_tree = Some(tree);
    }
    if let Some(tree) = last_tree {
        consent::apply(&tree, session, report, call);
    }
}

pub(super) fn after(
    request: &Request,
    session: &mut Session,
    report: &mut EventReport,
    call: &Call,
    edits: &[Edit],
    finish: &Finish,
) {
    let id = step_id(request, session, call);
    for ProjectEdits { project, edits } in by_project(request, edits) {
        let finished: Vec<FinishedEdit> = edits
            .iter()
            .map(|placed| FinishedEdit {
                name: &placed.name,
                previous: placed.edit.previous.as_deref(),
                is_of_parts: matches!(placed.edit.change, Change::Replace(_)),
            })
            .collect();
        let (tree, _) = WorkTree::enter(request, session, project, report, |history| {
            history.after_edits(&id, &finished)
        });
        consent::note_ran(&tree, session, report, call, finish, &[]);
        check_edited(&tree, edits, report);
    }
    consent::forget_call(session, report, call);
}

fn check_edited(tree: &WorkTree, edits: Vec<PlacedEdit>, report: &mut EventReport) {
    let mut written = Vec::new();
    let mut edited = Vec::new();
    let mut outside = Vec::new();
    for PlacedEdit { path, name, edit } in edits {
        report.list_path_with_digest(&tree.project, &name);
        match edit.change {
            Change::Delete => {}
            _ if !path.is_file() => report.broken(&tree.project, "hookd", not_there(&name)),
            _ if tree.project.relative(&path).is_none() => outside.push(name),
            Change::Write(_) => written.push(name),
            Change::Replace(_) | Change::Opaque(_) => edited.push(name),
        }
    }
    for (names, occasion) in [(written, Occasion::Written), (edited, Occasion::Edited)] {
        if !names.is_empty() {
            tree.check(Subject::Files(&names, occasion), report);
        }
    }
    // The project's tools have no say over a file outside it.
    if !outside.is_empty() {
        tree.check_with(
            "syntax",
            Subject::Files(&outside, Occasion::Written),
            report,
        );
    }
}

fn step_id(request: &Request, session: &Session, call: &Call) -> StepId {
    StepId::new(&request.agent(session), call.id.as_deref(), &call.tool)
}

fn by_project<'e>(request: &Request, edits: &'e [Edit]) -> Vec<ProjectEdits<'e>> {
    let mut groups: Vec<ProjectEdits> = Vec::new();
    for edit in edits {
        let path = match edit.change {
            // Deleting a link spares what it leads to.
            Change::Delete => paths::real_entry(&edit.path),
            _ => paths::real(&edit.path),
        };
        let project = request.project_of(&path);
        let name = project.name(&path);
        let placed = PlacedEdit { path, name, edit };
        match groups.iter_mut().find(|group| group.project == project) {
            Some(group) => group.edits.push(placed),
            None => groups.push(ProjectEdits {
                project,
                edits: vec![placed],
            }),
        }
    }
    groups
}

fn plan<'e>(project: &Project, placed: PlacedEdit<'e>) -> Result<Planned<'e>, Broken> {
    let PlacedEdit { path, name, edit } = placed;
    let from = edit.from.as_deref().map(paths::real);
    let source = from.as_ref().unwrap_or(&path);
    let current = if source.is_file() {
        files::read_text(source)?
    } else {
        None
    };
    Ok(Planned {
        name,
        from: from.map(|from| project.name(&from)),
        after: edit.change.apply(current.as_deref().unwrap_or_default()),
        change: &edit.change,
        current,
        path,
    })
}

fn not_there(name: &str) -> Broken {
    Broken::new(
        BrokenKind::Missing,
        format!("the edited file `{name}` is not there"),
        "If it should be, please report this.",
    )
}
