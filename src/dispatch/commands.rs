//! Before and after a shell command or an MCP tool: a step that may write anywhere.

use std::path::PathBuf;

use super::consent;
use super::report::EventReport;
use super::request::Request;
use super::work_tree::WorkTree;
use crate::base::{files, paths, text};
use crate::check::guard::{self, Footprint};
use crate::check::{self, Occasion, ShellCall, Subject, ToolCall};
use crate::event::{Action, Call, Finish};
use crate::journal;
use crate::policy::{Response, When};
use crate::project::runs::{self, RunResults};
use crate::project::{Project, programs};
use crate::shell::Separator;
use crate::turn::{Afterlife, Session, StepId, StepPlan};

/// How many characters of a command `hookd undo --list` shows.
const LABEL_LENGTH: usize = 80;
/// An MCP tool whose name has one of these words, and none of the others, only reads.
const READING_WORDS: [&str; 9] = [
    "get", "list", "read", "search", "find", "fetch", "view", "describe", "show",
];
const WRITING_WORDS: [&str; 5] = ["and", "or", "replace", "write", "save"];

/// A call as the history and the hooks need it.
struct Step<'a> {
    id: StepId,
    shell: Option<ShellCall<'a>>,
    /// What was run, as it was written.
    text: &'a str,
    may_write: bool,
}

pub(super) fn before(
    request: &Request,
    session: &mut Session,
    report: &mut EventReport,
    call: &Call,
) {
    let step = Step::new(request, session, call, report);
    let here = request.cwd_project();
    let mut trees = if step.may_write {
        start(request, session, report, &step, &here)
    } else {
        vec![WorkTree::load(request, session, here, report)]
    };
    if let Some(shell) = &step.shell {
        trees[0].check(Subject::Command(shell), report);
    }
    if let Action::Tool { name, input } = &call.action {
        let tool = ToolCall::new(name, input, &request.event.cwd);
        let due = trees[0].policy.active(When::BeforeShell);
        for hook in due.filter(|hook| guard::is_guard(hook)) {
            trees[0].check_with(&hook.id, Subject::Tool(&tool), report);
        }
    }
    consent::apply(&trees[0], session, report, call);
    if step.may_write && report.response() == Some(Response::Block) {
        for tree in &mut trees {
            tree.with_history(report, |history| {
                history.forget_step(&step.id);
                Ok(())
            });
        }
    }
}

pub(super) fn after(
    request: &Request,
    session: &mut Session,
    report: &mut EventReport,
    call: &Call,
    finish: &Finish,
) {
    let mut step = Step::new(request, session, call, report);
    let here = request.cwd_project();
    let results = step.classify(finish, &here);
    report.runs_tests = results.tests.is_some();
    report.tests = results.tests;
    if !step.may_write {
        let tree = WorkTree::load(request, session, here, report);
        return step.check_ending(&tree, finish, report);
    }
    // The command may have ended in another folder than it began in, so every work tree that heard
    // it begin is looked at.
    let mut projects = session.work_trees();
    projects.retain(|project| *project != here);
    projects.insert(0, here.clone());
    let afterlife = step.afterlife(call);
    let typed_paths = step.typed_paths();
    for project in projects {
        let is_here = project == here;
        let typed: Vec<String> = typed_paths.iter().map(|path| project.name(path)).collect();
        let (tree, made) = WorkTree::enter(request, session, project, report, |history| {
            if !is_here && !history.has_step(&step.id) {
                return Ok(Vec::new());
            }
            let made = history.after_step(&step.id, &step.label(), afterlife)?;
            for name in made.iter().filter(|name| typed.contains(name)) {
                history.note_typed(name);
            }
            Ok(made)
        });
        let made = made.unwrap_or_default();
        if let Err(broken) = check::runs::record(&tree.project, &tree.turn, step.text, &results) {
            report.broken(&tree.project, "claims", broken);
        }
        consent::note_ran(&tree, session, report, call, finish, &made);
        if is_here {
            step.check_ending(&tree, finish, report);
        }
        check_files(&tree, made, report);
    }
    consent::forget_call(session, report, call);
}

