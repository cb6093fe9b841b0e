//! The stop's hooks on all that a branch has changed, for a pull request. Nobody is there to mend
//! anything, so no hook waits for another.

use super::by_hand::Summary;
use super::{HookRunner, Stage, Subject};
use crate::event::Stopping;
use crate::git::Git;
use crate::outcome::{Age, Broken, BrokenKind};
use crate::policy::sources::{LOCAL_FILE, PROJECT_FILE};
use crate::policy::{Policy, When};
use crate::project::Project;
use crate::turn::{HistorySettings, Turn};

const FETCH_MORE: &str = "In CI, fetch the whole history: `fetch-depth: 0` on GitHub, \
                          `GIT_DEPTH: 0` on GitLab. Elsewhere, check the name and run `git fetch`.";

pub(crate) struct Branch<'a> {
    project: &'a Project,
    /// The commit at which it left the revision.
    pub base: String,
    turn: Turn,
    /// The stricter of the base's and the branch's.
    policy: Policy,
    /// How the branch has lowered the config.
    pub lowered: Vec<String>,
}

pub(crate) struct BranchResult {
    pub summaries: Vec<Summary>,
    /// What a stop would tell the person: the receipt, and failures that the base has too.
    pub notes: Vec<String>,
}

impl<'a> Branch<'a> {
    pub(crate) fn since(
        project: &'a Project,
        policy: Policy,
        revision: &str,
    ) -> Result<Self, Broken> {
        let git = project.git().ok_or_else(|| {
            Broken::new(
                BrokenKind::Git,
                "`--since` needs a git repository",
                "Without it, `hookd check` checks the files as they are.",
            )
        })?;
        let base = starting_point(&git, revision)?;
        let turn =
            Turn::since_commit(project, &git, &base, HistorySettings::new(project, &policy))?;

        let mut sources = policy.sources.clone();
        for name in [PROJECT_FILE, LOCAL_FILE] {
            let text = turn.diff()?.old_text(name)?.unwrap_or_default();
            if let Some(changed) = sources.with_text(&project.path(name), &text) {
                sources = changed;
            }
        }
        let earlier = Policy::load_from(sources, policy.trust.clone());
        let lowered = policy.lowered_from(&earlier);
        let policy = if lowered.is_empty() {
            policy
        } else {
            policy.at_least(&earlier)
        };
        Ok(Self {
            project,
            base,
            turn,
            policy,
            lowered,
        })
    }

    pub(crate) fn changed_files(&self) -> Result<usize, Broken> {
        Ok(self.turn.changes()?.len())
    }

    /// `progress` hears the hook that is about to run, how many are done, and of how many.
    pub(crate) fn check(
        &self,
        mut progress: impl FnMut(&str, usize, usize),
    ) -> Result<BranchResult, Broken> {
        let changes = self.turn.changes()?;
        let mut hooks = Vec::new();
        if !changes.is_empty() {
            for stage in [Stage::Cheap, Stage::Slow, Stage::Last] {
                let all = self.policy.active(When::Stop);
                hooks.extend(all.filter(|hook| super::traits(hook).stage == stage));
            }
        }
        let mut runner = HookRunner::typed(self.project, &self.policy);
        runner.turn = Some(&self.turn);
        let stopping = Stopping::default();
        let mut summaries = Vec::new();
        let mut notes = Vec::new();
        for (done, hook) in hooks.iter().enumerate() {
            progress(&hook.id, done, hooks.len());
            let mut summary = Summary::new(hook);
            for outcome in super::run(hook, Subject::Turn(changes, &stopping), &runner).outcomes {
                summary.add(outcome);
            }
            for old in summary.findings.extract_if(.., |it| it.age == Age::Old) {
                notes.push(format!(
                    "{}: this failed before the branch too: {old}",
                    hook.id
                ));
            }
            summaries.push(summary);
        }
        notes.extend(runner.take_notes().to_user);
        Ok(BranchResult { summaries, notes })
    }
}

fn starting_point(git: &Git, revision: &str) -> Result<String, Broken> {
    let missing = |cause| Broken::new(BrokenKind::Git, cause, FETCH_MORE);
    let Some(commit) = git.resolve(revision)? else {
        return Err(missing(format!("this clone has no commit `{revision}`")));
    };
    git.merge_base(&commit, "HEAD")?.ok_or_else(|| {
        missing(format!(
            "this clone has no commit that `{revision}` and `HEAD` share"
        ))
    })
}
