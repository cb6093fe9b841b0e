//! Where each task stands, worked out from the plan, the branch and the state. The scheduler,
//! `STATE.md` and the board all read this, so they cannot disagree.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;

use super::git::{Branch, Marks, Repository};
use super::state::{Activity, LoopState, LoopStore, Question};
use super::task::Task;
use super::{Plan, pages};
use crate::base::clock;
use crate::outcome::{Broken, Finding};
use crate::project::Project;

/// A driver that lives but has written no heartbeat for this long is stuck or suspended.
const SILENT_MILLIS: u64 = 3 * 60 * 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Standing {
    Pending,
    Running,
    Waiting,
    Done,
    Skipped,
}

impl Standing {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Running => "running",
            Self::Waiting => "waiting",
            Self::Done => "done",
            Self::Skipped => "skipped",
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Row {
    pub id: String,
    pub state: Standing,
    #[serde(skip)]
    pub title: String,
    #[serde(skip)]
    pub phase: u32,
    #[serde(skip)]
    pub(super) question: Option<Question>,
}

/// Every task, in the order of phases and ids. What needs a skipped task is skipped with it.
pub(super) fn rows(
    plan: &Plan,
    marks: &Marks,
    state: &LoopState,
    running: &BTreeSet<String>,
) -> Vec<Row> {
    let mut skipped = BTreeSet::new();
    for task in plan.tasks() {
        if state.record(task).is_some_and(|record| record.skipped) && !state.is_merged(task, marks)
        {
            skipped.insert(task.id.as_str());
        }
    }
    let mut rows = Vec::new();
    for task in plan.tasks() {
        let mut question = None;
        let standing = if state.is_merged(task, marks) {
            Standing::Done
        } else if is_or_needs_one_of(plan, task, &skipped) {
            Standing::Skipped
        } else if let Some(asked) = state
            .record(task)
            .and_then(|record| record.question.clone())
        {
            question = Some(asked);
            Standing::Waiting
        } else if running.contains(&task.id) {
            Standing::Running
        } else {
            Standing::Pending
        };
        rows.push(Row {
            id: task.id.clone(),
            state: standing,
            title: task.title.clone(),
            phase: task.phase,
            question,
        });
    }
    rows.sort_by_key(|row| row.phase);
    rows
}

fn is_or_needs_one_of(plan: &Plan, task: &Task, ids: &BTreeSet<&str>) -> bool {
    // Nearly always there are none, and finding the ancestors of every task is slow.
    !ids.is_empty() && (ids.contains(task.id.as_str()) || !plan.ancestors(task).is_disjoint(ids))
}

pub(super) fn ids(rows: &[Row], standing: Standing) -> Vec<&str> {
    let rows = rows.iter().filter(|row| row.state == standing);
    rows.map(|row| row.id.as_str()).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum DriverState {
    NeverStarted,
    Running,
    NotResponding,
    Stopped,
    Died,
}

#[derive(Debug, Serialize)]
pub(crate) struct LoopStatus {
    pub driver: DriverState,
    pub tasks: Vec<Row>,
    questions: Vec<Asked>,
    /// Task files that could not be read, and so are missing from `tasks`.
    #[serde(skip)]
    pub unreadable: Vec<Finding>,
    /// The branch that `tasks` describes, if the last run was on another.
    #[serde(skip)]
    pub(super) other_branch: Option<String>,
    /// The branch holds commits that no run has checked the merged tasks against.
    #[serde(skip)]
    pub(super) has_unchecked_commits: bool,
    #[serde(skip)]
    pub(super) activity: Activity,
    /// The page on which questions can be answered.
    #[serde(skip)]
    pub(super) page: &'static str,
}

#[derive(Debug, Serialize)]
struct Asked {
    task: String,
    text: String,
}

impl LoopStatus {
    pub(super) fn new(
        driver: DriverState,
        tasks: Vec<Row>,
        activity: Activity,
        page: &'static str,
    ) -> Self {
        let mut questions = Vec::new();
        for row in &tasks {
            if let Some(question) = &row.question {
                questions.push(Asked {
                    task: row.id.clone(),
                    text: question.text.clone(),
                });
            }
        }
        Self {
            driver,
            questions,
            page,
            tasks,
            unreadable: Vec::new(),
            other_branch: None,
            has_unchecked_commits: false,
            activity,
        }
    }
}

/// Looks at a loop from outside, as often as it is asked. It changes nothing.
pub(crate) struct Observer {
    repository: Repository,
    pub(super) store: LoopStore,
    /// Kept for its memory of the history, which is slow to read in a large repository.
    branch: Option<Branch>,
}

impl Observer {
    pub(crate) fn new(project: &Project) -> Result<Self, Broken> {
        Ok(Self {
            repository: Repository::open(project)?,
            store: LoopStore::new(project)?,
            branch: None,
        })
    }

    pub(crate) fn look(&mut self) -> Result<LoopStatus, Broken> {
        let root = &self.repository.project.root;
        let plan = Plan::load(root)?;
        let page = pages::STATE.locate(root)?;
        // In this order, a driver that ends meanwhile is not taken for one that died.
        let state = self.store.read()?;
        let is_alive = self.store.is_running(&state)?;
        let activity = self.store.activity().unwrap_or_default();
        let mut running = BTreeSet::new();
        let mut running_on = None;
        if is_alive && !activity.branch.is_empty() {
            running.extend(
                activity
                    .slots
                    .iter()
                    .flatten()
                    .map(|busy| busy.task.clone()),
            );
            running_on = Some(activity.branch.clone());
        }
        let marks = self.marks(running_on)?;
        let rows = rows(&plan, &marks, &state, &running);
        let driver = driver_state(is_alive, &state, &activity);
        let mut status = LoopStatus::new(driver, rows, activity, page);
        status.unreadable = plan.unreadable;
        if let Some(branch) = &self.branch
            && !status.activity.branch.is_empty()
            && branch.name != status.activity.branch
        {
            status.other_branch = Some(branch.name.clone());
        }
        if !is_alive && let Some(branch) = &self.branch {
            status.has_unchecked_commits = state.known_tip != Some(branch.tip()?);
        }
        Ok(status)
    }

    /// The marks on the branch of a running loop, or else on what is checked out.
    pub(super) fn marks(&mut self, running_on: Option<String>) -> Result<Arc<Marks>, Broken> {
        let name = match running_on {
            Some(name) => Some(name),
            None => self.repository.current_branch()?,
        };
        let Some(name) = name else {
            return Ok(Arc::new(match self.repository.git().resolve("HEAD")? {
                Some(head) => self.repository.marks_in(&head)?,
                None => Marks::default(),
            }));
        };
        self.branch.take_if(|branch| branch.name != name);
        self.branch
            .get_or_insert_with(|| self.repository.branch(&name))
            .marks()
    }
}

fn driver_state(is_alive: bool, state: &LoopState, activity: &Activity) -> DriverState {
    if is_alive && clock::now().saturating_sub(activity.heartbeat) > SILENT_MILLIS {
        DriverState::NotResponding
    } else if is_alive {
        DriverState::Running
    } else if state.mark.is_none() {
        DriverState::NeverStarted
    } else if activity.ended.is_some() {
        DriverState::Stopped
    } else {
        DriverState::Died
    }
}