/// Tells the history of each work tree that the step could reach. The agent's own comes first.
fn start<'r>(
    request: &'r Request,
    session: &mut Session,
    report: &mut EventReport,
    step: &Step,
    here: &Project,
) -> Vec<WorkTree<'r>> {
    let footprint = match &step.shell {
        Some(shell) => guard::footprint(&shell.script, here),
        None => Footprint::default(),
    };
    let mut projects = related_trees(&footprint, here);
    projects.insert(0, here.clone());
    let all = projects.clone();
    let label = step.label();
    WorkTree::enter_all(request, session, projects, report, |project, history| {
        // A file in none of them is saved with the agent's own.
        let belongs_here = |path: &&PathBuf| {
            project.relative(path).is_some()
                || (project == here && all.iter().all(|other| other.relative(path).is_none()))
        };
        let writes: Vec<PathBuf> = footprint
            .writes
            .iter()
            .filter(belongs_here)
            .cloned()
            .collect();
        let looked = history.look_before_step(&footprint.named, &writes);
        history.start_step(&StepPlan {
            id: &step.id,
            label: &label,
            writes: &writes,
            new_paths: &footprint.new_paths,
        });
        looked
    })
}

/// The repository's other work trees, and the repositories inside it, that a command leads into.
fn related_trees(footprint: &Footprint, here: &Project) -> Vec<Project> {
    let mut found = Vec::new();
    for path in footprint.named.iter().chain(&footprint.writes) {
        if let Some(project) = Project::around(path)
            && project != *here
            && project.git_dir.is_some()
            && !found.contains(&project)
            && (project.root.starts_with(&here.root) || project.identity() == here.identity())
        {
            found.push(project);
        }
    }
    found
}

fn check_files(tree: &WorkTree, mut names: Vec<String>, report: &mut EventReport) {
    let project = &tree.project;
    for name in &names {
        report.list_path_with_digest(project, name);
    }
    names.retain(|name| project.has_file(name));
    if !names.is_empty() && project.is_merging() {
        // git has just told the agent of its conflicts, so they wait for the stop. A file that
        // cannot be read is left in, for the checks to report.
        names.retain(|name| {
            let text = files::read_text(&project.path(name));
            !matches!(text, Ok(Some(text)) if check::has_conflict_markers(name, &text))
        });
    }
    if !names.is_empty() {
        tree.check(Subject::Files(&names, Occasion::Command), report);
    }
}

impl<'a> Step<'a> {
    fn new(
        request: &Request<'a>,
        session: &Session,
        call: &'a Call,
        report: &mut EventReport,
    ) -> Self {
        let (text, shell) = match &call.action {
            Action::Shell { command, dialect } => {
                let shell = ShellCall::new(command, *dialect, &request.event.cwd);
                (command.as_str(), Some(shell))
            }
            _ => (call.tool.as_str(), None),
        };
        let may_write = match &shell {
            Some(shell) => {
                report.runs_tests = programs::runs_tests(&shell.script);
                programs::can_write(&shell.script)
            }
            None => !only_reads(text),
        };
        Self {
            id: StepId::new(&request.agent(session), call.id.as_deref(), text),
            shell,
            text,
            may_write,
        }
    }

    fn label(&self) -> String {
        let stored = text::one_line(&journal::storable_command(self.text));
        format!("`{}`", text::cut(&stored, LABEL_LENGTH))
    }

    /// The files whose text stands in the command itself.
    fn typed_paths(&self) -> Vec<PathBuf> {
        let typed = self
            .shell
            .iter()
            .flat_map(|shell| programs::typed_files(&shell.script));
        typed
            .map(|path| paths::real(&paths::native(&path)))
            .collect()
    }

    fn afterlife(&self, call: &Call) -> Afterlife {
        let mut calls = self.shell.iter().flat_map(|shell| &shell.script.calls);
        if call.background {
            Afterlife::Background
        } else if calls.any(|call| call.followed_by == Separator::Ampersand) {
            Afterlife::Detached
        } else {
            Afterlife::Ended
        }
    }

    /// What the step showed about the tests and the build, which the hooks are then given too.
    fn classify(&mut self, finish: &Finish, project: &Project) -> RunResults {
        let Some(shell) = &mut self.shell else {
            return runs::classify_tool(self.text);
        };
        shell.results = runs::classify(&shell.script, finish, Some(project));
        shell.results.clone()
    }

    fn check_ending(&self, tree: &WorkTree, finish: &Finish, report: &mut EventReport) {
        if let Some(shell) = &self.shell {
            tree.check(Subject::Ran(shell, finish), report);
        }
    }
}

/// Whether an MCP tool's name says that it changes nothing. If that is wrong, the stop still finds
/// what it wrote.
fn only_reads(tool: &str) -> bool {
    let name = paths::name(tool.rsplit("__").next().unwrap_or(tool)).to_ascii_lowercase();
    let has = |words: &[&str]| name.split(['_', '-']).any(|word| words.contains(&word));
    has(&READING_WORDS) && !has(&WRITING_WORDS)
}
