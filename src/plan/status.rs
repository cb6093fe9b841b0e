//! Where each task stands, worked out from the plan, the branch and the state. The scheduler,
//! `STATE.md` and the board all read this, so they cannot disagree.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Plan;
use super::git::{Branch, Merged, Repository};
use super::state::{Activity, Question, State, Store};
use super::task::Task;
use crate::base::clock;
use crate::outcome::{Broken, Finding};
use crate::project::Project;

/// A driver that lives but has written no heartbeat for this many milliseconds is stuck or
/// suspended.
const STALE: u64 = 3 * 60 * 1000;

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
    merged: &Merged,
    state: &State,
    running: &BTreeSet<String>,
) -> Vec<Row> {
    let skipped =
        |task: &Task| state.record(task).is_some_and(|record| record.skipped) && !merged.has(task);
    let any_skipped = plan.tasks().any(skipped);
    let closed = |task| {
        any_skipped
            && (skipped(task)
                || plan
                    .ancestors(task)
                    .iter()
                    .filter_map(|id| plan.get(id))
                    .any(skipped))
    };
    let row = |task| {
        let question = state
            .record(task)
            .and_then(|record| record.question.clone());
        let standing = match () {
            () if merged.has(task) => Standing::Done,
            () if closed(task) => Standing::Skipped,
            () if question.is_some() => Standing::Waiting,
            () if running.contains(&task.id) => Standing::Running,
            () => Standing::Pending,
        };
        let question = question.filter(|_| standing == Standing::Waiting);
        Row {
            id: task.id.clone(),
            state: standing,
            title: task.title.clone(),
            phase: task.phase,
            question,
        }
    };
    let mut rows: Vec<Row> = plan.tasks().map(row).collect();
    rows.sort_by_key(|row| row.phase);
    rows
}

pub(super) fn count(rows: &[Row], standing: Standing) -> usize {
    rows.iter().filter(|row| row.state == standing).count()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Driver {
    NeverStarted,
    Running,
    NotResponding,
    Stopped,
    Died,
}

#[derive(Debug, Serialize)]
pub(crate) struct Status {
    pub driver: Driver,
    pub tasks: Vec<Row>,
    questions: Vec<Asked>,
    /// Task files that could not be read, and so are missing from `tasks`.
    #[serde(skip)]
    pub unreadable: Vec<Finding>,
    /// The branch that `tasks` describes, if the last run was on another.
    #[serde(skip)]
    pub(super) other_branch: Option<String>,
    #[serde(skip)]
    pub(super) activity: Activity,
}

#[derive(Debug, Serialize)]
struct Asked {
    task: String,
    text: String,
}

impl Status {
    pub(super) fn new(driver: Driver, tasks: Vec<Row>, activity: Activity) -> Self {
        let asked = |row: &Row| {
            Some(Asked {
                task: row.id.clone(),
                text: row.question.as_ref()?.text.clone(),
            })
        };
        Self {
            driver,
            questions: tasks.iter().filter_map(asked).collect(),
            tasks,
            unreadable: Vec::new(),
            other_branch: None,
            activity,
        }
    }
}

/// Looks at a loop from outside, as often as it is asked. It changes nothing.
pub(crate) struct Observer {
    repository: Repository,
    pub(super) store: Store,
    /// Kept for its memory of the history, which is slow to read in a large repository.
    branch: Option<Branch>,
}

impl Observer {
    pub(crate) fn new(project: &Project) -> Result<Self, Broken> {
        Ok(Self {
            repository: Repository::open(project)?,
            store: Store::of(project)?,
            branch: None,
        })
    }

    pub(crate) fn look(&mut self) -> Result<Status, Broken> {
        let plan = Plan::load(&self.repository.project.root)?;
        // In this order, a driver that ends meanwhile is not taken for one that died.
        let state = self.store.read()?;
        let alive = self.store.is_running(&state);
        let activity = self.store.activity().unwrap_or_default();
        let driver = match () {
            () if alive && clock::now().saturating_sub(activity.heartbeat) > STALE => {
                Driver::NotResponding
            }
            () if alive => Driver::Running,
            () if state.mark.is_none() => Driver::NeverStarted,
            () if activity.ended.is_some() => Driver::Stopped,
            () => Driver::Died,
        };
        let running = activity
            .slots
            .iter()
            .flatten()
            .filter(|_| alive)
            .map(|busy| busy.task.clone())
            .collect();
        let merged = self.merged(alive.then_some(&activity.branch))?;
        let described = self.branch.as_ref().map(|branch| branch.name.clone());
        let other_branch =
            described.filter(|name| !activity.branch.is_empty() && *name != activity.branch);
        let status = Status::new(driver, rows(&plan, &merged, &state, &running), activity);
        Ok(Status {
            unreadable: plan.unreadable,
            other_branch,
            ..status
        })
    }

    /// What is merged into the branch of a running loop, or else into what is checked out.
    pub(super) fn merged(
        &mut self,
        running_on: Option<&String>,
    ) -> Result<std::sync::Arc<Merged>, Broken> {
        let running_on = running_on.filter(|name| !name.is_empty()).cloned();
        let Ok(name) = running_on.map_or_else(|| self.repository.current_branch(), Ok) else {
            let head = self.repository.git().resolve("HEAD")?;
            return Ok(head
                .map_or_else(
                    || Ok(Merged::default()),
                    |head| self.repository.merged_in(&head),
                )?
                .into());
        };
        self.branch.take_if(|branch| branch.name != name);
        self.branch
            .get_or_insert_with(|| self.repository.branch(&name))
            .merged()
    }
}
